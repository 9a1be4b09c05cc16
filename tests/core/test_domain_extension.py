"""Adds an object kind, a measured feature and a schema, each defined in one file."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from praxeme import (
    Action,
    InputError,
    Learner,
    Thing,
    explore,
    load_domain,
    load_tutor,
    perform,
    train,
)
from praxeme.core.actions import affordances
from praxeme.core.domain import BASIC
from praxeme.experiments.generics.training import train_generaliser
from praxeme.experiments.generics.world import compute_metrics

ENTRY_POINTS = """
[praxeme.kinds]
puck = puck:PUCK
[praxeme.features]
elevation = elevation:ELEVATION
[praxeme.schemas]
carry = carry:CARRY
"""
DOMAIN = """
name = "workshop"
kinds = ["cube", "puck"]
schemas = ["slide", "lift", "carry"]
add_features = ["elevation"]

[weights]
kinds = { cube = 1, puck = 1 }
schemas = { slide = 1, lift = 1, carry = 1 }
phases = { ongoing = 0, interrupted = 0 }
"""
LANGUAGE = """
code = "xx"
name = "Workshop"
domain = "workshop.toml"
word = [
    { form = "ferry", when = { schema = "carry" } },
    { form = "hoist", when = { schema = "lift", elevation = "high" } },
    { form = "raise", when = { schema = "lift", elevation = "low" } },
    { form = "skim", when = { schema = "slide", object = "puck" } },
    { form = "shove", when = { schema = "slide", object = "cube" } },
]
"""


@pytest.fixture
def domain_path(tmp_path, monkeypatch):
    """Install the three parts as a plug-in, and return the path of a domain file that uses them."""
    site = shutil.copytree(Path(__file__).with_name("domain_parts"), tmp_path / "site")
    (metadata := site / "parts-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: parts\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(site)
    (path := tmp_path / "workshop.toml").write_text(DOMAIN)
    return path


@pytest.fixture
def language_path(domain_path):
    (path := domain_path.with_name("xx.toml")).write_text(LANGUAGE)
    return path


def test_learner_acquires_words_for_new_parts(language_path):
    tutor = load_tutor(language_path)
    learner = train(tutor, examples=100, seed=0)
    episodes = explore(0, "test", 80, domain=tutor.domain)
    labelled = [(episode, words) for episode in episodes if (words := tutor.label(episode))]
    assert {words["verb"] for _, words in labelled} == set(tutor.vocabulary["verb"])
    correct_count = sum(learner.label(episode.features) == words for episode, words in labelled)
    assert correct_count >= 0.95 * len(labelled)
    puck = Thing("puck")
    for verb in ("ferry", "hoist", "raise", "skim"):
        episode = perform(puck, learner.obey(verb, puck), domain=tutor.domain)
        assert episode.achieved and tutor.label(episode) == {"verb": verb}


def test_run_stores_its_domain(praxeme, language_path, domain_path, tmp_path):
    run = tmp_path / "run"
    assert praxeme("learn", "--language", language_path, "--episodes", 40, "--out", run).status == 0
    domain_path.unlink()
    result = praxeme("obey", run, "ferry", "--object", "puck", "--json").json
    assert result["features"].items() >= {"object": "puck", "elevation": "low"}.items()
    assert result["accepted"]


def test_environments_use_or_reject_the_language_domain(language_path):
    env = gymnasium.make("praxeme/Verbs-v0", language=language_path).unwrapped
    env.reset(seed=0, options={"object": "puck", "size": "small", "weight": "light"})
    observation, reward, *_, info = env.step(env.encode(Action("carry", "pinch")))
    assert (reward, info["label"]) == (1, "ferry")
    assert env.values["elevation"][observation["elevation"]] == "low"
    with pytest.raises(InputError, match="supports only the domain 'basic'"):
        gymnasium.make("praxeme/Obey-v0", language=language_path)


def test_new_schema_and_feature_apply_to_new_kind(domain_path):
    carry = Action("carry", "pinch", "high", "low", "long", direction="left")
    episode = perform(Thing("puck"), carry, domain=domain_path)
    assert episode.achieved and episode.distance > 0.13
    assert (episode.features["object"], episode.features["elevation"]) == ("puck", "low")
    lift_episode = perform(
        Thing("puck"), Action("lift", "pinch", duration="long"), domain=domain_path
    )
    assert (lift_episode.achieved, lift_episode.features["elevation"]) == (True, "high")


def test_installed_parts_do_not_change_basic(request):
    def describe_basic():
        observation, _ = gymnasium.make("praxeme/Obey-v0").reset(seed=0)
        domain = load_domain({"name": "basic"})
        episodes = list(explore(0, count=16, domain=domain))
        return domain, domain.fingerprint, episodes, observation["thing"].tolist()

    expected = describe_basic()
    assert "puck" in load_domain(request.getfixturevalue("domain_path")).get_affordances("slide")
    assert describe_basic() == expected and expected[0] == BASIC
    assert list(affordances("slide")) == ["cube", "ball", "bottle", "wall"]
    with pytest.raises(InputError, match="'basic' has no kind 'puck'"):
        perform(Thing("puck"), Action("lift"))


def test_fingerprint_covers_plugin_source(domain_path, monkeypatch):
    fingerprint = load_domain(domain_path).fingerprint
    (edited_path := domain_path.with_name("elevation.py")).write_text("# An edited version.")
    monkeypatch.setattr("elevation.__file__", str(edited_path))
    assert load_domain(domain_path).fingerprint != fingerprint


def test_episode_without_added_feature_is_rejected(language_path):
    tutor = load_tutor(language_path)
    episode = perform(Thing("cube"), Action("lift", duration="long"))
    for label_episode in (tutor.label, Learner(domain=tutor.domain).label):
        with pytest.raises(InputError, match="lacks the feature 'elevation'"):
            label_episode(episode)


def test_generics_learner_explores_the_tutor_domain(language_path):
    learner = train_generaliser(load_tutor(language_path), 0, "train", 16, 2)
    assert {meaning.kind for meaning in learner.trial_counts} == {"cube", "puck"}
    assert "ferry" in {verb for _, verb in learner.action_counts}
    assert compute_metrics(learner, []) == {}  # The domain has no balls and no bottles.


def test_plugin_edit_after_import_does_not_cache_stale_episodes(domain_path, tmp_path):
    script = """
import pathlib, sys, praxeme
domain = praxeme.load_domain("workshop.toml")
path = pathlib.Path("site/elevation.py")
path.write_text(path.read_text().replace('return "high"', 'return "low"'))
action = praxeme.Action("lift", duration="long")
print(praxeme.perform("cube", action, domain=domain).features["elevation"])
"""
    search_path = os.pathsep.join([str(tmp_path / "site"), *sys.path])
    variables = os.environ | {"PYTHONPATH": search_path, "PRAXEME_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", script]
    outputs = [subprocess.check_output(command, cwd=tmp_path, env=variables) for _ in range(2)]
    assert [output.strip() for output in outputs] == [b"high", b"low"]
