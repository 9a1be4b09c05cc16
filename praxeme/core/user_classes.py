"""Importing a user's class by the reference `module:Class`, without an installed package.

Importing a module runs its code, and loading a file must never do that. A reference that is read
from a run or a scenario is therefore imported only if the user has trusted it, by naming it in a
command on this machine, or if the program has imported the module itself.
"""

import re
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

from platformdirs import user_state_path

from praxeme.core import formats
from praxeme.core.errors import InputError
from praxeme.core.files import read_json, write_json

_REFERENCE_PATTERN = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def is_class_reference(name: str) -> bool:
    """Return whether `name` is meant as `module:Class`, as opposed to a plug-in's name."""
    return ":" in name


def trust_class(reference: str) -> type:
    """Import a class that the user named, and allow stored files to refer to its module.

    The module is looked up in the working directory and then on `sys.path`.
    """
    module_name, _ = _parse_reference(reference)
    is_local = PathFinder.find_spec(module_name.partition(".")[0], [str(Path.cwd())]) is not None
    directory = str(Path.cwd()) if is_local else ""
    imported_class = _import_class(reference, directory)
    directories = [*(d for d in _read_directories(module_name) if d != directory), directory]
    record = {"format": formats.TRUSTED_MODULE.version, "directories": directories}
    # Without a writable state directory, the trust lasts for this process only.
    with suppress(OSError, InputError):
        write_json(_get_record_path(module_name), record)
    return imported_class


def import_trusted_class(reference: str) -> type:
    """Import a class that a file names, from the directory in which the user trusted it."""
    module_name, _ = _parse_reference(reference)
    directories = [""] if module_name in sys.modules else _read_directories(module_name)
    if not directories:
        raise InputError(
            f"{reference!r} names Python code, which a file is not allowed to run. If you trust "
            f"that module, run `praxeme trust {reference}` in its directory, or import it first."
        )
    working_directory = str(Path.cwd())
    return _import_class(
        reference, working_directory if working_directory in directories else directories[-1]
    )


def _parse_reference(reference: str) -> tuple[str, str]:
    if not (match := _REFERENCE_PATTERN.fullmatch(reference)):
        raise InputError(f"Expected module:Class, such as my_learner:MyLearner; got {reference!r}.")
    return match[1], match[2]


def _import_class(reference: str, directory: str) -> type:
    module_name, class_name = _parse_reference(reference)
    if directory and directory not in sys.path:
        sys.path.insert(0, directory)
    try:
        imported_class = getattr(import_module(module_name), class_name)
    except Exception as error:
        raise InputError(f"Cannot import {reference!r}: {error!r}.") from error
    if not isinstance(imported_class, type):
        raise InputError(
            f"Expected {reference!r} to be a class; got {type(imported_class).__name__}."
        )
    return imported_class


def _get_record_path(module_name: str) -> Path:
    return user_state_path("praxeme") / "trusted" / f"{module_name}.json"


def _read_directories(module_name: str) -> list[str]:
    path = _get_record_path(module_name)
    return read_json(path, formats.TRUSTED_MODULE)["directories"] if path.exists() else []
