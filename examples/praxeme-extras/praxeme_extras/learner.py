"""A nearest-neighbour learner: it stores every example and induces no senses."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np

from praxeme.core.actions import Action, affordances
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FeatureStructure, Words
from praxeme.core.files import read_json, write_json
from praxeme.lexicon import Lexicon, Settings

FORMAT_VERSION = 1


class ExemplarLearner:
    """Labels an episode like its nearest example, and obeys by repeating an example's action."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.examples: list[tuple[Episode, Words]] = []

    @property
    def lexicons(self) -> dict[str, Lexicon]:
        """Empty, because the learner has no senses."""
        return {}

    def fit(self, episodes: Iterable[Episode], utterances: Iterable[Words | None]) -> Self:
        """Store each episode that has a label."""
        self.examples = [(e, words) for e, words in zip(episodes, utterances, strict=True) if words]
        return self

    def label_many(self, episodes: Sequence[FeatureStructure]) -> list[Words]:
        """Return the label of the example that shares the most features with each episode."""
        return [_find_nearest_example(self.examples, features)[1] for features in episodes]

    def obey(self, words: Words, world: FeatureStructure, rng: np.random.Generator) -> Action:
        """Return the successful action labelled `words` whose world is most similar to `world`."""
        candidates = [
            (episode, label)
            for episode, label in self.examples
            if episode.achieved
            and words.items() <= label.items()
            and world["object"] in affordances(episode.action.schema)
        ]
        if not candidates:
            raise InputError(
                f"No successful example of {dict(words)} applies to {world['object']!r}."
            )
        return _find_nearest_example(candidates, world)[0].action

    def save(self, path: Path) -> None:
        """Write the examples as JSON."""
        examples = [(asdict(episode), words) for episode, words in self.examples]
        write_json(path, {"format": FORMAT_VERSION, "examples": examples})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a learner that `save` wrote."""
        records = read_json(path, FORMAT_VERSION)["examples"]
        episodes = [Episode(**e | {"action": Action(**e["action"])}) for e, _ in records]
        return cls().fit(episodes, [words for _, words in records])


def _find_nearest_example(
    examples: list[tuple[Episode, Words]], features: FeatureStructure
) -> tuple[Episode, Words]:
    return max(examples, key=lambda example: len(example[0].features.items() & features.items()))
