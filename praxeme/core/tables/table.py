"""The `Table` class: named columns of text, with errors that identify the cell."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, Any

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.tables.cells import (
    MISSING_MARKERS,
    describe_corruption,
    format_cell,
    parse_fields,
)
from praxeme.core.tables.headers import make_column_key

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, repr=False)
class Table:
    """Named columns of text.

    Column names match regardless of case, spaces, hyphens and underscores. A column of JSON cells
    with a single field yields that field; `table["response.Q0"]` selects one of several.

    Attributes:
        source: The origin of the table, for error messages.
        names: The column names as written. A repeated name is an error only if it is accessed.
        columns: The cells of each column, without surrounding whitespace.
        row_numbers: The spreadsheet row number of each row.
        has_semicolons: Whether the delimiter was a semicolon, in which case `1.234` may be 1234.
    """

    source: str
    names: tuple[str, ...]
    columns: tuple[Sequence[str], ...]
    row_numbers: Sequence[int]
    has_semicolons: bool = False

    @classmethod
    def from_columns(cls, columns: Any, source: str = "table") -> "Table":
        """Create a table from a data frame, a mapping of names to columns, or a list of mappings.

        Rows are numbered from 1.

        >>> Table.from_columns({"Kind": ["cube", None], "n": [1, 2.0]}).columns
        (['cube', ''], ['1', '2'])
        """
        if isinstance(columns, Sequence) and all(isinstance(row, Mapping) for row in columns):
            keys = dict.fromkeys(chain.from_iterable(columns))
            columns = {name: [row.get(name) for row in columns] for name in keys}
        items = list(columns.items()) if hasattr(columns, "items") else []
        if not items or not all(_is_column(column) for _, column in items):
            raise InputError(
                f"{source}: not a table. Expected a data frame, a dict of lists or a list of dicts."
            )
        names = tuple(str(name).strip() for name, _ in items)
        cells = tuple([format_cell(cell).strip() for cell in column] for _, column in items)
        if len(lengths := set(map(len, cells))) != 1 or not cells[0]:
            raise InputError(
                f"{source}: expected non-empty columns of equal length; got {sorted(lengths)}."
            )
        return cls(source, names, cells, range(1, len(cells[0]) + 1))

    def __repr__(self) -> str:
        return f"Table({self.source!r}, {len(self)} rows, columns={list(self.names)})"

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, name: str) -> bool:
        return make_column_key(self._split_name(name)[0]) in self._indices_by_key

    def __getitem__(self, name: str) -> Sequence[str]:
        if name not in self._decoded_columns:
            self._decoded_columns[name] = self._decode_column(name)
        return self._decoded_columns[name]

    def get_column_name(self, name: str) -> str:
        """Return the header's spelling of the column `name`."""
        column_name, field = self._split_name(name)
        return self.names[self._find_indices(column_name)[0]] + (f".{field}" if field else "")

    def filled(self, name: str) -> Sequence[str]:
        """Return the column `name`, raising `InputError` if a cell is empty or corrupted."""
        cells = self.read_text(name)
        if "" in cells:
            raise self.create_cell_error(
                cells.index(""), name, "empty. Fill it in, or remove the row."
            )
        return cells

    def read_text(self, name: str) -> Sequence[str]:
        """Return the column `name`, raising `InputError` if a cell is corrupted, such as `???`."""
        cells = self[name]
        for cell in dict.fromkeys(cells):
            if message := describe_corruption(cell):
                raise self.create_cell_error(cells.index(cell), name, message)
        return cells

    def has_multiple_fields(self, name: str) -> bool:
        """Return whether the column `name` has several JSON fields, or JSON among plain cells."""
        fields_by_cell = _parse_json_cells(self._get_raw_column(name))
        has_plain_cells = any(
            fields is None and cell.lower() not in MISSING_MARKERS
            for cell, fields in fields_by_cell.items()
        )
        return len(_list_fields(fields_by_cell)) > (0 if has_plain_cells else 1)

    def numbers(
        self,
        name: str,
        low: float = -inf,
        high: float = inf,
        *,
        require_integers: bool = False,
        allow_missing: bool = False,
        unit: str = "",
    ) -> "NDArray[np.float64]":
        """Parse a column as finite numbers, written with a decimal point or a decimal comma.

        Args:
            name: The column name.
            low: The minimum allowed value.
            high: The maximum allowed value.
            require_integers: Whether to reject non-integers.
            allow_missing: Whether empty cells and markers such as `NA` give NaN, not an error.
            unit: A suffix that may follow a number, such as `%`.
        """
        from praxeme.core.tables.numbers import CellError, NumberFormat

        cells = self[name]
        number_format = NumberFormat(
            low, high, require_integers, allow_missing, unit, self.has_semicolons
        )
        try:
            return number_format.parse_cells(cells)
        except CellError as error:
            raise self.create_cell_error(cells.index(error.cell), name, error.message) from None

    def select_rows(self, indices: Iterable[int]) -> "Table":
        """Return a table of the rows at the zero-based `indices`, with their row numbers."""
        row_indices = list(indices)
        columns = tuple([column[index] for index in row_indices] for column in self.columns)
        numbers = [self.row_numbers[index] for index in row_indices]
        return Table(self.source, self.names, columns, numbers, self.has_semicolons)

    def create_cell_error(self, index: int, name: str, message: str) -> InputError:
        """Create an error that identifies the cell `self[name][index]`."""
        location = f"row {self.row_numbers[index]}, column {self.get_column_name(name)!r}"
        return InputError(f"{self.source}, {location}: {message}")

    @cached_property
    def _indices_by_key(self) -> Mapping[str, Sequence[int]]:
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            indices.setdefault(make_column_key(name), []).append(index)
        return indices

    @cached_property
    def _decoded_columns(self) -> dict[str, Sequence[str]]:
        return {}

    def _split_name(self, name: str) -> tuple[str, str]:
        """Split `name` into a column name and a JSON field name, which may be empty."""
        if make_column_key(name) not in self._indices_by_key:
            column_name, _, field = name.rpartition(".")
            for index in self._indices_by_key.get(make_column_key(column_name), ()):
                if any(field in (parse_fields(cell) or ()) for cell in self.columns[index]):
                    return column_name, field
        return name, ""

    def _find_indices(self, name: str) -> Sequence[int]:
        if (indices := self._indices_by_key.get(make_column_key(name))) is None:
            raise create_column_error(self.source, name, self.names)
        return indices

    def _get_raw_column(self, name: str) -> Sequence[str]:
        first_index, *other_indices = self._find_indices(name)
        for index in other_indices:
            if self.columns[index] != self.columns[first_index]:
                raise InputError(
                    f"{self.source}: two columns are named {self.names[index]!r} and their "
                    "values differ. Rename or remove one."
                )
        return self.columns[first_index]

    def _decode_column(self, name: str) -> Sequence[str]:
        column_name, field = self._split_name(name)
        cells = self._get_raw_column(column_name)
        fields_by_cell = _parse_json_cells(cells)
        if not (fields := _list_fields(fields_by_cell)):
            return cells
        if not field and self.has_multiple_fields(name):
            cell = next(cell for cell, parsed in fields_by_cell.items() if parsed)
            choices = ", ".join(repr(f"{self.get_column_name(name)}.{key}") for key in fields[:5])
            raise self.create_cell_error(
                cells.index(cell),
                name,
                f"{cell[:60]!r} is JSON. Select one field by using it as the column: {choices}.",
            )
        return [(fields_by_cell[cell] or {}).get(field or fields[0], "") for cell in cells]


def create_column_error(location: str, name: str, names: Sequence[str]) -> InputError:
    """Create the error for a column `name` that is not among `names`."""
    return InputError(f"{location}: no column named {name!r}. {format_suggestion(name, names)}")


def _is_column(cells: object) -> bool:
    """Return whether `cells` is an iterable other than a string or a mapping."""
    return isinstance(cells, Iterable) and not isinstance(cells, str | bytes | Mapping)


def _parse_json_cells(cells: Sequence[str]) -> dict[str, dict[str, str] | None]:
    """Map each distinct cell to its fields. The result is empty if no cell has a bracket."""
    text = "".join(cells)
    if "{" not in text and "[" not in text:
        return {}
    return {cell: parse_fields(cell) for cell in dict.fromkeys(cells)}


def _list_fields(fields_by_cell: Mapping[str, Mapping[str, str] | None]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(filter(None, fields_by_cell.values()))))
