"""The fine pass: inside, outside and Viterbi scores over all derivations in a packed forest.

The three loops serve every model, because `States` represents them all. Sums are stored relative to
a logarithmic scale per item, and maxima as logarithms.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from praxeme.grammar.arrays import FloatArray, IntArray, compute_offsets, jit_compile, to_int32
from praxeme.grammar.states import States

ABSENT = -(2**40)


class Forest(NamedTuple):
    """A packed parse forest.

    An *item* is a symbol over a span; its index precedes those of its children. An *edge* builds an
    item from children by a rule. An item's edges with the same rule form a *block*. The index
    `item_count` denotes an absent child.
    """

    first_block: IntArray
    block_rule: IntArray
    first_edge: IntArray
    item: IntArray
    rule: IntArray
    left: IntArray
    right: IntArray
    weight: FloatArray
    """A log weight per edge, in addition to the fragments' probabilities."""

    @staticmethod
    def from_edges(item: Any, rule: Any, left: Any, right: Any, weight: FloatArray) -> "Forest":
        """Build a forest from edges that are sorted by item and grouped by rule."""
        item, rule = to_int32(item), to_int32(rule)
        block_starts = np.flatnonzero(
            np.r_[True, (item[1:] != item[:-1]) | (rule[1:] != rule[:-1])]
        )
        first_block = compute_offsets(item[block_starts], item[-1] + 2)
        first_edge = to_int32(np.r_[block_starts, len(item)])
        return Forest(
            first_block,
            rule[block_starts],
            first_edge,
            item,
            rule,
            to_int32(left),
            to_int32(right),
            weight,
        )

    @property
    def item_count(self) -> int:
        """The number of items."""
        return len(self.first_block) - 2

    def compute_span_ids(self) -> NDArray[np.int64]:
        """Return an id per item that is equal for items over the same span."""
        first = self.first_edge[self.first_block[:-2]]
        left, right = self.left[first].tolist(), self.right[first].tolist()
        width, start = [0] * (self.item_count + 1), np.zeros(self.item_count + 1, np.int64)
        for item in range(self.item_count - 1, -1, -1):
            width[item] = width[left[item]] + width[right[item]] or 1
        return _compute_start_positions(self, np.array(width), start) * (width[0] + 1) + width

    def compute_block_offsets(self, states: States) -> tuple[Any, int]:
        """Return each block's offset from state index to score index, and the score count."""
        first = states.first_state[self.block_rule].astype(np.int64)
        counts = states.first_state[self.block_rule + 1] - first
        return counts.cumsum() - counts - first, int(counts.sum())


class ForestScores(NamedTuple):
    """The result of an inside or Viterbi pass.

    Attributes:
        block_offsets: From `Forest.compute_block_offsets`.
        state_scores: The score of each state in each block.
        site: Each item's score as the filler of a substitution site.
        scale: The log scale factor of each item's sums.
    """

    block_offsets: Any
    state_scores: FloatArray
    site: FloatArray
    scale: FloatArray


def compute_inside_scores(forest: Forest, states: States) -> ForestScores:
    """Sum over the derivations of each item."""
    block_offsets, score_count = forest.compute_block_offsets(states)
    scores = ForestScores(
        block_offsets,
        np.zeros(score_count),
        np.ones(forest.item_count + 1),
        np.zeros(forest.item_count + 1),
    )
    _run_inside_pass(forest, states, scores)
    return scores


def compute_edge_posteriors(
    forest: Forest, states: States, inside_scores: ForestScores
) -> FloatArray:
    """Return the posterior probability of each edge, given the root item."""
    result = np.zeros(len(forest.rule))
    _run_outside_pass(
        forest,
        states,
        inside_scores,
        np.zeros(len(inside_scores.state_scores)),
        np.zeros(len(inside_scores.site)),
        result,
    )
    return result


def compute_viterbi_scores(forest: Forest, log_states: States) -> ForestScores:
    """Return the log probability of each item's best derivation."""
    block_offsets, score_count = forest.compute_block_offsets(log_states)
    scores = ForestScores(
        block_offsets, np.full(score_count, -np.inf), np.zeros(forest.item_count + 1), np.zeros(0)
    )
    _run_viterbi_pass(forest, log_states, scores)
    return scores


@jit_compile
def _compute_start_positions(
    forest: Forest, width: Any, start: NDArray[np.int64]
) -> NDArray[np.int64]:
    for edge, item in enumerate(forest.item):
        start[forest.left[edge]] = start[item]
        start[forest.right[edge]] = start[item] + width[forest.left[edge]]
    return start


@jit_compile
def _set_child_offsets(
    child_offsets: Any, forest: Forest, block_offsets: Any, edge: int, is_active: bool
) -> None:
    """Record by rule the score offsets of an edge's children, or clear them."""
    for side in range(2):
        child = forest.right[edge] if side else forest.left[edge]
        for block in range(forest.first_block[child], forest.first_block[child + 1]):
            child_offsets[side, forest.block_rule[block]] = (
                block_offsets[block] if is_active else ABSENT
            )


@jit_compile
def _run_inside_pass(forest: Forest, states: States, scores: ForestScores) -> None:
    first_state, root, first_expansion, links, weights = states
    block_offsets, state_scores, site, scale = scores
    child_offsets = np.full((2, len(first_state)), ABSENT)
    for item in range(len(site) - 2, -1, -1):
        blocks = range(forest.first_block[item], forest.first_block[item + 1])
        max_log_scale = -np.inf
        for edge in range(forest.first_edge[blocks.start], forest.first_edge[blocks.stop]):
            max_log_scale = max(
                max_log_scale,
                forest.weight[edge] + scale[forest.left[edge]] + scale[forest.right[edge]],
            )
        total = site_total = 0.0
        for block in blocks:
            low, high = (
                first_state[forest.block_rule[block]],
                first_state[forest.block_rule[block] + 1],
            )
            for edge in range(forest.first_edge[block], forest.first_edge[block + 1]):
                left, right = forest.left[edge], forest.right[edge]
                factor = np.exp(forest.weight[edge] + scale[left] + scale[right] - max_log_scale)
                if not factor > 0:
                    continue
                _set_child_offsets(child_offsets, forest, block_offsets, edge, True)
                expansion, stop = np.int64(first_expansion[low]), first_expansion[high]
                while expansion < stop:
                    left_score, offset = (
                        weights[expansion, 0] * site[left],
                        child_offsets[0, links[expansion, 3]],
                    )
                    if offset != ABSENT:
                        left_score += (
                            weights[expansion, 1] * state_scores[offset + links[expansion, 1]]
                        )
                    elif not weights[expansion, 0]:
                        expansion = links[expansion, 5]
                        continue
                    if left_score:
                        right_score, offset = (
                            weights[expansion, 2] * site[right],
                            child_offsets[1, links[expansion, 4]],
                        )
                        if offset != ABSENT:
                            right_score += (
                                weights[expansion, 3] * state_scores[offset + links[expansion, 2]]
                            )
                        state_scores[block_offsets[block] + links[expansion, 0]] += (
                            factor * left_score * right_score
                        )
                    expansion += 1
                _set_child_offsets(child_offsets, forest, block_offsets, edge, False)
            block_scores, root_probabilities = (
                state_scores[block_offsets[block] + low : block_offsets[block] + high],
                root[low:high],
            )
            for state in range(len(block_scores)):
                total += block_scores[state]
                site_total += block_scores[state] * root_probabilities[state]
        site[item], scale[item] = 0.0, -np.inf
        if total > 1e-300:
            site[item], scale[item] = site_total / total, max_log_scale + np.log(total)
            for block in blocks:
                rule = forest.block_rule[block]
                block_scores = state_scores[
                    block_offsets[block] + first_state[rule] : block_offsets[block]
                    + first_state[rule + 1]
                ]
                for state in range(len(block_scores)):
                    block_scores[state] *= 1 / total


@jit_compile
def _run_outside_pass(
    forest: Forest,
    states: States,
    inside_scores: ForestScores,
    outside_scores: FloatArray,
    outside_site: FloatArray,
    result: FloatArray,
) -> None:
    first_state, root, first_expansion, links, weights = states
    block_offsets, state_scores, site, scale = inside_scores
    child_offsets = np.full((2, len(first_state)), ABSENT)
    outside_site[0] = 1 / site[0]
    for block, rule in enumerate(forest.block_rule):
        item = forest.item[forest.first_edge[block]]
        low, high = first_state[rule], first_state[rule + 1]
        for edge in range(forest.first_edge[block], forest.first_edge[block + 1]):
            left, right = forest.left[edge], forest.right[edge]
            factor = np.exp(forest.weight[edge] + scale[left] + scale[right] - scale[item])
            if not 0 < factor < np.inf:
                continue
            _set_child_offsets(child_offsets, forest, block_offsets, edge, True)
            total = left_outside = right_outside = 0.0
            expansion, stop = np.int64(first_expansion[low]), first_expansion[high]
            while expansion < stop:
                left_score, left_offset = (
                    weights[expansion, 0] * site[left],
                    child_offsets[0, links[expansion, 3]],
                )
                if left_offset != ABSENT:
                    left_score += (
                        weights[expansion, 1] * state_scores[left_offset + links[expansion, 1]]
                    )
                elif not weights[expansion, 0]:
                    expansion = links[expansion, 5]
                    continue
                right_score, right_offset = (
                    weights[expansion, 2] * site[right],
                    child_offsets[1, links[expansion, 4]],
                )
                if left_score and right_offset != ABSENT:
                    right_score += (
                        weights[expansion, 3] * state_scores[right_offset + links[expansion, 2]]
                    )
                if left_score and right_score:
                    state = links[expansion, 0]
                    outside_score = factor * (
                        outside_scores[block_offsets[block] + state]
                        + outside_site[item] * root[state]
                    )
                    total += outside_score * left_score * right_score
                    left_outside += outside_score * right_score * weights[expansion, 0]
                    right_outside += outside_score * left_score * weights[expansion, 2]
                    if left_offset != ABSENT:
                        outside_scores[left_offset + links[expansion, 1]] += (
                            outside_score * right_score * weights[expansion, 1]
                        )
                    if right_offset != ABSENT:
                        outside_scores[right_offset + links[expansion, 2]] += (
                            outside_score * left_score * weights[expansion, 3]
                        )
                expansion += 1
            result[edge] = total
            outside_site[left] += left_outside
            outside_site[right] += right_outside
            _set_child_offsets(child_offsets, forest, block_offsets, edge, False)


@jit_compile
def _run_viterbi_pass(forest: Forest, states: States, scores: ForestScores) -> None:
    first_state, root, first_expansion, links, weights = states
    block_offsets, state_scores, site, _ = scores
    child_offsets = np.full((2, len(first_state)), ABSENT)
    site[:-1] = -np.inf
    for edge in range(len(forest.rule) - 1, -1, -1):
        item, rule, left, right = (
            forest.item[edge],
            forest.rule[edge],
            forest.left[edge],
            forest.right[edge],
        )
        block = forest.first_block[item]
        while forest.first_edge[block + 1] <= edge:
            block += 1
        _set_child_offsets(child_offsets, forest, block_offsets, edge, True)
        expansion, stop = (
            np.int64(first_expansion[first_state[rule]]),
            first_expansion[first_state[rule + 1]],
        )
        while expansion < stop:
            left_score, offset = (
                weights[expansion, 0] + site[left],
                child_offsets[0, links[expansion, 3]],
            )
            if offset != ABSENT:
                left_score = max(
                    left_score, weights[expansion, 1] + state_scores[offset + links[expansion, 1]]
                )
            elif weights[expansion, 0] == -np.inf:
                expansion = links[expansion, 5]
                continue
            right_score, offset = (
                weights[expansion, 2] + site[right],
                child_offsets[1, links[expansion, 4]],
            )
            if offset != ABSENT:
                right_score = max(
                    right_score, weights[expansion, 3] + state_scores[offset + links[expansion, 2]]
                )
            score, state = forest.weight[edge] + left_score + right_score, links[expansion, 0]
            if score > state_scores[block_offsets[block] + state]:
                state_scores[block_offsets[block] + state] = score
                site[item] = max(site[item], score + root[state])
            expansion += 1
        _set_child_offsets(child_offsets, forest, block_offsets, edge, False)
