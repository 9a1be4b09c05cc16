"""`praxeme/Verbs-v0`: each step runs a complete X-schema, and the tutor labels the episode."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiDiscrete
from numpy.typing import NDArray

from praxeme.agents.tutor import load_tutor
from praxeme.core.actions import (
    PARAMETERS,
    Action,
    create_action,
    fill_default_parameters,
    get_parameter_choices,
)
from praxeme.core.errors import InputError
from praxeme.core.features import NONE, FeatureStructure, Words, check_feature_value
from praxeme.core.sampling import sample_matching_thing
from praxeme.envs.arguments import check_render_mode
from praxeme.execution.runner import run_episode
from praxeme.world.camera import render_frame
from praxeme.world.world import World

Observation = dict[str, np.int64]
IndexArray = NDArray[np.integer]


class VerbsEnv(gymnasium.Env[Any, IndexArray]):
    """An episode is one action on one random object.

    An action has the index of a value for each of `PARAMETERS`. An observation has such an index
    for each linking feature, and for each `word_<slot>` the index of the tutor's word in its
    vocabulary. In observations, 0 means none and indices start at 1. The reward is 1 if the schema
    achieved its physical aim. Strings are in `info`.

    Args:
        language: The tutor's language, as a code or a path.
        noise: The probability that the tutor replaces a word with a random one.
        render_mode: None or "rgb_array".

    Attributes:
        values: For each key of an observation, the value that each index represents.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 1}  # type: ignore[misc]

    def __init__(
        self, language: str | Path = "en", noise: float = 0.0, render_mode: str | None = None
    ) -> None:
        check_render_mode(render_mode)
        self.tutor = load_tutor(language, noise)
        self.render_mode = render_mode
        self.domain = self.tutor.domain.with_schemas(self.tutor.schemas)
        features = self.domain.features
        self.values = {name: (NONE, *feature.values) for name, feature in features.items()} | {
            f"word_{slot}": (NONE, *forms) for slot, forms in self.tutor.vocabulary.items()
        }
        self.observation_space = Dict({k: Discrete(len(v)) for k, v in self.values.items()})
        self.action_space = MultiDiscrete([len(features[name].values) for name in PARAMETERS])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Sample an object. `options` may fix its world features, such as `size`."""
        super().reset(seed=seed)
        thing = sample_matching_thing(options or {}, self.np_random, self.domain)
        self._world.reset([thing])
        features = self.domain.describe_thing(thing)
        return self._build_observation(features, {}), {"features": dict(features)}

    def step(self, action: IndexArray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Simulate the action, even if its schema does not apply to the object."""
        world = self._world
        episode = run_episode(world, world.things, self.decode_action(action), domain=self.domain)
        words = self.tutor.label(episode.features, self.np_random) or {}
        info = {
            "features": dict(episode.features),
            "label": self.tutor.say(words) if words else "",
            "words": dict(words),
            "achieved": episode.achieved,
            "peak_force": episode.peak_force,
            "distance": episode.distance,
            "seconds": episode.seconds,
        }
        observation = self._build_observation(episode.features, words)
        return observation, float(episode.achieved), True, False, info

    def decode_action(self, indices: IndexArray) -> Action:
        """Decode a member of the action space.

        A parameter that the schema lacks is ignored, and a value that the schema does not allow is
        replaced by the first that it does.
        """
        if not self.action_space.contains(np.asarray(indices)):
            raise InputError(f"Expected action to be in {self.action_space}; got {indices!r}.")
        requested = {
            name: self.domain.features[name].values[index]
            for name, index in zip(PARAMETERS, indices, strict=True)
        }
        choices = get_parameter_choices(requested["schema"], self._world.thing.kind)
        parameters = {
            name: requested[name] if requested[name] in values else values[0]
            for name, values in choices.items()
        }
        return create_action({"schema": requested["schema"], **parameters})

    def encode(self, action: Action) -> IndexArray:
        """Encode `action` as a member of the action space."""
        features = self.domain.features
        check_feature_value("schema", action.schema, features)
        parameters = fill_default_parameters(action, self._world.thing.kind).parameters.items()
        return np.array([0 if v == NONE else features[k].values.index(v) for k, v in parameters])

    def render(self) -> Any:
        """Render the current state, if `render_mode` is set."""
        return render_frame(self._world) if self.render_mode else None

    def close(self) -> None:
        """Release the physics client. The next reset creates another."""
        vars(self).pop("_world", None)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_world": self._world.things}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _world=World())
        self._world.reset(state["_world"])

    @cached_property
    def _world(self) -> World:
        return World()

    def _build_observation(self, features: FeatureStructure, words: Words) -> Observation:
        observed: Mapping[str, str] = {**features, **{f"word_{s}": w for s, w in words.items()}}
        # A word may itself be spelt "none", so the search for a word starts at index 1.
        return {
            key: np.int64(
                values.index(observed[key], key not in features) if key in observed else 0
            )
            for key, values in self.values.items()
        }
