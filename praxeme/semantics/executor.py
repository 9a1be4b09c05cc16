"""Compiled evaluation of a program's phrases on one scene of a batch."""

import numpy as np

from praxeme.semantics import bitsets as bits
from praxeme.semantics import layout as lo
from praxeme.semantics.layout import (
    FloatArray,
    IntArray,
    ProgramArrays,
    SceneArrays,
    Workspace,
    compile_kernel,
)

AFFORDANCE_FLAG, REDUNDANCY_FLAG = 1, 2
_TIE_TOLERANCE = 1e-9


@compile_kernel
def evaluate_quantifier(quantifier: int, number: int, count: int, total: int) -> bool:
    """Return whether `count` of `total` entities satisfies `quantifier` and `number`."""
    if quantifier == lo.UNSET:
        return count > 0 if number == lo.UNSET else count == number
    if quantifier == lo.ALL:
        return count == total and count > 0 and (number == lo.UNSET or count == number)
    if quantifier == lo.NO:
        return count == 0
    if quantifier == lo.MOST:
        return 2 * count > total
    if quantifier == lo.FEW:
        return 0 < 2 * count < total
    if quantifier == lo.EXACTLY:
        return count == number
    if quantifier == lo.AT_LEAST:
        return count >= number
    if quantifier == lo.AT_MOST:
        return count <= number
    return count > number if quantifier == lo.MORE_THAN else count < number


@compile_kernel
def _count_values(members: IntArray, within: IntArray, attribute: int, codes: IntArray) -> int:
    """Count the distinct values of `attribute` in the intersection of two sets."""
    if attribute >= len(codes):
        return 0
    count = 0
    entity = bits.find_next_member(members, -1)
    while entity >= 0:
        if bits.has_member(within, entity) and codes[attribute, entity] != lo.UNSET:
            other = bits.find_next_member(members, -1)
            while codes[attribute, other] != codes[attribute, entity] or not bits.has_member(
                within, other
            ):
                other = bits.find_next_member(members, other)
            count += other == entity
        entity = bits.find_next_member(members, entity)
    return count


@compile_kernel
def _test_phrase(
    row: IntArray, members: IntArray, restrictor: IntArray, within: IntArray, codes: IntArray
) -> bool:
    """Apply the quantifier of phrase `row` to those of its members that lie in `within`."""
    if row[lo.ATTRIBUTE] != lo.UNSET:
        count = _count_values(members, within, row[lo.ATTRIBUTE], codes)
        return evaluate_quantifier(row[lo.QUANTIFIER], row[lo.NUMBER], count, count)
    count = bits.count_intersection(members, within)
    total = bits.count_intersection(restrictor, within)
    return evaluate_quantifier(row[lo.QUANTIFIER], row[lo.NUMBER], count, total)


@compile_kernel
def _filter_values(
    row: IntArray,
    members: IntArray,
    masks: IntArray,
    relations: IntArray,
    value_attributes: IntArray,
    is_lenient: bool,
    scratch: IntArray,
) -> None:
    """Filter by attribute values: a disjunction within an attribute, and a conjunction across.

    A stack or group must contain every listed value, and no other value of those attributes. If
    `is_lenient`, other values are allowed when no stack is without them.
    """
    allowed, parts, exact = scratch[0], scratch[1], scratch[3]
    is_collective = row[lo.UNIT] == lo.STACK_UNIT or row[lo.UNIT] == lo.GROUP_UNIT
    relation = lo.ABOVE if row[lo.UNIT] == lo.STACK_UNIT else lo.CONTAINS
    bits.copy_set(exact, members)
    for index in range(row[lo.VALUE_COUNT]):
        value = row[lo.FIRST_VALUE + index]
        bits.clear_set(allowed)
        for other_index in range(row[lo.VALUE_COUNT]):
            other = row[lo.FIRST_VALUE + other_index]
            is_encoded = lo.FIRST_VALUE_MASK + other < len(masks)
            if is_encoded and value_attributes[other] == value_attributes[value]:
                bits.unite_sets(allowed, masks[lo.FIRST_VALUE_MASK + other])
        if not is_collective:
            bits.intersect_sets(members, allowed)
            continue
        entity = bits.find_next_member(members, -1)
        while entity >= 0:
            bits.copy_set(parts, relations[relation, entity])
            if relation == lo.ABOVE:
                bits.add_member(parts, entity)
            if (
                lo.FIRST_VALUE_MASK + value >= len(masks)
                or bits.count_intersection(parts, masks[lo.FIRST_VALUE_MASK + value]) == 0
            ):
                bits.remove_member(members, entity)
            elif bits.count_intersection(parts, allowed) < bits.count_members(parts):
                bits.remove_member(exact, entity)
            entity = bits.find_next_member(members, entity)
    if not is_lenient or bits.count_intersection(members, exact) > 0:
        bits.intersect_sets(members, exact)


@compile_kernel
def _select_ranks(
    members: IntArray, keys: FloatArray, ordinal_bits: int, limit: int, selected: IntArray
) -> None:
    """Keep the members whose rank by `keys` is in `ordinal_bits`, or else is below `limit`.

    An ordinal counts distinct keys, so tied members share it.
    """
    bits.clear_set(selected)
    threshold, rank, count = -np.inf, 0, 0
    while (ordinal_bits >> rank) if ordinal_bits else count < limit:
        minimum = np.inf
        entity = bits.find_next_member(members, -1)
        while entity >= 0:
            if threshold < keys[entity] < minimum:
                minimum = keys[entity]
            entity = bits.find_next_member(members, entity)
        if minimum == np.inf:
            break
        threshold = minimum + _TIE_TOLERANCE * (1 + minimum)
        entity = bits.find_next_member(members, -1)
        while entity >= 0 and (ordinal_bits == 0 or (ordinal_bits >> rank) & 1):
            if minimum <= keys[entity] <= threshold:
                bits.add_member(selected, entity)
                count += 1
            entity = bits.find_next_member(members, entity)
        rank += 1
    bits.copy_set(members, selected)


@compile_kernel
def _select_nearest(
    members: IntArray, landmarks: IntArray, centres: FloatArray, keys: FloatArray, spare: IntArray
) -> None:
    """Keep the members at the least horizontal distance from any other landmark."""
    entity = bits.find_next_member(members, -1)
    while entity >= 0:
        keys[entity] = np.inf
        other = bits.find_next_member(landmarks, -1)
        while other >= 0:
            if other != entity:
                offset_x = centres[entity, 0] - centres[other, 0]
                offset_y = centres[entity, 1] - centres[other, 1]
                keys[entity] = min(keys[entity], offset_x**2 + offset_y**2)
            other = bits.find_next_member(landmarks, other)
        entity = bits.find_next_member(members, entity)
    _select_ranks(members, keys, 0, 1, spare)


@compile_kernel
def _filter_dependents(
    phrase: int, program: ProgramArrays, scenes: SceneArrays, scene: int, workspace: Workspace
) -> None:
    """Keep the members that are related to each dependent phrase as its quantifier requires."""
    members, related = workspace.sets[phrase], workspace.scratch[0]
    is_restricted = False
    for child in range(program.sizes[0]):
        row = program.phrases[child]
        if row[lo.PARENT] != phrase or row[lo.RELATION] == lo.NEAREST:
            continue
        if not is_restricted:
            bits.copy_set(workspace.restrictors[phrase], members)
            is_restricted = True
        initial_count = bits.count_members(members)
        entity = bits.find_next_member(members, -1)
        while entity >= 0:
            if row[lo.RELATION] == lo.SAME:
                bits.clear_set(related)
                bits.add_member(related, entity)
            else:
                bits.copy_set(related, scenes.relations[scene, row[lo.RELATION], entity])
            if not _test_phrase(
                row,
                workspace.sets[child],
                workspace.restrictors[child],
                related,
                scenes.codes[scene],
            ):
                bits.remove_member(members, entity)
            entity = bits.find_next_member(members, entity)
        if bits.count_members(members) == initial_count:
            workspace.flags[child] |= REDUNDANCY_FLAG


@compile_kernel
def _apply_affordances(
    phrase: int, program: ProgramArrays, masks: IntArray, workspace: Workspace
) -> None:
    """Prefer the members of an action's argument that the action can reach."""
    row, members = program.phrases[phrase], workspace.sets[phrase]
    clause = program.clauses[row[lo.CLAUSE]]
    if row[lo.IS_GOAL]:
        if row[lo.RELATION] != lo.UNSET and row[lo.RELATION] < lo.BELOW:
            return
        theme = workspace.sets[clause[lo.THEME_PHRASE]]
        if bits.count_members(theme) == 1:
            bits.subtract_set(members, theme)
        bits.subtract_set(members, masks[lo.HELD_MASK])
    elif clause[lo.CLAUSE_TYPE] == lo.MOVE and bits.count_members(masks[lo.HELD_MASK]) > 0:
        is_held = bits.prefer_members(members, masks[lo.HELD_MASK])
        workspace.flags[phrase] |= 0 if is_held else AFFORDANCE_FLAG
    if clause[lo.CLAUSE_TYPE] != lo.ASSIGN and not bits.prefer_members(
        members, masks[lo.CLEAR_MASK]
    ):
        workspace.flags[phrase] |= AFFORDANCE_FLAG


@compile_kernel
def _select_extremes(
    phrase: int, program: ProgramArrays, scenes: SceneArrays, scene: int, workspace: Workspace
) -> None:
    """Apply `nearest`, then the superlatives and ordinals of `phrase`."""
    row, members = program.phrases[phrase], workspace.sets[phrase]
    keys, spare = workspace.keys, workspace.scratch[0]
    for other in range(program.sizes[0]):
        landmark = lo.UNSET
        if program.phrases[other, lo.RELATION] == lo.NEAREST:
            if program.phrases[other, lo.PARENT] == phrase:
                landmark = other
            elif other == phrase and row[lo.IS_GOAL]:
                landmark = program.clauses[row[lo.CLAUSE], lo.THEME_PHRASE]
        if landmark != lo.UNSET:
            if bits.count_members(members) == 1:
                workspace.flags[other] |= REDUNDANCY_FLAG
            _select_nearest(members, workspace.sets[landmark], scenes.centres[scene], keys, spare)
    if row[lo.SCALE_BITS] == 0 and row[lo.ORDINAL_BITS] == 0:
        return
    initial_count = bits.count_members(members)
    entity = bits.find_next_member(members, -1)
    while entity >= 0:
        keys[entity] = 0.0
        scale_bits = max(row[lo.SCALE_BITS], 1)
        while scale_bits:
            keys[entity] += scenes.costs[scene, bits.find_lowest_bit(scale_bits), entity]
            scale_bits &= scale_bits - 1
        entity = bits.find_next_member(members, entity)
    limit = 1 if row[lo.IS_GOAL] else max(row[lo.NUMBER], 1)
    _select_ranks(members, keys, row[lo.ORDINAL_BITS], limit, spare)
    if bits.count_members(members) == initial_count:
        workspace.flags[phrase] |= REDUNDANCY_FLAG


@compile_kernel
def _evaluate_phrase(
    phrase: int,
    program: ProgramArrays,
    scenes: SceneArrays,
    scene: int,
    value_attributes: IntArray,
    workspace: Workspace,
) -> None:
    """Compute the denotation of `phrase`, whose dependents must have been evaluated.

    The filters apply in layers: values, predicates, dependents, superlatives. The restrictor is
    the set before the last of the first three. Negation applies to the predicates if there are
    any, and otherwise to the whole phrase.
    """
    row, masks = program.phrases[phrase], scenes.masks[scene]
    members, restrictor = workspace.sets[phrase], workspace.restrictors[phrase]
    domain = workspace.scratch[2]
    clause_type = program.clauses[row[lo.CLAUSE], lo.CLAUSE_TYPE]
    is_argument = row[lo.PARENT] == lo.UNSET and clause_type <= lo.ASSIGN
    is_location = (
        row[lo.IS_GOAL] or row[lo.RELATION] == lo.NEAREST or (is_argument and clause_type == lo.ADD)
    )
    if row[lo.UNIT] == lo.GROUP_UNIT:
        bits.copy_set(domain, masks[lo.GROUP_MASK])
    elif row[lo.UNIT] == lo.PREVIOUS_UNIT:
        bits.copy_set(domain, workspace.sets[program.clauses[0, lo.THEME_PHRASE]])
    elif is_location and row[lo.UNIT] == lo.UNSET and row[lo.VALUE_COUNT] == 0:
        bits.copy_set(domain, masks[lo.SITE_MASK])
    else:
        bits.copy_set(domain, masks[lo.OBJECT_MASK])
    bits.copy_set(members, domain)
    bits.copy_set(restrictor, domain)
    workspace.flags[phrase] = 0
    if row[lo.UNIT] == lo.STACK_UNIT:
        bits.subtract_set(members, masks[lo.FIRST_LEVEL_MASK])
        if is_argument:
            bits.intersect_sets(members, masks[lo.CLEAR_MASK])
    if row[lo.VALUE_COUNT]:
        relations, is_lenient = scenes.relations[scene], clause_type <= lo.ASSIGN
        _filter_values(
            row, members, masks, relations, value_attributes, is_lenient, workspace.scratch
        )
    if row[lo.PREDICATE_BITS]:
        bits.copy_set(restrictor, members)
        predicate_bits = row[lo.PREDICATE_BITS]
        while predicate_bits:
            bits.intersect_sets(members, masks[bits.find_lowest_bit(predicate_bits)])
            predicate_bits &= predicate_bits - 1
        if row[lo.NEGATED]:
            bits.complement_set(members, restrictor)
    if row[lo.COLUMN_BITS]:
        entity = bits.find_next_member(members, -1)
        while entity >= 0:
            if not (row[lo.COLUMN_BITS] >> min(scenes.columns[scene, entity], 62)) & 1:
                bits.remove_member(members, entity)
            entity = bits.find_next_member(members, entity)
    _filter_dependents(phrase, program, scenes, scene, workspace)
    if is_argument:
        _apply_affordances(phrase, program, masks, workspace)
    _select_extremes(phrase, program, scenes, scene, workspace)
    if row[lo.NEGATED] and row[lo.PREDICATE_BITS] == 0:
        bits.complement_set(members, domain)
        if is_argument:
            _apply_affordances(phrase, program, masks, workspace)


@compile_kernel
def evaluate_phrases(
    program: ProgramArrays,
    scenes: SceneArrays,
    scene: int,
    value_attributes: IntArray,
    workspace: Workspace,
) -> None:
    """Write the denotation of every phrase to `workspace.sets`."""
    for index in range(program.sizes[0]):
        _evaluate_phrase(program.order[index], program, scenes, scene, value_attributes, workspace)


@compile_kernel
def compute_answer(program: ProgramArrays, codes: IntArray, workspace: Workspace) -> int:
    """Return the truth value, count or value index of an evaluated program, or UNSET."""
    clause = program.clauses[0]
    if clause[lo.CLAUSE_TYPE] == lo.ASSERT:
        for phrase in range(program.sizes[0]):
            row, restrictor = program.phrases[phrase], workspace.restrictors[phrase]
            if row[lo.PARENT] == lo.UNSET and not _test_phrase(
                row, workspace.sets[phrase], restrictor, restrictor, codes
            ):
                return 0
        return 1
    members = workspace.sets[clause[lo.THEME_PHRASE]]
    attribute = program.phrases[clause[lo.THEME_PHRASE], lo.ATTRIBUTE]
    if attribute == lo.UNSET:
        return bits.count_members(members) if clause[lo.CLAUSE_TYPE] == lo.COUNT else lo.UNSET
    value_count = _count_values(members, members, attribute, codes)
    if clause[lo.CLAUSE_TYPE] == lo.COUNT:
        return value_count
    if value_count != 1:
        return lo.UNSET
    return int(codes[attribute, bits.find_next_member(members, -1)])
