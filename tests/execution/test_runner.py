"""Tests of `perform` with several objects, and of its argument validation."""

import json
from dataclasses import asdict, replace

import pytest

from praxeme import Action, InputError, Thing, explore, perform
from praxeme.core.episode import Episode
from praxeme.execution.runner import get_thread_world

PUSH_LEFT = Action("slide", "palm", "medium", "low", "long", direction="left")
BALL, CUBE = Thing("ball", y=0.25), Thing("cube", y=-0.05, colour="red")


def test_single_object_equals_list_of_one():
    assert perform(CUBE, PUSH_LEFT) == perform([CUBE], PUSH_LEFT)


def test_figure_index_selects_object():
    episode = perform([BALL, CUBE], replace(PUSH_LEFT, figure=1))
    assert (episode.features["object"], episode.achieved) == ("cube", True)
    ball, cube = get_thread_world().locate_things()
    assert (ball.y, cube.y) == pytest.approx((0.25, 0.09), abs=0.005)


def test_ground_has_separate_measurements():
    world = get_thread_world()
    things = [CUBE, Thing("cube", y=0.05)]
    perform(things, replace(PUSH_LEFT, ground=1), callback=lambda _: None)
    # The figure travels 14 cm, and pushes the ground once it has closed the 5 cm gap.
    assert world.felt.displacement[1] == pytest.approx(0.14, abs=0.01)
    assert world.ground_measurements.displacement[1] == pytest.approx(0.09, abs=0.01)
    assert (world.felt.contact_count, world.ground_measurements.contact_count) == (1, 0)


def test_episode_round_trips_through_json():
    episode = perform([BALL, replace(CUBE, tags=("striped",))], replace(PUSH_LEFT, figure=1))
    assert Episode(**json.loads(json.dumps(asdict(episode)))) == episode


def test_episode_repr_lists_applicable_features():
    text = repr(perform(Thing("cube"), Action("hold")))
    assert text.startswith("<Episode: schema=hold, posture=grasp, force=medium, duration=medium")
    assert text.endswith("achieved=True>") and "none" not in text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Thing("cub"), "Did you mean 'cube'"),
        (lambda: Thing(["cube"]), "Expected kind to be a name"),
        (lambda: Thing("cube", "large"), "Expected width to be a finite number; got 'large'"),
        (lambda: Thing("cube", x=float("nan")), "Expected x to be a finite number"),
        (lambda: Thing("cube", width=0), "Expected width > 0"),
        (lambda: Thing("cube", colour="rde"), "Did you mean 'red'"),
        (lambda: perform("cub", PUSH_LEFT), "Did you mean 'cube'"),
        (lambda: perform(PUSH_LEFT, CUBE), "Expected thing to be a Thing"),
        (lambda: perform([], PUSH_LEFT), "Expected thing to be a Thing"),
        (lambda: perform(CUBE, "lift"), "Expected action to be an Action"),
        (lambda: perform(CUBE, Action("push")), "Unknown schema 'push'"),
        (lambda: perform(CUBE, Action("lift", force=12)), "Invalid force 12"),
        (lambda: perform(CUBE, Action("lift", figure=1)), "got figure=1, ground=None"),
        (lambda: perform([CUBE, BALL], Action("lift", ground=0)), "got figure=0, ground=0"),
        (lambda: perform([Thing("cube"), Thing("ball")], PUSH_LEFT), "overlap"),
        (lambda: explore(0, 100), "count="),
        (lambda: explore(-1), "Expected seed to be an integer >= 0"),
        (lambda: explore(count=2.5), "Expected count to be an integer"),
        (lambda: explore(schemas=["lfit"]), "Did you mean 'lift'"),
    ],
)
def test_invalid_arguments_raise(call, message):
    with pytest.raises(InputError, match=message):
        call()
