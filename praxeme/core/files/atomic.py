"""Atomic writes: output is staged beside its destination and then renamed."""

import json
import platform
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from praxeme.core.errors import InputError

LOCK_FILE = ".lock"
STAGING_PREFIX = ".unfinished-"


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Acquire an exclusive, non-blocking lock on `directory`. The OS releases it on exit."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(directory / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{directory} is in use by another command. Wait for it, or choose another name."
        ) from None
    with lock:
        yield


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield a hidden temporary directory in `parent`, and delete those of killed processes.

    The directory is created inside a locked container, so an unlocked container is stale. It is
    named after the host because some network file systems do not share locks between hosts.
    """
    name = f"on-{platform.node()}"
    for container in parent.glob(f"{STAGING_PREFIX}*"):
        with suppress(InputError, OSError):
            if not container.is_symlink() and (container / name).is_dir():
                with lock_directory(container):
                    shutil.rmtree(container / name)
                shutil.rmtree(container)
    container = _generate_staging_path(parent)
    try:
        container.mkdir(parents=True)
        with lock_directory(container):
            (container / name).mkdir()
            yield container / name
    finally:
        shutil.rmtree(container, ignore_errors=True)


def _generate_staging_path(parent: Path) -> Path:
    return parent / f"{STAGING_PREFIX}{secrets.token_hex(8)}"


def check_output_path(path: Path, overwrite: bool) -> None:
    """Raise `InputError` if `path` is a directory, or exists and `overwrite` is false."""
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give a file name.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --force.")


@contextmanager
def write_atomically(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` if the block exits without an exception."""
    check_output_path(path, overwrite)
    with create_staging_directory(path.parent) as directory:
        # Image and video writers choose the file format by the suffix.
        staged_path = directory / f"staged{path.suffix}"
        yield staged_path
        # Another process may have created `path` during the block.
        check_output_path(path, overwrite)
        staged_path.replace(path)


def write_bytes(path: Path, content: bytes, overwrite: bool = True) -> None:
    """Write `content` atomically, without the lock and directory scan of `write_atomically`."""
    check_output_path(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    staged_path = _generate_staging_path(path.parent)
    try:
        staged_path.write_bytes(content)
        staged_path.replace(path)
    finally:
        staged_path.unlink(missing_ok=True)


def write_text(path: Path, text: str, overwrite: bool = True) -> None:
    """Write `text` atomically as UTF-8, without newline translation."""
    write_bytes(path, text.encode(), overwrite)


def write_json(path: Path, data: object) -> None:
    """Write `data` atomically as indented JSON, without escaping non-ASCII characters."""
    write_text(path, json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
