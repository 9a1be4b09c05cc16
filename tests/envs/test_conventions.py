"""Conformance tests for every registered environment."""

import gc
import pickle

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from praxeme.world.bullet import pybullet

CASES = [
    ("praxeme/Verbs-v0", {}),
    ("praxeme/Verbs-v0", {"language": "ru", "noise": 0.3}),
    ("praxeme/Scenes-v0", {}),
    ("praxeme/Obey-v0", {}),
    ("praxeme/Obey-v0", {"language": "ru", "observation": "pixels", "image_size": 48}),
]
parametrize_environments = pytest.mark.parametrize(("name", "arguments"), CASES)


def run_random_steps(env, steps, seed):
    env.action_space.seed(seed)
    for _ in range(steps if "Obey" in str(env) else steps // 30):
        yield (outcome := env.step(env.action_space.sample()))
        if outcome[2] or outcome[3]:
            yield env.reset()


def test_cases_cover_every_registered_environment():
    assert {name for name in gymnasium.registry if "praxeme" in name} == dict(CASES).keys()


@parametrize_environments
@pytest.mark.filterwarnings("error", "ignore:the imp module")
def test_environment_passes_gymnasium_checker(name, arguments):
    check_env(gymnasium.make(name, render_mode="rgb_array", **arguments).unwrapped)


@parametrize_environments
def test_environment_passes_stable_baselines_checker(name, arguments, recwarn):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(name, render_mode="rgb_array", **arguments), skip_render_check=False)
    assert [str(w.message) for w in recwarn if w.category is UserWarning] == []


@parametrize_environments
def test_replay_is_independent_of_previous_episodes(name, arguments):
    new_env, used_env = (gymnasium.make(name, **arguments) for _ in range(2))
    used_env.reset(seed=9)
    list(run_random_steps(used_env, 90, seed=9))
    first, second = (
        [env.reset(seed=1), *run_random_steps(env, 300, seed=1)] for env in (new_env, used_env)
    )
    assert data_equivalence(first, second, exact=True)


@parametrize_environments
def test_pickled_copy_continues_identically(name, arguments):
    env = pickle.loads(pickle.dumps(gymnasium.make(name, **arguments)))
    env.reset(seed=2)
    list(run_random_steps(env, 60, seed=2))
    copy = pickle.loads(pickle.dumps(env))
    assert data_equivalence(
        list(run_random_steps(env, 240, 3)), list(run_random_steps(copy, 240, 3)), exact=True
    )


@parametrize_environments
def test_sync_and_async_vectors_agree(name, arguments):
    def collect_rollout(mode):
        envs = gymnasium.make_vec(name, 2, vectorization_mode=mode, **arguments)
        envs.action_space.seed(1)
        count = 210 if "Obey" in name else 5
        steps = [envs.reset(seed=1), *(envs.step(envs.action_space.sample()) for _ in range(count))]
        envs.close()
        return steps

    assert data_equivalence(collect_rollout("sync"), collect_rollout("async"), exact=True)


@parametrize_environments
def test_close_does_not_affect_other_physics_clients(name, arguments):
    def count_clients():
        return sum(map(pybullet.isConnected, range(1024)))

    gc.collect()
    initial_count, closed_env = count_clients(), gymnasium.make(name, **arguments)
    first = closed_env.reset(seed=1)
    closed_env.close()
    assert count_clients() == initial_count
    other_env = gymnasium.make(name, **arguments)
    other_env.reset(seed=2)
    assert data_equivalence(closed_env.reset(seed=1), first, exact=True)
    assert count_clients() == initial_count + 2
