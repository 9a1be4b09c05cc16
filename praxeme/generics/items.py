"""The generalisations to evaluate, with their kinds' ratings and human judgements."""

from dataclasses import dataclass

import numpy as np

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.tables import Table
from praxeme.core.text import normalize_text
from praxeme.generics.labels import LabelColumn
from praxeme.generics.model import FloatArray, IndexArray
from praxeme.generics.priors import Histograms, build_histograms
from praxeme.generics.ratings import PrevalenceRatings, read_count_ratio, read_optional_labels
from praxeme.generics.scales import (
    Scale,
    find_percent_signs,
    find_rating_column,
    read_scale_positions,
)

_VOTES = dict.fromkeys(("yes", "y", "true", "agree"), "1") | dict.fromkeys(
    ("no", "n", "false", "disagree"), "0"
)


@dataclass(frozen=True)
class GenericItems:
    """Generalisations, one per array element.

    Attributes:
        kinds: The kind names.
        properties: The property names.
        property_ids: The distinct properties, as codes in the ratings.
        groups: The index of each item's property in `property_ids`.
        referents: The histogram of ratings of each kind's prevalence.
        means: The mean of those ratings, from 0 to 1.
        is_stated: Whether the item table states the prevalence directly.
    """

    kinds: tuple[str, ...]
    properties: tuple[str, ...]
    property_ids: IndexArray
    groups: IndexArray
    referents: Histograms
    means: FloatArray
    is_stated: np.ndarray

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def rating_counts(self) -> FloatArray:
        """The number of ratings of each kind's prevalence."""
        rating_counts: FloatArray = self.referents.sum(axis=1)
        return rating_counts

    def select_rows(self, rows: IndexArray) -> "GenericItems":
        """Return the items at `rows`."""
        used_groups, groups = np.unique(self.groups[rows], return_inverse=True)
        kinds, properties = (tuple(x[row] for row in rows) for x in (self.kinds, self.properties))
        item_fields = self.referents[rows], self.means[rows], self.is_stated[rows]
        return GenericItems(kinds, properties, self.property_ids[used_groups], groups, *item_fields)


@dataclass(frozen=True)
class GenericJudgements:
    """Human judgements of each item.

    Attributes:
        items: The distinct items.
        agreement: The fraction of participants who agreed.
        participant_counts: The number of participants per item.
        cue_validity: P(kind | property), if the table has it.
    """

    items: GenericItems
    agreement: FloatArray
    participant_counts: FloatArray
    cue_validity: FloatArray | None = None


def read_items(
    table: Table,
    ratings: PrevalenceRatings,
    scale: Scale | None = None,
    *,
    referents: PrevalenceRatings | None = None,
    allow_unrated_kinds: bool = False,
) -> GenericItems:
    """Read one item per row. Its prevalence is stated in the row or looked up by kind.

    Args:
        table: Has the column `property`, and `kind` or a prevalence.
        ratings: The ratings to which priors are fitted.
        scale: The scale of numbers without a % sign, if the table is ambiguous.
        referents: Ratings of the kinds themselves, if separate from `ratings`.
        allow_unrated_kinds: Whether to allow kinds without ratings.
    """
    kinds, properties = (
        read_optional_labels(table, "kind"),
        LabelColumn.from_cells(table.filled("property")),
    )
    property_codes = properties.map_codes(ratings.properties)
    if (property_codes < 0).any():
        row = int(property_codes.argmin())
        name = table["property"][row][:200]
        hint = format_suggestion(name, ratings.properties.names[:5000])
        raise table.create_cell_error(
            row, "property", f"{name!r} is not rated in {ratings.source}. {hint}"
        )
    property_ids, groups = np.unique(property_codes, return_inverse=True)

    referents = referents or ratings
    if referents.measure != ratings.measure:
        raise _create_measure_mismatch_error(referents.source, ratings)
    stated_values = _read_stated_values(table, ratings, scale, properties.codes)
    is_stated = ~np.isnan(stated_values)
    histograms, sums = _collect_referent_ratings(kinds, properties, stated_values, referents)
    rating_counts = histograms.sum(axis=1)
    if not allow_unrated_kinds and not rating_counts.all():
        raise _create_unrated_kind_error(table, int(rating_counts.argmin()), properties, referents)
    rows = np.arange(len(table))
    names = kinds.get_names(rows), properties.get_names(rows)
    return GenericItems(
        *names, property_ids, groups, histograms, sums / np.maximum(rating_counts, 1), is_stated
    )


def read_judgements(
    table: Table,
    ratings: PrevalenceRatings,
    scale: Scale | None = None,
    referents: PrevalenceRatings | None = None,
) -> GenericJudgements:
    """Read judgements, per participant in `agree` or as counts in `n_agree` and `n`."""
    agreement, participant_counts = _read_agreement(table)
    items = read_items(table, ratings, scale, referents=referents)
    # Rows about one item are pooled, so that cross-validation holds them out together.
    item_keys = LabelColumn.from_cells(items.kinds).codes * len(items.property_ids) + items.groups
    values = np.unique(np.where(items.is_stated, items.means, -1), return_inverse=True)[1]
    item_keys = np.unique(item_keys, return_inverse=True)[1] * len(table) + values
    _, first_rows, item_indices = np.unique(item_keys, return_index=True, return_inverse=True)
    order, total_counts = (
        np.argsort(first_rows),
        np.bincount(item_indices, participant_counts).astype(np.float64),
    )

    def pool_column(column: FloatArray) -> FloatArray:
        return (np.bincount(item_indices, column * participant_counts) / total_counts)[
            order
        ].astype(np.float64)

    cue_validity = (
        pool_column(table.numbers("cue_validity", 0, 1)) if "cue_validity" in table else None
    )
    return GenericJudgements(
        items.select_rows(first_rows[order]),
        pool_column(agreement),
        total_counts[order],
        cue_validity,
    )


def _read_agreement(table: Table) -> tuple[FloatArray, FloatArray]:
    if "n_agree" in table:
        return read_count_ratio(table, "n_agree", "n")
    if "agree" not in table:
        raise InputError(
            f"{table.source}: no judgements. Add a column agree (1 or 0 for each person, or the "
            "fraction who agreed), or the columns n_agree and n."
        )
    cells = table["agree"]
    numeric_cells = {cell: _VOTES.get(normalize_text(cell), cell) for cell in set(cells)}
    votes = Table(
        table.source,
        (table.get_column_name("agree"),),
        ([numeric_cells[c] for c in cells],),
        table.row_numbers,
    )
    participant_counts = (
        table.numbers("n", low=1, require_integers=True) if "n" in table else np.ones(len(table))
    )
    has_percent_sign = find_percent_signs(votes["agree"])
    fractions = votes.numbers("agree", 0, 100, unit="%") / np.where(has_percent_sign, 100, 1)
    if (fractions > 1).any():
        message = (
            "above 1. Expected 1 or 0, a fraction from 0 to 1, or a percentage with its % sign."
        )
        raise votes.create_cell_error(int((fractions > 1).argmax()), "agree", message)
    return fractions, participant_counts


def _read_stated_values(
    table: Table, ratings: PrevalenceRatings, scale: Scale | None, groups: IndexArray
) -> FloatArray:
    if (detected := find_rating_column(table)) is None:
        return np.full(len(table), np.nan)
    if detected[0] != ratings.measure:
        raise _create_measure_mismatch_error(table.source, ratings)
    return read_scale_positions(table, detected[1], scale, groups)


def _collect_referent_ratings(
    kinds: LabelColumn,
    properties: LabelColumn,
    stated_values: FloatArray,
    ratings: PrevalenceRatings,
) -> tuple[Histograms, FloatArray]:
    """Return the histogram and the sum of each item's ratings, or of its stated value."""
    property_count = len(ratings.properties.names)
    kind, property_code = kinds.map_codes(ratings.kinds), properties.map_codes(ratings.properties)
    is_usable = ~np.isnan(ratings.values) & (
        ratings.kinds.codes != ratings.kinds.codes_by_key.get("", -1)
    )
    pairs, group = np.unique(
        (ratings.kinds.codes * property_count + ratings.properties.codes)[is_usable],
        return_inverse=True,
    )
    # Group order: the rated pairs, then one empty group, then one group per stated value.
    pair_codes = np.where(
        (kind < 0) | (property_code < 0), -1, kind * property_count + property_code
    )
    group_indices = np.where(
        np.isin(pair_codes, pairs), np.searchsorted(pairs, pair_codes), len(pairs)
    )
    stated_rows = np.flatnonzero(~np.isnan(stated_values))
    group_indices[stated_rows] = len(pairs) + 1 + np.arange(len(stated_rows))
    group = np.concatenate([group, group_indices[stated_rows]])
    values = np.concatenate([ratings.values[is_usable], stated_values[stated_rows]])
    group_count = len(pairs) + 1 + len(stated_rows)
    sums = np.bincount(group, values, group_count).astype(np.float64)
    return build_histograms(group, values, group_count)[group_indices], sums[group_indices]


def _create_unrated_kind_error(
    table: Table, row: int, properties: LabelColumn, ratings: PrevalenceRatings
) -> InputError:
    column = "percent" if ratings.measure == "prevalence" else "per_year"
    instruction = f"Add a rating to that table, or a column {column} to this one."
    if "kind" not in table or ratings.kinds.names == ("",):
        message = f"no kind to look up in {ratings.source}. Add a column kind to both tables, or "
        return table.create_cell_error(row, "property", f"{message}a column {column} to this one.")
    kind, name = table["kind"][row][:200], table["property"][row][:200]
    property_code = properties.map_codes(ratings.properties)[row]
    rows = np.flatnonzero((ratings.properties.codes == property_code) & ~np.isnan(ratings.values))
    hint = (
        format_suggestion(kind, dict.fromkeys(ratings.kinds.get_names(rows[:5000])))
        if len(rows)
        else ""
    )
    message = f"{kind!r} has no rating for {name!r} in {ratings.source}. {instruction} {hint}"
    return table.create_cell_error(row, "kind", message.strip())


def _create_measure_mismatch_error(source: str, ratings: PrevalenceRatings) -> InputError:
    return InputError(
        f"{source}: not ratings of {ratings.measure}, as in {ratings.source}. Use one measure."
    )
