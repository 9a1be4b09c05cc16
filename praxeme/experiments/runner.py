"""Running a scenario of any kind: locally, on a cluster, or as a sweep."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from praxeme.experiments.loading import LoadedRun, load_run
from praxeme.experiments.registry import get_experiment_type
from praxeme.experiments.runs import METRICS, create_run, open_run
from praxeme.experiments.scenario import Scenario, load_scenario, resolve_scenario_source
from praxeme.experiments.sweeps.plan import is_sweep
from praxeme.experiments.sweeps.pool import Cluster, check_worker_count
from praxeme.experiments.sweeps.results import SweepRun
from praxeme.experiments.sweeps.running import run_on_cluster, run_sweep


def run_scenario(
    name_or_path: str | Path | Mapping[str, Any],
    output_directory: str | Path,
    workers: int = 1,
    cluster: Cluster | None = None,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
    report: bool = True,
) -> LoadedRun:
    """Run a scenario or a sweep, as `praxeme run` does.

    Args:
        name_or_path: The name of a built-in scenario, a scenario file, or a mapping with the
            content of one.
        output_directory: The new run directory. An unfinished sweep in it is resumed.
        workers: The number of local processes.
        cluster: A cluster to use instead of local processes; see `run_sweep`.
        overwrite: Whether to replace an existing run. Modified and added files are preserved.
        overrides: Top-level settings, such as `seed`, that replace those of the scenario.
        report: Whether to write `report.html`.

    Returns:
        The finished run, with its `metrics`, `learner` and `tutor`.
    """
    source = resolve_scenario_source(name_or_path)
    if isinstance(source, Mapping):
        source = _convert_paths(source)
    overrides = _convert_paths(overrides)
    if is_sweep(source):
        results = run_sweep(source, output_directory, workers, cluster, overwrite, overrides)
        loaded_run: LoadedRun = SweepRun(open_run(output_directory), results.reused)
    else:
        scenario = load_scenario(source, overrides)
        base_directory = source.parent if isinstance(source, Path) else Path()
        loaded_run = execute_scenario(
            scenario, output_directory, workers, overwrite, base_directory, cluster
        )
    if report and get_experiment_type(loaded_run.kind).report:
        loaded_run.write_report()
    return loaded_run


def execute_scenario(
    scenario: Scenario,
    output_directory: str | Path,
    workers: int = 1,
    overwrite: bool = False,
    base_directory: Path = Path(),
    cluster: Cluster | None = None,
) -> LoadedRun:
    """Run a validated scenario into a new run and store its metrics, without a report.

    Relative paths in `scenario` start from `base_directory`. For the rest, see `run_scenario`.
    """
    check_worker_count(workers, cluster)
    settings = scenario.dump_settings()
    with create_run(output_directory, scenario.kind, scenario.seed, settings, overwrite) as run:
        if cluster is None:
            metrics = scenario.run(run, base_directory, workers)
        else:
            metrics = run_on_cluster(scenario, run, base_directory, cluster)
        run.write_results(METRICS, {METRICS: metrics})
    return load_run(output_directory)


def _convert_paths(value: Any) -> Any:
    """Replace each `Path` in nested settings with a string, as a scenario file would have it."""
    if isinstance(value, Mapping):
        return {key: _convert_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_convert_paths(item) for item in value]
    return str(value) if isinstance(value, Path) else value
