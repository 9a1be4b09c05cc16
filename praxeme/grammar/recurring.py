"""Double-DOP (Sangati and Zuidema 2011): the maximal fragments that pairs of nodes share.

Every rule is also included as a fragment of depth one.
"""

from typing import Any

import numpy as np

from praxeme.grammar.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    compute_offsets,
    jit_compile,
    to_int32,
)
from praxeme.grammar.rules import NONE, NodeTable, Rules
from praxeme.grammar.settings import Estimate
from praxeme.grammar.states import States, build_listed_states

MAX_COMPARISON_COUNT = 4000
"""Each node is compared with at most this many nodes of its rule, so the time is linear."""


def extract_recurring_fragments(
    rules: Rules, nodes: NodeTable, estimate: Estimate, max_depth: int | None
) -> States:
    """Build the states of recurring fragments. See `extract_all_fragments` for the arguments."""
    node_count = len(nodes.rule)
    parent = np.full(node_count + 1, NONE)
    parent[nodes.left] = parent[nodes.right] = np.arange(node_count)
    parent[NONE] = NONE
    # Two nodes at the same child position of the same rule lie inside a larger shared fragment.
    is_right = np.isin(np.arange(node_count), nodes.right)
    context_ids = np.where(
        parent[:-1] == NONE, -1 - np.arange(node_count), 2 * nodes.rule[parent[:-1]] + is_right
    )
    if max_depth:
        context_ids = -1 - np.arange(node_count)
    nodes_by_rule, rule_offsets = (
        to_int32(np.argsort(nodes.rule, kind="stable")),
        compute_offsets(nodes.rule, len(rules)),
    )
    table, is_root = _find_shared_fragments(
        nodes,
        rules.is_continuation,
        nodes_by_rule,
        rule_offsets,
        to_int32(context_ids),
        max_depth or node_count,
    )
    subtrees = NodeTable(*map(to_int32, table.T))

    subtree, node = _find_occurrences(
        nodes, subtrees, to_int32(parent), nodes_by_rule, rule_offsets
    )
    subtree, node = subtree[is_root[subtree]], node[is_root[subtree]]
    weights = np.ones(len(subtree))
    if estimate == "halving":
        weights = _compute_halving_weights(subtrees, rules)[subtree]
    if estimate != "frequency":
        weights /= np.bincount(node, weights)[node]
    return build_listed_states(
        rules, subtrees, np.bincount(subtree, weights, len(is_root)).astype(float)
    )


def _compute_halving_weights(subtrees: NodeTable, rules: Rules) -> FloatArray:
    """Return 2 ** -k for each subtree, where k is its number of possible cut points."""
    cut_point_counts = (rules.table[subtrees.rule, 1:3] != NONE).sum(
        axis=1
    ) - rules.is_continuation[subtrees.rule]
    cumulative_counts = [0] * (len(cut_point_counts) + 1)
    for subtree, (left, right) in enumerate(zip(subtrees.left, subtrees.right, strict=True)):
        cumulative_counts[subtree] = (
            cut_point_counts[subtree] + cumulative_counts[left] + cumulative_counts[right]
        )
    return np.exp2(-np.array(cumulative_counts[:-1], np.float64))


@jit_compile
def _find_shared_fragments(
    nodes: NodeTable,
    is_continuation: BoolArray,
    nodes_by_rule: IntArray,
    rule_offsets: IntArray,
    context_ids: IntArray,
    max_depth: int,
) -> tuple[IntArray, BoolArray]:
    """Return the subtrees of shared fragments in post-order, and which are complete fragments."""
    rule, left, right = nodes
    subtree_ids: dict[tuple[Any, Any, Any], int] = {(NONE, NONE, NONE): NONE}
    is_marked = np.zeros(1024, np.bool_)
    # One row per matched pair: two nodes, remaining depth, children's rows, subtree index.
    pairs = np.empty((len(rule) + 1, 6), np.int64)
    pairs[NONE, 5] = NONE
    for index, first_node in enumerate(nodes_by_rule):
        if is_continuation[rule[first_node]]:
            continue
        last = (
            index + 1
            if left[first_node] == right[first_node] == NONE
            else rule_offsets[rule[first_node] + 1]
        )
        for other in range(index, min(last, index + MAX_COMPARISON_COUNT + 1)):
            second_node = nodes_by_rule[other]
            if first_node != second_node and context_ids[first_node] == context_ids[second_node]:
                continue
            # A node paired with itself gives its rule alone.
            pairs[0, 0], pairs[0, 1], pairs[0, 2] = (
                first_node,
                second_node,
                max_depth if first_node != second_node else 1,
            )
            row, row_count = 0, 1
            while row < row_count:
                for side in range(2):
                    children = right if side else left
                    first_child, second_child = children[pairs[row, 0]], children[pairs[row, 1]]
                    pairs[row, 3 + side] = NONE
                    if (
                        first_child == NONE
                        or second_child == NONE
                        or rule[first_child] != rule[second_child]
                    ):
                        continue
                    depth = pairs[row, 2] - (not is_continuation[rule[first_child]])
                    if depth > 0:
                        pairs[row_count, 0], pairs[row_count, 1], pairs[row_count, 2] = (
                            first_child,
                            second_child,
                            depth,
                        )
                        pairs[row, 3 + side] = row_count
                        row_count += 1
                row += 1
            for row in range(row_count - 1, -1, -1):
                key = (
                    np.int64(rule[pairs[row, 0]]),
                    pairs[pairs[row, 3], 5],
                    pairs[pairs[row, 4], 5],
                )
                subtree = subtree_ids.get(key, NONE)
                if subtree == NONE:
                    subtree = subtree_ids[key] = len(subtree_ids) - 1
                pairs[row, 5] = subtree
            while len(is_marked) < len(subtree_ids):
                is_marked = np.concatenate((is_marked, np.zeros_like(is_marked)))
            is_marked[pairs[0, 5]] = True
    table = np.empty((len(subtree_ids), 3), np.int32)
    for key, subtree in subtree_ids.items():
        table[subtree, 0], table[subtree, 1], table[subtree, 2] = key
    return table[:-1], is_marked[: len(table) - 1]


def _find_occurrences(
    nodes: NodeTable,
    subtrees: NodeTable,
    parent: IntArray,
    nodes_by_rule: IntArray,
    rule_offsets: IntArray,
) -> tuple[IntArray, IntArray]:
    """Return all pairs of a subtree and a treebank node at which it occurs."""
    sides = (nodes.left, nodes.right)
    node_rules = np.r_[nodes.rule, NONE]
    is_marked = np.zeros(len(parent), bool)
    occurrences: list[IntArray] = []
    for rule, *children in zip(*(column.tolist() for column in subtrees), strict=True):
        kept_children = [
            (occurrences[c], side) for c, side in zip(children, sides, strict=True) if c != NONE
        ]
        if not kept_children:
            occurrences.append(nodes_by_rule[rule_offsets[rule] : rule_offsets[rule + 1]])
            continue
        (rarer_nodes, side), *others = sorted(kept_children, key=lambda child: len(child[0]))
        candidates = parent[rarer_nodes]
        candidates = candidates[
            (node_rules[candidates] == rule) & (side[candidates] == rarer_nodes)
        ]
        for other_nodes, side in others:
            is_marked[other_nodes] = True
            candidates = candidates[is_marked[side[candidates]]]
            is_marked[other_nodes] = False
        occurrences.append(candidates)
    return to_int32(
        np.repeat(np.arange(len(occurrences)), [*map(len, occurrences)])
    ), np.concatenate(occurrences)
