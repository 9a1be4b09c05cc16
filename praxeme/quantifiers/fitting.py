"""Fitting a scale to human choices or ratings of quantifiers.

Each word is the product of a rising and a falling logistic curve. The result is an ordinary
`Scale`, so a tutor can use it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.special import expit, log_expit, softmax

from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import (
    Axis,
    Floats,
    Quantifier,
    Scale,
    compute_scale_position,
    invert_scale_position,
)

LAPSE_RATE = 0.01
"""The assumed fraction of random choices, which limits the influence of outliers."""
_PRIOR_WEIGHTS = 0.5 / np.array([[0.3], [0.3], [0.7], [0.7], [3.0]]) ** 2
"""Normal priors on the two bounds, their log widths and the log frequency.

Without them, a bound can become a step anywhere between two quantities, and the optimum depends on
rounding errors.
"""
_LOG_WIDTH_BOUNDS = (np.log(0.004), np.log(2))
_MAX_LEVEL_COUNT = 500


def fit_choices(
    axis: Axis, forms: Sequence[str], quantities: Floats, word_indices: Indices, weights: Floats
) -> Scale:
    """Return the maximum a posteriori scale for some choices, with words in the order of `forms`.

    Args:
        axis: Whether the quantities are proportions or counts.
        forms: The words.
        quantities: The quantity that each choice describes.
        word_indices: The index in `forms` of each chosen word.
        weights: The number of times that each choice was made.
    """
    levels, level_indices, unit = _normalize_positions(axis, quantities)
    counts = np.zeros((len(levels), len(forms)))
    np.add.at(counts, (level_indices, word_indices), weights)
    initial = _initialize_parameters(levels, counts)
    normalizer = max(counts.sum() / 100, 1)

    # With the analytic gradient, a fit of a hundred words takes about a second.
    def compute_loss(vector: Floats) -> tuple[float, Floats]:
        parameters = vector.reshape(initial.shape)
        lower, upper, lower_log_width, upper_log_width, log_frequency = parameters
        lower_logits = (levels[:, None] - lower) / np.exp(lower_log_width)
        upper_logits = (upper - levels[:, None]) / np.exp(upper_log_width)
        scores = log_expit(lower_logits) + log_expit(upper_logits) + log_frequency
        probabilities = softmax(scores, axis=1)
        likelihoods = (1 - LAPSE_RATE) * probabilities + LAPSE_RATE / len(forms)
        intended_counts = counts * (1 - LAPSE_RATE) * probabilities / likelihoods
        score_gradient = (
            probabilities * intended_counts.sum(axis=1, keepdims=True) - intended_counts
        )
        lower_gradient = score_gradient * expit(-lower_logits)
        upper_gradient = score_gradient * expit(-upper_logits)
        gradients = [
            -lower_gradient / np.exp(lower_log_width),
            upper_gradient / np.exp(upper_log_width),
            -lower_gradient * lower_logits,
            -upper_gradient * upper_logits,
            score_gradient,
        ]
        penalty = (_PRIOR_WEIGHTS * np.square(parameters - initial)).sum()
        loss = -(counts * np.log(likelihoods)).sum() + penalty
        gradient = np.sum(gradients, axis=1) + 2 * _PRIOR_WEIGHTS * (parameters - initial)
        return loss / normalizer, gradient.ravel() / normalizer

    word_bounds = [(-1, 2), (-1, 2), _LOG_WIDTH_BOUNDS, _LOG_WIDTH_BOUNDS, (-20, 20)]
    result = minimize(
        compute_loss,
        initial.ravel(),
        jac=True,
        bounds=np.repeat(word_bounds, len(forms), axis=0),
        options={"maxiter": 1000, "maxcor": 40},
    )
    words = (
        _create_quantifier(
            axis, unit, form, curve, frequency=_round_parameter(np.exp(log_frequency))
        )
        for form, (*curve, log_frequency) in zip(
            forms, result.x.reshape(initial.shape).T, strict=True
        )
    )
    return Scale(of=axis, words=tuple(words))


def fit_ratings(
    axis: Axis, forms: Sequence[str], quantities: Floats, word_indices: Indices, ratings: Floats
) -> Scale:
    """Return the least-squares scale for `ratings` in [0, 1]. See `fit_choices` for the rest."""
    levels, level_indices, unit = _normalize_positions(axis, quantities)
    counts, sums = np.zeros((2, len(forms), len(levels)))
    np.add.at(counts, (word_indices, level_indices), 1)
    np.add.at(sums, (word_indices, level_indices), ratings)
    words = []
    for form, word_counts, word_sums in zip(forms, counts, sums, strict=True):
        means = word_sums / word_counts.clip(1)
        *curve, floor, ceiling = _fit_rating_curve(levels, means, word_counts)
        rating = (_round_parameter(floor), _round_parameter(ceiling))
        words.append(_create_quantifier(axis, unit, form, curve, rating=rating))
    return Scale(of=axis, words=tuple(words))


def _initialize_parameters(levels: Floats, counts: Floats) -> Floats:
    """Estimate each word's five parameters from the mean and deviation of its positions."""
    smoothed = counts + 1e-3 / len(levels)
    totals = smoothed.sum(axis=0)
    means = levels @ smoothed / totals
    deviations = np.sqrt(((levels[:, None] - means) ** 2 * smoothed).sum(axis=0) / totals)
    log_widths = np.log(deviations.clip(0.04) / 2)
    log_frequencies = np.log(totals) - np.log(totals).mean()
    return np.stack(
        [means - deviations, means + deviations, log_widths, log_widths, log_frequencies]
    )


def _fit_rating_curve(levels: Floats, means: Floats, counts: Floats) -> Floats:
    """Return the two bounds, their log widths, the floor and the ceiling; best of three starts."""

    def compute_residuals(parameters: Floats, initial: Floats) -> Floats:
        lower, upper, lower_log_width, upper_log_width, floor, ceiling = parameters
        rising = expit((levels - lower) / np.exp(lower_log_width))
        applicability = rising * expit((upper - levels) / np.exp(upper_log_width))
        residuals = np.sqrt(counts) * (floor + (ceiling - floor) * applicability - means)
        return np.concatenate([residuals, 0.02 * (parameters - initial)])

    bounds = np.transpose([(-1, 2), (-1, 2), _LOG_WIDTH_BOUNDS, _LOG_WIDTH_BOUNDS, (0, 1), (0, 1)])
    peak = levels[means.argmax()]
    results = []
    for lower, upper in [(-0.5, 0.3), (0.5, 1.5), (peak - 0.2, peak + 0.2)]:
        initial = np.array([lower, upper, -2.3, -2.3, 0.1, 0.9])
        results.append(least_squares(compute_residuals, initial, bounds=bounds, args=(initial,)))
    parameters: Floats = min(results, key=lambda result: result.cost).x
    return parameters


def _normalize_positions(axis: Axis, quantities: Floats) -> tuple[Floats, Indices, float]:
    """Return the distinct positions scaled to [0, 1], each quantity's index, and the divisor."""
    positions = compute_scale_position(axis, quantities)
    unit = 1.0 if axis == "proportion" else max(float(positions.max()), 1.0)
    levels, indices = np.unique(positions / unit, return_inverse=True)
    if len(levels) > _MAX_LEVEL_COUNT:
        quantized = (positions / unit * _MAX_LEVEL_COUNT).round() / _MAX_LEVEL_COUNT
        levels, indices = np.unique(quantized, return_inverse=True)
    return levels, indices, unit


def _create_quantifier(
    axis: Axis, unit: float, form: str, curve: Sequence[float], **fields: object
) -> Quantifier:
    """Create a word from `curve`: its two normalized bounds, and their log widths."""
    lower, upper = invert_scale_position(axis, np.array(curve[:2]) * unit)
    return Quantifier.model_validate(
        {
            "form": form,
            "above": _round_parameter(lower),
            "below": _round_parameter(upper),
            "vagueness": [_round_parameter(np.exp(log_width) * unit) for log_width in curve[2:]],
            **fields,
        }
    )


def _round_parameter(value: float) -> float:
    """Round to six significant digits, to keep the language file readable."""
    return float(f"{value:.6g}")
