"""Training from files. The grammar records how they were read, so that evaluation can match it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.grammar.model import Grammar, train
from praxeme.grammar.penn import read_trees
from praxeme.grammar.scoring import find_punctuation_tags
from praxeme.grammar.sentences import read_sentences
from praxeme.grammar.settings import Settings, TreebankOptions
from praxeme.grammar.udop import induce, prepare_induction_trees


def train_from_files(
    paths: Sequence[Path], settings: Settings, options: TreebankOptions
) -> tuple[Grammar, int]:
    """Train on treebank files. Return the grammar and the number of trees."""
    trees = read_trees(track_progress(paths, "Reading"), options.drop, options.functions)
    grammar = replace(train(trees, settings), treebank_options=options)
    # Compile the parser during training, where a delay is expected, and not on first use.
    grammar.parse(trees[0].words[:20])
    return grammar, len(trees)


def induce_from_file(
    path: Path,
    rounds: int,
    max_length: int,
    strings: Literal["words", "tags"] | None = None,
    punctuation: Collection[str] = (),
) -> tuple[Grammar, dict[int, Sequence[str]]]:
    """Run U-DOP on a file. Return the grammar and the file's sentences by number.

    Args:
        path: A file of sentences, or a treebank if `strings` is set.
        rounds: See `induce`.
        max_length: See `induce`.
        strings: Whether to use the treebank's words or its tags.
        punctuation: Additional tags to remove from the treebank.
    """
    sentences: dict[int, Sequence[str]]
    if strings:
        trees = read_trees(path)
        ignored_tags = find_punctuation_tags(trees, punctuation, path)
        trees = prepare_induction_trees(trees, strings == "tags", max_length, ignored_tags)
        sentences = {number: tree.words for number, tree in enumerate(trees, 1)}
    else:
        sentences = read_sentences(path)
    if not any(len(words) <= max_length for words in sentences.values()):
        raise InputError(
            f"{path}: no sentence has at most {max_length} words. Increase --max-length."
        )
    options = TreebankOptions(strings=strings or "words", punctuation=tuple(punctuation))
    grammar = induce(sentences.values(), rounds, max_length)
    return replace(grammar, treebank_options=options), sentences
