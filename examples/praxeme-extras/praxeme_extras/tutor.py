"""A tutor with graded word probabilities, which are easier to compute than to list in a file."""

from praxeme.agents.tutor import Tutor, Utterances
from praxeme.core.features import FeatureStructure

_INTENSITY = {"none": 0.0, "low": 0.0, "medium": 0.5, "high": 1.0}


class EffortTutor(Tutor):
    """Labels an action only by its force and its acceleration."""

    code = "effort"
    name = "Effort words"
    vocabulary = {"verb": ("glide", "dab", "press", "punch")}  # noqa: RUF012

    def utterances(self, features: FeatureStructure) -> Utterances:
        """Return the labels. A medium value counts as high with probability 0.5."""
        force, acceleration = _INTENSITY[features["force"]], _INTENSITY[features["acceleration"]]
        probabilities = {
            "glide": (1 - force) * (1 - acceleration),
            "dab": (1 - force) * acceleration,
            "press": force * (1 - acceleration),
            "punch": force * acceleration,
        }
        return [
            ({"verb": verb}, probability)
            for verb, probability in probabilities.items()
            if probability > 0
        ]
