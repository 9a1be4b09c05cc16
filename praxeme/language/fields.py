"""Field types that normalize and validate the text in a language file."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from praxeme.core.features import FEATURES
from praxeme.core.text import normalize_spelling, normalize_text
from praxeme.core.toml_tables import TomlTable, ensure_list, normalize_keys

_TOP_LEVEL_KEYS = (
    "format",
    "code",
    "name",
    "domain",
    "order",
    "separator",
    "generic_ratio",
    "extends",
    "without",
)


def clean_text(text: str) -> str:
    """Apply `normalize_spelling` to `text`, and reject control characters."""
    text = normalize_spelling(text)
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError(f"{text!r} contains a control character. Remove it")
    return text


def check_unique_keys(table: Any) -> Any:
    """Reject a table in which two keys are equal after `clean_text`, as one would be lost."""
    previous_keys: set[str] = set()
    for key in map(clean_text, table if isinstance(table, Mapping) else ()):
        if key in previous_keys:
            raise ValueError(f"{key!r} is declared twice. Remove one declaration")
        previous_keys.add(key)
    return table


def _check_has_letters(text: str) -> str:
    if not any(unicodedata.category(character)[0] in "LNS" for character in text):
        raise ValueError(f"{text!r} has no letters. Write the word between the quotes")
    return text


def _parse_values(value: object) -> list[str]:
    """Parse `"low"`, `["low", "high"]` or `"low, high"`. Booleans become `"yes"` and `"no"`."""
    texts = [
        ("yes" if item else "no") if isinstance(item, bool) else str(item)
        for item in ensure_list(value)
    ]
    return list(dict.fromkeys(normalize_text(part) for text in texts for part in text.split(",")))


Text = Annotated[str, AfterValidator(clean_text)]
Form = Annotated[Text, Field(max_length=100), AfterValidator(_check_has_letters)]
Forms = Annotated[tuple[Form, ...], BeforeValidator(ensure_list)]
Lemma = Annotated[Text, Field(max_length=250), AfterValidator(_check_has_letters)]
Lemmas = Annotated[tuple[Lemma, ...], BeforeValidator(ensure_list)]
Slot = Annotated[Form, AfterValidator(normalize_text)]
Slots = Annotated[tuple[Slot, ...], BeforeValidator(ensure_list)]
Values = Annotated[tuple[str, ...], BeforeValidator(_parse_values)]
Condition = Annotated[dict[str, Values], BeforeValidator(normalize_keys)]
"""The allowed values of each constrained feature."""

Paradigm = Annotated[dict[Text, Text], BeforeValidator(check_unique_keys)]
"""A word's inflected forms by name, such as `{"plural": "cubes"}`."""


class LanguageTable(TomlTable):
    """A table in a language file."""

    @classmethod
    def describe_misplaced_key(cls, key: str) -> str | None:
        """Return a hint if `key` is a feature or a top-level setting."""
        if key in FEATURES:
            return f"{key!r} is a feature. Put it inside when = {{ ... }}"
        if key in _TOP_LEVEL_KEYS:
            return f"{key!r} belongs above the first [[word]]. Move it to the top"
        return None
