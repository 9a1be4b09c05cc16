"""The plan of a sweep: every combination of its settings, validated before any job runs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise, product
from math import inf, prod
from pathlib import Path
from typing import Any

from praxeme.core.errors import InputError
from praxeme.core.files import validate_model
from praxeme.core.mappings import flatten_mapping
from praxeme.core.text import normalize_text
from praxeme.experiments.scenario import Scenario, ScenarioSource, describe_source, read_scenario
from praxeme.experiments.sweeps.axes import KeyPath, build_tables, parse_axes
from praxeme.experiments.sweeps.jobs import JobFactory, SweepJob, flatten_settings
from praxeme.language.loader import BUILT_IN_LANGUAGES

CellValue = str | float | None

MAX_JOB_COUNT = 100_000
_UNSUPPORTED_SETTINGS = {
    "merging.seed": "is always the run's seed. Remove it, and set `seeds`",
    "compare.cache": "is not needed, since a sweep caches its own jobs. Remove it",
}

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SweepCondition:
    """One combination of settings: its cells in the results table, and its job template."""

    cells: Mapping[str, CellValue]
    job: SweepJob


@dataclass(frozen=True)
class SweepPlan:
    """The conditions of a sweep, each of which runs with every seed."""

    conditions: Sequence[SweepCondition]
    seeds: Sequence[int]

    def __len__(self) -> int:
        return len(self.conditions) * len(self.seeds)

    def __iter__(self) -> Iterator[tuple[dict[str, CellValue], SweepJob]]:
        """Yield the cells and the job of each row of the results table."""
        for condition, seed in product(self.conditions, self.seeds):
            yield {**condition.cells, "seed": seed}, condition.job.replace_seed(seed)


def read_plan(source: ScenarioSource, overrides: Mapping[str, Any] | None = None) -> SweepPlan:
    """Read and validate the plan of a scenario, replacing settings with `overrides`."""
    model, tables = read_scenario(source, overrides)
    base_directory = source.parent if isinstance(source, Path) else Path()
    with _convert_value_errors(source):
        return _build_plan(model, tables, overrides or {}, JobFactory(base_directory))


def is_sweep(source: ScenarioSource) -> bool:
    """Return whether a scenario has a `[sweep]` table, an axis or several seeds."""
    model, tables = read_scenario(source)
    with _convert_value_errors(source):
        _, axes, seeds = parse_axes(model, tables)
    return "sweep" in tables or bool(axes) or seeds is not None


def format_cells(cells: Mapping[str, CellValue]) -> str:
    """Format the settings of a job or a condition.

    >>> format_cells({"language": "es", "seed": 2})
    'language = es, seed = 2'
    """
    return ", ".join(f"{name} = {value}" for name, value in cells.items() if value is not None)


@contextmanager
def _convert_value_errors(source: ScenarioSource) -> Iterator[None]:
    """Re-raise a `ValueError` as an `InputError` that names `source`."""
    try:
        yield
    except ValueError as error:
        cause = str(error).lstrip(",: ")
        end = "" if cause.endswith((".", "?")) else "."
        raise InputError(f"{describe_source(source)}, {cause}{end}") from None


def _build_plan(
    model: type[Scenario],
    tables: Mapping[str, Any],
    overrides: Mapping[str, Any],
    factory: JobFactory,
) -> SweepPlan:
    fixed_settings, axes, seeds = parse_axes(model, tables)
    overridden_settings = {(name,): value for name, value in overrides.items()}
    if "seed" in overrides and not isinstance(seeds, int):
        seeds = None
    seed_count = seeds if isinstance(seeds, int) else len(seeds or [0])
    if (job_count := prod(map(len, axes)) * seed_count) > MAX_JOB_COUNT:
        raise ValueError(
            f"sweep: {job_count:,} jobs exceed the limit of {MAX_JOB_COUNT:,}. Split it"
        )
    swept_paths = list(dict.fromkeys(path for axis in axes for point in axis for path in point))
    for path in swept_paths:
        if path[0] in overrides:
            raise ValueError(f"{path[0]} is swept, so no option can override it. Remove one")
    conditions: dict[tuple[CellValue, ...], SweepCondition] = {}
    for points in product(*axes):
        swept_settings = {path: value for point in points for path, value in point.items()}
        scenario = validate_model(
            model, build_tables(fixed_settings | swept_settings | overridden_settings), ""
        )
        if not isinstance(seeds, Sequence):
            seeds = range(scenario.seed, scenario.seed + seed_count)
        cells = _extract_cells(scenario, swept_paths)
        if tuple(cells.values()) in conditions:
            raise ValueError(f"sweep: {format_cells(cells)} occurs twice. List each value once")
        conditions[tuple(cells.values())] = SweepCondition(cells, factory.create_job(scenario))
    assert isinstance(seeds, Sequence)
    _check_settings([condition.job.scenario for condition in conditions.values()], seeds)
    return SweepPlan(list(conditions.values()), seeds)


def _extract_cells(scenario: Scenario, paths: Sequence[KeyPath]) -> dict[str, CellValue]:
    """Read the swept settings back after validation, so that `0` and `0.0` are one value."""
    settings = {
        normalize_text(name): value for name, value in flatten_mapping(scenario.dump_settings())
    }
    cells = {}
    for name in map(".".join, paths):
        if name not in settings:
            raise ValueError(f"{name} is a table. Sweep its keys, as in `{name}.KEY = [...]`")
        value = settings[name]
        if name == "language" and normalize_text(value) in BUILT_IN_LANGUAGES:
            value = normalize_text(value)
        cells[name] = " ".join(map(str, value)) if isinstance(value, list) else value
    return cells


def _check_settings(scenarios: Sequence[Scenario], seeds: Sequence[int]) -> None:
    """Reject settings that a sweep would ignore, or that make the jobs' seed ranges overlap."""
    min_seed_gap = min((b - a for a, b in pairwise(sorted(seeds))), default=inf)
    has_sense_curve = False
    for scenario in scenarios:
        for name, value in flatten_settings(scenario).items():
            has_sense_curve |= name == "sense_curve" and value
            if value and name in _UNSUPPORTED_SETTINGS:
                raise ValueError(f"{name} {_UNSUPPORTED_SETTINGS[name]}")
            if "seeds" in name.split(".") and value > min_seed_gap:
                raise ValueError(
                    f"{name}: each job would run {value} seeds, and so repeat other jobs' seeds. "
                    f"Set `{name} = 1` outside [sweep]"
                )
    if has_sense_curve:
        _logger.warning("A sweep does not draw sense_curve. Sweep merging.target_senses instead.")
