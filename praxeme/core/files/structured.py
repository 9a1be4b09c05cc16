"""Parsing and validating TOML and JSON files."""

import json
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from praxeme.core.errors import InputError
from praxeme.core.files.reading import MEGABYTE, read_text
from praxeme.core.formats import StoredFormat, check_format_version

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_KEY_DEPTH = 32

# tomllib's running time is quadratic in the number of components of a dotted key.
_KEY_PATTERN = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PATTERN})[ \t]*+){{{MAX_KEY_DEPTH}}}")


def read_toml(path: Path, stored_format: StoredFormat | int = 1) -> dict[str, Any]:
    """Parse a TOML file of at most 4 MB.

    Args:
        path: The file.
        stored_format: As for `read_json`, except that the `format` key is optional, because TOML
            files are hand-written.
    """
    text = read_text(path, 4 * MEGABYTE)
    if deep_key := _DEEP_KEY.search(text):
        line_number = text.count("\n", 0, deep_key.start()) + 1
        raise InputError(
            f"{path}, line {line_number}: a key has over {MAX_KEY_DEPTH} components. Shorten it."
        )
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: brackets are nested too deeply. Close or remove them.") from None
    except ValueError as error:
        hint = _format_toml_hint(text, error)
        raise InputError(f"{path}: not valid TOML: {error}. {hint}") from None
    # Checked before validation, which would report a newer format's keys as misspellings.
    if isinstance(tables.get("format"), int):
        return _migrate_data(tables, stored_format, path)
    return tables


def _format_toml_hint(text: str, error: Exception) -> str:
    """Identify the offending character, which may be invisible or a homoglyph."""
    position = re.search(r"line (\d+), column (\d+)", str(error))
    if not position:
        return "Close any open quote or bracket."
    line = text.split("\n")[int(position[1]) - 1]
    character = line[int(position[2]) - 1 :][:1]
    if character == "\r":
        return "Save the file with Unix or Windows line ends."
    if character.isalpha() and str(error).startswith("Invalid"):
        return f"Put text in straight quotes in {line[:100]!r}."
    if not character.isascii():
        return f"Retype the {unicodedata.name(character, 'character').lower()} in {line[:100]!r}."
    return f"Correct the line {line[:100]!r}."


def read_json(path: Path, stored_format: StoredFormat | int) -> dict[str, Any]:
    """Parse a stored JSON object and migrate it to the current version of its format.

    Args:
        path: The file, which must have an integer `format` key.
        stored_format: A format from `praxeme.core.formats`. A plug-in passes the highest version
            of its own format that it supports, and does its own migration.
    """
    text = read_text(path, 1024 * MEGABYTE)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. Restore or recreate it.") from None
    return _migrate_data(data, stored_format, path)


def _migrate_data(data: object, stored_format: StoredFormat | int, path: Path) -> dict[str, Any]:
    if isinstance(stored_format, int):
        return check_format_version(data, stored_format, path)
    return stored_format.migrate_data(data, path)


def validate_model(model: type[ModelT], data: object, source: object) -> ModelT:
    """Validate `data` as `model`, raising an `InputError` that names `source` and the key."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key is reported as both unknown and missing; the unknown one is the cause.
        detail = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        location = " ".join(str(p + 1) if isinstance(p, int) else p for p in detail["loc"])
        message = {
            "extra_forbidden": "unknown key. Correct its spelling or remove it",
            "missing": "missing. Add it",
        }.get(detail["type"], detail["msg"].removeprefix("Value error, "))
        end = "" if message.endswith((".", "?")) else "."
        raise InputError(f"{source}{', ' if location else ''}{location}: {message}{end}") from None
