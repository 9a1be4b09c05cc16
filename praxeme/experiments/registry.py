"""The registry of experiment types.

Components are named by dotted path and imported on first use, so that a command imports
only the libraries of the experiment type that it runs.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from praxeme.core.errors import InputError


@dataclass(frozen=True)
class ExperimentType:
    """The components of one type of experiment.

    Attributes:
        kind: The value of `kind` in scenario files and in `run.json`.
        scenario: A subclass of `Scenario`, whose fields are the settings and whose `run` method
            is the runner. None if scenario files cannot have this kind.
        loader: A subclass of `LoadedRun`, which `load_run` returns.
        report: A function from a `Run` to the HTML of its report. None if it has no report.
        report_hint: Text appended to the error that is raised if `report` is None.
        libraries: The distributions that affect its results, besides the core libraries.
    """

    kind: str
    scenario: str | None = None
    loader: str = "praxeme.experiments.loading.LoadedRun"
    report: str | None = None
    report_hint: str = ""
    libraries: tuple[str, ...] = ()

    def import_component(self, component: Literal["scenario", "loader", "report"]) -> Any:
        """Import the object that the attribute `component` names."""
        if (name := getattr(self, component)) is None:
            raise InputError(f"A {self.kind} run has no {component}.")
        module_name, _, attribute = name.rpartition(".")
        return getattr(import_module(module_name), attribute)


_experiment_types: dict[str, ExperimentType] = {}


def register_experiment_type(experiment_type: ExperimentType) -> None:
    """Make `experiment_type` available to `run_scenario`, `load_run`, sweeps and reports."""
    if _experiment_types.setdefault(experiment_type.kind, experiment_type) != experiment_type:
        raise ValueError(f"The kind {experiment_type.kind!r} is already registered.")


def get_experiment_type(kind: str) -> ExperimentType:
    """Get the experiment type that is registered as `kind`."""
    if kind not in _experiment_types:
        raise InputError(
            f"Unknown kind of run {kind!r}; expected one of {', '.join(_experiment_types)}. "
            "Upgrade Praxeme."
        )
    return _experiment_types[kind]


def list_experiment_types() -> list[ExperimentType]:
    """List the registered experiment types, in order of registration."""
    return list(_experiment_types.values())


for _built_in_type in (
    ExperimentType(
        "verbs",
        scenario="praxeme.experiments.verbs.scenario.VerbsScenario",
        loader="praxeme.experiments.verbs.run.VerbRun",
        report="praxeme.report.verbs.render_verb_report",
    ),
    ExperimentType(
        "table",
        loader="praxeme.experiments.naming.run.TableRun",
        report="praxeme.report.verbs.render_table_report",
    ),
    ExperimentType(
        "quantifiers",
        scenario="praxeme.experiments.quantifiers.scenario.QuantifiersScenario",
        loader="praxeme.experiments.quantifiers.run.QuantifierRun",
        report="praxeme.report.quantifiers.render_report",
        libraries=("torch",),
    ),
    ExperimentType(
        "generics",
        scenario="praxeme.experiments.generics.scenario.GenericsScenario",
        loader="praxeme.experiments.generics.run.GenericsRun",
        report="praxeme.report.generics.render_report",
    ),
    ExperimentType(
        "sentences",
        scenario="praxeme.experiments.sentences.scenario.SentencesScenario",
        loader="praxeme.experiments.sentences.run.SentenceRun",
        report="praxeme.report.sentences.render_report",
        libraries=("torch",),
    ),
    ExperimentType(
        "corpus",
        loader="praxeme.experiments.corpora.run.CorpusRun",
        report="praxeme.report.corpora.render_report",
    ),
    ExperimentType(
        "sweep",
        loader="praxeme.experiments.sweeps.results.SweepRun",
        report="praxeme.report.sweeps.render_report",
    ),
    ExperimentType("demonstrations", report_hint="Open it with Minari."),
):
    register_experiment_type(_built_in_type)
