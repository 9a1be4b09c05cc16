"""Writing CSV and TSV files whose cells a spreadsheet will not evaluate as formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from praxeme.core.errors import InputError
from praxeme.core.files import write_atomically

_FORMULA_PATTERN = re.compile(r"['\s]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER_PATTERN = re.compile(r"-\d*\.?\d+(e[-+]?\d+)?", re.ASCII)


def write_table(
    path: Path | str,
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    overwrite: bool = True,
) -> int:
    """Write `rows` atomically as CSV, or as TSV if `path` ends in `.tsv`. Return the row count.

    Text that a spreadsheet would evaluate is prefixed with an apostrophe, which `read_table`
    removes.
    """
    path = Path(path)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: tables are written as text. Use the suffix .csv or .tsv.")
    row_count = 0
    with (
        write_atomically(path, overwrite) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, "excel-tab" if path.suffix.lower() == ".tsv" else "excel")
        writer.writerow(map(_escape_formula, header))
        for row in rows:
            writer.writerow(map(_escape_formula, row))
            row_count += 1
    return row_count


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `write_table` puts before formula-like text."""
    return text[1:].lstrip() if text[:1] == "'" and _FORMULA_PATTERN.match(text) else text


def _escape_formula(cell: object) -> object:
    if not isinstance(cell, str) or _NEGATIVE_NUMBER_PATTERN.fullmatch(cell):
        return cell
    return "'" + cell if _FORMULA_PATTERN.match(cell) else cell
