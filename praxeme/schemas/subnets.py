"""Reusable subnets for the `work` of an X-schema."""

from itertools import pairwise

from praxeme.schemas import primitives
from praxeme.schemas.primitives import Primitive, negate_predicate, wait_until
from praxeme.schemas.xschema import Step

_PREPARED, _APPLIED = ("prepared",) * 2, ("applied",) * 2
_SHORT_OF_GOAL = ("moved", "not at goal")

GOAL_LOOP = (
    Step("apply hand", _PREPARED, (*_APPLIED, "not at goal"), primitives.apply_hand_unless_at_goal),
    Step("notice goal", ("not at goal",), ("at goal",), wait_until(primitives.is_at_goal)),
    Step("move arm", _APPLIED, ("moved",), primitives.move_figure_to_goal, inhibitors=("at goal",)),
    Step("stop", (*_APPLIED, "at goal"), ("worked",), primitives.stop_stroke),
    Step("arrive", ("moved", "at goal"), ("worked",)),
    Step("try again", _SHORT_OF_GOAL, _PREPARED, wait_until(primitives.should_retry)),
    Step(
        "give up",
        _SHORT_OF_GOAL,
        ("worked",),
        wait_until(negate_predicate(primitives.should_retry)),
    ),
)
"""Applies the hand and moves the arm until the figure is at its goal, with retries."""


def sequence(*steps: tuple[str, Primitive]) -> tuple[Step, ...]:
    """Create a subnet that applies the hand and then runs each named primitive in order."""
    places = [("applied",), *((f"after {name}",) for name, _ in steps[:-1]), ("worked",)]
    return (
        Step("apply hand", _PREPARED, places[0], primitives.apply_hand),
        *(
            Step(name, inputs, outputs, primitive)
            for (name, primitive), (inputs, outputs) in zip(steps, pairwise(places), strict=True)
        ),
    )
