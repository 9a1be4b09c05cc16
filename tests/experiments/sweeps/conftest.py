import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from praxeme.experiments.sweeps import run_sweep

LANGUAGE = """code = "xx"
name = "Parent"
word = [
  { form = "shove", when = { schema = "slide" } },
  { form = "poke", when = { schema = ["depress", "touch"] } },
  { form = "heave", when = { schema = ["lift", "toss", "hold"] } },
]
"""
SWEEP = """test_episodes = 6
[sweep]
language = ["parent.toml", "child.toml"]
episodes = [4, 12]
seeds = 3
"""
TIMEOUT_SECONDS = 120


def write_sweep(directory):
    (directory / "parent.toml").write_text(LANGUAGE)
    (directory / "child.toml").write_text(
        'code = "yy"\nextends = "parent.toml"\nname = "Child"\n'
        'word = [{ form = "twist", when = { schema = "rotate" } }]'
    )
    (directory / "sweep.toml").write_text(SWEEP)
    return directory / "sweep.toml"


@pytest.fixture
def sweep_file(tmp_path):
    """A scenario of twelve small jobs, in a directory with its two language files."""
    return write_sweep(tmp_path)


@pytest.fixture(scope="session")
def serial_run(tmp_path_factory):
    """The output directory of that sweep, run in this process."""
    directory = tmp_path_factory.mktemp("serial")
    run_sweep(write_sweep(directory), directory / "out")
    return directory / "out"


@pytest.fixture(scope="session")
def read_tables():
    return lambda run: [(run / name).read_bytes() for name in ("results.csv", "summary.csv")]


@pytest.fixture(scope="session")
def wait_until():
    def poll_condition(condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return result

    return poll_condition


@pytest.fixture
def start_module():
    """Start `python -m` in a subprocess that is killed when the test ends."""
    with ExitStack() as stack:

        def start_process(*arguments, **options):
            command = [sys.executable, "-m", *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, text=True, **options))
            stack.callback(process.kill)
            return process

        yield start_process
