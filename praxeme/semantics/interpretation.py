"""The readings of a sentence in a scene, and whether one is certain enough to act on."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from praxeme.semantics import layout
from praxeme.semantics.assembly import assemble_program
from praxeme.semantics.effects import Effect
from praxeme.semantics.inventory import CONTINUE_LABEL, SKIP_LABEL, Inventory
from praxeme.semantics.layout import IntArray, ProgramArrays, SceneArrays
from praxeme.semantics.model import SearchResult, compute_softmax
from praxeme.semantics.outcomes import Outcome, Prediction, enumerate_outcomes
from praxeme.semantics.programs import Program, decode_program
from praxeme.semantics.scenes import Scene

MAX_PROGRAM_COUNT = 40
MIN_RELATIVE_MASS = 0.003
# Status thresholds, on the probabilities of the best two outcomes.
MIN_CONFIDENCE = 0.6
MIN_RIVAL_RATIO = 0.5
MIN_FEASIBLE_MASS = 0.05


class Status(StrEnum):
    """Whether an interactive agent should act on the best reading. Only CONFIDENT says so."""

    CONFIDENT = "confident"
    AMBIGUOUS = "ambiguous"
    UNSURE = "unsure"
    UNKNOWN_WORD = "unknown_word"
    INFEASIBLE = "infeasible"


class TokenAlignment(NamedTuple):
    """A token with the names of its primitives.

    Attributes:
        token: The token, or "" for the sentence's start and end, which can carry labels too.
        link: The clause or phrase that starts before the token, such as `link:argument`.
        tag: What the token contributes, such as `value:colour=red`.
        phrase: Index of the phrase that the token belongs to, in order of starting.
    """

    token: str
    link: str | None
    tag: str | None
    phrase: int


@dataclass(frozen=True)
class AlignedProgram:
    """A program, and its alignment with the tokens of a sentence."""

    program: Program
    alignment: tuple[TokenAlignment, ...]

    def __str__(self) -> str:
        words = [
            (f"<{link.partition(':')[2]}> " if link else "") + token + (f"[{tag}]" if tag else "")
            for token, link, tag, _ in self.alignment
        ]
        return f"{' '.join(' '.join(words).split())}\n    {self.program}"


@dataclass(frozen=True)
class Reading:
    """One outcome, with the most probable parse that produces it.

    Attributes:
        probability: Summed over all parses with this outcome.
        prediction: The final scene or the answer.
        effects: The changes that make the final scene; empty for an answer.
    """

    parse: AlignedProgram
    probability: float
    prediction: Prediction
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class Interpretation:
    """What a learner makes of one sentence in one scene.

    Attributes:
        readings: The most probable distinct outcomes, best first.
        literal_parse: The most probable parse, even if it is infeasible in the scene.
        unknown_words: Tokens that never occurred in training.
    """

    status: Status
    readings: tuple[Reading, ...] = ()
    literal_parse: AlignedProgram | None = None
    unknown_words: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"{reading.probability:.2f} {reading.parse}" for reading in self.readings]
        return "\n".join([" ".join([self.status, *map(repr, self.unknown_words)]), *lines])


class RankedOutcome(NamedTuple):
    outcome: Outcome
    probability: float
    labels: IntArray


def _assemble_labels(labels: IntArray, inventory: Inventory) -> tuple[ProgramArrays, IntArray]:
    program, owners = layout.allocate_program(), np.zeros(len(labels), np.int64)
    assemble_program(labels, inventory.table, program, owners)
    return program, owners


def build_parse(tokens: list[str], labels: IntArray, inventory: Inventory) -> AlignedProgram:
    """Return the readable form of a well-typed labelling of `tokens`."""
    program, owners = _assemble_labels(labels, inventory)
    names = [
        None if label in (SKIP_LABEL, CONTINUE_LABEL) else inventory.primitives[label].name
        for label in labels
    ]
    alignment = map(TokenAlignment, ["", *tokens, ""], names[::2], names[1::2], owners.tolist())
    return AlignedProgram(decode_program(program, inventory), tuple(alignment))


def list_literal_parses(
    tokens: list[str], search: SearchResult, inventory: Inventory, count: int
) -> list[tuple[AlignedProgram, float]]:
    """Return the best `count` well-typed labellings and their probabilities, ignoring the scene."""
    candidates = search.candidates
    probabilities = compute_softmax(candidates.scores[: candidates.sizes[0]])
    return [
        (build_parse(tokens, candidates.labels[index], inventory), float(probabilities[index]))
        for index in np.argsort(-probabilities, kind="stable")[:count]
        if candidates.programs[index] != layout.UNSET
    ]


def rank_outcomes(
    search: SearchResult, scenes: SceneArrays, inventory: Inventory
) -> list[RankedOutcome]:
    """Sum the probability of the feasible labellings by outcome, and sort the outcomes."""
    is_feasible = search.results[:, 3] > 0
    if not is_feasible.any():
        return []
    indices, probabilities = (
        search.indices[is_feasible],
        compute_softmax(search.scores[is_feasible]),
    )
    programs = search.candidates.programs[indices]
    masses = np.bincount(programs, probabilities)
    workspace = layout.allocate_workspace(scenes)
    totals: defaultdict[Outcome, float] = defaultdict(float)
    best: dict[Outcome, tuple[float, IntArray]] = {}
    for index in np.argsort(-masses, kind="stable")[:MAX_PROGRAM_COUNT]:
        if masses[index] < MIN_RELATIVE_MASS * masses.max():
            break
        labels = search.candidates.labels[indices[np.argmax(probabilities * (programs == index))]]
        program, _ = _assemble_labels(labels, inventory)
        for outcome, probability in enumerate_outcomes(program, scenes, inventory, workspace):
            mass = float(probability * masses[index])
            totals[outcome] += mass
            if outcome not in best or mass > best[outcome][0]:
                best[outcome] = mass, labels
    ranked = [RankedOutcome(outcome, total, best[outcome][1]) for outcome, total in totals.items()]
    return sorted(ranked, key=lambda entry: -entry.probability)


def _choose_status(ranked: list[RankedOutcome], feasible_mass: float) -> Status:
    if not ranked or feasible_mass < MIN_FEASIBLE_MASS:
        return Status.INFEASIBLE
    best = ranked[0].probability
    if best >= MIN_CONFIDENCE:
        return Status.CONFIDENT
    rivals = [entry.probability for entry in ranked if entry.probability >= MIN_RIVAL_RATIO * best]
    is_ambiguous = len(rivals) > 1 and sum(rivals) >= MIN_CONFIDENCE
    return Status.AMBIGUOUS if is_ambiguous else Status.UNSURE


def build_interpretation(
    tokens: list[str],
    unknown_words: tuple[str, ...],
    before: Scene,
    scenes: SceneArrays,
    search: SearchResult,
    inventory: Inventory,
    reading_count: int,
) -> Interpretation:
    """Summarise a search as its best `reading_count` readings and a status."""
    ranked = rank_outcomes(search, scenes, inventory)
    candidates = search.candidates
    literal = compute_softmax(candidates.scores[: candidates.sizes[0]])
    status = _choose_status(ranked, float(literal[search.indices] @ search.results[:, 3]))
    readings = (
        Reading(
            build_parse(tokens, labels, inventory),
            probability,
            outcome.build_prediction(before, scenes),
            outcome.effects,
        )
        for outcome, probability, labels in ranked[:reading_count]
    )
    return Interpretation(
        Status.UNKNOWN_WORD if unknown_words else status,
        tuple(readings),
        next((parse for parse, _ in list_literal_parses(tokens, search, inventory, 1)), None),
        unknown_words,
    )
