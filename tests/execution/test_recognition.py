"""Tests action recognition on scripted trajectories and on the expert's."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxeme.core.control import CONTROL_PERIOD, Control
from praxeme.core.features import list_feature_names
from praxeme.core.things import Thing
from praxeme.envs.control_adapter import ControlAdapter
from praxeme.execution.recognition import recognise_action
from praxeme.execution.runner import run_episode
from praxeme.experiments.verbs.episodes import sample_stream_trial
from praxeme.schemas import Execution, find_schema, possible
from praxeme.world.controlled_world import ControlledWorld

WORLD = ControlledWorld()
CUBE = Thing("cube")


def move_smoothly(target, shape, seconds=0.8, force=12.0, rotation=0.0):
    """Move to `target` with a bell-shaped velocity profile, which no schema uses."""
    step_count = round(seconds / CONTROL_PERIOD)
    displacement = np.array([*np.subtract(target, WORLD.aim), rotation * 0.05])
    for step in range(1, step_count + 1):
        velocity = (
            displacement
            * 2
            * np.sin(np.pi * step / step_count) ** 2
            / (step_count * CONTROL_PERIOD)
        )
        WORLD.apply_control(Control(tuple(velocity.tolist()), shape, force))


def hold_still(shape, seconds=0.2, force=12.0):
    move_smoothly(WORLD.aim, shape, seconds, force)


def grip_cube(height=0.01):
    WORLD.reset([CUBE])
    move_smoothly((0.5, 0, 0.1), "open")
    move_smoothly((0.5, 0, height), "open")
    hold_still("closed")


def recognise_features(*names):
    episode = recognise_action(WORLD)
    return (*(episode.features[name] for name in names), episode.achieved)


def test_recognition_returns_none_without_contact():
    WORLD.reset([CUBE])
    move_smoothly((0.4, 0.2, 0.1), "closed")
    assert recognise_action(WORLD) is None


@pytest.mark.parametrize(("height", "posture"), [(0.01, "grasp"), (0.04, "pinch")])
def test_lift_and_grip_posture_are_recognised(height, posture):
    grip_cube(height)
    move_smoothly((0.5, 0, height + 0.14), "closed", seconds=1.2)
    names = ("schema", "posture", "duration", "acceleration", "direction", "supported")
    assert recognise_features(*names) == ("lift", posture, "long", "low", "up", "no", True)


@pytest.mark.parametrize(("height", "supported"), [(0.01, "yes"), (0.08, "no")])
def test_release_height_determines_supported(height, supported):
    grip_cube()
    move_smoothly((0.5, 0, 0.11), "closed")
    move_smoothly((0.45, 0.1, 0.11), "closed")
    move_smoothly((0.45, 0.1, height), "closed")
    hold_still("open", 0.6)
    assert recognise_features("schema", "supported", "direction") == (
        "release",
        supported,
        "down",
        True,
    )


def test_reversed_rotation_is_iterated():
    grip_cube()
    for rotation in (-1, 1):
        move_smoothly(WORLD.aim, "closed", rotation=rotation)
    assert recognise_features("schema", "direction", "repetition") == (
        "rotate",
        "right",
        "iterated",
        True,
    )


def test_stationary_grip_is_hold():
    grip_cube()
    hold_still("closed", 1.0, force=36)
    assert recognise_features("schema", "force", "outcome") == ("hold", "high", "still", True)


@pytest.mark.parametrize(("seconds", "acceleration"), [(1.2, "low"), (0.28, "high")])
def test_push_speed_determines_acceleration(seconds, acceleration):
    WORLD.reset([CUBE])
    move_smoothly((0.43, 0, 0.04), "palm")
    move_smoothly((0.55, 0, 0.04), "palm", seconds)
    assert recognise_features("schema", "posture", "acceleration") == (
        "slide",
        "palm",
        acceleration,
        True,
    )


@pytest.mark.parametrize(("depth", "schema"), [(0.003, "touch"), (0.016, "depress")])
def test_press_depth_distinguishes_touch_from_depress(depth, schema):
    WORLD.reset([Thing("button")])
    move_smoothly((0.48, 0, 0.12), "index")
    move_smoothly((0.48, 0, 0.065 - depth), "index")
    move_smoothly((0.48, 0, 0.12), "index")
    assert recognise_features("schema", "posture", "repetition") == (schema, "index", "once", True)


def test_grip_ending_on_table_is_slide():
    grip_cube()
    move_smoothly((0.62, 0, 0.035), "closed")
    move_smoothly((0.62, 0, 0.01), "closed")
    assert recognise_features("schema", "direction") == ("slide", "away", True)


@pytest.mark.parametrize(("stages", "seconds"), [(1, 7.0), (7, 0.2)])
def test_slow_or_staged_lift_is_recognised(stages, seconds):
    grip_cube()
    for stage in range(1, stages + 1):
        move_smoothly((0.5, 0, 0.01 + 0.06 * stage / stages), "closed", seconds)
    assert recognise_features("schema", "duration") == ("lift", "short", True)


def test_slide_ignores_backswing_and_rotation():
    grip_cube()
    move_smoothly((0.48, 0, 0.01), "closed")
    move_smoothly((0.62, 0, 0.01), "closed", rotation=0.3)
    assert recognise_features("schema", "direction", "repetition") == (
        "slide",
        "away",
        "once",
        True,
    )


def test_brief_jerk_does_not_raise_acceleration():
    WORLD.reset([CUBE])
    move_smoothly((0.42, 0, 0.04), "palm")
    for speed in (0.24, *[0.04] * 50, 0):
        WORLD.apply_control(Control((speed, 0, 0, 0), "palm"))
    assert recognise_features("schema", "acceleration") == ("slide", "low", True)


def test_paused_rotation_is_not_iterated():
    grip_cube()
    for _ in range(2):
        move_smoothly(WORLD.aim, "closed", rotation=0.5)
    assert recognise_features("schema", "repetition", "duration") == (
        "rotate",
        "once",
        "medium",
        True,
    )


def test_two_contacts_are_iterated():
    WORLD.reset([CUBE])
    for height in (0.12, 0.072, 0.12, 0.072, 0.12):
        move_smoothly((0.5, 0, height), "palm", 0.4)
    assert recognise_features("schema", "repetition") == ("touch", "iterated", True)


def test_brief_grip_does_not_achieve_hold():
    grip_cube()
    assert recognise_features("schema") == ("hold", False)


def test_closed_hand_respects_force_limit():
    WORLD.reset([Thing("button")])
    move_smoothly((0.5, 0, 0.06), "closed", force=4)
    move_smoothly((0.5, 0, 0.02), "closed", force=4)
    assert recognise_action(WORLD).peak_force == pytest.approx(4, rel=0.25)


def test_sideways_impact_reports_high_force():
    WORLD.reset([Thing("wall", x=0.6)])
    move_smoothly((0.48, 0, 0.08), "palm", force=4, rotation=np.pi / 2)
    move_smoothly((0.54, 0, 0.08), "palm", force=4)
    assert recognise_features("force")[0] == "high"


def test_recognised_features_match_direct_execution():
    trials = [sample_stream_trial(3, "test", index) for index in range(150)]
    matches = []
    for thing, action in ((t, replace(a, phase="done")) for t, a in trials if possible(a, t)):
        expected = run_episode(WORLD, thing, action).features
        WORLD.reset([thing])
        execution = Execution(find_schema(action.schema), action, adapter := ControlAdapter(WORLD))
        while execution.phase != "done" and WORLD.time < 8:
            execution.advance_primitives()
            WORLD.apply_control(adapter.compute_control(execution.performance.force_limit))
        recognised = recognise_action(WORLD).features
        matches.append(
            [recognised[n] == expected[n] for n in (*list_feature_names("motor"), "direction")]
        )
    assert np.mean(matches, axis=0).min() >= 0.9
    assert np.mean(matches) >= 0.97


@settings(max_examples=60)
@given(
    st.sampled_from(["cube", "ball", "bottle", "button", "wall"]),
    st.lists(
        st.tuples(
            st.tuples(st.floats(0.42, 0.58), st.floats(-0.06, 0.06), st.floats(0, 0.15)),
            st.sampled_from(["open", "closed", "palm", "index"]),
            st.floats(0.08, 0.6),
            st.floats(4, 36),
            st.sampled_from([0, 0, 1]),
        ),
        min_size=2,
        max_size=6,
    ),
)
def test_random_trajectory_is_recognised_iff_it_has_contact(kind, moves):
    WORLD.reset([Thing(kind)])
    for move in moves:
        move_smoothly(*move)
    assert (recognise_action(WORLD) is not None) == (WORLD.felt.contact_count > 0)
