"""Finding and loading the runs and grammars under one directory, and nothing outside it."""

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, cast
from zipfile import BadZipFile, ZipFile

from praxeme.core import formats
from praxeme.core.domain import BUILT_IN_DOMAINS
from praxeme.core.errors import InputError
from praxeme.core.files import read_toml
from praxeme.core.plugins import list_plugin_names
from praxeme.core.text import normalize_text
from praxeme.experiments import naming
from praxeme.experiments.lessons.dialogue import TableSession
from praxeme.experiments.lessons.session import SensesBySlot, list_senses
from praxeme.experiments.loading import LoadedRun, load_run
from praxeme.experiments.runs import LANGUAGE_FILE, MANIFEST_FILE
from praxeme.experiments.sentences.run import KIND as SENTENCES
from praxeme.experiments.sentences.run import SentenceRun
from praxeme.experiments.verbs.run import KIND as VERBS
from praxeme.experiments.verbs.run import VerbRun
from praxeme.language.loader import list_language_codes

if TYPE_CHECKING:
    from praxeme.grammar import Grammar

_MAX_SEARCH_DEPTH = 3
_CACHE_SIZE = 8


class RunRepository:
    """Loads runs by the names that `list_paths` gives them, so callers never supply a path.

    Loaded models are cached until the modification time of their file changes.
    """

    def __init__(self, directory: Path, seed: int = 0) -> None:
        self._directory, self._seed = directory.resolve(), seed
        self._load_cached_run = lru_cache(_CACHE_SIZE)(lambda path, _mtime: load_run(path))
        self._table_sessions: dict[str, TableSession] = {}

    def list_paths(self) -> dict[str, Path]:
        """Return each run directory and grammar file, keyed by its relative path."""
        paths = _search_directory(self._directory, _MAX_SEARCH_DEPTH)
        return {path.relative_to(self._directory).as_posix(): path for path in paths}

    def find_path(self, name: str) -> Path:
        """Return the path that `list_paths` gives for `name`."""
        if name not in (paths := self.list_paths()):
            raise InputError(f"{self._directory} has no run called {name!r}. Choose a listed one.")
        return paths[name]

    def load_run(self, name: str, *kinds: str) -> LoadedRun:
        """Load a run of one of `kinds`, unless it refers to a file outside the directory."""
        path = self.find_path(name)
        for link in path.rglob("*"):
            if link.is_symlink() and not link.resolve().is_relative_to(self._directory):
                raise InputError(f"{link} links outside {self._directory}. Copy the file in.")
        if not _is_self_contained(load_run(path, *kinds)):
            raise InputError(f"{path} refers to a file outside the run. Train it again.")
        return self._load_cached_run(path, (path / MANIFEST_FILE).stat().st_mtime_ns)

    def load_verb_run(self, name: str) -> VerbRun:
        """Return the verb run called `name`."""
        return cast(VerbRun, self.load_run(name, VERBS))

    def load_sentence_run(self, name: str) -> SentenceRun:
        """Return the sentence run called `name`."""
        return cast(SentenceRun, self.load_run(name, SENTENCES))

    def load_table_session(self, name: str) -> TableSession:
        """Return the ongoing conversation with the sentence run called `name`."""
        run, session = self.load_sentence_run(name), self._table_sessions.pop(name, None)
        if not session or session.run is not run:
            session = TableSession(run, self._seed)
        recent = list(self._table_sessions.items())[1 - _CACHE_SIZE :]
        self._table_sessions = dict(recent) | {name: session}
        return session

    def load_grammar(self, name: str) -> "Grammar":
        """Return the grammar called `name`."""
        path = self.find_path(name)
        return _load_grammar(path, path.stat().st_mtime_ns)

    def load_senses(self, name: str) -> SensesBySlot:
        """Return the senses of a verb, table or sentence run."""
        run = self.load_run(name, VERBS, naming.KIND, SENTENCES)
        if run.kind == naming.KIND:
            return list_senses(naming.load_table_lexicons(run.run))
        return list_senses((run.learner.motor if run.kind == SENTENCES else run.learner).lexicons)


def _search_directory(directory: Path, max_depth: int) -> Iterator[Path]:
    for path in sorted(directory.glob("[!.]*")):
        # An inaccessible directory, such as lost+found, must not abort the search.
        if path.is_symlink() or not os.access(path, os.X_OK if path.is_dir() else os.R_OK):
            continue
        if (path / MANIFEST_FILE).is_symlink():
            continue
        if (path / MANIFEST_FILE).is_file() or _is_grammar_file(path):
            yield path
        elif path.is_dir() and max_depth > 1:
            yield from _search_directory(path, max_depth - 1)


def _is_grammar_file(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with ZipFile(path) as archive:
            return "header.npy" in archive.namelist()
    except BadZipFile:
        return False


def _is_self_contained(run: LoadedRun) -> bool:
    """Praxeme stores a resolved language and domain, but an untrusted run may name any path."""
    if run.run.has_results("domain") and _has_file_reference(run.run.read_results("domain")):
        return False
    language_path = run.directory / LANGUAGE_FILE
    if language_path.exists():
        return not _has_file_reference(read_toml(language_path, formats.LANGUAGE.version))
    codes = (*list_language_codes(), *list_plugin_names("tutors"))
    return run.kind != VERBS or run.settings.get("language", "en") in codes


def _has_file_reference(table: Mapping[str, object]) -> bool:
    """Return whether a language or domain table extends another, or names a domain file."""
    for key, value in table.items():
        if normalize_text(key) == "extends":
            return True
        is_custom_domain = normalize_text(key) == "domain" and value not in list(BUILT_IN_DOMAINS)
        if is_custom_domain and (not isinstance(value, Mapping) or _has_file_reference(value)):
            return True
    return False


@lru_cache(maxsize=2)
def _load_grammar(path: Path, _mtime: int) -> "Grammar":
    from praxeme.grammar import load

    return load(path)
