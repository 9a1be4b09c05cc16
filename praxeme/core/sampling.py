"""Random objects of a domain."""

import numpy as np

from praxeme.core.domain import BASIC, Domain
from praxeme.core.errors import InputError
from praxeme.core.features import FeatureStructure
from praxeme.core.things import Thing, find_kind

# Widths are discrete so that the simulator can reuse its collision shapes.
_SMALL_WIDTHS = (0.046, 0.05, 0.054, 0.058)
_LARGE_WIDTHS = (0.085, 0.095, 0.105)
_LARGE_PROBABILITY, _HEAVY_PROBABILITY = 0.3, 0.5
_MAX_SAMPLE_COUNT = 1000


def sample_thing(
    rng: np.random.Generator, kind: str | None = None, domain: Domain = BASIC
) -> Thing:
    """Sample an object's width, mass, friction and pose, and its kind unless `kind` is given."""
    if not kind:
        weights = np.array(list(domain.kind_weights.values()))
        kind = str(rng.choice(list(domain.kind_weights), p=weights / weights.sum()))
    size_class, mass_class, width, mass, friction, x, y, yaw = rng.random(8).tolist()
    mobility = find_kind(kind).mobility
    is_movable = mobility == "movable"
    widths = _LARGE_WIDTHS if is_movable and size_class < _LARGE_PROBABILITY else _SMALL_WIDTHS
    is_heavy = is_movable and mass_class < _HEAVY_PROBABILITY
    return Thing(
        kind,
        width=widths[int(width * len(widths))],
        mass=0.7 + 0.4 * mass if is_heavy else 0.08 + 0.17 * mass,
        friction=0.35 + 0.3 * friction,
        x=0.46 + 0.08 * x + (0.1 if mobility == "fixed" else 0.0),
        y=0.2 * y - 0.1,
        yaw=0.2 * yaw - 0.1 if is_movable else 0.0,
    )


def sample_matching_thing(
    features: FeatureStructure, rng: np.random.Generator, domain: Domain = BASIC
) -> Thing:
    """Sample an object that has the given world features, or raise an `InputError`."""
    domain.check_world_features(features)
    for _ in range(_MAX_SAMPLE_COUNT):
        thing = sample_thing(rng, features.get("object"), domain)
        if features.items() <= domain.describe_thing(thing).items():
            return thing
    raise InputError(
        f"No sampled object has the world features {dict(features)}. Remove one of them."
    )
