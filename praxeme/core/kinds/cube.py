"""A cube."""

from praxeme.core.geometry import Geometry, Shape
from praxeme.core.meshes import Mesh, build_loft, build_regular_polygon, build_section
from praxeme.core.things import ObjectKind


def build_geometry(width: float) -> Geometry:
    """Build a cube of side `width`."""
    half = width / 2
    return Geometry(width, half, (Shape("box", (half, half, half)),))


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    square = build_regular_polygon(4, 0.48)
    return build_loft(
        [build_section(square, 0), build_section(square, 0.55), build_section(square * 0, 0.55)]
    )


KIND = ObjectKind("cube", (0.2, 0.5, 0.85), build_geometry, build_mesh=build_mesh)
