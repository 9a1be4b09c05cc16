"""The motor primitives and conditions that schemas share.

A primitive is a generator that commands the body and yields once for each timestep that it waits.
Where schemas need different behaviour, they select it through `MotorOptions`.
"""

from collections.abc import Callable, Iterator
from math import dist, radians

from praxeme.core.actions import GRIPS
from praxeme.core.body import DIRECTIONS, Vector, along, compute_displacement, shifted
from praxeme.core.features import FEATURES
from praxeme.schemas.performance import CYCLE_COUNTS, DWELL_SECONDS, Performance

Activity = Iterator[None]
Primitive = Callable[[Performance], Activity]
Predicate = Callable[[Performance], bool]

MAX_ATTEMPT_COUNT = 3
FINAL_WAIT_SECONDS = 0.1
"""The wait at the end of work that leaves the figure in the hand."""

MIDWAY_FRACTION = 0.4
"""The fraction of the work after which an action is described as ongoing, or is interrupted."""

TRANSIT_ACCELERATION, CARRY_ACCELERATION = 8.0, 2.0
APPROACH_GAP, PRESS_DEPTH = 0.006, 0.005

_RUN_UP_DISTANCE = 0.025
_GOAL_FRACTION = 0.85


def wait_until(predicate: Predicate, primitive: Primitive | None = None) -> Primitive:
    """Create a primitive that waits until `predicate` is true, and then runs `primitive`."""

    def run_primitive(performance: Performance) -> Activity:
        while not predicate(performance):
            yield
        if primitive:
            yield from primitive(performance)

    return run_primitive


def negate_predicate(predicate: Predicate) -> Predicate:
    """Create the logical negation of `predicate`."""
    return lambda performance: not predicate(performance)


def wait_seconds(performance: Performance, seconds: float) -> Activity:
    """Wait for `seconds` of simulated time."""
    end_time = performance.body.time + seconds - 1e-9
    while performance.body.time < end_time:
        yield


def move_hand(
    performance: Performance, target: Vector, acceleration: float = TRANSIT_ACCELERATION
) -> Activity:
    """Move the hand to `target`, at the approach yaw."""
    performance.body.start_move(target, performance.approach_yaw, acceleration)
    yield from _wait_for_progress(performance)


def stroke(performance: Performance, target: Vector, yaw: float, fraction: float = 1.0) -> Activity:
    """Make `fraction` of a working stroke to `target`, at the action's acceleration."""
    body = performance.body
    performance.stroke_cycles.add(performance.cycle_index)
    body.begin_stroke()
    body.start_move(target, yaw, performance.acceleration)
    yield from _wait_for_progress(performance, MIDWAY_FRACTION * fraction)
    performance.is_midway = True
    yield from _wait_for_progress(performance, fraction)
    body.end_stroke()


def reach_figure(performance: Performance) -> Activity:
    """Move the hand above the start of its stroke; for a fixed figure, to the start itself."""
    x, y, z = _compute_start_point(performance)
    height = z if performance.body.thing.is_fixed else _compute_transit_height(performance, z)
    yield from move_hand(performance, (x, y, height))


def preshape_hand(performance: Performance) -> Activity:
    """Form the posture, with the fingers open."""
    performance.is_holding = False
    performance.body.set_posture(performance.posture)
    while performance.body.is_shaping():
        yield


def apply_hand(performance: Performance) -> Activity:
    """Grip the figure, or move the open hand to the start of its stroke."""
    body = performance.body
    if performance.is_holding and body.felt.touching:
        return
    if performance.is_holding:
        yield from preshape_hand(performance)
    if _needs_detour(performance):
        yield from retract_hand(performance)
        height = _compute_transit_height(performance, body.aim[2])
        yield from move_hand(performance, (*body.aim[:2], height))
        yield from reach_figure(performance)
    yield from move_hand(performance, _compute_start_point(performance))
    if performance.posture in GRIPS:
        body.close_grip(performance.force_limit)
        while body.is_shaping():
            yield
        yield from wait_seconds(performance, 0.03)
        # Closing shifts the figure in the fingers, so the slip reference is taken again.
        body.close_grip(performance.force_limit)
        performance.is_holding = True


def is_slipping(performance: Performance) -> bool:
    """Return whether the figure slips in a grip that is below the highest force."""
    return performance.is_holding and performance.force != "high" and performance.body.has_slipped()


def tighten_grip(performance: Performance) -> Activity:
    """Raise the force by one level."""
    levels = FEATURES["force"].values
    performance.force = levels[levels.index(performance.force) + 1]
    performance.body.close_grip(performance.force_limit)
    if performance.options.limit_follows_grip:
        performance.body.set_force_limit(performance.force_limit)
    yield from ()


def compute_goal_distance(performance: Performance) -> float:
    """Compute the figure's target displacement after this cycle. Iterated strokes are halved."""
    is_single = performance.action.repetition == "once"
    return performance.length * (1 if is_single else (performance.cycle_index + 1) / 2)


def is_at_goal(performance: Performance) -> bool:
    """Return whether the figure is near its goal or, if it cannot move, has been pushed."""
    if not performance.body.thing.is_movable:
        return performance.attempt_count > 0
    return _compute_remaining_distance(performance) <= (1 - _GOAL_FRACTION) * performance.length / 2


def should_retry(performance: Performance) -> bool:
    """Return whether attempts remain, the figure has moved, and it has not tipped over."""
    body = performance.body
    return (
        performance.attempt_count < MAX_ATTEMPT_COUNT
        and body.felt.max_distance > 0.004
        and (body.felt.tilt < radians(30) or body.thing.definition.can_roll)
    )


def apply_hand_unless_at_goal(performance: Performance) -> Activity:
    """Apply the hand, unless the figure has already reached its goal."""
    if not is_at_goal(performance):
        yield from apply_hand(performance)


def move_figure_to_goal(performance: Performance) -> Activity:
    """Make a stroke that is long enough to move the figure to its goal."""
    body, heading = performance.body, performance.heading
    if not body.thing.is_movable:
        yield from press_figure(performance)
    else:
        if performance.action.direction != "up":
            body.set_force_limit(performance.force_limit)
        distance = _compute_remaining_distance(performance) + APPROACH_GAP
        if not performance.is_holding and performance.approach_direction != "down":
            offset = compute_displacement(body.aim, _get_contact_point(performance))
            distance += along(offset, heading) - APPROACH_GAP
        yield from stroke(performance, shifted(body.aim, heading, distance), body.yaw)
    performance.attempt_count += 1


def stop_stroke(performance: Performance) -> Activity:
    """Decelerate the stroke to rest."""
    performance.body.stop_move()
    yield from _wait_for_progress(performance)
    performance.body.end_stroke()


def press_figure(performance: Performance) -> Activity:
    """Push into the figure, up to the force limit, and dwell there."""
    body = performance.body
    body.set_force_limit(performance.force_limit, performance.approach_direction)
    depth = PRESS_DEPTH + performance.options.press_travel
    target = shifted(body.aim, performance.heading, _RUN_UP_DISTANCE + depth)
    yield from stroke(performance, target, body.yaw)
    yield from wait_seconds(performance, DWELL_SECONDS[performance.action.duration])


def pick_up(performance: Performance, height: float = 0.04) -> Activity:
    """Raise the gripped figure by `height`, at `CARRY_ACCELERATION`."""
    target = shifted(performance.body.aim, DIRECTIONS["up"], height)
    yield from move_hand(performance, target, CARRY_ACCELERATION)


def retract_hand(performance: Performance) -> Activity:
    """Move the open hand back along its approach direction."""
    approach = DIRECTIONS[performance.approach_direction]
    yield from move_hand(performance, shifted(performance.body.aim, approach, -0.03))


def keep(performance: Performance) -> Activity:
    """End the work with the figure still in the hand."""
    yield from wait_seconds(performance, FINAL_WAIT_SECONDS)
    performance.body.end_work()


def release_figure(performance: Performance) -> Activity:
    """End the work, and open the fingers or retract the open hand."""
    performance.body.end_work()
    yield from (preshape_hand if performance.is_holding else retract_hand)(performance)


def has_next_cycle(performance: Performance) -> bool:
    """Return whether the requested repetition calls for another cycle."""
    return performance.cycle_index + 1 < CYCLE_COUNTS[performance.action.repetition]


def start_next_cycle(performance: Performance) -> Activity:
    """Pause, and then reset the state of the cycle."""
    yield from wait_seconds(performance, 0.03)
    performance.cycle_index += 1
    performance.attempt_count = 0


def _wait_for_progress(performance: Performance, fraction: float = 1.0) -> Activity:
    while performance.body.get_move_progress() < fraction:
        yield


def _compute_remaining_distance(performance: Performance) -> float:
    distance = along(performance.body.felt.displacement, performance.heading)
    return compute_goal_distance(performance) - distance


def _get_contact_point(performance: Performance) -> Vector:
    return performance.body.get_contact_point(performance.posture, performance.approach_direction)


def _compute_start_point(performance: Performance) -> Vector:
    contact_point = _get_contact_point(performance)
    if performance.posture in GRIPS:
        return contact_point
    needs_run_up = performance.options.run_up or not performance.body.thing.is_movable
    gap = _RUN_UP_DISTANCE if needs_run_up else APPROACH_GAP
    return shifted(contact_point, DIRECTIONS[performance.approach_direction], -gap)


def _compute_transit_height(performance: Performance, height: float) -> float:
    if performance.approach_direction == "down" and performance.posture not in GRIPS:
        return height
    return max(height, performance.body.get_clearance_height())


def _needs_detour(performance: Performance) -> bool:
    """Return whether, after a stroke, the figure is beside or behind the lowered hand."""
    if not performance.stroke_cycles or not performance.body.thing.is_movable:
        return False
    start, aim = _compute_start_point(performance), performance.body.aim
    heading = DIRECTIONS[performance.approach_direction]
    forward_offset = along(compute_displacement(aim, start), heading)
    lateral_offset = dist(shifted(aim, heading, forward_offset), start)
    return lateral_offset > 0.015 or forward_offset < -0.045
