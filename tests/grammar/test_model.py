import pickle
from math import exp, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import Nonterminal, ViterbiParser, induce_pcfg

from praxeme.core.errors import InputError
from praxeme.grammar import Settings, Tree, evaluate, load, read_trees, save, storage, train

SENTENCE = "she saw the dress with the telescope"
VERB_ATTACHMENT = Tree.parse(
    "(S (NP she) (VP (VP (V saw) (NP the dress)) (PP (P with) (NP the telescope))))"
)
NOUN_ATTACHMENT = Tree.parse(
    "(S (NP she) (VP (V saw) (NP (NP the dress) (PP (P with) (NP the telescope)))))"
)
LABELS = {"ROOT", "FRAG", "S", "NP", "VP", "D", "N", "V", "."}
OBJECTIVES = ["max-rule", "max-brackets", "mpp", "mpd", "shortest", "sl-dop", "ls-dop"]


def test_classic_model_finds_both_pp_attachments(bod_corpus):
    grammar = train(bod_corpus, Settings.classic())
    assert [(p.tree, p.length) for p in grammar.analyse(SENTENCE).simplest(5)] == [
        (VERB_ATTACHMENT, 2),
        (NOUN_ATTACHMENT, 3),
    ]
    assert str(grammar.derive(VERB_ATTACHMENT)) == (
        "(S (NP she) (VP (VP (V saw) (NP)) (PP (P with) (NP the telescope)))) ∘ (NP the dress)"
    )


def test_default_model_finds_both_pp_attachments(bod_corpus):
    assert {p.tree for p in train(bod_corpus).analyse(SENTENCE).likeliest(2)} == {
        VERB_ATTACHMENT,
        NOUN_ATTACHMENT,
    }


def test_sl_dop_and_ls_dop_interpolate_with_n():
    frequent_trees = [
        "(S (A a) (B (C x) (D c)))",
        "(S (A y) (B (C b) (D z)))",
        "(S (A w) (B (C b) (D c)))",
    ]
    corpus = [
        *map(Tree.parse, frequent_trees * 30),
        shortest_tree := Tree.parse("(S (E (F a) (G b)) (H z))"),
    ]
    analyses = train(corpus, Settings.classic()).analyse("a b z")
    most_probable_tree = Tree.parse("(S (A a) (B (C b) (D z)))")
    assert [analyses.best("sl-dop", n) for n in (1, 2)] == [most_probable_tree, shortest_tree]
    assert [analyses.best("ls-dop", n) for n in (1, 2)] == [shortest_tree, most_probable_tree]


def test_depth_one_model_matches_nltk_pcfg(bod_corpus):
    rules = [rule for tree in bod_corpus for rule in tree.to_nltk().productions()]
    reference = next(ViterbiParser(induce_pcfg(Nonterminal("S"), rules)).parse(SENTENCE.split()))
    actual = train(bod_corpus, Settings.classic(max_depth=1)).analyse(SENTENCE).likeliest()[0]
    assert actual.tree == Tree.from_nltk(reference)
    assert exp(actual.log_probability) == pytest.approx(reference.prob())


def test_log_probability_does_not_underflow():
    corpus = [Tree.parse(f"(S (W w{index}) (S (W w{index})))") for index in range(100)]
    words = [f"w{index % 100}" for index in range(200)]
    grammar = train(corpus, Settings.classic(max_depth=1))
    assert grammar.log_probability(words) == pytest.approx(200 * log(0.5 * 0.01))
    assert grammar.parse(words, "shortest").words == tuple(words)


@pytest.fixture(scope="module")
def grammars():
    texts = [
        "(ROOT (S (NP (D the) (N dog)) (VP (V saw) (NP (NP (N it)))) (. .)))",
        "(ROOT (NP (S (NP (N it))) and (S (VP (S (VP (V ran)))))))",
        "(FRAG (N dog))",
    ]
    all_settings = [Settings(), Settings.classic(), Settings(fragments="recurring", tagger=False)]
    return [train(map(Tree.parse, texts), model_settings) for model_settings in all_settings]


@settings(max_examples=60)
@given(
    words=st.lists(
        st.sampled_from(["the", "dog", "saw", "it", "and", "ran", ".", "狗", "(", "x…"]),
        min_size=1,
        max_size=9,
    ),
    objective=st.sampled_from(OBJECTIVES),
)
def test_every_parse_round_trips_through_text(grammars, words, objective):
    for grammar in grammars:
        tree = grammar.parse(words, objective)
        assert list(tree.words) == [word.replace("(", "-LRB-") for word in words]
        assert Tree.parse(str(tree)) == tree
        assert {node.label for node in tree.iter_nodes()} <= LABELS
        if grammar.analyse(words):
            assert grammar.derive(tree).tree == tree


def test_unary_cycles_are_reproduced(grammars):
    tree = Tree.parse("(ROOT (NP (S (NP (N it))) and (S (VP (S (VP (V ran)))))))")
    assert grammars[1].parse(tree.words, "shortest") == tree


@pytest.mark.parametrize("text", ["(A a)", "(S (A a))", "(S a b)", "(S (A a) (... …))"])
@pytest.mark.parametrize("fragments", ["all", "recurring"])
def test_single_tree_treebank_is_reproduced(text, fragments):
    grammar = train([Tree.parse(text.replace("...", "…"))], Settings(fragments=fragments))
    assert str(grammar.parse(Tree.parse(text).words)) == text


def test_tree_score_matches_its_score_in_forest(grammars):
    for parse in grammars[0].analyse("the dog saw it .").likeliest(3):
        assert grammars[0].log_probability(parse.tree) == pytest.approx(parse.log_probability)


def test_fragment_probabilities_sum_to_one_per_label(grammars):
    assert sum(
        p for fragment, p in grammars[0].fragments() if fragment.label == "NP"
    ) == pytest.approx(1)


def test_unknown_words_are_tagged_by_their_spelling_in_any_script():
    stems = ["чит", "пис", "игр", "дум", "зн", "дел", "гул", "меч"]
    corpus = [
        Tree.parse(f"(S ({tag} {stem}{end}))")
        for stem in stems
        for tag, end in [("V", "ает"), ("N", "ость")]
    ]
    grammar = train(corpus)
    assert [grammar.parse([word]).tags for word in ("бегает", "новость")] == [("V",), ("N",)]


def test_cues_override_fragment_preference(bod_corpus):
    grammar, cues = train(bod_corpus, Settings.classic()), np.zeros((8, 8))
    assert grammar.parse(SENTENCE) == VERB_ATTACHMENT
    cues[2, 7] = 10
    assert grammar.parse(SENTENCE, cues=cues) == NOUN_ATTACHMENT


@pytest.mark.parametrize(("words", "message"), [("", "No words"), ("a " * 201, "limit is 200")])
def test_empty_or_too_long_sentence_is_rejected(grammars, words, message):
    with pytest.raises(InputError, match=message):
        grammars[0].parse(words)


def test_grammar_round_trips_through_save_and_pickle(grammars, tmp_path):
    words = ["the", "dog", "saw", "it", "."]
    for grammar in grammars:
        save(grammar, tmp_path / "model", overwrite=True)
        for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(grammar))):
            assert copy.log_probability(words) == grammar.log_probability(words) > -np.inf


@pytest.mark.parametrize("name", ["links", "rules", "first_state", "first_expansion"])
def test_load_rejects_out_of_bounds_index(grammars, tmp_path, name):
    header, arrays = storage.serialize_grammar(grammars[0])
    arrays[name] = arrays[name].copy()
    arrays[name][1] = 10**6
    storage.write_archive(tmp_path / "model", header, arrays, overwrite=False)
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "model")


def test_masc_f1_exceeds_80(data):
    directory = data("trees/masc")
    grammar, gold = (
        train(read_trees(directory / "train.mrg")),
        read_trees(directory / "test200.mrg"),
    )
    assert evaluate(gold, [grammar.parse(tree.words) for tree in gold]).f1 > 0.8
