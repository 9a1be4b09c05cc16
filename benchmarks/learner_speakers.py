"""The learner against scikit-learn on human naming data, tested on held-out speakers.

    python benchmarks/learner_speakers.py DATA/verbs [--seeds 2]

The directory holds `wcs/naming.csv.xz`, from the World Color Survey of Kay, Berlin, Maffi,
Merrifield, Cook and Regier, and `spanish_caused_motion/`, from Montero-Melis and Jaeger.
"""

import argparse
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from praxeme.core.seeding import create_rng
from praxeme.lexicon import SenseLearner

TEST_ROW_COUNT = 2000
CLIP_FEATURES = ["Path", "MannerCause", "MannerObject", "Direction", "Object", "Ground"]


def create_colour_models():
    return {
        "Praxeme": SenseLearner(),
        "k-neighbours": make_pipeline(StandardScaler(), KNeighborsClassifier()),
        "Naive Bayes": GaussianNB(),
        "Logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "SVC": make_pipeline(StandardScaler(), SVC()),
        "SVC, unscaled": SVC(),
        "Forest": RandomForestClassifier(random_state=0),
    }


def run_colour_trial(answers, size, rng):
    """Return each model's accuracy on half of the speakers, trained on `size` other answers."""
    speakers = rng.permutation(answers.speaker.unique())
    is_train = answers.speaker.isin(speakers[: len(speakers) // 2])
    train = answers[is_train].sample(size, random_state=rng)
    test = answers[~is_train].sample(frac=1, random_state=rng)[:TEST_ROW_COUNT]
    feature_names = ["L", "a", "b"]
    return {
        name: 100
        * model.fit(train[feature_names], train.term).score(test[feature_names], test.term)
        for name, model in create_colour_models().items()
    }


def evaluate_colour_terms(directory, seeds):
    survey = pd.read_csv(directory / "wcs" / "naming.csv.xz", keep_default_na=False)
    # Languages 1, 7, 13 and so on are the development set.
    survey = survey[survey.language % 6 != 1]
    names = list(create_colour_models())
    print(f"{survey.language.nunique()} languages\n")
    print(f"| Answers | {' | '.join(names)} | Lead over the best |\n{'|---' * (len(names) + 2)}|")
    for size in (40, 165):
        trials = [
            {"language": language} | run_colour_trial(answers, size, create_rng([language, s]))
            for language, answers in survey.groupby("language")
            for s in range(seeds)
        ]
        scores = pd.DataFrame(trials).groupby("language").mean()
        difference = scores["Praxeme"] - scores[scores.mean()[1:].idxmax()]
        cells = " | ".join(f"{mean:.1f}" for mean in scores.mean())
        print(f"| {size} | {cells} | {difference.mean():+.1f} ± {difference.sem():.1f} |")


def evaluate_motion_verbs(directory):
    directory = directory / "spanish_caused_motion"
    responses = pd.read_csv(directory / "native_unprimed.csv").dropna(subset="main_verbs")
    rows = responses.merge(pd.read_csv(directory / "data_videoclip-info.csv"), on="Scene")
    X, y = rows[CLIP_FEATURES], rows.main_verbs.str.split("|").str[0]
    models = {
        "Praxeme": SenseLearner(),
        "Logistic": make_pipeline(OneHotEncoder(), LogisticRegression(max_iter=1000)),
        "Word frequencies": DummyClassifier(),
    }
    likelihoods, accuracies = defaultdict(list), defaultdict(list)
    for train, test in GroupKFold(5).split(X, y, rows.speaker):
        for name, model in models.items():
            probabilities = model.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])
            # No model gives any probability to a verb absent from training, so those are excluded.
            one_hot = model.classes_ == y.iloc[test].to_numpy()[:, None]
            likelihoods[name].append(np.log(probabilities[one_hot]).mean())
            accuracies[name].append(100 * model.score(X.iloc[test], y.iloc[test]))
    print("\n| Model | Log likelihood per verb | Accuracy |\n|---|---|---|")
    for name in models:
        likelihood, accuracy = likelihoods[name], accuracies[name]
        print(
            f"| {name} | {np.mean(likelihood):.2f} ± {np.std(likelihood):.2f} "
            f"| {np.mean(accuracy):.1f} ± {np.std(accuracy):.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    # Naive Bayes and others warn about words that occur once.
    warnings.simplefilter("ignore")
    evaluate_colour_terms(arguments.directory, arguments.seeds)
    evaluate_motion_verbs(arguments.directory)


if __name__ == "__main__":
    main()
