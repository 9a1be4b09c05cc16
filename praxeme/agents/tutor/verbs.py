"""The verb tutor: it labels the arm's actions, and judges whether a command was obeyed."""

import copy
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod
from numbers import Real
from typing import Literal, Self, TypeVar

import numpy as np

from praxeme.agents.tutor.protocol import BaseTutor
from praxeme.core.episode import Episode, get_features
from praxeme.core.errors import InputError
from praxeme.core.features import NONE, VERB, FeatureStructure, Words
from praxeme.language.lexemes import WordSense
from praxeme.language.model import Language
from praxeme.language.spelling import Spelling

MAX_UTTERANCE_COUNT = 5000

ItemT = TypeVar("ItemT")
Utterances = list[tuple[Words, float]]
"""Each label that a tutor may give an episode, with its probability."""

SlotDistributions = dict[str, dict[str, float]]
"""For each slot that has a true word, the probability of each such word."""


class Tutor(BaseTutor[FeatureStructure, Words]):
    """A tutor of action words. A subclass defines `code`, `name`, `vocabulary` and `utterances`.

    A situation is an episode or its features, and a meaning is the form in each slot.

    Attributes:
        vocabulary: The forms in each slot, with the slots in speaking order. One slot is `verb`.
        schemas: The plug-in schemas for which it has words.
        noise: The probability that `label` replaces a word with a random one of its slot.
    """

    vocabulary: Mapping[str, tuple[str, ...]]
    schemas: tuple[str, ...] = ()
    noise: float = 0.0

    @abstractmethod
    def utterances(self, features: FeatureStructure, /) -> Utterances:
        """Return each noise-free label of an episode, with its probability; none if silent."""

    @property
    def slots(self) -> tuple[str, ...]:
        """The slots, in speaking order."""
        return tuple(self.vocabulary)

    @property
    def sense_count(self) -> int:
        """The total number of senses. A tutor without a language file has one per word."""
        return len(self._effective_language.label_senses)

    @property
    def direction(self) -> Literal["ltr", "rtl"]:
        """The writing direction of the script."""
        return self._effective_language.direction

    def with_noise(self, noise: float) -> Self:
        """Return a copy of the tutor with the given `noise`."""
        if not (isinstance(noise, Real) and 0 <= noise <= 1):
            raise InputError(f"Expected a probability from 0 to 1; got noise={noise!r}.")
        tutor = copy.copy(self)
        tutor.noise = noise
        return tutor

    def label(
        self, features: Episode | FeatureStructure, rng: np.random.Generator | int | None = None
    ) -> Words | None:
        """Sample a label, with noise, or return `None` if no verb is true of the episode."""
        rng = self._resolve_rng(rng)
        true_label = super().label(get_features(features, self.domain), rng)
        if true_label is None:
            return None
        words = dict(true_label)
        for slot in words if self.noise else ():
            if rng.random() < self.noise:
                # A noisy label is still a valid form of the language.
                forms = [f for f in self.vocabulary[slot] if self.has_form(words | {slot: f})]
                words[slot] = forms[rng.integers(len(forms))]
        return words

    def is_true(self, words: Words, features: FeatureStructure, /) -> bool:
        """Return whether each of `words` is true of the episode."""
        true_words = {word for label, _ in self.utterances(features) for word in label.items()}
        return bool(words) and true_words.issuperset(words.items())

    def accepts(self, words: Words | str, features: Episode | FeatureStructure) -> bool:
        """Return whether the episode obeys the command `words`, which may omit slots."""
        return super().accepts(words, get_features(features, self.domain))

    def accepts_description(self, words: Words | str, features: Episode | FeatureStructure) -> bool:
        """Return whether `words` is exactly one of the tutor's labels for the episode."""
        readings = self.parse_all(words) if isinstance(words, str) else [words]
        return any(
            label in readings for label, _ in self.utterances(get_features(features, self.domain))
        )

    def has_form(self, words: Words) -> bool:
        """Return whether the language has a form for this combination of words."""
        return self._spelling.has_form(words)

    def say(self, words: Words | str) -> str:
        """Return the written form of `words`, starred if the language has no such form."""
        return self._spelling.format_words(self._convert_words(words))

    def romanise(self, words: Words | str) -> str:
        """Return the romanised form of `words`."""
        return self._spelling.romanise_words(self._convert_words(words))

    def parse_all(self, text: str) -> list[Words]:
        """Return the best readings of `text`, which may be in any spelling and word order."""
        return self._spelling.list_readings(text)

    def parse(self, text: str) -> Words:
        """Return the only reading of `text`, or raise an `InputError` that suggests a spelling."""
        return self._spelling.parse_text(text)

    def list_words(self) -> Mapping[str, Sequence[str]]:
        """Return the forms in each slot."""
        return self.vocabulary

    def get_gloss(self, slot: str, form: str) -> str:
        """Return the glosses of a word's senses, joined; empty if it has none."""
        lexeme = self._effective_language.lexemes.get((slot, form))
        glosses = (sense.gloss for sense in lexeme.senses) if lexeme else ()
        return "; ".join(dict.fromkeys(filter(None, glosses)))

    def _convert_words(self, words: Words | str) -> Words:
        if not isinstance(words, Mapping | str):
            raise InputError(
                f"Expected words to be a string or a mapping such as {{'verb': 'push'}}; "
                f"got {words!r}."
            )
        return self.parse(words) if isinstance(words, str) else words

    @cached_property
    def _effective_language(self) -> Language:
        """The language, or for a tutor without one, a language that lists its vocabulary."""
        return self.language or Language.model_construct(
            code=self.code,
            name=self.name,
            order=self.slots,
            senses=tuple(
                WordSense.model_construct(form=form, slot=slot, when={})
                for slot, forms in self.vocabulary.items()
                for form in forms
            ),
        )

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self._effective_language)


class LanguageTutor(Tutor):
    """A verb tutor that is defined by a language file.

    >>> from praxeme.agents.tutor import load_tutor
    >>> load_tutor("en").utterances({"schema": "depress", "force": "high"})
    [({'verb': 'push'}, 0.5), ({'verb': 'press'}, 0.5)]
    """

    language: Language

    def __init__(self, language: Language) -> None:
        self.language, self.domain, self.schemas = language, language.domain, language.schemas
        self.code, self.name, self.vocabulary = language.code, language.name, language.vocabulary
        # A set of senses is a bit mask, so matching costs one AND per feature.
        senses = language.label_senses
        pairs = {
            (name, v) for sense in senses for name, values in sense.when.items() for v in values
        }
        self._masks_by_value = {
            (name, value): _encode_mask([value in s.when.get(name, [value]) for s in senses])
            for name, value in pairs
        }
        self._unconstrained_masks = {
            name: _encode_mask([name not in sense.when for sense in senses]) for name in dict(pairs)
        }
        self._masks_by_word: dict[tuple[str, str], int] = defaultdict(int)
        for index, sense in enumerate(senses):
            self._masks_by_word[sense.slot, sense.form] |= 1 << index
        self._inflections_by_verb: dict[str, list[Words]] = defaultdict(list)
        for inflection in language.inflections:
            self._inflections_by_verb[inflection.words[VERB]].append(inflection.words)
        self._utterance_cache: dict[int, Utterances] = {}

    def find_true_senses(self, features: FeatureStructure) -> list[int]:
        """Return the indices in `language.label_senses` of the senses true of `features`."""
        return _decode_mask(self._match_senses(features))

    def utterances(self, features: Episode | FeatureStructure) -> Utterances:
        """Return the labels. Each slot samples its true senses in proportion to `frequency`."""
        mask = self._match_senses(get_features(features, self.domain))
        if mask not in self._utterance_cache:
            self._utterance_cache[mask] = self._combine_slots(self._compute_distributions(mask))
        return [(dict(words), probability) for words, probability in self._utterance_cache[mask]]

    def is_true(self, words: Words, features: FeatureStructure, /) -> bool:
        """Return whether each of `words` has a sense that is true of the episode."""
        mask = self._match_senses(features)
        return bool(words) and all(mask & self._masks_by_word.get(w, 0) for w in words.items())

    def _match_senses(self, features: FeatureStructure) -> int:
        mask = (1 << len(self.language.label_senses)) - 1
        for name, unconstrained_mask in self._unconstrained_masks.items():
            mask &= self._masks_by_value.get((name, features.get(name, NONE)), unconstrained_mask)
        return mask

    def _compute_distributions(self, mask: int) -> SlotDistributions:
        weights: SlotDistributions = defaultdict(lambda: defaultdict(float))
        for index in _decode_mask(mask):
            sense = self.language.label_senses[index]
            weights[sense.slot][sense.form] += sense.frequency
        if prod(map(len, weights.values())) > MAX_UTTERANCE_COUNT:
            raise InputError(
                f"{self.name} has over {MAX_UTTERANCE_COUNT:,} ways to describe one action. "
                "Narrow the `when` of words that overlap."
            )
        return {
            s: dict(_normalize_weights(list(weights[s].items())))
            for s in self.slots
            if s in weights
        }

    def _combine_slots(self, distributions: SlotDistributions) -> Utterances:
        utterances: Utterances = []
        for verb, verb_probability in distributions.get(VERB, {}).items():
            stems: Utterances = [({VERB: verb}, 1)]
            fused_slots = {VERB}
            if verb in self._inflections_by_verb:
                stems = self._list_inflections(verb, distributions)
                fused_slots = self._spelling.fused_slots
            free_slots = [slot for slot in distributions if slot not in fused_slots]
            free_forms = product(*(distributions[slot] for slot in free_slots))
            for (stem, stem_probability), forms in product(stems, free_forms):
                free_words = dict(zip(free_slots, forms, strict=True))
                words = {s: w for s in distributions if (w := stem.get(s) or free_words.get(s))}
                free_probability = _compute_joint_probability(free_words, distributions)
                utterances.append((words, verb_probability * stem_probability * free_probability))
        return _normalize_weights(utterances)

    def _list_inflections(self, verb: str, distributions: SlotDistributions) -> Utterances:
        """Return the maximal inflections of `verb` among those whose words are all true."""
        true_inflections = [
            words
            for words in self._inflections_by_verb[verb]
            if all(form in distributions.get(slot, ()) for slot, form in words.items())
        ]
        return _normalize_weights(
            [
                (words, _compute_joint_probability(words, distributions))
                for words in true_inflections
                if not any(words.items() < other.items() for other in true_inflections)
            ]
        )


def _encode_mask(flags: Sequence[bool]) -> int:
    return int("0" + "".join("01"[flag] for flag in reversed(flags)), 2)


def _decode_mask(mask: int) -> list[int]:
    return [index for index, digit in enumerate(reversed(f"{mask:b}")) if digit == "1"]


def _compute_joint_probability(words: Words, distributions: SlotDistributions) -> float:
    return prod(distributions[slot][form] for slot, form in words.items())


def _normalize_weights(weighted_items: list[tuple[ItemT, float]]) -> list[tuple[ItemT, float]]:
    total = sum(weight for _, weight in weighted_items)
    return [(item, weight / total) for item, weight in weighted_items]
