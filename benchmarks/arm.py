"""How often each schema achieves its aim, and how the timestep affects the felt features.

python benchmarks/arm.py [--episodes 4000] [--fine 1000] [--seed 0] [--workers 2]
"""

import argparse
from collections import Counter, defaultdict
from functools import cache, partial
from statistics import fmean

from praxeme.core.features import FEATURES, list_feature_names
from praxeme.execution.runner import run_episode
from praxeme.experiments.parallel import map_parallel
from praxeme.experiments.verbs.episodes import explore, sample_stream_trial
from praxeme.schemas import find_schema
from praxeme.world.world import World


@cache
def get_fine_timestep_world() -> World:
    return World(timestep=0.001)


def simulate_with_fine_timestep(seed: int, index: int) -> dict[str, str]:
    return dict(
        run_episode(get_fine_timestep_world(), *sample_stream_trial(seed, "test", index)).features
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("episodes", 4000), ("fine", 1000), ("seed", 0), ("workers", 2)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    episodes = list(explore(options.seed, "test", options.episodes, options.workers))

    achieved = defaultdict(list)
    for index, episode in enumerate(episodes):
        thing, action = sample_stream_trial(options.seed, "test", index)
        if action.phase != "interrupted":
            is_possible = find_schema(action.schema).possible(action, thing)
            achieved[action.schema, is_possible].append(episode.achieved)
    counts = Counter(episode.action.schema for episode in episodes)
    print("| Schema | Frequency | Excluded by the rule | Achieved if possible | Achieved if not |")
    print("|---|---|---|---|---|")
    for schema in FEATURES["schema"].values:
        feasible, infeasible = achieved[schema, True], achieved[schema, False]
        print(
            f"| {schema} | {counts[schema] / len(episodes):.0%} "
            f"| {len(infeasible) / len(feasible + infeasible):.1%} "
            f"| {fmean(feasible):.1%} of {len(feasible)} "
            f"| {f'{sum(infeasible)} of {len(infeasible)}' if infeasible else ''} |"
        )
    interrupted_fraction = fmean(episode.action.phase == "interrupted" for episode in episodes)
    print(f"\nDeliberately interrupted, and excluded above: {interrupted_fraction:.1%}")

    fine_features = map_parallel(
        partial(simulate_with_fine_timestep, options.seed), range(options.fine), options.workers
    )
    pairs = [
        (episode.features, fine) for episode, fine in zip(episodes, fine_features, strict=False)
    ]
    felt_agreement = fmean(
        all(a[name] == b[name] for name in list_feature_names("felt")) for a, b in pairs
    )
    print(f"All felt features equal those at 1 ms: {felt_agreement:.1%} of {len(pairs)}")
    print(f"All sixteen features do: {fmean(a == b for a, b in pairs):.1%}")


if __name__ == "__main__":
    main()
