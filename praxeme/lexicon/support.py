"""Deciding whether the training data gives any evidence about a new example."""

from collections.abc import Mapping

import numpy as np

from praxeme.core.notes import print_note
from praxeme.core.seeding import create_rng
from praxeme.core.tables.missing_codes import find_missing_codes
from praxeme.lexicon.examples import (
    MISSING,
    CategoricalColumn,
    Column,
    Examples,
    FloatArray,
    IntArray,
    select_rows,
)
from praxeme.lexicon.lexicon import Lexicon

Ranges = Mapping[str, tuple[float, float]]
"""The minimum and maximum of each numeric feature."""

_MIN_INFORMATIVE_COUNT = 3
_MIN_RELEVANCE = 0.2
_MAX_SAMPLE_SIZE = 2000
_MIN_ENTROPY_FRACTION = 0.65
_SIGNIFICANCE_LEVEL = 0.02


def detect_missing_codes(values: FloatArray, words: CategoricalColumn, name: str) -> list[float]:
    """Return the missing-value codes, such as -99, in the feature `name`, and log each one.

    A code whose rows all have the same word is informative, and counts as a real value.
    """
    codes = []
    for code in find_missing_codes(values.astype(float, copy=False)):
        word_codes = words.codes[values == code]
        if len(word_codes) < _MIN_INFORMATIVE_COUNT or np.ptp(word_codes):
            print_note(f"{code:g} in column {name!r} is read as a missing-value code.")
            codes.append(code)
    return codes


def mask_new_missing_codes(
    values: FloatArray, training_range: tuple[float, float], name: str
) -> FloatArray:
    """Replace with NaN the negative missing-value codes among new `values` of the feature `name`.

    An isolated positive code is far outside `training_range`, so its row gets no word anyway.
    """
    low, high = training_range
    # An end of the range may itself be a code. Interior points keep the range represented.
    reference_values = np.linspace(low, high, 101)
    codes = find_missing_codes(np.concatenate([reference_values, values]))
    codes = [code for code in codes if code < min(low, 0)]
    for code in codes:
        print_note(f"{code:g} in column {name!r} is read as a missing-value code.")
    return np.where(np.isin(values, codes), np.nan, values)


def compute_ranges(examples: Examples) -> dict[str, tuple[float, float]]:
    """Return the range of each numeric feature that has at least one value."""
    return {
        name: (float(np.nanmin(column)), float(np.nanmax(column)))
        for name, column in examples.items()
        if isinstance(column, np.ndarray) and not np.isnan(column).all()
    }


def list_informative_features(lexicon: Lexicon) -> tuple[str, ...]:
    """Return `lexicon.features` or, if empty, the features that many readings restrict.

    In a very small table, redundant features share the posterior and none gets a majority.
    """
    return lexicon.features or tuple(
        name
        for name in lexicon.background
        if any(
            sum(reading.p for reading in sense.readings if name in reading.when) >= _MIN_RELEVANCE
            for sense in lexicon.senses()
        )
    )


def can_distinguish_words(lexicon: Lexicon, examples: Examples, words: CategoricalColumn) -> bool:
    """Return whether `lexicon` predicts its training `words` better than by chance.

    A search also finds patterns in noise. So the gain in log likelihood over the word frequencies
    must be most of the words' entropy or exceed log n per sense, or else a chi-squared test must
    confirm that an informative feature is associated with the words.
    """
    if not (features := list_informative_features(lexicon)):
        return False
    rows = create_rng(0).permutation(len(words))[:_MAX_SAMPLE_SIZE]
    sample = select_rows(examples, rows)
    # Empty slots have the code -1, and are the last answer.
    answers = words[rows].recode_values(lexicon.words).astype(np.intp) % len(lexicon.answers)
    probabilities = lexicon.predict_probabilities(sample, len(rows))[np.arange(len(rows)), answers]
    answer_counts = np.array([lexicon.answer_counts[answer] for answer in lexicon.answers])
    frequencies = answer_counts / len(words)
    entropy = -np.log(frequencies[answers]).sum()
    gain = entropy + np.log(probabilities.clip(min=1e-3 / len(words))).sum()
    if gain > min(_MIN_ENTROPY_FRACTION * entropy, len(lexicon.senses()) * np.log(len(rows))):
        return True
    p_value = min(compute_independence_p_value(sample[name], answers) for name in features)
    return p_value * len(examples) < _SIGNIFICANCE_LEVEL


def find_unsupported_rows(
    lexicon: Lexicon, examples: Examples, row_count: int, ranges: Ranges
) -> dict[int, str]:
    """Map the index of each row about which `lexicon` has no evidence to the reason.

    A row is unsupported if it has no usable value for any informative feature, or if one of
    them lies outside its training range by more than the width of that range. A feature that
    is absent from `ranges` uses the range of the lexicon's background quantiles.
    """
    reasons: dict[int, str] = {}
    has_value = np.zeros(row_count, bool)
    # With a single answer no feature is informative, and any of them can be evidence.
    has_one_answer = len(lexicon.answers) == 1
    features = tuple(lexicon.background) if has_one_answer else list_informative_features(lexicon)
    for name in features:
        column, background = examples.get(name), lexicon.background[name]
        if isinstance(column, CategoricalColumn) and isinstance(background, dict):
            has_value |= column.recode_values(tuple(background)) != MISSING
        elif isinstance(column, np.ndarray) and isinstance(background, tuple):
            has_value |= ~np.isnan(column)
            low, high = ranges.get(name, (background[0], background[-1]))
            is_distant = (column < 2 * low - high) | (column > 2 * high - low)
            reason = f"{name} is far outside the training range, {low:.10g} to {high:.10g}"
            reasons |= dict.fromkeys(np.flatnonzero(is_distant).tolist(), reason)
    reason = (
        f"no usable value for {' or '.join(features)}"
        if features
        else "no feature distinguishes the words"
    )
    return reasons | dict.fromkeys(np.flatnonzero(~has_value).tolist(), reason)


def compute_independence_p_value(column: Column, answers: IntArray) -> float:
    """Return the p-value of a chi-squared test. A numeric `column` is cut into quantiles."""
    from scipy.special import chdtrc

    if isinstance(column, CategoricalColumn):
        codes = column.codes
    else:
        bin_count = int(np.clip(len(column) // 15, 2, 8))
        codes = np.searchsorted(np.sort(column), column) * bin_count // len(column)
    rows, columns = (np.unique(x, return_inverse=True)[1] for x in (codes, answers))
    observed = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(observed, (rows, columns), 1)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(answers)
    degrees_of_freedom = rows.max() * columns.max()
    statistic = ((observed - expected) ** 2 / expected).sum()
    return float(chdtrc(degrees_of_freedom, statistic)) if degrees_of_freedom else 1.0
