"""Tests that each action parameter has the expected physical effect."""

from dataclasses import replace
from math import dist, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.core.actions import Action
from praxeme.core.things import Thing
from praxeme.execution.runner import get_thread_world, run_episode
from praxeme.experiments.verbs.episodes import perform, sample_stream_trial
from praxeme.world.bullet import pybullet
from praxeme.world.kinematics import LinearTrajectory, compute_joint_angles
from praxeme.world.world import World

PUSH = Action("slide", "palm", "medium", "medium", "long", direction="away")
PRESS = Action("depress", "index", "low", "medium", "medium", direction="down")


@given(st.floats(0.33, 0.72), st.floats(-0.2, 0.2), st.floats(0.02, 0.3), st.floats(-1.4, 3))
def test_inverse_kinematics_match_pybullet_forward_kinematics(x, y, z, yaw):
    world = get_thread_world()
    world.reset([Thing("cube")])
    for joint, angle in enumerate(compute_joint_angles((x, y, z), yaw)):
        pybullet.resetJointState(world.arm.body_id, joint, angle, physicsClientId=world.client)
    point, measured_yaw = world.arm.read_hand_pose()
    assert (*point, measured_yaw) == pytest.approx((x, y, z, yaw), abs=1e-5)


def test_trajectory_follows_equations_of_motion():
    trajectory = LinearTrajectory.from_poses((0, 0, 0), 0, (0.1, 0, 0), 0, acceleration=2.5)
    assert [trajectory.advance_time(0.1)[0][0] for _ in range(4)] == pytest.approx(
        [0.0125, 0.05, 0.0875, 0.1]
    )


@pytest.mark.parametrize(("force", "newtons"), [("low", 4), ("medium", 12), ("high", 36)])
@pytest.mark.parametrize(
    ("thing", "action"),
    [
        (Thing("wall", x=0.6), replace(PUSH, schema="touch", acceleration="low")),
        (Thing("button"), replace(PRESS, acceleration="low")),
        (Thing("cube"), Action("hold", "grasp", duration="short")),
    ],
)
def test_peak_force_equals_limit_when_resisted(thing, action, force, newtons):
    episode = perform(thing, replace(action, force=force))
    assert episode.peak_force == pytest.approx(newtons, rel=0.15)


def test_peak_force_on_light_object_is_below_limit():
    action = replace(PUSH, force="high", acceleration="low")
    assert perform(Thing("cube", mass=0.2, friction=0.5), action).peak_force < 2


def test_push_with_force_below_friction_fails():
    cube = Thing("cube", mass=1.0, friction=0.6)
    low_force, medium_force = (
        perform(cube, replace(PUSH, force=force)) for force in ("low", "medium")
    )
    assert (low_force.achieved, low_force.features["outcome"]) == (False, "still")
    assert (medium_force.achieved, medium_force.features["outcome"]) == (True, "moved")


@pytest.mark.parametrize(("level", "acceleration"), [("low", 0.6), ("medium", 2.5), ("high", 10)])
def test_acceleration_sets_toss_release_speed(level, acceleration):
    perform(Thing("cube"), Action("toss", "grasp", "high", level, "medium", direction="away"))
    swing_length = 0.75 * 0.095
    assert get_thread_world().felt.release_speed == pytest.approx(
        sqrt(2 * acceleration * swing_length), rel=0.1
    )


def test_high_acceleration_push_is_brief_and_topples_bottle():
    bottle = Thing("bottle", friction=0.6)
    slow_push, fast_push = (perform(bottle, replace(PUSH, acceleration=a)) for a in ("low", "high"))
    assert (slow_push.features["contact"], slow_push.features["outcome"]) == ("continuous", "moved")
    assert (fast_push.features["contact"], fast_push.features["outcome"]) == ("brief", "toppled")


@pytest.mark.parametrize(
    ("duration", "metres", "seconds"),
    [("short", 0.05, 0.06), ("medium", 0.095, 0.42), ("long", 0.14, 0.7)],
)
def test_duration_sets_distance_and_dwell(duration, metres, seconds):
    episode = perform(Thing("cube"), replace(PUSH, duration=duration))
    assert episode.distance == pytest.approx(metres, abs=0.008)
    perform(Thing("button"), replace(PRESS, duration=duration))
    assert 0 < get_thread_world().felt.max_contact_duration - seconds < 0.25


def measure_contacts(action):
    """Return the links that pressed on a cube, and the maximum spread of one link's contacts."""
    world, links, spreads = get_thread_world(), set(), [0.0]

    def record_contacts(_):
        points = pybullet.getContactPoints(world.arm.body_id, physicsClientId=world.client)
        loaded_points = [point for point in points if point[9] > 0]
        links.update(
            pybullet.getJointInfo(a, link, world.client)[1] for _, a, _, link, *_ in loaded_points
        )
        for a in loaded_points:
            spreads.extend(dist(a[5][:2], b[5][:2]) for b in loaded_points if a[3] == b[3])

    perform(Thing("cube"), action, record_contacts)
    return {link.decode() for link in links}, max(spreads)


@pytest.mark.parametrize(
    ("posture", "links", "is_broad"),
    [
        ("grasp", {"left_finger", "right_finger"}, True),
        ("pinch", {"left_finger", "right_finger"}, False),
        ("palm", {"palm"}, True),
        ("index", {"index"}, False),
    ],
)
def test_posture_determines_contact_links_and_area(posture, links, is_broad):
    schema = "hold" if posture in ("grasp", "pinch") else "slide"
    touched_links, spread = measure_contacts(
        Action(schema, posture, "medium", "low", "short", direction="away")
    )
    assert touched_links == links
    assert (spread > 0.015) == is_broad


def test_button_depresses_and_returns():
    episode = perform(Thing("button"), PRESS)
    assert get_thread_world().felt.max_distance == pytest.approx(0.01, abs=0.001)
    assert episode.distance < 0.001


def test_pushed_ball_rolls():
    assert perform(Thing("ball"), PUSH).features["outcome"] == "rolled"


@pytest.mark.parametrize(
    ("direction", "elbow"),
    [("away", "extend"), ("toward", "flex"), ("left", "fixed"), ("right", "fixed")],
)
def test_direction_and_elbow_are_measured(direction, elbow):
    episode = perform(Thing("cube"), replace(PUSH, direction=direction, duration="short"))
    assert (episode.features["direction"], episode.features["elbow"]) == (direction, elbow)
    assert episode.peak_force < 12


def test_felt_features_are_not_copied_from_request():
    action = Action("release", "grasp", "high", "medium", "short", supported="no")
    assert perform(Thing("cube"), action).features["supported"] == "no"
    assert perform(Thing("cube", width=0.105), action).features["supported"] == "yes"


def test_objects_move_only_through_contact(monkeypatch):
    def raise_forbidden(*_, **__):
        raise AssertionError("an object was moved without contact")

    for call in ("resetBasePositionAndOrientation", "resetBaseVelocity", "createConstraint"):
        monkeypatch.setattr(pybullet, call, raise_forbidden)
    for call in ("applyExternalForce", "applyExternalTorque"):
        monkeypatch.setattr(pybullet, call, raise_forbidden)
    assert sum(perform(*sample_stream_trial(1, "train", i)).distance > 0.03 for i in range(16)) >= 4


def test_episode_is_independent_of_previous_episodes():
    trials = [sample_stream_trial(2, "train", index) for index in range(40)]
    new_world = World()
    reversed_results = [
        (run_episode(new_world, *t), replace(new_world.felt)) for t in reversed(trials)
    ]
    assert [(perform(*t), replace(get_thread_world().felt)) for t in trials] == reversed_results[
        ::-1
    ]


def test_rebuilding_simulation_preserves_episodes(monkeypatch):
    trials = [sample_stream_trial(2, "train", index) for index in range(12)]
    expected = [perform(*trial) for trial in trials]
    monkeypatch.setattr("praxeme.world.world._MAX_CREATED_BODY_COUNT", 2)
    world = World()
    assert [run_episode(world, *trial) for trial in trials] == expected
    assert world.bodies.created_count <= 3
