"""Bailey's original algorithm, as a baseline.

A sense is a smoothed probability distribution over the values of every feature. The likelihood is
of each example's features given its word, with senses weighted by frequency, and the prior has a
penalty per sense. There is no negative evidence from other words, correlated features are counted
repeatedly, and label noise is not modelled.
"""

import numpy as np

from praxeme.lexicon.builder import LexiconBuilder
from praxeme.lexicon.examples import BoolArray, FloatArray, IntArray, select_rows
from praxeme.lexicon.grading import MAX_GRADED_FEATURES, estimate_prototypes, list_gradable_features
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.merging import Summaries, merge_examples
from praxeme.lexicon.posterior import TrainingSet
from praxeme.lexicon.search import MAX_INITIAL_SENSES_WITHOUT_REVISION, create_merge_step
from praxeme.lexicon.senses import EMPTY, Sense, round_significant
from praxeme.lexicon.settings import Settings

FEATURE_PENALTY = 0.8
"""The prior cost of a sense per feature, in nats, in addition to the fixed penalty."""
PSEUDO_COUNT = 1.0
"""The smoothing count, divided evenly among each feature's values."""


def learn_plain_lexicon(
    builder: LexiconBuilder, settings: Settings, rng: np.random.Generator
) -> Lexicon:
    """Merge on the categorical features, then estimate each sense's numeric prototype."""
    data, examples = builder.data, builder.examples
    order = rng.permutation(len(data))
    scorer = PlainScorer(data, settings.sense_penalty)
    groups = [group[:MAX_INITIAL_SENSES_WITHOUT_REVISION] for group in data.group_by_word(order)]
    clusters, merges = merge_examples(scorer, groups, settings.target_senses)
    members = [np.array(cluster.rows) for cluster in clusters]
    names = list_gradable_features(data.space, examples)[:MAX_GRADED_FEATURES]
    prototypes = estimate_prototypes(examples, names, members) if names else [None] * len(members)
    senses = [
        Sense(
            word=builder.words[data.labels[rows[0]]],
            count=len(rows),
            distributions=scorer.estimate_distributions(rows),
            prototype=prototype,
        )
        for rows, prototype in zip(members, prototypes, strict=True)
    ]
    senses = builder.rescale_counts(senses, [len(rows) for rows in members])
    # The threshold for filling the slot is calibrated to the observed frequency of empty slots.
    rows = order[:2000]
    lexicon = builder.build_lexicon(senses)
    applicability, _ = lexicon.evaluate_senses(select_rows(examples, rows), len(rows))
    empty_fraction = builder.answer_counts.get(EMPTY, 0) / len(data)
    threshold = np.quantile(applicability.max(axis=0), empty_fraction)
    history = [create_merge_step(merge, data, builder.words) for merge in merges]
    return builder.build_lexicon(senses, history, float(threshold) + 1e-30)


class PlainScorer:
    """Scores a cluster by the likelihood of its examples. A summary holds each value's count."""

    def __init__(self, data: TrainingSet, penalty: float) -> None:
        self._data, self._penalty = data, penalty

    def summarize_rows(self, rows: IntArray) -> Summaries:
        """See `ClusterScorer`."""
        space = self._data.space
        counts = np.zeros((len(rows), space.width))
        for axis, codes in zip(space.axes, self._data.codes[:, rows], strict=True):
            counts[:, axis.full_slice][np.arange(len(rows)), codes] = 1
        return counts

    def merge_summaries(self, first: Summaries, second: Summaries) -> Summaries:
        """See `ClusterScorer`."""
        return np.asarray(first + second)

    def score_summaries(
        self, summaries: Summaries, counts: IntArray
    ) -> tuple[FloatArray, BoolArray]:
        """See `ClusterScorer`."""
        axes = self._data.space.axes
        scores = counts * np.log(counts) - self._penalty
        for axis in (axis for axis in axes if axis.kind == "set"):
            value_counts = summaries[:, axis.value_slice]
            log_likelihoods = (value_counts * np.log(_smooth_counts(value_counts))).sum(axis=1)
            scores += log_likelihoods - FEATURE_PENALTY
        return scores, np.ones((len(counts), len(axes)), bool)

    def estimate_distributions(self, rows: IntArray) -> dict[str, dict[str, float]]:
        """Return the smoothed distribution of each categorical feature over `rows`."""
        counts = self.summarize_rows(rows).sum(axis=0)
        distributions = {}
        for axis in (axis for axis in self._data.space.axes if axis.kind == "set"):
            probabilities = map(round_significant, _smooth_counts(counts[axis.value_slice]))
            distributions[axis.feature] = dict(zip(axis.values, probabilities, strict=True))
        return distributions


def _smooth_counts(counts: FloatArray) -> FloatArray:
    """Convert `counts` to probabilities along the last axis, with additive smoothing."""
    smoothed = counts + PSEUDO_COUNT / counts.shape[-1]
    return np.asarray(smoothed / smoothed.sum(axis=-1, keepdims=True))
