"""Greedy model merging: start with one sense per example, and repeatedly apply the best merge.

Merging scores thousands of pairs, so each sense is scored independently. A sense with n examples,
whose box covers c examples of any word, has the marginal likelihood

    ∫ θ^n exp(-θ c) Gamma(θ; a, a) dθ.

This is the Poisson form of the lexicon's likelihood (see `posterior`) when one sense applies to
each example. A feature that is redundant with another leaves c unchanged, and so gains nothing.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import lgamma, log
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from praxeme.lexicon.examples import MISSING, BoolArray, FloatArray, IntArray
from praxeme.lexicon.prior import ConditionPrior

WEIGHT_SHAPE = 2.0
"""The shape and rate, a, of the gamma prior on a sense's weight during merging."""
COVERAGE_PENALTY = 20.0
"""The cost, in nats, of covering all examples. It approximates the prior's overlap costs."""

_PAIR_BATCH_SIZE = 512

Summaries = NDArray[Any]


class ClusterScorer(Protocol):
    """Scores clusters of examples as senses, from a mergeable summary of each cluster."""

    def summarize_rows(self, rows: IntArray) -> Summaries:
        """Return the summary of each single example, along the first axis."""

    def merge_summaries(self, first: Summaries, second: Summaries) -> Summaries:
        """Return the summaries of the pairwise merged clusters."""

    def score_summaries(
        self, summaries: Summaries, counts: IntArray
    ) -> tuple[FloatArray, BoolArray]:
        """Return each cluster's term of the log posterior, and the mask of its relevant axes."""


@dataclass(frozen=True)
class Cluster:
    """The examples of one sense, and the mask of its relevant axes."""

    rows: tuple[int, ...]
    relevant: BoolArray


@dataclass(frozen=True)
class Merge:
    """Two clusters, their union, and the increase in the log posterior."""

    parts: tuple[Cluster, Cluster]
    merged: Cluster
    gain: float


class CoverageScorer:
    """Scores a cluster by its best bounding box, found by greedy forward selection of axes.

    A summary has two bitsets per axis: the examples that the cluster's values admit, and those
    values.
    """

    def __init__(self, prior: ConditionPrior, codes: IntArray, penalty: float) -> None:
        self._space, self._codes = prior.space, codes
        self._all_rows = _pack_bits(np.ones(codes.shape[1], bool))
        self._max_axis_size = int(prior.space.sizes.max(initial=1))
        self._base_score = float(prior.log_unrestricted[0]) - penalty
        self._log_odds = prior.compute_log_odds(np.arange(self._max_axis_size + 1)[None])

    def summarize_rows(self, rows: IntArray) -> Summaries:
        """See `ClusterScorer`."""
        values = np.arange(self._max_axis_size)
        length = len(self._all_rows) + len(_pack_bits(values > 0))
        summaries = np.empty((len(rows), len(self._codes), length), np.uint64)
        for index, (axis, codes) in enumerate(zip(self._space.axes, self._codes, strict=True)):
            row_codes = codes[rows, None]
            admitted = codes == row_codes if axis.kind == "set" else codes <= row_codes
            admitted |= codes == MISSING
            summaries[:, index] = np.hstack([_pack_bits(admitted), _pack_bits(values == row_codes)])
        return summaries

    def merge_summaries(self, first: Summaries, second: Summaries) -> Summaries:
        """See `ClusterScorer`."""
        return np.asarray(first | second)

    def score_summaries(
        self, summaries: Summaries, counts: IntArray
    ) -> tuple[FloatArray, BoolArray]:
        """See `ClusterScorer`."""
        admitted, values = np.split(summaries, [len(self._all_rows)], axis=2)
        value_counts, axis_count = _count_bits(values), len(self._log_odds)
        log_odds = self._log_odds[np.arange(axis_count), value_counts]
        log_odds = np.where(value_counts, log_odds, -np.inf)
        shapes = counts + WEIGHT_SHAPE
        covered = np.tile(self._all_rows, (len(counts), 1))
        best_scores = self._score_coverage(shapes, np.array(self._codes.shape[1]))
        log_priors = np.zeros(len(counts))
        relevant = np.zeros(log_odds.shape, bool)
        active = np.arange(len(counts) if axis_count else 0)
        while len(active):
            covered_counts = _count_bits(admitted[active] & covered[active, None])
            scores = log_odds[active] + self._score_coverage(shapes[active, None], covered_counts)
            axes, new_scores = scores.argmax(axis=1), scores.max(axis=1) + log_priors[active]
            is_improved = new_scores > best_scores[active]
            active, axes = active[is_improved], axes[is_improved]
            best_scores[active] = new_scores[is_improved]
            log_priors[active] += log_odds[active, axes]
            covered[active] &= admitted[active, axes]
            relevant[active, axes] = True
            log_odds[active, axes] = -np.inf
        constant = self._base_score + WEIGHT_SHAPE * log(WEIGHT_SHAPE) - lgamma(WEIGHT_SHAPE)
        return best_scores + np.fromiter(map(lgamma, shapes.tolist()), float) + constant, relevant

    def _score_coverage(self, shapes: FloatArray, covered_counts: IntArray) -> FloatArray:
        penalty = COVERAGE_PENALTY / max(self._codes.shape[1], 200)
        return np.asarray(
            -shapes * np.log(WEIGHT_SHAPE + covered_counts) - penalty * covered_counts
        )


def merge_examples(
    scorer: ClusterScorer, rows_by_word: Sequence[IntArray], target_count: int | None = None
) -> tuple[list[Cluster], list[Merge]]:
    """Merge each word's examples while the posterior increases, or down to `target_count` senses.

    Args:
        scorer: The scoring function of a sense.
        rows_by_word: The example indices of each word.
        target_count: The final number of senses, summed over all words.

    Returns:
        The final clusters, and the merges that produced them, in order.
    """
    initial_states = [_create_singletons(scorer, rows) for rows in rows_by_word]
    clusters = {
        cluster.rows: cluster for singletons, _, _ in initial_states for cluster in singletons
    }
    # A merge changes only its own word's scores, so the words' sequences can be interleaved.
    sequences = [_generate_merges(scorer, *state) for state in initial_states]
    history = []
    for merge in heapq.merge(*sequences, key=lambda merge: -merge.gain):
        if merge.gain <= 0 if target_count is None else len(clusters) <= target_count:
            break
        for part in merge.parts:
            del clusters[part.rows]
        clusters[merge.merged.rows] = merge.merged
        history.append(merge)
    return list(clusters.values()), history


def _create_singletons(
    scorer: ClusterScorer, rows: IntArray
) -> tuple[list[Cluster], Summaries, FloatArray]:
    summaries = scorer.summarize_rows(rows)
    scores, relevant = scorer.score_summaries(summaries, np.ones(len(rows), int))
    clusters = [Cluster((row,), axes) for row, axes in zip(rows.tolist(), relevant, strict=True)]
    return clusters, summaries, scores


def _generate_merges(
    scorer: ClusterScorer, clusters: list[Cluster], summaries: Summaries, scores: FloatArray
) -> Iterator[Merge]:
    """Yield the greedy sequence of one word's merges, down to a single cluster."""
    size = len(clusters)
    counts = np.ones(size, int)
    gains = np.full((size, size), -np.inf)
    relevant = np.zeros((size, size, len(clusters[0].relevant)), bool)

    def score_pairs(first_indices: IntArray, second_indices: IntArray) -> None:
        for start in range(0, len(first_indices), _PAIR_BATCH_SIZE):
            batch = slice(start, start + _PAIR_BATCH_SIZE)
            first, second = first_indices[batch], second_indices[batch]
            merged = scorer.merge_summaries(summaries[first], summaries[second])
            merged_scores, relevant[first, second] = scorer.score_summaries(
                merged, counts[first] + counts[second]
            )
            gains[first, second] = merged_scores - scores[first] - scores[second]

    score_pairs(*np.triu_indices(size, 1))
    for _ in range(size - 1):
        target, source = divmod(int(gains.argmax()), size)
        gain, parts = float(gains[target, source]), (clusters[target], clusters[source])
        clusters[target] = Cluster(parts[0].rows + parts[1].rows, relevant[target, source].copy())
        yield Merge(parts, clusters[target], gain)
        summaries[target] = scorer.merge_summaries(summaries[target], summaries[source])
        scores[target] += scores[source] + gain
        counts[target], counts[source] = counts[target] + counts[source], 0
        gains[[target, source]] = gains[:, [target, source]] = -np.inf
        others = np.flatnonzero((counts > 0) & (np.arange(size) != target))
        score_pairs(np.full(len(others), target), others)


def _pack_bits(bits: BoolArray) -> NDArray[np.uint64]:
    packed = np.packbits(bits, axis=-1)
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def _count_bits(bits: NDArray[np.uint64]) -> IntArray:
    return np.asarray(np.bitwise_count(bits).sum(axis=-1, dtype=np.int32))
