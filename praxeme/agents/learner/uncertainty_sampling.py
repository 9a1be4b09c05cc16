"""Active learning: selection of the action whose label is expected to be most informative.

An action scores highly if no verb is certain to apply to it, if several words are probable, or if
it is dissimilar to all past actions, since an unobserved word may apply there.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from praxeme.agents.learner.forward_model import (
    PredictedOutcomes,
    compute_similarity,
    encode_preconditions,
)
from praxeme.core.actions import Action
from praxeme.core.domain import Domain
from praxeme.core.episode import Episode
from praxeme.core.features import VERB, Words
from praxeme.lexicon import Lexicon
from praxeme.lexicon.examples import FloatArray

CANDIDATE_COUNT = 96
"""The number of actions that are scored in each world."""
NOVELTY_WEIGHT = 1.5
"""The score of an action dissimilar to all past ones. One to which no verb applies scores 1."""
AMBIGUITY_WEIGHT = 0.3
"""The score of an uncertain choice of word. It is low because several words can be correct."""


class UncertaintySampler:
    """Scores candidate actions by the expected informativeness of their labels."""

    def __init__(
        self,
        lexicons: Mapping[str, Lexicon],
        episodes: Sequence[Episode],
        utterances: Sequence[Words],
        domain: Domain,
    ) -> None:
        self._lexicons, self._past_columns = lexicons, encode_preconditions(episodes, domain)
        self._is_unlabelled = np.array([not words for words in utterances], np.float32)
        senses = (sense for lexicon in lexicons.values() for sense in lexicon.senses())
        self._irrelevant_features = self._past_columns.keys() - {
            name for sense in senses for name in sense.when
        }

    def select_action(
        self, worlds: Sequence[PredictedOutcomes], rng: np.random.Generator
    ) -> tuple[int, Action]:
        """Return the best world's index and action, among a sample of each world's actions."""
        candidates = [_sample_candidates(outcomes, rng) for outcomes in worlds]
        scores = np.array([self._score_candidates(outcomes) for outcomes in candidates])
        index, row = divmod(int(scores.argmax()), CANDIDATE_COUNT)
        return index, candidates[index].actions[row]

    def _score_candidates(self, outcomes: PredictedOutcomes) -> FloatArray:
        similarity = compute_similarity(
            outcomes.preconditions, self._past_columns, self._irrelevant_features
        )
        scores = NOVELTY_WEIGHT / (1 + 3 * similarity.sum(axis=1))
        for slot, lexicon in self._lexicons.items():
            applicability, probabilities = lexicon.evaluate_senses(outcomes.features, len(outcomes))
            scores += AMBIGUITY_WEIGHT * (1 - probabilities.max(axis=0))
            if slot == VERB:
                scores += 1 - lexicon.compute_word_applicability(applicability).max(axis=0)
        # A failed action is less informative, and one like an unlabelled episode yields no word.
        return np.asarray(
            scores * (1 + outcomes.success) / (1 + 20 * similarity @ self._is_unlabelled)
        )


def _sample_candidates(outcomes: PredictedOutcomes, rng: np.random.Generator) -> PredictedOutcomes:
    """Sample actions, with a schema's weight sublinear in its number of parameter settings."""
    schemas = outcomes.preconditions["schema"].codes
    weights = np.bincount(schemas)[schemas] ** -0.6
    rows = rng.choice(len(outcomes), CANDIDATE_COUNT, p=weights / weights.sum())
    return outcomes.select_rows(rows)
