"""Single episodes and seeded streams of them. Each episode of a stream has an independent seed.

The simulation is deterministic, so episodes are cached on disk. The key covers the code, the
domain, and either the objects and action or the seed and position in a stream.
"""

import itertools
import platform
from collections.abc import Callable, Generator, Sequence
from functools import partial
from numbers import Integral
from typing import Literal, get_args

import numpy as np

from praxeme.core.actions import Action
from praxeme.core.domain import BASIC, Domain, DomainSource, load_domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.fingerprint import compute_code_fingerprint, compute_digest
from praxeme.core.seeding import create_rng
from praxeme.core.things import Thing
from praxeme.execution.exploration import sample_random_trial, select_schema
from praxeme.execution.runner import StepCallback, get_thread_world, prepare_trial, run_episode
from praxeme.experiments.cache import get_default_cache
from praxeme.experiments.parallel import map_parallel

Stream = Literal["train", "test", "train words", "test words", "choose", "obey", "survey", "starts"]

_BATCH_SIZE = 8


def create_stream_generator(seed: int, stream: Stream, index: int = 0) -> np.random.Generator:
    """Create the generator for item `index` of `stream`, independent of every other item's."""
    return create_rng(seed, get_args(Stream).index(stream), index)


def perform(
    thing: Thing | str | Sequence[Thing],
    action: Action,
    callback: StepCallback | None = None,
    domain: DomainSource = BASIC,
) -> Episode:
    """Simulate one action, and return its episode.

    Args:
        thing: The object on the table, the name of its kind, or a list of objects, among which
            `action.figure` is the index of the one to act on.
        action: The action. Parameters that it leaves unset take their defaults.
        callback: Called with the running schema after every timestep.
        domain: The domain whose features are measured, or its name or path.

    >>> perform(Thing("ball"), Action("slide", "palm")).features["outcome"]
    'rolled'
    """
    domain = load_domain(domain)
    things, action = prepare_trial(
        Thing(thing) if isinstance(thing, str) else thing, action, domain
    )
    if callback is not None:
        if not callable(callback):
            raise InputError(
                f"Expected callback to be a function; got {callback!r}. Pass a domain as domain=."
            )
        return run_episode(get_thread_world(), things, action, callback, domain)
    key = _create_cache_key(domain, "action", repr((things, action)))
    return _load_or_simulate(key, lambda: [_simulate_action(things, action, domain)])[0]


def explore(
    seed: int = 0,
    stream: Stream = "train",
    count: int | None = None,
    workers: int = 1,
    schemas: Sequence[str] = (),
    domain: DomainSource = BASIC,
) -> Generator[Episode, None, None]:
    """Generate episodes of free exploration: random actions on random objects.

    Args:
        seed: The random seed.
        stream: One of several independent streams for each seed, such as "train" or "test".
        count: The number of episodes. If it is None, the generator is infinite.
        workers: The number of processes. It does not affect the episodes.
        schemas: Plug-in schemas to explore in addition to those of `domain`.
        domain: The domain to explore, or its name or path.
    """
    for name, value, minimum in (
        ("seed", seed, 0),
        ("count", count or 0, 0),
        ("workers", workers, 1),
    ):
        if not isinstance(value, Integral) or value < minimum:
            raise InputError(f"Expected {name} to be an integer >= {minimum}; got {value!r}.")
    if stream not in get_args(Stream):
        raise InputError(
            f"Expected stream to be a name, such as 'train' or 'test'; got {stream!r}. "
            "Pass the number of episodes as count=."
        )
    domain = load_domain(domain).with_schemas([schemas] if isinstance(schemas, str) else schemas)
    return _generate_episodes(seed, stream, count, workers, domain)


def sample_stream_trial(
    seed: int, stream: Stream, index: int, schemas: Sequence[str] = (), domain: Domain = BASIC
) -> tuple[Thing, Action]:
    """Sample the object and the action of episode `index` of a stream."""
    domain = domain.with_schemas(schemas)
    offset = create_stream_generator(seed, "starts", get_args(Stream).index(stream)).random()
    rng = create_stream_generator(seed, stream, index)
    return sample_random_trial(rng, select_schema(index, offset, domain), domain)


def _generate_episodes(
    seed: int, stream: Stream, count: int | None, workers: int, domain: Domain
) -> Generator[Episode, None, None]:
    starts = itertools.count(0, _BATCH_SIZE) if count is None else range(0, count, _BATCH_SIZE)
    batches = (range(i, min(i + _BATCH_SIZE, count or i + _BATCH_SIZE)) for i in starts)
    # Worker processes are started only at the first cache miss.
    for first_missing in batches:
        if (
            episodes := _load_episodes(_create_batch_key(seed, stream, domain, first_missing))
        ) is None:
            break
        yield from episodes
    else:
        return
    remaining = itertools.chain([first_missing], batches)
    generate_batch = partial(_generate_batch, seed, stream, domain)
    for episodes in map_parallel(generate_batch, remaining, workers, use_main_process=True):
        yield from episodes


def _generate_batch(seed: int, stream: Stream, domain: Domain, indices: range) -> list[Episode]:
    def simulate_batch() -> list[Episode]:
        trials = (sample_stream_trial(seed, stream, index, domain=domain) for index in indices)
        return [_simulate_action(*prepare_trial(*trial, domain), domain) for trial in trials]

    return _load_or_simulate(_create_batch_key(seed, stream, domain, indices), simulate_batch)


def _simulate_action(things: tuple[Thing, ...], action: Action, domain: Domain) -> Episode:
    return run_episode(get_thread_world(), things, action, None, domain)


def _create_batch_key(seed: int, stream: Stream, domain: Domain, indices: range) -> str:
    return _create_cache_key(domain, "stream", repr((int(seed), stream, indices)))


def _create_cache_key(domain: Domain, *parts: str) -> str:
    return compute_digest(
        compute_code_fingerprint(), platform.machine(), domain.fingerprint, *parts
    )


def _load_episodes(key: str) -> list[Episode] | None:
    cache = get_default_cache()
    records = cache.read_value(key) if cache else None
    return None if records is None else [Episode(**record) for record in records]


def _load_or_simulate(key: str, simulate: Callable[[], list[Episode]]) -> list[Episode]:
    if (episodes := _load_episodes(key)) is None:
        episodes = simulate()
        if cache := get_default_cache():
            cache.write_value(key, episodes)
    return episodes
