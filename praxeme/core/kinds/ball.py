"""A ball."""

from praxeme.core.geometry import Geometry, Shape
from praxeme.core.meshes import Mesh, build_hemisphere
from praxeme.core.things import ObjectKind


def build_geometry(width: float) -> Geometry:
    """Build a sphere of diameter `width`, which is pinched just below its equator."""
    radius = width / 2
    sphere = Shape("sphere", (radius, radius, radius))
    return Geometry(width, radius, (sphere,), pinch_height=radius - 0.005)


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    return build_hemisphere(0.45, 10)


KIND = ObjectKind("ball", (0.9, 0.3, 0.3), build_geometry, can_roll=True, build_mesh=build_mesh)
