"""The `touch` schema: make contact with the open hand, without trying to move the figure."""

from praxeme.core.actions import OPEN_HAND_POSTURES, Action, create_parameter_choices
from praxeme.core.things import Thing
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import MotorOptions

_DIRECTIONS_BY_MOBILITY = {
    "movable": ("down", "away"),
    "depressible": ("down",),
    "fixed": ("away",),
}


def can_touch(action: Action, thing: Thing) -> bool:
    """Return False for repeated touches from the side if `thing` rolls away after the first."""
    is_repeated_from_side = (action.direction, action.repetition) == ("away", "iterated")
    return not (thing.definition.can_roll and is_repeated_from_side)


SCHEMA = XSchema(
    name="touch",
    aim="touch an object with the open hand",
    work=sequence(("make contact", primitives.press_figure)),
    ending=primitives.release_figure,
    achieved=aims.has_touched_each_cycle,
    possible=can_touch,
    grips=False,
    affords={
        mobility: create_parameter_choices(
            "acceleration", "repetition", posture=OPEN_HAND_POSTURES, direction=directions
        )
        for mobility, directions in _DIRECTIONS_BY_MOBILITY.items()
    },
    options=MotorOptions(run_up=True, press_travel=0.0),
)
