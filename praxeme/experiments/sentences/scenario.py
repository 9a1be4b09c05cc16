"""The scenario of kind `sentences`: a course, its evaluation, and translation through action."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from praxeme.experiments.runs import Run
from praxeme.experiments.scenario import Scenario
from praxeme.experiments.sentences.evaluation import (
    DEFAULT_ITEM_COUNT,
    MAX_ITEM_COUNT,
    SCORE_DESCRIPTIONS,
    SentenceAttempt,
    SentenceEvaluator,
)
from praxeme.experiments.sentences.run import (
    SentenceRun,
    SentenceTrainingConfig,
    train_sentence_run,
)

RESULTS = "results"
_ATTEMPTS_PER_SPLIT, _MAX_FAILURE_COUNT, _MAX_TRANSLATION_COUNT = 2, 20, 8


class SentencesScenario(Scenario, SentenceTrainingConfig):
    """A `SentenceTrainingConfig`, with the settings of its evaluation.

    Attributes:
        tests: The number of items in the main tests.
        translate_to: The language of a second agent, which reports the actions of the first.
    """

    fraction_metrics: ClassVar = tuple(SCORE_DESCRIPTIONS)

    tests: int = Field(DEFAULT_ITEM_COUNT, ge=1, le=MAX_ITEM_COUNT)
    translate_to: str = ""

    def run(self, run: Run, base: Path, workers: int) -> Mapping[str, Any]:
        """Train and evaluate an agent."""
        target_config = SentenceTrainingConfig(
            language=self.translate_to, utterances=self.utterances, noise=self.noise
        )
        if self.translate_to:
            target_config.create_tutor(self.seed, base)  # Rejects a bad language before training.
        source = train_sentence_run(run, self, base, workers)
        evaluator = source.create_evaluator(self.tests, self.seed)
        results = compute_results(source, evaluator)
        if self.translate_to:
            with TemporaryDirectory() as directory:
                target_run = Run(Path(directory), run.manifest)
                target = train_sentence_run(target_run, target_config, base, workers)
                rows = evaluator.translate_commands(source.learner, target.tutor, target.learner)
            results["scores"]["translate"] = float(np.mean([row[-1] for row in rows] or [False]))
            results["translations"] = rows[:_MAX_TRANSLATION_COUNT]
        run.write_results(RESULTS, results)
        return {**results["scores"], **source.summarize_training()}


def compute_results(run: SentenceRun, evaluator: SentenceEvaluator) -> dict[str, Any]:
    """Return the scores, the first attempts of each split, and the first failures."""
    scores, attempts = evaluator.score_agent(run.learner)
    pairs = [(split, attempt) for split in attempts for attempt in attempts[split]]
    failures = [(split, attempt) for split, attempt in pairs if not attempt.is_obeyed]
    return {
        "scores": scores,
        "tests": evaluator.item_count,
        "attempts": [
            _serialize_attempt(split, attempt)
            for split in attempts
            for attempt in attempts[split][:_ATTEMPTS_PER_SPLIT]
        ],
        "failures": [_serialize_attempt(*pair) for pair in failures[:_MAX_FAILURE_COUNT]],
        "translations": [],
    }


def _serialize_attempt(split: str, attempt: SentenceAttempt) -> dict[str, Any]:
    reading, table = attempt.reply.reading, attempt.command.table
    return {
        "test": split,
        "text": attempt.command.text,
        "obeyed": attempt.is_obeyed,
        "objection": attempt.reply.text,
        "parse": str(reading.tree) if reading else None,
        "meaning": reading.sentence.roles if reading else {},
        "table": [{"thing": asdict(thing), "colour": thing.colour} for thing in table],
        "deeds": [{"spot": a.position, "action": asdict(a.action)} for a in attempt.reply.actions],
    }
