"""Compiled operations on sets of entities, stored as arrays of 64-bit words."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from praxeme.semantics.layout import IntArray, compile_kernel


def _type_count_bits(context: Any, word: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate_code


count_bits = intrinsic(_type_count_bits)


@compile_kernel
def find_lowest_bit(word: int) -> int:
    """Return the index of the lowest set bit of a nonzero `word`."""
    index: int = count_bits((word & -word) - 1)
    return index


@compile_kernel
def count_members(members: IntArray) -> int:
    total = 0
    for word in range(len(members)):
        total += count_bits(members[word])
    return total


@compile_kernel
def count_intersection(first: IntArray, second: IntArray) -> int:
    total = 0
    for word in range(len(first)):
        total += count_bits(first[word] & second[word])
    return total


@compile_kernel
def find_next_member(members: IntArray, previous: int) -> int:
    """Return the smallest member greater than `previous`, or -1."""
    start = previous + 1
    for word in range(start >> 6, len(members)):
        bits = members[word]
        if word == start >> 6:
            bits &= -1 << (start & 63)
        if bits:
            return (word << 6) + find_lowest_bit(bits)
    return -1


@compile_kernel
def has_member(members: IntArray, entity: int) -> bool:
    return bool((members[entity >> 6] >> (entity & 63)) & 1)


@compile_kernel
def add_member(members: IntArray, entity: int) -> None:
    members[entity >> 6] |= 1 << (entity & 63)


@compile_kernel
def remove_member(members: IntArray, entity: int) -> None:
    members[entity >> 6] &= ~(1 << (entity & 63))


@compile_kernel
def clear_set(target: IntArray) -> None:
    for word in range(len(target)):
        target[word] = 0


@compile_kernel
def copy_set(target: IntArray, source: IntArray) -> None:
    for word in range(len(target)):
        target[word] = source[word]


@compile_kernel
def unite_sets(target: IntArray, source: IntArray) -> None:
    for word in range(len(target)):
        target[word] |= source[word]


@compile_kernel
def intersect_sets(target: IntArray, source: IntArray) -> None:
    for word in range(len(target)):
        target[word] &= source[word]


@compile_kernel
def subtract_set(target: IntArray, source: IntArray) -> None:
    for word in range(len(target)):
        target[word] &= ~source[word]


@compile_kernel
def complement_set(target: IntArray, universe: IntArray) -> None:
    for word in range(len(target)):
        target[word] = universe[word] & ~target[word]


@compile_kernel
def prefer_members(target: IntArray, preferred: IntArray) -> bool:
    """Intersect `target` with `preferred` unless the result is empty. Return whether it did."""
    if count_intersection(target, preferred) == 0:
        return False
    intersect_sets(target, preferred)
    return True
