"""Rendering a scene to an image and an instance mask."""

import numpy as np
from numpy.typing import NDArray

from praxeme.world.scene import PIXELS_PER_UNIT, RenderedScene, Scene


class SceneCamera:
    """A camera above the table. PyBullet is imported when the first one is created."""

    def __init__(self) -> None:
        from praxeme.world.scene_rasterizer import SceneRasterizer

        self._rasterizer = SceneRasterizer()

    def render_scene(self, scene: Scene, zoom: int = 1) -> RenderedScene:
        """Render `scene` at `zoom * PIXELS_PER_UNIT` pixels per unit."""
        image_size = scene.side * PIXELS_PER_UNIT * zoom
        foreground, is_foreground, mask = self._rasterizer.rasterize_objects(scene, image_size)
        image = _compute_background(scene, image_size)
        np.copyto(image, foreground, where=is_foreground[..., None])
        return RenderedScene(image, mask, len(scene.objects))


def _compute_background(scene: Scene, image_size: int) -> NDArray[np.uint8]:
    """Compute the table as a gradient towards the light. Rasterising it would double the cost."""
    ramp = np.linspace(-0.06, 0.06, image_size, dtype=np.float32)
    gradient = 1 + scene.light_direction[0] * ramp - scene.light_direction[1] * ramp[:, None]
    colour = np.array(scene.table_colour, dtype=np.float32) * 255 * scene.brightness
    background: NDArray[np.uint8] = (gradient[..., None] * colour).astype(np.uint8)
    return background
