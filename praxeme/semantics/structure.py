"""Hashed features of a labelling's structure and of its program's execution."""

from praxeme.semantics import bitsets as bits
from praxeme.semantics import inventory as inv
from praxeme.semantics import layout as lo
from praxeme.semantics.layout import IntArray, ProgramArrays, Workspace, compile_kernel

STRUCTURE_WEIGHT_COUNT = 1 << 18
MAX_FEATURES_PER_TOKEN = 16
_MULTIPLIER = 0x2545F4914F6CDD1D


@compile_kernel
def mix_hash(state: int, value: int) -> int:
    """Combine a 64-bit hash `state` with `value`. Multiplication wraps around."""
    state = (state ^ (value + 0x632BE59BD9B4E019)) * _MULTIPLIER
    return state ^ ((state >> 29) & 0x7FFFFFFFF)


@compile_kernel
def _hash_feature(template: int, first: int, second: int, third: int) -> int:
    key = template + (first << 6) + (second << 26) + (third << 46)
    return ((key * _MULTIPLIER) >> 44) & (STRUCTURE_WEIGHT_COUNT - 1)


@compile_kernel
def _hash_row(state: int, row: IntArray) -> int:
    packed = 0
    for column in range(lo.FIRST_VALUE):
        packed = packed * 1_000_003 + row[column]
    for index in range(row[lo.VALUE_COUNT]):
        packed += mix_hash(1, row[lo.FIRST_VALUE + index])
    return mix_hash(state, packed)


@compile_kernel
def hash_program(program: ProgramArrays) -> int:
    """Return a hash of `program` that ignores the order of its values."""
    state = 0
    for phrase in range(program.sizes[0]):
        state = _hash_row(state, program.phrases[phrase])
    for clause in range(program.sizes[1]):
        state = _hash_row(state, program.clauses[clause])
    return state


@compile_kernel
def _get_role(program: ProgramArrays, phrase: int) -> int:
    """Encode the clause type, grammatical function and unit of `phrase` as one integer."""
    row = program.phrases[phrase]
    function = row[lo.IS_GOAL]
    if row[lo.PARENT] != lo.UNSET:
        function = 3 if row[lo.RELATION] == lo.CONTAINS else 2
    clause_type = program.clauses[row[lo.CLAUSE], lo.CLAUSE_TYPE]
    return int(8 * clause_type + 2 * function + (row[lo.UNIT] == lo.GROUP_UNIT))


@compile_kernel
def _get_slot_signature(row: IntArray) -> int:
    """Encode which slots of a phrase are filled as one integer."""
    signature = int(row[lo.UNIT] + 1)
    for column in range(lo.QUANTIFIER, lo.NEGATED):
        signature = 2 * signature + (row[column] != lo.UNSET)
    for column in range(lo.NEGATED, lo.IS_GOAL):
        signature = 2 * signature + (row[column] != 0)
    return 4 * signature + int(min(row[lo.VALUE_COUNT], 3))


@compile_kernel
def collect_structure_features(
    labels: IntArray,
    words: IntArray,
    primitives: IntArray,
    program: ProgramArrays,
    owners: IntArray,
    features: IntArray,
) -> int:
    """Write the weight indices of an assembled labelling to `features`, and return their count."""
    count, previous = 0, labels[0]
    for position in range(1, len(labels)):
        label = labels[position]
        if label <= inv.CONTINUE_LABEL:
            continue
        role, category = _get_role(program, owners[position // 2]), primitives[label, 0]
        features[count] = _hash_feature(1, previous, label, 0)
        features[count + 1] = _hash_feature(2, primitives[previous, 0], category, role)
        features[count + 2] = _hash_feature(3, label, role, 0)
        features[count + 3] = _hash_feature(4, words[position // 2], label, role)
        features[count + 4] = _hash_feature(5, category, labels[0], 0)
        count += 5
        previous = label
    for phrase in range(program.sizes[0]):
        row, role = program.phrases[phrase], _get_role(program, phrase)
        parent = row[lo.PARENT]
        parent_role = 0 if parent == lo.UNSET else 1 + _get_role(program, parent)
        features[count] = _hash_feature(6, _get_slot_signature(row), role, 0)
        features[count + 1] = _hash_feature(
            7, 2 * (row[lo.RELATION] + 1) + (parent > phrase), role, parent_role
        )
        count += 2
    for index in range(program.sizes[1]):
        clause = program.clauses[index]
        features[count] = _hash_feature(
            8, clause[lo.CLAUSE_TYPE], clause[lo.ROOT_COUNT], 4 * clause[lo.VALUE_COUNT] + index
        )
        count += 1
    return count


@compile_kernel
def get_execution_feature(program: ProgramArrays, phrase: int, workspace: Workspace) -> int:
    """Return the weight index for how ambiguous, reachable and informative `phrase` was."""
    row = program.phrases[phrase]
    expected_count = workspace.counts[phrase] if row[lo.PARENT] == lo.UNSET else 1
    excess = min(max(bits.count_members(workspace.sets[phrase]) - expected_count, 0), 2)
    state = 16 * (expected_count > 1) + 4 * excess + workspace.flags[phrase]
    return _hash_feature(9, _get_role(program, phrase), state, row[lo.RELATION] == lo.NEAREST)
