"""The columnar representation of examples, shared by episodes and tables."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]

MISSING = -1
"""The code of a missing value. As an index it selects the last entry, which is reserved for it."""


@dataclass(frozen=True)
class CategoricalColumn:
    """A categorical column. Each of `codes` is an index into `values`, or `MISSING`."""

    values: tuple[str, ...]
    codes: IntArray

    @classmethod
    def from_cells(cls, cells: Sequence[Hashable]) -> "CategoricalColumn":
        """Encode `cells` as text, with the values in sorted order. None and NaN are missing.

        >>> CategoricalColumn.from_cells(["b", None, "a", "b"]).codes.tolist()
        [1, -1, 0, 1]
        """
        indices = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(indices.__getitem__, cells), np.int32, len(cells))
        return cls.from_codes([format_category(cell) for cell in indices], codes)

    @classmethod
    def from_codes(cls, names: Sequence[str | None], codes: IntArray) -> "CategoricalColumn":
        """Create a column from `codes` into `names`, which may repeat or be None for missing."""
        values = tuple(sorted({name for name in names if name is not None}))
        return cls(values, _build_code_map(names, values)[codes])

    def recode_values(self, values: Sequence[str]) -> IntArray:
        """Return the codes as indices into `values`. A value not in `values` becomes missing."""
        return _build_code_map(self.values, values)[self.codes]

    def append_column(self, other: "CategoricalColumn") -> "CategoricalColumn":
        """Return this column followed by `other`."""
        values = tuple(sorted({*self.values, *other.values}))
        codes = np.concatenate([self.recode_values(values), other.recode_values(values)])
        return CategoricalColumn(values, codes)

    def count_values(self) -> IntArray:
        """Return the frequency of each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: IntArray | slice) -> "CategoricalColumn":
        return CategoricalColumn(self.values, self.codes[rows])


@dataclass(frozen=True)
class ProbabilisticColumn:
    """A predicted categorical column: `probabilities` has the shape (rows, values)."""

    values: tuple[str, ...]
    probabilities: FloatArray

    def __len__(self) -> int:
        return len(self.probabilities)

    def __getitem__(self, rows: IntArray | slice) -> "ProbabilisticColumn":
        return ProbabilisticColumn(self.values, self.probabilities[rows])


Column: TypeAlias = CategoricalColumn | FloatArray
"""A numeric column is an array with NaN for missing values."""

Examples: TypeAlias = Mapping[str, Column]
Situations: TypeAlias = Mapping[str, Column | ProbabilisticColumn]
"""Inputs to a lexicon, whose features may be predicted instead of observed."""


def format_category(cell: object) -> str | None:
    """Return `cell` as a categorical value. An integral float is formatted as an integer.

    >>> [format_category(cell) for cell in ("007", 7, 7.0, float("nan"))]
    ['007', '7', '7', None]
    """
    if isinstance(cell, float | np.floating):
        return None if np.isnan(cell) else str(int(cell) if float(cell).is_integer() else cell)
    return None if cell is None else str(cell)


def encode_records(
    records: Sequence[Mapping[str, str]], names: Iterable[str]
) -> dict[str, CategoricalColumn]:
    """Encode the features `names` of `records` as categorical columns."""
    return {
        name: CategoricalColumn.from_cells([record.get(name) for record in records])
        for name in names
    }


def select_rows(examples: Examples, rows: IntArray | slice) -> Examples:
    """Return the given `rows` of every column."""
    return {name: column[rows] for name, column in examples.items()}


def concatenate_columns(first: Column, second: Column) -> Column:
    """Return `first` followed by `second`, which has the same type."""
    if isinstance(first, CategoricalColumn) and isinstance(second, CategoricalColumn):
        return first.append_column(second)
    return np.concatenate([np.asarray(first), np.asarray(second)])


def _build_code_map(names: Sequence[str | None], values: Sequence[str]) -> IntArray:
    """Return the index of each name in `values`, plus a last entry mapping `MISSING` to itself."""
    indices: dict[str | None, int] = {value: index for index, value in enumerate(values)}
    dtype = np.int16 if len(values) < 2**15 - 1 else np.int32
    return np.array([*(indices.get(name, MISSING) for name in names), MISSING], dtype)
