"""A heart. It occurs only in rendered scenes."""

from praxeme.core.meshes import Mesh, build_pyramid, build_symmetric_outline
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    lobe = [(-0.17, 0), (-0.42, -0.14), (-0.39, -0.33), (-0.18, -0.45), (0.1, -0.37)]
    return build_pyramid(build_symmetric_outline([*lobe, (0.5, 0)]))


KIND = ObjectKind("heart", build_mesh=build_mesh)
