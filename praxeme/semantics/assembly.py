"""Compiled assembly of a program from a labelling of a sentence.

A labelling has two labels per token: at index 2i a link for the gap before token i, and at index
2i + 1 a tag. Links divide the sentence into phrases and attach them to each other. Tags fill the
slots of the current phrase, in any order.
"""

from praxeme.semantics import inventory as inv
from praxeme.semantics import layout as lo
from praxeme.semantics.layout import IntArray, ProgramArrays, compile_kernel


@compile_kernel
def _append_phrase(program: ProgramArrays, parent: int) -> int:
    """Append an empty phrase to the last clause, and return its index or UNSET if it is full."""
    phrase = int(program.sizes[0])
    if phrase == lo.MAX_PHRASE_COUNT:
        return lo.UNSET
    program.sizes[0] += 1
    for column in range(lo.ROW_WIDTH):
        program.phrases[phrase, column] = lo.UNSET if column < lo.NEGATED else 0
    program.phrases[phrase, lo.PARENT] = parent
    program.phrases[phrase, lo.CLAUSE] = program.sizes[1] - 1
    return phrase


@compile_kernel
def _append_clause(program: ProgramArrays, argument: int) -> int:
    """Start a clause, and return its first phrase or UNSET. Only actions form sequences."""
    index = program.sizes[1]
    if index == lo.MAX_CLAUSE_COUNT or (
        index > 0 and max(argument // 2, program.clauses[0, lo.CLAUSE_TYPE]) > lo.ASSIGN
    ):
        return lo.UNSET
    program.sizes[1] += 1
    for column in range(lo.ROW_WIDTH):
        program.clauses[index, column] = 0
    program.clauses[index, lo.CLAUSE_TYPE] = argument // 2
    program.clauses[index, lo.SELECTS_ALL] = argument % 2
    return _append_phrase(program, lo.UNSET)


@compile_kernel
def _apply_link(program: ProgramArrays, phrase: int, link: int) -> int:
    """Return the phrase that is current after `link`, or UNSET if the link is invalid."""
    parent = int(program.phrases[phrase, lo.PARENT])
    if link == inv.DEPENDENT:
        return _append_phrase(program, phrase)
    if link == inv.THEME:
        # The mirror image of ARGUMENT: it marks the argument before it as the goal.
        while program.phrases[phrase, lo.PARENT] != lo.UNSET:
            phrase = program.phrases[phrase, lo.PARENT]
        if program.clauses[program.sizes[1] - 1, lo.CLAUSE_TYPE] != lo.MOVE:
            return lo.UNSET
        if program.phrases[phrase, lo.RELATION] == lo.UNSET:
            program.phrases[phrase, lo.RELATION] = lo.ON
    if link == inv.ARGUMENT or link == inv.THEME:
        return _append_phrase(program, lo.UNSET)
    if link == inv.HEAD:
        head = _append_phrase(program, parent)
        program.phrases[phrase, lo.PARENT] = head
        return head
    if link == inv.RESUME or parent == lo.UNSET:
        return parent
    return _append_phrase(program, parent)


@compile_kernel
def _append_value(row: IntArray, value: int) -> bool:
    for index in range(row[lo.VALUE_COUNT]):
        if row[lo.FIRST_VALUE + index] == value:
            return False
    if row[lo.VALUE_COUNT] == lo.MAX_VALUE_COUNT:
        return False
    row[lo.FIRST_VALUE + row[lo.VALUE_COUNT]] = value
    row[lo.VALUE_COUNT] += 1
    return True


@compile_kernel
def _fill_slot(row: IntArray, column: int, argument: int) -> bool:
    was_empty = row[column] == lo.UNSET
    row[column] = argument
    return bool(was_empty)


@compile_kernel
def _set_bit(row: IntArray, column: int, bit: int) -> bool:
    was_clear = (row[column] >> bit) & 1 == 0
    row[column] |= 1 << bit
    return bool(was_clear)


@compile_kernel
def _apply_tag(row: IntArray, clause: IntArray, category: int, argument: int) -> bool:
    """Write a tag into phrase `row` or its `clause`. Return False if the slot is taken."""
    if category == inv.VALUE:
        return _append_value(row, argument)
    if category == inv.ASSIGNMENT:
        return _append_value(clause, argument)
    if category == inv.RELATION_TAG:
        return _fill_slot(row, lo.RELATION, argument)
    if category == inv.UNIT_TAG:
        return _fill_slot(row, lo.UNIT, argument)
    if category == inv.QUANTIFIER_TAG:
        return _fill_slot(row, lo.QUANTIFIER, argument)
    if category == inv.NUMBER_TAG:
        return _fill_slot(row, lo.NUMBER, argument)
    if category == inv.ATTRIBUTE_TAG:
        return _fill_slot(row, lo.ATTRIBUTE, argument)
    if category == inv.PREDICATE:
        return _set_bit(row, lo.PREDICATE_BITS, argument)
    if category == inv.SCALE:
        return _set_bit(row, lo.SCALE_BITS, argument)
    if category == inv.ORDINAL:
        return _set_bit(row, lo.ORDINAL_BITS, argument)
    if category == inv.COLUMN:
        return _set_bit(row, lo.COLUMN_BITS, argument)
    return _set_bit(row, lo.NEGATED, 0)


@compile_kernel
def _assign_roles(program: ProgramArrays, index: int) -> bool:
    """Choose the theme and goal of clause `index`, and check its arity.

    Of the two arguments of a move, the goal is the one with a relation, or else the second.
    """
    clause = program.clauses[index]
    first, last, count = lo.UNSET, lo.UNSET, 0
    for phrase in range(program.sizes[0]):
        row = program.phrases[phrase]
        if row[lo.CLAUSE] == index and row[lo.PARENT] == lo.UNSET:
            first, last, count = phrase if count == 0 else first, phrase, count + 1
    clause[lo.THEME_PHRASE], clause[lo.GOAL_PHRASE], clause[lo.ROOT_COUNT] = first, lo.UNSET, count
    clause_type = clause[lo.CLAUSE_TYPE]
    if clause_type == lo.MOVE and count == 2:
        if program.phrases[first, lo.RELATION] != lo.UNSET:
            first, last = last, first
        clause[lo.THEME_PHRASE], clause[lo.GOAL_PHRASE] = first, last
        program.phrases[last, lo.IS_GOAL] = 1
    if clause[lo.VALUE_COUNT] == 0:
        if clause_type == lo.ASSIGN:
            return False
    elif clause_type == lo.REMOVE or clause_type > lo.ASSIGN:
        return False
    if clause_type == lo.MOVE:
        return count <= 2
    return bool(count == 1 or clause_type <= lo.ASSERT)


@compile_kernel
def _is_empty(program: ProgramArrays, phrase: int) -> bool:
    """Return whether no tag but a relation has been written to `phrase`."""
    row = program.phrases[phrase]
    is_empty = True
    for column in range(lo.UNIT, lo.FIRST_VALUE):
        is_empty &= row[column] == (lo.UNSET if column < lo.NEGATED else 0)
    return is_empty


@compile_kernel
def _check_slots(row: IntArray, clause_type: int) -> bool:
    """Check that the slots of a phrase are compatible, whatever its function."""
    has_number, quantifier = row[lo.NUMBER] != lo.UNSET, row[lo.QUANTIFIER]
    if (0 <= quantifier < lo.ALL and not has_number) or (quantifier > lo.ALL and has_number):
        return False
    if row[lo.ATTRIBUTE] != lo.UNSET and clause_type <= lo.ASSERT and not has_number:
        return False
    if row[lo.UNIT] == lo.OBJECT_UNIT and row[lo.VALUE_COUNT]:
        return False
    spatial_bits = row[lo.PREDICATE_BITS] | row[lo.SCALE_BITS] | row[lo.ORDINAL_BITS]
    return bool(row[lo.UNIT] != lo.GROUP_UNIT or spatial_bits | row[lo.COLUMN_BITS] == 0)


@compile_kernel
def _check_dependent(program: ProgramArrays, phrase: int) -> bool:
    """Infer the implicit relation of a dependent `phrase`, and check an explicit one."""
    row = program.phrases[phrase]
    relation, is_group = row[lo.RELATION], row[lo.UNIT] == lo.GROUP_UNIT
    is_parent_group = program.phrases[row[lo.PARENT], lo.UNIT] == lo.GROUP_UNIT
    if relation == lo.UNSET and is_group:
        row[lo.RELATION] = lo.SAME if is_parent_group else lo.INSIDE
    elif relation == lo.UNSET:
        row[lo.RELATION] = lo.CONTAINS if is_parent_group else lo.ON
    elif is_group or is_parent_group:
        return bool(
            relation == (lo.INSIDE if is_group else lo.CONTAINS) and is_group != is_parent_group
        )
    return not _is_empty(program, phrase)


@compile_kernel
def _check_phrase(program: ProgramArrays, phrase: int) -> bool:
    """Check that each filled slot of `phrase` has a meaning in its function."""
    row = program.phrases[phrase]
    clause = program.clauses[row[lo.CLAUSE]]
    clause_type, relation, quantifier = clause[lo.CLAUSE_TYPE], row[lo.RELATION], row[lo.QUANTIFIER]
    is_quantified = quantifier != lo.UNSET or row[lo.NUMBER] != lo.UNSET
    if not _check_slots(row, clause_type):
        return False
    if row[lo.PARENT] != lo.UNSET:
        return _check_dependent(program, phrase)
    if clause_type == lo.ASSERT:
        # Under an existential quantifier, a superlative or the default unit says nothing.
        is_vacuous = row[lo.SCALE_BITS] | row[lo.ORDINAL_BITS] != 0
        is_vacuous |= row[lo.UNIT] == lo.OBJECT_UNIT
        is_vacuous |= clause[lo.ROOT_COUNT] > 1 and _is_empty(program, phrase)
        return bool(relation == lo.UNSET and not is_vacuous)
    if clause_type > lo.ASSERT:
        return bool(relation == lo.UNSET and not is_quantified)
    is_set_of_objects = row[lo.UNIT] != lo.GROUP_UNIT and row[lo.ATTRIBUTE] == lo.UNSET
    if not is_set_of_objects or 0 <= quantifier < lo.ALL or quantifier == lo.NO:
        return False
    if not row[lo.IS_GOAL]:
        return bool(relation == lo.UNSET or (clause_type == lo.ADD and relation == lo.ON))
    if 0 <= relation < lo.BELOW:
        return bool(quantifier == lo.UNSET and not row[lo.NEGATED])
    return not is_quantified and relation in (lo.UNSET, lo.ON, lo.NEAREST)


@compile_kernel
def _append_tree(program: ProgramArrays, root: int, count: int) -> int:
    """Append the phrases under `root` to `program.order`, dependents first."""
    start, cursor = count, count
    program.order[count] = root
    count += 1
    while cursor < count:
        for phrase in range(program.sizes[0]):
            if program.phrases[phrase, lo.PARENT] == program.order[cursor]:
                program.order[count] = phrase
                count += 1
        cursor += 1
    for offset in range((count - start) // 2):
        low, high = start + offset, count - 1 - offset
        program.order[low], program.order[high] = program.order[high], program.order[low]
    return count


@compile_kernel
def finalize_program(program: ProgramArrays) -> bool:
    """Assign roles, implicit relations and the evaluation order. Return whether types check."""
    for index in range(program.sizes[1]):
        if not _assign_roles(program, index):
            return False
    antecedent = program.clauses[0, lo.THEME_PHRASE]
    count = _append_tree(program, antecedent, 0)
    for index in range(count):
        if program.phrases[program.order[index], lo.UNIT] == lo.PREVIOUS_UNIT:
            return False
    for is_goal in range(2):
        for phrase in range(program.sizes[0]):
            row = program.phrases[phrase]
            if row[lo.PARENT] == lo.UNSET and row[lo.IS_GOAL] == is_goal and phrase != antecedent:
                count = _append_tree(program, phrase, count)
    is_valid = True
    for phrase in range(program.sizes[0]):
        is_valid = is_valid and _check_phrase(program, phrase)
    return is_valid


@compile_kernel
def assemble_program(
    labels: IntArray, primitives: IntArray, program: ProgramArrays, owners: IntArray
) -> bool:
    """Build `program` from `labels`, and return whether it is well typed.

    Args:
        labels: Alternating link and tag labels. The first starts a clause.
        primitives: `Inventory.table`.
        program: Overwritten with the result.
        owners: Overwritten with the phrase of each token.
    """
    program.sizes[0] = program.sizes[1] = 0
    phrase = lo.UNSET
    for token in range(len(labels) // 2):
        link, tag = labels[2 * token], labels[2 * token + 1]
        if primitives[link, 0] == inv.CLAUSE_START:
            phrase = _append_clause(program, primitives[link, 1])
        elif token > 0 and link != inv.CONTINUE_LABEL:
            phrase = _apply_link(program, phrase, primitives[link, 1])
        if phrase == lo.UNSET:
            return False
        owners[token] = phrase
        if tag != inv.SKIP_LABEL and not _apply_tag(
            program.phrases[phrase],
            program.clauses[program.sizes[1] - 1],
            primitives[tag, 0],
            primitives[tag, 1],
        ):
            return False
    return finalize_program(program)
