"""An object kind for the extension tests: a flat cylinder."""

from praxeme.core.geometry import Geometry, Shape
from praxeme.core.things import ObjectKind


def build_geometry(width):
    return Geometry(0.03, 0.015, (Shape("cylinder", (width / 2, width / 2, 0.015)),))


PUCK = ObjectKind("puck", (0.2, 0.2, 0.2), build_geometry)
