"""Compares the domain `basic` with data that version 0.1.0 produced. Do not regenerate the data.

Sampling is exact on any machine. Contact physics can amplify rounding differences between
processors, so simulated results are compared with a tolerance.
"""

import json
from pathlib import Path

import gymnasium
import pytest

from praxeme import explore
from praxeme.core.seeding import create_rng
from praxeme.envs.expert import Expert
from praxeme.execution.tabletop import sample_tabletop
from praxeme.experiments.verbs.episodes import sample_stream_trial

EXPECTED = json.loads((Path(__file__).parent / "data" / "basic-0.1.0.json").read_text())


def serialize_thing(thing):
    numbers = (thing.width, thing.mass, thing.friction, thing.x, thing.y, thing.yaw)
    return [thing.kind, *(round(number, 6) for number in numbers)]


def test_sampled_trials_are_unchanged():
    trials = (sample_stream_trial(0, "train", index) for index in range(40))
    rows = [[*serialize_thing(thing), *action.parameters.values()] for thing, action in trials]
    assert rows == EXPECTED["trials"]


def test_sampled_tabletop_is_unchanged():
    rows = [[*serialize_thing(thing), thing.colour] for thing in sample_tabletop(create_rng(0))]
    assert rows == EXPECTED["tabletop"]


def test_simulated_episodes_are_unchanged():
    rows = [[" ".join(e.features.values()), e.achieved, e.seconds] for e in explore(0, count=40)]
    match_count = sum(
        row == [features, achieved, pytest.approx(seconds, abs=0.03)]
        for row, (features, achieved, seconds) in zip(rows, EXPECTED["episodes"], strict=True)
    )
    assert match_count >= 38


@pytest.mark.parametrize("seed", range(4))
def test_obey_observations_are_unchanged(seed):
    command, values = EXPECTED["obey"][seed]
    env = gymnasium.make("praxeme/Obey-v0")
    assert env.reset(seed=seed)[1]["command"] == command
    expert = Expert(env)
    *_, observation = (env.step(expert())[0] for _ in range(10))
    assert [*observation["body"], *observation["thing"]] == pytest.approx(values, abs=0.01)
