"""The probability of a labelling, and its training by marginal likelihood.

A label's score adds a fixed prior, the alignment model's score, and a log-linear term over the
token's features. A labelling adds hashed features of its structure and execution.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from praxeme.semantics import inventory as inv
from praxeme.semantics import layout
from praxeme.semantics.alignment import AlignmentModel
from praxeme.semantics.examples import EncodedExample, Example, ExampleMemory
from praxeme.semantics.layout import FloatArray, IntArray, SceneArrays
from praxeme.semantics.search import (
    Buffers,
    Candidates,
    SearchProblem,
    accumulate_gradients,
    allocate_buffers,
    allocate_candidates,
    run_chains,
)
from praxeme.semantics.settings import SentenceSettings
from praxeme.semantics.structure import STRUCTURE_WEIGHT_COUNT
from praxeme.semantics.vocabulary import START_WORD, SentenceFeatures

_MASKED_SCORE = -1e4
_MIN_PROBABILITY = 1e-5
_MIN_LINK_COST = 0.5
_ODDS_RATIO_WEIGHT = 2.0
_END_TAG_COST = 1.0
_INFEASIBILITY_COST = 2.0
_PROPOSAL_TEMPERATURE = 2.0
_INITIAL_TEMPERATURE = 2.5
_INITIAL_ACCUMULATOR = 0.1
# Weights of a primitive's own column, its category's, and the one shared with related primitives.
_CONCEPT_WEIGHTS = (1.0, 0.3, 0.7)
# Below 1, a superlative that picks the observed object only by chance has a negative expected gain.
_CHOICE_WEIGHT = 0.9

# Starting points of a chain: the best label at each position, no labels, the example's labelling
# from its last update, and the best candidate of the current search.
_GREEDY, _EMPTY, _STORED, _BEST = 0, 1, 2, -1
# Each chain has a fraction of the steps, whether it targets the observed outcome, and a start.
_PREDICTION_CHAINS = tuple((0.25, False, start) for start in (_GREEDY, _EMPTY, _GREEDY, _BEST))
_POSTERIOR_CHAINS = (
    (0.0, True, _STORED),
    *((0.15, True, start) for start in (_GREEDY, _EMPTY, _GREEDY, _EMPTY)),
    (0.4, True, _BEST),
)
_CONTRASTIVE_CHAINS = (
    (0.0, True, _STORED),
    (0.15, False, _GREEDY),
    (0.2, True, _GREEDY),
    (0.2, True, _EMPTY),
    (0.35, True, _BEST),
    (0.1, False, _BEST),
)


class SearchResult(NamedTuple):
    """A finished search.

    Attributes:
        indices: Indices of the well-typed labellings in `candidates`.
        scores: Their log potentials, including the execution features.
        results: Their rows of `candidates.results`.
    """

    problem: SearchProblem
    candidates: Candidates
    buffers: Buffers
    indices: IntArray
    scores: FloatArray
    results: FloatArray


def compute_softmax(scores: FloatArray) -> FloatArray:
    """Normalise exponentiated `scores` along the last axis."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _apply_adagrad(
    table: NDArray[Any], rows: IntArray, gradient: NDArray[Any], rate: float
) -> None:
    accumulators = table[1, rows] + gradient**2
    table[1, rows] = accumulators
    table[0, rows] += rate * gradient / np.sqrt(accumulators + _INITIAL_ACCUMULATOR)


def _run_schedule(
    starts: IntArray,
    schedule: FloatArray,
    problem: SearchProblem,
    scenes: SceneArrays,
    buffers: Buffers,
) -> Candidates:
    candidates = allocate_candidates(int(schedule[:, 0].sum()), starts.shape[1])
    program, workspace = layout.allocate_program(), layout.allocate_workspace(scenes)
    run_chains(starts, schedule, problem, scenes, program, workspace, candidates, buffers)
    return candidates


class LabellingModel:
    """Scores, searches and learns labellings of the sentences in `memory`.

    Attributes:
        weights: (2, feature, concept) weights, and their AdaGrad accumulators.
        structure: (2, hashed feature) weights, and their AdaGrad accumulators.
    """

    def __init__(self, memory: ExampleMemory, settings: SentenceSettings) -> None:
        self.memory = memory
        self.settings = settings
        self.alignment = AlignmentModel(settings.alignment_smoothing)
        self.weights = np.zeros((2, 0, 0), np.float32)
        self.structure = np.zeros((2, STRUCTURE_WEIGHT_COUNT))
        self._structure_gradient = np.zeros(STRUCTURE_WEIGHT_COUNT)
        self._touched = np.zeros(STRUCTURE_WEIGHT_COUNT, np.int64)
        self.grow_tables()

    def grow_tables(self) -> None:
        """Make room for the memory's new words, features and primitives."""
        inventory, vocabulary = self.memory.inventory, self.memory.vocabulary
        self.alignment.grow_tables(len(vocabulary.word_indices), len(inventory.primitives))
        missing_rows = len(vocabulary.rows) - self.weights.shape[1]
        missing_columns = len(inventory.concepts) - self.weights.shape[2]
        if missing_rows > 0 or missing_columns > 0:
            extra_rows = missing_rows + len(vocabulary.rows) // 4 if missing_rows > 0 else 0
            padding = ((0, 0), (0, extra_rows), (0, max(missing_columns, 0)))
            self.weights = np.pad(self.weights, padding)
        categories = inventory.table[:, 0]
        available = inventory.find_available_labels(self.settings.enabled_tags)
        category_sizes = np.bincount(categories, available[2])[categories]
        costs = self.settings.label_cost * (
            1 + np.isin(categories, (inv.CLAUSE_START, inv.ORDINAL, inv.COLUMN))
        )
        self._costs = costs + np.log1p(category_sizes)
        self._costs[[inv.SKIP_LABEL, inv.CONTINUE_LABEL]] = 0
        self._priors = np.where(available, [[0], [-1], [-1]] * self._costs, _MASKED_SCORE)
        self._concepts = np.zeros((len(inventory.concepts), len(categories)), np.float32)
        for concepts, weight in zip(inventory.table[:, 2:].T, _CONCEPT_WEIGHTS, strict=True):
            self._concepts[concepts, np.arange(len(categories))] = weight

    def _compute_alignment_scores(self, words: IntArray) -> FloatArray:
        """Return the alignment model's (token, label) scores, with bounds.

        A word favours a tag only as far as its presence in a sentence predicts the tag, which
        keeps tags off function words. No label's score exceeds its cost by more than the coverage
        bonus. Answers constrain programs far less than actions do, so the more answers the memory
        has, the more a program gains by explaining words.
        """
        settings, answer_fraction = self.settings, self.memory.answer_fraction
        scores = self.alignment.compute_scores(words)
        tag_scores = np.minimum(
            scores * (1 + settings.coverage_gain * answer_fraction),
            _ODDS_RATIO_WEIGHT * np.maximum(self.alignment.compute_log_odds_ratios(words), 0),
        )
        scores = np.where(
            self._priors[2] > _MASKED_SCORE,
            np.minimum(tag_scores, self._costs + settings.coverage_bonus * answer_fraction),
            np.minimum(scores, self._costs - _MIN_LINK_COST),
        )
        scores[:, [inv.SKIP_LABEL, inv.CONTINUE_LABEL]] = 0
        scores[words == START_WORD] = 0
        return np.asarray(settings.alignment_weight * scores)

    def compute_emissions(self, features: SentenceFeatures) -> FloatArray:
        """Return (position, label) scores, with a link and a tag position for each token."""
        scores = features.values @ self.weights[0, features.rows] @ self._concepts
        scores = scores + self._compute_alignment_scores(features.words)
        emissions = scores[:, None, :] + self._priors[1:]
        # The start marker carries the first clause's type, and no tag.
        emissions[0, 0] = scores[0] + self._priors[0]
        emissions[0, 1] = _MASKED_SCORE
        emissions[0, 1, inv.SKIP_LABEL] = 0
        emissions[-1, 1, inv.CONTINUE_LABEL :] -= _END_TAG_COST
        return np.asarray(emissions.reshape(2 * len(scores), -1))

    def _build_problem(self, example: EncodedExample) -> SearchProblem:
        emissions = self.compute_emissions(example.features)
        proposals = compute_softmax(emissions / _PROPOSAL_TEMPERATURE)
        # Propose changes mostly where the label is uncertain, and to tags more than to links.
        position_weights = np.sqrt(1.001 - proposals.max(axis=1))
        position_weights[2::2] *= 0.5
        return SearchProblem(
            emissions,
            proposals.cumsum(axis=1),
            position_weights.cumsum(),
            example.features.words,
            self.memory.inventory.table,
            self.memory.inventory.value_attributes,
            self.structure[0],
            example.answers,
            example.effects,
        )

    def _get_error_penalty(self, example: EncodedExample) -> float:
        return (
            self.settings.answer_penalty if len(example.answers) else self.settings.action_penalty
        )

    def search_labellings(
        self,
        example: EncodedExample,
        step_count: int,
        rng: np.random.Generator,
        chains: tuple[tuple[float, bool, int], ...] = _PREDICTION_CHAINS,
        stored_labels: IntArray | None = None,
    ) -> SearchResult:
        """Run `chains` for `step_count` proposals in all, and return the candidates."""
        problem = self._build_problem(example)
        greedy = problem.emissions.argmax(axis=1)
        empty = np.resize([inv.CONTINUE_LABEL, inv.SKIP_LABEL], len(greedy))
        empty[0] = greedy[0]
        starts = np.array([greedy, empty, greedy if stored_labels is None else stored_labels])
        penalty = self._get_error_penalty(example)
        schedule = np.array(
            [
                (fraction * step_count + 1, penalty * is_targeted, _INITIAL_TEMPERATURE, start)
                for fraction, is_targeted, start in chains
            ]
        )
        buffers = allocate_buffers(problem, rng)
        candidates = _run_schedule(starts, schedule, problem, example.scenes, buffers)
        indices = np.flatnonzero(candidates.programs[: candidates.sizes[0]] != layout.UNSET)
        results = candidates.results[candidates.programs[indices]]
        # An infeasible program keeps some probability, or training would leave its score unbounded.
        results[:, 2] += 1 - results[:, 3]
        scores = (
            candidates.scores[indices] + results[:, 0] - _INFEASIBILITY_COST * (1 - results[:, 3])
        )
        return SearchResult(problem, candidates, buffers, indices, scores, results)

    def learn_example(
        self,
        example: Example,
        step_count: int,
        rng: np.random.Generator,
        *,
        is_discriminative: bool,
    ) -> None:
        """Infer the example's labelling from its outcome, and update the model towards it."""
        encoded = self.memory.encode_example(example)
        features = encoded.features
        if is_discriminative and self.settings.dropout:
            is_kept = rng.random(len(features.rows)) >= self.settings.dropout
            features = features._replace(values=features.values * is_kept)
        # Leaving the example's own counts out stops it from confirming a spurious labelling.
        if example.counts is not None:
            self.alignment.add_counts(features.words, example.counts, -1)
            example.counts = None
        chains = _CONTRASTIVE_CHAINS if is_discriminative else _POSTERIOR_CHAINS
        search = self.search_labellings(
            encoded._replace(features=features), step_count, rng, chains, example.labels
        )
        if not len(search.indices):
            return
        labels, errors = search.candidates.labels[search.indices], search.results[:, 2]
        scores = (
            search.scores
            + _CHOICE_WEIGHT * search.results[:, 1]
            - self._get_error_penalty(encoded) * errors
        )
        if is_discriminative:
            scores -= self.settings.sparsity * np.count_nonzero(labels > inv.CONTINUE_LABEL, axis=1)
        posterior = compute_softmax(scores)
        example.labels = labels[posterior.argmax()].copy()
        example.error_count = float(errors[posterior.argmax()])
        is_probable = posterior > _MIN_PROBABILITY
        weights = posterior[is_probable] * np.exp(-posterior @ errors)
        example.counts = self.alignment.count_labels(labels[is_probable], weights)
        self.alignment.add_counts(features.words, example.counts, 1)
        if is_discriminative:
            self._update_weights(features, search, posterior - compute_softmax(search.scores))

    def _update_weights(
        self, features: SentenceFeatures, search: SearchResult, differences: FloatArray
    ) -> None:
        """Take an AdaGrad step, given posterior minus prior probability for each labelling."""
        coefficients = np.zeros(search.candidates.sizes[0])
        coefficients[search.indices] = differences * (np.abs(differences) > _MIN_PROBABILITY)
        gradient = np.zeros_like(search.problem.emissions)
        touched_count = accumulate_gradients(
            coefficients,
            search.problem,
            layout.allocate_program(),
            search.candidates,
            search.buffers,
            gradient,
            self._structure_gradient,
            self._touched,
        )
        label_gradient = (gradient[::2] + gradient[1::2]).astype(np.float32)
        weight_gradient = features.values.T @ (label_gradient @ self._concepts.T)
        _apply_adagrad(self.weights, features.rows, weight_gradient, self.settings.learning_rate)
        touched = self._touched[:touched_count]
        _apply_adagrad(
            self.structure, touched, self._structure_gradient[touched], self.settings.structure_rate
        )
        self._structure_gradient[touched] = 0
