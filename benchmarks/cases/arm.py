"""The arm.

The peer is panda-gym's `PandaPush-v3` under random actions, excluding its start-up time. `record`
includes its start-up time, and counts only the episodes that the tutor labelled. Random actions in
`Obey-v0` rarely touch the object, so the expert's rate is given too. Frames show the arm, and
neither side draws shadows. The case with two workers is measured in wall-clock time.
"""

from functools import cache

import gymnasium

import praxeme  # noqa: F401  (registers the environments)
from benchmarks.harness import (
    COMMAND_LINE,
    GYMNASIUM,
    Timing,
    define_case,
    measure_cpu_seconds,
    require_modules,
    run_command,
)
from praxeme.envs.expert import Expert

OBEY_ENV_ID, IMAGE_SIZE = "praxeme/Obey-v0", 128


def run_steps(env, step_count, seed, policy=None):
    """Run `step_count` steps, resetting as needed. Return the CPU seconds and the episode count."""
    env.action_space.seed(seed)
    env.reset(seed=seed)
    episode_count = 0

    def step_repeatedly():
        nonlocal episode_count
        for _ in range(step_count):
            *_, terminated, truncated, _ = env.step((policy or env.action_space.sample)())
            if terminated or truncated:
                episode_count += 1
                env.reset()

    return measure_cpu_seconds(step_repeatedly), episode_count


def create_panda_env(**options):
    require_modules("panda_gym")
    return gymnasium.make("panda_gym:PandaPush-v3", **options)


@cache
def measure_panda(context, step_count=6000):
    """Return panda-gym's CPU seconds, step count, episode count and simulated seconds."""
    env = create_panda_env()
    seconds, episodes = run_steps(env, step_count, context.seed)
    return seconds, step_count, episodes, step_count * env.unwrapped.sim.dt


@cache
def run_record_command(context, count, workers=1):
    options = ("--episodes", count, "--workers", workers, "--seed", context.seed)
    return run_command("record", *options, "--out", context.create_temporary_path(".csv"))


@define_case("`record`", COMMAND_LINE, 150, "episodes")
def time_record(context, count):
    return run_record_command(context, count, 1).cpu_seconds


@time_record.add_peer("panda-gym")
def time_panda_episodes(context, count):
    seconds, _, episodes, _ = measure_panda(context)
    return Timing(seconds, episodes)


@define_case("The same runs, rated in simulated seconds", COMMAND_LINE, 150, "episodes")
def time_simulate(context, count):
    command = run_record_command(context, count, 1)
    return Timing(command.cpu_seconds, round(command.result["simulated_seconds"]))


@time_simulate.add_peer("panda-gym")
def time_panda_simulation(context, count):
    seconds, _, _, simulated_seconds = measure_panda(context)
    return Timing(seconds, round(simulated_seconds))


@define_case("`record --workers 2`", COMMAND_LINE, 150, "episodes")
def time_workers(context, count):
    return run_record_command(context, count, 2).wall_seconds


@time_workers.add_peer("one worker")
def time_one_worker(context, count):
    return run_record_command(context, count, 1).wall_seconds


@define_case("`Verbs-v0`, random actions", GYMNASIUM, 30, "episodes")
def time_verbs(context, count):
    return run_steps(gymnasium.make("praxeme/Verbs-v0"), count, context.seed)[0]


time_verbs.add_peer("panda-gym")(time_panda_episodes)


@define_case("`Obey-v0`, random actions", GYMNASIUM, 1500, "steps")
def time_obey(context, count):
    return run_steps(gymnasium.make(OBEY_ENV_ID), count, context.seed)[0]


@define_case("`Obey-v0`, the varied expert", GYMNASIUM, 1000, "steps")
def time_expert(context, count):
    env = gymnasium.make(OBEY_ENV_ID)
    return run_steps(env, count, context.seed, Expert(env, varied=True))[0]


@time_obey.add_peer("panda-gym")
@time_expert.add_peer("panda-gym")
def time_panda_steps(context, count):
    return Timing(*measure_panda(context)[:2])


@define_case("`Obey-v0` with 128 by 128 pixels, steps included", GYMNASIUM, 150, "frames")
def time_frames(context, count):
    env = gymnasium.make(OBEY_ENV_ID, observation="pixels", image_size=IMAGE_SIZE)
    return run_steps(env, count, context.seed, Expert(env, varied=True))[0]


@time_frames.add_peer("panda-gym, frames alone", 100)
def time_panda_frames(context, count):
    env = create_panda_env(render_width=IMAGE_SIZE, render_height=IMAGE_SIZE)
    env.reset(seed=context.seed)
    client = env.unwrapped.sim.physics_client
    get_camera_image = client.getCameraImage
    client.getCameraImage = lambda **options: get_camera_image(**options | {"shadow": False})
    return measure_cpu_seconds(lambda: [env.render() for _ in range(count)])


@define_case("`demonstrate`", COMMAND_LINE, 30, "episodes")
def time_demonstrate(context, count):
    require_modules("minari")
    options = (
        "--episodes",
        count,
        "--seed",
        context.seed,
        "--out",
        context.create_temporary_path(),
    )
    return run_command("demonstrate", *options).cpu_seconds
