"""Progress bars on standard error."""

import sys
from collections.abc import Iterable
from multiprocessing import parent_process
from typing import TypeVar

T = TypeVar("T")


def track_progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over `items`, showing a progress bar if standard error is a terminal."""
    # A worker process would draw its bar over that of the main process.
    if not sys.stderr.isatty() or parent_process():
        return items
    from rich import get_console, progress, reconfigure

    # Nested bars must share one console.
    if not get_console().stderr:
        reconfigure(stderr=True)
    return progress.track(items, description, total, transient=True)
