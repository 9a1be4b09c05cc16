"""The hypothesis space of a sense's conditions.

Each categorical feature is one *axis*, on which a sense allows any set of values. A numeric feature
is discretized into bins and gives two axes: a lower bound and an upper bound. A *box* is one choice
on every axis, stored as a boolean vector over the values of all axes. An array of boxes has the
shape (values, boxes). Each axis ends with an entry for missing values, which every box allows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from praxeme.lexicon.examples import (
    MISSING,
    BoolArray,
    CategoricalColumn,
    Examples,
    FloatArray,
    IntArray,
)
from praxeme.lexicon.senses import Conditions, Range, round_significant

MAX_VALUE_COUNT = 1000
"""Only this many of a feature's most frequent values are used. The rest count as missing."""
MAX_BIN_COUNT = 128

AxisKind = Literal["set", "above", "up_to"]


@dataclass(frozen=True)
class ConditionAxis:
    """One dimension that a sense can restrict.

    Attributes:
        feature: The feature name.
        kind: Whether a restriction is a set of values, a lower bound or an upper bound.
        start: The offset of this axis in a box.
        values: The values of a categorical feature.
        thresholds: The edges between the bins of a numeric feature.
    """

    feature: str
    kind: AxisKind
    start: int
    values: tuple[str, ...] = ()
    thresholds: tuple[float, ...] = ()

    @property
    def size(self) -> int:
        """The number of values or bins."""
        return len(self.values) or len(self.thresholds) + 1

    @property
    def value_slice(self) -> slice:
        """The entries of a box for this axis's values."""
        return slice(self.start, self.start + self.size)

    @property
    def full_slice(self) -> slice:
        """`value_slice` plus the entry for missing values."""
        return slice(self.start, self.start + self.size + 1)

    def encode_examples(self, examples: Examples) -> IntArray:
        """Return each example's value or bin index. The bins of a lower bound are reversed."""
        column = examples[self.feature]
        if isinstance(column, CategoricalColumn):
            return column.recode_values(self.values)
        bins = np.searchsorted(self.thresholds, column).astype(np.int16)
        bins = len(self.thresholds) - bins if self.kind == "above" else bins
        return np.where(np.isnan(column), MISSING, bins)


@dataclass(frozen=True)
class ConditionSpace:
    """The axes along which a set of examples varies."""

    axes: tuple[ConditionAxis, ...]

    @classmethod
    def from_examples(cls, examples: Examples) -> "ConditionSpace":
        """Create the space of `examples`. A constant feature has no axis."""
        axes: list[ConditionAxis] = []
        for name, column in examples.items():
            values = _select_values(column) if isinstance(column, CategoricalColumn) else ()
            thresholds = () if isinstance(column, CategoricalColumn) else _find_thresholds(column)
            kinds: tuple[AxisKind, ...] = (
                ("set",) if values[1:] else ("above", "up_to") if thresholds else ()
            )
            for kind in kinds:
                start = axes[-1].full_slice.stop if axes else 0
                axes.append(ConditionAxis(name, kind, start, values, thresholds))
        return cls(tuple(axes))

    @property
    def width(self) -> int:
        """The length of a box."""
        return self.axes[-1].full_slice.stop if self.axes else 0

    @cached_property
    def sizes(self) -> IntArray:
        """The number of values on each axis, with the shape (axes, 1)."""
        return np.array([axis.size for axis in self.axes], np.intp)[:, None]

    @cached_property
    def is_categorical(self) -> BoolArray:
        """Whether each axis is categorical, with the shape (axes, 1)."""
        return np.array([axis.kind == "set" for axis in self.axes], bool)[:, None]

    def encode_examples(self, examples: Examples, row_count: int) -> IntArray:
        """Return the codes of `examples`, with the shape (axes, row_count)."""
        codes = np.empty((len(self.axes), row_count), np.int16)
        for axis_codes, axis in zip(codes, self.axes, strict=True):
            axis_codes[:] = axis.encode_examples(examples)
        return codes

    def create_full_box(self) -> BoolArray:
        """Create the box that has no conditions."""
        return np.ones(self.width, bool)

    def compute_bounding_box(self, codes: IntArray, relevant: BoolArray | None = None) -> BoolArray:
        """Return the smallest box that covers `codes` and restricts only the `relevant` axes."""
        box = self.create_full_box()
        for index, axis in enumerate(self.axes):
            if relevant is None or relevant[index]:
                observed = np.zeros(axis.size + 1, bool)
                observed[codes[index]] = True
                observed = observed[:-1]
                if observed.any():
                    within_bound = np.logical_or.accumulate(observed[::-1])[::-1]
                    box[axis.value_slice] = observed if axis.kind == "set" else within_bound
        return box

    def find_relevant_axes(self, boxes: BoolArray) -> BoolArray:
        """Return a mask of the axes that each box restricts."""
        return np.asarray(~np.logical_and.reduceat(boxes, self._starts, axis=0))

    def list_features(self, relevant: BoolArray) -> tuple[str, ...]:
        """Return the feature names of the axes in the mask `relevant`."""
        return tuple(dict.fromkeys(self.axes[index].feature for index in np.flatnonzero(relevant)))

    def find_covered_rows(self, box: BoolArray, codes: IntArray) -> IntArray:
        """Return the indices of the examples that lie in `box`."""
        rows = None
        for index in np.flatnonzero(self.find_relevant_axes(box)):
            allowed = box[self.axes[index].full_slice]
            if rows is None:
                rows = np.flatnonzero(allowed[codes[index]])
            else:
                rows = rows[allowed[codes[index, rows]]]
        return np.arange(codes.shape[1]) if rows is None else rows

    def count_allowed_values(self, boxes: BoolArray) -> IntArray:
        """Return the number of values that each box allows on each axis."""
        return np.asarray(np.add.reduceat(boxes, self._starts, axis=0, dtype=np.int32) - 1)

    def decode_box(self, box: BoolArray) -> Conditions:
        """Convert `box` to conditions on named features."""
        conditions: Conditions = {}
        for axis, allowed in self._iterate_restrictions(box):
            if axis.kind == "set":
                conditions[axis.feature] = tuple(axis.values[i] for i in np.flatnonzero(allowed))
            else:
                last_bin = int(allowed.sum()) - 1
                threshold = axis.thresholds[last_bin if axis.kind == "up_to" else -1 - last_bin]
                previous = conditions.get(axis.feature)
                interval = previous if isinstance(previous, Range) else Range()
                conditions[axis.feature] = interval.model_copy(update={axis.kind: threshold})
        return conditions

    def encode_conditions(self, conditions: Conditions) -> BoolArray:
        """Return the box that is closest to `conditions`."""
        box = self.create_full_box()
        for axis in self.axes:
            condition = conditions.get(axis.feature)
            if isinstance(condition, tuple):
                box[axis.value_slice] = [value in condition for value in axis.values]
            elif condition and (bound := getattr(condition, axis.kind)) is not None:
                index = int(np.abs(np.subtract(axis.thresholds, bound)).argmin())
                last_bin = index if axis.kind == "up_to" else axis.size - 2 - index
                box[axis.value_slice] = np.arange(axis.size) <= last_bin
        return box

    def _iterate_restrictions(self, box: BoolArray) -> Iterator[tuple[ConditionAxis, BoolArray]]:
        for index in np.flatnonzero(self.find_relevant_axes(box)):
            yield self.axes[index], box[self.axes[index].value_slice]

    @cached_property
    def _starts(self) -> IntArray:
        return np.array([axis.start for axis in self.axes], np.intp)


def _select_values(column: CategoricalColumn) -> tuple[str, ...]:
    counts = column.count_values()
    # In a column of high cardinality, a value that occurs once is an identifier.
    min_count = 2 if np.count_nonzero(counts) > MAX_VALUE_COUNT // 10 else 1
    most_frequent = np.argsort(-counts, kind="stable")[:MAX_VALUE_COUNT]
    return tuple(column.values[i] for i in sorted(most_frequent) if counts[i] >= min_count)


def _find_thresholds(numbers: FloatArray) -> tuple[float, ...]:
    """Return the midpoints between adjacent values, or only those at quantiles if too many."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    indices = np.arange(len(values) - 1)
    if len(values) > MAX_BIN_COUNT:
        ranks = np.arange(1, MAX_BIN_COUNT) / MAX_BIN_COUNT * counts.sum()
        indices = np.unique(np.searchsorted(counts.cumsum(), ranks).clip(max=len(values) - 2))
    return tuple(_select_threshold(float(values[i]), float(values[i + 1])) for i in indices)


def _select_threshold(low: float, high: float) -> float:
    """Return a number in [low, high), preferring the rounded midpoint."""
    midpoint = low / 2 + high / 2
    return next(x for x in (round_significant(midpoint), midpoint, low) if low <= x < high)
