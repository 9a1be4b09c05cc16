"""The geometry of an object, as plain data. Lengths are in metres."""

from dataclasses import dataclass
from typing import Literal

BUTTON_TRAVEL = 0.01
"""The vertical travel of a depressible object's moving part."""


@dataclass(frozen=True)
class Shape:
    """A primitive shape, used for both collision and rendering. A cylinder's axis is vertical.

    Attributes:
        half_extents: Half its size along x, y and z. The first is also a round shape's radius.
        offset: The position of its centre relative to that of the body.
    """

    primitive: Literal["box", "cylinder", "sphere"]
    half_extents: tuple[float, float, float]
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Geometry:
    """An object's shapes, and its contact points for the hand. Heights are above the table.

    Attributes:
        height: The height of its top.
        centre_height: The height of its centre of mass; if it is depressible, of its moving part.
        shapes: The shapes of the body, relative to that centre.
        housing: The fixed base of a depressible object.
        pinch_height: The height at which fingertips close on it. The default is just below the top.
        pinch_width: Its width at that height. The default is the object's width.
        push_height: The height at which an open hand pushes it. The default is near the table.
    """

    height: float
    centre_height: float
    shapes: tuple[Shape, ...]
    housing: Shape | None = None
    pinch_height: float | None = None
    pinch_width: float | None = None
    push_height: float | None = None
