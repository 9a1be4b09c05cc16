"""Rasterising a scene's objects with PyBullet's software renderer."""

import math
import tempfile
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from praxeme.core.colours import PALETTE, RGB
from praxeme.core.errors import InputError
from praxeme.core.meshes import Mesh, build_hemisphere
from praxeme.core.things import find_kind
from praxeme.world.bullet import Client, pybullet, render_camera_image
from praxeme.world.scene import BUBBLING, STRIPED, PlacedThing, Scene

_CAMERA_TILT = math.radians(16)
_FIELD_OF_VIEW_DEGREES = 10
_IDENTITY_QUATERNION = (0, 0, 0, 1)
_TRANSPARENT = (0, 0, 0, 0)
_NO_TEXTURE = -1
_BUBBLE_COLOUR = (0.75, 0.95, 1.0)
_ShapeKey = tuple[str, float]
"""The name of a kind, and a size."""
_BUBBLE_SHAPE: _ShapeKey = ("", 1.0)


class SceneRasterizer:
    """A render-only physics client. Bodies are pooled, since PyBullet leaks removed ones."""

    def __init__(self) -> None:
        self._client = Client()
        self._shapes: dict[_ShapeKey, int] = {}
        self._body_pools: dict[_ShapeKey, list[int]] = defaultdict(list)
        self._used_counts: Counter[_ShapeKey] = Counter()
        self._visible_bodies: set[int] = set()
        self._stripe_textures = self._load_stripe_textures()

    def rasterize_objects(
        self, scene: Scene, image_size: int
    ) -> tuple[NDArray[np.uint8], NDArray[np.bool_], NDArray[np.uint8]]:
        """Return the RGB image, the foreground mask (bubbles included) and the instance mask."""
        bodies = self._load_scene(scene)
        _, _, rgba, _, segmentation = render_camera_image(
            self._client,
            image_size,
            image_size,
            *_compute_camera_matrices(scene.side),
            lightDirection=scene.light_direction,
            lightAmbientCoeff=0.55 * scene.brightness,
            lightDiffuseCoeff=0.5 * scene.brightness,
            lightSpecularCoeff=0.05,
        )
        body_ids = np.asarray(segmentation).reshape(image_size, image_size)
        # The extra last element is the one that the background's id, -1, indexes.
        labels = np.zeros(max(self._visible_bodies, default=0) + 2, dtype=np.uint8)
        labels[bodies] = np.arange(1, len(bodies) + 1)
        image = np.asarray(rgba, dtype=np.uint8).reshape(image_size, image_size, 4)[..., :3]
        return image, body_ids >= 0, labels[body_ids]

    def _load_scene(self, scene: Scene) -> list[int]:
        """Configure a body for each object, hide all other bodies, and return the objects' ids."""
        self._used_counts.clear()
        previous_bodies, self._visible_bodies = self._visible_bodies, set()
        bodies = [self._place_object(placed) for placed in scene.objects]
        for body in previous_bodies - self._visible_bodies:
            # The renderer skips a transparent body, but processes one that is out of view.
            pybullet.changeVisualShape(
                body, -1, rgbaColor=_TRANSPARENT, physicsClientId=self._client
            )
        return bodies

    def _place_object(self, placed: PlacedThing) -> int:
        thing, set_pose = placed.thing, pybullet.resetBasePositionAndOrientation
        if BUBBLING in thing.tags:
            bubbles = self._acquire_body(_BUBBLE_SHAPE, _BUBBLE_COLOUR, _NO_TEXTURE)
            position = (placed.x + 0.36, placed.y + 0.42, 0.3)
            set_pose(bubbles, position, _IDENTITY_QUATERNION, self._client)
        shape = thing.kind, placed.size
        if STRIPED in thing.tags and thing.colour:
            body = self._acquire_body(shape, (1.0, 1.0, 1.0), self._stripe_textures[thing.colour])
        else:
            colour = PALETTE[thing.colour].rgb if thing.colour else thing.definition.rgb
            body = self._acquire_body(shape, colour, _NO_TEXTURE)
        orientation = pybullet.getQuaternionFromEuler((placed.roll, 0, placed.yaw))
        set_pose(body, (placed.x, placed.y, 0), orientation, self._client)
        return body

    def _acquire_body(self, shape: _ShapeKey, colour: RGB, texture: int) -> int:
        pool = self._body_pools[shape]
        if self._used_counts[shape] == len(pool):
            pool.append(self._create_body(shape))
        body = pool[self._used_counts[shape]]
        self._used_counts[shape] += 1
        self._visible_bodies.add(body)
        pybullet.changeVisualShape(
            body, -1, rgbaColor=(*colour, 1), textureUniqueId=texture, physicsClientId=self._client
        )
        return body

    def _create_body(self, shape: _ShapeKey) -> int:
        if shape not in self._shapes:
            kind, size = shape
            mesh = _build_bubble_mesh() if shape == _BUBBLE_SHAPE else _build_kind_mesh(kind)
            self._shapes[shape] = pybullet.createVisualShape(
                pybullet.GEOM_MESH,
                vertices=(mesh.vertices * size).tolist(),
                indices=list(range(len(mesh.vertices))),
                normals=mesh.normals.tolist(),
                uvs=(0.5 + 0.9 * mesh.vertices[:, :2]).tolist(),
                physicsClientId=self._client,
            )
        body: int = pybullet.createMultiBody(
            baseVisualShapeIndex=self._shapes[shape],
            useMaximalCoordinates=True,
            physicsClientId=self._client,
        )
        return body

    def _load_stripe_textures(self) -> dict[str, int]:
        """Load a striped texture for each colour. PyBullet reads textures only from files."""
        textures = {}
        with tempfile.TemporaryDirectory() as directory:
            for name, (rgb, _) in PALETTE.items():
                stripe = (0.6,) * 3 if name == "black" else tuple(0.25 * value for value in rgb)
                row = np.array([rgb, rgb, stripe] * 3 + [rgb] * 2)
                path = Path(directory, f"{name}.png")
                Image.fromarray((255 * row[None]).astype(np.uint8)).save(path)
                textures[name] = pybullet.loadTexture(str(path), self._client)
        return textures


def _build_kind_mesh(kind: str) -> Mesh:
    if (build_mesh := find_kind(kind).build_mesh) is None:
        raise InputError(f"The kind {kind!r} has no build_mesh, so it cannot appear in a scene.")
    return build_mesh()


def _build_bubble_mesh() -> Mesh:
    small, large = build_hemisphere(0.08, 5), build_hemisphere(0.12, 5)
    offsets = np.array([(-0.16, 0.0, 0.0), (0.08, 0.06, 0.0)])
    return Mesh(
        np.concatenate([small.vertices + offsets[0], large.vertices + offsets[1]]),
        np.concatenate([small.normals, large.normals]),
    )


@lru_cache
def _compute_camera_matrices(side: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Compute view and projection matrices that give the same pixel scale for every `side`."""
    distance = side / 2 / math.tan(math.radians(_FIELD_OF_VIEW_DEGREES / 2))
    position = (0, -distance * math.sin(_CAMERA_TILT), distance * math.cos(_CAMERA_TILT))
    near, far = distance - side, distance + side
    return (
        pybullet.computeViewMatrix(position, (0, 0, 0), (0, 1, 0)),
        pybullet.computeProjectionMatrixFOV(_FIELD_OF_VIEW_DEGREES, 1, near, far),
    )
