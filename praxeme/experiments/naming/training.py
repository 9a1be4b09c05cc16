"""Learning a lexicon from a table of naming data, and storing it as a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.notes import print_note
from praxeme.core.tables import read_table
from praxeme.experiments.naming.columns import (
    is_recorded_slot,
    read_feature,
    read_words,
    restore_case_contrasts,
    select_features,
)
from praxeme.experiments.runs import Run, create_run
from praxeme.lexicon import Lexicon, Settings, learn_lexicon
from praxeme.lexicon.examples import MISSING, select_rows
from praxeme.lexicon.files import (
    LEXICON_FILE,
    LexiconFile,
    load_lexicon_file,
    save_lexicon_file,
)
from praxeme.lexicon.interactions import select_informative_lexicon
from praxeme.lexicon.support import compute_ranges

KIND = "table"
COLUMNS_RESULT = "columns"
"""The run's result file with the `units` and `ranges` of its numeric features."""


def learn_table(
    path: Path | str,
    word_column: str,
    features: Sequence[str] | None,
    output_directory: Path | str,
    seed: int = 0,
    overwrite: bool = False,
    settings: Settings | None = None,
    categorical: Sequence[str] = (),
    encoding: str | None = None,
) -> dict[str, Any]:
    """Learn a lexicon from a table with one row per answer, and store it as a run.

    Args:
        path: The table file.
        word_column: The name of the word column.
        features: The feature columns, or None for all other columns except identifiers.
        output_directory: The directory of the new run.
        seed: The seed of the search.
        overwrite: Whether to replace an existing run.
        settings: The learner's settings.
        categorical: Features whose numbers are category codes.
        encoding: The encoding of the file, if it is not UTF-8.

    Returns:
        The counts of `words`, `senses`, `examples` and rows `skipped` for having no word; the
        `features` used; those that are `numeric`, with their `units`; and the columns that were
        `left_out` automatically.
    """
    settings = (settings or Settings()).model_copy(update={"seed": seed})
    table = read_table(path, [word_column, *(features or ()), *categorical], encoding)
    word_column = table.get_column_name(word_column)
    names = select_features(table, word_column, features)
    words = read_words(table, word_column)
    if not words.values:
        raise InputError(f"{table.source}, column {word_column!r}: no words. Check --word.")
    # An empty cell is an empty slot in a recording, and a missing answer elsewhere.
    rows = np.flatnonzero((words.codes != MISSING) | is_recorded_slot(table, word_column))
    manifest = {
        "table": Path(path).name,
        "word": word_column,
        "features": names,
        "learner": settings.model_dump(),
    }
    with create_run(Path(output_directory), KIND, seed, manifest, overwrite) as run:
        categorical_names = set(map(table.get_column_name, categorical))
        columns, units = {}, {}
        for name in names:
            columns[name], units[name] = read_feature(table, name, words, name in categorical_names)
        words = restore_case_contrasts(table[word_column], words, columns)
        examples = select_rows(columns, rows)
        try:
            lexicon = learn_lexicon(examples, words[rows], settings)
        except InputError as error:
            raise InputError(f"{table.source}: {error}") from None
        informative_lexicon = select_informative_lexicon(lexicon, examples, words[rows], settings)
        if informative_lexicon is None:
            raise InputError(
                f"{table.source}, column {word_column!r}: no feature tells the words apart "
                f"(tried {', '.join(examples)}). Check --word and --features, or add rows."
            )
        lexicon = informative_lexicon
        lexicon_file = LexiconFile(settings=settings, slots={word_column: lexicon})
        save_lexicon_file(run.directory / LEXICON_FILE, lexicon_file)
        units = {name: unit for name, unit in units.items() if unit}
        for name, unit in units.items():
            print_note(f"{name!r} is measured in {unit}.")
        run.write_results(COLUMNS_RESULT, {"units": units, "ranges": compute_ranges(examples)})
    used_names = (word_column, *names)
    return {
        "words": len(lexicon.words),
        "senses": len(lexicon.senses()),
        "examples": len(rows),
        "skipped": len(table) - len(rows),
        "features": names,
        "numeric": [name for name in names if isinstance(columns[name], np.ndarray)],
        "units": units,
        "left_out": [] if features else [name for name in table.names if name not in used_names],
    }


def load_table_lexicons(run: Run) -> Mapping[str, Lexicon]:
    """Load the lexicon of a table run, keyed by the name of its word column."""
    return load_lexicon_file(run.directory / LEXICON_FILE, LexiconFile).slots
