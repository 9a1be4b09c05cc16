"""The entry point of the sense learner: from labelled examples to a lexicon."""

from dataclasses import dataclass
from math import log

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.lexicon.builder import LexiconBuilder
from praxeme.lexicon.examples import CategoricalColumn, Examples, IntArray, select_rows
from praxeme.lexicon.grading import fit_graded_senses
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.plain import learn_plain_lexicon
from praxeme.lexicon.posterior import LexiconPosterior, TrainingSet
from praxeme.lexicon.readings import sample_readings
from praxeme.lexicon.search import MAX_INITIAL_SENSES, LexiconSearch
from praxeme.lexicon.settings import Settings
from praxeme.lexicon.space import ConditionSpace

MAX_WORD_COUNT = 1000
MAX_FEATURE_COUNT = 500
SAMPLE_SIZES = (600, 2400)
"""With many examples, the search runs on random samples of these sizes in turn."""
MAX_ADDED_ERROR_COUNT = 600
"""The number of unexplained examples that are added to each later sample."""
RESTART_GROWTH_FACTOR = 1.2
"""Incremental learning restarts each time the example count has grown by this factor."""


def learn_lexicon(
    examples: Examples,
    labels: CategoricalColumn,
    settings: Settings,
    previous: Lexicon | None = None,
) -> Lexicon:
    """Learn one slot's lexicon.

    Args:
        examples: The features of each example.
        labels: Each example's word, or a missing value where the slot was empty.
        settings: The hyperparameters.
        previous: A lexicon learned from a prefix of `examples`, used as a warm start.

    >>> examples = {"shape": CategoricalColumn.from_cells(["round", "square"] * 4)}
    >>> labels = CategoricalColumn.from_cells(["ball", "box"] * 4)
    >>> learn_lexicon(examples, labels, Settings()).senses("ball")[0].when
    {'shape': ('round',)}
    """
    builder, rng = create_builder(examples, labels), create_rng(settings.seed)
    words, data, space = builder.words, builder.data, builder.data.space
    if settings.algorithm == "plain":
        return learn_plain_lexicon(builder, settings, rng)
    search = LexiconSearch(words, settings, rng)
    initial_senses = []
    if previous and _can_warm_start(previous, len(data), settings):
        initial_senses = [
            (words.index(sense.word), space.encode_conditions(sense.when), 1.0)
            for sense in previous.senses()
        ]
        search.history += previous.history
    subsampler = _Subsampler(data, rng)
    rows = subsampler.sample_rows(SAMPLE_SIZES[0])
    search.optimize_senses(data.select_rows(rows), initial_senses)
    full_posterior = subsampler.refit_weights(search.posterior)
    if not settings.target_senses:
        rows, full_posterior = subsampler.grow_sample(search, rows, full_posterior)
    if graded_fit := fit_graded_senses(search.posterior, select_rows(examples, rows)):
        return builder.build_graded_lexicon(search.posterior.data, graded_fit, search.history)
    reading_count = 1 if settings.target_senses else settings.readings
    readings = list(sample_readings(search.posterior, reading_count, rng))
    return builder.build_sharp_lexicon(full_posterior, search.posterior, readings, search.history)


def create_builder(examples: Examples, labels: CategoricalColumn) -> LexiconBuilder:
    """Encode `examples` and their `labels`, and return a builder of lexicons for them."""
    counts = labels.count_values()
    words = tuple(word for word, count in zip(labels.values, counts, strict=True) if count)
    _check_limits(len(words), len(examples))
    space = ConditionSpace.from_examples(examples)
    label_codes = labels.recode_values(words).astype(np.intp) % (len(words) + 1)
    data = TrainingSet(space, space.encode_examples(examples, len(labels)), label_codes, len(words))
    return LexiconBuilder(words, examples, data)


@dataclass(frozen=True)
class _Subsampler:
    """Bounds the cost of the search. Only encoding and weight tuning use every example."""

    data: TrainingSet
    rng: np.random.Generator

    def sample_rows(self, size: int) -> IntArray:
        """Return about `size` random rows plus a few of each word, or all rows of a small set."""
        if len(self.data) <= 1.5 * size:
            return np.arange(len(self.data))
        order = self.rng.permutation(len(self.data))
        per_word_count = int(np.clip(size // (2 * self.data.word_count), 3, MAX_INITIAL_SENSES))
        word_rows = (group[:per_word_count] for group in self.data.group_by_word(order))
        return np.unique(np.concatenate([order[:size], *word_rows]))

    def refit_weights(self, sample_posterior: LexiconPosterior) -> LexiconPosterior:
        """Return the senses of `sample_posterior` with their weights tuned on all examples."""
        if len(sample_posterior.data) == len(self.data):
            return sample_posterior
        senses = [
            self.data.create_hypothesis(s.word, s.box, s.weight) for s in sample_posterior.senses
        ]
        posterior = LexiconPosterior(self.data, senses, sample_posterior.penalty)
        posterior.tune_parameters()
        return posterior

    def grow_sample(
        self, search: LexiconSearch, rows: IntArray, posterior: LexiconPosterior
    ) -> tuple[IntArray, LexiconPosterior]:
        """Add unexplained examples to the sample and search again, while that halves them."""
        previous_error_count = np.inf
        while len(rows) < len(self.data):
            error_rows = np.flatnonzero(posterior.compute_intended_probabilities() < 0.5)
            error_rows = np.setdiff1d(error_rows, rows, assume_unique=True)
            is_first_round = previous_error_count == np.inf
            if not is_first_round and not 0 < len(error_rows) < previous_error_count / 2:
                break
            random_rows = self.sample_rows(SAMPLE_SIZES[1]) if is_first_round else rows
            added_rows = self.rng.permutation(error_rows)[:MAX_ADDED_ERROR_COUNT]
            rows = np.unique(np.concatenate([rows, random_rows, added_rows]))
            senses = [(sense.word, sense.box, sense.weight) for sense in posterior.senses]
            search.optimize_senses(self.data.select_rows(rows), senses)
            posterior, previous_error_count = self.refit_weights(search.posterior), len(error_rows)
        return rows, posterior


def _can_warm_start(previous: Lexicon, example_count: int, settings: Settings) -> bool:
    # Periodic restarts escape the local optima that early examples lead to.
    counts = (example_count, sum(previous.answer_counts.values()))
    has_grown = len({int(log(count, RESTART_GROWTH_FACTOR)) for count in counts}) > 1
    # Prototypes have no bounds to start from, and a target count is reached by merging alone.
    return not (has_grown or settings.target_senses or previous.senses()[0].prototype)


def _check_limits(word_count: int, feature_count: int) -> None:
    if not word_count:
        raise InputError("No example has a word. Expected at least one.")
    if word_count > MAX_WORD_COUNT:
        raise InputError(
            f"{word_count:,} different words exceed the limit of {MAX_WORD_COUNT:,}. "
            "Check the word column, or remove the rarest words."
        )
    if feature_count > MAX_FEATURE_COUNT:
        raise InputError(
            f"{feature_count:,} features exceed the limit of {MAX_FEATURE_COUNT}. Select fewer."
        )
