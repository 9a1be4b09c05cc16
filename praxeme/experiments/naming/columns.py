"""Converting the columns of naming data to words and features."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.notes import print_note
from praxeme.core.tables import Table
from praxeme.core.tables.cells import is_boolean_column, parse_boolean
from praxeme.core.tables.quantities import is_quantity_column, is_timestamp, read_quantities
from praxeme.core.text import (
    find_common_spellings,
    make_word_key,
    normalize_text,
    normalize_unicode,
)
from praxeme.lexicon.examples import MISSING, CategoricalColumn, Column, Examples
from praxeme.lexicon.support import detect_missing_codes

SLOT_PREFIX = "word_"
"""The prefix of the word columns that `praxeme record` writes."""

_IDENTIFIER_PATTERN = re.compile(r"(.*[ _-])?(id|index|row|trial|no\.?|nr\.?|#)|unnamed: \d+")
_NO_ANSWER_PATTERN = re.compile(r"-(9+|66+|77+|88+)")
_QUESTION_MARK_PATTERN = re.compile(r"^\?$|\?[^\W\d_]")
_SIGNIFICANCE_LEVEL = 0.001
_MIN_CONTRAST_COUNT = 3


def select_features(table: Table, word_column: str, requested: Sequence[str] | None) -> list[str]:
    """Return the `requested` column names, or by default all that can serve as features."""
    if requested:
        names = list(dict.fromkeys(map(table.get_column_name, requested)))
        if word_column in names:
            raise InputError(f"{word_column!r} is the word column, so it cannot be a feature.")
        return names
    is_recording = is_recorded_slot(table, word_column)
    names = [
        name
        for name in dict.fromkeys(map(table.get_column_name, table.names))
        if name != word_column
        and not word_column.startswith(f"{name}.")
        and not (is_recording and _is_utterance_column(name))
    ]
    # In a table sorted by word, row numbers and timestamps would predict the words perfectly.
    names = [name for name in names if not _is_identifier_column(table, name)] or names
    if not names:
        raise InputError(f"{table.source}: only a column of words. Add columns of features.")
    # Sorting makes the result independent of the column order.
    return sorted(names, key=normalize_text)


def is_recorded_slot(table: Table, name: str) -> bool:
    """Return whether the column `name` is one slot of episodes that `praxeme record` wrote."""
    return _has_slot_prefix(name) and "schema" in table


def read_words(table: Table, name: str) -> CategoricalColumn:
    """Read the word column, mapping each word to its most frequent spelling."""
    cells = table.read_text(name)
    spellings = find_common_spellings(cells)
    for cell in spellings:
        if _QUESTION_MARK_PATTERN.search(cell):
            raise table.create_cell_error(
                cells.index(cell),
                name,
                f"{cell[:40]!r} has a question mark in place of a letter, as a legacy encoding "
                'leaves it. Save the original as "CSV UTF-8". Write a glottal stop as ʔ, and '
                "leave an unanswered cell empty.",
            )
    if not all(cell.lstrip("-").isdecimal() for cell in spellings if cell):
        spellings |= {cell: "" for cell in spellings if _NO_ANSWER_PATTERN.fullmatch(cell)}
    column = CategoricalColumn.from_cells(cells)
    words = [spellings[value] or None for value in column.values]
    return CategoricalColumn.from_codes(words, column.codes)


def restore_case_contrasts(
    cells: Sequence[str], words: CategoricalColumn, examples: Examples
) -> CategoricalColumn:
    """Split words whose capitalized and lowercase spellings have different referents.

    An initial capital is normally a typing convention, but not in `Tal` and `tal`, if some feature
    separates them completely. Spellings that remain merged are reported.
    """
    spellings = CategoricalColumn.from_cells(cells)
    spellings = CategoricalColumn.from_codes(
        [normalize_unicode(cell).removesuffix(".") for cell in spellings.values], spellings.codes
    )
    if len(set(map(make_word_key, spellings.values))) == len(spellings.values):
        return words
    counts_by_word: dict[int, dict[int, int]] = {}
    pairs = Counter(zip(words.codes.tolist(), spellings.codes.tolist(), strict=True))
    for (word_code, spelling_code), count in pairs.items():
        if word_code != MISSING:
            counts_by_word.setdefault(word_code, {})[spelling_code] = count
    values, codes, merged_spellings = list(words.values), words.codes.astype(np.intp), []
    for word_code, counts in counts_by_word.items():
        if len(counts) == 1:
            continue
        masks = [spellings.codes == code for code in counts]
        if min(counts.values()) >= _MIN_CONTRAST_COUNT and any(
            all(_is_isolated(column, mask, words.codes == word_code) for mask in masks)
            for column in examples.values()
        ):
            for code, mask in zip(counts, masks, strict=True):
                codes[mask] = len(values)
                values.append(spellings.values[code])
        else:
            merged_spellings.append("/".join(repr(spellings.values[code]) for code in counts))
    if merged_spellings:
        print_note(f"these spellings are read as one word: {', '.join(merged_spellings[:5])}.")
    return CategoricalColumn.from_codes(values, codes)


def read_feature(
    table: Table, name: str, words: CategoricalColumn, is_categorical: bool = False
) -> tuple[Column, str]:
    """Read a feature column for training. Return it with its unit, which is "" if it has none."""
    cells = _remove_no_answer_codes(table[name])
    # Columns of only 0 and 1 are read as numbers.
    if is_boolean_column(cells) and any(
        cell.isalpha() and parse_boolean(cell) is not None for cell in set(cells)
    ):
        return _read_booleans(cells), ""
    if not is_categorical and is_quantity_column(cells):
        try:
            values, unit = read_quantities(table, name)
        except InputError as error:
            raise InputError(f"{error} Or name the column in --categorical.") from None
        codes = detect_missing_codes(values, words, name)
        return np.where(np.isin(values, codes), np.nan, values), unit
    table.read_text(name)  # Raises if a cell is corrupted.
    return _read_categories(cells, words), ""


def _remove_no_answer_codes(cells: Sequence[str]) -> Sequence[str]:
    """Empty the cells such as -99 in a column whose other cells have no digits."""
    distinct_cells = set(cells)
    codes = set(filter(_NO_ANSWER_PATTERN.fullmatch, distinct_cells))
    if not codes or re.search(r"\d", "".join(distinct_cells - codes)) or codes == distinct_cells:
        return cells
    return ["" if cell in codes else cell for cell in cells]


def _read_booleans(cells: Sequence[str]) -> CategoricalColumn:
    """Map all spellings of each truth value to the most frequent one."""
    spellings: dict[bool | None, str | None] = {None: None}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(parse_boolean(cell), normalize_text(cell))
    column = CategoricalColumn.from_cells(cells)
    values = [spellings[parse_boolean(value)] for value in column.values]
    return CategoricalColumn.from_codes(values, column.codes)


def _read_categories(cells: Sequence[str], words: CategoricalColumn) -> CategoricalColumn:
    """Lowercase the values, except for case variants that are associated with different words."""
    column = CategoricalColumn.from_cells(cells)
    column = CategoricalColumn.from_codes(
        [normalize_unicode(value) or None for value in column.values], column.codes
    )
    codes_by_key: dict[str, list[int]] = {}
    for code, value in enumerate(column.values):
        codes_by_key.setdefault(make_word_key(value).lower(), []).append(code)
    values = list(column.values)
    for codes in codes_by_key.values():
        if len(codes) == 1 or not _is_case_contrastive(column, codes, words):
            for code in codes:
                values[code] = normalize_text(min((column.values[c] for c in codes), key=len))
    return CategoricalColumn.from_codes(values, column.codes)


def _is_case_contrastive(
    column: CategoricalColumn, codes: Sequence[int], words: CategoricalColumn
) -> bool:
    from scipy.stats import chi2_contingency

    word_count = len(words.values) + 1
    counts = np.array(
        [np.bincount(words.codes[column.codes == code] + 1, minlength=word_count) for code in codes]
    )
    counts = counts[:, counts.any(axis=0)]
    # With few rows no test is significant, so fall back on the spelling: A and a, but not Red.
    has_contrastive_spelling = len({make_word_key(column.values[code]) for code in codes}) > 1
    if has_contrastive_spelling and np.count_nonzero(counts, axis=0).max() == 1:
        return True
    is_frequent = counts.sum(axis=1) >= _MIN_CONTRAST_COUNT
    if is_frequent.sum() < 2:
        return False
    if np.count_nonzero(counts, axis=0).max() == 1:
        return True
    counts = counts[is_frequent]
    return bool(chi2_contingency(counts[:, counts.any(axis=0)]).pvalue < _SIGNIFICANCE_LEVEL)


def _is_isolated(column: Column, mask: np.ndarray, word_mask: np.ndarray) -> bool:
    """Return whether `column` separates the rows in `mask` from the word's other spellings.

    The rows must also dominate their values among all words. Otherwise the column may only
    identify a participant who capitalizes every answer.
    """
    if isinstance(column, CategoricalColumn):
        is_near = np.isin(column.codes, column.codes[mask])
        if len(np.unique(column.codes[mask])) > mask.sum() / 2:
            return False
    else:
        if not len(values := column[mask & ~np.isnan(column)]):
            return False
        margin = np.ptp(values)
        is_near = (column >= values.min() - margin) & (column <= values.max() + margin)
    return not (is_near & word_mask & ~mask).any() and bool(mask[is_near].mean() > 0.8)


def _is_identifier_column(table: Table, name: str) -> bool:
    """Return whether a column holds row numbers, unique identifiers, timestamps or raw JSON."""
    if table.has_multiple_fields(name):
        return True
    # A log has empty cells in the rows of its instruction screens.
    if not (cells := list(filter(None, table[name]))):
        return False
    if is_timestamp(cells[0]) and len(set(cells)) > 1:
        return True
    if len(set(cells)) < len(cells):
        return False
    is_named_identifier = bool(_IDENTIFIER_PATTERN.fullmatch(normalize_text(name)))
    is_named_identifier |= bool(re.search("[a-z]I[dD]$", name))
    if not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return is_named_identifier and not is_quantity_column(cells)
    start = int(cells[0])
    is_sequence = all(int(cell) == number for number, cell in enumerate(cells, start))
    return is_named_identifier or (start <= 1 and len(cells) > 5 and is_sequence)


def _has_slot_prefix(name: str) -> bool:
    return normalize_text(name).replace(" ", "_").startswith(SLOT_PREFIX)


def _is_utterance_column(name: str) -> bool:
    """Return whether a recorded column holds the tutor's words, which would leak the label."""
    return _has_slot_prefix(name) or normalize_text(name) == "utterance"
