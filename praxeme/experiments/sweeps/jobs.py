"""Jobs: self-contained scenarios, and the functions that run them on a worker."""

import json
import os
import secrets
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import to_jsonable_python

from praxeme.core.domain import BUILT_IN_DOMAINS, load_domain
from praxeme.core.errors import InputError
from praxeme.core.fingerprint import compute_digest, compute_path_digest, describe_code
from praxeme.core.mappings import flatten_mapping
from praxeme.core.text import normalize_text
from praxeme.core.user_classes import import_trusted_class, is_class_reference
from praxeme.experiments.backups import list_files
from praxeme.experiments.registry import get_experiment_type
from praxeme.experiments.runs import Manifest, Run
from praxeme.experiments.scenario import Scenario
from praxeme.language.loader import (
    BUILT_IN_LANGUAGES,
    find_language_file,
    find_plugin_name,
    load_language,
)

JobMetrics = dict[str, Any]

_LANGUAGE_SETTINGS = ("language", "translate_to")
_compute_text_digest = lru_cache(maxsize=256)(compute_digest)
_job_lock = threading.Lock()


@dataclass(frozen=True)
class SweepJob:
    """A scenario with everything that another machine needs to run it.

    Attributes:
        base: The directory that the scenario's relative paths start from.
        file_texts: The TOML of each language or domain that is not built in, by setting name.
        input_digests: The digest of each data file or directory that the worker must have.
        software: The code that the worker must have, as `describe_code` gives it.
        condition_digest: A digest of everything that determines the result, except the seed.
    """

    scenario: Scenario
    base_directory: Path
    file_texts: Mapping[str, str]
    input_digests: Mapping[Path, str]
    software: Mapping[str, str]
    condition_digest: str

    @property
    def key(self) -> str:
        """The cache key of the job's result."""
        return f"{self.condition_digest}-{self.scenario.seed}"

    def replace_seed(self, seed: int) -> "SweepJob":
        """Return a copy of the job with `seed`."""
        return replace(self, scenario=self.scenario.model_copy(update={"seed": seed}))


@dataclass(frozen=True)
class JobFactory:
    """Creates jobs from scenarios with paths relative to `base_directory`, reading files once."""

    base_directory: Path
    _language_texts: dict[tuple[str, str | None], str] = field(default_factory=dict)
    _domain_texts: dict[str, str] = field(default_factory=dict)
    _digests: dict[Path | str, str] = field(default_factory=dict)

    def create_job(self, scenario: Scenario) -> SweepJob:
        """Create a job. Its key depends on the content of files and not on their paths."""
        settings = flatten_settings(scenario)
        file_texts, input_digests = {}, {}
        domain_name = settings.get("domain") or None
        for name, value in settings.items():
            if isinstance(value, Path):
                path = self.base_directory.resolve() / value
                settings[name] = input_digests[path] = self._compute_input_digest(path, name)
            elif name in (*_LANGUAGE_SETTINGS, "domain") and value:
                if name == "domain":
                    text = self._read_domain_text(value)
                else:
                    text = self._read_language_text(value, domain_name)
                if text:
                    file_texts[name] = text
                settings[name] = _compute_text_digest(text) if text else normalize_text(value)
            elif name == "learner" and is_class_reference(value):
                settings[name] = [value, self._compute_class_digest(value)]
        del settings["seed"], settings["title"]
        software = describe_software(scenario.kind)
        digest = compute_digest(
            json.dumps(to_jsonable_python([settings, software]), sort_keys=True)
        )
        return SweepJob(
            scenario, self.base_directory.resolve(), file_texts, input_digests, software, digest
        )

    def _read_domain_text(self, name: str) -> str:
        """Return the self-contained TOML of a domain, or "" if it is built in."""
        if name not in self._domain_texts and normalize_text(name) not in BUILT_IN_DOMAINS:
            self._domain_texts[name] = load_domain(name, self.base_directory).to_toml()
        return self._domain_texts.get(name, "")

    def _read_language_text(self, name: str, domain_name: str | None) -> str:
        """Return the self-contained TOML of a language, or "" if it is built in or in Python."""
        if (key := (name, domain_name)) not in self._language_texts:
            text = ""
            is_built_in = normalize_text(name) in BUILT_IN_LANGUAGES
            if not is_built_in and not find_plugin_name("tutors", name):
                domain = load_domain(domain_name, self.base_directory) if domain_name else None
                text = load_language(
                    find_language_file(name, self.base_directory), domain
                ).to_toml()
            self._language_texts[key] = text
        return self._language_texts[key]

    def _compute_class_digest(self, reference: str) -> str:
        """Hash the source of the top-level package or module that defines a `module:Class`."""
        if reference not in self._digests:
            package = sys.modules[import_trusted_class(reference).__module__.partition(".")[0]]
            paths = getattr(package, "__path__", None) or [getattr(package, "__file__", None)]
            digests = [compute_path_digest(Path(path), (".py",)) for path in paths if path]
            # A class from a notebook has no source file, so its jobs are never reused.
            self._digests[reference] = "".join(digests) or secrets.token_hex()
        return self._digests[reference]

    def _compute_input_digest(self, path: Path, setting_name: str) -> str:
        if not path.exists():
            raise InputError(f"{setting_name}: {path} does not exist. Check the path.")
        if path not in self._digests:
            self._digests[path] = compute_path_digest(path)
        return self._digests[path]


def flatten_settings(scenario: Scenario) -> dict[str, Any]:
    """Map the dotted name of each setting of `scenario` to its value."""
    return dict(flatten_mapping(scenario.model_dump()))


def describe_software(kind: str) -> dict[str, str]:
    """Describe the code that affects the results of the experiment type `kind`."""
    return describe_code(*get_experiment_type(kind).libraries)


def format_software_difference(expected: Mapping[str, str], actual: Mapping[str, str]) -> str:
    """List the components that differ between two results of `describe_software`.

    >>> format_software_difference({"numpy": "2.1", "scipy": "1.9"}, {"numpy": "2.0"})
    'numpy 2.0 instead of 2.1, scipy absent instead of 1.9'
    """
    return ", ".join(
        f"{name} {actual.get(name, 'absent')} instead of {expected.get(name, 'none')}"
        for name in sorted({*expected, *actual})
        if expected.get(name) != actual.get(name)
    )


def compute_job_metrics(job: SweepJob) -> JobMetrics:
    """Run a job, and return its strings and finite numbers by dotted metric name."""
    with _prepare_job(job) as (scenario, run):
        metrics = scenario.compute_metrics(run, job.base_directory)
    return {
        name: value
        for name, value in flatten_mapping(to_jsonable_python(metrics, fallback=lambda x: x.item()))
        if isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))
    }


def run_complete_job(job: SweepJob) -> tuple[JobMetrics, dict[str, bytes]]:
    """Run a job, and return its metrics and the content of its run's files by relative path."""
    with _prepare_job(job) as (scenario, run):
        metrics = dict(scenario.run(run, job.base_directory, 1))
        names = list_files(run.directory)
        return metrics, {name: (run.directory / name).read_bytes() for name in names}


@contextmanager
def _prepare_job(job: SweepJob) -> Iterator[tuple[Scenario, Run]]:
    """Verify this machine's code and data, and yield the local scenario and a temporary run."""
    if difference := format_software_difference(job.software, describe_software(job.scenario.kind)):
        raise InputError(f"A worker has {difference}. Install identical versions everywhere.")
    for path, digest in job.input_digests.items():
        if compute_path_digest(path) != digest:
            raise InputError(f"{path} changed, or a worker lacks it. Copy it to every machine.")
    # A worker may have several threads, but physics clients and torch's seed are not thread-safe.
    with _job_lock, _limit_to_one_thread(), TemporaryDirectory(prefix="praxeme-") as directory:
        paths = {name: str(Path(directory, f"{name}.toml")) for name in job.file_texts}
        for name, file_path in paths.items():
            Path(file_path).write_text(job.file_texts[name], encoding="utf-8")
        scenario = job.scenario.model_copy(update=paths)
        manifest = Manifest(
            kind=scenario.kind, seed=scenario.seed, settings=scenario.dump_settings(), versions={}
        )
        Path(directory, "run").mkdir()
        try:
            yield scenario, Run(Path(directory, "run"), manifest)
        except InputError as error:
            message = str(error)
            for name, file_path in paths.items():
                message = message.replace(file_path, getattr(job.scenario, name))
            raise InputError(message) from None


@contextmanager
def _limit_to_one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread, since floating-point sums depend on the thread count."""
    from threadpoolctl import threadpool_limits

    # The environment variable applies to libraries that are imported later.
    previous_value = os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.environ.pop("OMP_NUM_THREADS")
        os.environ.update({"OMP_NUM_THREADS": previous_value} if previous_value else {})
