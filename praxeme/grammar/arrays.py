"""Array types and helpers, and the numba settings shared by the numeric loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

IntArray = NDArray[np.int32]
FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def jit_compile(function: Function) -> Function:
    """Compile `function` with numba on first call, and cache the machine code on disk.

    Sums may be reassociated so that they vectorise. Infinities keep their IEEE semantics.
    """
    options = {"cache": True, "nogil": True, "error_model": "numpy"}
    return cast(Function, njit(fastmath={"reassoc", "contract"}, **options)(function))


def to_int32(values: Any) -> IntArray:
    """Convert `values` to the contiguous int32 array that the compiled loops expect."""
    return np.ascontiguousarray(values, np.int32)


def compute_offsets(group_ids: Any, group_count: int) -> IntArray:
    """Return the start index of each of `group_count` sorted groups, and the total size.

    >>> compute_offsets([0, 0, 2], 3).tolist()
    [0, 2, 2, 3]
    """
    return to_int32(np.r_[0, np.bincount(to_int32(group_ids), minlength=group_count).cumsum()])


def safe_log(values: Any) -> FloatArray:
    """Return the natural logarithm, with -inf at zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values), np.float64)
