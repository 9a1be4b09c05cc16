import json
from unicodedata import normalize

import pytest

from praxeme.grammar import load

TREES = """( (S (NP-SBJ (PRP she)) (VP (VBD saw) (NP (DT the) (NN dog))) (. .)) )
( (S (NP-SBJ (DT the) (NN cat))
     (VP (VBD left) (NP (-NONE- *T*-1))) (. .)) )
"""
PARSE = "(ROOT (S (NP (PRP she)) (VP (VBD saw) (NP (DT the) (NN cat))) (. .)))"


@pytest.fixture
def write_file(tmp_path):
    def write_text(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_text


@pytest.fixture
def model(praxeme, write_file, tmp_path):
    training_result = praxeme(
        "grammar", "train", write_file("gold.mrg", TREES), "--out", tmp_path / "m", "--json"
    )
    assert training_result.json["trees"] == 2
    return tmp_path / "m"


def test_parse_skips_too_long_line(praxeme, model, write_file):
    file = write_file("in.txt", "dog " * 5000 + "\n\nshe saw the cat .\n")
    result = praxeme("grammar", "parse", model, file, "--json")
    assert result.json == {"trees": [None, PARSE], "lines": [1, 3], "partial": []}
    assert "in.txt, line 1 refused: 5000 words, but the limit is 200" in result.err
    assert praxeme("grammar", "parse", model, file).out == f"()\n{PARSE}\n"


def test_parse_outputs_k_best_fragments_and_drawing(praxeme, model, write_file, tmp_path):
    file, page = write_file("in.txt", "she saw the cat .\n<script> left ."), tmp_path / "trees.html"
    options = ["--k-best", 3, "--fragments", "--draw", page, "--json"]
    result = praxeme("grammar", "parse", model, file, *options).json
    assert result["k_best"][0][0]["tree"] == PARSE
    assert result["k_best"][0][0]["length"] == len(result["fragments"][0]) == 2
    assert page.read_text().count("<img") == 2
    assert "<script>" not in page.read_text()
    assert "--force" in praxeme("grammar", "parse", model, file, *options).err


def test_parse_tokenizes_raw_sentence(praxeme, model, write_file):
    assert (
        praxeme("grammar", "parse", model, write_file("in.txt", "she saw the cat.")).out
        == f"{PARSE}\n"
    )


def test_evaluate_scores_model_and_parse_file(praxeme, model, write_file, tmp_path):
    gold = tmp_path / "gold.mrg"
    assert praxeme("grammar", "evaluate", model, gold, "--json").json["labelled"]["f1"] == 1
    parses = write_file("out.mrg", "()\n(ROOT (S (NP (DT the) (NN cat)) (NP (VBD left)) (. .)))")
    result = praxeme("grammar", "evaluate", parses, gold, "--json").json
    recalls = [result[kind]["recall"] for kind in ("labelled", "unlabelled")]
    assert (result["unparsed"], recalls) == (1, [2 / 7, 3 / 7])


def test_invalid_input_exits_with_status_2(praxeme, model, write_file, tmp_path):
    invalid = write_file("broken.mrg", "(S (A a))\n(S (A a)")
    for arguments, message in [
        (["train", invalid, "--out", tmp_path / "new"], "broken.mrg, line 2: unbalanced"),
        (["train", tmp_path / "gold.mrg", "--out", model], "--force"),
        (["parse", model, tmp_path / "gold.mrg"], "holds trees"),
        (["parse", model, write_file("a.txt", "a"), "--draw", tmp_path / "a.png"], ".html or .svg"),
        (["evaluate", model, tmp_path / "gold.mrg", "--punctuation", "PU"], "no word has the tag"),
        (["parse", invalid, invalid], "not a model"),
        (["parse", model, write_file("empty.txt", "\n")], "no sentences"),
        (["music", "parse", model, write_file("song.txt", "123")], "not a model of melodies"),
    ]:
        result = praxeme("grammar", *arguments)
        assert (result.status, message in result.err) == (2, True), result.err
    assert not (tmp_path / "new").exists()


def test_evaluate_reuses_treebank_options(praxeme, write_file, tmp_path):
    gold, model = write_file("de.mrg", "(S1 (S (NP-SB (N er)) (V geht) ($. .)))"), tmp_path / "de"
    assert praxeme("grammar", "train", gold, "--out", model, "--functions", "--classic").status == 0
    result = praxeme("grammar", "evaluate", model, gold, "--json").json
    assert (result["labelled"]["f1"], result["tagging"], result["punctuation"]) == (1, 1, ["$."])
    partial = praxeme("grammar", "parse", model, write_file("in.txt", "sie geht ."), "--json")
    assert (partial.json["partial"], "['sie']" in partial.err) == ([1], True)


def test_induce_outputs_trees_and_evaluable_model(praxeme, model, write_file, tmp_path):
    file = write_file("in.txt", "a b\n" + "a " * 16)
    assert praxeme("grammar", "induce", file, "--json").json["trees"] == ["(S (X a) (X b))", None]
    gold, induced = tmp_path / "gold.mrg", tmp_path / "induced"
    assert praxeme("grammar", "induce", gold, "--strings", "tags", "--out", induced).status == 0
    result = praxeme("grammar", "evaluate", induced, gold, "--json").json
    assert result["right_branching"]["f1"] == 0.8


def test_music_commands_train_parse_and_evaluate(praxeme, write_file, tmp_path):
    songs, model = (
        write_file("songs.txt", "(5_3_5_3_)(1234553_)\n(12345_3_)(5_3_5_3_)"),
        tmp_path / "m",
    )
    assert praxeme("grammar", "music", "train", songs, "--out", model).status == 0
    input_path = write_file("new.txt", "5_3_5_3_1234553_\n" + "1" * 601)
    result = praxeme(
        "grammar", "music", "parse", model, input_path, "--draw", tmp_path / "x.html", "--json"
    )
    assert result.json["melodies"] == ["(5_ 3_ 5_ 3_) (1 2 3 4 5 5 3_)", None]
    assert (
        praxeme("grammar", "music", "evaluate", model, songs, "--json").json["phrases"]["f1"] == 1
    )


def test_solve_derives_result_and_suggests_law_names(praxeme, write_file):
    text = '[[problem]]\nfind = "a"\nin_terms_of = ["G", "M", "r"]\ngiven = ["Newton", "{}"]'
    solved = praxeme("grammar", "solve", write_file("p.toml", text.format("gravitation")), "--json")
    assert solved.json["solutions"][0]["result"] == "a = G*M/r^2"
    misspelt = praxeme("grammar", "solve", write_file("p.toml", text.format("gravitaton")))
    assert "problem 1: Unknown law 'gravitaton'. Did you mean 'gravitation'?" in misspelt.err


def test_solve_continues_after_invalid_problem(praxeme, write_file):
    problem = '[[Problem]]\nfind = "a"\nin_terms_of = ["F", "m"]\ngiven = {}\n'
    premise_lists = ['["newton", "v = a*t", "F = 2*m*a"]', '"newton"', '["nwton"]']
    file = write_file("p.toml", "".join(map(problem.format, premise_lists)))
    result = praxeme("grammar", "solve", file, "--json")
    assert [solution["result"] for solution in json.loads(result.out)["solutions"]] == [
        None,
        "a = F/m",
        None,
    ]
    assert result.status == 2
    assert "problem 1: The given equations are inconsistent: 'newton', 'F = 2*m*a'." in result.err
    assert "problem 3: Unknown law" in result.err


def test_drop_rejects_unknown_label(praxeme, write_file, tmp_path):
    plain_treebank, coded_treebank = (
        write_file("a.mrg", TREES),
        write_file("b.mrg", "(S (CODE x) (NP-TMP-1 (N now)) (V go))"),
    )
    train = [
        "grammar",
        "train",
        plain_treebank,
        coded_treebank,
        "--classic",
        "--out",
        tmp_path / "m",
        "--drop",
    ]
    assert "Did you mean 'CODE'?" in praxeme(*train, "CDOE").err
    assert praxeme(*train, "CODE", "--drop", "NP-TMP").status == 0
    assert {"x", "now"}.isdisjoint(load(tmp_path / "m").rules.words)
    evaluate = ["grammar", "evaluate", tmp_path / "m", plain_treebank]
    assert praxeme(*evaluate).status == 0
    assert "No tree has the label 'PPP'" in praxeme(*evaluate, "--drop", "PPP").err


@pytest.mark.parametrize(("training_form", "input_form"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_words_match_in_any_unicode_form(praxeme, write_file, tmp_path, training_form, input_form):
    tree = "(S (NÚM él) (V cantó))"
    gold, model = write_file("es.mrg", normalize(training_form, tree)), tmp_path / "es"
    assert praxeme("grammar", "train", gold, "--out", model, "--classic").status == 0
    sentence = write_file("in.txt", normalize(input_form, "él cantó"))
    result = praxeme("grammar", "parse", model, sentence, "--json").json
    assert (result["trees"], result["partial"]) == ([tree], [])
