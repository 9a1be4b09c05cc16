import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from praxeme.core.errors import InputError

ENV_ID = "praxeme/Scenes-v0"


@pytest.mark.filterwarnings("error")
def test_env_passes_gymnasium_checker():
    check_env(gym.make(ENV_ID, render_mode="rgb_array").unwrapped)


def test_step_rewards_tutor_answer_and_returns_ground_truth():
    env = gym.make(ENV_ID, language="it")
    for seed in range(6):
        rewards = []
        for action in range(5):
            assert set(env.reset(seed=seed)[1]) == {"restrictor", "scope"}
            _, reward, terminated, _, info = env.step(action)
            rewards.append(reward)
        fraction = info["targets"] / info["total"]
        expected_action = sum([fraction > 0, fraction > 0.17, fraction >= 0.7, fraction == 1])
        assert terminated
        assert rewards == np.eye(5)[expected_action].tolist()
        assert (
            info["answer"]
            == ("nessuno", "pochi", "alcuni", "la maggior parte", "tutti")[expected_action]
        )


def test_vector_env_stacks_scenes_of_different_sizes():
    envs = gym.make_vec(ENV_ID, 3, objects=(50, 100))
    assert envs.reset(seed=0)[0]["image"].shape == (3, 192, 192, 3)
    info = envs.step(np.zeros(3, dtype=int))[-1]
    assert (info["mask"].max(axis=(1, 2)) == info["objects"]).all()


def test_invalid_design_and_action_are_rejected():
    with pytest.raises(InputError, match="spacing"):
        gym.make(ENV_ID, spacing="far")
    env = gym.make(ENV_ID).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="0 to 4"):
        env.step(-1)


@pytest.mark.parametrize("seed", range(4))
def test_reset_options_fix_the_query(seed):
    env = gym.make(ENV_ID)
    observation, info = env.reset(seed=seed, options={"restrictor": "Cubes", "scope": "red"})
    assert info == {"restrictor": "cube", "scope": "red"}
    assert env.unwrapped.nouns[observation["restrictor"]] == "cube"
    assert env.step(0)[-1]["total"] > 0
    assert env.reset(seed=seed, options={"scope": "blue"})[1]["scope"] == "blue"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"restrictr": "cube"}, "Did you mean 'restrictor'"), ({"scope": "cube"}, "colour 'cube'")],
)
def test_reset_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(ENV_ID).reset(seed=0, options=options)
