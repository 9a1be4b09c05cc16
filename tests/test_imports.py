"""Slow libraries are imported only by the commands that need them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from praxeme.cli import app
from praxeme.core.features import FEATURES

STORED = Path(__file__).parent / "stored"
SLOW_LIBRARIES = {
    "torch",
    "numba",
    "pybullet",
    "sklearn",
    "pandas",
    "sympy",
    "music21",
    "fastapi",
    "minari",
    "distributed",
}
# Records the imported modules after each command, so that one interpreter can check several.
SCRIPT = """
import json, sys
import praxeme.cli
loaded = {}
for command in sys.argv[1:]:
    try:
        praxeme.cli.main(command.split())
    except SystemExit as error:
        assert not error.code, command
    loaded[command] = list(sys.modules)
print(json.dumps(loaded))
"""


@pytest.fixture
def find_imports(tmp_path):
    """A function that returns the first command to import any of `libraries`, and which ones."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    for name, text in {
        "t.csv": "kind,property,percent,L,hue\na,p,10,50,22\nb,p,0,31,245\n",
        "items.csv": "kind,property\na,p\n",
        "judgements.csv": "word,count\n" + "few,1\nfew,2\nmany,8\nmany,9\n" * 5,
        "episodes.csv": ",".join(FEATURES) + "\nslide" + "," * (len(FEATURES) - 1),
        "t.mrg": "(S (N a) (V b))",
    }.items():
        (tmp_path / name).write_text(text)

    def run_commands(libraries, *commands):
        arguments = [sys.executable, "-c", SCRIPT, *commands]
        result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        imports = json.loads(result.stdout.splitlines()[-1]).items()
        return next(
            ((c, libraries & {*names}) for c, names in imports if libraries & {*names}), None
        )

    return run_commands


def list_commands(group, prefix=""):
    yield prefix
    for name, command in getattr(group, "commands", {}).items():
        yield from list_commands(command, f"{prefix} {name}")


def test_help_imports_no_slow_library(find_imports):
    help_commands = [f"{command} --help" for command in list_commands(get_command(app))]
    assert " grammar music train --help" in help_commands
    assert find_imports(SLOW_LIBRARIES | {"scipy", "matplotlib", "snakes"}, *help_commands) is None


def test_read_only_and_table_commands_import_no_slow_library(find_imports):
    assert None is find_imports(
        SLOW_LIBRARIES,
        "languages list",
        "languages new fi",
        "languages check fi.toml --episodes 0",
        "scenarios list",
        "schemas list",
        "schemas check slide",
        "schemas export slide",
        "schemas draw slide",
        "learn --table t.csv --word kind --out run",
        "label table-1 --table t.csv",
        "label verbs-1 --table episodes.csv",
        "show table-1",
        "show verbs-1 push",
        "generics endorse --priors t.csv --items items.csv",
        "generics interpret --priors t.csv --fit generics-fit-1",
        "grammar evaluate t.mrg t.mrg",
        "quantifiers fit judgements.csv --out fitted",
        *(f"report {run}-1" for run in ("table", "generics-fit", "generics-world", "quantifiers")),
    )


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("obey verbs-1 push", "pybullet"),
        ("quantifiers scenes --count 1 --out scenes", "pybullet"),
        ("grammar train t.mrg --out model", "numba"),
    ],
)
def test_command_imports_only_required_slow_library(find_imports, command, expected):
    assert find_imports(SLOW_LIBRARIES, command) == (command, {expected})
