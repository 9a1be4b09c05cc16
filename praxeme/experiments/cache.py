"""A size-bounded key-value cache on disk, shared by all processes of one user.

SQLite provides the locking and the atomic commits. The cache only saves time, so a database that
is unreadable, read-only or locked counts as a miss and never fails an experiment.
"""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from praxeme.core.errors import InputError

DIRECTORY_VARIABLE = "PRAXEME_CACHE"
SIZE_VARIABLE = "PRAXEME_CACHE_MB"
DISABLED = "off"
DEFAULT_MAX_MEGABYTES = 256

_DATABASE_NAME = "episodes-1.sqlite"
_LOCK_TIMEOUT_SECONDS = 2.0
_EVICTED_FRACTION = 0.25
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS entries (key TEXT UNIQUE NOT NULL, value BLOB NOT NULL);
"""


class DiskCache:
    """JSON values by key. The oldest entries are evicted when the file exceeds `max_bytes`."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self.path, self.max_bytes = path, max_bytes
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def read_value(self, key: str) -> Any:
        """Return the value stored under `key`, or None."""
        with self._ignore_failure():
            query = self._get_connection().execute(
                "SELECT value FROM entries WHERE key = ?", (key,)
            )
            for (compressed,) in query.fetchall():
                return json.loads(zlib.decompress(compressed))
        return None

    def write_value(self, key: str, value: object) -> None:
        """Store `value` under `key`. A dataclass instance is stored as a dict of its fields."""
        compressed = zlib.compress(json.dumps(value, default=_serialize_object).encode(), 1)
        with self._ignore_failure(), self._get_connection() as connection:
            connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", (key, compressed))
            while _measure_size(connection) > self.max_bytes and _evict_oldest(connection):
                pass

    def _get_connection(self) -> sqlite3.Connection:
        if self._connection is None:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            connection = sqlite3.connect(
                self.path, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False
            )
            connection.executescript(_SCHEMA)
            self._connection = connection
        return self._connection

    @contextmanager
    def _ignore_failure(self) -> Iterator[None]:
        with self._lock, suppress(OSError, zlib.error):
            try:
                yield
            except sqlite3.Error as error:
                self._connection = None
                if getattr(error, "sqlite_errorcode", None) in _CORRUPTION_CODES:
                    self.path.unlink()


def get_default_cache() -> DiskCache | None:
    """Return the cache that the environment variables configure, or None if it is disabled."""
    directory, megabytes = os.environ.get(DIRECTORY_VARIABLE), os.environ.get(SIZE_VARIABLE)
    return _create_cache(directory, megabytes, os.getpid())


@cache
def _create_cache(directory: str | None, megabytes: str | None, _pid: int) -> DiskCache | None:
    # The process ID is part of the memoization key because a connection must not cross a fork.
    if directory and directory.lower() == DISABLED:
        return None
    if megabytes and not (megabytes.isdecimal() and int(megabytes) > 0):
        raise InputError(f"Expected {SIZE_VARIABLE} to be a positive integer; got {megabytes!r}.")
    root = Path(directory).expanduser().absolute() if directory else user_cache_path("praxeme")
    return DiskCache(root / _DATABASE_NAME, int(megabytes or DEFAULT_MAX_MEGABYTES) * 2**20)


def _serialize_object(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.tolist()  # A NumPy scalar or array.


def _measure_size(connection: sqlite3.Connection) -> int:
    query = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(connection.execute(query).fetchone()[0])


def _evict_oldest(connection: sqlite3.Connection) -> bool:
    """Delete the oldest entries, and return whether there were any."""
    deletion = (
        "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid "
        "LIMIT (SELECT 1 + CAST(count(*) * ? AS INTEGER) FROM entries))"
    )
    return connection.execute(deletion, (_EVICTED_FRACTION,)).rowcount > 0
