"""A solver that reuses fragments of solved problems.

A best-first search proposes the steps that connect stored results to the goal. These steps are
added to the corpus as fragments of depth one. The premises are then parsed as a sentence, and the
shortest derivation is the solution.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, islice

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.grammar.model import train
from praxeme.grammar.problems.corpus import DerivationCorpus, Problem
from praxeme.grammar.problems.equations import (
    Equation,
    create_symbol,
    eliminate_quantity,
    find_contradiction,
)
from praxeme.grammar.settings import Settings
from praxeme.grammar.trees import Derivation, Tree

MAX_STEPS = 600
"""The maximum number of equations that a search generates."""

_GOAL = "goal"


@dataclass(frozen=True)
class Solution:
    """A result, with a derivation whose steps SymPy has verified.

    Attributes:
        result: The equation that answers the problem.
        derivation: The fragments that build its tree.
        reused_fragments: The fragments that contain steps of solved problems.
    """

    result: str
    derivation: Derivation
    reused_fragments: tuple[Tree, ...]

    @property
    def tree(self) -> Tree:
        """The derivation tree, with the result at its root and the laws at its leaves."""
        return self.derivation.tree


def solve(problem: Problem, corpus: DerivationCorpus) -> Solution | None:
    """Derive the quantity `problem.find` from the given laws, or return None.

    >>> from praxeme.grammar.problems import load_corpus
    >>> orbit = Problem(find="v", in_terms_of="G M r".split(),
    ...                 given=["newton", "centripetal", "gravitation"])
    >>> solve(orbit, load_corpus()).result
    'v = sqrt(G*M/r)'
    """
    premises = [corpus.resolve_premise(text) for text in problem.given]
    if inconsistent_indices := find_contradiction([Equation.parse(law.label) for law in premises]):
        laws = ", ".join(repr(problem.given[index]) for index in inconsistent_indices)
        raise InputError(f"The given equations are inconsistent: {laws}. Correct or remove one.")
    for candidate in filter(
        None, islice(_search_derivations(problem, premises, corpus), MAX_STEPS)
    ):
        if solution := _parse_candidate(candidate, corpus):
            return solution
    return None


def solve_problems(
    problems: Sequence[Problem], corpus: DerivationCorpus
) -> list[Solution | InputError | None]:
    """Apply `solve` to each problem. The result for an invalid problem is its error."""
    outcomes: list[Solution | InputError | None] = []
    for problem in track_progress(problems, "Solving"):
        try:
            outcomes.append(solve(problem, corpus))
        except InputError as error:
            outcomes.append(error)
    return outcomes


def _search_derivations(
    problem: Problem, premise_trees: list[Tree], corpus: DerivationCorpus
) -> Iterator[Tree | None]:
    """Yield solutions in approximate order of length, and None for every other step."""
    goal, constants = (
        create_symbol(problem.find),
        [create_symbol(name) for name in corpus.constants],
    )
    allowed_symbols = {goal, *map(create_symbol, problem.in_terms_of)}
    # A stored result applies only if all the laws that it depends on are given.
    premise_set = {*premise_trees}
    nodes = (node for tree in corpus.trees for node in tree.iter_nodes())
    applicable_nodes = [
        node for node in nodes if all(n in premise_set for n in node.iter_nodes() if n.is_tag)
    ]
    stored_results = {
        Equation.parse(node.label): node for node in (*applicable_nodes, *premise_trees)
    }
    targets = {goal, create_symbol(f"d{problem.find}")}
    if not any(targets & equation.symbols for equation in stored_results):
        names = ", ".join(sorted({s.name for equation in stored_results for s in equation.symbols}))
        raise InputError(
            f"{problem.find} is in none of the given laws, whose quantities are {names}. "
            "Check its spelling, and write products with *, as in m*a."
        )

    queue: list[tuple[int, int, int, Equation, Tree]] = []
    visited_keys, insertion_counter = set(), count()

    def push_candidate(equation: Equation | None, tree: Tree, fragment_count: int) -> None:
        if equation and equation.canonical_key not in visited_keys:
            visited_keys.add(equation.canonical_key)
            extra_symbol_count = len(equation.symbols - allowed_symbols)
            # Reusing a law is allowed but penalised, since it rarely leads to a solution.
            repeat_count = len(tree.words) - len(
                {node for node in tree.iter_nodes() if node.is_tag}
            )
            heappush(
                queue,
                (
                    fragment_count + extra_symbol_count + repeat_count,
                    next(insertion_counter),
                    fragment_count,
                    equation,
                    tree,
                ),
            )

    def build_step(equation: Equation | None, *premises: Tree) -> tuple[Equation | None, Tree]:
        return equation, Tree(str(equation), premises)

    # Among rearrangements of one result, prefer the one that is solved for the goal.
    for equation in sorted(stored_results, key=lambda equation: equation.left != goal):
        push_candidate(equation, stored_results[equation], 1)
    while queue:
        _, _, fragment_count, equation, tree = heappop(queue)
        solved_equation = equation.solve_for(goal) if goal in equation.symbols else None
        if solved_equation and solved_equation.symbols <= allowed_symbols:
            yield tree if solved_equation == equation else build_step(solved_equation, tree)[1]
        push_candidate(
            *build_step(equation.integrate_differential(constants), tree), fragment_count + 1
        )
        for other, other_tree in stored_results.items():
            if len(tree.words) + len(other_tree.words) > 2 * len(premise_trees):
                continue
            for quantity in sorted((equation.symbols & other.symbols) - {goal}, key=str):
                if (
                    quantity not in allowed_symbols
                    or other.symbols - allowed_symbols <= equation.symbols
                ):
                    push_candidate(
                        *build_step(
                            eliminate_quantity(equation, other, quantity), tree, other_tree
                        ),
                        fragment_count + 2,
                    )
                    yield None


def _parse_candidate(candidate: Tree, corpus: DerivationCorpus) -> Solution | None:
    """Return the shortest derivation of the candidate's result, or None if a step is invalid."""
    corpus_rules = {_get_top_rule(node) for tree in corpus.trees for node in tree.iter_nodes()}
    new_rules = [
        _get_top_rule(node)
        for node in candidate.iter_nodes()
        if _get_top_rule(node) not in corpus_rules
    ]
    goal = Tree(_GOAL, (Tree(candidate.label),))
    grammar = train([*corpus.trees, *dict.fromkeys(new_rules), goal], Settings.classic())
    analyses = grammar.analyse(candidate.words, threshold=0, root=_GOAL)
    assert analyses
    shortest = analyses.derivations(shortest=True)[0]
    fragments = shortest.fragments[1:]
    derivation = Derivation(fragments, shortest.log_probability)
    if not all(map(corpus.is_valid_step, derivation.tree.iter_nodes())):
        return None
    reused_fragments = tuple(
        f for f in fragments if _get_top_rule(f) in corpus_rules and not f.is_tag
    )
    return Solution(candidate.label, derivation, reused_fragments)


def _get_top_rule(node: Tree) -> Tree:
    """Return the depth-one fragment at `node`."""
    return Tree(
        node.label, tuple(Tree(c.label) if isinstance(c, Tree) else c for c in node.children)
    )
