"""A fixed wall that faces the arm."""

from praxeme.core.geometry import Geometry, Shape
from praxeme.core.things import ObjectKind

_HEIGHT, _LENGTH = 0.16, 0.4


def build_geometry(width: float) -> Geometry:
    """Build a wall of thickness `width`."""
    box = Shape("box", (width / 2, _LENGTH / 2, _HEIGHT / 2))
    return Geometry(_HEIGHT, _HEIGHT / 2, (box,), push_height=_HEIGHT / 3)


KIND = ObjectKind("wall", (0.65, 0.6, 0.7), build_geometry, mobility="fixed")
