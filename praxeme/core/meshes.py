"""Building the low-polygon meshes that object kinds have in rendered scenes.

A mesh rests on the plane z = 0, inside a circle of diameter 1. Undersides are omitted: they are
never visible, and rendering time is proportional to the triangle count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Coordinates = NDArray[np.float64]
_Points2D = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Mesh:
    """A triangle list: three consecutive vertices per triangle, with a normal per vertex."""

    vertices: _Coordinates
    normals: _Coordinates


def build_regular_polygon(vertex_count: int, radius: float) -> _Coordinates:
    """Build the anticlockwise 2D outline of a regular polygon."""
    angles = np.arange(vertex_count) * 2 * np.pi / vertex_count
    return np.asarray(radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def build_symmetric_outline(half_outline: _Points2D) -> _Coordinates:
    """Mirror `half_outline`, whose first and last points are on the x axis, about that axis."""
    return np.array([*half_outline, *[(x, -y) for x, y in reversed(half_outline[1:-1])]])


def build_section(outline: _Coordinates, height: float) -> _Coordinates:
    """Convert a 2D outline to a horizontal 3D cross-section at `height`."""
    return np.column_stack([outline, np.full(len(outline), height)])


def build_pyramid(outline: _Coordinates) -> Mesh:
    """Build a shallow pyramid on `outline`, with its apex above the origin."""
    return build_loft([build_section(outline, 0), build_section(outline * 0, 0.2)])


def build_hemisphere(radius: float, segment_count: int) -> Mesh:
    """Build a smooth-shaded hemisphere."""
    sections = [
        build_section(
            build_regular_polygon(segment_count, radius * np.cos(latitude)),
            radius * np.sin(latitude),
        )
        for latitude in np.array([0, 0.75, np.pi / 2])
    ]
    return build_loft(sections, smooth=True)


def build_revolved_surface(profile: _Points2D) -> Mesh:
    """Build the upper part of a surface of revolution about the x axis from (x, radius) pairs."""
    angles = np.linspace(-0.3, np.pi + 0.3, 5)
    sections = [
        np.column_stack([np.full(5, x), radius * np.cos(angles), radius * np.sin(angles)])
        for x, radius in profile
    ]
    return build_loft(sections, closed=False)


def build_loft(sections: Sequence[_Coordinates], closed: bool = True, smooth: bool = False) -> Mesh:
    """Triangulate the surface through `sections`.

    Args:
        sections: Cross-sections of equal length, each anticlockwise as seen from the next.
        closed: Whether to join each section's last point to its first.
        smooth: Whether to average the normals at shared vertices.
    """
    grid = np.array(sections).round(6)
    if closed:
        grid = np.concatenate([grid, grid[:, :1]], axis=1)
    lower_left, lower_right = grid[:-1, :-1], grid[:-1, 1:]
    upper_left, upper_right = grid[1:, :-1], grid[1:, 1:]
    triangles = np.concatenate(
        [
            np.stack([lower_left, lower_right, upper_right], 2),
            np.stack([lower_left, upper_right, upper_left], 2),
        ]
    ).reshape(-1, 3, 3)
    face_normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    has_area = np.linalg.norm(face_normals, axis=1) > 1e-9
    vertices, normals = triangles[has_area].reshape(-1, 3), face_normals[has_area].repeat(3, axis=0)
    if smooth:
        normals = (vertices[:, None] == vertices).all(axis=2) @ normals
    return Mesh(vertices, normals / np.linalg.norm(normals, axis=1, keepdims=True))
