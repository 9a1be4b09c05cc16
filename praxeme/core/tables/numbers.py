"""Parsing a column of numbers whose decimal and thousands separators are unknown."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf, isfinite, nan

import numpy as np
from numpy.typing import NDArray

from praxeme.core.tables.cells import MISSING_MARKERS

_PLAIN_PATTERN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_PLAIN_CHARACTERS_PATTERN = re.compile(r"[-+.0-9eE]*")
_GROUPED_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}([, '’])\d{3}(\1\d{3})*(\.\d*)?")
_SWAP_SEPARATORS = str.maketrans(",.", ".,")
_ASCII_SYMBOLS = str.maketrans("−\u066b\u066c\u066a", "-.'%")
_DASH_SIGN_PATTERN = re.compile(r"^[‐‒–](?=\d)")


class CellError(Exception):
    """A cell that cannot be parsed. `predicate` completes the sentence "<cell> is ..."."""

    def __init__(self, cell: str, predicate: str) -> None:
        self.cell = cell
        self.predicate = predicate
        self.message = f"{repr(cell[:40]) + ' is ' if cell else ''}{predicate}"


@dataclass(frozen=True)
class NumberFormat:
    """The constraints on a numeric column. See `Table.numbers`."""

    minimum: float = -inf
    maximum: float = inf
    require_integers: bool = False
    allow_missing: bool = False
    unit: str = ""
    has_semicolons: bool = False

    def parse_cells(self, cells: Sequence[str]) -> NDArray[np.float64]:
        """Parse `cells`, which share one decimal separator. Raise `CellError` on failure."""
        if (plain_values := self._parse_plain_column(cells)) is not None:
            return plain_values
        texts = {cell: self._strip_unit(cell) for cell in dict.fromkeys(cells)}
        separators = self._infer_decimal_separators(texts.values())
        values = {cell: self._parse_cell(cell, text, separators) for cell, text in texts.items()}
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))

    def _parse_plain_column(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """Parse a column of valid Python floats quickly, or return None for any other column."""
        if self.has_semicolons or not _PLAIN_CHARACTERS_PATTERN.fullmatch("".join(cells)):
            return None
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return None
        is_valid = (np.isfinite(values) & (self.minimum <= values) & (values <= self.maximum)).all()
        return values if is_valid and not (self.require_integers and (values % 1).any()) else None

    def _strip_unit(self, cell: str) -> str:
        return normalize_numeric_text(cell).removesuffix(self.unit).rstrip()

    def _infer_decimal_separators(self, texts: Collection[str]) -> str:
        """Return the possible decimal separators, given the first unambiguous cell."""
        if not self.has_semicolons and not any("," in text for text in texts):
            return "."
        for text in texts:
            separators = [mark for mark in ".," if _parse_number(text, mark) is not None]
            if len(separators) == 1:
                return separators[0]
        return ".,"

    def _parse_cell(self, cell: str, text: str, separators: str) -> float:
        values = {value for mark in separators if (value := _parse_number(text, mark)) is not None}
        if not values:
            if self.allow_missing and text.lower() in MISSING_MARKERS:
                return nan
            raise CellError(cell, _describe_failure(cell, text))
        # 1,234 is unambiguous if only one interpretation satisfies the constraints.
        valid_values = [
            value
            for value in values
            if self.minimum <= value <= self.maximum
            and (value.is_integer() or not self.require_integers)
        ]
        if len(valid_values) == 1:
            return valid_values[0]
        if valid_values:
            raise CellError(
                cell,
                f"ambiguous: {min(valid_values):g} or {max(valid_values):g}? Omit thousands "
                "separators, or write a fourth decimal digit.",
            )
        expected = "an integer" if self.require_integers else "a number"
        bounds = [("at least", self.minimum), ("at most", self.maximum)]
        limits = " and ".join(f"{label} {bound:g}" for label, bound in bounds if isfinite(bound))
        raise CellError(cell, f"not {expected}{' of ' if limits else ''}{limits}. Correct it.")


def normalize_numeric_text(cell: str) -> str:
    """Convert minus signs, full-width forms, and other scripts' digits and separators to ASCII."""
    if cell.isascii():
        return cell
    text = unicodedata.normalize("NFKC", cell).translate(_ASCII_SYMBOLS)
    text = re.sub(r"\d", lambda match: str(int(match[0])), text)
    return _DASH_SIGN_PATTERN.sub("-", text)


def _parse_number(text: str, decimal_separator: str) -> float | None:
    if decimal_separator == ",":
        text = text.translate(_SWAP_SEPARATORS)
    if not _PLAIN_PATTERN.fullmatch(text):
        if not (match := _GROUPED_PATTERN.fullmatch(text)):
            return None
        text = text.replace(match[1], "")
    value = float(text)
    return value if isfinite(value) else None


def _describe_failure(cell: str, text: str) -> str:
    if not cell:
        return "empty. Fill it in, or remove the row."
    if any(_parse_number(text, mark) is not None for mark in ".,"):
        return "written with another decimal separator than the rest of its column. Use only one."
    return "not a number. Correct it, or remove the row."
