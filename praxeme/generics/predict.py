"""Endorsements and interpretations, with intervals, from tables of ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from praxeme.core.errors import InputError
from praxeme.generics import model
from praxeme.generics.items import GenericItems, read_items
from praxeme.generics.labels import make_label_key
from praxeme.generics.model import FloatArray, IndexArray, Utterance
from praxeme.generics.priors import Prior, fit_priors, generate_batches
from praxeme.generics.ratings import (
    ALL,
    HAVING,
    INFERRED,
    PrevalenceRatings,
    load_table,
    read_ratings,
)
from praxeme.generics.scales import Measure, Scale, convert_to_frequency

_Z_95 = 1.96


@dataclass(frozen=True)
class SpeakerSettings:
    """The parameters of the speaker model.

    Attributes:
        optimality: The softmax inverse temperature (α).
        cost: Log odds against speaking. A negative value is a bias towards agreement.
        comparison: `all` kinds, those `having` the property, or a class from the ratings.
        doubt: The probability that the listener has a uniform prior instead of the rated one.
    """

    optimality: float = model.DEFAULT_OPTIMALITY
    cost: float = 0.0
    comparison: str = ALL
    doubt: float = 0.0

    def __post_init__(self) -> None:
        for name, low, high in (("optimality", 0.01, 100), ("cost", -20, 20), ("doubt", 0, 1)):
            if not low <= getattr(self, name) <= high:
                raise InputError(f"Expected {low} <= {name} <= {high}; got {getattr(self, name)}.")


DEFAULT_SETTINGS: Mapping[Measure, SpeakerSettings] = {
    "prevalence": SpeakerSettings(),
    "frequency": SpeakerSettings(optimality=4.0, cost=-1.6, comparison=HAVING),
}
"""Tessler and Goodman's optimality for generics, and the best fit to their habituals."""


@dataclass(frozen=True)
class ItemPredictions:
    """One prediction per item.

    Attributes:
        kinds: The kind names, which may be empty.
        properties: The property names.
        values: The predictions.
        low: The lower bound of a 95% interval.
        high: The upper bound.
        speaker: The settings used.
        measure: Whether the ratings are of prevalence (0 to 1) or of frequency (times per year).
        notes: Warnings about the input data.
    """

    kinds: tuple[str, ...]
    properties: tuple[str, ...]
    values: FloatArray
    low: FloatArray
    high: FloatArray
    speaker: SpeakerSettings
    measure: Measure
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Endorsements(ItemPredictions):
    """Probabilities of agreement, with intervals for the sampling error of the ratings.

    Attributes:
        referent: The kind's prevalence or frequency.
        typical: The mean prevalence or frequency in the comparison class.
    """

    referent: FloatArray
    typical: FloatArray


@dataclass(frozen=True)
class Interpretations(ItemPredictions):
    """The listener's posterior means, with the central 95% of each posterior.

    Attributes:
        before: The prior mean.
        classes: The posterior probability of each comparison class, if it was inferred.
    """

    before: FloatArray
    classes: Mapping[str, FloatArray]


def endorse(
    priors: Any,
    items: Any,
    utterance: Utterance = "generic",
    scale: Scale | None = None,
    **settings: Any,
) -> Endorsements:
    """Predict endorsement: the speaker's choice probability, averaged over the kind's ratings.

    Args:
        priors: Ratings, in any form that `read_ratings` accepts.
        items: A path, data frame or mapping of columns with `kind` and `property`. A rating column
            there states the kind's prevalence directly.
        utterance: The utterance to endorse.
        scale: The scale of numbers without a % sign, if a table is ambiguous.
        **settings: Fields of `SpeakerSettings` that override the measure's defaults.
    """
    ratings = read_ratings(priors, scale)
    speaker = _resolve_settings(ratings, utterance, settings)
    if make_label_key(speaker.comparison) == INFERRED:
        raise InputError(
            "Only `interpret` accepts comparison='inferred'. Specify a class, or run `fit`."
        )
    generic_items = read_items(load_table(items, "items"), ratings, scale)
    prior, rating_counts = _fit_item_priors(
        ratings, generic_items, speaker.comparison, speaker.doubt
    )
    truth = model.get_truth_probabilities(utterance)
    moments = prior.compute_expectation(
        np.stack([truth, truth**2, model.get_bin_midpoints()], axis=1)
    )
    expected, mean_square, typical = moments[generic_items.groups].T
    prior_error = (
        _estimate_variance_of_mean(expected, mean_square, rating_counts[generic_items.groups])
        / expected**2
    )
    return Endorsements(
        generic_items.kinds,
        generic_items.properties,
        *_estimate_endorsement(
            generic_items,
            ratings.get_truth_probabilities(utterance),
            expected,
            prior_error,
            speaker,
        ),
        speaker,
        ratings.measure,
        list_data_warnings(ratings, generic_items),
        referent=convert_to_units(generic_items.means, ratings),
        typical=convert_to_units(typical, ratings),
    )


def interpret(
    priors: Any,
    items: Any = None,
    utterance: Utterance = "generic",
    scale: Scale | None = None,
    **settings: Any,
) -> Interpretations:
    """Predict the prevalence that a listener infers from a generalisation about a new kind.

    With `comparison="inferred"`, a pragmatic listener starts from the kind's ratings, if any, and
    infers the comparison class jointly with the prevalence.

    Args:
        priors: Ratings, in any form that `read_ratings` accepts.
        items: As for `endorse`, but kinds may be new or omitted. By default, every property.
        utterance: The observed utterance.
        scale: The scale of numbers without a % sign, if a table is ambiguous.
        **settings: Fields of `SpeakerSettings` that override the measure's defaults.
    """
    ratings = read_ratings(priors, scale)
    speaker = _resolve_settings(ratings, utterance, settings)
    table = load_table({"property": ratings.properties.names} if items is None else items, "items")
    generic_items = read_items(table, ratings, scale, allow_unrated_kinds=True)
    classes: dict[str, FloatArray] = {}
    if make_label_key(speaker.comparison) == INFERRED:
        summary, classes = _infer_comparison_classes(ratings, generic_items, speaker, utterance)
    else:
        prior, _ = _fit_item_priors(ratings, generic_items, speaker.comparison, speaker.doubt)
        beliefs = (
            prior[batch].mass() for batch in generate_batches(len(generic_items.property_ids))
        )
        summaries = [
            _summarize_beliefs(belief, model.listener(belief, utterance)) for belief in beliefs
        ]
        summary = np.concatenate(summaries)[generic_items.groups]
    values, low, high, before = convert_to_units(summary, ratings).T
    metadata = speaker, ratings.measure, list_data_warnings(ratings, generic_items)
    return Interpretations(
        generic_items.kinds, generic_items.properties, values, low, high, *metadata, before, classes
    )


def list_data_warnings(ratings: PrevalenceRatings, items: GenericItems) -> tuple[str, ...]:
    """List warnings about ratings that are missing, possibly on another scale, or too few."""
    warnings = []
    is_present = ~np.isnan(ratings.values)
    if not is_present.all():
        warnings.append(f"Empty ratings left out: {(~is_present).sum()}.")
    is_below_one_percent = (ratings.values > 0) & (ratings.values < 0.01)
    if ratings.measure == "prevalence" and is_below_one_percent.any():
        warnings.append(f"Ratings read as under 1%: {is_below_one_percent.sum()}.")
    counts = np.bincount(ratings.properties.codes, is_present)
    if len(single_rating_ids := items.property_ids[counts[items.property_ids] == 1]):
        names = ", ".join(repr(ratings.properties.names[code]) for code in single_rating_ids[:5])
        warnings.append(
            f"The prior is broad, from a single rating, for {names}"
            f"{', ...' * (len(single_rating_ids) > 5)}. "
            "Add ratings of other kinds."
        )
    return tuple(warnings)


def _resolve_settings(
    ratings: PrevalenceRatings, utterance: Utterance, settings: Mapping[str, Any]
) -> SpeakerSettings:
    if ratings.measure == "frequency" and utterance in ("most", "all"):
        raise InputError(
            f"{ratings.source}: utterance={utterance!r} is undefined for frequency ratings. "
            "Choose generic, soft or some."
        )
    return replace(DEFAULT_SETTINGS[ratings.measure], **settings)


def _fit_item_priors(
    ratings: PrevalenceRatings, items: GenericItems, comparison: str, doubt: float
) -> tuple[Prior, FloatArray]:
    prior, rating_counts = ratings.fit_priors(items.property_ids, comparison)
    return replace(prior, doubt=doubt), rating_counts


def _estimate_endorsement(
    items: GenericItems,
    truth: FloatArray,
    expected: FloatArray,
    prior_error: FloatArray,
    speaker: SpeakerSettings,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the mean endorsement over each item's ratings, and a delta-method interval.

    `prior_error` is the sampling variance of the logarithm of `expected`.
    """
    cells, rating_counts = items.referents.tocoo(), items.rating_counts
    endorsements = model.compute_choice_probability(
        truth[cells.col], expected[cells.row], speaker.optimality, speaker.cost
    )
    mean, mean_square = (
        np.bincount(cells.row, cells.data * endorsements**k) / rating_counts for k in (1, 2)
    )
    variance = np.where(
        items.is_stated, 0, _estimate_variance_of_mean(mean, mean_square, rating_counts)
    )
    variance += (speaker.optimality * (mean - mean_square)) ** 2 * prior_error
    centre = np.where(items.is_stated, mean, (rating_counts * mean + 0.5) / (rating_counts + 1))
    # Wilson's interval, for the binomial sample size with the same variance.
    adjustment = _Z_95**2 * variance / np.maximum(centre * (1 - centre), 1e-12)
    half_width = np.sqrt(adjustment * np.maximum(mean * (1 - mean), 0) + adjustment**2 / 4)
    low, high = ((mean + adjustment / 2 + sign * half_width) / (1 + adjustment) for sign in (-1, 1))
    return mean, np.clip(low, 0, mean), np.clip(high, mean, 1)


def _estimate_variance_of_mean(
    mean: FloatArray, mean_square: FloatArray, sample_size: FloatArray
) -> FloatArray:
    """Add one uniform pseudo-rating, so that a few identical ratings have non-zero variance."""
    squared_deviations = (
        sample_size * np.maximum(mean_square - mean**2, 0) + 1 / 12 + (mean - 0.5) ** 2
    )
    return squared_deviations / (sample_size + 1) ** 2


def _infer_comparison_classes(
    ratings: PrevalenceRatings, items: GenericItems, speaker: SpeakerSettings, utterance: Utterance
) -> tuple[FloatArray, dict[str, FloatArray]]:
    names = ratings.list_comparison_classes(items.property_ids)
    priors = [_fit_item_priors(ratings, items, name, speaker.doubt)[0] for name in names]
    kind_priors, has_ratings = fit_priors(items.referents), items.rating_counts > 0
    summaries, class_probabilities = [], []
    for batch in generate_batches(len(items), 512):
        classes = np.stack(
            [_compute_item_masses(prior, items.groups[batch]) for prior in priors], axis=1
        )
        belief = np.where(
            has_ratings[batch, None], kind_priors[batch].mass(), classes[:, names.index(ALL)]
        )
        joint = model.pragmatic_listener(
            belief, classes, speaker.optimality, speaker.cost, utterance
        )
        summaries.append(_summarize_beliefs(belief, joint.sum(axis=1)))
        class_probabilities.append(joint.sum(axis=2))
    return np.concatenate(summaries), dict(
        zip(names, np.concatenate(class_probabilities).T, strict=True)
    )


def _compute_item_masses(prior: Prior, groups: IndexArray) -> FloatArray:
    distinct, inverse = np.unique(groups, return_inverse=True)
    return prior[distinct].mass()[inverse]


def _summarize_beliefs(prior: FloatArray, posterior: FloatArray) -> FloatArray:
    midpoints = model.get_bin_midpoints()
    return np.stack(
        [posterior @ midpoints, *model.compute_central_interval(posterior), prior @ midpoints],
        axis=1,
    )


def convert_to_units(positions: FloatArray, ratings: PrevalenceRatings) -> FloatArray:
    """Convert scale positions to prevalences from 0 to 1, or to times per year."""
    return convert_to_frequency(positions) if ratings.measure == "frequency" else positions
