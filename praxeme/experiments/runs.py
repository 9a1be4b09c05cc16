"""A run: the directory that stores one experiment's settings, results and trained models."""

import json
import logging
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from praxeme.core import formats
from praxeme.core.errors import InputError
from praxeme.core.files import (
    LOCK_FILE,
    MEGABYTE,
    create_staging_directory,
    lock_directory,
    read_json,
    read_text,
    read_toml,
    validate_model,
    write_json,
    write_text,
)
from praxeme.core.fingerprint import compute_digest, get_library_versions
from praxeme.core.text import normalize_text
from praxeme.experiments import backups

MANIFEST_FILE = "run.json"
REPORT_FILE = "report.html"
LANGUAGE_FILE = "language.toml"
ORIGINAL_LANGUAGE_FILE = ".language.toml.orig"
METRICS = "metrics"
SWEEP_KIND = "sweep"

_RESULT_NAMES = ("results", METRICS, "examples", "lexicon", "model", "fit", "world")
_RESULT_SUFFIXES = (".json", ".safetensors")

_logger = logging.getLogger(__name__)


class Manifest(BaseModel):
    """The content of `run.json`.

    Attributes:
        kind: The experiment type, as registered in `praxeme.experiments.registry`.
        versions: The versions of Python and of the libraries that affect results.
        files: The names of the directory entries that belong to the run.
        checksums: The SHA-256 of each file that Praxeme wrote, by relative path. The entry for
            `run.json` is a digest of the rest of the manifest.
    """

    format: int = formats.RUN_MANIFEST.version
    kind: str
    seed: int
    settings: dict[str, Any]
    versions: dict[str, str]
    files: tuple[str, ...] = ()
    checksums: dict[str, str] = {}

    def save(self, directory: Path) -> None:
        """Write `run.json` in `directory`, with its digest."""
        data = self.model_dump(mode="json")
        data["checksums"][MANIFEST_FILE] = _compute_manifest_digest(data)
        write_json(directory / MANIFEST_FILE, data)


@dataclass(frozen=True)
class Run:
    """A run directory and its manifest."""

    directory: Path
    manifest: Manifest

    def write_results(self, name: str, data: Mapping[str, Any]) -> None:
        """Write `data` to `name`.json."""
        write_json(self.directory / f"{name}.json", {"format": formats.RUN_RESULTS.version, **data})

    def read_results(self, name: str) -> dict[str, Any]:
        """Read the data that `write_results` wrote to `name`.json."""
        data = read_json(self.directory / f"{name}.json", formats.RUN_RESULTS)
        del data["format"]
        return data

    def has_results(self, name: str) -> bool:
        """Return whether `name`.json exists."""
        return (self.directory / f"{name}.json").exists()

    def write_language(self, text: str) -> None:
        """Store the TOML `text` of the training language, with a hidden copy to restore it from."""
        for name in (LANGUAGE_FILE, ORIGINAL_LANGUAGE_FILE):
            write_text(self.directory / name, text)

    def verify_language_file(self, training_utterances: Iterable[str] = ()) -> Path:
        """Return the path of the training language, or raise `InputError` if it was modified.

        Changes to comments, whitespace and line endings are accepted. A run of format 1 has no
        checksum, so its file is only required to contain every word of `training_utterances`.
        """
        path, original = self.directory / LANGUAGE_FILE, self.directory / ORIGINAL_LANGUAGE_FILE
        checksum = self.manifest.checksums.get(LANGUAGE_FILE)
        if checksum is None:
            words = set(re.findall(r"\w+", normalize_text(" ".join(training_utterances))))
            text = normalize_text(read_text(path, 4 * MEGABYTE)) if words else ""
            if missing_words := sorted(word for word in words if word not in text):
                evidence = f"it lacks {missing_words[0]!r}, which occurs in the training data"
                raise self.create_modified_language_error(evidence)
            return path
        if backups.matches_checksum(path, checksum):
            return path
        if not backups.matches_checksum(original, checksum):
            raise self.create_modified_language_error("its checksum differs from run.json's")
        with suppress(InputError):
            # Unlike dicts, serialised tables differ if the order of their keys does.
            current, stored = (read_toml(file, formats.LANGUAGE) for file in (path, original))
            if json.dumps(current, default=str) == json.dumps(stored):
                return path
        raise self.create_modified_language_error(f"it differs from the original, {original}")

    def create_modified_language_error(self, evidence: str) -> InputError:
        """Create the error for a `language.toml` that `evidence` shows to have been modified."""
        path = self.directory / LANGUAGE_FILE
        return InputError(
            f"{path} was changed after training: {evidence}. Scores and verdicts from it would not "
            f"describe this run. Restore the file, or train a new run with --language {path}."
        )


def open_run(directory: str | Path, *kinds: str) -> Run:
    """Read the manifest of a run. If `kinds` are given, the run must be of one of them."""
    directory = Path(directory)
    path = directory / MANIFEST_FILE
    if not path.is_file():
        raise InputError(
            f"{directory} is not a run: it has no {MANIFEST_FILE}. Pass a directory from --out."
        )
    manifest = validate_model(Manifest, read_json(path, formats.RUN_MANIFEST), path)
    if kinds and manifest.kind not in kinds:
        hint = " A sweep keeps no learners, so run one of its conditions alone."
        raise InputError(
            f"{directory} is a {manifest.kind} run. This command needs a {' or '.join(kinds)} run."
            + (hint if manifest.kind == SWEEP_KIND else "")
        )
    return Run(directory, manifest)


def create_manifest(kind: str, seed: int, settings: Mapping[str, Any]) -> Manifest:
    """Create a manifest that records the installed library versions."""
    versions = get_library_versions("torch")
    return Manifest(kind=kind, seed=seed, settings=dict(settings), versions=versions)


@contextmanager
def create_run(
    directory: str | Path,
    kind: str,
    seed: int,
    settings: Mapping[str, Any],
    overwrite: bool = False,
    reserved_names: Iterable[str] = (),
) -> Iterator[Run]:
    """Yield a run in a staging directory, which becomes `directory` if the block succeeds.

    Args:
        directory: The destination.
        kind: The experiment type.
        seed: The seed of every random stream in the run.
        settings: JSON-serialisable settings to record in the manifest.
        overwrite: Whether to replace an existing run. Files that were added to it or modified
            are preserved.
        reserved_names: The directory entries that `update_run` will add later.
    """
    directory = Path(directory)
    check_run_destination(directory, overwrite)
    target = directory.resolve()
    with create_staging_directory(target.parent) as staging:
        manifest = create_manifest(kind, seed, settings)
        manifest.save(staging)
        yield Run(staging, manifest)
        # Another process may have created `directory` during the block.
        check_run_destination(directory, overwrite)
        files = tuple(sorted({*reserved_names, *(path.name for path in staging.iterdir())}))
        checksums = backups.compute_checksums(staging)
        manifest.model_copy(update={"files": files, "checksums": checksums}).save(staging)
        if target.exists():
            _replace_run(target, staging, {*files, REPORT_FILE})
        else:
            staging.rename(target)


@contextmanager
def update_run(
    directory: Path, obsolete_files: Iterable[str] = (), manifest: Manifest | None = None
) -> Iterator[Run]:
    """Yield a staging run whose files are moved into the run `directory` if the block succeeds.

    An existing file is backed up unless it matches its checksum or equals its replacement.

    Args:
        directory: An existing run.
        obsolete_files: Relative paths of files to remove.
        manifest: A replacement for the run's manifest. Its checksums are added to the run's.
    """
    with create_staging_directory(directory) as staging:
        yield Run(staging, manifest or open_run(directory).manifest)
        current_manifest = open_run(directory).manifest
        is_verifiable = _is_manifest_unmodified(directory)
        # A run without checksums keeps its manifest, and its reports are simply overwritten.
        is_tracked = is_verifiable or manifest is not None
        checksums, new_checksums = (
            dict(current_manifest.checksums),
            backups.compute_checksums(staging),
        )
        for name in dict.fromkeys([*obsolete_files, *new_checksums]):
            path = directory / name
            expected_checksums = (checksums.pop(name, None), new_checksums.get(name))
            if (
                is_tracked
                and path.exists()
                and not backups.matches_checksum(path, *expected_checksums)
            ):
                backups.log_backup(path, backups.back_up_file(path))
            if name in new_checksums:
                path.parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(path)
            else:
                path.unlink(missing_ok=True)
        if manifest and not is_verifiable:
            path = directory / MANIFEST_FILE
            shutil.copy2(path, backups.find_unused_path(path))
        if is_tracked:
            checksums |= (manifest.checksums if manifest else {}) | new_checksums
            (manifest or current_manifest).model_copy(update={"checksums": checksums}).save(
                directory
            )


def check_run_destination(directory: Path, overwrite: bool) -> None:
    """Raise `InputError` unless a new run may be written to `directory`."""
    if Path.cwd().is_relative_to(directory.resolve()):
        raise InputError(f"{directory} contains the working directory. Choose another name.")
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return
    if not _is_run_directory(directory):
        raise InputError(f"{directory} exists and is not a run. Choose another name.")
    if not overwrite:
        raise InputError(f"{directory} already holds a run. Choose another name, or pass --force.")
    if (directory / LOCK_FILE).exists():
        with lock_directory(directory):
            pass


def _is_run_directory(directory: Path) -> bool:
    """Return whether `directory` has a manifest, or run results without a manifest."""
    if (directory / MANIFEST_FILE).is_file():
        return True
    for name in _RESULT_NAMES:
        with suppress(InputError):
            return bool(read_json(directory / f"{name}.json", sys.maxsize))
    return False


def _replace_run(target: Path, staging: Path, new_names: set[str]) -> None:
    """Swap `staging` for the run at `target`, preserving modified and added files."""
    try:
        manifest: Manifest | None = open_run(target).manifest
    except InputError:
        manifest = None
    is_verifiable = _is_manifest_unmodified(target)
    # A crash leaves the user's files in this directory, so it is visible and never cleaned up.
    old_directory = target.rename(target.with_name(f"replaced-{secrets.token_hex(4)}"))
    staging.rename(target)
    (old_directory / LOCK_FILE).unlink(missing_ok=True)
    names = {path.name for path in old_directory.iterdir()}
    if manifest and is_verifiable:
        (old_directory / MANIFEST_FILE).unlink()
        # A result file without a checksum must not be mistaken for one of the new run's.
        new_names = new_names | set(manifest.files)
        for name in backups.remove_unmodified_files(old_directory, manifest.checksums):
            reserved = {
                old_directory / path.relative_to(target)
                for path in (target / name).parent.glob("*")
            }
            backup = backups.back_up_file(old_directory / name, reserved)
            backups.log_backup(target / name, target / backup.relative_to(old_directory))
    elif names:
        run_entry_names = {*new_names, LANGUAGE_FILE, *(manifest.files if manifest else ())}
        if not manifest:
            run_entry_names |= {name for name in names if name.endswith(_RESULT_SUFFIXES)}
        backup = backups.move_to_backup_directory(old_directory, names & run_entry_names)
        _logger.warning(
            "Kept the replaced run in %s, because it has no checksums to verify its files with",
            target / backup.name,
        )
    backups.merge_directory(old_directory, target, new_names)


def _is_manifest_unmodified(directory: Path) -> bool:
    """Return whether `run.json` is valid and matches its stored digest, which format 1 lacks."""
    try:
        data = read_json(directory / MANIFEST_FILE, formats.RUN_MANIFEST)
        return bool(data["checksums"][MANIFEST_FILE] == _compute_manifest_digest(data))
    except (InputError, KeyError, TypeError):
        return False


def _compute_manifest_digest(data: Mapping[str, Any]) -> str:
    checksums = {name: value for name, value in data["checksums"].items() if name != MANIFEST_FILE}
    return compute_digest(json.dumps({**data, "checksums": checksums}))
