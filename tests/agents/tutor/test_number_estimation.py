import numpy as np
import pytest

from praxeme.agents.tutor.number_estimation import EXACT_ESTIMATOR, NumberEstimator
from praxeme.core.seeding import create_rng
from praxeme.core.tables import read_table
from praxeme.language.loader import load_language

SCALE = load_language("en-full").quantifiers["vague"]
NUMBERS = np.array([1.0, 4, 18])
WIDE_SPACING = {"spacing": np.ones(3)}


def test_estimates_are_exact_up_to_subitizing_limit():
    estimates, _ = NumberEstimator().simulate_raters(SCALE, NUMBERS, WIDE_SPACING, 1, create_rng(0))
    assert estimates[:2].tolist() == [1, 4]


def test_median_follows_power_law_with_context_bias():
    expected = 4 * 4.5**0.869 * np.exp(0.075)
    assert NumberEstimator().predict_median(NUMBERS, WIDE_SPACING)[2] == pytest.approx(expected)


def test_exact_estimator_ignores_context():
    estimates, _ = EXACT_ESTIMATOR.simulate_raters(SCALE, NUMBERS, WIDE_SPACING, 5, create_rng(0))
    assert estimates.tolist() == [1, 4, 18]


def test_default_parameters_match_fit_to_human_data(data):
    table = read_table(data("quantifiers/cheyette2019/estimates.csv"))
    fitted = NumberEstimator.fit(table.numbers("n"), table.numbers("estimate"))
    default = NumberEstimator()
    assert fitted.exponent == pytest.approx(default.exponent, abs=1e-3)
    assert fitted.noise == pytest.approx(default.noise, abs=1e-3)
