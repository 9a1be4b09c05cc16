"""A generative word-alignment model, trained by incremental expectation maximisation."""

import numpy as np

from praxeme.semantics.inventory import SKIP_LABEL
from praxeme.semantics.layout import FloatArray, IntArray
from praxeme.semantics.vocabulary import START_WORD

# Counts are multiples of a power of two, which add exactly, so subtraction leaves no residue.
_COUNT_RESOLUTION = 1024
_PRIOR_SENTENCE_COUNT = 2.0


class AlignmentModel:
    """Expected counts of words with labels, at the same token and in the same sentence.

    Attributes:
        counts: (word, label) counts at the same token. A token has one link and one tag.
        cooccurrences: (word, label) counts of sentences with both. The start word is in every
            sentence, as is the skip label, so their row and column hold the marginals.
    """

    def __init__(self, smoothing: float) -> None:
        self.smoothing = smoothing
        self.counts = np.zeros((0, 0))
        self.cooccurrences = np.zeros((0, 0))
        self._label_totals = np.zeros(0)

    def grow_tables(self, word_count: int, label_count: int) -> None:
        rows, columns = self.counts.shape
        if word_count > rows or label_count > columns:
            extra_rows = word_count * 5 // 4 - rows if word_count > rows else 0
            padding = ((0, extra_rows), (0, label_count - columns))
            self.counts = np.pad(self.counts, padding)
            self.cooccurrences = np.pad(self.cooccurrences, padding)
            self._label_totals = np.pad(self._label_totals, padding[1])

    def count_labels(self, labellings: IntArray, weights: FloatArray) -> FloatArray:
        """Return the (token, label) counts of weighted `labellings`."""
        position_count, label_count = labellings.shape[1], len(self._label_totals)
        cells = labellings + np.arange(position_count) // 2 * label_count
        counts = np.bincount(
            cells.ravel(), np.repeat(weights, position_count), position_count // 2 * label_count
        )
        rounded = np.round(counts * _COUNT_RESOLUTION) / _COUNT_RESOLUTION
        return np.asarray(rounded, np.float64).reshape(-1, label_count)

    def add_counts(self, words: IntArray, counts: FloatArray, sign: int) -> None:
        """Add or subtract the (token, label) `counts` of one sentence."""
        totals, weight = counts.sum(axis=0), counts[0].sum() / 2
        np.add.at(self.counts[:, : len(totals)], words, sign * counts)
        self._label_totals[: len(totals)] += sign * totals
        occurrences = np.minimum(totals, weight)
        occurrences[SKIP_LABEL] = weight
        self.cooccurrences[np.unique(words), : len(totals)] += sign * occurrences

    def compute_scores(self, words: IntArray) -> FloatArray:
        """Return (token, label) log P(word | label) / P(word), smoothed towards 0."""
        counts = self.counts[words]
        frequencies = (counts.sum(axis=1, keepdims=True) + 2) / (
            self._label_totals.sum() + 2 * self.smoothing
        )
        ratios = (counts / frequencies + self.smoothing) / (self._label_totals + self.smoothing)
        return np.asarray(np.log(ratios))

    def compute_log_odds_ratios(self, words: IntArray) -> FloatArray:
        """Return how much each word's presence in a sentence raises each label's log odds."""
        with_word, overall = self.cooccurrences[words], self.cooccurrences[START_WORD]
        base_rates = (overall + 0.1) / (overall[SKIP_LABEL] + 1)

        def compute_log_odds(counts: FloatArray) -> FloatArray:
            sentence_counts = counts[:, [SKIP_LABEL]] + _PRIOR_SENTENCE_COUNT
            rates = (counts + _PRIOR_SENTENCE_COUNT * base_rates) / sentence_counts
            return np.asarray(np.log(rates / (1 - rates)))

        return compute_log_odds(with_word) - compute_log_odds(overall - with_word)
