"""The span guide: a classifier that scores each span of a sentence for each phrase label.

A fragment is independent of its context. The guide conditions on the words around a span's
boundaries, which fragments from a small treebank rarely cover.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from praxeme.grammar.arrays import FloatArray, IntArray, to_int32
from praxeme.grammar.binarize import is_partial
from praxeme.grammar.classifier import Classifier
from praxeme.grammar.rules import NONE, Rules
from praxeme.grammar.tagger import Tagger
from praxeme.grammar.trees import Tree

HIDDEN_SIZE, EPOCHS, DROPOUT = 64, 5, 0.2
ODDS_EXPONENT = 0.35
"""The exponent on the guide's odds, below 1 because they overlap with the fragments' evidence."""

NEGATIVE_SAMPLES_PER_WORD = 6
"""The expected number of non-constituent spans that are sampled per training word."""

_START_FEATURE_COLUMNS, _END_FEATURE_COLUMNS = (1, 2, 3, 5, 6, 7), (5, 6, 7, 16, 17, 18)
"""The tagger's word, shape and suffix features on both sides of a span's start and end."""

_WIDTH_BINS = (2, 3, 4, 5, 6, 8, 11, 15, 20, 30)
_FREQUENT_TAG_COUNT = 20
"""The number of most frequent tags whose occurrences inside a span are features."""


@dataclass(frozen=True, eq=False)
class SpanGuide:
    """A classifier of spans. Its classes are `Rules.phrase_classes`."""

    extractor: "SpanFeatureExtractor"
    classifier: Classifier

    @staticmethod
    def fit(
        trees: Sequence[Tree], rules: Rules, tagger: Tagger, rng: np.random.Generator
    ) -> "SpanGuide":
        """Train on binarised trees."""
        features, classes = [], []
        extractor = SpanFeatureExtractor(rules, tagger)
        for tree in trees:
            length = len(words := tree.words)
            targets = np.zeros((length + 1, length + 1), np.int32)
            for node, first, last in tree.spans():
                if len(node.children) == 2 and not is_partial(node.label):
                    targets[first, last] = rules.phrase_classes[rules.symbol_ids[node.label]]
            start, end = np.triu_indices(length + 1, 2)
            is_sampled = (targets[start, end] > 0) | (
                rng.random(len(start)) < 2 * NEGATIVE_SAMPLES_PER_WORD / length
            )
            features.append(extractor(words, start[is_sampled], end[is_sampled]))
            classes.append(targets[start[is_sampled], end[is_sampled]])
        shape = (extractor.feature_count, HIDDEN_SIZE, int(rules.phrase_classes.max()) + 1)
        table, targets = np.concatenate(features), np.concatenate(classes)
        return SpanGuide(extractor, Classifier.fit(table, targets, shape, rng, EPOCHS, DROPOUT))

    def compute_cues(self, words: Sequence[str]) -> FloatArray:
        """Return log weights indexed by start, end and phrase class."""
        start, end = np.triu_indices(len(words) + 1, 2)
        log_probabilities = self.classifier.predict_log_probabilities(
            self.extractor(words, start, end)
        )
        cues = np.zeros((len(words) + 1, len(words) + 1, log_probabilities.shape[1]))
        cues[start, end, 1:] = ODDS_EXPONENT * (log_probabilities[:, 1:] - log_probabilities[:, :1])
        return cues


class SpanFeatureExtractor:
    """Encodes spans by the words and predicted tags at their boundaries and inside them."""

    def __init__(self, rules: Rules, tagger: Tagger) -> None:
        self.tagger = tagger
        labels = rules.label_ids[rules.parent[rules.unknown_word_rules]]
        self.tag_classes = np.unique(labels, return_inverse=True)[1]
        self.tag_count = int(self.tag_classes.max()) + 2
        counts = np.bincount(
            rules.label_ids[rules.parent], rules.counts * (rules.table[:, 3] != NONE)
        )
        self.frequent_tags = np.argsort(-counts[np.unique(labels)], kind="stable")[
            :_FREQUENT_TAG_COUNT
        ]
        self.group_sizes = (
            [len(tagger.features)] * 2
            + [self.tag_count] * 8
            + [len(_WIDTH_BINS) + 1] * 2
            + [2] * len(self.frequent_tags)
        )
        self.feature_count = sum(self.group_sizes)

    def __call__(self, words: Sequence[str], start: Any, end: Any) -> IntArray:
        rows = self.tagger.extract_features(words)
        predicted_tags = self.tag_classes[
            self.tagger.classifier.predict_log_probabilities(rows).argmax(axis=1)
        ]
        tags = np.r_[0, 0, predicted_tags + 1, 0, 0]
        cumulative_counts = np.r_[
            [0 * self.frequent_tags], (predicted_tags[:, None] == self.frequent_tags).cumsum(axis=0)
        ]
        groups = [
            rows[:, _START_FEATURE_COLUMNS][start],
            rows[:, _END_FEATURE_COLUMNS][end - 1],
            *(tags[boundary + offset, None] for boundary in (start, end) for offset in range(4)),
            np.searchsorted(_WIDTH_BINS, end - start)[:, None],
            np.full((len(start), 1), np.searchsorted(_WIDTH_BINS, len(words))),
            *(np.minimum(cumulative_counts[end] - cumulative_counts[start], 2) - 1).T[:, :, None],
        ]
        group_offsets = np.repeat(
            np.cumsum([0, *self.group_sizes[:-1]]), [group.shape[1] for group in groups]
        )
        table = np.hstack(groups)
        return to_int32(np.where(table == NONE, NONE, table + group_offsets))
