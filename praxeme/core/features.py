"""Linking features: the discrete description of an action that language has access to.

A feature structure maps feature names to values. Motor features give the parameters that a schema
ran with, felt features are measured in the simulation, and world features describe the objects
before the action. This module defines the sixteen features that every domain has.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from math import radians
from typing import Literal, get_args

from praxeme.core.body import DIRECTIONS, Measurements, along, find_main_direction
from praxeme.core.control import TURN_RADIUS
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.geometry import BUTTON_TRAVEL
from praxeme.core.parts import load_part
from praxeme.core.things import Thing

FeatureStructure = Mapping[str, str]
Words = Mapping[str, str]
"""An utterance as the form in each slot, such as `{"verb": "push"}`. Empty slots are omitted."""

VERB = "verb"
"""The slot that every utterance fills."""

NONE = "none"
"""The value of a feature that does not apply."""

FeatureKind = Literal["motor", "felt", "world"]

MIN_STROKE_LENGTH, MIN_STROKE_ROTATION = 0.003, radians(10)
MIN_ELBOW_CHANGE = radians(4.5)
MIN_CONTINUOUS_SECONDS = 0.35
MIN_MOVED_DISTANCE, MIN_MOVED_ROTATION = 0.012, radians(20)
MIN_ROLLED_TILT, MIN_TOPPLED_TILT = radians(30), radians(45)


@dataclass(frozen=True)
class ActionRecord:
    """The input of a measuring function. It does not contain the requested action.

    A world feature is also measured before the action, so it may use only `figure` and `ground`.

    Attributes:
        figure: The object acted on, in its initial state.
        ground: The action's reference object, if it has one.
        measurements: The measurements of the figure.
        ground_measurements: The measurements of the ground.
        controller_state: The motor parameters that the schema ran with, and its `phase`.
    """

    figure: Thing
    ground: Thing | None = None
    measurements: Measurements = field(default_factory=Measurements)
    ground_measurements: Measurements | None = None
    controller_state: FeatureStructure = field(default_factory=dict)


@dataclass(frozen=True)
class Feature:
    """The definition of a linking feature.

    Attributes:
        values: Its values, apart from `NONE`.
        description: A short description for users.
        measure: Computes its value in an episode: one of `values`, or `NONE`.
    """

    name: str
    kind: FeatureKind
    values: tuple[str, ...]
    description: str
    measure: Callable[[ActionRecord], str] = field(repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.kind not in get_args(FeatureKind):
            raise InputError(f"Expected kind to be motor, felt or world; got {self.kind!r}.")


def measure_direction(record: ActionRecord) -> str:
    """Classify the working stroke by its rotation or by its main displacement."""
    stroke, rotation = record.measurements.stroke, record.measurements.stroke_rotation
    direction = find_main_direction(stroke)
    length = along(stroke, DIRECTIONS[direction])
    if abs(rotation) > max(MIN_STROKE_ROTATION, length / TURN_RADIUS):
        return "left" if rotation > 0 else "right"
    return direction if length > MIN_STROKE_LENGTH else NONE


def measure_elbow(record: ActionRecord) -> str:
    """Classify the change of the elbow angle in the working stroke."""
    extension = record.measurements.elbow_extension
    if abs(extension) < MIN_ELBOW_CHANGE:
        return "fixed"
    return "extend" if extension > 0 else "flex"


def measure_contact(record: ActionRecord) -> str:
    """Classify the duration of the longest contact."""
    if not record.measurements.contact_count:
        return NONE
    duration = record.measurements.max_contact_duration
    return "continuous" if duration >= MIN_CONTINUOUS_SECONDS else "brief"


def measure_support(record: ActionRecord) -> str:
    """Report whether the figure was supported when the work ended."""
    return {True: "yes", False: "no", None: NONE}[record.measurements.supported]


def measure_outcome(record: ActionRecord) -> str:
    """Classify the figure's motion."""
    kind, measurements = record.figure.definition, record.measurements
    if kind.can_topple and measurements.tilt > MIN_TOPPLED_TILT:
        return "toppled"
    min_distance = 0.7 * BUTTON_TRAVEL if kind.mobility == "depressible" else MIN_MOVED_DISTANCE
    is_displaced = measurements.max_distance > min_distance
    if kind.can_roll and is_displaced and measurements.max_tilt > MIN_ROLLED_TILT:
        return "rolled"
    return "moved" if is_displaced or measurements.max_rotation > MIN_MOVED_ROTATION else "still"


def _read_controller_state(name: str, record: ActionRecord) -> str:
    return record.controller_state[name]


def _read_figure_attribute(name: str, record: ActionRecord) -> str:
    return record.figure.features[name]


def _define_feature(
    name: str,
    kind: FeatureKind,
    values: str,
    description: str,
    measure: Callable[[ActionRecord], str] | None = None,
) -> Feature:
    """Define a feature. Without `measure`, it is read from the figure or from the controller."""
    read_value = _read_figure_attribute if kind == "world" else _read_controller_state
    return Feature(
        name, kind, tuple(values.split()), description, measure or partial(read_value, name)
    )


_BASIC_FEATURES = (
    _define_feature(
        "schema",
        "motor",
        "slide lift release toss rotate depress touch hold",
        "the X-schema that ran",
    ),
    _define_feature("posture", "motor", "grasp pinch palm index", "the shape of the hand"),
    _define_feature("force", "motor", "low medium high", "the limit on push and grip force"),
    _define_feature("acceleration", "motor", "low medium high", "the acceleration of a stroke"),
    _define_feature("duration", "motor", "short medium long", "the length of a stroke or dwell"),
    _define_feature("repetition", "motor", "once iterated", "whether the work was repeated"),
    _define_feature(
        "direction",
        "felt",
        "away toward left right up down",
        "the direction of the hand's stroke or rotation",
        measure_direction,
    ),
    _define_feature(
        "elbow", "felt", "flex extend fixed", "the elbow's motion in the stroke", measure_elbow
    ),
    _define_feature(
        "contact",
        "felt",
        "brief continuous",
        "how long the hand touched the object",
        measure_contact,
    ),
    _define_feature(
        "supported",
        "felt",
        "yes no",
        "whether the object was supported when the hand's work ended",
        measure_support,
    ),
    _define_feature(
        "outcome", "felt", "still moved rolled toppled", "the object's motion", measure_outcome
    ),
    _define_feature(
        "phase", "felt", "ongoing interrupted done", "the schema's state when it was described"
    ),
    _define_feature("object", "world", "cube ball bottle button wall", "the kind of object"),
    _define_feature("size", "world", "small large", "whether it fits in the hand"),
    _define_feature("weight", "world", "light heavy", "its mass, if it can move"),
    _define_feature("depressible", "world", "yes no", "whether it is spring-loaded"),
)

FEATURES: Mapping[str, Feature] = {feature.name: feature for feature in _BASIC_FEATURES}
"""The features of the domain `basic`. Those of any domain are in `Domain.features`."""


@cache
def find_feature(name: str) -> Feature:
    """Find a built-in or plug-in feature by name."""
    feature: Feature = FEATURES.get(name) or load_part("features", name, Feature)
    return feature


def check_feature_value(name: str, value: str, features: Mapping[str, Feature] = FEATURES) -> None:
    """Raise an `InputError` unless `value` is a value of the feature `name`."""
    if name not in features:
        raise InputError(f"Unknown feature {name!r}. {format_suggestion(name, features)}")
    if value not in (values := features[name].values):
        raise InputError(f"Invalid {name} {value!r}. {format_suggestion(str(value), values)}")


def list_feature_names(
    kind: FeatureKind, features: Mapping[str, Feature] = FEATURES
) -> tuple[str, ...]:
    """List the names of the motor, felt or world features among `features`."""
    return tuple(name for name, feature in features.items() if feature.kind == kind)
