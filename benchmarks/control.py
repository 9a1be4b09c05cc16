"""How often policies earn the reward in Obey-v0, and the recogniser's accuracy on the expert.

python benchmarks/control.py [--episodes 300] [--seed 0] [--languages en es ru]
"""

import argparse
from statistics import fmean

import gymnasium

from praxeme.agents.tutor import load_tutor
from praxeme.core.features import NONE, list_feature_names
from praxeme.core.seeding import create_rng
from praxeme.envs.expert import Expert
from praxeme.language.loader import list_language_codes


def run_episodes(env, policy, seeds):
    """Generate the last `info` of each episode."""
    for seed in seeds:
        env.reset(seed=seed)
        is_done = False
        while not is_done:
            *_, terminated, truncated, info = env.step(policy())
            is_done = terminated or truncated
        yield info


def get_expert_features(expert, recognised):
    """Replace the inferred parameters in `recognised` with the expert's actual ones."""
    performance = expert.execution.performance
    requested = {name: getattr(performance.action, name) for name in ("direction", "supported")}
    return (
        recognised | performance.motor_features | {n: v for n, v in requested.items() if v != NONE}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--languages", nargs="+", default=list_language_codes())
    options = parser.parse_args()
    seeds = create_rng(options.seed).integers(2**31, size=options.episodes).tolist()
    print("| Language | Expert | Varied expert | Random | Recogniser |\n|---|---|---|---|---|")
    matches = []
    for code in options.languages:
        env, tutor = gymnasium.make("praxeme/Obey-v0", language=code), load_tutor(code)
        env.action_space.seed(options.seed)
        varied_expert, rewards, agreements = Expert(env, varied=True), [], []
        for info in run_episodes(env, varied_expert, seeds):
            recognised, expected = (
                info["features"],
                get_expert_features(varied_expert, info["features"]),
            )
            rewards.append(info["is_success"])
            agreements.append(
                bool(recognised) and tutor.utterances(recognised) == tutor.utterances(expected)
            )
            matches.append(
                [recognised.get(name) == expected[name] for name in list_feature_names("motor")]
            )
        expert_rewards, random_rewards = (
            [info["is_success"] for info in run_episodes(env, policy, seeds)]
            for policy in (Expert(env), env.action_space.sample)
        )
        cells = (
            f"{100 * fmean(column):.1f}"
            for column in (expert_rewards, rewards, random_rewards, agreements)
        )
        print(f"| `{code}` | {' | '.join(cells)} |", flush=True)
    for name, column in zip(list_feature_names("motor"), zip(*matches, strict=True), strict=True):
        print(f"{name}: {fmean(column):.1%}")
    print(f"all six: {fmean(map(all, matches)):.1%}")


if __name__ == "__main__":
    main()
