"""The agent's words: their classes, the usage of quantifiers, and segmentation of typed text."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self
from unicodedata import east_asian_width, normalize

import numpy as np
from pydantic import ConfigDict, Field

from praxeme.core.features import FEATURES, VERB
from praxeme.core.sentences import split_words
from praxeme.lexicon.senses import FrozenModel
from praxeme.quantifiers.usage import UsageTable

SHAPE, HUE, OUTCOME, QUANTITY = "shape", "hue", "outcome", "quantity"
Timing = Literal["", "before", "after"]
QuantityAxis = Literal["count", "proportion"]

_MIN_RELATIVE_USAGE = 0.3
"""A quantifier applies where its probability is above this fraction of its maximum."""
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("\N{LATIN SMALL LETTER DOTLESS I}"): "i"}


ALIASED = ConfigDict(validate_by_name=True, serialize_by_alias=True)


def create_aliased_field(key: str, **options: Any) -> Any:
    """Create a field whose key in `sentences.json` is `key`."""
    return Field(validation_alias=key, serialization_alias=key, **options)


class LearnedWord(FrozenModel):
    """The class of a content word, and its meaning unless a lexicon or a usage table holds it.

    Attributes:
        word_class: `shape`, `hue`, `outcome`, `quantity`, `verb`, or a feature of actions.
        values: The shapes, hues or outcomes that it denotes.
        timing: For a verb form, whether it occurs only before actions or only after them.
        is_plural: For a shape, whether it denotes several objects when it has no quantifier.
    """

    model_config = ALIASED

    word_class: str
    values: tuple[str, ...] = ()
    timing: Timing = ""
    is_plural: bool = create_aliased_field("several", default=False)


class WordTable(FrozenModel):
    """Every word of the lessons.

    Attributes:
        entries: The content words. The others are function words.
        kind_by_shape: The planner's object kind for each perceived shape.
        scales: For each axis, its quantifiers and their usage table.
    """

    model_config = ALIASED

    words: tuple[str, ...] = create_aliased_field("heard")
    entries: dict[str, LearnedWord]
    kind_by_shape: dict[str, str] = create_aliased_field("feels", default={})
    scales: dict[QuantityAxis, tuple[tuple[str, ...], UsageTable]] = Field(default={})

    def add_verb(self, word: str, is_after_action: bool) -> Self:
        """Return a table with one more verb, which has a timing if the other verbs have."""
        timing: Timing = "after" if is_after_action else "before"
        is_timed = any(entry.timing for entry in self.entries.values())
        entry = LearnedWord(word_class=VERB, timing=timing if is_timed else "")
        update = {"words": (*self.words, word), "entries": self.entries | {word: entry}}
        return self.model_copy(update=update)

    def segment_text(self, text: str) -> tuple[str, ...]:
        """Split `text` into words, and restore omitted accents and spaces where unambiguous."""
        # Lowercasing a Turkish dotted capital leaves a combining dot.
        words = (w if w in self.words else w.replace("i\u0307", "i") for w in split_words(text))
        words = (word if word in self.words else self._restore_accents(word) for word in words)
        return tuple(part for word in words for part in self._split_unspaced(word))

    def get_word_class(self, word: str) -> str:
        """Return the class of `word`, or "" for a function word."""
        return self.entries[word].word_class if word in self.entries else ""

    def get_action_words(self, words: Sequence[str]) -> dict[str, str]:
        """Return the verb and its modifiers among `words`, by class."""
        classes = {self.get_word_class(word): word for word in words}
        return {name: word for name, word in classes.items() if name == VERB or name in FEATURES}

    def list_words(self, value: str) -> list[str]:
        """Return the words that denote a shape, a hue or an outcome."""
        return [word for word, entry in self.entries.items() if value in entry.values]

    def list_quantifiers(self, count: int, total: int) -> list[str]:
        """Return the quantifiers that apply to `count` of `total` objects."""
        return [
            word
            for forms, usage in self.scales.values()
            if _is_in_observed_range(usage, count)
            for word, probability, maximum in zip(
                forms,
                usage.compute_probabilities(count, total),
                np.max(usage.rows, axis=0),
                strict=False,
            )
            if probability > _MIN_RELATIVE_USAGE * maximum
        ]

    def _split_unspaced(self, text: str) -> list[str]:
        """Split `text` at the longest known words, if its script is written without spaces."""
        if text in self.words or any(east_asian_width(letter) != "W" for letter in text):
            return [text]
        alternatives = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        return [part for part in re.split(f"({alternatives})", text) if part]

    def _restore_accents(self, text: str) -> str:
        matches = [
            word
            for word in self.words
            if normalize("NFC", normalize("NFD", word).translate(_ACCENTS)) == text
        ]
        return matches[0] if len(matches) == 1 else text


def _is_in_observed_range(usage: UsageTable, count: int) -> bool:
    """Prevent extrapolation, by which "one" would apply to zero, and "three" to six."""
    is_above_minimum = count > 0 or usage.quantities[0] == 0
    return is_above_minimum and (usage.of != "count" or count <= usage.quantities[-1])
