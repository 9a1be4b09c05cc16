"""The world under continuous control: a policy sets the hand's velocity, and no schema runs."""

from collections.abc import Sequence
from math import hypot, pi

from praxeme.core.actions import OPEN_HAND_POSTURES
from praxeme.core.body import compute_displacement
from praxeme.core.control import (
    CONTROL_PERIOD,
    REST_SPEED,
    TURN_RADIUS,
    ZERO_VELOCITY,
    Control,
    TrajectorySample,
    Velocity,
)
from praxeme.core.things import Thing
from praxeme.world import hand
from praxeme.world.world import World

MAX_ACCELERATION = 12.0

_MIN_POSE, _MAX_POSE = (0.2, -0.4, 0.008, -0.6 * pi), (0.74, 0.4, 0.4, 1.05 * pi)
"""The bounds on the hand's x, y, z and yaw, which avoid the table and the joint limits."""

_MIN_CARRY_HEIGHT = 0.005


class ControlledWorld(World):
    """A world that takes one `Control` in each control period.

    Attributes:
        trajectory: A sample at the reset, and one at the end of each period since.
        hand_shape: The commanded shape of the hand.
        rest_seconds: The time for which the hand has been stationary.
    """

    def reset(self, things: Sequence[Thing]) -> None:
        super().reset(things)
        self.velocity: Velocity = ZERO_VELOCITY
        self.rest_seconds = 0.0
        self.hand_shape, self._force = "open", Control().force
        self._is_gripping = self._is_pressing_down = False
        self._force_limit: tuple[float | None, str] = (None, "away")
        self.trajectory = [self._sample_state()]

    def apply_control(self, control: Control) -> None:
        """Simulate one control period, with constant acceleration of the hand."""
        self._update_hand_shape(control)
        change = [new - old for new, old in zip(control.velocity, self.velocity, strict=True)]
        step_count = round(CONTROL_PERIOD / self.timestep)
        scale = min(1.0, MAX_ACCELERATION * CONTROL_PERIOD / (hypot(*change) or 1.0)) / step_count
        self._update_force_limit(control.velocity)
        for _ in range(step_count):
            self._advance_servo_target([scale * component for component in change])
            self.step()
        is_stationary = hypot(*self.velocity) < REST_SPEED
        self.rest_seconds = self.rest_seconds + CONTROL_PERIOD if is_stationary else 0.0
        self.trajectory.append(self._sample_state())

    def read_proprioception(self) -> tuple[float, ...]:
        """Read the finger gap, the palm and index positions, the contact force, and two timers.

        The timers give the duration of the latest contact, and the time since it ended.
        """
        sensor, (left, right, palm, index) = self.sensor, self.arm.digit_positions
        contact_seconds = sensor.last_contact_time - sensor.contact_start_time
        idle_seconds = self.time - sensor.last_contact_time if self.felt.contact_count else 0.0
        return left + right, palm, index, sensor.get_mean_force(), contact_seconds, idle_seconds

    def _update_hand_shape(self, control: Control) -> None:
        shape = "open" if control.shape == "closed" and self.thing.is_large else control.shape
        if shape == "closed":
            if self.hand_shape != "closed":
                self._posture = hand.classify_grip(self.thing, self.sensor.centre, self.aim[2])
            if (shape, control.force) != (self.hand_shape, self._force):
                self.close_grip(control.force)
        elif shape != self.hand_shape:
            if self._is_gripping and self.felt.touching:
                self.end_work()
            self.set_posture(shape if shape in OPEN_HAND_POSTURES else "grasp")
        self.hand_shape, self._force = shape, control.force
        self._is_gripping = shape == "closed" and (self._is_gripping or self._is_between_fingers())

    def _is_between_fingers(self) -> bool:
        """Return whether closing would grip the figure. Otherwise the closed hand only pushes."""
        away, left, _ = compute_displacement(self.aim, self.sensor.centre)
        is_below_top = self.aim[2] < self.thing.height + self.felt.displacement[2]
        return self.thing.is_movable and is_below_top and hypot(away, left) < self.thing.width / 2

    def _update_force_limit(self, velocity: Velocity) -> None:
        """Make the wrist yield along the direction of motion, unless it carries the figure."""
        away, left, up, _ = velocity
        if hypot(away, left, up) > REST_SPEED:
            self._is_pressing_down = -up > hypot(away, left)
        is_carrying = self._is_gripping and self.felt.displacement[2] > _MIN_CARRY_HEIGHT
        direction = "down" if self._is_pressing_down and not self._is_gripping else "away"
        force_limit = (None if is_carrying else self._force, direction)
        if force_limit != self._force_limit:
            self.set_force_limit(*force_limit)
            self._force_limit = force_limit

    def _advance_servo_target(self, velocity_change: list[float]) -> None:
        """Integrate the velocity over one timestep, by the midpoint rule."""
        (vx, vy, vz, vyaw), (dx, dy, dz, dyaw) = self.velocity, velocity_change
        self.velocity = vx + dx, vy + dy, vz + dz, vyaw + dyaw
        vx, vy, vz, vyaw = vx + dx / 2, vy + dy / 2, vz + dz / 2, vyaw + dyaw / 2
        speed = hypot(vx, vy, vz) or 1.0
        speed_fraction = self._update_speed_fraction((vx / speed, vy / speed, vz / speed))
        (x, y, z), seconds = self.aim, speed_fraction * self.timestep
        protrusion = hand.DIGIT_PROTRUSION * (self.hand_shape in OPEN_HAND_POSTURES)
        min_z = min(z, _MIN_POSE[2] + protrusion)
        self.aim = (
            min(max(x + vx * seconds, _MIN_POSE[0]), _MAX_POSE[0]),
            min(max(y + vy * seconds, _MIN_POSE[1]), _MAX_POSE[1]),
            min(max(z + vz * seconds, min_z), _MAX_POSE[2]),
        )
        self.yaw = min(max(self.yaw + vyaw * seconds / TURN_RADIUS, _MIN_POSE[3]), _MAX_POSE[3])
        self.arm.set_servo_target(self.aim, self.yaw)

    def _sample_state(self) -> TrajectorySample:
        return TrajectorySample(
            self.aim,
            self.velocity,
            self._read_arm_pose(),
            self._posture,
            self._is_gripping,
            self._force,
            self.felt.contact_count,
            self.sensor.last_contact_time > self.time - CONTROL_PERIOD + self.timestep / 2,
            self.sensor.centre,
        )
