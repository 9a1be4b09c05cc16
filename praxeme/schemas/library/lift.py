"""The `lift` schema: raise the figure and keep it in the hand."""

from praxeme.core.actions import GRIPS, create_parameter_choices
from praxeme.schemas import XSchema, aims, primitives
from praxeme.schemas.performance import Performance
from praxeme.schemas.subnets import GOAL_LOOP


def is_lifted(performance: Performance) -> bool:
    """Return whether the figure is high enough and still in the hand."""
    return aims.has_reached_goal(performance) and performance.body.felt.touching


SCHEMA = XSchema(
    name="lift",
    aim="raise an object and hold it",
    work=GOAL_LOOP,
    ending=primitives.keep,
    achieved=is_lifted,
    possible=aims.can_carry,
    affords={"movable": create_parameter_choices("acceleration", posture=GRIPS, direction=("up",))},
    expected_features={"supported": "no"},
)
