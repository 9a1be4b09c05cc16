"""The world's visual shapes and link poses, for rendering outside the simulator."""

from dataclasses import dataclass
from pathlib import Path

from praxeme.world.bodies import GEOMETRY_TYPES
from praxeme.world.bullet import pybullet as p
from praxeme.world.world import World

Pose = tuple[float, ...]
"""A position in metres and a quaternion: x, y, z, qx, qy, qz, qw."""

_SHAPE_NAMES = {code: name for name, code in GEOMETRY_TYPES.items()} | {p.GEOM_MESH: "mesh"}


@dataclass(frozen=True)
class VisualShape:
    """One visible part of a body.

    Attributes:
        link: The index, in the result of `get_link_poses`, of the link that it is attached to.
        size: A box's sides, a sphere's radius, a cylinder's length and radius, or a mesh's scale.
        pose: Its pose relative to the link.
        mesh: The path of a mesh's OBJ file.
    """

    link: int
    shape: str
    size: tuple[float, ...]
    pose: Pose
    colour: tuple[float, ...]
    mesh: Path | None


def list_visual_shapes(world: World) -> list[VisualShape]:
    """List the shapes of every body but the table, which is the plane z = 0."""
    shapes, base_index = [], 0
    for body_id in _list_body_ids(world):
        for data in p.getVisualShapeData(body_id, physicsClientId=world.client):
            _, link, geometry_type, size, file_name, position, orientation, rgba = data
            mesh = Path(file_name.decode()) if geometry_type == p.GEOM_MESH else None
            name, pose = _SHAPE_NAMES[geometry_type], (*position, *orientation)
            shapes.append(VisualShape(base_index + 1 + link, name, size, pose, rgba[:3], mesh))
        base_index += 1 + p.getNumJoints(body_id, world.client)
    return shapes


def get_link_poses(world: World) -> list[Pose]:
    """Get the current pose of each body's base and links, without affecting the simulation."""
    poses = []
    for body_id in _list_body_ids(world):
        # Every base has its centre of mass at its origin.
        frames = [p.getBasePositionAndOrientation(body_id, world.client)]
        if links := range(p.getNumJoints(body_id, world.client)):
            states = p.getLinkStates(body_id, links, physicsClientId=world.client)
            frames += [state[4:6] for state in states]
        poses += [(*position, *orientation) for position, orientation in frames]
    return poses


def _list_body_ids(world: World) -> list[int]:
    ids = (p.getBodyUniqueId(index, world.client) for index in range(p.getNumBodies(world.client)))
    return [body_id for body_id in ids if body_id != world.bodies.table_id]
