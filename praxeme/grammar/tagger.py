"""Tag probabilities for words, including rare and unknown ones.

The features are affixes and Unicode categories of the word and its neighbours, so they apply to any
language that is segmented into words.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np

from praxeme.grammar.arrays import FloatArray, IntArray, to_int32
from praxeme.grammar.chart import LexicalScores
from praxeme.grammar.classifier import Classifier
from praxeme.grammar.rules import NONE, Rules
from praxeme.grammar.trees import Tree

HIDDEN_SIZE, EPOCHS, DROPOUT = 64, 8, 0.3
MIN_STEP_COUNT = 30_000
"""The minimum number of training steps, which matters for small treebanks."""

OBSERVED_TAG_WEIGHT = 0.2
"""The weight of a frequent word's observed tag distribution, relative to the tagger's."""

TAG_BEAM = 1e-4
"""Unseen tags below this fraction of a word's best tag probability are pruned."""

_WINDOW = {-2: 1, -1: 4, 0: 11, 1: 4, 2: 1}
"""The number of spelling features that the word at each offset contributes."""


@dataclass(frozen=True, eq=False)
class Tagger:
    """Predicts each word's tag from its spelling and its neighbours."""

    features: tuple[str, ...]
    classifier: Classifier

    @staticmethod
    def fit(trees: Sequence[Tree], rules: Rules, rng: np.random.Generator) -> "Tagger":
        """Train on binarised trees. The classes are the grammar's tags, in order."""
        classes = {
            rules.symbols[tag]: i for i, tag in enumerate(rules.parent[rules.unknown_word_rules])
        }
        rows = [row for tree in trees for row in _extract_feature_names(tree.words)]
        counts = Counter(feature for row in rows for feature in row)
        # Singleton features are dropped, so that rare words act as examples of unknown words.
        features = tuple(feature for feature, count in counts.items() if count > 1)
        feature_ids = {feature: i for i, feature in enumerate(features)}
        tags = [classes[tag] for tree in trees for tag in tree.tags]
        shape, epochs = (
            (len(features), HIDDEN_SIZE, len(classes)),
            max(EPOCHS, MIN_STEP_COUNT // len(tags)),
        )
        table = _encode_features(rows, feature_ids)
        return Tagger(features, Classifier.fit(table, tags, shape, rng, epochs, DROPOUT))

    def predict_tags(self, words: Sequence[str]) -> FloatArray:
        """Return tag probabilities with shape (words, tags)."""
        return np.exp(self.classifier.predict_log_probabilities(self.extract_features(words)))

    def extract_features(self, words: Sequence[str]) -> IntArray:
        """Return the feature indices of each word, in the order of `_WINDOW`."""
        return _encode_features(_extract_feature_names(words), self._feature_ids)

    @cached_property
    def _feature_ids(self) -> dict[str, int]:
        return {feature: i for i, feature in enumerate(self.features)}


class LexicalModel:
    """Computes the lexical scores of the chart.

    Args:
        rules: The grammar.
        smooth: Allow unseen word-tag pairs.
        tagger: Predicts those tags. Without it, a tag's prior is proportional to its word types.
    """

    def __init__(self, rules: Rules, smooth: bool, tagger: Tagger | None) -> None:
        self.rules, self.smooth, self.tagger = rules, smooth, tagger
        self.tags = rules.parent[rules.unknown_word_rules]
        lexical = np.flatnonzero(rules.table[:, 3] != NONE)
        self.rules_by_word = lexical[np.argsort(rules.table[lexical, 3], kind="stable")]
        self.word_offsets = np.searchsorted(
            rules.table[self.rules_by_word, 3], range(len(rules.words) + 1)
        )
        self.tag_columns = np.searchsorted(self.tags, rules.parent)
        self.token_counts = np.bincount(self.tag_columns[lexical], rules.counts[lexical])
        self.unknown_word_prior = np.bincount(self.tag_columns[lexical]) / len(lexical)

    def score_words(self, words: Sequence[str], beam: float = TAG_BEAM) -> LexicalScores:
        """Return the lexical rules of each word, with factors that smooth P(word | tag)."""
        rule = np.tile(self.rules.unknown_word_rules, (len(words), 1))
        for position, word in enumerate(words):
            if (word_id := self.rules.word_ids.get(word)) is not None:
                word_rules = self.rules_by_word[
                    self.word_offsets[word_id] : self.word_offsets[word_id + 1]
                ]
                rule[position, self.tag_columns[word_rules]] = word_rules
        observed_counts = self.rules.counts[rule]
        shape = (len(words), len(self.rules.symbols))
        scores = LexicalScores(np.zeros(shape, np.int32), np.zeros(shape))
        scores.rule[:, self.tags] = rule
        scores.factor[:, self.tags] = (
            self._compute_smoothing_factors(words, observed_counts, beam)
            if self.smooth
            else observed_counts > 0
        )
        return scores

    def _compute_smoothing_factors(
        self, words: Sequence[str], observed_counts: FloatArray, beam: float
    ) -> FloatArray:
        count = np.maximum(observed_counts.sum(axis=1, keepdims=True), 1)
        observed_weight = observed_counts.any(axis=1, keepdims=True) * count / (count + 1)
        if self.tagger:
            observed_weight *= OBSERVED_TAG_WEIGHT
        predicted = self.tagger.predict_tags(words) if self.tagger else self.unknown_word_prior
        probabilities = (
            observed_weight * observed_counts / count + (1 - observed_weight) * predicted
        )
        probabilities[
            (probabilities < beam * probabilities.max(axis=1, keepdims=True))
            & (observed_counts == 0)
        ] = 0
        # Bayes' rule gives P(word | tag), which replaces what the rule's own count implies.
        return np.asarray(
            probabilities
            * count
            / np.where(observed_counts > 0, observed_counts, self.token_counts)
        )


def _extract_feature_names(words: Sequence[str]) -> list[list[str]]:
    spelling_features = [_extract_spelling_features(word) for word in ("", "", *words, "", "")]
    return [
        [
            f"{offset}{feature}"
            for offset, feature_count in _WINDOW.items()
            for feature in spelling_features[position + offset][:feature_count]
        ]
        for position in range(2, len(words) + 2)
    ]


@lru_cache(maxsize=2**16)
def _extract_spelling_features(word: str) -> tuple[str, ...]:
    """Return a word's features, starting with those most useful as context."""
    lower = word.casefold()
    shape = "".join(kind for kind, _ in groupby(map(unicodedata.category, word)))
    suffixes = (lower[-2:], lower[-3:], lower[-1:], lower[-4:], lower[-5:])
    values = (lower, shape[:8], *suffixes, lower[:1], lower[:2], lower[:4], word)
    return tuple(f" {kind} {value}" for kind, value in enumerate(values))


def _encode_features(rows: Sequence[Sequence[str]], feature_ids: dict[str, int]) -> IntArray:
    return to_int32([[feature_ids.get(feature, NONE) for feature in row] for row in rows])
