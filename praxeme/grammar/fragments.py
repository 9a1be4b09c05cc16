"""Enumeration of the fragments of a tree or a grammar, and their probabilities."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from math import prod

import numpy as np

from praxeme.core.errors import InputError
from praxeme.grammar.arrays import FloatArray
from praxeme.grammar.binarize import START_SYMBOL, unbinarize_tree
from praxeme.grammar.rules import NONE, Rules
from praxeme.grammar.states import States
from praxeme.grammar.trees import Tree

MAX_FRAGMENT_COUNT = 1_000_000


def fragments_of(tree: Tree, max_depth: int | None = None) -> Iterator[Tree]:
    """Generate every fragment of `tree`, once per occurrence.

    >>> for fragment in fragments_of(Tree.parse("(VP (V saw) it)")):
    ...     print(fragment)
    (VP (V) it)
    (VP (V saw) it)
    (V saw)
    """

    def generate_rooted(node: Tree, depth: int) -> Iterator[Tree]:
        choices: list[list[Tree | str]] = [
            [child]
            if isinstance(child, str)
            else [Tree(child.label), *generate_rooted(child, depth - 1)]
            for child in (node.children if depth else ())
        ]
        return (Tree(node.label, children) for children in product(*choices) if children)

    for node in tree.iter_nodes():
        yield from generate_rooted(node, max_depth or tree.depth)


def compute_fragment_probability(rules: Rules, states: States, fragment: Tree) -> float:
    """Return the probability of a binarised fragment, summed over the states that generate it."""

    def match_node(
        node: Tree, child_values: list[tuple[int, FloatArray] | None]
    ) -> tuple[int, FloatArray] | None:
        if not node.children:
            return None
        if (rule := rules.find_rule(node, allow_unknown=True)) is None:
            return NONE, np.zeros(0)
        low, high = states.first_state[rule : rule + 2]
        expansions = slice(states.first_expansion[low], states.first_expansion[high])
        links, probability = states.links[expansions], np.ones(expansions.stop - expansions.start)
        for side, child in enumerate(child_values):
            if child is None:
                probability *= states.weights[expansions, 2 * side]
            else:
                is_match = links[:, 3 + side] == child[0]
                probability *= states.weights[expansions, 2 * side + 1] * is_match
                probability[is_match] *= child[1][
                    links[is_match, 1 + side] - states.first_state[child[0]]
                ]
        return rule, np.asarray(np.bincount(links[:, 0] - low, probability, high - low), float)

    rule, probabilities = fragment.fold(match_node, lambda _: None) or (NONE, np.zeros(0))
    return float(probabilities @ states.root[states.first_state[rule] :][: len(probabilities)])


def list_fragments(rules: Rules, states: States, max_depth: int | None) -> list[tuple[Tree, float]]:
    """List a grammar's fragments with their probabilities, in descending order."""
    state_rules = np.repeat(np.arange(len(rules)), np.diff(states.first_state))
    remaining_count = MAX_FRAGMENT_COUNT

    @cache
    def expand_state(state: int, depth: int) -> list[tuple[Tree, float]]:
        nonlocal remaining_count
        parent, *child_values, word = rules.table[state_rules[state]].tolist()
        label = rules.symbols[parent]
        if child_values[0] == NONE:
            return [] if word == NONE else [(Tree(label, (rules.words[word],)), 1.0)]
        fragments: dict[Tree, float] = defaultdict(float)
        for expansion in range(*states.first_expansion[state : state + 2]):
            sides = [
                list(generate_child_options(expansion, side, s, depth))
                for side, s in enumerate(child_values)
                if s != NONE
            ]
            if (remaining_count := remaining_count - prod(map(len, sides))) < 0:
                raise InputError(f"More than {MAX_FRAGMENT_COUNT:,} fragments. Reduce max_depth.")
            for combination in product(*sides):
                fragments[Tree(label, tuple(subtree for subtree, _ in combination))] += prod(
                    p for _, p in combination
                )
        return list(fragments.items())

    def generate_child_options(
        expansion: int, side: int, symbol: int, depth: int
    ) -> Iterator[tuple[Tree, float]]:
        cut_probability, keep_probability = states.weights[
            expansion, 2 * side : 2 * side + 2
        ].tolist()
        state = int(states.links[expansion, 1 + side])
        if cut_probability:
            yield Tree(rules.symbols[symbol]), cut_probability
        if keep_probability and (
            remaining_depth := depth - (not rules.is_continuation[state_rules[state]])
        ):
            yield from (
                (subtree, keep_probability * probability)
                for subtree, probability in expand_state(
                    state, remaining_depth if max_depth else -1
                )
            )

    symbol_counts = np.bincount(rules.parent, rules.counts, len(rules.symbols))
    context_weights = symbol_counts / np.maximum(
        np.bincount(rules.label_ids, symbol_counts)[rules.label_ids], 1
    )
    totals: dict[Tree, float] = defaultdict(float)
    for state in np.flatnonzero(states.root).tolist():
        weight = float(states.root[state] * context_weights[rules.parent[state_rules[state]]])
        for fragment, probability in expand_state(state, max_depth or -1):
            if fragment.label != START_SYMBOL:
                totals[unbinarize_tree(fragment)] += probability * weight
    return sorted(totals.items(), key=lambda entry: -entry[1])
