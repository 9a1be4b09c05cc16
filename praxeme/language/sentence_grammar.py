"""Generation and parsing of sentences about a table, from the `[sentences]` section.

Patterns define the word order, and agreement selects among each word's forms.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import product

from praxeme.core.sentences import split_words
from praxeme.language.model import Language
from praxeme.language.morphology import ResolvedParadigm, get_agreement_names, select_form
from praxeme.language.sections import (
    DEFAULT_DETERMINER,
    INTERROGATIVE_DETERMINER,
    SENTENCE_PATTERNS,
    SENTENCE_PLACEHOLDER,
    SpeechAct,
)
from praxeme.language.sentence_lexicon import CITATION_FORM, WORD_CLASS_BY_ROLE, SentenceLexicon

Roles = Mapping[str, str]
"""The concept that fills each semantic role.

The referent has a `noun`, and optionally a `colour` and a `quantifier`. `near.noun` and
`near.colour` describe a landmark that restricts the referent, and `goal.noun` and `goal.colour` a
destination. `predicate` is the colour that a statement asserts, and `property` is predicated of a
kind. `verb`, `direction` and `manner` describe the action.
"""

_LANDMARK_ROLES = [(f"{scope}.noun", f"{scope}.colour") for scope in ("near", "goal")]
_REFERENT_ROLES = ("quantifier", "colour", "noun", *_LANDMARK_ROLES[0])
_ACTION_ROLES = ("verb", "direction", "manner", *_REFERENT_ROLES, *_LANDMARK_ROLES[1])
PARSED_ROLES: Mapping[SpeechAct, tuple[str, ...]] = {
    "command": _ACTION_ROLES,
    "report": _ACTION_ROLES,
    "statement": ("predicate", *_REFERENT_ROLES),
}
"""The speech acts that can be parsed, with their roles."""

_INTERROGATIVE_ACTS = ("question", "colour_question", "generic", "kind_question")
_IMPLICIT_DETERMINERS = (DEFAULT_DETERMINER, INTERROGATIVE_DETERMINER)


@dataclass(frozen=True)
class SentenceMeaning:
    """A speech act and its semantic roles."""

    act: SpeechAct
    roles: Roles


class SentenceGrammar:
    """Maps between meanings and sentences in one language.

    Attributes:
        lexicon: The words that sentences use.
        yes: The affirmative answer.
        no: The negative answer.
        numbers: The answer for each count, from zero.
        new_verbs: The verbs that are held out of training.
    """

    def __init__(self, language: Language) -> None:
        assert language.sentences is not None
        self._section = section = language.sentences
        self.lexicon = SentenceLexicon(language)
        self.yes, self.no, self.numbers = section.yes, section.no, section.numbers
        self.new_verbs = section.new_verbs
        self._genders = {
            kind: language.nouns[lemma].gender
            for kind, lemma in self.lexicon.lemmas["nouns"].items()
        }

    def can_express_roles(self, roles: Roles) -> bool:
        """Return whether the language has a word for the concept in every role."""
        return all(concept in self._get_paradigms(role) for role, concept in roles.items())

    def get_citation_form(self, role: str, concept: str) -> str:
        """Return the word for `concept` in its citation form."""
        return select_form(self._get_paradigms(role)[concept], CITATION_FORM)

    def list_concepts(self, role: str) -> list[str]:
        """Return the concepts that can fill `role` explicitly."""
        implicit = _IMPLICIT_DETERMINERS if role == "quantifier" else ()
        return [concept for concept in self._get_paradigms(role) if concept not in implicit]

    def find_noun_token(self, text: str, kind: str) -> str:
        """Return the token of `text` closest to the noun for `kind`, which may be contracted."""
        forms = split_words(" ".join(self._get_paradigms("noun")[kind].values()))
        return max(
            split_words(text),
            key=lambda token: max(SequenceMatcher(None, token, form).ratio() for form in forms),
        )

    def generate_sentence(self, meaning: SentenceMeaning) -> str:
        """Return the sentence that expresses `meaning`."""
        roles = dict(meaning.roles)
        if meaning.act in _INTERROGATIVE_ACTS:
            roles["quantifier"] = INTERROGATIVE_DETERMINER
        text = f" {' '.join(self._fill_pattern(meaning.act, roles, meaning.act).split())} "
        for full_form, contraction in self._section.contractions.items():
            text = text.replace(f" {full_form} ", f" {contraction} ")
        return text.strip()

    def parse_sentence(self, text: str, act: SpeechAct) -> list[SentenceMeaning]:
        """Return every meaning of `text` as `act`; the list is empty if it is ungrammatical."""
        tokens = split_words(text)
        token_set = set(tokens)
        content_tokens = token_set - self._function_words
        role_names = PARSED_ROLES[act]
        candidates = [
            [
                None,
                *(
                    c
                    for c, forms in self._content_tokens[r].items()
                    if _has_matching_form(forms, token_set)
                ),
            ]
            for r in role_names
        ]
        meanings = []
        for concepts in product(*candidates):
            roles = {role: c for role, c in zip(role_names, concepts, strict=True) if c}
            if not _is_well_formed(roles, act):
                continue
            forms = (form for role, c in roles.items() for form in self._content_tokens[role][c])
            meaning = SentenceMeaning(act, roles)
            if (
                content_tokens <= set().union(*forms)
                and split_words(self.generate_sentence(meaning)) == tokens
            ):
                meanings.append(meaning)
        return meanings

    def _fill_pattern(self, pattern_name: str, roles: Roles, act: SpeechAct) -> str:
        determiner = roles.get("quantifier", DEFAULT_DETERMINER)
        number = self._section.quantifiers[determiner].number
        agreement = get_agreement_names(self._genders[roles["noun"]], number)

        def fill_placeholder(match: re.Match[str]) -> str:
            name = match[1]
            if name == "things":
                return self._fill_pattern(name, roles, act)
            if name in ("near", "goal"):
                prefix = f"{name}."
                landmark = {r.removeprefix(prefix): c for r, c in roles.items() if prefix in r}
                return self._fill_pattern(name, landmark, act) if landmark else ""
            if name in self._section.agreeing:
                return select_form(self._section.agreeing[name], *agreement)
            concept = determiner if name == "quantifier" else roles.get(name)
            if not concept:
                return ""
            return select_form(self._get_paradigms(name)[concept], name, act, *agreement)

        return SENTENCE_PLACEHOLDER.sub(fill_placeholder, getattr(self._section, pattern_name))

    def _get_paradigms(self, role: str) -> Mapping[str, ResolvedParadigm]:
        return self.lexicon.paradigms[WORD_CLASS_BY_ROLE[role.rpartition(".")[2]]]

    @cached_property
    def _content_tokens(self) -> dict[str, dict[str, list[set[str]]]]:
        """For each role and concept, the tokens of each form that are not function words."""
        return {
            role: {
                concept: [
                    set(split_words(form)) - self._function_words
                    for form in self._get_paradigms(role)[concept].values()
                ]
                for concept in self.list_concepts(role)
            }
            for role in {role for roles in PARSED_ROLES.values() for role in roles}
        }

    @cached_property
    def _function_words(self) -> set[str]:
        section = self._section
        texts = [SENTENCE_PLACEHOLDER.sub(" ", getattr(section, n)) for n in SENTENCE_PATTERNS]
        texts += [*section.contractions, *section.contractions.values()]
        default_determiner = self._get_paradigms("quantifier")[DEFAULT_DETERMINER]
        for paradigm in (default_determiner, *section.agreeing.values()):
            texts += paradigm.values()
        return set(split_words(" ".join(texts)))


def _has_matching_form(forms: list[set[str]], tokens: set[str]) -> bool:
    return any(form <= tokens for form in forms)


def _is_well_formed(roles: Roles, act: SpeechAct) -> bool:
    required = ("noun", "predicate" if act == "statement" else "verb")
    has_head_nouns = all(noun in roles for noun, colour in _LANDMARK_ROLES if colour in roles)
    return has_head_nouns and all(role in roles for role in required)
