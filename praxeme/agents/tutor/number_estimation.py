"""Simulated raters for Coventry's experiments: each estimates a number, then rates the words.

Up to four objects are perceived exactly. Larger estimates follow a power law with log-normal noise,
fitted to Cheyette and Piantadosi (2019). Coventry reports that each context effect exists, but not
its size or direction, so the values here are assumptions.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from praxeme.quantifiers.scales import Floats, Scale

SUBITIZING_LIMIT = 4
DEFAULT_CONTEXT_EFFECTS = {
    "spacing": 0.15,
    "grouping": 0.10,
    "others": -0.15,
    "form": -0.08,
    "function": -0.08,
    "set size": -0.15,
}
"""The change in the log estimate from each factor's low level to its high level: close to wide,
mixed to grouped, 0 to 18 other objects, different to same, and a small set to a large one."""


@dataclass(frozen=True)
class NumberEstimator:
    """Estimates n as 4 (n/4)^`exponent` × exp(`noise` × a standard normal + context effects)."""

    exponent: float = 0.869
    noise: float = 0.344
    effects: Mapping[str, float] = field(default_factory=lambda: dict(DEFAULT_CONTEXT_EFFECTS))

    @classmethod
    def fit(cls, numbers: Floats, estimates: Floats) -> Self:
        """Fit the power law to human estimates, constrained to be exact at `SUBITIZING_LIMIT`."""
        is_usable = (numbers > SUBITIZING_LIMIT) & (estimates > 0)
        log_numbers = np.log(numbers[is_usable] / SUBITIZING_LIMIT)
        log_estimates = np.log(estimates[is_usable] / SUBITIZING_LIMIT)
        exponent = float(log_numbers @ log_estimates / (log_numbers @ log_numbers))
        return cls(exponent, float(np.std(log_estimates - exponent * log_numbers)))

    def predict_median(
        self, numbers: ArrayLike, context: Mapping[str, Floats] | None = None
    ) -> Floats:
        """Return the median estimate. `context` maps factors to levels from 0 (low) to 1 (high).

        >>> NumberEstimator(exponent=0.5).predict_median([3, 4, 16]).tolist()
        [3.0, 4.0, 8.0]
        """
        numbers, levels = np.asarray(numbers, dtype=float), context or {}
        log_bias = sum(self.effects.get(name, 0) * (level - 0.5) for name, level in levels.items())
        estimates = SUBITIZING_LIMIT * (numbers / SUBITIZING_LIMIT) ** self.exponent
        return np.where(numbers > SUBITIZING_LIMIT, estimates * np.exp(log_bias), numbers)

    def simulate_raters(
        self,
        scale: Scale,
        numbers: Floats,
        context: Mapping[str, Floats],
        rater_count: int,
        rng: np.random.Generator,
    ) -> tuple[Floats, Floats]:
        """Return the raters' median estimate of each number, and their mean rating of each word."""
        noise = self.noise * rng.standard_normal((rater_count, len(numbers)))
        factors = np.exp(noise * (numbers > SUBITIZING_LIMIT))
        estimates = self.predict_median(numbers, context) * factors
        ratings = scale.compute_ratings(estimates, estimates)
        return np.median(estimates, axis=0), ratings.mean(axis=0)


EXACT_ESTIMATOR = NumberEstimator(exponent=1, noise=0, effects={})
"""An estimator without bias or noise."""
