"""Compact `repr`s for dataclasses with many optional fields."""

from dataclasses import fields
from typing import Any


def format_dataclass(instance: Any) -> str:
    """Format a constructor call: the first field, then each field that differs from its default."""
    first, *others = fields(instance)
    keywords = (
        f"{field.name}={value!r}"
        for field in others
        if (value := getattr(instance, field.name)) != field.default
    )
    arguments = ", ".join([repr(getattr(instance, first.name)), *keywords])
    return f"{type(instance).__name__}({arguments})"
