"""The scene tutor: it answers quantified queries about rendered scenes, and points at objects."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praxeme.agents.tutor.protocol import BaseTutor
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.text import make_word_key
from praxeme.core.things import Thing
from praxeme.language.denotations import list_colours, list_scene_kinds
from praxeme.language.lexemes import SceneWord
from praxeme.language.model import Language
from praxeme.language.morphology import NUMBERS, list_agreement_names
from praxeme.quantifiers.data import Indices, QuantifierVocabulary
from praxeme.quantifiers.scales import Floats, Scale
from praxeme.world.scene import RenderedScene, Scene, has_any_property

QueryCounts = tuple[int, int]
"""The number of objects in the scope of a query, and the number in its restrictor."""


class SceneTutor(BaseTutor[QueryCounts, str]):
    """A tutor of the quantifiers on one scale. A meaning is the form of a quantifier.

    The `*_answer*` methods are vectorized over counts. Answers are indexed as in `vocabulary`.

    Attributes:
        nouns: The nouns for kinds that occur in scenes, by lemma.
        colours: The colour words, by lemma.
        scale: The quantifiers.
    """

    def __init__(
        self,
        nouns: Mapping[str, SceneWord],
        colours: Mapping[str, SceneWord],
        scale: Scale,
        language: Language | None = None,
    ) -> None:
        self.nouns, self.colours, self.scale, self.language = nouns, colours, scale, language
        self.code, self.name = (language.code, language.name) if language else ("scenes", "Scenes")
        self._truth_cache: dict[Thing, NDArray[np.bool_]] = {}

    @classmethod
    def from_language(cls, language: Language, scale: str | None = None) -> Self:
        """Create the tutor for the scale named `scale`, or for the language's default scale."""
        nouns = _select_scene_words(language, language.nouns, list_scene_kinds())
        colours = _select_scene_words(language, language.colours, list_colours())
        scales = language.quantifiers
        for section, words in (("nouns", nouns), ("colours", colours), ("quantifiers", scales)):
            if not words:
                raise InputError(
                    f"The language {language.code!r} has no [{section}] for scenes. Add them to "
                    'its file, give the file extends = "en-full", or choose en-full, es or it.'
                )
        name = scale or language.default_scale
        if name not in scales:
            hint = format_suggestion(name, scales)
            raise InputError(f"The language {language.code!r} has no scale {name!r}. {hint}")
        return cls(nouns, colours, scales[name], language)

    @cached_property
    def vocabulary(self) -> QuantifierVocabulary:
        """The forms without their meanings, which is all that a learner may be given."""
        return QuantifierVocabulary(
            nouns={lemma: noun.also for lemma, noun in self.nouns.items()},
            colours={lemma: colour.also for lemma, colour in self.colours.items()},
            quantifiers=self.scale.forms,
        )

    def utterances(self, counts: QueryCounts, /) -> list[tuple[str, float]]:
        """Return the applicable quantifiers; none if the restrictor is empty."""
        probabilities = self.compute_answer_probabilities(*counts).tolist()
        return [
            (form, p) for form, p in zip(self.scale.forms, probabilities, strict=False) if p > 0
        ]

    def is_true(self, form: str, counts: QueryCounts, /) -> bool:
        """Return whether the tutor selects `form` with a positive probability."""
        return form in dict(self.utterances(counts))

    def say(self, form: str, /) -> str:
        """Return `form`, unchanged."""
        return form

    def parse_all(self, text: str) -> list[str]:
        """Return the quantifier that `text` spells, if there is one."""
        return [form for form in self.scale.forms if make_word_key(form) == make_word_key(text)]

    def list_words(self) -> Mapping[str, Sequence[str]]:
        """Return its nouns, colours and quantifiers."""
        return {
            "nouns": list(self.nouns),
            "colours": list(self.colours),
            "quantifiers": self.scale.forms,
        }

    def evaluate_words(self, things: Sequence[Thing]) -> NDArray[np.bool_]:
        """Return the truth of each noun and then each colour word, with one row per object."""
        for thing in things:
            if thing not in self._truth_cache:
                self._truth_cache[thing] = np.array(
                    [thing.kind in noun.means for noun in self.nouns.values()]
                    + [has_any_property(thing, colour.means) for colour in self.colours.values()]
                )
        rows = np.array([self._truth_cache[thing] for thing in things], dtype=bool)
        return rows.reshape(len(things), len(self.nouns) + len(self.colours))

    def count_objects(self, scene: Scene) -> tuple[Indices, Indices]:
        """Return the target count for each noun and colour, and the total for each noun."""
        truth = self.evaluate_words([placed.thing for placed in scene.objects]).astype(np.int64)
        nouns, colours = truth[:, : len(self.nouns)], truth[:, len(self.nouns) :]
        return nouns.T @ colours, nouns.sum(axis=0)

    def compute_answer_probabilities(self, targets: ArrayLike, total: ArrayLike) -> Floats:
        """Return the probability of each answer, along the last axis."""
        words = self.scale.compute_choice_probabilities(targets, total)
        is_absent = np.broadcast_to(np.asarray(total) == 0, words.shape[:-1])[..., None]
        is_silent = ~words.any(axis=-1, keepdims=True)
        return np.concatenate([words * ~is_absent, is_silent & ~is_absent, is_absent], axis=-1)

    def predict_answers(self, targets: ArrayLike, total: ArrayLike) -> Indices:
        """Return the most probable answers, which evaluation counts as correct."""
        return np.asarray(self.compute_answer_probabilities(targets, total).argmax(axis=-1))

    def sample_answers(
        self, targets: ArrayLike, total: ArrayLike, rng: np.random.Generator
    ) -> Indices:
        """Sample one answer for each pair of counts."""
        cumulative = self.compute_answer_probabilities(targets, total).cumsum(axis=-1)
        thresholds = rng.random((*cumulative.shape[:-1], 1)) * cumulative[..., -1:]
        return np.asarray((cumulative <= thresholds).sum(axis=-1))

    def point_at_object(
        self, scene: Scene, rendered_scene: RenderedScene, index: int
    ) -> tuple[Indices, NDArray[np.bool_]]:
        """Return the row and column of an object's most central pixel, and its word truths."""
        pixels = np.argwhere(rendered_scene.mask == index + 1)
        central_pixel = pixels[np.square(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
        return central_pixel, self.evaluate_words([scene.objects[index].thing])[0]


def _select_scene_words(
    language: Language, words: Mapping[str, SceneWord], values: Sequence[str]
) -> dict[str, SceneWord]:
    """Select the words that denote any of `values`, listing their agreeing forms in `also`."""
    form_names = list_agreement_names(language.genders, NUMBERS)
    selected = {}
    for lemma, word in words.items():
        means = tuple(value for value in word.means if value in values)
        if word.scenes and means:
            forms = (form for name, form in word.forms.items() if name in form_names)
            also = tuple(f for f in dict.fromkeys([*word.also, *forms]) if f and f != lemma)
            selected[lemma] = type(word)(means=means, also=also)
    return selected
