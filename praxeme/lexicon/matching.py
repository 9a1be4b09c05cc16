"""Matching senses to situations, averaged over their readings and over missing values."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import Any

import numpy as np

from praxeme.lexicon.examples import (
    CategoricalColumn,
    Column,
    FloatArray,
    IntArray,
    ProbabilisticColumn,
    Situations,
)
from praxeme.lexicon.senses import Probability, Range, Sense

Background = dict[str, dict[str, Probability] | tuple[float, ...]]
"""The marginal of each feature: value frequencies if categorical, and quantiles if numeric."""

MISMATCH_FACTOR = 0.002
"""A reading's multiplier per failed condition. It is nonzero so that senses can be ranked."""


@dataclass(frozen=True)
class _CategoricalConditions:
    """The readings that restrict one categorical feature, and their score for each value."""

    reading_indices: IntArray
    values: tuple[str, ...]
    scores: FloatArray

    def score_column(self, column: Column | ProbabilisticColumn | None) -> FloatArray:
        if isinstance(column, CategoricalColumn):
            return self.scores.take(column.recode_values(self.values), axis=1)
        if isinstance(column, ProbabilisticColumn):
            all_values = CategoricalColumn(column.values, np.arange(len(column.values)))
            scores = self.scores[:, all_values.recode_values(self.values)]
            return scores @ column.probabilities.T.astype(np.float32)
        return self.scores[:, -1:]


@dataclass(frozen=True)
class _NumericConditions:
    """The readings that bound one numeric feature, their bounds, and the feature's quantiles."""

    reading_indices: IntArray
    bounds: FloatArray
    quantiles: FloatArray

    def score_column(self, column: Column | ProbabilisticColumn | None) -> FloatArray:
        missing_scores = self._score_numbers(self.quantiles).mean(axis=1, keepdims=True)
        if not isinstance(column, np.ndarray):
            return np.asarray(missing_scores)
        return np.where(np.isnan(column), missing_scores, self._score_numbers(column))

    def _score_numbers(self, numbers: FloatArray) -> FloatArray:
        is_inside = (numbers > self.bounds[:, :1]) & (numbers <= self.bounds[:, 1:])
        return np.where(is_inside, np.float32(1), np.float32(MISMATCH_FACTOR))


class SenseMatcher:
    """Senses compiled to arrays with one row per reading.

    A sense of the plain algorithm becomes one reading. Its score for a value is proportional to
    the value's probability, so that its total weight is proportional to the joint probability.

    Attributes:
        reading_count: The total number of readings.
        weights: The mean weight of each sense.
    """

    def __init__(self, senses: Sequence[Sense], background: Background) -> None:
        readings = [reading for sense in senses for reading in _list_readings(sense)]
        self.reading_count = len(readings)
        sizes = [len(sense.readings) or 1 for sense in senses]
        self._starts = np.cumsum([0, *sizes])[:-1]
        coefficients = np.array([(p, p * weight) for p, weight, _ in readings]).T
        self.weights = np.add.reduceat(coefficients[1], self._starts)
        # Factoring out each sense's weight keeps the coefficients within the range of float32.
        divisors = [np.ones(len(readings)), self.weights.repeat(sizes)]
        self._coefficients = (coefficients / divisors).astype(np.float32)
        self._conditions: dict[str, _CategoricalConditions | _NumericConditions] = {}
        for name, marginal in background.items():
            conditions = {i: when[name] for i, (_, _, when) in enumerate(readings) if name in when}
            if conditions:
                self._conditions[name] = (
                    _compile_categorical_conditions(conditions, marginal)
                    if isinstance(marginal, dict)
                    else _compile_numeric_conditions(conditions, marginal)
                )

    def match_situations(
        self, situations: Situations, row_count: int, ignored_features: Collection[str] = ()
    ) -> tuple[FloatArray, FloatArray]:
        """Return the probability that each sense applies to each row, and its log weight there."""
        scores = np.ones((self.reading_count, row_count), np.float32)
        for name, conditions in self._conditions.items():
            if name not in ignored_features:
                scores[conditions.reading_indices] *= conditions.score_column(situations.get(name))
        applicability, weights = np.empty((2, len(self._starts), row_count))
        ends = [*self._starts[1:], len(scores)]
        for index, (start, end) in enumerate(zip(self._starts, ends, strict=False)):
            coefficients = self._coefficients[:, start:end]
            applicability[index], weights[index] = coefficients @ scores[start:end]
        return applicability, np.log(weights * self.weights[:, None] + 1e-300)


def _list_readings(sense: Sense) -> list[tuple[float, float, Mapping[str, Any]]]:
    """Return the probability, the weight and the conditions of each reading of `sense`."""
    if sense.readings:
        return [(reading.p, reading.weight, reading.when) for reading in sense.readings]
    maxima = {name: max(values.values()) for name, values in sense.distributions.items()}
    scores = {
        name: {value: probability / maxima[name] for value, probability in distribution.items()}
        for name, distribution in sense.distributions.items()
    }
    return [(1.0, sense.count * prod(maxima.values()), scores)]


def _compile_categorical_conditions(
    conditions: Mapping[int, Collection[str]], frequencies: Mapping[str, float]
) -> _CategoricalConditions:
    indices = {value: index for index, value in enumerate(frequencies)}
    scores = np.full((len(conditions), len(frequencies) + 1), MISMATCH_FACTOR, np.float32)
    for row, allowed in zip(scores, conditions.values(), strict=True):
        for value in allowed:
            row[indices[value]] = allowed[value] if isinstance(allowed, dict) else 1
    scores[:, -1] = scores[:, :-1] @ np.array(list(frequencies.values()))
    return _CategoricalConditions(np.array(list(conditions)), tuple(frequencies), scores)


def _compile_numeric_conditions(
    conditions: Mapping[int, Range], quantiles: tuple[float, ...]
) -> _NumericConditions:
    bounds = [
        (-inf if r.above is None else r.above, inf if r.up_to is None else r.up_to)
        for r in conditions.values()
    ]
    return _NumericConditions(np.array(list(conditions)), np.array(bounds), np.array(quantiles))
