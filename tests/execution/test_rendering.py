"""Tests of episode replay and clips."""

import io
import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from praxeme import Action, InputError, Thing, perform, render_episode
from praxeme.core.actions import TargetedAction
from praxeme.execution.runner import get_thread_world
from praxeme.execution.tabletop import execute_targeted_actions

SIZE = (160, 120)
SLIDE = Action("slide", "index", "medium", "medium", "long", direction="left")


def locate_red_column(frame):
    red, green, _ = np.moveaxis(frame.astype(int), 2, 0)
    return np.nonzero(red > green + 80)[1].mean()


@pytest.mark.parametrize(("direction", "sign"), [("left", -1), ("right", 1)])
def test_clip_shows_motion_in_commanded_direction(direction, sign):
    episode = perform(Thing("cube", colour="red"), replace(SLIDE, direction=direction))
    frames = render_episode(episode, SIZE, fps=5)
    assert (frames[0].shape, frames[0].dtype) == ((120, 160, 3), np.uint8)
    assert len(frames) == pytest.approx(5 * episode.seconds, abs=1)
    assert sign * (locate_red_column(frames[-1]) - locate_red_column(frames[0])) > 10


def test_episode_of_sequence_replays_its_own_action():
    things = (Thing("cube", y=0.15, colour="blue"), Thing("cube", y=-0.15, colour="red"))
    sequence = TargetedAction.create_sequence([thing.position for thing in things], SLIDE)
    outcome = execute_targeted_actions(get_thread_world(), things, sequence)
    first, second = (render_episode(episode, SIZE, fps=3) for episode in outcome.episodes)
    assert get_thread_world().locate_things() == outcome.final_things
    assert locate_red_column(first[-1]) == pytest.approx(locate_red_column(first[0]), abs=1)
    assert locate_red_column(second[-1]) < locate_red_column(second[0]) - 5


def test_notebook_display_embeds_animation():
    html = perform(Thing("cube"), SLIDE)._repr_html_()
    clip = Image.open(io.BytesIO(b64decode(re.search(r'base64,([^"]+)', html)[1])))
    assert clip.n_frames > 5 and "<b>direction</b> left" in html


def test_invalid_arguments_raise():
    episode = perform(Thing("cube"), SLIDE)
    assert replace(episode, things=())._repr_html_() is None
    for arguments, message in [
        ((replace(episode, things=()),), "cannot be replayed"),
        ((episode.features,), "Expected an Episode"),
        ((episode, 128), "Expected size"),
        ((episode, (10**6, 10)), "Expected size"),
        ((episode, SIZE, 0), "Expected fps"),
    ]:
        with pytest.raises(InputError, match=message):
            render_episode(*arguments)
