import pytest

from praxeme.grammar import Settings, Tree, read_trees, tokenize_sentence, train


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The dog chased the cat.", "The dog chased the cat ."),
        ("Mr. Li paid $1,200.50, didn't he?", "Mr. Li paid $ 1,200.50 , did n't he ?"),
        ('She said, "go (now)."', "She said , `` go ( now ) . ''"),
        ("“It’s 5%!”", "`` It 's 5 % ! ''"),
        ("¿Dónde está?", "¿ Dónde está ?"),
    ],
)
def test_raw_sentence_is_split_by_treebank_conventions(text, expected):
    assert tokenize_sentence(text) == expected.split()


@pytest.mark.parametrize(
    "text", ["AT&T cannot do n't -LRB- `` x '' 's", "PRP$ NN VBZ", "l' homme isn't etc., . ''"]
)
def test_pretokenized_sentence_is_unchanged(text):
    assert tokenize_sentence(text) == text.split()


def test_vocabulary_decides_splits_and_quotation_marks():
    tokens = tokenize_sentence('"go" don\'t etc.', {"don't", "etc.", '"', "``"})
    assert tokens == ['"', "go", '"', "don't", "etc."]


def test_treebank_sentences_are_unchanged(data):
    directory = data("trees/masc")
    vocabulary = {word for tree in read_trees(directory / "train.mrg") for word in tree.words}
    for tree in read_trees(directory / "dev.mrg"):
        assert tokenize_sentence(" ".join(tree.words), vocabulary) == list(tree.words)


def test_grammar_parses_raw_sentence():
    tree = Tree.parse("(S (NP (D The) (N dog)) (VP (V chased) (NP (D the) (N cat))) (. .))")
    assert train([tree], Settings.classic()).parse("The dog chased the cat.") == tree
