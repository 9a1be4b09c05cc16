"""Parsing the axes of a sweep from a scenario's tables.

A list is an axis if it is under `[sweep]`, or if it is the value of a scalar setting.
"""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError

from praxeme.core.toml_tables import ensure_list, normalize_keys

KeyPath = tuple[str, ...]
"""The keys from the top level to a setting, such as `("merging", "algorithm")`."""

Axis = Sequence[Mapping[KeyPath, Any]]
"""The points on one axis. Each assigns values to one or more settings."""

MAX_TABLE_DEPTH = 8
_UNSWEEPABLE_KEYS = ("format", "kind", "title")
_CONDITION_KEYS = ("condition", "conditions")
_SEED_PATHS = (("seed",), ("seeds",))
_SWEEP_SYNONYMS = ("grid", "matrix", "parameters")
_SEEDS_SYNONYMS = ("n_seeds", "nseeds", "num_seeds", "repeats", "replicates", "runs", "trials")


def parse_axes(
    model: type[BaseModel], tables: Mapping[str, Any]
) -> tuple[dict[KeyPath, Any], list[Axis], Sequence[int] | int | None]:
    """Split the `tables` of a scenario of class `model` into fixed and swept settings.

    Returns:
        The fixed settings; the axes; and the list of seeds, the seed count, or None.

    Raises:
        ValueError: The sweep is malformed.
    """
    fixed = dict(tables)
    if not isinstance(swept := normalize_keys(fixed.pop("sweep", {})), dict):
        raise ValueError("sweep: not a table. Write [sweep], and below it a list for each setting")
    _reject_synonyms(model, fixed, swept)
    axes = [_parse_conditions(swept.pop(key)) for key in _CONDITION_KEYS if key in swept]
    settings = dict(_iterate_leaves(fixed))
    implicit_axes = [item for item in settings.items() if _is_implicit_axis(model, *item)]
    for path, _ in implicit_axes:
        del settings[path]
    seeds = []
    for path, values in (*implicit_axes, *_iterate_leaves(swept)):
        if path in _SEED_PATHS:
            seeds.append(_parse_seeds(path[0], values))
        elif not (values := list(values) if isinstance(values, list | tuple | range) else [values]):
            raise ValueError(f"{'.'.join(path)}: an empty list. Expected at least one value")
        else:
            setting_path = ("language",) if path == ("languages",) else path
            axes.append([{setting_path: value} for value in values])
    if len(seeds) > 1:
        raise ValueError("the seeds are specified twice. Keep one list or one count")
    _check_swept_keys(axes)
    return settings, axes, seeds[0] if seeds else None


def build_tables(settings: Mapping[KeyPath, Any]) -> dict[str, Any]:
    """Convert `settings` keyed by path to nested tables."""
    tables: dict[str, Any] = {}
    for (*parent_keys, key), value in settings.items():
        table = tables
        for parent_key in parent_keys:
            if not isinstance(table := table.setdefault(parent_key, {}), dict):
                raise ValueError(f"{parent_key}: not a table, so it has no {key!r}. Remove the key")
        if value != {} or key not in table:
            table[key] = {} if value == {} else value
    return tables


def _reject_synonyms(
    model: type[BaseModel], fixed: Mapping[str, Any], swept: Mapping[str, Any]
) -> None:
    """Suggest `sweep` or `seeds`, which validation cannot, since they are not fields of `model`."""
    for key, value in (*fixed.items(), *swept.items()):
        if key in (*model.model_fields, "seeds"):
            continue
        is_table = key in fixed and isinstance(value, Mapping)
        if is_table and (key in _SWEEP_SYNONYMS or get_close_matches(key, ["sweep"], cutoff=0.7)):
            raise ValueError(f"unknown table [{key}]. Did you mean [sweep]?")
        if key in _SEEDS_SYNONYMS:
            raise ValueError(f"unknown key {key!r}. Did you mean 'seeds'?")


def _iterate_leaves(
    table: Mapping[str, Any], parent: KeyPath = ()
) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each leaf value with its path. A quoted key is split at dots, like a bare one."""
    for key, value in normalize_keys(table).items():
        if len(path := (*parent, *key.split("."))) > MAX_TABLE_DEPTH:
            raise ValueError(f"{path[0]}: nested over {MAX_TABLE_DEPTH} tables deep. Check the key")
        if isinstance(value, Mapping) and value:
            yield from _iterate_leaves(value, path)
        else:
            yield path, value


def _is_implicit_axis(model: type[BaseModel], path: KeyPath, value: object) -> bool:
    """Return whether `value`, outside `[sweep]`, is a list for a scalar setting of `model`."""
    if path in (("seeds",), ("languages",)) and path[0] not in model.model_fields:
        return True
    if not isinstance(value, list):
        return False
    types: list[Any] = [model]
    for key in path:
        types = [t for parent in types for t in _list_union_members(_get_field_type(parent, key))]
    collections = (list, tuple, set)
    return bool(types) and not any(_is_subclass(get_origin(t) or t, collections) for t in types)


def _get_field_type(annotation: Any, key: str) -> Any:
    """Get the type of the value at `key` in a model or mapping type, or None."""
    if _is_subclass(annotation, BaseModel) and key in annotation.model_fields:
        return annotation.model_fields[key].annotation
    return get_args(annotation)[1] if _is_subclass(get_origin(annotation), Mapping) else None


def _list_union_members(annotation: Any) -> list[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _list_union_members(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [t for member in get_args(annotation) for t in _list_union_members(member)]
    return [] if annotation is None else [annotation]


def _is_subclass(annotation: object, bases: type | tuple[type, ...]) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, bases)


def _parse_conditions(tables: object) -> Axis:
    if not (isinstance(tables, list) and tables and all(isinstance(t, dict) for t in tables)):
        raise ValueError("sweep condition: write each one under [[sweep.condition]]")
    return [dict(_iterate_leaves(table)) for table in tables]


def _parse_seeds(key: str, value: Any) -> Sequence[int] | int:
    value = list(value) if isinstance(value, tuple | range) else value
    is_count = key == "seeds" and not isinstance(value, list)
    try:
        numbers = TypeAdapter(list[NonNegativeInt]).validate_python(ensure_list(value))
    except ValidationError:
        numbers = []
    if not numbers or (is_count and numbers == [0]):
        raise ValueError(
            f"{key}: expected a count, as in `seeds = 5`, or a list, as in `seeds = [0, 1, 2]`"
        )
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"{key}: a seed is listed twice, which would narrow intervals. Remove one")
    return numbers[0] if is_count else numbers


def _check_swept_keys(axes: Sequence[Axis]) -> None:
    swept_paths: set[KeyPath] = set()
    for axis in axes:
        for path in dict.fromkeys(path for point in axis for path in point):
            if path in swept_paths:
                raise ValueError(f"{'.'.join(path)} is swept twice. Keep one list of its values")
            if path[0] in _UNSWEEPABLE_KEYS:
                raise ValueError(f"{path[0]} cannot be swept. Set one value at the top level")
            if path in _SEED_PATHS:
                raise ValueError("every condition has the same seeds. Move them under [sweep]")
            swept_paths.add(path)
