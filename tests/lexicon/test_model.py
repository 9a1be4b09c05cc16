"""The prior, the likelihood and the samplers, checked against closed forms and enumeration."""

from collections import Counter
from itertools import product
from math import exp, log, log1p

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import check_grad
from scipy.stats import gamma, multivariate_t

from praxeme.lexicon import grading
from praxeme.lexicon.examples import CategoricalColumn
from praxeme.lexicon.merging import COVERAGE_PENALTY, WEIGHT_SHAPE, CoverageScorer, merge_examples
from praxeme.lexicon.posterior import OVERLAP_PENALTY, OVERLAP_SCALE, LexiconPosterior, TrainingSet
from praxeme.lexicon.prior import ConditionPrior
from praxeme.lexicon.prototypes import DEGREES_OF_FREEDOM, PrototypeSet
from praxeme.lexicon.sampling import GibbsChains, SenseProposal
from praxeme.lexicon.senses import Prototype
from praxeme.lexicon.space import ConditionSpace


@pytest.fixture
def data():
    examples = {
        "a": CategoricalColumn.from_cells(list("xxyyzzxy")),
        "n": np.array([1.0, 2, 1, 2, 1, 3, 3, 3]),
    }
    space = ConditionSpace.from_examples(examples)
    return TrainingSet(
        space, space.encode_examples(examples, 8), np.array([0, 0, 1, 0, 1, 1, 0, 1]), 2
    )


def create_initial_prior(data):
    return ConditionPrior.from_statistics(
        data.space, LexiconPosterior(data, [], 0).sum_statistics()
    )


def enumerate_boxes(space):
    options = [
        [values for values in product((False, True), repeat=axis.size) if any(values)]
        if axis.kind == "set"
        else [np.arange(axis.size) <= last_bin for last_bin in range(axis.size)]
        for axis in space.axes
    ]
    return [np.concatenate([[*part, True] for part in parts]) for parts in product(*options)]


def test_prior_sums_to_one_excluding_trivial_subsets(data):
    prior = create_initial_prior(data)
    total = np.exp(prior.compute_log_probability(np.array(enumerate_boxes(data.space)).T)).sum()
    # Two of the eight sets of three values, the empty set and the full set, are not restrictions.
    assert total == pytest.approx(1 - prior.relevance[0, 0] * prior.forms[2, 0, 0] * 2 / 8)


def test_box_round_trips_through_conditions(data):
    for box in enumerate_boxes(data.space):
        assert (data.space.encode_conditions(data.space.decode_box(box)) == box).all()


def test_overlapping_senses_split_probability_by_weight(data):
    space = data.space
    first = data.create_hypothesis(0, space.encode_conditions({"a": ("x", "y")}), 3.0)
    second = data.create_hypothesis(1, space.encode_conditions({"a": ("y", "z")}), 1.0)
    posterior = LexiconPosterior(data, [first, second], 0)
    posterior.slip_probabilities = np.array([0.05, 0.05, 0])
    fractions = np.array([1, 1, 1 / 4, 3 / 4, 1, 1, 1, 1 / 4])
    likelihoods = posterior.compute_likelihoods()
    assert likelihoods == pytest.approx(0.9 * fractions + 0.05, abs=1e-5)


def test_gain_equals_likelihood_plus_prior_minus_overlap_cost(data):
    space = data.space
    first = data.create_hypothesis(0, space.encode_conditions({"a": ("x", "y")}))
    second = data.create_hypothesis(1, space.encode_conditions({"a": ("y", "z")}))
    posterior = LexiconPosterior(data, [first], 2.0)
    posterior.slip_probabilities = np.array([0.05, 0.05, 0])
    likelihood = 2 * log(0.95 / 0.05) + 2 * log(0.5 / 0.05) + log(0.5 / 0.95)
    prior = (
        ConditionPrior.from_statistics(space, first.statistics).compute_log_probability(
            second.box[:, None]
        )[0]
        - 2
    )
    overlap_scale = OVERLAP_SCALE * 200**0.5
    expected = likelihood + prior - OVERLAP_PENALTY - overlap_scale * log1p(3 / overlap_scale)
    assert posterior.compute_gain([], [second]) == pytest.approx(expected, abs=1e-4)


def test_gibbs_samples_match_the_enumerated_posterior(data, monkeypatch):
    monkeypatch.setattr(GibbsChains, "_resample_weights", lambda *_: None)
    monkeypatch.setattr("praxeme.lexicon.posterior.OVERLAP_SCALE", 1e-9)
    monkeypatch.setattr("praxeme.lexicon.posterior.OVERLAP_PENALTY", 0)
    space = data.space
    posterior = LexiconPosterior(data, [data.create_hypothesis(1, space.create_full_box())], 0)
    posterior.slip_probabilities = np.array([0.15, 0.15, 0])
    boxes = enumerate_boxes(space)
    exact = np.exp([posterior.compute_gain([], [data.create_hypothesis(0, box)]) for box in boxes])
    chains = GibbsChains(posterior, [SenseProposal(0, (), boxes)], 20_000, np.random.default_rng(0))
    for _ in range(6):
        chains.run_sweep()
    sample_counts = Counter(box.tobytes() for box in chains.boxes.T)
    fractions = np.array([sample_counts[box.tobytes()] for box in boxes]) / 20_000
    assert np.abs(fractions - exact / exact.sum()).max() < 0.02


def test_merge_gain_matches_numerical_integration():
    examples = {"a": CategoricalColumn.from_cells(list("xxx" + "yz" * 10))}
    space = ConditionSpace.from_examples(examples)
    data = TrainingSet(space, space.encode_examples(examples, 23), np.array([0] * 3 + [1] * 20), 2)
    prior = create_initial_prior(data)
    scorer = CoverageScorer(prior, data.codes, 1.0)

    def score_cluster(count):
        weights = gamma(WEIGHT_SHAPE, scale=1 / WEIGHT_SHAPE)
        integral, _ = quad(lambda w: w**count * exp(-3 * w) * weights.pdf(w), 0, np.inf)
        box = prior.compute_log_probability(space.encode_conditions({"a": ("x",)})[:, None])[0]
        return log(integral) + box - 1 - COVERAGE_PENALTY * 3 / 200

    clusters, merges = merge_examples(scorer, [np.arange(3)])
    assert [sorted(cluster.rows) for cluster in clusters] == [[0, 1, 2]]
    assert merges[0].gain == pytest.approx(score_cluster(2) - 2 * score_cluster(1))
    assert merges[1].gain == pytest.approx(score_cluster(3) - score_cluster(2) - score_cluster(1))


def test_prototype_density_matches_scipy_with_missing_values():
    scales = [((2.0, 0.5), (0.5, 1.0)), ((1.0, -0.3), (-0.3, 3.0))]
    centres = [(0.0, 1.0), (2.0, -1.0)]
    prototypes = PrototypeSet(
        [
            Prototype(centre={"x": x, "y": y}, scale=s)
            for (x, y), s in zip(centres, scales, strict=True)
        ]
    )
    log_densities = prototypes.compute_log_density(
        {"x": np.array([0.7, np.nan]), "y": np.array([0.2, 0.2])}, 2
    )
    pairs = list(zip(centres, scales, strict=True))
    joint = [multivariate_t(c, s, df=DEGREES_OF_FREEDOM).logpdf([0.7, 0.2]) for c, s in pairs]
    marginal = [multivariate_t(c[1], s[1][1], df=DEGREES_OF_FREEDOM).logpdf(0.2) for c, s in pairs]
    assert log_densities[0] - log_densities[1] == pytest.approx(
        [joint[0] - joint[1], marginal[0] - marginal[1]]
    )


def test_tuning_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    labels = np.arange(30) % 3
    moments = grading._GroupMoments(
        rng.normal(size=(30, 2)), [np.flatnonzero(labels == w) for w in range(3)]
    )
    targets = (labels == np.arange(3)[:, None]) * 1.0
    objective = grading._TuningObjective(moments, rng.normal(size=(3, 30)), targets, 3)
    vector = rng.normal(size=objective.parameter_count)
    assert (
        check_grad(
            lambda p: objective.compute_loss(p)[0], lambda p: objective.compute_loss(p)[1], vector
        )
        < 1e-4
    )
