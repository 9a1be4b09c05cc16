import subprocess
import sys

import pytest

from praxeme.core.errors import InputError
from praxeme.core.files import write_atomically

BLOCKED_WRITER_SCRIPT = """import pathlib, sys
from praxeme.core.files import write_atomically
with write_atomically(pathlib.Path(sys.argv[1])) as staged_path:
    staged_path.write_text("partial")
    print(flush=True)
    input()
"""


def write_file(path):
    with write_atomically(path) as staged_path:
        staged_path.write_text("complete")


def test_staged_file_is_removed_only_after_its_writer_is_killed(tmp_path):
    command = [sys.executable, "-c", BLOCKED_WRITER_SCRIPT, tmp_path / "other.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        write_file(tmp_path / "first.csv")
        assert [path.read_text() for path in tmp_path.rglob("staged.csv")] == ["partial"]
        process.kill()
    write_file(tmp_path / "second.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"first.csv", "second.csv"}


def test_file_created_during_write_is_not_overwritten(tmp_path):
    path = tmp_path / "a.csv"

    def write_with_race():
        with write_atomically(path, overwrite=False) as staged_path:
            staged_path.write_text("late")
            write_file(path)

    with pytest.raises(InputError, match="already exists"):
        write_with_race()
    assert path.read_text() == "complete"
