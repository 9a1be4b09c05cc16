"""Video clips of episodes, rendered by replaying them."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from praxeme.core.actions import Action, fill_default_parameters
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import NONE
from praxeme.core.things import Thing
from praxeme.execution.runner import get_thread_world, run_episode
from praxeme.execution.tabletop import execute_targeted_actions
from praxeme.schemas import Execution

if TYPE_CHECKING:
    from praxeme.world.camera import Frame

DEFAULT_SIZE, DEFAULT_FPS = (400, 304), 20
MAX_SIDE, MAX_FPS = 2048, 100

_END_PAUSE_SECONDS = 0.5
_NOTEBOOK_SIZE, _NOTEBOOK_FPS = (320, 240), 12
_ANIMATION_SUFFIXES, _VIDEO_SUFFIXES = (".gif", ".webp"), (".mp4", ".mov", ".mkv")


def render_episode(
    episode: Episode, size: tuple[int, int] = DEFAULT_SIZE, fps: int = DEFAULT_FPS
) -> list["Frame"]:
    """Replay `episode` and return its frames, each an RGB array of shape (height, width, 3).

    Args:
        episode: An episode from `perform` or `explore`.
        size: The width and height of a frame, in pixels.
        fps: The number of frames per simulated second.
    """
    if not isinstance(episode, Episode):
        raise InputError(f"Expected an Episode, from perform() or explore(); got {episode!r}.")
    if not episode.things:
        raise InputError(
            "episode.things is empty, so the episode cannot be replayed. A saved learner or run "
            "stores only features. Use an episode from perform() or explore()."
        )
    is_pair = isinstance(size, list | tuple) and len(size) == 2
    if not (is_pair and all(side in range(1, MAX_SIDE + 1) for side in size)):
        raise InputError(f"Expected size=(width, height), each 1 to {MAX_SIDE}; got {size!r}.")
    if fps not in range(1, MAX_FPS + 1):
        raise InputError(f"Expected fps to be an integer from 1 to {MAX_FPS}; got {fps!r}.")
    from praxeme.world.camera import render_clip_frame, render_tabletop_frame

    world, (width, height) = get_thread_world(), map(int, size)
    frames: list[Frame] = []
    rendered_execution: Execution | None = None

    def capture_frame(execution: Execution | None) -> None:
        nonlocal rendered_execution
        if execution is None or execution.performance.action != episode.action:
            return
        if execution is not rendered_execution:
            # If a sequence repeats an action, this episode is its last occurrence.
            rendered_execution = execution
            frames.clear()
        if world.time * fps <= len(frames):
            return
        if len(episode.things) > 1:
            frames.append(render_tabletop_frame(world, width, height))
        else:
            frames.append(render_clip_frame(world, width, height, episode.action.direction))

    if episode.sequence:
        execute_targeted_actions(world, episode.things, episode.sequence, capture_frame)
    else:
        run_episode(world, episode.things, episode.action, capture_frame)
    return frames


def render_action(thing: Thing, action: Action, size: tuple[int, int], fps: int) -> list["Frame"]:
    """Render `action` on `thing` as a clip that pauses on its last frame."""
    action = fill_default_parameters(action, thing.kind)
    return _append_pause(
        render_episode(Episode(action, {}, False, things=(thing,)), size, fps), fps
    )


def format_episode_html(episode: Episode) -> str:
    """Format `episode` as a looping clip beside a table of its features."""
    frames = _append_pause(render_episode(episode, _NOTEBOOK_SIZE, _NOTEBOOK_FPS), _NOTEBOOK_FPS)
    clip = b64encode(encode_clip(frames, ".webp", _NOTEBOOK_FPS)).decode()
    values = {**episode.features, "achieved": "yes" if episode.achieved else "no"}
    items = "".join(
        f"<div><b>{escape(name)}</b> {escape(value)}</div>"
        for name, value in values.items()
        if value != NONE
    )
    return (
        '<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: center">'
        f'<img alt="{escape(repr(episode.action))}" src="data:image/webp;base64,{clip}">'
        f'<div style="columns: 2; column-gap: 2em">{items}</div></div>'
    )


def check_clip_format(path: Path) -> None:
    """Raise an `InputError` unless `encode_clip` supports the suffix of `path`."""
    if path.suffix.lower() not in (suffixes := _VIDEO_SUFFIXES + _ANIMATION_SUFFIXES):
        raise InputError(f"{path}: unknown video format. End the name in {', '.join(suffixes)}.")


def encode_clip(frames: Sequence["Frame"], suffix: str, fps: int) -> bytes:
    """Encode `frames` as a video or a looping animation, in the format that `suffix` names."""
    import imageio.v3 as imageio

    suffix, images = suffix.lower(), list(frames)
    if suffix in _ANIMATION_SUFFIXES:
        return imageio.imwrite("<bytes>", images, extension=suffix, duration=1000 // fps, loop=0)
    return imageio.imwrite("<bytes>", images, extension=suffix, plugin="FFMPEG", fps=fps)


def _append_pause(frames: list["Frame"], fps: int) -> list["Frame"]:
    return frames + frames[-1:] * round(_END_PAUSE_SECONDS * fps)
