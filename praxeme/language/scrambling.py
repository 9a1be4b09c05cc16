"""Control languages: the same meanings, with pseudowords and a permuted word order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from praxeme.language.model import Language
from praxeme.language.morphology import BASE_FORM, SENTENCE_FORM
from praxeme.language.sections import SENTENCE_PATTERNS, SENTENCE_PLACEHOLDER
from praxeme.language.sentence_lexicon import SentenceLexicon

_CONSONANTS, _VOWELS = list("bdfgklmnprstvz"), list("aeiou")
_SYLLABLE_COUNT = 3


class _PseudowordGenerator:
    """Replaces each distinct token with a distinct pseudoword."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._pseudowords: dict[str, str] = {}

    def replace_text(self, text: str) -> str:
        return " ".join(
            token if SENTENCE_PLACEHOLDER.fullmatch(token) else self._replace_token(token)
            for token in text.split()
        )

    def replace_forms(self, forms: Mapping[str, str]) -> dict[str, str]:
        return {name: self.replace_text(form) for name, form in forms.items()}

    def _replace_token(self, token: str) -> str:
        while token not in self._pseudowords:
            onsets = self._rng.choice(_CONSONANTS, _SYLLABLE_COUNT)
            nuclei = self._rng.choice(_VOWELS, _SYLLABLE_COUNT)
            pseudoword = "".join(map("".join, zip(onsets, nuclei, strict=True)))
            if pseudoword not in self._pseudowords.values():
                self._pseudowords[token] = pseudoword
        return self._pseudowords[token]


def scramble_sentences(language: Language, rng: np.random.Generator) -> Language:
    """Return `language` with every word of its sentences replaced and every pattern permuted."""
    lexicon, generator = SentenceLexicon(language), _PseudowordGenerator(rng)
    tables = language.to_dict()
    tables["name"] = f"{language.name[:80]}, scrambled"
    section = tables["sentences"]
    section |= {n: generator.replace_text(section[n]) for n in (*SENTENCE_PATTERNS, "yes", "no")}
    section |= {name: _permute_pattern(section[name], rng) for name in SENTENCE_PATTERNS}
    _remove_generics(tables)
    for word_class, paradigms in lexicon.paradigms.items():
        for concept, paradigm in paradigms.items():
            forms = generator.replace_forms(paradigm)
            base_form = forms.pop(BASE_FORM)
            if word_class == "quantifiers":
                section[word_class][concept] |= {"form": base_form, "forms": forms}
            else:
                declaration = _find_declaration(tables, lexicon, word_class, concept)
                declaration["forms"] = {SENTENCE_FORM: base_form} | forms
    agreeing, contractions = section.get("agreeing", {}), section.get("contractions", {})
    section["agreeing"] = {name: generator.replace_forms(f) for name, f in agreeing.items()}
    section["numbers"] = [generator.replace_text(number) for number in section["numbers"]]
    section["contractions"] = {
        generator.replace_text(full_form): generator.replace_text(contraction)
        for full_form, contraction in contractions.items()
    }
    # The landmark's marker stays between the landmark and the noun phrase that it modifies.
    marker = section["near"].replace("{things}", "")
    is_prenominal = section["things"].startswith("{near}")
    section["near"] = f"{{things}} {marker}" if is_prenominal else f"{marker} {{things}}"
    return Language.model_validate(tables | {"domain": language.domain})


def _remove_generics(tables: dict[str, Any]) -> None:
    """Remove `[generics]` and all named forms, which it may share with `[sentences]`."""
    tables.pop("generics", None)
    declarations = list(tables.get("word", ()))
    for name in ("nouns", "colours", "properties"):
        declarations += tables.get(name, {}).values()
    for declaration in declarations:
        declaration.pop("forms", None)


def _find_declaration(
    tables: dict[str, Any], lexicon: SentenceLexicon, word_class: str, concept: str
) -> Any:
    if word_class in lexicon.lemmas:
        return tables[word_class][lexicon.lemmas[word_class][concept]]
    lexeme = lexicon.lexemes[word_class][concept]
    key = (lexeme.slot, lexeme.lemma)
    return next(word for word in tables["word"] if (word.get("slot", "verb"), word["form"]) == key)


def _permute_pattern(pattern: str, rng: np.random.Generator) -> str:
    """Permute `pattern`, keeping `{near}` at one end so that the noun phrase stays contiguous."""
    tokens = pattern.split()
    while len(set(tokens)) > 1:
        permuted = rng.permutation(tokens).tolist()
        if permuted != tokens and "{near}" not in permuted[1:-1]:
            return " ".join(permuted)
    return pattern
