"""Look-up of object kinds, features and X-schemas by name.

A built-in kind or schema is one module in its group's package, and any other part is an entry
point. Parts are imported on first use. Being installed does not add a part to any domain.
"""

import pkgutil
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.fingerprint import compute_digest, compute_path_digest, describe_code
from praxeme.core.plugins import list_plugin_names, load_plugin

PartGroup = Literal["kinds", "features", "schemas"]

# The package of each group's built-in modules, and the attribute that such a module defines.
_BUILT_IN_LOCATIONS = {
    "kinds": ("praxeme.core.kinds", "KIND"),
    "schemas": ("praxeme.schemas.library", "SCHEMA"),
}


def list_part_names(group: PartGroup) -> list[str]:
    """List the built-in and plug-in names in `group`, without importing any plug-in."""
    return list(dict.fromkeys([*_list_built_in_names(group), *list_plugin_names(group)]))


def load_part(group: PartGroup, name: str, expected_type: type) -> Any:
    """Import the part called `name`. A built-in part takes precedence over a plug-in.

    Raises:
        InputError: No such part is installed, or it is not an `expected_type` called `name`.
    """
    if name in _list_built_in_names(group):
        package, attribute = _BUILT_IN_LOCATIONS[group]
        return getattr(import_module(f"{package}.{name}"), attribute)
    if name not in (names := list_part_names(group)):
        hint = format_suggestion(str(name), names) if names else "Install its plug-in."
        raise InputError(f"Unknown {group.removesuffix('s')} {name!r}. {hint}")
    # Memoize the source digest first. Otherwise an edit between this import and the first
    # simulation would store the old code's episodes under the new code's cache key.
    describe_code()
    part = load_plugin(group, name)
    if not isinstance(part, expected_type) or getattr(part, "name", None) != name:
        raise InputError(
            f"The plug-in {name!r} in praxeme.{group} must be an instance of "
            f"{expected_type.__name__} with name={name!r}; got {part!r}."
        )
    return part


def compute_part_digest(group: PartGroup, name: str) -> str:
    """Hash the source of the package that provides a plug-in part. It is empty if built in."""
    if name in _list_built_in_names(group):
        return ""
    entry_point = entry_points(group=f"praxeme.{group}")[name]
    package = import_module(entry_point.module.partition(".")[0])
    paths = getattr(package, "__path__", [package.__file__])
    return compute_digest(*(compute_path_digest(Path(path), (".py",)) for path in paths))


def _list_built_in_names(group: PartGroup) -> list[str]:
    if group not in _BUILT_IN_LOCATIONS:
        return []
    package = import_module(_BUILT_IN_LOCATIONS[group][0])
    return [module.name for module in pkgutil.iter_modules(package.__path__)]
