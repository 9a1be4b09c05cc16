"""Stored quantifier runs. Imports are deferred, so that opening a run does not load torch."""

from functools import cached_property
from typing import TYPE_CHECKING

from praxeme.experiments.loading import LoadedRun

if TYPE_CHECKING:
    from praxeme.agents.tutor.scenes import SceneTutor
    from praxeme.quantifiers.models import QuantifierLearner


class QuantifierRun(LoadedRun):
    """A run of a quantifier study."""

    @cached_property
    def learner(self) -> "QuantifierLearner | None":
        """The learner with its trained model, or None if the study stores none."""
        if "model.json" not in self.run.manifest.files:
            return None
        from praxeme.vision.requirements import require_torch

        require_torch()
        from praxeme.quantifiers.models import QuantifierLearner

        return QuantifierLearner.load(self.directory)

    @cached_property
    def tutor(self) -> "SceneTutor | None":
        """The scene tutor, with the scale of the study."""
        from praxeme.agents.tutor.scenes import SceneTutor
        from praxeme.language.loader import load_language

        studies = (value for value in self.settings.values() if isinstance(value, dict))
        scale = next(studies, {}).get("scale") if not self.settings.get("fit") else None
        source = self.find_training_language()
        return SceneTutor.from_language(load_language(source), scale) if source else None
