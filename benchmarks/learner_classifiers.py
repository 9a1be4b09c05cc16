"""The learner against scikit-learn's classifiers, on the same 165 episodes from simulation.

    python benchmarks/learner_classifiers.py [--seeds 5]

Prints two tables: the fraction of verbs that the tutor rejects, and how well the probabilities are
calibrated. Every model gets the same labelled episodes and nothing else. Classifiers have their
default settings and one-hot features.
"""

import argparse
from collections import defaultdict

import numpy as np
from learner_languages import FAMILIES, generate_random_tutor
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from praxeme.agents.tutor import load_tutor
from praxeme.experiments.verbs.episodes import create_stream_generator, explore
from praxeme.lexicon import SenseLearner

EXAMPLE_COUNT = 165
OTHER_LANGUAGES = ("es", "fa", "he", "ru", "ta", "zh", "ja", "ko", "de")
PEERS = ("Tree", "Forest", "Logistic")


def create_models(seed):
    peers = (
        DecisionTreeClassifier(random_state=seed),
        RandomForestClassifier(random_state=seed),
        LogisticRegression(),
    )
    learners = {"Praxeme": SenseLearner(), "Plain": SenseLearner(algorithm="plain")}
    return learners | {
        name: make_pipeline(DictVectorizer(sparse=False), peer)
        for name, peer in zip(PEERS, peers, strict=True)
    }


def label_episodes(tutor, episodes, rng):
    labelled = ((episode.features, tutor.label(episode.features, rng)) for episode in episodes)
    return [(features, words["verb"]) for features, words in labelled if words]


def evaluate_models(tutor, noise, seed, train, test):
    """Yield each model's name, error rate, and per-example confidence, accuracy and Brier score."""
    examples = label_episodes(
        tutor.with_noise(noise), train, create_stream_generator(seed, "train words")
    )[:EXAMPLE_COUNT]
    if len(examples) < EXAMPLE_COUNT:
        raise SystemExit(f"{tutor.name} labels too few episodes.")
    # Probabilities are evaluated against a tutor with the same label noise as in training.
    features, test_words = zip(
        *label_episodes(tutor.with_noise(noise), test, create_stream_generator(seed, "test words")),
        strict=True,
    )
    for name, model in create_models(seed).items():
        model.fit(*map(list, zip(*examples, strict=True)))
        probabilities = model.predict_proba(list(features))
        predictions = model.classes_[probabilities.argmax(axis=1)]
        is_rejected = [
            not tutor.accepts({"verb": g}, f) for g, f in zip(predictions, features, strict=True)
        ]
        one_hot = model.classes_ == np.array(test_words)[:, None]
        brier = np.square(probabilities - one_hot).sum(axis=1) + ~one_hot.any(axis=1)
        yield (
            name,
            np.mean(is_rejected),
            np.array([probabilities.max(axis=1), predictions == test_words, brier]),
        )


def compute_calibration_error(confidence, is_correct):
    """Return the expected gap between confidence and accuracy, over ten bins of confidence."""
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - is_correct)).sum() / len(is_correct)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    errors, scores_by_model = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for seed in seeds:
        train, test = list(explore(seed, "train", 400)), list(explore(seed, "test", 500))
        groups = {
            "English": [load_tutor("en")],
            "Nine others": list(map(load_tutor, OTHER_LANGUAGES)),
        }
        for family in FAMILIES:
            groups[f"Random, {family}"] = [
                generate_random_tutor(family, 3 * seed + i, test) for i in range(3)
            ]
        for noise in (0, 0.1):
            for group, tutors in groups.items():
                rates = defaultdict(list)
                for tutor in tutors:
                    for name, rate, example_scores in evaluate_models(
                        tutor, noise, seed, train, test
                    ):
                        rates[name].append(100 * rate)
                        scores_by_model[name, noise].append(example_scores)
                for name, values in rates.items():
                    errors[noise, group][name].append(np.mean(values))

    names = list(create_models(0))
    print(f"| Languages | Noise | {' | '.join(names)} | Praxeme / best |\n{'|---' * 8}|")
    for (noise, group), rates in errors.items():
        cells = " | ".join(f"{np.mean(rates[n]):.1f} ± {np.std(rates[n]):.1f}" for n in names)
        ratio = np.mean(rates["Praxeme"]) / min(np.mean(rates[name]) for name in PEERS)
        print(f"| {group} | {noise:.0%} | {cells} | {ratio:.2f} |")
    print(f"\n| Measure | Noise | {' | '.join(names)} |\n{'|---' * 7}|")
    for noise in (0, 0.1):
        pooled = [np.hstack(scores_by_model[name, noise]) for name in names]
        calibration_errors = " | ".join(
            f"{compute_calibration_error(*example_scores[:2]):.3f}" for example_scores in pooled
        )
        scores = " | ".join(f"{example_scores[2].mean():.3f}" for example_scores in pooled)
        print(f"| Calibration error | {noise:.0%} | {calibration_errors} |")
        print(f"| Brier score | {noise:.0%} | {scores} |")


if __name__ == "__main__":
    main()
