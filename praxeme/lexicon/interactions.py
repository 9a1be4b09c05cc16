"""Learning words that only a combination of features distinguishes, as in exclusive or.

The prior penalizes every sense and condition, so below about 30 rows the most probable lexicon
for such words has no conditions at all, even if the table has no exception.
"""

from itertools import chain, combinations, islice

import numpy as np

from praxeme.core.seeding import create_rng
from praxeme.lexicon.examples import CategoricalColumn, Examples, IntArray
from praxeme.lexicon.learning import create_builder
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.posterior import LexiconPosterior
from praxeme.lexicon.readings import sample_readings
from praxeme.lexicon.settings import Settings
from praxeme.lexicon.support import can_distinguish_words, compute_independence_p_value

_MAX_ROW_COUNT = 2000
_MAX_LEVEL_COUNT = 6
_MAX_COMBINATION_COUNT = 500
_SIGNIFICANCE_LEVEL = 0.05


def select_informative_lexicon(
    lexicon: Lexicon, examples: Examples, words: CategoricalColumn, settings: Settings
) -> Lexicon | None:
    """Return a lexicon that predicts `words` better than chance, or None if none is found.

    That is `lexicon` itself if possible. Otherwise it has a sense for each combination of the
    values of two or three features.
    """
    if len(lexicon.answers) == 1 or can_distinguish_words(lexicon, examples, words):
        return lexicon
    if settings.algorithm != "default" or settings.target_senses or len(words) > _MAX_ROW_COUNT:
        return None
    if (interaction := _find_interaction(examples, words)) is None:
        return None
    lexicon = _build_cell_lexicon(examples, words, *interaction, settings)
    return lexicon if can_distinguish_words(lexicon, examples, words) else None


def _find_interaction(
    examples: Examples, words: CategoricalColumn
) -> tuple[tuple[str, ...], IntArray] | None:
    """Return the features whose joint values are associated with `words`, and each row's cell."""
    codes_by_name = {}
    for name, column in examples.items():
        values = column.codes if isinstance(column, CategoricalColumn) else column
        levels, codes = np.unique(values, return_inverse=True)
        if 1 < len(levels) <= _MAX_LEVEL_COUNT:
            codes_by_name[name] = codes
    groups = chain(combinations(codes_by_name, 2), combinations(codes_by_name, 3))
    candidates = []
    for names in islice(groups, _MAX_COMBINATION_COUNT):
        shape = (_MAX_LEVEL_COUNT,) * len(names)
        cells = np.ravel_multi_index([codes_by_name[name] for name in names], shape)
        column = CategoricalColumn.from_cells(list(map(str, cells.tolist())))
        candidates.append((compute_independence_p_value(column, words.codes), names, cells))
    if not candidates:
        return None
    p_value, names, cells = min(candidates, key=lambda candidate: candidate[0])
    return (names, cells) if p_value * len(candidates) < _SIGNIFICANCE_LEVEL else None


def _build_cell_lexicon(
    examples: Examples,
    words: CategoricalColumn,
    features: tuple[str, ...],
    cells: IntArray,
    settings: Settings,
) -> Lexicon:
    """Create a sense for the modal word of each cell, and for the modal cell of each word."""
    builder = create_builder(examples, words)
    data = builder.data
    counts = np.zeros((cells.max() + 1, data.word_count + 1), int)
    np.add.at(counts, (cells, data.labels), 1)
    pairs = {(int(cell), int(counts[cell].argmax())) for cell in np.unique(cells)}
    pairs |= {(int(counts[:, word].argmax()), word) for word in range(data.word_count)}
    relevant = np.array([axis.feature in features for axis in data.space.axes])
    senses = [
        data.create_hypothesis(
            word, data.space.compute_bounding_box(data.codes[:, cells == cell], relevant)
        )
        for cell, word in sorted(pairs)
        if word < data.word_count  # An empty slot has no sense.
    ]
    posterior = LexiconPosterior(data, senses, settings.sense_penalty)
    posterior.tune_parameters()
    readings = list(sample_readings(posterior, 1, create_rng(settings.seed)))
    return builder.build_sharp_lexicon(posterior, posterior, readings, [])
