"""Plug-ins, tested with the example package as pip builds and installs it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from praxeme.agents.tutor import load_tutor
from praxeme.core.actions import Action
from praxeme.core.errors import InputError
from praxeme.core.plugins import list_plugin_names, load_plugin
from praxeme.core.things import Thing
from praxeme.experiments.verbs.episodes import explore, perform
from praxeme.language.loader import load_language

EXAMPLE = Path(__file__).parents[2] / "examples" / "praxeme-extras"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("plugin")
    # pip builds in the source tree, so it is given a copy.
    source = shutil.copytree(EXAMPLE, directory / "source")
    offline_options = [
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--disable-pip-version-check",
    ]
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        *offline_options,
        "--target",
        directory / "site",
        source,
    ]
    subprocess.run(pip, check=True)
    return directory / "site"


@pytest.fixture
def example_plugin(site, monkeypatch):
    monkeypatch.syspath_prepend(site)


@pytest.fixture
def install_entry_point(tmp_path, monkeypatch):
    """A function that installs a distribution with one entry point and no code."""

    def write_metadata(kind, line):
        info = tmp_path / "broken-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[praxeme.{kind}]\n{line}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return write_metadata


def test_plugin_languages_are_listed(example_plugin, praxeme):
    listing = praxeme("languages", "list", "--json").json["languages"]
    added = {entry["code"]: entry["name"] for entry in listing if not entry["built_in"]}
    assert added.items() >= {"nl": "Dutch", "effort": "Effort words"}.items()


@pytest.mark.parametrize("code", ["nl", "effort"])
def test_plugin_languages_pass_check(example_plugin, praxeme, code):
    assert praxeme("languages", "check", code, "--episodes", 16, "--json").json["unnamed"] < 0.2


def test_language_file_extends_plugin_language(example_plugin, tmp_path):
    (tmp_path / "be.toml").write_text('code = "nl-be"\nname = "Flemish"\nextends = "NL"')
    assert "duwen" in load_language(tmp_path / "be.toml").vocabulary["verb"]


def test_python_tutor_inherits_default_methods(example_plugin):
    tutor, rng = load_tutor("effort", noise=0.5), np.random.default_rng(0)
    features = {"force": "high", "acceleration": "medium"}
    accepted = [v for v in tutor.vocabulary["verb"] if tutor.accepts({"verb": v}, features)]
    assert accepted == ["press", "punch"]
    assert len({tutor.label(features, rng)["verb"] for _ in range(100)}) == 4
    assert tutor.parse("PUNCH") == {"verb": "punch"}
    with pytest.raises(InputError, match="written in Python"):
        load_language("effort")


def test_misspelt_plugin_name_gets_suggestion(example_plugin):
    with pytest.raises(InputError, match="Did you mean 'effort'"):
        load_plugin("tutors", "efort")
    with pytest.raises(InputError, match="Did you mean 'effort'"):
        load_tutor("efort")


@pytest.mark.parametrize(
    ("kind", "line", "message"),
    [
        ("tutors", "xx = no_such_module:X", "failed to load.*uninstall broken"),
        ("tutors", "xx = builtins:dict", "must return a Tutor"),
        ("tutors", "xx = praxeme.agents.tutor:Tutor", "failed to initialize.*utterances"),
        ("languages", "xx = builtins:dict", "not a Path"),
    ],
)
def test_broken_plugin_does_not_affect_other_languages(
    install_entry_point, praxeme, kind, line, message
):
    install_entry_point(kind, line)
    assert "xx" in list_plugin_names(kind)
    with pytest.raises(InputError, match=message):
        load_tutor("xx")
    listing = praxeme("languages", "list", "--json").json
    assert [entry["code"] for entry in listing["broken"]] == ["xx"]
    assert listing["languages"][0]["code"] == "en"


def test_plugin_cannot_replace_built_in_language(install_entry_point):
    install_entry_point("tutors", "en = builtins:dict")
    assert load_tutor("en").name == "English"


def test_duplicate_plugin_name_is_rejected(example_plugin, install_entry_point):
    install_entry_point("tutors", "effort = builtins:dict")
    with pytest.raises(InputError, match="broken and praxeme-extras each provide 'effort'"):
        load_tutor("effort")


def test_plugin_schema_executes(example_plugin, praxeme):
    action = Action("shake", "grasp", "medium", "medium", "long", direction="left")
    episode = perform(Thing("cube"), action)
    assert episode.achieved
    assert (episode.features["direction"], episode.features["supported"]) == ("left", "no")
    assert load_tutor("nl").accepts({"verb": "schudden"}, episode.features)
    assert praxeme("schemas", "check", "shake", "--json").json["dead_markings"] == 1


def test_language_check_uses_plugin_schema_affordances(example_plugin, praxeme, tmp_path):
    uses = praxeme("languages", "check", "nl", "--episodes", 60, "--json").json["uses"]
    assert uses[-1]["form"] == "schudden" and uses[-1]["achieved"] > 0
    word = '[[word]]\nform = "a"\nwhen = { schema = "shake", object = "wall" }'
    (tmp_path / "xx.toml").write_text(f'code = "xx"\nname = "X"\n{word}')
    result = praxeme("languages", "check", tmp_path / "xx.toml", "--episodes", 0)
    assert result.status == 2 and "schema = shake together with object = wall" in result.err


def test_installed_plugin_does_not_change_exploration(example_plugin):
    assert "shake" not in {episode.action.schema for episode in explore(0, "survey", 60)}


def test_plugin_learner_is_trained_and_evaluated(example_plugin, praxeme, tmp_path):
    run = tmp_path / "run"
    options = ("--language", "effort", "--learner", "exemplar", "--episodes", 60, "--out", run)
    assert praxeme("learn", *options).status == 0
    assert len(json.loads((run / "lexicon.json").read_text())["examples"]) == 60
    scores = praxeme("evaluate", run, "--episodes", 40, "--json").json
    assert scores["obey_self"] > 0.7 and scores["obey_tutor"] > 0.7


def test_plugin_schema_is_learned_and_obeyed(example_plugin, praxeme, tmp_path):
    run = tmp_path / "run"
    assert praxeme("learn", "--language", "nl", "--episodes", 80, "--out", run).status == 0
    result = praxeme("obey", run, "schudden", "--json").json
    assert result["features"]["schema"] == "shake" and result["accepted"]


def test_verbs_env_includes_plugin_schemas_of_its_language(example_plugin):
    env = gymnasium.make("praxeme/Verbs-v0", language="nl").unwrapped
    env.reset(seed=0, options={"object": "cube", "size": "small", "weight": "light"})
    observation, reward, *_, info = env.step(env.encode(Action("shake")))
    assert (reward, info["label"]) == (1, "schudden")
    assert env.values["schema"][observation["schema"]] == "shake"
