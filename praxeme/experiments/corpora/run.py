"""A run that stores a sentence learner trained on a corpus."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.experiments.corpora.evaluation import serialize_interpretation, summarize_errors
from praxeme.experiments.loading import LoadedRun, load_run
from praxeme.experiments.runs import REPORT_FILE, create_run, update_run
from praxeme.semantics import Interpretation, SentenceLearner, read_corpus, tokenize_text
from praxeme.semantics.records import Record

KIND = "corpus"
EVALUATION = "results"
_LEARNER_FILE = "learner.zip"


class CorpusRun(LoadedRun):
    """A sentence learner that was trained on one or more corpus files. It has no tutor."""

    @cached_property
    def learner(self) -> SentenceLearner:
        """The trained learner."""
        return SentenceLearner.load(self.directory / _LEARNER_FILE)

    def summarize_training(self) -> dict[str, int]:
        """Count the `records` in memory, the `skipped` records and the distinct `words`."""
        learner = self.learner
        return {
            "records": learner.record_count,
            "skipped": learner.skipped_count,
            "words": len(learner.word_counts),
        }

    def list_words(self, word: str | None = None) -> list[dict[str, Any]]:
        """Return each `word`, or only the given one, with its `count` and its `meanings`."""
        learner, counts = self.learner, self.learner.word_counts
        if word is not None and word not in counts:
            word = " ".join(tokenize_text(word))
        return [
            {"word": token, "count": counts.get(token), "meanings": learner.explain_word(token)}
            for token in (counts if word is None else [word])
        ]

    def predict_corpus(self, path: Path, seed: int | None = None) -> list[dict[str, Any]]:
        """Return the serialised interpretation of each record in `path`, which needs no outcome."""
        records = read_corpus(path, require_outcome=False)
        interpretations = self._interpret_records(records, seed)
        return list(map(serialize_interpretation, records, interpretations))

    def evaluate_corpus(self, path: Path, seed: int | None = None) -> dict[str, Any]:
        """Return the accuracy on the records in `path`, overall and by construction."""
        records = read_corpus(path)
        results = summarize_errors(records, self._interpret_records(records, seed))
        return results | {"corpus": path.name}

    def write_evaluation_report(self, results: dict[str, Any]) -> Path:
        """Store the `results` of `evaluate_corpus` in the run, and write its report."""
        with update_run(self.directory) as staging:
            staging.write_results(EVALUATION, results)
        return self.write_report()

    def _interpret_records(
        self, records: Sequence[Record], seed: int | None
    ) -> Iterator[Interpretation]:
        self.learner.seed = self.seed if seed is None else seed
        return map(self.learner.explain, track_progress(records, "Predicting"))


def load_corpus_run(directory: Path) -> CorpusRun:
    """Open a run, which must have been trained on a corpus."""
    return cast(CorpusRun, load_run(directory, KIND))


def create_corpus_run(
    corpus_path: Path,
    output_directory: Path,
    seed: int | None = None,
    overwrite: bool = False,
    initial_run: Path | None = None,
) -> CorpusRun:
    """Train a sentence learner on a corpus file, and store it in a new run.

    Args:
        corpus_path: The training records.
        output_directory: The directory of the new run.
        seed: The learner's seed; by default 0, or that of `initial_run`.
        overwrite: Whether to replace an existing run at `output_directory`.
        initial_run: A run whose learner continues training, one record at a time.
    """
    initial = load_corpus_run(initial_run) if initial_run else None
    if initial and seed not in (None, initial.seed):
        raise InputError(
            f"{initial_run} continues with its seed, {initial.seed}; got --seed {seed}. Omit it."
        )
    records = read_corpus(corpus_path)
    seed = initial.seed if initial else seed or 0
    learner = initial.learner if initial else SentenceLearner(seed)
    corpora = [*(initial.settings["corpora"] if initial else ()), corpus_path.name]
    reserved_names = (REPORT_FILE, f"{EVALUATION}.json")
    with create_run(
        output_directory, KIND, seed, {"corpora": corpora}, overwrite, reserved_names
    ) as run:
        previous_count = learner.record_count
        if initial:
            learner.partial_fit(records)
        else:
            learner.fit(records)
        if learner.record_count == previous_count:
            raise InputError(
                f"{corpus_path}: none of its {len(records):,} records has an outcome that a "
                "program can produce. Expected `after` to differ from `before`, or `answer` to "
                "be a boolean, a count or a value of an attribute in the scene."
            )
        learner.save(run.directory / _LEARNER_FILE)
    return load_corpus_run(output_directory)
