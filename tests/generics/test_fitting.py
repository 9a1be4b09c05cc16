from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from praxeme.core.errors import InputError
from praxeme.generics import endorse, fit
from praxeme.generics.baselines import AgreementScore, estimate_beta_means
from praxeme.generics.fitting import MODEL_NAME
from praxeme.generics.priors import build_histograms


def simulate_experiment(**speaker):
    """Return ratings, and the judgements of 200 simulated participants on each of 40 items."""
    rng = np.random.default_rng(1)
    names = np.repeat(np.arange(10), 30)
    stable = rng.beta(rng.uniform(1, 6, 10)[names], rng.uniform(1, 6, 10)[names])
    has_property = rng.random(300) < rng.uniform(0.2, 0.9, 10)[names]
    priors = pd.DataFrame({"property": names, "proportion": (stable * has_property).round(2)})
    items = pd.DataFrame({"property": np.arange(40) % 10, "percent": np.arange(40) * 2 + 5})
    probabilities = endorse(priors, items, **speaker).values
    return priors, items.assign(n=200, n_agree=rng.binomial(200, probabilities))


@pytest.mark.parametrize(
    "speaker",
    [
        {"optimality": 2.0, "cost": 0.0, "comparison": "all", "doubt": 0.0},
        {"optimality": 4.0, "cost": -1.0, "comparison": "having", "doubt": 0.0},
        {"optimality": 2.0, "cost": 0.0, "comparison": "all", "doubt": 0.5},
    ],
)
def test_fit_recovers_simulated_speaker(speaker):
    result = fit(*simulate_experiment(**speaker))
    assert asdict(result.speaker) == pytest.approx(speaker, abs=0.5)
    assert (result.speaker.comparison, result.speaker.doubt) == (
        speaker["comparison"],
        speaker["doubt"],
    )
    assert result.score().mse < 0.002 < result.score("prevalence").mse


def test_held_out_prediction_is_independent_of_held_out_judgement():
    priors, items = simulate_experiment()
    before = fit(priors, items)
    items.loc[7, "n_agree"] = 200
    after = fit(priors, items)
    for name, predictions in before.predictions.items():
        assert after.predictions[name].held_out[7] == pytest.approx(
            predictions.held_out[7], abs=1e-9
        )
        assert after.predictions[name].fitted[7] != pytest.approx(predictions.fitted[7], abs=1e-9)


def test_shuffled_judgements_cannot_be_predicted():
    priors, items = simulate_experiment()
    items["n_agree"] = np.random.default_rng(0).permutation(items["n_agree"])
    assert fit(priors, items).score().r2 < 0.1


def test_held_out_baseline_matches_scikit_learn():
    priors, items = simulate_experiment()
    x, training_items = items[["percent"]].to_numpy() / 100, items[1:]
    reference_model = LogisticRegression(C=1e9, tol=1e-10).fit(
        np.vstack([x[1:], x[1:]]),
        [1] * 39 + [0] * 39,
        sample_weight=np.concatenate([training_items["n_agree"], 200 - training_items["n_agree"]]),
    )
    actual = fit(priors, items).predictions["prevalence"].held_out[0]
    assert actual == pytest.approx(reference_model.predict_proba(x[:1])[0, 1], abs=1e-4)


def test_trials_are_pooled_into_items():
    priors, items = simulate_experiment()
    trials = items.loc[items.index.repeat(200)]
    agree = np.where(np.tile(np.arange(200), 40) < trials["n_agree"], "Yes", "no")
    pooled = fit(priors, trials[["property", "percent"]].assign(agree=agree))
    counted = fit(priors, items)
    np.testing.assert_allclose(
        pooled.predictions[MODEL_NAME].held_out, counted.predictions[MODEL_NAME].held_out
    )


@pytest.mark.parametrize("votes", [[0] * 40, [200] * 40, [0] * 20 + [200] * 20])
def test_unanimous_judgements_give_finite_predictions(votes):
    priors, items = simulate_experiment()
    result = fit(priors, items.assign(n_agree=votes))
    assert np.isfinite(
        [[*a.held_out, *result.low, *result.high] for a in result.predictions.values()]
    ).all()
    assert result.score("prevalence").mse < 0.03


def test_leave_one_out_mean_has_zero_r2():
    observed = np.array([0.1, 0.5, 0.9])
    assert AgreementScore.from_predictions((observed.sum() - observed) / 2, observed).r2 == 0


def test_invalid_judgements_are_rejected():
    priors, items = simulate_experiment()
    items_without_judgements = items[["property", "percent"]]
    for table, expected_message in [
        (items[:3], "3 distinct items"),
        (items.assign(n_agree=201), "more than 'n'"),
        (items_without_judgements, "no judgements"),
        (items_without_judgements.assign(agree=5), "above 1"),
        (items.assign(n_agree=0.95), "'n_agree'.*not an integer"),
    ]:
        with pytest.raises(InputError, match=expected_message):
            fit(priors, table)


def test_agreement_accepts_percentages():
    priors, items = simulate_experiment()
    percentage_items = items[["property", "percent"]].assign(
        agree=[f"{n / 2}%" for n in items["n_agree"]]
    )
    np.testing.assert_allclose(
        fit(priors, percentage_items).judgements.agreement, items["n_agree"] / 200
    )


def test_beta_mean_matches_scipy():
    ratings = np.array([0] * 60 + [0.1] * 30 + [1] * 10)
    a, b, *_ = stats.beta.fit(ratings.clip(0.01, 0.99), floc=0, fscale=1)
    actual = estimate_beta_means(build_histograms(np.zeros(100, int), ratings, 1))
    assert actual == pytest.approx(a / (a + b), abs=0.01)
