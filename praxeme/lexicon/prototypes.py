"""The Student's t densities that weight graded senses by their distance from an example."""

from collections.abc import Sequence

import numpy as np

from praxeme.lexicon.examples import FloatArray, IntArray, Situations
from praxeme.lexicon.senses import Prototype

DEGREES_OF_FREEDOM = 6.0


class PrototypeSet:
    """The prototypes of several senses over the same features, as arrays."""

    def __init__(self, prototypes: Sequence[Prototype]) -> None:
        self._features = list(prototypes[0].centre)
        self._centres = np.array([list(prototype.centre.values()) for prototype in prototypes])
        self._scales = np.array([prototype.scale for prototype in prototypes])

    def compute_log_density(self, situations: Situations, row_count: int) -> FloatArray:
        """Return the log densities, up to a constant, with the shape (senses, row_count).

        Missing values are marginalized out.
        """
        numbers = np.full((row_count, len(self._features)), np.nan)
        for index, name in enumerate(self._features):
            if isinstance(column := situations.get(name), np.ndarray):
                numbers[:, index] = column
        is_observed = ~np.isnan(numbers)
        if is_observed.all():
            return self._compute_marginal(numbers, np.arange(len(self._features)))
        result = np.empty((len(self._centres), row_count))
        masks, mask_indices = np.unique(is_observed, axis=0, return_inverse=True)
        for index, mask in enumerate(masks):
            rows = mask_indices == index
            result[:, rows] = self._compute_marginal(numbers[rows][:, mask], np.flatnonzero(mask))
        return result

    def _compute_marginal(self, numbers: FloatArray, features: IntArray) -> FloatArray:
        cholesky = np.linalg.cholesky(self._scales[:, features][:, :, features])
        offsets = (numbers - self._centres[:, None, features]).clip(-1e100, 1e100)
        distances = np.square(offsets @ np.linalg.inv(cholesky).mT).sum(axis=2)
        log_determinants = np.log(cholesky.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return np.asarray(compute_log_kernel(distances, len(features)) - log_determinants)


def compute_log_kernel(distances: FloatArray, dimension: int) -> FloatArray:
    """Return the unnormalized log Student's t density at squared Mahalanobis `distances`."""
    return np.asarray(
        -(DEGREES_OF_FREEDOM + dimension) / 2 * np.log1p(distances / DEGREES_OF_FREEDOM)
    )
