"""The episode cache: identical results without simulation, and invalidation by each key part."""

import pytest

from praxeme import Action, Thing, explore, load_domain, perform
from praxeme.experiments.verbs import episodes


@pytest.fixture
def simulations(monkeypatch, tmp_path):
    """Enable an empty cache, and record the arguments of every simulation."""
    calls, run_episode = [], episodes.run_episode
    monkeypatch.setenv("PRAXEME_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(episodes, "run_episode", lambda *a: calls.append(a) or run_episode(*a))
    return calls


def test_warm_commands_write_same_bytes_without_simulation(
    praxeme, simulations, monkeypatch, tmp_path
):
    def run_commands(name):
        (directory := tmp_path / name).mkdir()
        options = ["--language", "ru", "--episodes", 20]
        assert praxeme("record", *options, "--out", directory / "table.csv").status == 0
        assert praxeme("learn", *options, "--out", directory / "run").status == 0
        scores = praxeme("evaluate", directory / "run", "--episodes", 10, "--json").json
        return scores, {path.name: path.read_bytes() for path in directory.rglob("*.*")}

    cold = run_commands("cold")
    assert simulations
    simulations.clear()
    assert run_commands("warm") == cold
    assert not simulations
    monkeypatch.setenv("PRAXEME_CACHE", "off")
    assert run_commands("disabled") == cold


def test_partially_cached_stream_continues_correctly(simulations, monkeypatch):
    list(explore(count=8))
    extended = list(explore(count=19))
    assert len(simulations) == 19
    monkeypatch.setenv("PRAXEME_CACHE", "off")
    assert extended == list(explore(count=19))


def test_seed_stream_domain_and_code_are_in_cache_key(simulations, monkeypatch):
    domain = load_domain({"weights": {"kinds": {"ball": 5}}})
    for options in ({}, {}, {"seed": 1}, {"stream": "test"}, {"domain": domain}):
        list(explore(count=1, **options))
    assert len(simulations) == 4
    monkeypatch.setattr(episodes, "compute_code_fingerprint", lambda: "edited")
    list(explore(count=1))
    assert len(simulations) == 5


def test_perform_caches_by_object_and_action(simulations):
    cube, action = Thing("cube"), Action("lift")
    assert perform(cube, action) == perform(cube, action)
    perform(Thing("cube", mass=0.1000001), action)
    perform(cube, Action("lift", force="high"))
    assert len(simulations) == 3


def test_callback_bypasses_cache(simulations):
    executions = []
    perform(Thing("cube"), Action("lift"))
    perform(Thing("cube"), Action("lift"), executions.append)
    assert len(executions) > 10
