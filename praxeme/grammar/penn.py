"""Reader for treebanks in Penn Treebank format."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from unicodedata import normalize
from zipfile import is_zipfile

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import MEGABYTE, read_lines
from praxeme.grammar.bracket_parser import ROOT, parse_brackets
from praxeme.grammar.dialects import normalize_dialect
from praxeme.grammar.trees import Tree

MAX_FILE_BYTES = 256 * MEGABYTE

_NON_TEXT_LABELS = frozenset({"-NONE-", "-DFL-", "CODE"})
"""Traces, Switchboard's disfluency marks, and markup such as page numbers and speaker turns."""
_METADATA_LABELS = frozenset({"ID", "METADATA", "VERSION", "COMMENT"})
"""The nodes that historical corpora put beside the sentence, directly under the root."""

_FUNCTION_TAG_SEPARATOR = re.compile(r"(?<=.)[-=]")
_UNTAGGED_TRACE = re.compile(r"\*(T|ICH|RNR|EXP|con|pro|PRO|exp|arb)\*(-\d+)?|\*-\d+")
_HISTORICAL_TRACE = re.compile(r"(0|\*([^*]+\*)?)(-\d+)?")


def read_trees(
    paths: Path | str | Iterable[Path | str],
    drop: Collection[str] = (),
    functions: bool = False,
    optional_labels: Collection[str] = (),
) -> list[Tree]:
    """Read the trees of one or more files, and apply `clean` to each.

    Args:
        paths: Files of bracketed trees.
        drop: See `clean`. A label that occurs in no tree is an error.
        functions: See `clean`.
        optional_labels: Labels in `drop` that need not occur.
    """
    trees, labels = list[Tree](), set[str]()
    for path in [paths] if isinstance(paths, Path | str) else paths:
        raw_trees = _read_file(path)
        cleaned_trees = [tree for raw in raw_trees if (tree := clean(raw, drop, functions))]
        if not cleaned_trees:
            raise InputError(f"{path}: every tree is empty. Expected trees with words.")
        trees += cleaned_trees
        if drop:
            nodes = (node for tree in raw_trees for node in tree.iter_nodes())
            labels.update(label for node in nodes for label in _list_label_prefixes(node))
    for label in sorted(_normalize_labels(drop) - _normalize_labels(optional_labels) - labels):
        hint = format_suggestion(label, sorted(labels))
        raise InputError(f"No tree has the label {label!r}, so it cannot be dropped. {hint}")
    return trees


def read_parses(
    path: Path | str, drop: Collection[str] = (), functions: bool = False
) -> list[Tree | None]:
    """Read a parser's output, with None for each (), which marks an unparsed sentence."""
    return [clean(tree, drop, functions) for tree in _read_file(path)]


def clean(tree: Tree, drop: Collection[str] = (), functions: bool = False) -> Tree | None:
    """Remove traces, metadata and the nodes that this leaves empty. None if no word remains.

    Args:
        tree: A tree as annotated in the treebank.
        drop: Additional labels to remove with their subtrees. NP also matches NP-SBJ.
        functions: Keep function tags and indices, as in NP-SBJ-1. Part-of-speech tags are never
            shortened.

    >>> print(clean(Tree.parse("( (S (NP-SBJ-1 (-NONE- *)) (VP=2 (VB go))) (ID TEXT,1.2))")))
    (ROOT (S (VP (VB go))))
    """
    removed_labels = _NON_TEXT_LABELS | _normalize_labels(drop)
    content = tuple(child for child in tree.children if not _is_metadata(child, tree))
    has_metadata = len(content) < len(tree.children)

    def is_trace(node: Tree) -> bool:
        # Historical corpora give empty categories no tag of their own: (C 0), (NP-SBJ *con*).
        if has_metadata and not node.label.startswith(("NUM", "CD")):
            return bool(_HISTORICAL_TRACE.fullmatch(node.words[0]))
        return bool(_UNTAGGED_TRACE.fullmatch(node.words[0]))

    def rebuild_node(node: Tree, children: list[Tree | str | None]) -> Tree | None:
        labels = _list_label_prefixes(node)
        remaining = tuple(child for child in children if child)
        if not remaining or (node.is_tag and is_trace(node)) or removed_labels & {*labels}:
            return None
        return Tree(node.label if functions else labels[0], remaining)

    return Tree(tree.label, content).fold(rebuild_node)


def _is_metadata(child: Tree | str, root: Tree) -> bool:
    return root.label == ROOT and isinstance(child, Tree) and child.label in _METADATA_LABELS


def _list_label_prefixes(node: Tree) -> list[str]:
    """List a node's label with 0, 1, ... function tags: NP, NP-SBJ and NP-SBJ-1."""
    if node.is_tag or node.label.startswith("-"):
        return [node.label]
    separators = islice(_FUNCTION_TAG_SEPARATOR.finditer(node.label), 8)
    return [*(node.label[: separator.start()] for separator in separators), node.label]


def _normalize_labels(labels: Collection[str]) -> set[str]:
    return {normalize("NFC", label) for label in ([labels] if isinstance(labels, str) else labels)}


def _read_file(path: Path | str) -> list[Tree]:
    if Path(path).is_dir():
        raise InputError(f"{path} is a directory. Pass its files, as in {Path(path, '*.mrg')}.")
    if is_zipfile(path):
        raise InputError(f"{path} is a model or an archive. Pass the model first, then the trees.")
    lines = read_lines(Path(path), MAX_FILE_BYTES)
    normalized_lines = ((number, normalize("NFC", line)) for number, line in lines)
    trees = list(parse_brackets(normalized_lines, str(path), Tree))
    if not trees:
        raise InputError(f"{path}: no trees. Expected round brackets: (S (NP she) (VP left)).")
    return normalize_dialect(trees, str(path))
