"""The `rotate` schema: turn the figure about its vertical axis."""

from praxeme.core.actions import GRIPS, create_parameter_choices
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import ANGLES, MotorOptions, Performance
from praxeme.schemas.primitives import Activity


def rotate_hand(performance: Performance) -> Activity:
    """Rotate the hand in even cycles, and rotate it back in odd ones."""
    angle = ANGLES[performance.action.duration] * performance.heading[1]
    yaw = angle if performance.cycle_index % 2 == 0 else 0.0
    yield from primitives.stroke(performance, performance.body.aim, yaw)


def is_rotated(performance: Performance) -> bool:
    """Return whether the figure rotated far enough."""
    return performance.body.felt.max_rotation >= aims.ENOUGH * ANGLES[performance.action.duration]


SCHEMA = XSchema(
    name="rotate",
    aim="rotate an object about its vertical axis",
    work=sequence(("turn", rotate_hand)),
    ending=primitives.release_figure,
    achieved=is_rotated,
    possible=aims.can_grip,
    affords={
        "movable": create_parameter_choices(
            "acceleration", "repetition", posture=GRIPS, direction=("left", "right")
        )
    },
    options=MotorOptions(approach_from_above=True),
)
