"""Motor control for sentences: the verb learner's lexicons and planner, on safe actions only."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np

from praxeme.agents.learner import ImpossibleCommandError, Learner
from praxeme.agents.learner.forward_model import (
    PredictedOutcomes,
    learn_forward_model,
    predict_outcomes,
)
from praxeme.agents.learner.planner import Planner
from praxeme.agents.learner.storage import EpisodeLog, LearnerFile
from praxeme.core.actions import PARAMETERS, Action
from praxeme.core.body import DIRECTIONS
from praxeme.core.episode import Episode
from praxeme.core.features import FEATURES, VERB, Words
from praxeme.core.tabletop import list_safe_actions
from praxeme.core.things import Position2D, Thing
from praxeme.lexicon import Lexicon, Sense, Settings, learn_lexicon
from praxeme.lexicon.examples import CategoricalColumn, encode_records
from praxeme.schemas.performance import LENGTHS

_MIN_APPLICABILITY, _MIN_VERB_APPLICABILITY = 0.8, 0.1
_MANNER_PARAMETERS = ("force", "acceleration")
_NO_SAFE_ACTION = "No safe action satisfies all of these words."


def compute_slide_end(start: Position2D, direction: str, duration: str) -> Position2D:
    """Return the position at which a stroke from `start` ends."""
    x, y, _ = DIRECTIONS[direction]
    return start[0] + x * LENGTHS[duration], start[1] + y * LENGTHS[duration]


def _satisfies_sense(action: Action, sense: Sense, names: Iterable[str]) -> bool:
    """Return whether the parameters of `action` in `names` meet the conditions of `sense`."""
    return all(
        getattr(action, name) in values
        for name in names
        if name in PARAMETERS and isinstance(values := sense.conditions.get(name), tuple)
    )


class MotorModel:
    """Labels episodes, and selects safe actions for action words.

    Attributes:
        state: The lexicons, forward model and examples, in the verb learner's format.
    """

    def __init__(self, state: LearnerFile) -> None:
        self.state = state
        self._planners: dict[tuple[str, frozenset[Action]], Planner] = {}
        self._outcomes: dict[str, PredictedOutcomes] = {}

    @classmethod
    def train(cls, examples: Sequence[tuple[Episode, dict[str, str]]], seed: int) -> Self:
        """Train on episodes, each with the word in each slot, or no words if it was unlabelled."""
        episodes, utterances = [e for e, _ in examples], [words for _, words in examples]
        settings = Settings(seed=seed)
        distinct_episodes = list({id(episode): episode for episode in episodes}.values())
        state = LearnerFile(
            settings=settings,
            slots=dict(Learner(settings).fit(episodes, utterances).lexicons),
            forward_model=learn_forward_model(distinct_episodes, seed),
            episode_log=EpisodeLog.from_examples(episodes, utterances),
        )
        return cls(state)

    def add_example(self, episode: Episode, words: dict[str, str]) -> Self:
        """Return a model whose verb lexicon is updated with one more example."""
        episodes, utterances = [*self._examples[0], episode], [*self._examples[1], words]
        verbs = learn_lexicon(
            encode_records([e.features for e in episodes], FEATURES),
            CategoricalColumn.from_cells([utterance.get(VERB) for utterance in utterances]),
            self.state.settings,
            self.lexicons[VERB],
        )
        update = {
            "slots": self.lexicons | {VERB: verbs},
            "episode_log": EpisodeLog.from_examples(episodes, utterances),
        }
        return type(self)(self.state.model_copy(update=update))

    @property
    def lexicons(self) -> dict[str, Lexicon]:
        """The lexicon of each slot."""
        return self.state.slots

    def list_true_words(self, episodes: Sequence[Episode]) -> dict[str, list[str]]:
        """Return, by slot, the words that apply to all `episodes`; of verbs, only the best."""
        columns, result = encode_records([e.features for e in episodes], FEATURES), {}
        for slot, lexicon in self.lexicons.items():
            by_sense = lexicon.evaluate_senses(columns, len(episodes))[0]
            applicability = lexicon.compute_word_applicability(by_sense).min(axis=1)
            threshold = _MIN_APPLICABILITY
            if slot == VERB:
                threshold = max(threshold * applicability.max(), _MIN_VERB_APPLICABILITY)
            if words := [lexicon.words[i] for i in np.flatnonzero(applicability >= threshold)]:
                result[slot] = words
        return result

    def select_actions(self, words: Words, kind: str, goal_direction: str = "") -> list[Action]:
        """Return the best safe actions for `words`: short ones, or long ones in `goal_direction`.

        Raises:
            ImpossibleCommandError: No safe action satisfies `words`.
        """
        actions = [
            action
            for action in list_safe_actions(kind)
            if (action.duration == "long") == bool(goal_direction)
            and goal_direction in ("", action.direction)
        ]
        # The planner lets one word override another, but here a contradiction must be refused.
        unenforced_words = dict(words)
        for slot, word in words.items():
            feature = "direction" if slot == VERB else slot
            conditions = [s.conditions.get(feature) for s in self.lexicons[slot].senses(word)]
            if all(conditions) and self.lexicons[slot].answer_counts[word] > 1:
                values = {v for c in conditions if isinstance(c, tuple) for v in c}
                actions = [action for action in actions if getattr(action, feature) in values]
                if slot != VERB:
                    del unenforced_words[slot]
        verb, modifiers = words[VERB], {slot: w for slot, w in words.items() if slot != VERB}
        is_new_verb = self.lexicons[VERB].answer_counts.get(verb) == 1
        if is_new_verb:
            # Incidental parameters of one example, such as its speed, must yield to the modifiers.
            actions = self._select_imitations(actions, words)
            self._check_contrast(verb, modifiers, actions)
            unenforced_words.pop(VERB)
        else:
            actions = self._filter_by_verb(verb, modifiers, actions)
            actions = self._filter_by_experience(words, actions)
        # A modifier constrains one feature. Its sense's other conditions may be incidental, such
        # as that "slowly" occurred only with short strokes.
        for constraints in (
            (modifiers if is_new_verb else words, unenforced_words) if actions else ()
        ):
            with suppress(ImpossibleCommandError):
                return self._plan_actions(actions, constraints, kind)
        raise ImpossibleCommandError(_NO_SAFE_ACTION)

    def _filter_by_verb(
        self, verb: str, modifiers: Words, actions: Sequence[Action]
    ) -> list[Action]:
        """Keep the actions whose modified parameters satisfy some sense of `verb`.

        Raises:
            ImpossibleCommandError: `modifiers` contradict every sense of `verb`.
        """
        senses = self.lexicons[VERB].senses(verb)
        candidates = [a for a in actions if any(_satisfies_sense(a, s, ["schema"]) for s in senses)]
        names = ["schema"]
        for slot in modifiers.keys() - {"direction"}:
            # A manner can constrain another manner's feature: "gently" excludes high acceleration.
            manner_senses = self.lexicons[slot].senses(modifiers[slot])
            names += [
                name
                for name in self.lexicons.keys() - {VERB, "direction"}
                if name == slot or all(name in sense.conditions for sense in manner_senses)
            ]
            candidates = [
                action
                for action in candidates
                if any(_satisfies_sense(action, sense, names[1:]) for sense in manner_senses)
            ]
        compatible = [a for a in candidates if any(_satisfies_sense(a, s, names) for s in senses)]
        if candidates and not compatible:
            definition = "; or ".join(sense.describe() for sense in senses)
            raise ImpossibleCommandError(f"As learned, {verb!r} requires {definition}.")
        return compatible

    def _filter_by_experience(self, words: Words, actions: list[Action]) -> list[Action]:
        """Keep the actions whose manner occurs, with their schema, in an episode that has a verb.

        Without such an episode, nothing shows whether the verb applies to that manner. This is a
        requirement for a manner that `words` mention, and otherwise a preference.
        """
        labelled = [e.action for e, labels in zip(*self._examples, strict=True) if VERB in labels]
        for name in _MANNER_PARAMETERS:
            get_key = attrgetter("schema", "repetition", name)
            observed = set(map(get_key, labelled))
            familiar = [action for action in actions if get_key(action) in observed]
            actions = familiar if familiar or name in words else actions
        return actions

    def _check_contrast(self, verb: str, modifiers: Words, actions: Sequence[Action]) -> None:
        """Refuse modifiers that turn the only example of `verb` into another verb's action.

        One example does not show which of its parameters define the verb. By the principle of
        contrast, a parameter does if changing it gives an action that already has a name.
        """
        example, lexicon = self._find_example(verb), self.lexicons[VERB]
        senses = sorted(lexicon.senses(), key=lambda sense: -lexicon.answer_counts[sense.word])
        for action in actions:
            changed = [
                n for n in modifiers if getattr(action, n, None) != getattr(example, n, None)
            ]
            for sense in senses if changed else ():
                if lexicon.answer_counts[sense.word] > 1 and _satisfies_sense(
                    action, sense, PARAMETERS
                ):
                    raise ImpossibleCommandError(
                        f"My only example of {verb!r} has {changed[0]} "
                        f"{getattr(example, changed[0])}; with {modifiers[changed[0]]!r} "
                        f"the action would be {sense.word!r}."
                    )

    def _find_example(self, verb: str) -> Action:
        """Return the first action that was labelled with `verb`."""
        pairs = zip(*self._examples, strict=True)
        return next(episode.action for episode, labels in pairs if labels.get(VERB) == verb)

    def _plan_actions(self, actions: list[Action], words: Words, kind: str) -> list[Action]:
        """Return those of `actions` that the planner ranks best for `words`."""
        if not words:
            return actions
        if (key := (kind, frozenset(actions))) not in self._planners:
            outcomes = self._predict_outcomes(kind)
            rows = np.flatnonzero([action in key[1] for action in outcomes.actions])
            self._planners[key] = Planner(
                self.lexicons, Thing(kind).features, outcomes.select_rows(rows)
            )
        planner = self._planners[key]
        return [planner.outcomes.actions[row] for row in planner.plan_command(words).rows]

    def _select_imitations(self, actions: Sequence[Action], words: Words) -> list[Action]:
        """Return the actions most similar to the verb's only example, in unmodified parameters."""
        example = self._find_example(words[VERB])
        # High acceleration requires force, so a force word frees the acceleration too.
        modified = {*words, "acceleration"} if "force" in words else set(words)
        fixed = {(name, value) for name, value in vars(example).items() if name not in modified}
        similarities = {
            action: len(fixed & vars(action).items())
            for action in actions
            if action.schema == example.schema
        }
        return [a for a, value in similarities.items() if value == max(similarities.values())]

    def _predict_outcomes(self, kind: str) -> PredictedOutcomes:
        if kind not in self._outcomes:
            model, episodes = self.state.forward_model, self._examples[0]
            self._outcomes[kind] = predict_outcomes(model, episodes, Thing(kind).features)
        return self._outcomes[kind]

    @cached_property
    def _examples(self) -> tuple[list[Episode], list[dict[str, str]]]:
        return self.state.episode_log.to_examples()
