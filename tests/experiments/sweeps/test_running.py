import csv
import json
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from praxeme.core.errors import InputError
from praxeme.core.files import lock_directory
from praxeme.experiments.loading import load_run
from praxeme.experiments.runner import run_scenario
from praxeme.experiments.runs import create_run, open_run
from praxeme.experiments.sweeps import jobs, read_plan, run_sweep
from praxeme.experiments.sweeps.pool import TaskFailure, TaskPool
from praxeme.experiments.sweeps.results import compute_statistics
from praxeme.experiments.verbs import episodes

STORED_SWEEP = Path(__file__).parents[2] / "stored" / "sweep-1"
SMALL_SWEEP = {"test_episodes": 2, "sweep": {"episodes": [2]}}


@pytest.fixture
def finished_run(serial_run, tmp_path):
    return shutil.copytree(serial_run, tmp_path / "out")


def read_rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_row_equals_metrics_of_standalone_scenario(sweep_file, serial_run, tmp_path):
    sweep_file.write_text('language = "child.toml"\nepisodes = 12\ntest_episodes = 6\nseed = 2')
    metrics = run_scenario(sweep_file, tmp_path / "one", report=False).metrics
    rows = read_rows(serial_run / "results.csv")
    assert len(rows) == 12
    expected_row = {"language": "child.toml", "episodes": 12, "seed": 2, **metrics}
    assert rows[-1] == {name: str(value) for name, value in expected_row.items()}
    summary = [r for r in read_rows(serial_run / "summary.csv") if r["metric"] == "recognition"]
    expected = sum(float(row["recognition"]) for row in rows[-3:]) / 3
    assert (summary[-1]["seeds"], float(summary[-1]["mean"])) == ("3", pytest.approx(expected))


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=9, unique=True))
def test_interval_matches_scipy_t_interval(values):
    actual = compute_statistics(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (actual["low"], actual["high"]) == pytest.approx(expected, abs=1e-6)


def test_statistics_handle_single_seed_clipping_and_zero_variance():
    undefined = {"sd": None, "low": None, "high": None}
    assert compute_statistics([0.5]) == {"seeds": 1, "mean": 0.5, **undefined}
    assert compute_statistics([0.9, 1.0], 0, 1)["high"] == 1
    zero_width = {"sd": 0, "low": 0.1, "high": 0.1}
    assert compute_statistics([0.1] * 3) == {"seeds": 3, "mean": 0.1, **zero_width}


def test_jobs_share_episodes_through_cache_without_changing_results(
    sweep_file, serial_run, read_tables, tmp_path, monkeypatch
):
    simulation_counts, run_episode = Counter(), episodes.run_episode

    def run_and_count_episode(world, things, action, *arguments, **options):
        simulation_counts[things, action] += 1
        return run_episode(world, things, action, *arguments, **options)

    monkeypatch.setenv("PRAXEME_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(episodes, "run_episode", run_and_count_episode)
    run_sweep(sweep_file, tmp_path / "out")
    assert len(simulation_counts) > 18
    assert set(simulation_counts.values()) == {1}
    assert read_tables(tmp_path / "out") == read_tables(serial_run)


def test_job_carries_domain_file_and_is_keyed_on_its_content(tmp_path):
    domain_file, scenario = tmp_path / "domain.toml", tmp_path / "sweep.toml"
    scenario.write_text('domain = "domain.toml"\nepisodes = [4]\ntest_episodes = 3')
    planned_jobs = []
    for weight in (1, 50):
        domain_file.write_text(f'extends = "basic"\n[weights.kinds]\nball = {weight}')
        planned_jobs += [job for _, job in read_plan(scenario)]
    assert planned_jobs[0].key != planned_jobs[1].key
    domain_file.unlink()
    _, files = jobs.run_complete_job(planned_jobs[1])
    assert json.loads(files["domain.json"])["domain"]["weights"]["kinds"]["ball"] == 50


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_killed_sweep_leaves_no_orphans_and_resumes_to_identical_tables(
    sweep_file, serial_run, read_tables, start_module, wait_until, tmp_path, signal_number
):
    output = tmp_path / "out"
    command = ("praxeme", "run", sweep_file, "--out", output, "--workers", 2)
    # A shell starts background jobs with SIGINT ignored.
    enable_sigint = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    (temporary_directory := tmp_path / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(temporary_directory)}
    process = start_module(*command, stderr=subprocess.PIPE, preexec_fn=enable_sigint, env=env)
    wait_until(lambda: list(output.glob("jobs/[!.]*")))
    children = psutil.Process(process.pid).children()
    process.send_signal(signal_number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert len(children) >= 2
    wait_until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    assert not (output / "results.csv").exists()
    assert signal_number == signal.SIGKILL or not list(temporary_directory.iterdir())

    (output / "jobs" / ".unfinished-0.json").write_text("{")
    results = run_sweep(sweep_file, output, workers=2 if signal_number == signal.SIGKILL else 1)
    assert 0 < results.reused < 12
    assert read_tables(output) == read_tables(serial_run)
    assert not list(tmp_path.rglob(".unfinished-*"))


def test_corrupt_job_file_is_recomputed(sweep_file, serial_run, finished_run, read_tables):
    min((finished_run / "jobs").iterdir()).write_text("")
    assert run_sweep(sweep_file, finished_run).reused == 11
    assert read_tables(finished_run) == read_tables(serial_run)


def test_edited_job_is_backed_up_and_recomputed(sweep_file, serial_run, finished_run, read_tables):
    path = min((finished_run / "jobs").iterdir())
    path.write_text(edited := re.sub(r'"exact": [\d.]+', '"exact": 7', path.read_text()))
    assert run_sweep(sweep_file, finished_run).reused == 11
    assert read_tables(finished_run) == read_tables(serial_run)
    assert path.with_name(f"earlier-{path.name}").read_text() == edited


def test_corrupt_results_are_rebuilt_with_force(sweep_file, serial_run, finished_run, read_tables):
    (finished_run / "results.json").write_text("{")
    with pytest.raises(InputError, match="--force"):
        run_sweep(sweep_file, finished_run)
    assert run_sweep(sweep_file, finished_run, overwrite=True).reused == 12
    assert read_tables(finished_run) == read_tables(serial_run)


def test_rerun_backs_up_only_edited_tables_and_plots(
    sweep_file, serial_run, finished_run, read_tables
):
    load_run(finished_run).write_report()
    for name in ("results.csv", "plots/recognition.svg"):
        (finished_run / name).write_text(f"edited {name}")
    run_scenario(sweep_file, finished_run)
    backups = {path.name: path.read_text() for path in finished_run.rglob("earlier-*")}
    assert backups == {
        "earlier-results.csv": "edited results.csv",
        "earlier-recognition.svg": "edited plots/recognition.svg",
    }
    assert read_tables(finished_run) == read_tables(serial_run)


def test_replacing_sweep_with_plain_run_removes_its_unmodified_files(finished_run):
    load_run(finished_run).write_report()
    with create_run(finished_run, "verbs", 0, {}, overwrite=True):
        pass
    assert [path.name for path in finished_run.iterdir()] == ["run.json"]


def test_show_on_sweep_explains_that_it_has_no_learner(praxeme, serial_run):
    assert "run one of its conditions alone" in praxeme("show", serial_run).err


def test_changed_language_reruns_its_jobs_only_with_force(sweep_file, finished_run):
    language = sweep_file.with_name("child.toml")
    language.write_text(language.read_text().replace("rotate", "release"))
    with pytest.raises(InputError, match=r"6 of its 12 rows.*--force"):
        run_sweep(sweep_file, finished_run)
    assert run_sweep(sweep_file, finished_run, overwrite=True).reused == 6


def test_different_software_version_reuses_no_jobs(sweep_file, finished_run, monkeypatch):
    newer_software = jobs.describe_software("verbs") | {"praxeme": "99"}
    monkeypatch.setattr(jobs, "describe_software", lambda kind: newer_software)
    with pytest.raises(InputError, match=r"made with praxeme \S+ instead of 99"):
        run_sweep(sweep_file, finished_run)
    sweep_file.write_text('language = ["parent.toml"]\nepisodes = 4\ntest_episodes = 6')
    assert run_sweep(sweep_file, finished_run, overwrite=True).reused == 0


def test_worker_with_different_software_or_data_rejects_job(tmp_path):
    [(_, job)] = read_plan({"episodes": 3})
    with pytest.raises(InputError, match="A worker has numpy"):
        jobs.compute_job_metrics(replace(job, software={**job.software, "numpy": "1"}))
    with pytest.raises(InputError, match="worker lacks it"):
        jobs.compute_job_metrics(replace(job, input_digests={tmp_path / "data.csv": "0"}))


def test_locked_directory_is_rejected(praxeme, sweep_file, finished_run):
    with lock_directory(finished_run):
        for command in (("run", sweep_file), ("learn", "--episodes", 1)):
            result = praxeme(*command, "--out", finished_run, "--force")
            assert (result.status, "in use" in result.err) == (2, True)


def test_failed_job_is_reported_and_other_jobs_are_cached(praxeme, sweep_file, tmp_path):
    template = 'language = "parent.toml"\nepisodes = 4\ntest_episodes = 6\nlearner = [{}"merging"]'
    sweep_file.write_text(template.format('"absent", '))
    result = praxeme("run", sweep_file, "--out", tmp_path / "out")
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert "1 of 2 jobs failed. With learner = absent, seed = 0: " in result.err
    assert "has not finished" in praxeme("report", tmp_path / "out").err
    sweep_file.write_text(template.format(""))
    stdout = praxeme("run", sweep_file, "--out", tmp_path / "out").out
    assert "One seed gives no intervals" in stdout
    assert "Already done: 1." in stdout
    assert not list((tmp_path / "out").glob("*failures.txt"))


def test_task_that_kills_its_process_does_not_fail_other_tasks():
    tasks = {n: partial(abs, -n) for n in range(5)}
    tasks |= {1: partial(os._exit, 1), 3: partial(int, "x")}
    with TaskPool(2) as pool:
        outcomes = dict(pool.run_tasks(tasks.items()))
    assert "died" in outcomes.pop(1).message
    assert isinstance(outcomes.pop(3), TaskFailure)
    assert outcomes == {0: 0, 2: 2, 4: 4}


def test_run_command_prints_metrics_and_escapes_user_text(praxeme, sweep_file, finished_run):
    name = "=<i>$x^$.toml"
    sweep_file.with_name("child.toml").rename(sweep_file.with_name(name))
    sweep_file.write_text(sweep_file.read_text().replace("child.toml", name))
    result = praxeme("run", sweep_file, "--out", finished_run, "--json").json
    rows = read_rows(finished_run / "results.csv")
    assert rows[-1]["language"] == "'" + name
    assert (result["jobs"], result["reused"]) == (12, 12)
    for metric in ("recognition", "exact", "obey_self", "obey_tutor"):
        expected = sum(float(row[metric]) for row in rows) / 12
        assert result["metrics"][metric] == pytest.approx(expected)
    html = (finished_run / "report.html").read_text(encoding="utf-8")
    assert "=&lt;i&gt;$x^$.toml" in html
    assert set(re.findall(r'(?:src|href)="([^;"]*)', html)) == {"data:image/svg+xml"}
    assert "$x^$" in (finished_run / "plots" / "recognition.svg").read_text(encoding="utf-8")


def test_report_lists_unplotted_settings(tmp_path):
    conditions = [{"language": "en", "episodes": 2}, {"language": "es", "episodes": 3}]
    run_scenario({"sweep": {"condition": conditions, "test_episodes": 2}}, tmp_path / "out")
    html = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "also differ in episodes.<" in html


def test_quantifier_scenario_can_be_swept(tmp_path):
    results = run_sweep({"kind": "quantifiers", "scenes": {"count": [1, 2]}}, tmp_path / "out")
    assert [(row["scenes.count"], row["scenes"]) for row in results.rows] == [(1, 1), (2, 2)]


def test_sweep_replaces_run_only_with_force_and_preserves_added_files(tmp_path):
    with create_run(output := tmp_path / "out", "verbs", 0, {}):
        pass
    (output / "results.csv").write_text("first")
    (output / "earlier-results.csv").write_text("second")
    with pytest.raises(InputError, match="--force"):
        run_sweep(SMALL_SWEEP, output)
    run_sweep(SMALL_SWEEP, output, overwrite=True)
    assert (output / "earlier-results.csv").read_text() == "second"
    assert (output / "earlier-2-results.csv").read_text() == "first"


def test_failed_sweep_leaves_existing_run_intact_and_resumes(tmp_path):
    with create_run(output := tmp_path / "out", "verbs", 0, {}) as run:
        run.write_results("results", {"value": 1})
    original_files = read_files(output)
    with pytest.raises(InputError, match="1 of 2 jobs failed"):
        run_sweep(SMALL_SWEEP | {"learner": ["absent", "merging"]}, output, overwrite=True)
    assert read_files(output) == original_files

    assert run_sweep(SMALL_SWEEP, output, overwrite=True).reused == 1
    assert len(load_run(output, "sweep").results.rows) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert run_sweep(SMALL_SWEEP, output).reused == 1
    assert not list(output.rglob("earlier-*"))


def test_sweep_replaces_damaged_sweep_with_force(finished_run):
    table = (finished_run / "results.csv").read_bytes()
    (finished_run / "run.json").write_text("{")
    with pytest.raises(InputError, match="--force"):
        run_sweep(SMALL_SWEEP, finished_run)
    run_sweep(SMALL_SWEEP, finished_run, overwrite=True)
    assert open_run(finished_run).manifest.kind == "sweep"
    assert (finished_run / "earlier-run" / "results.csv").read_bytes() == table


def test_format_1_sweep_is_reported_and_backed_up_when_replaced(praxeme, tmp_path):
    run = shutil.copytree(STORED_SWEEP, tmp_path / "run")
    assert praxeme("report", run).status == 0
    assert "58.3% [0.0, 100.0]" in (run / "report.html").read_text(encoding="utf-8")
    assert (run / "run.json").read_bytes() == (STORED_SWEEP / "run.json").read_bytes()
    run_sweep(SMALL_SWEEP, run, overwrite=True)
    for name in ("run.json", "results.json"):
        assert (run / f"earlier-{name}").read_bytes() == (STORED_SWEEP / name).read_bytes()
