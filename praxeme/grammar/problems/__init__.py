"""Problem solving as parsing: fragments of solved derivations are recombined into new ones."""

from praxeme.grammar.problems.corpus import DerivationCorpus, Problem, load_corpus, load_problems
from praxeme.grammar.problems.solver import Solution, solve, solve_problems

__all__ = [
    "DerivationCorpus",
    "Problem",
    "Solution",
    "load_corpus",
    "load_problems",
    "solve",
    "solve_problems",
]
