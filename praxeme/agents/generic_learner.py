"""A learner that estimates the endorsement of generalisations from episodes and testimony.

Each construction compares a fraction of episodes with a comparison class:

    generic    balls roll               of episodes with balls; against other kinds
    habitual   the arm shoves things    of one arm's episodes; against other arms
    causal     shoving topples bottles  of shoves of bottles; against other verbs on bottles
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveInt

from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import NONE
from praxeme.core.files import read_json, validate_model, write_json
from praxeme.core.formats import GENERICS_LEARNER
from praxeme.core.generalisation import PROPERTIES, Generalisation, has_property
from praxeme.generics import model
from praxeme.generics.model import FloatArray
from praxeme.generics.priors import build_histograms, fit_priors

_HALF_WEIGHT_EPISODE_COUNT = 4
"""The episode count at which a fraction has half weight. Small samples often give 0 or 1."""


@dataclass(frozen=True)
class GenericVerdict:
    """The learner's evaluation of a generalisation. Field names are keys of the stored results.

    Attributes:
        endorsement: The probability of asserting it rather than remaining silent.
        expected: The posterior mean of the prevalence.
        typical: The mean prevalence in the comparison class.
        episodes: The number of relevant episodes.
    """

    endorsement: float
    expected: float
    typical: float
    episodes: int

    @property
    def answer(self) -> Literal["yes", "no", "unsure"]:
        """The answer: "yes" or "no" at odds of at least two to one, and otherwise "unsure"."""
        if self.endorsement >= 2 / 3:
            return "yes"
        return "no" if self.endorsement <= 1 / 3 else "unsure"


@dataclass(repr=False)
class Generaliser:
    """A learner that stores episode counts and the generalisations received as testimony.

    It receives the tutor's verb for each episode, and never the verb's definition. Arms are
    identified by index; only habituals refer to a particular arm.
    """

    trial_counts: Counter[Generalisation] = field(default_factory=Counter)
    positive_counts: Counter[Generalisation] = field(default_factory=Counter)
    action_counts: Counter[tuple[int, str]] = field(default_factory=Counter)
    testimony: set[tuple[Generalisation, int]] = field(default_factory=set)

    def __repr__(self) -> str:
        return (
            f"<Generaliser: {self.action_counts.total()} episodes, "
            f"{len(self.testimony)} generalisations as testimony>"
        )

    def fit(
        self,
        episodes: Iterable[Episode],
        verbs: Iterable[str | None] | None = None,
        arms: Iterable[int] | None = None,
    ) -> Self:
        """Discard earlier counts and testimony, and observe `episodes`.

        Args:
            episodes: The training episodes.
            verbs: The tutor's verb for each episode, or None where it had none.
            arms: The index of each episode's arm. By default, all are of arm 0.
        """
        episodes = list(episodes)
        verbs = [None] * len(episodes) if verbs is None else list(verbs)
        arms = [0] * len(episodes) if arms is None else list(arms)
        if not len(episodes) == len(verbs) == len(arms):
            raise InputError(
                f"Expected a verb and an arm for each of {len(episodes)} episodes; "
                f"got {len(verbs)} verbs and {len(arms)} arms."
            )
        vars(self).update(vars(Generaliser()))
        for episode, verb, arm in zip(episodes, verbs, arms, strict=True):
            self.observe(episode, verb, arm)
        return self

    def observe(self, episode: Episode, verb: str | None = None, arm: int = 0) -> None:
        """Count an episode of `arm`, with the tutor's `verb` if there is one."""
        features = episode.features
        self.action_counts[arm, verb or ""] += 1
        for value, feature in PROPERTIES.items():
            causes = ["", verb] if verb and feature == "outcome" else [""]
            for cause in causes if features[feature] != NONE else ():
                meaning = Generalisation(features["object"], value, cause)
                self.trial_counts[meaning] += 1
                self.positive_counts[meaning] += has_property(value, features)

    def hear(self, meaning: Generalisation, arm: int = 0) -> None:
        """Accept a generalisation as testimony. Repeating it has no further effect."""
        self.testimony.add((meaning, arm))

    def get_counts(self, meaning: Generalisation, arm: int = 0) -> tuple[int, int]:
        """Return the number of positive episodes and of relevant episodes for `meaning`."""
        if meaning.get_construction() != "habitual":
            return self.positive_counts[meaning], self.trial_counts[meaning]
        total_count = sum(count for (index, _), count in self.action_counts.items() if index == arm)
        return self.action_counts[arm, meaning.verb], total_count

    def compute_prior(self, meaning: Generalisation) -> FloatArray:
        """Return the distribution of prevalence in the comparison class."""
        positives, trials = (
            np.array(self._list_comparison_counts(meaning), np.float64).reshape(-1, 2).T
        )
        weights = trials / (trials + _HALF_WEIGHT_EPISODE_COUNT)
        histogram = build_histograms(
            np.zeros(len(positives), np.intp), positives / trials, 1, weights
        )
        # An unobserved kind is a new member of the class, so its prior is smoothed more.
        priors = (
            fit_priors(histogram)
            if self.get_counts(meaning)[1]
            else fit_priors(histogram, pseudo_count=1)
        )
        return priors[0].mass()

    def judge(self, meaning: Generalisation, arm: int = 0) -> GenericVerdict:
        """Compute the endorsement of `meaning`, averaged over the posterior of its prevalence."""
        prior, midpoints = self.compute_prior(meaning), model.get_bin_midpoints()
        posterior = self._update_prior(prior, meaning, arm)
        endorsement = posterior @ model.speaker(prior, np.arange(model.BIN_COUNT))
        episode_count = self.get_counts(meaning, arm)[1]
        return GenericVerdict(
            float(endorsement),
            float(posterior @ midpoints),
            float(prior @ midpoints),
            episode_count,
        )

    def exclude_kind(self, kind: str) -> "Generaliser":
        """Return a copy without any counts or testimony about `kind`."""
        trials, positives = (
            Counter({meaning: n for meaning, n in counts.items() if meaning.kind != kind})
            for counts in (self.trial_counts, self.positive_counts)
        )
        testimony = {entry for entry in self.testimony if entry[0].kind != kind}
        return Generaliser(trials, positives, self.action_counts.copy(), testimony)

    def save(self, path: str | Path) -> None:
        """Write the counts as JSON."""
        stored = _StoredCounts(
            shares=[
                (m.kind, m.property, m.verb, self.positive_counts[m], n)
                for m, n in self.trial_counts.items()
            ],
            actions=[(arm, verb, count) for (arm, verb), count in self.action_counts.items()],
            heard=sorted((m.kind, m.property, m.verb, arm) for m, arm in self.testimony),
        )
        write_json(Path(path), stored.model_dump())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Load a learner from the file that `save` wrote."""
        stored = validate_model(_StoredCounts, read_json(Path(path), GENERICS_LEARNER), path)
        learner = cls()
        for kind, value, verb, positives, trials in stored.shares:
            if positives > trials:
                raise InputError(
                    f"{path}: expected positives <= {trials}; got {positives}. Restore the file."
                )
            meaning = Generalisation(kind, value, verb)
            learner.positive_counts[meaning], learner.trial_counts[meaning] = positives, trials
        learner.action_counts.update({(arm, verb): count for arm, verb, count in stored.actions})
        learner.testimony.update((Generalisation(*entry[:3]), entry[3]) for entry in stored.heard)
        return learner

    def _list_comparison_counts(self, meaning: Generalisation) -> list[tuple[int, int]]:
        if meaning.get_construction() == "habitual":
            return [self.get_counts(meaning, arm) for arm in {arm for arm, _ in self.action_counts}]
        comparable = [
            other
            for other in self.trial_counts
            if other.property == meaning.property and bool(other.verb) == bool(meaning.verb)
        ]
        # For an unobserved kind, fall back on the verbs' effects on other kinds.
        causes = [other for other in comparable if other.verb and other.kind == meaning.kind]
        return [self.get_counts(other) for other in causes or comparable]

    def _update_prior(self, prior: FloatArray, meaning: Generalisation, arm: int) -> FloatArray:
        if (meaning, arm) in self.testimony:
            # Weight each prevalence by the probability that a speaker would say the sentence.
            prior = model.pragmatic_listener(prior, prior[None])[0]
        positives, trials = self.get_counts(meaning, arm)
        midpoints = model.get_bin_midpoints()
        likelihood = positives * np.log(midpoints) + (trials - positives) * np.log1p(-midpoints)
        return model.normalize_weights(prior * np.exp(likelihood - likelihood.max()))


class _StoredCounts(BaseModel):
    """Rows of (kind, property, verb, positives, trials), (arm, verb, count) and testimony."""

    format: int = GENERICS_LEARNER.version
    shares: list[tuple[str, str, str, NonNegativeInt, PositiveInt]]
    actions: list[tuple[NonNegativeInt, str, PositiveInt]]
    heard: list[tuple[str, str, str, NonNegativeInt]]
