"""Content hashes of data and of the installed code, for use in cache keys."""

import hashlib
import platform
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distributions, entry_points
from importlib.util import find_spec
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_PRESENTATION_PACKAGES = ("classroom", "cli", "report", "scenarios")
_SOURCE_SUFFIXES = (".py", ".toml", ".urdf")
_CODE_PLUGIN_GROUPS = ("tutors", "kinds", "features", "schemas", "learners")

CORE_LIBRARIES = ("praxeme", "pybullet", "snakes", "gymnasium", "numpy", "scipy")
"""The distributions that affect the results of every experiment."""


def compute_code_fingerprint(*extra_libraries: str) -> str:
    """Hash all the code that can affect a result: see `describe_code`."""
    return compute_digest(*map("=".join, describe_code(*extra_libraries).items()))


@cache
def describe_code(*extra_libraries: str) -> dict[str, str]:
    """Map each component that can affect a result to its version or source digest.

    The components are Python's minor version, `CORE_LIBRARIES`, `extra_libraries`, and the source
    of Praxeme and of its plug-ins, since source can change while its version number does not. The
    result is cached for the life of the process and must not be modified.
    """
    components = get_library_versions(*extra_libraries)
    components["python"] = components["python"].rpartition(".")[0]
    components["praxeme's source"] = _compute_source_digest(
        path for path in _PACKAGE_DIRECTORY.iterdir() if path.name not in _PRESENTATION_PACKAGES
    )
    installed_entry_points = entry_points()
    for group in _CODE_PLUGIN_GROUPS:
        for entry_point in installed_entry_points.select(group=f"praxeme.{group}"):
            package = entry_point.module.partition(".")[0]
            spec = find_spec(package)
            paths = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
            version = entry_point.dist.version if entry_point.dist else ""
            digest = _compute_source_digest(map(Path, paths))
            components[f"{package}'s source"] = f"{version} {digest}"
    return dict(sorted(components.items()))


def get_library_versions(*extra_libraries: str) -> dict[str, str]:
    """Get the versions of Python, and of those of `CORE_LIBRARIES` and the extras installed."""
    versions = {"python": platform.python_version()}
    for name in (*CORE_LIBRARIES, *extra_libraries):
        if distribution := next(iter(distributions(name=name)), None):
            versions[name] = distribution.version
    return versions


def compute_digest(*parts: str | bytes) -> str:
    """Hash a sequence of strings or byte strings to 20 hexadecimal digits.

    >>> compute_digest("ab", "c") == compute_digest(b"ab", "c") != compute_digest("a", "bc")
    True
    """
    hashes = (hashlib.sha256(p.encode() if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:20]


def compute_file_checksum(path: Path) -> str:
    """Compute the SHA-256 of a file, as `sha256sum` prints it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_path_digest(path: Path, suffixes: tuple[str, ...] = ()) -> str:
    """Hash a file, or the relative paths and contents of the non-hidden files in a directory.

    If `suffixes` is not empty, other files are ignored. With no file, the digest is empty.
    """
    parts: list[str] = []
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        relative_path = file.relative_to(path)
        is_hidden = any(part.startswith(".") for part in relative_path.parts)
        if not is_hidden and (not suffixes or file.suffix in suffixes) and file.is_file():
            parts += [relative_path.as_posix(), compute_file_checksum(file)]
    return compute_digest(*parts) if parts else ""


def _compute_source_digest(paths: Iterable[Path]) -> str:
    digests = (compute_path_digest(path, _SOURCE_SUFFIXES) for path in sorted(paths))
    return compute_digest(*filter(None, digests))
