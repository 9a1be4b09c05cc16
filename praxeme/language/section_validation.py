"""Checks of `[sentences]` and `[generics]` against the words that they refer to."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from praxeme.core.errors import format_suggestion
from praxeme.core.features import VERB
from praxeme.core.language_migration import MIGRATED_FORM_PREFIX
from praxeme.core.sentences import split_words
from praxeme.language.denotations import list_omitted_kinds, list_properties
from praxeme.language.lexemes import Predicate
from praxeme.language.model import Language
from praxeme.language.morphology import (
    BASE_FORM,
    GENERIC_FORM,
    NUMBERS,
    SENTENCE_FORM,
    index_lemmas_by_value,
    select_form,
)
from praxeme.language.sections import (
    GENERIC_PATTERNS,
    GENERIC_PLACEHOLDER,
    SENTENCE_PATTERNS,
    SENTENCE_PLACEHOLDER,
    Determiner,
)
from praxeme.language.sentence_lexicon import (
    CITATION_FORM,
    SentenceLexicon,
    find_scale_meaning,
    list_form_names,
)

_GENERIC_ROLES = {"nouns": "kind", "properties": "property", "verbs": "verb"}
_MAX_COMPARED_TOTAL = 10

FormKey = tuple[str, str, str]
"""A word class, a lemma and the name of a form."""


def iterate_generics_errors(language: Language) -> Iterator[str]:
    """Check that the words and forms to which `[generics]` refers are declared."""
    section = language.generics
    assert section is not None
    if language.generic_ratio is None:
        yield "generic_ratio: missing, but [generics] requires it. Add generic_ratio = 2."
    kinds = language.domain.features["object"].values
    omitted_kinds = list_omitted_kinds(language.domain)
    yield from _iterate_selection_errors(
        "generics kinds", section.kinds, language.nouns, kinds, omitted_kinds
    )
    yield from _iterate_selection_errors(
        "generics properties",
        section.properties,
        language.properties,
        list_properties(language.domain),
    )
    for pattern_name, role, name in find_incomplete_generic_patterns(language):
        name = name.removeprefix(MIGRATED_FORM_PREFIX)
        yield f"generics {pattern_name}: no {role} has a form {name!r}. Add it."


def find_incomplete_generic_patterns(language: Language) -> list[tuple[str, str, str]]:
    """Return the pattern, role and form name of each placeholder that no word can fill."""
    declared = {(_GENERIC_ROLES.get(c), name) for c, _, name in index_forms(language)}
    return [
        (pattern, role, name)
        for pattern in GENERIC_PATTERNS
        for role, name in GENERIC_PLACEHOLDER.findall(getattr(language.generics, pattern) or "")
        if name not in ("", BASE_FORM) and (role, name) not in declared
    ]


def get_form_class(slot: str) -> str:
    """Return the word class under which `index_forms` lists the action words of `slot`."""
    return "verbs" if slot == VERB else slot


def iterate_sentences_errors(language: Language) -> Iterator[str]:
    """Check that the words to which `[sentences]` refers are declared and usable in training."""
    section, lexicon = language.sentences, SentenceLexicon(language)
    assert section is not None
    for word_class, lexemes in lexicon.lexemes.items():
        selected = {lexeme.lemma for lexeme in lexemes.values()}
        candidates = [
            lemma for slot, lemma in language.lexemes if _is_slot_allowed(slot, word_class)
        ]
        for lemma in getattr(section, word_class) or ():
            if lemma not in selected:
                hint = format_suggestion(lemma, candidates) if candidates else "Add a [[word]]."
                role = word_class.removesuffix("s")
                yield f"sentences {word_class}: no {role} is spelt {lemma!r}. {hint}"
    for word_class, values in lexicon.expressible_values.items():
        yield from _iterate_selection_errors(
            f"sentences {word_class}",
            getattr(section, word_class),
            getattr(language, word_class),
            values,
            list_omitted_kinds(language.domain),
        )
    if lexicon.paradigms["properties"] and language.generic_ratio is None:
        yield "generic_ratio: missing, but sentences about kinds require it. Add generic_ratio = 2."
    yield from _iterate_determiner_errors(language)
    yield from _iterate_curriculum_errors(lexicon, section.new_verbs)


def iterate_unused_form_errors(language: Language) -> Iterator[str]:
    """Report each form that no pattern can select."""
    for (word_class, lemma, name), valid_names in iterate_unused_forms(language):
        if not name.startswith(MIGRATED_FORM_PREFIX):
            hint = (
                format_suggestion(name, sorted(valid_names))
                if valid_names
                else "Use the word in [sentences] or [generics], or remove the form."
            )
            yield f"{word_class}: {lemma!r} has a form {name!r} that no pattern selects. {hint}"


def list_warnings(language: Language) -> list[str]:
    """Return a message for each declaration that is valid but has no effect or is inconsistent."""
    warnings = [
        f"order: no word has the slot {slot!r}."
        for slot in language.order
        if slot != VERB and slot not in language.vocabulary
    ]
    warnings += [
        f"generics: {lemma!r} has a form {name.removeprefix(MIGRATED_FORM_PREFIX)!r} that no "
        "pattern selects."
        for (_, lemma, name), _ in iterate_unused_forms(language)
        if name.startswith(MIGRATED_FORM_PREFIX)
    ]
    used_lexemes = _list_sentence_lexemes(language)
    warnings += [
        f"{lemma!r} has labels = false and is not in [sentences], so no tutor uses it."
        for (slot, lemma), lexeme in language.lexemes.items()
        if (slot, lemma) not in used_lexemes and not any(sense.labels for sense in lexeme.senses)
    ]
    if section := language.sentences:
        patterns = " ".join(getattr(section, name) for name in SENTENCE_PATTERNS)
        warnings += [
            f"sentences agreeing: no pattern has the placeholder {{{name}}}."
            for name in section.agreeing
            if name not in SENTENCE_PLACEHOLDER.findall(patterns)
        ]
        warnings += _iterate_redeclaration_warnings(language)
    return warnings


def _is_slot_allowed(slot: str, word_class: str) -> bool:
    return (slot == VERB) == (word_class == "verbs")


def _iterate_selection_errors(
    location: str,
    lemmas: Sequence[str] | None,
    words: Mapping[str, Predicate],
    values: Collection[str],
    omitted_values: Collection[str] = (),
) -> Iterator[str]:
    selected = index_lemmas_by_value(words, lemmas, values).values()
    for lemma in lemmas or ():
        if lemma not in words:
            hint = format_suggestion(lemma, words) if words else "Declare it first."
            yield f"{location}: {lemma!r} is not declared. {hint}"
        elif lemma not in selected and set(words[lemma].means).isdisjoint(omitted_values):
            yield (
                f"{location}: {lemma!r} must mean exactly one of {', '.join(values)}, and no "
                f"earlier word may mean the same; got {list(words[lemma].means)}."
            )


def _iterate_determiner_errors(language: Language) -> Iterator[str]:
    assert language.sentences is not None
    determiners = language.sentences.quantifiers
    form_names = {name for _, _, name in index_forms(language)}
    for name, determiner in determiners.items():
        location = f"sentences quantifiers {name}"
        if isinstance(determiner.means, str) and not find_scale_meaning(language, determiner):
            scale_name = determiner.scale or language.default_scale
            if scale := language.quantifiers.get(scale_name):
                hint = format_suggestion(determiner.means, scale.forms)
                yield f"{location}: the scale {scale_name!r} has no {determiner.means!r}. {hint}"
            else:
                yield f"{location}: there is no scale {scale_name!r}. Add it, or give a range."
        number = determiner.number
        if number not in NUMBERS and not any(
            form_name == number or form_name.endswith(f"_{number}") for form_name in form_names
        ):
            hint = format_suggestion(number, NUMBERS)
            yield f"{location}: no word has a form for the number {number!r}. {hint}"


def _iterate_curriculum_errors(
    lexicon: SentenceLexicon, new_verbs: Collection[str]
) -> Iterator[str]:
    for word_class in ("nouns", "colours"):
        for concept, paradigm in lexicon.paradigms[word_class].items():
            if len(split_words(select_form(paradigm, CITATION_FORM))) != 1:
                yield (
                    f"sentences {word_class}: the word for {concept!r} is not one token. "
                    "Add a form `alone` that is."
                )
    verbs = lexicon.paradigms["verbs"]
    for verb in new_verbs:
        if verb not in verbs:
            hint = format_suggestion(verb, verbs)
            yield f"sentences new_verbs: {verb!r} is not in `verbs`. {hint}"
        elif len(split_words(select_form(verbs[verb], "command"))) != 1:
            yield f"sentences new_verbs: {verb!r} is not one token. Hold out another verb."
    if verbs.keys() <= set(new_verbs):
        yield "sentences verbs: no verb is left for training. Add verbs, or shorten `new_verbs`."


def _iterate_redeclaration_warnings(language: Language) -> Iterator[str]:
    """Report determiners whose inline range contradicts the same word on the default scale."""
    assert language.sentences is not None
    if not (scale := language.quantifiers.get(language.default_scale)):
        return
    for name, determiner in language.sentences.quantifiers.items():
        for word in scale.forms:
            if isinstance(determiner.means, str) or f" {word} " not in f" {determiner.form} ":
                continue
            linked = determiner.model_copy(update={"means": word})
            if _have_different_meanings(language, determiner, linked):
                yield (
                    f"sentences quantifiers {name}: its range differs from {word!r} on the scale "
                    f'{language.default_scale!r}. To use one meaning, write means = "{word}".'
                )


def _have_different_meanings(language: Language, *determiners: Determiner) -> bool:
    """Return whether two `determiners` both have meanings, which differ on some small count."""
    first, second = (find_scale_meaning(language, determiner) for determiner in determiners)
    if not (first and second):
        return False
    return any(
        first.evaluate_counts(count, total) != second.evaluate_counts(count, total)
        for total in range(1, _MAX_COMPARED_TOTAL)
        for count in range(total + 1)
    )


def _list_sentence_lexemes(language: Language) -> dict[tuple[str, str], str]:
    """Map the slot and lemma of each action word that sentences use to its word class."""
    lexemes = SentenceLexicon(language).lexemes if language.sentences else {}
    return {
        (lexeme.slot, lexeme.lemma): word_class
        for word_class, by_concept in lexemes.items()
        for lexeme in by_concept.values()
    }


def index_forms(language: Language) -> dict[FormKey, str]:
    """Return every named form in `language`."""
    paradigms = [
        (get_form_class(slot), lemma, lexeme.forms)
        for (slot, lemma), lexeme in language.lexemes.items()
    ]
    for word_class in ("nouns", "colours", "properties"):
        paradigms += [(word_class, k, w.forms) for k, w in getattr(language, word_class).items()]
    if section := language.sentences:
        paradigms += [("quantifiers", k, word.forms) for k, word in section.quantifiers.items()]
        paradigms += [("agreeing", name, forms) for name, forms in section.agreeing.items()]
    return {
        (word_class, lemma, name): form
        for word_class, lemma, forms in paradigms
        for name, form in forms.items()
        if (word_class, name) != ("agreeing", BASE_FORM)
    }


def iterate_unused_forms(language: Language) -> Iterator[tuple[FormKey, set[str]]]:
    """Yield each form that no pattern selects, with the names that its word could use."""
    sentence_classes = {
        (get_form_class(slot), lemma): word_class
        for (slot, lemma), word_class in _list_sentence_lexemes(language).items()
    }
    function_word_classes = ("quantifiers", "agreeing")
    table_names = ("nouns", "colours", "properties", *function_word_classes)
    for key in index_forms(language):
        word_class, _, name = key
        valid_names: set[str] = set()
        if language.generics and word_class in _GENERIC_ROLES:
            role = _GENERIC_ROLES[word_class]
            valid_names |= {GENERIC_FORM, *language.generics.list_form_names(role)} - {BASE_FORM}
        sentence_class = word_class if word_class in table_names else sentence_classes.get(key[:2])
        if language.sentences and sentence_class:
            valid_names |= list_form_names(language, sentence_class)
            valid_names |= set() if word_class in function_word_classes else {SENTENCE_FORM}
        if name not in valid_names:
            yield key, valid_names
