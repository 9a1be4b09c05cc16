"""Detection of treebank dialects whose brackets balance but whose leaves are not plain words."""

import re
from collections.abc import Sequence
from itertools import pairwise

from praxeme.core.errors import InputError
from praxeme.grammar.bracket_parser import ROOT
from praxeme.grammar.trees import Tree

NumberedTrees = Sequence[tuple[int, Tree]]
"""Trees, each with the number of its first line."""

_UNSUPPORTED_LEAVES = {
    "word indices, as in the discbracket format": re.compile(r"\d+(=.+)?"),
    "word/TAG pairs": re.compile(r".+/[^a-z/]+"),
    "quoted strings": re.compile(r'".*|.*"'),
}
_UNSUPPORTED_LABELS = {
    "CCGbank derivations": re.compile(r"<[TL]"),
    "morphological features between ## marks": re.compile(r".+##.*##"),
}
_COMMENT_MARKER = re.compile(r"[#;%]+|//|/\*|<!--")
_BRACKETED_TRACE = re.compile(r"\*.*|0")


def normalize_dialect(trees: NumberedTrees, source: str) -> list[Tree]:
    """Return the trees of one file with plain words as leaves, or raise an `InputError`."""
    if _has_bracketed_words(trees):
        trees = [(line_number, _unwrap_words(tree)) for line_number, tree in trees]
    for line_number, tree in trees:
        _check_nodes(tree, f"{source}, line {line_number}")
    words = [word for _, tree in trees for word in tree.words]
    for description, pattern in _UNSUPPORTED_LEAVES.items():
        if len(words) > 1 and all(map(pattern.fullmatch, words)) and _is_annotation(words):
            raise InputError(
                f"{source}: the leaves, such as {words[0][:40]!r}, are {description}. Convert the "
                "file to continuous trees with leaves of the form (TAG word)."
            )
    return [tree for _, tree in trees]


def _is_annotation(words: Sequence[str]) -> bool:
    """Distinguish word indices, which cover 0 to n, from a treebank of numerals."""
    if not all(map(str.isdecimal, words)):
        return True
    distinct = set(words)
    return distinct == set(map(str, range(len(distinct))))


def _check_nodes(tree: Tree, location: str) -> None:
    if not tree.words and all(node.label == ROOT for node in tree.iter_nodes()):
        return  # Parsers write () or (()) for a sentence that they could not parse.
    for node in tree.iter_nodes():
        if not node.children:
            bracket = "()" if node.label == ROOT else str(node)[:40]
            raise InputError(
                f"{location}: {bracket} has no word. Write each leaf as (TAG word), and a literal "
                "bracket as -LRB- or -RRB-."
            )
        if comment := _find_comment(node):
            raise InputError(
                f"{location}: {comment[:40]!r} seems to start a comment inside the tree. Move it "
                "between trees, or give each word a tag."
            )
        for description, pattern in _UNSUPPORTED_LABELS.items():
            if pattern.fullmatch(node.label):
                raise InputError(
                    f"{location}: found the label {node.label[:40]!r}; {description} are not "
                    "supported. Convert the file to Penn Treebank labels."
                )


def _find_comment(node: Tree) -> str | None:
    """Return a comment marker and the next word, if both are untagged siblings of a subtree."""
    if not _is_terminal(node):
        for first, second in pairwise(node.children):
            if (
                isinstance(first, str)
                and isinstance(second, str)
                and _COMMENT_MARKER.fullmatch(first)
            ):
                return f"{first} {second}"
    return None


def _is_terminal(node: Tree | str) -> bool:
    return isinstance(node, Tree) and all(isinstance(child, str) for child in node.children)


def _has_bracketed_words(trees: NumberedTrees) -> bool:
    """Whether every word has brackets of its own under its tag, as in (NN (word))."""
    single_word_count = multiword_count = 0
    for node in (node for _, tree in trees for node in tree.iter_nodes() if not _is_terminal(node)):
        for child in node.children:
            if isinstance(child, str):
                return False
            if _is_terminal(child):
                is_trace = _BRACKETED_TRACE.fullmatch(child.label)
                if child.label == ROOT or (len(node.children) > 1 and not is_trace):
                    return False
                single_word_count += not child.children
                multiword_count += bool(child.children)
    return single_word_count > multiword_count


def _unwrap_words(tree: Tree) -> Tree:
    """Turn (NN (word)) into (NN word), and (NN (two words)) into (NN two_words)."""

    def rebuild_node(node: Tree, children: list[Tree | str]) -> Tree | str:
        if node is not tree and _is_terminal(node):
            return "_".join([node.label, *node.words])
        # Only traces occur beside other children.
        is_trace = [
            isinstance(child, str) and (len(children) > 1 or child.startswith("*"))
            for child in children
        ]
        pairs = zip(children, is_trace, strict=True)
        return Tree(node.label, tuple(Tree("-NONE-", (c,)) if flag else c for c, flag in pairs))

    result = tree.fold(rebuild_node)
    assert isinstance(result, Tree)
    return result
