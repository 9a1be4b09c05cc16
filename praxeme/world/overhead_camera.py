"""The overhead colour and depth camera, which provides a learner's images of a tabletop."""

from functools import cache
from math import atan, cos, degrees, sin

import numpy as np
from numpy.typing import NDArray

from praxeme.core.tabletop import TABLETOP_BOUNDS, RGBDImage, Tabletop
from praxeme.world.bullet import pybullet as p
from praxeme.world.bullet import render_camera_image
from praxeme.world.kinematics import compute_joint_angles
from praxeme.world.world import World

_PARKED_HAND_POSITION = (0.0, 0.45, 0.3)
_METRES_PER_PIXEL = 0.005
_MAX_OBJECT_HEIGHT = 0.13
_TILT = 0.55
"""The camera's angle from vertical, in radians: it shows objects' sides without occluding them."""

_DISTANCE, _NEAR_PLANE, _FAR_PLANE = 4.0, 3.5, 4.5


def render_rgbd_image(world: World, things: Tabletop) -> RGBDImage:
    """Reset `world` to `things`, move the arm out of view, and render the table from above."""
    world.reset(things)
    world.arm.reset_joints(compute_joint_angles(_PARKED_HAND_POSITION, 0.0))
    eye, rays, matrices = _compute_camera_geometry()
    rows, columns, _ = rays.shape
    _, _, pixels, depth_buffer, _ = render_camera_image(
        world.client,
        columns,
        rows,
        *matrices,
        lightDirection=(0.3, 0.2, 1.0),
        lightSpecularCoeff=0.0,
        flags=p.ER_NO_SEGMENTATION_MASK,
    )
    depth_buffer = np.reshape(depth_buffer, (rows, columns, 1))
    depth = _FAR_PLANE * _NEAR_PLANE / (_FAR_PLANE - (_FAR_PLANE - _NEAR_PLANE) * depth_buffer)
    image = np.array(pixels, np.uint8).reshape(rows, columns, 4)[..., :3]
    return RGBDImage(image, (eye + depth * rays).astype(np.float32))


@cache
def _compute_camera_geometry() -> tuple[
    NDArray[np.float64], NDArray[np.float64], tuple[object, object]
]:
    """Compute the eye, each pixel's ray at unit depth, and the view and projection matrices."""
    (min_x, max_x), (min_y, max_y) = TABLETOP_BOUNDS
    forward, up = np.array([sin(_TILT), 0, -cos(_TILT)]), np.array([cos(_TILT), 0, sin(_TILT)])
    extents = ((max_x - min_x) * cos(_TILT) + _MAX_OBJECT_HEIGHT * sin(_TILT), max_y - min_y)
    rows, columns = (4 * round(extent / _METRES_PER_PIXEL / 4) for extent in extents)
    eye = np.array([min_x + max_x, max_y + min_y, _MAX_OBJECT_HEIGHT]) / 2 - _DISTANCE * forward
    pixel_angle = _METRES_PER_PIXEL / _DISTANCE
    upward = (rows / 2 - 1 - np.arange(rows))[:, None, None] * pixel_angle * up
    leftward = (columns / 2 - np.arange(columns))[:, None] * pixel_angle * np.array([0, 1, 0])
    field_of_view = 2 * degrees(atan(rows * pixel_angle / 2))
    matrices = (
        p.computeViewMatrix(eye, eye + forward, up),
        p.computeProjectionMatrixFOV(field_of_view, columns / rows, _NEAR_PLANE, _FAR_PLANE),
    )
    return eye, forward + upward + leftward, matrices
