"""The interface of verb learners, and loading a learner class by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, Self

import numpy as np

from praxeme.agents.learner import Learner
from praxeme.agents.learner.protocol import LearnerProtocol, check_members
from praxeme.core.actions import Action
from praxeme.core.domain import BASIC, Domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import VERB, FeatureStructure, Words
from praxeme.core.plugins import load_plugin
from praxeme.core.user_classes import import_trusted_class, is_class_reference
from praxeme.lexicon import Lexicon, Settings

DEFAULT_LEARNER = "merging"


class VerbLearner(LearnerProtocol, Protocol):
    """The learner protocol for verbs, whose inputs are episodes and whose targets are words."""

    def __init__(self, settings: Settings) -> None: ...

    @property
    def lexicons(self) -> Mapping[str, Lexicon]:
        """The senses of each slot, for display. It may be empty."""

    def fit(self, episodes: Iterable[Episode], utterances: Iterable[Words | None], /) -> Self:
        """Learn from `episodes` and their `utterances`. None means that there was no label."""

    def label_many(self, episodes: Sequence[FeatureStructure], /) -> list[Words]:
        """Return the words for the features of each episode."""

    def obey(self, words: Words, world: FeatureStructure, rng: np.random.Generator, /) -> Action:
        """Plan an action that satisfies `words`, or raise an `InputError` with the reason."""


def load_learner_class(name: str) -> type[VerbLearner]:
    """Load the built-in learner, a plug-in learner, or a trusted `module:Class`."""
    if name == DEFAULT_LEARNER:
        return Learner
    learner_class: type[VerbLearner] = (
        import_trusted_class(name) if is_class_reference(name) else load_plugin("learners", name)
    )
    # `lexicons` is omitted because it may be an instance attribute.
    check_members(learner_class, ("fit", "label_many", "obey", "save", "load"), repr(name))
    return learner_class


def create_learner(name: str, settings: Settings, domain: Domain) -> VerbLearner:
    """Create an untrained learner. `domain` is passed to `Learner` and its subclasses only."""
    learner_class = load_learner_class(name)
    if issubclass(learner_class, Learner) and domain != BASIC:
        return learner_class(settings, domain=domain)
    learner = learner_class(settings)
    check_members(learner, ("lexicons",), repr(name))
    return learner


def predict_labels(learner: VerbLearner, records: Sequence[FeatureStructure]) -> list[Words]:
    """Call `learner.label_many` and validate its result. A string is a verb, and None no words."""
    result: object = learner.label_many(records) if records else []
    labels = list(result) if isinstance(result, Iterable) else []
    if len(labels) != len(records):
        raise InputError(f"Expected label_many to return {len(records)} labels; got {len(labels)}.")
    for label in labels:
        if not isinstance(label, Mapping | str | None):
            raise InputError(
                f"Expected each label from label_many to be a mapping such as {{'verb': 'push'}}; "
                f"got {label!r}."
            )
    return [{VERB: label} if label and isinstance(label, str) else label or {} for label in labels]
