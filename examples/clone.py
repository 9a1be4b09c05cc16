"""Clone the expert from a Minari dataset into a Stable-Baselines3 policy, and test it.

praxeme demonstrate --episodes 2000 --out runs/obey-v0
python examples/clone.py runs/obey-v0
"""

import argparse
from pathlib import Path

import minari
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

import praxeme  # noqa: F401  (registers the environments)

BATCH_SIZE = 256


def clone_expert(dataset: minari.MinariDataset, update_count: int, seed: int) -> PPO:
    """Fit the policy of a new PPO agent to the rewarded episodes, by behaviour cloning."""
    episodes = [episode for episode in dataset if episode.rewards[-1]]
    observations = {
        key: np.concatenate([episode.observations[key][:-1] for episode in episodes])
        for key in dataset.observation_space
    }
    actions = torch.tensor(np.concatenate([episode.actions for episode in episodes]))
    policy_kwargs = {"net_arch": {"pi": [256] * 3, "vf": [64] * 2}, "activation_fn": torch.nn.ReLU}
    agent = PPO(
        "MultiInputPolicy",
        dataset.recover_environment(),
        policy_kwargs=policy_kwargs | {"log_std_init": -4},
        seed=seed,
    )
    optimiser = torch.optim.Adam(agent.policy.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 2e-3, total_steps=update_count, pct_start=0.05
    )
    # Velocities need a precision of a few thousandths, but switches only the correct sign.
    weights = torch.tensor([1, 1, 1, 1, 0.1, 0.1, 0.1, 0.1])
    for _ in range(update_count):
        rows = torch.randint(len(actions), (BATCH_SIZE,))
        batch = {key: values[rows.numpy()] for key, values in observations.items()}
        predictions = agent.policy.get_distribution(agent.policy.obs_to_tensor(batch)[0]).mode()
        # Where the expert is bimodal, an L1 loss selects one mode instead of their mean.
        loss = (weights * (predictions - actions[rows]).abs()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--updates", type=int, default=20_000)
    parser.add_argument("--tests", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    agent = clone_expert(
        minari.MinariDataset(options.directory / "data"), options.updates, options.seed
    )
    success_rate, _ = evaluate_policy(agent, agent.get_env(), options.tests)
    print(f"Obeyed {success_rate:.1%} of {options.tests} new commands")
