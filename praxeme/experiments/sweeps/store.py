"""The directory of a sweep, which caches each job's metrics in a file named by its key."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from praxeme.core import formats
from praxeme.core.errors import InputError
from praxeme.core.files import (
    LOCK_FILE,
    STAGING_PREFIX,
    lock_directory,
    read_json,
    write_json,
    write_text,
)
from praxeme.core.fingerprint import compute_file_checksum
from praxeme.experiments import backups
from praxeme.experiments.runs import (
    MANIFEST_FILE,
    REPORT_FILE,
    SWEEP_KIND,
    Manifest,
    Run,
    check_run_destination,
    create_manifest,
    create_run,
    open_run,
    update_run,
)
from praxeme.experiments.sweeps.jobs import JobMetrics, SweepJob, format_software_difference
from praxeme.experiments.sweeps.plan import CellValue, SweepPlan
from praxeme.experiments.sweeps.results import (
    PLOT_DIRECTORY,
    RESULTS,
    SUMMARY_FILE,
    TABLE_FILE,
    SweepResults,
    get_plot_path,
)

JOB_DIRECTORY = "jobs"
FAILURE_FILE = "failures.txt"
_ENTRY_NAMES = (
    *(MANIFEST_FILE, FAILURE_FILE, f"{RESULTS}.json", TABLE_FILE, SUMMARY_FILE),
    *(JOB_DIRECTORY, PLOT_DIRECTORY),
)


@dataclass(frozen=True)
class SweepStore:
    """The locked directory of a sweep."""

    run: Run
    _cache_files: set[str] = field(default_factory=set)
    """The relative paths of the cache files that this process has verified or written."""

    def read_metrics(self, job: SweepJob) -> JobMetrics | None:
        """Read the metrics of `job`, or return None if they are absent, corrupt or modified."""
        with suppress(InputError, KeyError):
            if path := self._verify_cache_file(_get_job_path(job)):
                return dict(read_json(path, formats.SWEEP_JOB)["metrics"])
        return None

    def write_metrics(
        self, job: SweepJob, cells: dict[str, CellValue], metrics: JobMetrics
    ) -> None:
        """Store the `metrics` of a finished job atomically."""
        data = {"format": formats.SWEEP_JOB.version, "job": cells, "metrics": metrics}
        write_json(self.run.directory / _get_job_path(job), data)
        self._cache_files.add(_get_job_path(job))

    def write_failures(self, text: str) -> Path:
        """Write `failures.txt`, and return its path."""
        manifest = self._add_cache_checksums(self.run.manifest)
        with update_run(self.run.directory, manifest=manifest) as staging:
            write_text(staging.directory / FAILURE_FILE, text)
        return self.run.directory / FAILURE_FILE

    def write_results(self, plan: SweepPlan, results: SweepResults) -> None:
        """Replace the tables and the manifest, and remove the report of any previous results."""
        obsolete_files = [REPORT_FILE, FAILURE_FILE]
        with suppress(InputError):
            obsolete_files += map(get_plot_path, SweepResults.load(self.run).measures)
        manifest = self._add_cache_checksums(_create_sweep_manifest(plan))
        with update_run(self.run.directory, obsolete_files, manifest) as staging:
            results.save(staging)

    def _verify_cache_file(self, name: str) -> Path | None:
        """Return the path of a cache file if it is usable. A modified file is backed up."""
        if not (path := self.run.directory / name).is_file():
            return None
        # An interrupted sweep has recorded no checksums for its newest files.
        checksum = None if name in self._cache_files else self.run.manifest.checksums.get(name)
        if checksum and not backups.matches_checksum(path, checksum):
            backups.log_backup(path, backups.back_up_file(path))
            return None
        self._cache_files.add(name)
        return path

    def _add_cache_checksums(self, manifest: Manifest) -> Manifest:
        checksums = {
            name: compute_file_checksum(path)
            for name in sorted(self._cache_files)
            if (path := self.run.directory / name).is_file()
        }
        return manifest.model_copy(update={"checksums": checksums})


@contextmanager
def open_store(directory: Path, plan: SweepPlan, overwrite: bool) -> Iterator[SweepStore]:
    """Create or resume the sweep in `directory`, and lock it.

    If `directory` holds another kind of run, or a damaged one, the sweep works in a hidden sibling
    directory, where it can be resumed, and replaces that run only if the block succeeds.
    """
    for path in {path for condition in plan.conditions for path in condition.job.input_digests}:
        if directory.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{directory} is inside the sweep's data, {path}. Choose another.")
    manifest = _create_sweep_manifest(plan)
    working_directory = directory
    if not _is_sweep_directory(directory):
        check_run_destination(directory, overwrite)
        if directory.is_dir() and any(directory.iterdir()):
            working_directory = directory.resolve().with_name(f".{directory.resolve().name}.sweep")
    arguments = (SWEEP_KIND, manifest.seed, manifest.settings, overwrite, _ENTRY_NAMES)
    if not _is_sweep_directory(working_directory):
        with create_run(working_directory, *arguments):
            pass
    with lock_directory(working_directory):
        run = open_run(working_directory, SWEEP_KIND)
        if not overwrite:
            _check_no_rows_are_lost(run, plan)
        for name in ("", JOB_DIRECTORY):
            for path in filter(Path.is_file, (run.directory / name).glob(f"{STAGING_PREFIX}*")):
                path.unlink()
        yield SweepStore(run)
        if working_directory != directory:
            with create_run(directory, *arguments) as staging:
                ignore = shutil.ignore_patterns(MANIFEST_FILE, LOCK_FILE)
                shutil.copytree(run.directory, staging.directory, ignore=ignore, dirs_exist_ok=True)
    if working_directory != directory:
        shutil.rmtree(working_directory)


def _is_sweep_directory(directory: Path) -> bool:
    with suppress(InputError):
        return open_run(directory).manifest.kind == SWEEP_KIND
    return False


def _get_job_path(job: SweepJob) -> str:
    return f"{JOB_DIRECTORY}/{job.key}.json"


def _check_no_rows_are_lost(run: Run, plan: SweepPlan) -> None:
    """Raise `InputError` if `run` has finished rows that are not in `plan`."""
    if not run.has_results(RESULTS):
        return
    try:
        previous = SweepResults.load(run)
    except InputError as error:
        raise InputError(f"{error} To rebuild it from the jobs, pass --force.") from None
    if not (lost_keys := set(previous.keys) - {job.key for _, job in plan}):
        return
    difference = format_software_difference(plan.conditions[0].job.software, previous.software)
    cause = f"they were made with {difference}" if difference else "their settings or files differ"
    raise InputError(
        f"{run.directory} holds a finished sweep, and {len(lost_keys):,} of its "
        f"{len(previous.keys):,} rows would be replaced: {cause}. "
        "Choose another name, or pass --force."
    )


def _create_sweep_manifest(plan: SweepPlan) -> Manifest:
    """Create a manifest with the fixed settings, and the list of values of each swept setting."""
    first_condition = plan.conditions[0]
    settings = {
        "kind": first_condition.job.scenario.kind,
        **first_condition.job.scenario.dump_settings(),
    }
    for name in first_condition.cells:
        *parent_keys, key = name.split(".")
        table = settings
        for parent_key in parent_keys:
            table = table[parent_key]
        table[key] = list(dict.fromkeys(condition.cells[name] for condition in plan.conditions))
    settings["seed"] = list(plan.seeds)
    manifest = create_manifest(SWEEP_KIND, plan.seeds[0], settings)
    return manifest.model_copy(update={"files": _ENTRY_NAMES})
