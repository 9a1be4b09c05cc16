"""`praxeme/Obey-v0`: continuous control of the arm, commanded and rewarded by a tutor."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, MultiDiscrete
from gymnasium.utils import RecordConstructorArgs
from pydantic import BaseModel, Field

from praxeme.agents.tutor import load_tutor
from praxeme.core.control import Control
from praxeme.core.domain import BASIC
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.files import validate_model
from praxeme.envs.arguments import check_reset_options
from praxeme.envs.encoding import (
    ACTION_COMPONENTS,
    BODY,
    OBSERVATION_BOUND,
    THING,
    FloatArray,
    decode_action,
    encode_body_state,
    encode_thing_state,
)
from praxeme.envs.tasks import CommandTask, is_command_obeyed, sample_task
from praxeme.execution.recognition import recognise_action
from praxeme.world.camera import render_frame
from praxeme.world.controlled_world import ControlledWorld

Observation = dict[str, Any]

DEFAULT_MAX_EPISODE_STEPS = 200
DEFAULT_IMAGE_SIZE = 128

_RESET_OPTIONS = ("command", *BASIC.get_feature_names("world"))


class _Arguments(BaseModel):
    observation: Literal["state", "pixels"]
    commands: tuple[str, ...]
    image_size: int = Field(ge=36, le=1024)
    render_mode: Literal["rgb_array"] | None


class ObeyEnv(gymnasium.Env[Observation, FloatArray]):
    """An episode is one command about one object, and a step is 40 ms.

    It terminates when the policy signals `done` after touching the object, and is truncated after
    `max_episode_steps`. In both cases the reward is 1 if the recognised action achieved its aim
    and the tutor accepts the command for it.

    Args:
        language: The tutor's language, as a code, a path or a parsed language file.
        observation: "state" for the object's state vector, or "pixels" for an image instead.
        commands: The utterances to sample from. By default, the command is the tutor's label for a
            random feasible action.
        image_size: The side of the observed image, in pixels. It requires `observation="pixels"`.
        render_mode: None or "rgb_array".

    Attributes:
        task: The current command and object.
        max_episode_steps: The step at which an episode is truncated and evaluated, or None.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        language: str | Path | dict[str, Any] = "en",
        observation: str = "state",
        commands: str | Sequence[str] = (),
        image_size: int = DEFAULT_IMAGE_SIZE,
        render_mode: str | None = None,
    ) -> None:
        values = {
            "observation": observation,
            "commands": [commands] if isinstance(commands, str) else commands or (),
            "image_size": image_size,
            "render_mode": render_mode,
        }
        arguments = validate_model(_Arguments, values, "praxeme/Obey-v0")
        if observation != "pixels" and arguments.image_size != DEFAULT_IMAGE_SIZE:
            raise InputError(f"image_size={image_size} requires observation='pixels'.")
        self.tutor = load_tutor(language)
        if self.tutor.domain.fingerprint != BASIC.fingerprint:
            raise InputError(
                "praxeme/Obey-v0 supports only the domain 'basic', but the language "
                f"{self.tutor.code!r} has the domain {self.tutor.domain.name!r}."
            )
        self.render_mode = render_mode
        self.max_episode_steps: int | None = DEFAULT_MAX_EPISODE_STEPS
        self._commands = [self.tutor.parse(text) for text in arguments.commands]
        self._image_size = arguments.image_size if observation == "pixels" else None
        form_counts = [1 + len(forms) for forms in self.tutor.vocabulary.values()]
        spaces: dict[str, gymnasium.Space[Any]] = {
            "command": MultiDiscrete(form_counts),
            "body": Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (len(BODY),)),
        }
        if self._image_size:
            spaces["pixels"] = Box(0, 255, (self._image_size, self._image_size, 3), np.uint8)
        else:
            spaces["thing"] = Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (len(THING),))
        self.observation_space = Dict(spaces)
        self.action_space = Box(-1, 1, (len(ACTION_COMPONENTS),))
        self.task: CommandTask | None = None
        self._controls: list[Control] = []
        self._needs_reset = True

    @cached_property
    def world(self) -> ControlledWorld:
        """The simulation, for privileged policies."""
        return ControlledWorld()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Sample a command and an object. `options` may fix the `command` and world features."""
        super().reset(seed=seed)
        world_features = dict(options or {})
        check_reset_options(world_features, _RESET_OPTIONS)
        words = None
        if (command := world_features.pop("command", None)) is not None:
            words = self.tutor.parse(str(command))
        elif self._commands:
            words = self._commands[self.np_random.integers(len(self._commands))]
        self._needs_reset = True
        self._start_task(sample_task(self.tutor, self.world, self.np_random, words, world_features))
        return self._build_observation(), {"command": self._command_text}

    def step(self, action: FloatArray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Simulate 40 ms. The last step's `info` has the recognised features and their label."""
        control, done = decode_action(action)
        if self._needs_reset:
            raise gymnasium.error.ResetNeeded("The episode has ended. Call reset().")
        self._controls.append(control)
        self.world.apply_control(control)
        terminated = done and self.world.felt.contact_count > 0
        truncated = not terminated and len(self._controls) == self.max_episode_steps
        self._needs_reset = terminated or truncated
        info: dict[str, Any] = {"command": self._command_text, "is_success": False}
        if self._needs_reset:
            info |= self._evaluate_episode(recognise_action(self.world))
        return self._build_observation(), float(info["is_success"]), terminated, truncated, info

    def render(self) -> Any:
        """Render the current state, if `render_mode` is set."""
        return render_frame(self.world) if self.render_mode else None

    def close(self) -> None:
        """Release the physics client. The next reset creates another."""
        vars(self).pop("world", None)
        self._needs_reset = True

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "world"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _controls=list(state["_controls"]))
        # PyBullet cannot restore a state exactly, but replaying the controls is exact.
        if self.task:
            self.world.reset([self.task.thing])
            for control in self._controls:
                self.world.apply_control(control)

    def _start_task(self, task: CommandTask) -> None:
        self.task, self._controls, self._needs_reset = task, [], False
        self.world.reset([task.thing])
        self._command_text = self.tutor.say(task.words)
        self._command_ids = np.array(
            [
                1 + forms.index(task.words[slot]) if slot in task.words else 0
                for slot, forms in self.tutor.vocabulary.items()
            ]
        )

    def _build_observation(self) -> Observation:
        observation = {"command": self._command_ids.copy(), "body": encode_body_state(self.world)}
        if size := self._image_size:
            return observation | {"pixels": render_frame(self.world, size, size)}
        return observation | {"thing": encode_thing_state(self.world)}

    def _evaluate_episode(self, episode: Episode | None) -> dict[str, Any]:
        if episode is None:
            return {"achieved": False, "label": "", "features": {}}
        assert self.task
        words = self.tutor.label(episode.features, self.np_random)
        return {
            "is_success": is_command_obeyed(self.tutor, self.task.words, episode),
            "achieved": episode.achieved,
            "label": self.tutor.say(words) if words else "",
            "features": dict(episode.features),
        }


class ForwardTimeLimit(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Passes `spec.max_episode_steps` to the wrapped `ObeyEnv`, which evaluates the last step.

    `gymnasium.make` gives that argument only to its `TimeLimit` wrapper, which the environment
    inside it cannot access. The registration applies this wrapper outside `TimeLimit`.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        if env.spec and isinstance(env.unwrapped, ObeyEnv):
            env.unwrapped.max_episode_steps = env.spec.max_episode_steps
