from collections import Counter

import numpy as np
import pytest

from praxeme.core.domain import BASIC
from praxeme.core.features import FEATURES, NONE
from praxeme.execution.exploration import sample_random_trial
from praxeme.execution.runner import run_episode
from praxeme.experiments.verbs.episodes import explore, perform, sample_stream_trial
from praxeme.schemas import possible
from praxeme.world.world import World


@pytest.mark.parametrize("seed", range(10))
def test_short_run_includes_each_schema_five_times(seed):
    counts = Counter(sample_stream_trial(seed, "train", index)[1].schema for index in range(100))
    assert min(counts[schema] for schema in BASIC.schemas) >= 5


def test_exploration_produces_every_feature_value():
    observed = {item for episode in explore(3, "train", 250) for item in episode.features.items()}
    values = {(name, value) for name, feature in FEATURES.items() for value in feature.values}
    assert {item for item in observed if item[1] != NONE} == values


@pytest.mark.parametrize("schema", BASIC.schemas)
def test_schema_achieves_aim_when_possible(schema):
    rng = np.random.default_rng(4)
    trials = [sample_random_trial(rng, schema) for _ in range(45)]
    achieved = [
        perform(thing, action).achieved for thing, action in trials if possible(action, thing)
    ]
    assert len(achieved) > 30
    assert np.mean(achieved) >= 0.95


def test_features_match_at_finer_timestep():
    fine_world = World(timestep=0.001)
    trials = [sample_stream_trial(5, "train", index) for index in range(20)]
    assert sum(perform(*t).features == run_episode(fine_world, *t).features for t in trials) >= 18


def test_streams_share_no_trials():
    things = {
        sample_stream_trial(s, stream, i)[0]
        for s in (0, 1)
        for stream in ("train", "test")
        for i in range(50)
    }
    assert len(things) == 200
