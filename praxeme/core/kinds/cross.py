"""A cross with four equal arms. It occurs only in rendered scenes."""

import numpy as np

from praxeme.core.meshes import Mesh, build_pyramid
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    arm = np.array([0.14 - 0.14j, 0.48 - 0.14j, 0.48 + 0.14j])
    outline = np.concatenate([arm * 1j**quarter_turns for quarter_turns in range(4)])
    return build_pyramid(np.column_stack([outline.real, outline.imag]))


KIND = ObjectKind("cross", build_mesh=build_mesh)
