"""Converting the columns of a pandas data frame to categorical or numeric features."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from praxeme.core.errors import InputError
from praxeme.core.tables import Table
from praxeme.core.tables.cells import MISSING_MARKERS, format_cell
from praxeme.core.tables.quantities import (
    DATE_UNIT,
    DURATION_UNIT,
    is_quantity_column,
    read_quantities,
)
from praxeme.lexicon.categories import match_categories
from praxeme.lexicon.examples import CategoricalColumn, FloatArray, format_category

Series: TypeAlias = "pd.Series[Any]"

_NUMERIC_TYPES = ("integer", "floating", "mixed-integer-float", "decimal")
_SAMPLE_SIZE = 2000


def is_numeric_series(cells: Series) -> bool:
    """Return whether `cells` are quantities, or are all missing.

    Text is numeric if it holds decimals, units, durations or dates. Integers written as text are
    category codes, unless a missing-value marker among them explains why they are text.
    """
    if cells.dtype.kind in "iufmM" or pd.api.types.infer_dtype(cells) in _NUMERIC_TYPES:
        return True
    sample = cells.iloc[:_SAMPLE_SIZE].dropna()
    if not len(sample := sample if len(sample) else cells.dropna().iloc[:_SAMPLE_SIZE]):
        return True
    if not is_quantity_column([format_cell(cell).strip() for cell in sample]):
        return False
    texts = {format_cell(cell).strip() for cell in cells.dropna()}
    non_integers = [text for text in texts if not text.lstrip("-").isdecimal()]
    has_only_markers = all(text.lower() in MISSING_MARKERS - {"none"} for text in non_integers)
    return any(is_quantity_column([text]) for text in non_integers) or bool(
        non_integers and has_only_markers
    )


def convert_to_numbers(
    cells: Series, name: str, unit: str | None, allow_booleans: bool = False
) -> tuple[FloatArray, str]:
    """Return `cells` as numbers and their unit. See `read_quantities` for the arguments."""
    values: FloatArray
    if cells.dtype.kind == "m" and unit in (None, DURATION_UNIT):
        return cells.dt.total_seconds().to_numpy(float), DURATION_UNIT
    if cells.dtype.kind == "M" and unit in (None, DATE_UNIT):
        elapsed = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
        return elapsed.dt.total_seconds().to_numpy(float) / 86_400, DATE_UNIT
    if not unit and pd.api.types.infer_dtype(cells) in (*_NUMERIC_TYPES, "boolean"):
        values = pd.to_numeric(cells).to_numpy(float, na_value=np.nan)
        if np.isinf(values).any():
            raise InputError(f"X, column {name!r}: contains infinity. Expected a number or NaN.")
        return values, ""
    try:
        return read_quantities(Table.from_columns({name: cells}, "X"), name, unit, allow_booleans)
    except InputError as error:
        hint = "Or list it in categorical_features." if unit is None else "This feature is numeric."
        raise InputError(f"{error} {hint}") from None


def convert_to_categories(
    cells: Series, training_values: tuple[str, ...], ignore_case: bool
) -> CategoricalColumn:
    """Return `cells` as categories. See `match_categories` for the arguments."""
    try:
        codes, distinct_cells = pd.factorize(cells)
    except TypeError:
        codes, distinct_cells = pd.factorize(cells.map(str, na_action="ignore"))
    texts = [format_category(cell) or "" for cell in distinct_cells]
    values = match_categories(texts, training_values, ignore_case) if training_values else texts
    return CategoricalColumn.from_codes([value or None for value in values], codes)
