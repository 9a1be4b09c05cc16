"""A weighted set of fragments, packed as states for the forest passes.

A *state* is a position inside a fragment. It expands by one rule. At each child, the fragment is
either *cut*, which leaves a substitution site, or *kept*, which continues in another state. A
*root* state is one at which a fragment may start. This representation covers every model:

- A PCFG has one state per rule, and always cuts.
- Enumerated fragments share states, and each child is always cut or always kept.
- Goodman's reduction has one state per subtree and may cut or keep each child, so a state
  represents exponentially many fragments.
- U-DOP has one state per substring, with one expansion per split point.
"""

from typing import Any, NamedTuple

import numpy as np

from praxeme.grammar.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    compute_offsets,
    safe_log,
    to_int32,
)
from praxeme.grammar.rules import NONE, NodeTable, Rules
from praxeme.grammar.settings import Estimate


class States(NamedTuple):
    """States sorted by rule, and their expansions sorted by state.

    Attributes:
        first_state: The offset of each rule's states.
        root: For each state, the probability that a site is filled by a fragment that starts there.
        first_expansion: The offset of each state's expansions.
        links: One row per expansion: its state, its left and right states, their rules, and the
            next expansion to try if the left state's rule is not in the chart.
        weights: One row per expansion: the probabilities of cutting and of keeping the left child,
            then the same for the right. An absent child counts as cut.
    """

    first_state: IntArray
    root: FloatArray
    first_expansion: IntArray
    links: IntArray
    weights: FloatArray

    def to_log_space(self) -> "States":
        """Return a copy with log probabilities."""
        return self._replace(root=safe_log(self.root), weights=safe_log(self.weights))


def pack_states(rules: Rules, rule: IntArray, mass: FloatArray, links: Any, weights: Any) -> States:
    """Sort states for the chart, and normalise their masses into root probabilities.

    Args:
        rules: The grammar's rules.
        rule: Each state's rule.
        mass: Each state's unnormalised weight as a root.
        links: One row per expansion: its state, its left state and its right state.
        weights: One row per expansion, as in `States`.
    """
    missing_rules = np.setdiff1d(rules.unknown_word_rules, rule)
    added_links = np.full((len(missing_rules), 3), NONE)
    added_links[:, 0] = len(rule) + np.arange(len(missing_rules))
    rule, mass = np.r_[rule, missing_rules], np.r_[mass, np.zeros(len(missing_rules))]
    links = np.r_[links, added_links]
    weights = np.r_[weights, np.tile([1.0, 0, 1, 0], (len(missing_rules), 1))]

    # A missing state has the rule index len(rules), which occurs in no chart.
    state_rules = np.r_[rule, len(rules)]
    left_rules = np.zeros(len(rule), np.int64)
    left_rules[links[:, 0]] = state_rules[links[:, 1]]
    order = np.lexsort((left_rules, rule))
    rank = np.r_[np.argsort(order), NONE]
    by_state = np.argsort(rank[links[:, 0]], kind="stable")
    links, weights = links[by_state], weights[by_state]
    child_rules = state_rules[links[:, 1:]]
    run_keys = np.c_[state_rules[links[:, 0]], child_rules[:, 0], weights[:, 0] > 0]
    run_ends = np.r_[np.flatnonzero((run_keys[1:] != run_keys[:-1]).any(axis=1)) + 1, len(run_keys)]
    skip_targets = np.repeat(run_ends, np.diff(np.r_[0, run_ends]))
    return States(
        compute_offsets(rule, len(rules)),
        rules.normalize_masses(mass[order], rule[order]),
        compute_offsets(rank[links[:, 0]], len(rule)),
        to_int32(np.c_[rank[links], child_rules, skip_targets]),
        np.ascontiguousarray(weights, np.float64),
    )


def build_listed_states(rules: Rules, subtrees: NodeTable, mass: FloatArray) -> States:
    """Build the states of enumerated fragments from their shared `subtrees` and masses."""
    left, right = subtrees.left == NONE, subtrees.right == NONE
    links = np.c_[np.arange(len(mass)), subtrees.left, subtrees.right]
    return pack_states(rules, subtrees.rule, mass, links, np.c_[left, ~left, right, ~right])


def build_pcfg_states(rules: Rules) -> States:
    """Build the states of the PCFG. State indices equal rule indices."""
    sites = to_int32(np.full(len(rules), NONE))
    return build_listed_states(
        rules, NodeTable(to_int32(np.arange(len(rules))), sites, sites), rules.counts
    )


def extract_all_fragments(
    rules: Rules, nodes: NodeTable, estimate: Estimate, max_depth: int | None
) -> States:
    """Build Goodman's reduction of all fragments of a treebank. Equal subtrees share a state.

    Args:
        rules: The treebank's rules.
        nodes: The treebank's nodes.
        estimate: See `Settings.estimate`.
        max_depth: The maximum fragment depth.
    """
    subtrees, node_states = _deduplicate_subtrees(nodes, rules.is_continuation, max_depth)
    is_cuttable = np.r_[~rules.is_continuation[subtrees.rule], True]
    log_count = np.full(len(subtrees.rule) + 1, -np.inf)
    log_cut = safe_log(is_cuttable)
    for state, children in enumerate(
        zip(subtrees.left.tolist(), subtrees.right.tolist(), strict=True)
    ):
        log_count[state] = sum(np.logaddexp(log_cut[child], log_count[child]) for child in children)
    log_keep = safe_log(log_count > -np.inf) if estimate == "halving" else log_count
    log_total = np.logaddexp(log_cut, log_keep)
    cut_probabilities, keep_probabilities = (
        np.exp(log_cut - log_total),
        np.exp(log_keep - log_total),
    )

    mass = np.bincount(node_states, minlength=len(subtrees.rule)) * is_cuttable[:-1] * 1.0
    if estimate == "frequency":
        parent = rules.parent[subtrees.rule]
        max_log_count = np.zeros(len(rules.symbols))
        np.maximum.at(max_log_count, parent, log_count[:-1])
        mass *= np.exp(log_count[:-1] - max_log_count[parent])
    links = np.c_[np.arange(len(mass)), subtrees.left, subtrees.right]
    weights = np.c_[
        cut_probabilities[subtrees.left],
        keep_probabilities[subtrees.left],
        cut_probabilities[subtrees.right],
        keep_probabilities[subtrees.right],
    ]
    return pack_states(rules, subtrees.rule, mass, links, weights)


def _deduplicate_subtrees(
    nodes: NodeTable, is_continuation: BoolArray, max_depth: int | None
) -> tuple[NodeTable, IntArray]:
    """Return the distinct subtrees, truncated at `max_depth`, and each node's subtree index."""
    subtree_ids: dict[tuple[int, int, int], int] = {}
    rows = list(zip(*(column.tolist() for column in nodes), strict=True))
    is_continued = [*is_continuation[nodes.rule].tolist(), True]
    previous_level = [NONE] * (len(rows) + 1)
    for _ in range(max_depth or 1):
        previous_count = len(subtree_ids)
        current_level = [NONE] * (len(rows) + 1)
        child_ids = previous_level if max_depth else current_level
        for node, (rule, left, right) in enumerate(rows):
            left_id = (current_level if is_continued[left] else child_ids)[left]
            right_id = (current_level if is_continued[right] else child_ids)[right]
            current_level[node] = subtree_ids.setdefault(
                (rule, left_id, right_id), len(subtree_ids)
            )
        previous_level = current_level
        if len(subtree_ids) == previous_count:
            break
    return NodeTable(*map(to_int32, to_int32(list(subtree_ids)).T)), to_int32(previous_level[:-1])
