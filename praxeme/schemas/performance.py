"""The state of one run of a schema, with its parameters in physical units."""

from dataclasses import dataclass, field
from math import atan2

from praxeme.core.actions import GRIPS, Action
from praxeme.core.body import DIRECTIONS, Body, Vector
from praxeme.core.features import NONE
from praxeme.core.geometry import BUTTON_TRAVEL
from praxeme.core.things import Thing

FORCES = {"low": 4.0, "medium": 12.0, "high": 36.0}
ACCELERATIONS = {"low": 0.6, "medium": 2.5, "high": 10.0}
LENGTHS = {"short": 0.05, "medium": 0.095, "long": 0.14}
ANGLES = {"short": 0.6, "medium": 1.0, "long": 1.4}
DWELL_SECONDS = {"short": 0.06, "medium": 0.42, "long": 0.7}
CYCLE_COUNTS = {"once": 1, "iterated": 3}


def resolve_posture(action: Action, thing: Thing) -> str:
    """Return the requested posture, or the palm if `thing` is too large for the requested grip."""
    return "palm" if thing.is_large and action.posture in GRIPS else action.posture


@dataclass(frozen=True)
class MotorOptions:
    """A schema's settings for the shared primitives.

    Attributes:
        approach_from_above: Whether the hand approaches from above, whatever the direction.
        run_up: Whether an open hand starts at a distance even from a movable figure.
        press_travel: The distance by which a press tries to move the figure's surface.
        limit_follows_grip: Whether tightening the grip also raises the wrist's force limit.
    """

    approach_from_above: bool = False
    run_up: bool = False
    press_travel: float = BUTTON_TRAVEL
    limit_follows_grip: bool = False


@dataclass
class Performance:
    """The state that the primitives of a running schema share.

    Attributes:
        force: The current level of force, which a slip raises.
        cycle_index: The number of times that the controller has iterated.
        stroke_cycles: The indices of the cycles in which the hand made a stroke.
        attempt_count: The number of strokes made towards this cycle's goal.
        is_holding: Whether the hand has gripped the figure and not released it.
        is_midway: Whether the work has passed the point at which `ongoing` is described.
        is_interrupted: Whether the controller has been asked to suspend.
    """

    action: Action
    body: Body
    options: MotorOptions = field(default_factory=MotorOptions)
    posture: str = field(init=False)
    force: str = field(init=False)
    cycle_index: int = 0
    stroke_cycles: set[int] = field(default_factory=set)
    attempt_count: int = 0
    is_holding: bool = False
    is_midway: bool = False
    is_interrupted: bool = False

    def __post_init__(self) -> None:
        self.posture = resolve_posture(self.action, self.body.thing)
        self.force = self.action.force

    @property
    def force_limit(self) -> float:
        """The limit on push and grip force, in newtons."""
        return FORCES[self.force]

    @property
    def acceleration(self) -> float:
        """The working stroke's acceleration, in m/s²."""
        return ACCELERATIONS[self.action.acceleration]

    @property
    def length(self) -> float:
        """The working stroke's length, in metres."""
        return LENGTHS[self.action.duration]

    @property
    def heading(self) -> Vector:
        """The working stroke's direction, as a unit vector."""
        return DIRECTIONS[self.action.direction]

    @property
    def approach_direction(self) -> str:
        """The direction from the hand to the figure: that of a horizontal stroke, or else down."""
        direction = self.action.direction
        return (
            "down" if direction in (NONE, "up") or self.options.approach_from_above else direction
        )

    @property
    def approach_yaw(self) -> float:
        """The hand's yaw when it meets the figure."""
        x, y, _ = DIRECTIONS[self.approach_direction]
        return atan2(y, x)

    @property
    def motor_features(self) -> dict[str, str]:
        """The parameter values that the schema actually ran with."""
        return {
            "schema": self.action.schema,
            "posture": self.posture,
            "force": self.force,
            "acceleration": self.action.acceleration,
            "duration": self.action.duration,
            "repetition": "iterated" if len(self.stroke_cycles) > 1 else "once",
        }
