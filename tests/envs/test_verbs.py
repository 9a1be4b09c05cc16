import pickle

import gymnasium
import numpy as np
import pytest

from praxeme.core.actions import Action
from praxeme.core.errors import InputError

ENV_ID = "praxeme/Verbs-v0"


def test_step_runs_schema_and_returns_label():
    env = gymnasium.make(ENV_ID).unwrapped
    observation, info = env.reset(seed=0, options={"object": "button"})
    assert env.values["depressible"][observation["depressible"]] == "yes"
    press = Action("depress", "index", "low", "low", "short", direction="down")
    observation, reward, terminated, truncated, info = env.step(env.encode(press))
    assert (reward, terminated, truncated) == (1, True, False)
    assert info["label"] == env.values["word_verb"][observation["word_verb"]] == "press"


def test_random_actions_produce_valid_episodes():
    env = gymnasium.make(ENV_ID)
    env.action_space.seed(0)
    rewards = []
    for seed in range(150):
        env.reset(seed=seed)
        observation, reward, *_, info = env.step(env.action_space.sample())
        assert observation in env.observation_space
        assert info["seconds"] < 13
        rewards.append(reward)
    assert 0.1 < np.mean(rewards) < 0.7


def test_pickle_preserves_arguments():
    env = pickle.loads(pickle.dumps(gymnasium.make(ENV_ID, language="es", noise=0.1).unwrapped))
    assert (env.tutor.code, env.tutor.noise) == ("es", 0.1)


def test_reset_options_set_world_features_or_raise():
    env = gymnasium.make(ENV_ID).unwrapped
    world = {"object": "cube", "size": "large", "weight": "light"}
    assert world.items() <= env.reset(seed=0, options=world)[1]["features"].items()
    with pytest.raises(InputError, match="Did you mean 'object'"):
        env.reset(options={"objet": "button"})
    with pytest.raises(InputError, match="No sampled object has"):
        env.reset(options={"object": "wall", "size": "small"})
    with pytest.raises(InputError, match="Invalid force 'strong'"):
        env.encode(Action("slide", force="strong"))


@pytest.mark.parametrize("schema", ["slide", "lift", "release", "hold"])
def test_inapplicable_schema_has_zero_reward(schema):
    env = gymnasium.make(ENV_ID).unwrapped
    env.reset(seed=0, options={"object": "button"})
    assert env.step(env.encode(Action(schema, "palm", acceleration="low")))[1] == 0


def test_out_of_range_action_raises():
    env = gymnasium.make(ENV_ID).unwrapped
    with pytest.raises(InputError, match="Expected action to be"):
        env.step(np.full(9, -1))


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"render_mode": "ansi"}, "render_mode"), ({"noise": 2}, "(?i)noise")],
)
def test_invalid_arguments_raise(arguments, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(ENV_ID, **arguments)
