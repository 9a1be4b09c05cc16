"""The results of a sweep: a row for each job, and summary statistics over seeds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import inf, sqrt
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from pydantic import BaseModel

from praxeme.core.errors import InputError
from praxeme.core.files import validate_model
from praxeme.core.tables import write_table
from praxeme.experiments.loading import LoadedRun
from praxeme.experiments.runs import Run
from praxeme.experiments.sweeps.plan import SweepPlan

RESULTS = "results"
TABLE_FILE = "results.csv"
SUMMARY_FILE = "summary.csv"
PLOT_DIRECTORY = "plots"
CONFIDENCE_LEVEL = 0.95

ResultRow = dict[str, Any]
_STATISTIC_NAMES = ("seeds", "mean", "sd", "low", "high")


class SweepResults(BaseModel, frozen=True):
    """The results of a finished sweep. The field names are the keys of `results.json`.

    Attributes:
        settings: The names of the swept settings, except `seed`.
        measures: The names of the metrics.
        shares: The names of the metrics that are fractions from 0 to 1.
        rows: The swept settings, the seed and the metrics of each job.
        keys: The cache key of each job.
        software: The code that computed the results, as `describe_code` gives it.
        reused: The number of jobs that were read from the cache. It is not stored.
    """

    settings: list[str]
    measures: list[str]
    shares: list[str]
    rows: list[ResultRow]
    keys: list[str]
    software: dict[str, str]
    reused: int = 0

    @classmethod
    def from_plan(
        cls, plan: SweepPlan, metrics_by_key: Mapping[str, Mapping[str, Any]], reused: int
    ) -> "SweepResults":
        """Collect the metrics of the jobs of `plan`."""
        first_condition = plan.conditions[0]
        rows, keys = [], []
        metric_names: dict[str, None] = {}
        for cells, job in plan:
            metrics = {
                f"{name}_measured" if name in cells else name: value
                for name, value in metrics_by_key[job.key].items()
            }
            metric_names |= dict.fromkeys(metrics)
            rows.append(cells | metrics)
            keys.append(job.key)
        return cls(
            settings=list(first_condition.cells),
            measures=list(metric_names),
            shares=[
                name
                for name in first_condition.job.scenario.fraction_metrics
                if name in metric_names
            ],
            rows=rows,
            keys=keys,
            software=dict(first_condition.job.software),
            reused=reused,
        )

    @classmethod
    def load(cls, run: Run) -> "SweepResults":
        """Read the results of a finished sweep."""
        if not run.has_results(RESULTS):
            raise InputError(
                f"{run.directory} is a sweep that has not finished. Run its command again."
            )
        return validate_model(cls, run.read_results(RESULTS), run.directory / f"{RESULTS}.json")

    def save(self, run: Run) -> None:
        """Write `results.csv`, `summary.csv` and `results.json` to `run`."""
        for file_name, columns, rows in (
            (TABLE_FILE, [*self.settings, "seed", *self.measures], self.rows),
            (SUMMARY_FILE, [*self.settings, "metric", *_STATISTIC_NAMES], self.summary),
        ):
            cells = ([row.get(name) for name in columns] for row in rows)
            write_table(run.directory / file_name, columns, cells)
        run.write_results(RESULTS, self.model_dump(exclude={"reused"}))

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The mean of each numeric metric over all jobs."""
        columns = {name: _select_numbers(self.rows, name) for name in self.measures}
        return {name: float(mean(column)) for name, column in columns.items() if column}

    @cached_property
    def conditions(self) -> dict[tuple[Any, ...], dict[str, ResultRow]]:
        """The statistics of each metric, keyed by each condition's values of `settings`."""
        groups: dict[tuple[Any, ...], list[ResultRow]] = defaultdict(list)
        for row in self.rows:
            groups[tuple(row[name] for name in self.settings)].append(row)
        return {
            cells: {
                name: compute_statistics(column, *((0, 1) if name in self.shares else ()))
                for name in self.metrics
                if (column := _select_numbers(rows, name))
            }
            for cells, rows in groups.items()
        }

    @property
    def summary(self) -> list[ResultRow]:
        """A row for each condition and `metric`, with the columns of `compute_statistics`."""
        return [
            dict(zip(self.settings, cells, strict=True)) | {"metric": name} | statistics
            for cells, metrics in self.conditions.items()
            for name, statistics in metrics.items()
        ]

    def format_estimate(self, condition: Mapping[str, ResultRow], metric: str) -> str:
        """Format the mean and interval of `metric` in `condition`, as in `90.0% [65.2, 100.0]`."""
        if not (statistics := condition.get(metric)):
            return ""
        scale, unit = (100, "%") if metric in self.shares else (1, "")
        precision = 1 if unit or abs(statistics["mean"]) >= 10 else 3
        estimate, low, high = (
            f"{scale * (statistics[name] or 0):.{precision}f}" for name in ("mean", "low", "high")
        )
        return f"{estimate}{unit} [{low}, {high}]" if statistics["seeds"] > 1 else estimate + unit

    def __repr__(self) -> str:
        return f"SweepResults({len(self.rows)} jobs, swept={[*self.settings, 'seed']})"

    __str__ = __repr__


@dataclass(frozen=True, repr=False)
class SweepRun(LoadedRun):
    """A stored sweep. It keeps metrics only, so its `learner` and `tutor` are None.

    Attributes:
        reused_job_count: The number of jobs that `run_scenario` read from the cache.
    """

    reused_job_count: int = 0

    @cached_property
    def results(self) -> SweepResults:
        """The row of each job, and the summary over seeds."""
        return SweepResults.load(self.run)

    @cached_property
    def metrics(self) -> Mapping[str, Any]:
        """The mean of each metric over all jobs. Empty if the sweep is unfinished."""
        return self.results.metrics if self.run.has_results(RESULTS) else {}


def get_plot_path(metric: str) -> str:
    """Get the path of the plot of `metric`, relative to the run directory."""
    stem = "".join(c if c.isalnum() or c == "_" else "-" for c in metric)
    return Path(PLOT_DIRECTORY, f"{stem}.svg").as_posix()


def compute_statistics(
    values: Sequence[float], minimum: float = -inf, maximum: float = inf
) -> ResultRow:
    """Compute the mean, the sample deviation and Student's 95% interval of `values`.

    The interval is clipped to [`minimum`, `maximum`]. One value has no deviation or interval.

    >>> [round(compute_statistics([1, 2, 3])[name], 2) for name in ("mean", "sd", "low", "high")]
    [2.0, 1.0, -0.48, 4.48]
    """
    count, average = len(values), float(mean(values))
    if count == 1:
        return dict.fromkeys(_STATISTIC_NAMES) | {"seeds": 1, "mean": average}
    deviation = stdev(values)
    half_width = _compute_t_quantile(count - 1) * deviation / sqrt(count)
    low, high = max(average - half_width, minimum), min(average + half_width, maximum)
    statistics = (count, average, deviation, float(low), float(high))
    return dict(zip(_STATISTIC_NAMES, statistics, strict=True))


@cache
def _compute_t_quantile(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE_LEVEL) / 2))


def _select_numbers(rows: Sequence[ResultRow], name: str) -> list[float]:
    return [row[name] for row in rows if isinstance(row.get(name), int | float)]
