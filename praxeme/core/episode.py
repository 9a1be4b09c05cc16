"""The record of one executed action."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from praxeme.core.actions import Action, TargetedAction
from praxeme.core.domain import Domain
from praxeme.core.errors import InputError
from praxeme.core.features import NONE, FeatureStructure
from praxeme.core.things import Thing


@dataclass(frozen=True, repr=False)
class Episode:
    """One executed action. `Episode(**dataclasses.asdict(episode))` restores it, also from JSON.

    The simulation is deterministic, so `things`, `action` and `sequence` suffice to replay it.

    Attributes:
        action: The requested action.
        features: A value for every linking feature of the domain.
        achieved: Whether the schema finished and achieved its physical aim.
        peak_force: The hand's maximum force on the figure, averaged over 50 ms, in newtons.
        distance: The figure's final distance from its initial position, in metres.
        seconds: The simulated duration.
        things: The objects when the world was reset. It is empty if the episode cannot be
            replayed, as when it was read from a table or recognised from continuous control.
        sequence: If it was part of a sequence, the targeted actions up to and including it.
        html_formatter: Formats the clip that a notebook displays. `praxeme.execution` sets it,
            because this package cannot depend on the simulator.
    """

    action: Action
    features: FeatureStructure
    achieved: bool
    peak_force: float = 0.0
    distance: float = 0.0
    seconds: float = 0.0
    things: tuple[Thing, ...] = ()
    sequence: tuple[TargetedAction, ...] = ()

    html_formatter: ClassVar[Callable[["Episode"], str] | None] = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "action", _restore_dataclass(Action, self.action))
        things = tuple(_restore_dataclass(Thing, thing) for thing in self.things)
        object.__setattr__(self, "things", things)
        object.__setattr__(self, "sequence", tuple(map(_restore_targeted_action, self.sequence)))

    def __repr__(self) -> str:
        features = ", ".join(f"{k}={v}" for k, v in self.features.items() if v != NONE)
        return f"<Episode: {features}; achieved={self.achieved}>"

    def _repr_html_(self) -> str | None:
        formatter = type(self).html_formatter
        return formatter(self) if formatter and self.things else None


def get_features(episode: Episode | FeatureStructure, domain: Domain) -> FeatureStructure:
    """Return the features of `episode`, which may be a feature structure already.

    A feature structure may be partial. An `Episode` must have the features that `domain` adds,
    since a word that depends on an unmeasured feature would silently be false.
    """
    if isinstance(episode, Episode):
        for name in domain.added_features:
            if name not in episode.features:
                raise InputError(
                    f"The episode lacks the feature {name!r} of the domain {domain.name!r}. "
                    "Pass that domain to perform() or explore(), as in domain=tutor.domain."
                )
        return episode.features
    if not isinstance(episode, Mapping):
        raise InputError(f"Expected an Episode or its features; got {type(episode).__name__}.")
    return episode


def _restore_dataclass(cls: type, value: Any) -> Any:
    return cls(**value) if isinstance(value, Mapping) else value


def _restore_targeted_action(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    x, y = value["position"]
    return TargetedAction((x, y), _restore_dataclass(Action, value["action"]))
