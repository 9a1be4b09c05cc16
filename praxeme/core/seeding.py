"""The one source of seeded random number generators."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from praxeme.core.errors import InputError


def create_rng(seed: int | Sequence[int], *key: int) -> np.random.Generator:
    """Create the generator of the stream that `key` identifies under `seed`.

    Streams with different keys are statistically independent, whatever their seeds. With no key,
    the stream is that of `numpy.random.default_rng(seed)`.

    >>> create_rng(0, 1, 2).random() == create_rng(0, 1, 2).random() != create_rng(1, 0, 2).random()
    True
    >>> create_rng([3, 4]).random() == np.random.default_rng([3, 4]).random()
    True
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def resolve_rng(rng: np.random.Generator | int) -> np.random.Generator:
    """Return a user's `rng` argument as a generator. An integer is the seed of a new one.

    >>> resolve_rng(3).random() == create_rng(3).random()
    True
    """
    if isinstance(rng, int | np.integer) and int(rng) >= 0:
        return create_rng(int(rng))
    if not hasattr(rng, "random"):
        raise InputError(f"Expected rng to be a NumPy Generator or an integer >= 0; got {rng!r}.")
    return cast(np.random.Generator, rng)
