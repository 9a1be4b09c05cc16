"""The results that a verb run's report shows: scores, learning curves and confusions."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from praxeme.agents.learner import Learner
from praxeme.agents.tutor import Tutor
from praxeme.core.errors import InputError
from praxeme.core.features import VERB
from praxeme.core.progress import track_progress
from praxeme.experiments.verbs.evaluation import (
    DEFAULT_TEST_EPISODE_COUNT,
    CommandAttempt,
    VerbEvaluator,
    Word,
    compute_obedience_scores,
    score_learner,
)
from praxeme.experiments.verbs.learners import VerbLearner, predict_labels
from praxeme.experiments.verbs.run import VerbRun
from praxeme.experiments.verbs.training import (
    Example,
    resolve_tutor,
    split_examples,
    truncate_examples,
)

RESULTS = "results"
_CURVE_POINT_COUNT = 8


def evaluate_run(
    run: VerbRun,
    episodes: int = DEFAULT_TEST_EPISODE_COUNT,
    workers: int = 1,
    seed: int | None = None,
) -> dict[str, Any]:
    """Evaluate the learner of `run`, with the run's seed by default. The result is JSON data."""
    return _run_evaluator(_create_evaluator(run, episodes, workers, seed), run)


def analyze_run(
    run: VerbRun,
    episodes: int = DEFAULT_TEST_EPISODE_COUNT,
    workers: int = 1,
    sense_curve: bool = False,
) -> dict[str, Any]:
    """Return the results of `evaluate_run`, with the confusion counts and the curves."""
    evaluator = _create_evaluator(run, episodes, workers)
    return _run_evaluator(evaluator, run) | {
        "confusions": _count_confusions(evaluator, run.learner),
        "learning_curve": _compute_learning_curve(
            evaluator, run.learner, run.examples, run.create_untrained_learner
        ),
        "sense_curve": _compute_sense_curve(evaluator, run) if sense_curve else [],
    }


def measure_learning_curve(
    learner: Learner,
    tutor: Tutor | str | Path,
    seed: int = 0,
    episodes: int = DEFAULT_TEST_EPISODE_COUNT,
) -> list[dict[str, float]]:
    """Retrain on growing prefixes of a learner's examples, and score the labels of each.

    Args:
        learner: A trained learner, which is not modified.
        tutor: The tutor that judges the labels, or the code or file of its language.
        seed: The seed of the test episodes.
        episodes: The number of test episodes.

    Returns:
        For each prefix, a dict of `examples`, `recognition`, `exact` and `exact_ceiling`.
    """
    if not (isinstance(learner, Learner) and learner.lexicons):
        raise InputError(f"Expected a Learner with labelled examples; got {learner!r}.")
    evaluator = VerbEvaluator(resolve_tutor(tutor), episodes, seed)
    return _compute_learning_curve(
        evaluator,
        learner,
        learner.examples,
        lambda: Learner(learner.settings, domain=learner.domain),
    )


def _create_evaluator(
    run: VerbRun, episodes: int, workers: int, seed: int | None = None
) -> VerbEvaluator:
    _ = run.learner, run.examples  # A damaged run is reported before any simulation.
    seed = run.seed if seed is None else seed
    return VerbEvaluator(run.tutor, episodes, seed, workers, run.config.schemas)


def _run_evaluator(evaluator: VerbEvaluator, run: VerbRun) -> dict[str, Any]:
    utterances = split_examples(run.examples)[1]
    scores, attempts = score_learner(evaluator, run.learner, utterances)
    return {
        "scores": dict(scores),
        "test_episodes": len(evaluator.labels),
        "commands": sum(map(len, attempts.values())),
        "unseen_combinations": len(evaluator.find_unseen_combinations(utterances)),
        "untested_words": evaluator.untested_words,
        "words": [_summarize_word(word, attempts) for word in evaluator.commands],
    }


def _summarize_word(
    word: Word, attempts: Mapping[Word, Sequence[CommandAttempt]]
) -> dict[str, Any]:
    """Return a word's obedience scores and its first attempt, whether or not that succeeded."""
    summary: dict[str, Any] = {"slot": word[0], "form": word[1], "scores": None, "attempt": None}
    if group := attempts.get(word):
        summary["scores"] = compute_obedience_scores([group]) | {"commands": len(group)}
        summary["attempt"] = asdict(group[0])
    return summary


def _count_confusions(evaluator: VerbEvaluator, learner: VerbLearner) -> list[dict[str, Any]]:
    verbs = [label.get(VERB, "") for label in predict_labels(learner, evaluator.features)]
    counts = Counter(
        (label[VERB], verb, evaluator.tutor.accepts({VERB: verb}, features))
        for features, label, verb in zip(evaluator.features, evaluator.labels, verbs, strict=True)
    )
    return [
        {"tutor": expected, "learner": predicted, "accepted": accepted, "count": count}
        for (expected, predicted, accepted), count in counts.items()
    ]


def _compute_learning_curve(
    evaluator: VerbEvaluator,
    final_learner: VerbLearner,
    examples: Sequence[Example],
    create_learner: Callable[[], VerbLearner],
) -> list[dict[str, float]]:
    label_count = sum(bool(words) for _, words in examples)
    fractions = np.linspace(0, 1, _CURVE_POINT_COUNT + 1)[1:] ** 2
    sizes = np.unique(np.ceil(fractions * label_count).astype(int)).tolist()
    points = []
    for size in track_progress(sizes, "Learning curve"):
        learner = final_learner
        if size < label_count:
            learner = create_learner()
            learner.fit(*split_examples(truncate_examples(examples, size)))
        scores = evaluator.score_labels(predict_labels(learner, evaluator.features))
        points.append({"examples": size} | scores)
    return points


def _compute_sense_curve(evaluator: VerbEvaluator, run: VerbRun) -> list[dict[str, Any]]:
    """Measure the verb error rate at fixed sense counts, and at the count that merging selects."""
    episodes, utterances = split_examples(run.examples)
    verb_labels = [words and {VERB: words[VERB]} for words in utterances]
    verbs = [words[VERB] for words in verb_labels if words]
    minimum, maximum = len(set(verbs)), len(verbs)
    offsets = np.geomspace(1, maximum - minimum + 1, 11).round().astype(int)
    targets = (None, *np.unique(minimum - 1 + offsets).tolist())
    conditions = [(algorithm, target) for algorithm in ("default", "plain") for target in targets]
    points = []
    for algorithm, target in track_progress(conditions, "Errors against senses"):
        learner = run.create_untrained_learner(algorithm=algorithm, target_senses=target)
        learner.fit(episodes, verb_labels)
        labels = predict_labels(learner, evaluator.features)
        points.append(
            {
                "algorithm": algorithm,
                "senses": sum(len(lexicon.senses()) for lexicon in learner.lexicons.values()),
                "chosen": target is None,
                "errors": 1 - fmean(map(evaluator.tutor.accepts, labels, evaluator.features)),
            }
        )
    return points
