"""The simulation of an arm at a table of objects. It is the `Body` that schemas drive."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import cos, dist, remainder, sin, tau

from praxeme.core.body import ArmPose, Measurements, Vector
from praxeme.core.things import GRAVITY, Thing
from praxeme.world import hand
from praxeme.world.arm import HOME_POSITION, Arm
from praxeme.world.bodies import BodyFactory
from praxeme.world.bullet import Client
from praxeme.world.bullet import pybullet as p
from praxeme.world.kinematics import LinearTrajectory
from praxeme.world.sensors import ObjectSensor

TIMESTEP = 0.01

STALL_TIMEOUT_SECONDS = 0.15
"""A move ends when the arm has been below `_STALL_SPEED_FRACTION` of its speed for this long."""

_STALL_SPEED_FRACTION = 0.05
_SLOWDOWN_DEFLECTION, _STOP_DEFLECTION = 0.012, 0.024
"""Between these wrist deflections the arm slows to a stop, which maintains the force limit."""

_MAX_CREATED_BODY_COUNT = 1000
"""PyBullet leaks a kilobyte for each removed body until the simulation is rebuilt."""

_CLEARANCE_MARGIN = 0.015
_MAX_PENETRATION = 0.001
_GRIP_PENETRATION = 0.002
_SLIP_DISTANCE, _SLIP_ANGLE = 0.003, 0.08
_REST_SPEED, _REST_ANGULAR_SPEED = 0.01, 0.15


class World:
    """An isolated simulation of any number of objects. Only `reset` sets their poses directly.

    Every object is simulated. The arguments of the current action, its figure and its ground, also
    have a sensor each. Methods without a docstring implement `praxeme.core.body.Body`.

    Attributes:
        things: The objects, in their state at the last reset.
        sensor: The figure's sensor.
        min_clearance_height: A lower bound on `get_clearance_height`, until the next reset.
        stalled_seconds: The time for which the wrist's deflection has stopped the arm.
    """

    def __init__(self, timestep: float = TIMESTEP) -> None:
        self.timestep = timestep
        self.client = Client()
        self._build_simulation()
        self.reset([Thing("cube")])

    def reset(self, things: Sequence[Thing]) -> None:
        """Replace the objects and return the arm to its home position. No earlier state remains."""
        if self.bodies.created_count > _MAX_CREATED_BODY_COUNT:
            self._build_simulation()
        self.bodies.remove_things()
        self.arm.reset()
        # With the hand in the air, this discards every contact that the solver has cached.
        p.performCollisionDetection(self.client)
        self.aim: Vector = HOME_POSITION
        self.yaw = self.min_clearance_height = 0.0
        self.things = tuple(things)
        for thing in self.things:
            self.bodies.add_thing(thing)
        if self.things:
            self.begin_action(self.things, figure=0)

    def begin_action(self, things: Sequence[Thing], figure: int, ground: int | None = None) -> None:
        """Reset the clock and the measurements, and bind the arguments of the next action.

        Args:
            things: The objects in their current poses, from which displacements are measured.
            figure: The index of the object to act on.
            ground: The index of the reference object, if there is one.
        """
        self._set_solver_iterations(is_pressing=False)
        self._sensors = [
            ObjectSensor(
                self.client, self.arm.body_id, self.bodies.body_ids[i], things[i], self.timestep
            )
            for i in (figure, ground)
            if i is not None
        ]
        self.sensor = self._sensors[0]
        self.thing, self.felt = things[figure], self.sensor.measurements
        self.ground = None if ground is None else things[ground]
        self.ground_measurements: Measurements | None = (
            None if ground is None else self._sensors[1].measurements
        )
        self.time = self.stalled_seconds = 0.0
        self._posture = "grasp"
        self._trajectory: LinearTrajectory | None = None
        self._is_force_limited = self._is_limit_downward = self._is_stroke_recorded = False
        self._stroke_start: ArmPose | None = None
        self._grip_reference: tuple[Vector, float] | None = None

    def step(self) -> None:
        """Advance the simulation by one timestep."""
        if self._trajectory:
            self._follow_trajectory(self._trajectory)
        self.arm.update_motors()
        p.stepSimulation(self.client)
        self.time += self.timestep
        for sensor in self._sensors:
            sensor.update_measurements(self.time)

    def locate_things(self) -> tuple[Thing, ...]:
        """Return the objects with their current `x`, `y` and `yaw`."""
        return tuple(map(self._locate_thing, self.things, self.bodies.body_ids))

    def find_overlapping_pair(self) -> tuple[int, int] | None:
        """Find the indices of two objects that interpenetrate, if there are any."""
        for (i, first_id), (j, second_id) in combinations(enumerate(self.bodies.body_ids), 2):
            points = p.getClosestPoints(first_id, second_id, 0.0, physicsClientId=self.client)
            if any(point[8] < -_MAX_PENETRATION for point in points):
                return i, j
        return None

    def get_contact_point(self, posture: str, direction: str) -> Vector:
        return hand.compute_contact_point(self.thing, self.sensor.centre, posture, direction)

    def get_clearance_height(self) -> float:
        max_height = max(thing.height for thing in self.things)
        return max(
            max_height + hand.DIGIT_PROTRUSION + _CLEARANCE_MARGIN, self.min_clearance_height
        )

    def start_move(self, target: Vector, yaw: float, acceleration: float) -> None:
        self._trajectory = LinearTrajectory.from_poses(
            self.aim, self.yaw, target, yaw, acceleration
        )
        self.stalled_seconds = 0.0

    def get_move_progress(self) -> float:
        trajectory = self._trajectory
        return trajectory.covered_length / trajectory.length if trajectory else 1.0

    def stop_move(self, immediately: bool = False) -> None:
        if immediately:
            self._trajectory = None
        elif self._trajectory:
            self._trajectory.start_braking()

    def set_force_limit(self, force: float | None, direction: str = "away") -> None:
        self._is_force_limited, self._is_limit_downward = force is not None, direction == "down"
        self.arm.set_force_limit(force, self._is_limit_downward)
        self._set_solver_iterations(self._is_limit_downward)

    def set_posture(self, posture: str) -> None:
        self._posture, self._grip_reference = posture, None
        self.arm.set_digit_targets(hand.get_digit_positions(posture), None)

    def close_grip(self, force: float) -> None:
        # A target just inside the surface, rather than at the centre, keeps the figure centred.
        position = hand.get_grip_width(self.thing, self._posture) / 2 - _GRIP_PENETRATION
        self.arm.set_digit_targets([position, position, 0.0, 0.0], force)
        self.reset_slip_reference()

    def reset_slip_reference(self) -> None:
        """Measure slips from the figure's current pose relative to the hand."""
        position, yaw = self.arm.read_hand_pose()
        world_to_figure = p.invertTransform(self.sensor.centre, self.sensor.orientation)
        local_position = p.multiplyTransforms(*world_to_figure, position, (0, 0, 0, 1))[0]
        self._grip_reference = local_position, yaw - self.sensor.yaw

    def is_shaping(self) -> bool:
        return self.arm.is_shaping

    def has_slipped(self) -> bool:
        if self._grip_reference is None or not self.felt.touching:
            return False
        (local_position, yaw_offset), sensor = self._grip_reference, self.sensor
        position, yaw = self.arm.read_hand_pose()
        expected_position, _ = p.multiplyTransforms(
            sensor.centre, sensor.orientation, local_position, (0, 0, 0, 1)
        )
        yaw_error = abs(remainder(yaw - sensor.yaw - yaw_offset, tau))
        return dist(expected_position, position) > _SLIP_DISTANCE or yaw_error > _SLIP_ANGLE

    def is_at_rest(self) -> bool:
        speeds = (sensor.read_speeds() for sensor in self._sensors)
        return all(linear < _REST_SPEED and spin < _REST_ANGULAR_SPEED for linear, spin in speeds)

    def begin_stroke(self) -> None:
        if not self._is_stroke_recorded:
            self._stroke_start = self._read_arm_pose()

    def end_stroke(self) -> None:
        if self._stroke_start and not self._is_stroke_recorded:
            self.felt.record_stroke(self._stroke_start, self._read_arm_pose())
            self._is_stroke_recorded = True

    def end_work(self) -> None:
        for sensor in self._sensors:
            sensor.measurements.supported = sensor.is_supported(self.bodies.table_id)
            sensor.measurements.release_speed = sensor.read_speeds()[0]

    def _build_simulation(self) -> None:
        p.resetSimulation(physicsClientId=self.client)
        p.setGravity(0, 0, -GRAVITY, self.client)
        p.setPhysicsEngineParameter(
            fixedTimeStep=self.timestep,
            solverResidualThreshold=1e-6,
            deterministicOverlappingPairs=1,
            physicsClientId=self.client,
        )
        self.bodies = BodyFactory(self.client)
        self.arm = Arm(self.client, self.timestep)

    def _set_solver_iterations(self, is_pressing: bool) -> None:
        # Transmitting the highest force through a light object to the table takes more iterations.
        count = 100 if is_pressing else 50
        p.setPhysicsEngineParameter(numSolverIterations=count, physicsClientId=self.client)

    def _locate_thing(self, thing: Thing, body_id: int) -> Thing:
        (x, y, _), orientation = p.getBasePositionAndOrientation(body_id, self.client)
        return replace(thing, x=x, y=y, yaw=p.getEulerFromQuaternion(orientation)[2])

    def _read_arm_pose(self) -> ArmPose:
        return ArmPose(*self.arm.read_hand_pose(), self.arm.read_elbow_angle())

    def _follow_trajectory(self, trajectory: LinearTrajectory) -> None:
        speed_fraction = self._update_speed_fraction(trajectory.heading)
        self.aim, self.yaw = trajectory.advance_time(speed_fraction * self.timestep)
        self.arm.set_servo_target(self.aim, self.yaw)
        is_complete = trajectory.covered_length >= trajectory.length
        if is_complete or self.stalled_seconds > STALL_TIMEOUT_SECONDS:
            self._trajectory = None

    def _update_speed_fraction(self, heading: Vector) -> float:
        """Return the fraction of its speed that the arm keeps, and update `stalled_seconds`."""
        x, y, z = heading
        alignment = -z if self._is_limit_downward else x * cos(self.yaw) + y * sin(self.yaw)
        fraction = 1.0
        if self._is_force_limited and alignment > 0.5:
            margin = _STOP_DEFLECTION - self.arm.read_wrist_deflection(self._is_limit_downward)
            fraction = min(max(margin / (_STOP_DEFLECTION - _SLOWDOWN_DEFLECTION), 0.0), 1.0)
        is_stalled = fraction < _STALL_SPEED_FRACTION
        self.stalled_seconds = self.stalled_seconds + self.timestep if is_stalled else 0.0
        return fraction
