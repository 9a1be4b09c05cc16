import numpy as np
import pytest

from praxeme.lexicon import Settings, learn_lexicon
from praxeme.lexicon.examples import CategoricalColumn, encode_records

FEATURE_VALUES = {
    "schema": ["slide", "depress", "touch", "lift"],
    "force": ["low", "medium", "high"],
    "hand": ["palm", "index"],
    "duration": ["short", "medium", "long"],
    "colour": ["red", "green", "blue"],
}


def get_true_word(row):
    if row["schema"] == "touch":
        return "touch" if row["force"] != "high" else "slap" if row["hand"] == "palm" else "poke"
    if row["schema"] == "slide":
        return "shove" if row["force"] == "high" else "push"
    return "lift" if row["schema"] == "lift" else "push" if row["hand"] == "index" else "press"


@pytest.fixture
def sample_examples():
    """Sample rows and their words from a small language in which "push" has two senses."""

    def sample_rows(row_count, seed=0):
        rng = np.random.default_rng(seed)
        columns = [rng.choice(values, row_count).tolist() for values in FEATURE_VALUES.values()]
        rows = [
            dict(zip(FEATURE_VALUES, cells, strict=True)) for cells in zip(*columns, strict=True)
        ]
        return rows, [get_true_word(row) for row in rows]

    return sample_rows


@pytest.fixture
def fit_lexicon():
    """Learn a lexicon from a list of rows and their words."""

    def fit_rows(rows, words, **settings):
        labels = CategoricalColumn.from_cells(words)
        return learn_lexicon(encode_records(rows, rows[0]), labels, Settings(**settings))

    return fit_rows
