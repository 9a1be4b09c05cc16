"""Detecting numeric missing-value codes, such as -99 and 999, among measurements and ratings."""

import numpy as np
from numpy.typing import NDArray

_LARGE_CODES = (66, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 8888, 9998, 9999, 99999)
_CODES = (*_LARGE_CODES, *(-code for code in _LARGE_CODES), *range(-9, 0))
_SCALE_ENDPOINTS = (0, 1, 5, 7, 10, 100)
_RARE_FRACTION = 0.1


def find_missing_codes(values: NDArray[np.float64]) -> list[float]:
    """Return the conventional codes in `values` that are isolated from all other values.

    A code is isolated if its distance to the other values exceeds twice their range, or if it is
    -9 or less, or below a minimum of at least 1, in an otherwise non-negative column.

    >>> find_missing_codes(np.array([1, 2, 7, 99, -9.0])), find_missing_codes(np.arange(101.0))
    ([-9.0, 99.0], [])
    """
    is_code = np.isin(values, _CODES)
    other_values = values[~is_code & ~np.isnan(values)]
    if not is_code.any() or not len(other_values) or not (value_range := np.ptp(other_values)):
        return []
    codes, minimum, maximum = np.unique(values[is_code]), other_values.min(), other_values.max()
    is_distant = (codes < minimum - 2 * value_range) | (codes > maximum + 2 * value_range)
    negative_codes = codes[codes < 0]
    is_unsigned = minimum >= 0 and len(negative_codes) <= 3 and -maximum not in negative_codes
    is_lone_negative = is_unsigned & (codes < 0) & ((codes <= -9) | (minimum >= 1))
    return [float(code) for code in codes[(is_distant & (abs(codes) >= 9)) | is_lone_negative]]


def find_off_scale_ratings(ratings: NDArray[np.float64]) -> list[float]:
    """Return the `ratings` that do not belong to the scale that the others form.

    This is stricter than `find_missing_codes`, because a scale is inferred from its extremes.

    >>> find_off_scale_ratings(np.array([1, 2, 3, 4, 5, 9.0]))
    [9.0]
    """
    if codes := find_missing_codes(ratings):
        return codes
    levels, counts = np.unique(ratings, return_counts=True)
    if len(levels) < 3:
        return []
    for level, count, other_values in (
        (levels[0], counts[0], levels[1:]),
        (levels[-1], counts[-1], levels[:-1]),
    ):
        gap = abs(other_values - level).min()
        is_rare = count < _RARE_FRACTION * len(ratings)
        is_likert = len(other_values) >= 4 and bool((np.diff(other_values) == 1).all())
        is_outlier = gap > 2 * np.ptp(other_values) and level not in _SCALE_ENDPOINTS
        # A bipolar scale is symmetric, or at least has several negative levels.
        is_lone_negative = level < 0 <= other_values[0] and (is_rare or level != -other_values[-1])
        # Scales of 1 to 5 and 1 to 7 are often extended by 0, 8 or 9 for "no answer".
        is_extension = (is_likert and other_values[0] == 1 and other_values[-1] in (5, 7)) and (
            level == 9 or (level in (0, 8) and count < counts[1:-1].min() / 3) or gap > 3
        )
        if is_outlier or is_lone_negative or is_extension:
            return [float(level)]
    return []
