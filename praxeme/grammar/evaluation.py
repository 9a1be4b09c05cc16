"""Evaluation of a grammar, or of a file of parses, against a file of gold trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from praxeme.core.errors import InputError
from praxeme.grammar import scoring
from praxeme.grammar.batch import BatchParse, parse_sentences
from praxeme.grammar.penn import read_parses, read_trees
from praxeme.grammar.settings import Objective, TreebankOptions
from praxeme.grammar.trees import Tree

if TYPE_CHECKING:
    from praxeme.grammar.model import Grammar


@dataclass(frozen=True)
class TreebankEvaluation:
    """The parses of the gold sentences, and their scores.

    Attributes:
        parses: The parses that were scored.
        scores: `labelled` and `unlabelled`; for U-DOP, `unlabelled` and `right_branching`.
        punctuation_tags: The tags that were ignored.
        tagging_accuracy: None for U-DOP.
    """

    parses: BatchParse
    scores: dict[str, scoring.Score]
    punctuation_tags: set[str]
    tagging_accuracy: float | None = None


def evaluate_grammar(
    grammar: "Grammar",
    gold_path: Path,
    options: TreebankOptions,
    max_length: int | None = None,
    objective: Objective | None = None,
    n: int = 12,
) -> TreebankEvaluation:
    """Parse the words of the gold trees and score the result.

    Args:
        grammar: The grammar. Its `treebank_options` apply to the gold trees.
        gold_path: A file of gold trees.
        options: Additional labels to drop and punctuation tags to ignore.
        max_length: Score only sentences up to this length.
        objective: See `Grammar.parse`.
        n: See `Grammar.parse`.
    """
    # A local import, so that `evaluate_parse_file` does not load numba.
    from praxeme.grammar.udop import build_right_branching_tree, prepare_induction_trees

    stored = grammar.treebank_options
    functions = options.functions or stored.functions
    trees = read_trees(gold_path, stored.drop + options.drop, functions, stored.drop)
    punctuation = scoring.find_punctuation_tags(trees, options.punctuation, gold_path)
    punctuation |= {*stored.punctuation}
    if stored.strings:
        use_tags = stored.strings == "tags"
        trees = prepare_induction_trees(trees, use_tags, grammar.max_length, punctuation)
    selected = _select_trees(trees, max_length, gold_path)
    sentences = {number: tree.words for number, tree in selected.items()}
    parses = parse_sentences(grammar, sentences, f"{gold_path}, tree", objective, n)
    gold = list(selected.values())
    if not stored.strings:
        return _score_parses(gold, parses, punctuation)
    baseline = [build_right_branching_tree(tree.words) for tree in gold]
    scores = {
        "unlabelled": scoring.evaluate_induced(gold, parses.trees),
        "right_branching": scoring.evaluate_induced(gold, baseline),
    }
    return TreebankEvaluation(parses, scores, punctuation)


def evaluate_parse_file(
    path: Path, gold_path: Path, options: TreebankOptions, max_length: int | None = None
) -> TreebankEvaluation:
    """Score the trees in `path`. See `evaluate_grammar` for the other arguments."""
    trees = read_trees(gold_path, options.drop, options.functions)
    punctuation = scoring.find_punctuation_tags(trees, options.punctuation, gold_path)
    selected = _select_trees(trees, max_length, gold_path)
    parses = read_parses(path, options.drop, options.functions)
    if len(parses) != len(trees):
        raise InputError(
            f"{path} has {len(parses)} trees and {gold_path} has {len(trees)}. Expected one parse "
            "per gold tree."
        )
    selected_parses = BatchParse([parses[number - 1] for number in selected])
    try:
        return _score_parses(list(selected.values()), selected_parses, punctuation)
    except InputError as error:
        raise InputError(f"{path} against {gold_path}: {error}") from None


def _select_trees(trees: Sequence[Tree], max_length: int | None, path: Path) -> dict[int, Tree]:
    selected = {
        number: tree
        for number, tree in enumerate(trees, 1)
        if max_length is None or len(tree.words) <= max_length
    }
    if not selected:
        raise InputError(f"{path}: every sentence exceeds the maximum length. Increase it.")
    return selected


def _score_parses(
    gold: Sequence[Tree], parses: BatchParse, punctuation: set[str]
) -> TreebankEvaluation:
    scores = {
        "labelled": scoring.evaluate(gold, parses.trees, True, punctuation),
        "unlabelled": scoring.evaluate(gold, parses.trees, False, punctuation),
    }
    tagging_accuracy = scoring.compute_tagging_accuracy(gold, parses.trees)
    return TreebankEvaluation(parses, scores, punctuation, tagging_accuracy)
