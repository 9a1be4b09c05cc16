"""Generics.

`speaker` and memo-lang start from the same binned priors, in double precision, and are timed warm
in wall-clock time, best of five. memo-lang enumerates the threshold, which Praxeme sums out. For
`endorse` the priors have as many rows as the items, over 1,000 properties, and the time includes
reading both files, fitting the priors and the intervals.
"""

import json
import subprocess
import timeit
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    COMMAND_LINE,
    PYTHON,
    BenchmarkSkipped,
    Timing,
    define_case,
    measure_cpu_seconds,
    run_command,
)
from praxeme.core.tables import write_table
from praxeme.generics import Prior, endorse, speaker

PEER_SCRIPT = Path(__file__).with_name("generics_memo.py.txt")
PROPERTY_COUNT, EPISODE_COUNT = 1000, 100


def sample_items(context, count):
    rng = np.random.default_rng(context.seed)
    priors = Prior.of(rng.random(count), *rng.uniform(0.5, 8, (2, count))).mass()
    return priors, rng.integers(100, size=count)


@cache
def write_tables(context, count, property_count=PROPERTY_COUNT):
    """Write a ratings table with one row per item, and an item table with simulated judgements."""
    rng, priors, items = (
        np.random.default_rng(context.seed),
        context.create_temporary_path(".csv"),
        context.create_temporary_path(".csv"),
    )
    names = [
        (f"kind {n // property_count}", f"property {n % property_count}") for n in range(count)
    ]
    percents = rng.integers(101, size=count) * (rng.random(count) < 0.4)
    agreement_counts = rng.binomial(20, 0.05 + 0.009 * percents).tolist()
    rating_rows = ((*name, p) for name, p in zip(names, percents.tolist(), strict=True))
    write_table(priors, ["kind", "property", "percent"], rating_rows)
    judgement_rows = ((*name, 20, n) for name, n in zip(names, agreement_counts, strict=True))
    write_table(items, ["kind", "property", "n", "n_agree"], judgement_rows)
    return priors, items


@cache
def create_world_run(context, episodes):
    output_directory = context.create_temporary_path()
    options = ("--episodes", episodes, "--seed", context.seed, "--out", output_directory)
    return output_directory, run_command("generics", "world", *options)


@define_case("`speaker`", PYTHON, 30, "items")
def time_speaker(context, count):
    items = sample_items(context, count)
    return min(timeit.repeat(lambda: speaker(*items), number=1000, repeat=5)) / 1000


@time_speaker.add_peer("memo-lang")
def time_memo_speaker(context, count):
    if not context.memo_python:
        raise BenchmarkSkipped("no interpreter with memo-lang was given as `--memo`")
    (prior, referent), file = sample_items(context, count), context.create_temporary_path(".npz")
    np.savez(file, prior=prior, referent=referent)
    peer_result = json.loads(subprocess.check_output([context.memo_python, PEER_SCRIPT, file]))
    max_difference = np.abs(speaker(prior, referent) - peer_result["endorsements"]).max()
    return Timing(peer_result["seconds"], note=f"answers differ by {max_difference:.0e}")


@define_case("`endorse`, from files", PYTHON, 30_000, "items")
def time_endorse(context, count):
    tables = write_tables(context, count)
    return measure_cpu_seconds(lambda: endorse(*tables))


@define_case("`endorse`", COMMAND_LINE, 30_000, "items")
def time_endorse_command(context, count):
    priors, items = write_tables(context, count)
    return run_command("generics", "endorse", "--priors", priors, "--items", items).cpu_seconds


@define_case("`interpret`", COMMAND_LINE, 30_000, "ratings")
def time_interpret(context, count):
    return run_command(
        "generics", "interpret", "--priors", write_tables(context, count)[0]
    ).cpu_seconds


@define_case("`fit`, leaving out each item", COMMAND_LINE, 50, "items")
def time_fit(context, count):
    priors, items = write_tables(context, count, count // 10)
    options = ("--priors", priors, "--items", items, "--out", context.create_temporary_path())
    return run_command("generics", "fit", *options).cpu_seconds


@define_case("`world`", COMMAND_LINE, EPISODE_COUNT, "episodes")
def time_world(context, count):
    return create_world_run(context, count)[1].cpu_seconds


@define_case("`ask`, after training", COMMAND_LINE, EPISODE_COUNT, "episodes")
def time_ask(context, count):
    return Timing(
        run_command(
            "generics", "ask", create_world_run(context, count)[0], "balls roll"
        ).cpu_seconds,
        0,
    )
