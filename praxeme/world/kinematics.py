"""Closed-form inverse kinematics, and straight-line trajectories of the hand."""

from dataclasses import dataclass
from math import acos, atan2, dist, hypot, pi, sqrt

from praxeme.core.body import Vector, compute_displacement, shifted
from praxeme.core.control import MAX_SPEED, TURN_RADIUS

PEDESTAL_HEIGHT = 0.06
FINGERTIP_OFFSET = 0.15
"""The distance from the wrist down to the fingertips' midpoint, which is the controlled point."""

_SHOULDER_HEIGHT = PEDESTAL_HEIGHT + 0.333
_UPPER_LENGTH, _UPPER_OFFSET_ANGLE = hypot(0.316, 0.0825), atan2(0.0825, 0.316)
_FOREARM_LENGTH, _FOREARM_OFFSET_ANGLE = hypot(0.384, 0.0825), atan2(0.0825, 0.384)
_WRIST_FORWARD_OFFSET, _WRIST_DOWN_OFFSET = 0.088, 0.107 + FINGERTIP_OFFSET
_MIN_SPAN, _MAX_SPAN = 0.21, _UPPER_LENGTH + _FOREARM_LENGTH - 0.005


def compute_joint_angles(position: Vector, yaw: float) -> list[float]:
    """Compute the five servo angles that put the hand, pointing down, nearest to `position`.

    The upper arm and the forearm form a triangle in a vertical plane, solved by the cosine rule.
    """
    x, y, z = position
    radius = hypot(x, y) - _WRIST_FORWARD_OFFSET
    height = z + _WRIST_DOWN_OFFSET - _SHOULDER_HEIGHT
    span = min(max(hypot(radius, height), _MIN_SPAN), _MAX_SPAN)
    span_angle = atan2(radius, height)
    upper_angle = span_angle - _compute_included_angle(_UPPER_LENGTH, span, _FOREARM_LENGTH)
    forearm_angle = span_angle + _compute_included_angle(_FOREARM_LENGTH, span, _UPPER_LENGTH)
    base = atan2(y, x)
    shoulder, wrist = upper_angle - _UPPER_OFFSET_ANGLE, forearm_angle + _FOREARM_OFFSET_ANGLE
    return [base, shoulder, shoulder - wrist, wrist, base - yaw + pi / 4]


def _compute_included_angle(first: float, second: float, opposite: float) -> float:
    return acos((first**2 + second**2 - opposite**2) / (2 * first * second))


@dataclass
class LinearTrajectory:
    """A straight move from rest to rest, with a trapezoidal speed profile.

    Attributes:
        heading: The displacement per metre of `length`.
        yaw_per_metre: The rotation per metre of `length`.
        length: The distance, or the arc length of the rotation if that is greater.
    """

    start: Vector
    start_yaw: float
    heading: Vector
    yaw_per_metre: float
    length: float
    acceleration: float
    elapsed_seconds: float = 0.0
    covered_length: float = 0.0

    @classmethod
    def from_poses(
        cls, start: Vector, start_yaw: float, end: Vector, end_yaw: float, acceleration: float
    ) -> "LinearTrajectory":
        """Create the trajectory between two poses of the hand."""
        rotation = end_yaw - start_yaw
        length = max(dist(start, end), abs(rotation) * TURN_RADIUS, 1e-9)
        heading = shifted((0.0, 0.0, 0.0), compute_displacement(start, end), 1 / length)
        return cls(start, start_yaw, heading, rotation / length, length, acceleration)

    def advance_time(self, seconds: float) -> tuple[Vector, float]:
        """Advance by `seconds`, and return the hand's position and yaw."""
        self.elapsed_seconds += seconds
        peak_speed = min(MAX_SPEED, sqrt(self.length * self.acceleration))
        ramp_seconds = peak_speed / self.acceleration
        remaining_seconds = self.length / peak_speed + ramp_seconds - self.elapsed_seconds
        if self.elapsed_seconds < ramp_seconds:
            self.covered_length = self.acceleration * self.elapsed_seconds**2 / 2
        elif remaining_seconds > ramp_seconds:
            self.covered_length = peak_speed * (self.elapsed_seconds - ramp_seconds / 2)
        else:
            remaining_length = self.acceleration * max(remaining_seconds, 0.0) ** 2 / 2
            self.covered_length = self.length - remaining_length
        position = shifted(self.start, self.heading, self.covered_length)
        return position, self.start_yaw + self.yaw_per_metre * self.covered_length

    def start_braking(self) -> None:
        """Shorten the trajectory so that its deceleration starts now."""
        braking_length = min(self.covered_length, MAX_SPEED**2 / (2 * self.acceleration))
        self.length = min(self.length, max(self.covered_length + braking_length, 1e-9))
