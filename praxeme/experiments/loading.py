"""Opening a stored run of any kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from praxeme.core.errors import InputError
from praxeme.core.files import write_text
from praxeme.core.mappings import flatten_mapping
from praxeme.core.text import normalize_text
from praxeme.experiments.registry import get_experiment_type
from praxeme.experiments.runs import METRICS, REPORT_FILE, Run, open_run, update_run

_MAX_DISPLAYED_ROWS = 40


@dataclass(frozen=True, repr=False)
class LoadedRun:
    """A stored run, whose contents are read on first access.

    Each experiment type registers a subclass, which overrides `learner` and `tutor`.
    """

    run: Run

    @property
    def directory(self) -> Path:
        """The run directory."""
        return self.run.directory

    @property
    def kind(self) -> str:
        """The experiment type, such as `verbs` or `sweep`."""
        return self.run.manifest.kind

    @property
    def seed(self) -> int:
        """The seed that the run was created with."""
        return self.run.manifest.seed

    @property
    def settings(self) -> Mapping[str, Any]:
        """The settings that the run was created with."""
        return self.run.manifest.settings

    @cached_property
    def learner(self) -> Any:
        """The trained learner, or None if the run stores none."""
        return None

    @cached_property
    def tutor(self) -> Any:
        """The tutor that trained the learner, or None if the run had none."""
        return None

    @cached_property
    def metrics(self) -> Mapping[str, Any]:
        """The metrics that the run's scenario computed. Empty if it was only trained."""
        if not self.run.has_results(METRICS):
            return {}
        return dict(self.run.read_results(METRICS).get(METRICS, {}))

    def find_training_language(self) -> Path | str | None:
        """Return the run's verified language file, or else the code of its built-in language.

        A language file outside the run may have changed since training, so it gives None.
        """
        from praxeme.language.loader import BUILT_IN_LANGUAGES

        if (path := self.run.verify_language_file()).exists():
            return path
        code = normalize_text(str(self.settings.get("language")))
        return code if code in BUILT_IN_LANGUAGES else None

    def write_report(self) -> Path:
        """Write `report.html` in the run directory, and return its path."""
        return write_report(self.run)

    def __repr__(self) -> str:
        fields = {"kind": self.kind, "seed": self.seed}
        fields |= {name: self.settings[name] for name in ("language",) if name in self.settings}
        arguments = ", ".join(f"{name}={value!r}" for name, value in fields.items())
        return f"{type(self).__name__}({str(self.directory)!r}, {arguments})"

    def _repr_html_(self) -> str:
        settings = {"seed": self.seed, **self.settings}
        tables = _render_table("Metrics", self.metrics) + _render_table("Settings", settings)
        return (
            f"<div><strong>{escape(self.kind)} run</strong> "
            f"<code>{escape(str(self.directory))}</code>"
            f'<div style="display:flex;gap:2em;align-items:flex-start">{tables}</div></div>'
        )


def load_run(path: str | Path, *kinds: str) -> LoadedRun:
    """Open a run of any kind.

    Args:
        path: The run directory.
        kinds: If any are given, a run of another kind raises `InputError`.

    Returns:
        An instance of the loader of the run's experiment type. Its `learner` and `tutor` are None
        where that type has none.
    """
    run = open_run(path, *kinds)
    loaded_run: LoadedRun = get_experiment_type(run.manifest.kind).import_component("loader")(run)
    return loaded_run


def write_report(run: Run) -> Path:
    """Render the report of `run`, write it to the run directory, and return its path."""
    experiment_type = get_experiment_type(run.manifest.kind)
    if experiment_type.report is None:
        message = f"{run.directory} is a {run.manifest.kind} run, which has no report."
        raise InputError(f"{message} {experiment_type.report_hint}".rstrip())
    html = experiment_type.import_component("report")(run)
    with update_run(run.directory) as staging:
        write_text(staging.directory / REPORT_FILE, html)
    return run.directory / REPORT_FILE


def _render_table(caption: str, values: Mapping[str, Any]) -> str:
    rows = [
        f"<tr><th>{escape(name)}</th>"
        f"<td>{escape(f'{value:.3f}' if isinstance(value, float) else str(value))}</td></tr>"
        for name, value in flatten_mapping(values)
        if value not in (None, "", [])
    ]
    if len(rows) > _MAX_DISPLAYED_ROWS:
        omitted_count = len(rows) - _MAX_DISPLAYED_ROWS
        rows[_MAX_DISPLAYED_ROWS:] = [f'<tr><td colspan="2">{omitted_count} more</td></tr>']
    return f"<table><caption>{caption}</caption>{''.join(rows)}</table>" if rows else ""
