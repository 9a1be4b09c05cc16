"""Sampling the positions, poses and lighting of a scene."""

import math
from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from praxeme.core.errors import InputError
from praxeme.core.things import Thing
from praxeme.world.scene import MAX_OBJECT_COUNT, PlacedThing, Scene

_Positions = NDArray[np.float64]
TABLE_CAPACITIES = {6: 25, 9: 49, 12: MAX_OBJECT_COUNT}
"""Maps each table's side to its maximum number of objects."""
_OBJECT_SIZES = (0.80, 0.87, 0.93, 1.0)
_GRID_PITCH = 1.16
_EDGE_MARGIN = 0.62
_MIN_DISTANCE = 1.04


class Spacing(StrEnum):
    """The distance between objects."""

    RANDOM = "random"
    CLOSE = "close"
    WIDE = "wide"


class Grouping(StrEnum):
    """Whether groups are mixed or form bands, with the first at the top, the bottom or either."""

    MIXED = "mixed"
    GROUPED = "grouped"
    TOP = "top"
    BOTTOM = "bottom"


_JITTER_STEPS = {Spacing.CLOSE: [0.08], Spacing.WIDE: [0.25], Spacing.RANDOM: [0.6, 0.4, 0.2, 0.1]}


def select_table_side(object_count: int) -> int:
    """Return the side of the smallest table that holds `object_count` objects."""
    if object_count > MAX_OBJECT_COUNT:
        raise InputError(f"A scene holds at most {MAX_OBJECT_COUNT} objects; got {object_count}.")
    return next(side for side, capacity in TABLE_CAPACITIES.items() if object_count <= capacity)


def lay_out_scene(
    groups: Sequence[Sequence[Thing]],
    rng: np.random.Generator,
    spacing: Spacing = Spacing.RANDOM,
    grouping: Grouping = Grouping.MIXED,
    side: int | None = None,
) -> Scene:
    """Place the objects of `groups`, in order and without occlusion. `side` is a minimum."""
    things = [thing for group in groups for thing in group]
    count = len(things)
    side = max(side or 0, select_table_side(count))
    positions = _sample_positions(count, side, spacing, rng)
    if grouping == Grouping.MIXED:
        positions = rng.permutation(positions)
    else:
        starts_at_top = (
            rng.random() < 0.5 if grouping == Grouping.GROUPED else grouping == Grouping.TOP
        )
        positions = positions[np.argsort(-positions[:, 1] if starts_at_top else positions[:, 1])]
    sizes = np.array(_OBJECT_SIZES)[rng.integers(len(_OBJECT_SIZES), size=count)]
    rotations = rng.uniform((-np.pi, -0.3), (np.pi, 0.3), (count, 2))
    poses = np.column_stack([positions, sizes, rotations]).tolist()
    azimuth, light_height, brightness, grey_level, red_shift = rng.uniform(
        (0, 0.9, 0.85, 0.42, -0.03), (2 * np.pi, 2.5, 1.1, 0.56, 0.08)
    ).tolist()
    return Scene(
        tuple(PlacedThing(thing, *pose) for thing, pose in zip(things, poses, strict=True)),
        side,
        (math.cos(azimuth), math.sin(azimuth), light_height),
        brightness,
        (grey_level + red_shift, grey_level, grey_level - red_shift),
    )


def _sample_positions(
    count: int, side: int, spacing: Spacing, rng: np.random.Generator
) -> _Positions:
    """Sample centres at least one unit apart, by jittering the cells of a grid."""
    limit = side / 2 - _EDGE_MARGIN
    grid_size = int(2 * limit / _GRID_PITCH) + 1
    if spacing == Spacing.WIDE:
        grid_size = max(math.ceil(math.sqrt(count)), 2)
    coordinates = np.linspace(-limit, limit, grid_size)
    cells = np.column_stack([coordinates.repeat(grid_size), np.tile(coordinates, grid_size)])
    if spacing == Spacing.CLOSE:
        order = np.argsort(np.linalg.norm(cells - rng.uniform(-0.6, 0.6, 2), axis=1))
    else:
        order = rng.permutation(len(cells))
    positions = cells[order[:count]]
    for step in _JITTER_STEPS[spacing] if count else []:
        positions = _jitter_positions(positions, step, limit, rng)
    return positions


def _jitter_positions(
    positions: _Positions, step: float, limit: float, rng: np.random.Generator
) -> _Positions:
    """Accept each random move that is clear of every other old and proposed position."""
    proposals = np.clip(positions + rng.uniform(-step, step, positions.shape), -limit, limit)
    current_points, proposed_points = positions @ (1, 1j), proposals @ (1, 1j)
    distances = np.minimum(
        abs(proposed_points[:, None] - current_points),
        abs(proposed_points[:, None] - proposed_points),
    )
    np.fill_diagonal(distances, np.inf)
    return np.where(distances.min(axis=1, keepdims=True) >= _MIN_DISTANCE, proposals, positions)
