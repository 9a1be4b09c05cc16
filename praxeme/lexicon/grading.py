"""Model selection between sharp bounds and graded prototypes for numeric features.

The search finds senses with sharp bounds, but many categories, such as colours, are graded. So the
bounds are also replaced by prototypes. These are estimated from each sense's examples, with a scale
matrix shrunk toward a shared one, and then fine-tuned on the likelihood of words given examples.
The model with the greater estimated evidence is selected.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import floor, log10

import numpy as np

from praxeme.lexicon.examples import Examples, FloatArray, IntArray
from praxeme.lexicon.matching import MISMATCH_FACTOR
from praxeme.lexicon.posterior import Hypothesis, LexiconPosterior, TrainingSet
from praxeme.lexicon.prototypes import DEGREES_OF_FREEDOM, compute_log_kernel
from praxeme.lexicon.senses import Prototype, round_significant
from praxeme.lexicon.space import ConditionSpace

GRADED_SLIP_RATE = 0.01
"""The slip rate of a graded lexicon, whose heavy tails absorb most outliers."""
SCALE_PRIOR_COUNT = 20.0
"""The weight of the shared scale matrix in each sense's estimate, as a number of examples."""
BOUND_COST = 4.0
"""The Occam penalty of one sharp bound, in nats."""
TUNING_PRECISIONS = (3.0, 2.0, 40.0)
"""The prior precisions of changes to a whitened centre, a log weight and a whitening matrix."""
FOLD_COUNT = 5
MAX_GRADED_FEATURES = 64
_MAX_CELL_COUNT = 4_000_000
"""The maximum of senses times examples times features. Above it, bounds stay sharp."""


@dataclass(frozen=True)
class GradedFit:
    """Senses whose graded features have prototypes instead of bounds."""

    senses: list[Hypothesis]
    prototypes: list[Prototype]
    counts: list[int]
    log_evidence: float


def fit_graded_senses(posterior: LexiconPosterior, examples: Examples) -> GradedFit | None:
    """Return the graded form of the senses in `posterior`, if it has the greater evidence."""
    data, space = posterior.data, posterior.data.space
    bound_counts = posterior.sum_statistics()[1, :, 0] * ~space.is_categorical[:, 0]
    gradable_names = list_gradable_features(space, examples)
    bounded_names = [
        name for name in space.list_features(bound_counts > 0) if name in gradable_names
    ]
    bounded_names = bounded_names[:MAX_GRADED_FEATURES]
    if not bounded_names or (data.labels == data.word_count).any():
        return None
    informative_names = [
        name
        for name in gradable_names
        if _compute_f_ratio(np.asarray(examples[name]), data.labels) > 3
    ]
    extended_names = tuple(dict.fromkeys(bounded_names + informative_names))[:MAX_GRADED_FEATURES]
    fits = [
        _fit_prototypes(data, senses, members, examples, names)
        for names in dict.fromkeys([tuple(bounded_names), extended_names])
        for senses, members in _generate_groupings(posterior, names)
        if len(senses) * len(data) * len(names) <= _MAX_CELL_COUNT
    ]
    best_fit = max(fits, key=lambda fit: fit.log_evidence, default=None)
    removed_count = sum(
        bound_counts[index]
        for index, axis in enumerate(space.axes)
        if axis.feature in bounded_names
    )
    sharp_log_evidence = np.log(posterior.compute_likelihoods()).sum() - BOUND_COST * removed_count
    return best_fit if best_fit and best_fit.log_evidence > sharp_log_evidence else None


def list_gradable_features(space: ConditionSpace, examples: Examples) -> list[str]:
    """List the numeric features with more than five values, whose squares do not overflow."""
    return [
        axis.feature
        for axis in space.axes
        if axis.kind == "above"
        and axis.size > 5
        and 1e-40 < np.nanmax(abs(values := np.asarray(examples[axis.feature])), initial=0) < 1e40
        and np.nanstd(values) > 0
    ]


def estimate_prototypes(
    examples: Examples, names: Sequence[str], members: Sequence[IntArray]
) -> list[Prototype]:
    """Estimate a prototype over the features `names` for each array of rows in `members`."""
    moments = _GroupMoments(_stack_columns(examples, names), members)
    return moments.build_prototypes(names, moments.centres, moments.whiteners)


class _GroupMoments:
    """Each group's centre and whitening matrix, on standardized features."""

    def __init__(self, numbers: FloatArray, members: Sequence[IntArray]) -> None:
        self._mean, self._std = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0)
        self.is_observed = ~np.isnan(numbers)
        self.points = np.nan_to_num((numbers - self._mean) / self._std)
        counts = np.array([max(1, len(rows)) for rows in members])[:, None, None]
        centres, scatters = [], []
        for rows in members:
            sums, observed = self.points[rows].sum(axis=0), self.is_observed[rows].sum(axis=0)
            offsets = (self.points[rows] - sums / observed.clip(min=1)) * self.is_observed[rows]
            centres.append(sums / (observed + 0.5))
            scatters.append(offsets.T @ offsets)
        isotropic_scatter = SCALE_PRIOR_COUNT * np.eye(numbers.shape[1]) / 4
        pooled_scale = (sum(scatters) + isotropic_scatter) / (
            (counts - 1).sum() + SCALE_PRIOR_COUNT
        )
        scales = (np.array(scatters) + SCALE_PRIOR_COUNT * pooled_scale) / (
            counts - 1 + SCALE_PRIOR_COUNT
        )
        self.centres = np.array(centres)
        self.whiteners = np.linalg.inv(np.linalg.cholesky(scales * (1 + 1 / (counts + 0.5))))

    def build_prototypes(
        self, names: Sequence[str], centres: FloatArray, whiteners: FloatArray
    ) -> list[Prototype]:
        """Convert `centres` and `whiteners` back to the features' original units."""
        scales = np.linalg.inv(whiteners.mT @ whiteners) * np.outer(self._std, self._std)
        digits = [5 - floor(log10(std)) for std in self._std]
        return [
            Prototype(
                centre=dict(zip(names, map(round, centre.tolist(), digits), strict=True)),
                scale=tuple(tuple(map(round_significant, row)) for row in (scale + scale.T) / 2),
            )
            for centre, scale in zip(centres * self._std + self._mean, scales, strict=True)
        ]


class _TuningObjective:
    """The log posterior of changes to prototypes, parameterized to have a standard normal prior."""

    def __init__(
        self, moments: _GroupMoments, log_weights: FloatArray, targets: FloatArray, word_count: int
    ) -> None:
        log_determinants = np.linalg.slogdet(moments.whiteners)[1][:, None]
        self._log_weights = log_weights + log_determinants * moments.is_observed.mean(axis=1)
        self._targets, self._slip_probability = targets, GRADED_SLIP_RATE / word_count
        self._sense_count, self._dimension = moments.centres.shape
        offsets = (moments.points - moments.centres[:, None]) * moments.is_observed
        self._whitened_offsets = offsets @ moments.whiteners.mT
        self.parameter_count = self._sense_count * (self._dimension + 1 + self._dimension**2)

    def unpack_parameters(self, vector: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the shifts of the whitened centres, the log weight biases, and the transforms."""
        dimension = self._dimension
        parts = np.split(vector.reshape(self._sense_count, -1), [dimension, dimension + 1], axis=1)
        shifts, biases, deltas = _scale_by_precision(parts)
        return shifts, biases, np.eye(dimension) + deltas.reshape(-1, dimension, dimension)

    def compute_initial_likelihoods(self) -> FloatArray:
        """Return the probability of each example's label before tuning."""
        return self._predict_labels(self._whitened_offsets, 0)[3]

    def compute_loss(self, vector: FloatArray) -> tuple[float, FloatArray]:
        """Return the negative log posterior of the parameter `vector`, and its gradient."""
        shifts, biases, transforms = self.unpack_parameters(vector)
        offsets = self._whitened_offsets - shifts[:, None]
        points = offsets @ transforms.mT
        distances, probabilities, label_probabilities, likelihoods = self._predict_labels(
            points, biases
        )
        score_gradients = (
            (1 - GRADED_SLIP_RATE)
            * probabilities
            * (self._targets - label_probabilities)
            / likelihoods
        )
        factors = -score_gradients * (DEGREES_OF_FREEDOM + self._dimension)
        point_gradients = points * (factors / (DEGREES_OF_FREEDOM + distances))[:, :, None]
        gradients = (
            -(point_gradients.sum(axis=1, keepdims=True) @ transforms)[:, 0],
            score_gradients.sum(axis=1, keepdims=True),
            (point_gradients.mT @ offsets).reshape(self._sense_count, -1),
        )
        gradient = np.hstack(_scale_by_precision(gradients)).ravel()
        return float(vector @ vector / 2 - np.log(likelihoods).sum()), vector - gradient

    def _predict_labels(
        self, offsets: FloatArray, biases: FloatArray | float
    ) -> tuple[FloatArray, ...]:
        distances = np.einsum("snd,snd->sn", offsets, offsets)
        scores = self._log_weights + biases + compute_log_kernel(distances, self._dimension)
        probabilities = np.exp(scores - scores.max(axis=0))
        probabilities /= probabilities.sum(axis=0)
        label_probabilities = (probabilities * self._targets).sum(axis=0)
        likelihoods = (1 - GRADED_SLIP_RATE) * label_probabilities + self._slip_probability
        return distances, probabilities, label_probabilities, likelihoods


def _scale_by_precision(parts: Sequence[FloatArray]) -> list[FloatArray]:
    return [part / p**0.5 for part, p in zip(parts, TUNING_PRECISIONS, strict=True)]


def _fit_prototypes(
    data: TrainingSet,
    senses: Sequence[Hypothesis],
    members: Sequence[IntArray],
    examples: Examples,
    names: Sequence[str],
) -> GradedFit:
    from scipy.optimize import minimize

    numbers = _stack_columns(examples, names)
    counts = np.array([max(1, len(rows)) for rows in members])
    weights = counts / [max(1, len(sense.rows)) for sense in senses]
    log_weights = np.log(weights[:, None] * MISMATCH_FACTOR).repeat(len(numbers), axis=1)
    for sense_log_weights, sense in zip(log_weights, senses, strict=True):
        sense_log_weights[sense.rows] -= np.log(MISMATCH_FACTOR)
    targets = (data.labels == np.array([sense.word for sense in senses])[:, None]) * 1.0
    held_out_log_likelihood = 0.0
    for fold in range(FOLD_COUNT):
        moments = _GroupMoments(numbers, [rows[rows % FOLD_COUNT != fold] for rows in members])
        objective = _TuningObjective(moments, log_weights, targets, data.word_count)
        likelihoods = objective.compute_initial_likelihoods()
        held_out_log_likelihood += np.log(likelihoods[fold::FOLD_COUNT]).sum()
    moments = _GroupMoments(numbers, members)
    objective = _TuningObjective(moments, log_weights, targets, data.word_count)
    initial_vector = np.zeros(objective.parameter_count)
    result = minimize(
        objective.compute_loss, initial_vector, jac=True, method="L-BFGS-B", options={"maxiter": 30}
    )
    shifts, biases, transforms = objective.unpack_parameters(result.x)
    centres = moments.centres + np.linalg.solve(moments.whiteners, shifts[:, :, None])[:, :, 0]
    # The objective omits each transform's determinant, so the weight must cancel it.
    weights *= np.exp(biases[:, 0] - np.linalg.slogdet(transforms)[1])
    # Both estimates of the evidence are biased low: cross-validation ignores the tuning, and the
    # BIC-like penalty applies to every parameter even where the senses are well separated.
    penalized_score = -result.fun - (len(names) + 1) / 2 * np.log1p(counts / 3).sum()
    log_evidence = max(held_out_log_likelihood, penalized_score)
    return GradedFit(
        [replace(sense, weight=float(w)) for sense, w in zip(senses, weights, strict=True)],
        moments.build_prototypes(names, centres, transforms @ moments.whiteners),
        counts.tolist(),
        log_evidence - BOUND_COST * (len(senses) - data.word_count),
    )


def _generate_groupings(
    posterior: LexiconPosterior, names: Sequence[str]
) -> Iterator[tuple[list[Hypothesis], list[IntArray]]]:
    """Yield the senses without their bounds on `names`, and the member rows of each.

    The first grouping merges senses that become identical. The second keeps them separate.
    """
    data = posterior.data
    is_unbounded = np.zeros(data.space.width, bool)
    for axis in data.space.axes:
        is_unbounded[axis.full_slice] = axis.feature in names
    separate = [data.create_hypothesis(s.word, s.box | is_unbounded) for s in posterior.senses]
    merged = list({(sense.word, sense.box.tobytes()): sense for sense in separate}.values())
    yield merged, [sense.positive_rows for sense in merged]
    if len(merged) < len(separate):
        yield separate, [sense.positive_rows for sense in posterior.senses]


def _stack_columns(examples: Examples, names: Sequence[str]) -> FloatArray:
    return np.column_stack([np.asarray(examples[name]) for name in names])


def _compute_f_ratio(numbers: FloatArray, labels: IntArray) -> float:
    """Return the ratio of the variance of `numbers` between labels to that within labels."""
    is_observed = ~np.isnan(numbers)
    values, groups = numbers[is_observed], np.unique(labels[is_observed], return_inverse=True)[1]
    means = np.bincount(groups, values) / np.bincount(groups)
    between_variance = np.square(means[groups] - values.mean()).sum() / max(1, len(means) - 1)
    within_variance = np.square(values - means[groups]).sum() / max(1, len(values) - len(means))
    return float(between_variance / (within_variance + 1e-9 * between_variance + 1e-300))
