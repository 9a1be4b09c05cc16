"""Place/transition nets as immutable, picklable values that are independent of the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ArcKind = Literal["input", "output", "test", "inhibitor"]

CONTROLLER_PLACES = ("ready", "ongoing", "suspended", "done")
"""The places of the controller that all X-schemas share."""

MAX_DISPLAYED_ARC_COUNT = 300
"""Larger nets display as text in a notebook, because the layout takes quadratic time."""


@dataclass(frozen=True)
class Arc:
    """A connection between a transition and a place.

    An input arc consumes `weight` tokens and an output arc produces them. A test arc requires
    `weight` tokens without consuming them. An inhibitor arc disables its transition while the
    place has at least `weight` tokens.
    """

    transition: str
    place: str
    kind: ArcKind
    weight: int = 1


@dataclass(frozen=True)
class Net:
    """A Petri net. It displays as a diagram in a notebook.

    Attributes:
        places: The initial token count of each place.
        priorities: Of the transitions whose arcs allow firing, only those with the highest
            priority are enabled. The default priority is 0.
    """

    name: str
    places: Mapping[str, int]
    transitions: tuple[str, ...]
    arcs: tuple[Arc, ...]
    priorities: Mapping[str, int] = field(default_factory=dict)

    @property
    def controller_places(self) -> tuple[str, ...]:
        """The X-schema controller's places, or () if the net has no such controller."""
        return CONTROLLER_PLACES if self.places.keys() >= {*CONTROLLER_PLACES} else ()

    def _repr_svg_(self) -> str | None:
        # Matplotlib is slow to import.
        from praxeme.schemas.drawing import render_net_svg

        node_count = len(self.places) + len(self.transitions)
        is_drawable = node_count and max(node_count, len(self.arcs)) <= MAX_DISPLAYED_ARC_COUNT
        return render_net_svg(self) if is_drawable else None
