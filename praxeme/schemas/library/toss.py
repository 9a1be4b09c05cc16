"""The `toss` schema: pick the figure up, and release it at the peak speed of a swing."""

from math import cos, radians, sin, sqrt

from praxeme.core.actions import GRIPS, create_parameter_choices
from praxeme.core.body import along, shifted
from praxeme.core.control import MAX_SPEED
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import Performance
from praxeme.schemas.primitives import Activity

SWING_FRACTION = 0.75
"""The fraction of the stroke's length over which the swing accelerates."""

_ELEVATION = radians(30)


def swing_figure(performance: Performance) -> Activity:
    """Swing forward and upward, until the moment of peak speed."""
    x, y, _ = performance.heading
    heading = (x * cos(_ELEVATION), y * cos(_ELEVATION), sin(_ELEVATION))
    target = shifted(performance.body.aim, heading, 2 * SWING_FRACTION * performance.length)
    yield from primitives.stroke(performance, target, performance.body.yaw, fraction=0.5)


def is_tossed(performance: Performance) -> bool:
    """Return whether the figure was released in the air, near peak speed, and went far enough."""
    measurements = performance.body.felt
    swing_length = SWING_FRACTION * performance.length
    peak_speed = min(sqrt(2 * performance.acceleration * swing_length), MAX_SPEED)
    return (
        measurements.release_speed >= aims.ENOUGH * peak_speed
        and not measurements.supported
        and along(measurements.displacement, performance.heading) >= aims.ENOUGH * swing_length
    )


SCHEMA = XSchema(
    name="toss",
    aim="pick an object up, and release it during a swing",
    work=sequence(("pick up", primitives.pick_up), ("swing", swing_figure)),
    ending=primitives.release_figure,
    achieved=is_tossed,
    possible=aims.can_carry,
    affords={
        "movable": create_parameter_choices(
            "acceleration", posture=GRIPS, direction=("away", "left", "right")
        )
    },
    expected_features={"supported": "no"},
)
