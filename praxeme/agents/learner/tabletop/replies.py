"""The agent's reply to the readings of a sentence: a plan, an answer or a refusal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import dist
from typing import Literal

import numpy as np

from praxeme.agents.learner import ImpossibleCommandError
from praxeme.agents.learner.tabletop.meanings import (
    GOAL,
    NEAR,
    PREDICATE,
    SceneContext,
    TaggedSentence,
    WordsByRole,
)
from praxeme.agents.learner.tabletop.motor import MotorModel, compute_slide_end
from praxeme.agents.learner.tabletop.parsing import SentenceReading
from praxeme.agents.learner.tabletop.words import HUE, OUTCOME, QUANTITY, SHAPE
from praxeme.core.actions import GRIPS, Action, TargetedAction
from praxeme.core.tabletop import find_direction, has_push_clearance, is_reachable

ReplyStatus = Literal["acts", "answers", "unknown", "unclear", "absent", "ambiguous", "impossible"]

_MIN_RIVAL_RATIO = 0.5
"""A second feasible reading with this fraction of the probability makes a sentence ambiguous."""
_MIN_CLEARANCE = 0.085
"""The minimum distance between the centres of a sliding object and any other, in metres."""


@dataclass(frozen=True)
class Reply:
    """The agent's response to a sentence.

    Attributes:
        status: It `acts` or `answers`; or a word is `unknown`, the sentence `unclear`, an object
            `absent`, an object or the sentence `ambiguous`, or the command `impossible`.
        text: An answer in the tutor's language, or the reason for a refusal in English.
        reading: The reading that the reply is based on, if any.
        actions: The plan. It is empty unless the status is `acts`.
    """

    status: ReplyStatus
    text: str = ""
    reading: SentenceReading | None = None
    actions: tuple[TargetedAction, ...] = ()

    @property
    def is_refusal(self) -> bool:
        """Whether the agent neither acts nor answers."""
        return self.status not in ("acts", "answers")


class _RefusalError(Exception):
    def __init__(self, status: ReplyStatus, text: str) -> None:
        self.status, self.text = status, text


@dataclass(frozen=True)
class Responder:
    """Plans commands and answers questions in one scene.

    Attributes:
        answers: The tutor's answer for each count, and for `yes` and `no`.
    """

    context: SceneContext
    motor: MotorModel
    answers: Mapping[str, str]
    rng: np.random.Generator

    def create_reply(self, readings: Sequence[SentenceReading]) -> Reply:
        """Reply to the most probable feasible reading, unless one with another result competes."""
        refusals = []
        for index, reading in enumerate(readings):
            reply = self.try_reading(reading)
            if not reply.is_refusal:
                return self._check_rivals(reply, reading, readings[index + 1 :])
            refusals.append(reply)
        unclear = Reply("unclear", "I know these words, but cannot make a sentence of them.")
        return refusals[0] if refusals else unclear

    def try_reading(self, reading: SentenceReading) -> Reply:
        """Return the reply to one reading."""
        sentence = reading.sentence
        try:
            if sentence.type == "do":
                return Reply("acts", "", reading, self._plan_actions(sentence.roles))
            return Reply("answers", self._find_answer(sentence), reading)
        except _RefusalError as refusal:
            return Reply(refusal.status, refusal.text, reading)

    def _check_rivals(
        self, reply: Reply, reading: SentenceReading, rivals: Sequence[SentenceReading]
    ) -> Reply:
        for rival in rivals:
            if rival.probability >= _MIN_RIVAL_RATIO * reading.probability:
                other = self.try_reading(rival)
                if not other.is_refusal and (other.actions or other.text != reply.text):
                    text = f"That could mean {reading.sentence} or {rival.sentence}. Say which."
                    return Reply("ambiguous", text, reading)
        return reply

    def _find_answer(self, sentence: TaggedSentence) -> str:
        roles = sentence.roles
        if sentence.type == "count":
            self._require_landmark(roles)
        elif PREDICATE in roles:
            self._require_theme(roles)
        elif OUTCOME not in roles:
            raise _RefusalError("unclear", "That neither asks nor tells me to do anything.")
        if (answer := self.context.compute_answer(sentence)) not in self.answers:
            raise _RefusalError("unknown", f"My answer is {answer}, but I have no word for it.")
        return self.answers[answer]

    def _plan_actions(self, roles: WordsByRole) -> tuple[TargetedAction, ...]:
        scene, candidates = self.context.scene, self._require_theme(roles)
        count = self._select_count(roles, len(candidates))
        words = {slot: roles[slot] for slot in self.motor.lexicons if slot in roles}
        direction = self._find_goal_direction(roles, candidates) if GOAL + SHAPE in roles else ""
        try:
            kind = self.context.word_table.kind_by_shape.get(scene[candidates[0]].shape)
            if kind is None:
                raise ImpossibleCommandError("I have never handled that shape.")
            actions = self.motor.select_actions(words, kind, direction)
        except ImpossibleCommandError as error:
            goal = f" and so bring it near {_quote_phrase(roles, GOAL)}" if direction else ""
            request = f"{' '.join(words.values())!r} {_quote_phrase(roles)}{goal}"
            raise _RefusalError("impossible", f"I know no way to {request}. {error}") from None
        for action in (actions[index] for index in self.rng.permutation(len(actions))):
            feasible = [index for index in candidates if self._has_clearance(index, action)]
            if len(feasible) >= count:
                positions = [scene[i].position for i in self.rng.permutation(feasible)[:count]]
                return TargetedAction.create_sequence(positions, action)
        raise _RefusalError(
            "impossible", f"{_quote_phrase(roles)} would hit something, or go out of my reach."
        )

    def _require_theme(self, roles: WordsByRole) -> list[int]:
        """Return the theme's restrictor. It must not be empty, and a singular must be unique."""
        self._require_objects(roles, "")
        self._require_landmark(roles)
        if not (objects := sorted(self.context.resolve_theme(roles))):
            raise _RefusalError("absent", f"I see no {_quote_theme(roles)}.")
        is_plural = QUANTITY in roles or self.context.word_table.entries[roles[SHAPE]].is_plural
        if len(objects) > 1 and not is_plural:
            raise _RefusalError("ambiguous", f"{_format_count(roles, len(objects))}. Say which.")
        return objects

    def _require_landmark(self, roles: WordsByRole) -> None:
        if NEAR + SHAPE in roles:
            self._require_objects(roles, NEAR)

    def _require_objects(self, roles: WordsByRole, scope: str) -> set[int]:
        if objects := self.context.match_objects(roles, scope):
            return objects
        raise _RefusalError("absent", f"I see no {_quote_phrase(roles, scope)}.")

    def _select_count(self, roles: WordsByRole, total: int) -> int:
        """Return the smallest number of `total` objects that satisfies the quantifier."""
        if QUANTITY not in roles:
            return total
        for count in range(1, total + 1):
            if roles[QUANTITY] in self.context.word_table.list_quantifiers(count, total):
                return count
        raise _RefusalError(
            "impossible", f"{_format_count(roles, total)}, so I cannot take {roles[QUANTITY]!r}."
        )

    def _find_goal_direction(self, roles: WordsByRole, themes: Sequence[int]) -> str:
        """Return the direction in which one long stroke brings the theme near its goal."""
        scene, goals = self.context.scene, self._require_objects(roles, GOAL).difference(themes)
        for goal in sorted(goals) if len(themes) == 1 else ():
            start, target = scene[themes[0]].position, scene[goal].position
            direction = find_direction(start, target)
            end = compute_slide_end(start, direction, "long")
            if dist(end, target) <= self.context.near_distance < dist(start, target):
                return direction
        raise _RefusalError(
            "impossible",
            f"No one stroke brings {_quote_phrase(roles)} near {_quote_phrase(roles, GOAL)}.",
        )

    def _has_clearance(self, index: int, action: Action) -> bool:
        obstacles = [item.position for item in self.context.scene]
        start = obstacles.pop(index)
        if action.schema != "slide":
            return is_reachable(start)
        is_push = action.posture not in GRIPS
        if is_push and not has_push_clearance(start, action.direction, obstacles):
            return False
        end = compute_slide_end(start, action.direction, action.duration)
        path = np.linspace(start, end, 4)[1:].tolist()
        return is_reachable(end) and all(
            dist(point, obstacle) >= _MIN_CLEARANCE for point in path for obstacle in obstacles
        )


def _quote_phrase(roles: WordsByRole, scope: str = "") -> str:
    words = (word for role, word in roles.items() if role in (scope + HUE, scope + SHAPE))
    return repr(" ".join(words))


def _quote_theme(roles: WordsByRole) -> str:
    landmark = f" near {_quote_phrase(roles, NEAR)}" if NEAR + SHAPE in roles else ""
    return _quote_phrase(roles) + landmark


def _format_count(roles: WordsByRole, count: int) -> str:
    return f"I see {count} that {'is' if count == 1 else 'are'} {_quote_theme(roles)}"
