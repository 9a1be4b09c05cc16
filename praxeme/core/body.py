"""The interface between X-schemas and the simulation: `Body`, and what it measures."""

from dataclasses import dataclass
from math import remainder, tau
from typing import NamedTuple, Protocol

from praxeme.core.things import Thing

Vector = tuple[float, float, float]
"""Components away from the arm, to its left, and up, in metres."""

DIRECTIONS: dict[str, Vector] = {
    "away": (1.0, 0.0, 0.0),
    "toward": (-1.0, 0.0, 0.0),
    "left": (0.0, 1.0, 0.0),
    "right": (0.0, -1.0, 0.0),
    "up": (0.0, 0.0, 1.0),
    "down": (0.0, 0.0, -1.0),
}


def shifted(point: Vector, direction: Vector, distance: float) -> Vector:
    """Compute `point + distance * direction`."""
    x, y, z = point
    dx, dy, dz = direction
    return x + dx * distance, y + dy * distance, z + dz * distance


def compute_displacement(start: Vector, end: Vector) -> Vector:
    """Compute `end - start`."""
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


def along(vector: Vector, direction: Vector) -> float:
    """Compute the component of `vector` along the unit vector `direction`."""
    return vector[0] * direction[0] + vector[1] * direction[1] + vector[2] * direction[2]


def find_main_direction(vector: Vector) -> str:
    """Find the key of `DIRECTIONS` along which `vector` has its largest component."""
    return max(DIRECTIONS, key=lambda name: along(vector, DIRECTIONS[name]))


class ArmPose(NamedTuple):
    """The measured midpoint of the fingertips, yaw of the hand and angle of the elbow."""

    position: Vector
    yaw: float
    elbow_angle: float


@dataclass
class Measurements:
    """What has been measured of one object in one action, in SI units and radians.

    Attributes:
        stroke: The hand's displacement in its first working stroke.
        stroke_rotation: The hand's rotation to the left in that stroke.
        elbow_extension: The change of the elbow angle in that stroke.
        contact_count: The number of separate contacts between the hand and the object.
        max_contact_duration: The duration of the longest of them.
        touching: Whether the hand is in contact with the object.
        peak_force: The hand's maximum total normal force on the object, averaged over 50 ms.
        supported: Whether the object was supported when the work ended, or None until it ends.
        displacement: The object's current displacement; for a button, that of its cap.
        max_distance: The maximum length of `displacement`.
        max_rise: The maximum vertical component of `displacement`.
        max_rotation: The object's maximum rotation about the vertical axis.
        tilt: The object's current angle from upright.
        max_tilt: The maximum of `tilt`.
        release_speed: The object's speed when the work ended.
    """

    stroke: Vector = (0.0, 0.0, 0.0)
    stroke_rotation: float = 0.0
    elbow_extension: float = 0.0
    contact_count: int = 0
    max_contact_duration: float = 0.0
    touching: bool = False
    peak_force: float = 0.0
    supported: bool | None = None
    displacement: Vector = (0.0, 0.0, 0.0)
    max_distance: float = 0.0
    max_rise: float = 0.0
    max_rotation: float = 0.0
    tilt: float = 0.0
    max_tilt: float = 0.0
    release_speed: float = 0.0

    def record_stroke(self, start: ArmPose, end: ArmPose) -> None:
        """Record the movement from `start` to `end` as the working stroke."""
        self.stroke = compute_displacement(start.position, end.position)
        self.stroke_rotation = remainder(end.yaw - start.yaw, tau)
        self.elbow_extension = end.elbow_angle - start.elbow_angle


class Body(Protocol):
    """An arm and the arguments of its action. Commands do not block: they act as time advances.

    Attributes:
        thing: The figure, which is the object that the hand acts on.
        felt: The measurements of the figure.
        ground: The action's reference object, if it has one.
        ground_measurements: The measurements of the ground.
    """

    thing: Thing
    felt: Measurements
    ground: Thing | None
    ground_measurements: Measurements | None

    @property
    def time(self) -> float:
        """The simulated seconds since the action began."""

    @property
    def aim(self) -> Vector:
        """The servos' target for the fingertips. The hand lags behind it when the wrist yields."""

    @property
    def yaw(self) -> float:
        """The servos' target for the hand's rotation to the left."""

    def get_contact_point(self, posture: str, direction: str) -> Vector:
        """Get the point at which the hand grips the figure, or meets it moving in `direction`."""

    def get_clearance_height(self) -> float:
        """Get a height at which the hand clears every object."""

    def start_move(self, target: Vector, yaw: float, acceleration: float) -> None:
        """Start a straight move that accelerates and decelerates at `acceleration`."""

    def get_move_progress(self) -> float:
        """Get the completed fraction of the move, which is 1 once it has ended or stalled."""

    def stop_move(self, immediately: bool = False) -> None:
        """Decelerate to rest, or stop `immediately`."""

    def set_force_limit(self, force: float | None, direction: str = "away") -> None:
        """Make the wrist yield at `force` when it pushes in `direction`. None makes it stiff."""

    def set_posture(self, posture: str) -> None:
        """Start forming `posture`, with the fingers open."""

    def close_grip(self, force: float) -> None:
        """Close the fingers on the figure with a total of `force`."""

    def is_shaping(self) -> bool:
        """Return whether the digits are still moving to their targets."""

    def has_slipped(self) -> bool:
        """Return whether the figure has slipped in the grip since the last `close_grip`."""

    def is_at_rest(self) -> bool:
        """Return whether the figure and the ground have stopped moving."""

    def begin_stroke(self) -> None:
        """Mark the start of a working stroke. Only the first stroke is measured."""

    def end_stroke(self) -> None:
        """Mark the end of a working stroke."""

    def end_work(self) -> None:
        """Mark the end of the hand's work, and measure `supported` and `release_speed`."""
