"""Sweeps on a real Dask scheduler and workers, all on 127.0.0.1."""

import json
import signal
import socket
import subprocess
import threading

import pytest

from praxeme.core import extras
from praxeme.core.errors import InputError
from praxeme.experiments.runner import run_scenario
from praxeme.experiments.sweeps import pool, run_sweep

distributed = pytest.importorskip("distributed")

LOOPBACK_OPTIONS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
SMALL_SWEEP = {"test_episodes": 2, "sweep": {"episodes": [4], "seeds": 1}}


def test_dask_sweep_matches_serial_tables_when_worker_is_killed(
    sweep_file, serial_run, read_tables, start_module, wait_until, tmp_path
):
    scheduler_file, output = tmp_path / "scheduler.json", tmp_path / "out"
    scheduler = start_module(
        "dask", "scheduler", *LOOPBACK_OPTIONS, "--port", 0, "--scheduler-file", scheduler_file
    )
    wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
    address = json.loads(scheduler_file.read_text())["address"]
    command = ("praxeme", "run", sweep_file, "--out", output, "--cluster", address, "--json")
    process = start_module(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    # The language files are deleted before any worker starts.
    wait_until(output.exists)
    for name in ("parent.toml", "child.toml"):
        sweep_file.with_name(name).unlink()
    options = (address, *LOOPBACK_OPTIONS, "--no-nanny", "--local-directory", tmp_path)
    first_worker = start_module("dask", "worker", *options, "--nthreads", 1, "--name", "first")
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(1)
        wait_until(lambda: list(output.glob("jobs/[!.]*")))
        # While it is suspended, it keeps its tasks until the second worker has started.
        first_worker.send_signal(signal.SIGSTOP)
        start_module("dask", "worker", *options, "--nthreads", 3)
        client.wait_for_workers(2)
        assert any(client.processing("first").values())
        first_worker.kill()
    stdout, stderr = process.communicate()
    assert json.loads(stdout)["jobs"] == 12
    assert "no workers yet" in stderr
    assert read_tables(output) == read_tables(serial_run)

    scenario = {"episodes": 4, "test_episodes": 3}
    remote_files, local_files = (
        {path.name: path.read_bytes() for path in run.directory.iterdir()}
        for run in (
            run_scenario(scenario, tmp_path / "remote", cluster=scheduler_file, report=False),
            run_scenario(scenario, tmp_path / "local", report=False),
        )
    )
    assert "metrics.json" in remote_files
    assert remote_files == local_files

    def generate_task_then_kill_scheduler():
        yield 0, int
        scheduler.kill()
        scheduler.wait()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "CONNECT_TIMEOUT_SECONDS", 2)
        with pytest.raises(InputError, match="stopped"), pool.TaskPool(cluster=address) as tasks:
            list(tasks.run_tasks(generate_task_then_kill_scheduler()))


def test_client_cluster_and_executor_objects_run_tasks_on_cluster(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        for index, argument in enumerate((client, cluster, client.get_executor(pure=False))):
            previous_task_count = cluster.scheduler.n_tasks
            assert len(run_sweep(SMALL_SWEEP, tmp_path / str(index), cluster=argument).rows) == 1
            assert cluster.scheduler.n_tasks > previous_task_count
        assert client.submit(abs, -1).result() == 1


@pytest.mark.parametrize("run_function", [run_sweep, run_scenario])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cluster": 4}, "got int"),
        ({"cluster": ["scheduler.json"]}, "got list"),
        ({"cluster": "scheduler.json", "workers": 2}, "no effect with --cluster"),
        ({"workers": 0}, "workers >= 1; got 0"),
    ],
)
def test_argument_that_would_be_ignored_is_rejected(run_function, arguments, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_function({"episodes": 2}, tmp_path / "out", **arguments)
    assert not list(tmp_path.iterdir())


def test_scheduler_file_is_awaited(tmp_path):
    path = tmp_path / "scheduler.json"
    threading.Timer(0.2, path.write_text, ['{"address": "tcp://127.0.0.1:1"}']).start()
    assert pool._read_scheduler_address(path) == "tcp://127.0.0.1:1"


def test_missing_scheduler_or_library_gives_one_error(praxeme, sweep_file, tmp_path, monkeypatch):
    def get_error(address):
        result = praxeme("run", sweep_file, "--out", tmp_path / "out", "--cluster", address)
        assert (result.status, len(result.err.splitlines())) == (2, 1)
        assert not (tmp_path / "out").exists()
        return result.err

    monkeypatch.setattr(pool, "CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        assert "No Dask scheduler answers" in get_error(address)
        assert "No Dask scheduler answers" in get_error(address.replace("tcp", "http"))
        assert "no such scheduler file" in get_error(tmp_path / "scheduler.json")
        assert "empty" in get_error("")
        monkeypatch.setattr(extras, "find_spec", lambda name: None)
        assert "[cluster]" in get_error(address)
