"""Integer encoding of a binarised treebank: its symbols, rules and nodes.

The rules and their relative frequencies form a PCFG, which prunes the chart for every model. A
fragment is a connected set of these rules.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from praxeme.grammar.arrays import BoolArray, FloatArray, IntArray, to_int32
from praxeme.grammar.binarize import START_SYMBOL, get_label, is_partial
from praxeme.grammar.trees import PARTIAL_SUFFIX, Tree

NONE = -1
"""The index of an absent child, word or state."""

Rule = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Rules:
    """The rules of a grammar, sorted by parent.

    Attributes:
        symbols: Topologically sorted: the child of a unary rule precedes its parent, and the start
            symbol is last.
        words: The vocabulary.
        table: One row per rule: parent, left child, right child, word. Each tag also has a rule
            with no children and no word, which represents unknown words.
        counts: The treebank frequency of each rule.
    """

    symbols: tuple[str, ...]
    words: tuple[str, ...]
    table: IntArray
    counts: FloatArray

    def __len__(self) -> int:
        return len(self.table)

    @property
    def parent(self) -> IntArray:
        """Each rule's left-hand side."""
        return self.table[:, 0]

    @property
    def is_start_rule(self) -> BoolArray:
        """Whether each rule expands the start symbol."""
        return np.asarray(self.parent == len(self.symbols) - 1)

    @cached_property
    def symbol_ids(self) -> dict[str, int]:
        """The index of each symbol."""
        return {symbol: index for index, symbol in enumerate(self.symbols)}

    @cached_property
    def label_ids(self) -> IntArray:
        """For each symbol, the index of the first symbol with the same label."""
        first_ids: dict[str, int] = {}
        return to_int32([first_ids.setdefault(get_label(s), i) for i, s in enumerate(self.symbols)])

    @cached_property
    def phrase_classes(self) -> IntArray:
        """For each symbol, its label's class from 1 up; 0 if it is partial or never branches."""
        is_branching = np.isin(
            self.label_ids, self.label_ids[self.parent[self.table[:, 2] != NONE]]
        )
        is_phrase = is_branching & [not is_partial(symbol) for symbol in self.symbols]
        return to_int32(
            np.unique(np.where(is_phrase, self.label_ids, NONE), return_inverse=True)[1]
        )

    @cached_property
    def word_ids(self) -> dict[str, int]:
        """The index of each word."""
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def rule_ids(self) -> dict[Rule, int]:
        """The index of each rule."""
        return {(p, a, b, w): index for index, (p, a, b, w) in enumerate(self.table.tolist())}

    @cached_property
    def unknown_word_rules(self) -> IntArray:
        """For each tag, the index of its rule for unknown words."""
        return to_int32(np.flatnonzero((self.table[:, 1:] == NONE).all(axis=1)))

    @cached_property
    def is_continuation(self) -> BoolArray:
        """Whether each rule continues an n-ary rule that was binarised without markovisation.

        No fragment starts or ends at such a rule, and it adds no depth.
        """
        is_inner = [
            get_label(symbol) == PARTIAL_SUFFIX and symbol != START_SYMBOL
            for symbol in self.symbols
        ]
        return np.array(is_inner)[self.parent]

    def find_rule(self, node: Tree, allow_unknown: bool = False) -> int | None:
        """Return the index of the rule at the root of a binarised tree, or None.

        With `allow_unknown`, an unseen word matches its tag's rule for unknown words.
        """
        unknown_id = NONE - 1
        parent = self.symbol_ids.get(node.label, unknown_id)
        if node.is_tag:
            rule = self.rule_ids.get(
                (parent, NONE, NONE, self.word_ids.get(node.words[0], unknown_id))
            )
            return (
                self.rule_ids.get((parent, NONE, NONE, NONE))
                if rule is None and allow_unknown
                else rule
            )
        child_ids = [
            self.symbol_ids.get(c.label, unknown_id) for c in node.children if isinstance(c, Tree)
        ]
        left, right = (*child_ids, NONE, NONE)[:2]
        return self.rule_ids.get((parent, left, right, NONE))

    def normalize_masses(self, mass: FloatArray, rule: IntArray) -> FloatArray:
        """Divide each `mass` by the total for the parent symbol of its `rule`.

        An entry for a tag's unknown-word rule gets the total probability of the tag's words.
        """
        parent, symbol_count = self.parent[rule], len(self.symbols)
        total = np.bincount(parent, mass, symbol_count)[parent]
        fractions = np.divide(mass, total, out=np.zeros(len(mass)), where=total > 0)
        lexical_mass = np.bincount(parent, fractions * (self.table[rule, 3] != NONE), symbol_count)
        return np.where(np.isin(rule, self.unknown_word_rules), lexical_mass[parent], fractions)

    @cached_property
    def probabilities(self) -> FloatArray:
        """Each rule's relative frequency."""
        return self.normalize_masses(self.counts, to_int32(np.arange(len(self))))


class NodeTable(NamedTuple):
    """All nodes of a treebank in post-order: each one's rule and its children's indices."""

    rule: IntArray
    left: IntArray
    right: IntArray


def index_trees(trees: Iterable[Tree]) -> tuple[Rules, NodeTable]:
    """Encode the rules and nodes of binarised trees, which may have substitution sites."""
    rule_ids: dict[tuple[str, ...], int] = {}
    nodes: list[tuple[int, int, int]] = []

    def add_node(node: Tree, child_ids: list[int]) -> int:
        if not node.children:
            return NONE
        names = [child.label if isinstance(child, Tree) else child for child in node.children]
        key = (node.label, "", "", names[0]) if node.is_tag else (node.label, *names, "", "")[:4]
        left, right = (*child_ids, NONE)[:2]
        nodes.append((rule_ids.setdefault(key, len(rule_ids)), left, right))
        return len(nodes) - 1

    for tree in trees:
        tree.fold(add_node, lambda _: NONE)
        # The start symbol is in no fragment, so its child is always a site.
        add_node(Tree(START_SYMBOL, (tree,)), [NONE])
    for tag in [key[0] for key in rule_ids if key[3]]:
        rule_ids.setdefault((tag, "", "", ""), len(rule_ids))

    symbols = _sort_symbols(rule_ids)
    words = tuple(dict.fromkeys(key[3] for key in rule_ids if key[3]))
    symbol_ids = {name: i for i, name in enumerate(symbols)} | {"": NONE}
    word_ids = {name: i for i, name in enumerate(words)} | {"": NONE}
    table = to_int32(
        [[*(symbol_ids[name] for name in key[:3]), word_ids[key[3]]] for key in rule_ids]
    )
    table, rank = np.unique(table, axis=0, return_inverse=True)
    rule, left, right = to_int32(nodes).T
    rule = rank.ravel()[rule]
    counts = np.bincount(rule, minlength=len(table)).astype(float)
    return Rules(symbols, words, table, counts), NodeTable(
        to_int32(rule), to_int32(left), to_int32(right)
    )


def _sort_symbols(rules: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    order: TopologicalSorter[str] = TopologicalSorter()
    for parent, left, right, _ in rules:
        for symbol in filter(None, (parent, left, right)):
            order.add(symbol)
        if left and not right:
            order.add(parent, left)
    return (*(symbol for symbol in order.static_order() if symbol != START_SYMBOL), START_SYMBOL)
