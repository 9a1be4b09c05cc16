"""The number of examples needed for 90% recognition, with random and with active sampling.

    python benchmarks/learner_active.py [--language en] [--seeds 5]

Every seed is tested on the same 600 held-out episodes. The figure is where the mean curve first
reaches 90%, between the sizes at which it is measured.
"""

import argparse

import numpy as np

from praxeme.agents.learner import Learner
from praxeme.agents.tutor import load_tutor
from praxeme.experiments.verbs.evaluation import VerbEvaluator
from praxeme.experiments.verbs.training import (
    generate_active_episodes,
    generate_labeled_episodes,
    split_examples,
    truncate_examples,
)

TARGET_RECOGNITION = 0.9
SIZES = (45, 60, 75, 90, 105, 120, 135)


def compute_curve(evaluator, examples, sizes):
    learners = (Learner().fit(*split_examples(truncate_examples(examples, size))) for size in sizes)
    return [
        evaluator.score_labels(learner.label_many(evaluator.features))["recognition"]
        for learner in learners
    ]


def format_required_examples(scores):
    reached = np.flatnonzero(scores >= TARGET_RECOGNITION)
    if not len(reached):
        return f"over {SIZES[len(scores) - 1]}"
    span = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return f"{np.interp(TARGET_RECOGNITION, scores[span], SIZES[span]):.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", default="en")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    tutor = load_tutor(arguments.language)
    evaluator = VerbEvaluator(tutor, 600)
    strategies = {
        "Exploring": (SIZES, lambda size, seed: generate_labeled_episodes(tutor, size, seed)),
        "Choosing": (
            SIZES[:5],
            lambda size, seed: generate_active_episodes(tutor, Learner(), size, seed),
        ),
    }
    print(f"| | {' | '.join(map(str, SIZES))} | Examples for 90% | Unlabelled |\n{'|---' * 10}|")
    for name, (sizes, generate_examples) in strategies.items():
        runs = [list(generate_examples(sizes[-1], seed)) for seed in range(arguments.seeds)]
        scores = np.array([compute_curve(evaluator, examples, sizes) for examples in runs])
        cells = [f"{100 * column.mean():.1f} ± {100 * column.std():.1f}" for column in scores.T]
        cells += [""] * (len(SIZES) - len(sizes))
        unlabeled_fraction = np.mean([not words for examples in runs for _, words in examples])
        required = format_required_examples(scores.mean(axis=0))
        print(
            f"| {name} | {' | '.join(cells)} | {required} | {unlabeled_fraction:.1%} |", flush=True
        )


if __name__ == "__main__":
    main()
