"""An X-schema for the extension tests: pick the figure up and move it sideways."""

from praxeme.core.actions import GRIPS, create_parameter_choices
from praxeme.core.body import shifted
from praxeme.schemas import XSchema, aims, primitives, sequence


def move_sideways(performance):
    target = shifted(performance.body.aim, performance.heading, performance.length)
    yield from primitives.stroke(performance, target, performance.body.yaw)


def is_carried(performance):
    return aims.has_reached_goal(performance) and not performance.body.felt.supported


CARRY = XSchema(
    name="carry",
    aim="move an object through the air",
    work=sequence(("pick up", primitives.pick_up), ("move sideways", move_sideways)),
    ending=primitives.keep,
    achieved=is_carried,
    possible=aims.can_carry,
    affords={
        "movable": create_parameter_choices(
            "acceleration", posture=GRIPS, direction=("left", "right")
        )
    },
    expected_features={"supported": "no"},
)
