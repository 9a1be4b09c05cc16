"""The analyses of one sentence, and the objectives that select among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import get_args

import numpy as np

from praxeme.core.errors import InputError, format_suggestion
from praxeme.grammar import fragments
from praxeme.grammar.arrays import FloatArray, safe_log
from praxeme.grammar.binarize import START_SYMBOL, unbinarize_tree
from praxeme.grammar.forest import (
    Forest,
    ForestScores,
    compute_edge_posteriors,
    compute_inside_scores,
    compute_viterbi_scores,
)
from praxeme.grammar.kbest import SITE, KBestDerivations, SubtreeTable
from praxeme.grammar.rules import NONE
from praxeme.grammar.search_tables import FRAGMENT_COST, SearchTables
from praxeme.grammar.settings import Objective
from praxeme.grammar.trees import Derivation, Tree

BRACKET_COST = 0.4
"""The minimum posterior at which `max-brackets` includes a bracket."""

MIN_CANDIDATE_COUNT = 100
"""The minimum number of trees that are scored exactly in a k-best search."""

MAX_PATH_COUNT = 2000
"""The number of state paths that are summed in a search for the best derivations."""


@dataclass(frozen=True)
class Parse:
    """A tree with its log probability and the number of fragments in its shortest derivation."""

    tree: Tree
    log_probability: float
    length: int


class Analyses:
    """A packed forest of the trees of a sentence, scored by a grammar's fragments."""

    def __init__(self, tables: SearchTables, words: Sequence[str], forest: Forest) -> None:
        self.tables, self.words, self.forest = tables, tuple(words), forest

    @property
    def log_probability(self) -> float:
        """The log of the summed probability of all derivations in the forest."""
        return float(safe_log(self._inside_scores.site[0]) + self._inside_scores.scale[0])

    def best(self, objective: Objective | None = None, n: int = 12) -> Tree:
        """Return the best tree under `objective`. `n` is the list size of SL-DOP and LS-DOP."""
        match objective or self.tables.objective:
            case "max-rule":
                return self._find_viterbi_tree(safe_log(self._posteriors))
            case "max-brackets":
                return self._find_viterbi_tree(self._compute_bracket_gains())
            case "mpp":
                return self.find_candidates(MIN_CANDIDATE_COUNT).select_sl_dop(1)
            case "mpd":
                return self.derivations()[0].tree
            case "shortest":
                subtrees = SubtreeTable(self.forest)
                _, subtree = next(iter(KBestDerivations(subtrees, self.tables.length_states)))
                return unbinarize_tree(self.build_tree(subtrees, subtree))
            case "sl-dop":
                return self.find_candidates(
                    max(MIN_CANDIDATE_COUNT, 2 * _check_tree_count(n))
                ).select_sl_dop(n)
            case "ls-dop":
                return self.find_candidates(
                    max(MIN_CANDIDATE_COUNT, 2 * _check_tree_count(n))
                ).select_ls_dop(n)
        objectives = get_args(Objective)
        raise InputError(
            f"Unknown objective {objective!r}. {format_suggestion(str(objective), objectives)}"
        )

    def likeliest(self, k: int = 1) -> list[Parse]:
        """Return up to `k` trees, in descending order of probability."""
        candidates = self.find_candidates(max(MIN_CANDIDATE_COUNT, 2 * _check_tree_count(k)))
        return [candidates.get_parse(index) for index in candidates.by_likelihood[:k]]

    def simplest(self, k: int = 1) -> list[Parse]:
        """Return up to `k` trees, in ascending order of shortest derivation length."""
        candidates = self.find_candidates(max(MIN_CANDIDATE_COUNT, 2 * _check_tree_count(k)))
        return [candidates.get_parse(index) for index in candidates.by_simplicity[:k]]

    def find_candidates(self, tree_count: int) -> "CandidateTrees":
        """Score exactly up to `tree_count` probable trees and as many with short derivations."""
        return CandidateTrees(self, tree_count)

    def derivations(self, k: int = 1, shortest: bool = False) -> list[Derivation]:
        """Return the `k` most probable or shortest derivations, with exact probabilities.

        Goodman's reduction has one path per occurrence of a derivation's fragments. Candidates come
        from the best `MAX_PATH_COUNT` paths, so the search is approximate on large grammars.
        """
        subtrees = SubtreeTable(self.forest)
        states = self.tables.length_states if shortest else self.tables.log_states
        is_reduction = self.tables.is_reduction
        path_scores: dict[int, float] = {}
        for score, subtree in islice(
            KBestDerivations(subtrees, states, mark_sites=True), k + is_reduction * MAX_PATH_COUNT
        ):
            path_scores[subtree] = np.logaddexp(path_scores.get(subtree, -np.inf), score)
        best_subtrees = sorted(path_scores, key=lambda subtree: -path_scores[subtree])[: k + 10]
        candidates = [self._build_derivation(subtrees, subtree) for subtree in best_subtrees]
        return sorted(candidates, key=lambda d: (len(d) * shortest, -d.log_probability))[:k]

    def build_tree(self, subtrees: SubtreeTable, subtree: int) -> Tree:
        """Convert `subtree` to a binarised tree, in which an unlabelled node marks a site."""
        rules, trees = self.tables.rules, dict[int, Tree]()
        for subtree_id in sorted(subtrees.list_descendants(subtree)):
            edge, *child_values = subtrees.rows[subtree_id]
            label = "" if edge == SITE else rules.symbols[rules.parent[self.forest.rule[edge]]]
            children: tuple[Tree | str, ...] = tuple(trees[b] for b in child_values if b != NONE)
            trees[subtree_id] = Tree(label, children or ("",))
        words = iter(self.words)

        def insert_words(node: Tree, children: list[Tree | str]) -> Tree | str:
            return children[0] if node.label == START_SYMBOL else Tree(node.label, tuple(children))

        tree = trees[subtree].fold(insert_words, lambda _: next(words))
        assert isinstance(tree, Tree)
        return tree

    def compute_posteriors(self, cost: float = 0.0) -> FloatArray:
        """Return each edge's posterior, with a penalty of `cost` nats per fragment."""
        if not cost:
            return self._posteriors
        states = self.tables.states._replace(root=self.tables.states.root * np.exp(-cost))
        return compute_edge_posteriors(
            self.forest, states, compute_inside_scores(self.forest, states)
        )

    def rank_trees(self, subtrees: SubtreeTable, edge_scores: FloatArray) -> KBestDerivations:
        """Iterate over distinct trees in descending order of their summed `edge_scores`."""
        return KBestDerivations(subtrees, self.tables.unweighted_states, edge_scores=edge_scores)

    @cached_property
    def _inside_scores(self) -> ForestScores:
        return compute_inside_scores(self.forest, self.tables.states)

    @cached_property
    def _posteriors(self) -> FloatArray:
        return compute_edge_posteriors(self.forest, self.tables.states, self._inside_scores)

    def _find_viterbi_tree(self, edge_scores: FloatArray) -> Tree:
        subtrees = SubtreeTable(self.forest)
        _, subtree = next(iter(self.rank_trees(subtrees, edge_scores)))
        return unbinarize_tree(self.build_tree(subtrees, subtree))

    def _compute_bracket_gains(self) -> FloatArray:
        """Return each edge's expected number of correct brackets, minus `BRACKET_COST`."""
        forest, rules = self.forest, self.tables.rules
        label = rules.label_ids[rules.parent[forest.rule]]
        is_tag = forest.left == forest.item_count
        keys = (forest.compute_span_ids()[forest.item] * len(rules.symbols) + label) * 2 + is_tag
        bracket = np.unique(keys, return_inverse=True)[1]
        posterior = np.bincount(bracket, self._posteriors)[bracket]
        gain = np.where(self.tables.pcfg.is_partial[label], 0, posterior - BRACKET_COST)
        # A label repeated up a unary chain would collect its bracket twice.
        first_label = np.r_[label[forest.first_edge[forest.first_block[:-2]]], NONE]
        is_repeated = (forest.right == forest.item_count) & (first_label[forest.left] == label)
        gain = np.where(is_repeated, self._posteriors - BRACKET_COST, gain)
        return np.asarray(gain + 1e-3 * safe_log(self._posteriors))

    def _build_derivation(self, subtrees: SubtreeTable, subtree: int) -> Derivation:
        def split_fragments(
            node: Tree, child_values: list[tuple[Tree | str, list[Tree]]]
        ) -> tuple[Tree, list[Tree]]:
            """Return the fragment at `node`, and the fragments below it in derivation order."""
            first_child, lower_fragments = (
                child_values[0][0],
                [fragment for _, child_fragments in child_values for fragment in child_fragments],
            )
            if node.label:
                return Tree(node.label, tuple(part for part, _ in child_values)), lower_fragments
            assert isinstance(first_child, Tree)
            return (
                (Tree(first_child.label), [first_child, *lower_fragments])
                if first_child.children
                else (first_child, lower_fragments)
            )

        binary_fragments = self.build_tree(subtrees, subtree).fold(
            split_fragments, lambda word: (word, [])
        )[1]
        rules, states = self.tables.rules, self.tables.states
        edges = [
            edge
            for p in subtrees.list_descendants(subtree)
            if (edge := subtrees.rows[p][0]) != SITE
        ]
        start_rules = [
            r for r in self.forest.rule[edges] if rules.symbols[rules.parent[r]] == START_SYMBOL
        ]
        probabilities = [
            *rules.probabilities[start_rules],
            *(fragments.compute_fragment_probability(rules, states, p) for p in binary_fragments),
        ]
        score = safe_log(probabilities).sum() + self.forest.weight[edges].sum()
        return Derivation(tuple(map(unbinarize_tree, binary_fragments)), float(score))


def _check_tree_count(count: int) -> int:
    if count < 1:
        raise InputError(f"Expected a tree count of at least 1; got {count}.")
    return count


class CandidateTrees:
    """Candidate trees from one forest, with exact probabilities and derivation lengths.

    Finding the most probable parse is NP-hard. Candidates are therefore the k best trees under the
    PCFG closest to the forest's posterior, with and without a penalty per fragment. A forest with
    at most `tree_count` trees is enumerated completely.

    Attributes:
        by_likelihood: Candidate indices in descending order of probability.
        by_simplicity: Candidate indices in ascending order of derivation length. Ties go to the
            more probable derivation.
    """

    def __init__(self, analyses: Analyses, tree_count: int) -> None:
        tables, forest = analyses.tables, analyses.forest
        self._analyses, self._subtrees = analyses, SubtreeTable(forest)
        candidates = [*islice(KBestDerivations(self._subtrees, tables.length_states), 1)]
        for cost in (0.0, 12.0):
            posterior = analyses.compute_posteriors(cost)
            conditional = (
                posterior / np.maximum(np.bincount(forest.item, posterior), 1e-300)[forest.item]
            )
            candidates += islice(
                analyses.rank_trees(self._subtrees, safe_log(conditional)), tree_count
            )
        self._roots = list(dict.fromkeys(subtree for _, subtree in candidates))

        unpacked = self._subtrees.to_unpacked_forest()
        items = unpacked.item_count - 1 - np.array(self._roots)
        inside_scores = compute_inside_scores(unpacked, tables.states)
        self.log_probabilities = safe_log(inside_scores.site[items]) + inside_scores.scale[items]
        del inside_scores
        simplicity = compute_viterbi_scores(unpacked, tables.length_states).site[items]
        self.lengths = np.rint(-simplicity / FRAGMENT_COST).astype(int)
        self.by_likelihood = np.argsort(-self.log_probabilities, kind="stable").tolist()
        self.by_simplicity = np.argsort(-simplicity, kind="stable").tolist()

    def select_sl_dop(self, n: int) -> Tree:
        """Return the tree with the shortest derivation among the `n` most probable."""
        return self._select_first(self.by_simplicity, allowed=self.by_likelihood[:n])

    def select_ls_dop(self, n: int) -> Tree:
        """Return the most probable tree among the `n` with the shortest derivations."""
        return self._select_first(self.by_likelihood, allowed=self.by_simplicity[:n])

    def get_parse(self, index: int) -> Parse:
        """Return the candidate at `index` with its scores."""
        tree = unbinarize_tree(self._analyses.build_tree(self._subtrees, self._roots[index]))
        return Parse(tree, float(self.log_probabilities[index]), int(self.lengths[index]))

    def _select_first(self, order: list[int], allowed: list[int]) -> Tree:
        return self.get_parse(next(filter(set(allowed).__contains__, order))).tree
