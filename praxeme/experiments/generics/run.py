"""Stored generics runs: a fit to human judgements, or a learner trained in simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from praxeme.agents.generic_learner import Generaliser
from praxeme.core.errors import InputError
from praxeme.core.files import validate_model
from praxeme.experiments.generics import results
from praxeme.experiments.generics.world import serialize_verdict
from praxeme.experiments.loading import LoadedRun, load_run
from praxeme.experiments.runs import create_run
from praxeme.generics.predict import SpeakerSettings
from praxeme.generics.scales import Measure
from praxeme.language.phrasebook import Phrasebook


class _StoredFit(BaseModel):
    measure: Measure
    speaker: SpeakerSettings


@dataclass(frozen=True)
class SentenceEffect:
    """The effect of one sentence on a learner that has no episodes with the sentence's kind.

    Attributes:
        before: The expected prevalence before the sentence.
        after: The expected prevalence afterwards.
        observed: The prevalence in the run's episodes, or None if there are none.
        episode_count: The number of those episodes.
    """

    before: float
    after: float
    observed: float | None
    episode_count: int


class GenericsRun(LoadedRun):
    """A generics run. Only a run of the study `world` has a learner and a tutor."""

    @cached_property
    def learner(self) -> Generaliser | None:
        """The learner of the first seed, or None for a fit to human judgements."""
        if not self.run.has_results(results.WORLD_RESULTS):
            return None
        return Generaliser.load(self.directory / results.LEARNER_FILE)

    @cached_property
    def tutor(self) -> Any:
        """The tutor that labelled the episodes, or None if its language is unavailable."""
        from praxeme.agents.tutor import load_tutor

        source = self.run.has_results(results.WORLD_RESULTS) and self.find_training_language()
        return load_tutor(source) if source else None

    def list_verdicts(self) -> list[dict[str, Any]]:
        """List the stored verdicts, in descending order of endorsement."""
        self._require_learner()
        return list(self.run.read_results(results.WORLD_RESULTS)["verdicts"])

    def judge_sentences(self, sentences: Sequence[str], arm: int = 0) -> list[dict[str, Any]]:
        """Return the learner's verdict on each sentence. A habitual refers to `arm`."""
        learner, phrasebook = self._require_learner(), self._phrasebook
        max_arm = max((index for index, _ in learner.action_counts), default=0)
        if not 0 <= arm <= max_arm:
            raise InputError(f"{self.directory} has no arm {arm}. Expected 0 to {max_arm}.")
        meanings = map(phrasebook.parse_sentence, sentences)
        return [serialize_verdict(learner, phrasebook, meaning, arm) for meaning in meanings]

    def measure_sentence_effect(self, sentence: str) -> SentenceEffect:
        """Present `sentence` to a copy of the learner that lacks all episodes with its kind."""
        learner, meaning = self._require_learner(), self._phrasebook.parse_sentence(sentence)
        if not meaning.kind:
            raise InputError(f"{sentence!r} names no kind. Expected a generic or a causal.")
        listener = learner.exclude_kind(meaning.kind)
        prior_mean = listener.judge(meaning).expected
        listener.hear(meaning)
        positive_count, trial_count = learner.get_counts(meaning)
        observed = positive_count / trial_count if trial_count else None
        return SentenceEffect(prior_mean, listener.judge(meaning).expected, observed, trial_count)

    def read_speaker_settings(self, measure: Measure) -> SpeakerSettings:
        """Read the most probable settings of a fit, which must be to ratings of `measure`."""
        if not self.run.has_results(results.FIT_RESULTS):
            raise InputError(f"{self.directory} holds no fit. Use a run from `generics fit --out`.")
        path = self.directory / f"{results.FIT_RESULTS}.json"
        stored = validate_model(_StoredFit, self.run.read_results(results.FIT_RESULTS), path)
        if stored.measure != measure:
            raise InputError(
                f"{self.directory} was fitted to {stored.measure}, not {measure}. Fit it again."
            )
        return stored.speaker

    @cached_property
    def _phrasebook(self) -> Phrasebook:
        return Phrasebook.load(self.directory / results.PHRASEBOOK_FILE)

    def _require_learner(self) -> Generaliser:
        if self.learner is None:
            raise InputError(
                f"{self.directory} holds no episodes. Use a run from `generics world --out`."
            )
        return self.learner


def load_generics_run(directory: Path) -> GenericsRun:
    """Load a run, which must be of the kind `generics`."""
    run = load_run(directory, results.KIND)
    assert isinstance(run, GenericsRun)
    return run


def create_fit_run(
    fit_results: dict[str, Any], settings: Mapping[str, Any], directory: Path, overwrite: bool
) -> GenericsRun:
    """Store the result of `serialize_fit` as a new run, with `settings` in its manifest."""
    with create_run(directory, results.KIND, 0, settings, overwrite) as run:
        results.save_fit(run, fit_results)
    return load_generics_run(directory)
