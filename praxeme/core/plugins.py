"""Plug-in discovery through the entry point groups `praxeme.GROUP`.

A plug-in is imported only when it is requested by name, so a broken one affects no other.
"""

from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from praxeme.core.errors import InputError, format_suggestion

PluginGroup = Literal["languages", "tutors", "kinds", "features", "schemas", "learners"]


def list_plugin_names(group: PluginGroup) -> list[str]:
    """List the names of the installed plug-ins in `group`, without importing them."""
    return sorted(entry_points(group=f"praxeme.{group}").names)


def load_plugin(group: PluginGroup, name: str) -> Any:
    """Import and return the object registered as `name` in `group`."""
    matches = list(entry_points(group=f"praxeme.{group}", name=name))
    if not matches:
        names = list_plugin_names(group)
        hint = format_suggestion(name, names) if names else "Install the package that provides it."
        raise InputError(f"No installed package provides {name!r} in praxeme.{group}. {hint}")
    if len(matches) > 1:
        packages = " and ".join(sorted(map(_get_package_name, matches)))
        raise InputError(f"{packages} each provide {name!r} in praxeme.{group}. Uninstall one.")
    try:
        return matches[0].load()
    except Exception as error:
        raise InputError(
            f"The plug-in {name!r} ({matches[0].value}) failed to load: {error!r}. "
            f"Repair or uninstall {_get_package_name(matches[0])}."
        ) from error


def _get_package_name(entry_point: EntryPoint) -> str:
    return entry_point.dist.name if entry_point.dist else entry_point.module
