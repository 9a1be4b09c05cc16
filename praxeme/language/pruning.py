"""Removal of the inherited references and forms that a child file has made obsolete.

The result is self-consistent, so the copy that a run stores loads without its parent.
"""

from collections.abc import Collection
from typing import Any

from praxeme.language.denotations import list_properties
from praxeme.language.model import Language
from praxeme.language.morphology import index_lemmas_by_value
from praxeme.language.section_validation import (
    find_incomplete_generic_patterns,
    get_form_class,
    index_forms,
    iterate_generics_errors,
    iterate_sentences_errors,
    iterate_unused_forms,
)
from praxeme.language.sections import GenericsSection, QuantityRange, SentencesSection
from praxeme.language.sentence_lexicon import SentenceLexicon, find_scale_meaning


def prune_inherited_references(
    language: Language, parent: Language, declared_sections: Collection[str]
) -> Language:
    """Adapt the sections outside `declared_sections` to the words of `language`, or drop them."""
    for name, prune_section, iterate_errors in (
        ("generics", _prune_generics, iterate_generics_errors),
        ("sentences", _prune_sentences, iterate_sentences_errors),
    ):
        if (
            getattr(language, name)
            and name not in declared_sections
            and any(iterate_errors(language))
        ):
            language = _replace_fields(language, {name: prune_section(language, parent)})
            if any(iterate_errors(language)):
                language = _replace_fields(language, {name: None})
    return _prune_forms(language, parent)


def _replace_fields(language: Language, changes: dict[str, Any]) -> Language:
    # model_copy would also copy the cached properties.
    fields = {name: getattr(language, name) for name in Language.model_fields}
    return Language.model_construct(**fields | changes)


def _prune_generics(language: Language, parent: Language) -> GenericsSection:
    section = language.generics
    assert section is not None
    kinds = language.domain.features["object"].values
    properties = list_properties(language.domain)
    changes: dict[str, Any] = {
        name: tuple(index_lemmas_by_value(words, getattr(section, name), values).values())
        for name, words, values in (
            ("kinds", language.nouns, kinds),
            ("properties", language.properties, properties),
        )
    }
    incomplete_patterns = {name for name, _, _ in find_incomplete_generic_patterns(language)}
    return section.model_copy(update=changes | dict.fromkeys(incomplete_patterns - {"generic"}))


def _prune_sentences(language: Language, parent: Language) -> SentencesSection:
    section, lexicon = language.sentences, SentenceLexicon(language)
    assert section is not None
    changes: dict[str, Any] = {
        name: tuple(words.values()) for name, words in lexicon.lemmas.items()
    }
    for name, lexemes in lexicon.lexemes.items():
        changes[name] = tuple(lexeme.lemma for lexeme in lexemes.values())
    changes["new_verbs"] = tuple(verb for verb in section.new_verbs if verb in changes["verbs"])
    changes["quantifiers"] = determiners = dict(section.quantifiers)
    for name, determiner in section.quantifiers.items():
        # A determiner whose word was removed from the scale retains its range in the parent.
        if name not in lexicon.determiners and (meaning := find_scale_meaning(parent, determiner)):
            bounds = meaning.quantifier.model_dump(include=set(QuantityRange.model_fields))
            means = QuantityRange(of=meaning.axis, **bounds)
            determiners[name] = determiner.model_copy(update={"means": means, "scale": ""})
    return section.model_copy(update=changes)


def _prune_forms(language: Language, parent: Language) -> Language:
    unused_keys = {key for key, _ in iterate_unused_forms(language)} & index_forms(parent).keys()
    if not unused_keys:
        return language

    def remove_unused_forms(word_class: str, lemma: str, word: Any) -> Any:
        forms = {
            k: form for k, form in word.forms.items() if (word_class, lemma, k) not in unused_keys
        }
        return word.model_copy(update={"forms": forms})

    changes: dict[str, Any] = {
        name: {k: remove_unused_forms(name, k, word) for k, word in getattr(language, name).items()}
        for name in ("nouns", "colours", "properties")
    }
    changes["senses"] = tuple(
        remove_unused_forms(get_form_class(sense.slot), sense.form, sense)
        for sense in language.senses
    )
    if section := language.sentences:
        determiners = {
            k: remove_unused_forms("quantifiers", k, w) for k, w in section.quantifiers.items()
        }
        agreeing = {
            name: {k: form for k, form in forms.items() if ("agreeing", name, k) not in unused_keys}
            for name, forms in section.agreeing.items()
        }
        changes["sentences"] = section.model_copy(
            update={"quantifiers": determiners, "agreeing": agreeing}
        )
    return _replace_fields(language, changes)
