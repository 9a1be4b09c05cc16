"""The kinds, colours and properties that a word's `means` can denote."""

from praxeme.core.domain import BASIC, Domain
from praxeme.core.generalisation import PROPERTY_FEATURES
from praxeme.core.tabletop import TABLETOP_COLOURS
from praxeme.world import scene


def list_kinds(domain: Domain) -> list[str]:
    """Return the object kinds of `domain`, then those of only `basic` or rendered scenes."""
    kinds = [*domain.kind_weights, *list_omitted_kinds(domain), *list_scene_kinds()]
    return list(dict.fromkeys(kinds))


def list_omitted_kinds(domain: Domain) -> list[str]:
    """Return the kinds of `basic` that `domain` lacks. A noun for one is valid but unused."""
    return [kind for kind in BASIC.kind_weights if kind not in domain.kind_weights]


def list_scene_kinds() -> list[str]:
    """Return the object kinds that occur in rendered scenes."""
    return list(scene.KINDS)


def list_movable_kinds(domain: Domain) -> list[str]:
    """Return the object kinds of `domain` that sentences can refer to."""
    return [name for name, kind in domain.kinds.items() if kind.mobility == "movable"]


def list_colours() -> list[str]:
    """Return the colours and surface patterns of objects."""
    return list(scene.PROPERTIES)


def list_tabletop_colours() -> list[str]:
    """Return the colours that sentences can refer to."""
    return list(TABLETOP_COLOURS)


def list_properties(domain: Domain) -> list[str]:
    """Return the feature values of `domain` that can be predicated of a kind."""
    return [value for name in PROPERTY_FEATURES for value in domain.features[name].values]
