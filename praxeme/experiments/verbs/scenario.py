"""The scenario of kind `verbs`: training, followed by evaluation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from praxeme.experiments.runs import Run
from praxeme.experiments.scenario import Scenario
from praxeme.experiments.verbs.analysis import RESULTS, analyze_run, evaluate_run
from praxeme.experiments.verbs.config import VerbTrainingConfig
from praxeme.experiments.verbs.evaluation import DEFAULT_TEST_EPISODE_COUNT
from praxeme.experiments.verbs.run import VerbRun, train_verb_run
from praxeme.experiments.verbs.training import MAX_EPISODE_COUNT


class VerbsScenario(Scenario, VerbTrainingConfig):
    """Training settings, with those of the evaluation.

    Attributes:
        test_episodes: The number of held-out episodes that the learner labels.
        sense_curve: Whether to measure the error rate against the number of senses.
    """

    test_episodes: int = Field(DEFAULT_TEST_EPISODE_COUNT, ge=1, le=MAX_EPISODE_COUNT)
    sense_curve: bool = False

    fraction_metrics: ClassVar = (
        "recognition",
        "obey_tutor",
        "exact",
        "exact_ceiling",
        "obey_self",
        "obey_unseen_combinations",
    )

    def run(self, run: Run, base_directory: Path, workers: int) -> Mapping[str, Any]:
        """Train and evaluate a learner, and store the results that the report shows."""
        verb_run = train_verb_run(run, base_directory, workers)
        results = analyze_run(verb_run, self.test_episodes, workers, self.sense_curve)
        run.write_results(RESULTS, results)
        return _extract_metrics(verb_run, results)

    def compute_metrics(self, run: Run, base_directory: Path) -> Mapping[str, Any]:
        """Train and evaluate a learner, without computing the curves."""
        verb_run = train_verb_run(run, base_directory)
        return _extract_metrics(verb_run, evaluate_run(verb_run, self.test_episodes))


def _extract_metrics(run: VerbRun, results: Mapping[str, Any]) -> dict[str, Any]:
    untested_count = len(results["untested_words"])
    return {**results["scores"], **run.count_vocabulary(), "words_untested": untested_count}
