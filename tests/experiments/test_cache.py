"""The disk cache: round trips, the size bound, concurrent writers and damaged files."""

import secrets
import sqlite3
import subprocess
import sys

import pytest

from praxeme.core.errors import InputError
from praxeme.experiments.cache import DiskCache, get_default_cache

WRITER_SCRIPT = """
import sys
from pathlib import Path
from praxeme.experiments.cache import DiskCache

cache = DiskCache(Path(sys.argv[1]), 2**30)
for index in range(200):
    cache.write_value(f"{sys.argv[2]}{index}", [index] * 50)
    cache.write_value(f"shared{index}", [index] * 50)
"""


@pytest.fixture
def cache(tmp_path):
    return DiskCache(tmp_path / "cache" / "entries.sqlite", max_bytes=200_000)


def test_value_round_trips_through_new_connection(cache):
    value = {"force": 0.1 + 0.2, "words": ["толкнуть", None]}
    cache.write_value("key", value)
    reopened = DiskCache(cache.path, cache.max_bytes)
    assert reopened.read_value("key") == value
    assert reopened.read_value("other") is None


def test_size_bound_evicts_oldest_entries(cache):
    for index in range(600):
        cache.write_value(str(index), secrets.token_hex(1000))
        assert cache.path.stat().st_size <= cache.max_bytes
    stored = [index for index in range(600) if cache.read_value(str(index))]
    assert len(stored) > 50
    assert stored == list(range(stored[0], 600))


def test_concurrent_processes_store_intact_entries(cache):
    commands = [[sys.executable, "-c", WRITER_SCRIPT, cache.path, name] for name in "ab"]
    processes = [subprocess.Popen(command) for command in commands]
    assert [process.wait() for process in processes] == [0, 0]
    values = [(i, cache.read_value(f"{p}{i}")) for p in ("a", "b", "shared") for i in range(200)]
    # A write that times out on the lock is dropped, which is a miss and not an error.
    assert all(value in (None, [index] * 50) for index, value in values)
    assert sum(value is not None for _, value in values) > 550


def test_corrupt_database_is_replaced(cache):
    cache.path.parent.mkdir()
    cache.path.write_bytes(b"not a database" * 1000)
    assert cache.read_value("key") is None
    cache.write_value("key", 1)
    assert cache.read_value("key") == 1


def test_corrupt_entry_is_a_miss(cache):
    cache.write_value("key", "value")
    with sqlite3.connect(cache.path) as connection:
        connection.execute("UPDATE entries SET value = x'00ff'")
    assert cache.read_value("key") is None


def test_unusable_directory_is_a_miss(tmp_path):
    (tmp_path / "file").write_text("")
    cache = DiskCache(tmp_path / "file" / "entries.sqlite", 10_000)
    cache.write_value("key", 1)
    assert cache.read_value("key") is None


def test_environment_configures_default_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("PRAXEME_CACHE", "OFF")
    assert get_default_cache() is None
    monkeypatch.setenv("PRAXEME_CACHE", str(tmp_path))
    monkeypatch.setenv("PRAXEME_CACHE_MB", "3")
    cache = get_default_cache()
    assert (cache.path.parent, cache.max_bytes) == (tmp_path, 3 * 2**20)
    monkeypatch.setenv("PRAXEME_CACHE_MB", "3 GB")
    with pytest.raises(InputError, match="PRAXEME_CACHE_MB"):
        get_default_cache()
