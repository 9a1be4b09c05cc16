"""A crescent moon. It occurs only in rendered scenes."""

import numpy as np

from praxeme.core.meshes import Mesh, build_loft, build_section
from praxeme.core.things import ObjectKind


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes."""
    angles = np.linspace(-2.1, 2.1, 9)
    arc = np.column_stack([np.cos(angles), np.sin(angles)])
    thickness = 0.36 * np.cos(angles / 2.1 * np.pi / 2)[:, None]
    sections = [
        build_section(arc * (0.5 - fraction * thickness) - (0.04, 0), z)
        for fraction, z in [(0.0, 0.0), (0.5, 0.15), (1.0, 0.0)]
    ]
    return build_loft(sections, closed=False, smooth=True)


KIND = ObjectKind("moon", build_mesh=build_mesh)
