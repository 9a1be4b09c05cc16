"""Tests that the Petri nets control the simulated arm."""

from dataclasses import replace

import pytest

from praxeme.core.actions import Action
from praxeme.core.things import Thing
from praxeme.execution.runner import get_thread_world
from praxeme.experiments.verbs.episodes import perform
from praxeme.schemas import Execution, find_schema

SLIDE = Action("slide", "grasp", "low", "medium", "long", direction="away")
HEAVY_CUBE = Thing("cube", mass=1.0, friction=0.5)


def trace_action(thing, action):
    """Return the episode, each transition's first firing time, and the peak force at each step."""
    firings, forces = [], []

    def record_step(execution):
        firings[:] = execution.firings
        forces.append((get_thread_world().time, get_thread_world().felt.peak_force))

    episode = perform(thing, action, record_step)
    return episode, {name: time for time, name in reversed(firings)}, forces


def test_reach_and_preshape_run_concurrently_before_apply_hand():
    world = get_thread_world()
    world.reset([Thing("cube")])
    execution = Execution(find_schema("slide"), replace(SLIDE, posture="palm"), world)
    execution.advance_primitives()
    world.step()
    assert world.is_shaping()
    assert 0 < world.get_move_progress() < 1
    _, firing_times, _ = trace_action(Thing("cube"), replace(SLIDE, posture="palm"))
    assert 0 < firing_times["preshape as asked"] != firing_times["reach"]
    assert firing_times["apply hand"] > max(
        firing_times["preshape as asked"], firing_times["reach"]
    )


def test_large_object_selects_palm_posture():
    episode, firing_times, _ = trace_action(Thing("cube", width=0.095), SLIDE)
    assert "too large: palm" in firing_times
    assert (episode.action.posture, episode.features["posture"]) == ("grasp", "palm")
    assert episode.achieved


def test_goal_token_inhibits_running_stroke():
    episode, firing_times, _ = trace_action(Thing("cube"), replace(SLIDE, posture="palm"))
    assert firing_times["notice goal"] < firing_times["stop"]
    assert "move arm" not in firing_times
    assert episode.distance == pytest.approx(0.14, abs=0.01)


def test_slip_tightens_grip_during_stroke():
    episode, firing_times, forces = trace_action(HEAVY_CUBE, replace(SLIDE, acceleration="low"))
    assert firing_times["apply hand"] < firing_times["tighten grip"] < firing_times["notice goal"]
    assert max(f for t, f in forces if t <= firing_times["tighten grip"]) == pytest.approx(
        4, abs=0.5
    )
    assert episode.peak_force == pytest.approx(12, abs=1)
    assert (episode.features["force"], episode.achieved) == ("medium", True)


def test_grip_force_is_unchanged_without_slip():
    episode, firing_times, _ = trace_action(Thing("cube", mass=0.1), SLIDE)
    assert "detect slip" not in firing_times
    assert (episode.features["force"], episode.achieved) == ("low", True)


def test_heavy_slide_fails_without_slip_detector():
    world = get_thread_world()
    world.reset([HEAVY_CUBE])
    execution = Execution(replace(find_schema("slide"), grips=False), SLIDE, world)
    while execution.phase != "done":
        execution.advance_primitives()
        world.step()
    assert world.felt.max_distance < 0.02


def test_suspended_schema_stops_and_resumes():
    world = get_thread_world()
    world.reset([Thing("cube")])
    execution = Execution(find_schema("slide"), SLIDE, world)

    def run_steps(step_count):
        for _ in range(step_count):
            execution.advance_primitives()
            world.step()

    while not execution.performance.is_midway:
        run_steps(1)
    execution.suspend_schema()
    run_steps(30)
    stop_position = world.felt.displacement[0]
    run_steps(60)
    assert execution.phase == "interrupted"
    assert world.felt.displacement[0] == pytest.approx(stop_position, abs=1e-3)
    assert stop_position < 0.09
    execution.resume_schema()
    run_steps(200)
    assert execution.marking == {"done": 1}
    assert world.felt.displacement[0] > 0.12


@pytest.mark.parametrize(
    ("phase", "achieved"), [("done", True), ("ongoing", True), ("interrupted", False)]
)
def test_phase_reports_controller_state(phase, achieved):
    episode = perform(Thing("cube"), replace(SLIDE, phase=phase))
    assert (episode.features["phase"], episode.achieved) == (phase, achieved)


def test_iterated_touch_makes_three_contacts():
    action = Action("touch", "index", "low", "medium", "short", "iterated", "down")
    assert perform(Thing("cube"), action).features["repetition"] == "iterated"
    assert get_thread_world().felt.contact_count == 3
