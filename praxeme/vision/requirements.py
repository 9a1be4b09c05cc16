"""Checks of the installation and the environment that do not import torch."""

import os

from praxeme.core.errors import InputError
from praxeme.core.extras import require_extra


def get_requested_precision() -> str:
    """Return the value of `PRAXEME_PRECISION`: `auto` (the default), `float32` or `bfloat16`."""
    precision = os.environ.get("PRAXEME_PRECISION") or "auto"
    if precision not in ("auto", "float32", "bfloat16"):
        raise InputError(f"PRAXEME_PRECISION must be auto, float32 or bfloat16; got {precision!r}.")
    return precision


def require_torch() -> None:
    """Raise `InputError` if torch is not installed or `PRAXEME_PRECISION` is invalid."""
    require_extra("vision", "torch", "safetensors")
    get_requested_precision()
