"""Labelled trees, fragments and derivations.

A fragment is a tree in which some nodes have no children. These are its substitution sites.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from unicodedata import normalize

from praxeme.core.errors import InputError
from praxeme.grammar.bracket_parser import parse_brackets
from praxeme.grammar.drawing import render_tree_svg

Value = TypeVar("Value")

PARTIAL_SUFFIX = "…"
"""The label suffix of a node that covers only some of a constituent's children."""

_BRACKET_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})


def escape_word(word: str) -> str:
    """Normalise `word` to NFC, and replace round brackets with -LRB- and -RRB-."""
    return normalize("NFC", word).translate(_BRACKET_ESCAPES)


@dataclass(frozen=True, slots=True, repr=False)
class Tree:
    """An immutable tree node. Each child is a `Tree` or a word.

    >>> tree = Tree.parse("(S (NP she) (VP (V saw) (NP)))")
    >>> tree.words, tree.sites
    (('she', 'saw'), ('NP',))
    >>> print(tree.substitute(Tree.parse("(NP the dress)")))
    (S (NP she) (VP (V saw) (NP the dress)))
    """

    label: str
    children: tuple["Tree | str", ...] = ()

    @staticmethod
    def parse(text: str) -> "Tree":
        """Parse a single bracketed tree, without removing traces or function tags."""
        trees = list(parse_brackets(enumerate(text.splitlines(), 1), "the text", Tree))
        if len(trees) != 1:
            raise InputError(f"Expected one bracketed tree; got {len(trees)}.")
        return trees[0][1]

    @staticmethod
    def from_nltk(tree: Any) -> "Tree":
        """Convert an `nltk.Tree`. Use `clean` to remove traces and function tags.

        An unlabelled root becomes ROOT. A chunker's (word, tag) leaf becomes a preterminal.
        """

        def convert_node(element: Any) -> Tree | str:
            if isinstance(element, list):
                return Tree.from_nltk(element)
            return (
                Tree(str(element[1]), (str(element[0]),))
                if isinstance(element, tuple)
                else str(element)
            )

        return Tree(str(tree.label()) or "ROOT", tuple(map(convert_node, tree)))

    def to_nltk(self) -> Any:
        """Convert to an `nltk.Tree`."""
        from nltk import Tree as NltkTree

        return self.fold(lambda node, children: NltkTree(node.label, children))

    def __str__(self) -> str:
        return self.fold(
            lambda node, parts: f"({' '.join([escape_word(node.label), *parts])})", escape_word
        )

    def __repr__(self) -> str:
        return f"Tree.parse({str(self)!r})"

    def _repr_svg_(self) -> str:
        return render_tree_svg(self)

    @property
    def is_tag(self) -> bool:
        """Whether the node is a preterminal, whose only child is a word."""
        return len(self.children) == 1 and isinstance(self.children[0], str)

    @property
    def is_partial(self) -> bool:
        """Whether binarisation added the node."""
        return self.label.endswith(PARTIAL_SUFFIX)

    @property
    def words(self) -> tuple[str, ...]:
        """The words, from left to right."""
        return tuple(element for element in self.iter_elements() if isinstance(element, str))

    @property
    def tags(self) -> tuple[str, ...]:
        """The label directly above each word."""

        def collect_tags(node: Tree, child_values: list[str | tuple[str, ...]]) -> tuple[str, ...]:
            return tuple(
                t
                for tags in child_values
                for t in ([node.label] if isinstance(tags, str) else tags)
            )

        return self.fold(collect_tags)

    @property
    def sites(self) -> tuple[str, ...]:
        """The labels of the substitution sites, from left to right."""
        return tuple(node.label for node in self.iter_nodes() if not node.children)

    @property
    def depth(self) -> int:
        """The number of edges on the longest path from the root to a leaf."""
        return self.fold(lambda _, depths: 1 + max(depths, default=-1), lambda _: 0)

    def iter_elements(self) -> Iterator["Tree | str"]:
        """Iterate over all nodes and words in pre-order."""
        stack: list[Tree | str] = [self]
        while stack:
            yield (element := stack.pop())
            if isinstance(element, Tree):
                stack.extend(reversed(element.children))

    def iter_nodes(self) -> Iterator["Tree"]:
        """Iterate over all nodes in pre-order."""
        return (element for element in self.iter_elements() if isinstance(element, Tree))

    def fold(
        self,
        combine: Callable[["Tree", list[Any]], Value],
        word: Callable[[str], object] = str,
    ) -> Value:
        """Compute a value bottom-up and left to right, without recursion.

        Args:
            combine: Computes a node's value from the node and its children's values.
            word: Computes a word's value.
        """
        stack: list[tuple[Tree, Iterator[Tree | str], list[Any]]]
        stack = [(self, iter(self.children), [])]
        while True:
            node, children, values = stack[-1]
            for child in children:
                if isinstance(child, Tree):
                    stack.append((child, iter(child.children), []))
                    break
                values.append(word(child))
            else:
                stack.pop()
                value = combine(node, values)
                if not stack:
                    return value
                stack[-1][2].append(value)

    def spans(self) -> list[tuple["Tree", int, int]]:
        """List each node in post-order, with its start and exclusive end word positions."""
        spans: list[tuple[Tree, int, int]] = []
        position = 0

        def advance_position(_: str) -> int:
            nonlocal position
            position += 1
            return position - 1

        def record_span(node: Tree, starts: list[int]) -> int:
            spans.append((node, starts[0] if starts else position, position))
            return spans[-1][1]

        self.fold(record_span, advance_position)
        return spans

    def substitute(self, *fragments: "Tree") -> "Tree":
        """Substitute each fragment in turn at the leftmost substitution site (Bod's ∘)."""
        remaining = [*reversed(fragments)]
        stack: list[tuple[str, Iterator[Tree | str], list[Tree | str]]]
        stack = [("", iter([self]), [])]
        while True:
            label, children, new_children = stack[-1]
            child = next(children, None)
            if isinstance(child, str):
                new_children.append(child)
            elif child is not None:
                if remaining and not child.children:
                    if remaining[-1].label != child.label:
                        raise ValueError(
                            f"{remaining[-1]} does not match the substitution site {child}."
                        )
                    child = remaining.pop()
                stack.append((child.label, iter(child.children), []))
            elif len(stack) > 1:
                stack.pop()
                stack[-1][2].append(Tree(label, tuple(new_children)))
            elif remaining:
                raise ValueError(f"No substitution site remains for {remaining[-1]}.")
            else:
                assert isinstance(new_children[0], Tree)
                return new_children[0]


@dataclass(frozen=True)
class Derivation:
    """A sequence of fragments that builds a tree by leftmost substitution.

    Attributes:
        fragments: The fragments, in order of substitution.
        log_probability: The sum of their log probabilities.
    """

    fragments: tuple[Tree, ...]
    log_probability: float

    def __len__(self) -> int:
        return len(self.fragments)

    def __str__(self) -> str:
        return " ∘ ".join(map(str, self.fragments))

    def _repr_svg_(self) -> str:
        return render_tree_svg(self)

    @property
    def tree(self) -> Tree:
        """The tree that the fragments build."""
        return splice_partial_nodes(self.fragments[0].substitute(*self.fragments[1:]))


def splice_partial_nodes(tree: Tree) -> Tree:
    """Replace each partial node by its children, unless it is the root or a site."""
    return tree.fold(lambda node, children: Tree(node.label, splice_children(children)))


def splice_children(children: Sequence[Tree | str]) -> tuple[Tree | str, ...]:
    """Replace each partial node in `children` by its own children, if it has any."""
    result: list[Tree | str] = []
    for child in children:
        if isinstance(child, Tree) and child.children and child.is_partial:
            result.extend(child.children)
        else:
            result.append(child)
    return tuple(result)
