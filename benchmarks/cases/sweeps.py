"""Sweeps.

Each job trains on 20 episodes and tests on 10, with one seed, in English or Spanish, at a different
noise rate. Each sweep starts with an empty episode cache, through which its jobs share episodes.
The command also draws the plots and writes the report.
"""

import os
from functools import cache
from unittest.mock import patch

import tomli_w

from benchmarks.harness import COMMAND_LINE, PYTHON, define_case, measure_cpu_seconds, run_command
from praxeme.experiments.sweeps import run_sweep


def build_scenario(context, job_count):
    noise_rates = [step / 100 for step in range(job_count // 2)]
    settings = {"seed": context.seed, "episodes": 20, "test_episodes": 10}
    return settings | {"sweep": {"language": ["en", "es"], "noise": noise_rates}}


def enable_empty_cache(context):
    return patch.dict(os.environ, PRAXEME_CACHE=str(context.create_temporary_path()))


@cache
def run_sweep_command(context, job_count):
    """Run a sweep once, and return the command's arguments and its result."""
    path = context.create_temporary_path(".toml")
    path.write_text(tomli_w.dumps(build_scenario(context, job_count)), encoding="utf-8")
    arguments = ("run", path, "--out", context.create_temporary_path())
    with enable_empty_cache(context):
        return arguments, run_command(*arguments)


@define_case("`run`", COMMAND_LINE, 2, "jobs")
def time_run(context, count):
    return run_sweep_command(context, count)[1].cpu_seconds


@define_case("`run` again, with all jobs done", COMMAND_LINE, 2, "jobs")
def time_resume(context, count):
    return run_command(*run_sweep_command(context, count)[0]).cpu_seconds


def measure_sweep(context, job_count):
    scenario = build_scenario(context, job_count)
    return measure_cpu_seconds(lambda: run_sweep(scenario, context.create_temporary_path()))


@define_case("`run_sweep`", PYTHON, 2, "jobs")
def time_sweep(context, count):
    with enable_empty_cache(context):
        return measure_sweep(context, count)


time_sweep.add_peer("the same without the episode cache", 4)(measure_sweep)
