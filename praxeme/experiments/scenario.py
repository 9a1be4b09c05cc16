"""Scenarios: TOML files that hold the settings of an experiment."""

import tomllib
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from praxeme.core import formats
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import read_toml, validate_model
from praxeme.core.text import normalize_text
from praxeme.core.toml_tables import TomlTable, normalize_keys
from praxeme.experiments.registry import list_experiment_types
from praxeme.experiments.runs import Run

ScenarioSource = Path | Mapping[str, Any]
"""A scenario file, or a mapping with the content of one."""


class Scenario(TomlTable):
    """The base class of each experiment type's settings and runner."""

    format: int = Field(formats.SCENARIO.version, ge=1, le=formats.SCENARIO.version)
    kind: str
    title: str = ""
    seed: int = Field(0, ge=0)

    fraction_metrics: ClassVar[tuple[str, ...]] = ()
    """The metrics that range from 0 to 1, in decreasing order of importance."""

    @abstractmethod
    def run(self, run: Run, base_directory: Path, workers: int) -> Mapping[str, Any]:
        """Write results to `run` and return the metrics. Paths are relative to `base_directory`."""

    def compute_metrics(self, run: Run, base_directory: Path) -> Mapping[str, Any]:
        """Return the metrics of `run` for a sweep. An override may skip work on the report."""
        return self.run(run, base_directory, 1)

    def dump_settings(self) -> dict[str, Any]:
        """Serialise the settings for `run.json`, except the format, kind and seed."""
        return self.model_dump(mode="json", exclude={"format", "kind", "seed"})


def get_built_in_scenario_directory() -> Path:
    """Get the directory of the built-in scenario files."""
    package = Path(__file__).parents[1]
    # It is inside the package in a wheel, and beside it in a checkout.
    return (
        package / "scenarios" if (package / "scenarios").is_dir() else package.parent / "scenarios"
    )


def list_built_in_scenarios() -> dict[str, Path]:
    """Map the name of each built-in scenario to its file."""
    return {path.stem: path for path in sorted(get_built_in_scenario_directory().glob("*.toml"))}


def find_built_in_scenario(name: str) -> Path:
    """Find the file of the built-in scenario `name`, ignoring case."""
    paths = list_built_in_scenarios()
    if (key := normalize_text(name).removesuffix(".toml")) not in paths:
        raise InputError(f"No built-in scenario is named {name!r}. {format_suggestion(key, paths)}")
    return paths[key]


def summarize_built_in_scenario(path: Path) -> dict[str, Any]:
    """Return the `name`, `kind` and `title` of a scenario, and the flags `sweep`, `needs_data`."""
    text = path.read_text(encoding="utf-8")
    tables = tomllib.loads(text)
    return {
        "name": path.stem,
        "kind": tables["kind"],
        "title": tables.get("title") or text.removeprefix("# ").partition(". ")[0],
        "sweep": "sweep" in tables,
        "needs_data": "data" in tables or "people" in tables,
    }


def find_scenario(name_or_path: str | Path) -> Path:
    """Resolve a path or a bare name. A local `NAME.toml` overrides the built-in scenario."""
    path = Path(name_or_path)
    if path.suffix or len(path.parts) != 1 or path.is_file():
        return path
    if path.with_suffix(".toml").is_file():
        return path.with_suffix(".toml")
    return find_built_in_scenario(path.name)


def resolve_scenario_source(scenario: str | ScenarioSource) -> ScenarioSource:
    """Resolve a name or a path with `find_scenario`, and pass a mapping through."""
    return scenario if isinstance(scenario, Mapping) else find_scenario(scenario)


def describe_source(source: ScenarioSource) -> str:
    """Name `source` in an error message."""
    return str(source) if isinstance(source, Path) else "Scenario"


def load_scenario(source: ScenarioSource, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read and validate a scenario that is not a sweep, replacing settings with `overrides`."""
    model, tables = read_scenario(source, overrides)
    if "sweep" in tables:
        raise InputError(f"{describe_source(source)} is a sweep. Run it with run_scenario.")
    return validate_model(model, tables | dict(overrides or {}), describe_source(source))


def read_scenario(
    source: ScenarioSource, overrides: Mapping[str, Any] | None = None
) -> tuple[type[Scenario], dict[str, Any]]:
    """Return a scenario's class and unvalidated tables. `overrides` must be fields of the class."""
    label = describe_source(source)
    data = read_toml(source, formats.SCENARIO) if isinstance(source, Path) else source
    if not data:
        raise InputError(f"{label} holds no settings. Begin with `praxeme scenarios copy demo`.")
    try:
        tables: dict[str, Any] = normalize_keys(data)
    except ValueError as error:
        raise InputError(f"{label}: {error}.") from None
    kind = tables["kind"] = normalize_text(str(tables.get("kind", "verbs")))
    types = {entry.kind: entry for entry in list_experiment_types() if entry.scenario}
    if kind not in types:
        raise InputError(f"{label}, kind: unknown kind {kind!r}. {format_suggestion(kind, types)}")
    model: type[Scenario] = types[kind].import_component("scenario")
    for option in (overrides or {}).keys() - model.model_fields:
        hint = format_suggestion(str(option), model.model_fields)
        raise InputError(f"A {kind} scenario has no setting {option!r}. {hint}")
    return model, tables
