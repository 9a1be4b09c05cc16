from collections import Counter

import numpy as np
import pytest

from praxeme.core.errors import InputError
from praxeme.grammar import Tree, evaluate_induced, induce, read_trees
from praxeme.grammar.udop import (
    build_right_branching_tree,
    find_final_markers,
    prepare_induction_trees,
)


def sample_tree(rng):
    """Sample the tree of a sentence in a small artificial language."""

    def sample_noun_phrase():
        return rng.choice(
            ["(NP (W pro))", "(NP (W det) (W noun))", "(NP (W det) (N (W adj) (W noun)))"]
        )

    verb_phrase = rng.choice(["(W intransitive)", f"(VP (W verb) {sample_noun_phrase()})"])
    return Tree.parse(f"(S {sample_noun_phrase()} {verb_phrase})")


def mirror_tree(tree):
    return tree.fold(lambda node, children: Tree(node.label, tuple(children[::-1])))


def test_induction_has_no_branching_bias():
    rng = np.random.default_rng(0)
    trees = [sample_tree(rng) for _ in range(300)]
    scores = []
    for gold in (trees, [*map(mirror_tree, trees)]):
        grammar = induce(tree.words for tree in gold[:250])
        scores.append(evaluate_induced(gold[250:], [grammar.parse(t.words) for t in gold[250:]]).f1)
    baseline = evaluate_induced(
        trees[250:], [build_right_branching_tree(t.words) for t in trees[250:]]
    ).f1
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
    assert scores[0] > baseline + 0.1


def test_markers_include_particle_and_exclude_final_verb():
    sentences = ["cat ga fish o eats", "dog ga sleeps", "dog ga sleeps ka", "cat ga fish o eats ka"]
    extra = ["dog ga cat o sees"]
    assert find_final_markers(Counter({tuple(text.split()): 10 for text in sentences + extra})) == {
        "ka"
    }


def test_single_words_and_unknown_words_are_parsed():
    grammar = induce(["go", "go left", "go left now", "far too long for this"], max_length=3)
    assert str(grammar.parse("stop")) == "(S (X stop))"
    assert grammar.parse("go right soon").words == ("go", "right", "soon")
    with pytest.raises(InputError, match="limit is 3"):
        grammar.parse("go left now please")


def test_masc_tag_strings_beat_right_branching(data):
    directory = data("trees/masc")
    train, test = (
        prepare_induction_trees(read_trees(directory / f"{p}.mrg"), True, 10)
        for p in ("train", "test")
    )
    grammar = induce(tree.words for tree in train)
    actual = evaluate_induced(test, [grammar.parse(tree.words) for tree in test])
    assert (
        actual.f1
        > evaluate_induced(test, [build_right_branching_tree(t.words) for t in test]).f1 + 0.1
    )
