import pytest

from praxeme.experiments.scenario import find_scenario, list_built_in_scenarios
from praxeme.experiments.sweeps import read_plan


def test_every_scenario_is_listed_and_its_copy_is_valid(praxeme, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    summaries = praxeme("scenarios", "list", "--json").json["scenarios"]
    assert {"bailey", "demo", "sweep"} <= {summary["name"] for summary in summaries}
    for summary in summaries:
        name = summary["name"]
        copy = tmp_path / praxeme("scenarios", "copy", name, "--json").json["path"]
        assert copy.read_bytes() == list_built_in_scenarios()[name].read_bytes()
        assert praxeme("scenarios", "show", name).out == copy.read_text(encoding="utf-8")
        plan = read_plan(copy, {"data": "data"} if summary["needs_data"] else {})
        assert (len(plan) > 1) == summary["sweep"]


def test_copy_does_not_overwrite_without_force(praxeme, tmp_path):
    (path := tmp_path / "existing.toml").write_text("existing")
    assert "--force" in praxeme("scenarios", "copy", "demo", "--out", path).err
    assert path.read_text() == "existing"


@pytest.mark.parametrize("command", [("scenarios", "show"), ("run", "--out", "run")])
def test_misspelt_name_gets_suggestion(praxeme, command):
    assert "Did you mean 'bailey'" in praxeme(*command, "baily").err


def test_local_file_takes_precedence_over_built_in_scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_scenario("Demo") == list_built_in_scenarios()["demo"]
    assert not find_scenario("demo.toml").exists()
    (tmp_path / "demo.toml").write_text("episodes = 1")
    assert find_scenario("demo").resolve() == tmp_path / "demo.toml"


def test_copy_creates_directory_and_prints_quoted_command(praxeme, tmp_path):
    stdout = praxeme("scenarios", "copy", "demo", "--out", f"{tmp_path}/my work/").out
    assert (copy := tmp_path / "my work" / "demo.toml").is_file()
    assert f"praxeme run '{copy}' --out runs/demo" in stdout
