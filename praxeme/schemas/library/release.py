"""The `release` schema: pick the figure up, and release it on the table or in the air."""

from praxeme.core.actions import GRIPS, create_parameter_choices
from praxeme.core.body import DIRECTIONS, shifted
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import Performance
from praxeme.schemas.primitives import Activity

RAISE_MARGIN = 0.02
"""The distance by which the figure is raised beyond the stroke's length."""


def raise_figure(performance: Performance) -> Activity:
    """Raise the figure far enough for a downward stroke."""
    yield from primitives.pick_up(performance, performance.length + RAISE_MARGIN)


def lower_figure(performance: Performance) -> Activity:
    """Lower the figure onto the table if it is to be supported, or else a third of the way."""
    body = performance.body
    height = max(body.felt.displacement[2], 0.0)
    distance = height if performance.action.supported == "yes" else height / 3
    yield from primitives.stroke(
        performance, shifted(body.aim, DIRECTIONS["up"], -distance), body.yaw
    )


def is_released(performance: Performance) -> bool:
    """Return whether the figure was raised, released as requested, and is back on the table."""
    measurements = performance.body.felt
    return (
        measurements.max_rise >= aims.ENOUGH * performance.length
        and measurements.supported == (performance.action.supported == "yes")
        and measurements.displacement[2] < 0.02
    )


SCHEMA = XSchema(
    name="release",
    aim="pick an object up, and release it on the table or in the air",
    work=sequence(("raise", raise_figure), ("lower", lower_figure)),
    ending=primitives.release_figure,
    achieved=is_released,
    possible=aims.can_grip,
    affords={"movable": create_parameter_choices("acceleration", "supported", posture=GRIPS)},
    expected_features={"direction": "down"},
)
