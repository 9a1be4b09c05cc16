"""The features that an action can have if it succeeds, predicted without simulation."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from praxeme.core.actions import GRIPS, PARAMETERS, Action
from praxeme.core.domain import BASIC, Domain
from praxeme.core.features import FEATURES, NONE, FeatureStructure
from praxeme.core.things import Thing
from praxeme.schemas import find_schema
from praxeme.schemas.performance import resolve_posture


def enumerate_possible_features(
    thing: Thing, action: Action, domain: Domain = BASIC
) -> Iterator[FeatureStructure]:
    """Combine the features that `action` determines with every value of those that it does not."""
    determined_features = {
        **action.parameters,
        **domain.describe_thing(thing),
        "posture": resolve_posture(action, thing),
        **find_schema(action.schema).expected_features,
    }
    return (determined_features | values for values in _enumerate_undetermined_values(domain))


def list_possible_forces(thing: Thing, action: Action) -> tuple[str, ...]:
    """List the force levels that `action` can end with, since a slip tightens the grip."""
    levels = FEATURES["force"].values
    can_slip = resolve_posture(action, thing) in GRIPS and find_schema(action.schema).has_stroke
    return levels[levels.index(action.force) :] if can_slip else (action.force,)


@cache
def _enumerate_undetermined_values(domain: Domain) -> list[dict[str, str]]:
    values_by_name = {
        name: (*domain.features[name].values, *([NONE] if name in domain.added_features else []))
        for name in domain.get_feature_names("felt")
        if name not in PARAMETERS
    }
    combinations = product(*values_by_name.values())
    return [dict(zip(values_by_name, values, strict=True)) for values in combinations]
