"""Simulation of training episodes, by arms that each have their own schema distribution."""

from collections.abc import Iterator
from functools import partial
from math import fsum

import numpy as np

from praxeme.agents.generic_learner import Generaliser
from praxeme.agents.tutor import Tutor
from praxeme.core.domain import Domain
from praxeme.core.episode import Episode
from praxeme.core.progress import track_progress
from praxeme.execution.exploration import sample_random_trial
from praxeme.experiments.parallel import map_parallel
from praxeme.experiments.verbs.episodes import Stream, create_stream_generator, perform

_HABIT_CONCENTRATION = 6
"""The Dirichlet concentration of each arm's schema distribution around the default one."""
_BATCH_SIZE = 16


def train_generaliser(
    tutor: Tutor, seed: int, stream: Stream, episode_count: int, arm_count: int, workers: int = 1
) -> Generaliser:
    """Return a learner that has observed `episode_count` episodes, cycling through the arms."""
    learner = Generaliser()
    rng = create_stream_generator(seed, "train words" if stream == "train" else "test words")
    episodes = track_progress(
        _generate_episodes(seed, stream, tutor.domain, episode_count, arm_count, workers),
        "Simulating",
        episode_count,
    )
    for index, episode in enumerate(episodes):
        words = tutor.label(episode.features, rng)
        learner.observe(episode, words["verb"] if words else None, index % arm_count)
    return learner


def _generate_episodes(
    seed: int, stream: Stream, domain: Domain, episode_count: int, arm_count: int, workers: int
) -> Iterator[Episode]:
    batches = (
        range(start, min(start + _BATCH_SIZE, episode_count))
        for start in range(0, episode_count, _BATCH_SIZE)
    )
    simulate_batch = partial(_simulate_batch, seed, stream, domain, arm_count)
    for batch in map_parallel(simulate_batch, batches, workers):
        yield from batch


def _simulate_batch(
    seed: int, stream: Stream, domain: Domain, arm_count: int, indices: range
) -> list[Episode]:
    weights = domain.schema_weights
    default_weights = np.array(list(weights.values())) / fsum(weights.values())
    episodes = []
    for index in indices:
        schema_weights = create_stream_generator(seed, "choose", index % arm_count).dirichlet(
            _HABIT_CONCENTRATION * default_weights
        )
        rng = create_stream_generator(seed, stream, index)
        schema = str(rng.choice(list(weights), p=schema_weights))
        episodes.append(perform(*sample_random_trial(rng, schema, domain), domain=domain))
    return episodes
