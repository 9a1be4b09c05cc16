"""A `Body` that converts a schema's commands to one `Control` for each control period."""

from math import hypot, sqrt

from praxeme.core.actions import OPEN_HAND_POSTURES
from praxeme.core.body import Vector
from praxeme.core.control import (
    CONTROL_PERIOD,
    MAX_SPEED,
    TURN_RADIUS,
    ZERO_VELOCITY,
    Control,
    Velocity,
)
from praxeme.world.controlled_world import ControlledWorld
from praxeme.world.world import STALL_TIMEOUT_SECONDS

_POSITION_TOLERANCE = 0.0005


class ControlAdapter:
    """Reads a controlled world, and affects it only through the result of `compute_control`.

    Methods without a docstring implement `praxeme.core.body.Body`.
    """

    def __init__(self, world: ControlledWorld) -> None:
        self._world = world
        self.thing, self.felt = world.thing, world.felt
        self.ground, self.ground_measurements = world.ground, world.ground_measurements
        self.get_contact_point = world.get_contact_point
        self.get_clearance_height = world.get_clearance_height
        self.has_slipped, self.is_at_rest = world.has_slipped, world.is_at_rest
        self._hand_shape = "open"
        self._target: Velocity | None = None
        self._length = self._acceleration = 1.0

    @property
    def time(self) -> float:
        return self._world.time

    @property
    def aim(self) -> Vector:
        return self._world.aim

    @property
    def yaw(self) -> float:
        return self._world.yaw

    def compute_control(self, force: float) -> Control:
        """Compute the control for the next period."""
        velocity = self._compute_velocity() if self.get_move_progress() < 1 else ZERO_VELOCITY
        return Control(velocity, self._hand_shape, force)

    def start_move(self, target: Vector, yaw: float, acceleration: float) -> None:
        self._target, self._acceleration = (*target, yaw * TURN_RADIUS), acceleration
        self._length = max(hypot(*self._compute_offset(self._target)), _POSITION_TOLERANCE)

    def get_move_progress(self) -> float:
        if self._target is None:
            return 1.0
        distance = hypot(*self._compute_offset(self._target))
        lookahead = CONTROL_PERIOD / 2 * hypot(*self._world.velocity)
        is_stalled = self._world.stalled_seconds > STALL_TIMEOUT_SECONDS
        if distance + lookahead < _POSITION_TOLERANCE or is_stalled:
            self._target = None
            return 1.0
        # The half-period lookahead rounds an event's time to the nearest period, not the next.
        return min(1 - (distance - lookahead) / self._length, 0.99)

    def stop_move(self, immediately: bool = False) -> None:
        if immediately or self._target is None:
            self._target = None
            return
        offset, speed = self._compute_offset(self._target), hypot(*self._world.velocity)
        braking_distance = speed * max(speed / self._acceleration, CONTROL_PERIOD) / 2
        skipped_fraction = max(1 - braking_distance / (hypot(*offset) or 1.0), 0.0)
        x, y, z, arc = (t - skipped_fraction * o for t, o in zip(self._target, offset, strict=True))
        self._target = x, y, z, arc

    def set_posture(self, posture: str) -> None:
        self._hand_shape = posture if posture in OPEN_HAND_POSTURES else "open"

    def close_grip(self, force: float) -> None:
        self._hand_shape = "closed"
        self._world.reset_slip_reference()

    def is_shaping(self) -> bool:
        return self._hand_shape != self._world.hand_shape or self._world.is_shaping()

    def set_force_limit(self, force: float | None, direction: str = "away") -> None:
        """Do nothing: every control carries the schema's force."""

    def begin_stroke(self) -> None:
        """Do nothing: action recognition finds the strokes and the end of the work."""

    end_stroke = end_work = begin_stroke

    def _compute_offset(self, target: Velocity) -> list[float]:
        pose = (*self.aim, self.yaw * TURN_RADIUS)
        return [end - start for end, start in zip(target, pose, strict=True)]

    def _compute_velocity(self) -> Velocity:
        """Compute the highest velocity from which the hand can stop on the target."""
        assert self._target
        velocity, speed_step = self._world.velocity, self._acceleration * CONTROL_PERIOD
        components = zip(self._compute_offset(self._target), velocity, strict=True)
        offset = [distance - speed * CONTROL_PERIOD / 2 for distance, speed in components]
        distance = hypot(*offset) or 1e-12
        # Slowing by `speed_step` in each of n periods covers n (n + 1) / 2 distance units.
        distance_units = distance / (speed_step * CONTROL_PERIOD)
        period_count = int((sqrt(1 + 8 * distance_units) - 1) / 2)
        stoppable_speed = speed_step * (distance_units / (period_count + 1) + period_count / 2)
        speed = min(stoppable_speed, hypot(*velocity) + speed_step, MAX_SPEED)
        away, left, up, turn = (component * speed / distance for component in offset)
        return away, left, up, turn
