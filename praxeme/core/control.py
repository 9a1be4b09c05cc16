"""Continuous control: the command for each 40 ms period, and the trajectory that results."""

from typing import NamedTuple

from praxeme.core.body import ArmPose, Vector

CONTROL_PERIOD = 0.04

Velocity = tuple[float, float, float, float]
"""The hand's velocity in m/s: away, left, up, and its yaw rate multiplied by `TURN_RADIUS`."""

TURN_RADIUS = 0.05
"""The radius that converts the hand's rotation to an arc length, in metres."""

MAX_SPEED = 1.2
ZERO_VELOCITY = (0.0, 0.0, 0.0, 0.0)

REST_SPEED = 0.018
"""The speed in m/s below which the hand counts as stationary."""


class Control(NamedTuple):
    """The command for one control period.

    Attributes:
        velocity: The hand's target velocity at the end of the period.
        shape: `open` or `closed` fingers, or the extended `palm` or `index`.
        force: The limit on push and grip force, in newtons.
    """

    velocity: Velocity = ZERO_VELOCITY
    shape: str = "open"
    force: float = 12.0


class TrajectorySample(NamedTuple):
    """The state of the arm and the figure at the end of a control period.

    Attributes:
        aim: The servos' target for the fingertips.
        posture: A value of the feature `posture`. The height at which the fingers last closed
            decides between grasp and pinch.
        is_gripping: Whether the fingers closed around the figure and have not opened since.
        contact_count: The number of separate contacts with the figure so far.
        had_contact: Whether the hand touched the figure during the period.
        centre: The figure's position.
    """

    aim: Vector
    velocity: Velocity
    pose: ArmPose
    posture: str
    is_gripping: bool
    force: float
    contact_count: int
    had_contact: bool
    centre: Vector
