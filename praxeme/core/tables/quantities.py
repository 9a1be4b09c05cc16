"""Parsing measurements: plain numbers, numbers with units, durations and dates."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice
from math import nan
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from praxeme.core.tables.cells import MISSING_MARKERS, parse_boolean
from praxeme.core.tables.numbers import CellError, NumberFormat, normalize_numeric_text
from praxeme.core.tables.table import Table

DATE_UNIT = "days since 1970-01-01"
DURATION_UNIT = "s"
MIN_QUANTITY_FRACTION = 0.8
"""If this fraction of a column parses as quantities, any other cell is an error."""

_SAMPLE_SIZE = 2000
_MAX_CODE_COUNT = 12
_CURRENCY = r"[A-Z]{0,2}[$€£¥₩₹₽₪₺]|(?:USD|EUR|GBP|CHF|JPY) ?"
_UNIT_SYMBOL = r"(?:[^\W\d_]|[%‰°$€£¥₩₹₽₪₺\"′″]){1,15}(?:\^?[23])?"
_UNIT = rf"{_UNIT_SYMBOL}(?:[/·* ]{_UNIT_SYMBOL}){{0,2}}\.?"
_UNIT_PATTERN = re.compile(_UNIT)
_QUANTITY_PATTERN = re.compile(
    rf"(?P<sign>[-+]?)(?P<prefix>{_CURRENCY})? ?"
    r"(?P<number>[-+]?(?!0\d)[.,]?\d(?:[\d.,'’]| \d)*(?:[eE][-+]?\d+)?)"
    rf"(?P<space> ?)(?P<suffix>{_UNIT})?"
)
_CLOCK = r"\d+:[0-5]\d(?::[0-5]\d)?(?:\.\d+)?"
_DURATION_PATTERN = re.compile(
    rf"(?:-?\d+ days?,? \+?)?{_CLOCK}(?P<meridiem> ?[AaPp][Mm])?"
    r"|P(?=.*\d)(?:\d+D)?T(?:[\d.]+[HMS])+"
    r"|(?:\d+ ?(?:d|h|m|min|s) ?){2,}"
)
_NUMERIC_DATE = r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)(?:\d\d){1,2}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_PATTERN = re.compile(
    rf"(?:\d{{4}}[/-]\d\d?[/-]\d\d?|{_NUMERIC_DATE}"
    rf"|(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -](?:\d\d){{1,2}})"
    rf"(?P<time>(?:T|,? ){_CLOCK}(?: ?[ap]m)?(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?)?",
    re.IGNORECASE,
)
_TIME_SUFFIX_PATTERN = re.compile(r"[_ T]\d\d?[h.-]?\d\d")
_ORDINAL_SUFFIXES = {"st", "nd", "rd", "th"}


def is_quantity_column(cells: Sequence[str]) -> bool:
    """Return whether most of `cells` are numbers, numbers with units, durations or dates.

    A few integers with unrelated suffixes are category codes, not quantities.

    >>> is_quantity_column(["10 N", "1.5 kN"]), is_quantity_column(["1sg", "2sg", "1pl"])
    (True, False)
    """
    # Distinct cells are sampled, because the leading rows of a sorted table may all be equal.
    counts = Counter[str]()
    for cell, count in islice(Counter(cells).items(), _SAMPLE_SIZE):
        if cell.lower() not in MISSING_MARKERS:
            counts[normalize_numeric_text(cell)] += count
    matches = {text: match for text in counts if (match := _QUANTITY_PATTERN.fullmatch(text))}
    suffixes = {match["suffix"] for match in matches.values()} - {None}
    if suffixes and _are_category_codes(list(matches.values()), suffixes):
        matches = {text: match for text, match in matches.items() if not match["suffix"]}
    quantities = [
        text
        for text in counts
        if text in matches or _DURATION_PATTERN.fullmatch(text) or _DATE_PATTERN.fullmatch(text)
    ]
    return (
        bool(quantities)
        and max(
            len(quantities) / len(counts), sum(map(counts.__getitem__, quantities)) / counts.total()
        )
        >= MIN_QUANTITY_FRACTION
    )


def is_timestamp(cell: str) -> bool:
    """Return whether `cell` is a date followed by a time of day, in any notation or time zone."""
    match = _DATE_PATTERN.match(cell)
    return bool(match and (match["time"] or _TIME_SUFFIX_PATTERN.match(cell, match.end())))


def read_quantities(
    table: Table, name: str, unit: str | None = None, allow_booleans: bool = False
) -> tuple[NDArray[np.float64], str]:
    """Parse the column `name` of `table`, converting all cells to one unit.

    Args:
        table: The table.
        name: The column name.
        unit: The unit to convert to, or "" for plain numbers. A column of plain numbers is assumed
            to be in this unit. The default is the column's most frequent unit.
        allow_booleans: Whether a column of booleans is read as 1 and 0.

    Returns:
        The values, with NaN for missing cells, and their unit.

    >>> read_quantities(Table.from_columns({"time": ["0:01:30", "2 s", "NA"]}), "time")
    (array([90.,  2., nan]), 's')
    """
    cells = table[name]
    number_format = NumberFormat(allow_missing=True, has_semicolons=table.has_semicolons)
    try:
        try:
            values = number_format.parse_cells(cells)
        except CellError:
            if allow_booleans and all(
                parse_boolean(cell) is not None or cell.lower() in MISSING_MARKERS
                for cell in set(cells)
            ):
                return np.array(list(map(parse_boolean, cells)), float), ""
            return _parse_with_units(cells, number_format, unit)
        if unit == DATE_UNIT and not np.isnan(values).all():
            raise CellError(cells[int(np.isnan(values).argmin())], "not a date. Write YYYY-MM-DD.")
        if unit == "%" and ((values > 0) & (values < 1)).any() and not (values > 1).any():
            cell = cells[int(np.nanargmax(values))]
            raise CellError(cell, "either a proportion or a percentage. Write it with a % sign.")
        return values, unit or ""
    except CellError as error:
        raise table.create_cell_error(cells.index(error.cell), name, error.message) from None


def _are_category_codes(matches: Sequence[re.Match[str]], suffixes: set[str]) -> bool:
    """Return whether the `suffixes` of `matches` are parts of category names instead of units."""
    suffixed_matches = [match for match in matches if match["suffix"]]
    has_one_suffix = len({suffix.removesuffix("s") for suffix in suffixes}) == 1
    if has_one_suffix and len(suffixed_matches) == len(matches):
        return False
    if suffixes <= _ORDINAL_SUFFIXES:
        return True
    # Codes such as the Munsell hue 2.5YR have fractions too, but more suffixes than mixed units.
    is_letter_code = len(suffixes) > 2 and all(map(str.isupper, suffixes))
    if not is_letter_code and not all(match["number"].isdecimal() for match in suffixed_matches):
        return False
    if any(match["space"] for match in suffixed_matches):
        return not has_one_suffix and not any(map(_is_valid_unit, suffixes))
    first_suffix, *other_suffixes = suffixes
    return len({match["number"] for match in matches}) <= _MAX_CODE_COUNT and not (
        other_suffixes
        and all(_convert_unit(1.0, other, first_suffix) is not None for other in other_suffixes)
    )


def _is_valid_unit(text: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, text)) or _convert_with_pint(1.0, text, text) is not None


def _parse_with_units(
    cells: Sequence[str], number_format: NumberFormat, target_unit: str | None
) -> tuple[NDArray[np.float64], str]:
    counts = Counter(cell for cell in cells if cell.lower() not in MISSING_MARKERS)
    texts = {cell: normalize_numeric_text(cell) for cell in counts}
    quantities = _parse_dates(texts) | _parse_durations(texts)
    other_texts = {cell: text for cell, text in texts.items() if cell not in quantities}
    quantities |= _parse_measurements(other_texts, number_format)
    cells_by_unit: dict[str, list[str]] = {}
    unit_counts = Counter[str]()
    for cell, count in counts.items():
        cells_by_unit.setdefault(quantities[cell][1], []).append(cell)
        unit_counts[quantities[cell][1]] += count
    if target_unit is None:
        target_unit = unit_counts.most_common(1)[0][0]
    values: dict[str, float] = {}
    for unit, unit_cells in cells_by_unit.items():
        magnitudes = np.array([quantities[cell][0] for cell in unit_cells])
        # Zero is often written without its unit.
        if unit != target_unit and (unit or magnitudes.any()):
            magnitudes = _convert_unit(magnitudes, unit, target_unit)
        if magnitudes is None:
            expected = f"a quantity in {target_unit!r}" if target_unit else "a plain number"
            raise CellError(unit_cells[0], f"not {expected}. Use one unit for this column.")
        values.update(zip(unit_cells, magnitudes.tolist(), strict=True))
    return np.array([values.get(cell, nan) for cell in cells]), target_unit


def _parse_measurements(
    texts: dict[str, str], number_format: NumberFormat
) -> dict[str, tuple[float, str]]:
    numbers, units = dict(texts), dict.fromkeys(texts, "")
    for cell, text in texts.items():
        if match := _QUANTITY_PATTERN.fullmatch(text):
            numbers[cell] = match["sign"] + match["number"]
            units[cell] = (match["prefix"] or "").strip() + (match["suffix"] or "").rstrip(".")
    try:
        values = number_format.parse_cells(list(numbers.values())).tolist()
    except CellError as error:
        cell = next(cell for cell, number in numbers.items() if number == error.cell)
        raise CellError(cell, error.predicate) from None
    # "1 step" and "2 steps" have the same unit, but "m" and "ms" do not.
    distinct_units = set(units.values())
    return {
        cell: (value, f"{unit}s" if len(unit) > 2 and f"{unit}s" in distinct_units else unit)
        for (cell, unit), value in zip(units.items(), values, strict=True)
    }


def _parse_durations(texts: dict[str, str]) -> dict[str, tuple[float, str]]:
    durations = {}
    for cell, text in texts.items():
        if not (match := _DURATION_PATTERN.fullmatch(text)):
            continue
        if meridiem := match["meridiem"]:
            hours, *fields = map(float, text.removesuffix(meridiem).split(" ")[-1].split(":"))
            hours = hours % 12 + 12 * ("p" in meridiem.lower())
            seconds = sum(x * k for x, k in zip((hours, *fields), (3600, 60, 1), strict=False))
            durations[cell] = seconds, DURATION_UNIT
            continue
        if text.count(":") == 1 and "day" not in text:
            # This is either hours and minutes or minutes and seconds, so it is not convertible.
            major, minor = text.split(":")
            durations[cell] = float(major) + float(minor) / 60, "h:mm or m:ss"
            continue
        import pandas as pd

        try:
            durations[cell] = pd.Timedelta(text).value / 1e9, DURATION_UNIT
        except (ValueError, OverflowError):
            raise CellError(cell, "not a valid duration. Write it as H:MM:SS.") from None
    return durations


def _parse_dates(texts: dict[str, str]) -> dict[str, tuple[float, str]]:
    matches = {cell: m for cell, text in texts.items() if (m := _DATE_PATTERN.fullmatch(text))}
    if not matches:
        return {}
    import pandas as pd

    fields = {cell: (int(m["first"]), int(m["second"])) for cell, m in matches.items() if m["mark"]}
    is_day_first = any(first > 12 for first, _ in fields.values())
    is_month_first = any(second > 12 for _, second in fields.values())
    if is_day_first == is_month_first:
        for cell, (first, second) in fields.items():
            if first != second:
                raise CellError(cell, "ambiguous: day or month first? Write dates as YYYY-MM-DD.")
    days = {}
    for cell, match in matches.items():
        try:
            timestamp = pd.to_datetime(
                match[0], format="mixed", dayfirst=is_day_first and cell in fields, utc=True
            )
        except (ValueError, OverflowError):
            raise CellError(cell, "not a valid date. Write it as YYYY-MM-DD.") from None
        days[cell] = timestamp.timestamp() / 86_400, DATE_UNIT
    return days


def _convert_unit(magnitudes: Any, unit: str, target_unit: str) -> Any:
    """Convert `magnitudes` from `unit` to `target_unit`, or return None if that is impossible."""
    converted = _convert_with_pint(magnitudes, unit, target_unit)
    # Case distinguishes known units such as mN and MN, but not a misspelling such as Kg.
    if converted is None and unit.lower() == target_unit.lower():
        return magnitudes
    return converted


def _convert_with_pint(magnitudes: Any, unit: str, target_unit: str) -> Any:
    if not (_UNIT_PATTERN.fullmatch(unit) and _UNIT_PATTERN.fullmatch(target_unit)):
        return None
    import pint

    registry = _load_unit_registry()
    try:
        source, target = (
            registry.Unit(re.sub(r"(?<=[a-z])([23])", r"^\1", text)) for text in (unit, target_unit)
        )
        return registry.convert(magnitudes, source, target)
    # Pint's expression parser raises several built-in exceptions on unknown symbols.
    except (pint.PintError, AssertionError, ValueError, TypeError, SyntaxError, TokenError):
        return None


@cache
def _load_unit_registry() -> Any:
    import pint

    return pint.UnitRegistry()
