"""The learned meaning of the quantifiers: a table of answer probabilities by quantity.

The tutor's answers are tabulated against a detector's counts, once by proportion and once by count,
and the table with the better AIC is selected. The axis is not an input to the learner.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from praxeme.quantifiers.data import Indices, QuantifierVocabulary
from praxeme.quantifiers.scales import Axis, Floats, UnitInterval
from praxeme.vision import Detections

_MIN_SAMPLES_PER_ROW = 8
_MIN_NOUN_PROBABILITY = 0.002


class UsageTable(BaseModel):
    """The probability of each quantifier, and of no word, at each observed quantity.

    Attributes:
        of: Whether a quantity is a proportion or a count.
        quantities: The observed quantities, ascending.
        rows: One distribution per quantity.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    of: Axis
    quantities: list[float] = Field(min_length=1)
    rows: list[list[UnitInterval]]

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if len(self.rows) != len(self.quantities) or len({len(row) for row in self.rows}) != 1:
            raise ValueError(
                f"expected {len(self.quantities)} rows of equal length. Restore or retrain the run"
            )
        return self

    @classmethod
    def create_untrained(cls, vocabulary: QuantifierVocabulary) -> Self:
        """Create the table in which no word applies to any quantity."""
        return cls(of="proportion", quantities=[0], rows=[[0.0] * vocabulary.no_word_index + [1.0]])

    @classmethod
    def fit(
        cls, vocabulary: QuantifierVocabulary, targets: Indices, total: Indices, answers: Indices
    ) -> Self:
        """Tabulate `answers` against the perceived counts `targets` and `total`."""
        is_usable = (total > 0) & (answers >= 0) & (answers != vocabulary.absent_index)
        if not is_usable.any():
            return cls.create_untrained(vocabulary)
        targets, total, answers = targets[is_usable], total[is_usable], answers[is_usable]
        candidates = []
        axes: dict[Axis, ArrayLike] = {"proportion": targets / total, "count": targets}
        for axis, quantity in axes.items():
            values, row_indices = np.unique(quantity, return_inverse=True)
            frequencies = np.zeros((len(values), vocabulary.absent_index))
            np.add.at(frequencies, (row_indices, answers), 1)
            sample_counts = frequencies.sum(axis=1)
            rows = frequencies / sample_counts[:, None]
            # AIC rather than likelihood, since there are more distinct proportions than counts.
            parameter_count = np.count_nonzero(frequencies) - len(values)
            score = np.log(rows[row_indices, answers]).sum() - parameter_count
            has_enough_samples = sample_counts >= min(_MIN_SAMPLES_PER_ROW, sample_counts.max())
            table = cls(
                of=axis,
                quantities=values[has_enough_samples].tolist(),
                rows=rows[has_enough_samples].tolist(),
            )
            candidates.append((score, table))
        return max(candidates, key=lambda candidate: candidate[0])[1]

    @classmethod
    def fit_detections(
        cls,
        vocabulary: QuantifierVocabulary,
        detections: Sequence[Detections],
        answers: NDArray[np.integer],
    ) -> Self:
        """Fit to any detector's output. `answers` has shape (images, nouns, colours)."""
        counts, totals = zip(*(result.count_objects() for result in detections), strict=True)
        targets, total = np.broadcast_arrays(np.stack(counts), np.stack(totals)[..., None])
        return cls.fit(vocabulary, targets, total, answers.astype(np.int64))

    def compute_probabilities(self, targets: ArrayLike, total: ArrayLike) -> Floats:
        """Return answer probabilities on the last axis, indexed as in `QuantifierVocabulary`."""
        targets, total = np.broadcast_arrays(np.asarray(targets, float), np.asarray(total, float))
        observed = np.array(self.quantities)
        quantity = targets
        if self.of == "proportion":
            quantity = targets / np.maximum(total, 1)
            # 0 and 1 are categorical: 1/100 must not be interpolated towards "none".
            if len(interior := observed[(observed > 0) & (observed < 1)]):
                is_interior = (quantity > 0) & (quantity < 1)
                quantity = np.where(is_interior, quantity.clip(interior[0], interior[-1]), quantity)
        columns = [np.interp(quantity, observed, column) for column in np.transpose(self.rows)]
        return np.stack([*(column * (total > 0) for column in columns), total == 0], axis=-1)

    def answer_query(self, detections: Detections, noun_index: int, colour_index: int) -> Floats:
        """Return the answer probabilities of a query, marginalising over uncertain detections."""
        distribution = compute_count_distribution(
            detections.presence * detections.nouns[:, noun_index],
            detections.colours[:, colour_index],
        )
        targets, others = np.nonzero(distribution > 1e-7)
        conditional = self.compute_probabilities(targets, targets + others)
        return np.asarray(distribution[targets, others] @ conditional)


def compute_count_distribution(noun_probabilities: Floats, colour_probabilities: Floats) -> Floats:
    """Compute the joint distribution of targets (rows) and other restrictor objects (columns).

    Each argument has one probability per object, and objects are independent.

    >>> compute_count_distribution(np.array([1.0, 0.5]), np.array([1.0, 0.0])).tolist()
    [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.0, 0.0, 0.0]]
    """
    is_candidate = noun_probabilities > _MIN_NOUN_PROBABILITY
    distribution = np.zeros((is_candidate.sum() + 1,) * 2)
    distribution[0, 0] = 1
    for noun, colour in zip(
        noun_probabilities[is_candidate], colour_probabilities[is_candidate], strict=True
    ):
        updated = distribution * (1 - noun)
        updated[1:] += distribution[:-1] * (noun * colour)
        updated[:, 1:] += distribution[:, :-1] * (noun * (1 - colour))
        distribution = updated
    return distribution
