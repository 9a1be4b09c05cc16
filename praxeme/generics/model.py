"""Threshold semantics of generalisations, with a literal listener and a speaker.

In Tessler and Goodman's model, a generalisation is true if the prevalence h exceeds an uncertain
threshold θ. A belief about h is a probability vector over equal bins of [0, 1], on the last axis of
an array; leading axes index items and broadcast. θ is uniform over the bins' lower edges.
Marginalising θ gives the probability that an utterance is true in each bin, so the listener and the
speaker have closed forms.

>>> rare, common = np.array([0.9, 0.1, 0, 0]), np.array([0, 1.0, 0, 0])
>>> speaker(np.stack([rare, common]), referent=1, optimality=1).round(2)
array([0.65, 0.5 ])
"""

from functools import cache
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praxeme.core.errors import InputError, format_suggestion

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]
Utterance = Literal["generic", "soft", "some", "most", "all", "silence"]

BIN_COUNT = 100
DEFAULT_OPTIMALITY = 2.5


@cache
def get_bin_midpoints(bins: int = BIN_COUNT) -> FloatArray:
    """Return the prevalence at the centre of each bin."""
    points = (np.arange(bins, dtype=np.float64) + 0.5) / bins
    points.flags.writeable = False
    return points


def bin_of(prevalence: ArrayLike, bins: int = BIN_COUNT) -> IndexArray:
    """Return the bin index of each prevalence. The end bins are reserved for exactly 0 and 1.

    >>> bin_of([0, 0.001, 0.29, 0.999, 1])
    array([ 0,  1, 29, 98, 99])
    """
    values = np.asarray(prevalence, np.float64)
    if not ((values >= 0) & (values <= 1)).all():
        raise InputError("Expected prevalences from 0 to 1. Divide percentages by 100.")
    # The margin keeps 0.29 in its own bin after a round trip through single precision.
    inner_bins = np.clip((values * bins + 1e-5).astype(np.intp), 1, bins - 2)
    return np.where(values == 0, 0, np.where(values == 1, bins - 1, inner_bins))


@cache
def get_truth_probabilities(utterance: Utterance, bins: int = BIN_COUNT) -> FloatArray:
    """Return the probability that `utterance` is true in each bin.

    `soft` is proportional to prevalence, which is the generic's limit as the bins narrow. `some`,
    `most` and `all` have fixed thresholds. The bin that starts at 0.5 does not satisfy `most`,
    because participants often answer exactly 50%.
    """
    index = np.arange(bins)
    meanings: dict[str, ArrayLike] = {
        "generic": (index + 1) / bins,
        "soft": get_bin_midpoints(bins),
        "some": index > 0,
        "most": index > bins / 2,
        "all": index == bins - 1,
        "silence": np.ones(bins),
    }
    if utterance not in meanings:
        hint = format_suggestion(utterance, get_args(Utterance))
        raise InputError(f"Unknown utterance {utterance!r}. {hint}")
    truth = np.array(meanings[utterance], np.float64)
    truth.flags.writeable = False
    return truth


def listener(prior: FloatArray, utterance: Utterance = "generic") -> FloatArray:
    """Return the posterior over prevalence after `utterance`: P(h | u) ∝ P(h) P(u true | h)."""
    return normalize_weights(prior * get_truth_probabilities(utterance, prior.shape[-1]))


def threshold_posterior(prior: FloatArray) -> FloatArray:
    """Return the posterior over the threshold after a generic: P(θ | u) ∝ P(h > θ)."""
    return normalize_weights(np.cumsum(prior[..., ::-1], axis=-1)[..., ::-1])


def speaker(
    prior: FloatArray,
    referent: ArrayLike,
    optimality: float = DEFAULT_OPTIMALITY,
    cost: float = 0.0,
    utterance: Utterance = "generic",
) -> FloatArray:
    """Return the endorsement: the probability of choosing `utterance` over silence.

    Each option is weighted by the listener's posterior at `referent`, to the power `optimality`.
    The prior mass of that bin cancels, so the result depends only on the ratio between the
    utterance's truth at the referent and its expected truth under the prior.

    Args:
        prior: The distribution of prevalence in the comparison class.
        referent: The bin that the speaker intends to convey, from `bin_of`.
        optimality: The softmax inverse temperature (α).
        cost: Log odds against speaking. A negative value is a bias towards agreement.
        utterance: The alternative to silence.
    """
    truth, bins = get_truth_probabilities(utterance, prior.shape[-1]), np.asarray(referent)
    if bins.dtype.kind not in "iu" or ((bins < 0) | (bins >= len(truth))).any():
        raise InputError(
            f"Expected `referent` to be a bin index from 0 to {len(truth) - 1}. "
            "Convert prevalences with `bin_of`."
        )
    return compute_choice_probability(truth[bins], prior @ truth, optimality, cost)


def compute_choice_probability(
    referent_truth: ArrayLike, expected_truth: ArrayLike, optimality: ArrayLike, cost: ArrayLike
) -> FloatArray:
    """Compute `speaker` from the utterance's truth at the referent and its expected truth."""
    # A false utterance has infinite odds against it, which gives a probability of exactly 0.
    with np.errstate(divide="ignore", over="ignore"):
        odds_against = np.power(
            np.maximum(expected_truth, 1e-300) / referent_truth, optimality
        ) * np.exp(cost)
    return np.asarray(1 / (1 + odds_against), np.float64)


def pragmatic_listener(
    belief: FloatArray,
    classes: FloatArray,
    optimality: float = DEFAULT_OPTIMALITY,
    cost: float = 0.0,
    utterance: Utterance = "generic",
) -> FloatArray:
    """Infer the comparison class and prevalence jointly: P(c, h | u) ∝ P(h) S(u | h, c).

    Args:
        belief: The listener's prior for the kind, with shape (..., bins).
        classes: The prior of each comparison class, with shape (..., classes, bins). The classes
            have equal prior probability.
        optimality: See `speaker`.
        cost: See `speaker`.
        utterance: The observed utterance.

    Returns:
        The joint posterior, with the shape of `classes`.
    """
    truth = get_truth_probabilities(utterance, belief.shape[-1])
    speaker_probabilities = compute_choice_probability(
        truth, (classes @ truth)[..., None], optimality, cost
    )
    return normalize_weights(belief[..., None, :] * speaker_probabilities, axis=(-2, -1))


def normalize_weights(weights: FloatArray, axis: int | tuple[int, ...] = -1) -> FloatArray:
    """Scale `weights` to sum to 1 along `axis`."""
    total = weights.sum(axis=axis, keepdims=True)
    if not (total > 0).all():
        raise InputError(
            "The utterance has probability 0 under the prior. Make every bin positive."
        )
    normalized: FloatArray = weights / total
    return normalized


def compute_central_interval(belief: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the outer edges of the bins that contain the central 95% of each belief."""
    cumulative = np.cumsum(belief, axis=-1)
    bins = belief.shape[-1]
    return (cumulative < 0.025).sum(axis=-1) / bins, ((cumulative < 0.975).sum(axis=-1) + 1) / bins
