import csv
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import pytest

from praxeme.core.features import FEATURES
from praxeme.core.tables import read_table
from praxeme.language.loader import BUILT_IN_LANGUAGES


def get_error(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["error"]


def test_concurrent_answers_store_exactly_one(open_lesson):
    lesson = open_lesson()

    def post_answer(word):
        return lesson.post("lessons/1/answers", token=lesson.state["token"], word=word).status_code

    with ThreadPoolExecutor(8) as executor:
        statuses = dict(zip("abcdefgh", executor.map(post_answer, "abcdefgh"), strict=True))
    assert sorted(statuses.values()) == [200] + [409] * 7
    assert open_lesson().list_verbs() == [word for word in statuses if statuses[word] == 200]


def test_token_from_before_restart_is_rejected(open_lesson):
    old_token = open_lesson().state["token"]
    lesson = open_lesson()
    assert "not saved" in get_error(
        lesson.post("lessons/1/answers", token=old_token, word="a"), 409
    )
    assert lesson.list_verbs() == []


def test_same_seed_and_answers_give_identical_journal(open_lesson, directory):
    open_lesson().answer_questions(6)
    first = (directory / "lessons" / "1.jsonl").rename(directory / "first").read_bytes()
    open_lesson().answer_questions(6)
    assert (directory / "lessons" / "1.jsonl").read_bytes() == first


def test_guess_is_withheld_until_answered(open_lesson):
    lesson = open_lesson()
    assert lesson.post_edit("answers", word="first")["last"]["guess"] is None
    assert "guess" not in lesson.state and "guess" not in lesson.state["clip"]
    assert lesson.post_edit("answers", word="second")["last"]["guess"]["word"] == "first"
    assert lesson.state["guessed"] == [False, False]


def test_skip_changes_no_sense_and_undo_repeats_question(open_lesson):
    lesson = open_lesson()
    lesson.answer_questions(4)
    senses, question = lesson.get("lessons/1/senses")["words"], lesson.state["clip"]
    next_question = lesson.post_edit("answers", word="  ")["clip"]
    assert lesson.list_verbs()[-1] is None
    assert lesson.get("lessons/1/senses")["words"] == senses
    assert lesson.get("lessons/1/answers/5") == question
    assert lesson.post_edit("undo")["clip"] == question
    assert lesson.post_edit("answers", no_word=True)["clip"] == next_question


@pytest.mark.parametrize("word", ["?!", "a" * 101, "a\x1b[2J", "\ud800", 7])
def test_invalid_word_is_rejected(open_lesson, word):
    lesson = open_lesson()
    body = json.dumps({"token": lesson.state["token"], "word": word})
    headers = {"content-type": "application/json"}
    assert "word" in get_error(
        lesson.client.post("/api/lessons/1/answers", content=body, headers=headers)
    )
    assert lesson.list_verbs() == []


def test_commands_are_explained_and_marks_become_examples(open_lesson, verbs):
    lesson = open_lesson()
    assert "No word has been taught" in get_error(lesson.post("lessons/1/commands", text="girar"))
    lesson.answer_questions(45)
    for thing, schema in (("button", "depress"), ("cube", "slide")):
        result = lesson.post(
            "lessons/1/commands", text=verbs[schema], world={"object": thing}
        ).json()
        assert result["clip"]["net"]["name"] == schema
        assert all(check["met"] for check in result["reasons"][0]["checks"])
    assert (
        lesson.post("marks", command_id=result["command_id"], right=False, word="推").status_code
        == 200
    )
    assert "marked already" in get_error(
        lesson.post("marks", command_id=result["command_id"], right=True)
    )
    result = lesson.post("lessons/1/commands", text=" GIRAR ").json()
    lesson.post("marks", command_id=result["command_id"], right=True)
    assert lesson.list_verbs()[45:] == ["推", "girar"]
    assert "Did you mean 'girar'" in get_error(lesson.post("lessons/1/commands", text="girrar"))
    world = {"object": "wall", "size": "small"}
    error = get_error(lesson.post("lessons/1/commands", text="举", world=world))
    assert "small" in error and "wall" in error


def test_exports_escape_spreadsheet_formulas(open_lesson, praxeme, tmp_path):
    lesson = open_lesson()
    words = ['=HYPERLINK("x")', "@SUM(A1)", "+a", "-b", 'say "a", \\b', "推"]
    for word in words:
        lesson.post_edit("answers", word=word)
    lesson.post_edit("answers")
    table, language = tmp_path / "a.csv", tmp_path / "a.toml"
    for part in ("table", "log"):
        table.write_bytes(lesson.client.get(f"/api/lessons/1/{part}").content)
        rows = list(csv.reader(io.StringIO(table.read_text("utf-8-sig"))))
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
        assert list(read_table(table)["word_verb"][:6]) == words
    assert list(read_table(table)["answer"]) == ["word"] * 6 + ["skipped"]
    language.write_bytes(lesson.client.get("/api/lessons/1/language").content)
    assert praxeme("languages", "check", language, "--episodes", 0).status == 0


def test_exported_table_holds_only_training_examples(open_lesson, praxeme, tmp_path):
    lesson, table = open_lesson(), tmp_path / "a.csv"
    for label in ({"word": "a"}, {}, {"no_word": True}, {"word": "b"}):
        lesson.post_edit("answers", **label)
    table.write_bytes(lesson.client.get("/api/lessons/1/table").content)
    options = "--word", "word_verb", "--out", tmp_path / "run", "--json"
    learned = praxeme("learn", "--table", table, *options).json
    assert (learned["examples"], learned["words"]) == (3, 2)
    assert set(learned["features"]) == {*FEATURES, "achieved"}


def test_resumed_lesson_reports_no_changes(open_lesson):
    open_lesson().post_edit("answers", word="old")
    lesson = open_lesson()
    assert lesson.get("lessons/1/senses")["changes"] == []
    lesson.post_edit("answers", word="new")
    assert lesson.get("lessons/1/senses")["changes"][0]["description"] == "A new word."


def test_missing_report_is_written_despite_corrupt_archive(
    open_lesson, praxeme, directory, tmp_path
):
    (table := tmp_path / "a.csv").write_text("shape,name\nround,ball\nflat,disc\n")
    praxeme("learn", "--table", table, "--word", "name", "--out", directory / "shapes")
    with ZipFile(corrupt_archive := directory / "broken.zip", "w") as archive:
        archive.writestr("a", "a")
    corrupt_archive.write_bytes(corrupt_archive.read_bytes().replace(b"PK\1\2", b"????"))
    lesson = open_lesson()
    assert [(run["name"], run["reported"]) for run in lesson.get("runs")] == [("shapes", False)]
    page = lesson.client.get("/api/runs/report", params={"run": "shapes"})
    assert (
        "disc" in page.text and page.content == (directory / "shapes" / "report.html").read_bytes()
    )


def test_manual_action_is_labelled_by_every_tutor(open_lesson):
    lesson = open_lesson()
    for schema, objects in lesson.get("config")["controls"].items():
        kind, controls = next(iter(objects.items()))
        settings = {"schema": schema, "object": kind} | {
            name: values[0] for name, values in controls.items()
        }
        result = lesson.post("lessons/1/trials", **settings).json()
        assert result["clip"]["net"]["name"] == schema
        assert [tutor["code"] for tutor in result["tutors"]] == list(BUILT_IN_LANGUAGES)
    assert result["tutors"][0]["utterances"][0]["text"] == "hold"
    assert "Invalid object='wall'" in get_error(
        lesson.post("lessons/1/trials", **settings | {"object": "wall"})
    )


def test_verb_run_executes_multiword_command(create_lesson):
    lesson = create_lesson()
    assert [run["name"] for run in lesson.get("runs")] == ["more/en", "sentences", "toy.dop"]
    result = lesson.post(f"{lesson.path}/commands", run="more/en", text="push left").json()
    assert [reason["word"] for reason in result["reasons"]] == ["push", "left"]
    assert {"name": "direction", "value": "left"}.items() <= next(
        feature for feature in result["clip"]["features"] if feature["name"] == "direction"
    ).items()
    marked = lesson.post("marks", command_id=result["command_id"], right=True).json()
    assert marked["last"]["verdict"] == {"command": "push left", "right": True, "run": "more/en"}
    assert marked["words"] == {"verb": []}


def test_verb_run_executes_in_its_stored_domain(
    open_lesson, praxeme, directory, tmp_path, monkeypatch
):
    site = shutil.copytree(Path(__file__).parents[1] / "core" / "domain_parts", tmp_path / "site")
    (metadata := site / "parts-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: parts\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[praxeme.features]\nelevation=elevation:ELEVATION")
    monkeypatch.syspath_prepend(site)
    (domain := tmp_path / "elevated.toml").write_text('add_features = ["elevation"]')
    learned = praxeme("learn", "--domain", domain, "--episodes", 30, "--out", directory / "run")
    assert learned.status == 0, learned.err
    result = open_lesson().post("lessons/1/commands", run="run", text="lift").json()
    expected = praxeme("obey", directory / "run", "lift", "--json").json
    assert (result["label"], result["accepted"]) == (expected["label"], expected["accepted"])
    features = {feature["name"]: feature["value"] for feature in result["clip"]["features"]}
    assert "elevation" in features and features.items() <= expected["features"].items()


def test_paths_outside_directory_are_rejected(open_lesson, praxeme, directory, tmp_path):
    external_directory = tmp_path / "outside"
    praxeme("learn", "--episodes", 3, "--out", external_directory)
    (external_directory / "report.html").write_text("private")
    names = ("linking", "extending", "naming", "domain")
    for name in names:
        shutil.copytree(
            external_directory, directory / name, ignore=shutil.ignore_patterns("*.html")
        )
    (directory / "link").symlink_to(external_directory)
    (directory / "linking" / "report.html").symlink_to(external_directory / "report.html")
    (directory / "extending" / "language.toml").write_text(
        'Extends = "../../outside/language.toml"'
    )
    (directory / "naming" / "language.toml").unlink()
    domain = {"format": 1, "domain": {"extends": str(external_directory / "domain.toml")}}
    (directory / "domain" / "domain.json").write_text(json.dumps(domain))
    manifest = json.loads((external_directory / "run.json").read_text())
    manifest["settings"]["language"] = str(external_directory / "language.toml")
    (directory / "naming" / "run.json").write_text(json.dumps(manifest))
    lesson = open_lesson()
    for name in ("../outside", str(external_directory), "link"):
        assert "no run" in get_error(lesson.client.get("/api/runs/report", params={"run": name}))
    for name in names:
        error = get_error(lesson.client.get("/api/runs/report", params={"run": name}))
        assert ("links outside" if name == "linking" else "a file outside the run") in error
    (directory / "lessons" / "2.jsonl").symlink_to(external_directory / "run.json")
    assert "links outside" in get_error(lesson.client.get("/api/lessons/2"))
    assert lesson.client.get("/%2e%2e/app.py").status_code == 404


def test_corrupt_lesson_does_not_block_others(open_lesson, directory):
    lesson = open_lesson()
    assert lesson.post("lessons", name="中文").json() == {"number": 2}
    (directory / "lessons" / "3.jsonl").write_text("{}")
    lessons_by_number = {entry["number"]: entry for entry in lesson.get("lessons")}
    assert "3.jsonl, line 1" in lessons_by_number[3]["error"]
    assert lesson.get("lessons/2")["name"] == lessons_by_number[2]["name"] == "中文"


def test_sentence_run_replies_and_accepts_marks(create_lesson):
    lesson = create_lesson()
    table = lesson.post("tables", run="sentences").json()
    assert len(table["clip"]["frames"]) == 1

    def post_sentence(text):
        body = {"run": "sentences", "table": table["token"], "text": text}
        return lesson.post(f"{lesson.path}/sentences", **body)

    objection = post_sentence("zorp").json()
    assert "zorp" in objection["reply"] and objection["command_id"] is None
    assert objection["table"] == table

    result = post_sentence(table["examples"][0]).json()
    assert "verb" in [item["role"] for item in result["roles"]]
    assert result["clip"]["markings"][-1]["tokens"] == {"done": 1}
    assert "nothing was done" in get_error(post_sentence(table["examples"][0]), 409)
    assert lesson.post("marks", command_id=result["command_id"], right=False).json()["answers"] == 1
    assert lesson.post("runs/parse", run="sentences", text="").json()[0]["tree"].startswith("(")
    assert lesson.get("runs/senses", run="sentences")
