"""Human ratings of prevalence or frequency, from which priors and referents are estimated."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.tables import Table, read_table
from praxeme.generics.labels import LabelColumn, make_label_key
from praxeme.generics.model import FloatArray, IndexArray, Utterance, get_truth_probabilities
from praxeme.generics.priors import Prior, build_histograms, fit_priors
from praxeme.generics.scales import Measure, Scale, find_rating_column, read_scale_positions

ALL, HAVING, INFERRED = "all", "having", "inferred"
MAX_CLASSES = 20


@dataclass(frozen=True)
class PrevalenceRatings:
    """A table of ratings, with one row per rating.

    Attributes:
        source: The input's name, for error messages.
        measure: Whether the ratings are of prevalence or of frequency.
        kinds: The rated kind, which may be empty.
        properties: The rated property.
        classes: The kind's comparison class, which may be empty.
        values: The rating from 0 to 1, or NaN if it is missing.
        participation_rates: If frequencies are conditional on ever performing the action, the
            fraction of people who do; otherwise 1.
    """

    source: str
    measure: Measure
    kinds: LabelColumn
    properties: LabelColumn
    classes: LabelColumn
    values: FloatArray
    participation_rates: FloatArray

    def fit_priors(self, properties: IndexArray, comparison: str = ALL) -> tuple[Prior, FloatArray]:
        """Return each property's prior in a comparison class, and its effective rating count.

        Args:
            properties: Distinct property codes.
            comparison: `all` kinds, those `having` the property, or a class from the table.
        """
        groups = self._assign_groups(properties, comparison)
        is_included, property_count = groups >= 0, len(properties)
        rating_counts = np.bincount(groups[is_included], minlength=property_count).astype(
            np.float64
        )
        if not rating_counts.all():
            name = self.properties.names[properties[rating_counts.argmin()]]
            raise InputError(
                f"{self.source}: {name!r} has no ratings in the class {comparison!r}. Add one."
            )
        prior = fit_priors(
            build_histograms(groups[is_included], self.values[is_included], property_count)
        )
        if make_label_key(comparison) == HAVING:
            return prior.condition_on_having(), rating_counts * prior.share
        participation_rates = (
            np.bincount(groups[is_included], self.participation_rates[is_included], property_count)
            / rating_counts
        )
        return replace(prior, share=prior.share * participation_rates), rating_counts

    def list_comparison_classes(self, properties: IndexArray) -> list[str]:
        """List the comparison classes in which all `properties` have ratings."""

        def covers_properties(name: str) -> bool:
            groups = self._assign_groups(properties, name)
            return len(np.unique(groups[groups >= 0])) == len(properties)

        return [
            ALL,
            HAVING,
            *(name for name in self.classes.names if name and covers_properties(name)),
        ]

    def get_truth_probabilities(self, utterance: Utterance) -> FloatArray:
        """Return the probability that `utterance` is true for a rater in each bin.

        A prevalence of exactly 0 exceeds no threshold. A frequency of 0 only means that the action
        is rare within the stated period, so it keeps its bin's small probability.
        """
        return get_truth_probabilities(utterance) * (
            get_truth_probabilities("some") if self.measure == "prevalence" else 1
        )

    def _assign_groups(self, properties: IndexArray, comparison: str) -> IndexArray:
        """Return each rating's index in `properties`, or -1 if the rating is excluded."""
        group_indices = np.full(len(self.properties.names), -1)
        group_indices[properties] = np.arange(len(properties))
        is_included = ~np.isnan(self.values)
        if make_label_key(comparison) not in (ALL, HAVING):
            if make_label_key(comparison) not in self.classes.codes_by_key or not comparison:
                hint = format_suggestion(
                    comparison, filter(None, (ALL, HAVING, *self.classes.names))
                )
                raise InputError(f"{self.source}: no comparison class {comparison!r}. {hint}")
            is_included &= (
                self.classes.codes == self.classes.codes_by_key[make_label_key(comparison)]
            )
        return np.where(is_included, group_indices[self.properties.codes], -1)


def load_table(source: Any, name: str) -> Table:
    """Load a table with a `property` column from a path, data frame or mapping of columns."""
    if isinstance(source, str | PathLike):
        return read_table(Path(source), ["property"])
    return source if isinstance(source, Table) else Table.from_columns(source, name)


def read_optional_labels(table: Table, column: str) -> LabelColumn:
    """Read the names in `column`, or empty names if the table lacks it."""
    return LabelColumn.from_cells(table[column] if column in table else [""] * len(table))


def read_ratings(source: Any, scale: Scale | None = None) -> PrevalenceRatings:
    """Read ratings from a path, a data frame or a mapping of columns.

    Args:
        source: Has a `property` column and a rating column; `kind` and `class` are optional.
        scale: The scale of numbers without a % sign, if the table is ambiguous.
    """
    if isinstance(source, PrevalenceRatings):
        return source
    table = load_table(source, "priors")
    if (detected := find_rating_column(table)) is None:
        raise InputError(
            f"{table.source}: no column of ratings. Name it percent or proportion; for "
            "frequencies use per_year, or times and period."
        )
    measure, column = detected
    properties = LabelColumn.from_cells(table.filled("property"))
    kinds = (
        LabelColumn.from_cells(table.filled("kind"))
        if "kind" in table
        else read_optional_labels(table, "kind")
    )
    values = read_scale_positions(table, column, scale, properties.codes)
    participation_rates = (
        _read_participation_rates(table) if measure == "frequency" else np.ones(len(table))
    )
    return PrevalenceRatings(
        table.source, measure, kinds, properties, _read_classes(table), values, participation_rates
    )


def read_count_ratio(
    table: Table, numerator_column: str, denominator_column: str
) -> tuple[FloatArray, FloatArray]:
    """Return the ratio of two count columns, and the denominators."""
    numerators = table.numbers(numerator_column, low=0, require_integers=True)
    denominators = table.numbers(denominator_column, low=1, require_integers=True)
    if (numerators > denominators).any():
        message = f"more than {table.get_column_name(denominator_column)!r}. Correct one of them."
        raise table.create_cell_error(
            int((numerators > denominators).argmax()), numerator_column, message
        )
    return numerators / denominators, denominators


def _read_participation_rates(table: Table) -> FloatArray:
    if "n_people" in table:
        return read_count_ratio(table, "n_people", "out_of")[0]
    return np.ones(len(table))


def _read_classes(table: Table) -> LabelColumn:
    classes = read_optional_labels(table, "class")
    for code, name in enumerate(classes.names):
        if make_label_key(name) in (ALL, HAVING, INFERRED):
            message = f"{name!r} is the name of a built-in class. Rename it."
        elif code >= MAX_CLASSES:
            message = f"exceeds the limit of {MAX_CLASSES} classes. Merge classes."
        else:
            continue
        raise table.create_cell_error(int((classes.codes == code).argmax()), "class", message)
    return classes
