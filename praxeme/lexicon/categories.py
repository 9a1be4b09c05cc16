"""Matching the spellings of categorical values to those of the training data."""

from collections.abc import Callable, Collection

from praxeme.core.tables.cells import is_boolean_column, parse_boolean
from praxeme.core.text import make_word_key, normalize_text


def match_categories(
    values: Collection[str], training_values: Collection[str], ignore_case: bool = True
) -> list[str]:
    """Replace each of `values` by the training value that it spells, if there is exactly one.

    Spellings match across case, Unicode form, integer format and boolean notation. Without
    `ignore_case`, spellings such as `A` and `a` that `make_word_key` distinguishes do not match.

    >>> match_categories(["1", "No", "maybe"], ["True", "False"])
    ['True', 'False', 'maybe']
    >>> match_categories(["A", "B", "2.0"], ["A", "a", "b", "2"])
    ['A', 'b', '2']
    """
    key_functions: list[Callable[[str], object]] = [str, make_word_key]
    if ignore_case:
        key_functions.append(_make_caseless_key)
    if is_boolean_column(training_values) or is_boolean_column([*training_values, *values]):
        key_functions.append(parse_boolean)
    candidates: dict[tuple[object, object], list[str]] = {}
    for get_key in key_functions:
        for training_value in training_values:
            if (key := get_key(training_value)) is not None:
                candidates.setdefault((get_key, key), []).append(training_value)

    def match_value(value: str) -> str:
        matches = (candidates.get((get_key, get_key(value)), ()) for get_key in key_functions)
        return next((match[0] for match in matches if len(match) == 1), value)

    return list(map(match_value, values))


def _make_caseless_key(value: str) -> str:
    return normalize_text(value).removesuffix(".0")
