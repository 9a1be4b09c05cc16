"""`--learner module:Class`: no installed package is needed, and no file can make it run code."""

import json
import subprocess
import sys

import pytest

LEARNER_SOURCE = """
from pathlib import Path
from praxeme import Learner

Path(__file__).with_name("imported").touch()

class CustomLearner(Learner):
    def label_many(self, episodes):
        return [{"verb": "no such verb"} for _ in episodes]

class Incomplete:
    def fit(self, episodes, utterances): ...
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A directory with a learner module, on a machine where nothing is trusted."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (directory := tmp_path / "project").mkdir()
    (directory / "custom.py").write_text(LEARNER_SOURCE)
    return directory


def run_command(directory, arguments):
    # -P keeps the working directory off sys.path, as the console script does.
    command = [sys.executable, "-P", "-m", "praxeme", *arguments.split()]
    return subprocess.run(command, cwd=directory, capture_output=True, encoding="utf-8")


def test_run_imports_learner_only_where_it_is_trusted(project, monkeypatch):
    arguments = "learn --learner custom:CustomLearner --episodes 8 --out run"
    assert run_command(project, arguments).returncode == 0
    result = run_command(project.parent, "evaluate project/run --episodes 3 --json")
    assert json.loads(result.stdout)["recognition"] == 0

    monkeypatch.setenv("XDG_STATE_HOME", str(project.parent / "other machine"))
    (project / "imported").unlink()
    (project / "scenario.toml").write_text('learner = "custom:CustomLearner"')
    for arguments in ("show run", "run scenario.toml --out second"):
        result = run_command(project, arguments)
        assert result.returncode == 2
        assert "praxeme trust custom:CustomLearner" in result.stderr
    assert not (project / "imported").exists()

    assert run_command(project, "trust custom:CustomLearner").returncode == 0
    assert run_command(project, "show run").returncode == 0


@pytest.mark.parametrize(
    ("reference", "expected_message"),
    [
        ("custom:Incomplete", "lacks label_many, obey, save, load"),
        ("custom:Absent", "Cannot import 'custom:Absent'"),
        ("absent:Learner", "No module named 'absent'"),
        ("./custom.py:CustomLearner", "Expected module:Class"),
        ("os:getcwd", "to be a class"),
    ],
)
def test_invalid_reference_gets_one_error(
    praxeme, project, monkeypatch, reference, expected_message
):
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", list(sys.path))
    result = praxeme("learn", "--learner", reference, "--out", "run")
    sys.modules.pop("custom", None)
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert expected_message in result.err
    assert not (project / "run").exists()
