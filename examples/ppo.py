"""Train a policy for one command from scratch, with Stable-Baselines3's PPO.

python examples/ppo.py --command press
"""

import argparse

import gymnasium
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import praxeme  # noqa: F401  (registers the environments)


class DistanceShaping(gymnasium.Wrapper):
    """Rewards approaching the object, because the tutor's reward is sparse."""

    def reset(self, **arguments):
        observation, info = self.env.reset(**arguments)
        self.distance = np.linalg.norm(observation["thing"][:3])
        return observation, info

    def step(self, action):
        observation, reward, *step_result = self.env.step(action)
        previous_distance, self.distance = self.distance, np.linalg.norm(observation["thing"][:3])
        return observation, reward + 0.1 * float(previous_distance - self.distance), *step_result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--command", default="press")
    parser.add_argument("--language", default="en")
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--tests", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    def create_env():
        return gymnasium.make(
            "praxeme/Obey-v0", language=options.language, commands=[options.command]
        )

    training_env = make_vec_env(create_env, 8, options.seed, wrapper_class=DistanceShaping)
    agent = PPO(
        "MultiInputPolicy",
        training_env,
        n_steps=256,
        batch_size=256,
        policy_kwargs={"log_std_init": -1},
        seed=options.seed,
    )
    agent.learn(options.steps)
    # Evaluation uses other objects, and only the tutor's reward.
    success_rate, _ = evaluate_policy(
        agent, make_vec_env(create_env, seed=options.seed + 1000), options.tests
    )
    print(f"Obeyed {options.command!r} in {success_rate:.0%} of {options.tests} episodes")
