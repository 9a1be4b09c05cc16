"""The `Lexicon` of one slot, and prediction with it."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from html import escape
from itertools import chain
from typing import Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from praxeme.lexicon.examples import FloatArray, IntArray, Situations
from praxeme.lexicon.matching import Background, SenseMatcher
from praxeme.lexicon.prototypes import PrototypeSet
from praxeme.lexicon.senses import (
    EMPTY,
    FrozenModel,
    PositiveFloat,
    Probability,
    Range,
    SearchStep,
    Sense,
)

UNCERTAINTY_EXPONENT = 0.5
"""A sense's weight is multiplied by its applicability to this power.

The choice probability is concave in the weight, so the mean weight overrates an uncertain sense.
"""
_MAX_BATCH_CELLS = 1_000_000
"""The maximum of situations times readings in one batch."""


class Lexicon(FrozenModel):
    """The words of one slot, with their senses. Its fields are the keys of the lexicon file.

    Attributes:
        answer_counts: The frequency of each word, and under `EMPTY` that of the empty slot. The
            file's key is `heard`.
        entries: All senses, sorted by word. The file's key is `senses`.
        silence: The weight θ₀ of the empty slot, on the scale of the senses' weights.
        slips: The probability ε q(w) of producing each answer by mistake.
        background: The marginal distribution of each feature, used to impute missing values.
        history: The search steps that produced the senses.
    """

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    answer_counts: dict[str, int] = Field(validation_alias="heard", serialization_alias="heard")
    entries: tuple[Sense, ...] = Field(
        min_length=1, validation_alias="senses", serialization_alias="senses"
    )
    silence: PositiveFloat
    slips: dict[str, Probability]
    background: Background
    history: tuple[SearchStep, ...] = ()

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The observed words, in sorted order."""
        return tuple(sorted(self.answer_counts.keys() - {EMPTY}))

    @cached_property
    def answers(self) -> tuple[str, ...]:
        """`words`, followed by `EMPTY` if the slot was ever empty."""
        return (*self.words, EMPTY) if EMPTY in self.answer_counts else self.words

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The features that are relevant to at least one sense."""
        relevant = {name for sense in self.entries for name in sense.features}
        return tuple(name for name in self.background if name in relevant)

    def senses(self, word: str | None = None) -> tuple[Sense, ...]:
        """Return the senses of `word`, or all senses if it is None."""
        return tuple(sense for sense in self.entries if word in (None, sense.word))

    def predict_probabilities(
        self, situations: Situations, row_count: int, require_word: bool = False
    ) -> FloatArray:
        """Return the probability of each of `answers`, with the shape (row_count, answers).

        If `require_word`, the probabilities are conditioned on the slot not being empty.
        """
        batches = self._predict_batches(situations, row_count, require_word)
        return np.vstack([probabilities.T for probabilities in batches])

    def predict_indices(
        self, situations: Situations, row_count: int, require_word: bool = False
    ) -> IntArray:
        """Return the index in `answers` of the most probable answer for each row."""
        batches = self._predict_batches(situations, row_count, require_word)
        return np.hstack([probabilities.argmax(axis=0) for probabilities in batches])

    def evaluate_senses(
        self,
        situations: Situations,
        row_count: int,
        require_word: bool = False,
        ignored_features: Collection[str] = (),
    ) -> tuple[FloatArray, FloatArray]:
        """Evaluate every sense on `situations`, without conditions on `ignored_features`.

        Returns:
            The probability that each sense applies, with the shape (senses, row_count), and the
            probability of each of `answers`, with the shape (answers, row_count).
        """
        applicability, log_weights = self._matcher.match_situations(
            situations, row_count, ignored_features
        )
        if self._prototypes:
            log_weights += self._prototypes.compute_log_density(situations, row_count)
        elif self.entries[0].readings:
            log_weights += UNCERTAINTY_EXPONENT * np.log(applicability + 1e-300)
        weights = self._sum_by_word(np.exp(log_weights - log_weights.max(axis=0)))
        probabilities = weights / weights.sum(axis=0)
        slips = np.array([self.slips.get(answer, 0.0) for answer in self.answers])
        if EMPTY in self.answer_counts:
            non_empty = (
                np.ones(row_count) if require_word else self._predict_non_empty(applicability)
            )
            probabilities = np.vstack([probabilities * non_empty, 1 - non_empty])
            slips[-1] *= not require_word
        probabilities = (1 - slips.sum()) * probabilities + slips[:, None]
        return applicability, probabilities / probabilities.sum(axis=0)

    def compute_word_applicability(self, applicability: FloatArray) -> FloatArray:
        """Combine the `applicability` of senses into that of their words, by noisy-or."""
        return 1 - np.exp(self._sum_by_word(np.log1p(-applicability.clip(max=1 - 1e-6))))

    def __repr__(self) -> str:
        title = f"Lexicon of {len(self.words)} words and {len(self.entries)} senses"
        return "\n  ".join([title, *map(str, self.entries)])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{escape(sense.word)}</th><td>{sense.count}</td>"
            f'<td style="text-align: left">{escape(sense.describe())}</td></tr>'
            for sense in self.entries
        )
        header = '<tr><th>Word</th><th>Examples</th><th style="text-align: left">Sense</th></tr>'
        return f"<table><thead>{header}</thead><tbody>{rows}</tbody></table>"

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        """Check that the senses agree with the other fields, since files can be edited."""
        sense_words = [sense.word for sense in self.entries]
        if sense_words != sorted(sense_words) or set(sense_words) != set(self.words):
            raise ValueError("each word in `heard` needs a sense. List the senses sorted by word")
        if len({tuple(s.prototype.centre) if s.prototype else () for s in self.entries}) > 1:
            raise ValueError("the senses' prototypes have different features. Restore the file")
        if (slip_rate := sum(self.slips.values())) >= 1:
            raise ValueError(f"expected `slips` to sum to less than 1; got {slip_rate:g}")
        for sense in self.entries:
            conditions = chain(
                sense.when.items(),
                ((name, tuple(values)) for name, values in sense.distributions.items()),
                *(reading.when.items() for reading in sense.readings),
            )
            for name, condition in conditions:
                if not _is_valid_condition(condition, self.background.get(name)):
                    raise ValueError(
                        f"a sense of {sense.word!r} requires a value of {name!r} that is not in "
                        "`background`. Correct its spelling"
                    )
        return self

    def _predict_batches(
        self, situations: Situations, row_count: int, require_word: bool
    ) -> Iterator[FloatArray]:
        size = max(1, _MAX_BATCH_CELLS // self._matcher.reading_count)
        for start in range(0, max(row_count, 1), size):
            batch = {name: column[start : start + size] for name, column in situations.items()}
            yield self.evaluate_senses(batch, min(size, row_count - start), require_word)[1]

    def _predict_non_empty(self, applicability: FloatArray) -> FloatArray:
        """Return the probability of a word: zero if no sense applies, else competing with θ₀."""
        if not self.entries[0].readings:
            # The plain algorithm fills the slot if its best sense exceeds the threshold `silence`.
            best = applicability.max(axis=0)
            return np.asarray(best / (best + self.silence))
        any_applies = 1 - np.prod(1 - applicability.clip(max=1), axis=0)
        weight = self._matcher.weights @ applicability
        return np.asarray(any_applies * weight / (weight + self.silence * any_applies + 1e-30))

    def _sum_by_word(self, sense_values: FloatArray) -> FloatArray:
        return np.add.reduceat(sense_values, self._word_offsets, axis=0)

    @cached_property
    def _word_offsets(self) -> IntArray:
        return _find_run_starts([sense.word for sense in self.entries])

    @cached_property
    def _prototypes(self) -> PrototypeSet | None:
        prototypes = [sense.prototype for sense in self.entries if sense.prototype]
        return PrototypeSet(prototypes) if prototypes else None

    @cached_property
    def _matcher(self) -> SenseMatcher:
        return SenseMatcher(self.entries, self.background)


def _is_valid_condition(condition: Collection[str] | Range, marginal: object) -> bool:
    if isinstance(condition, Range):
        return isinstance(marginal, tuple)
    return isinstance(marginal, dict) and all(value in marginal for value in condition)


def _find_run_starts(words: Sequence[str]) -> IntArray:
    return np.array([i for i, word in enumerate(words) if not i or word != words[i - 1]], np.intp)
