"""Migration of language files from format 1 to format 2.

In format 1, `[generics]` and `[sentences]` repeated words in separate tables, and the meanings
of directions, manners, determiners, *near* and generics were implicit. The migration moves those
forms to each word's one declaration, and writes the implicit meanings into the data.

The input is self-contained: inherited words are included, and all tables other than the two
sections are normalized. The constants describe format 1 and must not change.
"""

import copy
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from praxeme.core.errors import format_suggestion
from praxeme.core.text import normalize_spelling
from praxeme.core.toml_tables import normalize_keys

Table = dict[str, Any]
Paradigm = dict[str, str]

MIGRATED_FORM_PREFIX = "generics_"
"""Distinguishes the form names of `[generics]` from those that `[sentences]` selects."""

_GENERIC_RATIO = 2
_NEAR_DISTANCE = 0.18
_ACTION_MEANINGS: Mapping[str, Mapping[str, Table]] = {
    "direction": {
        name: {"direction": [name]} for name in ("left", "right", "away", "toward", "up")
    },
    "manner": {
        "gently": {"force": ["low"]},
        "hard": {"force": ["high"]},
        "slowly": {"acceleration": ["low"]},
        "quickly": {"acceleration": ["high"]},
    },
}
_DETERMINERS: Mapping[str, Table] = {
    "the": {"means": {"exactly": 1}, "max_total": 1, "number": "singular"},
    "how_many": {},
    "the_plural": {"means": {"exactly": 1}, "min_total": 2},
    "no": {"means": {"of": "count", "exactly": 0}},
    "one": {"means": {"of": "count", "exactly": 1}, "number": "singular"},
    "two": {"means": {"of": "count", "exactly": 2}},
    "three": {"means": {"of": "count", "exactly": 3}},
    "most": {"means": {"above": 0.5, "below": 1}},
    "all": {"means": {"exactly": 1}},
}
_SENTENCE_CONCEPTS = {
    "nouns": ("cube", "ball", "bottle"),
    "colours": ("red", "yellow", "green", "blue"),
    "properties": ("rolled", "toppled"),
}
_GENERIC_CONCEPTS = {
    "kinds": ("cube", "ball", "bottle", "button", "wall"),
    "properties": ("still", "moved", "rolled", "toppled", "small", "large", "light", "heavy"),
}
_WORD_TABLES = ("verbs", "kinds", "nouns", "colours", "properties", "directions", "manners")
_NAMED_PLACEHOLDER = re.compile(r"\{(\w+)\.(?!form\})(\w+)\}")


def has_format_1_tables(sections: Mapping[str, Any]) -> bool:
    """Return whether any of `sections` declares words, which only format 1 does."""
    return any(
        name.lower() in _WORD_TABLES and isinstance(value, Mapping)
        for section in sections.values()
        for name, value in (section.items() if isinstance(section, Mapping) else ())
    )


def migrate_language(data: Table) -> Table:
    """Convert the tables of a language from format 1 to format 2.

    Raises:
        ValueError: A format 1 section is invalid. The message starts with the key.
    """
    tables = copy.deepcopy(data)
    for name, migrate_section in (
        ("generics", _migrate_generics),
        ("sentences", _migrate_sentences),
    ):
        if isinstance(tables.get(name), dict):
            try:
                tables[name] = normalize_keys(tables[name])
                migrate_section(tables, tables[name])
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            tables.setdefault("generic_ratio", _GENERIC_RATIO)
    return tables


def _migrate_generics(tables: Table, section: Table) -> None:
    if not has_format_1_tables({"generics": section}):
        return
    _complete_word_tables(section, ("kinds", "properties", "verbs"))
    for declaration in _iterate_declarations(tables):
        forms = declaration.get("forms", {})
        declaration["forms"] = {k: v for k, v in forms.items() if not k.startswith("generics")}
    for name in ("generic", "habitual", "causal"):
        if isinstance(section.get(name), str):
            section[name] = _NAMED_PLACEHOLDER.sub(
                rf"{{\1.{MIGRATED_FORM_PREFIX}\2}}", section[name]
            )
    for name, concepts in _GENERIC_CONCEPTS.items():
        words, lemmas = tables.setdefault("nouns" if name == "kinds" else name, {}), []
        for concept, paradigm in _iterate_paradigms(section, name, concepts):
            lemmas.append(_declare_predicate(words, concept, paradigm, name == "kinds"))
            # An empty form suppresses the sentence, instead of falling back to the lemma.
            words[lemmas[-1]]["forms"] |= _rename_generic_forms({"form": ""} | paradigm)
        section[name] = lemmas
    for lemma, paradigm in _iterate_paradigms(section, "verbs"):
        _find_verb(tables, lemma)["forms"] |= _rename_generic_forms(paradigm)
    del section["verbs"]


def _complete_word_tables(section: Table, names: Collection[str]) -> None:
    """Add the omitted word tables to a format 1 `section`, and reject format 2 lists."""
    for name in names:
        if not isinstance(section.setdefault(name, {}), dict):
            raise ValueError(
                f"{name}: expected a table of words, as the section has others; got "
                f"{section[name]!r}. Use either tables or lists of declared words throughout."
            )


def _rename_generic_forms(paradigm: Paradigm) -> Paradigm:
    return {
        "generics" if name == "form" else MIGRATED_FORM_PREFIX + name: form
        for name, form in paradigm.items()
    }


def _migrate_sentences(tables: Table, section: Table) -> None:
    section.setdefault("near_distance", _NEAR_DISTANCE)
    if isinstance(section.get("quantifiers"), dict):
        section["quantifiers"] = {
            name: _migrate_determiner(name, word) for name, word in section["quantifiers"].items()
        }
    if not has_format_1_tables({"sentences": section}):
        return
    _remove_sentence_forms(tables)
    _complete_word_tables(section, ("verbs", "directions", "manners", *_SENTENCE_CONCEPTS))
    for name, concepts in _SENTENCE_CONCEPTS.items():
        words, lemmas = tables.setdefault(name, {}), []
        for concept, paradigm in _iterate_paradigms(section, name, concepts, needs_base_form=True):
            gender = {"gender": paradigm.pop("gender", "")} if name == "nouns" else {}
            lemmas.append(_declare_predicate(words, concept, paradigm, name != "properties"))
            words[lemmas[-1]] |= gender
            words[lemmas[-1]]["forms"] |= _rename_sentence_forms(paradigm)
        section[name] = lemmas
    verbs = dict(_iterate_paradigms(section, "verbs", needs_base_form=True))
    for lemma, paradigm in verbs.items():
        _find_verb(tables, lemma)["forms"] |= _rename_sentence_forms(paradigm)
    section["verbs"] = list(verbs)
    _migrate_modifiers(tables, section)


def _migrate_modifiers(tables: Table, section: Table) -> None:
    """Attach each direction and manner to its `[[word]]`, declaring one if there is none."""
    senses = tables.setdefault("word", [])
    unmatched_senses = [sense for sense in senses if sense.get("slot", "verb") != "verb"]
    for slot, meanings in _ACTION_MEANINGS.items():
        lemmas = []
        paradigms = _iterate_paradigms(section, f"{slot}s", meanings, needs_base_form=True)
        for concept, paradigm in paradigms:
            matches = [sense for sense in unmatched_senses if sense["form"] in paradigm.values()]
            sense = min(matches, key=lambda sense: sense["slot"] != slot, default=None)
            if sense is None:
                lemma = _choose_lemma(paradigm, concept, [other["form"] for other in senses])
                sense = {"form": lemma, "slot": slot, "when": meanings[concept], "labels": False}
                senses.append(sense)
            unmatched_senses = [
                other for other in unmatched_senses if other["form"] != sense["form"]
            ]
            sense["forms"] = sense.get("forms", {}) | _rename_sentence_forms(paradigm)
            lemmas.append(sense["form"])
        section[f"{slot}s"] = lemmas


def _migrate_determiner(name: str, word: Any) -> Any:
    word = {"form": word} if isinstance(word, str) else word
    if not isinstance(word, dict) or word.keys() & {"means", "forms"}:
        return word
    if name not in _DETERMINERS:
        hint = format_suggestion(name, _DETERMINERS)
        raise ValueError(f"quantifiers: {name!r} has no `means`, and no default. {hint}")
    settings = {key: word[key] for key in ("form", "number") if key in word}
    forms = {key: form for key, form in word.items() if key not in settings}
    return _DETERMINERS[name] | settings | {"forms": forms}


def _rename_sentence_forms(paradigm: Paradigm) -> Paradigm:
    return {"sentences" if name == "form" else name: form for name, form in paradigm.items()}


def _remove_sentence_forms(tables: Table) -> None:
    """Remove the forms that belong to the inherited `[sentences]`, which is being replaced."""
    patterns = str(tables.get("generics", ""))
    retained_names = {name for _, name in _NAMED_PLACEHOLDER.findall(patterns)}
    for declaration in _iterate_declarations(tables):
        declaration["forms"] = {
            name: form
            for name, form in declaration.get("forms", {}).items()
            if name in retained_names or name.startswith("generics")
        }


def _iterate_declarations(tables: Table) -> Iterator[Table]:
    yield from tables.get("word", ())
    for name in ("nouns", "colours", "properties"):
        yield from tables.get(name, {}).values()


def _iterate_paradigms(
    section: Table, name: str, keys: Collection[str] | None = None, needs_base_form: bool = False
) -> Iterator[tuple[str, Paradigm]]:
    for key, word in section[name].items():
        if keys is not None and key not in keys:
            raise ValueError(f"{name}: unknown key {key!r}. {format_suggestion(key, keys)}")
        paradigm = {"form": word} if isinstance(word, str) else word
        if not (isinstance(paradigm, dict) and all(isinstance(f, str) for f in paradigm.values())):
            raise ValueError(f"{name}: {key!r} must be a string or a table of strings.")
        if needs_base_form and "form" not in paradigm:
            raise ValueError(f"{name}: {key!r} has no `form`. Add its base form.")
        yield normalize_spelling(key), {k: normalize_spelling(form) for k, form in paradigm.items()}


def _find_verb(tables: Table, lemma: str) -> Table:
    verbs: list[Table] = [s for s in tables.get("word", ()) if s.get("slot", "verb") == "verb"]
    for sense in verbs:
        if sense["form"] == lemma:
            return sense
    lemmas = dict.fromkeys(sense["form"] for sense in verbs)
    hint = format_suggestion(lemma, lemmas) if verbs else "Add a [[word]] that gives its meaning."
    raise ValueError(f"verbs: no verb is spelt {lemma!r}. {hint}")


def _declare_predicate(words: Table, concept: str, paradigm: Paradigm, has_scenes_key: bool) -> str:
    """Return the lemma of the word in `words` that `paradigm` repeats, declaring it if needed."""
    for lemma, word in words.items():
        declared_forms = {lemma, *word.get("also", ()), *word["forms"].values()}
        if word["means"] == [concept] and not declared_forms.isdisjoint(paradigm.values()):
            return lemma
    lemma = _choose_lemma(paradigm, concept, words)
    words[lemma] = {"means": [concept], "forms": {}} | ({"scenes": False} if has_scenes_key else {})
    return lemma


def _choose_lemma(paradigm: Paradigm, concept: str, existing_lemmas: Collection[str]) -> str:
    form = paradigm.get("form", "")[:80]
    is_usable = any(map(str.isalnum, form)) and form.lower() not in map(str.lower, existing_lemmas)
    return form if is_usable else f"{form} ({concept})".strip()
