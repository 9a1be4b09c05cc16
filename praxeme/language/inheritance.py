"""Merging a language file with the language that it extends."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field, model_validator

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.text import make_word_key, normalize_text
from praxeme.language.fields import Condition, Forms, Text
from praxeme.language.lexemes import Noun, Predicate, SceneWord, WordSense
from praxeme.language.model import MAX_SENSE_COUNT, Language

PredicateT = TypeVar("PredicateT", bound=Predicate)


class WordEntry(WordSense):
    """A `[[word]]` table as written. Without `when`, it adds `forms` to an inherited word."""

    when: Condition = Field(default_factory=dict)

    @property
    def is_sense(self) -> bool:
        """Whether the table declares a sense."""
        return "when" in self.model_fields_set

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if not self.is_sense and self.model_fields_set - {"form", "slot"} != {"forms"}:
            raise ValueError("`when` is missing. Add it")
        return self


class LanguageFile(Language):
    """A language file as written, before inheritance.

    Attributes:
        extends: The code or path of the parent language.
        without: The forms of the parent's action words to exclude.
    """

    senses: tuple[WordEntry, ...] = Field((), alias="word", max_length=MAX_SENSE_COUNT)
    extends: Text = ""
    without: Forms = ()


def merge_with_parent(file: LanguageFile, parent: Language | None, path: Path) -> Language:
    """Return the language that `file` defines: settings override, and words are appended."""
    if file.without and not parent:
        raise InputError(f"{path}, without: only a file that extends another can exclude words.")
    parent = parent or Language.model_construct(code=file.code, name=file.name)
    excluded_forms = _resolve_excluded_forms(parent, file.without, path)
    fields: dict[str, Any] = {
        name: getattr(file if name in file.model_fields_set else parent, name)
        for name in Language.model_fields
    }
    inherited_senses = [sense for sense in parent.senses if sense.form not in excluded_forms]
    inherited_inflections = [
        i for i in parent.inflections if excluded_forms.isdisjoint(i.words.values())
    ]
    fields |= {
        "format": parent.format,
        "note": file.note,
        "senses": _merge_senses(inherited_senses, file.senses, path),
        "inflections": (*inherited_inflections, *file.inflections),
        "quantifiers": parent.quantifiers | file.quantifiers,
    }
    for name in ("nouns", "colours", "properties"):
        fields[name] = _merge_predicates(getattr(parent, name), getattr(file, name))
    return Language.model_construct(**fields)


def _resolve_excluded_forms(parent: Language, forms: Collection[str], path: Path) -> set[str]:
    parent_forms = list(dict.fromkeys(sense.form for sense in parent.senses))
    form_by_word_key = {make_word_key(form): form for form in parent_forms}
    # Only a form without contrastive case may be named in any case.
    form_by_caseless_key = {
        key: form for key, form in form_by_word_key.items() if key == normalize_text(form)
    }
    excluded_forms = set()
    for form in forms:
        match = form if form in parent_forms else form_by_word_key.get(make_word_key(form))
        if not (match := match or form_by_caseless_key.get(normalize_text(form))):
            hint = format_suggestion(form, parent_forms)
            raise InputError(f"{path}, without: {parent.name} has no word {form!r}. {hint}")
        excluded_forms.add(match)
    return excluded_forms


def _merge_senses(
    inherited: Sequence[WordSense], entries: Sequence[WordEntry], path: Path
) -> tuple[WordSense, ...]:
    """Append the new senses, and merge added forms into the inherited senses."""
    inherited_keys = {(sense.slot, sense.form) for sense in inherited}
    added_forms: dict[tuple[str, str], dict[str, str]] = {}
    for number, entry in enumerate(entries, 1):
        if not entry.is_sense:
            if (entry.slot, entry.form) not in inherited_keys:
                raise InputError(
                    f"{path}, word {number} ({entry.form!r}): `when` is missing, and no inherited "
                    f"{entry.slot} has this form. Add `when`."
                )
            added_forms.setdefault((entry.slot, entry.form), {}).update(entry.forms)
    new_senses = [WordSense.model_construct(**dict(entry)) for entry in entries if entry.is_sense]
    first_indices = {(s.slot, s.form): i for i, s in reversed(list(enumerate(new_senses)))}
    senses = []
    for sense in inherited:
        key = sense.slot, sense.form
        forms = sense.forms | added_forms.get(key, {})
        index = first_indices.get(key)
        if index is not None and new_senses[index].labels and not sense.labels:
            # A word that becomes a label takes the new meaning, so that all tutors use it.
            forms |= new_senses[index].forms
            new_senses[index] = new_senses[index].model_copy(update={"forms": forms})
        else:
            senses.append(sense.model_copy(update={"forms": forms}))
    return (*senses, *new_senses)


def _merge_predicates(
    inherited: Mapping[str, PredicateT], declared: Mapping[str, PredicateT]
) -> dict[str, PredicateT]:
    """Replace inherited words of the same lemma, retaining their forms and gender."""
    merged = dict(inherited)
    for lemma, word in declared.items():
        if previous := inherited.get(lemma):
            update: dict[str, Any] = {"forms": previous.forms | word.forms}
            if isinstance(previous, Noun) and "gender" not in word.model_fields_set:
                update["gender"] = previous.gender
            word = word.model_copy(update=update)
            if isinstance(previous, SceneWord) and not previous.scenes:
                # The word is new to scenes, whose vocabulary follows the order of declaration.
                del merged[lemma]
        merged[lemma] = word
    return merged
