"""Bayesian fitting of the speaker to human judgements, with leave-one-out cross-validation.

The settings and model variants form a grid. Each candidate's error on each item is computed once,
and the posterior without an item follows by subtraction. Cross-validation is therefore exact, takes
linear time, and includes the selection of the variant.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax, stdtrit

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.generics import model
from praxeme.generics.baselines import AgreementScore, ModelPredictions, fit_baselines
from praxeme.generics.items import GenericJudgements, read_judgements
from praxeme.generics.model import FloatArray
from praxeme.generics.predict import SpeakerSettings, list_data_warnings
from praxeme.generics.priors import generate_batches
from praxeme.generics.ratings import ALL, PrevalenceRatings, load_table, read_ratings
from praxeme.generics.scales import Scale

MODEL_NAME, PLAIN_MODEL_NAME = "uncertain threshold", "uncertain threshold, plain"
MIN_ITEMS, MAX_ITEMS = 4, 20_000

OPTIMALITIES = np.geomspace(0.25, 64, 49)
COSTS = np.arange(-20, 21) / 5
DOUBTS = (0.0, 0.25, 0.5)
_COST_PRIOR_STD = 1.5
_HALF_WEIGHT_SAMPLE_SIZE = 25
"""The participant count at which the sampling error equals a model error of 0.1."""


@dataclass(frozen=True)
class GenericsFit:
    """The model and the baselines, fitted to judgements.

    Attributes:
        ratings: The ratings to which the priors were fitted.
        judgements: The fitted data.
        predictions: Those of the model, of its plain variant (comparison class `all`, no cost, no
            doubt) and of the baselines, by name.
        low: The lower bound of each held-out item's 95% predictive interval.
        high: The upper bound.
        speaker: The most probable settings.
        intervals: The 95% credible intervals of optimality and cost.
        variants: The posterior probability of each pair of comparison class and doubt.
    """

    ratings: PrevalenceRatings
    judgements: GenericJudgements
    predictions: Mapping[str, ModelPredictions]
    low: FloatArray
    high: FloatArray
    speaker: SpeakerSettings
    intervals: Mapping[str, tuple[float, float]]
    variants: Mapping[tuple[str, float], float]

    def score(self, name: str = MODEL_NAME, held_out: bool = True) -> AgreementScore:
        """Score the model or a baseline by name; by default on held-out predictions."""
        predictions = self.predictions[name]
        values = predictions.held_out if held_out else predictions.fitted
        return AgreementScore.from_predictions(values, self.judgements.agreement)

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the input data."""
        return list_data_warnings(self.ratings, self.judgements.items)


def fit(priors: Any, items: Any, scale: Scale | None = None) -> GenericsFit:
    """Fit priors to ratings and the speaker to judgements, and compare with the baselines.

    Args:
        priors: Ratings, in any form that `read_ratings` accepts.
        items: As for `endorse`, with judgements in `agree`, or in `n_agree` and `n`.
        scale: The scale of numbers without a % sign, if a table is ambiguous.
    """
    ratings, table = read_ratings(priors, scale), load_table(items, "items")
    judgements = read_judgements(table, ratings, scale)
    if not MIN_ITEMS <= len(judgements.items) <= MAX_ITEMS:
        raise InputError(
            f"{table.source}: {len(judgements.items):,} distinct items. Expected {MIN_ITEMS} to "
            f"{MAX_ITEMS:,}, or predict with `endorse`, which needs no judgements."
        )
    return fit_judgements(ratings, judgements)


def fit_judgements(
    ratings: PrevalenceRatings, judgements: GenericJudgements, doubts: Sequence[float] = DOUBTS
) -> GenericsFit:
    """Run `fit` on parsed ratings and judgements."""
    items, truth = judgements.items, model.get_truth_probabilities("generic")
    expected_truth = {}
    for comparison in ratings.list_comparison_classes(items.property_ids):
        rated_truth = ratings.fit_priors(items.property_ids, comparison)[0].compute_expectation(
            truth
        )[items.groups]
        for doubt in doubts:
            expected_truth[comparison, doubt] = (1 - doubt) * rated_truth + doubt * truth.mean()

    # Spike-and-slab prior: half of the mass is at a cost of 0.
    cost_prior = softmax(-0.5 * (COSTS / _COST_PRIOR_STD) ** 2) / 2 + (COSTS == 0) / 2
    grid = _SpeakerGrid(
        judgements,
        ratings.get_truth_probabilities("generic"),
        np.stack(list(expected_truth.values())),
        COSTS,
        cost_prior,
    )
    model_predictions, standard_errors, posterior = grid.cross_validate()
    plain_grid = replace(
        grid, expected=expected_truth[ALL, 0.0][None], costs=np.zeros(1), cost_prior=np.ones(1)
    )

    variant_probabilities = posterior.sum(axis=(1, 2))
    (comparison, doubt), best_variant_posterior = (
        list(expected_truth)[variant_probabilities.argmax()],
        posterior[variant_probabilities.argmax()],
    )
    optimality, cost = np.unravel_index(
        best_variant_posterior.argmax(), best_variant_posterior.shape
    )
    speaker = SpeakerSettings(round(float(OPTIMALITIES[optimality]), 2), float(COSTS[cost]))
    margin = stdtrit(len(items) - 1, 0.975) * standard_errors
    return GenericsFit(
        ratings,
        judgements,
        {MODEL_NAME: model_predictions, PLAIN_MODEL_NAME: plain_grid.cross_validate()[0]}
        | fit_baselines(ratings, judgements),
        np.clip(model_predictions.held_out - margin, 0, 1),
        np.clip(model_predictions.held_out + margin, 0, 1),
        replace(speaker, comparison=comparison, doubt=doubt),
        {
            "optimality": _compute_credible_interval(
                OPTIMALITIES, best_variant_posterior.sum(axis=1)
            ),
            "cost": _compute_credible_interval(COSTS, best_variant_posterior.sum(axis=0)),
        },
        dict(zip(expected_truth, variant_probabilities.tolist(), strict=True)),
    )


@dataclass(frozen=True)
class _SpeakerGrid:
    """The candidate speakers: every variant with every optimality and cost.

    Observed agreement is modelled as the prediction plus Gaussian noise of unknown variance.
    Marginalising the variance gives a likelihood of (squared error) ** (-items / 2).
    """

    judgements: GenericJudgements
    truth: FloatArray
    expected: FloatArray
    costs: FloatArray
    cost_prior: FloatArray

    def cross_validate(self) -> tuple[ModelPredictions, FloatArray, FloatArray]:
        """Return the predictions, the held-out standard errors and the posterior."""
        observed, participant_counts = self.judgements.agreement, self.judgements.participant_counts
        item_count, weights = (
            len(observed),
            participant_counts / (participant_counts + _HALF_WEIGHT_SAMPLE_SIZE),
        )
        batches = list(generate_batches(item_count, 16))
        shape = len(self.expected), len(OPTIMALITIES), len(self.costs)
        log_prior = np.log(np.broadcast_to(self.cost_prior, shape)).ravel()

        def compute_errors(batch: slice, predicted: FloatArray) -> FloatArray:
            return weights[batch, None] * (predicted - observed[batch, None]) ** 2

        total_error = np.zeros(len(log_prior))
        for batch in track_progress(batches, "Fitting"):
            total_error += compute_errors(batch, self._predict_batch(batch)).sum(axis=0)
        posterior = softmax(log_prior - item_count / 2 * np.log(total_error + 1e-9))

        held_out, fitted, variance = np.empty((3, item_count))
        for batch in track_progress(batches, "Cross-validating"):
            predicted = self._predict_batch(batch)
            remaining_error = np.maximum(total_error - compute_errors(batch, predicted), 0)
            held_out_posterior = softmax(
                log_prior - (item_count - 1) / 2 * np.log(remaining_error + 1e-9), axis=1
            )
            held_out[batch], fitted[batch] = (
                (held_out_posterior * predicted).sum(axis=1),
                predicted @ posterior,
            )
            noise = remaining_error / (item_count - 1) / weights[batch, None]
            variance[batch] = (
                held_out_posterior * ((predicted - held_out[batch, None]) ** 2 + noise)
            ).sum(1)
        return ModelPredictions(held_out, fitted), np.sqrt(variance), posterior.reshape(shape)

    def _predict_batch(self, batch: slice) -> FloatArray:
        """Return the endorsements of a batch of items, with shape (items, candidates)."""
        cells = self.judgements.items.referents[batch].tocoo()
        referent_truth = self.truth[cells.col, None, None, None]
        expected = self.expected[:, batch].T[cells.row, :, None, None]
        endorsements = model.compute_choice_probability(
            referent_truth, expected, OPTIMALITIES[:, None], self.costs
        )
        rating_weights = cells.data / np.bincount(cells.row, cells.data)[cells.row]
        averaging_matrix = csr_array((rating_weights, (cells.row, np.arange(cells.nnz))))
        predicted: FloatArray = averaging_matrix @ endorsements.reshape(cells.nnz, -1)
        return predicted


def _compute_credible_interval(values: FloatArray, weights: FloatArray) -> tuple[float, float]:
    """Return the central 95% of a distribution on a grid, extended to the cells' edges."""
    edges = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    low, high = np.searchsorted(np.cumsum(weights) / weights.sum(), [0.025, 0.975])
    return round(float(edges[low]), 2), round(float(edges[high + 1]), 2)
