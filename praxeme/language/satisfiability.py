"""Which feature values can co-occur, derived from the domain without simulation.

The constraints are sound but incomplete: they exclude only what the arm's design rules out, so a
satisfiable condition may still be too rare ever to occur.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from praxeme.core.actions import GRIPS, Action, ParameterChoices
from praxeme.core.domain import BASIC, Domain
from praxeme.core.features import FEATURES, NONE

FeatureCondition = Mapping[str, tuple[str, ...]]
"""The allowed values of each constrained feature."""

_Region = dict[str, set[str]]
"""The Cartesian product of a set of values for each feature."""


def find_contradiction(
    when: FeatureCondition, domain: Domain = BASIC
) -> dict[str, tuple[str, ...]]:
    """Return a minimal unsatisfiable subset of `when`, or `{}` if `when` is satisfiable.

    >>> find_contradiction({"schema": ("lift",), "force": ("high",), "object": ("wall",)})
    {'schema': ('lift',), 'object': ('wall',)}
    >>> find_contradiction({"schema": ("lift",), "object": ("wall", "cube")})
    {}
    """
    if is_satisfiable(when, domain):
        return {}
    conflict = dict(when)
    for name in when:
        subset = {other: values for other, values in conflict.items() if other != name}
        if not is_satisfiable(subset, domain):
            conflict = subset
    return conflict


def is_satisfiable(when: FeatureCondition, domain: Domain = BASIC) -> bool:
    """Return whether the constraints of `domain` allow an episode that satisfies `when`."""
    return any(
        all(not region[name].isdisjoint(values) for name, values in when.items())
        for region in _list_regions(domain)
    )


@cache
def _list_regions(domain: Domain) -> tuple[_Region, ...]:
    return tuple(
        region
        for schema in domain.schemas
        for kind, choices in domain.get_affordances(schema).items()
        for region in _iterate_regions(domain, schema, kind, choices)
    )


def _iterate_regions(
    domain: Domain, schema: str, kind_name: str, choices: ParameterChoices
) -> Iterator[_Region]:
    kind = domain.kinds[kind_name]
    region = {name: set(feature.values) for name, feature in domain.features.items()}
    for name in domain.get_feature_names("motor"):
        region[name] = set(choices.get(name, [getattr(Action(schema), name)]))
    # An iteration can be interrupted, and a slip can raise the force.
    region["repetition"].add("once")
    region["force"].update(domain.features["force"].values)
    # The hand can miss or stop early, and any added feature may be inapplicable.
    for name in ("contact", "supported", *(domain.features.keys() - FEATURES.keys())):
        region[name].add(NONE)
    # A stroke can be deflected in any direction.
    has_stroke = domain.schemas[schema].has_stroke
    region["direction"] = region["direction"] | {NONE} if has_stroke else {NONE}
    region["object"], region["outcome"] = {kind_name}, set(kind.outcomes)
    region["depressible"] = {"yes" if kind.mobility == "depressible" else "no"}
    if kind.mobility != "movable":
        region |= {"weight": {NONE}, "supported": {"yes", NONE}}
    for size in kind.sizes:
        postures = {"palm" if size == "large" and p in GRIPS else p for p in region["posture"]}
        yield region | {"size": {size}, "posture": postures}
