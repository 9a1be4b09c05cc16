"""Export of the expert's episodes of `praxeme/Obey-v0` as a Minari dataset."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import gymnasium
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from praxeme.core.errors import InputError
from praxeme.core.extras import require_extra
from praxeme.core.progress import track_progress
from praxeme.core.seeding import create_rng
from praxeme.envs.expert import Expert
from praxeme.experiments.parallel import map_parallel
from praxeme.experiments.runs import create_run
from praxeme.language.loader import find_plugin_name, list_language_codes

if TYPE_CHECKING:
    from minari.data_collector import EpisodeBuffer

MAX_EPISODE_COUNT = 1_000_000
_BATCH_SIZE = 8


class DemonstrationConfig(BaseModel):
    """The settings of a dataset. The fields after `varied` are arguments of the environment."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    episodes: int = Field(1000, ge=1, le=MAX_EPISODE_COUNT)
    seed: int = Field(0, ge=0)
    varied: bool = False
    language: str = "en"
    observation: Literal["state", "pixels"] = "state"
    commands: tuple[str, ...] = ()

    def create_env(self) -> gymnasium.Env[Any, Any]:
        """Create the environment in which the episodes are recorded."""
        arguments = self.model_dump(mode="json", exclude={"episodes", "seed", "varied"})
        return gymnasium.make("praxeme/Obey-v0", **arguments)


def export_demonstrations(
    config: DemonstrationConfig, output_directory: Path, workers: int = 1, overwrite: bool = False
) -> dict[str, float]:
    """Stream episodes to `output_directory`/data in Minari's format, and return the totals."""
    require_extra("demonstrations", "minari", "h5py")
    import minari
    from minari.dataset.minari_storage import MinariStorage

    dataset_id = _derive_dataset_id(output_directory)
    total_reward = 0

    def count_rewards(episodes: Iterator["EpisodeBuffer"]) -> Iterator["EpisodeBuffer"]:
        nonlocal total_reward
        for episode in track_progress(episodes, "Demonstrating", config.episodes):
            total_reward += episode.rewards[-1]
            yield episode

    settings = config.model_dump(mode="json")
    with (
        closing(config.create_env()) as env,
        create_run(output_directory, "demonstrations", config.seed, settings, overwrite) as run,
    ):
        assert env.spec
        spec, tutor = env.spec, env.get_wrapper_attr("tutor")
        if tutor.language and not _is_language_installed(config.language):
            # Word ids depend on the exact language, so the dataset embeds it.
            tables = tomllib.loads(tutor.language.to_toml())
            spec = replace(spec, kwargs=spec.kwargs | {"language": tables})
        storage = MinariStorage.new(
            run.directory / "data", env.observation_space, env.action_space, spec
        )
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "algorithm_name": f"X-schemas, {'varied' if config.varied else 'plain'}",
                "description": f"A robot arm obeys commands in {tutor.name}.",
                "vocabulary": dict(tutor.vocabulary),
            }
        )
        storage.update_episodes(count_rewards(_generate_episodes(config, workers)))
        totals = {
            "episodes": config.episodes,
            "steps": int(storage.total_steps),
            "rewarded": total_reward / config.episodes,
        }
        run.write_results("results", totals)
    return totals


def _is_language_installed(language: str) -> bool:
    return language in list_language_codes() or bool(find_plugin_name("languages", language))


def _derive_dataset_id(directory: Path) -> str:
    """Derive the dataset's id, which for Minari is its path below the datasets root.

    Raises:
        InputError: `directory` is below that root, and Minari could not list it there.
    """
    from minari.dataset.minari_dataset import DATASET_ID_RE

    # Minari's own look-up of the root creates it as a side effect.
    root = Path(os.environ.get("MINARI_DATASETS_PATH", Path.home() / ".minari" / "datasets"))
    root, path = root.resolve(), directory.resolve()
    if not path.is_relative_to(root):
        name = re.sub(r"[^-\w]", "_", path.name)
        return name if re.search(r".-v\d+$", name) else f"{name}-v0"
    relative_path = path.relative_to(root)
    match = DATASET_ID_RE.fullmatch(relative_path.as_posix())
    if not (match and match["version"]):
        raise InputError(
            f"{directory} is in Minari's dataset directory, {root}, where this name would break "
            "its listing. Expected NAME-vN or NAMESPACE/NAME-vN, such as obey-v0 or ru/obey-v1."
        )
    # Minari treats a directory that contains `data` as a dataset, and searches no deeper.
    if "data" in relative_path.parts or any(
        (root / p / "data").exists() for p in relative_path.parents
    ):
        raise InputError(
            f"Minari would not list {directory}, because a parent directory has an entry called "
            "'data'. Choose another directory."
        )
    return relative_path.as_posix()


def _generate_episodes(config: DemonstrationConfig, workers: int) -> Iterator["EpisodeBuffer"]:
    indices = range(config.episodes)
    batches = (indices[start : start + _BATCH_SIZE] for start in indices[::_BATCH_SIZE])
    try:
        for episodes in map_parallel(partial(_record_batch, config), batches, workers):
            yield from episodes
    finally:
        _get_env_and_expert.cache_clear()


@lru_cache(maxsize=1)
def _get_env_and_expert(config: DemonstrationConfig) -> tuple[gymnasium.Env[Any, Any], Expert]:
    env = config.create_env()
    return env, Expert(env, config.varied)


def _record_batch(config: DemonstrationConfig, indices: range) -> list["EpisodeBuffer"]:
    # Seeds above 2**32 do not collide with the small seeds that users evaluate on.
    seeds = (int(create_rng(config.seed, index).integers(2**32, 2**63)) for index in indices)
    return [_record_episode(*_get_env_and_expert(config), seed) for seed in seeds]


def _record_episode(env: gymnasium.Env[Any, Any], expert: Expert, seed: int) -> "EpisodeBuffer":
    from minari.data_collector import EpisodeBuffer

    observation, info = env.reset(seed=seed)
    observations, steps, terminated, truncated = [observation], [], False, False
    while not (terminated or truncated):
        action = expert()
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        steps.append((action, reward, terminated, truncated))
    actions, rewards, terminations, truncations = map(np.array, zip(*steps, strict=True))
    return EpisodeBuffer(
        seed=seed,
        observations={key: np.array([item[key] for item in observations]) for key in observation},
        actions=actions,
        rewards=rewards.tolist(),
        terminations=terminations.tolist(),
        truncations=truncations.tolist(),
        infos={"command": [info["command"]] * len(observations)},
    )
