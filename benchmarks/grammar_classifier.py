"""Compare the parser's network with scikit-learn's, as tagger and span guide.

python benchmarks/grammar_classifier.py DATA_DIRECTORY

Scores are on MASC's development sentences of up to 40 words.
"""

import sys
import warnings
from functools import partial
from pathlib import Path
from time import process_time
from unittest.mock import patch

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from praxeme.grammar import evaluate, read_trees, train
from praxeme.grammar.classifier import Classifier


def encode_one_hot(features, feature_count):
    rows, columns = np.nonzero(features >= 0)
    indices = rows.astype(np.int32), features[rows, columns].astype(np.int32)
    return csr_array((np.ones(len(rows), np.float32), indices), (len(features), feature_count))


class EstimatorAdapter:
    """Gives a scikit-learn estimator the interface of `Classifier`."""

    def __init__(self, create_estimator, features, classes, shape, rng, epochs, dropout):
        self.feature_count, hidden_size, self.class_count = shape
        self.estimator = create_estimator(hidden_size, epochs)
        self.estimator.fit(encode_one_hot(features, self.feature_count), classes)

    def predict_log_probabilities(self, features):
        scores = np.full((len(features), self.class_count), -30.0)
        if len(features):
            probabilities = self.estimator.predict_proba(
                encode_one_hot(features, self.feature_count)
            )
            scores[:, self.estimator.classes_] = np.log(probabilities + 1e-13)
        return log_softmax(scores, axis=1)


def create_mlp(hidden_size, epochs):
    return MLPClassifier(
        (hidden_size,), batch_size=1024, learning_rate_init=0.005, max_iter=epochs, random_state=0
    )


def create_logistic_regression(hidden_size, epochs):
    return LogisticRegression(solver="saga", max_iter=2 * epochs, random_state=0)


def print_comparison(directory):
    trees = read_trees(directory / "train.mrg")
    gold = [tree for tree in read_trees(directory / "dev.mrg") if len(tree.words) <= 40]
    train(trees[:20]).parse(trees[0].words)  # Exclude numba's compilation from the timings.
    fit_functions = {
        "Praxeme": Classifier.fit,
        "`MLPClassifier`": partial(EstimatorAdapter, create_mlp),
        "`LogisticRegression`": partial(EstimatorAdapter, create_logistic_regression),
    }
    print("| Classifier | F1 | Training, CPU s |\n|---|---|---|")
    for name, fit in fit_functions.items():
        start_time = process_time()
        with patch.object(Classifier, "fit", fit):
            grammar = train(trees)
        cpu_seconds = process_time() - start_time
        f1 = evaluate(gold, [grammar.parse(tree.words) for tree in gold]).f1
        print(f"| {name} | {100 * f1:.1f} | {cpu_seconds:.0f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        print_comparison(Path(sys.argv[1]) / "trees/masc")
