"""Validation of hand-written TOML tables, with case-insensitive keys."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from praxeme.core.errors import format_suggestion
from praxeme.core.text import normalize_text


def ensure_list(value: object) -> Sequence[object]:
    """Wrap a scalar `value` in a list, so that the brackets around one item are optional."""
    return value if isinstance(value, list | tuple) else [value]


def normalize_keys(table: object) -> Any:
    """Apply `normalize_text` to the keys of a mapping. Any other value is returned unchanged."""
    if not isinstance(table, Mapping):
        return table
    normalized: dict[str, object] = {}
    for key, value in table.items():
        if (normalized_key := normalize_text(key)) in normalized:
            raise ValueError(f"{normalized_key!r} is given twice. Remove one")
        normalized[normalized_key] = value
    return normalized


class TomlTable(BaseModel):
    """An immutable model with case-insensitive keys, which suggests a fix for an unknown key."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def describe_misplaced_key(cls, key: str) -> str | None:
        """Return an error message if the unknown `key` belongs in another table."""
        return None

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            raise ValueError("not a table. Write its name in brackets, and its keys below")
        table = normalize_keys(table)
        valid_keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in table:
            if key not in valid_keys:
                raise ValueError(
                    cls.describe_misplaced_key(key)
                    or f"unknown key {key!r}. {format_suggestion(key, valid_keys)}"
                )
        return table
