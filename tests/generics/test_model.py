import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from praxeme.core.errors import InputError
from praxeme.core.tables import read_table
from praxeme.generics import Prior, listener, model, pragmatic_listener, speaker
from praxeme.generics.priors import build_histograms, fit_priors

BELIEFS = st.lists(st.floats(0.001, 1), min_size=2, max_size=12).map(lambda w: np.array(w) / sum(w))


def enumerate_joint_posterior(prior):
    """Enumerate the listener's joint posterior over prevalence and threshold."""
    bins = len(prior)
    joint = np.array(
        [[p * ((h + 0.5) / bins > t / bins) for t in range(bins)] for h, p in enumerate(prior)]
    )
    return joint / joint.sum()


@given(BELIEFS, st.floats(0.1, 8), st.floats(-3, 3))
def test_closed_forms_equal_enumeration(prior, optimality, cost):
    joint = enumerate_joint_posterior(prior)
    np.testing.assert_allclose(listener(prior), joint.sum(axis=1))
    np.testing.assert_allclose(model.threshold_posterior(prior), joint.sum(axis=0))
    utterance_weight, silence_weight = (
        joint.sum(axis=1) ** optimality * np.exp(-cost),
        prior**optimality,
    )
    probabilities = speaker(prior, np.arange(len(prior)), optimality, cost)
    np.testing.assert_allclose(
        probabilities, utterance_weight / (utterance_weight + silence_weight)
    )


@pytest.mark.parametrize("reference", ["webppl", "memo"])
def test_model_matches_reference_implementations(data, reference):
    table = read_table(data("generics/reference/s1_endorsement_100bins.csv"))
    prior = Prior.of(*map(table.numbers, ("phi", "a", "b"))).mass()
    (optimality,) = set(table.numbers("optimality"))
    endorsements = speaker(prior, table.numbers("referent_bin").astype(int), optimality)
    assert np.abs(endorsements - table.numbers(f"{reference}_endorse")).max() < 1e-12
    expected = listener(prior) @ model.get_bin_midpoints()
    assert np.abs(expected - table.numbers(f"{reference}_listener_mean")).max() < 1e-12


def test_listener_converges_to_conjugate_beta_update():
    prior = Prior.of(1, 2, 5).mass(4000)
    for utterance in ("generic", "soft"):
        mean = listener(prior, utterance) @ model.get_bin_midpoints(4000)
        assert mean == pytest.approx(stats.beta(3, 5).mean(), abs=1e-4)


def test_quantifiers_are_fixed_thresholds():
    uniform_prior, referents = np.full(100, 0.01), model.bin_of([0, 0.001, 0.5, 0.51, 0.999, 1])
    for word, expected_truth in {"some": "011111", "most": "000111", "all": "000001"}.items():
        assert [str(int(p > 0)) for p in speaker(uniform_prior, referents, utterance=word)] == list(
            expected_truth
        )
    assert listener(uniform_prior, "most") @ model.get_bin_midpoints() == pytest.approx(0.755)
    assert speaker(uniform_prior, 99, 1, utterance="all") == pytest.approx(100 / 101)
    np.testing.assert_allclose(listener(uniform_prior, "silence"), uniform_prior)


def test_comparison_class_posterior_matches_worked_example():
    belief, classes = np.array([1.0, 0]), np.array([[1.0, 0], [0, 1.0]])
    # The speaker's probabilities are 1/2 and 1/3, so the posterior odds are 3 to 2.
    joint = pragmatic_listener(belief, classes, optimality=1)
    np.testing.assert_allclose(joint, [[0.6, 0], [0.4, 0]])


def test_fitting_recovers_a_prior():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(20_000) < 0.3, rng.beta(8, 3, 20_000), rng.beta(1, 100, 20_000))
    prior = fit_priors(build_histograms(np.zeros(20_000, int), values, 1))
    np.testing.assert_allclose([prior.share, prior.a, prior.b], [[0.3], [8], [3]], rtol=0.06)


@given(
    st.lists(st.sampled_from([0, 0.001, 0.01, 0.5, 0.99, 1]), max_size=30), st.integers(1, 10**6)
)
def test_any_ratings_give_a_proper_prior(values, repeats):
    counts = build_histograms(np.zeros(len(values), int), np.array(values, float), 1, repeats)
    mass = fit_priors(counts).mass()
    assert (mass > 0).all()
    assert mass.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: model.bin_of(45),
        lambda: model.bin_of(np.nan),
        lambda: Prior.of(2, 1, 1),
        lambda: listener(np.array([1.0, 0]), "all"),
        lambda: listener(np.ones(1), "many"),
    ],
)
def test_invalid_arguments_are_rejected(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.parametrize("referent", [0.1, -1, 100])
def test_speaker_rejects_invalid_bin_index(referent):
    with pytest.raises(InputError, match="bin_of"):
        speaker(np.full(100, 0.01), referent)


def test_whole_percentages_keep_their_bins_in_single_precision():
    percents = np.arange(99)
    assert (model.bin_of(np.float32(percents / 100)) == percents).all()
