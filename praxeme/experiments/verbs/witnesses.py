"""Search for objects on which a command is feasible.

Feasibility is proved by a witness: a random action that achieved its aim on the object, and for
which the tutor accepts the command. The learner is given the object and never the action.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from praxeme.agents.tutor import Tutor
from praxeme.core.domain import Domain
from praxeme.core.features import FeatureStructure, Words
from praxeme.core.things import Thing
from praxeme.execution.prediction import enumerate_possible_features
from praxeme.experiments.verbs.episodes import perform, sample_stream_trial
from praxeme.schemas import possible

# A command's search budget is a base amount, plus an increment for each witness found.
_BASE_TRIAL_BUDGET, _TRIALS_PER_WITNESS = 6000, 3000
_BASE_SIMULATION_BUDGET, _SIMULATIONS_PER_WITNESS = 150, 50


@dataclass(frozen=True)
class Witness:
    """An object, and the features of an episode in which a command was executed on it."""

    thing: Thing
    features: FeatureStructure


def find_witnesses(
    tutor: Tutor,
    commands: Sequence[Words],
    max_count: int,
    seed: int,
    domain: Domain | None = None,
    world: FeatureStructure | None = None,
) -> list[list[Witness]]:
    """Find up to `max_count` witnesses for each of `commands`.

    Args:
        tutor: Judges whether an episode satisfies a command.
        commands: The commands.
        max_count: The number of witnesses at which the search for a command stops.
        seed: The seed of the random trials.
        domain: The domain to sample trials from. The default is the tutor's.
        world: World features that the object must have.
    """
    domain, required = domain or tutor.domain, (world or {}).items()
    witnesses: list[list[Witness]] = [[] for _ in commands]
    simulation_counts = [0] * len(commands)
    pending = list(range(len(commands)))
    for trial_index in itertools.count():
        pending = [
            i
            for i in pending
            if (count := len(witnesses[i])) < max_count
            and trial_index < _BASE_TRIAL_BUDGET + _TRIALS_PER_WITNESS * count
            and simulation_counts[i] < _BASE_SIMULATION_BUDGET + _SIMULATIONS_PER_WITNESS * count
        ]
        if not pending:
            break
        thing, action = sample_stream_trial(seed, "survey", trial_index, domain=domain)
        if not (required <= domain.describe_thing(thing).items() and possible(action, thing)):
            continue
        # A slip can raise the force, but a trial that requests that force finds the same object.
        outcomes = list(enumerate_possible_features(thing, action, domain))
        candidates = [i for i in pending if any(tutor.accepts(commands[i], o) for o in outcomes)]
        if not candidates:
            continue
        episode = perform(thing, action, domain=domain)
        for i in candidates:
            simulation_counts[i] += 1
            if episode.achieved and tutor.accepts(commands[i], episode.features):
                witnesses[i].append(Witness(thing, episode.features))
    return witnesses
