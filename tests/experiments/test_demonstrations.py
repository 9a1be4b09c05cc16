import re
import runpy
import sys
from pathlib import Path

import minari
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_dataset_loads_in_minari_and_replays(praxeme, tmp_path, monkeypatch):
    output_directory = tmp_path / "obey-v0"
    totals = praxeme(
        "demonstrate", "--episodes", 10, "--language", "ru", "--out", output_directory, "--json"
    ).json
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("obey-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (10, totals["steps"])
    env = dataset.recover_environment()
    for episode, metadata in zip(
        dataset, dataset.storage.get_episode_metadata(range(10)), strict=True
    ):
        _, info = env.reset(seed=metadata["seed"])
        assert episode.infos["command"][0].decode() == info["command"]
        steps = [env.step(action) for action in episode.actions]
        assert np.array_equal(
            [step[0]["thing"] for step in steps], episode.observations["thing"][1:]
        )
        assert [step[1] for step in steps] == episode.rewards.tolist()


def test_dataset_is_independent_of_workers_and_not_overwritten(praxeme, tmp_path):
    for workers in (1, 2):
        options = ("--episodes", 12, "--varied", "--workers", workers)
        assert praxeme("demonstrate", *options, "--out", tmp_path / str(workers)).status == 0
    serial, parallel = (
        [e.actions.tolist() for e in minari.MinariDataset(tmp_path / n / "data")] for n in "12"
    )
    assert serial == parallel
    assert "--force" in praxeme("demonstrate", "--out", tmp_path / "1").err
    assert "Open it with Minari" in praxeme("report", tmp_path / "1").err


def test_pixel_dataset_embeds_custom_language(praxeme, tmp_path, monkeypatch, capfd):
    path = tmp_path / "custom.toml"
    path.write_text('code="x"\nname="X"\n[[word]]\nform="up"\nwhen={schema="lift"}')
    options = ("--episodes", 1, "--pixels", "--language", path, "--out", tmp_path / "set")
    assert praxeme("demonstrate", *options).status == 0
    path.unlink()
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    run_example("clone.py", (moved, "--updates", 2, "--tests", 1), monkeypatch, capfd)
    dataset = minari.MinariDataset(moved / "data")
    assert dataset[0].observations["pixels"].shape[1:] == (128, 128, 3)
    assert dataset.recover_environment().reset(seed=0)[1]["command"] == "up"


@pytest.mark.parametrize(
    "options", [("--episodes", 0), ("--command", "psuh"), ("--language", "xx")]
)
def test_invalid_options_write_nothing(praxeme, tmp_path, options):
    assert praxeme("demonstrate", *options, "--out", tmp_path / "set").status == 2
    assert not any(tmp_path.iterdir())


def run_example(name, arguments, monkeypatch, capfd):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return float(re.search(r"([\d.]+)%", capfd.readouterr().out)[1])


def test_cloned_policy_obeys_commands(praxeme, tmp_path, monkeypatch, capfd):
    commands = ("--command", "press", "--command", "slap")
    assert (
        praxeme("demonstrate", "--episodes", 120, *commands, "--out", tmp_path / "set").status == 0
    )
    arguments = (tmp_path / "set", "--updates", 1500, "--tests", 30)
    assert run_example("clone.py", arguments, monkeypatch, capfd) >= 50


def test_untrained_ppo_example_has_zero_success(monkeypatch, capfd):
    assert run_example("ppo.py", ("--steps", 1, "--tests", 3), monkeypatch, capfd) == 0


@pytest.mark.parametrize("name", ["obey-v0", "ru/obey-v1", "lab/ru/touch_2-v10"])
def test_dataset_in_minari_root_is_listed(praxeme, tmp_path, monkeypatch, name):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert praxeme("demonstrate", "--episodes", 1, "--out", tmp_path / name).status == 0
    assert list(minari.list_local_datasets()) == [name]
    assert minari.load_dataset(name).total_episodes == 1


@pytest.mark.parametrize(
    "name", ["plain", "my set-v0", "a/obey-v0", ".hidden/obey-v0", "data/obey-v0", "old-v0/new-v0"]
)
def test_name_that_minari_cannot_list_is_rejected(praxeme, tmp_path, monkeypatch, name):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (tmp_path / "old-v0" / "data").mkdir(parents=True)
    result = praxeme("demonstrate", "--episodes", 1, "--out", tmp_path / name)
    assert result.status == 2 and "Minari" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["old-v0"]
