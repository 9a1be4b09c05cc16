from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, confusion_matrix

from praxeme.quantifiers.analysis import (
    analyse_predictions,
    compute_order_statistics,
    compute_retrieval_metrics,
)
from praxeme.quantifiers.data import QuantifierVocabulary
from praxeme.quantifiers.fitting import LAPSE_RATE, fit_choices, fit_ratings
from praxeme.quantifiers.scales import Scale, compute_scale_position, invert_scale_position
from praxeme.quantifiers.usage import UsageTable, compute_count_distribution

WORDS = [
    {"form": "few", "below": 0.3, "vagueness": 0.05, "rating": [0.1, 0.8]},
    {"form": "some", "above": 0.2, "below": 0.7, "vagueness": [0.04, 0.1], "frequency": 2},
    {"form": "most", "above": 0.6, "vagueness": 0.06},
]
VOCABULARY = QuantifierVocabulary(
    nouns={"fish": ()}, colours={"red": ()}, quantifiers=("a", "b", "c")
)


def test_vague_bound_is_logistic():
    distance = (np.log(0.55 / 0.55) - np.log(0.35 / 0.75)) / (2 * np.log(21))
    ratings = Scale(words=WORDS).compute_ratings([3, 5], 10)[:, 0]
    assert ratings == pytest.approx([0.45, 0.1 + 0.7 / (1 + np.exp(distance / 0.05))])


@given(st.sampled_from(["proportion", "count"]), st.floats(-1, 2))
def test_positions_and_quantities_are_inverse(axis, position):
    assert compute_scale_position(axis, invert_scale_position(axis, position)) == pytest.approx(
        position, abs=1e-9
    )


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 1)), max_size=5))
def test_count_distribution_matches_enumeration(objects):
    expected = np.zeros((len(objects) + 1,) * 2)
    for assignment in product(range(3), repeat=len(objects)):
        probabilities = [
            (n * c, n * (1 - c), 1 - n)[k] for (n, c), k in zip(objects, assignment, strict=True)
        ]
        expected[assignment.count(0), assignment.count(1)] += np.prod(probabilities)
    assert compute_count_distribution(*np.reshape(objects, (-1, 2)).T) == pytest.approx(expected)


def test_usage_table_selects_axis_and_extrapolates():
    rng = np.random.default_rng(0)
    total = rng.integers(1, 13, 3000)
    targets = rng.integers(total + 1)
    proportional = UsageTable.fit(
        VOCABULARY, targets, total, (targets > 0) * 1 + (targets == total)
    )
    assert proportional.of == "proportion"
    assert proportional.compute_probabilities([0, 1, 99, 100, 0], [100] * 4 + [0]).argmax(
        1
    ).tolist() == [0, 1, 1, 2, 4]
    counts = UsageTable.fit(VOCABULARY, targets, total, targets.clip(max=VOCABULARY.no_word_index))
    assert counts.of == "count"
    assert counts.compute_probabilities([2, 40], 100).argmax(1).tolist() == [
        2,
        VOCABULARY.no_word_index,
    ]


def test_fit_choices_recovers_generating_scale():
    scale = Scale(words=[WORDS[0] | {"rating": [0, 1]}, *WORDS[1:]])
    training_points, test_points = np.arange(21) / 20, np.arange(0.5, 20) / 20
    frequencies = 1000 * (
        (1 - LAPSE_RATE) * scale.compute_choice_probabilities(training_points, 1) + LAPSE_RATE / 3
    )
    words = np.tile(range(3), 21)
    fitted = fit_choices(
        "proportion", scale.forms, training_points.repeat(3), words, frequencies.ravel()
    )
    assert fitted.compute_choice_probabilities(test_points, 1) == pytest.approx(
        scale.compute_choice_probabilities(test_points, 1), abs=0.01
    )


def test_fit_ratings_recovers_generating_scale():
    entries = [
        {"form": "few", "below": 8, "vagueness": 0.3, "rating": [0.2, 0.9]},
        {"form": "dozens", "above": 20, "below": 60, "vagueness": 0.15},
    ]
    rng, scale = np.random.default_rng(0), Scale(of="count", words=entries)
    counts, words = rng.integers(1, 100, 6000).astype(float), rng.integers(2, size=6000)
    ratings = scale.compute_ratings(counts, 1)[np.arange(6000), words] + rng.normal(0, 0.1, 6000)
    fitted, test_counts = fit_ratings("count", scale.forms, counts, words, ratings), range(2, 100)
    assert fitted.compute_ratings(test_counts, 1) == pytest.approx(
        scale.compute_ratings(test_counts, 1), abs=0.04
    )


def test_order_statistics_distinguish_adjacent_from_random_errors():
    adjacent_errors = np.eye(5) * 20 + np.eye(5, k=1) + np.eye(5, k=-1)
    shuffled = [0, 3, 1, 4, 2]
    assert compute_order_statistics(adjacent_errors) == pytest.approx({"adjacent": 1, "p": 2 / 120})
    assert compute_order_statistics(adjacent_errors[shuffled][:, shuffled])["p"] > 0.5
    assert compute_order_statistics(np.ones((5, 5))) == pytest.approx({"adjacent": 0.4, "p": 1})
    assert compute_order_statistics(np.eye(9) + np.eye(9, k=1))["p"] < 0.001


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities, expected, quantity = (
        rng.random((200, 5)),
        rng.integers(3, size=200),
        np.arange(200) % 2,
    )
    analysis, predicted = (
        analyse_predictions(probabilities, expected, quantity),
        probabilities.argmax(axis=1),
    )
    assert analysis["confusion"] == confusion_matrix(expected, predicted)[:3].tolist()
    assert analysis["accuracy_by_quantity"][1] == pytest.approx(
        np.mean(predicted[1::2] == expected[1::2])
    )
    distances, relevant = rng.random((20, 8)), np.tile(np.arange(8) < 2, (20, 1))
    precisions = [average_precision_score(r, -g) for r, g in zip(relevant, distances, strict=True)]
    assert compute_retrieval_metrics(distances, relevant)["mAP"] == pytest.approx(
        np.mean(precisions)
    )
    assert compute_retrieval_metrics(distances * 0, relevant)["P@2"] == 0
