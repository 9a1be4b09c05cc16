"""Perspective RGB views of the world."""

import numpy as np
from numpy.typing import NDArray

from praxeme.core.body import Vector
from praxeme.world.bullet import pybullet as p
from praxeme.world.bullet import render_camera_image
from praxeme.world.world import World

Frame = NDArray[np.uint8]

_TABLE_PIXEL = np.array([224, 217, 202, 255], np.uint8).view(np.uint32)


def render_frame(world: World, width: int = 400, height: int = 304) -> Frame:
    """Render the view of the `-v0` environments, of shape (height, width, 3). It is frozen."""
    # From the front, a wall would occlude the hand.
    eye = (0.3 if world.thing.is_fixed else 0.95, -0.78, 0.42)
    return _render_view(world, eye, (0.46, 0.0, 0.15), (0.4, -0.6, 1.0), width, height)


def render_clip_frame(world: World, width: int, height: int, direction: str) -> Frame:
    """Render a close view in which the hand does not occlude a figure that moves in `direction`.

    Sideways motion is viewed from behind, so that the arm's left is the viewer's left. Any other
    motion is viewed from the side.
    """
    side = 1 if direction == "left" else -1
    eye = (-0.2, 0.56 * side, 0.52) if direction in ("left", "right") else (0.36, -0.9, 0.44)
    return _render_view(world, eye, (0.49, 0.0, 0.14), (-0.3, 0.6 * side, 1.0), width, height)


def render_tabletop_frame(world: World, width: int, height: int) -> Frame:
    """Render the whole table from behind the arm, so that the arm's left is the viewer's left."""
    eye, target = (-0.05, -0.62, 0.86), (0.5, -0.01, 0.03)
    return _render_view(world, eye, target, (0.2, -0.5, 1), width, height)


def _render_view(
    world: World, eye: Vector, target: Vector, light_direction: Vector, width: int, height: int
) -> Frame:
    # Rendering time is per pixel, and most pixels are the uniform table, so it is filled in later.
    with world.bodies.hide_table():
        _, _, pixels, _, body_ids = render_camera_image(
            world.client,
            width,
            height,
            p.computeViewMatrix(eye, target, (0, 0, 1)),
            p.computeProjectionMatrixFOV(34, width / height, 0.1, 8),
            lightDirection=light_direction,
            lightAmbientCoeff=0.58,
            lightDiffuseCoeff=0.45,
        )
    packed_pixels = np.asarray(pixels, np.uint8).reshape(-1).view(np.uint32)
    image = np.where(np.ravel(body_ids) < 0, _TABLE_PIXEL, packed_pixels)
    return image.view(np.uint8).reshape(height, width, 4)[:, :, :3].copy()
