"""The `depress` schema: press a spring-loaded figure down."""

from praxeme.core.actions import OPEN_HAND_POSTURES, create_parameter_choices
from praxeme.core.geometry import BUTTON_TRAVEL
from praxeme.schemas import XSchema, aims, primitives, sequence
from praxeme.schemas.performance import MotorOptions, Performance


def is_depressed(performance: Performance) -> bool:
    """Return whether the figure was touched in every cycle and went down far enough."""
    is_deep_enough = performance.body.felt.max_distance >= aims.ENOUGH * BUTTON_TRAVEL
    return aims.has_touched_each_cycle(performance) and is_deep_enough


SCHEMA = XSchema(
    name="depress",
    aim="press a button down",
    work=sequence(("press down", primitives.press_figure)),
    ending=primitives.release_figure,
    achieved=is_depressed,
    possible=aims.is_always_possible,
    grips=False,
    affords={
        "depressible": create_parameter_choices(
            "acceleration", "repetition", posture=OPEN_HAND_POSTURES, direction=("down",)
        )
    },
    options=MotorOptions(run_up=True),
)
