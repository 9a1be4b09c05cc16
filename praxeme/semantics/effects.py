"""The changes between two scenes, as a list of effects on objects."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from praxeme.semantics import layout
from praxeme.semantics.inventory import Value
from praxeme.semantics.scenes import (
    Scene,
    SceneGeometry,
    SceneObject,
    get_appearance_key,
    get_attributes,
    get_location_key,
    get_object_key,
)


class Effect(NamedTuple):
    """One change to a scene.

    Attributes:
        action: `move`, `take`, `remove`, `add` or `assign`.
        entity: Index of the object in the scene, or for `add` the site of the new object.
        site: The destination of a `move`, and otherwise -1. A site is the index of the lowest
            object of a stack or, on a grid, of a cell. Cells are numbered after the objects.
        values: The (attribute, value) pairs that the object gains.
    """

    action: str
    entity: int
    site: int = layout.UNSET
    values: tuple[tuple[str, Value], ...] = ()


def _pair_objects(
    old: dict[int, SceneObject], new: list[SceneObject], get_key: Callable[[SceneObject], Hashable]
) -> list[tuple[int, SceneObject]]:
    """Remove the objects with equal keys from `old` and `new`, and return them as pairs."""
    indices: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, item in old.items():
        indices[get_key(item)].append(index)
    pairs, unpaired = [], []
    for item in new:
        if matches := indices.get(get_key(item)):
            pairs.append((matches.pop(), item))
            del old[pairs[-1][0]]
        else:
            unpaired.append(item)
    new[:] = unpaired
    return pairs


def _find_site(item: SceneObject, before: Scene, sites: Sequence[int], moved: set[int]) -> int:
    """Return the site of `before` that is horizontally nearest to `item`, or UNSET."""
    geometry = SceneGeometry(before)
    centre = np.add(item["position"], item.get("size", 1) / 2 * (geometry.bounds > 0))
    distances = np.linalg.norm(geometry.centres[:, :2] - centre[:2], axis=1)
    if geometry.grid_shape[0]:
        distances[~geometry.is_cell] = np.inf
    else:
        distances[~geometry.is_resting] = np.inf
        for index, other in enumerate(before["objects"]):
            if index in moved or other.get("group") != item.get("group"):
                distances[index] = np.inf
    return int(sites[distances.argmin()]) if np.isfinite(distances).any() else layout.UNSET


def infer_effects(before: Scene, after: Scene, sites: Sequence[int]) -> list[Effect]:
    """Return the effects that turn `before` into `after`, given the site of each entity."""
    old, new = dict(enumerate(before["objects"])), list(after["objects"])
    _pair_objects(old, new, get_object_key)
    changed = set(old)
    names = sorted({name for item in old.values() for name in get_attributes(item)})
    pairs = _pair_objects(old, new, get_appearance_key)
    pairs += _pair_objects(old, new, get_location_key)
    pairs += _pair_objects(old, new, lambda item: tuple(item.get(name) for name in names))
    effects = [Effect("remove", index) for index in old]
    for index, item in pairs:
        original = before["objects"][index]
        values = tuple(
            pair for pair in get_attributes(item).items() if pair not in original.items()
        )
        if get_location_key(item) == get_location_key(original):
            effects.append(Effect("assign", index, values=values))
        elif item.get("held"):
            effects.append(Effect("take", index, values=values))
        else:
            effects.append(Effect("move", index, _find_site(item, before, sites, changed), values))
    for item in new:
        site = _find_site(item, before, sites, set()) if "position" in item else layout.UNSET
        effects.append(Effect("add", site, values=tuple(get_attributes(item).items())))
    return effects


def apply_effects(before: Scene, effects: Sequence[Effect], sites: Sequence[int]) -> dict[str, Any]:
    """Return the scene after `effects`. A moved or added object goes on top of its site."""
    geometry = SceneGeometry(before)
    objects = {index: deepcopy(dict(item)) for index, item in enumerate(before["objects"])}
    object_sites = {index: sites[index] for index in objects if geometry.is_resting[index]}
    for effect in effects:
        index = max(objects, default=0) + len(sites) if effect.action == "add" else effect.entity
        if effect.action != "add" and index not in objects:
            continue
        item = objects.setdefault(index, {})
        item.update(effect.values)
        if effect.action == "assign":
            continue
        object_sites.pop(index, None)
        if effect.action == "remove":
            del objects[index]
        elif effect.action == "take":
            item.pop("position", None)
            item["held"] = True
        else:
            site = effect.entity if effect.action == "add" else effect.site
            item.pop("held", None)
            stack = [objects[other] for other in object_sites if object_sites[other] == site]
            _place_object(item, stack, geometry.corners[site].tolist())
            object_sites[index] = site
    return {**deepcopy({**before, "objects": None}), "objects": list(objects.values())}


def _place_object(item: dict[str, Any], stack: list[dict[str, Any]], corner: list[float]) -> None:
    """Put `item` on the highest object of `stack`, or at `corner` if the stack is empty."""
    if stack:
        top = max(stack, key=lambda other: other["position"][2])
        corner = [*top["position"][:2], top["position"][2] + top.get("size", 1)]
        if "group" in top:
            item["group"] = top["group"]
    item["position"] = [int(value) if value % 1 == 0 else value for value in corner]
