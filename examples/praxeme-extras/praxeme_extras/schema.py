"""A ninth X-schema, composed of Praxeme's motor primitives."""

from praxeme.core.actions import GRIPS, MOVABLE
from praxeme.core.body import along, shifted
from praxeme.core.features import FEATURES
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import Performance
from praxeme.schemas.primitives import Activity


def oscillate_hand(performance: Performance) -> Activity:
    """Move the hand to the side and back, twice."""
    start = performance.body.aim
    side = shifted(start, performance.heading, performance.length / 2)
    for target in (side, start, side, start):
        yield from primitives.stroke(performance, target, performance.body.yaw)


def is_shaken(performance: Performance) -> bool:
    """Return whether the stroke was long enough and the object is still held in the air."""
    measurements = performance.body.felt
    is_long_enough = (
        along(measurements.stroke, performance.heading) >= aims.ENOUGH * performance.length / 2
    )
    return is_long_enough and measurements.touching and not measurements.supported


_PARAMETERS = {
    "posture": GRIPS,
    "direction": ("left", "right"),
    **{name: FEATURES[name].values for name in ("force", "acceleration", "duration", "phase")},
}

SHAKE = XSchema(
    name="shake",
    aim="pick an object up and move it from side to side",
    work=sequence(("pick up", primitives.pick_up), ("to and fro", oscillate_hand)),
    ending=primitives.keep,
    achieved=is_shaken,
    possible=aims.can_carry,
    affords=dict.fromkeys(MOVABLE, _PARAMETERS),
)
