"""The joint distribution of the verbs with which two tutors label the same episodes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log

from praxeme.agents.tutor import Tutor
from praxeme.core.episode import Episode
from praxeme.core.features import VERB, FeatureStructure

OptionalVerb = str | None
"""The form of a verb, or `None` if the tutor gives no label."""


@dataclass(frozen=True)
class VerbFlow:
    """The fraction `share` of all episodes that have this `schema` and get these two `verbs`.

    The field names are JSON keys of `praxeme languages compare`.
    """

    verbs: tuple[OptionalVerb, OptionalVerb]
    schema: str
    share: float


@dataclass(frozen=True)
class TutorComparison:
    """The joint distribution of two independently sampled verbs. `side` indexes `tutors`."""

    tutors: tuple[Tutor, Tutor]
    episode_count: int
    flows: tuple[VerbFlow, ...]

    def compute_marginal(self, side: int) -> dict[OptionalVerb, float]:
        """Return the probability of each verb of one tutor."""
        return _sum_by_verb((flow.verbs[side], flow.share) for flow in self.flows)

    def compute_conditional(self, side: int, verb: OptionalVerb) -> dict[OptionalVerb, float]:
        """Return the distribution of the other tutor's verb given `verb`, most probable first."""
        flows = (flow for flow in self.flows if flow.verbs[side] == verb)
        joint = _sum_by_verb((flow.verbs[1 - side], flow.share) for flow in flows)
        total = sum(joint.values())
        return {other: joint[other] / total for other in sorted(joint, key=lambda v: -joint[v])}

    def compute_predictability(self, side: int) -> float:
        """Return the uncertainty coefficient of one tutor's verb given the other's."""
        entropy = _compute_entropy(self.compute_marginal(side).values())
        conditional_entropy = sum(
            probability * _compute_entropy(self.compute_conditional(1 - side, verb).values())
            for verb, probability in self.compute_marginal(1 - side).items()
        )
        return max(0.0, 1 - conditional_entropy / entropy) if entropy > 1e-12 else 1.0


def compare_tutors(first: Tutor, second: Tutor, episodes: Sequence[Episode]) -> TutorComparison:
    """Compare two tutors on `episodes`. Probabilities are summed exactly, without sampling."""
    totals: dict[tuple[tuple[OptionalVerb, OptionalVerb], str], float] = defaultdict(float)
    for episode in episodes:
        second_verbs = _compute_verb_distribution(second, episode.features)
        for verb, probability in _compute_verb_distribution(first, episode.features).items():
            for other, other_probability in second_verbs.items():
                totals[(verb, other), episode.features["schema"]] += probability * other_probability
    flows = tuple(VerbFlow(*key, total / len(episodes)) for key, total in totals.items())
    return TutorComparison((first, second), len(episodes), flows)


def _compute_verb_distribution(
    tutor: Tutor, features: FeatureStructure
) -> dict[OptionalVerb, float]:
    return _sum_by_verb((words[VERB], p) for words, p in tutor.utterances(features)) or {None: 1.0}


def _sum_by_verb(pairs: Iterable[tuple[OptionalVerb, float]]) -> dict[OptionalVerb, float]:
    totals: dict[OptionalVerb, float] = {}
    for verb, probability in pairs:
        totals[verb] = totals.get(verb, 0) + probability
    return totals


def _compute_entropy(probabilities: Iterable[float]) -> float:
    return -sum(probability * log(probability) for probability in probabilities)
