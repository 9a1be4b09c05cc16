"""Interpretation of single cells: missing values, booleans, JSON and corrupted text."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from praxeme.core.text import normalize_text

MISSING_CELL_ERRORS = frozenset(("#n/a", "#null!", "#nv", "#n/d", "#n/b", "#n/v", "#н/д"))
"""Lowercase spellings of a spreadsheet's "no value" error, which depend on its language."""
MISSING_MARKERS = MISSING_CELL_ERRORS.union(
    ("", "na", "n/a", "nan", "nat", "<na>", "null", "none", *"-–—.")
)
"""Lowercase spellings of a missing value in a numeric column."""

_BOOLEAN_PAIRS = (
    *(("true", "false"), ("yes", "no"), ("1", "0"), ("1.0", "0.0"), ("agree", "disagree")),
    # Spreadsheets export booleans in the language of their user interface.
    *(("wahr", "falsch"), ("vrai", "faux"), ("verdadero", "falso"), ("verdadeiro", "falso")),
    *(("vero", "falso"), ("waar", "onwaar"), ("prawda", "fałsz"), ("истина", "ложь")),
    *(("ja", "nein"), ("ja", "nee"), ("oui", "non"), ("sí", "no"), ("t", "f"), ("y", "n")),
)
_BOOLEANS = {text: text == pair[0] for pair in _BOOLEAN_PAIRS for text in pair}
_CORRUPTED_PATTERN = re.compile(r"\?[? ]*\?|.*\ufffd.*|#(NAME\?|REF!|VALUE!|DIV/0!|NUM!)")

ENCODING_HINT = 'Save the original as UTF-8 (in Excel, choose "CSV UTF-8")'


def format_cell(cell: object) -> str:
    """Return a typed cell as text. A missing value becomes the empty string."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell == cell else ""
    type_name = type(cell).__name__
    if type_name in ("NoneType", "NAType", "NaTType"):
        return ""
    # A spreadsheet error, such as #DIV/0!, has its text in `value`.
    value = getattr(cell, "value", None)
    return value if isinstance(value, str) else str(cell)


def parse_boolean(cell: str) -> bool | None:
    """Return the truth value that `cell` spells, or None if it spells none.

    >>> [parse_boolean(cell) for cell in ("TRUE", "no", "1", "maybe")]
    [True, False, True, None]
    """
    return _BOOLEANS.get(normalize_text(cell))


def is_boolean_column(cells: Collection[str]) -> bool:
    """Return whether the non-missing `cells` are all booleans, with both truth values present.

    Single letters count only as an exact pair, because `t`, `f` and `n` are also common codes.
    """
    values = set()
    for cell in set(cells):
        if (value := normalize_text(cell)) in _BOOLEANS:
            values.add(value)
        elif value not in MISSING_MARKERS:
            return False
    letters = values.intersection("tfyn")
    if letters and not (letters <= {"t", "f"} or letters <= {"y", "n"}):
        return False
    return {_BOOLEANS[value] for value in values} == {True, False}


def parse_fields(cell: str) -> dict[str, str] | None:
    """Return the fields of a JSON or Python object or array, or None for any other cell.

    Array elements are keyed by their index.

    >>> parse_fields('{"Q0": "bowl"}'), parse_fields("['f']"), parse_fields("[ba]")
    ({'Q0': 'bowl'}, {'0': 'f'}, None)
    """
    if cell[:1] + cell[-1:] not in ("{}", "[]"):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value: Any = parse(cell)
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return {str(key): _format_field(item) for key, item in items}
    return None


def describe_corruption(cell: str) -> str | None:
    """Return an error message if the text of `cell` was destroyed by an export, otherwise None."""
    if not _CORRUPTED_PATTERN.fullmatch(cell):
        return None
    if cell.startswith("#"):
        return f"{cell!r} is a spreadsheet formula error. Restore the cell's text."
    return f"{cell[:40]!r} has lost its characters to a legacy encoding. {ENCODING_HINT}."


def _format_field(value: object) -> str:
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    return format_cell(value).strip()
