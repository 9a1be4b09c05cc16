"""Scales: sets of quantifiers that compete to describe a proportion or a count.

A word covers an interval of its scale's axis. Without vagueness the interval has sharp bounds. With
vagueness each bound is a logistic curve, so that words overlap and have graded ratings.
"""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ConfigDict, Field, StringConstraints, model_validator

from praxeme.core.text import make_word_key
from praxeme.core.toml_tables import TomlTable

Floats = NDArray[np.float64]
Axis = Literal["proportion", "count"]
Form = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Width = Annotated[float, Field(ge=0)]
UnitInterval = Annotated[float, Field(ge=0, le=1)]

_SMOOTHING = 0.05
"""Added to a proportion and to its complement, so that 0 and 1 have finite log odds."""
_LOG_ODDS_RANGE = 2 * np.log1p(1 / _SMOOTHING)


def compute_scale_position(axis: Axis, quantity: ArrayLike) -> Floats:
    """Return the perceived position of `quantity`, which is logarithmic by Weber's law.

    A count n maps to log(1 + n). A proportion maps to its log odds, rescaled to [0, 1].

    >>> compute_scale_position("proportion", [0.1, 0.5, 0.6]).round(2).tolist()
    [0.2, 0.5, 0.56]
    """
    values = np.asarray(quantity, dtype=float)
    if axis == "count":
        return np.asarray(np.sign(values) * np.log1p(np.abs(values)))
    odds = np.maximum(values + _SMOOTHING, 1e-9) / np.maximum(1 + _SMOOTHING - values, 1e-9)
    return np.asarray(0.5 + np.log(odds) / _LOG_ODDS_RANGE)


def invert_scale_position(axis: Axis, position: Floats) -> Floats:
    """Return the quantity at `position`: the inverse of `compute_scale_position`."""
    if axis == "count":
        return np.asarray(np.sign(position) * np.expm1(np.abs(position)))
    return np.asarray(
        (1 + 2 * _SMOOTHING) / (1 + np.exp((0.5 - position) * _LOG_ODDS_RANGE)) - _SMOOTHING
    )


class Quantifier(TomlTable):
    """A word and the interval that it covers.

    Attributes:
        vagueness: The width of both logistic bounds, or of the lower and the upper bound.
        frequency: Its weight relative to other applicable words.
        rating: Its rating in [0, 1] where it does not apply, and where it fully applies.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    form: Form
    gloss: str = ""
    exactly: float | None = None
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    vagueness: Width | tuple[Width, Width] = 0.0
    frequency: float = Field(1.0, gt=0)
    rating: tuple[UnitInterval, UnitInterval] = (0.0, 1.0)

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for keys in (("exactly", "above", "at_least"), ("exactly", "below", "at_most")):
            present_keys = [key for key in keys if getattr(self, key) is not None]
            if len(present_keys) > 1:
                raise ValueError(
                    f"{self.form!r} has both {' and '.join(present_keys[:2])}. Keep one"
                )
        lower, upper = self.bounds
        if lower is not None and upper is not None and lower > upper and not self.vagueness:
            raise ValueError(f"{self.form!r} starts after it ends. Swap its bounds")
        return self

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """The lower and the upper bound. None means unbounded."""
        lower = [bound for bound in (self.exactly, self.above, self.at_least) if bound is not None]
        upper = [bound for bound in (self.exactly, self.below, self.at_most) if bound is not None]
        return (lower[0] if lower else None, upper[0] if upper else None)

    def compute_applicability(self, axis: Axis, quantity: ArrayLike) -> Floats:
        """Return the degree, from 0 to 1, to which the word applies to each quantity."""
        position = compute_scale_position(axis, quantity)
        widths = self.vagueness if isinstance(self.vagueness, tuple) else (self.vagueness,) * 2
        strict = (self.above is not None, self.below is not None)
        applicability = np.ones_like(position)
        for bound, sign, width, is_strict in zip(self.bounds, (1, -1), widths, strict, strict=True):
            if bound is None:
                continue
            margin = sign * (position - compute_scale_position(axis, bound))
            if width:
                applicability = applicability * np.exp(-np.logaddexp(0, -margin / width))
            else:
                applicability = applicability * (margin > 1e-9 if is_strict else margin >= -1e-9)
        if axis == "count" and (self.bounds[0] or 0) > 0:
            # However vague its lower bound, a word such as "few" does not apply to zero.
            applicability = applicability * (position > 0)
        return applicability


class Scale(TomlTable):
    """Quantifiers in increasing order, which all describe either a proportion or a count.

    >>> halves = Scale(words=[{"form": "few", "below": 0.5}, {"form": "most", "above": 0.5}])
    >>> halves.compute_choice_probabilities([1, 2, 3], 4).tolist()
    [[1.0, 0.0], [0.0, 0.0], [0.0, 1.0]]
    """

    of: Axis = "proportion"
    words: tuple[Quantifier, ...] = Field(min_length=2, max_length=200)

    @model_validator(mode="after")
    def _check_words(self) -> Self:
        keys = [make_word_key(form) for form in self.forms]
        for word in self.words:
            if keys.count(make_word_key(word.form)) > 1:
                raise ValueError(f"{word.form!r} is on this scale twice. Keep one")
            if self.of == "proportion" and any(
                (bound or 0) > 1 + _SMOOTHING for bound in word.bounds
            ):
                raise ValueError(
                    f"{word.form!r} has a bound above 1. Write 70% as 0.7, "
                    'or set of = "count" on the scale'
                )
        return self

    @property
    def forms(self) -> tuple[str, ...]:
        """The words, in increasing order."""
        return tuple(word.form for word in self.words)

    def compute_quantity(self, targets: ArrayLike, total: ArrayLike) -> Floats:
        """Return the proportion or count, given that `targets` of `total` objects match."""
        target_counts, total_counts = np.broadcast_arrays(
            np.asarray(targets, float), np.asarray(total, float)
        )
        return (
            target_counts / np.maximum(total_counts, 1e-9)
            if self.of == "proportion"
            else target_counts
        )

    def compute_applicability(self, targets: ArrayLike, total: ArrayLike) -> Floats:
        """Return each word's applicability, with words along the last axis."""
        quantity = self.compute_quantity(targets, total)
        return np.stack(
            [word.compute_applicability(self.of, quantity) for word in self.words], axis=-1
        )

    def compute_choice_probabilities(self, targets: ArrayLike, total: ArrayLike) -> Floats:
        """Return each word's normalized rating times frequency; all zeros if no word applies."""
        weights = self.compute_ratings(targets, total) * [word.frequency for word in self.words]
        probabilities: Floats = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
        return probabilities

    def compute_ratings(self, targets: ArrayLike, total: ArrayLike) -> Floats:
        """Return each word's acceptability rating, from 0 to 1."""
        floor, ceiling = np.array([word.rating for word in self.words]).T
        ratings: Floats = floor + (ceiling - floor) * self.compute_applicability(targets, total)
        return ratings
