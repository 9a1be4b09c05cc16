"""The chart parser, compared with an independent enumeration of all derivations."""

from collections import Counter, defaultdict
from functools import cache
from itertools import product
from math import exp, inf, prod

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from praxeme.grammar import Settings, Tree, induce, train

WORDS = st.sampled_from("abc")


@st.composite
def generate_trees(draw, label="S", depth=3):
    """Generate small trees with flat rules, untagged words and acyclic unary chains."""
    count = draw(st.integers(1, 3)) if depth else 1
    labels = "SAB" if count > 1 else {"S": "AB", "A": "B", "B": ""}[label]
    child = WORDS
    if depth and labels:
        child |= st.sampled_from(labels).flatmap(
            lambda child_label: generate_trees(child_label, depth - 1)
        )
    return Tree(label, tuple(draw(child) for _ in range(count)))


CORPORA = st.lists(
    generate_trees().filter(lambda tree: len(tree.words) <= 4), min_size=1, max_size=3
)


def enumerate_fragments(node, depth):
    """List the fragments at `node`, each with its probability if each cut has probability 1/2."""
    if not depth:
        return []
    options = []
    for child in node.children:
        if isinstance(child, str):
            options.append([(child, 1)])
        else:
            continued = [
                (fragment, probability / 2)
                for fragment, probability in enumerate_fragments(child, depth - 1)
            ]
            options.append([(Tree(child.label), 0.5 if continued else 1), *continued])
    return [
        (
            Tree(node.label, tuple(fragment for fragment, _ in sequence)),
            prod(probability for _, probability in sequence),
        )
        for sequence in product(*options)
    ]


def estimate_weights(corpus, estimate, depth=inf, allowed=None):
    mass = Counter()
    for node in (node for tree in corpus for node in tree.iter_nodes()):
        local_fragments = [
            (fragment, probability)
            for fragment, probability in enumerate_fragments(node, depth)
            if not allowed or fragment in allowed
        ]
        for fragment, probability in local_fragments:
            fractions = {"frequency": 1, "equal": 1 / len(local_fragments)}
            mass[fragment] += fractions.get(
                estimate, probability / sum(c for _, c in local_fragments)
            )
    total = Counter()
    for fragment in mass:
        total[fragment.label] += mass[fragment]
    return {fragment: mass[fragment] / total[fragment.label] for fragment in mass}


def find_shared_fragment(a, b, depth):
    """Return the maximal fragment that occurs at both nodes, or a substitution site."""

    def get_rule(node):
        return [child if isinstance(child, str) else [child.label] for child in node.children]

    if not depth or get_rule(a) != get_rule(b):
        return Tree(a.label)
    pairs = zip(a.children, b.children, strict=True)
    return Tree(
        a.label,
        tuple(x if isinstance(x, str) else find_shared_fragment(x, y, depth - 1) for x, y in pairs),
    )


def find_recurring_fragments(corpus, depth):
    occurrences = [(tree, None) for tree in corpus]
    for node, _ in occurrences:
        top_rule = find_shared_fragment(node, node, 1)
        occurrences += [
            (c, (top_rule, index)) for index, c in enumerate(node.children) if isinstance(c, Tree)
        ]
    results = {find_shared_fragment(node, node, 1) for node, _ in occurrences}
    for index, (a, context_a) in enumerate(occurrences):
        for b, context_b in occurrences[:index]:
            if a.label == b.label and (depth < inf or not context_a or context_a != context_b):
                results.add(find_shared_fragment(a, b, depth))
    return {fragment for fragment in results if fragment.children}


def enumerate_derivations(weights, words):
    """List each leftmost derivation of `words` from S, as a tuple of fragments."""
    frontier = {
        fragment: [
            p if isinstance(p, str) else Tree(p.label)
            for p in fragment.iter_elements()
            if isinstance(p, str) or not p.children
        ]
        for fragment in weights
    }

    @cache
    def derive_suffixes(goals, words):
        if not goals or len(goals) > len(words):
            return [()] if not goals and not words else []
        first, remaining_goals = goals[0], goals[1:]
        if isinstance(first, str):
            return derive_suffixes(remaining_goals, words[1:]) if first == words[0] else []
        return [
            (fragment, *suffix)
            for fragment in weights
            if fragment.label == first.label
            for suffix in derive_suffixes((*frontier[fragment], *remaining_goals), words)
        ]

    return derive_suffixes((Tree("S"),), tuple(words))


@settings(max_examples=150)
@given(
    corpus=CORPORA,
    fragments=st.sampled_from(["all", "recurring"]),
    estimate=st.sampled_from(["frequency", "equal", "halving"]),
    depth=st.sampled_from([None, None, 1, 2]),
    data=st.data(),
)
def test_probabilities_match_enumeration(corpus, fragments, estimate, depth, data):
    allowed = find_recurring_fragments(corpus, depth or inf) if fragments == "recurring" else None
    assume(not (allowed and estimate == "halving"))
    weights = estimate_weights(corpus, estimate, depth or inf, allowed)
    grammar = train(
        corpus, Settings.classic(fragments=fragments, estimate=estimate, max_depth=depth)
    )
    assert dict(grammar.fragments()) == pytest.approx(weights)

    training_words = data.draw(st.sampled_from(corpus)).words
    for words in (
        training_words,
        data.draw(st.lists(st.sampled_from(training_words), min_size=1, max_size=4)),
    ):
        enumerated = enumerate_derivations(weights, words)
        analyses = grammar.analyse(words, threshold=0)
        assert bool(analyses) == bool(enumerated)
        if enumerated:
            assert_matches_enumeration(
                grammar,
                analyses,
                {sequence: prod(map(weights.get, sequence)) for sequence in enumerated},
            )


def assert_matches_enumeration(grammar, analyses, enumerated):
    tree_probabilities, length = defaultdict(float), defaultdict(lambda: inf)
    for sequence, probability in enumerated.items():
        tree = sequence[0].substitute(*sequence[1:])
        tree_probabilities[tree] += probability
        length[tree] = min(length[tree], len(sequence))
    assert exp(analyses.log_probability) == pytest.approx(sum(enumerated.values()))
    parses = analyses.likeliest(len(tree_probabilities) + 1)
    assert {p.tree: exp(p.log_probability) for p in parses} == pytest.approx(
        dict(tree_probabilities)
    )
    assert {p.tree: p.length for p in parses} == length
    assert exp(grammar.log_probability(parses[-1].tree)) == pytest.approx(
        tree_probabilities[parses[-1].tree]
    )
    assert tree_probabilities[analyses.best("mpp")] == pytest.approx(
        max(tree_probabilities.values())
    )
    assert length[analyses.best("shortest")] == min(length.values())

    if len(enumerated) < 60:
        results = analyses.derivations(len(enumerated) + 3000)
        assert {d.fragments: exp(d.log_probability) for d in results} == pytest.approx(enumerated)
        assert exp(analyses.derivations()[0].log_probability) == pytest.approx(
            max(enumerated.values())
        )

    # The expected number of correct brackets checks the outside pass.
    posterior = Counter()
    for tree, probability in tree_probabilities.items():
        for bracket in list_brackets(tree):
            posterior[bracket] += probability / sum(tree_probabilities.values())
    gain = {
        tree: sum(posterior[b] - 0.4 for b in list_brackets(tree)) for tree in tree_probabilities
    }
    assert gain[analyses.best("max-brackets")] > max(gain.values()) - 0.05


def list_brackets(tree):
    return [(node.label, node.is_tag, start, end) for node, start, end in tree.spans()]


def enumerate_binary_trees(words, label="S"):
    if len(words) == 1:
        return [Tree("X", tuple(words))]
    return [
        Tree(label, pair)
        for index in range(1, len(words))
        for pair in product(
            enumerate_binary_trees(words[:index], "X"), enumerate_binary_trees(words[index:], "X")
        )
    ]


@settings(max_examples=25)
@given(st.lists(st.lists(WORDS, min_size=2, max_size=4), min_size=1, max_size=3))
def test_udop_chart_contains_fragments_of_all_binary_trees(sentences):
    # Sentences have 1, 2 or 5 trees, so ten copies in total give each sentence equal weight.
    forests = [enumerate_binary_trees(words) for words in sentences]
    corpus = [tree for forest in forests for tree in forest * (10 // len(forest))]
    assert dict(induce(sentences, rounds=0).fragments()) == pytest.approx(
        estimate_weights(corpus, "halving")
    )
