"""`learn`, `predict`, `evaluate` and `show` on a small generated corpus."""

import json
from itertools import islice, permutations

import pytest

import praxeme as api
from praxeme.semantics import is_correct

WORDS = {"red": "rood", "blue": "blauw", "green": "groen"}


def build_scene(colours):
    objects = [{"colour": colour, "position": [x, 0, 0]} for x, colour in colours.items()]
    return {"bounds": [4, 1, 2], "objects": objects}


def build_records(words, orders):
    """Each order of colours, with a command that removes each colour that has a word."""
    return [
        {
            "text": f"verwijder {words[colour]}",
            "before": build_scene(dict(enumerate(order))),
            "after": build_scene({x: other for x, other in enumerate(order) if other != colour}),
        }
        for order in orders
        for colour in words
    ]


def write_corpus(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


ORDERS = list(permutations([*WORDS, "white"]))
TRAINING_RECORDS = build_records(WORDS, islice(ORDERS, 0, None, 3))
TEST_RECORDS = build_records(WORDS, islice(ORDERS, 1, None, 6))


@pytest.fixture(scope="module")
def run(tmp_path_factory, training_seed):
    from praxeme.experiments.corpora.run import create_corpus_run

    directory = tmp_path_factory.mktemp("corpus")
    corpus = write_corpus(directory / "train.jsonl", TRAINING_RECORDS)
    return create_corpus_run(corpus, directory / "run", training_seed).directory


def test_predict_returns_final_scenes_for_records_without_outcomes(praxeme, run, tmp_path):
    queries = [{key: record[key] for key in ("text", "before")} for record in TEST_RECORDS]
    corpus = write_corpus(tmp_path / "queries.jsonl", queries)
    result = praxeme("predict", run, "--corpus", corpus, "--json").json
    assert all(map(is_correct, TEST_RECORDS, result["predictions"]))
    assert result["statuses"] == ["confident"] * len(queries)
    assert result["predictions"] == api.load_run(run).learner.predict(queries)


def test_predict_explains_program_alignment_and_unknown_words(praxeme, run, tmp_path):
    queries = [TEST_RECORDS[0], TEST_RECORDS[0] | {"text": "verwijder paars"}]
    arguments = ("predict", run, "--corpus", write_corpus(tmp_path / "q.jsonl", queries))
    known, unknown = praxeme(*arguments, "--explain", "--json").json["explanations"]
    assert "colour=red" in known["readings"][0]["program"]
    assert known["readings"][0]["probability"] > 0.9
    assert (unknown["status"], unknown["unknown_words"]) == ("unknown_word", ["paars"])
    assert "rood[value:colour=red]" in praxeme(*arguments, "--explain").out


def test_evaluate_counts_errors_by_construction_and_reports_them(praxeme, run, tmp_path):
    mislabelled = TEST_RECORDS[0] | {"text": "verwijder blauw <b>"}
    corpus = write_corpus(tmp_path / "test.jsonl", [*TEST_RECORDS[:3], mislabelled])
    result = praxeme("evaluate", run, "--corpus", corpus, "--report", "--json").json
    assert result["accuracy"] == 0.75
    row = next(row for row in result["constructions"] if row["name"] == "remove clause")
    assert (row["records"], row["errors"], row["examples"][0]["record"]) == (4, 1, 4)
    page = (run / "report.html").read_text()
    assert "75.0%" in page and "verwijder blauw &lt;b&gt;" in page


def test_show_prints_word_meanings(praxeme, run):
    (row,) = praxeme("show", run, "Rood", "--json").json["words"]
    assert (row["count"], next(iter(row["meanings"]))) == (8, "value:colour=red")
    result = praxeme("show", run, "roood")
    assert result.status == 2 and "'rood'" in result.err


def test_learn_continues_from_a_saved_run(praxeme, run, tmp_path):
    corpus = write_corpus(tmp_path / "more.jsonl", build_records({"white": "wit"}, ORDERS[::4]))
    summary = praxeme("learn", "--corpus", corpus, "--from", run, "--out", tmp_path / "r", "--json")
    assert (summary.json["records"], summary.json["words"]) == (30, 5)
    records = build_records(WORDS | {"white": "wit"}, ORDERS[1::8])
    test = write_corpus(tmp_path / "test.jsonl", records)
    assert praxeme("evaluate", tmp_path / "r", "--corpus", test, "--json").json["accuracy"] == 1


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        ([TEST_RECORDS[0], {"text": "x"}], [], "line 2"),
        ([TEST_RECORDS[0] | {"after": TEST_RECORDS[0]["before"]}], [], "none of its 1 records"),
        (TEST_RECORDS, ["--language", "es"], "--language"),
        (TEST_RECORDS, ["--sentences", "--scramble"], "--scramble"),
    ],
)
def test_learn_rejects_invalid_input_and_writes_nothing(
    praxeme, tmp_path, records, options, message
):
    corpus = write_corpus(tmp_path / "bad.jsonl", records)
    result = praxeme("learn", "--corpus", corpus, *options, "--out", tmp_path / "r")
    assert result.status == 2 and message in result.err
    assert list(tmp_path.iterdir()) == [corpus]


def test_evaluate_requires_a_corpus(praxeme, run):
    result = praxeme("evaluate", run)
    assert result.status == 2 and "--corpus" in result.err
