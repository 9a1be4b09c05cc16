"""Files stored by a release must load in every later release. Never regenerate them."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from praxeme.core.errors import InputError
from praxeme.experiments.lessons.history import LessonHistory, list_words
from praxeme.experiments.lessons.journal import LessonJournal
from praxeme.experiments.lessons.learning import fit_learner
from praxeme.experiments.loading import load_run
from praxeme.grammar import load
from praxeme.grammar.music import Melody, PhraseModel

STORED = Path(__file__).parent
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra 'vision'")
QUERY = ["--image", STORED / "scene.png", "--restrictor", "cross", "--scope", "orange"]


@pytest.fixture
def copy_run(tmp_path):
    """A function that copies a stored run, so that a test can write to it."""
    return lambda name: shutil.copytree(STORED / name, tmp_path / name)


@pytest.fixture
def render_report(praxeme, copy_run):
    return lambda name: Path(praxeme("report", copy_run(name), "--json").json["report"]).read_text(
        "utf-8"
    )


def test_format_1_verb_run_loads(praxeme):
    run = load_run(STORED / "verbs-1")
    examples = [(episode.features, words) for episode, words in run.examples if words]
    assert len(examples) == run.config.episodes == 12
    labels = run.learner.label_many([features for features, _ in examples])
    assert sum(label == words for label, (_, words) in zip(labels, examples, strict=True)) >= 10
    assert (
        praxeme("obey", STORED / "verbs-1", "push", "--json").json["features"]["schema"] == "slide"
    )


def test_format_1_table_run_loads(praxeme, render_report, tmp_path):
    (chips := tmp_path / "chips.csv").write_text("L,hue\n50,22\n31,245\n80,128\n")
    labels = praxeme("label", STORED / "table-1", "--table", chips, "--json").json
    assert labels["words"] == ["rojo", "añil", "verde claro"]
    assert "verde claro" in render_report("table-1")


@needs_torch
def test_format_1_quantifier_model_loads(praxeme, render_report):
    result = praxeme("quantifiers", "describe", STORED / "quantifiers-1", *QUERY, "--json").json
    [answer] = result["answers"]
    assert (answer["word"], answer["targets"], answer["total"]) == ("most", 5, 7)
    assert "99.5%" in render_report("quantifiers-1")


def test_format_1_generics_fit_loads(praxeme, render_report, tmp_path):
    (priors := tmp_path / "priors.csv").write_text("kind,property,percent\na,p,10\nb,p,0\n")
    options = ["--priors", priors, "--fit", STORED / "generics-fit-1", "--json"]
    speaker = praxeme("generics", "interpret", *options).json["speaker"]
    assert speaker == {"optimality": 8.0, "cost": 0.6, "comparison": "all", "doubt": 0.0}
    assert "carry malaria" in render_report("generics-fit-1")


def test_format_1_generics_learner_loads(praxeme, render_report):
    run = STORED / "generics-world-1"
    [answer] = praxeme("generics", "ask", run, "tossing rolls balls", "--json").json["verdicts"]
    assert (answer["answer"], answer["episodes"], round(answer["endorsement"], 3)) == (
        "yes",
        5,
        0.847,
    )
    assert "balls roll" in render_report("generics-world-1")


def test_format_1_grammars_load():
    grammar = load(STORED / "grammar-1.dop")
    assert grammar.tagger and grammar.guide
    parse = "(ROOT (S (NP (PRP she)) (VP (VBD saw) (NP (DT the) (NN zebra))) (. .)))"
    assert str(grammar.parse("she saw the zebra .")) == parse
    induced = load(STORED / "induced-1.dop")
    assert induced.treebank_options.strings == "words"
    assert induced.analyse("the cat saw her .").best().depth > 2
    phrasing = PhraseModel.load(STORED / "melodies-1.dop").phrase(Melody.parse("5_3_5_3_1234553_"))
    assert phrasing.phrases == (4, 7)


def test_format_1_lessons_load():
    lesson = LessonHistory(LessonJournal(STORED / "lesson-1.jsonl"))
    words = [answer.word for answer in lesson.answers]
    assert lesson.name == "Español"
    assert words == ["tocar", "soltó", "presionar", "poner", None, "", "girar"]
    last = lesson.answers[-1].episode.features
    assert fit_learner(lesson.answers, lesson.seed).label(last) == {"verb": "girar"}
    lesson_with_slots = LessonHistory(LessonJournal(STORED / "lesson-slots-1.jsonl"))
    assert lesson_with_slots.order == ("manner", "verb")
    assert list_words(lesson_with_slots.answers, "manner") == ["suave", "ya"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("verbs-1/run.json", ["show"]),
        ("verbs-1/lexicon.json", ["show"]),
        ("verbs-1/language.toml", ["obey", "push"]),
        ("table-1/lexicon.json", ["show"]),
        ("generics-fit-1/fit.json", ["report"]),
        ("generics-world-1/world.json", ["report"]),
        ("generics-world-1/experience.json", ["generics ask", "balls roll"]),
        ("generics-world-1/phrasebook.json", ["generics ask", "balls roll"]),
        ("quantifiers-1/results.json", ["report"]),
        pytest.param(
            "quantifiers-1/model.json", ["quantifiers describe", *QUERY], marks=needs_torch
        ),
    ],
)
def test_newer_run_file_format_is_rejected(praxeme, copy_run, name, command):
    run_name, file = name.split("/")
    path = copy_run(run_name) / file
    content = (
        "format = 999\nnovelty = 1" if path.suffix == ".toml" else '{"format": 999, "novelty": 1}'
    )
    path.write_text(content)
    result = praxeme(*command[0].split(), path.parent, *command[1:])
    assert result.status == 2
    assert f"{path}: format 999 is too new. Upgrade Praxeme." in result.err


def test_newer_grammar_and_lesson_formats_are_rejected(tmp_path):
    np.savez(tmp_path / "newer.npz", header=np.frombuffer(b'{"format": 999}', np.uint8))
    (tmp_path / "newer.jsonl").write_text('{"format": 999}\n{"event": "novelty"}\n')
    for load_function, name in ((load, "newer.npz"), (LessonJournal, "newer.jsonl")):
        with pytest.raises(InputError, match="format 999 is too new"):
            load_function(tmp_path / name)


def test_every_stored_json_file_has_a_version():
    versions = [json.loads(path.read_bytes())["format"] for path in STORED.rglob("*.json")]
    assert len(versions) > 10 and min(versions) == 1
