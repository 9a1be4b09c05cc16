"""Conversion of prevalence and frequency ratings to the model's scale from 0 to 1.

An ambiguous scale raises an `InputError`.
"""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from praxeme.core.errors import InputError
from praxeme.core.tables import Table
from praxeme.core.tables.missing_codes import find_missing_codes
from praxeme.core.text import normalize_text
from praxeme.generics.labels import LabelColumn
from praxeme.generics.model import FloatArray, IndexArray

Measure = Literal["prevalence", "frequency"]
Scale = Literal["percent", "proportion"]

PREVALENCE_COLUMNS: dict[str, Scale | None] = {
    "percent": "percent",
    "percentage": "percent",
    "percent (%)": "percent",
    "prevalence (%)": "percent",
    "proportion": "proportion",
    "probability": "proportion",
    "prevalence": None,
}
"""The columns that may hold a prevalence, and the scale that each name implies."""

MIN_FREQUENCY, MAX_FREQUENCY = 1 / 50, 3650
"""The frequency scale is logarithmic from once in fifty years to ten times a day."""

_ABOVE_ONE = "is above 1, so it is not a proportion"
_PER_YEAR = {"hour": 8760, "day": 365, "week": 52, "month": 12, "year": 1, "decade": 0.1}
_PERIOD = re.compile(
    rf"(?:an? |per |every |/ ?)?([1-9]\d{{0,3}})? ?({'|'.join(_PER_YEAR)})(?:s|ly)?"
)


def convert_from_frequency(per_year: ArrayLike) -> FloatArray:
    """Convert times per year to a position on the scale. A frequency of 0 maps to 0.

    >>> convert_from_frequency([0, 3, 365]).round(2)
    array([0.  , 0.41, 0.81])
    """
    position: FloatArray = np.log1p(np.asarray(per_year) / MIN_FREQUENCY) / np.log1p(
        MAX_FREQUENCY / MIN_FREQUENCY
    )
    return np.minimum(position, 1)


def convert_to_frequency(position: ArrayLike) -> FloatArray:
    """Convert a position on the scale to times per year."""
    per_year: FloatArray = MIN_FREQUENCY * np.expm1(
        np.asarray(position) * np.log1p(MAX_FREQUENCY / MIN_FREQUENCY)
    )
    return per_year


def find_rating_column(table: Table) -> tuple[Measure, str] | None:
    """Return the table's measure and the name of its rating column, or None."""
    detected: list[tuple[Measure, str]] = [
        ("prevalence", n) for n in PREVALENCE_COLUMNS if n in table
    ]
    detected += [("frequency", name) for name in ("per_year", "times") if name in table][:1]
    if len(detected) > 1:
        names = " and ".join(repr(table.get_column_name(name)) for _, name in detected)
        raise InputError(f"{table.source}: {names} could each be the rating. Rename all but one.")
    return detected[0] if detected else None


def read_scale_positions(
    table: Table, column: str, scale: Scale | None, groups: IndexArray
) -> FloatArray:
    """Read a rating column as positions from 0 to 1, with NaN for missing cells.

    Args:
        table: The input table.
        column: The column from `find_rating_column`.
        scale: The scale of numbers without a % sign, if specified.
        groups: Each row's property. A concatenated table may change scale between properties.
    """
    if column not in PREVALENCE_COLUMNS:
        counts = table.numbers(column, low=0, allow_missing=True)
        for code in find_missing_codes(counts):
            message = f"{code:g} looks like a missing-value code. Leave such cells empty."
            raise table.create_cell_error(int((counts == code).argmax()), column, message)
        if column == "times":
            present_rows = np.flatnonzero(~np.isnan(counts))
            counts[present_rows] *= _read_periods_per_year(table.select_rows(present_rows.tolist()))
        return convert_from_frequency(counts)
    if scale not in (None, "percent", "proportion"):
        raise InputError(f"Unknown scale {scale!r}. Choose percent or proportion.")
    values = table.numbers(column, 0, 100, allow_missing=True, unit="%")
    has_percent_sign = find_percent_signs(table[column])
    unsigned = np.where(has_percent_sign, 0, np.nan_to_num(values))
    detected, is_conflicting, reason = _infer_scale(
        table, column, unsigned, bool(has_percent_sign.any()), groups
    )
    # `scale` applies to both input tables, so it does not override an unambiguous column.
    if scale and (is_conflicting.any() or PREVALENCE_COLUMNS[column] is None):
        detected, is_conflicting, reason = (
            scale,
            (unsigned > 1) & (scale == "proportion"),
            _ABOVE_ONE,
        )
    if is_conflicting.any():
        index = int(is_conflicting.argmax())
        raise table.create_cell_error(
            index,
            column,
            f"{table[column][index]!r} {reason}. Is the scale 0 to 1, or 0 to 100? Use one scale, "
            "and specify it with --scale proportion or --scale percent.",
        )
    return np.where(has_percent_sign | (detected == "percent"), values / 100, values)


def find_percent_signs(cells: Sequence[str]) -> np.ndarray:
    """Return a mask of the cells that end in a % sign."""
    percent_cells = {cell for cell in set(cells) if cell.endswith(("%", "％"))}
    return np.fromiter(map(percent_cells.__contains__, cells), bool, len(cells))


def _infer_scale(
    table: Table, column: str, unsigned: FloatArray, has_percent_sign: bool, groups: IndexArray
) -> tuple[Scale, np.ndarray, str]:
    """Return the likely scale of unsigned numbers, a mask of conflicting rows, and the reason."""
    declared_scale = PREVALENCE_COLUMNS[column]
    is_at_most_one, is_above_one = (unsigned > 0) & (unsigned <= 1), unsigned > 1
    if declared_scale == "proportion":
        return declared_scale, is_above_one, _ABOVE_ONE
    if not is_above_one.any():
        if declared_scale or has_percent_sign:
            return "percent", is_at_most_one, "and the other plain numbers are all at most 1"
        return (
            "proportion",
            is_at_most_one & (unsigned[is_at_most_one] == 1).all(),
            "could be 1% or 100%",
        )
    # Ratings under 1% conflict if frequent, or if a property or participant has no others.
    is_fraction = is_at_most_one & (unsigned < 1)
    is_conflicting = is_fraction & (is_fraction.sum() > 0.1 * (is_at_most_one | is_above_one).sum())
    participants = (
        [LabelColumn.from_cells(table["participant"]).codes] if "participant" in table else []
    )
    for group in (groups, *participants):
        is_conflicting |= is_fraction & (np.bincount(group, is_above_one) == 0)[group]
    return "percent", is_conflicting, "looks like a proportion among percentages"


def _read_periods_per_year(table: Table) -> FloatArray:
    cells = table.filled("period")
    rates = {}
    for cell in dict.fromkeys(cells):
        if not (period := _PERIOD.fullmatch(normalize_text(cell).replace("daily", "day"))):
            message = f"{cell[:40]!r} is not a period. Write it like 'week' or '5 years'."
            raise table.create_cell_error(cells.index(cell), "period", message)
        rates[cell] = _PER_YEAR[period[2]] / int(period[1] or 1)
    return np.fromiter(map(rates.__getitem__, cells), np.float64, len(cells))
