"""The base class of the quantifier studies, and the context that they run in."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.toml_tables import TomlTable
from praxeme.experiments.runs import Run
from praxeme.language.model import Language

Results = dict[str, Any]
RESULTS = "results"
"""The name under which a run stores its study's results."""


@dataclass(frozen=True)
class StudyContext:
    """The inputs that all studies share.

    Attributes:
        run: The run to write to.
        language: The tutor's language.
        base_directory: The directory that relative paths are resolved against.
        data: The directory of public data sets, if any.
    """

    run: Run
    language: Language
    base_directory: Path
    data: Path | None = None

    @property
    def seed(self) -> int:
        """The run's seed."""
        return self.run.manifest.seed

    def create_tutor(self, scale: str | None = None) -> SceneTutor:
        """Create the tutor for the scale named `scale`, or for the language's default scale."""
        return SceneTutor.from_language(self.language, scale)


class QuantifierStudy(TomlTable):
    """The settings and the runner of one study."""

    @abstractmethod
    def run_study(self, context: StudyContext) -> Results:
        """Run the study. The key `metrics` of the result holds its summary figures."""
