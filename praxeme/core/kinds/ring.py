"""A flat ring. It occurs only in rendered scenes."""

from praxeme.core.meshes import Mesh, build_loft, build_regular_polygon, build_section
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    profile = [(0.5, 0), (0.38, 0.14), (0.24, 0)]
    sections = [build_section(build_regular_polygon(10, radius), z) for radius, z in profile]
    return build_loft(sections, smooth=True)


KIND = ObjectKind("ring", build_mesh=build_mesh)
