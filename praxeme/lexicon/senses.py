"""The stored representation of word senses. Field names are the keys of the lexicon file."""

from collections import defaultdict
from math import floor, log10, sqrt
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from praxeme.core.text import escape_control_characters

Probability = Annotated[float, Field(ge=0, le=1)]
PositiveFloat = Annotated[float, Field(gt=0)]

EMPTY = ""
"""The answer that denotes an empty slot."""


class FrozenModel(BaseModel):
    """An immutable model that rejects unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Range(FrozenModel):
    """The interval (`above`, `up_to`]. A bound of None is infinite."""

    above: float | None = None
    up_to: float | None = None

    def __str__(self) -> str:
        bounds = (("above", self.above), ("up to", self.up_to))
        return " and ".join(f"{name} {bound:.15g}" for name, bound in bounds if bound is not None)


Conditions = dict[str, tuple[str, ...] | Range]
"""A conjunction of conditions: the allowed values of each relevant feature."""


class SenseReading(FrozenModel):
    """One posterior sample of a sense's conditions.

    Attributes:
        p: The posterior probability of this reading.
        weight: The weight θ with which it competes against other applicable senses.
        when: Its conditions.
    """

    p: Probability
    weight: PositiveFloat
    when: Conditions


class Prototype(FrozenModel):
    """The multivariate Student's t distribution of a graded sense.

    Attributes:
        centre: The location on each relevant numeric feature.
        scale: The scale matrix, with features in the order of `centre`.
    """

    centre: dict[str, float]
    scale: tuple[tuple[float, ...], ...]

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        is_square = {len(self.scale), *map(len, self.scale)} == {len(self.centre)}
        if not (self.centre and is_square and (np.diag(self.scale) > 0).all()):
            raise ValueError(
                "expected `scale` to be a square matrix with a positive diagonal and one row per "
                "feature of `centre`. Restore the file"
            )
        return self

    def format_centre(self, feature: str) -> str:
        """Format the centre on `feature`, rounded to two significant digits of its scale."""
        digit_count = 1 - floor(log10(self.compute_scale(feature)))
        return f"{round(self.centre[feature], digit_count):.15g}"

    def compute_scale(self, feature: str) -> float:
        """Return the marginal scale along `feature`, in that feature's unit."""
        index = list(self.centre).index(feature)
        return sqrt(self.scale[index][index])


class Sense(FrozenModel):
    """One meaning of a word.

    Attributes:
        word: The word form.
        count: The number of examples that it accounts for.
        when: The conditions found by the search, without values that it never covered.
        distributions: The distribution of its examples over each relevant categorical feature.
        prototype: Its distribution over numeric features, if those are graded.
        readings: Samples from the posterior of its conditions, over which predictions average.
            A sense of the plain algorithm has none, and is defined by `distributions`.
    """

    word: str
    count: int = Field(ge=0)
    when: Conditions = {}
    distributions: dict[str, dict[str, Probability]] = {}
    prototype: Prototype | None = None
    readings: tuple[SenseReading, ...] = ()

    @property
    def conditions(self) -> Conditions:
        """`when`, plus the most probable condition on each feature that most readings restrict.

        A few examples can make a feature relevant without determining one condition on it.
        """
        relevance: dict[str, float] = defaultdict(float)
        most_probable: Conditions = {}
        for reading in self.readings:
            for name, condition in reading.when.items():
                relevance[name] += reading.p
                most_probable.setdefault(name, condition)
        return self.when | {
            name: condition
            for name, condition in most_probable.items()
            if relevance[name] > 0.5 and name not in self.when
        }

    @property
    def features(self) -> tuple[str, ...]:
        """The features that are relevant to this sense."""
        graded_features = self.prototype.centre if self.prototype else {}
        return tuple(dict.fromkeys([*self.conditions, *self.distributions, *graded_features]))

    def describe(self) -> str:
        """Return the conditions as one line of text.

        >>> when = {"force": ("low", "medium"), "mass": Range(above=2)}
        >>> Sense(word="drag", count=3, when=when).describe()
        'force low or medium, mass above 2'
        """
        parts = [
            f"{name} {' or '.join(condition) if isinstance(condition, tuple) else condition}"
            for name, condition in self.conditions.items()
        ]
        if prototype := self.prototype:
            parts += [f"{name} near {prototype.format_centre(name)}" for name in prototype.centre]
        return ", ".join(parts) or "anything"

    def __repr__(self) -> str:
        return f"Sense({self.word!r}, count={self.count}, {self.describe()!r})"

    def __str__(self) -> str:
        return escape_control_characters(f"{self.word} ({self.count}): {self.describe()}")


class SearchStep(FrozenModel):
    """One change in the number of senses during learning.

    Attributes:
        kind: `merge` and `split` replace two senses with one, or one with two. `add` creates a
            sense for unexplained examples. `drop` removes one that is redundant or due to slips.
        word: The word whose senses changed.
        counts: The number of examples in each sense involved.
        gain: The increase in the log posterior, in nats.
        features: The relevant features of the resulting or dropped sense.
    """

    kind: Literal["merge", "split", "add", "drop"]
    word: str
    counts: tuple[int, ...]
    gain: float
    features: tuple[str, ...] = ()


def round_significant(number: float, digit_count: int = 6) -> float:
    """Round `number` to `digit_count` significant digits, to keep stored files readable."""
    return float(f"{number:.{digit_count}g}")
