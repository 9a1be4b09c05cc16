"""Encodes a scene as the bit sets and distances that the executor reads."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from praxeme.semantics import layout
from praxeme.semantics.inventory import (
    COLUMN,
    PREDICATE,
    RELATION_TAG,
    SCALE,
    UNIT_TAG,
    Inventory,
    Value,
)
from praxeme.semantics.layout import FloatArray, IntArray, SceneArrays

Scene = Mapping[str, Any]
SceneObject = Mapping[str, Any]
BoolArray = NDArray[np.bool_]

STRUCTURAL_KEYS = frozenset({"position", "size", "group", "held"})
MAX_CELL_COUNT = 400
_POSITION_DECIMALS = 6
# Gaps, as fractions of an object's size, within which objects touch or are near.
CONTACT_TOLERANCE = 0.1
NEAR_DISTANCE = 2.0


def get_attributes(item: SceneObject) -> dict[str, Value]:
    """Return the categorical attributes of an object, sorted by name."""
    return {key: item[key] for key in sorted(item) if key not in STRUCTURAL_KEYS}


def get_location_key(item: SceneObject) -> Hashable:
    if item.get("held"):
        return None
    return (item.get("group"), *(round(value, _POSITION_DECIMALS) for value in item["position"]))


def get_appearance_key(item: SceneObject) -> Hashable:
    return (item.get("size", 1), *get_attributes(item).items())


def get_object_key(item: SceneObject) -> Hashable:
    """Return a key that is equal for the same object in the same location."""
    return (get_location_key(item), get_appearance_key(item))


def get_grid_shape(scene: Scene) -> tuple[int, int]:
    """Return the cell counts along x and y, or (0, 0) unless `scene` is one grid of unit cubes."""
    width, depth = (max(extent, 1) for extent in scene["bounds"][:2])
    is_grid = width * depth <= MAX_CELL_COUNT and width % 1 == depth % 1 == 0
    is_grid = is_grid and all(
        item.get("size", 1) == 1
        and "group" not in item
        and all(coordinate % 1 == 0 for coordinate in item.get("position", ()))
        for item in scene["objects"]
    )
    return (int(width), int(depth)) if is_grid else (0, 0)


def pack_sets(flags: BoolArray) -> IntArray:
    """Pack the last axis of `flags` into 64-bit words."""
    padded = np.zeros((*flags.shape[:-1], 64 * (flags.shape[-1] // 64 + 1)), np.bool_)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view(np.int64)


def unpack_set(members: IntArray) -> list[int]:
    """Return the indices of the set bits of `members`."""
    bits = np.unpackbits(members.view(np.uint8), bitorder="little")
    return [int(index) for index in np.flatnonzero(bits)]


class SceneGeometry:
    """The boxes of a scene's entities: its objects, then its groups, then its grid cells."""

    def __init__(self, scene: Scene) -> None:
        objects = scene["objects"]
        groups = {name: None for item in objects if (name := item.get("group")) is not None}
        group_indices = {name: index for index, name in enumerate(groups)}
        self.grid_shape = get_grid_shape(scene)
        self.bounds = np.array(scene["bounds"], float)
        self.first_cell = len(objects) + len(groups)
        entities = np.arange(self.first_cell + self.grid_shape[0] * self.grid_shape[1])
        self.is_object = entities < len(objects)
        self.is_cell = entities >= self.first_cell
        self.is_group = ~self.is_object & ~self.is_cell
        self.is_held = np.zeros(len(entities), np.bool_)
        self.corners = np.zeros((len(entities), 3))
        self.sizes = np.ones(len(entities))
        self.groups = np.full(len(entities), layout.UNSET)
        self.is_positioned = ~self.is_group
        for index, item in enumerate(objects):
            self.is_held[index] = item.get("held", False)
            self.is_positioned[index] = "position" in item
            self.corners[index] = item.get("position", (0, 0, 0))
            self.sizes[index] = item.get("size", 1)
            self.groups[index] = group_indices.get(item.get("group"), layout.UNSET)
        self.groups[self.is_group] = np.arange(len(groups))
        self.corners[self.is_cell, :2] = np.argwhere(np.ones(self.grid_shape))
        self.is_resting = self.is_object & ~self.is_held
        self.centres = self.corners + self.sizes[:, None] / 2 * (self.bounds > 0)

    def compute_relations(self) -> BoolArray:
        """Return (relation, entity, entity) truth values for the relations before NEAREST."""
        offsets = [axis[:, None] - axis for axis in self.centres.T]
        reach = (self.sizes[:, None] + self.sizes) / 2
        tolerance = CONTACT_TOLERANCE * np.minimum(self.sizes[:, None], self.sizes)
        gap_x, gap_y, gap_z = (np.abs(offset) - reach for offset in offsets)
        same_group = self.groups[:, None] == self.groups
        comparable = same_group & (self.is_resting | self.is_cell)[:, None] & self.is_resting
        np.fill_diagonal(comparable, False)
        horizontal_gap = np.maximum(gap_x, gap_y)
        stacked = comparable & (horizontal_gap < -tolerance) & self.is_object[:, None]
        below, above = stacked & (offsets[2] < 0), stacked & (offsets[2] > 0)
        contains = same_group & self.is_group[:, None] & self.is_object
        return np.stack(
            [
                comparable & (offsets[0] < 0) & (gap_x >= -tolerance),
                comparable & (offsets[0] > 0) & (gap_x >= -tolerance),
                comparable & (offsets[1] < 0) & (gap_y >= -tolerance),
                comparable & (offsets[1] > 0) & (gap_y >= -tolerance),
                below,
                above,
                above & (gap_z <= tolerance),
                below & (gap_z <= tolerance),
                comparable & (horizontal_gap <= tolerance) & (gap_z <= tolerance),
                comparable
                & (sum(offset**2 for offset in offsets) <= ((1 + NEAR_DISTANCE) * reach) ** 2),
                contains,
                contains.T,
            ]
        )

    def compute_wall_distances(self) -> FloatArray:
        """Return (scale, entity) distances to each wall, the nearest edge, corner and centre."""
        is_used = self.bounds > self.sizes.min(initial=np.inf)
        low = self.corners * is_used
        high = (self.bounds - self.corners - self.sizes[:, None]) * is_used
        # Edges and corners lie in the floor plane, or in the x-z plane of a side view.
        plane = [axis for axis in np.flatnonzero(self.bounds > 0)[:2] if is_used[axis]] or [0]
        nearest = np.maximum(np.minimum(low, high)[:, plane], 0)
        return np.stack(
            [
                *(side[:, axis] for axis in range(3) for side in (low, high)),
                nearest.min(axis=1),
                np.linalg.norm(nearest, axis=1),
                np.linalg.norm((low - high)[:, plane] / 2, axis=1),
            ]
        )

    def compute_predicates(self, relations: BoolArray, distances: FloatArray) -> BoolArray:
        """Return (predicate, entity) truth values, in the order of `layout.PREDICATES`."""
        is_used = [*np.repeat(self.bounds > self.sizes.min(initial=np.inf), 2), True, True]
        at_wall = (distances[:-1] <= 0.01 * self.sizes) & np.array(is_used)[:, None]
        levels = (relations[layout.ABOVE].sum(axis=1) + 1) * self.is_resting
        is_clear = ~relations[layout.BELOW].any(axis=1) & ~self.is_group
        is_alone = is_clear & (levels == 1)
        sizes = self.sizes[self.is_object]
        is_smallest = self.sizes == sizes.min(initial=np.inf)
        is_largest = self.sizes == sizes.max(initial=0)
        return np.vstack(
            [
                at_wall & self.is_positioned,
                is_clear,
                is_alone,
                self.is_resting & ~is_alone,
                self.is_object & is_smallest & ~is_largest,
                self.is_object & ~is_smallest & ~is_largest,
                self.is_object & is_largest & ~is_smallest,
                levels == np.arange(1, layout.MAX_LEVEL + 1)[:, None],
            ]
        )

    def compute_sites(self, relations: BoolArray) -> IntArray:
        """Return each entity's site: its grid cell, or else the lowest object of its stack."""
        entities = np.arange(len(self.sizes))
        if self.grid_shape[0]:
            x, y = np.clip(self.corners[:, :2], 0, np.array(self.grid_shape) - 1).T
            return np.asarray(self.first_cell + x * self.grid_shape[1] + y, np.int64)
        if not len(entities):
            return entities
        supports = relations[layout.ABOVE] | np.eye(len(entities), dtype=np.bool_)
        return np.asarray(np.where(supports, self.corners[:, 2], np.inf).argmin(axis=1), np.int64)


def encode_scene(scene: Scene, inventory: Inventory) -> SceneArrays:
    """Encode `scene` as a batch of one. Values that `inventory` lacks satisfy no filter."""
    geometry = SceneGeometry(scene)
    relations = geometry.compute_relations()
    distances = geometry.compute_wall_distances()
    sites = geometry.compute_sites(relations)
    codes = np.full((len(inventory.attributes), len(sites)), layout.UNSET)
    for index, item in enumerate(scene["objects"]):
        for pair in get_attributes(item).items():
            if pair in inventory.values:
                codes[inventory.attributes[pair[0]], index] = inventory.values[pair]
    is_site = (sites == np.arange(len(sites))) & ~geometry.is_group & ~geometry.is_held
    masks = np.vstack(
        [
            geometry.compute_predicates(relations, distances),
            geometry.is_object,
            geometry.is_group,
            is_site,
            geometry.is_held,
            codes[inventory.value_attributes] == np.arange(len(inventory.values))[:, None],
        ]
    )
    site_x = geometry.corners[sites, 0]
    columns = np.searchsorted(np.unique(site_x[is_site]), site_x)
    grid = np.array([geometry.first_cell, *geometry.grid_shape], np.int64)
    arrays = (
        *(pack_sets(masks), pack_sets(relations), distances**2, geometry.centres),
        *(sites, columns.astype(np.int64), codes.astype(np.int64), grid),
    )
    return SceneArrays(*(np.ascontiguousarray(array[None]) for array in arrays))


def find_applicable_labels(scenes: SceneArrays, inventory: Inventory) -> list[int]:
    """Return the spatial primitives that can distinguish the objects of scene 0."""
    masks, objects = scenes.masks[0], unpack_set(scenes.masks[0, layout.OBJECT_MASK])
    has_groups = masks[layout.GROUP_MASK].any()
    relations = scenes.relations[0].any(axis=(1, 2))
    flags = {
        PREDICATE: masks.any(axis=1),
        SCALE: scenes.costs[0][:, objects].any(axis=1),
        COLUMN: [scenes.grids[0, 1] > 1] * layout.MAX_ORDINAL,
        RELATION_TAG: [*relations, True, True],
        UNIT_TAG: [True, relations[layout.ON], has_groups, True],
    }
    return [
        label
        for label, (_, category, argument, _) in enumerate(inventory.primitives)
        if category in flags and flags[category][argument]
    ]


def concatenate_scenes(batches: Sequence[SceneArrays]) -> SceneArrays:
    """Join batches, padding every other axis to its maximum length."""
    fields = []
    for name, arrays in zip(SceneArrays._fields, zip(*batches, strict=True), strict=True):
        shape = np.max([array.shape for array in arrays], axis=0)
        shape[0] = sum(len(array) for array in arrays)
        joined = np.full(shape, layout.UNSET if name == "codes" else 0, arrays[0].dtype)
        start = 0
        for array in arrays:
            joined[start : start + len(array), *map(slice, array.shape[1:])] = array
            start += len(array)
        fields.append(joined)
    return SceneArrays(*fields)
