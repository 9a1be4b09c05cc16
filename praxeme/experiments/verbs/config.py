"""The settings of verb training, as a scenario file or command-line options give them."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from praxeme.agents.tutor import Tutor, load_tutor
from praxeme.core.domain import load_domain
from praxeme.core.errors import format_suggestion
from praxeme.core.text import normalize_text
from praxeme.core.toml_tables import TomlTable, ensure_list, normalize_keys
from praxeme.experiments.verbs.learners import DEFAULT_LEARNER
from praxeme.experiments.verbs.training import MAX_EPISODE_COUNT
from praxeme.language.loader import find_language_file, find_plugin_name
from praxeme.lexicon import Settings

_MERGING_KEYS = Settings.model_fields.keys() - {"seed"}


class VerbTrainingConfig(TomlTable):
    """The settings with which a verb learner is trained.

    Attributes:
        language: The tutor's language code or file.
        domain: A domain's name or file, which overrides that of the language.
        episodes: The number of labelled episodes.
        noise: The probability that the tutor replaces a word with a random one.
        active: Whether the learner selects the actions.
        schemas: Plug-in schemas to explore in addition to the domain's.
        learner: "merging" for the built-in learner, a plug-in's name, or `module:Class`.
        merging: The settings of model merging.
    """

    language: str = "en"
    domain: str | None = None
    episodes: int = Field(165, ge=1, le=MAX_EPISODE_COUNT)
    noise: float = Field(0.0, ge=0, le=1)
    active: bool = False
    schemas: Annotated[tuple[str, ...], BeforeValidator(ensure_list)] = ()
    learner: str = DEFAULT_LEARNER
    merging: Settings = Settings()

    def create_tutor(self, base_directory: Path = Path()) -> Tutor:
        """Load the tutor. Relative language and domain paths start from `base_directory`."""
        plugin_name = find_plugin_name("tutors", self.language)
        domain = load_domain(self.domain, base_directory) if self.domain else None
        source = plugin_name or find_language_file(self.language, base_directory)
        return load_tutor(source, self.noise, domain)

    @classmethod
    def describe_misplaced_key(cls, key: str) -> str | None:
        """Return the error message for a key of `[merging]` that is outside that table."""
        if key not in _MERGING_KEYS:
            return None
        return f"{key!r} is a setting of the learner. Write `merging.{key}`"

    @field_validator("merging", mode="before")
    @classmethod
    def _normalize_merging_table(cls, table: object) -> object:
        if not isinstance(table := normalize_keys(table), dict):
            return table
        for key in table.keys() - Settings.model_fields:
            if key in cls.model_fields:
                raise ValueError(f"{key!r} belongs above [merging]. Move it up")
            hint = format_suggestion(key, Settings.model_fields)
            raise ValueError(f"unknown key {key!r}. {hint}")
        return {
            key: normalize_text(value) if isinstance(value, str) else value
            for key, value in table.items()
        }
