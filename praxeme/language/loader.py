"""Locating and loading language files, including inheritance and migration."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from praxeme.core import formats
from praxeme.core.domain import Domain, DomainSource, load_domain
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import read_toml, validate_model
from praxeme.core.language_migration import has_format_1_tables
from praxeme.core.plugins import list_plugin_names, load_plugin
from praxeme.core.text import normalize_text
from praxeme.core.toml_tables import normalize_keys
from praxeme.language.inheritance import LanguageFile, merge_with_parent
from praxeme.language.model import Language
from praxeme.language.pruning import prune_inherited_references
from praxeme.language.validation import iterate_section_errors, iterate_word_errors

MAX_INHERITANCE_DEPTH = 10
_MAX_LISTED_ERRORS = 30
_DATA_DIRECTORY = Path(__file__).parent / "data"
_GRAMMAR_SECTIONS = ("generics", "sentences")

BUILT_IN_LANGUAGES = {
    "en": "english",
    "en-full": "english-full",
    "es": "spanish",
    "fa": "farsi",
    "he": "hebrew",
    "ru": "russian",
    "ta": "tamil",
    "zh": "mandarin",
    "ja": "japanese",
    "ko": "korean",
    "de": "german",
    "it": "italian",
}
"""The file stem of each built-in language, by code."""

LanguageSource = str | Path | Mapping[str, Any]
"""A language code, the path of a language file, or the parsed tables of one."""


def list_language_codes() -> list[str]:
    """Return the codes of the built-in language files, then those of plug-ins."""
    return list(dict.fromkeys([*BUILT_IN_LANGUAGES, *list_plugin_names("languages")]))


def load_language(source: LanguageSource, domain: DomainSource | None = None) -> Language:
    """Load and validate a language.

    Args:
        source: A code, a path, or parsed tables.
        domain: Overrides the domain that the file declares.
    """
    override = None if domain is None else load_domain(domain)
    if isinstance(source, Mapping):
        return _build_language(source, Path("language"), override, ())
    return _load_file(find_language_file(source), override, ())


def find_section_language(language: Language, section: str) -> Language:
    """Return `language` if it has `section`, or else its `-full` variant if that has it.

    The benchmark language `en` is frozen, so its other sections are in `en-full`.
    """
    full_code = f"{language.code}-full"
    if not getattr(language, section) and full_code in list_language_codes():
        language = load_language(full_code, language.domain)
    if not getattr(language, section):
        codes = [code for code in BUILT_IN_LANGUAGES if getattr(load_language(code), section)]
        raise InputError(
            f"{language.name} has no [{section}] section. Add one to its file, "
            f"or choose from: {', '.join(codes)}."
        )
    return language


def find_language_file(code_or_path: str | Path, directory: Path = Path()) -> Path:
    """Return the file for a language code, or for a path relative to `directory`."""
    text = str(code_or_path)
    key = normalize_text(text)
    if isinstance(code_or_path, str):
        if key in BUILT_IN_LANGUAGES:
            return _DATA_DIRECTORY / f"{BUILT_IN_LANGUAGES[key]}.toml"
        if plugin_name := find_plugin_name("languages", text):
            return _get_plugin_file(plugin_name)
    path = directory / text
    if path.suffix or len(Path(text).parts) > 1 or path.is_file():
        return path
    if find_plugin_name("tutors", text):
        raise InputError(f"{text!r} is a tutor written in Python. Name a language with a file.")
    if (directory / f"{text}.toml").is_file():
        raise InputError(f"Unknown language {text!r}. For the file, write '{text}.toml'.")
    code_by_name = {name: code for code, name in BUILT_IN_LANGUAGES.items()}
    if key in code_by_name:
        hint = f"Its code is {code_by_name[key]!r}."
    else:
        hint = format_suggestion(text, [*list_language_codes(), *list_plugin_names("tutors")])
    raise InputError(f"Unknown language {text!r}. {hint} The path of a .toml file also works.")


def find_plugin_name(kind: Literal["languages", "tutors"], code: str) -> str | None:
    """Return the plug-in name that matches `code` in any case. Built-in codes never match."""
    key = normalize_text(code)
    if key in BUILT_IN_LANGUAGES:
        return None
    return next((name for name in list_plugin_names(kind) if normalize_text(name) == key), None)


def _get_plugin_file(name: str) -> Path:
    path = load_plugin("languages", name)
    if not isinstance(path, Path):
        raise InputError(f"The language plug-in {name!r} is not a Path; got {type(path).__name__}.")
    return path


def _load_file(path: Path, domain: Domain | None, descendants: tuple[Path, ...]) -> Language:
    if path.resolve() in descendants:
        raise InputError(f"{path} extends itself. Remove one `extends` from the cycle.")
    if len(descendants) > MAX_INHERITANCE_DEPTH:
        raise InputError(f"more than {MAX_INHERITANCE_DEPTH} files extend one another. Merge some.")
    return _build_language(read_toml(path, formats.LANGUAGE.version), path, domain, descendants)


def _build_language(
    raw_tables: Mapping[str, Any], path: Path, domain: Domain | None, descendants: tuple[Path, ...]
) -> Language:
    tables = _normalize_tables(raw_tables, path)
    if domain := domain or _load_declared_domain(tables, path):
        tables["domain"] = domain
    # Format 1 sections can refer to inherited words, so they are migrated after inheritance.
    sections = {name: tables.pop(name) for name in _GRAMMAR_SECTIONS if name in tables}
    file = validate_model(LanguageFile, tables, path)
    parent = _load_parent(file, path, domain, descendants)
    language = merge_with_parent(file, parent, path)
    _raise_errors(iterate_word_errors(language, file), path)
    if sections:
        language = _add_sections(language, sections, file.format, path)
    if parent:
        language = prune_inherited_references(language, parent, sections.keys())
    _raise_errors(iterate_section_errors(language), path)
    return language


def _normalize_tables(raw_tables: Mapping[str, Any], path: Path) -> dict[str, Any]:
    try:
        tables: dict[str, Any] = {"format": 1} | normalize_keys(raw_tables)
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from None
    if isinstance(tables["format"], int):
        formats.check_format_version(tables, formats.LANGUAGE.version, path)
    for name in ("word", "inflection"):
        if isinstance(tables.get(name), dict):
            raise InputError(f"{path}, [{name}]: it needs double brackets. Write [[{name}]].")
    return tables


def _load_declared_domain(tables: Mapping[str, Any], path: Path) -> Domain | None:
    if "domain" not in tables:
        return None
    if not isinstance(tables["domain"], str | Mapping | Domain):
        raise InputError(f"{path}, domain: expected a name or a path; got {tables['domain']!r}.")
    try:
        return load_domain(tables["domain"], path.parent)
    except InputError as error:
        raise InputError(f"{path}, domain: {error}") from None


def _load_parent(
    file: LanguageFile, path: Path, domain: Domain | None, descendants: tuple[Path, ...]
) -> Language | None:
    if not file.extends:
        return None
    try:
        parent_path = find_language_file(file.extends, path.parent)
        return _load_file(parent_path, domain, (*descendants, path.resolve()))
    except InputError as error:
        raise InputError(f"{path}, extends: {error}") from None


def _add_sections(
    language: Language, sections: Mapping[str, Any], version: int, path: Path
) -> Language:
    tables = language.to_dict() | dict(sections)
    try:
        if version == 1 or has_format_1_tables(sections):
            tables = formats.LANGUAGE.migrate_data(tables | {"format": 1}, path)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}, {error}") from None
    return validate_model(Language, tables | {"domain": language.domain}, path)


def _raise_errors(error_iterator: Iterator[str], path: Path) -> None:
    errors = list(islice(error_iterator, _MAX_LISTED_ERRORS + 1))
    if len(errors) == 1:
        raise InputError(f"{path}, {errors[0]}")
    if errors:
        count = len(errors) if len(errors) <= _MAX_LISTED_ERRORS else f"over {_MAX_LISTED_ERRORS}"
        raise InputError("\n  ".join([f"{path} has {count} errors:", *errors[:_MAX_LISTED_ERRORS]]))
