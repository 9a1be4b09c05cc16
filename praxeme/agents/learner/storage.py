"""The schema of a verb learner's file. Field aliases are the keys that the file uses."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from praxeme.agents.learner.forward_model import list_observed_features
from praxeme.core.actions import PARAMETERS, Action
from praxeme.core.domain import BASIC, Domain
from praxeme.core.episode import Episode
from praxeme.lexicon import Lexicon
from praxeme.lexicon.files import LexiconFile
from praxeme.lexicon.senses import FrozenModel

_ALIASED = ConfigDict(validate_by_name=True, serialize_by_alias=True)


def _create_aliased_field(key: str) -> Any:
    return Field(validation_alias=key, serialization_alias=key)


class EpisodeRecord(FrozenModel):
    """One episode. Values are separated by single spaces, and a missing value is empty."""

    model_config = _ALIASED

    utterance: dict[str, str] = _create_aliased_field("said")
    parameter_values: str = _create_aliased_field("asked")
    feature_values: str = _create_aliased_field("felt")
    achieved: bool


class EpisodeLog(FrozenModel):
    """All training examples of a learner, from which it can continue training."""

    model_config = _ALIASED

    parameter_names: tuple[str, ...] = _create_aliased_field("asked")
    feature_names: tuple[str, ...] = _create_aliased_field("felt")
    episodes: tuple[EpisodeRecord, ...]

    @classmethod
    def from_examples(
        cls,
        episodes: Sequence[Episode],
        utterances: Sequence[dict[str, str]],
        domain: Domain = BASIC,
    ) -> Self:
        """Build the log of `episodes` and their `utterances`."""
        names = tuple(list_observed_features(episodes, domain))
        records = tuple(
            EpisodeRecord(
                utterance=words,
                parameter_values=" ".join(episode.action.parameters.values()),
                feature_values=" ".join(episode.features.get(name, "") for name in names),
                achieved=episode.achieved,
            )
            for episode, words in zip(episodes, utterances, strict=True)
        )
        return cls(parameter_names=PARAMETERS, feature_names=names, episodes=records)

    def to_examples(self) -> tuple[list[Episode], list[dict[str, str]]]:
        """Return the episodes and their utterances."""
        episodes = [
            Episode(
                Action(**_parse_values(self.parameter_names, record.parameter_values)),
                _parse_values(self.feature_names, record.feature_values),
                record.achieved,
            )
            for record in self.episodes
        ]
        return episodes, [record.utterance for record in self.episodes]

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if not {"schema"} <= set(self.parameter_names) <= set(PARAMETERS):
            raise ValueError("expected `asked` to list an action's parameters. Restore the file")
        expected = len(self.parameter_names), len(self.feature_names)
        for number, record in enumerate(self.episodes, 1):
            actual = record.parameter_values.count(" ") + 1, record.feature_values.count(" ") + 1
            if actual != expected:
                raise ValueError(
                    f"expected {expected} values in episode {number}; got {actual}. "
                    "Restore the file"
                )
        return self


class LearnerFile(LexiconFile):
    """A learner's lexicons, forward model and examples, and its domain unless that is `basic`."""

    model_config = _ALIASED

    domain: dict[str, Any] | None = None
    forward_model: dict[str, Lexicon] = _create_aliased_field("foresight")
    episode_log: EpisodeLog = _create_aliased_field("experience")


def _parse_values(names: Sequence[str], text: str) -> dict[str, Any]:
    return {name: value for name, value in zip(names, text.split(" "), strict=True) if value}
