"""Lazy k-best extraction from a forest (Huang and Chiang 2005, algorithm 3)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush

import numpy as np

from praxeme.grammar.arrays import FloatArray
from praxeme.grammar.forest import Forest, compute_viterbi_scores
from praxeme.grammar.rules import NONE
from praxeme.grammar.states import States

SITE = -1
"""A pseudo-edge that marks the root of a fragment, which is its left child."""

Vertex = tuple[int, int]
"""A block and one of its states, or `SITE` and an item that fills a site."""

Hyperedge = tuple[float, float, int, tuple[Vertex, ...]]
"""An incoming edge of a vertex: best score, local weight, forest edge and child vertices."""


class SubtreeTable:
    """Hash-consed trees over a forest's edges. Each subtree is stored once, children first."""

    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.rows: list[tuple[int, int, int]] = []
        self._ids: dict[tuple[int, int, int], int] = {}

    def add_subtree(self, edge: int, left: int = NONE, right: int = NONE) -> int:
        """Return the id of the subtree with this edge and these children, adding it if new."""
        row = (edge, left, right)
        subtree_id = self._ids.setdefault(row, len(self.rows))
        if subtree_id == len(self.rows):
            self.rows.append(row)
        return subtree_id

    def list_descendants(self, subtree: int) -> list[int]:
        """List `subtree` and all subtrees under it."""
        descendants = [subtree]
        for subtree_id in descendants:
            descendants.extend(child for child in self.rows[subtree_id][1:] if child != NONE)
        return descendants

    def to_unpacked_forest(self) -> Forest:
        """Return a forest with one item per subtree, in reverse order, to score each separately."""
        edge, left, right = np.array(self.rows[::-1]).T
        last, forest = len(edge) - 1, self.forest
        items = np.arange(len(edge))
        return Forest.from_edges(
            items, forest.rule[edge], last - left, last - right, forest.weight[edge]
        )


@dataclass(slots=True)
class _Ranking:
    """The derivations of a vertex so far, as (score, subtree), and the next candidates."""

    hyperedges: list[Hyperedge]
    derivations: list[tuple[float, int]] = field(default_factory=list)
    heap: list[tuple[float, int, tuple[int, ...]]] = field(default_factory=list)
    pending: list[tuple[int, tuple[int, ...]]] = field(default_factory=list)

    def is_resolved(self, rank: int) -> bool:
        return rank < len(self.derivations) or not (self.heap or self.pending)


class KBestDerivations:
    """Iterates over the derivations of a forest's root item, in descending order of score.

    Args:
        subtrees: Provides the forest and stores the results.
        log_states: The model, in log space.
        mark_sites: Record fragment roots. Otherwise all derivations of a tree share one subtree id.
        edge_scores: Replaces the forest's edge weights.
    """

    def __init__(
        self,
        subtrees: SubtreeTable,
        log_states: States,
        mark_sites: bool = False,
        edge_scores: FloatArray | None = None,
    ) -> None:
        self.subtrees, self.forest, self.states, self.mark_sites = (
            subtrees,
            subtrees.forest,
            log_states,
            mark_sites,
        )
        if edge_scores is not None:
            self.forest = self.forest._replace(weight=edge_scores)
        self.viterbi_scores = compute_viterbi_scores(self.forest, log_states)
        self._rankings: dict[Vertex, _Ranking] = {}

    def __iter__(self) -> Iterator[tuple[float, int]]:
        root_ranking, rank = self._get_ranking((SITE, 0)), 0
        while True:
            # An explicit stack avoids the recursion limit on long sentences.
            stack = [(root_ranking, rank)]
            while stack:
                ranking, required_rank = stack[-1]
                if ranking.is_resolved(required_rank):
                    stack.pop()
                else:
                    stack.extend(self._find_next_derivation(ranking))
            if rank == len(root_ranking.derivations):
                return
            yield root_ranking.derivations[rank]
            rank += 1

    def _find_next_derivation(self, ranking: _Ranking) -> list[tuple[_Ranking, int]]:
        """Append a vertex's next derivation, or return the child derivations that it requires."""
        while ranking.pending:
            edge_index, ranks = ranking.pending[-1]
            children = self._get_child_rankings(ranking, edge_index, ranks)
            if missing := [
                (child, rank) for child, rank in children if not child.is_resolved(rank)
            ]:
                return missing
            ranking.pending.pop()
            if all(rank < len(child.derivations) for child, rank in children):
                score = ranking.hyperedges[edge_index][1] + sum(
                    c.derivations[r][0] for c, r in children
                )
                heappush(ranking.heap, (-score, edge_index, ranks))
        if not ranking.heap:
            return []
        cost, edge_index, ranks = ranking.heap[0]
        children = self._get_child_rankings(ranking, edge_index, ranks)
        if missing := [(child, rank) for child, rank in children if not child.is_resolved(rank)]:
            return missing
        heappop(ranking.heap)
        edge, child_subtrees = (
            ranking.hyperedges[edge_index][2],
            [c.derivations[r][1] for c, r in children],
        )
        subtree = (
            child_subtrees[0]
            if edge == SITE and not self.mark_sites
            else self.subtrees.add_subtree(edge, *child_subtrees)
        )
        ranking.derivations.append((-cost, subtree))
        # Each candidate has one predecessor, so none is queued twice.
        if ranks:
            ranking.pending.append((edge_index, (*ranks[:-1], ranks[-1] + 1)))
        if len(ranks) == 2 and not ranks[1]:
            ranking.pending.append((edge_index, (ranks[0] + 1, 0)))
        if not any(ranks):
            self._push_hyperedge(ranking, edge_index + 1)
        return []

    def _get_child_rankings(
        self, ranking: _Ranking, edge_index: int, ranks: tuple[int, ...]
    ) -> list[tuple[_Ranking, int]]:
        children = ranking.hyperedges[edge_index][3]
        return [
            (self._get_ranking(child), rank) for child, rank in zip(children, ranks, strict=True)
        ]

    def _push_hyperedge(self, ranking: _Ranking, edge_index: int) -> None:
        if edge_index < len(ranking.hyperedges):
            score, _, _, children = ranking.hyperedges[edge_index]
            heappush(ranking.heap, (-score, edge_index, (0,) * len(children)))

    def _get_ranking(self, vertex: Vertex) -> _Ranking:
        if (ranking := self._rankings.get(vertex)) is None:
            hyperedges = (
                self._generate_root_edges(vertex[1])
                if vertex[0] == SITE
                else self._generate_expansion_edges(*vertex)
            )
            ranking = _Ranking(
                sorted(
                    (edge for edge in hyperedges if edge[0] > -np.inf), key=lambda edge: -edge[0]
                )
            )
            self._rankings[vertex] = ranking
            self._push_hyperedge(ranking, 0)
        return ranking

    def _generate_root_edges(self, item: int) -> Iterator[Hyperedge]:
        """Generate one edge for each state in which a fragment can start at `item`."""
        forest, states = self.forest, self.states
        for block in range(forest.first_block[item], forest.first_block[item + 1]):
            rule, block_offset = forest.block_rule[block], self.viterbi_scores.block_offsets[block]
            low, high = states.first_state[rule : rule + 2].tolist()
            root = states.root[low:high]
            scores = (
                root + self.viterbi_scores.state_scores[block_offset + low : block_offset + high]
            )
            for index in np.flatnonzero(scores > -np.inf).tolist():
                yield scores.item(index), root.item(index), SITE, ((block, low + index),)

    def _generate_expansion_edges(self, block: int, state: int) -> Iterator[Hyperedge]:
        """Generate the expansions of `state` over the edges of `block`."""
        forest, states = self.forest, self.states
        for expansion in range(states.first_expansion[state], states.first_expansion[state + 1]):
            _, left, right, left_rule, right_rule, _ = states.links[expansion].tolist()
            weights = states.weights[expansion].tolist()
            for edge in range(forest.first_edge[block], forest.first_edge[block + 1]):
                edge_weight = forest.weight.item(edge)
                right_options = self._list_child_options(
                    forest.right.item(edge), right, right_rule, *weights[2:]
                )
                for left_option in self._list_child_options(
                    forest.left.item(edge), left, left_rule, *weights[:2]
                ):
                    for right_option in right_options:
                        yield (
                            edge_weight + left_option[0] + right_option[0],
                            edge_weight + left_option[1] + right_option[1],
                            edge,
                            left_option[2] + right_option[2],
                        )

    def _list_child_options(
        self, item: int, state: int, rule: int, cut_score: float, keep_score: float
    ) -> list[tuple[float, float, tuple[Vertex, ...]]]:
        """List the options to cut or keep a child, as (best score, local weight, vertices)."""
        if item == self.forest.item_count:
            return [(cut_score, cut_score, ())]
        child_options = [
            (cut_score + self.viterbi_scores.site.item(item), cut_score, ((SITE, item),))
        ]
        if state != NONE:
            low, high = self.forest.first_block[item : item + 2].tolist()
            if rule in (rules := self.forest.block_rule[low:high].tolist()):
                block = low + rules.index(rule)
                score = self.viterbi_scores.state_scores.item(
                    self.viterbi_scores.block_offsets.item(block) + state
                )
                child_options.append((keep_score + score, keep_score, ((block, state),)))
        return [option for option in child_options if option[0] > -np.inf]
