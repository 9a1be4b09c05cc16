import pytest

from praxeme.grammar import Tree


@pytest.fixture
def bod_corpus():
    """The two trees of Bod's example."""
    return [
        Tree.parse(
            "(S (NP she) (VP (V wanted) (NP (NP the dress) (PP (P on) (NP the rack)))))",
        ),
        Tree.parse(
            "(S (NP she) (VP (VP (V saw) (NP the dog)) (PP (P with) (NP the telescope))))",
        ),
    ]
