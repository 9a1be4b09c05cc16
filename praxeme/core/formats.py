"""The version and the migrations of every format that Praxeme stores.

A writer stores `"format": X.version`. A reader passes `X` to `read_json` or `read_toml`, or calls
`X.migrate_data` on data that it parsed itself, and then handles only the current version. To change
a format, append a migration to it here and add a file of the new version to `tests/stored`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from praxeme.core.errors import InputError

Migration = Callable[[dict[str, Any]], dict[str, Any]]
"""Converts parsed data from one version of a format to the next."""


@dataclass(frozen=True)
class StoredFormat:
    """A versioned file format.

    Attributes:
        description: The files that have this format.
        migrations: The migration at index `i` converts version `i + 1` to version `i + 2`.

    >>> notes = StoredFormat("notes.json", (lambda data: data | {"tags": []},))
    >>> notes.migrate_data({"format": 1, "text": "hello"}, "notes.json")
    {'format': 2, 'text': 'hello', 'tags': []}
    """

    description: str
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        """The version that this release writes."""
        return len(self.migrations) + 1

    def migrate_data(self, data: object, source: object) -> dict[str, Any]:
        """Convert parsed `data` to the current version. Errors name `source`."""
        migrated = check_format_version(data, self.version, source)
        for migration in self.migrations[migrated["format"] - 1 :]:
            try:
                migrated = migration(migrated) | {"format": migrated["format"] + 1}
            except (AttributeError, LookupError, TypeError) as error:
                raise InputError(
                    f"{source}: not valid in format {migrated['format']}: {error!r}. "
                    "Restore or recreate it."
                ) from None
        return migrated


def check_format_version(data: object, max_version: int, source: object) -> dict[str, Any]:
    """Return `data` if it is a dict whose `format` is an integer from 1 to `max_version`."""
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise InputError(f"{source}: no format version; expected an integer `format` key.")
    if data["format"] < 1:
        raise InputError(f"{source}: expected format >= 1; got {data['format']}.")
    if data["format"] > max_version:
        raise InputError(f"{source}: format {data['format']} is too new. Upgrade Praxeme.")
    return data


def _add_empty_checksums(manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest | {"checksums": {}}


def _migrate_language(tables: dict[str, Any]) -> dict[str, Any]:
    from praxeme.core.language_migration import migrate_language  # Imports pydantic.

    return migrate_language(tables)


# Hand-written TOML files.
LANGUAGE = StoredFormat("Language files, including a run's `language.toml`", (_migrate_language,))
DOMAIN = StoredFormat("Domain files")
SCENARIO = StoredFormat("Scenario files")
PROBLEM_SET = StoredFormat("Physics problems and solved problems")

# Files in a run directory.
RUN_MANIFEST = StoredFormat("`run.json`", (_add_empty_checksums,))
RUN_RESULTS = StoredFormat("Results and training examples of a run, such as `results.json`")
SWEEP_JOB = StoredFormat("`jobs/*.json` of a sweep")
LEXICON = StoredFormat("`lexicon.json`")
SENTENCE_LEARNER = StoredFormat("`sentences.json`")
SEMANTIC_PARSER = StoredFormat("`learner.json` in the archive that `SentenceLearner.save` writes")
QUANTIFIER_MODEL = StoredFormat("`model.json`")
GENERICS_LEARNER = StoredFormat("`experience.json`")
PHRASEBOOK = StoredFormat("`phrasebook.json`")

# Other stored files.
GRAMMAR = StoredFormat("Grammars and melody models (`.dop`)")
LESSON = StoredFormat("Classroom lessons (`.jsonl`)")
COMPARISON_CACHE = StoredFormat("Cache entries of `quantifiers compare`")
TRUSTED_MODULE = StoredFormat("The record of a module that `praxeme trust` allowed")
