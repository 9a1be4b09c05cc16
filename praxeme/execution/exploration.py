"""Random trials for free exploration. Their distribution does not depend on any language."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from praxeme.core.actions import Action, create_action
from praxeme.core.domain import BASIC, Domain
from praxeme.core.sampling import sample_thing
from praxeme.core.things import Thing
from praxeme.schemas import find_schema

INFEASIBLE_TRIAL_PROBABILITY = 0.2
"""The probability of keeping a sampled trial whose aim is impossible."""

_GOLDEN_RATIO_CONJUGATE = (5**0.5 - 1) / 2


def select_schema(index: int, offset: float, domain: Domain = BASIC) -> str:
    """Select the schema of trial `index`, from a low-discrepancy sequence that starts at `offset`.

    Golden-ratio steps match the schema weights even in a short run, in which independent draws
    would sometimes almost omit a schema.
    """
    return _invert_cdf(domain.schema_weights, (offset + index * _GOLDEN_RATIO_CONJUGATE) % 1)


def sample_random_trial(
    rng: np.random.Generator, schema: str | None = None, domain: Domain = BASIC
) -> tuple[Thing, Action]:
    """Sample an object and an action that applies to it, of `schema` or else of a random one."""
    schema = schema or _invert_cdf(domain.schema_weights, rng.random())
    affordances, all_weights = domain.get_affordances(schema), domain.kind_weights
    kind_weights = {kind: all_weights[kind] for kind in affordances}
    while True:
        thing = sample_thing(rng, _invert_cdf(kind_weights, rng.random()))
        choices = affordances[thing.kind].items()
        parameters = {name: values[int(rng.random() * len(values))] for name, values in choices}
        phase = _invert_cdf(domain.phase_weights, rng.random())
        action = create_action(parameters | {"schema": schema, "phase": phase})
        is_possible = find_schema(schema).possible(action, thing)
        if is_possible or rng.random() < INFEASIBLE_TRIAL_PROBABILITY:
            return thing, action


def _invert_cdf(weights: Mapping[str, float], quantile: float) -> str:
    cumulative_weights = list(accumulate(weights.values()))
    return list(weights)[bisect_right(cumulative_weights, quantile * cumulative_weights[-1])]
