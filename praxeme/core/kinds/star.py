"""A five-pointed star. It occurs only in rendered scenes."""

import numpy as np

from praxeme.core.meshes import Mesh, build_pyramid, build_regular_polygon
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    return build_pyramid(build_regular_polygon(10, 1) * np.tile([0.53, 0.24], 5)[:, None])


KIND = ObjectKind("star", build_mesh=build_mesh)
