"""The learner, on tables.

Rows are drawn from 300 real episodes, with their numbers jittered and a tenth of the features that
English ignores redrawn, and are labelled by the English tutor with 10% noise. Praxeme's time
includes encoding the data frame. scikit-learn's forest of 100 trees gets a ready matrix of codes,
which it fits faster than one-hot columns. "Accepted" is the fraction of 5,000 further rows that get
a word that the tutor accepts. They come from the same episodes, so it checks the fit and is no test
of generalisation. Memory is the peak that a second fit allocates.
"""

import tracemalloc
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import (
    COMMAND_LINE,
    PYTHON,
    Timing,
    define_case,
    measure_cpu_seconds,
    run_command,
)
from praxeme.agents.tutor import load_tutor
from praxeme.core.features import FEATURES
from praxeme.core.seeding import create_rng
from praxeme.experiments.verbs.episodes import explore
from praxeme.lexicon import SenseLearner

NUMERIC_FEATURES = ["peak_force", "distance", "seconds"]
IRRELEVANT_FEATURES = ["duration", "elbow", "contact", "outcome", "phase", "size"]
CATEGORICAL_FEATURES, ALL_FEATURES = (*FEATURES,), (*FEATURES, *NUMERIC_FEATURES)
TEST_ROW_COUNT, ROW_COUNT = 5000, 10_000


def generate_rows(row_count, episodes, tutor, rng):
    """Return a table, each row's word, and the acceptable words of each test row."""
    words = np.array(tutor.vocabulary["verb"])
    probabilities = np.zeros((len(episodes), len(words)))
    for row, episode in zip(probabilities, episodes, strict=True):
        for utterance, probability in tutor.utterances(episode.features):
            row[words == utterance["verb"]] = probability
    episode_indices = rng.choice(np.flatnonzero(probabilities.any(axis=1)), row_count)
    table = pd.DataFrame(
        [{**e.features, **{m: getattr(e, m) for m in NUMERIC_FEATURES}} for e in episodes]
    )
    rows = table.iloc[episode_indices].reset_index(drop=True)
    rows[NUMERIC_FEATURES] *= rng.lognormal(0, 0.05, (row_count, len(NUMERIC_FEATURES)))
    for name in IRRELEVANT_FEATURES:
        source = np.where(
            rng.random(row_count) < 0.1, rng.choice(len(table), row_count), episode_indices
        )
        rows[name] = table[name].array[source]
    labels = (probabilities.cumsum(axis=1)[episode_indices] > rng.random((row_count, 1))).argmax(
        axis=1
    )
    labels = np.where(rng.random(row_count) < 0.1, rng.choice(len(words), row_count), labels)
    return (
        rows,
        words[labels],
        [set(words[row > 0]) for row in probabilities[episode_indices[:TEST_ROW_COUNT]]],
    )


@cache
def load_dataset(context):
    episodes, rng = list(explore(context.seed, "survey", 300)), create_rng(context.seed)
    return generate_rows(TEST_ROW_COUNT + 100 * ROW_COUNT, episodes, load_tutor("en"), rng)


def select_data(context, count, columns):
    """Return the test rows followed by `count` training rows, and the training words."""
    rows, words, _ = load_dataset(context)
    return rows[list(columns)][: TEST_ROW_COUNT + count], words[
        TEST_ROW_COUNT : TEST_ROW_COUNT + count
    ]


def measure_fit(context, model, X, y):
    seconds = measure_cpu_seconds(lambda: model.fit(X[TEST_ROW_COUNT:], y))
    labels = zip(model.predict(X[:TEST_ROW_COUNT]), load_dataset(context)[2], strict=True)
    return Timing(
        seconds, note=f"{np.mean([word in acceptable for word, acceptable in labels]):.1%} accepted"
    )


def measure_learner(columns, context, count):
    return measure_fit(context, SenseLearner(), *select_data(context, count, columns))


def measure_forest(columns, context, count):
    X, y = select_data(context, count, columns)
    codes = X.assign(**{name: pd.factorize(X[name])[0] for name in FEATURES}).to_numpy(np.float32)
    return measure_fit(context, RandomForestClassifier(100, random_state=0), codes, y)


@cache
def run_learn_command(context, count):
    (X, y), path, run_directory = (
        select_data(context, count, ALL_FEATURES),
        context.create_temporary_path(".csv"),
        context.create_temporary_path(),
    )
    X[TEST_ROW_COUNT:].assign(word=y).to_csv(path, index=False)
    return (
        path,
        run_directory,
        run_command("learn", "--table", path, "--word", "word", "--out", run_directory),
    )


time_categorical_fit = define_case("`fit`, 16 categorical features", PYTHON, ROW_COUNT, "rows")(
    partial(measure_learner, CATEGORICAL_FEATURES)
)
time_categorical_fit.add_peer("the forest")(partial(measure_forest, CATEGORICAL_FEATURES))
time_mixed_fit = define_case("`fit`, and 3 numeric", PYTHON, ROW_COUNT, "rows")(
    partial(measure_learner, ALL_FEATURES)
)
time_mixed_fit.add_peer("the forest")(partial(measure_forest, ALL_FEATURES))


@define_case("`fit`, and 3 numeric", PYTHON, 10 * ROW_COUNT, "rows")
def time_large_fit(context, count):
    X, y = select_data(context, count, ALL_FEATURES)
    seconds = measure_cpu_seconds(lambda: SenseLearner().fit(X[TEST_ROW_COUNT:], y))
    if count < 100 * ROW_COUNT:
        return seconds
    tracemalloc.start()
    SenseLearner().fit(X[TEST_ROW_COUNT:], y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Timing(seconds, note=f"{peak / 2**20:.0f} MB")


@define_case("`predict`", PYTHON, ROW_COUNT, "rows")
def time_predict(context, count):
    X, y = select_data(context, count, ALL_FEATURES)
    model = SenseLearner().fit(X[TEST_ROW_COUNT : TEST_ROW_COUNT + 1000], y[:1000])
    return measure_cpu_seconds(lambda: model.predict(X[TEST_ROW_COUNT:]))


@define_case("`learn --table`", COMMAND_LINE, ROW_COUNT, "rows")
def time_learn_command(context, count):
    return run_learn_command(context, count)[2].cpu_seconds


@define_case("`label`", COMMAND_LINE, ROW_COUNT, "rows")
def time_label_command(context, count):
    path, run, _ = run_learn_command(context, count)
    return run_command("label", run, "--table", path).cpu_seconds
