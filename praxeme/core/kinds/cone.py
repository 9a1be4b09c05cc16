"""A cone on its side. It occurs only in rendered scenes."""

from praxeme.core.meshes import Mesh, build_revolved_surface
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    return build_revolved_surface([(-0.33, 0), (-0.33, 0.37), (0.5, 0)])


KIND = ObjectKind("cone", build_mesh=build_mesh)
