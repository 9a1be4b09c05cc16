"""Planning an action for a command, with the senses that are also used for labelling.

A candidate action's score is the product of three probabilities: that each word applies to it,
that each word is preferred to its competitors, and that the action succeeds.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from praxeme.agents.learner.forward_model import PredictedOutcomes
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import NONE, VERB, FeatureStructure, Words
from praxeme.lexicon import Lexicon, Sense
from praxeme.lexicon.examples import FloatArray, IntArray

MIN_APPLICABILITY = 0.03
"""A command is impossible if it applies to no action with at least this probability."""
MIN_RELATIVE_SCORE = 0.97
"""The action is sampled from those that reach this fraction of the best score."""


class ImpossibleCommandError(InputError):
    """A command's words are all in the lexicon, but no action in the world satisfies them."""


@dataclass(frozen=True)
class CommandPlan:
    """The row indices of the best candidate actions, and the sense selected in each slot."""

    rows: IntArray
    senses: dict[str, Sense]


@dataclass(frozen=True)
class _ScoredWord:
    """One word of a command, evaluated on every candidate action.

    Attributes:
        senses: The word's senses.
        sense_applicability: The probability that each sense applies: (senses, actions).
        applicability: The probability that any sense applies.
        probability: The probability that a speaker selects the word.
        ignored_features: The features whose conditions were ignored.
    """

    senses: tuple[Sense, ...]
    sense_applicability: FloatArray
    applicability: FloatArray
    probability: FloatArray
    ignored_features: frozenset[str]

    def select_sense(self, rows: IntArray | slice = slice(None)) -> Sense:
        return self.senses[int(self.sense_applicability[:, rows].max(axis=1).argmax())]


_ScoredWords = Mapping[str, _ScoredWord]


class Planner:
    """Plans commands in one world, given by its world features."""

    def __init__(
        self, lexicons: Mapping[str, Lexicon], world: FeatureStructure, outcomes: PredictedOutcomes
    ) -> None:
        self._lexicons, self._world, self.outcomes = lexicons, world, outcomes
        self._phases = np.array([action.phase for action in outcomes.actions])
        self._evaluations: dict[tuple[str, frozenset[str]], tuple[FloatArray, FloatArray]] = {}

    def plan_command(self, words: Words) -> CommandPlan:
        """Find the best actions for `words`."""
        _check_words_in_lexicons(words, self._lexicons)
        scored_words = {slot: self._score_applicable_word(slot, words) for slot in words}
        # An interrupted action satisfies a command only if one of its words requires that phase.
        is_allowed = self._phases != "interrupted"
        if not all(
            _is_satisfiable({slot: word}, is_allowed) for slot, word in scored_words.items()
        ):
            is_allowed = np.ones_like(is_allowed)
        if not _is_satisfiable(scored_words, is_allowed):
            scored_words = self._resolve_conflict(words, scored_words, is_allowed)
        scores = (
            _compute_joint_applicability(scored_words) * is_allowed * (self.outcomes.success + 0.01)
        )
        for word in scored_words.values():
            scores *= word.probability
        is_best = scores >= MIN_RELATIVE_SCORE * scores.max()
        is_completed = is_best & (self._phases == "done")
        rows = np.flatnonzero(is_completed if is_completed.any() else is_best)
        return CommandPlan(
            rows, {slot: word.select_sense(rows) for slot, word in scored_words.items()}
        )

    def _score_applicable_word(self, slot: str, words: Words) -> _ScoredWord:
        """Score one word. A modifier of a verb may generalise to a new kind of object."""
        word = self._score_word(slot, words[slot])
        if word.applicability.max() < MIN_APPLICABILITY and slot != VERB and VERB in words:
            word = self._score_word(slot, words[slot], frozenset(self._world))
        if word.applicability.max() < MIN_APPLICABILITY:
            raise self._create_error(f"No sense of {words[slot]!r} applies to", word.senses)
        return word

    def _resolve_conflict(
        self, words: Words, scored_words: _ScoredWords, is_allowed: NDArray[np.bool_]
    ) -> dict[str, _ScoredWord]:
        """Relax the fewest and least specific conditions that make the words compatible."""
        relaxable = _list_relaxable_conditions(scored_words, self._world)
        for conditions in (*combinations(relaxable, 1), *combinations(relaxable[:6], 2)):
            relaxed = {}
            for slot, word in scored_words.items():
                ignored_features = word.ignored_features | {
                    name for condition_slot, name in conditions if condition_slot == slot
                }
                relaxed[slot] = self._score_word(slot, words[slot], ignored_features)
            if _is_satisfiable(relaxed, is_allowed):
                return relaxed
        forms = " and ".join(map(repr, words.values()))
        senses = [word.select_sense() for word in scored_words.values()]
        raise self._create_error(f"No action satisfies both {forms} on", senses)

    def _score_word(
        self, slot: str, form: str, ignored_features: frozenset[str] = frozenset()
    ) -> _ScoredWord:
        lexicon, outcomes = self._lexicons[slot], self.outcomes
        if (slot, ignored_features) not in self._evaluations:
            evaluation = lexicon.evaluate_senses(
                outcomes.features, len(outcomes), ignored_features=ignored_features
            )
            self._evaluations[slot, ignored_features] = evaluation
        all_senses, probabilities = self._evaluations[slot, ignored_features]
        senses = lexicon.senses(form)
        sense_applicability = all_senses[[sense.word == form for sense in lexicon.senses()]]
        applicability = 1 - np.prod(1 - sense_applicability.clip(max=1), axis=0)
        if not senses[0].readings:
            # The plain algorithm's senses have no boundaries, so the nearest action is selected.
            applicability /= applicability.max()
        probability = probabilities[lexicon.words.index(form)]
        return _ScoredWord(
            senses, sense_applicability, applicability, probability, ignored_features
        )

    def _create_error(self, problem: str, senses: Collection[Sense]) -> ImpossibleCommandError:
        meanings = "; ".join(f"{sense.word!r} means {sense.describe()}" for sense in senses)
        values = (self._world.get(name, NONE) for name in ("size", "weight", "object"))
        description = " ".join(value for value in values if value != NONE)
        return ImpossibleCommandError(
            f"{problem} a {description}. As learned, {meanings}. "
            "Choose another object or other words."
        )


def _check_words_in_lexicons(words: Words, lexicons: Mapping[str, Lexicon]) -> None:
    if not words:
        raise InputError("The command has no words; expected at least one.")
    for slot, form in words.items():
        forms = lexicons[slot].words if slot in lexicons else ()
        if form not in forms:
            hint = (
                format_suggestion(form, forms) if forms else "Train the learner on more episodes."
            )
            raise InputError(f"The lexicon has no word {form!r}. {hint}")


def _compute_joint_applicability(words: _ScoredWords) -> FloatArray:
    return np.asarray(np.prod([word.applicability for word in words.values()], axis=0))


def _is_satisfiable(words: _ScoredWords, is_allowed: NDArray[np.bool_]) -> bool:
    return bool((_compute_joint_applicability(words) * is_allowed).max() >= MIN_APPLICABILITY)


def _list_relaxable_conditions(
    words: _ScoredWords, world_names: Collection[str]
) -> list[tuple[str, str]]:
    """List the (slot, feature) conditions that can be relaxed, the least specific first.

    A condition is less specific if it allows more values or, on a tie, if its sense constrains
    more features: "left" constrains only direction, so it overrides the "away" of "push". A
    sense's schema, its world features and its only condition are never relaxed.
    """
    ranked = [
        (-len(values), -len(sense.when), slot, name)
        for slot, word in words.items()
        for sense, applicability in zip(word.senses, word.sense_applicability, strict=True)
        for name, values in sense.when.items()
        if isinstance(values, tuple)
        and name not in ("schema", *world_names)
        and len(sense.when) > 1
        and applicability.max() >= MIN_APPLICABILITY
    ]
    return list(dict.fromkeys((slot, name) for _, _, slot, name in sorted(ranked)))
