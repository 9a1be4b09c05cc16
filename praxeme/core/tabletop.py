"""A table of several objects: its workspace, its camera image, and the actions that are safe."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from math import dist

import numpy as np
from numpy.typing import NDArray

from praxeme.core.actions import GRIPS, Action
from praxeme.core.body import DIRECTIONS, find_main_direction
from praxeme.core.domain import BASIC, Domain, enumerate_actions
from praxeme.core.episode import Episode
from praxeme.core.things import ObjectKind, Position2D, Thing, find_kind

Tabletop = tuple[Thing, ...]

TABLETOP_COLOURS = ("red", "yellow", "green", "blue")
"""The colours of sampled tabletops."""

TABLETOP_BOUNDS = ((0.25, 0.81), (-0.42, 0.42))
"""The ranges of x and y that the overhead camera covers."""

MIN_REACH, MAX_REACH = 0.31, 0.795
"""The range of distances from the arm's base at which an object can be manipulated."""

_VIEW_MARGIN = 0.035
_PUSH_OFFSET, _PALM_CLEARANCE = 0.063, 0.068
"""The distance of a descending open hand from the figure's centre, and the minimum from others'."""


@dataclass(frozen=True)
class RGBDImage:
    """A colour and depth image from the overhead camera.

    Attributes:
        image: RGB values, of shape (rows, columns, 3).
        points: Each pixel's position in the arm's frame, computed from its depth.
    """

    image: NDArray[np.uint8]
    points: NDArray[np.float32]


@dataclass(frozen=True)
class TabletopOutcome:
    """The result of a sequence of targeted actions.

    Attributes:
        figure_indices: Each action's figure. An action at an empty position is omitted.
        episodes: The episode of each of those actions.
        final_things: The objects in their final positions.
        disturbance: The maximum displacement of any other object, in metres.
    """

    figure_indices: tuple[int, ...]
    episodes: tuple[Episode, ...]
    final_things: Tabletop
    disturbance: float


def find_direction(start: Position2D, end: Position2D) -> str:
    """Find the main horizontal direction from `start` to `end`."""
    return find_main_direction((end[0] - start[0], end[1] - start[1], 0.0))


def is_reachable(position: Position2D) -> bool:
    """Return whether an object at `position` is fully in view and within the arm's reach."""
    is_visible = all(
        low + _VIEW_MARGIN < coordinate < high - _VIEW_MARGIN
        for coordinate, (low, high) in zip(position, TABLETOP_BOUNDS, strict=True)
    )
    return is_visible and MIN_REACH < dist(position, (0, 0)) < MAX_REACH


def has_push_clearance(
    position: Position2D, direction: str, obstacles: Iterable[Position2D]
) -> bool:
    """Return whether an open hand fits behind the object at `position` to push in `direction`."""
    x, y, _ = DIRECTIONS[direction]
    hand = (position[0] - x * _PUSH_OFFSET, position[1] - y * _PUSH_OFFSET)
    is_clear = all(dist(hand, obstacle) >= _PALM_CLEARANCE for obstacle in obstacles)
    return 0.295 < dist(hand, (0, 0)) < 0.81 and is_clear


@cache
def list_safe_actions(kind: str, domain: Domain = BASIC) -> tuple[Action, ...]:
    """List the actions that keep an object of `kind` under control among other objects.

    Tosses and high-acceleration pushes are excluded, and only a slide may be long.
    """
    actions = enumerate_actions({"object": kind}, domain=domain)
    return tuple(action for action in actions if _is_safe(action, find_kind(kind)))


def _is_safe(action: Action, kind: ObjectKind) -> bool:
    durations = ("short", "long") if action.schema == "slide" else ("short",)
    if action.phase != "done" or action.duration not in durations or action.schema == "toss":
        return False
    if action.schema == "slide":
        # A pushed ball keeps rolling, and a bottle topples if it is dragged or struck.
        is_push = action.posture == "palm" and not kind.can_roll and action.acceleration != "high"
        is_drag = action.posture == "grasp" and not kind.can_topple
        return action.repetition == "once" and (is_push or is_drag)
    if action.schema == "touch":
        return action.direction == "down" and (not kind.can_roll or action.posture == "palm")
    is_stable = kind.mobility == "movable" and not (kind.can_roll or kind.can_topple)
    return action.posture == "grasp" or (action.posture in GRIPS and is_stable)
