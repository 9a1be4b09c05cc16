"""The public API of `import praxeme`."""

import ast
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import praxeme


def test_exports_match_type_checking_imports():
    tree = ast.parse(Path(praxeme.__file__).read_text(encoding="utf-8"))
    type_checking_block = next(node for node in tree.body if isinstance(node, ast.If))
    modules = {alias.name: node.module for node in type_checking_block.body for alias in node.names}
    assert set(modules) == set(praxeme.__all__) <= set(dir(praxeme))
    for name, module in modules.items():
        assert getattr(praxeme, name) is getattr(import_module(module), name)


def test_unknown_attribute_raises_attribute_error():
    with pytest.raises(AttributeError, match="load_rn"):
        _ = praxeme.load_rn


def test_run_scenario_returns_run_that_load_run_reopens(tmp_path):
    directory = str(tmp_path / "run")
    overrides = {"episodes": 6, "test_episodes": 4}
    run = praxeme.run_scenario("demo", directory, overrides=overrides, report=False)
    loaded_run = praxeme.load_run(directory)
    assert loaded_run.metrics == run.metrics
    assert 0 <= run.metrics["recognition"] <= 1
    assert isinstance(loaded_run.learner, praxeme.Learner)
    assert loaded_run.tutor.vocabulary == praxeme.load_tutor("en").vocabulary


@pytest.fixture(scope="module")
def episode():
    return praxeme.perform("cube", praxeme.Action("slide", "palm", direction="away"))


def test_perform_accepts_kind_name(episode):
    assert episode == praxeme.perform(praxeme.Thing("cube"), episode.action)


def test_integer_rng_is_used_as_seed(episode):
    learner = praxeme.Learner().fit([episode], ["push"])
    tutor, features = praxeme.load_tutor("en"), {"schema": "depress", "force": "high"}
    for sample in (partial(learner.obey, "push", "cube"), partial(tutor.label, features)):
        samples = [sample(seed) for seed in range(8)]
        assert samples == [sample(np.random.default_rng(seed)) for seed in range(8)]
        assert len(set(map(repr, samples))) > 1


def test_tutor_formats_text_in_canonical_spelling():
    tutor = praxeme.load_tutor("ru")
    assert (tutor.say("ottolknut'"), tutor.romanise("оттолкнуть")) == ("оттолкнуть", "ottolknut'")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: praxeme.Learner().fit([e] * 4, "push"), "utterances to be a list"),
        (lambda e: praxeme.Learner().fit(e, ["push"]), "episodes to be a list"),
        (lambda e: praxeme.Learner().label_many(e), "episodes to be a list"),
        (lambda e: praxeme.Learner().choose([]), "at least one object"),
        (lambda e: praxeme.load_tutor("en").accepts(e, "push"), "an Episode or its features"),
        (lambda e: praxeme.load_tutor("en").label(e, "rng"), "rng to be"),
        (lambda e: praxeme.load_tutor("en").say(None), "words to be"),
        (lambda e: praxeme.load_tutor("en", noise="low"), "noise='low'"),
        (lambda e: praxeme.perform("cube", e.action, "basic"), "callback to be"),
        (lambda e: praxeme.train("en", seed=-1), "train, seed"),
        (lambda e: praxeme.evaluate_learner(praxeme.Learner, "en"), "got the class"),
        (lambda e: praxeme.plot_learning_curve(e), "measure_learning_curve"),
        (lambda e: praxeme.run_scenario("demo", "x", overrides={"episods": 1}), "'episodes'"),
    ],
)
def test_invalid_argument_raises_input_error(episode, call, message):
    with pytest.raises(praxeme.InputError, match=message):
        call(episode)


def test_run_scenario_accepts_path_settings(tmp_path):
    (path := tmp_path / "xx.toml").write_text('code = "xx"\nname = "X"\nextends = "en"')
    settings = {"language": path, "episodes": 2, "test_episodes": 1}
    assert praxeme.run_scenario(settings, tmp_path / "run", report=False).tutor.code == "xx"


def test_domain_displays_its_features():
    assert "still, moved, rolled, toppled" in praxeme.load_domain("basic")._repr_html_()
