"""Tree induction for the training sentences, and data-oriented parsing of new ones.

U-DOP brackets each string of word classes and function words, under constraints from its roles: a
phrase has one head, and contains its dependents whole, markers included. Each node is labelled by
its head, and a DOP grammar keeps all fragments of these trees. A new sentence has the roles of the
fragments that derive it, and no reading if there is no derivation.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, pairwise
from math import exp, log
from typing import get_args

import numpy as np

from praxeme import grammar
from praxeme.agents.learner.tabletop.meanings import (
    GOAL,
    NEAR,
    PREDICATE,
    SentenceType,
    TaggedSentence,
    enumerate_taggings,
    find_parent_role,
)
from praxeme.agents.learner.tabletop.word_order import WordOrderModel
from praxeme.agents.learner.tabletop.words import OUTCOME, SHAPE, WordTable
from praxeme.core.features import VERB
from praxeme.core.progress import track_progress
from praxeme.grammar.trees import Derivation, Tree
from praxeme.quantifiers.scales import Floats

MAX_WORD_COUNT = 24

_LABEL_BY_HEAD = {
    VERB: "ACTION",
    PREDICATE: "CLAIM",
    OUTCOME: "KIND",
    SHAPE: "THING",
    NEAR + SHAPE: "NEAR",
    GOAL + SHAPE: "GOAL",
}
"""The labels of the phrases that can have dependents, the highest head first."""

# Log weights of a span that crosses a phrase, and of one that is a known constituent.
_CROSSING_WEIGHT, _CONSTITUENT_WEIGHT = -60.0, 10.0
_MIN_READING_PROBABILITY = 0.002


@dataclass(frozen=True)
class SentenceReading:
    """A tagging of a sentence, its probability among the readings, and its parse if it has one."""

    sentence: TaggedSentence
    probability: float
    tree: Tree | None = None


def induce_trees(sentences: Sequence[TaggedSentence], table: WordTable) -> dict[str, int]:
    """Return the count of each labelled tree. Its leaves are roles and function words."""
    strings = [_replace_with_classes(sentence.words, table) for sentence in sentences]
    induced = grammar.induce(strings, max_length=MAX_WORD_COUNT)
    templates = Counter(
        sentence.model_copy(update={"words": string})
        for sentence, string in zip(sentences, strings, strict=True)
    )
    constituents = _find_constituents(sentences, table)
    word_order, trees = WordOrderModel(sentences, table), Counter[str]()
    for template, count in track_progress(templates.items(), "Inducing trees"):
        weights = _compute_span_weights(template, word_order, constituents)
        trees[str(_label_tree(induced.parse(template.words, cues=weights), template))] += count
    return dict(trees)


class FragmentParser:
    """Parses sentences with the fragments of the induced trees."""

    def __init__(
        self, trees: Mapping[str, int], word_order: WordOrderModel, table: WordTable
    ) -> None:
        self._word_order, self._word_table = word_order, table
        self._trees = {Tree.parse(text): count for text, count in trees.items()}
        self._root_counts: Counter[str] = Counter()
        for tree, count in self._trees.items():
            self._root_counts[tree.label] += count
        self._parse_pattern = lru_cache(4096)(self._find_best_tree)

    def parse_words(self, words: Sequence[str]) -> list[SentenceReading]:
        """Return the readings that have a derivation and a valid order, the most probable first."""
        parses = [
            (*parse, sentence)
            for sentence in self.list_taggings(words)
            if self._word_order.is_valid_order(sentence.type, sentence.roles)
            and (parse := self._parse_pattern(sentence.type.upper(), sentence.pattern))
        ]
        log_total = np.logaddexp.reduce([score for score, _, _ in parses])
        readings = [
            SentenceReading(sentence, probability, _replace_leaves(tree, words))
            for score, tree, sentence in parses
            if (probability := exp(score - log_total)) >= _MIN_READING_PROBABILITY
        ]
        return sorted(readings, key=lambda reading: -reading.probability)

    def list_taggings(self, words: Sequence[str]) -> list[TaggedSentence]:
        """Return every tagging whose markers are among `words`, regardless of their order."""
        sentences = enumerate_taggings(words, get_args(SentenceType), self._word_table)
        return list(filter(self._word_order.has_valid_markers, sentences))

    def find_derivation(self, tree: Tree) -> Derivation | None:
        """Return the shortest derivation of a reading's `tree`."""
        leaves = [
            word if tag[0] == "'" else f"<{tag}>"
            for tag, word in zip(tree.tags, tree.words, strict=True)
        ]
        return self._grammar.derive(_replace_leaves(tree, leaves))

    def _find_best_tree(self, root: str, pattern: tuple[str, ...]) -> tuple[float, Tree] | None:
        if root not in self._root_counts:
            return None
        if not (analyses := self._grammar.analyse(pattern, threshold=0, root=root)):
            return None
        return log(self._root_counts[root]) + analyses.log_probability, analyses.best()

    @cached_property
    def _grammar(self) -> "grammar.Grammar":
        # Damping the counts keeps the grammar small, and gives rare patterns more weight.
        trees = [tree for tree, count in self._trees.items() for _ in range(round(count**0.5))]
        return grammar.train(trees, grammar.Settings.classic(estimate="halving"))


def _replace_with_classes(words: Sequence[str], table: WordTable) -> tuple[str, ...]:
    return tuple(f"<{name}>" if (name := table.get_word_class(w)) else w for w in words)


def _find_constituents(
    sentences: Sequence[TaggedSentence], table: WordTable
) -> set[tuple[str, ...]]:
    """Return the noun phrases that occurred alone, and the word pairs that always co-occur."""
    word_counts = Counter(word for sentence in sentences for word in sentence.words)
    pair_counts = Counter(pair for sentence in sentences for pair in pairwise(sentence.words))
    strings = [s.words for s in sentences if s.type == "remark" and PREDICATE not in s.tags]
    strings += [
        (a, b) for (a, b), n in pair_counts.items() if n == word_counts[a] == word_counts[b] > 1
    ]
    return {_replace_with_classes(words, table) for words in strings}


def _compute_span_weights(
    template: TaggedSentence, word_order: WordOrderModel, constituents: Collection[tuple[str, ...]]
) -> Floats:
    """Penalise spans with two heads or part of a dependent, and reward known `constituents`."""
    parents = {role: find_parent_role(role, template.tags) for role in template.roles}
    for landmark in parents.keys() & {NEAR + SHAPE, GOAL + SHAPE}:
        markers = word_order.get_bound_markers(landmark).intersection(template.words)
        parents |= dict.fromkeys(markers, landmark)
    symbols = [tag or word for tag, word in zip(template.tags, template.words, strict=True)]
    weights = np.zeros((len(symbols) + 1,) * 2)
    for start, end in combinations(range(len(symbols) + 1), 2):
        inside = parents.keys() & symbols[start:end]
        heads = {s for s in inside if parents[s] == s or parents[s] not in inside}
        is_split = any(parents[symbol] in inside - heads for symbol in parents.keys() - inside)
        reward = _CONSTITUENT_WEIGHT * (template.words[start:end] in constituents)
        weights[start, end] = _CROSSING_WEIGHT if len(heads) > 1 or is_split else reward
    return weights


def _label_tree(unlabelled: Tree, sentence: TaggedSentence) -> Tree:
    leaves = zip(sentence.tags, sentence.pattern, strict=True)

    def label_leaf(_: str) -> Tree:
        tag, symbol = next(leaves)
        tree = Tree(tag or f"'{symbol}'", (symbol,))
        return Tree(_LABEL_BY_HEAD[tag], (tree,)) if tag in _LABEL_BY_HEAD else tree

    def label_node(_: Tree, children: list[Tree]) -> Tree:
        if len(children) == 1:
            return children[0]
        tags = [tag for child in children for tag in child.tags]
        head_label = next((label for role, label in _LABEL_BY_HEAD.items() if role in tags), None)
        role_label = "+".join(tag for tag in tags if not tag.startswith("'")).upper()
        return Tree(head_label or role_label or "+".join(tags).replace("'+'", "+"), tuple(children))

    return Tree(sentence.type.upper(), (unlabelled.fold(label_node, label_leaf),))


def _replace_leaves(tree: Tree, words: Sequence[str]) -> Tree:
    leaves = iter(words)
    return tree.fold(
        lambda node, children: Tree(node.label, tuple(children)), lambda _: next(leaves)
    )
