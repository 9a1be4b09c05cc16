"""The object model: object kinds, and `Thing`, an instance of one.

Lengths are in metres. In the arm's world, the origin is the arm's base.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from math import inf
from typing import Literal

from praxeme.core.colours import PALETTE, RGB
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.geometry import Geometry
from praxeme.core.meshes import Mesh
from praxeme.core.parts import load_part
from praxeme.core.reprs import format_dataclass

GRAVITY = 9.81
MAX_GRIP_WIDTH = 0.07
MIN_HEAVY_MASS = 0.5
PAD_FRICTION = 1.5
"""The friction coefficient of the finger pads, as a multiple of the object's on the table."""

Position2D = tuple[float, float]
"""A position on the table: the distance away from the arm, and the distance to its left."""

Mobility = Literal["movable", "depressible", "fixed"]


@dataclass(frozen=True)
class ObjectKind:
    """The definition of a kind of object.

    Attributes:
        name: Its value of the feature `object`.
        rgb: The colour of an object that has no `colour`.
        build_geometry: Maps an object's width to its geometry. It is None for a kind that is only
            rendered in scenes, and that the arm cannot act on.
        mobility: Whether it is a free body, a spring-loaded part in a fixed housing, or static.
            A schema that affords a mobility applies to every kind that has it.
        can_roll: Whether it rolls when pushed.
        can_topple: Whether it has an upright pose from which it can fall over.
        build_mesh: Builds its mesh for quantifier scenes. None if it cannot appear in them.
    """

    name: str
    rgb: RGB = (0.6, 0.6, 0.6)
    build_geometry: Callable[[float], Geometry] | None = None
    mobility: Mobility = "movable"
    can_roll: bool = False
    can_topple: bool = False
    build_mesh: Callable[[], Mesh] | None = None

    @property
    def sizes(self) -> tuple[str, ...]:
        """The values of the feature `size` among sampled objects of this kind."""
        sizes = {"movable": ("small", "large"), "depressible": ("small",), "fixed": ("large",)}
        return sizes[self.mobility]

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The values of the feature `outcome` that this kind can have."""
        is_possible_by_outcome = {
            "moved": self.mobility != "fixed",
            "rolled": self.can_roll,
            "toppled": self.can_topple,
        }
        return ("still", *filter(is_possible_by_outcome.get, is_possible_by_outcome))


@cache
def find_kind(name: str) -> ObjectKind:
    """Find a built-in or plug-in object kind by name."""
    kind: ObjectKind = load_part("kinds", name, ObjectKind)
    return kind


@dataclass(frozen=True, repr=False)
class Thing:
    """One object, in its initial state.

    Attributes:
        kind: The name of its `ObjectKind`, which is its value of the feature `object`.
        width: Its side or diameter; for a wall, its thickness.
        mass: In kilograms; for a button, the mass whose weight just depresses it.
        friction: Its coefficient of friction on the table.
        x: Its distance away from the arm.
        y: Its distance to the arm's left.
        yaw: Its rotation about the vertical axis, in radians.
        colour: A key of `praxeme.core.colours.PALETTE`, or empty for its kind's colour.
        tags: Further visible properties, such as "striped" in quantifier scenes.

    >>> Thing("cube", mass=0.9, colour="red")
    Thing('cube', mass=0.9, colour='red')
    >>> Thing("cube", mass=0.9).features
    {'object': 'cube', 'size': 'small', 'weight': 'heavy', 'depressible': 'no'}
    """

    kind: str
    width: float = 0.05
    mass: float = 0.1
    friction: float = 0.5
    x: float = 0.5
    y: float = 0.0
    yaw: float = 0.0
    colour: str = ""
    tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str):
            raise InputError(f"Expected kind to be a name, such as 'cube'; got {self.kind!r}.")
        find_kind(self.kind)
        self._check_numbers()
        if self.colour not in ("", *PALETTE):
            hint = format_suggestion(str(self.colour), PALETTE)
            raise InputError(f"Unknown colour {self.colour!r}. {hint}")
        tags = (self.tags,) if isinstance(self.tags, str) else tuple(self.tags)
        object.__setattr__(self, "tags", tags)

    def __repr__(self) -> str:
        return format_dataclass(self)

    @property
    def definition(self) -> ObjectKind:
        """The definition of its kind."""
        return find_kind(self.kind)

    @property
    def geometry(self) -> Geometry:
        """Its shapes and contact points."""
        return _build_geometry(self.kind, self.width)

    @property
    def position(self) -> Position2D:
        """Its `x` and `y`."""
        return self.x, self.y

    @property
    def height(self) -> float:
        """The height of its top above the table."""
        return self.geometry.height

    @property
    def is_movable(self) -> bool:
        """Whether it is a free body."""
        return find_kind(self.kind).mobility == "movable"

    @property
    def is_fixed(self) -> bool:
        """Whether no part of it can move."""
        return find_kind(self.kind).mobility == "fixed"

    @property
    def is_large(self) -> bool:
        """Whether it is too large to grip."""
        return self.is_fixed or self.width > MAX_GRIP_WIDTH

    @property
    def features(self) -> Mapping[str, str]:
        """The world features that every domain has. `Domain.describe_thing` adds any others."""
        weight = "heavy" if self.mass >= MIN_HEAVY_MASS else "light"
        return {
            "object": self.kind,
            "size": "large" if self.is_large else "small",
            "weight": weight if self.is_movable else "none",
            "depressible": "yes" if self.definition.mobility == "depressible" else "no",
        }

    def _check_numbers(self) -> None:
        for name in ("width", "mass", "friction", "x", "y", "yaw"):
            value = getattr(self, name)
            try:
                is_finite = -inf < value < inf
            except TypeError:
                is_finite = False
            if not is_finite:
                raise InputError(f"Expected {name} to be a finite number; got {value!r}.")
        if not (self.width > 0 and self.mass > 0 and self.friction >= 0):
            raise InputError(
                "Expected width > 0, mass > 0 and friction >= 0; "
                f"got width={self.width}, mass={self.mass}, friction={self.friction}."
            )


@lru_cache(maxsize=1024)
def _build_geometry(kind: str, width: float) -> Geometry:
    build_geometry = find_kind(kind).build_geometry
    if build_geometry is None:
        raise InputError(f"The kind {kind!r} has no collision geometry, so it cannot be simulated.")
    return build_geometry(width)
