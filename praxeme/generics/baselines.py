"""Regression baselines, and the scoring of predictions against human judgements."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, softmax

from praxeme.generics.items import GenericJudgements
from praxeme.generics.labels import LabelColumn
from praxeme.generics.model import BIN_COUNT, FloatArray, get_bin_midpoints
from praxeme.generics.priors import Histograms, generate_batches
from praxeme.generics.ratings import PrevalenceRatings

_MAX_FOLDS = 200
_RIDGE = 1e-3
"""A small L2 penalty that keeps the weights finite under perfect separation."""


@dataclass(frozen=True)
class AgreementScore:
    """The squared correlation and the mean squared error against human judgements."""

    r2: float
    mse: float

    @classmethod
    def from_predictions(cls, predicted: FloatArray, observed: FloatArray) -> "AgreementScore":
        """Score predictions. A negative correlation counts as 0.

        Otherwise an intercept-only model would score 1 under leave-one-out, because the mean of the
        other items is perfectly anticorrelated with the held-out item.
        """
        is_constant = min(np.ptp(predicted), np.ptp(observed)) < 1e-12
        correlation = 0.0 if is_constant else float(np.corrcoef(predicted, observed)[0, 1])
        return cls(max(correlation, 0.0) ** 2, float(np.mean((predicted - observed) ** 2)))


@dataclass(frozen=True)
class ModelPredictions:
    """One model's predictions per item: cross-validated, and fitted to all items."""

    held_out: FloatArray
    fitted: FloatArray


def fit_baselines(
    ratings: PrevalenceRatings, judgements: GenericJudgements
) -> dict[str, ModelPredictions]:
    """Fit logistic regressions on log frequency, or on prevalence and cue validity."""
    means = judgements.items.means
    predictions = {str(ratings.measure): _cross_validate_regression(judgements, means)}
    if judgements.cue_validity is not None:
        predictions["prevalence + cue validity"] = _cross_validate_regression(
            judgements, means, judgements.cue_validity
        )
    if ratings.measure == "prevalence" and not judgements.items.is_stated.any():
        cue_validity = derive_cue_validity(ratings, judgements)
        predictions["prevalence + derived cue validity"] = _cross_validate_regression(
            judgements, means, cue_validity
        )
        predictions["beta prevalence"] = _cross_validate_regression(
            judgements, estimate_beta_means(judgements.items.referents)
        )
    return predictions


def estimate_beta_means(ratings: Histograms) -> FloatArray:
    """Estimate the mean of a Beta distribution for each row of ratings, as the authors do.

    The estimate is the posterior mean on a grid, with uniform priors on the mean and on a
    concentration up to 100. Ratings of 0 and 100% count as 1% and 99%, where the density is finite.
    """
    grid = np.meshgrid(get_bin_midpoints(), np.geomspace(0.05, 100, 80))
    mean, concentration = (axis.ravel() for axis in grid)
    a, b = mean * concentration, (1 - mean) * concentration
    values = np.maximum(np.arange(BIN_COUNT), 1) / BIN_COUNT
    sums = ratings @ np.column_stack([np.log(values), np.log1p(-values), np.ones(BIN_COUNT)])
    weights = np.stack([a - 1, b - 1, -betaln(a, b)])
    log_prior = np.log(concentration)  # Proportional to the cell width of a geometric grid.
    posteriors = (
        softmax(log_prior + sums[batch] @ weights, 1) for batch in generate_batches(len(sums), 16)
    )
    return np.concatenate([posterior @ mean for posterior in posteriors])


def derive_cue_validity(ratings: PrevalenceRatings, judgements: GenericJudgements) -> FloatArray:
    """Compute P(kind | property) by Bayes' rule, with a uniform prior over the rated kinds."""
    property_count, is_present = len(ratings.properties.names), ~np.isnan(ratings.values)
    pairs = (ratings.kinds.codes * property_count + ratings.properties.codes)[is_present]
    distinct_pairs, pair_indices = np.unique(pairs, return_inverse=True)
    means = np.bincount(pair_indices, ratings.values[is_present]) / np.bincount(pair_indices)
    totals = np.bincount(distinct_pairs % property_count, means, property_count)
    property_codes = LabelColumn.from_cells(judgements.items.properties).map_codes(
        ratings.properties
    )
    cue_validity: FloatArray = judgements.items.means / np.maximum(totals[property_codes], 1e-12)
    return cue_validity


def _cross_validate_regression(
    judgements: GenericJudgements, *predictors: FloatArray
) -> ModelPredictions:
    item_count = len(judgements.agreement)
    design = np.column_stack([np.ones(item_count), *predictors])
    weights = _fit_logistic_regression(design, judgements.agreement, judgements.participant_counts)
    # Leave-one-out, or `_MAX_FOLDS` folds for larger data sets.
    folds, held_out = np.arange(item_count) % _MAX_FOLDS, np.empty(item_count)
    for fold in range(min(item_count, _MAX_FOLDS)):
        fold_weights = _fit_logistic_regression(
            design, judgements.agreement, judgements.participant_counts * (folds != fold)
        )
        held_out[folds == fold] = expit(design[folds == fold] @ fold_weights)
    return ModelPredictions(held_out, expit(design @ weights))


def _fit_logistic_regression(
    design: FloatArray, fractions: FloatArray, participant_counts: FloatArray
) -> FloatArray:
    """Fit a binomial regression by Newton's method."""
    weights, ridge = np.zeros(design.shape[1]), _RIDGE * np.eye(design.shape[1])
    for _ in range(50):
        probabilities = expit(design @ weights)
        gradient = design.T @ (participant_counts * (fractions - probabilities)) - _RIDGE * weights
        step = np.linalg.solve(
            (design.T * participant_counts * probabilities * (1 - probabilities)) @ design + ridge,
            gradient,
        )
        weights += step / max(1, np.abs(step).max() / 5)
        if np.abs(step).max() < 1e-6:
            break
    return weights
