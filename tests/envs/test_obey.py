import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.core.control import Control
from praxeme.core.errors import InputError
from praxeme.envs.encoding import ACTION_COMPONENTS, BODY, decode_action, encode
from praxeme.envs.expert import Expert
from praxeme.world.camera import render_frame

ENV_ID = "praxeme/Obey-v0"


def create_action(**components):
    return np.array(
        [components.get(name, -1 if name == "close" else 0) for name in ACTION_COMPONENTS],
        np.float32,
    )


def run_to_end(env, policy):
    while True:
        observation, reward, terminated, truncated, info = env.step(policy())
        assert observation in env.observation_space
        if terminated or truncated:
            return reward, info
        assert reward == 0


def measure_success_rate(env, policy, count):
    return np.mean([(env.reset(seed=seed), run_to_end(env, policy)[0])[1] for seed in range(count)])


@pytest.mark.parametrize(("language", "varied"), [("en", False), ("en", True), ("ru", True)])
def test_expert_success_rate_is_high(language, varied):
    env = gymnasium.make(ENV_ID, language=language)
    assert measure_success_rate(env, Expert(env, varied), 60) >= 0.9


def test_random_policy_success_rate_is_low():
    env = gymnasium.make(ENV_ID)
    env.action_space.seed(0)
    assert measure_success_rate(env, env.action_space.sample, 60) < 0.1


def test_step_applies_constant_acceleration_for_40_ms():
    env = gymnasium.make(ENV_ID)
    env.reset(seed=0)
    body = dict(
        zip(BODY, env.step(create_action(left=0.25))[0]["body"] * [*BODY.values()], strict=True)
    )
    assert body["seconds"] == pytest.approx(0.04)
    assert body["velocity_left"] == pytest.approx(0.3)
    assert body["hand_left"] == pytest.approx(0.3 * 0.04 / 2, abs=3e-4)


@given(
    st.tuples(*[st.floats(-1.2, 1.2)] * 4),
    st.sampled_from(["open", "closed", "palm", "index"]),
    st.floats(4, 36),
    st.booleans(),
)
def test_action_encoding_round_trips(velocity, shape, force, done):
    control, decoded_done = decode_action(encode(Control(velocity, shape, force), done))
    assert (control.shape, decoded_done) == (shape, done)
    assert (*control.velocity, control.force) == pytest.approx((*velocity, force), abs=1e-4)


def test_done_without_contact_is_ignored_until_truncation():
    env = gymnasium.make(ENV_ID)
    env.reset(seed=0)
    results = [env.step(create_action(done=1))[1:4] for _ in range(200)]
    assert set(results[:-1]) == {(0, False, False)}
    assert results[-1] == (0, False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(create_action())


@pytest.mark.parametrize(
    ("command", "label"), [("lift", "hold"), ("pull", "push"), ("drop", "put")]
)
def test_wrong_action_is_labelled_but_not_rewarded(command, label):
    world_features = {"object": "cube", "size": "small", "weight": "light"}
    source_env, env = gymnasium.make(ENV_ID), gymnasium.make(ENV_ID)
    source_env.reset(seed=0, options=world_features | {"command": label})
    (expert := Expert(source_env))()
    env.reset(seed=0, options=world_features | {"command": command})
    (replay_policy := Expert(env)).start_action(expert.execution.performance.action)
    reward, info = run_to_end(env, replay_policy)
    assert (reward, info["achieved"], info["label"]) == (0, True, label)


def test_command_ids_match_command_text():
    env = gymnasium.make(ENV_ID, language="en-full", commands=["Push  LEFT"])
    observation, info = env.reset(seed=0)
    vocabulary = env.unwrapped.tutor.vocabulary.values()
    words = [forms[n - 1] for forms, n in zip(vocabulary, observation["command"], strict=True) if n]
    assert " ".join(words) == info["command"] == "push left"


def test_outcome_dependent_command_is_sampled(tmp_path):
    path = tmp_path / "topple.toml"
    path.write_text('code="x"\nname="X"\n[[word]]\nform="fell"\nwhen={outcome="toppled"}')
    env = gymnasium.make(ENV_ID, language=path)
    for seed in range(2):
        assert env.reset(seed=seed, options={"object": "bottle"})[1]["command"] == "fell"


def test_pickled_expert_needs_no_language_file(tmp_path):
    path = tmp_path / "custom.toml"
    path.write_text('code="x"\nname="X"\n[[word]]\nform="up"\nwhen={schema="lift"}')
    env = gymnasium.make(ENV_ID, language=path)
    path.unlink()
    env, expert = pickle.loads(pickle.dumps((env, Expert(env))))
    assert measure_success_rate(env, expert, 2) == 1


def test_pixel_observation_replaces_state_vector():
    env = gymnasium.make(ENV_ID, observation="pixels")
    cube, ball = (env.reset(seed=0, options={"object": kind})[0] for kind in ("cube", "ball"))
    assert set(cube) == {"command", "body", "pixels"}
    assert np.array_equal(cube["body"], ball["body"])
    red, _, blue = np.moveaxis(cube["pixels"].astype(int), 2, 0)
    assert (blue > red + 60).sum() > 50


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"observation": "pixel"}, {}, "'state' or 'pixels'"),
        ({"image_size": 10**5}, {}, "image_size.*1024"),
        ({"image_size": 64}, {}, "requires observation='pixels'"),
        ({"render_mode": "ansi"}, {}, "render_mode"),
        ({}, {"size": "huge"}, "Invalid size 'huge'"),
        ({"commands": [3]}, {}, "commands 1.*string"),
        ({"commands": ["psuh"]}, {}, "psuh"),
        ({}, {"comand": "push"}, "Did you mean 'command'"),
        ({}, {"command": "lift", "object": "wall"}, "No action satisfies the command 'lift'"),
        ({}, {"object": "wall", "size": "small"}, "No sampled object has"),
    ],
)
def test_invalid_arguments_and_options_raise(arguments, options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(ENV_ID, **arguments).reset(seed=0, options=options)


@pytest.mark.parametrize("values", [[0, 0], [np.nan] * 8, "left", ["left"] * 8])
def test_invalid_action_raises(values):
    env = gymnasium.make(ENV_ID).unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="Expected action to be"):
        env.step(values)


def test_image_is_independent_of_previous_renders():
    env = gymnasium.make(ENV_ID, observation="pixels")
    env.action_space.seed(0)
    for seed in range(30):
        env.reset(seed=seed)
        for _ in range(15):
            observation, _, terminated, *_ = env.step(env.action_space.sample())
            assert np.array_equal(
                observation["pixels"], render_frame(env.unwrapped.world, 128, 128)
            )
            if terminated:
                break


@pytest.mark.parametrize("limit", [1, 50, 400])
def test_episode_is_truncated_at_max_episode_steps(limit):
    env = pickle.loads(pickle.dumps(gymnasium.make(ENV_ID, max_episode_steps=limit)))
    env.reset(seed=0)
    results = [env.step(create_action()) for _ in range(limit)]
    assert [result[3] for result in results] == [False] * (limit - 1) + [True]
    assert results[-1][4]["achieved"] is False


def test_time_limit_can_be_disabled():
    env = gymnasium.make(ENV_ID, max_episode_steps=-1)
    env.reset(seed=0)
    assert not any(env.step(create_action())[3] for _ in range(250))


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_truncated_episode_is_evaluated(mode):
    options = {"command": "lift", "object": "cube", "weight": "light"}
    source_env = gymnasium.make(ENV_ID)
    source_env.reset(seed=0, options=options)
    expert, actions = Expert(source_env), []
    while (action := expert())[-1] < 0.5:
        source_env.step(action)
        actions.append(action)
    if mode:
        env = gymnasium.make_vec(ENV_ID, 1, mode, max_episode_steps=len(actions))
    else:
        env = gymnasium.make(ENV_ID, max_episode_steps=len(actions))
    env.reset(seed=0, options=options)
    *_, (_, reward, terminated, truncated, info) = [env.step([a] if mode else a) for a in actions]
    env.close()
    assert (reward, terminated, truncated, info["is_success"]) == (1, False, True, True)
