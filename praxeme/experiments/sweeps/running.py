"""Running the uncached jobs of a sweep, or one scenario on a cluster."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from praxeme.core.errors import InputError
from praxeme.core.files import write_bytes
from praxeme.core.progress import track_progress
from praxeme.experiments.runs import Run
from praxeme.experiments.scenario import Scenario, resolve_scenario_source
from praxeme.experiments.sweeps.jobs import (
    JobFactory,
    JobMetrics,
    SweepJob,
    compute_job_metrics,
    run_complete_job,
)
from praxeme.experiments.sweeps.plan import CellValue, format_cells, read_plan
from praxeme.experiments.sweeps.pool import Cluster, TaskFailure, TaskPool
from praxeme.experiments.sweeps.results import SweepResults
from praxeme.experiments.sweeps.store import SweepStore, open_store


def run_sweep(
    scenario: str | Path | Mapping[str, Any],
    output_directory: str | Path,
    workers: int = 1,
    cluster: Cluster | None = None,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
) -> SweepResults:
    """Run the jobs of a sweep that are not cached in `output_directory`, and write its tables.

    Args:
        scenario: A file, the name of a built-in scenario, or a mapping with a file's content.
        output_directory: The directory of the sweep.
        workers: The number of local processes. If `cluster` is an executor, the number of tasks
            that it can run at once.
        cluster: A Dask `Client` or cluster object, the address or the file of a Dask scheduler, or
            any `concurrent.futures.Executor`. It is left running.
        overwrite: Whether to replace another run, or rows of a finished sweep.
        overrides: Top-level settings that replace those of the scenario.
    """
    plan = read_plan(resolve_scenario_source(scenario), overrides)
    with (
        TaskPool(workers, cluster) as pool,
        open_store(Path(output_directory), plan, overwrite) as store,
    ):
        metrics_by_key: dict[str, JobMetrics] = {}
        pending: dict[str, tuple[dict[str, CellValue], SweepJob]] = {}
        for cells, job in plan:
            if (metrics := store.read_metrics(job)) is None:
                pending.setdefault(job.key, (cells, job))
            else:
                metrics_by_key[job.key] = metrics
        reused_count = len(metrics_by_key)

        failures: list[tuple[str, TaskFailure]] = []
        tasks = ((key, partial(compute_job_metrics, job)) for key, (_, job) in pending.items())
        for key, outcome in track_progress(pool.run_tasks(tasks), "Jobs", len(pending)):
            cells, job = pending[key]
            if isinstance(outcome, TaskFailure):
                failures.append((format_cells(cells), outcome))
            else:
                store.write_metrics(job, cells, outcome)
                metrics_by_key[key] = outcome
        if failures:
            raise _log_failures(failures, len(metrics_by_key), store)
        results = SweepResults.from_plan(plan, metrics_by_key, reused_count)
        store.write_results(plan, results)
    return results


def run_on_cluster(
    scenario: Scenario, run: Run, base_directory: Path, cluster: Cluster
) -> JobMetrics:
    """Call `scenario.run` on one worker of `cluster`, and copy the files it writes into `run`."""
    job = JobFactory(base_directory).create_job(scenario)
    with TaskPool(cluster=cluster) as pool:
        [(_, outcome)] = pool.run_tasks([(job.key, partial(run_complete_job, job))])
    if isinstance(outcome, TaskFailure):
        raise InputError(f"The job failed on the cluster: {outcome.message}")
    metrics, files = outcome
    for name, content in files.items():
        if not (path := run.directory / name).resolve().is_relative_to(run.directory.resolve()):
            raise InputError(f"A worker sent {name}, which is outside the run directory.")
        write_bytes(path, content)
    return metrics


def _log_failures(
    failures: Sequence[tuple[str, TaskFailure]], finished_count: int, store: SweepStore
) -> InputError:
    """Write every failure to the sweep's log, and return an error that quotes the first."""
    log_path = store.write_failures(
        "".join(f"{job}: {failure.message}\n{failure.traceback}\n" for job, failure in failures)
    )
    job, failure = min(failures, key=lambda item: item[0])
    cause = failure.message.partition("\n")[0].removesuffix(".")
    return InputError(
        f"{len(failures):,} of {len(failures) + finished_count:,} jobs failed. With {job}: "
        f"{cause}. {log_path} has the details. The {finished_count:,} finished jobs are kept, so "
        "correct the cause or remove that value, and run the same command again."
    )
