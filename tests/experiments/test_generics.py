import json
from pathlib import Path

import pytest

from praxeme.core.errors import InputError
from praxeme.experiments.loading import write_report
from praxeme.experiments.runs import create_run
from praxeme.experiments.scenario import load_scenario

SCENARIOS = Path(__file__).parents[2] / "scenarios"


def run_study(name, directory, report=False, **overrides):
    scenario = load_scenario(SCENARIOS / f"generics-{name}.toml", overrides)
    with create_run(directory / name, "generics", scenario.seed, {}) as staging_run:
        metrics = scenario.run(staging_run, SCENARIOS, 1)
        return metrics, write_report(staging_run).read_text("utf-8") if report else ""


@pytest.mark.parametrize(
    ("name", "minimum", "baselines"),
    [
        ("kinds", 0.94, {"prevalence_r2": 0.46, "prevalence_cue_validity_r2": 0.76}),
        ("habituals", 0.81, {"frequency_r2": 0.30}),
        ("follow-up", 0.89, {"past_frequency_r2": 0}),
        ("causals", 0.85, {"plain_r2": 0.80}),
    ],
)
def test_model_predicts_human_judgements(data, tmp_path, name, minimum, baselines):
    report = name in ("follow-up", "causals")
    metrics, html = run_study(name, tmp_path, report, data=data("generics"), shuffles=5)
    assert metrics["r2"] > minimum
    assert metrics["mse"] < 0.013
    assert {key: metrics[key] for key in baselines} == pytest.approx(baselines, abs=0.01)
    if name == "kinds":
        scores = json.loads((tmp_path / name / "fit.json").read_text("utf-8"))["scores"]
        assert scores["beta prevalence"]["fitted_r2"] == pytest.approx(0.59, abs=0.015)
        assert metrics["replication_r2"] > metrics["shuffled_r2"] > 0.9
    if report:
        assert "a replication, not a prediction" in html


def test_missing_data_directory_error_suggests_option(tmp_path):
    with pytest.raises(InputError, match="--data"):
        run_study("kinds", tmp_path, data=tmp_path / "missing")


def test_learner_generalises_from_simulated_episodes(tmp_path):
    metrics, html = run_study("world", tmp_path, True, seeds=1, episodes=300, test_episodes=100)
    assert metrics["balls_roll"] > 0.8 > metrics["balls_are_heavy"]
    assert metrics["log_loss_after"] < metrics["log_loss_before"]
    assert metrics["rejected_after"] > metrics["rejected_before"]
    assert "balls roll" in html
