"""Process pools, and a parallel map whose result does not depend on the number of workers."""

import multiprocessing
import os
import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

SubmitFunction = Callable[[Callable[[], Any]], Future[Any]]
"""Schedules a function that takes no arguments, and returns its future."""

_STARTUP_BUFFER_SIZE = 12
"""The number of extra results that the main process may compute while the workers start."""


def map_parallel(
    function: Callable[[ItemT], ResultT],
    items: Iterable[ItemT],
    workers: int,
    use_main_process: bool = False,
) -> Iterator[ResultT]:
    """Yield `function(item)` for each item, in order.

    Args:
        function: A picklable function.
        items: The inputs. They are consumed through a bounded buffer, so they may be infinite.
        workers: The number of processes. With 1, no process is started.
        use_main_process: Whether this process counts as one of `workers`, which hides the
            start-up time of the others. Use it for short tasks; a long one would starve them.
    """
    if workers == 1:
        yield from map(function, items)
        return
    pool_size = workers - 1 if use_main_process else workers
    buffer_size = 2 * workers + (_STARTUP_BUFFER_SIZE if use_main_process else 0)
    pending: deque[Future[ResultT]] = deque()
    with create_process_pool(pool_size) as submit:
        for item in items:
            if use_main_process and sum(not future.done() for future in pending) > 2 * pool_size:
                pending.append(Future())
                pending[-1].set_result(function(item))
            else:
                pending.append(submit(partial(function, item)))
            while pending and (pending[0].done() or len(pending) > buffer_size):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def create_process_pool(workers: int) -> Iterator[SubmitFunction]:
    """Start `workers` processes, and terminate them when the block exits or this process dies.

    A task whose process dies raises `pebble.ProcessExpired`, and the other tasks continue.
    """
    import pebble

    # Pebble polls at this interval, which delays every shutdown. The default is 0.1 s.
    pebble.CONSTS.sleep_unit = 0.02
    # A forked child would inherit the parent's physics clients and any lock that a thread holds.
    context: Any = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(prefix="praxeme-") as temporary_directory:
        pool = pebble.ProcessPool(
            workers, initializer=_initialize_worker, initargs=[temporary_directory], context=context
        )
        try:
            yield pool.schedule
        finally:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()


def _initialize_worker(temporary_directory: str) -> None:
    """Make this worker exit when its parent dies, which Pebble does only between tasks."""
    # A terminated worker runs no cleanup, so its temporary files go in the pool's directory.
    tempfile.tempdir = temporary_directory

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        shutil.rmtree(temporary_directory, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
