"""The wheel is complete, and works outside the checkout without the extras."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
BLOCK_EXTRAS_SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
import praxeme.cli
assert praxeme.__file__.startswith(sys.argv[2]), praxeme.__file__
praxeme.cli.main(sys.argv[3:])
"""


def parse_names(requirements):
    return {re.sub("[_.]", "-", re.match(r"[\w.-]+", line)[0].lower()) for line in requirements}


def find_modules(requirements):
    expected = parse_names(requirements) - {"praxeme"}
    return {
        module
        for module, packages in packages_distributions().items()
        if parse_names(packages) & expected
    }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A directory that holds the unpacked wheel."""
    directory = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(directory), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory / "site")
    return directory / "site"


@pytest.fixture(scope="module")
def extra_modules():
    """The top-level modules that the extras other than `dev` install."""
    optional = PROJECT["optional-dependencies"]
    return find_modules(line for name in optional.keys() - {"dev"} for line in optional[name])


@pytest.fixture
def run_from_wheel(site, extra_modules, tmp_path):
    def run_command(command):
        return subprocess.run(
            [
                sys.executable,
                "-c",
                BLOCK_EXTRAS_SCRIPT,
                " ".join(extra_modules),
                site,
                *command.split(),
            ],
            env=os.environ | {"PYTHONPATH": str(site)},
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
        )

    return run_command


def list_files(directory):
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


def test_wheel_contains_every_package_file_and_scenario(site):
    scenarios = {"scenarios" / path for path in list_files(ROOT / "scenarios")}
    wheel_files = list_files(site / "praxeme")
    assert wheel_files == list_files(ROOT / "praxeme") | scenarios
    assert {".toml", ".html", ".urdf", ".js", ".css", ".typed"} <= {
        path.suffix for path in wheel_files
    }


def test_wheel_declares_every_imported_library(site, extra_modules):
    imported = set()
    for path in site.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    declared = find_modules(PROJECT["dependencies"]) | extra_modules
    # These are dependencies of pydantic and FastAPI.
    declared |= {"pydantic_core", "starlette"}
    assert imported - sys.stdlib_module_names - declared == {"praxeme"}


def test_wheel_runs_learn_report_and_scenario_commands(run_from_wheel, site, tmp_path):
    for command in ("learn --language ru --episodes 5 --out run", "report run"):
        result = run_from_wheel(command)
        assert result.returncode == 0, result.stderr
    assert "Russian" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    summaries = json.loads(run_from_wheel("scenarios list --json").stdout)["scenarios"]
    assert len(summaries) == len(list_files(ROOT / "scenarios"))


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("classroom", "classroom"),
        ("quantifiers learn --out out", "vision"),
        ("grammar music train --out out", "music"),
        ("learn --sentences --out out", "vision"),
        ("demonstrate --out out", "demonstrations"),
        ("run sweep --out out --cluster scheduler.json", "cluster"),
    ],
)
def test_missing_extra_gives_one_line_error(run_from_wheel, tmp_path, command, extra):
    result = run_from_wheel(command)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert f"pip install '.[{extra}]'" in result.stderr
    assert not any(tmp_path.iterdir())
