import doctest
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from praxeme.cli import main

settings.register_profile("praxeme", derandomize=True, deadline=None, database=None)
settings.load_profile("praxeme")


@pytest.fixture(scope="session", autouse=True)
def isolated_user_directories(tmp_path_factory):
    """Disable the episode cache, so that tests simulate, and isolate the user's state."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRAXEME_CACHE", "off")
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@dataclass
class CliResult:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def praxeme(capfd):
    """A function that runs the command line in this process and returns a `CliResult`."""

    def run_command(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CliResult(exit_info.value.code, *capfd.readouterr())

    return run_command


@pytest.fixture(scope="session")
def training_seed():
    """The seed of the tests that train a network. They must pass for any `PRAXEME_TEST_SEED`."""
    return int(os.environ.get("PRAXEME_TEST_SEED", "0"))


@pytest.fixture(scope="session")
def data():
    """A function that returns the path of a public data set, or skips the test if it is absent."""
    default = Path(__file__).parents[2] / "shared" / "data"
    root = Path(os.environ.get("PRAXEME_DATA", default))

    def find_data_set(name):
        if not (root / name).exists():
            pytest.skip(f"{name} is not redistributable; set PRAXEME_DATA to its directory")
        return root / name

    return find_data_set


@pytest.fixture
def run_python_blocks(tmp_path):
    """Run code blocks in order, in one new process in `tmp_path`. Return its error output."""

    def run_blocks(blocks):
        script = "\n".join(
            f"import doctest\nassert not doctest.DocTestRunner().run(doctest.DocTestParser()"
            f".get_doctest({block!r}, globals(), 'block', None, 0)).failed"
            if doctest.DocTestParser().get_examples(block)
            else block
            for block in blocks
        )
        (tmp_path / "blocks.py").write_text(script, encoding="utf-8")
        command = [sys.executable, "blocks.py"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        output = f"Status {result.returncode}: {result.stdout}{result.stderr}"
        return output if result.returncode else ""

    return run_blocks
