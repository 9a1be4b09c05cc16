"""The `hold` schema: keep the figure still, in a grip or under the palm."""

from praxeme.core.actions import GRIPS, create_parameter_choices
from praxeme.core.body import DIRECTIONS, shifted
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import DWELL_SECONDS, Performance
from praxeme.schemas.primitives import APPROACH_GAP, MIDWAY_FRACTION, PRESS_DEPTH, Activity

MIN_HOLD_SECONDS = 0.3
"""The time that a hold adds to its dwell."""


def hold_figure(performance: Performance) -> Activity:
    """Maintain the grip, or press the palm on the figure, for the requested duration."""
    body = performance.body
    if not performance.is_holding:
        body.set_force_limit(performance.force_limit, "down")
        target = shifted(body.aim, DIRECTIONS["up"], -APPROACH_GAP - PRESS_DEPTH)
        yield from primitives.move_hand(performance, target, primitives.CARRY_ACCELERATION)
    seconds = MIN_HOLD_SECONDS + DWELL_SECONDS[performance.action.duration]
    yield from primitives.wait_seconds(performance, MIDWAY_FRACTION * seconds)
    performance.is_midway = True
    yield from primitives.wait_seconds(performance, (1 - MIDWAY_FRACTION) * seconds)


def is_held(performance: Performance) -> bool:
    """Return whether one contact with enough force lasted to the end, without displacement."""
    measurements = performance.body.felt
    return (
        measurements.peak_force >= aims.ENOUGH * performance.force_limit
        and measurements.touching
        and measurements.contact_count == 1
        and measurements.max_contact_duration >= MIN_HOLD_SECONDS
        and measurements.max_distance < 0.01
    )


SCHEMA = XSchema(
    name="hold",
    aim="keep an object still, in a grip or under the palm",
    work=sequence(("keep hold", hold_figure)),
    ending=primitives.keep,
    achieved=is_held,
    possible=aims.is_always_possible,
    affords={"movable": create_parameter_choices(posture=(*GRIPS, "palm"))},
    has_stroke=False,
)
