"""Inferring the roles in each training sentence, from its situation and from similar sentences.

The situation rules out most taggings, but seldom all: "the red ball" and "the ball is red" have the
same pointing, and an answer may be a count or a truth value. Expectation maximisation resolves the
rest, with a bigram model of roles and function words for each frame, and a model of the answers.
A tagging that is false of its situation keeps a small probability, which absorbs the tutor's noise.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import dist, prod

import numpy as np

from praxeme.agents.learner.tabletop.lessons import PerceivedLesson
from praxeme.agents.learner.tabletop.meanings import (
    GOAL,
    NEAR,
    PREDICATE,
    SceneContext,
    SentenceType,
    TaggedSentence,
    WordsByRole,
    enumerate_taggings,
    find_head_role,
)
from praxeme.agents.learner.tabletop.words import OUTCOME, SHAPE, WordTable
from praxeme.core.tabletop import find_direction

_ITERATION_COUNT = 8
_NOISE_PROBABILITY = 0.005
_MIN_POSTERIOR = 0.8
_NEAR_QUANTILE, _NEAR_MARGIN = 0.95, 1.1

Bigram = tuple[str, str, str]
"""A frame, and two consecutive symbols in it."""


@dataclass(frozen=True)
class GroundedSentence:
    """A lesson's tagged sentence, with the agent's own answer if it is a question."""

    lesson: PerceivedLesson
    sentence: TaggedSentence
    computed_answer: str


@dataclass(frozen=True)
class _Hypothesis:
    bigrams: tuple[Bigram, ...]
    is_consistent: bool


_Hypotheses = tuple[_Hypothesis, ...]


def estimate_near_distance(lessons: Iterable[PerceivedLesson], table: WordTable) -> float:
    """Estimate the maximum distance at which a landmark identifies an object, in metres."""
    distances = [
        dist(*(lesson.scene[index].position for index in lesson.pointed))
        for lesson in lessons
        if len(lesson.pointed) == 2 == list(map(table.get_word_class, lesson.words)).count(SHAPE)
        and not lesson.handled
    ]
    return _NEAR_MARGIN * float(np.quantile(distances or [0], _NEAR_QUANTILE))


def ground_sentences(
    examples: Sequence[tuple[PerceivedLesson, SceneContext]],
) -> list[GroundedSentence]:
    """Return the taggings that are consistent with their lesson and have a high posterior."""
    answer_cache: dict[TaggedSentence, str] = {}
    candidates = [_list_candidates(lesson, context, answer_cache) for lesson, context in examples]
    hypotheses = [
        tuple(
            _Hypothesis(_list_bigrams(c), _is_consistent(c.sentence.roles, lesson, context))
            for c in group
        )
        for group, (lesson, context) in zip(candidates, examples, strict=True)
    ]
    posteriors = _compute_posteriors(Counter(filter(None, hypotheses)))
    return [
        candidate
        for group, key in zip(candidates, hypotheses, strict=True)
        for candidate, hypothesis, posterior in zip(
            group, key, posteriors.get(key, ()), strict=True
        )
        if hypothesis.is_consistent and posterior >= _MIN_POSTERIOR
    ]


def _list_possible_types(lesson: PerceivedLesson) -> tuple[SentenceType, ...]:
    if lesson.episodes:
        return ("done",) if lesson.is_after_action else ("do",)
    return ("count", "check") if lesson.answer else ("remark",)


def _list_candidates(
    lesson: PerceivedLesson, context: SceneContext, answer_cache: dict[TaggedSentence, str]
) -> list[GroundedSentence]:
    def compute_answer(sentence: TaggedSentence) -> str:
        # Judging a generic is slow, and independent of the scene.
        if sentence not in answer_cache or OUTCOME not in sentence.tags:
            answer_cache[sentence] = context.compute_answer(sentence)
        return answer_cache[sentence]

    sentences = enumerate_taggings(lesson.words, _list_possible_types(lesson), context.word_table)
    return [GroundedSentence(lesson, s, lesson.answer and compute_answer(s)) for s in sentences]


def _is_consistent(roles: WordsByRole, lesson: PerceivedLesson, context: SceneContext) -> bool:
    """Return whether `roles` account for exactly the lesson's pointing and actions."""
    if OUTCOME in roles:
        return not lesson.scene
    matches = [context.match_objects(roles, s) for s in (NEAR, GOAL) if s + SHAPE in roles]
    landmarks, restrictor = set[int]().union(*matches), context.resolve_theme(roles)
    selected = set(lesson.handled) or lesson.pointed - landmarks
    if any(len(objects) != 1 for objects in matches) or selected | landmarks != lesson.pointed:
        return False
    if lesson.answer or PREDICATE in roles:
        return selected == restrictor
    return (
        bool(selected)
        and selected <= restrictor
        and (GOAL + SHAPE not in roles or _has_approached_goal(roles, lesson, context))
    )


def _has_approached_goal(
    roles: WordsByRole, lesson: PerceivedLesson, context: SceneContext
) -> bool:
    (goal,), theme = context.match_objects(roles, GOAL), lesson.handled[0]
    direction = find_direction(lesson.scene[theme].position, lesson.scene[goal].position)
    is_towards_goal = lesson.episodes[0].features["direction"] == direction
    return is_towards_goal and theme not in context.find_neighbours(goal)


def _list_bigrams(candidate: GroundedSentence) -> tuple[Bigram, ...]:
    sentence = candidate.sentence
    frame = f"{sentence.type} {find_head_role(sentence.tags)}"
    return (
        ("", "frame:", frame),
        ("", f"answer: {candidate.computed_answer}", candidate.lesson.answer),
        *((frame, *pair) for pair in pairwise(("", *sentence.pattern, ""))),
    )


def _compute_posteriors(cases: Counter[_Hypotheses]) -> dict[_Hypotheses, list[float]]:
    """Return the posterior of each hypothesis within its case, by expectation maximisation."""
    bigrams = {bigram for case in cases for hypothesis in case for bigram in hypothesis.bigrams}
    probabilities = dict.fromkeys(bigrams, 1.0)
    for _ in range(_ITERATION_COUNT):
        posteriors, counts = {}, dict.fromkeys(bigrams, 0.0)
        for case, case_count in cases.items():
            weights = [
                (1 if h.is_consistent else _NOISE_PROBABILITY)
                * prod(map(probabilities.__getitem__, h.bigrams))
                for h in case
            ]
            posteriors[case] = [weight / sum(weights) for weight in weights]
            for hypothesis, posterior in zip(case, posteriors[case], strict=True):
                for bigram in hypothesis.bigrams if hypothesis.is_consistent else ():
                    counts[bigram] += case_count * posterior
        probabilities = _estimate_probabilities(counts)
    return posteriors


def _estimate_probabilities(counts: dict[Bigram, float]) -> dict[Bigram, float]:
    """Return P(second symbol | frame, first symbol), smoothed towards all frames together."""
    totals: dict[tuple[str | None, ...], float] = defaultdict(float)
    for (frame, first, second), count in sorted(counts.items()):
        for key in ((frame, first), (None, first, second), (None, first)):
            totals[key] += count
    return {
        (frame, first, second): (
            count + (totals[None, first, second] + 0.01) / (totals[None, first] + 1)
        )
        / (totals[frame, first] + 1)
        for (frame, first, second), count in counts.items()
    }
