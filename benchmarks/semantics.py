"""Accuracy, ablations and CPU time of the sentence learner on the three public corpora.

    python benchmarks/semantics.py DIRECTORY [--corpora ...] [--seeds 0 1 2] [--variants ...]

DIRECTORY holds robot-commands/, nlvr/ and shrdlurn/. Each result is printed as one JSON line.
"""

import argparse
import copy
import json
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from praxeme.semantics import SentenceLearner, SentenceSettings, Status, is_correct, read_corpus

STAGES = SentenceSettings().stages
VARIANTS = {
    "default": {},
    "no-alignment-model": {
        "alignment_weight": 0,
        "stages": [stage._replace(is_discriminative=True) for stage in STAGES],
    },
    "no-curriculum": {"stages": [stage._replace(fraction=1.0) for stage in STAGES]},
    "no-coverage-bonus": {"coverage_gain": 0, "coverage_bonus": 0},
    "no-structure-features": {"structure_rate": 0},
    "no-replay": {"replay_count": 0},
}


def measure_cpu_time(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def evaluate_batch(directory, learner):
    training_records = read_corpus(directory / "train.jsonl.xz")
    _, training_seconds = measure_cpu_time(learner.fit, training_records)
    largest = sorted(training_records, key=lambda record: len(record["before"]["objects"]))[-40:]
    large_scene_durations = [measure_cpu_time(learner.predict, [record])[1] for record in largest]
    correct, confident, durations = [], [], []
    for record in read_corpus(directory / "dev.jsonl.xz"):
        interpretation, seconds = measure_cpu_time(learner.explain, record, 1)
        readings = interpretation.readings
        correct.append(bool(readings) and is_correct(record, readings[0].prediction))
        confident.append(interpretation.status == Status.CONFIDENT)
        durations.append(seconds)
    return {
        "accuracy": np.mean(correct),
        "confident_fraction": np.mean(confident),
        "confident_accuracy": np.mean(np.compress(confident, correct)),
        "training_seconds": training_seconds,
        "median_prediction_ms": 1000 * np.median(durations),
        "max_prediction_ms": 1000 * max(durations),
        "largest_scenes_median_ms": 1000 * np.median(large_scene_durations),
        "largest_scenes_max_ms": 1000 * max(large_scene_durations),
    }


def evaluate_online(games, initial_learner):
    accuracies, durations = [], []
    for game in games:
        learner, correct = copy.deepcopy(initial_learner), []
        for record in game:
            correct.append(is_correct(record, learner.predict([record])[0]))
            durations.append(measure_cpu_time(learner.partial_fit, [record])[1])
        accuracies.append(np.mean(correct))
    return {
        "accuracy": np.mean(accuracies),
        "min_speaker_accuracy": min(accuracies),
        "max_speaker_accuracy": max(accuracies),
        "median_update_ms": 1000 * np.median(durations),
        "p99_update_ms": 1000 * np.percentile(durations, 99),
    }


def split_games(directory):
    """Return the games of every third speaker, which no tuning used, and the other games."""
    games = defaultdict(list)
    for record in read_corpus(directory / "shrdlurn" / "games.jsonl.xz"):
        games[record["speaker"]].append(record)
    ordered = list(games.values())
    return ordered[2::3], ordered[::3] + ordered[1::3]


def evaluate_corpus(directory, name, learner):
    if not name.startswith("shrdlurn"):
        return evaluate_batch(directory / name, learner)
    games, other_games = split_games(directory)
    if name == "shrdlurn":
        return evaluate_online(games, learner)
    if name == "shrdlurn-development":
        return evaluate_online(other_games, learner)
    other_records = [record for game in other_games for record in game]
    _, training_seconds = measure_cpu_time(learner.fit, other_records)
    return evaluate_online(games, learner) | {"training_seconds": training_seconds}


def main():
    corpora = ["robot-commands", "nlvr", "shrdlurn", "shrdlurn-development", "shrdlurn-pretrained"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=corpora, default=corpora)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["default"])
    arguments = parser.parse_args()
    for name in arguments.corpora:
        for variant in arguments.variants:
            for seed in arguments.seeds:
                learner = SentenceLearner(seed, SentenceSettings(**VARIANTS[variant]))
                metrics = evaluate_corpus(arguments.directory, name, learner)
                row = {key: round(float(value), 3) for key, value in metrics.items()}
                print(json.dumps({"corpus": name, "variant": variant, "seed": seed} | row))


if __name__ == "__main__":
    main()
