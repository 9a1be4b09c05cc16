"""The verb learner, which induces word senses from labelled episodes by model merging."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np

from praxeme.agents.learner import inputs
from praxeme.agents.learner.forward_model import (
    HISTORY_LENGTH,
    PredictedOutcomes,
    learn_forward_model,
    list_observed_features,
    predict_outcomes,
)
from praxeme.agents.learner.planner import Planner
from praxeme.agents.learner.storage import EpisodeLog, LearnerFile
from praxeme.agents.learner.uncertainty_sampling import UncertaintySampler
from praxeme.core.actions import Action
from praxeme.core.domain import BASIC, Domain, load_domain
from praxeme.core.episode import Episode, get_features
from praxeme.core.errors import InputError
from praxeme.core.features import VERB, FeatureStructure, Words
from praxeme.core.files import validate_model
from praxeme.core.seeding import create_rng, resolve_rng
from praxeme.core.things import Thing
from praxeme.lexicon import EMPTY, Lexicon, Sense, Settings, learn_lexicon
from praxeme.lexicon.examples import CategoricalColumn, encode_records
from praxeme.lexicon.files import LEXICON_FILE, load_lexicon_file, save_lexicon_file

_WorldKey = frozenset[tuple[str, str]]


class Learner:
    """Learns a lexicon for each slot in which it observes words.

    Observed examples are incorporated when the learner is next used. It learns from every feature
    of an episode, including those that `domain` does not define.

    Args:
        settings: The settings of model merging.
        domain: The domain whose actions the learner plans with, or its name or file.
        overrides: Fields of `Settings`, such as `sense_penalty=2`.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        domain: Domain | str | Path = BASIC,
        **overrides: Any,
    ) -> None:
        if not isinstance(settings, Settings | None):
            raise InputError(f"Expected settings to be a Settings or None; got {settings!r}.")
        self.settings = validate_model(Settings, dict(settings or {}) | overrides, "Learner")
        self.domain = load_domain(domain)
        self._reset_state()

    def observe(self, episode: Episode, words: Words | str | None) -> None:
        """Add one training example.

        Args:
            episode: The episode.
            words: A form for each slot, or a verb as a string. None means that it has no label.
        """
        inputs.check_episode(episode)
        utterance = inputs.convert_utterance(words, self._vocabulary)
        self._episodes.append(episode)
        self._utterances.append(utterance)
        for name, value in episode.features.items():
            self._observed_values[name].add(value)
        for slot, form in utterance.items():
            self._vocabulary[slot][form] = None

    def fit(self, episodes: Iterable[Episode], utterances: Iterable[Words | str | None]) -> Self:
        """Discard earlier examples, and learn from `episodes` and their `utterances`."""
        episodes = inputs.convert_sequence(episodes, "episodes")
        utterances = inputs.convert_sequence(utterances, "utterances")
        if len(episodes) != len(utterances):
            raise InputError(
                f"Expected one utterance for each of {len(episodes)} episodes; "
                f"got {len(utterances)}."
            )
        # A separate instance, so that a rejected example leaves this learner unchanged.
        fitted = Learner(self.settings, domain=self.domain)
        for episode, words in zip(episodes, utterances, strict=True):
            fitted.observe(episode, words)
        fitted._update_lexicons()
        vars(self).update(vars(fitted))
        return self

    @property
    def lexicons(self) -> Mapping[str, Lexicon]:
        """The lexicon of each slot."""
        self._update_lexicons()
        return self._lexicons

    @property
    def examples(self) -> list[tuple[Episode, Words | None]]:
        """The training episodes, each with its utterance or None."""
        return [(e, w or None) for e, w in zip(self._episodes, self._utterances, strict=True)]

    def label(self, features: Episode | FeatureStructure) -> Words:
        """Return the most probable word in each non-empty slot, for an episode or its features."""
        return self.label_many([features])[0]

    def label_many(self, episodes: Iterable[Episode | FeatureStructure]) -> list[Words]:
        """Apply `label` to each of `episodes`."""
        records = [
            get_features(e, self.domain) for e in inputs.convert_sequence(episodes, "episodes")
        ]
        columns = self._encode_features(records)
        labels: list[dict[str, str]] = [{} for _ in records]
        for slot, lexicon in self.lexicons.items():
            indices = lexicon.predict_indices(
                columns, len(records), require_word=slot == VERB
            ).tolist()
            for words, index, features in zip(labels, indices, records, strict=True):
                if features and (form := lexicon.answers[index]) != EMPTY:
                    words[slot] = form
        return list(labels)

    def label_proba(self, features: Episode | FeatureStructure) -> dict[str, dict[str, float]]:
        """Return each word's probability by slot, given that there is an utterance.

        The remaining probability of a slot is that of its being empty.
        """
        columns = self._encode_features([get_features(features, self.domain)])
        result = {}
        for slot, lexicon in self.lexicons.items():
            probabilities = lexicon.predict_probabilities(columns, 1, require_word=slot == VERB)[0]
            result[slot] = dict(zip(lexicon.words, probabilities.tolist(), strict=False))
        return result

    def obey(
        self,
        words: Words | str,
        world: Thing | FeatureStructure | str,
        rng: np.random.Generator | int | None = None,
    ) -> Action:
        """Plan an action that satisfies a command.

        Args:
            words: A form for each slot, or the forms in one string.
            world: The object to act on, its world features, or the name of its kind.
            rng: Samples the parameters that the words leave unconstrained: a generator or a
                seed. The default is the learner's seed.

        Raises:
            InputError: A word is unknown.
            ImpossibleCommandError: No action on this object satisfies the words.
        """
        planner = self._get_planner(world)
        plan = planner.plan_command(inputs.convert_utterance(words, self._vocabulary))
        rng = resolve_rng(self.settings.seed if rng is None else rng)
        return planner.outcomes.actions[int(rng.choice(plan.rows))]

    def senses_for(
        self, words: Words | str, world: Thing | FeatureStructure | str
    ) -> dict[str, Sense]:
        """Return the sense that `obey` selects in each slot of a command."""
        utterance = inputs.convert_utterance(words, self._vocabulary)
        return self._get_planner(world).plan_command(utterance).senses

    def choose(
        self,
        worlds: Sequence[Thing | FeatureStructure],
        rng: np.random.Generator | int | None = None,
    ) -> tuple[int, Action]:
        """Return the index in `worlds` and the action that are expected to be most informative."""
        if not (worlds := inputs.convert_sequence(worlds, "worlds")):
            raise InputError("Expected at least one object in worlds; got none.")
        # Stale models suffice for selection, so they are refitted at geometric intervals.
        example_count = len(self._episodes)
        if example_count >= 1.04 * self._lexicon_example_count:
            self._update_lexicons()
        if example_count >= 2 * self._forward_model_example_count:
            self._update_forward_model()
        recent = slice(-HISTORY_LENGTH, None)
        sampler = UncertaintySampler(
            self._lexicons, self._episodes[recent], self._utterances[recent], self.domain
        )
        outcomes = [self._get_outcomes(inputs.convert_world(w, self.domain)) for w in worlds]
        rng = create_rng(self.settings.seed, example_count) if rng is None else resolve_rng(rng)
        return sampler.select_action(outcomes, rng)

    def save(self, path: str | Path) -> None:
        """Write the lexicons, the forward model and the training examples as JSON."""
        self._update_forward_model()
        content = LearnerFile(
            settings=self.settings,
            slots=dict(self.lexicons),
            domain=None if self.domain == BASIC else self.domain.to_dict(),
            forward_model=self._forward_model,
            episode_log=EpisodeLog.from_examples(self._episodes, self._utterances, self.domain),
        )
        save_lexicon_file(Path(path), content)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Load a learner from the file that `save` wrote, or from the directory of a verb run."""
        file = Path(path, LEXICON_FILE) if Path(path).is_dir() else Path(path)
        content = load_lexicon_file(file, LearnerFile)
        learner = cls(content.settings, domain=load_domain(content.domain or BASIC))
        for episode, words in zip(*content.episode_log.to_examples(), strict=True):
            learner.observe(episode, words)
        for slot, lexicon in content.slots.items():
            learner._vocabulary[slot] |= dict.fromkeys(lexicon.words)
        learner._lexicons, learner._forward_model = content.slots, content.forward_model
        example_count = len(learner._episodes)
        learner._lexicon_example_count = learner._forward_model_example_count = example_count
        return learner

    def __repr__(self) -> str:
        word_count = sum(map(len, self._vocabulary.values()))
        return (
            f"<Learner: {word_count} words from {len(self._episodes)} episodes "
            f"in the domain {self.domain.name!r}>"
        )

    def _repr_html_(self) -> str:
        sections = (
            f"<h4>{escape(slot)}</h4>{lexicon._repr_html_()}"
            for slot, lexicon in self.lexicons.items()
        )
        return f"<p><code>{escape(repr(self))}</code></p>{''.join(sections)}"

    def _reset_state(self) -> None:
        self._episodes: list[Episode] = []
        self._utterances: list[dict[str, str]] = []
        self._vocabulary: dict[str, dict[str, None]] = defaultdict(dict)
        self._observed_values: dict[str, set[str]] = defaultdict(set)
        self._lexicons: dict[str, Lexicon] = {}
        self._forward_model: dict[str, Lexicon] = {}
        self._lexicon_example_count = self._forward_model_example_count = 0
        self._outcomes: dict[_WorldKey, PredictedOutcomes] = {}
        self._planners: dict[_WorldKey, Planner] = {}

    def _encode_features(self, records: Sequence[FeatureStructure]) -> dict[str, CategoricalColumn]:
        inputs.check_features(records, self.domain, self._observed_values)
        return encode_records(records, {**self.domain.features, **self._observed_values})

    def _update_lexicons(self) -> None:
        if self._lexicon_example_count == len(self._episodes):
            return
        names = list_observed_features(self._episodes, self.domain)
        for slot in self._vocabulary:
            rows = [row for row, words in enumerate(self._utterances) if words or slot == VERB]
            examples = encode_records([self._episodes[row].features for row in rows], names)
            forms = CategoricalColumn.from_cells([self._utterances[row].get(slot) for row in rows])
            previous = self._lexicons.get(slot)
            self._lexicons[slot] = learn_lexicon(examples, forms, self.settings, previous)
        self._lexicon_example_count, self._planners = len(self._episodes), {}

    def _update_forward_model(self) -> None:
        if self._forward_model_example_count == len(self._episodes):
            return
        self._forward_model = learn_forward_model(self._episodes, self.settings.seed, self.domain)
        self._forward_model_example_count = len(self._episodes)
        self._outcomes, self._planners = {}, {}

    def _get_outcomes(self, world: FeatureStructure) -> PredictedOutcomes:
        key = frozenset(world.items())
        if key not in self._outcomes:
            inputs.check_features([world], self.domain, self._observed_values)
            self._outcomes[key] = predict_outcomes(
                self._forward_model, self._episodes, world, self.domain
            )
        return self._outcomes[key]

    def _get_planner(self, world: Thing | FeatureStructure | str) -> Planner:
        self._update_lexicons()
        self._update_forward_model()
        features = inputs.convert_world(world, self.domain)
        key = frozenset(features.items())
        if key not in self._planners:
            self._planners[key] = Planner(self._lexicons, features, self._get_outcomes(features))
        return self._planners[key]
