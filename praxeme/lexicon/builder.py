"""Converting the encoded result of a search to a `Lexicon` with named features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from praxeme.lexicon.examples import CategoricalColumn, Examples, FloatArray
from praxeme.lexicon.grading import GRADED_SLIP_RATE, GradedFit
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.matching import Background
from praxeme.lexicon.posterior import MIN_SILENCE_WEIGHT, Hypothesis, LexiconPosterior, TrainingSet
from praxeme.lexicon.senses import EMPTY, SearchStep, Sense, SenseReading, round_significant

_BACKGROUND_QUANTILES = np.linspace(0.05, 0.95, 10)


@dataclass(frozen=True)
class LexiconBuilder:
    """Builds lexicons for `words`, from `examples` and their encoded form `data`."""

    words: tuple[str, ...]
    examples: Examples
    data: TrainingSet

    @cached_property
    def answer_counts(self) -> dict[str, int]:
        """The frequency of each word, and of the empty slot if it occurs."""
        counts = np.bincount(self.data.labels).tolist()
        return dict(zip((*self.words, EMPTY), counts, strict=False))

    def build_sharp_lexicon(
        self,
        posterior: LexiconPosterior,
        sample_posterior: LexiconPosterior,
        readings: Sequence[Sequence[SenseReading]],
        history: Sequence[SearchStep],
    ) -> Lexicon:
        """Build a lexicon with the weights of `posterior` and the `readings` from a sample."""
        intended = posterior.compute_intended_probabilities()
        responsibility_per_weight = intended / posterior.label_weights.clip(min=1e-12)
        senses = []
        for hypothesis, sample_hypothesis, sense_readings in zip(
            posterior.senses, sample_posterior.senses, readings, strict=True
        ):
            scale = hypothesis.weight / sample_hypothesis.weight
            scaled_readings = [
                reading.model_copy(update={"weight": round_significant(reading.weight * scale, 3)})
                for reading in sense_readings
            ]
            responsibilities = (
                responsibility_per_weight[hypothesis.positive_rows] * hypothesis.weight
            )
            senses.append(
                self._build_sense(self.data, hypothesis, responsibilities, scaled_readings)
            )
        # The search shrinks the slip rate to preserve rare senses. Prediction uses the unshrunk
        # count, plus a pseudo-count that keeps every answer possible.
        slips = posterior.slip_probabilities
        slip_counts = (1 - intended).sum() * slips / slips.sum()
        rates = (slip_counts + 0.5 / len(self.answer_counts)) / (len(posterior.data) + 20)
        slip_rates = dict(zip(self.answer_counts, map(round_significant, rates), strict=False))
        return self.build_lexicon(senses, history, posterior.silence_weight, slip_rates)

    def build_graded_lexicon(
        self, sample: TrainingSet, fit: GradedFit, history: Sequence[SearchStep]
    ) -> Lexicon:
        """Build a lexicon whose senses have prototypes."""
        senses = []
        for hypothesis, prototype in zip(fit.senses, fit.prototypes, strict=True):
            conditions = sample.space.decode_box(hypothesis.box)
            reading = SenseReading(
                p=1, weight=round_significant(hypothesis.weight), when=conditions
            )
            responsibilities = np.ones(len(hypothesis.positive_rows))
            sense = self._build_sense(sample, hypothesis, responsibilities, [reading])
            senses.append(sense.model_copy(update={"prototype": prototype}))
        slips = dict.fromkeys(self.words, round_significant(GRADED_SLIP_RATE / len(self.words)))
        return self.build_lexicon(self.rescale_counts(senses, fit.counts), history, slips=slips)

    def build_lexicon(
        self,
        senses: Sequence[Sense],
        history: Sequence[SearchStep] = (),
        silence_weight: float = MIN_SILENCE_WEIGHT,
        slips: Mapping[str, float] | None = None,
    ) -> Lexicon:
        """Build a lexicon of `senses`, sorted by word and then by decreasing count."""
        return Lexicon(
            answer_counts=self.answer_counts,
            entries=tuple(sorted(senses, key=lambda sense: (sense.word, -sense.count))),
            silence=round_significant(silence_weight),
            slips=dict(slips or {}),
            background=self._background,
            history=tuple(history),
        )

    def rescale_counts(self, senses: Sequence[Sense], sample_counts: Sequence[int]) -> list[Sense]:
        """Divide each word's total count among its `senses` in proportion to `sample_counts`."""
        totals = Counter[str]()
        for sense, count in zip(senses, sample_counts, strict=True):
            totals[sense.word] += count
        return [
            sense.model_copy(
                update={"count": round(self.answer_counts[sense.word] * count / totals[sense.word])}
            )
            for sense, count in zip(senses, sample_counts, strict=True)
        ]

    def _build_sense(
        self,
        data: TrainingSet,
        hypothesis: Hypothesis,
        responsibilities: FloatArray,
        readings: Sequence[SenseReading],
    ) -> Sense:
        """Build a sense. `responsibilities` is its posterior probability for each positive row."""
        space, distributions = data.space, {}
        conditions = space.decode_box(hypothesis.box)
        relevant = space.find_relevant_axes(hypothesis.box) & space.is_categorical[:, 0]
        for index in np.flatnonzero(relevant):
            axis, codes = space.axes[index], data.codes[index]
            positive_codes = codes[hypothesis.positive_rows]
            totals = np.bincount(positive_codes + 1, responsibilities, axis.size + 1)[1:]
            if totals.any():
                distributions[axis.feature] = {
                    axis.values[code]: round_significant(totals[code] / totals.sum())
                    for code in np.flatnonzero(totals)
                }
                # Omit allowed values that never co-occur with the other conditions.
                counts = CategoricalColumn(axis.values, codes[hypothesis.rows]).count_values()
                conditions[axis.feature] = tuple(axis.values[i] for i in np.flatnonzero(counts))
        return Sense(
            word=self.words[hypothesis.word],
            count=max(1, round(float(responsibilities.sum()))),
            when=conditions,
            distributions=distributions,
            readings=tuple(readings),
        )

    @cached_property
    def _background(self) -> Background:
        background: Background = {}
        for axis, codes in zip(self.data.space.axes, self.data.codes, strict=True):
            if axis.kind == "set":
                counts = CategoricalColumn(axis.values, codes).count_values()
                frequencies = map(round_significant, counts / counts.sum())
                background[axis.feature] = dict(zip(axis.values, frequencies, strict=True))
            elif axis.kind == "above":
                numbers = np.asarray(self.examples[axis.feature])
                quantiles = np.nanquantile(numbers, _BACKGROUND_QUANTILES, method="nearest")
                background[axis.feature] = tuple(quantiles.tolist())
        return background
