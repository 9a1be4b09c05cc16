"""Phrase cues from rhythm, metre and repetition, which fragments cannot represent.

One classifier scores each gap between notes as a boundary. A second scores each span between
probable boundaries as a phrase, given how its length compares with the rest of the melody.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from praxeme.core.progress import track_progress
from praxeme.grammar.arrays import FloatArray
from praxeme.grammar.classifier import Classifier
from praxeme.grammar.music.melody import Melody

FeatureMatrix = NDArray[np.int16]

VALUE_COUNT = 64
"""The number of discrete values per feature."""

MAX_SPAN_LENGTH = 48
"""The maximum number of notes in a scored span."""

MIN_BOUNDARY_PROBABILITY = 0.005
"""Spans that start or end at a gap with a lower boundary probability are not scored."""

MIN_LOG_PROBABILITY = -12.0
"""The log probability of an unscored span."""

HIDDEN_SIZE, EPOCHS, DROPOUT, MIN_STEP_COUNT = 96, 4, 0.15, 20_000


@dataclass(frozen=True, eq=False)
class PhraseCues:
    """The classifiers of gaps and of spans."""

    gap_classifier: Classifier
    span_classifier: Classifier

    @staticmethod
    def fit(melodies: Sequence[Melody], rng: np.random.Generator) -> "PhraseCues":
        """Train on phrased melodies. Every second melody is also included without its metre."""
        without_metre = [replace(melody, bar=0, upbeat=0) for melody in melodies[::2]]
        extractors = [
            _MelodyFeatures(melody)
            for melody in track_progress([*melodies, *without_metre], "Encoding gaps")
        ]
        fold = np.r_[np.arange(len(melodies)), np.arange(0, len(melodies), 2)] // 2 % 2

        def fit_gap_classifier(indices: Any) -> Classifier:
            targets = [extractors[index].is_boundary for index in indices]
            return _fit_classifier(
                [extractors[index].gap_features for index in indices], targets, rng
            )

        gap_classifier = fit_gap_classifier(range(len(extractors)))
        # Cross-fitting: the span classifier trains on boundary scores of held-out melodies.
        fold_classifiers = [
            fit_gap_classifier(np.flatnonzero(fold != k)) if fold.any() else gap_classifier
            for k in (0, 1)
        ]
        features, targets = [], []
        for extractor, fold_index in track_progress(
            list(zip(extractors, fold, strict=True)), "Encoding spans"
        ):
            start, end, table = extractor.extract_span_features(
                _predict_boundaries(fold_classifiers[fold_index], extractor.gap_features)
            )
            phrase_ids = np.cumsum(extractor.is_boundary)
            features.append(table)
            targets.append(
                extractor.is_boundary[start]
                & extractor.is_boundary[end]
                & (phrase_ids[end] - phrase_ids[start] == 1)
            )
        return PhraseCues(gap_classifier, _fit_classifier(features, targets, rng))

    def score_spans(self, melody: Melody) -> FloatArray:
        """Return the log probability that each span is a phrase, indexed by start and end."""
        extractor = _MelodyFeatures(replace(melody, phrases=()))
        start, end, table = extractor.extract_span_features(
            _predict_boundaries(self.gap_classifier, extractor.gap_features)
        )
        scores = np.full((len(extractor.time), len(extractor.time)), MIN_LOG_PROBABILITY)
        scores[start, end] = np.maximum(
            self.span_classifier.predict_log_probabilities(table)[:, 1], MIN_LOG_PROBABILITY
        )
        return scores


def count_features() -> tuple[int, int]:
    """Return the feature counts of the gap classifier and the span classifier."""
    extractor = _MelodyFeatures(Melody.parse("1"))
    spans = extractor.extract_span_features(np.ones(2))[2]
    return extractor.gap_features.shape[1] * VALUE_COUNT, spans.shape[1] * VALUE_COUNT


def _fit_classifier(
    features: list[FeatureMatrix], targets: list[Any], rng: np.random.Generator
) -> Classifier:
    table = np.concatenate(features)
    shape, epochs = (
        (table.shape[1] * VALUE_COUNT, HIDDEN_SIZE, 2),
        max(EPOCHS, MIN_STEP_COUNT // len(table)),
    )
    return Classifier.fit(
        table, np.concatenate(targets), shape, rng, epochs, DROPOUT, learning_rate=0.03
    )


def _predict_boundaries(gap_classifier: Classifier, features: FeatureMatrix) -> FloatArray:
    probability = np.exp(gap_classifier.predict_log_probabilities(features)[:, 1])
    probability[[0, -1]] = 1
    return np.asarray(probability)


def _encode_columns(columns: list[Any]) -> FeatureMatrix:
    values = np.rint(np.array(np.broadcast_arrays(*columns), float).T).clip(0, VALUE_COUNT - 1)
    return np.ascontiguousarray(values + VALUE_COUNT * np.arange(len(columns)), np.int16)


def _quantize_log_odds(probability: Any) -> Any:
    """Encode a probability as log odds in steps of 2/3."""
    return 12 + 1.5 * np.log((probability + 1e-3) / (np.maximum(1 - probability, 0) + 1e-3))


def _count_matching_notes(is_equal: Any) -> Any:
    """For each pair of gaps, count the consecutive equal notes that follow, up to 12."""
    padded = np.zeros((len(is_equal) + 13, len(is_equal) + 13), np.int8)
    padded[: len(is_equal), : len(is_equal)] = is_equal
    for _ in range(11):
        padded[: len(is_equal), : len(is_equal)] = is_equal * (1 + padded[1:-12, 1:-12])
    np.fill_diagonal(padded, 0)
    return padded[:-12, :-12]


class _MelodyFeatures:
    """Feature extraction for a melody. The time unit is the median note; gap i precedes note i."""

    def __init__(self, melody: Melody) -> None:
        length = np.array([note.length for note in melody.notes], float)
        unit = np.sort(length)[len(length) // 2]
        self.length, self.time = length / unit, np.r_[0, length.cumsum()] / unit
        self.bar, self.upbeat = melody.bar / unit, melody.upbeat / unit
        self.is_pitched = np.array([note.degree > 0 for note in melody.notes])
        # A rest inherits the preceding pitch.
        last_pitched_indices = np.maximum.accumulate(np.arange(len(length)) * self.is_pitched)
        self.pitch = np.array([note.pitch for note in melody.notes])[last_pitched_indices]
        self.is_boundary = np.isin(np.arange(len(self.time)), [0, *np.cumsum(melody.phrases)])
        rhythm = np.where(self.is_pitched, self.length, -self.length)
        equalities = [
            values[:, None] == values
            for values in (rhythm, np.where(self.is_pitched, self.pitch, 99))
        ]
        equalities.append(equalities[0] & equalities[1])
        self.matches_after = [_count_matching_notes(equal) for equal in equalities]
        self.matches_before = [
            _count_matching_notes(equal[::-1, ::-1])[::-1, ::-1] for equal in equalities
        ]

    def quantize_phase(self, time: Any, period: float, steps: int) -> Any:
        """Return the phase of `time` within `period` bars, from 1 to `steps`; 0 without a metre."""
        return 1 + np.floor(time / self.bar / period % 1 * steps + 1e-6) % steps if self.bar else 0

    def shift_values(self, values: Any, steps: range) -> list[Any]:
        """For each offset in `steps`, return the note value at that offset from each gap, or 0."""
        padded = np.r_[np.zeros(8), values, np.zeros(8)]
        return [padded[8 + step : 8 + step + len(self.time)] for step in steps]

    @cached_property
    def gap_features(self) -> FeatureMatrix:
        """One row per gap, including the start and the end of the melody."""
        time, total, gap = self.time, self.time[-1], np.arange(len(self.time))
        duration = (10 + 3 * np.log2(self.length)).clip(1, 28) + 30 * ~self.is_pitched
        interval = np.diff(self.pitch, prepend=self.pitch[0]).clip(-13, 13) + 15
        beat = self.quantize_phase(time - self.upbeat, 1, 24) + 0 * gap
        is_even_division = np.abs((np.outer(time / total, range(2, 13)) + 0.5) % 1 - 0.5) < 0.002
        return _encode_columns(
            [
                *self.shift_values(duration, range(-6, 5)),
                *self.shift_values((self.pitch.clip(-12, 24) + 14) * self.is_pitched, range(-3, 3)),
                *self.shift_values(interval, range(-3, 4)),
                *self.shift_values(beat[:-1], range(-3, 3)),
                *self.shift_values(20 + (self.pitch - self.pitch[-1]).clip(-15, 15), range(-1, 0)),
                *self.shift_values(20 + (self.pitch - self.pitch[0]).clip(-15, 15), range(1)),
                *self.shift_values(1 + 8 * self.length / self.length.max(), range(-2, 1)),
                *(self.quantize_phase(time, period, 24) for period in (1, 2, 3, 4)),
                *(self.quantize_phase(total - time, period, 24) for period in (2, 4)),
                *(time % period * 2 for period in (3, 4, 6, 8, 12, 16)),
                *(2 * self.bar, beat[0], duration[0], 3 * np.log2(len(time))),
                *(gap, gap[::-1], time, total - time),
                np.where(is_even_division.any(axis=1), is_even_division.argmax(axis=1) + 1, 0),
                *(match_lengths[:, 0] for match_lengths in self.matches_after),
                *(match_lengths[:, -1] for match_lengths in self.matches_before),
                *(
                    match_lengths.max(axis=1)
                    for match_lengths in (*self.matches_after, *self.matches_before)
                ),
                # The lengths of repeats that start or end at the gap.
                (self.matches_after[2] * (self.matches_before[2] == 0)).max(axis=1),
                (self.matches_before[2] * (self.matches_after[2] == 0)).max(axis=1),
                # Pentatonic tunes, which lack these two degrees, have different phrasing.
                6 * np.isin(self.pitch % 12, (5, 11)).mean() ** 0.5,
            ]
        )

    def extract_span_features(self, probability: FloatArray) -> tuple[Any, Any, FeatureMatrix]:
        """Return the starts, ends and feature rows of spans between probable boundaries."""
        candidates = np.flatnonzero(probability > MIN_BOUNDARY_PROBABILITY)
        first, second = np.nonzero(np.triu(candidates - candidates[:, None] <= MAX_SPAN_LENGTH, 1))
        start, end = candidates[first], candidates[second]
        note_counts, durations = end - start, self.time[end] - self.time[start]
        log_no_boundary = np.cumsum(np.log(1.001 - probability))
        no_inner_boundary = np.exp(log_no_boundary[end - 1] - log_no_boundary[start])
        phrase_probability = probability[start] * probability[end] * no_inner_boundary
        # Phrases tend to be as long as their neighbours, in time and in notes.
        weight = probability[start] * probability[end] * no_inner_boundary**0.5

        def count_similar_spans(values: Any) -> Any:
            value_ids = np.unique(np.round(values, 3), return_inverse=True)[1]
            return 4 * np.sqrt(4 * np.abs(np.bincount(value_ids, weight)[value_ids] - weight))

        def find_gap(time: Any) -> tuple[Any, Any]:
            gap = np.searchsorted(self.time, time - 1e-6).clip(max=len(probability) - 1)
            is_in_range = (time > -1e-6) & (time < self.time[-1] + 1e-6)
            return gap, is_in_range * (
                1 + (np.abs(self.time[gap] - time) < 1e-6) * _quantize_log_odds(probability[gap])
            )

        previous_gap, previous_odds = find_gap(self.time[start] - durations)
        next_gap, next_odds = find_gap(self.time[end] + durations)
        boundary_columns = [
            _quantize_log_odds(probability),
            *self._score_parallel_gaps(probability),
        ]
        boundary_columns += self.shift_values(_quantize_log_odds(probability)[:-1], range(-1, 2, 2))
        mean_logs = [
            np.average(np.log(x), weights=phrase_probability + 1e-9) if len(x) else 0
            for x in (note_counts, durations)
        ]
        columns = [
            *(values[gap] for values in boundary_columns for gap in (start, end)),
            *(note_counts, durations, 8 * durations / self.bar if self.bar else 0, 2 * self.bar),
            *(
                _quantize_log_odds(phrase_probability),
                _quantize_log_odds(no_inner_boundary),
                4 * (probability.cumsum()[end - 1] - probability.cumsum()[start]),
            ),
            *(
                count_similar_spans(note_counts),
                count_similar_spans(durations),
                2 * self.time[-1] / durations,
                probability.sum(),
            ),
            *(
                20 + 8 * (np.log(note_counts) - mean_logs[0]),
                20 + 8 * (np.log(durations) - mean_logs[1]),
            ),
            *(previous_odds, next_odds),
            *(find_gap(self.time[start] + durations * step)[1] for step in (-2, -0.5, 0.5, 3)),
            *(
                10 + (start - previous_gap - note_counts).clip(-6, 6),
                10 + (next_gap - end - note_counts).clip(-6, 6),
            ),
            *(
                match_lengths[start, end]
                for match_lengths in (*self.matches_after, *self.matches_before)
            ),
            (start == 0) + 2 * (end == len(probability) - 1),
            8 * (self.time[start] / durations % 1),
        ]
        columns += [
            *self.gap_features[start].T % VALUE_COUNT,
            *self.gap_features[end].T % VALUE_COUNT,
        ]
        return start, end, _encode_columns(columns)

    def _score_parallel_gaps(self, probability: FloatArray) -> list[Any]:
        """For each gap, average the scores of gaps with the same metrical phase or context."""
        time_differences = self.time[:, None] - self.time
        periods = (self.bar * np.array([1, 2, 4])) if self.bar else (6, 8, 16)
        similarities = [
            np.abs((time_differences / period + 0.5) % 1 - 0.5) < 1e-6 for period in periods
        ]
        similarities += [
            (after + before) ** 2.0 * (after + before > 3)
            for after, before in zip(self.matches_after, self.matches_before, strict=True)
        ]
        weights = np.array(similarities, float) * ~np.eye(len(probability), dtype=bool)
        total = weights.sum(axis=2)
        return list(
            (total > 0) * _quantize_log_odds(weights @ probability / np.maximum(total, 1e-9))
        )
