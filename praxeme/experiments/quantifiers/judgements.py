"""Human choices or ratings of quantifiers, and the evaluation of a scale against them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from praxeme.experiments.quantifiers.study import Results
from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import Axis, Floats, Scale, compute_scale_position

_FOLD_COUNT = 5


@dataclass(frozen=True)
class QuantifierJudgements:
    """Judgements as parallel arrays, with one entry per judgement.

    Attributes:
        axis: Whether the quantities are proportions or counts.
        forms: The distinct words.
        quantities: The quantity that was judged.
        word_indices: The index in `forms` of the word that was chosen or rated.
        values: The number of times that it was chosen or, if `is_rated`, its rating in [0, 1].
    """

    axis: Axis
    forms: tuple[str, ...]
    quantities: Floats
    word_indices: Indices
    values: Floats
    is_rated: bool = False

    def select_rows(self, mask: NDArray[np.bool_]) -> "QuantifierJudgements":
        """Return the judgements where `mask` is true."""
        return replace(
            self,
            quantities=self.quantities[mask],
            word_indices=self.word_indices[mask],
            values=self.values[mask],
        )

    def fit_scale(self) -> Scale:
        """Return the scale that best fits the judgements."""
        from praxeme.quantifiers.fitting import fit_choices, fit_ratings

        fit = fit_ratings if self.is_rated else fit_choices
        return fit(self.axis, self.forms, self.quantities, self.word_indices, self.values)

    def predict_curves(self, scale: Scale, quantities: Floats) -> Floats:
        """Return the ratings or choice probabilities of `scale`, shaped (quantities, words)."""
        predict = scale.compute_ratings if self.is_rated else scale.compute_choice_probabilities
        return predict(quantities, 1)

    def predict_rows(self, scale: Scale) -> Floats:
        """Return the prediction of `scale` for each judgement's word and quantity."""
        levels, level_indices = np.unique(self.quantities, return_inverse=True)
        return self.predict_curves(scale, levels)[level_indices, self.word_indices]

    def compute_means(self, groups: Indices, values: Floats | None = None) -> Floats:
        """Return the mean rating or choice fraction by group and word, with NaN for empty cells."""
        sums, counts = np.zeros((2, groups.max() + 1, len(self.forms)))
        np.add.at(sums, (groups, self.word_indices), self.values if values is None else values)
        np.add.at(counts, (groups, self.word_indices), 1)
        totals = counts if self.is_rated else sums.sum(axis=1, keepdims=True)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan))

    def bin_quantities(self, max_bin_count: int = 25) -> tuple[Indices, Floats]:
        """Return each judgement's bin index, and each bin's mean quantity.

        If there are at most `max_bin_count` distinct quantities, each is its own bin.
        """
        keys = self.quantities
        if len(np.unique(keys)) > max_bin_count:
            positions = compute_scale_position(self.axis, keys) if self.axis == "count" else keys
            keys = max_bin_count * (positions - positions.min()) / np.ptp(positions)
            keys = keys.astype(int).clip(max=max_bin_count - 1)
        bins = np.unique(keys, return_inverse=True)[1]
        return bins, np.bincount(bins, self.quantities) / np.bincount(bins)


def build_panel_data(
    judgements: QuantifierJudgements, quantities: Floats, observed: Floats, predicted: Floats
) -> Results:
    """Return the `observed` and `predicted` curve of each word, in the form that reports plot."""

    def serialize_curves(curves: Floats) -> list[list[float | None]]:
        return [[None if np.isnan(x) else round(x, 4) for x in row] for row in curves.T.tolist()]

    return {
        "of": judgements.axis,
        "rated": judgements.is_rated,
        "words": judgements.forms,
        "quantities": quantities.tolist(),
        "people": serialize_curves(observed),
        "model": serialize_curves(predicted),
    }


def compute_correlation(first: Floats, second: Floats) -> float | None:
    """Return Pearson's r over the cells where neither is NaN, or None if either is constant."""
    mask = ~np.isnan(first + second)
    if mask.sum() < 2 or not np.ptp(first[mask]) or not np.ptp(second[mask]):
        return None
    return float(np.corrcoef(first[mask], second[mask])[0, 1])


def sort_words(judgements: QuantifierJudgements) -> QuantifierJudgements:
    """Return `judgements` with the words sorted by their weighted mean quantity."""
    indices, word_count = judgements.word_indices, len(judgements.forms)
    weights = judgements.values + 1e-9
    sums = np.bincount(indices, weights * judgements.quantities, word_count)
    order = np.argsort(sums / np.bincount(indices, weights, word_count).clip(1e-9))
    forms = tuple(judgements.forms[index] for index in order)
    return replace(judgements, forms=forms, word_indices=np.argsort(order)[indices])


def cross_validate(
    judgements: QuantifierJudgements, participants: Indices, rng: np.random.Generator
) -> Results:
    """Return the error on held-out `participants`, and that of a baseline without the quantity."""
    from praxeme.quantifiers.fitting import LAPSE_RATE

    participants = np.unique(participants, return_inverse=True)[1]
    folds = rng.permutation(participants.max() + 1)[participants] % _FOLD_COUNT
    if not folds.any():
        folds = rng.permutation(len(folds)) % _FOLD_COUNT
    predictions, baseline = np.zeros((2, len(folds)))
    for fold in np.unique(folds):
        train, test = judgements.select_rows(folds != fold), judgements.select_rows(folds == fold)
        predictions[folds == fold] = test.predict_rows(train.fit_scale())
        word_means = train.compute_means(np.zeros_like(train.word_indices))[0]
        baseline[folds == fold] = np.nan_to_num(word_means, nan=0.5)[test.word_indices]

    def compute_error(predicted: Floats) -> float:
        if judgements.is_rated:
            return float(np.sqrt(np.mean(np.square(predicted - judgements.values))))
        probabilities = (1 - LAPSE_RATE) * predicted + LAPSE_RATE / len(judgements.forms)
        return float(np.average(-np.log(probabilities), weights=judgements.values))

    metric = "rmse" if judgements.is_rated else "log_loss"
    return {
        f"held_out_{metric}": compute_error(predictions),
        f"baseline_{metric}": compute_error(baseline),
    }
