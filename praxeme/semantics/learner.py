"""The sentence learner: from text, scenes and outcomes to meaning programs."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.progress import track_progress
from praxeme.core.seeding import create_rng
from praxeme.semantics.examples import EncodedExample, ExampleMemory, get_speaker, measure_evidence
from praxeme.semantics.interpretation import (
    AlignedProgram,
    Interpretation,
    Status,
    build_interpretation,
    build_parse,
    list_literal_parses,
)
from praxeme.semantics.inventory import CONTINUE_LABEL
from praxeme.semantics.layout import SceneArrays
from praxeme.semantics.model import LabellingModel, SearchResult
from praxeme.semantics.outcomes import Prediction
from praxeme.semantics.records import Record, get_tokens, validate_record, validate_records
from praxeme.semantics.scenes import encode_scene
from praxeme.semantics.settings import SentenceSettings
from praxeme.semantics.storage import read_model, write_model
from praxeme.semantics.vocabulary import tokenize_text

# In the curriculum, each token offsets this many bits of an example's evidence.
_LENGTH_COST_BITS = 0.2
_MIN_MEANING_PROBABILITY = 0.02
_TRAINING_STREAM, _PREDICTION_STREAM = range(2)


class SentenceLearner:
    """Learns to interpret sentences from corpus records, in a batch or one at a time.

    A record has `text`, the scene `before`, optionally a `speaker`, and either the scene `after`
    or an `answer`. The learner starts with no words and no word order.

    Args:
        seed: Seeds the search and the order of training.
        settings: Hyperparameters; the defaults serve every corpus.
    """

    def __init__(self, seed: int = 0, settings: SentenceSettings | None = None) -> None:
        self.seed = seed
        self.settings = settings or SentenceSettings()
        self._reset_state()

    def __repr__(self) -> str:
        return (
            f"SentenceLearner(seed={self.seed}, records={self.record_count}, "
            f"words={len(self.word_counts)})"
        )

    @property
    def record_count(self) -> int:
        """The number of training records in memory."""
        return sum(len(example.records) for example in self._model.memory.examples)

    @property
    def skipped_count(self) -> int:
        """The number of training records whose outcome no program can produce."""
        return self._model.memory.skipped_count

    @property
    def word_counts(self) -> dict[str, int]:
        """How often each word occurred in the training examples, most frequent first."""
        return dict(self._model.memory.vocabulary.word_counts.most_common())

    def fit(self, records: Iterable[Record]) -> Self:
        """Discard what was learned, and learn from `records`, the most informative first."""
        validated = validate_records(records)
        ExampleMemory().check_capacity(validated)
        self._reset_state()
        memory = self._model.memory
        for record in validated:
            memory.add_record(record)
        self._model.grow_tables()
        evidence = np.array([measure_evidence(memory.encode_example(e)) for e in memory.examples])
        lengths = np.array([len(example.tokens) for example in memory.examples])
        ranking = np.argsort(_LENGTH_COST_BITS * lengths - evidence, kind="stable")
        totals = np.cumsum(evidence[ranking])
        updates = []
        for stage in self.settings.stages:
            size = np.count_nonzero(totals <= stage.fraction * totals[-1:])
            indices = ranking[: max(size, self.settings.min_stage_size)]
            for _ in range(stage.epoch_count):
                updates += [(index, stage) for index in self._rng.permutation(indices)]
        for index, stage in track_progress(updates, "Learning sentences"):
            self._model.learn_example(
                memory.examples[index],
                stage.step_count,
                self._rng,
                is_discriminative=stage.is_discriminative,
            )
        return self

    def partial_fit(self, records: Iterable[Record]) -> Self:
        """Learn from each of `records` in turn, replaying a few of its speaker's earlier ones."""
        validated = validate_records(records)
        memory = self._model.memory
        memory.check_capacity(validated)
        for record in validated:
            index = memory.add_record(record)
            self._model.grow_tables()
            if index is None:
                continue
            history = memory.speaker_examples[get_speaker(record)]
            # Squaring favours recent examples.
            ages = len(history) * self._rng.random(self.settings.replay_count) ** 2
            for replayed in (index, *(history[-1 - int(age)] for age in ages), index):
                self._model.learn_example(
                    memory.examples[replayed],
                    self.settings.online_step_count,
                    self._rng,
                    is_discriminative=True,
                )
        return self

    def predict(self, records: Iterable[Record]) -> list[Prediction]:
        """Return each record's most probable final scene or answer, or None if it has none."""
        validated = validate_records(records, require_outcome=False)
        rankings = (self._interpret_record(record, 1).readings for record in validated)
        return [readings[0].prediction if readings else None for readings in rankings]

    def explain(self, record: Record, reading_count: int = 3) -> Interpretation:
        """Return the best `reading_count` readings of `record`, and whether to act on the first."""
        validate_record(record, "record", require_outcome=False)
        return self._interpret_record(record, reading_count)

    def explain_word(self, word: str) -> dict[str, float]:
        """Return the fraction of the occurrences of `word` that express each primitive.

        The primitives are in descending order. A word that contributes nothing has none.

        Raises:
            InputError: If `word` is not one token of the training sentences.
        """
        memory = self._model.memory
        token = word if word in memory.vocabulary.word_counts else " ".join(tokenize_text(word))
        if token not in memory.vocabulary.word_counts:
            hint = format_suggestion(token, self.word_counts)
            raise InputError(f"The word {word!r} is not in the training sentences. {hint}")
        label_counts = Counter(
            int(label)
            for example in memory.examples
            for index, other in enumerate(example.tokens, 1)
            if other == token and example.labels is not None
            for label in example.labels[2 * index : 2 * index + 2]
        )
        token_count = label_counts.total() / 2
        return {
            memory.inventory.primitives[label].name: count / token_count
            for label, count in label_counts.most_common()
            if label > CONTINUE_LABEL and count >= _MIN_MEANING_PROBABILITY * token_count
        }

    def list_parses(self, record: Record, count: int) -> list[tuple[AlignedProgram, float]]:
        """Return the `count` most probable parses of the sentence, feasible in its scene or not."""
        validate_record(record, "record", require_outcome=False)
        if not self._model.memory.examples:
            return []
        _, search = self._search_record(record)
        return list_literal_parses(get_tokens(record), search, self._model.memory.inventory, count)

    def list_training_parses(self) -> list[AlignedProgram]:
        """Return the best parse of each training example whose program produced its outcomes."""
        memory = self._model.memory
        return [
            build_parse(example.tokens, example.labels, memory.inventory)
            for example in memory.examples
            if example.labels is not None and example.error_count == 0
        ]

    def save(self, path: str | Path) -> None:
        """Write the learner, with its training records, to one file."""
        write_model(Path(path), self._model, self.seed, self._rng)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a learner that predicts, and goes on learning, exactly as the saved one would."""
        model, seed, rng = read_model(Path(path))
        learner = cls(seed, model.settings)
        learner._model, learner._rng = model, rng
        return learner

    def _reset_state(self) -> None:
        self._model = LabellingModel(ExampleMemory(), self.settings)
        self._rng = create_rng(self.seed, _TRAINING_STREAM)

    def _search_record(self, record: Record) -> tuple[SceneArrays, SearchResult]:
        memory, tokens = self._model.memory, get_tokens(record)
        example = EncodedExample(
            memory.vocabulary.extract_features(tokens, get_speaker(record), is_training=False),
            encode_scene(record["before"], memory.inventory),
        )
        # A fresh stream makes a prediction independent of the predictions before it.
        rng = create_rng(self.seed, _PREDICTION_STREAM)
        step_count = self.settings.prediction_step_count
        return example.scenes, self._model.search_labellings(example, step_count, rng)

    def _interpret_record(self, record: Record, reading_count: int) -> Interpretation:
        memory, tokens = self._model.memory, get_tokens(record)
        unknown_words = tuple(word for word in tokens if word not in memory.vocabulary.word_counts)
        if not memory.examples:
            return Interpretation(Status.UNKNOWN_WORD, unknown_words=unknown_words)
        scenes, search = self._search_record(record)
        return build_interpretation(
            tokens, unknown_words, record["before"], scenes, search, memory.inventory, reading_count
        )
