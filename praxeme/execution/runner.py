"""Runs one action in the world, and records it as an episode."""

from collections.abc import Callable, Sequence
from math import hypot
from typing import TYPE_CHECKING

from praxeme.core.actions import Action, fill_default_parameters, is_applicable
from praxeme.core.body import Body
from praxeme.core.domain import BASIC, Domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import ActionRecord
from praxeme.core.things import Thing
from praxeme.core.threads import cache_per_thread
from praxeme.schemas import Execution, find_schema
from praxeme.schemas.performance import Performance

if TYPE_CHECKING:
    from praxeme.world.world import World

TIMEOUT_SECONDS = 12.0
"""The simulated time after which an unfinished schema is interrupted."""

_MIN_SETTLE_SECONDS, _MAX_SETTLE_SECONDS = 0.08, 0.7

StepCallback = Callable[[Execution], None]


@cache_per_thread
def get_thread_world() -> "World":
    """Get this thread's world. Building a world takes far longer than resetting one."""
    from praxeme.world.world import World

    return World()


def prepare_trial(
    thing: Thing | Sequence[Thing], action: Action, domain: Domain = BASIC
) -> tuple[tuple[Thing, ...], Action]:
    """Validate a user's arguments, and return the objects and the action with its defaults."""
    things = tuple(thing) if isinstance(thing, list | tuple) else (thing,)
    if not things or not all(isinstance(item, Thing) for item in things):
        raise InputError(
            f"Expected thing to be a Thing, such as Thing('cube'), or a list; got {thing!r}."
        )
    if not isinstance(action, Action):
        raise InputError(
            f"Expected action to be an Action, such as Action('lift'); got {action!r}."
        )
    for item in things:
        if item.kind not in domain.kinds:
            raise InputError(
                f"The domain {domain.name!r} has no kind {item.kind!r}. Pass a domain that has it."
            )
    indices = range(len(things))
    if action.figure not in indices or action.ground not in {None, *indices} - {action.figure}:
        raise InputError(
            f"Expected figure and ground to be distinct indices below {len(things)}; "
            f"got figure={action.figure!r}, ground={action.ground!r}."
        )
    return things, fill_default_parameters(action, things[action.figure].kind)


def run_episode(
    world: "World",
    things: Thing | Sequence[Thing],
    action: Action,
    callback: StepCallback | None = None,
    domain: Domain = BASIC,
) -> Episode:
    """Reset `world` to `things` and execute `action`. `callback` runs after every timestep."""
    world.reset([things] if isinstance(things, Thing) else things)
    if pair := world.find_overlapping_pair():
        first, second = (world.things[index] for index in pair)
        raise InputError(f"{first} and {second} overlap. Change the x or y of one.")
    world.begin_action(world.things, action.figure, action.ground)
    return execute_action(world, action, callback, domain)


def execute_action(
    world: "World", action: Action, callback: StepCallback | None = None, domain: Domain = BASIC
) -> Episode:
    """Execute `action` from the current state, on the arguments that `begin_action` bound."""
    execution = Execution(find_schema(action.schema), action, world)
    performance = execution.performance

    def run_while(condition: Callable[[], bool]) -> None:
        while condition():
            execution.advance_primitives()
            world.step()
            if callback:
                callback(execution)

    def is_working() -> bool:
        return execution.phase == "ongoing" and world.time < TIMEOUT_SECONDS

    run_while(lambda: is_working() and not performance.is_midway)
    midway_phase = execution.phase
    if action.phase != "interrupted":
        run_while(is_working)
    if execution.phase != "done":
        execution.suspend_schema()
    end_time = world.time
    run_while(lambda: not has_settled(world, end_time))
    achieved = execution.phase == "done" and is_aim_achieved(performance)
    phase = midway_phase if action.phase == "ongoing" else execution.phase
    return build_episode(performance, phase, achieved, world.things, domain)


def is_aim_achieved(performance: Performance) -> bool:
    """Return whether the schema applies to the figure and its success criterion is met."""
    schema = find_schema(performance.action.schema)
    return is_applicable(schema.name, performance.body.thing.kind) and schema.achieved(performance)


def has_settled(body: Body, end_time: float) -> bool:
    """Return whether the objects have been observed long enough after work ended at `end_time`."""
    return body.time >= end_time + _MIN_SETTLE_SECONDS and (
        body.time >= end_time + _MAX_SETTLE_SECONDS or body.is_at_rest()
    )


def build_episode(
    performance: Performance,
    phase: str,
    achieved: bool,
    things: tuple[Thing, ...] = (),
    domain: Domain = BASIC,
) -> Episode:
    """Measure every feature of `domain` on a finished performance."""
    body = performance.body
    controller_state = performance.motor_features | {"phase": phase}
    record = ActionRecord(
        body.thing, body.ground, body.felt, body.ground_measurements, controller_state
    )
    return Episode(
        performance.action,
        domain.measure_features(record, domain.features),
        achieved,
        peak_force=round(body.felt.peak_force, 3),
        distance=round(hypot(*body.felt.displacement), 4),
        seconds=round(body.time, 4),
        things=things,
    )
