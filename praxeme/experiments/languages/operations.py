"""The operations behind the `languages` commands: list, create, check and compare."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from praxeme.agents.tutor import LanguageTutor, Tutor, load_tutor
from praxeme.core.domain import BASIC, BUILT_IN_DOMAINS, Domain, DomainSource, load_domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import VERB
from praxeme.core.files import write_text
from praxeme.core.plugins import list_plugin_names
from praxeme.core.progress import track_progress
from praxeme.experiments.languages.comparison import TutorComparison, compare_tutors
from praxeme.experiments.languages.survey import TutorSurvey, survey_tutor
from praxeme.language.loader import (
    BUILT_IN_LANGUAGES,
    find_plugin_name,
    list_language_codes,
    load_language,
)
from praxeme.language.model import Language
from praxeme.language.satisfiability import FeatureCondition, find_contradiction
from praxeme.language.section_validation import list_warnings
from praxeme.language.starter import render_starter


@dataclass(frozen=True)
class UnsatisfiableSense:
    """A sense that no episode can match. `conflict` is a minimal unsatisfiable part of `when`."""

    form: str
    slot: str
    when: FeatureCondition
    conflict: FeatureCondition


@dataclass(frozen=True)
class LanguageCheck:
    """The result of `check_language`.

    Attributes:
        summary: The language's code, name, slots, sections and word counts.
        warnings: Declarations that are valid but unused or inconsistent.
        survey: Coverage statistics; `None` if there are no verbs or no episodes were requested.
    """

    summary: dict[str, Any]
    unsatisfiable_senses: list[UnsatisfiableSense]
    warnings: list[str]
    survey: TutorSurvey | None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON output of `praxeme languages check`."""
        unsatisfiable = [asdict(sense) for sense in self.unsatisfiable_senses]
        result = self.summary | {"never_match": unsatisfiable, "warnings": self.warnings}
        if self.survey:
            unmatched = [asdict(use) for use in self.survey.uses if not use.matched]
            result |= asdict(self.survey) | {"unmatched": unmatched}
        return result


def list_languages() -> dict[str, list[dict[str, Any]]]:
    """Summarize the installed `languages`, and list under `broken` those that fail to load."""
    summaries, load_errors = [], []
    for code in dict.fromkeys([*list_language_codes(), *list_plugin_names("tutors")]):
        try:
            summary = _summarize_language(*_load_language_and_tutor(code))
            summaries.append(summary | {"code": code, "built_in": code in BUILT_IN_LANGUAGES})
        except InputError as error:
            load_errors.append({"code": code, "error": str(error)})
    return {"languages": summaries, "broken": load_errors}


def create_language_file(
    code: str, path: Path, name: str = "", domain: str | None = None, overwrite: bool = False
) -> None:
    """Write a commented template to `path`. `domain` is a built-in name or a path."""
    loaded_domain, reference = load_domain(domain or BASIC), domain or ""
    if domain and domain.strip().lower() not in BUILT_IN_DOMAINS:
        reference = Path(os.path.relpath(Path(domain).expanduser(), path.parent)).as_posix()
    write_text(path, render_starter(code, name, loaded_domain, reference), overwrite=overwrite)


def check_language(
    code_or_path: str | Path,
    episode_count: int = 1000,
    seed: int = 0,
    workers: int = 1,
    domain: DomainSource | None = None,
) -> LanguageCheck:
    """Validate a language, and survey its verb tutor on `episode_count` explored episodes."""
    language, tutor = _load_language_and_tutor(code_or_path, domain)
    survey = None
    if tutor and episode_count:
        episodes = _explore_episodes([tutor], tutor.domain, episode_count, seed, workers)
        survey = survey_tutor(tutor, episodes)
    return LanguageCheck(
        summary=_summarize_language(language, tutor),
        unsatisfiable_senses=find_unsatisfiable_senses(language) if language else [],
        warnings=list_warnings(language) if language else [],
        survey=survey,
    )


def find_unsatisfiable_senses(language: Language) -> list[UnsatisfiableSense]:
    """Return the senses that no episode in the language's domain can match."""
    domain = language.domain.with_schemas(language.schemas)
    return [
        UnsatisfiableSense(sense.form, sense.slot, sense.when, conflict)
        for sense in language.senses
        if (conflict := find_contradiction(sense.when, domain))
    ]


def compare_languages(
    first: Tutor, second: Tutor, episode_count: int = 1000, seed: int = 0, workers: int = 1
) -> TutorComparison:
    """Compare two tutors on episodes of their domain. A custom domain overrides the basic one."""
    domains = {first.domain, second.domain} - {BASIC}
    if len(domains) > 1:
        raise InputError(
            f"{first.name} uses the domain {first.domain.name!r} and {second.name} uses "
            f"{second.domain.name!r}. Choose one with --domain."
        )
    domain = next(iter(domains), BASIC)
    episodes = _explore_episodes([first, second], domain, episode_count, seed, workers)
    return compare_tutors(first, second, episodes)


def _load_language_and_tutor(
    code_or_path: str | Path, domain: DomainSource | None = None
) -> tuple[Language | None, Tutor | None]:
    """Load both: a plug-in tutor has no language, and a language without verbs has no tutor."""
    if isinstance(code_or_path, str) and find_plugin_name("tutors", code_or_path):
        return None, load_tutor(code_or_path, domain=domain)
    language = load_language(code_or_path, domain)
    return language, LanguageTutor(language) if language.label_senses else None


def _explore_episodes(
    tutors: list[Tutor], domain: Domain, episode_count: int, seed: int, workers: int
) -> list[Episode]:
    from praxeme.experiments.verbs.episodes import explore

    schemas = sorted({schema for tutor in tutors for schema in tutor.schemas})
    episodes = explore(seed, "survey", episode_count, workers, schemas, domain=domain)
    return list(track_progress(episodes, "Exploring", episode_count))


def _summarize_language(language: Language | None, tutor: Tutor | None) -> dict[str, Any]:
    source = language or tutor
    assert source is not None
    return {
        "code": source.code,
        "name": source.name,
        "note": language.note if language else "",
        "domain": source.domain.name,
        "direction": source.direction,
        "slots": list(source.vocabulary),
        "verbs": len(source.vocabulary.get(VERB, ())),
        "senses": tutor.sense_count if tutor else 0,
        "sections": language.section_names if language else [],
    }
