"""Action recognition: classifies any policy's trajectory as an action of the domain `basic`.

Its inputs are the trajectory and the figure. It has no access to the command or to an expert.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import hypot, log, radians

from praxeme.core.actions import OPEN_HAND_POSTURES, Action, get_parameter_choices
from praxeme.core.body import DIRECTIONS, along, compute_displacement
from praxeme.core.control import CONTROL_PERIOD, REST_SPEED
from praxeme.core.episode import Episode
from praxeme.core.features import NONE, ActionRecord, measure_direction, measure_support
from praxeme.core.things import Thing
from praxeme.execution.movements import Movement, Trajectory, find_strokes, segment_trajectory
from praxeme.execution.runner import build_episode, is_aim_achieved
from praxeme.schemas.library.hold import MIN_HOLD_SECONDS
from praxeme.schemas.library.release import RAISE_MARGIN
from praxeme.schemas.library.toss import SWING_FRACTION
from praxeme.schemas.performance import (
    ACCELERATIONS,
    ANGLES,
    CYCLE_COUNTS,
    DWELL_SECONDS,
    FORCES,
    LENGTHS,
    Performance,
)
from praxeme.schemas.primitives import FINAL_WAIT_SECONDS
from praxeme.world.controlled_world import ControlledWorld
from praxeme.world.hand import compute_contact_point

_MIN_RISE, _MIN_LENGTH, _MIN_ROTATION = 0.02, 0.015, radians(15)
_MIN_TOSS_SPEED = 0.08
"""The horizontal speed at release, in m/s, above which the action is a toss."""

_MIN_REPEAT_LENGTH_RATIO = 0.4

_MIN_PRESS_DEPTH = 0.0075
"""The travel past the figure's surface that distinguishes a press from a touch."""

_MAX_FORCE_OVERSHOOT = 3.0
"""The wrist yields only forward and down, so the measured force, divided by this, also counts."""


@dataclass(frozen=True)
class _Classification:
    """A schema, its working strokes, and the quantity from which `duration` is read.

    Attributes:
        extent: A length, an angle or a dwell time.
        duration_scale: The extent that corresponds to each value of `duration`.
    """

    schema: str
    strokes: Sequence[Movement]
    extent: float
    duration_scale: Mapping[str, float]


def recognise_action(world: ControlledWorld) -> Episode | None:
    """Classify the trajectory since the reset. Return None if the hand never touched the figure."""
    trajectory, thing, measurements = world.trajectory, world.thing, world.felt
    contact_indices = [index for index, sample in enumerate(trajectory) if sample.had_contact]
    if not contact_indices:
        return None
    if grip_indices := [index for index in contact_indices if trajectory[index].is_gripping]:
        result = _classify_grip(trajectory, grip_indices)
    else:
        result = _classify_open_hand(trajectory, contact_indices, thing)
    if measurements.supported is None or trajectory[-1].is_gripping:
        world.end_work()
    stroke = result.strokes[0] if result.strokes else None
    if stroke:
        measurements.record_stroke(stroke.samples[0].pose, stroke.samples[-1].pose)
    record = ActionRecord(thing, measurements=measurements)
    force_limits = (trajectory[index].force for index in contact_indices)
    force = max(measurements.peak_force / _MAX_FORCE_OVERSHOOT, *force_limits)
    cycle_count = min(max(len(result.strokes), 1), CYCLE_COUNTS["iterated"])
    scale = result.duration_scale
    action = Action(
        result.schema,
        posture=trajectory[(grip_indices or contact_indices)[0]].posture,
        force=_find_nearest_level(force, FORCES),
        acceleration=_find_nearest_level(stroke.acceleration, ACCELERATIONS) if stroke else NONE,
        duration=min(scale, key=lambda level: abs(scale[level] - result.extent)),
        repetition="iterated" if cycle_count > 1 else "once",
        direction="up" if result.schema == "lift" else measure_direction(record),
        supported=measure_support(record),
    )
    performance = Performance(
        action, world, cycle_index=cycle_count - 1, stroke_cycles=set(range(cycle_count))
    )
    choices = get_parameter_choices(action.schema, thing.kind)
    lacks_direction = action.direction == NONE and "direction" in choices
    return build_episode(performance, "done", not lacks_direction and is_aim_achieved(performance))


def _classify_grip(trajectory: Trajectory, grip_indices: Sequence[int]) -> _Classification:
    later_indices = range(grip_indices[-1], len(trajectory))
    end = next((i for i in later_indices if not trajectory[i].is_gripping), len(trajectory))
    grip = trajectory[grip_indices[0] - 1 : end]
    first, last, is_still_held = grip[1], grip[-1], end == len(trajectory)
    max_rise = max(sample.aim[2] for sample in grip[1:]) - first.aim[2]
    if is_still_held and last.aim[2] - first.aim[2] > _MIN_RISE:
        rises = find_strokes(grip, lambda m: m.direction == "up" and m.length > _MIN_LENGTH)
        rise = last.centre[2] - first.centre[2]
        return _Classification("lift", rises[:1] or [Movement(grip)], rise, LENGTHS)
    if not is_still_held and max_rise > _MIN_RISE:
        if hypot(*last.velocity[:2]) > _MIN_TOSS_SPEED:
            *_, swing = segment_trajectory(grip)
            length = hypot(*swing.displacement) / SWING_FRACTION
            return _Classification("toss", [swing], length, LENGTHS)
        carries = find_strokes(grip, lambda m: m.length > _MIN_LENGTH)
        return _Classification("release", carries[-1:], max_rise - RAISE_MARGIN, LENGTHS)
    if turns := find_strokes(grip, _is_rotation):
        # A new stroke begins when the rotation reverses, but not after a pause.
        groups = [list(group) for _, group in groupby(turns, lambda m: m.rotation > 0)]
        angle = abs(sum(movement.rotation for movement in groups[0]))
        return _Classification("rotate", [group[0] for group in groups], angle, ANGLES)
    if slides := find_strokes(grip, _is_drag):
        return _classify_slide(slides, trajectory)
    return _classify_hold(grip)


def _classify_open_hand(
    trajectory: Trajectory, contact_indices: Sequence[int], thing: Thing
) -> _Classification:
    approaches = [m for m in segment_trajectory(trajectory) if m.has_contact and _is_approach(m)]
    presses = [m for m in approaches if _is_press(m, thing)]
    contact = Movement(trajectory[contact_indices[0] - 1 : contact_indices[-1] + 1])
    if not presses and len(approaches) != 1 and _is_approach(contact):
        # A press that is very slow, or made in stages, appears in no single movement.
        is_continuous = len(contact_indices) == len(contact.samples) - 1
        presses = [contact] if is_continuous and _is_press(contact, thing) else []
    if thing.is_movable and (slides := [m for m in presses if _is_horizontal(m)]):
        return _classify_slide(slides, trajectory)
    dwell = _measure_dwell(trajectory)
    if presses and not thing.is_movable:
        schema = "slide" if thing.is_fixed else "depress"
        return _Classification(schema, _select_first_per_contact(presses), dwell, DWELL_SECONDS)
    if thing.is_movable and trajectory[-1].had_contact and dwell > MIN_HOLD_SECONDS:
        return _classify_hold(trajectory)
    touches = _select_first_per_contact(approaches) or [contact]
    return _Classification("touch", touches, dwell, DWELL_SECONDS)


def _classify_slide(slides: Sequence[Movement], trajectory: Trajectory) -> _Classification:
    """Classify the strokes in the longest one's direction, ignoring short corrective ones."""
    direction = max(slides, key=lambda m: m.length).direction
    strokes = [m for m in slides if m.direction == direction]
    strokes = [m for m in strokes if m.length > _MIN_REPEAT_LENGTH_RATIO * strokes[0].length]
    displacement = compute_displacement(trajectory[0].centre, strokes[-1].samples[-1].centre)
    distance = along(displacement, DIRECTIONS[direction])
    if len(strokes) < CYCLE_COUNTS["iterated"] and len(_select_first_per_contact(strokes)) == 1:
        # The distance that a ball rolls after the push is not part of the stroke.
        hand_distance = sum(stroke.length for stroke in strokes) + _MIN_PRESS_DEPTH
        return _Classification("slide", strokes[:1], min(distance, hand_distance), LENGTHS)
    # Iterated strokes have half the nominal length.
    return _Classification("slide", strokes, 2 * distance / CYCLE_COUNTS["iterated"], LENGTHS)


def _classify_hold(trajectory: Trajectory) -> _Classification:
    dwell = _measure_dwell(trajectory) - MIN_HOLD_SECONDS - 2 * FINAL_WAIT_SECONDS
    return _Classification("hold", (), dwell, DWELL_SECONDS)


def _select_first_per_contact(movements: Sequence[Movement]) -> list[Movement]:
    return [next(group) for _, group in groupby(movements, lambda m: m.samples[-1].contact_count)]


def _is_horizontal(movement: Movement) -> bool:
    return movement.direction not in ("up", "down")


def _is_rotation(movement: Movement) -> bool:
    return abs(movement.rotation) > _MIN_ROTATION and movement.length < _MIN_LENGTH


def _is_drag(movement: Movement) -> bool:
    return movement.has_contact and movement.length > _MIN_LENGTH and _is_horizontal(movement)


def _is_approach(movement: Movement) -> bool:
    """Return whether the hand moved towards the figure, as opposed to retracting from it."""
    start = movement.samples[0]
    offset = compute_displacement(start.aim, start.centre)
    return movement.direction != "up" and along(offset, DIRECTIONS[movement.direction]) > 0


def _is_press(movement: Movement, thing: Thing) -> bool:
    """Return whether the servos' target went far enough past the figure's initial surface."""
    start, end = movement.samples[0], movement.samples[-1]
    posture = end.posture if end.posture in OPEN_HAND_POSTURES else "palm"
    surface = compute_contact_point(thing, start.centre, posture, movement.direction)
    depth = along(compute_displacement(surface, end.aim), DIRECTIONS[movement.direction])
    return min(movement.length, depth) > _MIN_PRESS_DEPTH


def _measure_dwell(trajectory: Trajectory) -> float:
    """Measure the longest time for which the hand was stationary after touching the figure."""
    groups = groupby(trajectory, lambda sample: hypot(*sample.velocity) < REST_SPEED)
    rests = ([sample.had_contact for sample in group] for is_rest, group in groups if is_rest)
    period_counts = (len(rest) - 1 - rest.index(True) for rest in rests if any(rest))
    return CONTROL_PERIOD * max(period_counts, default=0)


def _find_nearest_level(value: float, scale: Mapping[str, float]) -> str:
    """Find the level of `scale` that is nearest to `value` by ratio."""
    return min(scale, key=lambda level: abs(log(scale[level] / max(value, 1e-9))))
