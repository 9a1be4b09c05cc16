"""Learning verbs.

The tutor speaks English. `demo` trains, evaluates, renders clips and writes the report. The episode
cache is disabled, except in the rows that say "warm cache".
"""

import os
import subprocess
from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks.harness import (
    COMMAND_LINE,
    PRAXEME_COMMAND,
    PYTHON,
    Timing,
    define_case,
    measure_cpu_seconds,
    measure_wall_seconds,
    run_command,
)
from praxeme import evaluate_learner, load_run, load_tutor, train

EXAMPLE_COUNT = 60


@cache
def create_run(context, episode_count):
    """Return a new run's directory, and the result of the command that created it."""
    directory = context.create_temporary_path()
    options = ["--episodes", episode_count, "--seed", context.seed, "--out", directory]
    return directory, run_command("learn", *options)


@cache
def load_large_run(context):
    return load_run(create_run(context, 10 * EXAMPLE_COUNT)[0])


def measure_cold_and_warm(context, measure):
    """Call `measure` with an empty episode cache, and time a second call."""
    with patch.dict(os.environ, PRAXEME_CACHE=str(context.create_temporary_path())):
        cold_seconds, warm_seconds = measure(), measure()
    return Timing(warm_seconds, note=f"{cold_seconds:.1f} s with an empty cache")


@define_case("`--help`", COMMAND_LINE, 0, "")
def time_usage(context, _):
    def print_help():
        subprocess.run([*PRAXEME_COMMAND, "--help"], check=True, capture_output=True)

    durations = sorted(measure_wall_seconds(print_help) for _ in range(5))
    return Timing(durations[2], note="elapsed, median of 5")


@define_case("`demo`", COMMAND_LINE, 0, "")
def time_demo(context, _):
    directory = context.create_temporary_path()
    return run_command("demo", "--seed", context.seed, "--out", directory).cpu_seconds


@define_case("`learn`", COMMAND_LINE, EXAMPLE_COUNT, "episodes")
def time_learn(context, count):
    return create_run(context, count)[1].cpu_seconds


@define_case("`evaluate`", COMMAND_LINE, 30, "episodes")
def time_evaluate(context, count):
    directory, _ = create_run(context, EXAMPLE_COUNT)
    return run_command("evaluate", directory, "--episodes", count).cpu_seconds


@define_case("`learn` and `evaluate` at their defaults, warm cache", COMMAND_LINE, 0, "")
def time_warm_training(context, _):
    def train_and_evaluate():
        directory = context.create_temporary_path()
        training = run_command("learn", "--seed", context.seed, "--out", directory)
        return training.cpu_seconds + run_command("evaluate", directory).cpu_seconds

    return measure_cold_and_warm(context, train_and_evaluate)


@define_case("`languages check` of an edited file, warm cache", COMMAND_LINE, 0, "")
def time_warm_check(context, _):
    path = context.create_temporary_path().with_suffix(".toml")
    run_command("languages", "new", "xx", "--out", path)

    def edit_and_check():
        with path.open("a", encoding="utf-8") as file:
            file.write(f'\n[[word]]\nform = "w{file.tell()}"\nwhen = {{ schema = "lift" }}\n')
        return run_command("languages", "check", path, "--seed", context.seed).cpu_seconds

    return measure_cold_and_warm(context, edit_and_check)


@define_case("`obey`, by training set size", COMMAND_LINE, EXAMPLE_COUNT, "episodes")
def time_obey(context, count):
    directory, _ = create_run(context, count)
    return Timing(run_command("obey", directory, "push", "--seed", context.seed).cpu_seconds, 0)


@define_case("`show`, by training set size", COMMAND_LINE, EXAMPLE_COUNT, "episodes")
def time_show(context, count):
    return Timing(run_command("show", create_run(context, count)[0]).cpu_seconds, 0)


@define_case("`train`", PYTHON, 30, "episodes")
def time_training(context, count):
    return measure_cpu_seconds(lambda: train(load_tutor("en"), count, context.seed))


@define_case("`train` with `active=True`", PYTHON, 15, "episodes")
def time_active_training(context, count):
    return measure_cpu_seconds(lambda: train(load_tutor("en"), count, context.seed, active=True))


@define_case("`evaluate_learner`", PYTHON, 10, "episodes")
def time_evaluation(context, count):
    run = load_large_run(context)
    learner, tutor = run.learner, run.tutor
    return measure_cpu_seconds(lambda: evaluate_learner(learner, tutor, context.seed, count))


@define_case("`label_many`", PYTHON, 1000, "episodes")
def time_labelling(context, count):
    run = load_large_run(context)
    indices = np.random.default_rng(context.seed).integers(len(run.examples), size=count)
    learner, features = run.learner, [run.examples[index][0].features for index in indices]
    return measure_cpu_seconds(lambda: learner.label_many(features))


@define_case("`obey`, without simulation", PYTHON, 50, "commands")
def time_planning(context, count):
    run, rng = load_large_run(context), np.random.default_rng(context.seed)
    examples = [(words, e.features) for e, words in run.examples if words and e.achieved]
    commands = [examples[index] for index in rng.integers(len(examples), size=count)]
    learner = run.learner
    return measure_cpu_seconds(lambda: [learner.obey(*command, rng) for command in commands])
