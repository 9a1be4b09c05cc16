"""Preserving users' files when a run's files are replaced.

A file may be deleted only if it still matches the checksum that was recorded when Praxeme wrote
it. Paths are POSIX strings relative to the run directory. Symbolic links are never followed.
"""

import logging
import os
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from praxeme.core.files import LOCK_FILE, STAGING_PREFIX
from praxeme.core.fingerprint import compute_file_checksum

BACKUP_PREFIX = "earlier-"
BACKUP_DIRECTORY = f"{BACKUP_PREFIX}run"

_logger = logging.getLogger(__name__)


def list_files(directory: Path) -> list[str]:
    """List the files under `directory`, except locks and staged files."""
    names: list[str] = []
    for parent, subdirectories, files in os.walk(directory):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(STAGING_PREFIX)]
        names += (
            Path(parent, name).relative_to(directory).as_posix()
            for name in files
            if name != LOCK_FILE and not name.startswith(STAGING_PREFIX)
        )
    return sorted(names)


def compute_checksums(directory: Path) -> dict[str, str]:
    """Compute the SHA-256 of each file that `list_files` lists."""
    return {name: compute_file_checksum(directory / name) for name in list_files(directory)}


def matches_checksum(path: Path, *checksums: str | None) -> bool:
    """Return whether `path` is a regular file whose SHA-256 is one of `checksums`."""
    is_regular_file = path.is_file() and not path.is_symlink()
    return any(checksums) and is_regular_file and compute_file_checksum(path) in checksums


def back_up_file(path: Path, reserved: Container[Path] = ()) -> Path:
    """Rename a modified file to an unused name that starts with `BACKUP_PREFIX`."""
    return path.rename(find_unused_path(path, reserved))


def find_unused_path(path: Path, reserved: Container[Path] = ()) -> Path:
    """Find a backup name for `path` that neither exists nor is in `reserved`."""
    candidate = path.with_name(BACKUP_PREFIX + path.name)
    number = 1
    while os.path.lexists(candidate) or candidate in reserved:
        number += 1
        candidate = path.with_name(f"{BACKUP_PREFIX}{number}-{path.name}")
    return candidate


def log_backup(path: Path, backup: Path) -> None:
    """Log that the modified file at `path` was moved to `backup`."""
    _logger.warning("Kept the modified %s as %s", path, backup)


def remove_unmodified_files(directory: Path, checksums: Mapping[str, str]) -> list[str]:
    """Delete the files that match `checksums`, and return the names of those that do not."""
    modified_names = []
    # The names come from the directory, since a manifest could name a path outside it.
    for name in list_files(directory):
        if matches_checksum(path := directory / name, checksums.get(name)):
            path.unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (directory / parent).rmdir()
        elif name in checksums:
            modified_names.append(name)
    return modified_names


def move_to_backup_directory(source: Path, names: Iterable[str]) -> Path:
    """Move the entries `names` of `source` into a new subdirectory, and return its path."""
    backup, number = source / BACKUP_DIRECTORY, 1
    while os.path.lexists(backup):
        number += 1
        backup = source / f"{BACKUP_DIRECTORY}-{number}"
    backup.mkdir()
    for name in names:
        (source / name).rename(backup / name)
    return backup


def merge_directory(source: Path, target: Path, reserved: Container[str] = ()) -> None:
    """Move the contents of `source` into `target`, overwriting nothing, and remove `source`.

    An entry whose name is in `reserved`, or exists in `target`, gets a backup name.
    """
    entries = sorted(source.iterdir())
    destinations = {target / entry.name for entry in entries}
    for entry in entries:
        destination = target / entry.name
        if entry.is_dir() and not entry.is_symlink() and destination.is_dir():
            merge_directory(entry, destination)
        elif os.path.lexists(destination) or (entry.name in reserved and not entry.is_dir()):
            log_backup(destination, entry.rename(find_unused_path(destination, destinations)))
        else:
            entry.rename(destination)
    source.rmdir()
