"""Priors over the prevalence of a property across kinds.

A prior is a mixture. The null component covers kinds that have the property only by accident. The
stable component, a Beta distribution, covers kinds with a stable cause for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import betainc, betaln

from praxeme.core.errors import InputError
from praxeme.generics.model import (
    BIN_COUNT,
    FloatArray,
    IndexArray,
    bin_of,
    get_bin_midpoints,
    normalize_weights,
)

Histograms: TypeAlias = csr_array
"""One row per group of ratings, with the count in each bin."""

_NULL_SHAPE = 100
"""The null component is Beta(1, 100)."""
_MIN_BIN_PROBABILITY = 1e-12
_EM_ITERATION_COUNT = 30


@dataclass(frozen=True)
class Prior:
    """An array of mixture priors over prevalence.

    >>> eggs = Prior.of(share=0.5, a=10, b=10)
    >>> round(float(eggs.mass() @ get_bin_midpoints()), 2)
    0.26

    Attributes:
        share: The mixture weight of the stable component (φ).
        a: The first shape parameter of the stable component.
        b: The second shape parameter of the stable component.
        doubt: The weight of a uniform distribution that is mixed into the prior.
    """

    share: FloatArray
    a: FloatArray
    b: FloatArray
    doubt: float = 0.0

    @classmethod
    def of(cls, share: ArrayLike, a: ArrayLike, b: ArrayLike) -> "Prior":
        """Create priors from numbers or arrays that broadcast together."""
        share, a, b = np.broadcast_arrays(*(np.asarray(x, np.float64) for x in (share, a, b)))
        if not ((share >= 0) & (share <= 1) & (a > 0) & (b > 0) & np.isfinite(a + b)).all():
            raise InputError("Expected 0 <= share <= 1, and finite shapes a > 0 and b > 0.")
        return cls(share, a, b)

    def __getitem__(self, index: int | slice | IndexArray) -> "Prior":
        share, a, b = (np.asarray(x[index]) for x in (self.share, self.a, self.b))
        return Prior(share, a, b, self.doubt)

    def condition_on_having(self) -> "Prior":
        """Return the prior restricted to kinds that have the property: the stable component."""
        return replace(self, share=np.ones_like(self.share))

    def mass(self, bins: int = BIN_COUNT) -> FloatArray:
        """Return the strictly positive probability of each bin, on a new last axis."""
        edges = np.linspace(0, 1, bins + 1)
        stable = np.diff(betainc(self.a[..., None], self.b[..., None], edges))
        share = self.share[..., None]
        mixture = share * stable + (1 - share) * _compute_null_mass(bins)
        return normalize_weights(
            (1 - self.doubt) * mixture + self.doubt / bins + _MIN_BIN_PROBABILITY
        )

    def compute_expectation(self, values: FloatArray) -> FloatArray:
        """Compute `mass() @ values` for a 1-D array of priors, in batches to bound memory."""
        return np.concatenate(
            [self[batch].mass() @ values for batch in generate_batches(len(self.share))]
        )


def generate_batches(item_count: int, batch_size: int = 2048) -> Iterator[slice]:
    """Generate consecutive slices of at most `batch_size` that cover `item_count` items."""
    return (
        slice(start, min(start + batch_size, item_count))
        for start in range(0, item_count, batch_size)
    )


def build_histograms(
    groups: IndexArray, values: FloatArray, group_count: int, weights: FloatArray | float = 1.0
) -> Histograms:
    """Count `values` from 0 to 1 by bin, in each of `group_count` groups."""
    return csr_array(
        (np.ones(len(groups)) * weights, (groups, bin_of(values))), (group_count, BIN_COUNT)
    )


def fit_priors(ratings: Histograms, pseudo_count: float = 0.2) -> Prior:
    """Fit a prior to each row by expectation maximisation with moment matching.

    Moment matching preserves the mean, which determines endorsement, and the variance, which
    determines interpretation. It also handles ratings of exactly 0 and 1.

    Args:
        ratings: One histogram per prior.
        pseudo_count: The weight of a pseudo-observation that is half null and half uniform. It
            keeps the prior proper when the ratings are few or identical.
    """
    fits = [
        _run_em(ratings[batch], pseudo_count / 2) for batch in generate_batches(ratings.shape[0])
    ]
    share, a, b = np.concatenate(fits, axis=1)
    return Prior(share, a, b)


def _run_em(ratings: Histograms, pseudo_count: float) -> tuple[FloatArray, FloatArray, FloatArray]:
    cells, group_count = ratings.tocoo(), ratings.shape[0]
    row, value, null = (
        cells.row,
        get_bin_midpoints()[cells.col],
        _compute_null_mass(BIN_COUNT)[cells.col],
    )
    log_value, log_complement = np.log(value), np.log1p(-value)
    total = np.bincount(row, cells.data, group_count) + 2 * pseudo_count
    share, a, b = np.full(group_count, 0.5), np.ones(group_count), np.ones(group_count)
    for _ in range(_EM_ITERATION_COUNT):
        log_density = (a - 1)[row] * log_value + (b - 1)[row] * log_complement - betaln(a, b)[row]
        stable = share[row] * np.exp(log_density) / BIN_COUNT
        weight = cells.data * stable / (stable + (1 - share[row]) * null)
        # The pseudo-observations are uniform, so their moments are 1, 1/2 and 1/3.
        stable_weight, first_moment, second_moment = (
            np.bincount(row, weight * value**power, group_count) + pseudo_count / (power + 1)
            for power in range(3)
        )
        mean = first_moment / stable_weight
        concentration = mean * (1 - mean) / (second_moment / stable_weight - mean**2) - 1
        share, a, b = stable_weight / total, mean * concentration, (1 - mean) * concentration
    return share, a, b


def _compute_null_mass(bins: int) -> FloatArray:
    return -np.diff(np.linspace(1, 0, bins + 1) ** _NULL_SHAPE)
