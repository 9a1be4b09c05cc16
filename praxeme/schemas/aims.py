"""Success criteria and feasibility rules that several schemas share."""

from praxeme.core.actions import Action
from praxeme.core.body import along
from praxeme.core.things import GRAVITY, PAD_FRICTION, Thing
from praxeme.schemas.performance import ACCELERATIONS, FORCES, Performance
from praxeme.schemas.primitives import compute_goal_distance

ENOUGH = 0.7
"""The fraction of a requested distance, angle, speed or force that counts as reaching it."""

FORCE_MARGIN = 1.1
"""The factor by which a force must exceed its load for an aim to count as possible."""


def has_reached_goal(performance: Performance) -> bool:
    """Return whether the figure moved far enough or, if it cannot move, was pushed hard enough."""
    measurements = performance.body.felt
    if not performance.body.thing.is_movable:
        return measurements.peak_force >= ENOUGH * performance.force_limit
    distance = along(measurements.displacement, performance.heading)
    return distance >= ENOUGH * compute_goal_distance(performance)


def has_touched_each_cycle(performance: Performance) -> bool:
    """Return whether the hand made at least one contact for each cycle."""
    return performance.body.felt.contact_count > performance.cycle_index


def is_always_possible(action: Action, thing: Thing) -> bool:
    """Return True: the feasibility rule of a schema without preconditions."""
    return True


def can_grip(action: Action, thing: Thing) -> bool:
    """Return whether `thing` fits between the fingers."""
    return not thing.is_large


def can_carry(action: Action, thing: Thing) -> bool:
    """Return whether `thing` fits, and friction at the highest grip force can accelerate it."""
    load = thing.mass * (GRAVITY + ACCELERATIONS[action.acceleration])
    return (
        not thing.is_large and FORCES["high"] * PAD_FRICTION * thing.friction >= FORCE_MARGIN * load
    )
