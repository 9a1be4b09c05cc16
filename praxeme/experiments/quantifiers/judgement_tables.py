"""Reading a user's table of quantifier choices, ratings or truth judgements."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.tables import Table, read_table
from praxeme.core.tables.cells import is_boolean_column, parse_boolean
from praxeme.core.tables.missing_codes import find_missing_codes, find_off_scale_ratings
from praxeme.core.tables.quantities import is_quantity_column
from praxeme.core.text import find_common_spellings, make_word_key, normalize_text
from praxeme.core.toml_tables import TomlTable
from praxeme.experiments.quantifiers.judgements import QuantifierJudgements, sort_words
from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import Axis, Floats

MAX_WORD_COUNT = 200
MAX_WORD_LENGTH = 200

_DEFAULT_COLUMNS = {
    "word": ("word", "quantifier", "response", "choice"),
    "targets": ("targets", "count"),
    "total": ("total",),
    "rating": ("rating", "value", "score"),
    "times": ("times", "frequency"),
}
_RESPONSE_COLUMNS = ("response", "choice", "answer", "judgement", "judgment", "agree")
_MISSING_WORDS = {"NA", "N/A", "NaN", "NULL", "null", "-99", "-999"}
_MAX_EXPANDED_ROW_COUNT = 5_000_000
_MAX_TEXT_LEVEL_COUNT = 10
_SIGNIFICANCE_LEVEL = 0.001
_MIN_EXPLAINED_VARIANCE = 0.3
"""Chosen words explain more of the variance of the quantity; words that were presented, less."""


class JudgementTableConfig(TomlTable):
    """The location and layout of a table of judgements.

    Attributes:
        table: A file with one row per judgement, or one column of counts for each of `words`.
        encoding: The encoding of the file, if it is not UTF-8.
        word: The word column. The default is `word`, `quantifier`, `response` or `choice`.
        targets: The column with the number of objects that have the property. The default is
            `targets` or `count`. A `proportion` or `percent` column can replace it.
        total: The column with the number of all objects, or that number. The default is `total`.
        rating: The column of ratings or truth judgements. The default is `rating`, `value` or
            `score`, or a response column of booleans. Without one, rows are choices.
        times: The column with the number of participants who gave each answer. The default is
            `times` or `frequency`. Without one, each row is one answer.
        ends: The lowest and the highest possible rating. The default is the column's range.
        of: The axis. The default is `proportion` if the table gives one, otherwise `count`.
        words: The words to fit. The default is all of them.
    """

    table: Path
    encoding: str | None = None
    word: str | None = None
    targets: str | None = None
    total: PositiveInt | str | None = None
    rating: str | None = None
    times: str | None = None
    ends: tuple[float, float] | None = None
    of: Axis | None = None
    words: tuple[str, ...] = ()

    def read_judgements(
        self, base_directory: Path = Path()
    ) -> tuple[QuantifierJudgements, Indices]:
        """Return the judgements, and the participant index (or else row index) of each."""
        names = (self.word, self.targets, self.total, self.rating, self.times)
        required = [name for name in names if isinstance(name, str)]
        table = read_table(base_directory / self.table, required, self.encoding)
        axis, quantities = self._read_quantities(table)
        participants = np.arange(len(table))
        if "participant" in table:
            identifiers = list(map(normalize_text, table.filled("participant")))
            participants = np.unique(identifiers, return_inverse=True)[1]
        word_column, rating_column = self._find_answer_columns(table)
        rows = np.arange(len(table))
        if word_column:
            spellings = _read_words(table, word_column)
            if rating_column:
                values = self._read_ratings(table, rating_column)
                rows = rows.repeat(self._read_rating_counts(table))
                spellings, values = [spellings[row] for row in rows.tolist()], values[rows]
            else:
                values = self._read_times(table)
        elif self.words and not rating_column and all(word in table for word in self.words):
            spellings = [word for word in self.words for _ in rows]
            values = np.concatenate(
                [table.numbers(word, 0, require_integers=True) for word in self.words]
            )
            rows = np.tile(rows, len(self.words))
        else:
            raise InputError(
                f"{table.source}: no column of words. Name one 'word', or pass --word. "
                "If each word has a column of counts, list them in --words."
            )
        forms, word_indices = self._encode_words(table, spellings)
        is_rated = bool(rating_column)
        judgements = QuantifierJudgements(
            axis, forms, quantities[rows], word_indices, values, is_rated
        )
        is_used = (word_indices >= 0) & (is_rated | (values > 0))
        if len(np.unique(quantities[rows][is_used])) < 2:
            raise InputError(f"{table.source}: a curve needs two different quantities. Add rows.")
        if word_column and not is_rated and not self._find_column(table, "times"):
            _check_unused_ratings(table, judgements)
        return sort_words(judgements.select_rows(is_used)), participants[rows][is_used]

    def _find_column(self, table: Table, option: str, excluded: Sequence[str] = ()) -> str | None:
        if name := getattr(self, option):
            return str(name)
        names = [n for n in _DEFAULT_COLUMNS[option] if n in table and n not in excluded]
        if len(names) > 1:
            raise InputError(
                f"{table.source}: has both {names[0]!r} and {names[1]!r}. Choose with --{option}."
            )
        return names[0] if names else None

    def _find_answer_columns(self, table: Table) -> tuple[str | None, str | None]:
        """Return the names of the word column and the rating column, if they exist."""
        rating_column = self._find_column(table, "rating")
        responses = [
            name
            for name in _RESPONSE_COLUMNS
            if name in table and not table.has_multiple_fields(name)
        ]
        boolean_columns = [name for name in responses if is_boolean_column(table[name])]
        rating_responses = [
            name
            for name in responses
            if self.rating and table.get_column_name(self.rating) == table.get_column_name(name)
        ]
        word_column = self._find_column(table, "word", boolean_columns + rating_responses)
        if not word_column and (boolean_columns or rating_responses):
            word_column = _find_only_text_column(table)
        if word_column and is_boolean_column(table[word_column]):
            raise InputError(
                f"{table.source}: {word_column!r} holds true or false judgements, not words. "
                f"Pass --rating {word_column}, and the column of words as --word."
            )
        if word_column and not rating_column:
            # A 0 or 1 that is determined by the word is the index of the chosen word.
            words = table[word_column]
            candidates = [
                name
                for name in boolean_columns
                if len(set(zip(words, table[name], strict=True))) > len(set(words))
            ]
            if len(candidates) > 1:
                raise InputError(
                    f"{table.source}: has both {candidates[0]!r} and {candidates[1]!r}. "
                    "Choose with --rating."
                )
            rating_column = candidates[0] if candidates else None
        return word_column, rating_column

    def _read_quantities(self, table: Table) -> tuple[Axis, Floats]:
        column = self._find_column(table, "targets")
        total = self.total or self._find_column(table, "total")
        has_fraction = "proportion" in table or "percent" in table
        if has_fraction and self.of != "count" and not self.targets and not (column and total):
            if column and column != self.times:
                raise InputError(
                    f"{table.source}: {column!r} may count things or people. "
                    f"Pass --of count or --times {column}, or remove the column."
                )
            return "proportion", _read_proportions(table)
        if not column or (self.of == "proportion" and not total):
            raise InputError(
                f"{table.source}: no quantity. Expected the columns 'targets' and 'total', or "
                "'count', 'proportion' or 'percent'. Name others with --targets and --total."
            )
        targets = table.numbers(column, 0, 1e9, require_integers=True)
        if not total and not self.of:
            self._check_unnamed_total(table, column, targets)
        if not total or self.of == "count":
            _check_missing_codes(table, column, targets)
            return "count", targets
        if isinstance(total, int):
            proportions = targets / total
        else:
            totals = table.numbers(total, 1, require_integers=True)
            _check_missing_codes(table, total, totals, np.concatenate([targets, totals]))
            proportions = targets / totals
        if proportions.max() > 1:
            index = int((proportions > 1).argmax())
            raise table.create_cell_error(index, column, "more than the total. Correct it.")
        return "proportion", proportions

    def _check_unnamed_total(self, table: Table, column: str, targets: Floats) -> None:
        options = (self._find_column(table, option) for option in ("rating", "times"))
        used_columns = {
            table.get_column_name(n) for n in (column, "participant", *options) if n and n in table
        }
        for name in (name for name in table.names if name not in used_columns):
            try:
                values = table.numbers(name, require_integers=True)
            except InputError:
                continue
            if (values >= targets).all():
                raise InputError(
                    f"{table.source}: {name!r} may be the total. Pass --total, or --of count."
                )

    def _read_times(self, table: Table) -> Floats:
        column = self._find_column(table, "times")
        return (
            table.numbers(column, 0, 1e9, require_integers=True) if column else np.ones(len(table))
        )

    def _read_rating_counts(self, table: Table) -> Indices:
        # Beside ratings, `frequency` may be the corpus frequency of the word.
        if not self.times and "times" not in table:
            return np.ones(len(table), int)
        counts = table.numbers(self.times or "times", 0, require_integers=True)
        if counts.sum() > _MAX_EXPANDED_ROW_COUNT:
            raise InputError(
                f"{table.source}: {counts.sum():,.0f} ratings exceed the limit of "
                f"{_MAX_EXPANDED_ROW_COUNT:,}. Check --times."
            )
        return counts.astype(int)

    def _read_ratings(self, table: Table, column: str) -> Floats:
        """Return the ratings rescaled to [0, 1]."""
        cells = table[column]
        flags = {cell: parse_boolean(cell) for cell in dict.fromkeys(cells)}
        if any(flag is not None and cell.isalpha() for cell, flag in flags.items()):
            for cell in (cell for cell, flag in flags.items() if flag is None):
                message = f"{cell[:40]!r} is neither true nor false. Correct it, or remove the row."
                raise table.create_cell_error(cells.index(cell), column, message)
            return np.array([flags[cell] for cell in cells], float)
        unit = "%" if all(cell.endswith("%") for cell in flags) else ""
        low, high = self.ends or (-np.inf, np.inf)
        ratings = table.numbers(column, low, high, unit=unit)
        if not self.ends:
            if codes := find_off_scale_ratings(ratings):
                valid_ratings = ratings[~np.isin(ratings, codes)]
                raise table.create_cell_error(
                    int((ratings == codes[0]).argmax()),
                    column,
                    f"{codes[0]:g} looks like a missing-value code among ratings of "
                    f"{valid_ratings.min():g} to {valid_ratings.max():g}. Remove such rows or, "
                    "if it is a rating, pass the scale as --ends LOW HIGH.",
                )
            low, high = ratings.min(), ratings.max()
        if low >= high:
            raise InputError(f"{table.source}: the ratings in {column!r} do not vary. Check them.")
        return (ratings - low) / (high - low)

    def _encode_words(self, table: Table, cells: Sequence[str]) -> tuple[tuple[str, ...], Indices]:
        """Return the words, and each cell's index among them, or -1 for an excluded word."""
        spellings = find_common_spellings(cells)
        keys = {cell: make_word_key(cell) for cell in spellings}
        forms = {keys[cell]: spellings[cell] for cell in reversed(spellings)}
        for word in self.words:
            if make_word_key(word) not in forms:
                hint = format_suggestion(word, forms)
                raise InputError(f"{table.source}: no row has the word {word!r}. {hint}")
        selected = tuple(dict.fromkeys(map(make_word_key, self.words)) or forms)
        if not 2 <= len(selected) <= MAX_WORD_COUNT or max(map(len, selected)) > MAX_WORD_LENGTH:
            raise InputError(
                f"{table.source}: {len(selected)} different words; expected 2 to {MAX_WORD_COUNT} "
                f"of at most {MAX_WORD_LENGTH} characters. Check --word, or choose with --words."
            )
        indices = {key: index for index, key in enumerate(selected)}
        word_indices = np.array([indices.get(keys[cell], -1) for cell in cells])
        return tuple(forms[key] for key in selected), word_indices


def _read_words(table: Table, column: str) -> Sequence[str]:
    cells = table.filled(column)
    for marker in sorted(_MISSING_WORDS.intersection(cells)):
        message = f"{marker} is no word but a missing value. Remove such rows."
        raise table.create_cell_error(cells.index(marker), column, message)
    return cells


def _read_proportions(table: Table) -> Floats:
    column = "proportion" if "proportion" in table else "percent"
    has_percent_signs = all(cell.endswith("%") for cell in table[column])
    if column == "proportion" and not has_percent_signs:
        return table.numbers(column, 0, 1)
    percentages = table.numbers(column, 0, 100, unit="%")
    if percentages.max() <= 1 and not has_percent_signs:
        raise InputError(f"{table.source}: no percent is above 1. Name it 'proportion'.")
    return percentages / 100


def _find_only_text_column(table: Table) -> str | None:
    names = []
    for name in table.names:
        try:
            cells = table[name]
        except InputError:
            continue
        is_text = not is_boolean_column(cells) and not is_quantity_column(cells)
        if is_text and len(set(cells)) > 1 and normalize_text(name) != "participant":
            names.append(name)
    return names[0] if len(names) == 1 else None


def _check_missing_codes(
    table: Table, column: str, values: Floats, reference_values: Floats | None = None
) -> None:
    # A count such as 99 that is as frequent as the others is a level of the design.
    min_level_count = max(3.0, float(np.median(np.unique(values, return_counts=True)[1])))
    for code in find_missing_codes(values if reference_values is None else reference_values):
        if code in values and (code >= 100 or (values == code).sum() < min_level_count):
            message = f"{code:g} looks like a missing-value code. Remove such rows."
            raise table.create_cell_error(int((values == code).argmax()), column, message)


def _check_unused_ratings(table: Table, judgements: QuantifierJudgements) -> None:
    """Reject a table that was read as choices if another column holds judgements of the words.

    In such a table the words were presented, so they are weakly related to the quantity, and the
    other column depends on the quantity in a different way for each word.
    """
    from scipy.special import chdtrc

    quantities = judgements.quantities
    masks = [judgements.word_indices == index for index in range(len(judgements.forms))]
    residuals = np.concatenate([quantities[mask] - quantities[mask].mean() for mask in masks])
    if (
        1 - residuals.var() / quantities[judgements.word_indices >= 0].var()
        > _MIN_EXPLAINED_VARIANCE
    ):
        return
    for name in table.names:
        try:
            values = _encode_candidate_ratings(table, name)
        except InputError:
            continue
        is_binary = len(np.unique(values)) == 2
        # A function of the quantity alone, such as the quantity itself, does not judge the word.
        if len(np.unique(np.c_[quantities, values], axis=0)) == len(np.unique(quantities)):
            continue
        scores, weights = _compute_fisher_scores(quantities, values, masks)
        if len(scores) < 2:
            continue
        # A binary judgement needs no interaction, since nothing else explains its dependence.
        deviations = scores if is_binary else scores - np.average(scores, weights=weights)
        if chdtrc(len(scores), weights @ deviations**2) < _SIGNIFICANCE_LEVEL:
            raise InputError(
                f"{table.source}: the words seem to have been presented, not chosen, and judged "
                f"in {name!r}. Pass --rating {name}, with numbers or true and false in that "
                "column. If the rows are choices, remove the column."
            )


def _encode_candidate_ratings(table: Table, name: str) -> Floats:
    """Return a numeric column's values, or for a few text levels an indicator of the mode."""
    cells = table[name]
    if is_quantity_column(cells) or len(counts := Counter(cells)) > _MAX_TEXT_LEVEL_COUNT:
        return table.numbers(name, allow_missing=True)
    return np.asarray(np.array(cells) == counts.most_common(1)[0][0], float)


def _compute_fisher_scores(
    quantities: Floats, values: np.ndarray, masks: Sequence[np.ndarray]
) -> tuple[Floats, Floats]:
    """Return the Fisher z of the correlation within each mask, and its inverse variance."""
    scores, weights = [], []
    for mask in masks:
        rows = mask & ~np.isnan(values)
        if rows.sum() > 3 and np.ptp(quantities[rows]) and np.ptp(values[rows]):
            correlation = np.corrcoef(quantities[rows], values[rows])[0, 1]
            scores.append(np.arctanh(correlation.clip(-0.99, 0.99)))
            weights.append(rows.sum() - 3)
    return np.array(scores), np.array(weights)
