"""The prior over a sense's conditions and weight.

A sense restricts each axis with some probability, the axis's *relevance*. A restricted categorical
axis allows one value, all values but one, or an independently drawn subset. A bound is uniform over
the thresholds. The relevance of each axis and the frequencies of the three forms are shared by the
senses of a slot and estimated from them, so that a slot specializes in certain features.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from praxeme.lexicon.examples import BoolArray, FloatArray, IntArray
from praxeme.lexicon.space import ConditionSpace

RELEVANCE_PRIOR = (0.4, 2.0)
"""The beta prior on the fraction of senses that restrict an axis."""
FORM_PRIOR = (1.2, 0.6, 0.6)
"""The Dirichlet prior on the form of a restriction: one value, all but one, or a subset."""
EXPECTED_SUBSET_SIZE = 3.0
"""The expected size of a subset, capped at half of the axis's values."""
LOG_WEIGHT_SCALE = 0.5
"""The scale of the Laplace prior on a sense's log weight."""
MIN_WEIGHT, MAX_WEIGHT = 1 / 500, 20.0


@dataclass(frozen=True)
class ConditionPrior:
    """The prior over boxes. Its arrays have the shape (axes, 1), or (axes, boxes).

    Attributes:
        space: The hypothesis space.
        relevance: The probability that a sense restricts each axis.
        forms: The probabilities that a restriction allows one value, all but one, or a subset.
    """

    space: ConditionSpace
    relevance: FloatArray
    forms: FloatArray

    @classmethod
    def from_statistics(cls, space: ConditionSpace, statistics: FloatArray) -> "ConditionPrior":
        """Create the predictive prior of a sense from the summed `statistics` of the others."""
        sense_count, restricted_count, single_count, complement_count = statistics
        relevance = (restricted_count + RELEVANCE_PRIOR[0]) / (sense_count + sum(RELEVANCE_PRIOR))
        forms = np.array(
            [
                single_count + FORM_PRIOR[0],
                complement_count + FORM_PRIOR[1],
                restricted_count - single_count - complement_count + FORM_PRIOR[2],
            ]
        )
        return cls(space, relevance, forms / (restricted_count + sum(FORM_PRIOR)))

    def compute_log_probability(self, boxes: BoolArray) -> FloatArray:
        """Return the log prior of each box."""
        allowed_counts = self.space.count_allowed_values(boxes)
        is_restricted = allowed_counts < self.space.sizes
        log_odds = np.where(is_restricted, self.compute_log_odds(allowed_counts), 0)
        return np.asarray(log_odds.sum(axis=0) + self.log_unrestricted)

    def compute_log_odds(self, allowed_counts: IntArray) -> FloatArray:
        """Return the log odds of one restriction to `allowed_counts` values, against none."""
        subset = self.log_odds_subset + allowed_counts * self.log_odds_member
        single = np.where(allowed_counts == 1, self.log_odds_single[0], -np.inf)
        is_complement = allowed_counts == self.space.sizes - 1
        complement = np.where(is_complement, self.log_odds_single[1], -np.inf)
        categorical = np.logaddexp(np.logaddexp(single, complement), subset)
        return np.where(self.space.is_categorical, categorical, self.log_odds_bound)

    @cached_property
    def log_unrestricted(self) -> FloatArray:
        """The log prior of the box that has no conditions."""
        return np.asarray(np.log1p(-self.relevance).sum(axis=0))

    @cached_property
    def log_odds_bound(self) -> FloatArray:
        """The log odds of one particular bound."""
        return np.asarray(self._log_odds_relevant - np.log(self.space.sizes - 1))

    @cached_property
    def log_odds_single(self) -> FloatArray:
        """The log odds of allowing only one particular value, and of excluding only that value."""
        return np.asarray(self._log_odds_relevant + np.log(self.forms[:2] / self.space.sizes))

    @cached_property
    def log_odds_subset(self) -> FloatArray:
        """The log odds of a subset, before `log_odds_member` is added for each member."""
        log_empty = -self.space.sizes * np.logaddexp(0, self.log_odds_member)
        return np.asarray(self._log_odds_relevant + np.log(self.forms[2]) + log_empty)

    @cached_property
    def log_odds_member(self) -> FloatArray:
        """The log odds that a subset contains a given value."""
        probability = np.minimum(0.5, EXPECTED_SUBSET_SIZE / self.space.sizes)
        return np.asarray(np.log(probability / (1 - probability)))

    @cached_property
    def _log_odds_relevant(self) -> FloatArray:
        return np.asarray(np.log(self.relevance / (1 - self.relevance)))


def compute_log_weight_prior(weight: FloatArray | float) -> FloatArray:
    """Return the log prior of each sense `weight`, up to a constant."""
    is_in_range = (weight >= MIN_WEIGHT) & (weight <= MAX_WEIGHT)
    return np.where(is_in_range, -np.abs(np.log(weight)) / LOG_WEIGHT_SCALE, -np.inf)


def compute_statistics(space: ConditionSpace, boxes: BoolArray) -> FloatArray:
    """Return the prior's sufficient statistics, with the shape (4, axes, boxes).

    The four indicators are: always 1, is restricted, allows one value, and allows all but one.
    """
    counts = space.count_allowed_values(boxes)
    is_complement = (counts == space.sizes - 1) & (counts > 1)
    return np.array([counts >= 0, counts < space.sizes, counts == 1, is_complement], float)
