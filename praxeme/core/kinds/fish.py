"""A flat fish. It occurs only in rendered scenes."""

from praxeme.core.meshes import Mesh, build_pyramid, build_symmetric_outline
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    side = [(-0.42, 0), (-0.48, -0.27), (-0.17, -0.06), (0.03, -0.25), (0.29, -0.22)]
    return build_pyramid(build_symmetric_outline([*side, (0.52, 0)]))


KIND = ObjectKind("fish", build_mesh=build_mesh)
