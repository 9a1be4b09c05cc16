"""Benchmark cases, and the utilities that they share.

A case performs `count` units of work and returns the seconds that they took. It is called with its
`size` and with ten times that, or once if the size is 0:

    @define_case("Random actions", GYMNASIUM, 200, "steps")
    def time_steps(context, count):
        env = gymnasium.make("praxeme/Verbs-v0")  # Not timed.
        return measure_cpu_seconds(lambda: run_steps(env, count, context.seed))

    @time_steps.add_peer("panda-gym", 500)
    def time_panda_steps(context, count):
        return measure_cpu_seconds(...)
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from itertools import count
from pathlib import Path

COMMAND_LINE, PYTHON, GYMNASIUM, CLASSROOM = "command line", "Python", "Gymnasium", "classroom"
PRAXEME_COMMAND = (sys.executable, "-m", "praxeme")


class BenchmarkSkipped(Exception):
    """A case or a peer cannot run. The message names the missing library or data set."""


@dataclass(frozen=True)
class Timing:
    """The result of a case that returns more than a number of seconds.

    Attributes:
        count: The number of units performed, if it differs from the number requested. With 0, no
            rate is reported.
        note: A short annotation for the table, such as the accuracy reached.
    """

    seconds: float
    count: float | None = None
    note: str = ""


MeasureFunction = Callable[["BenchmarkContext", int], float | Timing]


@dataclass
class BenchmarkCase:
    """One task through one interface. Peers are compared by their rate on the larger input."""

    task: str
    interface: str
    size: int
    unit: str
    measure: MeasureFunction
    peers: list[tuple[str, int, MeasureFunction]] = field(default_factory=list)

    def add_peer(
        self, name: str, size: int | None = None
    ) -> Callable[[MeasureFunction], MeasureFunction]:
        """Return a decorator that adds a peer, which performs `size` units or the larger input."""

        def register_peer(measure: MeasureFunction) -> MeasureFunction:
            self.peers.append((name, size or 10 * self.size, measure))
            return measure

        return register_peer


def measure_case(
    case: BenchmarkCase, context: "BenchmarkContext"
) -> tuple[dict, list[tuple[str, str]]]:
    """Time `case` and its peers. Return its table row, and each skipped peer with the reason."""

    def measure_once(measure: MeasureFunction, size: int) -> dict:
        result = measure(context, size)
        timing = result if isinstance(result, Timing) else Timing(result)
        return asdict(timing) | {"count": size if timing.count is None else timing.count}

    if case.interface in (PYTHON, GYMNASIUM):
        # A warm-up call: imports and JIT compilation are counted in the command-line cases.
        measure_once(case.measure, case.size)
    timings = [measure_once(case.measure, size) for size in sorted({case.size, 10 * case.size})]
    rate = timings[-1]["count"] / timings[-1]["seconds"]
    peers, skipped_peers = [], []
    for name, size, measure in case.peers:
        try:
            timing = measure_once(measure, size)
            speed_up = rate * timing["seconds"] / timing["count"]
            peers.append({"peer": name, **timing, "speed_up": speed_up})
        except BenchmarkSkipped as error:
            skipped_peers.append((name, str(error)))
    row = {"task": case.task, "through": case.interface, "size": case.size, "unit": case.unit}
    return row | {"timings": timings, "peers": peers}, skipped_peers


def define_case(
    task: str, interface: str, size: int, unit: str
) -> Callable[[MeasureFunction], BenchmarkCase]:
    """Return a decorator that makes a function a case, named `SECTION.NAME` for `time_NAME`."""
    return lambda measure: BenchmarkCase(task, interface, size, unit, measure)


@dataclass(frozen=True)
class CommandResult:
    """A command's JSON output, and its times including start-up and child processes."""

    result: dict
    cpu_seconds: float
    wall_seconds: float


@dataclass(frozen=True, eq=False)
class BenchmarkContext:
    """The settings of one benchmark run. It is hashable, so `functools.cache` can share set-up."""

    seed: int
    temporary_directory: Path
    data_directory: Path | None = None
    memo_python: str | None = None
    _path_numbers: count = field(default_factory=count)

    def create_temporary_path(self, suffix: str = "") -> Path:
        """Return an unused path in the temporary directory."""
        return self.temporary_directory / f"{next(self._path_numbers)}{suffix}"

    def find_data(self, name: str) -> Path:
        """Return the path of the public data set `name`, or skip the case if it is absent."""
        if not (self.data_directory and (self.data_directory / name).exists()):
            raise BenchmarkSkipped(f"no `{name}` in the directory given as `--data`")
        return self.data_directory / name


def require_modules(*modules: str) -> None:
    """Skip the case unless `modules` are installed."""
    for module in modules:
        if not find_spec(module):
            raise BenchmarkSkipped(f"`{module}` is not installed")


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Measure this process's CPU time during one call of `function`."""
    start = time.process_time()
    function()
    return time.process_time() - start


def measure_wall_seconds(function: Callable[[], object]) -> float:
    """Measure the wall-clock time of one call of `function`."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def run_command(*arguments: object, text: str | None = None) -> CommandResult:
    """Run `praxeme ... --json` in a new process, with `text` as its standard input."""
    command = [*PRAXEME_COMMAND, *map(str, arguments), "--json"]
    cpu_start, wall_start = _get_child_cpu_seconds(), time.perf_counter()
    process = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
    times = _get_child_cpu_seconds() - cpu_start, time.perf_counter() - wall_start
    if process.returncode:
        raise RuntimeError(f"{' '.join(command[2:])}{os.linesep}{process.stderr}")
    return CommandResult(json.loads(process.stdout.splitlines()[-1]), *times)


def _get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
