"""Reversible binarisation of trees for CKY parsing.

A binarised tree has at most two children per node and a tag above each word. Its labels are
*symbols*: a label followed by tab-separated annotations, which do not appear in a parse. Added
nodes have partial labels, such as NP…, and are spliced out afterwards.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter

from praxeme.grammar.trees import PARTIAL_SUFFIX, Tree, escape_word, splice_children

ANNOTATION_SEPARATOR = "\t"
START_SYMBOL = PARTIAL_SUFFIX + ANNOTATION_SEPARATOR + "start"
"""The symbol above every tree, which allows a treebank's root labels to differ."""

UnaryRule = tuple[str, str]


def get_label(symbol: str) -> str:
    """Return `symbol` without its annotations."""
    return symbol.partition(ANNOTATION_SEPARATOR)[0]


def is_partial(symbol: str) -> bool:
    """Return whether binarisation added `symbol`."""
    return get_label(symbol).endswith(PARTIAL_SUFFIX)


def binarize_tree(
    tree: Tree, markov: int | None, parents: bool = False, cyclic_rules: Collection[UnaryRule] = ()
) -> Tree:
    """Right-factor the children of each node.

    Args:
        tree: A tree or fragment.
        markov: The horizontal Markov order: the number of preceding siblings in an added node's
            symbol. With None the symbol lists all its children, which keeps rules intact.
        parents: Annotate each node with its parent's label.
        cyclic_rules: The result of `find_cyclic_unary_rules`. These chains get unique symbols.

    >>> tree = Tree.parse("(NP (D a) (A red) (N dress))")
    >>> unbinarize_tree(binarize_tree(tree, markov=1, parents=True)) == tree
    True
    """

    def rebuild_node(node: Tree, children: list[Tree | str]) -> Tree:
        if node.is_tag:
            # Some treebanks use "…" as a tag, which would be mistaken for a partial label.
            return Tree(node.label.replace(PARTIAL_SUFFIX, "..."), (escape_word(str(children[0])),))
        nodes = [_ensure_tagged(child, node.label, markov) for child in children]
        child_labels = [child_node.label for child_node in nodes]
        if parents:
            nodes = [
                Tree(f"{child.label}{ANNOTATION_SEPARATOR}^{node.label}", child.children)
                for child in nodes
            ]
        if len(nodes) == 1 and (node.label, child_labels[0]) in cyclic_rules:
            nodes = [_annotate_unary_chain(nodes[0], node.label)]
        while len(nodes) > 2:
            index = len(nodes) - 2
            if markov is None:
                annotations = [PARTIAL_SUFFIX, nodes[-2].label, "+", nodes[-1].label]
            else:
                annotations = [
                    get_label(node.label) + PARTIAL_SUFFIX,
                    *child_labels[max(index - markov, 0) : index],
                ]
            nodes[index:] = [Tree(ANNOTATION_SEPARATOR.join(annotations), (nodes[-2], nodes[-1]))]
        return Tree(node.label, tuple(nodes))

    return tree.fold(rebuild_node)


def unbinarize_tree(tree: Tree) -> Tree:
    """Remove the annotations and the added nodes."""
    return tree.fold(lambda node, children: Tree(get_label(node.label), splice_children(children)))


def find_cyclic_unary_rules(trees: Iterable[Tree]) -> list[UnaryRule]:
    """List the unary rules that would form a cycle with more frequent ones."""
    counts = Counter(
        (node.label, child.label)
        for tree in trees
        for node in tree.iter_nodes()
        if len(node.children) == 1 and isinstance(child := node.children[0], Tree)
    )
    graph: dict[str, set[str]] = {}
    cyclic_rules = []
    for (parent, child), _ in counts.most_common():
        graph.setdefault(parent, set()).add(child)
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:
            graph[parent].remove(child)
            cyclic_rules.append((parent, child))
    return cyclic_rules


def _ensure_tagged(child: Tree | str, parent: str, markov: int | None) -> Tree:
    if isinstance(child, Tree):
        return child
    word = escape_word(child)
    context = (
        f"{PARTIAL_SUFFIX}{ANNOTATION_SEPARATOR}{word}"
        if markov is None
        else get_label(parent) + PARTIAL_SUFFIX
    )
    return Tree(f"{context}{ANNOTATION_SEPARATOR}word", (word,))


def _annotate_unary_chain(node: Tree, context: str) -> Tree:
    """Annotate each node of a unary chain with its ancestors, so that it cannot recurse."""
    symbol = f"{node.label}{ANNOTATION_SEPARATOR}<{context}"
    if len(node.children) == 1 and isinstance(child := node.children[0], Tree):
        return Tree(symbol, (_annotate_unary_chain(child, symbol),))
    return Tree(symbol, node.children)
