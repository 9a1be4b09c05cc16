"""The declared words that `[sentences]` selects, indexed by the concept that each expresses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from praxeme.core.features import VERB
from praxeme.language.denotations import list_movable_kinds, list_tabletop_colours
from praxeme.language.lexemes import ActionLexeme
from praxeme.language.model import Language
from praxeme.language.morphology import (
    NUMBERS,
    SENTENCE_FORM,
    ResolvedParadigm,
    index_lemmas_by_value,
    list_agreement_names,
    resolve_paradigm,
)
from praxeme.language.sections import INTERROGATIVE_DETERMINER, Determiner, SpeechAct
from praxeme.quantifiers.scales import Axis, Quantifier

CITATION_FORM = "alone"
"""The name of the form that is used when a word is said in isolation."""

WORD_CLASS_BY_ROLE = {
    "noun": "nouns",
    "colour": "colours",
    "predicate": "colours",
    "quantifier": "quantifiers",
    "direction": "directions",
    "manner": "manners",
    "property": "properties",
    "verb": "verbs",
}

_MIN_APPLICABILITY = 0.5


@dataclass(frozen=True)
class DeterminerMeaning:
    """The truth conditions of a determiner: a word on an axis, and the sizes it presupposes."""

    axis: Axis
    quantifier: Quantifier
    min_total: int
    max_total: int | None

    def evaluate_counts(self, count: int, total_count: int) -> bool:
        """Return whether the determiner is true of `count` out of `total_count` objects."""
        if not self.min_total <= total_count <= (self.max_total or total_count):
            return False
        quantity = count / total_count if self.axis == "proportion" else count
        return bool(
            self.quantifier.compute_applicability(self.axis, quantity) >= _MIN_APPLICABILITY
        )


def find_scale_meaning(language: Language, determiner: Determiner) -> DeterminerMeaning | None:
    """Resolve the `means` of `determiner`, or return `None` if it names no declared word."""
    if isinstance(determiner.means, str):
        scale = language.quantifiers.get(determiner.scale or language.default_scale)
        words = [word for word in scale.words if word.form == determiner.means] if scale else []
    else:
        scale = determiner.means.build_scale() if determiner.means else None
        words = list(scale.words) if scale else []
    if not (scale and words):
        return None
    return DeterminerMeaning(scale.of, words[0], determiner.min_total, determiner.max_total)


def list_form_names(language: Language, word_class: str) -> set[str]:
    """Return the names of the forms that a sentence can select for a word of `word_class`."""
    assert language.sentences is not None
    numbers = {*NUMBERS, *(word.number for word in language.sentences.quantifiers.values())}
    names = list_agreement_names(language.genders, numbers)
    if word_class == "agreeing":
        return names
    roles = (role for role, role_class in WORD_CLASS_BY_ROLE.items() if role_class == word_class)
    return names | {CITATION_FORM, *get_args(SpeechAct), *roles}


class SentenceLexicon:
    """The words of a language's sentences. Each mapping is keyed by word class, then by concept.

    A concept is the value that a noun, colour, property or direction denotes, the key of a
    determiner, or the lemma of a verb or manner.

    Attributes:
        lexemes: The verbs, directions and manners.
        lemmas: The lemmas of the nouns, colours and properties.
        expressible_values: The values that nouns, colours and properties may denote.
        determiners: The meaning of each determiner except the interrogative.
        paradigms: The forms of every word.
    """

    def __init__(self, language: Language) -> None:
        assert language.sentences is not None
        section = language.sentences
        self.expressible_values = {
            "nouns": list_movable_kinds(language.domain),
            "colours": list_tabletop_colours(),
            "properties": list(language.domain.features["outcome"].values),
        }
        self.lemmas = {
            name: index_lemmas_by_value(getattr(language, name), getattr(section, name), values)
            for name, values in self.expressible_values.items()
        }
        self.lexemes = {
            WORD_CLASS_BY_ROLE[role]: _select_lexemes(language, role)
            for role in ("direction", "manner", VERB)
        }
        self.determiners = {
            name: meaning
            for name, determiner in section.quantifiers.items()
            if (meaning := find_scale_meaning(language, determiner))
        }
        words: dict[str, dict[str, tuple[str, Mapping[str, str]]]] = {
            name: {v: (k, getattr(language, name)[k].forms) for v, k in lemmas.items()}
            for name, lemmas in self.lemmas.items()
        }
        for name, lexemes in self.lexemes.items():
            words[name] = {concept: (word.lemma, word.forms) for concept, word in lexemes.items()}
        words["quantifiers"] = {
            name: (determiner.form, determiner.forms)
            for name, determiner in section.quantifiers.items()
            if name in self.determiners or name == INTERROGATIVE_DETERMINER
        }
        self.paradigms: dict[str, dict[str, ResolvedParadigm]] = {}
        for name in dict.fromkeys(WORD_CLASS_BY_ROLE.values()):
            form_names = list_form_names(language, name)
            self.paradigms[name] = {
                concept: resolve_paradigm(lemma, forms, SENTENCE_FORM, form_names)
                for concept, (lemma, forms) in words[name].items()
            }


def _select_lexemes(language: Language, role: str) -> dict[str, ActionLexeme]:
    """Select the action words for `role`. A listed modifier may be declared in any other slot."""
    lemmas = getattr(language.sentences, WORD_CLASS_BY_ROLE[role])
    slot_lexemes = {lemma: word for (slot, lemma), word in language.lexemes.items() if slot == role}
    modifier_lexemes = {k: word for (slot, k), word in language.lexemes.items() if slot != VERB}
    candidates = slot_lexemes if role == VERB else modifier_lexemes | slot_lexemes
    selected: dict[str, ActionLexeme] = {}
    for lemma in slot_lexemes if lemmas is None else dict.fromkeys(lemmas):
        if lexeme := candidates.get(lemma):
            concept = _get_direction(lexeme) if role == "direction" else lemma
            selected[lemma if concept in selected else concept] = lexeme
    return selected


def _get_direction(lexeme: ActionLexeme) -> str:
    """Return the one direction that `lexeme` denotes, which languages share, or else its lemma."""
    values = {sense.when.get("direction", ()) for sense in lexeme.senses}
    directions = values.pop() if len(values) == 1 else ()
    return directions[0] if len(directions) == 1 else lexeme.lemma
