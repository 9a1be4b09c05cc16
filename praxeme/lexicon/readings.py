"""Sampling *readings*: alternative conditions of each sense, drawn from its posterior."""

from collections.abc import Iterator

import numpy as np

from praxeme.lexicon.examples import BoolArray, FloatArray
from praxeme.lexicon.posterior import LexiconPosterior
from praxeme.lexicon.prior import ConditionPrior, compute_statistics
from praxeme.lexicon.sampling import GibbsChains, SenseProposal, batch_proposals
from praxeme.lexicon.senses import SenseReading, round_significant
from praxeme.lexicon.space import ConditionSpace

MAX_CHAIN_COUNT = 16
BURN_IN_SWEEPS = 4


def sample_readings(
    posterior: LexiconPosterior, count: int, rng: np.random.Generator
) -> Iterator[list[SenseReading]]:
    """Yield about `count` samples per sense, given the others. If `count` is 1, yield the sense."""
    data, space = posterior.data, posterior.data.space
    if count == 1:
        for sense in posterior.senses:
            yield _aggregate_samples(space, sense.box[:, None], np.array([sense.weight]))
        return
    # With many examples the posterior is concentrated, so fewer chains suffice.
    chain_count = int(np.clip(8000 // len(data), 2, min(count, MAX_CHAIN_COUNT)))
    proposals = [SenseProposal.from_senses(data, (sense,)) for sense in posterior.senses]
    for batch in batch_proposals(posterior, proposals, chain_count):
        chains = GibbsChains(posterior, batch, chain_count, rng)
        current_boxes = np.stack([proposal.replaced[0].box for proposal in batch], axis=1)
        current_boxes = current_boxes.repeat(chain_count, axis=1)
        box_samples, weight_samples = [], []
        for sweep in range(BURN_IN_SWEEPS + 2 * -(-count // MAX_CHAIN_COUNT)):
            chains.run_sweep(greedy=sweep == 0)
            if len(batch) == len(proposals):
                chains.prior = _compute_conditional_prior(space, chains.boxes, chain_count)
            if sweep >= BURN_IN_SWEEPS and sweep % 2:
                box_samples.append(
                    np.where(chains.has_positive_rows(), chains.boxes, current_boxes)
                )
                weight_samples.append(chains.weights)
        for start in range(0, len(batch) * chain_count, chain_count):
            chain_slice = slice(start, start + chain_count)
            boxes = np.hstack([sample[:, chain_slice] for sample in box_samples])
            weights = np.hstack([sample[chain_slice] for sample in weight_samples])
            yield _aggregate_samples(space, boxes, weights)


def _compute_conditional_prior(
    space: ConditionSpace, boxes: BoolArray, chain_count: int
) -> ConditionPrior:
    """Return each box's prior given the other senses, which have `chain_count` boxes each."""
    statistics = compute_statistics(space, boxes)
    shape = (*statistics.shape[:2], boxes.shape[1] // chain_count, chain_count)
    sense_means = statistics.reshape(shape).mean(axis=3)
    other_sums = sense_means.sum(axis=2, keepdims=True) - sense_means
    return ConditionPrior.from_statistics(space, other_sums.repeat(chain_count, axis=2))


def _aggregate_samples(
    space: ConditionSpace, boxes: BoolArray, weights: FloatArray
) -> list[SenseReading]:
    """Return one reading per distinct box, in order of decreasing frequency."""
    indices_by_box: dict[bytes, list[int]] = {}
    for index, box in enumerate(boxes.T):
        indices_by_box.setdefault(box.tobytes(), []).append(index)
    return [
        SenseReading(
            p=round_significant(len(indices) / len(weights)),
            weight=float(weights[indices].mean()),
            when=space.decode_box(boxes[:, indices[0]]),
        )
        for indices in sorted(indices_by_box.values(), key=len, reverse=True)
    ]
