"""Generating scenes in which ignoring either word of the query lowers accuracy.

Every quantifier that the design allows is the answer equally often. Balance alone would leak: if
the restrictor were the only large group, a model could ignore the noun. The rest of the table is
therefore filled with decoy groups of other kinds, each with its own fraction in the query colour.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.colours import PALETTE
from praxeme.core.errors import InputError
from praxeme.core.things import Thing
from praxeme.core.toml_tables import TomlTable
from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import Floats
from praxeme.world.scene import KINDS, MAX_OBJECT_COUNT, STRIPED, Scene, create_scene_thing
from praxeme.world.scene_layout import Grouping, Spacing, lay_out_scene, select_table_side

_ObjectCount = Annotated[int, Field(ge=0, le=MAX_OBJECT_COUNT)]
_Element = TypeVar("_Element")
DEFAULT_OBJECT_RANGE = (6, 22)
_MAX_RESTRICTOR_FRACTION = 0.65
"""The restrictor's maximum fraction of a scene, so that decoys can be added."""


class Similarity(StrEnum):
    """How the other objects compare with the focus objects."""

    VARIED = "varied"
    SAME = "same"
    DIFFERENT = "different"


class SceneDesign(TomlTable):
    """The controlled variables of a set of scenes.

    Attributes:
        objects: The minimum and maximum number of objects. The default is 6 to 22, adjusted to
            `focus` and `others`.
        focus: The number of objects that match both the noun and the colour.
        others: The number of all other objects.
        form: Whether the other objects have the focus objects' kind.
        function: Whether the other objects emit bubbles as the focus objects do.
        decoys: Whether the other kinds form groups that include the query colour.
    """

    objects: tuple[_ObjectCount, _ObjectCount] | None = None
    focus: _ObjectCount | None = None
    others: _ObjectCount | None = None
    spacing: Spacing = Spacing.RANDOM
    grouping: Grouping = Grouping.MIXED
    form: Similarity = Similarity.VARIED
    function: Similarity = Similarity.VARIED
    decoys: bool = True

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        minimum, maximum = self.bounds
        if not 1 <= minimum <= maximum <= MAX_OBJECT_COUNT:
            raise ValueError(
                f"expected 1 to {MAX_OBJECT_COUNT} objects; got {minimum} to {maximum}. "
                "Change objects, focus or others"
            )
        return self

    @property
    def bounds(self) -> tuple[int, int]:
        """The minimum and maximum number of objects in a scene."""
        fixed_count = (self.focus or 0) + (self.others or 0)
        if self.objects:
            return self.objects
        if self.focus is not None and self.others is not None:
            return fixed_count, fixed_count
        minimum, maximum = DEFAULT_OBJECT_RANGE
        return max(minimum, fixed_count), min(max(maximum, fixed_count + minimum), MAX_OBJECT_COUNT)


@dataclass(frozen=True)
class SceneTrial:
    """A scene, with the noun index and colour index of the query that it was generated for."""

    scene: Scene
    noun: int
    colour: int


class SceneGenerator:
    """Samples trials of one design."""

    def __init__(self, tutor: SceneTutor, design: SceneDesign | None = None) -> None:
        self.tutor = tutor
        self.design = design or SceneDesign()
        self.side = select_table_side(self.design.bounds[1])
        self._noun_kinds = [noun.means for noun in tutor.nouns.values()]
        self._colour_properties = [colour.means for colour in tutor.colours.values()]
        self._count_distributions: dict[bool, tuple[Indices, Floats]] = {}
        for form, colour in tutor.colours.items():
            if set(PALETTE) <= set(colour.means):
                raise InputError(f"The colour {form!r} denotes every colour. Narrow its `means`.")
        self._target_counts_by_size = [
            self._group_target_counts(size) for size in range(self.design.bounds[1] + 1)
        ]

    def sample_trial(
        self, rng: np.random.Generator, query: tuple[int, int] | None = None
    ) -> SceneTrial:
        """Sample a scene for `query`, a noun index and a colour index, or for a random query."""
        noun, colour = query or (
            _sample_index(len(self._noun_kinds), rng),
            _sample_index(len(self._colour_properties), rng),
        )
        covers_all_kinds = set(KINDS) <= set(self._noun_kinds[noun])
        counts, cumulative_weights = self._get_count_distribution(covers_all_kinds)
        row = cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1])
        return self.build_trial(rng, (noun, colour), *counts[row].tolist())

    def build_trial(
        self,
        rng: np.random.Generator,
        query: tuple[int, int],
        targets: int,
        total: int,
        object_count: int,
    ) -> SceneTrial:
        """Build a scene in which `total` objects match the noun, and `targets` the colour too."""
        kinds, scope = self._noun_kinds[query[0]], self._colour_properties[query[1]]
        other_colours = [colour for colour in PALETTE if colour not in scope]
        # With few other colours, a model that ignores the colour word confuses "all" and "no".
        palette = [_sample_element(other_colours, rng) for _ in range(1 + _sample_index(3, rng))]
        focus_bubbling, other_bubbling = self._sample_bubbling_probabilities(rng)

        def sample_group(
            size: int, kinds: Sequence[str], in_scope: bool, bubbling: float = other_bubbling
        ) -> list[Thing]:
            return [
                _sample_thing(kinds, scope, palette, in_scope, bubbling, rng) for _ in range(size)
            ]

        groups = [
            sample_group(targets, kinds, True, focus_bubbling),
            sample_group(total - targets, kinds, False),
        ]
        other_kinds = [kind for kind in KINDS if kind not in kinds]
        remaining = object_count - total if other_kinds else 0
        while remaining and self.design.decoys and other_kinds:
            kind = other_kinds.pop(_sample_index(len(other_kinds), rng))
            size = remaining
            if other_kinds:
                size = min(remaining, max(1, total + _sample_index(7, rng) - 2))
            candidates = _sample_element(self._target_counts_by_size[size], rng)
            in_scope_count = _sample_element(candidates, rng)
            groups.append(
                sample_group(in_scope_count, [kind], True)
                + sample_group(size - in_scope_count, [kind], False)
            )
            remaining -= size
        palette = other_colours if remaining else palette
        groups.append(sample_group(remaining, other_kinds, False))
        scene = lay_out_scene(groups, rng, self.design.spacing, self.design.grouping, self.side)
        return SceneTrial(scene, *query)

    def _sample_bubbling_probabilities(self, rng: np.random.Generator) -> tuple[float, float]:
        """Return the probability of bubbles for a focus object and for any other object."""
        if self.design.function == Similarity.VARIED:
            return (rng.random(),) * 2 if rng.random() < 0.2 else (0.0, 0.0)
        return 1.0, float(self.design.function == Similarity.SAME)

    def _group_target_counts(self, size: int) -> list[list[int]]:
        """Group the possible target counts of a set of `size` objects by their answer."""
        answers = self.tutor.predict_answers(np.arange(size + 1), size)
        return [np.flatnonzero(answers == answer).tolist() for answer in np.unique(answers)]

    def _get_count_distribution(self, covers_all_kinds: bool) -> tuple[Indices, Floats]:
        """Return the valid (targets, total, object count) rows, with cumulative weights."""
        if covers_all_kinds not in self._count_distributions:
            counts = self._enumerate_counts(covers_all_kinds)
            answers = self.tutor.predict_answers(counts[:, 0], counts[:, 1])
            has_word = answers < self.tutor.vocabulary.no_word_index
            if not has_word.any():
                raise InputError(
                    "No scene satisfies this design and has a word on the scale. "
                    "Change objects, focus, others or form, or choose another scale."
                )
            counts, answers = counts[has_word], answers[has_word]
            # Uniform over answers, and within each answer over restrictor sizes.
            strata = answers * (MAX_OBJECT_COUNT + 1) + counts[:, 1]
            weights = 1 / np.bincount(strata)[strata]
            weights /= np.bincount(answers, weights)[answers]
            self._count_distributions[covers_all_kinds] = counts, weights.cumsum()
        return self._count_distributions[covers_all_kinds]

    def _enumerate_counts(self, covers_all_kinds: bool) -> Indices:
        design = self.design
        minimum, maximum = design.bounds
        targets, total, count = np.ogrid[: maximum + 1, : maximum + 1, : maximum + 1]
        is_valid = (targets <= total) & (total >= 1) & (total <= count) & (count >= minimum)
        if design.focus is not None:
            is_valid &= targets == design.focus
        if design.others is not None:
            is_valid &= count - targets == design.others
        if design.form == Similarity.SAME or covers_all_kinds:
            is_valid &= total == count
        elif design.form == Similarity.DIFFERENT:
            is_valid &= total == targets
        elif design.focus is None and design.others is None:
            # "Few" needs six restrictor objects, so small scenes allow six at the cost of decoys.
            max_total = np.maximum(_MAX_RESTRICTOR_FRACTION * count, 6 if maximum < 10 else 0)
            is_valid &= (total <= max_total if design.decoys else True) & (total >= min(2, maximum))
        return np.argwhere(is_valid)


def _sample_thing(
    kinds: Sequence[str],
    scope: Sequence[str],
    palette: Sequence[str],
    in_scope: bool,
    bubbling_probability: float,
    rng: np.random.Generator,
) -> Thing:
    """Sample an object of one of `kinds` that has a property in `scope` iff `in_scope`."""
    required = _sample_element(scope, rng) if in_scope else None
    striped = required == STRIPED if STRIPED in scope else rng.random() < 0.2
    colour = required if required and required != STRIPED else _sample_element(palette, rng)
    kind = _sample_element(kinds, rng)
    return create_scene_thing(kind, colour, striped, rng.random() < bubbling_probability)


def _sample_index(length: int, rng: np.random.Generator) -> int:
    # Several times faster than `rng.integers` for a single value.
    return int(rng.random() * length)


def _sample_element(elements: Sequence[_Element], rng: np.random.Generator) -> _Element:
    return elements[_sample_index(len(elements), rng)]
