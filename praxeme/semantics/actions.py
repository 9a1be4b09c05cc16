"""Compiled resolution of an action's arguments, and their comparison with observed effects."""

import math

from praxeme.semantics import bitsets as bits
from praxeme.semantics import layout as lo
from praxeme.semantics.layout import IntArray, ProgramArrays, SceneArrays, Workspace, compile_kernel


@compile_kernel
def is_shift(row: IntArray) -> bool:
    """Return whether the goal phrase `row` names a horizontal offset."""
    return bool(0 <= row[lo.RELATION] < lo.BELOW)


@compile_kernel
def is_relative_to_theme(program: ProgramArrays, goal: int) -> bool:
    """Return whether `goal` is an offset with no landmark, so that it starts from the theme."""
    row = program.phrases[goal]
    if not is_shift(row) or row[lo.UNIT] != lo.UNSET or row[lo.VALUE_COUNT]:
        return False
    for phrase in range(program.sizes[0]):
        if program.phrases[phrase, lo.PARENT] == goal:
            return False
    return not (
        row[lo.PREDICATE_BITS] | row[lo.SCALE_BITS] | row[lo.ORDINAL_BITS] | row[lo.COLUMN_BITS]
    )


@compile_kernel
def shift_site(site: int, row: IntArray, grid: IntArray) -> int:
    """Return the cell at the offset of goal phrase `row` from `site`, or UNSET off the grid."""
    if grid[1] == 0:
        return lo.UNSET
    x, y = divmod(site - grid[0], grid[2])
    distance = max(row[lo.NUMBER], 1) * (1 if row[lo.RELATION] % 2 else -1)
    if row[lo.RELATION] < 2:
        x += distance
    else:
        y += distance
    return int(grid[0] + x * grid[2] + y) if 0 <= x < grid[1] and 0 <= y < grid[2] else lo.UNSET


@compile_kernel
def _replace_with_sites(
    phrase: int, program: ProgramArrays, scenes: SceneArrays, scene: int, workspace: Workspace
) -> None:
    """Replace the denotation of `phrase` with its sites, shifted if it is an offset goal."""
    row, members, sites = program.phrases[phrase], workspace.sets[phrase], workspace.scratch[0]
    bits.clear_set(sites)
    entity = bits.find_next_member(members, -1)
    while entity >= 0:
        site = scenes.sites[scene, entity]
        if is_shift(row):
            site = shift_site(site, row, scenes.grids[scene])
        if site != lo.UNSET:
            bits.add_member(sites, site)
        entity = bits.find_next_member(members, entity)
    bits.copy_set(members, sites)


@compile_kernel
def get_destination(
    entity: int, clause: IntArray, program: ProgramArrays, scenes: SceneArrays, scene: int
) -> int:
    """Return the site to which a move without a landmark takes `entity`, or UNSET."""
    site, goal = int(scenes.sites[scene, entity]), clause[lo.GOAL_PHRASE]
    if goal == lo.UNSET:
        return site if bits.has_member(scenes.masks[scene, lo.HELD_MASK], entity) else lo.UNSET
    return shift_site(site, program.phrases[goal], scenes.grids[scene])


@compile_kernel
def has_landmark(clause: IntArray, program: ProgramArrays) -> bool:
    goal = clause[lo.GOAL_PHRASE]
    return bool(goal != lo.UNSET and not is_relative_to_theme(program, goal))


@compile_kernel
def _count_selection(row: IntArray, selects_all: int, size: int) -> int:
    """Return how many of the `size` members of argument `row` an action handles."""
    if row[lo.NUMBER] != lo.UNSET:
        return int(row[lo.NUMBER])
    if row[lo.QUANTIFIER] == lo.MOST:
        return max(size // 2 + 1, 3 * size // 4)
    if row[lo.QUANTIFIER] == lo.FEW:
        return max(1, size // 4)
    return size if selects_all or row[lo.QUANTIFIER] == lo.ALL else 1


@compile_kernel
def _are_values_present(row: IntArray, masks: IntArray) -> bool:
    """Return whether the scene has an object with each value, as a command presupposes."""
    for index in range(row[lo.VALUE_COUNT]):
        mask = lo.FIRST_VALUE_MASK + row[lo.FIRST_VALUE + index]
        if mask >= len(masks) or bits.count_members(masks[mask]) == 0:
            return False
    return True


@compile_kernel
def resolve_arguments(
    program: ProgramArrays, scenes: SceneArrays, scene: int, workspace: Workspace
) -> bool:
    """Turn evaluated root phrases into candidate sets and counts. Return whether they exist."""
    is_feasible = True
    for index in range(program.sizes[0]):
        phrase = program.order[index]
        row, members = program.phrases[phrase], workspace.sets[phrase]
        is_feasible &= _are_values_present(row, scenes.masks[scene])
        if row[lo.PARENT] != lo.UNSET:
            continue
        clause = program.clauses[row[lo.CLAUSE]]
        if row[lo.IS_GOAL] and not has_landmark(clause, program):
            workspace.counts[phrase] = bits.count_members(members)
            continue
        if row[lo.IS_GOAL] or clause[lo.CLAUSE_TYPE] == lo.ADD:
            _replace_with_sites(phrase, program, scenes, scene, workspace)
        size = bits.count_members(members)
        count = 1 if row[lo.IS_GOAL] else _count_selection(row, clause[lo.SELECTS_ALL], size)
        workspace.counts[phrase] = count
        is_feasible &= 0 < count <= size
        if clause[lo.CLAUSE_TYPE] == lo.MOVE and not has_landmark(clause, program):
            entity = bits.find_next_member(members, -1)
            while entity >= 0:
                is_feasible &= get_destination(entity, clause, program, scenes, scene) != lo.UNSET
                entity = bits.find_next_member(members, entity)
    return is_feasible


@compile_kernel
def _count_value_errors(clause: IntArray, effect: IntArray) -> int:
    """Return the size of the symmetric difference of two rows' assigned values."""
    shared_count = 0
    for index in range(clause[lo.VALUE_COUNT]):
        for other in range(effect[lo.VALUE_COUNT]):
            shared_count += clause[lo.FIRST_VALUE + index] == effect[lo.FIRST_VALUE + other]
    return int(clause[lo.VALUE_COUNT] + effect[lo.VALUE_COUNT] - 2 * shared_count)


@compile_kernel
def _compute_log_binomial(size: int, count: int) -> float:
    total = 0.0
    for index in range(min(count, size - count)):
        total += math.log((size - index) / (index + 1))
    return total


@compile_kernel
def _measure_offset_error(
    effect: IntArray, clause: IntArray, program: ProgramArrays, scenes: SceneArrays, scene: int
) -> float:
    """Return the error of a move without a landmark, which is small if only its length is wrong."""
    entity, site, goal = effect[lo.EFFECT_ENTITY], effect[lo.EFFECT_SITE], clause[lo.GOAL_PHRASE]
    if get_destination(entity, clause, program, scenes, scene) == site:
        return 0.0
    if goal != lo.UNSET:
        relation, centres = program.phrases[goal, lo.RELATION], scenes.centres[scene]
        axis, sign = relation // 2, 2 * (relation % 2) - 1
        is_on_axis = centres[site, 1 - axis] == centres[entity, 1 - axis]
        if is_on_axis and sign * (centres[site, axis] - centres[entity, axis]) > 0:
            return 0.125
    return 1.5


@compile_kernel
def _match_effects(
    phrase: int, program: ProgramArrays, effects: IntArray, matched: IntArray, members: IntArray
) -> int:
    """Mark the unmatched effects that argument `phrase` accounts for, and count them."""
    clause = program.clauses[program.phrases[phrase, lo.CLAUSE]]
    count = 0
    for index in range(len(effects)):
        effect = effects[index]
        if (
            matched[index] == lo.UNSET
            and effect[lo.EFFECT_TYPE] == clause[lo.CLAUSE_TYPE]
            and bits.has_member(members, effect[lo.EFFECT_ENTITY])
            and (program.sizes[1] == 1 or _count_value_errors(clause, effect) == 0)
        ):
            matched[index] = program.phrases[phrase, lo.CLAUSE]
            count += 1
    return count


@compile_kernel
def compare_effects(
    program: ProgramArrays,
    scenes: SceneArrays,
    scene: int,
    effects: IntArray,
    matched: IntArray,
    workspace: Workspace,
) -> tuple[float, float]:
    """Compare a resolved action with the observed `effects`.

    An argument with more candidates than the action handles is a uniform choice among them.

    Returns:
        The log probability of making the observed choices, and an error count that is 0 only if
        the action can produce the effects. Partial matches have fewer errors, which guides search.
    """
    log_probability, error_count = 0.0, 0.0
    for index in range(len(effects)):
        matched[index] = lo.UNSET
    for phrase in range(program.sizes[0]):
        row, members = program.phrases[phrase], workspace.sets[phrase]
        if row[lo.PARENT] != lo.UNSET or row[lo.IS_GOAL]:
            continue
        size, expected_count = bits.count_members(members), workspace.counts[phrase]
        count = _match_effects(phrase, program, effects, matched, members)
        if row[lo.NUMBER] == lo.UNSET and (
            (row[lo.QUANTIFIER] == lo.MOST and size < 2 * count < 2 * size)
            or (row[lo.QUANTIFIER] == lo.FEW and 0 < 2 * count < size)
        ):
            expected_count = count
        log_probability -= _compute_log_binomial(size, expected_count)
        if count != expected_count or count == 0:
            error_count += 1.0 if count == 0 else 0.75
    for index in range(len(effects)):
        effect = effects[index]
        clause_index = max(matched[index], 0)
        clause = program.clauses[clause_index]
        errors = 0.5 * (matched[index] == lo.UNSET) + _count_value_errors(clause, effect)
        if effect[lo.EFFECT_TYPE] != clause[lo.CLAUSE_TYPE]:
            errors += 2
        elif effect[lo.EFFECT_TYPE] == lo.MOVE and has_landmark(clause, program):
            goals = workspace.sets[clause[lo.GOAL_PHRASE]]
            errors += not bits.has_member(goals, effect[lo.EFFECT_SITE])
            for other in range(index):
                is_same_clause = matched[other] == matched[index]
                errors += (
                    is_same_clause and effects[other, lo.EFFECT_SITE] != effect[lo.EFFECT_SITE]
                )
        elif effect[lo.EFFECT_TYPE] == lo.MOVE:
            errors += _measure_offset_error(effect, clause, program, scenes, scene)
        error_count += errors / len(effects)
    for clause_index in range(program.sizes[1]):
        clause = program.clauses[clause_index]
        if has_landmark(clause, program):
            goal_count = bits.count_members(workspace.sets[clause[lo.GOAL_PHRASE]])
            log_probability -= math.log(max(goal_count, 1))
    return log_probability, error_count
