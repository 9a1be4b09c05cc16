"""The encoding of actions and observations in `praxeme/Obey-v0`. It is frozen on `basic`."""

from math import log, remainder, tau

import numpy as np
from numpy.typing import NDArray

from praxeme.core.actions import OPEN_HAND_POSTURES
from praxeme.core.body import compute_displacement
from praxeme.core.control import MAX_SPEED, Control
from praxeme.core.domain import BASIC
from praxeme.core.errors import InputError
from praxeme.schemas.performance import FORCES
from praxeme.world.arm import HOME_POSITION
from praxeme.world.controlled_world import ControlledWorld

FloatArray = NDArray[np.float32]

ACTION_COMPONENTS = ("away", "left", "up", "turn", "close", "digit", "force", "done")
OBSERVATION_BOUND = 10.0
"""Observations are scaled to about 1, and clipped to this magnitude."""

_SWITCH_THRESHOLD = 0.5
_FORCE_RATIO = FORCES["high"] / FORCES["medium"]


def _expand_axes(name: str, unit: float) -> dict[str, float]:
    return {f"{name}_{axis}": unit for axis in ("away", "left", "up")}


BODY = {
    **_expand_axes("hand", 0.1),
    "yaw": 1.0,
    **_expand_axes("velocity", 0.4),
    "velocity_turn": 0.4,
    **_expand_axes("yield", 0.01),
    "finger_gap": 0.05,
    "palm": 0.1,
    "index": 0.1,
    "force_felt": 20.0,
    "touch_seconds": 0.5,
    "since_touch": 0.5,
    "force_ceiling": 20.0,
    "closed": 1.0,
    "touching": 1.0,
    "touches": 1.0,
    "rest_seconds": 0.5,
    "seconds": 2.0,
}
"""The name of each component of `observation["body"]`, and the SI value that 1 represents."""

THING = {
    **_expand_axes("offset", 0.05),
    **_expand_axes("shift", 0.05),
    **_expand_axes("last_move", 0.02),
    "highest": 0.05,
    "twist": 1.0,
    "tilt": 1.0,
    "width": 0.05,
    "height": 0.05,
    "mass": 1.0,
    "friction": 1.0,
    **dict.fromkeys(BASIC.kinds, 1.0),
}
"""The same for `observation["thing"]`."""

_BODY_UNITS, _THING_UNITS = (np.array([*units.values()], np.float32) for units in (BODY, THING))


def decode_action(action: FloatArray) -> tuple[Control, bool]:
    """Decode `action` to a control, and whether it declares the work done."""
    values = np.asarray(action)
    size = len(ACTION_COMPONENTS)
    if values.shape != (size,) or values.dtype.kind not in "biuf" or np.isnan(values).any():
        raise InputError(f"Expected action to be {size} numbers from -1 to 1; got {action!r}.")
    away, left, up, turn, close, digit, force, done = values.clip(-1, 1).tolist()
    velocity = (MAX_SPEED * away, MAX_SPEED * left, MAX_SPEED * up, MAX_SPEED * turn)
    finger_shape = "closed" if close > 0 else "open"
    shape = OPEN_HAND_POSTURES[digit < 0] if abs(digit) > _SWITCH_THRESHOLD else finger_shape
    control = Control(velocity, shape, FORCES["medium"] * _FORCE_RATIO**force)
    return control, done > _SWITCH_THRESHOLD


def encode(control: Control, done: bool = False) -> FloatArray:
    """Encode `control` and `done` as an action."""
    values = [
        *(component / MAX_SPEED for component in control.velocity),
        1 if control.shape == "closed" else -1,
        {"palm": 1, "index": -1}.get(control.shape, 0),
        log(control.force / FORCES["medium"], _FORCE_RATIO),
        done,
    ]
    return np.array(values, np.float32).clip(-1, 1)


def encode_body_state(world: ControlledWorld) -> FloatArray:
    """Encode the arm's proprioceptive state, in the order of `BODY`."""
    sample = world.trajectory[-1]
    values = (
        *compute_displacement(HOME_POSITION, sample.pose.position),
        world.yaw,
        *sample.velocity,
        *compute_displacement(sample.pose.position, sample.aim),
        *world.read_proprioception(),
        sample.force,
        world.hand_shape == "closed",
        sample.had_contact,
        world.felt.contact_count,
        world.rest_seconds,
        world.time,
    )
    return _scale_values(values, _BODY_UNITS)


def encode_thing_state(world: ControlledWorld) -> FloatArray:
    """Encode the figure's state, in the order of `THING`."""
    sample, previous_sample = world.trajectory[-1], world.trajectory[-2:][0]
    thing, measurements = world.thing, world.felt
    values = (
        *compute_displacement(sample.pose.position, sample.centre),
        *measurements.displacement,
        *compute_displacement(previous_sample.centre, sample.centre),
        measurements.max_rise,
        remainder(world.sensor.yaw - thing.yaw, tau),
        measurements.tilt,
        thing.width,
        thing.height,
        thing.mass,
        thing.friction,
        *(thing.kind == kind for kind in BASIC.kinds),
    )
    return _scale_values(values, _THING_UNITS)


def _scale_values(values: tuple[float, ...], units: FloatArray) -> FloatArray:
    scaled_values: FloatArray = np.array(values, np.float32) / units
    return scaled_values.clip(-OBSERVATION_BOUND, OBSERVATION_BOUND)
