"""Evaluation in simulation: the learner's verdicts, and what a listener learns from them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import log
from statistics import fmean
from typing import Any

from praxeme.agents.generic_learner import Generaliser
from praxeme.core.generalisation import Generalisation
from praxeme.generics import model
from praxeme.language.phrasebook import Phrasebook

CONTRAST_ITEMS = {
    "bottles_topple": Generalisation("bottle", "toppled"),
    "bottles_stay_put": Generalisation("bottle", "still"),
    "balls_roll": Generalisation("ball", "rolled"),
    "balls_are_heavy": Generalisation("ball", "heavy"),
}
"""Two pairs of a distinctive property and a property that other kinds share."""

MIN_EPISODE_COUNT = 5
"""The minimum number of relevant episodes for a sentence to be listed or transmitted."""


def serialize_verdict(
    learner: Generaliser, phrasebook: Phrasebook, meaning: Generalisation, arm: int = 0
) -> dict[str, Any]:
    """Return the sentence, its meaning and the learner's verdict as JSON data."""
    verdict = learner.judge(meaning, arm)
    utterance = {
        "sentence": phrasebook.sentences[meaning],
        "construction": meaning.get_construction(),
    }
    return utterance | asdict(meaning) | {"arm": arm, "answer": verdict.answer} | asdict(verdict)


def list_verdicts(
    learner: Generaliser, phrasebook: Phrasebook, arm_count: int
) -> list[dict[str, Any]]:
    """List the verdicts with at least `MIN_EPISODE_COUNT` episodes, by descending endorsement."""
    rows = [
        serialize_verdict(learner, phrasebook, meaning, arm)
        for meaning in phrasebook.sentences
        for arm in range(arm_count if meaning.get_construction() == "habitual" else 1)
        if learner.get_counts(meaning, arm)[1] >= MIN_EPISODE_COUNT
    ]
    return sorted(rows, key=lambda row: -float(row["endorsement"]))


def evaluate_transmission(
    speaker: Generaliser, test_counts: Generaliser, phrasebook: Phrasebook
) -> list[dict[str, Any]]:
    """Present each sentence to a listener with no episodes of its kind, and score its expectation.

    Scores are log losses on the episodes in `test_counts`. Sentences that `speaker` rejects are
    included as a control, and should increase the loss.
    """
    rows = []
    for meaning, sentence in phrasebook.sentences.items():
        positive_count, trial_count = test_counts.get_counts(meaning)
        if (
            not meaning.kind
            or not trial_count
            or speaker.get_counts(meaning)[1] < MIN_EPISODE_COUNT
        ):
            continue
        listener = speaker.exclude_kind(meaning.kind)
        prior_mean = listener.judge(meaning).expected
        literal_mean = float(
            model.listener(listener.compute_prior(meaning)) @ model.get_bin_midpoints()
        )
        listener.hear(phrasebook.parse_sentence(sentence))
        expected = {
            "before": prior_mean,
            "after": listener.judge(meaning).expected,
            "literal": literal_mean,
        }
        rows.append(
            {"sentence": sentence, "construction": meaning.get_construction()}
            | {"answer": speaker.judge(meaning).answer, "observed": positive_count / trial_count}
            | expected
            | {
                f"loss_{stage}": compute_log_loss(positive_count / trial_count, p)
                for stage, p in expected.items()
            }
        )
    return rows


def compute_log_loss(observed: float, expected: float) -> float:
    """Return the cross-entropy in nats of the prediction `expected` for the fraction `observed`."""
    return -observed * log(expected) - (1 - observed) * log(1 - expected)


def compute_metrics(
    learner: Generaliser, transmission: Sequence[Mapping[str, Any]]
) -> dict[str, float]:
    """Compute the metrics of one seed. Groups without sentences are omitted."""
    metrics: dict[str, float] = {}
    for name, meaning in CONTRAST_ITEMS.items():
        if not learner.get_counts(meaning)[1]:
            continue  # The domain lacks this kind, so the verdict would be only the prior.
        verdict = learner.judge(meaning)
        metrics |= {f"{name}_prevalence": verdict.expected, name: verdict.endorsement}
    groups = {
        "log_loss": ("generic", "yes"),
        "rejected": ("generic", "no"),
        "causal": ("causal", "yes"),
    }
    for name, group in groups.items():
        rows = [row for row in transmission if (row["construction"], row["answer"]) == group]
        for stage in ("before", "after", "literal") if rows else ():
            metrics[f"{name}_{stage}"] = fmean(row[f"loss_{stage}"] for row in rows)
    return metrics
