"""A one-hidden-layer network over categorical features, for tags, spans and phrase boundaries.

The hidden layer is the sum of the active features' embeddings, followed by ReLU and softmax. Each
training step updates only those embeddings. scikit-learn's `MLPClassifier` updates all of them, and
is much slower; `benchmarks/grammar_classifier.py` compares the two.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from praxeme.grammar.arrays import FloatArray, IntArray, jit_compile, to_int32


class Classifier(NamedTuple):
    """The weights. A feature is a row index into `vectors`; a negative index is ignored."""

    vectors: NDArray[np.float32]
    output: NDArray[np.float32]

    @staticmethod
    def fit(
        features: Any,
        classes: Any,
        shape: tuple[int, int, int],
        rng: np.random.Generator,
        epochs: int,
        dropout: float,
        learning_rate: float = 0.05,
    ) -> "Classifier":
        """Train by AdaGrad, with one step size per weight row.

        Args:
            features: One row of feature indices per example.
            classes: The class of each example.
            shape: The numbers of features, hidden units and classes.
            rng: The generator for initial weights, shuffling and dropout.
            epochs: The number of passes over the examples.
            dropout: The probability that a feature is omitted from a step.
            learning_rate: The initial step size, which decays linearly to zero.
        """
        feature_count, hidden_size, class_count = shape
        vectors = rng.normal(0, 0.03, (feature_count, hidden_size)).astype(np.float32)
        output = rng.normal(0, 0.1, (class_count, hidden_size)).astype(np.float32)
        squared_gradients = np.full(feature_count, 1e-3), np.full(class_count, 1e-3)
        classes = to_int32(classes)
        order = np.concatenate([rng.permutation(len(classes)) for _ in range(epochs)])
        for offset in range(0, len(order), 4096):
            batch = order[offset : offset + 4096]
            batch_features = to_int32(features[batch])
            batch_features[rng.random(batch_features.shape, np.float32) < dropout] = -1
            _train_batch(
                batch_features,
                classes[batch],
                vectors,
                output,
                *squared_gradients,
                learning_rate * (1 - offset / len(order)),
            )
        return Classifier(vectors * np.float32(1 - dropout), output)

    def predict_log_probabilities(self, features: Any) -> FloatArray:
        """Return log probabilities with shape (examples, classes)."""
        scores = (_compute_hidden_layer(to_int32(features), self.vectors) @ self.output.T).astype(
            float
        )
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))


@jit_compile
def _compute_activations(features: IntArray, vectors: Any, hidden: Any) -> None:
    hidden[:] = 0
    for feature in features:
        if feature >= 0:
            for unit in range(len(hidden)):
                hidden[unit] += vectors[feature, unit]
    for unit in range(len(hidden)):
        hidden[unit] = max(hidden[unit], 0)
    hidden[0] = 1  # The bias.


@jit_compile
def _compute_hidden_layer(features: IntArray, vectors: Any) -> NDArray[np.float32]:
    hidden = np.empty((len(features), vectors.shape[1]), np.float32)
    for example in range(len(features)):
        _compute_activations(features[example], vectors, hidden[example])
    return hidden


@jit_compile
def _train_batch(
    features: IntArray,
    classes: IntArray,
    vectors: Any,
    output: Any,
    vector_squares: FloatArray,
    output_squares: FloatArray,
    learning_rate: float,
) -> None:
    class_count, hidden_size = output.shape
    hidden, hidden_gradient, exp_scores = (
        np.empty(hidden_size, np.float32),
        np.empty(hidden_size, np.float32),
        np.empty(class_count),
    )
    for example, target in enumerate(classes):
        _compute_activations(features[example], vectors, hidden)
        max_score, mean_square = -np.inf, 0.0
        for class_index in range(class_count):
            score = np.float32(0)
            for unit in range(hidden_size):
                score += output[class_index, unit] * hidden[unit]
            exp_scores[class_index], max_score = score, max(max_score, float(score))
        for class_index in range(class_count):
            exp_scores[class_index] = np.exp(exp_scores[class_index] - max_score)
        total = exp_scores.sum()
        if exp_scores[target] > 0.999 * total:
            continue
        for unit in range(hidden_size):
            mean_square += hidden[unit] ** 2 / hidden_size
        hidden_gradient[:] = 0
        for class_index in range(class_count):
            error = np.float32(exp_scores[class_index] / total - (class_index == target))
            if abs(error) > 1e-4:
                output_squares[class_index] += error**2 * mean_square
                step = np.float32(learning_rate * error / np.sqrt(output_squares[class_index]))
                for unit in range(hidden_size):
                    hidden_gradient[unit] += error * output[class_index, unit]
                    output[class_index, unit] -= step * hidden[unit]
        mean_square = 0.0
        for unit in range(hidden_size):
            hidden_gradient[unit] *= hidden[unit] > 0
            mean_square += hidden_gradient[unit] ** 2 / hidden_size
        for feature in features[example]:
            if feature >= 0:
                vector_squares[feature] += mean_square
                step = np.float32(learning_rate / np.sqrt(vector_squares[feature]))
                for unit in range(hidden_size):
                    vectors[feature, unit] -= step * hidden_gradient[unit]
