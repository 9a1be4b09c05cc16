"""Vectorized Gibbs chains, each resampling one sense while the other senses stay fixed.

With the other senses fixed, covering an example adds a known amount to the log posterior. Given the
sense's other conditions, these amounts sum by value along an axis, so both the best restriction of
that axis and an exact Gibbs sample have a closed form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from praxeme.lexicon.examples import BoolArray, FloatArray, IntArray
from praxeme.lexicon.posterior import Hypothesis, LexiconPosterior, TrainingSet
from praxeme.lexicon.prior import ConditionPrior, compute_log_weight_prior

_MAX_BATCH_CELLS = 1_000_000
"""The maximum of examples times chains in one batch."""
_OVERLAP_MIXTURES = np.array([(1, 0), (0, 1), (0.2, 0)], np.float32)
"""Weights on the two rows of `linearize_overlap_costs`: current, strict and lenient."""


@dataclass(frozen=True)
class SenseProposal:
    """A request for a new sense of `word`.

    Attributes:
        word: The word's index.
        replaced: The current senses that it would replace.
        initial_boxes: The boxes from which chains start.
        weight: The initial weight.
        additional_senses: Other new senses that are assumed to be added with it.
    """

    word: int
    replaced: tuple[Hypothesis, ...]
    initial_boxes: Sequence[BoolArray]
    weight: float = 1.0
    additional_senses: tuple[Hypothesis, ...] = ()

    @classmethod
    def from_senses(cls, data: TrainingSet, senses: tuple[Hypothesis, ...]) -> "SenseProposal":
        """Propose to replace `senses`, starting from their union and from their bounding box."""
        rows = np.concatenate([sense.positive_rows for sense in senses])
        union = np.logical_or.reduce([sense.box for sense in senses])
        bounding_box = data.space.compute_bounding_box(data.codes[:, rows])
        weight = max(sense.weight for sense in senses)
        return cls(senses[0].word, senses, [union, bounding_box], weight)


def batch_proposals(
    posterior: LexiconPosterior, proposals: Sequence[SenseProposal], chain_count: int
) -> Iterator[Sequence[SenseProposal]]:
    """Split `proposals`, with `chain_count` chains each, into batches of bounded memory."""
    batch_size = max(1, _MAX_BATCH_CELLS // (chain_count * len(posterior.data)))
    for start in range(0, len(proposals), batch_size):
        yield proposals[start : start + batch_size]


def optimize_proposals(
    posterior: LexiconPosterior, proposals: Sequence[SenseProposal], rng: np.random.Generator
) -> Iterator[Hypothesis]:
    """Yield the best sense that a few chains find for each of `proposals`."""
    data = posterior.data
    chain_count = 6 if len(data) < 500 else 2
    for batch in batch_proposals(posterior, proposals, chain_count):
        chains = GibbsChains(posterior, batch, chain_count, rng, vary_overlap_costs=True)
        for greedy in (False, True, True):
            chains.run_sweep(greedy)
        boxes, weights = chains.boxes.T.copy(), chains.weights.tolist()
        for index, proposal in enumerate(batch):
            chain_indices = range(index * chain_count, (index + 1) * chain_count)
            distinct_chains = {boxes[chain].tobytes(): chain for chain in chain_indices}
            candidates = [
                data.create_hypothesis(proposal.word, boxes[chain], weights[chain])
                for chain in distinct_chains.values()
            ]
            candidates = [sense for sense in candidates if len(sense.positive_rows)] or candidates
            if len(candidates) > 1:
                candidates.sort(
                    key=lambda sense: (
                        -posterior.compute_gain(
                            proposal.replaced, [sense, *proposal.additional_senses]
                        )
                    )
                )
            yield candidates[0]


class GibbsChains:
    """`chain_count` chains for each proposal. The last axis of every array indexes the chains.

    Attributes:
        boxes: The current box of each chain.
        weights: The current weight of each chain.
        prior: The prior over each chain's box.
    """

    def __init__(
        self,
        posterior: LexiconPosterior,
        proposals: Sequence[SenseProposal],
        chain_count: int,
        rng: np.random.Generator,
        vary_overlap_costs: bool = False,
    ) -> None:
        data = posterior.data
        self._space, self._codes, self._rng = data.space, data.codes, rng
        boxes = [
            proposal.initial_boxes[chain % len(proposal.initial_boxes)]
            for proposal in proposals
            for chain in range(chain_count)
        ]
        self.boxes = np.stack(boxes, axis=1)
        self.weights: FloatArray = np.repeat([p.weight for p in proposals], chain_count)
        statistics = np.dstack([posterior.sum_statistics(p.replaced) for p in proposals])
        self.prior = ConditionPrior.from_statistics(
            self._space, statistics.repeat(chain_count, axis=2)
        )

        fixed_weights = [
            posterior.compute_weights(p.replaced, p.additional_senses) for p in proposals
        ]
        self._label_weights, self._total_weights = (
            np.array(fixed_weights, np.float32).transpose(1, 2, 0).repeat(chain_count, axis=2)
        )
        words = np.repeat([proposal.word for proposal in proposals], chain_count)
        self._is_positive = data.labels[:, None] == words
        slip_odds = posterior.slip_probabilities / (1 - posterior.slip_probabilities.sum())
        self._slip_odds = slip_odds.astype(np.float32)[data.labels, None]
        mixture_indices = np.arange(chain_count) % len(_OVERLAP_MIXTURES) * vary_overlap_costs
        mixtures = _OVERLAP_MIXTURES[mixture_indices]
        costs = np.vstack([mixtures @ _compute_coverage_costs(posterior, p) for p in proposals])
        likelihoods = self._label_weights / self._total_weights + self._slip_odds
        self._uncovered_scores = np.log(likelihoods) + costs.T
        self._gains = self._compute_gains(self.weights)
        self._satisfied_counts = np.zeros(self._gains.shape, np.int16)
        for axis_index in range(len(self._codes)):
            self._satisfied_counts += self._evaluate_axis(axis_index)

    def run_sweep(self, greedy: bool = False) -> None:
        """Resample every axis and then the weight. If `greedy`, maximize instead of sampling."""
        axis_count = len(self._codes)
        # Rarely relevant axes go first, so that a bounding box drops them and keeps likely ones.
        priorities = np.log(self.prior.relevance.mean(axis=1)) + self._rng.gumbel(size=axis_count)
        for index in priorities.argsort().tolist():
            axis = self._space.axes[index]
            self._satisfied_counts -= self._evaluate_axis(index)
            one_hot = (self._codes[index] == np.arange(axis.size)[:, None]).astype(np.float32)
            value_gains = one_hot @ (self._gains * (self._satisfied_counts == axis_count - 1))
            resample = self._resample_set if axis.kind == "set" else self._resample_bound
            self.boxes[axis.value_slice] = resample(index, value_gains, greedy)
            self._satisfied_counts += self._evaluate_axis(index)
        self._resample_weights(greedy)

    def has_positive_rows(self) -> BoolArray:
        """Return whether each chain's box covers an example of its word."""
        is_covered = self._satisfied_counts == len(self._codes)
        return np.asarray((self._is_positive & is_covered).any(axis=0))

    def _resample_set(self, index: int, value_gains: FloatArray, greedy: bool) -> BoolArray:
        prior, size = self.prior, len(value_gains)
        log_odds = value_gains + prior.log_odds_member[index]
        member_scores = log_odds.clip(min=0) if greedy else np.logaddexp(log_odds, 0)
        # The options are: each single value, each complement, a subset, and no restriction.
        scores = np.empty((2 * size + 2, value_gains.shape[1]))
        scores[-1] = value_gains.sum(axis=0)
        scores[:size] = value_gains + prior.log_odds_single[0, index]
        scores[size:-2] = scores[-1] - value_gains + prior.log_odds_single[1, index]
        scores[-2] = member_scores.sum(axis=0) + prior.log_odds_subset[index]
        # The best subset excludes a value about which there is no evidence.
        subset = log_odds > (1e-4 if greedy else self._rng.logistic(size=value_gains.shape))
        scores[-2, ~subset.any(axis=0)] = -np.inf
        choice = self._select_option(scores, greedy)
        return np.where(choice == 2 * size, subset, _build_option_masks(size).take(choice, axis=1))

    def _resample_bound(self, index: int, value_gains: FloatArray, greedy: bool) -> BoolArray:
        scores = value_gains.cumsum(axis=0)
        scores[:-1] += self.prior.log_odds_bound[index]
        if greedy:
            # Among tied bounds, the median leaves the widest margin.
            is_tied = scores >= scores.max(axis=0) - 1e-4
            last_bin = (is_tied.cumsum(axis=0) * 2 < is_tied.sum(axis=0)).sum(axis=0)
        else:
            last_bin = self._select_option(scores, greedy)
        return np.asarray(np.arange(len(value_gains))[:, None] <= last_bin)

    def _resample_weights(self, greedy: bool) -> None:
        """Take a Metropolis step in the log weight."""
        weights = self.weights * np.exp(self._rng.normal(0, 0.8, len(self.weights)))
        gains = self._compute_gains(weights)
        deltas = self._score_chains(gains, weights) - self._score_chains(self._gains, self.weights)
        is_accepted = deltas > (0 if greedy else -self._rng.exponential(size=len(deltas)))
        self.weights = np.where(is_accepted, weights, self.weights)
        self._gains = np.where(is_accepted, gains, self._gains)

    def _select_option(self, scores: FloatArray, greedy: bool) -> IntArray:
        noise = 0 if greedy else self._rng.gumbel(size=scores.shape)
        return np.asarray((scores + noise).argmax(axis=0))

    def _score_chains(self, gains: FloatArray, weights: FloatArray) -> FloatArray:
        is_covered = self._satisfied_counts == len(self._codes)
        return np.asarray((gains * is_covered).sum(axis=0) + compute_log_weight_prior(weights))

    def _compute_gains(self, weights: FloatArray) -> FloatArray:
        """Return the change in the log posterior from covering each example."""
        weights = weights.astype(np.float32)
        label_weights = self._label_weights + self._is_positive * weights
        likelihoods = label_weights / (self._total_weights + weights) + self._slip_odds
        return np.asarray(np.log(likelihoods) - self._uncovered_scores)

    def _evaluate_axis(self, index: int) -> BoolArray:
        """Return whether each example satisfies each chain's condition on axis `index`."""
        allowed = self.boxes[self._space.axes[index].full_slice]
        return np.asarray(allowed.take(self._codes[index], axis=0))


def _compute_coverage_costs(posterior: LexiconPosterior, proposal: SenseProposal) -> FloatArray:
    costs = posterior.linearize_overlap_costs(proposal.word, proposal.replaced).astype(np.float32)
    # A sense with one example must keep covering it, or its box would become empty.
    if len(rows := [row for sense in proposal.replaced for row in sense.positive_rows[:2]]) == 1:
        costs[:, rows[0]] -= 20
    return costs


@lru_cache(64)
def _build_option_masks(size: int) -> BoolArray:
    """Return the values allowed by each option of `_resample_set`, with all for the subset."""
    identity = np.eye(size, dtype=bool)
    return np.hstack([identity, ~identity, np.ones((size, 2), bool)])
