"""The contact and pose measurements of one object."""

from collections import deque
from math import acos, atan2, dist, hypot

from praxeme.core.body import Measurements, Vector, compute_displacement
from praxeme.core.things import Thing
from praxeme.world.bullet import pybullet as p

_FORCE_WINDOW_SECONDS = 0.05
_CONTACT_DEBOUNCE_SECONDS = 0.07
"""Contacts that are separated by less than this count as one."""

_CONTACT_DISTANCE = 0.0005
_SUPPORT_DISTANCE = 0.006


class ObjectSensor:
    """Updates the `measurements` of one object at every physics step.

    Attributes:
        centre: The object's position; for a button, that of its cap.
        orientation: Its orientation, as a quaternion.
        yaw: Its rotation about the vertical axis.
        contact_start_time: The time at which the latest contact with the hand began.
        last_contact_time: The latest time at which the hand touched it.
    """

    def __init__(
        self, client: int, arm_id: int, body_id: int, thing: Thing, timestep: float
    ) -> None:
        self._client, self._arm_id, self._body_id = client, arm_id, body_id
        self._is_movable, self._is_fixed = thing.is_movable, thing.is_fixed
        self._origin = (thing.x, thing.y, thing.geometry.centre_height)
        self._window_length = round(_FORCE_WINDOW_SECONDS / timestep)
        self._forces = deque([0.0], maxlen=self._window_length)
        self.contact_start_time = self.last_contact_time = -1.0
        self.measurements = Measurements()
        self.centre: Vector = self._origin
        self.orientation = p.getQuaternionFromEuler((0, 0, thing.yaw))
        self.yaw = self._initial_yaw = thing.yaw

    def update_measurements(self, time: float) -> None:
        """Read one physics step. At a lower rate, brief contacts would be missed."""
        self._update_contact(time)
        if not self._is_fixed:
            self._update_pose()

    def is_supported(self, table_id: int) -> bool:
        """Return whether the object is attached to the table or rests on it."""
        return not self._is_movable or bool(
            p.getClosestPoints(
                self._body_id, table_id, _SUPPORT_DISTANCE, physicsClientId=self._client
            )
        )

    def get_mean_force(self) -> float:
        """Get the hand's total normal force on the object, averaged over the last 50 ms."""
        return sum(self._forces) / self._window_length

    def read_speeds(self) -> tuple[float, float]:
        """Read the object's linear and angular speed."""
        linear, angular = p.getBaseVelocity(self._body_id, self._client)
        return hypot(*linear), hypot(*angular)

    def _update_contact(self, time: float) -> None:
        measurements, force, has_contact = self.measurements, 0.0, False
        for point in p.getContactPoints(self._arm_id, self._body_id, physicsClientId=self._client):
            distance, normal_force = point[8], point[9]
            force += normal_force
            has_contact = has_contact or normal_force > 0 or distance < _CONTACT_DISTANCE
        self._forces.append(force)
        if has_contact:
            measurements.peak_force = max(measurements.peak_force, self.get_mean_force())
            if not measurements.touching:
                measurements.contact_count += 1
                self.contact_start_time = time
            self.last_contact_time = time
            duration = time - self.contact_start_time
            measurements.max_contact_duration = max(measurements.max_contact_duration, duration)
        measurements.touching = time - self.last_contact_time < _CONTACT_DEBOUNCE_SECONDS

    def _update_pose(self) -> None:
        measurements = self.measurements
        if self._is_movable:
            self.centre, self.orientation = p.getBasePositionAndOrientation(
                self._body_id, self._client
            )
            x, y, z, w = self.orientation
            measurements.tilt = acos(max(1 - 2 * (x * x + y * y), -1.0))
            measurements.max_tilt = max(measurements.max_tilt, measurements.tilt)
            self.yaw = atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
            rotation = abs(self.yaw - self._initial_yaw)
            measurements.max_rotation = max(measurements.max_rotation, rotation)
        else:
            x, y, z = self._origin
            self.centre = x, y, z + p.getJointState(self._body_id, 0, self._client)[0]
        measurements.displacement = compute_displacement(self._origin, self.centre)
        measurements.max_distance = max(measurements.max_distance, dist(self._origin, self.centre))
        measurements.max_rise = max(measurements.max_rise, measurements.displacement[2])
