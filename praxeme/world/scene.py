"""The description of a scene of many objects, and the result of rendering it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from praxeme.core.colours import PALETTE, RGB
from praxeme.core.things import Thing

KINDS = ("cube", "ball", "bottle", "cone", "ring", "star", "cross", "heart", "moon", "fish")
"""The object kinds that scenes are generated from. A seed's scenes depend on this order."""
STRIPED, BUBBLING = "striped", "bubbling"
"""The values of `Thing.tags` that scenes render. Bubbling is a function, as in Coventry's fish."""
PROPERTIES = (*PALETTE, STRIPED)
"""The properties that a colour word can denote."""
MAX_OBJECT_COUNT = 100
PIXELS_PER_UNIT = 16
"""The unit of length in a scene is the width of the largest object."""


@cache
def create_scene_thing(
    kind: str, colour: str, striped: bool = False, bubbling: bool = False
) -> Thing:
    """Create the `Thing` with the given appearance. Instances are shared."""
    tags = tuple(tag for tag, is_set in ((STRIPED, striped), (BUBBLING, bubbling)) if is_set)
    return Thing(kind, colour=colour, tags=tags)


def has_any_property(thing: Thing, properties: Collection[str]) -> bool:
    """Return whether the colour or a tag of `thing` is in `properties`."""
    return any(value in properties for value in (thing.colour, *thing.tags))


@dataclass(frozen=True, slots=True)
class PlacedThing:
    """An object with its pose in a scene.

    Attributes:
        thing: Its kind, colour and tags.
        x: Its offset to the right of the table's centre, in scene units.
        y: Its offset away from the camera, in scene units.
        size: Its width, in scene units.
        yaw: Its rotation about the vertical axis, in radians.
        roll: Its rotation about its local x axis, in radians.
    """

    thing: Thing
    x: float
    y: float
    size: float
    yaw: float
    roll: float


@dataclass(frozen=True)
class Scene:
    """Objects on a square table, with the lighting.

    Attributes:
        side: The table's side, in scene units.
        light_direction: A vector towards the light source.
        brightness: A multiplier of all light, about 1.
    """

    objects: tuple[PlacedThing, ...]
    side: int
    light_direction: tuple[float, float, float]
    brightness: float
    table_colour: RGB


@dataclass(frozen=True)
class RenderedScene:
    """A scene's image with its instance segmentation.

    Attributes:
        image: RGB, shape (height, width, 3).
        mask: For each pixel, 1 + the index of the object there, or 0 for the background.
    """

    image: NDArray[np.uint8]
    mask: NDArray[np.uint8]
    object_count: int

    @cached_property
    def boxes(self) -> NDArray[np.int64]:
        """Each object's left, top, right and bottom pixel. The last two are exclusive."""
        rows, columns = np.nonzero(self.mask)
        labels, size = self.mask[rows, columns], len(self.mask)
        occupied = np.zeros((2, self.object_count + 1, size), dtype=bool)
        occupied[0, labels, columns] = occupied[1, labels, rows] = True
        starts, ends = occupied.argmax(axis=2), size - occupied[..., ::-1].argmax(axis=2)
        return np.concatenate([starts, ends]).T[1:]
