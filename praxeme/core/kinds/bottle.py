"""An upright bottle."""

from praxeme.core.geometry import Geometry, Shape
from praxeme.core.meshes import Mesh, build_revolved_surface
from praxeme.core.things import ObjectKind

_NECK_WIDTH_FRACTION, _NECK_HEIGHT_FRACTION = 0.5, 0.2
_FOOT_PROTRUSION = 0.0005


def build_geometry(width: float) -> Geometry:
    """Build a bottle of diameter `width`, which is pinched by its neck."""
    radius, height = width / 2, 0.03 + 1.7 * width
    centre_height = height * (1 - _NECK_HEIGHT_FRACTION) / 2
    neck_radius, neck_height = radius * _NECK_WIDTH_FRACTION, height * _NECK_HEIGHT_FRACTION
    body_extents = (radius, radius, centre_height - _FOOT_PROTRUSION)
    neck_extents = (neck_radius, neck_radius, neck_height / 2)
    shapes = (
        Shape("cylinder", body_extents, (0, 0, _FOOT_PROTRUSION)),
        # A cylinder lands on one contact point and tips over; a hidden square foot lands flat.
        Shape("box", (0.7 * radius, 0.7 * radius, 0.005), (0, 0, 0.005 - centre_height)),
        Shape("cylinder", neck_extents, (0, 0, centre_height + neck_height / 2)),
    )
    return Geometry(
        height,
        centre_height,
        shapes,
        pinch_height=height - neck_height * 0.6,
        pinch_width=2 * neck_radius,
    )


def build_mesh() -> Mesh:
    """Build its mesh for rendered scenes, in which it lies on its side."""
    profile = [(-0.46, 0), (-0.46, 0.21), (0.06, 0.21), (0.22, 0.09), (0.5, 0.09), (0.5, 0)]
    return build_revolved_surface(profile)


KIND = ObjectKind(
    "bottle", (0.25, 0.7, 0.45), build_geometry, can_topple=True, build_mesh=build_mesh
)
