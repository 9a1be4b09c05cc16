"""Locating a table's header: title rows above it, and description rows below it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from praxeme.core.tables.cells import MISSING_MARKERS, parse_fields
from praxeme.core.text import normalize_text

Row = list[str]

MAX_DESCRIPTION_ROWS = 3

# A number, possibly with a unit, or a date or time.
_NUMERIC_PATTERN = re.compile(r"[^\w\s]{0,2}\s?\d[\d\s.,:/'T+-]*\S{0,6}")
_PHRASE_PATTERN = re.compile(r"[\s?:？：]")
_STRONG_EVIDENCE, _WEAK_EVIDENCE, _REQUIRED_EVIDENCE = 2, 1, 4


@lru_cache(maxsize=4096)
def make_column_key(name: str) -> str:
    """Return the key under which a column name matches.

    >>> make_column_key(" Word-Verb") == make_column_key("word_verb")
    True
    """
    return re.sub(r"[\s_-]+", " ", normalize_text(name))


def has_columns(row: Row, required: Sequence[str]) -> bool:
    """Return whether `row` names every `required` column, or the column of a `column.field`."""
    keys = set(map(make_column_key, row)) - {""}
    return all(
        make_column_key(name) in keys or make_column_key(name.rpartition(".")[0]) in keys
        for name in required
    )


def find_header_index(rows: Sequence[Row], required: Sequence[str]) -> int:
    """Return the index of the first row that is not a title, which fills few of the columns."""
    cell_counts = [sum(1 for cell in row if cell.strip()) for row in rows]
    sorted_counts = sorted(filter(None, cell_counts)) or [0]
    typical_count = sorted_counts[-1 if len(sorted_counts) < 10 else len(sorted_counts) * 3 // 4]

    def is_title(index: int) -> bool:
        count = cell_counts[index]
        is_detached = cell_counts[index + 1 : index + 2] == [0] or "".join(rows[index])[:1] == "#"
        return count < typical_count and (is_detached or count <= typical_count / 2)

    matches = [index for index, row in enumerate(rows) if required and has_columns(row, required)]
    candidates = matches or range(len(rows))
    return next((index for index in candidates if not is_title(index)), candidates[0])


def count_description_rows(header: Row, rows: Sequence[Row]) -> int:
    """Count the leading `rows` that describe the columns instead of holding data.

    Survey software exports question texts, identifiers or JSON metadata below the header. Such a
    row is recognized by contrast with the data: none of its cells resembles the rest of its
    column, and several conflict with it.
    """
    for count in range(min(MAX_DESCRIPTION_ROWS, len(rows) - 1), 0, -1):
        if all(
            _is_description_row(header, rows[index], rows[:index], rows[count:])
            for index in range(count)
        ):
            return count
    return 0


def _is_description_row(
    header: Row, row: Row, previous_rows: Sequence[Row], data_rows: Sequence[Row]
) -> bool:
    if row in previous_rows:
        return False
    scores, has_unexpected_gap, has_unexpected_capital = [0], False, False
    for index, cell in enumerate(row):
        values = [data_row[index] for data_row in data_rows if data_row[index]]
        if cell.lower() in MISSING_MARKERS:
            has_unexpected_gap |= len(values) == len(data_rows)
        elif (score := _score_conflict(header[index], cell, values)) is None:
            return False
        else:
            scores.append(score)
            has_unexpected_capital |= not any(value[0].isupper() for value in values)
    has_unexpected_capital &= all(cell[0].isupper() for cell in row if cell)
    total_score = sum(scores) + _WEAK_EVIDENCE * (has_unexpected_gap or has_unexpected_capital)
    return max(scores) == _STRONG_EVIDENCE and total_score >= _REQUIRED_EVIDENCE


def _score_conflict(name: str, cell: str, values: Sequence[str]) -> int | None:
    """Score the evidence that `cell` is not one of the column's `values`; None if it is one."""
    value_counts = Counter(map(normalize_text, values))
    numeric_count = sum(bool(_NUMERIC_PATTERN.fullmatch(value)) for value in values)
    is_numeric = numeric_count > 0.8 * len(values)
    if normalize_text(cell) in value_counts or (is_numeric and _NUMERIC_PATTERN.fullmatch(cell)):
        return None
    if parse_fields(cell):
        return None if any(map(parse_fields, values)) else _STRONG_EVIDENCE
    repeats_name = make_column_key(cell).replace(" ", "") == make_column_key(name).replace(" ", "")
    is_question = cell[-1] in "?？" and not any(value[-1] in "?？" for value in values)
    is_long_phrase = bool(_PHRASE_PATTERN.search(cell)) and (
        len(cell) > 1.5 * max(map(len, values), default=len(cell))
    )
    # A long phrase in lower case is more often a long answer than a description.
    if is_numeric or repeats_name or is_question or (is_long_phrase and not cell[0].islower()):
        return _STRONG_EVIDENCE
    return _WEAK_EVIDENCE if is_long_phrase or 0 < len(value_counts) <= len(values) / 2 else 0
