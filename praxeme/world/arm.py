"""The arm's motors: five servos, a force-limited wrist and the hand's digits."""

from html import escape
from math import atan2, copysign
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

import pybullet_data

from praxeme.core.body import Vector
from praxeme.core.things import GRAVITY, PAD_FRICTION
from praxeme.world.bullet import pybullet as p
from praxeme.world.hand import get_digit_positions
from praxeme.world.kinematics import FINGERTIP_OFFSET, PEDESTAL_HEIGHT, compute_joint_angles

HOME_POSITION = (0.42, 0.0, 0.24)

_SERVO_JOINTS = list(range(5))
_ELBOW_JOINT, _FORWARD_JOINT, _HAND_JOINT = 2, 5, 6
_WRIST_JOINTS, _DIGIT_JOINTS = [_FORWARD_JOINT, _HAND_JOINT], [7, 8, 9, 10]
_SERVO_TORQUES = [300.0, 300.0, 300.0, 100.0, 50.0]
_STIFF_FORCE = 200.0
_PAD_SPINNING_FRICTION = 0.01
"""Soft pads resist rotation about the grip axis, which point contacts would not."""

_WRIST_RETURN_RATE = 30.0
"""The rate, per second, at which a deflected wrist returns to zero."""

_DIGIT_SPEEDS = (0.3, 0.3, 0.6, 0.6)
# A high-friction palm would brake a rolling ball; a low-friction index would slip off its target.
_DIGIT_FRICTIONS = (PAD_FRICTION, PAD_FRICTION, 0.4, 1.0)


class Arm:
    """Sends motor targets and reads joint states.

    Attributes:
        body_id: The arm's PyBullet id.
        digit_positions: The commanded positions of the two fingers, the palm and the index.
        is_shaping: Whether the digits are still moving to their targets.
    """

    def __init__(self, client: int, timestep: float) -> None:
        self._client, self._timestep = client, timestep
        self.body_id = body_id = _load_urdf(client)
        p.changeDynamics(body_id, -1, linearDamping=0, angularDamping=0, physicsClientId=client)
        for link, friction in zip(_DIGIT_JOINTS, _DIGIT_FRICTIONS, strict=True):
            p.changeDynamics(body_id, link, lateralFriction=friction, physicsClientId=client)
        for finger in _DIGIT_JOINTS[:2]:
            p.changeDynamics(
                body_id, finger, spinningFriction=_PAD_SPINNING_FRICTION, physicsClientId=client
            )
        hand_links = [_HAND_JOINT, *_DIGIT_JOINTS]
        masses = (p.getDynamicsInfo(body_id, link, client)[0] for link in hand_links)
        self._hand_weight = GRAVITY * sum(masses)
        self.reset()

    def reset(self) -> None:
        """Return to `HOME_POSITION`, at rest, with an open hand and a stiff wrist."""
        self.digit_positions = get_digit_positions("grasp")
        angles = compute_joint_angles(HOME_POSITION, 0.0)
        self.reset_joints([*angles, 0.0, 0.0, *self.digit_positions])
        self.set_servo_target(HOME_POSITION, 0.0)
        self.set_force_limit(None, downward=False)
        self.set_digit_targets(self.digit_positions, None)
        self.update_motors()

    def reset_joints(self, positions: list[float]) -> None:
        """Set the first joints to `positions`, at rest, without simulating the move."""
        for joint, position in enumerate(positions):
            p.resetJointState(self.body_id, joint, position, 0.0, self._client)

    def set_servo_target(self, position: Vector, yaw: float) -> None:
        """Command the servos to reach a hand pose within the next timestep."""
        self._drive_joints(_SERVO_JOINTS, compute_joint_angles(position, yaw), _SERVO_TORQUES, 1.0)

    def set_force_limit(self, force: float | None, downward: bool) -> None:
        """Set the force at which the wrist yields, on its forward or its downward axis."""
        limit = force or _STIFF_FORCE
        self._compensates_gravity = downward and force is not None
        forces = [_STIFF_FORCE, limit] if downward else [limit, _STIFF_FORCE]
        self._drive_joints(_WRIST_JOINTS, [0.0, 0.0], forces, _WRIST_RETURN_RATE * self._timestep)

    def set_digit_targets(self, targets: list[float], grip_force: float | None) -> None:
        """Start moving the digits to `targets`. The two fingers share `grip_force`."""
        finger_force = grip_force / 2 if grip_force else _STIFF_FORCE
        if grip_force is None:
            # A grip's target is inside the object, so full force towards it would eject the object.
            states = p.getJointStates(self.body_id, _DIGIT_JOINTS, self._client)
            self.digit_positions = [state[0] for state in states]
        self._digit_targets = targets
        self._digit_forces = [finger_force, finger_force, _STIFF_FORCE, _STIFF_FORCE]
        self.is_shaping = True

    def update_motors(self) -> None:
        """Send the commands that must be repeated before every physics step."""
        if self._compensates_gravity:
            # The hand's weight must not count towards the force limit of a downward push.
            p.setJointMotorControl2(
                self.body_id,
                _HAND_JOINT,
                p.TORQUE_CONTROL,
                force=-self._hand_weight,
                physicsClientId=self._client,
            )
        if self.is_shaping:
            self.digit_positions = [
                _compute_next_position(position, target, speed * self._timestep)
                for position, target, speed in zip(
                    self.digit_positions, self._digit_targets, _DIGIT_SPEEDS, strict=True
                )
            ]
            self._drive_joints(_DIGIT_JOINTS, self.digit_positions, self._digit_forces, 1.0)
            self.is_shaping = self.digit_positions != self._digit_targets

    def read_hand_pose(self) -> tuple[Vector, float]:
        """Read the midpoint of the fingertips, and the hand's yaw."""
        state = p.getLinkState(self.body_id, _HAND_JOINT, 0, 1, self._client)
        (px, py, pz), (x, y, z, w) = state[0], state[1]
        position = (
            px + 2 * FINGERTIP_OFFSET * (x * z + w * y),
            py + 2 * FINGERTIP_OFFSET * (y * z - w * x),
            pz + FINGERTIP_OFFSET * (1 - 2 * (x * x + y * y)),
        )
        return position, atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    def read_wrist_deflection(self, downward: bool) -> float:
        """Read how far the wrist has yielded on its forward or its downward axis."""
        position: float = p.getJointState(self.body_id, _WRIST_JOINTS[downward], self._client)[0]
        return -position

    def read_elbow_angle(self) -> float:
        """Read the elbow angle, which increases with extension."""
        angle: float = p.getJointState(self.body_id, _ELBOW_JOINT, self._client)[0]
        return angle

    def _drive_joints(
        self, joints: list[int], targets: list[float], forces: list[float], gain: float
    ) -> None:
        p.setJointMotorControlArray(
            self.body_id,
            joints,
            p.POSITION_CONTROL,
            targets,
            forces=forces,
            positionGains=[gain] * len(joints),
            physicsClientId=self._client,
        )


def _load_urdf(client: int) -> int:
    # PyBullet resolves mesh paths only relative to the URDF file, so they are made absolute.
    mesh_directory = Path(pybullet_data.getDataPath(), "franka_panda", "meshes", "collision")
    template = Template(Path(__file__).with_name("arm.urdf").read_text(encoding="utf-8"))
    urdf = template.substitute(meshes=escape(mesh_directory.as_posix()))
    with TemporaryDirectory() as directory:
        path = Path(directory, "arm.urdf")
        path.write_text(urdf, encoding="utf-8")
        body_id: int = p.loadURDF(
            str(path),
            (0, 0, PEDESTAL_HEIGHT),
            useFixedBase=True,
            flags=p.URDF_USE_INERTIA_FROM_FILE,
            physicsClientId=client,
        )
    return body_id


def _compute_next_position(value: float, target: float, max_step: float) -> float:
    return target if abs(target - value) <= max_step else value + copysign(max_step, target - value)
