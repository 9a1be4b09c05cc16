"""The hand's four postures, and the point at which each contacts an object.

A grasp uses both flat pads, a pinch the two round fingertips, the palm one broad face, and the
index a narrow rod.
"""

from praxeme.core.actions import GRIPS
from praxeme.core.body import DIRECTIONS, Vector, shifted
from praxeme.core.things import Thing

OPEN_FINGER_POSITION = 0.045
"""Each finger's distance from the hand's axis when open."""

DIGIT_PROTRUSION = 0.025
"""The distance that the extended palm or index reaches below the fingertips."""

_EXTENDED_POSITION = 0.1
_FRONT_OFFSETS = {"palm": 0.028, "index": 0.027}
_INDEX_OFFSET, _INDEX_RADIUS = 0.02, 0.007
_TABLE_CLEARANCE = 0.009
_GRASP_DEPTH, _PINCH_DEPTH = 0.062, 0.011


def get_digit_positions(posture: str) -> list[float]:
    """Get the joint positions of the two fingers, the palm and the index in `posture`."""
    extensions = (_EXTENDED_POSITION * (posture == digit) for digit in ("palm", "index"))
    return [OPEN_FINGER_POSITION, OPEN_FINGER_POSITION, *extensions]


def get_grip_width(thing: Thing, posture: str) -> float:
    """Get the width of `thing` where the fingers close on it."""
    return (thing.geometry.pinch_width or thing.width) if posture == "pinch" else thing.width


def classify_grip(thing: Thing, centre: Vector, height: float) -> str:
    """Classify fingers that close at `height` as a grasp or a pinch."""
    return min(
        GRIPS, key=lambda grip: abs(compute_contact_point(thing, centre, grip, "down")[2] - height)
    )


def compute_contact_point(thing: Thing, centre: Vector, posture: str, direction: str) -> Vector:
    """Compute the fingertips' midpoint at which the hand grips `thing`, or first touches it."""
    (x, y, z), geometry = centre, thing.geometry
    if posture in GRIPS:
        return x, y, _get_grip_height(thing, posture) + max(z - geometry.centre_height, 0.0)
    if direction == "down":
        return x - _INDEX_OFFSET * (posture == "index"), y, geometry.height + DIGIT_PROTRUSION
    # A low push does not tip a tall object, but the narrow index must meet a ball at its equator.
    push_height = geometry.push_height or _TABLE_CLEARANCE
    if thing.definition.can_roll and posture == "index":
        push_height = geometry.centre_height - _INDEX_RADIUS
    offset = thing.width / 2 + _FRONT_OFFSETS[posture]
    return shifted((x, y, push_height + DIGIT_PROTRUSION), DIRECTIONS[direction], -offset)


def _get_grip_height(thing: Thing, posture: str) -> float:
    if posture == "grasp":
        return max(_TABLE_CLEARANCE, thing.height - _GRASP_DEPTH)
    return thing.geometry.pinch_height or thing.height - _PINCH_DEPTH
