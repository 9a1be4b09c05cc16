"""Labelling the rows of a table with the lexicons of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from praxeme.core.domain import BASIC, Domain
from praxeme.core.errors import format_suggestion
from praxeme.core.features import NONE, VERB, Words
from praxeme.core.notes import print_note
from praxeme.core.plugins import list_plugin_names
from praxeme.core.tables import Table, read_table
from praxeme.core.tables.cells import parse_boolean
from praxeme.core.tables.quantities import read_quantities
from praxeme.core.text import normalize_text
from praxeme.experiments.loading import LoadedRun
from praxeme.experiments.naming.training import COLUMNS_RESULT, KIND, load_table_lexicons
from praxeme.experiments.verbs.learners import predict_labels
from praxeme.lexicon import EMPTY, Lexicon
from praxeme.lexicon.categories import match_categories
from praxeme.lexicon.examples import CategoricalColumn, Column, FloatArray, select_rows
from praxeme.lexicon.support import (
    Ranges,
    find_unsupported_rows,
    list_informative_features,
    mask_new_missing_codes,
)

_BATCH_SIZE = 10_000


@dataclass(frozen=True)
class TableLabels:
    """The label of each row of a table.

    Attributes:
        row_numbers: The spreadsheet row numbers.
        words: The complete utterance, or None if there is no evidence about the row.
        slots: The word in each non-empty slot.
        probabilities: The probability that a speaker gives this label; 0 where there is no label;
            None for a plug-in learner without lexicons.
        reasons: Why the row has no label, or None if it has one.
    """

    row_numbers: Sequence[int]
    words: Sequence[str | None]
    slots: Sequence[Words]
    probabilities: Sequence[float | None]
    reasons: Sequence[str | None]


def label_table(run: LoadedRun, path: Path | str, encoding: str | None = None) -> TableLabels:
    """Label each row of the table at `path`, using a run trained on a table or by a tutor."""
    if run.kind != KIND:
        return _label_episodes(run, path, encoding)
    ((slot, lexicon),) = load_table_lexicons(run.run).items()
    metadata = run.run.read_results(COLUMNS_RESULT) if run.run.has_results(COLUMNS_RESULT) else {}
    units, ranges = metadata.get("units", {}), metadata.get("ranges", {})
    table = read_table(path, list_informative_features(lexicon), encoding)
    columns = {
        name: _read_column(table, name, lexicon, units.get(name, ""), ranges)
        for name in lexicon.background
        if name in table
    }
    indices, probabilities = _predict_best(lexicon, columns, len(table))
    words = [lexicon.answers[index] for index in indices]
    slots_by_word = {word: {} if word == EMPTY else {slot: word} for word in lexicon.answers}
    reasons = find_unsupported_rows(lexicon, columns, len(table), ranges)
    slots = [slots_by_word[word] for word in words]
    return _create_labels(table, words, slots, probabilities.round(6).tolist(), reasons)


def _create_labels(
    table: Table,
    words: Sequence[str],
    slots: Sequence[Words],
    probabilities: Sequence[float | None],
    reasons: Mapping[int, str],
) -> TableLabels:
    return TableLabels(
        list(table.row_numbers),
        [None if index in reasons else word for index, word in enumerate(words)],
        [{} if index in reasons else slot for index, slot in enumerate(slots)],
        [0.0 if index in reasons else value for index, value in enumerate(probabilities)],
        list(map(reasons.get, range(len(table)))),
    )


def _predict_best(
    lexicon: Lexicon, columns: Mapping[str, Column], row_count: int, require_word: bool = False
) -> tuple[list[int], FloatArray]:
    """Return the index of each row's most probable answer, and its probability."""
    indices, probabilities = [], []
    for start in range(0, row_count, _BATCH_SIZE):
        batch = select_rows(columns, slice(start, start + _BATCH_SIZE))
        result = lexicon.predict_probabilities(
            batch, min(_BATCH_SIZE, row_count - start), require_word
        )
        indices += result.argmax(axis=1).tolist()
        probabilities.append(result.max(axis=1))
    return indices, np.concatenate(probabilities)


def _read_column(table: Table, name: str, lexicon: Lexicon, unit: str, ranges: Ranges) -> Column:
    """Read the column `name` with the type and unit that it had in training."""
    if isinstance(background := lexicon.background[name], dict):
        column = CategoricalColumn.from_cells(table[name])
        values = match_categories(column.values, background)
        unknown_values = [value for value in values if value and value not in background]
        if unknown_values and name in lexicon.features:
            formatted_values = ", ".join(map(repr, unknown_values[:5])) + ", ..." * (
                len(unknown_values) > 5
            )
            print_note(f"{name!r} was never {formatted_values} in training; read as missing.")
        return CategoricalColumn.from_codes([value or None for value in values], column.codes)
    is_binary = {*background, *ranges.get(name, ())} <= {0, 1}
    numbers = read_quantities(table, name, unit, allow_booleans=is_binary)[0]
    return mask_new_missing_codes(numbers, ranges[name], name) if name in ranges else numbers


def _label_episodes(run: LoadedRun, path: Path | str, encoding: str | None) -> TableLabels:
    """Label a table of linking features in the tutor's language."""
    domain = getattr(run.tutor, "domain", BASIC)
    lexicons = run.learner.lexicons
    required = dict.fromkeys(name for lexicon in lexicons.values() for name in lexicon.features)
    table = read_table(path, ["schema", *required], encoding)
    cells = {
        name: _read_linking_feature(table, name, domain)
        for name in domain.features
        if name in table
    }
    slots: list[Words] = []
    for start in range(0, len(table), _BATCH_SIZE):
        rows = zip(*(column[start : start + _BATCH_SIZE] for column in cells.values()), strict=True)
        slots += predict_labels(
            run.learner,
            [{name: cell for name, cell in zip(cells, row, strict=True) if cell} for row in rows],
        )
    keys = [tuple(words.items()) for words in slots]
    utterances = {key: run.tutor.say(dict(key)) for key in set(keys)}
    columns = {
        name: CategoricalColumn.from_cells([cell or None for cell in cells[name]]) for name in cells
    }
    probabilities: list[float | None] = [None] * len(table)
    reasons = {}
    if VERB in lexicons:
        # The learner chooses the word of each slot independently.
        slot_probabilities = [
            _predict_best(lexicon, columns, len(table), require_word=slot == VERB)[1]
            for slot, lexicon in lexicons.items()
        ]
        probabilities = np.prod(slot_probabilities, axis=0).round(6).tolist()
        reasons = find_unsupported_rows(lexicons[VERB], columns, len(table), {})
    return _create_labels(table, [utterances[key] for key in keys], slots, probabilities, reasons)


def _read_linking_feature(table: Table, name: str, domain: Domain) -> list[str]:
    """Read a linking feature's cells as canonical values. An unknown value is an error."""
    cells, allowed_values = table[name], (*domain.features[name].values, NONE)
    values = {cell: normalize_text(cell) for cell in dict.fromkeys(cells)}
    for cell, value in values.items():
        if "yes" in allowed_values and (flag := parse_boolean(cell)) is not None:
            values[cell] = "yes" if flag else "no"
        elif value not in ("", *allowed_values) and not (
            name == "schema" and value in list_plugin_names("schemas")
        ):
            message = f"unknown value {cell!r}. {format_suggestion(value, allowed_values)}"
            raise table.create_cell_error(cells.index(cell), name, message)
    return [values[cell] for cell in cells]
