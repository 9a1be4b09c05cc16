"""Converting a sheet's rows into a validated `Table`."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from math import isclose, isnan
from pathlib import Path

from praxeme.core.errors import InputError
from praxeme.core.notes import print_note
from praxeme.core.tables.cells import MISSING_CELL_ERRORS
from praxeme.core.tables.headers import Row, count_description_rows, has_columns
from praxeme.core.tables.sheets import MAX_CELLS, MAX_ROWS, SAMPLE_ROW_COUNT, Sheet, open_sheet
from praxeme.core.tables.table import Table, create_column_error
from praxeme.core.tables.writer import unescape_formula

_TOTAL_PATTERN = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_UNIT_PATTERN = re.compile(r":?-+:?|[%–—]|\(\D*\)|\[\D*\]|")
_BATCH_SIZE = 256
_MIN_SUMMARIZED_ROW_COUNT = 8


def read_table(
    path: Path | str, required: Iterable[str] = (), encoding: str | None = None
) -> Table:
    """Read a CSV, TSV or workbook file that has a header and at least one data row.

    Args:
        path: The file to read.
        required: Columns that must exist. They also distinguish the header from title rows, and
            the right sheet of a workbook from the others.
        encoding: The encoding of a text file without a byte order mark. The default is UTF-8.
    """
    required = tuple(required)
    sheet = open_sheet(Path(path), required, encoding)
    column_indices = [index for index, name in enumerate(sheet.header) if name]
    names = tuple(unescape_formula(sheet.header[index].strip()) for index in column_indices)
    location = f"{sheet.source}, row {sheet.header_row_number}"
    for name in required:
        if not has_columns(list(names), [name]):
            raise create_column_error(location, name, names)

    columns: tuple[list[str], ...] = tuple([] for _ in names)
    row_numbers = array("l")
    cell_cache = _CellCache()
    data_rows = _iterate_data_rows(sheet, column_indices, row_numbers)
    # Transposing in small batches runs at C speed without holding the table twice.
    while batch := list(islice(data_rows, _BATCH_SIZE)):
        if len(row_numbers) > min(MAX_ROWS, MAX_CELLS // len(names)):
            limit = f"{MAX_ROWS:,} rows or {MAX_CELLS:,} cells"
            raise InputError(f"{sheet.source}: exceeds the limit of {limit}. Split the table.")
        batch_columns = list(zip(*batch, strict=False))
        for column, index in zip(columns, column_indices, strict=True):
            column.extend(map(cell_cache.__getitem__, batch_columns[index]))
    if not row_numbers:
        raise InputError(f"{location}: a header with no rows below it. Add the data.")
    if _has_unit_row(columns):
        raise InputError(f"{sheet.source}, row {row_numbers[0]}: units, not data. Remove the row.")
    table = Table(sheet.source, names, columns, row_numbers, sheet.has_semicolons)
    if _is_total_row([column[-1] for column in columns]) or _has_summary_row(table):
        raise InputError(
            f"{sheet.source}, row {row_numbers[-1]}: a total, not data. Remove the row."
        )
    table = _remove_description_rows(table)
    for name in required:
        table[name]  # Raises if the column is duplicated or holds ambiguous JSON.
    return table


class _CellCache(dict[str, str]):
    """Cleans each distinct cell once, so that equal cells share one string."""

    def __missing__(self, cell: str) -> str:
        text = unescape_formula(cell.strip())
        self[cell] = "" if text[:1] == "#" and text.lower() in MISSING_CELL_ERRORS else text
        return self[cell]


def _iterate_data_rows(
    sheet: Sheet, column_indices: Sequence[int], row_numbers: "array[int]"
) -> Iterator[Row]:
    """Yield the non-empty rows, appending the number of each to `row_numbers`."""
    first_index, width = column_indices[0], column_indices[-1] + 1
    unnamed_indices = [index for index in range(first_index, width) if not sheet.header[index]]
    repeated_header = sheet.header if len(column_indices) > 1 else None
    for number, row in enumerate(sheet.body, sheet.header_row_number + 1):
        if len(row) != width or unnamed_indices or not row[first_index].strip():
            if not "".join(row).strip():
                continue
            _check_row_width(row, width, unnamed_indices, f"{sheet.source}, row {number}")
        # Concatenated files repeat their header.
        if row != repeated_header:
            row_numbers.append(number)
            yield row


def _check_row_width(row: Row, width: int, unnamed_indices: Sequence[int], location: str) -> None:
    if len(row) < width:
        raise InputError(
            f"{location}: {len(row)} of the header's {width} cells. Complete or remove the row."
        )
    for index in chain(unnamed_indices, range(width, len(row))):
        if row[index].strip():
            raise InputError(
                f"{location}: {row[index][:40]!r} is in column {index + 1}, which has no name. "
                "Name the column, or quote a cell that contains the delimiter."
            )


def _remove_description_rows(table: Table) -> Table:
    # A gap in the row numbers may be a repeated header, after which the descriptions repeat too.
    indices = takewhile(
        lambda index: index < 10 or table.row_numbers[index] == table.row_numbers[index - 1] + 1,
        range(min(len(table), SAMPLE_ROW_COUNT)),
    )
    sample = [[column[index] for column in table.columns] for index in indices]
    if not (count := count_description_rows(list(table.names), sample)):
        return table
    row_list = " and ".join(f"row {number}" for number in table.row_numbers[:count])
    print_note(f"{table.source}: skipped {row_list} as column descriptions.")
    descriptions = set(map(tuple, sample[:count]))
    rows = enumerate(zip(*table.columns, strict=True))
    return table.select_rows(index for index, row in rows if row not in descriptions)


def _has_unit_row(columns: Sequence[Row]) -> bool:
    """Return whether the first row has only markers such as `-` and `(cm)`, above numbers."""
    if len(columns) < 2 or not all(_UNIT_PATTERN.fullmatch(column[0]) for column in columns):
        return False
    return any(column[0] and "".join(column[1:2])[-1:].isdigit() for column in columns)


def _is_total_row(row: Row) -> bool:
    label, *values = [cell for cell in row if cell] or [""]
    has_letters = any(map(str.isalpha, "".join(values)))
    return bool(_TOTAL_PATTERN.fullmatch(label) and values) and not has_letters


def _has_summary_row(table: Table) -> bool:
    """Return whether the last row has a unique label, and then only its columns' sums or means."""
    filled_indices = [index for index, column in enumerate(table.columns) if column[-1]]
    if len(filled_indices) < 2 or len(table) <= _MIN_SUMMARIZED_ROW_COUNT:
        return False
    labels = table.columns[filled_indices[0]]
    if not labels[-1][0].isalpha() or labels.count(labels[-1]) > 1:
        return False
    for index in filled_indices[1:]:
        try:
            *values, last_value = table.numbers(table.names[index], allow_missing=True).tolist()
        except InputError:
            return False
        values = [value for value in values if not isnan(value)]
        if len(set(values)) < 3 or last_value in values:
            return False
        summaries = [sum(values)] + [sum(values) / len(values)] * (not last_value.is_integer())
        if not any(isclose(last_value, summary, rel_tol=1e-3) for summary in summaries):
            return False
    return True
