"""The posterior of one slot's lexicon.

A speaker chooses among the senses that apply to an example x in proportion to their weights θ,
leaves the slot empty with weight θ₀, and with probability ε produces a random answer (a *slip*):

    P(w | x) = (1 - ε) Σ{θ of w's senses that apply} / (θ₀ + Σ{θ of all that apply}) + ε q(w).

The likelihood is of the word given the example, so each example is evidence against every sense
that covers it but belongs to another word. The prior has a fixed penalty per sense, a term for its
conditions and weight (see `prior`), and a penalty for each overlap with another word's sense.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from praxeme.lexicon.examples import BoolArray, FloatArray, IntArray
from praxeme.lexicon.prior import ConditionPrior, compute_log_weight_prior, compute_statistics
from praxeme.lexicon.space import ConditionSpace

OVERLAP_SCALE = 0.7
"""Two senses that share k of n examples cost c log(1 + k / c) nats, where c is this times √n.

The penalty grows faster than the cost of conditions, but slower than the evidence for an overlap.
"""
OVERLAP_PENALTY = 2.5
"""The additional cost, in nats, if senses of two words share at least one example."""
HALF_STRENGTH_AMBIGUITY = 0.25
"""The fraction of choices lost to overlapping words at which the overlap costs are halved."""
INITIAL_SLIP_RATE = 0.025
SLIP_SHRINKAGE_COUNT = 4
"""Many tutors have no noise, so slip counts of about this size or less are shrunk toward zero."""
MIN_SILENCE_WEIGHT = 1e-3
"""The weight θ₀ of a slot that is empty only where no sense applies."""

_SILENCE_WEIGHTS = np.geomspace(MIN_SILENCE_WEIGHT, 30, 10)
_WEIGHT_FACTORS = 2.0 ** np.array([0, -0.1, 0.1, -0.4, 0.4, -1, 1, -3])


@dataclass(frozen=True)
class TrainingSet:
    """Encoded examples and their labels.

    Attributes:
        space: The hypothesis space.
        codes: The examples' codes, with the shape (axes, examples).
        labels: The index of each example's word, or `word_count` for an empty slot.
        word_count: The number of words.
    """

    space: ConditionSpace
    codes: IntArray
    labels: IntArray
    word_count: int

    def __len__(self) -> int:
        return len(self.labels)

    def select_rows(self, rows: IntArray) -> "TrainingSet":
        """Return the subset of examples at `rows`."""
        return replace(self, codes=self.codes.take(rows, axis=1), labels=self.labels[rows])

    def create_hypothesis(self, word: int, box: BoolArray, weight: float = 1.0) -> "Hypothesis":
        """Create a sense of `word` with the conditions `box`, and find the examples it covers."""
        rows = self.space.find_covered_rows(box, self.codes)
        positive_rows = rows[self.labels[rows] == word]
        statistics = compute_statistics(self.space, box[:, None])
        return Hypothesis(word, box, weight, rows, positive_rows, statistics)

    def group_by_word(self, rows: IntArray) -> list[IntArray]:
        """Split `rows` into one array per word, preserving order and dropping empty slots."""
        rows = rows[self.labels[rows] < self.word_count]
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        groups = np.split(rows, np.flatnonzero(np.diff(self.labels[rows])) + 1)
        return [group for group in groups if len(group)]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A sense during the search.

    Attributes:
        word: The index of its word.
        box: Its conditions.
        weight: Its weight θ.
        rows: The examples that it covers.
        positive_rows: The covered examples that are labelled with `word`.
        statistics: Its contribution to the prior's sufficient statistics.
    """

    word: int
    box: BoolArray
    weight: float
    rows: IntArray
    positive_rows: IntArray
    statistics: FloatArray

    def count_overlaps(self, others: Iterable["Hypothesis"]) -> IntArray:
        """Count the examples shared with each of `others`; 0 for a sense of the same word."""
        bitset = self._row_bitset
        return np.array(
            [(bitset & s._row_bitset).bit_count() if s.word != self.word else 0 for s in others],
            int,
        )

    @cached_property
    def _row_bitset(self) -> int:
        is_covered = np.zeros(self.rows.max(initial=0) + 1, bool)
        is_covered[self.rows] = True
        return int.from_bytes(np.packbits(is_covered, bitorder="little").tobytes(), "little")


class LexiconPosterior:
    """The current senses of a search, and the effect of a change on their log posterior.

    Attributes:
        label_weights: For each example, the summed weight of the covering senses of its word.
        total_weights: For each example, the summed weight of all covering senses. Both arrays
            include the silence weight where it applies.
        silence_weight: The weight θ₀ of the empty slot.
        slip_probabilities: ε q(w) for each word, and last for the empty slot.
        overlap_strength: The multiplier of the overlap costs, from 0 to 1.
    """

    def __init__(self, data: TrainingSet, senses: Iterable[Hypothesis], penalty: float) -> None:
        self.data, self.penalty = data, penalty
        self.senses = list(senses)
        self._is_empty = data.labels == data.word_count
        self._is_observed = np.bincount(data.labels, minlength=data.word_count + 1) > 0
        self.silence_weight = MIN_SILENCE_WEIGHT if self._is_empty.any() else 1e-6
        self.slip_probabilities = INITIAL_SLIP_RATE / data.word_count * self._is_observed
        self.label_weights = self.silence_weight * self._is_empty
        self.total_weights = np.full(len(data), self.silence_weight)
        for sense in self.senses:
            _add_weight(self.label_weights, self.total_weights, sense, sense.weight)
        zeros = np.zeros((4, len(data.codes), 1))
        self._statistics = sum((sense.statistics for sense in self.senses), zeros)
        self._score_cache: dict[tuple[Hypothesis, ...], float] = {}
        self.overlap_strength = 1.0
        self._overlap_scale = OVERLAP_SCALE * max(200, len(data)) ** 0.5

    def compute_likelihoods(self) -> FloatArray:
        """Return the probability of each example's label."""
        return self._compute_likelihoods(self.label_weights, self.total_weights)

    def compute_intended_probabilities(self) -> FloatArray:
        """Return the probability that each example's label is not a slip."""
        slip_probabilities = self.slip_probabilities[self.data.labels]
        return np.asarray(1 - slip_probabilities / self.compute_likelihoods())

    def sum_statistics(self, excluded: Iterable[Hypothesis] = ()) -> FloatArray:
        """Return the prior's sufficient statistics over all senses except `excluded`."""
        return np.asarray(self._statistics - sum(sense.statistics for sense in excluded))

    def compute_gain(self, old: Sequence[Hypothesis], new: Sequence[Hypothesis]) -> float:
        """Return the increase in the log posterior if the senses `new` replaced `old`."""
        key = tuple(old)
        if key not in self._score_cache:
            self._score_cache[key] = self._score_replacement(old, old)
        return self._score_replacement(old, new) - self._score_cache[key]

    def compute_weights(
        self, old: Sequence[Hypothesis], new: Sequence[Hypothesis] = ()
    ) -> tuple[FloatArray, FloatArray]:
        """Return `label_weights` and `total_weights` as they would be if `new` replaced `old`."""
        label_weights, total_weights = self.label_weights.copy(), self.total_weights.copy()
        for sign, senses in ((-1, old), (1, new)):
            for sense in senses:
                _add_weight(label_weights, total_weights, sense, sign * sense.weight)
        return label_weights.clip(min=0), total_weights

    def linearize_overlap_costs(self, word: int, old: Sequence[Hypothesis]) -> FloatArray:
        """Return the average overlap cost to a sense of `word` of covering each example.

        Returns:
            Two rows: the costs at the current overlaps of `old`, and at an overlap of one example.
        """
        others = [sense for sense in self.senses if sense.word != word]
        overlaps = sum((sense.count_overlaps(others) for sense in old), np.zeros(len(others), int))
        sizes = [len(other.rows) for other in others]
        rows = np.concatenate([np.empty(0, int), *(other.rows for other in others)])
        slopes = (
            self._compute_overlap_costs(counts) / counts
            for counts in (overlaps.clip(min=1), np.ones_like(overlaps))
        )
        return np.array([np.bincount(rows, s.repeat(sizes), len(self.data)) for s in slopes])

    def replace_senses(self, old: Sequence[Hypothesis], new: Sequence[Hypothesis]) -> None:
        """Replace the senses `old` with `new`."""
        self.label_weights, self.total_weights = self.compute_weights(old, new)
        self._score_cache.clear()
        self._statistics = self.sum_statistics(old) + sum(sense.statistics for sense in new)
        self.senses = [sense for sense in self.senses if sense not in old] + list(new)

    def tune_parameters(self) -> None:
        """Re-estimate the weights, the slip probabilities and the overlap strength."""
        self._score_cache.clear()
        self._tune_silence_weight()
        self._tune_slip_probabilities()
        self.senses = [self._tune_weight(sense) for sense in self.senses]
        self._tune_slip_probabilities()
        lost_fractions = 1 - self.label_weights / self.total_weights
        ambiguity = (self.compute_intended_probabilities() * lost_fractions).mean()
        # With few examples, an overlap may only mean that no contrast has been found yet.
        ambiguity *= min(1, len(self.data) / 150) ** 2
        self.overlap_strength = 1 / (1 + float(ambiguity / HALF_STRENGTH_AMBIGUITY) ** 3)

    def _compute_likelihoods(
        self,
        label_weights: FloatArray,
        total_weights: FloatArray,
        rows: IntArray | slice = slice(None),
    ) -> FloatArray:
        slips = self.slip_probabilities
        return np.asarray(
            (1 - slips.sum()) * label_weights / total_weights + slips[self.data.labels[rows]]
        )

    def _score_replacement(self, old: Sequence[Hypothesis], new: Sequence[Hypothesis]) -> float:
        """Return the log posterior if `new` replaced `old`, without the other senses' prior."""
        score = np.log(self._compute_likelihoods(*self.compute_weights(old, new))).sum()
        others = [sense for sense in self.senses if sense not in old]
        statistics = self.sum_statistics(old)
        for sense in new:
            prior = ConditionPrior.from_statistics(self.data.space, statistics)
            log_prior = prior.compute_log_probability(sense.box[:, None])[0]
            score += log_prior + compute_log_weight_prior(sense.weight)
            score -= self.penalty + self._compute_overlap_costs(sense.count_overlaps(others)).sum()
            others.append(sense)
            statistics = statistics + sense.statistics
        return float(score)

    def _compute_overlap_costs(self, overlaps: IntArray) -> FloatArray:
        scale = self._overlap_scale
        costs = OVERLAP_PENALTY * (overlaps > 0) + scale * np.log1p(overlaps / scale)
        return np.asarray(self.overlap_strength * costs)

    def _tune_weight(self, sense: Hypothesis) -> Hypothesis:
        # A strided sample suffices to estimate the weight of a large sense.
        stride = 1 + len(sense.rows) // 20_000
        rows = sense.rows[::stride]
        deltas = sense.weight * (_WEIGHT_FACTORS[:, None] - 1)
        label_weights = self.label_weights[rows] + deltas * (self.data.labels[rows] == sense.word)
        total_weights = self.total_weights[rows] + deltas
        likelihoods = self._compute_likelihoods(label_weights, total_weights, rows)
        scores = np.log(likelihoods).sum(axis=1) * stride
        scores += compute_log_weight_prior(sense.weight * _WEIGHT_FACTORS)
        delta = deltas[scores.argmax(), 0]
        _add_weight(self.label_weights, self.total_weights, sense, delta)
        return replace(sense, weight=float(sense.weight + delta))

    def _tune_silence_weight(self) -> None:
        if not self._is_empty.any():
            return

        def score_delta(delta: float) -> float:
            weights = self.label_weights + delta * self._is_empty, self.total_weights + delta
            return float(np.log(self._compute_likelihoods(*weights)).sum())

        delta = max(_SILENCE_WEIGHTS - self.silence_weight, key=score_delta)
        self.label_weights += delta * self._is_empty
        self.total_weights += delta
        self.silence_weight += delta

    def _tune_slip_probabilities(self) -> None:
        for _ in range(2):
            responsibilities = 1 - self.compute_intended_probabilities()
            counts = np.bincount(self.data.labels, responsibilities, len(self.slip_probabilities))
            total = counts.sum()
            shrunk_total = total * (total / (total + SLIP_SHRINKAGE_COUNT)) ** 2
            rate = (shrunk_total + 0.01) / (len(self.data) + 20)
            smoothed_counts = counts + 3.0 * self._is_observed
            self.slip_probabilities = rate * smoothed_counts / smoothed_counts.sum()


def _add_weight(
    label_weights: FloatArray, total_weights: FloatArray, sense: Hypothesis, weight: float
) -> None:
    label_weights[sense.positive_rows] += weight
    total_weights[sense.rows] += weight
