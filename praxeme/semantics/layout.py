"""Integer codes and array layouts shared by the compiled kernels.

The codes are plain integers because numba indexes arrays with them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

IntArray = NDArray[np.int64]
FloatArray = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])


def compile_kernel(function: Function) -> Function:
    """Compile `function` without reference counting, so it must not allocate arrays.

    Inlining avoids copying tuples of arrays at each call, and triples the speed of a search.
    A private function gets no Python entry point, which shortens compilation.
    """
    is_private = function.__name__.startswith("_")
    decorator = njit(
        cache=not is_private,
        error_model="numpy",
        forceinline=True,
        no_cfunc_wrapper=True,
        no_cpython_wrapper=is_private,
        _nrt=False,
    )
    return cast(Function, decorator(function))


# Clause types. Those up to ASSIGN are actions, and double as effect types.
CLAUSE_TYPES = ("move", "take", "remove", "add", "assign", "assert", "count", "query")
MOVE, TAKE, REMOVE, ADD, ASSIGN, ASSERT, COUNT, QUERY = range(8)

DIRECTIONS = ("min_x", "max_x", "min_y", "max_y", "min_z", "max_z")
SCALES = (*DIRECTIONS, "edge", "corner", "centre")
MAX_LEVEL = 4
MAX_NUMBER = 10
MAX_ORDINAL = 8
PREDICATES = (
    *(f"at_{name}" for name in (*DIRECTIONS, "edge", "corner")),
    *("clear", "alone", "stacked", "smallest", "medium", "largest"),
    *(f"level_{level}" for level in range(1, MAX_LEVEL + 1)),
)
CLEAR_MASK = PREDICATES.index("clear")
FIRST_LEVEL_MASK = PREDICATES.index("level_1")
OBJECT_MASK, GROUP_MASK, SITE_MASK, HELD_MASK, FIRST_VALUE_MASK = range(
    len(PREDICATES), len(PREDICATES) + 5
)

# The first six relations follow the order of DIRECTIONS.
RELATIONS = (
    *("lower_x", "higher_x", "lower_y", "higher_y", "below", "above"),
    *("on", "under", "touching", "near", "contains", "inside", "nearest", "same"),
)
BELOW, ABOVE, ON, UNDER, TOUCHING, NEAR, CONTAINS, INSIDE, NEAREST, SAME = range(4, 14)

UNITS = ("object", "stack", "group", "previous")
OBJECT_UNIT, STACK_UNIT, GROUP_UNIT, PREVIOUS_UNIT = range(4)

QUANTIFIERS = (
    "exactly",
    "at_least",
    "at_most",
    "more_than",
    "less_than",
    "all",
    "no",
    "most",
    "few",
)
EXACTLY, AT_LEAST, AT_MOST, MORE_THAN, LESS_THAN, ALL, NO, MOST, FEW = range(9)

UNSET = -1
MAX_PHRASE_COUNT = 10
MAX_CLAUSE_COUNT = 3
MAX_VALUE_COUNT = 6

# Columns of the phrase table. Those before NEGATED default to UNSET, and the others to 0.
# PREDICATE_BITS, SCALE_BITS, ORDINAL_BITS and COLUMN_BITS are bit sets.
PARENT, CLAUSE, RELATION, UNIT, QUANTIFIER, NUMBER, ATTRIBUTE = range(7)
NEGATED, PREDICATE_BITS, SCALE_BITS, ORDINAL_BITS, COLUMN_BITS, IS_GOAL = range(7, 13)
VALUE_COUNT, FIRST_VALUE = 13, 14
ROW_WIDTH = FIRST_VALUE + MAX_VALUE_COUNT
# Columns of the clause table. VALUE_COUNT and FIRST_VALUE hold the assigned values.
CLAUSE_TYPE, SELECTS_ALL, THEME_PHRASE, GOAL_PHRASE, ROOT_COUNT = range(5)
# Columns of the effect table. VALUE_COUNT and FIRST_VALUE hold the assigned values.
EFFECT_TYPE, EFFECT_ENTITY, EFFECT_SITE = range(3)


class ProgramArrays(NamedTuple):
    """A program in the form that the executor runs.

    Attributes:
        sizes: The phrase count and the clause count.
        phrases: One row per phrase.
        clauses: One row per clause.
        order: Phrase indices in evaluation order: dependents first, and themes before goals.
    """

    sizes: IntArray
    phrases: IntArray
    clauses: IntArray
    order: IntArray


class SceneArrays(NamedTuple):
    """A batch of scenes. Entities are objects, then groups, then the cells of a grid.

    A set of entities is a bit set of 64-bit words, on the last axis.

    Attributes:
        masks: (scene, mask, word) entities that satisfy each predicate or attribute value.
        relations: (scene, relation, entity, word) entities to which an entity has the relation.
        costs: (scene, scale, entity) squared distance from the extreme of each scale.
        centres: (scene, entity, axis) centre coordinates.
        sites: (scene, entity) the site under each entity: its cell, or the base of its stack.
        columns: (scene, entity) rank of the entity's site along x, from 0.
        codes: (scene, attribute, entity) index of the value in the inventory, or UNSET.
        grids: (scene, 3) index of the first cell, and the cell counts along x and y (or 0).
    """

    masks: IntArray
    relations: IntArray
    costs: FloatArray
    centres: FloatArray
    sites: IntArray
    columns: IntArray
    codes: IntArray
    grids: IntArray


class Workspace(NamedTuple):
    """Preallocated memory of the executor.

    Attributes:
        sets: (phrase, word) denotations.
        restrictors: (phrase, word) restrictors of proportional quantifiers.
        scratch: (4, word) temporary sets.
        keys: (entity,) sort keys.
        counts: (phrase,) how many members of each root phrase an action selects.
        flags: (phrase,) bit 0: an affordance was violated; bit 1: a modifier had no effect.
    """

    sets: IntArray
    restrictors: IntArray
    scratch: IntArray
    keys: FloatArray
    counts: IntArray
    flags: IntArray


def allocate_program() -> ProgramArrays:
    """Allocate an empty program of the maximum size."""
    return ProgramArrays(
        np.zeros(2, np.int64),
        np.zeros((MAX_PHRASE_COUNT, ROW_WIDTH), np.int64),
        np.zeros((MAX_CLAUSE_COUNT, ROW_WIDTH), np.int64),
        np.zeros(MAX_PHRASE_COUNT, np.int64),
    )


def allocate_workspace(scenes: SceneArrays) -> Workspace:
    """Allocate the executor's memory for `scenes`."""
    word_count = scenes.masks.shape[2]
    return Workspace(
        np.zeros((MAX_PHRASE_COUNT, word_count), np.int64),
        np.zeros((MAX_PHRASE_COUNT, word_count), np.int64),
        np.zeros((4, word_count), np.int64),
        np.zeros(64 * word_count),
        np.zeros(MAX_PHRASE_COUNT, np.int64),
        np.zeros(MAX_PHRASE_COUNT, np.int64),
    )
