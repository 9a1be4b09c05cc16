"""U-DOP: unsupervised induction of a grammar from strings.

Each sentence is assigned all its binary trees in a packed chart. Their fragments, including those
with gaps, then parse new strings as in DOP. The grammar has one state per distinct substring, with
one expansion per split point.

Bod weights a sentence's trees equally, which scores poorly (see docs/grammar-induction.md). By
default the trees are weighted by two sources of evidence from the same strings:

- The constituent-context model of Klein and Manning (2002), trained by expectation maximisation.
- *Markers*: optional words that occur only at the start or end of a sentence, such as full stops
  and question particles. They attach at the root.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.grammar.arrays import FloatArray, IntArray, safe_log, to_int32
from praxeme.grammar.forest import Forest, compute_edge_posteriors, compute_inside_scores
from praxeme.grammar.model import Grammar
from praxeme.grammar.penn import clean
from praxeme.grammar.rules import NONE, Rules, index_trees
from praxeme.grammar.scoring import PUNCTUATION_TAGS
from praxeme.grammar.sentences import tokenize_sentence
from praxeme.grammar.settings import (
    DEFAULT_EM_ROUNDS,
    DEFAULT_INDUCED_LENGTH,
    MAX_INDUCED_LENGTH,
    Settings,
)
from praxeme.grammar.states import States, pack_states
from praxeme.grammar.trees import Tree, escape_word

Words = tuple[str, ...]

CONSTITUENT_PRIOR, DISTITUENT_PRIOR = 4, 16
MIN_SPLIT_PROBABILITY = 1e-3
"""Splits with a lower posterior after re-estimation are pruned."""

_IDENTITY_STATES = States(
    to_int32([0, 1]),
    np.ones(1),
    to_int32([0, 1]),
    to_int32([[0, NONE, NONE, 1, 1, 1]]),
    np.array([[1.0, 0, 1, 0]]),
)
"""One rule with one state, under which a forest is scored by its edge weights alone."""


class _BinaryForest(NamedTuple):
    """All binary trees over a sentence length. A word's edge has the split `NONE`."""

    forest: Forest
    spans: list[tuple[int, int]]
    splits: list[tuple[int, int, int]]


def induce(
    sentences: Iterable[Sequence[str]],
    rounds: int = DEFAULT_EM_ROUNDS,
    max_length: int = DEFAULT_INDUCED_LENGTH,
) -> Grammar:
    """Induce a grammar from unannotated sentences. Its trees have the labels S and X.

    Args:
        sentences: Each is a sequence of words or tags, or a string for `tokenize_sentence`.
        rounds: The number of EM iterations. With 0, trees have equal weights, as in Bod's model.
        max_length: Longer sentences are excluded from training and rejected in parsing.

    >>> grammar = induce(["the dog barks", "a cat sleeps", "the dog", "a cat", "it barks"] * 10)
    >>> print(grammar.parse("the dog sleeps"))
    (S (X (X the) (X dog)) (X sleeps))
    """
    if not 1 <= max_length <= MAX_INDUCED_LENGTH:
        raise InputError(f"Expected max_length from 1 to {MAX_INDUCED_LENGTH}; got {max_length}.")
    sentences = sentences.splitlines() if isinstance(sentences, str) else sentences
    tokenized = (
        tokenize_sentence(words) if isinstance(words, str) else words for words in sentences
    )
    counts = Counter(
        tuple(map(escape_word, words)) for words in tokenized if 0 < len(words) <= max_length
    )
    if not counts:
        raise InputError(f"No sentence has 1 to {max_length} words. Increase max_length.")
    if rounds:
        posteriors = _estimate_split_probabilities(counts, rounds)
    else:
        posteriors = {words: _compute_split_posteriors(len(words), None) for words in counts}
    rules, _ = index_trees(build_right_branching_tree(words) for words in counts.elements())
    states = _build_states(rules, counts, posteriors, MIN_SPLIT_PROBABILITY if rounds else 0)
    settings = Settings(markov=0, parents=False, tagger=False)
    # With a single label the PCFG is uniform over trees, so pruning is disabled.
    return Grammar(
        settings, rules, states, max_length=max_length, objective="max-brackets", threshold=0
    )


def prepare_induction_trees(
    trees: Iterable[Tree],
    tags: bool,
    max_length: int,
    punctuation: Collection[str] = PUNCTUATION_TAGS,
) -> list[Tree]:
    """Remove punctuation, and keep the trees with 2 to `max_length` words.

    With `tags`, each word is replaced by its tag.
    """

    def rebuild_node(node: Tree, children: list[Tree | str]) -> Tree:
        return Tree(node.label, (node.label,) if tags and node.is_tag else tuple(children))

    cleaned = (clean(tree, punctuation, functions=True) for tree in trees)
    return [
        tree.fold(rebuild_node) for tree in cleaned if tree and 2 <= len(tree.words) <= max_length
    ]


def build_right_branching_tree(words: Sequence[str]) -> Tree:
    """Build the right-branching baseline tree over `words`."""
    tree = Tree("X", (words[-1],))
    for word in reversed(words[:-1]):
        tree = Tree("X", (Tree("X", (word,)), tree))
    return Tree("S", tree.children if len(words) > 1 else (tree,))


def find_final_markers(counts: Counter[Words]) -> set[str]:
    """Find words that are almost always sentence-final, and are punctuation or optional."""
    token_counts: Counter[str] = Counter()
    final_counts: Counter[str] = Counter()
    predecessor_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for words in counts.elements():
        token_counts.update(words)
        final_counts[words[-1]] += 1
        predecessor_counts[words[-1]].update(words[-2:-1])

    def is_optional(word: str) -> bool:
        final_predecessor_count = sum(
            count
            for predecessor, count in predecessor_counts[word].items()
            if final_counts[predecessor]
        )
        return final_predecessor_count > 0.75 * final_counts[word]

    def is_punctuation(word: str) -> bool:
        return not any(map(str.isalnum, word))

    final_words = (
        word for word, count in final_counts.items() if count >= max(0.95 * token_counts[word], 10)
    )
    return {word for word in final_words if is_punctuation(word) or is_optional(word)}


def _estimate_split_probabilities(counts: Counter[Words], rounds: int) -> dict[Words, FloatArray]:
    """Return each sentence's split posteriors. Markers are excluded from EM and attached last."""
    final_markers = find_final_markers(counts)
    initial_markers = find_final_markers(
        Counter({words[::-1]: count for words, count in counts.items()})
    )
    core_spans, core_counts = {}, Counter[Words]()
    for words, count in counts.items():
        end = len(words) - (len(words) > 1 and words[-1] in final_markers)
        start = int(end > 1 and words[0] in initial_markers)
        core_spans[words] = (start, end)
        core_counts[words[start:end]] += count
    weights = _estimate_span_weights(core_counts, rounds)
    posteriors = {}
    for words, (start, end) in core_spans.items():
        core_weights = zip(
            _build_binary_forest(end - start).spans, weights[words[start:end]], strict=True
        )
        span_weights = {
            (0, len(words)): 0.0,
            (0, end): 0.0,
            (0, 1): 0.0,
            (len(words) - 1, len(words)): 0.0,
        }
        span_weights |= {(start + i, start + j): weight for (i, j), weight in core_weights}
        sentence_weights = [
            span_weights.get(span, -np.inf) for span in _build_binary_forest(len(words)).spans
        ]
        posteriors[words] = _compute_split_posteriors(len(words), np.array(sentence_weights))
    return posteriors


def _estimate_span_weights(counts: Counter[Words], rounds: int) -> dict[Words, FloatArray]:
    """Return, for each span of each sentence, the log odds from its yield and context."""
    spans = [(words, i, j) for words in counts for i, j in _build_binary_forest(len(words)).spans]
    # Empty spans are never constituents, and are negative examples of their contexts.
    spans += [(words, i, i) for words in counts for i in range(len(words) + 1)]
    frequencies = np.array([counts[words] for words, _, _ in spans])
    yields = _assign_ids(words[i:j] for words, i, j in spans)
    contexts = _assign_ids((words[max(i - 1, 0) : i], words[j : j + 1]) for words, i, j in spans)
    ends = np.cumsum([len(_build_binary_forest(len(words)).spans) for words in counts])

    posterior = np.zeros(len(spans))
    posterior[: ends[-1]] = np.concatenate(
        [_compute_initial_posteriors(len(words)) for words in counts]
    )
    for _ in track_progress(range(rounds), "Re-estimating"):
        odds = _compute_log_odds(yields[: ends[-1]], posterior[: ends[-1]], frequencies[: ends[-1]])
        odds += _compute_log_odds(contexts, posterior, frequencies)[: ends[-1]]
        weights = dict(zip(counts, np.split(odds, ends[:-1]), strict=True))
        for (words, sentence_weights), end in zip(weights.items(), ends, strict=True):
            item = _build_binary_forest(len(words)).forest.item
            posterior[end - len(sentence_weights) : end] = np.bincount(
                item, _compute_split_posteriors(len(words), sentence_weights)
            )
    return weights


def _compute_log_odds(
    feature_ids: IntArray, posterior: FloatArray, frequencies: FloatArray
) -> FloatArray:
    """Return log P(feature | constituent) - log P(feature | distituent) for each span."""
    constituent_counts = np.bincount(feature_ids, posterior * frequencies) + CONSTITUENT_PRIOR
    distituent_counts = np.bincount(feature_ids, (1 - posterior) * frequencies) + DISTITUENT_PRIOR
    return (
        safe_log(constituent_counts / constituent_counts.sum())
        - safe_log(distituent_counts / distituent_counts.sum())
    )[feature_ids]


def _assign_ids(values: Iterable[object]) -> IntArray:
    ids: dict[object, int] = {}
    return to_int32([ids.setdefault(value, len(ids)) for value in values])


@cache
def _build_binary_forest(length: int) -> _BinaryForest:
    spans = [(i, i + width) for width in range(length, 0, -1) for i in range(length - width + 1)]
    item = defaultdict(lambda: len(spans), {span: index for index, span in enumerate(spans)})
    splits = [(i, k, j) for i, j in spans for k in range(i + 1, j) or [NONE]]
    parent, left, right = np.array([(item[i, j], item[i, k], item[k, j]) for i, k, j in splits]).T
    return _BinaryForest(
        Forest.from_edges(parent, 0 * parent, left, right, np.zeros(len(splits))), spans, splits
    )


def _compute_split_posteriors(length: int, span_weights: FloatArray | None) -> FloatArray:
    forest = _build_binary_forest(length).forest
    if span_weights is not None:
        forest = forest._replace(weight=span_weights[forest.item])
    return compute_edge_posteriors(
        forest, _IDENTITY_STATES, compute_inside_scores(forest, _IDENTITY_STATES)
    )


@cache
def _compute_initial_posteriors(length: int) -> FloatArray:
    """Return each span's probability under uniformly random split points."""
    forest, spans, _ = _build_binary_forest(length)
    weights = -safe_log([max(j - i - 1, 1) for i, j in spans])
    return np.asarray(np.bincount(forest.item, _compute_split_posteriors(length, weights)), float)


def _build_states(
    rules: Rules,
    counts: Counter[Words],
    posteriors: dict[Words, FloatArray],
    min_probability: float,
) -> States:
    """Build Goodman's reduction of the packed trees, with a cut probability of 1/2."""
    ids: dict[tuple[bool, Words], int] = {}

    def get_state_id(words: Words, is_sentence: bool = False) -> int:
        return ids.setdefault((is_sentence, words), len(ids))

    expected_counts: dict[tuple[int, int, int], float] = defaultdict(float)
    for words, count in counts.items():
        if len(words) == 1:
            expected_counts[get_state_id(words, True), get_state_id(words), NONE] += count
        for (i, k, j), posterior in zip(
            _build_binary_forest(len(words)).splits, posteriors[words].tolist(), strict=True
        ):
            if k == NONE:
                expected_counts[get_state_id(words[i:j]), NONE, NONE] += count
            elif posterior > min_probability:
                parent = get_state_id(words[i:j], j - i == len(words))
                expected_counts[parent, get_state_id(words[i:k]), get_state_id(words[k:j])] += (
                    count * posterior
                )
    expected_counts[len(ids), NONE, NONE] = 1  # The state of the start symbol.

    def find_rule(is_sentence: bool, words: Words) -> int | None:
        children = (Tree("X"),) * min(len(words), 2) if is_sentence or len(words) > 1 else words
        return rules.find_rule(Tree("S" if is_sentence else "X", children))

    rule = to_int32([*(find_rule(*key) for key in ids), len(rules) - 1])
    links, frequencies = np.array(list(expected_counts)), np.array(list(expected_counts.values()))
    mass = np.asarray(np.bincount(links[:, 0], frequencies), float)
    fractions, keep_probabilities = frequencies / mass[links[:, 0]], 0.5 * (links[:, 1:] != NONE)
    weights = np.c_[
        fractions * (1 - keep_probabilities[:, 0]),
        fractions * keep_probabilities[:, 0],
        1 - keep_probabilities[:, 1],
        keep_probabilities[:, 1],
    ]
    return pack_states(rules, rule, mass, links, weights)
