"""Compiled stochastic search over the labellings of one sentence.

Markov chains walk through labellings, and every distinct labelling that they propose is kept.
Expectations are then sums over that set, as they would be over a beam.
"""

import math
from typing import NamedTuple

import numpy as np

from praxeme.semantics import layout as lo
from praxeme.semantics.actions import compare_effects, resolve_arguments
from praxeme.semantics.assembly import assemble_program
from praxeme.semantics.executor import compute_answer, evaluate_phrases
from praxeme.semantics.inventory import CONTINUE_LABEL, SKIP_LABEL
from praxeme.semantics.layout import (
    FloatArray,
    IntArray,
    ProgramArrays,
    SceneArrays,
    Workspace,
    compile_kernel,
)
from praxeme.semantics.structure import (
    MAX_FEATURES_PER_TOKEN,
    collect_structure_features,
    get_execution_feature,
    hash_program,
    mix_hash,
)

INVALID_SCORE = -1e9
# Error count of a program whose type differs from that of the observed outcome, per scene.
_TYPE_ERROR_COUNT = 4.0


class SearchProblem(NamedTuple):
    """The inputs of one search.

    Attributes:
        emissions: (position, label) score of each label.
        proposals: (position, label) cumulative proposal probability over the labels.
        position_proposals: (position,) cumulative probability of relabelling each position.
        words: (token,) word indices.
        primitives: `Inventory.table`.
        value_attributes: `Inventory.value_attributes`.
        structure_weights: Weights of the hashed features.
        answers: (scene, 2) clause type and value of each observed answer; empty for an action.
        effects: The observed effects; empty for an answer. Both are empty during prediction.
    """

    emissions: FloatArray
    proposals: FloatArray
    position_proposals: FloatArray
    words: IntArray
    primitives: IntArray
    value_attributes: IntArray
    structure_weights: FloatArray
    answers: IntArray
    effects: IntArray


class Candidates(NamedTuple):
    """The distinct labellings and programs that a search has evaluated.

    Attributes:
        sizes: The labelling count and the program count.
        labels: (labelling, position) labels.
        scores: (labelling,) log potential, without the execution features.
        programs: (labelling,) program index, or UNSET if ill typed.
        results: (program, 4) execution score, log probability of the observed choices, error
            count, and 1 if the program is feasible.
        execution_features: (program, phrase) weight indices, ending with UNSET.
        slots: (2, slot, 2) open-addressing tables from hashes to labellings and to programs.
    """

    sizes: IntArray
    labels: IntArray
    scores: FloatArray
    programs: IntArray
    results: FloatArray
    execution_features: IntArray
    slots: IntArray


class Buffers(NamedTuple):
    """Scratch arrays of a search."""

    current: IntArray
    proposed: IntArray
    owners: IntArray
    features: IntArray
    matched: IntArray
    random_state: IntArray


def allocate_candidates(capacity: int, position_count: int) -> Candidates:
    """Allocate an empty set for up to `capacity` labellings."""
    return Candidates(
        np.zeros(2, np.int64),
        np.empty((capacity, position_count), np.int64),
        np.empty(capacity),
        np.empty(capacity, np.int64),
        np.empty((capacity, 4)),
        np.empty((capacity, lo.MAX_PHRASE_COUNT + 1), np.int64),
        np.zeros((2, 1 << (capacity * 5 // 4).bit_length(), 2), np.int64),
    )


def allocate_buffers(problem: SearchProblem, rng: np.random.Generator) -> Buffers:
    position_count = len(problem.emissions)
    return Buffers(
        np.zeros(position_count, np.int64),
        np.zeros(position_count, np.int64),
        np.zeros(position_count, np.int64),
        np.zeros(MAX_FEATURES_PER_TOKEN * position_count, np.int64),
        np.zeros(len(problem.effects), np.int64),
        rng.integers(1 << 62, size=1),
    )


@compile_kernel
def _draw_uniform(state: IntArray) -> float:
    state[0] += 1
    return (mix_hash(mix_hash(state[0], 0), 0) & 0xFFFFFFFFFF) / 0x10000000000


@compile_kernel
def _draw_index(cumulative: FloatArray, state: IntArray) -> int:
    threshold = _draw_uniform(state) * cumulative[-1]
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > threshold:
            high = middle
        else:
            low = middle + 1
    return low


@compile_kernel
def _find_slot(slots: IntArray, key: int) -> int:
    slot = (key >> 8) & (len(slots) - 1)
    while slots[slot, 0] != 0 and slots[slot, 0] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@compile_kernel
def _execute_candidate(
    problem: SearchProblem,
    scenes: SceneArrays,
    program: ProgramArrays,
    workspace: Workspace,
    matched: IntArray,
    result: FloatArray,
    features: IntArray,
) -> None:
    """Run `program` on every scene, and fill one row of `results` and `execution_features`."""
    clause_type = program.clauses[0, lo.CLAUSE_TYPE]
    result[0], result[1], result[2], result[3] = 0.0, 0.0, 0.0, 1.0
    features[0] = lo.UNSET
    is_action = clause_type <= lo.ASSIGN
    for scene in range(1 if is_action else len(problem.answers)):
        evaluate_phrases(program, scenes, scene, problem.value_attributes, workspace)
        if is_action:
            break
        if problem.answers[scene, 0] == clause_type:
            answer = compute_answer(program, scenes.codes[scene], workspace)
            result[2] += answer != problem.answers[scene, 1]
        else:
            result[2] += _TYPE_ERROR_COUNT
    if not is_action:
        result[2] += _TYPE_ERROR_COUNT * (len(problem.effects) > 0)
        return
    result[3] = resolve_arguments(program, scenes, 0, workspace)
    for phrase in range(program.sizes[0]):
        features[phrase] = get_execution_feature(program, phrase, workspace)
        result[0] += problem.structure_weights[features[phrase]]
    features[program.sizes[0]] = lo.UNSET
    result[2] = _TYPE_ERROR_COUNT * len(problem.answers)
    if len(problem.effects):
        result[1], result[2] = compare_effects(
            program, scenes, 0, problem.effects, matched, workspace
        )


@compile_kernel
def _evaluate_labels(
    labels: IntArray,
    problem: SearchProblem,
    scenes: SceneArrays,
    program: ProgramArrays,
    workspace: Workspace,
    candidates: Candidates,
    buffers: Buffers,
) -> int:
    """Return the index of `labels` among the candidates, adding and scoring it if it is new."""
    key = 0
    for position in range(len(labels)):
        key = key * 1_000_003 + labels[position]
    key = mix_hash(key, 0) | 1
    slot = _find_slot(candidates.slots[0], key)
    if candidates.slots[0, slot, 0] == key:
        return int(candidates.slots[0, slot, 1])
    index = int(candidates.sizes[0])
    candidates.sizes[0] += 1
    candidates.slots[0, slot, 0], candidates.slots[0, slot, 1] = key, index
    candidates.scores[index], candidates.programs[index] = INVALID_SCORE, lo.UNSET
    if not assemble_program(labels, problem.primitives, program, buffers.owners):
        return index
    score = 0.0
    for position in range(len(labels)):
        candidates.labels[index, position] = labels[position]
        score += problem.emissions[position, labels[position]]
    for feature in range(
        collect_structure_features(
            labels, problem.words, problem.primitives, program, buffers.owners, buffers.features
        )
    ):
        score += problem.structure_weights[buffers.features[feature]]
    key = hash_program(program) | 1
    slot = _find_slot(candidates.slots[1], key)
    if candidates.slots[1, slot, 0] != key:
        row = candidates.sizes[1]
        candidates.sizes[1] += 1
        candidates.slots[1, slot, 0], candidates.slots[1, slot, 1] = key, row
        result, features = candidates.results[row], candidates.execution_features[row]
        _execute_candidate(problem, scenes, program, workspace, buffers.matched, result, features)
    candidates.scores[index], candidates.programs[index] = score, candidates.slots[1, slot, 1]
    return index


@compile_kernel
def _compute_objective(candidates: Candidates, index: int, error_penalty: float) -> float:
    """Return the log density of a chain, which ignores the outcome if `error_penalty` is 0."""
    if candidates.programs[index] == lo.UNSET:
        return INVALID_SCORE
    result = candidates.results[candidates.programs[index]]
    objective = candidates.scores[index] + result[0] - 4.0 * (1.0 - result[3])
    if error_penalty > 0:
        objective += result[1] - error_penalty * result[2]
    return float(objective)


@compile_kernel
def _relabel_position(
    labels: IntArray, position: int, problem: SearchProblem, state: IntArray
) -> None:
    """Draw a label for `position`, trying a few times for one that differs."""
    previous = labels[position]
    for _ in range(4):
        labels[position] = _draw_index(problem.proposals[position], state)
        if labels[position] != previous:
            return


@compile_kernel
def _propose_labels(labels: IntArray, problem: SearchProblem, state: IntArray) -> None:
    """Change one or two labels in place: relabel, delete, or swap with a nearby token."""
    move = _draw_uniform(state)
    position = _draw_index(problem.position_proposals, state)
    if move < 0.75:
        _relabel_position(labels, position, problem, state)
        if move < 0.15:
            other = position + int(_draw_uniform(state) * 7) - 3
            _relabel_position(labels, min(max(other, 0), len(labels) - 1), problem, state)
        elif move < 0.3:
            other = _draw_index(problem.position_proposals, state)
            _relabel_position(labels, other, problem, state)
        return
    position = 1 + int(_draw_uniform(state) * (len(labels) - 1))
    for _ in range(len(labels)):
        if labels[position] > CONTINUE_LABEL:
            break
        position = position % (len(labels) - 1) + 1
    if move < 0.88:
        labels[position] = SKIP_LABEL if position % 2 else CONTINUE_LABEL
        if move < 0.82:
            other = _draw_index(problem.position_proposals, state)
            _relabel_position(labels, other, problem, state)
        return
    other = position + 2 * (int(_draw_uniform(state) * 7) - 3)
    if 0 < other < len(labels):
        labels[position], labels[other] = labels[other], labels[position]


@compile_kernel
def run_chains(
    starts: IntArray,
    schedule: FloatArray,
    problem: SearchProblem,
    scenes: SceneArrays,
    program: ProgramArrays,
    workspace: Workspace,
    candidates: Candidates,
    buffers: Buffers,
) -> None:
    """Run one annealed chain per row of `schedule`.

    A row holds the step count, the error penalty, the initial temperature, and the index of a
    labelling in `starts`, or -1 for the best candidate so far under the chain's objective.
    """
    current, proposed, state = buffers.current, buffers.proposed, buffers.random_state
    for chain in range(len(schedule)):
        step_count, error_penalty = int(schedule[chain, 0]), schedule[chain, 1]
        source, objective = starts[max(int(schedule[chain, 3]), 0)], INVALID_SCORE
        for index in range(candidates.sizes[0] if schedule[chain, 3] < 0 else 0):
            value = _compute_objective(candidates, index, error_penalty)
            if value > objective:
                source, objective = candidates.labels[index], value
        for position in range(len(current)):
            current[position] = source[position]
        objective = -np.inf
        for step in range(step_count):
            for position in range(len(current)):
                proposed[position] = current[position]
            if step > 0:
                _propose_labels(proposed, problem, state)
            index = _evaluate_labels(
                proposed, problem, scenes, program, workspace, candidates, buffers
            )
            value = _compute_objective(candidates, index, error_penalty)
            temperature = 1 + (schedule[chain, 2] - 1) * (1 - step / step_count)
            if value - objective >= temperature * math.log(_draw_uniform(state) + 1e-300):
                objective = value
                current, proposed = proposed, current


@compile_kernel
def accumulate_gradients(
    coefficients: FloatArray,
    problem: SearchProblem,
    program: ProgramArrays,
    candidates: Candidates,
    buffers: Buffers,
    emission_gradient: FloatArray,
    structure_gradient: FloatArray,
    touched: IntArray,
) -> int:
    """Add the features of each labelling, times its coefficient, to the two gradients.

    Returns:
        How many indices of `structure_gradient` were written to `touched`.
    """
    touched_count, features = 0, buffers.features
    for index in range(len(coefficients)):
        if coefficients[index] == 0:
            continue
        labels = candidates.labels[index]
        for position in range(len(labels)):
            emission_gradient[position, labels[position]] += coefficients[index]
        assemble_program(labels, problem.primitives, program, buffers.owners)
        count = collect_structure_features(
            labels, problem.words, problem.primitives, program, buffers.owners, features
        )
        for feature in candidates.execution_features[candidates.programs[index]]:
            if feature == lo.UNSET:
                break
            features[count] = feature
            count += 1
        for offset in range(count):
            if structure_gradient[features[offset]] == 0 and touched_count < len(touched):
                touched[touched_count] = features[offset]
                touched_count += 1
            structure_gradient[features[offset]] += coefficients[index]
    return touched_count
