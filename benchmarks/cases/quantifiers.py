"""Scenes and quantifiers.

panda-gym has no arm here, and only moves 17 fixed boxes and balls and draws them. `Scenes-v0` also
designs a balanced scene, changes kinds and colours, and makes masks and boxes. `learn` has five
scenes for each step, and includes its tests and its report.
"""

from functools import cache

import gymnasium
import numpy as np

from benchmarks.harness import (
    COMMAND_LINE,
    GYMNASIUM,
    PYTHON,
    define_case,
    measure_cpu_seconds,
    require_modules,
    run_command,
)
from praxeme.core.tables import read_table, write_table

STEP_COUNT = 20


def measure_environment(context, count, **design):
    with gymnasium.make("praxeme/Scenes-v0", **design) as env:
        env.reset(seed=context.seed)
        return measure_cpu_seconds(lambda: [env.reset() and env.step(0)[1] for _ in range(count)])


@cache
def export_scenes(context, count):
    output_directory = context.create_temporary_path()
    options = ("--count", count, "--seed", context.seed, "--out", output_directory)
    return output_directory, run_command("quantifiers", "scenes", *options)


@cache
def train_model(context, steps):
    require_modules("torch", "safetensors")
    output_directory = context.create_temporary_path()
    sizes = ("--steps", steps, "--scenes", 5 * steps, "--points", 20, "--tests", 50)
    return output_directory, run_command(
        "quantifiers", "learn", *sizes, "--seed", context.seed, "--out", output_directory
    )


@define_case("`Scenes-v0`, 6 to 22 objects at 96²", GYMNASIUM, 100, "scenes")
def time_scenes(context, count):
    return measure_environment(context, count)


@time_scenes.add_peer("panda-gym", 300)
def time_panda_gym(context, count, object_count=17):
    require_modules("panda_gym")
    from panda_gym.pybullet import PyBullet

    simulation, rng = (
        PyBullet(render_mode="rgb_array", renderer="Tiny"),
        np.random.default_rng(context.seed),
    )
    simulation.create_table(length=1, width=1, height=0.4)
    for index in range(object_count):
        if index % 2:
            simulation.create_box(str(index), np.full(3, 0.04), 0, np.zeros(3))
        else:
            simulation.create_sphere(str(index), 0.05, 0, np.zeros(3))

    def render_frames():
        for _ in range(count):
            for index in range(object_count):
                simulation.set_base_pose(
                    str(index), np.append(rng.uniform(-0.4, 0.4, 2), 0.05), np.zeros(3)
                )
            simulation.render(96, 96, distance=0.9, pitch=-74)

    return measure_cpu_seconds(render_frames)


@define_case("`Scenes-v0`, 100 objects at 192²", GYMNASIUM, 15, "scenes")
def time_large_scenes(context, count):
    return measure_environment(context, count, objects=(100, 100))


@define_case("`scenes`, with masks and boxes", COMMAND_LINE, 60, "scenes")
def time_export(context, count):
    return export_scenes(context, count)[1].cpu_seconds


@define_case("`learn`", COMMAND_LINE, STEP_COUNT, "steps")
def time_learn(context, count):
    return train_model(context, count)[1].cpu_seconds


@define_case("`describe`", COMMAND_LINE, 60, "scenes")
def time_describe(context, count):
    run, queries = (
        train_model(context, 10 * STEP_COUNT)[0],
        export_scenes(context, count)[0] / "queries.csv",
    )
    return run_command("quantifiers", "describe", run, "--queries", queries).cpu_seconds


@define_case("`Describer.describe_table`", PYTHON, 60, "scenes")
def time_describer(context, count):
    from praxeme.experiments.quantifiers.describing import Describer

    model, directory = (
        Describer(train_model(context, 10 * STEP_COUNT)[0]),
        export_scenes(context, count)[0],
    )
    return measure_cpu_seconds(
        lambda: model.describe_table(read_table(directory / "queries.csv"), directory)
    )


@define_case("`fit`", COMMAND_LINE, 5000, "judgements")
def time_fit(context, count):
    rng, path = np.random.default_rng(context.seed), context.create_temporary_path(".csv")
    targets = rng.integers(21, size=count)
    word_indices = np.digitize(targets + rng.normal(0, 1.5, count), (1, 6, 13, 19))
    words = np.array(["none", "few", "some", "most", "all"])[word_indices]
    write_table(path, ["word", "targets"], zip(words.tolist(), targets.tolist(), strict=True))
    return run_command(
        "quantifiers", "fit", path, "--total", 20, "--out", context.create_temporary_path()
    ).cpu_seconds
