"""Languages and Petri nets.

The net is a ring of three places, with enough tokens to give about the requested number of states.
"""

from math import isqrt

from benchmarks.harness import (
    COMMAND_LINE,
    PYTHON,
    Timing,
    define_case,
    measure_cpu_seconds,
    run_command,
)
from praxeme.agents.tutor import load_tutor
from praxeme.core.features import FEATURES
from praxeme.core.seeding import create_rng
from praxeme.schemas.engine import state_space
from praxeme.schemas.net import Arc, Net
from praxeme.schemas.pnml import serialize_pnml

RING = {"ab": ("a", "b"), "bc": ("b", "c"), "ca": ("c", "a")}


def build_ring_net(state_count):
    arcs = (
        Arc(name, place, kind)
        for name, places in RING.items()
        for place, kind in zip(places, ("input", "output"), strict=True)
    )
    return Net("ring", {"a": isqrt(2 * state_count) - 1, "b": 0, "c": 0}, tuple(RING), tuple(arcs))


@define_case("`languages check ru`", COMMAND_LINE, 30, "episodes")
def time_check(context, count):
    return run_command(
        "languages", "check", "ru", "--episodes", count, "--seed", context.seed
    ).cpu_seconds


@define_case("`languages compare en es`", COMMAND_LINE, 30, "episodes")
def time_compare(context, count):
    options = (
        "--episodes",
        count,
        "--seed",
        context.seed,
        "--out",
        context.create_temporary_path(".html"),
    )
    return run_command("languages", "compare", "en", "es", *options).cpu_seconds


@define_case("The Russian tutor's `label`, on random features", PYTHON, 2000, "episodes")
def time_label(context, count):
    tutor, rng = load_tutor("ru"), create_rng(context.seed)
    columns = [rng.choice(feature.values, count).tolist() for feature in FEATURES.values()]
    episodes = [dict(zip(FEATURES, row, strict=True)) for row in zip(*columns, strict=True)]
    return measure_cpu_seconds(lambda: [tutor.label(features, rng) for features in episodes])


@define_case("`schemas check`", COMMAND_LINE, 10_000, "states")
def time_net_check(context, count):
    file = context.create_temporary_path(".pnml")
    file.write_text(serialize_pnml(build_ring_net(count)), encoding="utf-8")
    result = run_command("schemas", "check", file)
    return Timing(result.cpu_seconds, result.result["states"])


@define_case("`state_space`", PYTHON, 1000, "states")
def time_state_space(context, count):
    net = build_ring_net(count)
    return Timing(measure_cpu_seconds(lambda: state_space(net)), state_space(net).state_count)


@time_state_space.add_peer("SNAKES' `StateGraph`", 1000)
def time_snakes_state_graph(context, count):
    from snakes import nets

    net = nets.PetriNet("ring")
    for name, tokens in build_ring_net(count).places.items():
        net.add_place(nets.Place(name, [nets.dot] * tokens))
    for name, (source, target) in RING.items():
        net.add_transition(nets.Transition(name))
        net.add_input(source, name, nets.Value(nets.dot))
        net.add_output(target, name, nets.Value(nets.dot))
    graph = nets.StateGraph(net)
    return Timing(measure_cpu_seconds(graph.build), len(graph))
