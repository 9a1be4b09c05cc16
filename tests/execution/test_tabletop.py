from math import dist

import numpy as np
import pytest

from praxeme.core.actions import Action, TargetedAction
from praxeme.core.tabletop import list_safe_actions
from praxeme.core.things import Thing
from praxeme.execution.tabletop import execute_targeted_actions, sample_tabletop
from praxeme.world.overhead_camera import render_rgbd_image
from praxeme.world.world import World

PUSH_LEFT = Action("slide", "palm", "medium", "low", "short", direction="left")
LIFT = Action("lift", "grasp", "medium", "low", "short", direction="up")
ROW = tuple(Thing("cube", x=0.52, y=y, colour="red") for y in (-0.15, 0.0, 0.15))


@pytest.fixture(scope="module")
def world():
    return World()


def test_row_is_pushed_front_first(world):
    outcome = execute_targeted_actions(
        world, ROW, TargetedAction.create_sequence([thing.position for thing in ROW], PUSH_LEFT)
    )
    assert outcome.figure_indices == (2, 1, 0)
    assert [thing.y for thing in outcome.final_things] == pytest.approx(
        [-0.1, 0.05, 0.2], abs=0.005
    )


def test_lifted_object_is_set_down_before_next_action(world):
    outcome = execute_targeted_actions(
        world, ROW, TargetedAction.create_sequence([thing.position for thing in ROW[:2]], LIFT)
    )
    assert all(episode.achieved for episode in outcome.episodes)
    assert all(
        dist(a.position, b.position) < 0.005 for a, b in zip(ROW, outcome.final_things, strict=True)
    )


def test_collision_counts_as_disturbance(world):
    adjacent_cubes = (ROW[1], Thing("cube", x=0.52, y=0.07, colour="blue"))
    assert (
        execute_targeted_actions(
            world, adjacent_cubes, [TargetedAction(ROW[1].position, PUSH_LEFT)]
        ).disturbance
        > 0.02
    )


def test_action_at_empty_position_is_skipped(world):
    outcome = execute_targeted_actions(world, ROW, [TargetedAction((0.67, 0.3), PUSH_LEFT)])
    assert (outcome.figure_indices, outcome.episodes) == ((), ())


def test_safe_actions_succeed_without_disturbance(world):
    rng = np.random.default_rng(0)
    for _ in range(30):
        table = sample_tabletop(rng)
        short_actions = [a for a in list_safe_actions(table[0].kind) if a.duration == "short"]
        outcome = execute_targeted_actions(
            world,
            table,
            [TargetedAction(table[0].position, short_actions[rng.integers(len(short_actions))])],
        )
        assert outcome.episodes[0].achieved and outcome.disturbance < 0.002


def test_outcome_is_independent_of_previous_use(world):
    targeted_actions = [TargetedAction(ROW[0].position, PUSH_LEFT)]
    expected = execute_targeted_actions(World(), ROW, targeted_actions)
    render_rgbd_image(world, sample_tabletop(np.random.default_rng(1)))
    assert execute_targeted_actions(world, ROW, targeted_actions) == expected


@pytest.mark.parametrize("seed", range(5))
def test_depth_image_locates_top_of_each_object(world, seed):
    table = sample_tabletop(np.random.default_rng(seed))
    points = render_rgbd_image(world, table).points.reshape(-1, 3)
    for thing in table:
        top = (*thing.position, thing.height)
        assert np.linalg.norm(points - top, axis=1).min() < 0.006
