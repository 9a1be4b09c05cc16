"""The learner's forward model, which predicts the features of an action before it runs.

Words describe what happens, which can differ from what was requested: a large object forces the
palm posture, and a heavy one does not move. These rules are learned by the algorithm that learns
words. Each feature has a lexicon whose words are the values that differed from the request, and
whose empty slot means that the request was met.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from praxeme.core.actions import PARAMETERS, Action
from praxeme.core.domain import BASIC, Domain, enumerate_actions
from praxeme.core.episode import Episode
from praxeme.core.features import FeatureStructure
from praxeme.lexicon import Lexicon, Settings, learn_lexicon
from praxeme.lexicon.examples import (
    CategoricalColumn,
    FloatArray,
    IntArray,
    ProbabilisticColumn,
    encode_records,
)

HISTORY_LENGTH = 1000
"""The number of most recent episodes that the forward model is learned from."""

_ACHIEVED = "achieved"
_MISMATCH_WEIGHT = 0.4
"""Similarity multiplier for each feature in which a past episode and a candidate action differ."""

Columns = Mapping[str, CategoricalColumn]
ForwardModel = Mapping[str, Lexicon]


@dataclass(frozen=True)
class PredictedOutcomes:
    """Candidate actions in one world, with a prediction for each.

    Attributes:
        actions: The candidate actions.
        preconditions: Their parameters and the world features.
        features: Every linking feature, given or predicted.
        success: The probability that each action achieves its physical aim.
    """

    actions: Sequence[Action]
    preconditions: Columns
    features: Mapping[str, CategoricalColumn | ProbabilisticColumn]
    success: FloatArray

    def __len__(self) -> int:
        return len(self.actions)

    def select_rows(self, rows: IntArray) -> "PredictedOutcomes":
        """Return the predictions for the actions at the indices `rows`."""
        return PredictedOutcomes(
            [self.actions[row] for row in rows],
            {name: column[rows] for name, column in self.preconditions.items()},
            {name: column[rows] for name, column in self.features.items()},
            self.success[rows],
        )


def list_observed_features(episodes: Sequence[Episode], domain: Domain) -> list[str]:
    """List the features of `domain`, followed by any others that occur in `episodes`."""
    names = set[str]().union(*(episode.features for episode in episodes))
    return [*domain.features, *sorted(names - domain.features.keys())]


def learn_forward_model(
    episodes: Sequence[Episode], seed: int, domain: Domain = BASIC
) -> dict[str, Lexicon]:
    """Learn a lexicon for each feature that has differed from its request, and one for failure."""
    recent_episodes = episodes[-HISTORY_LENGTH:]
    requests = [episode.action.parameters for episode in recent_episodes]
    world_names = domain.get_feature_names("world")
    deviations = {
        name: [
            None if episode.features.get(name) == request.get(name) else episode.features.get(name)
            for episode, request in zip(recent_episodes, requests, strict=True)
        ]
        for name in list_observed_features(recent_episodes, domain)
        if name not in world_names
    }
    deviations[_ACHIEVED] = [None if episode.achieved else "no" for episode in recent_episodes]
    preconditions, settings = (
        encode_preconditions(recent_episodes, domain),
        Settings(readings=8, seed=seed),
    )
    lexicons = {
        name: learn_lexicon(preconditions, CategoricalColumn.from_cells(values), settings)
        for name, values in deviations.items()
        if any(values)
    }
    return {name: lexicon.model_copy(update={"history": ()}) for name, lexicon in lexicons.items()}


def predict_outcomes(
    model: ForwardModel,
    episodes: Sequence[Episode],
    world: FeatureStructure,
    domain: Domain = BASIC,
) -> PredictedOutcomes:
    """Predict the outcome of every action that applies to the object that `world` describes."""
    # A plug-in schema becomes a candidate once it has been observed.
    domain = domain.with_schemas({episode.action.schema for episode in episodes})
    actions, parameters = _encode_actions(world["object"], domain)
    action_count = len(actions)
    codes = np.zeros(action_count, np.int16)
    world_columns = {name: CategoricalColumn((value,), codes) for name, value in world.items()}
    preconditions = {**parameters, **world_columns}
    features: dict[str, CategoricalColumn | ProbabilisticColumn] = dict(preconditions)
    success = _estimate_success_rate(preconditions, episodes[-HISTORY_LENGTH:], domain)
    for name, lexicon in model.items():
        if name in world_columns:
            continue
        deviation_probabilities = lexicon.predict_probabilities(preconditions, action_count)[
            :, : len(lexicon.words)
        ]
        match_probabilities = (1 - deviation_probabilities.sum(axis=1, keepdims=True)).clip(min=0)
        if name == _ACHIEVED:
            success *= match_probabilities[:, 0]
        elif request := parameters.get(name):
            requested = match_probabilities * (
                request.codes[:, None] == np.arange(len(request.values))
            )
            probabilities = np.hstack([deviation_probabilities, requested])
            features[name] = ProbabilisticColumn(lexicon.words + request.values, probabilities)
        else:
            features[name] = ProbabilisticColumn(lexicon.words, deviation_probabilities)
    return PredictedOutcomes(actions, preconditions, features, success)


def compute_similarity(
    candidates: Columns, past_columns: Columns, irrelevant_features: Collection[str] = ()
) -> FloatArray:
    """Compute the similarity of preconditions, with the shape (candidates, past).

    Actions of different schemas have similarity 0, and the phase is disregarded.

    Args:
        candidates: The preconditions of the candidate actions.
        past_columns: The preconditions of past episodes.
        irrelevant_features: Features in which a mismatch lowers the similarity less.
    """
    weights = {
        name: _MISMATCH_WEIGHT * (2 if name in irrelevant_features else 1) for name in past_columns
    }
    similarity = np.ones((len(candidates["schema"]), len(past_columns["schema"])), np.float32)
    for name, weight in (weights | {"schema": 0.0, "phase": 1.0}).items():
        values = candidates[name].values
        matches = np.arange(len(values))[:, None] == past_columns[name].recode_values(values)
        similarity *= np.where(matches, np.float32(1), np.float32(weight))[candidates[name].codes]
    return similarity


def encode_preconditions(episodes: Sequence[Episode], domain: Domain) -> Columns:
    """Encode each episode's action parameters and world features."""
    parameters = encode_records([episode.action.parameters for episode in episodes], PARAMETERS)
    features = [episode.features for episode in episodes]
    return parameters | encode_records(features, domain.get_feature_names("world"))


def _estimate_success_rate(
    candidates: Columns, episodes: Sequence[Episode], domain: Domain
) -> FloatArray:
    """Average success over similar episodes. Unlike a learned rule, this reflects one failure."""
    finished_episodes = [episode for episode in episodes if episode.action.phase != "interrupted"]
    similarity = compute_similarity(candidates, encode_preconditions(finished_episodes, domain))
    achieved = np.array([episode.achieved for episode in finished_episodes], np.float32)
    return np.asarray((similarity @ achieved + 0.08) / (similarity.sum(axis=1) + 0.1), float)


@cache
def _encode_actions(kind: str, domain: Domain) -> tuple[Sequence[Action], Columns]:
    actions = enumerate_actions({"object": kind}, domain=domain)
    return actions, encode_records([action.parameters for action in actions], PARAMETERS)
