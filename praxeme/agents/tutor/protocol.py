"""The interface that every tutor implements, and its conformance check."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from html import escape
from math import isclose
from typing import Generic, TypeVar

import numpy as np

from praxeme.core.domain import BASIC, Domain
from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng, resolve_rng
from praxeme.language.model import Language

SituationT = TypeVar("SituationT")
MeaningT = TypeVar("MeaningT")


class BaseTutor(ABC, Generic[SituationT, MeaningT]):
    """A speaker that describes situations and judges descriptions of them.

    A *situation* is what the tutor observes, such as an episode's features. A *meaning* is what it
    can say about one, independent of spelling, such as the word in each slot.

    Attributes:
        code: A short identifier, such as `en`.
        name: The display name.
        language: The language that it speaks, if that is defined by a file.
        domain: The object kinds, features and schemas to which its meanings refer.
    """

    code: str
    name: str
    language: Language | None = None
    domain: Domain = BASIC

    @abstractmethod
    def utterances(self, situation: SituationT, /) -> Sequence[tuple[MeaningT, float]]:
        """Return each meaning that the tutor may express, with its probability; none if silent."""

    @abstractmethod
    def is_true(self, meaning: MeaningT, situation: SituationT, /) -> bool:
        """Return whether `meaning` is true of `situation`; for a command, whether it was obeyed."""

    @abstractmethod
    def say(self, meaning: MeaningT, /) -> str:
        """Return the text that expresses `meaning`."""

    @abstractmethod
    def parse_all(self, text: str) -> Sequence[MeaningT]:
        """Return every meaning of `text`; none if it is not in the language."""

    @abstractmethod
    def list_words(self) -> Mapping[str, Sequence[str]]:
        """Return the tutor's words, by word class."""

    def label(
        self, situation: SituationT, rng: np.random.Generator | int | None = None
    ) -> MeaningT | None:
        """Sample one of `utterances`, or return `None` if the tutor is silent.

        `rng` is a generator or a seed. Without it, the tutor uses a default generator with seed 0.
        """
        utterances = self.utterances(situation)
        if not utterances:
            return None
        threshold = self._resolve_rng(rng).random()
        for meaning, probability in utterances:
            threshold -= probability
            if threshold < 0:
                return meaning
        return utterances[-1][0]

    def accepts(self, utterance: MeaningT | str, situation: SituationT, /) -> bool:
        """Return whether `utterance`, a meaning or a text, has a reading that is true."""
        meanings = self.parse_all(utterance) if isinstance(utterance, str) else [utterance]
        return any(self.is_true(meaning, situation) for meaning in meanings)

    def parse(self, text: str) -> MeaningT:
        """Return the only meaning of `text`.

        Raises:
            InputError: `text` has no meaning, or several.
        """
        meanings = self.parse_all(text)
        if len(meanings) != 1:
            raise InputError(
                f"Expected one reading of {text!r} in {self.name}; got {len(meanings)}."
            )
        return meanings[0]

    def __repr__(self) -> str:
        counts = ", ".join(f"{name}: {len(words)}" for name, words in self.list_words().items())
        return f"<{type(self).__name__} {self.code!r} ({self.name}); {counts}>"

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{escape(word_class)}</th><td style="text-align: start">'
            + ", ".join(f"<bdi>{escape(word)}</bdi>" for word in words)
            + "</td></tr>"
            for word_class, words in self.list_words().items()
        )
        caption = escape(f"{type(self).__name__}: {self.name} ({self.code})")
        return f"<table><caption>{caption}</caption>{rows}</table>"

    def _resolve_rng(self, rng: np.random.Generator | int | None) -> np.random.Generator:
        return self._default_rng if rng is None else resolve_rng(rng)

    @cached_property
    def _default_rng(self) -> np.random.Generator:
        return create_rng(0)


def check_distribution(
    tutor: BaseTutor[SituationT, MeaningT], situation: SituationT
) -> Sequence[tuple[MeaningT, float]]:
    """Return `tutor.utterances(situation)` if it is empty or a probability distribution."""
    utterances = tutor.utterances(situation)
    probabilities = [probability for _, probability in utterances]
    if utterances and not (isclose(sum(probabilities), 1, rel_tol=1e-6) and min(probabilities) > 0):
        raise InputError(
            f"The tutor {tutor.code!r} gives the probabilities {probabilities} for {situation}. "
            "Expected positive values with sum 1."
        )
    return utterances


def check_tutor(tutor: BaseTutor[SituationT, MeaningT], situations: Iterable[SituationT]) -> None:
    """Check that `tutor` is self-consistent on each of `situations`.

    Raises:
        InputError: Its utterances are not a distribution, it rejects one of them, or it does not
            parse the text of one back to the same meaning.
    """
    for situation in situations:
        for meaning, _ in check_distribution(tutor, situation):
            text = tutor.say(meaning)
            if not tutor.accepts(meaning, situation):
                raise InputError(
                    f"The tutor {tutor.code!r} generates {text!r} but does not accept it."
                )
            if meaning not in (readings := tutor.parse_all(text)):
                raise InputError(
                    f"The tutor {tutor.code!r} generates {text!r} for {meaning}, but parses it as "
                    f"{list(readings)}."
                )
