"""The commands for runs of any kind: `demo`, `run` and `report`."""

from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    OutputRunOption,
    RunArgument,
    SeedOption,
    WorkersOption,
    build_metrics_table,
    build_table,
    drop_unset_options,
    print_result,
)

if TYPE_CHECKING:
    from praxeme.experiments.loading import LoadedRun
    from praxeme.experiments.sweeps.results import SweepRun

app = typer.Typer()

_MAX_PRINTED_CONDITIONS = 60
_SINGLE_SEED_NOTE = "One seed gives no intervals: set `seeds` under [sweep]"


@app.command("demo")
def run_demo(
    output_directory: Annotated[
        Path | None,
        typer.Option("--out", help="The directory for the run.", show_default="runs/demo"),
    ] = None,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn English verbs from simulated episodes, evaluate the learner and write a report."""
    from praxeme.experiments.runner import run_scenario
    from praxeme.experiments.scenario import find_built_in_scenario

    candidates = (Path("runs", f"demo-{n}" if n > 1 else "demo") for n in count(1))
    directory = output_directory or next(path for path in candidates if force or not path.exists())
    scenario = find_built_in_scenario("demo")
    run = run_scenario(scenario, directory, workers, overwrite=force, overrides={"seed": seed})
    _print_run(run, as_json)


@app.command("run")
def run_experiment(
    scenario: Annotated[
        Path,
        typer.Argument(metavar="SCENARIO.toml", help="A scenario file, or a built-in one's name."),
    ],
    output_directory: OutputRunOption,
    seed: Annotated[int | None, typer.Option(min=0, help="Overrides the file's seed.")] = None,
    data: Annotated[Path | None, typer.Option(help="Overrides the file's data directory.")] = None,
    workers: WorkersOption = 1,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler, or its file, to run the jobs on."),
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run the experiment in a scenario, and write its report. An interrupted sweep resumes."""
    from praxeme.experiments.runner import run_scenario
    from praxeme.experiments.sweeps.results import SweepRun

    overrides = drop_unset_options(seed=seed, data=data and str(data.resolve()))
    run = run_scenario(scenario, output_directory, workers, cluster, force, overrides)
    if isinstance(run, SweepRun):
        _print_sweep(run, as_json)
    else:
        _print_run(run, as_json)


@app.command("report")
def write_run_report(run: RunArgument, as_json: JsonOption = False) -> None:
    """Write RUN/report.html, a self-contained page."""
    from praxeme.experiments.loading import load_run

    path = load_run(run).write_report()
    print_result(as_json, {"report": str(path)}, f"Wrote {path}")


def _print_run(run: "LoadedRun", as_json: bool) -> None:
    from praxeme.experiments.runs import REPORT_FILE

    report_path = run.directory / REPORT_FILE
    result = {"metrics": run.metrics, "run": str(run.directory), "report": str(report_path)}
    print_result(as_json, result, build_metrics_table(run.metrics), f"Report: {report_path}")


def _print_sweep(run: "SweepRun", as_json: bool) -> None:
    from praxeme.experiments.runs import REPORT_FILE
    from praxeme.experiments.sweeps.results import TABLE_FILE

    results, job_count = run.results, len(run.results.rows)
    table_path, report_path = run.directory / TABLE_FILE, run.directory / REPORT_FILE
    main_metrics = (results.shares or list(results.metrics))[:2]
    rows = [
        [*map(str, cells), *(results.format_estimate(statistics, name) for name in main_metrics)]
        for cells, statistics in islice(results.conditions.items(), _MAX_PRINTED_CONDITIONS)
    ]
    omitted_count = len(results.conditions) - len(rows)
    seed_count = job_count // len(results.conditions)
    note = f"Means over {seed_count:,} seeds, with 95% intervals"
    print_result(
        as_json,
        {"metrics": results.metrics, "summary": results.summary}
        | {"jobs": job_count, "reused": run.reused_job_count}
        | {"run": str(run.directory), "table": str(table_path), "report": str(report_path)},
        build_table([*results.settings, *main_metrics], rows),
        *([f"... and {omitted_count:,} more conditions"] if omitted_count else []),
        f"{note if seed_count > 1 else _SINGLE_SEED_NOTE}. Jobs: {job_count:,}. "
        f"Already done: {run.reused_job_count:,}.",
        f"Table: {table_path}",
        f"Report: {report_path}",
    )
