"""Running a sweep's tasks in this process, in a process pool, or on a Dask cluster."""

import json
import logging
import os
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from praxeme.core.errors import InputError
from praxeme.core.extras import require_extra
from praxeme.experiments.parallel import SubmitFunction, create_process_pool

KeyT = TypeVar("KeyT")
ResultT = TypeVar("ResultT")
KeyedTask = tuple[KeyT, Callable[[], ResultT]]

CONNECT_TIMEOUT_SECONDS = 15
_MAX_ATTEMPT_COUNT = 3
_EXTRA_QUEUED_TASK_COUNT = 16
"""Tasks queued on a cluster beyond two for each thread, so that an adaptive cluster scales up."""

_logger = logging.getLogger(__name__)


@runtime_checkable
class DaskClient(Protocol):
    """The part of `distributed.Client` that is used, declared here to avoid importing Dask."""

    def get_executor(self, **options: Any) -> Executor: ...

    def nthreads(self) -> Any: ...


@runtime_checkable
class DaskCluster(Protocol):
    """A Dask cluster manager, such as `LocalCluster` or `SLURMCluster`."""

    @property
    def scheduler_address(self) -> str: ...


Cluster = str | Path | Executor | DaskClient | DaskCluster


@dataclass(frozen=True)
class TaskFailure:
    """The reason that a task has no result. `traceback` is empty for an `InputError`."""

    message: str
    traceback: str = ""


def check_worker_count(workers: int, cluster: Cluster | None) -> None:
    """Raise `InputError` if `workers` is not positive, or if `cluster` would override it."""
    if workers < 1:
        raise InputError(f"Expected workers >= 1; got {workers}.")
    if workers > 1 and cluster is not None and not isinstance(cluster, Executor):
        raise InputError(
            f"--workers {workers} has no effect with --cluster, which uses all of the cluster's "
            "workers. Omit one of them."
        )


class TaskPool(ExitStack):
    """A context manager that runs tasks. Its arguments are those of `run_sweep`."""

    def __init__(self, workers: int = 1, cluster: Cluster | None = None) -> None:
        super().__init__()
        check_worker_count(workers, cluster)
        self._workers = workers
        self._client: Any = None
        self._executor: Executor | None = None
        self._submit: SubmitFunction | None = None
        self._owns_client = False
        if isinstance(cluster, Executor):
            self._executor = cluster
        elif isinstance(cluster, DaskClient):
            self._client = cluster
        elif isinstance(cluster, str | os.PathLike | DaskCluster):
            self._client = self.enter_context(_connect_client(cluster))
            self._owns_client = True
        elif cluster is not None:
            raise InputError(
                "Expected cluster to be a Dask Client, cluster, address or scheduler file, or a "
                f"concurrent.futures.Executor; got {type(cluster).__name__}."
            )
        if self._client:
            self._executor = self._client.get_executor(pure=False)
            if not self._count_cluster_threads():
                _logger.warning("The cluster has no workers yet. Waiting for one.")

    def run_tasks(
        self, tasks: Iterable[KeyedTask[KeyT, ResultT]]
    ) -> Iterator[tuple[KeyT, ResultT | TaskFailure]]:
        """Yield each task's key and outcome in order of completion. Failures are yielded too."""
        if self._executor:
            for (key, _), future in self._iterate_completed(self._executor.submit, tasks):
                yield key, _call_safely(future.result)
        elif self._workers == 1:
            yield from ((key, _call_safely(function)) for key, function in tasks)
        else:
            yield from self._run_in_processes(tasks)

    def _run_in_processes(
        self, tasks: Iterable[KeyedTask[KeyT, ResultT]]
    ) -> Iterator[tuple[KeyT, ResultT | TaskFailure]]:
        """Run `tasks` in local processes, and retry those whose process dies."""
        from pebble import ProcessExpired

        for _ in range(_MAX_ATTEMPT_COUNT):
            crashed_tasks = []
            for task, future in self._iterate_completed(self._submit_to_process, tasks):
                if isinstance(future.exception(), ProcessExpired | BrokenExecutor):
                    crashed_tasks.append(task)
                else:
                    yield task[0], _call_safely(future.result)
            tasks = crashed_tasks
        for key, _ in tasks:
            message = f"Its process died {_MAX_ATTEMPT_COUNT} times. It may need more memory."
            yield key, TaskFailure(message)

    def _submit_to_process(self, function: Callable[[], Any]) -> Future[Any]:
        if self._submit:
            # Pebble closes the pool if a worker dies while no task is running.
            with suppress(RuntimeError):
                return self._submit(function)
            self.close()
        self._submit = self.enter_context(create_process_pool(self._workers))
        return self._submit(function)

    def _iterate_completed(
        self, submit: SubmitFunction, tasks: Iterable[KeyedTask[KeyT, ResultT]]
    ) -> Iterator[tuple[KeyedTask[KeyT, ResultT], Future[Any]]]:
        """Submit `tasks` through a bounded queue, and yield each with its finished future."""
        remaining = iter(tasks)
        running: dict[Future[Any], KeyedTask[KeyT, ResultT]] = {}
        while True:
            for task in islice(remaining, max(self._get_queue_size() - len(running), 0)):
                try:
                    running[submit(partial(_call_safely, task[1]))] = task
                except Exception as error:
                    if self._client and self._client.status != "running":
                        raise self._handle_disconnection() from error
                    raise
            if not running:
                return
            finished = wait(running, return_when=FIRST_COMPLETED).done
            for future in sorted(finished, key=Future.cancelled):
                if future.cancelled():
                    raise self._handle_disconnection()
                yield running.pop(future), future

    def _get_queue_size(self) -> int:
        if self._client:
            return 2 * self._count_cluster_threads() + _EXTRA_QUEUED_TASK_COUNT
        return 2 * self._workers

    def _count_cluster_threads(self) -> int:
        try:
            return int(sum(self._client.nthreads().values()))
        except Exception as error:
            raise self._handle_disconnection() from error

    def _handle_disconnection(self) -> InputError:
        """Close the client if this pool opened it, and return the error to raise."""
        if self._owns_client:
            from distributed.utils import silence_logging_cmgr

            # Closing logs the traceback of an attempt to reconnect.
            with silence_logging_cmgr(logging.CRITICAL):
                self._client.close()
        return InputError(
            "The cluster stopped. Finished jobs are kept: run the same command again when it is "
            "back."
        )


def _call_safely(function: Callable[[], ResultT]) -> ResultT | TaskFailure:
    """Call `function`, converting an exception to a `TaskFailure`."""
    try:
        return function()
    except InputError as error:
        return TaskFailure(str(error))
    except Exception as error:
        return TaskFailure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _read_scheduler_address(path: Path) -> str:
    """Read a scheduler file, waiting for it because a batch script starts both together."""
    deadline = time.monotonic() + CONNECT_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return str(json.loads(path.read_bytes())["address"])
        time.sleep(0.1)
    raise InputError(f"{path}: no such scheduler file. Start the scheduler first.")


def _connect_client(cluster: str | os.PathLike[str] | DaskCluster) -> Any:
    require_extra("cluster", "distributed")
    from distributed import Client

    # A cluster object is passed whole, since it carries its TLS credentials.
    target: Any = cluster
    if isinstance(cluster, os.PathLike) or str(cluster).lower().endswith(".json"):
        target = _read_scheduler_address(Path(target))
    # Given an empty address, Dask would start a local cluster.
    if isinstance(target, str) and not target.strip():
        raise InputError("--cluster is empty. Expected an address such as tcp://HOST:8786.")
    try:
        return Client(target, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {target} ({error}). "
            "Check that it runs, and pass the address that it printed, such as tcp://HOST:8786."
        ) from None
