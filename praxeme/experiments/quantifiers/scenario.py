"""Scenarios of the kind `quantifiers`: a language, and one table that names the study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from praxeme.experiments.quantifiers.comparison import ModelComparisonStudy
from praxeme.experiments.quantifiers.coventry import CoventryStudy
from praxeme.experiments.quantifiers.crossmodal import CrossModalStudy
from praxeme.experiments.quantifiers.export import SceneExportStudy
from praxeme.experiments.quantifiers.fit import ScaleFitStudy
from praxeme.experiments.quantifiers.people import HumanComparisonStudy
from praxeme.experiments.quantifiers.study import RESULTS, QuantifierStudy, StudyContext
from praxeme.experiments.quantifiers.training import TrainingStudy
from praxeme.experiments.runs import Run
from praxeme.experiments.scenario import Scenario
from praxeme.language.loader import find_language_file, load_language


class QuantifiersScenario(Scenario):
    """One quantifier study. The default is `learn` with its default settings."""

    fraction_metrics: ClassVar = ("accuracy",)

    kind: Literal["quantifiers"] = "quantifiers"
    language: str = "en-full"
    data: Path | None = None
    scenes: SceneExportStudy | None = None
    learn: TrainingStudy | None = None
    compare: ModelComparisonStudy | None = None
    crossmodal: CrossModalStudy | None = None
    coventry: CoventryStudy | None = None
    people: HumanComparisonStudy | None = None
    fit: ScaleFitStudy | None = None

    @model_validator(mode="after")
    def _check_single_study(self) -> Self:
        if len(self._studies) > 1:
            raise ValueError(f"expected one study; got {' and '.join(self._studies)}")
        return self

    @property
    def _studies(self) -> dict[str, QuantifierStudy]:
        return {name: value for name, value in self if isinstance(value, QuantifierStudy)}

    def run(self, run: Run, base_directory: Path, workers: int) -> Mapping[str, Any]:
        """Execute the study. `workers` is ignored, since torch uses all cores."""
        [(name, study)] = (self._studies or {"learn": TrainingStudy()}).items()
        language = load_language(find_language_file(self.language, base_directory))
        results = study.run_study(StudyContext(run, language, base_directory, self.data))
        if name != "fit":  # `fit` stores the fitted language under the same file name.
            run.write_language(language.to_toml())
        run.write_results(RESULTS, {"study": name, "language": language.name, **results})
        metrics: Mapping[str, Any] = results["metrics"]
        return metrics
