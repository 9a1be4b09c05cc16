import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from praxeme.core.errors import InputError
from praxeme.lexicon import SenseLearner
from praxeme.lexicon.estimator import NoEvidenceWarning


@pytest.mark.filterwarnings("ignore::praxeme.lexicon.estimator.NoEvidenceWarning")
@parametrize_with_checks([SenseLearner()])
def test_estimator_passes_scikit_learn_checks(estimator, check):
    check(estimator)


def test_estimator_passes_column_name_check():
    check_dataframe_column_names_consistency("SenseLearner", SenseLearner())


def test_dicts_frames_arrays_and_lists_give_the_same_probabilities(sample_examples):
    rows, words = sample_examples(120)
    rows = [row | {"mass": None if i % 7 else i / 10} for i, row in enumerate(rows)]
    rows[3]["hand"] = None
    frame = pd.DataFrame(rows)
    inputs = [
        frame,
        frame.astype({"schema": "category"}).convert_dtypes(),
        frame.to_numpy(),
        [list(row.values()) for row in rows],
    ]
    expected = SenseLearner().fit(rows, words).predict_proba(rows)
    for X in inputs:
        assert (SenseLearner().fit(X, words).predict_proba(X) == expected).all()


def test_words_that_resemble_missing_values_are_preserved():
    words = ["NA", "no", "null", "007", "7", ""] * 4
    X = [{"code": word or "empty"} for word in words]
    assert SenseLearner().fit(X, words).predict(X).tolist() == words


def test_partial_fit_accepts_new_words_and_matches_fit(sample_examples):
    rows, words = sample_examples(200)
    learner = SenseLearner().partial_fit(rows[:1], words[:1], classes=["unobserved"])
    assert learner.predict(rows[:1]).tolist() == words[:1]
    for start in range(1, 200, 10):
        learner.partial_fit(rows[start : start + 10], words[start : start + 10])
    test_rows, expected_words = sample_examples(300, seed=1)
    assert (
        learner.score(test_rows, expected_words)
        == SenseLearner().fit(rows, words).score(test_rows, expected_words)
        == 1
    )
    assert (
        learner.predict_proba(test_rows)[:, list(learner.classes_).index("unobserved")].max() == 0
    )


def test_partial_fit_accepts_new_features():
    learner = SenseLearner().partial_fit([{"a": "x"}] * 4, ["one"] * 4)
    learner.partial_fit([{"a": "y", "b": "p"}, {"a": "y", "b": "q"}] * 6, ["two", "three"] * 6)
    assert learner.predict([{"a": "y", "b": "q"}, {"a": "x"}]).tolist() == ["three", "one"]
    assert learner.predict(pd.DataFrame({"a": ["y"], "b": ["p"]})).tolist() == ["two"]


def test_numeric_text_with_an_empty_cell_is_numeric():
    X = pd.DataFrame({"size": ["1", "2", "3", "", "7", "8", "9"] * 3})
    learner = SenseLearner().fit(X, (["small"] * 4 + ["big"] * 3) * 3)
    assert learner.predict([{"size": 1.5}, {"size": 8.5}]).tolist() == ["small", "big"]


def test_case_is_ignored_in_values_and_rejected_in_keys(sample_examples):
    learner = SenseLearner().fit(*sample_examples(150))
    assert learner.predict([{"schema": "LIFT"}]).tolist() == ["lift"]
    with pytest.raises(InputError, match="Did you mean 'force'"):
        learner.predict([{"schema": "slide", "Force": "high"}])


@pytest.mark.parametrize("codes", [[0], [True], "x0"])
def test_categorical_features_treats_numbers_as_codes(codes):
    X = np.arange(6).repeat(10)[:, None]
    learner = SenseLearner(categorical_features=codes).fit(X, X[:, 0] % 2)
    assert [sense.when for sense in learner.lexicon_.senses("1")] == [{"x0": ("1", "3", "5")}]
    assert learner.predict(X * 1.0).tolist() == (X[:, 0] % 2).tolist()


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_numeric_datasets_are_classified_despite_missing_values(load):
    X, y = load(return_X_y=True)
    assert cross_val_score(SenseLearner(), X, y, cv=3).mean() > 0.93
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    assert cross_val_score(SenseLearner(), X, y, cv=3).mean() > 0.87


@pytest.mark.parametrize(
    ("X", "y", "settings", "message"),
    [
        ([{"a": 1}, {"a": 2}], ["x", None], {}, "keep_default_na"),
        ([{"a": 1}, {"a": 2}], ["x", np.nan], {}, "keep_default_na"),
        ([{"a": 1}, {"a": np.inf}], ["x", "y"], {}, "'a': contains infinity"),
        ([{"a": 1}], ["x"], {"sense_penalty": -1}, "sense_penalty"),
        ([{"chip": 1}], ["x"], {"categorical_features": ["chpi"]}, "Did you mean 'chip'"),
    ],
)
def test_invalid_input_raises_a_specific_error(X, y, settings, message):
    with pytest.raises(InputError, match=message):
        SenseLearner(**settings).fit(X, y)


def test_colour_terms_of_held_out_speakers_outperform_logistic_regression(data):
    survey = pd.read_csv(data("verbs/wcs/naming.csv.xz"), keep_default_na=False, nrows=40_000)
    differences = []
    for _, answers in survey.groupby("language"):
        train = answers[answers.speaker % 2 == 1].sample(165, random_state=0)
        test_rows, feature_names = answers[answers.speaker % 2 == 0], ["L", "a", "b"]
        learner_accuracy, baseline_accuracy = (
            model.fit(train[feature_names], train.term).score(
                test_rows[feature_names], test_rows.term
            )
            for model in (SenseLearner(), LogisticRegression(solver="newton-cholesky"))
        )
        differences.append(learner_accuracy - baseline_accuracy)
    assert np.mean(differences) > 0


def test_learner_import_does_not_load_slow_libraries():
    code = (
        "import sys, praxeme.agents.learner; print({'sklearn', 'pandas', 'scipy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("trained", [(True, False), (1, 0), ("yes", "no"), ("TRUE", "FALSE")])
@pytest.mark.parametrize("predicted", [(True, False), (1, 0), (1.0, 0.0), ("true", "false")])
def test_boolean_notations_are_interchangeable(trained, predicted):
    learner = SenseLearner().fit(pd.DataFrame({"palm": trained * 10}), ["slap", "poke"] * 10)
    assert learner.predict(pd.DataFrame({"palm": predicted})).tolist() == ["slap", "poke"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda values: pd.to_timedelta(values, "s"),
        lambda values: pd.to_timedelta(values, "s").as_unit("ms").to_pytimedelta(),
        lambda values: pd.to_datetime(values, unit="D", origin="2024-01-01"),
        lambda values: pd.to_datetime(values, unit="D", origin="2024-01-01").date,
        lambda values: [f"{value} N" for value in values],
    ],
)
def test_durations_dates_and_units_are_numeric(convert):
    X = pd.DataFrame({"x": convert([1, 2, 3, 5, 21, 22, 23, 25] * 2)})
    learner = SenseLearner().fit(X, (["low"] * 4 + ["high"] * 4) * 2)
    assert learner.predict(pd.DataFrame({"x": convert([4, 24])})).tolist() == ["low", "high"]


def test_partial_fit_preserves_contrastive_case():
    learner = SenseLearner().partial_fit([{"code": "A"}] * 6, ["big"] * 6)
    learner.partial_fit([{"code": "a"}] * 6, ["small"] * 6)
    assert learner.predict([{"code": "A"}, {"code": "a"}]).tolist() == ["big", "small"]


def test_rows_without_evidence_are_reported():
    learner = SenseLearner().fit([[1], [2], [3], [7], [8], [9]] * 3, [*"aaabbb"] * 3)
    X = [[2], [1000], [np.nan]]
    assert learner.has_evidence(X).tolist() == [True, False, False]
    with pytest.warns(NoEvidenceWarning, match="2 of 3 rows"):
        learner.predict(X)


def test_fit_without_informative_features_warns():
    with pytest.warns(NoEvidenceWarning, match="No feature"):
        SenseLearner().fit([[1], [1], [2], [2]] * 10, ["a", "b"] * 20)


def test_notebook_display_lists_escaped_senses():
    learner = SenseLearner().fit([{"<i>": "x"}, {"<i>": "y"}] * 5, ["<b>", "c"] * 5)
    html = learner._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;" in html
    assert "&lt;i&gt; x" in html
    assert "<b>" not in html
    assert "<b> (5): <i> x" in repr(learner.lexicon_)


@pytest.mark.parametrize("labels", [["tap", "push"], [0, 1], [False, True]])
def test_loaded_learner_predicts_and_continues_like_the_original(tmp_path, labels):
    X = [{"force": f"{n % 2 * 10 + n / 9:.1f} N", "code": n % 3} for n in range(20)]
    X[0]["force"] = None
    learner = SenseLearner(categorical_features=["code"], sense_penalty=2).fit(X, labels * 10)
    learner.save(str(tmp_path / "learner.json"))
    loaded = SenseLearner.load(tmp_path / "learner.json")
    assert loaded.get_params() == learner.get_params()
    assert loaded.predict([{"force": "900 mN"}, {"force": "11 N"}]).tolist() == labels
    for model in (learner, loaded):
        model.partial_fit(X[:2], labels)
    assert loaded.lexicon_.model_dump() == learner.lexicon_.model_dump()


def test_file_with_inconsistent_examples_is_rejected(tmp_path):
    path = tmp_path / "learner.json"
    SenseLearner().fit([{"a": "x"}, {"a": "y"}] * 4, ["p", "q"] * 4).save(path)
    content = json.loads(path.read_text())
    content["examples"]["a"]["cells"].pop()
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="equal length"):
        SenseLearner.load(path)
