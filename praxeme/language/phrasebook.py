"""Generation and parsing of generics, habituals and causals, from the `[generics]` section."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from praxeme.core import formats
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import FEATURES, VERB
from praxeme.core.files import read_json, validate_model, write_json
from praxeme.core.generalisation import Generalisation
from praxeme.core.text import make_word_key, normalize_text
from praxeme.language.denotations import list_properties
from praxeme.language.lexemes import Predicate
from praxeme.language.model import Language
from praxeme.language.morphology import (
    BASE_FORM,
    GENERIC_FORM,
    index_lemmas_by_value,
    resolve_paradigm,
)
from praxeme.language.sections import GENERIC_PLACEHOLDER

_FINAL_PUNCTUATION = ".!?。 "
_MAX_QUOTED_LENGTH = 200


class GenericGrammar(BaseModel):
    """The patterns of `[generics]`, with the resolved forms of each word.

    >>> grammar = GenericGrammar(
    ...     generic="{kind} {property}", kinds={"ball": "balls"}, properties={"rolled": "roll"}
    ... )
    >>> grammar.format_sentence(Generalisation("ball", "rolled"))
    'balls roll'

    Attributes:
        kinds: The base form, or the forms by name, of the word for each object kind.
        properties: The same for each property.
        verbs: The forms of each verb. The base form defaults to the lemma.
    """

    generic: str
    habitual: str | None = None
    causal: str | None = None
    kinds: dict[str, str | dict[str, str]]
    properties: dict[str, str | dict[str, str]]
    verbs: dict[str, dict[str, str]] = Field(default_factory=dict)

    def format_sentence(self, meaning: Generalisation) -> str | None:
        """Return the sentence for `meaning`, or `None` if a pattern or a form is missing."""
        pattern: str = getattr(self, meaning.get_construction()) or ""

        def fill_placeholder(match: re.Match[str]) -> str:
            role, form_name = match.groups(BASE_FORM)
            return self.get_form(role, getattr(meaning, role, ""), form_name)

        if pattern and all(map(fill_placeholder, GENERIC_PLACEHOLDER.finditer(pattern))):
            return GENERIC_PLACEHOLDER.sub(fill_placeholder, pattern)
        return None

    def get_form(self, role: str, concept: str, form_name: str = BASE_FORM) -> str:
        """Return a form of the word for `concept`, or an empty string if there is none."""
        if role == VERB:
            return ({BASE_FORM: concept} | self.verbs.get(concept, {})).get(form_name, "")
        forms = (self.kinds if role == "kind" else self.properties).get(concept, {})
        return ({BASE_FORM: forms} if isinstance(forms, str) else forms).get(form_name, "")


class Phrasebook(BaseModel):
    """All generalisations that a language can express. A run stores it as `phrasebook.json`.

    Attributes:
        language: The name of the language.
        words: The grammar.
        verbs: The lemmas of the verbs.
        outcomes: The properties that a causal can have as its effect.
    """

    format: int = formats.PHRASEBOOK.version
    language: str
    words: GenericGrammar
    verbs: tuple[str, ...]
    outcomes: tuple[str, ...] = FEATURES["outcome"].values

    @classmethod
    def from_language(cls, language: Language, name: str, verbs: Sequence[str]) -> Self:
        """Resolve the `[generics]` section of `language` for the given `verbs`."""
        section, domain = language.generics, language.domain
        assert section is not None

        def resolve_words(
            role: str,
            words: Mapping[str, Predicate],
            lemmas: Sequence[str] | None,
            values: Sequence[str],
        ) -> dict[str, str | dict[str, str]]:
            lemma_by_value = index_lemmas_by_value(words, lemmas, values)
            names = section.list_form_names(role)
            return {
                value: resolve_paradigm(lemma, words[lemma].forms, GENERIC_FORM, names)
                for value in values
                if (lemma := lemma_by_value.get(value))
            }

        verb_form_names = section.list_form_names(VERB)
        grammar = GenericGrammar(
            generic=section.generic,
            habitual=section.habitual,
            causal=section.causal,
            kinds=resolve_words(
                "kind", language.nouns, section.kinds, domain.features["object"].values
            ),
            properties=resolve_words(
                "property", language.properties, section.properties, list_properties(domain)
            ),
            verbs={
                lemma: resolve_paradigm(lemma, lexeme.forms, GENERIC_FORM, verb_form_names)
                for (slot, lemma), lexeme in language.lexemes.items()
                if slot == VERB and lemma in verbs
            },
        )
        outcomes = domain.features["outcome"].values
        return cls(language=name, words=grammar, verbs=tuple(verbs), outcomes=outcomes)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a phrasebook that `save` wrote."""
        return validate_model(cls, read_json(path, formats.PHRASEBOOK), path)

    def save(self, path: Path) -> None:
        """Write the phrasebook as JSON."""
        write_json(path, self.model_dump(mode="json"))

    @cached_property
    def sentences(self) -> dict[Generalisation, str]:
        """The sentence for each expressible meaning."""
        meanings = self._iterate_meanings()
        return {
            meaning: text for meaning in meanings if (text := self.words.format_sentence(meaning))
        }

    def list_words(self) -> dict[str, list[str]]:
        """Return the base forms of the nouns, properties and verbs."""
        grammar = self.words
        return {
            "nouns": [grammar.get_form("kind", kind) for kind in grammar.kinds],
            "properties": [grammar.get_form("property", value) for value in grammar.properties],
            "verbs": [grammar.get_form(VERB, verb) for verb in self.verbs],
        }

    def list_meanings(self, text: str) -> list[Generalisation]:
        """Return the meanings of `text`, ignoring spacing, final punctuation and capitalisation."""
        key = make_word_key(text.rstrip(_FINAL_PUNCTUATION))
        if key in self._meanings_by_key:
            return list(self._meanings_by_key[key])
        if any(other != normalize_text(other) for other in self._meanings_by_key):
            return []  # Letter case is contrastive in this language.
        return list(self._meanings_by_key.get(normalize_text(key), ()))

    def parse_sentence(self, text: str) -> Generalisation:
        """Return the meaning of `text`, which must be unique."""
        meanings, quoted = self.list_meanings(text), text[:_MAX_QUOTED_LENGTH]
        if not meanings:
            hint = format_suggestion(normalize_text(quoted), self._meanings_by_key)
            raise InputError(f"{quoted!r} is not a generalisation in {self.language}. {hint}")
        if len(meanings) > 1:
            raise InputError(
                f"{quoted!r} is ambiguous in {self.language}: {meanings[0]} or {meanings[1]}. "
                "Give the words distinct forms."
            )
        return meanings[0]

    @cached_property
    def _meanings_by_key(self) -> dict[str, list[Generalisation]]:
        meanings = defaultdict(list)
        for meaning, sentence in self.sentences.items():
            meanings[make_word_key(sentence.rstrip(_FINAL_PUNCTUATION))].append(meaning)
        return dict(meanings)

    def _iterate_meanings(self) -> Iterator[Generalisation]:
        kinds = self.words.kinds
        yield from (Generalisation(*pair) for pair in product(kinds, self.words.properties))
        for verb in self.verbs:
            yield Generalisation(verb=verb)
            yield from (Generalisation(*pair, verb) for pair in product(kinds, self.outcomes))
