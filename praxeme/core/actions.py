"""Actions, which are requests to run a schema, and the affordances that constrain them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Protocol, Self, runtime_checkable

from praxeme.core.body import DIRECTIONS
from praxeme.core.features import FEATURES, NONE, check_feature_value
from praxeme.core.parts import load_part
from praxeme.core.reprs import format_dataclass
from praxeme.core.things import Position2D, find_kind

MOVABLE = ("cube", "ball", "bottle")
"""The movable kinds of the domain `basic`."""

GRIPS = ("grasp", "pinch")
OPEN_HAND_POSTURES = ("palm", "index")

ParameterChoices = Mapping[str, tuple[str, ...]]
"""The allowed values of each parameter."""


@dataclass(frozen=True, repr=False)
class Action:
    """A request to run a schema. The episode's features report what actually happened.

    Each parameter takes a value of the feature with the same name.

    Attributes:
        direction: The direction of the working stroke.
        supported: Whether to set the figure down before releasing it.
        phase: Whether the action is described while `ongoing`, `interrupted`, or when `done`.
        figure: The index, among the objects in the world, of the one that the hand acts on.
        ground: The index of a second, reference object, which is measured too.

    >>> Action("slide", "palm", direction="left")
    Action('slide', posture='palm', direction='left')
    """

    schema: str
    posture: str = NONE
    force: str = NONE
    acceleration: str = NONE
    duration: str = NONE
    repetition: str = "once"
    direction: str = NONE
    supported: str = NONE
    phase: str = "done"
    figure: int = 0
    ground: int | None = None

    def __repr__(self) -> str:
        return format_dataclass(self)

    @property
    def parameters(self) -> dict[str, str]:
        """The value of each of `PARAMETERS`."""
        return {name: getattr(self, name) for name in PARAMETERS}


PARAMETERS = tuple(field.name for field in fields(Action) if field.name in FEATURES)
"""The fields of `Action` that request a feature value: all except `figure` and `ground`."""


@dataclass(frozen=True)
class TargetedAction:
    """An action whose figure is the object at `position`, as a camera locates it."""

    position: Position2D
    action: Action

    @classmethod
    def create_sequence(cls, positions: Iterable[Position2D], action: Action) -> tuple[Self, ...]:
        """Target `action` at each position, front first, so that the objects do not collide."""
        x, y, _ = DIRECTIONS.get(action.direction, (0, 0, 0))
        ordered = sorted(positions, key=lambda position: -position[0] * x - position[1] * y)
        return tuple(cls(position, action) for position in ordered)


@runtime_checkable
class SchemaDefinition(Protocol):
    """The members of `praxeme.schemas.XSchema` that are usable without running it."""

    @property
    def name(self) -> str: ...

    @property
    def affords(self) -> Mapping[str, ParameterChoices]: ...

    @property
    def has_stroke(self) -> bool: ...


@cache
def find_schema_definition(name: str) -> SchemaDefinition:
    """Find a built-in or plug-in schema by name."""
    schema: SchemaDefinition = load_part("schemas", name, SchemaDefinition)
    return schema


def create_parameter_choices(*unrestricted: str, **restricted: tuple[str, ...]) -> ParameterChoices:
    """Allow every force, duration and phase, every value of `unrestricted`, and `restricted`."""
    names = ("force", "duration", "phase", *unrestricted)
    return {name: FEATURES[name].values for name in names} | restricted


@cache
def affordances(
    schema: str, kinds: tuple[str, ...] = FEATURES["object"].values
) -> Mapping[str, ParameterChoices]:
    """Map each of `kinds` that `schema` applies to, to its parameter choices for that kind.

    `kinds` defaults to those of the domain `basic`.
    """
    affords = find_schema_definition(schema).affords
    return {
        kind: affords.get(kind, choices)
        for key, choices in affords.items()
        for kind in kinds
        if key in (kind, find_kind(kind).mobility)
    }


def is_applicable(schema: str, kind: str) -> bool:
    """Return whether `schema` applies to objects of `kind`."""
    return bool(affordances(schema, (kind,)))


def get_parameter_choices(schema: str, kind: str) -> ParameterChoices:
    """Get the schema's parameter choices for `kind`, or else the first that it declares."""
    first_choices: ParameterChoices = next(
        iter(find_schema_definition(schema).affords.values()), {}
    )
    return affordances(schema, (kind,)).get(kind, first_choices)


def fill_default_parameters(action: Action, kind: str) -> Action:
    """Validate `action`, and give each unset parameter the value `medium`, or else its first."""
    for name, value in action.parameters.items():
        if name != "schema" and value != NONE:
            check_feature_value(name, value)
    defaults = {
        name: "medium" if "medium" in values else values[0]
        for name, values in get_parameter_choices(action.schema, kind).items()
        if getattr(action, name) == NONE
    }
    return replace(action, **defaults)  # type: ignore[arg-type]


def create_action(parameters: Mapping[str, str]) -> Action:
    """Create an action from values of `PARAMETERS`, with the default figure and no ground."""
    return Action(**parameters)  # type: ignore[arg-type]
