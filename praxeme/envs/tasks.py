"""Sampling of feasible commands, each with an object and an action that obeys it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from praxeme.agents.tutor import Tutor
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FeatureStructure, Words
from praxeme.core.sampling import sample_matching_thing
from praxeme.core.things import Thing
from praxeme.execution.exploration import sample_random_trial
from praxeme.execution.prediction import enumerate_possible_features, list_possible_forces
from praxeme.execution.runner import run_episode
from praxeme.schemas import possible

if TYPE_CHECKING:
    from praxeme.world.world import World

_MAX_TRIAL_COUNT, _MAX_SIMULATION_COUNT = 20_000, 200


@dataclass(frozen=True)
class CommandTask:
    """A command, the object on the table, and a `witness`: one action that obeys the command."""

    words: Words
    thing: Thing
    witness: Action


def sample_task(
    tutor: Tutor,
    world: "World",
    rng: np.random.Generator,
    command: Words | None,
    world_features: FeatureStructure,
) -> CommandTask:
    """Sample a task for `command`, or else for the tutor's label of a random feasible action.

    The object has `world_features`. An action is simulated in `world` only if whether it obeys the
    command depends on features that its parameters do not determine.
    """
    if world_features:
        sample_matching_thing(world_features, rng)  # Raises if no object has these features.
    simulation_count = 0
    for _ in range(_MAX_TRIAL_COUNT):
        thing, action = sample_random_trial(rng)
        if not (possible(action, thing) and world_features.items() <= thing.features.items()):
            continue
        candidates = list(enumerate_possible_features(thing, action))
        words = command or tutor.label(candidates[rng.integers(len(candidates))], rng)
        if not words or not any(tutor.accepts(words, features) for features in candidates):
            continue
        if _is_always_accepted(tutor, words, thing, action):
            return CommandTask(words, thing, action)
        episode = run_episode(world, thing, action)
        words = command or tutor.label(episode.features, rng)
        if words and is_command_obeyed(tutor, words, episode):
            return CommandTask(words, thing, action)
        if (simulation_count := simulation_count + 1) == _MAX_SIMULATION_COUNT:
            break
    subject = f"the command {tutor.say(command)!r}" if command else f"any word of {tutor.name}"
    target = f"an object with {dict(world_features)}" if world_features else "any object"
    raise InputError(f"No action satisfies {subject} on {target}. Change the command or options.")


def is_command_obeyed(tutor: Tutor, words: Words, episode: Episode) -> bool:
    """Return whether `episode` achieved its aim and the tutor accepts `words` for it.

    A finished action was ongoing a moment earlier, so it obeys a word for either phase.
    """
    variants = ({**episode.features, "phase": phase} for phase in ("done", "ongoing"))
    return episode.achieved and any(tutor.accepts(words, features) for features in variants)


def _is_always_accepted(tutor: Tutor, words: Words, thing: Thing, action: Action) -> bool:
    return all(
        tutor.accepts(words, features)
        for force in list_possible_forces(thing, action)
        for features in enumerate_possible_features(thing, replace(action, force=force))
    )
