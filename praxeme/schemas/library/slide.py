"""The `slide` schema: move the figure along the table, or push against a fixed one."""

from praxeme.core.actions import GRIPS, OPEN_HAND_POSTURES, Action, create_parameter_choices
from praxeme.core.things import GRAVITY, Thing
from praxeme.schemas import XSchema, aims, primitives
from praxeme.schemas.performance import FORCES, MotorOptions, resolve_posture
from praxeme.schemas.subnets import GOAL_LOOP


def can_slide(action: Action, thing: Thing) -> bool:
    """Return whether a push overcomes friction. A grip that slips is tightened until it does."""
    if thing.definition.can_roll or thing.is_fixed or resolve_posture(action, thing) in GRIPS:
        return True
    return FORCES[action.force] >= aims.FORCE_MARGIN * thing.friction * thing.mass * GRAVITY


SCHEMA = XSchema(
    name="slide",
    aim="move an object along the table, or push against a wall",
    work=GOAL_LOOP,
    ending=primitives.release_figure,
    achieved=aims.has_reached_goal,
    possible=can_slide,
    affords={
        "movable": create_parameter_choices(
            "posture", "acceleration", "repetition", direction=("away", "toward", "left", "right")
        ),
        "fixed": create_parameter_choices(
            "acceleration", "repetition", posture=OPEN_HAND_POSTURES, direction=("away",)
        ),
    },
    options=MotorOptions(limit_follows_grip=True),
)
