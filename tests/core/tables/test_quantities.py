from datetime import date, timedelta

import numpy as np
import pytest

from praxeme.core.errors import InputError
from praxeme.core.tables import Table
from praxeme.core.tables.cells import is_boolean_column
from praxeme.core.tables.missing_codes import find_missing_codes, find_off_scale_ratings
from praxeme.core.tables.quantities import DATE_UNIT, is_quantity_column, read_quantities

MARCH_1 = (date(2024, 3, 1) - date(1970, 1, 1)).days
LIKERT = [1, 2, 3, 4, 5, 6, 7] * 10


def read_column(cells, unit=None):
    return read_quantities(Table.from_columns({"x": cells}), "x", unit)


@pytest.mark.parametrize(
    ("cells", "expected_values", "expected_unit"),
    [
        (["10 N", "1.5N", "0", "NA"], [10, 1.5, 0, np.nan], "N"),
        (["1,5 kg", "2 kg", "500 g"], [1.5, 2, 0.5], "kg"),
        (["5cm", "7cm", "2m"], [5, 7, 200], "cm"),
        (["45%", "3.5 %"], [45, 3.5], "%"),
        (["$1,200.50", "-$3"], [1200.5, -3], "$"),
        (["12,50 €", "€3"], [12.5, 3], "€"),
        (["20 °C", "−5 °C", "212 °F"], [20, -5, 100], "°C"),
        (["1 m²", "2 m²", "5000 cm²"], [1, 2, 0.5], "m2"),
        (["2 deg C", "30 deg C"], [2, 30], "deg C"),
        (["2 N·m", "30 N·m"], [2, 30], "N·m"),
        (["1 m/s", "2 m/s", "36 km/h"], [1, 2, 10], "m/s"),
        (["1 kg", "2 kg", "3 Kg"], [1, 2, 3], "kg"),
        (["12:30 AM", "1:00:05 pm"], [1800, 46_805], "s"),
        (["1 step", "2 steps"], [1, 2], "steps"),
        (["250 ms", "300 ms", "1.5 s"], [250, 300, 1500], "ms"),
        (["0 days 00:00:01.500000", "1:00:00", "PT2M", "1h 30min"], [1.5, 3600, 120, 5400], "s"),
        ([timedelta(days=1, seconds=2), timedelta(seconds=-1)], [86_402, -1], "s"),
        (["1:30", "10:00"], [1.5, 10], "h:mm or m:ss"),
        (["2024-03-01", "2024-03-02T12:00:00Z"], [MARCH_1, MARCH_1 + 1.5], DATE_UNIT),
        (["01/03/2024", "13/03/2024"], [MARCH_1, MARCH_1 + 12], DATE_UNIT),
        (["3/1/2024", "3/13/2024"], [MARCH_1, MARCH_1 + 12], DATE_UNIT),
        (["1 Mar 2024", "March 3, 2024"], [MARCH_1, MARCH_1 + 2], DATE_UNIT),
    ],
)
def test_quantities_are_converted_to_one_unit(cells, expected_values, expected_unit):
    assert is_quantity_column(list(map(str, cells)))
    values, unit = read_column(cells)
    np.testing.assert_allclose(values, expected_values)
    assert unit == expected_unit


@pytest.mark.parametrize(
    "cells",
    [
        ["1sg", "2sg", "1pl"],
        ["3 red balls", "2 cubes"],
        ["1a", "1b", "2a"],
        ["1st", "2nd", "3rd"],
        ["007", "012"],
        ["s1", "s2"],
    ],
)
def test_category_codes_are_not_quantities(cells):
    assert not is_quantity_column(cells)


@pytest.mark.parametrize(
    ("cells", "unit", "message"),
    [
        (["1 kg", "2 kg", "3 m"], None, "row 3.*not a quantity in 'kg'"),
        (["$1", "$2", "€3"], None, "row 3"),
        (["1 N", "2 N", "3"], None, "row 3"),
        (["1 N"], "", "not a plain number"),
        (["0.5", "0.2"], "%", "proportion or a percentage"),
        (["01/02/2024", "03/04/2024"], None, "day or month first"),
        (["2024-02-30"], None, "not a valid date"),
        (["45352"], DATE_UNIT, "not a date"),
    ],
)
def test_incompatible_or_ambiguous_cell_is_rejected(cells, unit, message):
    with pytest.raises(InputError, match=message):
        read_column(cells, unit)


def test_cells_are_converted_to_the_requested_unit():
    assert read_column(["1500 mN", "0.015 kN"], "N")[0].tolist() == [1.5, 15]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["TRUE", "false", "1", "NA"], True),
        (["y", "N"], True),
        (["WAHR", "FALSCH"], True),
        (["t", "f", "n"], False),
        (["yes", "no", "maybe"], False),
    ],
)
def test_boolean_column_requires_only_boolean_cells(cells, expected):
    assert is_boolean_column(cells) == expected


@pytest.mark.parametrize("code", [99, -99, 999, -999, -1, -9, 9, 0, 88, 55])
def test_code_among_likert_ratings_is_off_scale(code):
    assert find_off_scale_ratings(np.array([*LIKERT, code], float)) == [code]


@pytest.mark.parametrize("code", [-1, -99, 999])
@pytest.mark.parametrize("maximum", [1, 100])
def test_code_among_slider_ratings_is_off_scale(code, maximum):
    assert find_off_scale_ratings(np.append(np.linspace(0, maximum, 51), code)) == [code]


@pytest.mark.parametrize(
    "ratings",
    [
        LIKERT,
        [1, 2, 6, 7],
        [1, 5, 6, 7],
        [1, 3, 5, 7, 9],
        [0, 1],
        [-1, 1],
        [-1, 0, 1] * 5,
        range(-3, 4),
        range(10),
        range(101),
        range(-50, 48),
        [0, 95, 99, 100],
        [1, 2, 3, 97, 98, 99, 100],
    ],
)
def test_valid_scale_has_no_off_scale_ratings(ratings):
    assert find_off_scale_ratings(np.array(ratings, float)) == []


def test_negative_code_is_found_in_a_wide_positive_column():
    assert find_missing_codes(np.array([5, 900, 2000, -99, np.nan])) == [-99]
