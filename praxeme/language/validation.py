"""Checks that span several tables of a language file. Each yields one message per error."""

from collections.abc import Collection, Iterator, Mapping

from praxeme.core.domain import Domain
from praxeme.core.errors import format_suggestion
from praxeme.core.features import FEATURES, NONE, VERB
from praxeme.core.plugins import list_plugin_names
from praxeme.core.text import make_word_key
from praxeme.language.denotations import list_colours, list_kinds, list_properties
from praxeme.language.inheritance import LanguageFile
from praxeme.language.lexemes import Inflection, Predicate, SceneWord, WordSense
from praxeme.language.model import Language
from praxeme.language.section_validation import (
    iterate_generics_errors,
    iterate_sentences_errors,
    iterate_unused_form_errors,
)


def iterate_word_errors(language: Language, file: LanguageFile) -> Iterator[str]:
    """Check the words of `language`. Messages number the tables as they appear in `file`."""
    yield from _iterate_order_errors(language, file)
    yield from _iterate_sense_errors(language, file)
    yield from _iterate_inflection_errors(language, file)
    domain = language.domain
    yield from _iterate_meaning_errors("nouns", file.nouns, "kind", list_kinds(domain))
    yield from _iterate_meaning_errors("colours", file.colours, "colour", list_colours())
    yield from _iterate_meaning_errors(
        "properties", file.properties, "property", list_properties(domain)
    )
    yield from _iterate_homograph_errors("nouns", language.nouns)
    yield from _iterate_homograph_errors("colours", language.colours)


def iterate_section_errors(language: Language) -> Iterator[str]:
    """Check the grammar sections of `language`, and that they use all of its named forms."""
    if not (language.senses or language.properties or language.section_names or language.nouns):
        yield "word: there are no words. Add a [[word]] table with `form` and `when`."
    if language.generics:
        yield from iterate_generics_errors(language)
    if language.sentences:
        yield from iterate_sentences_errors(language)
    yield from iterate_unused_form_errors(language)


def _iterate_order_errors(language: Language, file: LanguageFile) -> Iterator[str]:
    order = language.order
    if len(set(order)) < len(order):
        yield f"order: a slot is named twice in {list(order)}. Name each once."
    inherited = language.senses[: len(language.senses) - sum(e.is_sense for e in file.senses)]
    for slot in sorted({VERB, *(sense.slot for sense in inherited if sense.labels)} - set(order)):
        yield f"order: the slot {slot!r} is missing. Add it."
    if language.label_senses and all(sense.slot != VERB for sense in language.label_senses):
        yield "word: there is no verb, but every label needs one. Add a word without `slot`."


def _iterate_sense_errors(language: Language, file: LanguageFile) -> Iterator[str]:
    entry_numbers = [number for number, entry in enumerate(file.senses, 1) if entry.is_sense]
    numbers = [0] * (len(language.senses) - len(entry_numbers)) + entry_numbers
    spellings: dict[tuple[str, str], str] = {}
    attributes: dict[tuple[str, str, str], object] = {}
    for number, sense in zip(numbers, language.senses, strict=True):
        location = f"word {number} ({sense.form!r})"
        spelling = spellings.setdefault((sense.slot, make_word_key(sense.form)), sense.form)
        if spelling != sense.form:
            yield f"{location}: an earlier sense is spelt {spelling!r}. Use one spelling."
        word_attributes: dict[str, object] = {
            f"forms.{name}": form for name, form in sense.forms.items()
        }
        word_attributes |= {"labels": sense.labels} | (
            {"roman": sense.roman} if sense.roman else {}
        )
        for name, value in word_attributes.items():
            if (previous := attributes.setdefault((sense.slot, sense.form, name), value)) != value:
                yield f"{location}: an earlier sense has {name} = {previous!r}. Keep one value."
        if not number:
            continue
        for error in _iterate_condition_errors(sense, language.domain):
            yield f"{location}, when: {error}"
        if sense.labels and sense.slot not in language.order:
            hint = format_suggestion(sense.slot, language.order)
            yield (
                f"{location}: the slot {sense.slot!r} is not in `order`. {hint} "
                "A new slot must be added to `order`."
            )


def _iterate_condition_errors(sense: WordSense, domain: Domain) -> Iterator[str]:
    for name, values in sense.when.items():
        if name not in domain.features:
            hint = format_suggestion(name, domain.features)
            yield f"the domain {domain.name!r} has no feature {name!r}. {hint}"
            continue
        # A word for a part of `basic` that the domain omits is valid, and is never selected.
        basic_values = FEATURES[name].values if name in FEATURES else ()
        valid_values = tuple(dict.fromkeys([*domain.features[name].values, *basic_values, NONE]))
        if name == "schema" and not set(values) <= set(valid_values):
            valid_values = (*valid_values, *list_plugin_names("schemas"))
        if not values:
            yield f"{name} lists no value. Choose from: {', '.join(valid_values)}."
        for value in values:
            if value not in valid_values:
                yield f"{name} has no value {value!r}. {format_suggestion(value, valid_values)}"


def _iterate_inflection_errors(language: Language, file: LanguageFile) -> Iterator[str]:
    vocabulary = {slot: dict.fromkeys(forms) for slot, forms in language.vocabulary.items()}
    inflection_by_words: dict[frozenset[tuple[str, str]], Inflection] = {}
    inherited_count = len(language.inflections) - len(file.inflections)
    for number, inflection in enumerate(language.inflections, 1 - inherited_count):
        location = f"inflection {number} ({inflection.form!r}), words"
        if VERB not in inflection.words:
            yield f'{location}: no verb. Add verb = "...".'
        for slot, form in inflection.words.items():
            if slot not in vocabulary:
                hint = format_suggestion(slot, vocabulary)
                yield f"{location}: no word has the slot {slot!r}. {hint}"
            elif form not in vocabulary[slot]:
                hint = format_suggestion(form, vocabulary[slot])
                yield f"{location}: no {slot} is spelt {form!r}. {hint}"
        previous = inflection_by_words.setdefault(frozenset(inflection.words.items()), inflection)
        if previous is not inflection:
            yield (
                f"{location}: duplicates those of {previous.form!r}. "
                "List a variant in its `spellings`."
            )


def _iterate_meaning_errors(
    table_name: str, words: Mapping[str, Predicate], category: str, valid_values: Collection[str]
) -> Iterator[str]:
    for lemma, word in words.items():
        for value in word.means:
            if value not in valid_values:
                hint = format_suggestion(value, valid_values)
                yield f"{table_name} {lemma} means: there is no {category} {value!r}. {hint}"


def _iterate_homograph_errors(table_name: str, words: Mapping[str, SceneWord]) -> Iterator[str]:
    words = {lemma: word for lemma, word in words.items() if word.scenes}
    lemma_by_key = {
        make_word_key(form): lemma for lemma, word in words.items() for form in word.forms.values()
    }
    for lemma, word in words.items():
        for form in (lemma, *word.also):
            if (other := lemma_by_key.setdefault(make_word_key(form), lemma)) != lemma:
                yield f"{table_name}: {form!r} is a form of both {other!r} and {lemma!r}. Keep one."
