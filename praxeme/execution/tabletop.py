"""Random tabletops, and sequences of actions on them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import dist
from typing import TYPE_CHECKING

import numpy as np

from praxeme.core.actions import TargetedAction
from praxeme.core.body import Vector
from praxeme.core.domain import BASIC, Domain
from praxeme.core.sampling import sample_thing
from praxeme.core.tabletop import TABLETOP_COLOURS, Tabletop, TabletopOutcome
from praxeme.core.things import Position2D, Thing
from praxeme.execution.runner import execute_action
from praxeme.schemas import Execution
from praxeme.schemas.primitives import CARRY_ACCELERATION

if TYPE_CHECKING:
    from praxeme.world.world import World

GRID_SPACING = 0.15
"""The spacing of sampled objects, which leaves room for the hand between them."""

TRANSIT_HEIGHT = 0.17
"""The height at which the hand moves between objects."""

TARGET_TOLERANCE = 0.03
"""The maximum distance between an action's target position and its figure's centre."""

_GRID = [(0.37 + GRID_SPACING * i, GRID_SPACING * j) for i in range(3) for j in range(-2, 3)]
_JITTER = 0.005
_MIN_THING_COUNT, _MAX_THING_COUNT, _MAX_COUNT_PER_KIND = 6, 10, 6
_TRANSIT_ACCELERATION = 6.0


def sample_tabletop(rng: np.random.Generator, domain: Domain = BASIC) -> Tabletop:
    """Sample up to ten small, light objects. Skewed kind and colour frequencies create groups."""
    names = [name for name, kind in domain.kinds.items() if kind.mobility == "movable"]
    count = int(rng.integers(_MIN_THING_COUNT, _MAX_THING_COUNT + 1))
    count = min(count, _MAX_COUNT_PER_KIND * len(names))
    while True:
        kinds = rng.choice(names, count, p=rng.dirichlet([3] * len(names))).tolist()
        if max(map(kinds.count, kinds)) <= _MAX_COUNT_PER_KIND:
            break
    colour_probabilities = {kind: rng.dirichlet([0.7] * len(TABLETOP_COLOURS)) for kind in names}
    positions = rng.permutation(_GRID)[:count] + rng.uniform(-_JITTER, _JITTER, (count, 2))
    things = []
    for kind, (x, y) in zip(kinds, positions.tolist(), strict=True):
        thing = _sample_small_light_thing(rng, kind)
        colour = str(rng.choice(TABLETOP_COLOURS, p=colour_probabilities[kind]))
        things.append(replace(thing, x=x, y=y, colour=colour))
    return tuple(things)


def execute_targeted_actions(
    world: "World",
    things: Tabletop,
    targeted_actions: Sequence[TargetedAction],
    callback: Callable[[Execution | None], None] | None = None,
    domain: Domain = BASIC,
) -> TabletopOutcome:
    """Reset `world` to `things` and execute the actions in order.

    `callback` runs after every timestep, with the running schema, or with None between schemas.
    """

    def run_while(condition: Callable[[], bool]) -> None:
        while condition():
            world.step()
            if callback:
                callback(None)

    def move_hand(target: Vector, acceleration: float = _TRANSIT_ACCELERATION) -> None:
        world.start_move(target, world.yaw, acceleration)
        run_while(lambda: world.get_move_progress() < 1)

    world.reset(things)
    world.min_clearance_height = TRANSIT_HEIGHT
    figure_indices, episodes = [], []
    for count, targeted_action in enumerate(targeted_actions, 1):
        if (figure := _find_thing_at(world.locate_things(), targeted_action.position)) is None:
            continue
        action = replace(targeted_action.action, figure=figure)
        world.begin_action(world.locate_things(), figure)
        move_hand((*targeted_action.position, TRANSIT_HEIGHT))
        # The transit is not part of the episode, so the clock and the sensors are reset again.
        world.begin_action(world.locate_things(), figure, action.ground)
        episode = execute_action(world, action, callback, domain)
        episodes.append(replace(episode, sequence=tuple(targeted_actions[:count])))
        figure_indices.append(figure)
        world.set_force_limit(None)
        if world.felt.touching:
            # The figure is still in the hand, so it is set down first.
            x, y, z = world.aim
            move_hand((x, y, z - max(world.felt.displacement[2], 0)), CARRY_ACCELERATION)
            world.set_posture("grasp")
            run_while(world.is_shaping)
        move_hand((*world.aim[:2], TRANSIT_HEIGHT))
    final_things = world.locate_things()
    other_indices = set(range(len(things))) - set(figure_indices)
    distances = (
        dist(things[index].position, final_things[index].position) for index in other_indices
    )
    disturbance = round(max(distances, default=0.0), 4)
    return TabletopOutcome(tuple(figure_indices), tuple(episodes), final_things, disturbance)


def _find_thing_at(things: Tabletop, position: Position2D) -> int | None:
    candidates = ((dist(thing.position, position), index) for index, thing in enumerate(things))
    distance, index = min(candidates, default=(0.0, None))
    return index if distance <= TARGET_TOLERANCE else None


def _sample_small_light_thing(rng: np.random.Generator, kind: str) -> Thing:
    while True:
        thing = sample_thing(rng, kind)
        if not thing.is_large and thing.features["weight"] == "light":
            return thing
