"""A spring-loaded button in a fixed housing."""

from praxeme.core.geometry import BUTTON_TRAVEL, Geometry, Shape
from praxeme.core.things import ObjectKind

_HEIGHT, _CAP_HEIGHT = 0.04, 0.02


def build_geometry(width: float) -> Geometry:
    """Build a button whose cap has diameter `width`."""
    radius, centre_height = width / 2, _HEIGHT - _CAP_HEIGHT / 2
    cap = Shape("cylinder", (radius, radius, _CAP_HEIGHT / 2))
    # The stem is inside the housing, and limits the cap's travel by meeting the table.
    stem = Shape("box", (0.01, 0.01, 0.005), (0, 0, BUTTON_TRAVEL + 0.005 - centre_height))
    housing = Shape("box", (radius + 0.01, radius + 0.01, (_HEIGHT - _CAP_HEIGHT) / 2))
    return Geometry(_HEIGHT, centre_height, (cap, stem), housing)


KIND = ObjectKind("button", (0.85, 0.2, 0.5), build_geometry, mobility="depressible")
