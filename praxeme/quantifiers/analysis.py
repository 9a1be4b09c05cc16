"""Evaluation metrics: accuracy, confusion, sensitivity to scale order, and retrieval."""

import math
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from praxeme.core.seeding import create_rng
from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import Floats

_MAX_PERMUTATION_COUNT = 5040


def analyse_predictions(
    probabilities: Floats, expected: Indices, quantities: Floats
) -> dict[str, Any]:
    """Compute the metrics of one test split.

    Args:
        probabilities: The predicted answer probabilities, shape (queries, answers).
        expected: The index of each query's correct quantifier.
        quantities: Each query's true proportion or count.
    """
    word_count = probabilities.shape[1] - 2
    word_probabilities = probabilities[:, :word_count]
    predicted = probabilities.argmax(axis=1)
    is_correct = (predicted == expected).astype(float)
    confusion = np.zeros((word_count, word_count + 2), dtype=int)
    np.add.at(confusion, (expected, predicted), 1)
    values, group_indices = np.unique(quantities, return_inverse=True)
    membership = group_indices == np.arange(len(values))[:, None]
    group_sizes = membership.sum(axis=1)
    return {
        "accuracy": float(is_correct.mean()),
        "confusion": confusion.tolist(),
        "quantities": values.tolist(),
        "cases": group_sizes.tolist(),
        "accuracy_by_quantity": (membership @ is_correct / group_sizes).tolist(),
        "curves": (membership @ word_probabilities / group_sizes[:, None]).T.round(4).tolist(),
        "order": compute_order_statistics(np.eye(word_count)[expected].T @ word_probabilities),
    }


def compute_order_statistics(confusion: Floats) -> dict[str, float]:
    """Test by permutation whether errors reflect the scale's order, which no model is given.

    Args:
        confusion: The probability mass on each word (columns) for each correct word (rows).

    Returns:
        `adjacent`, the fraction of the error mass on a neighbouring word, and `p`, the fraction of
        word orders whose mean error distance is no greater. An order ties with its reverse, so the
        minimum `p` for five words is 2/120. With more than seven words, orders are sampled.

    >>> compute_order_statistics(np.eye(4) + np.eye(4, k=1))
    {'adjacent': 1.0, 'p': 0.08333333333333333}
    """
    word_count = len(confusion)
    errors = confusion * (1 - np.eye(word_count))
    if not errors.any():
        return {"adjacent": 0.0, "p": 1.0}
    errors = errors / errors.sum()
    if math.factorial(word_count) <= _MAX_PERMUTATION_COUNT:
        orders = np.array(list(permutations(range(word_count))))
    else:
        orders = np.tile(np.arange(word_count), (_MAX_PERMUTATION_COUNT, 1))
        orders[1:] = create_rng(0).permuted(orders[1:], axis=1)
    distances = sum(abs(orders - orders[:, [row]]) @ errors[row] for row in range(word_count))
    return {
        "adjacent": float(np.trace(errors, 1) + np.trace(errors, -1)),
        "p": float(np.mean(distances <= np.ravel(distances)[0] + 1e-12)),
    }


def compute_retrieval_metrics(distances: Floats, relevant: NDArray[np.bool_]) -> dict[str, float]:
    """Compute the mean average precision and precision at 2 of rankings along the last axis.

    >>> relevant = np.array([[True, False, False, True]])
    >>> compute_retrieval_metrics(np.array([[0.1, 0.2, 0.3, 0.4]]), relevant)
    {'mAP': 0.75, 'P@2': 0.5}
    """
    # In a tie, irrelevant items rank first.
    hits = np.take_along_axis(relevant, np.lexsort((relevant, distances)), axis=-1)
    precision = hits.cumsum(axis=-1) / np.arange(1, hits.shape[-1] + 1)
    return {
        "mAP": float(((precision * hits).sum(axis=-1) / hits.sum(axis=-1)).mean()),
        "P@2": float(precision[..., 1].mean()),
    }
