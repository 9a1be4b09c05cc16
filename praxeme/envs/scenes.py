"""`praxeme/Scenes-v0`: observe a scene and a query, and answer with a quantifier."""

from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator, SceneTrial
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.core.files import validate_model
from praxeme.envs.arguments import check_render_mode, check_reset_options
from praxeme.language.loader import load_language
from praxeme.quantifiers.scales import Floats
from praxeme.world.scene import PIXELS_PER_UNIT, RenderedScene
from praxeme.world.scene_camera import SceneCamera

_Observation = dict[str, Any]
_RESET_OPTIONS = ("restrictor", "scope")
_RENDER_ZOOM = 4


class ScenesEnv(gym.Env[_Observation, int]):
    """An environment in which an episode is one scene and one answer.

    The observation holds the `image`, and the `restrictor` and `scope` as indices into `nouns` and
    `colours`. The action is an index into `quantifiers`. The reward is the tutor's probability of
    that word divided by its highest probability, so it is 1 or 0 on a scale with sharp bounds. The
    ground truth is returned only by `step`, in `info`.

    Args:
        language: A language code or the path of a language file.
        scale: The name of one of the language's scales.
        render_mode: `rgb_array` renders the scene at four times the observation's width.
        **design: Fields of `SceneDesign`, such as `objects=(50, 100)` or `spacing="wide"`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        language: str | Path = "en-full",
        scale: str | None = None,
        render_mode: str | None = None,
        **design: Any,
    ) -> None:
        check_render_mode(render_mode)
        self.render_mode = render_mode
        self.tutor = SceneTutor.from_language(load_language(language), scale)
        self.nouns, self.colours = tuple(self.tutor.nouns), tuple(self.tutor.colours)
        self.quantifiers = self.tutor.scale.forms
        scene_design = validate_model(SceneDesign, design, "praxeme/Scenes-v0")
        self._generator = SceneGenerator(self.tutor, scene_design)
        self._state: tuple[SceneTrial, RenderedScene] | None = None
        self._probability_cache: dict[tuple[int, int], Floats] = {}
        width = self._generator.side * PIXELS_PER_UNIT
        self.action_space = spaces.Discrete(len(self.quantifiers))  # type: ignore[assignment]
        self.observation_space = spaces.Dict(
            image=spaces.Box(0, 255, (width, width, 3), np.uint8),
            restrictor=spaces.Discrete(len(self.nouns)),
            scope=spaces.Discrete(len(self.colours)),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_Observation, dict[str, Any]]:
        """Generate a scene. `options` may fix the `restrictor` and the `scope`, as words."""
        super().reset(seed=seed)
        query = self._resolve_query(options) if options else None
        trial = self._generator.sample_trial(self.np_random, query)
        self._state = trial, self._camera.render_scene(trial.scene)
        return self._build_observation()

    def step(self, action: int) -> tuple[_Observation, float, bool, bool, dict[str, Any]]:
        """Score the quantifier with index `action`, and terminate the episode."""
        if not self.action_space.contains(action):
            raise InputError(f"action must be 0 to {len(self.quantifiers) - 1}; got {action!r}.")
        trial, rendered = self._get_state()
        counts, totals = self.tutor.count_objects(trial.scene)
        target_count, total_count = int(counts[trial.noun, trial.colour]), int(totals[trial.noun])
        if (probabilities := self._probability_cache.get((target_count, total_count))) is None:
            probabilities = self.tutor.compute_answer_probabilities(target_count, total_count)
            self._probability_cache[target_count, total_count] = probabilities
        observation, info = self._build_observation()
        # Padded, because vector environments stack the arrays in `info`.
        boxes = np.zeros((self._generator.design.bounds[1], 4), dtype=np.int64)
        boxes[: rendered.object_count] = rendered.boxes
        info |= {
            "answer": self.quantifiers[probabilities.argmax()],
            "targets": target_count,
            "total": total_count,
            "objects": rendered.object_count,
            "mask": rendered.mask.copy(),
            "boxes": boxes,
        }
        return observation, float(probabilities[action] / probabilities.max()), True, False, info

    def render(self) -> Any:
        """Return an enlarged image of the current scene, if `render_mode` is set."""
        if not self.render_mode:
            return None
        return self._camera.render_scene(self._get_state()[0].scene, _RENDER_ZOOM).image

    def close(self) -> None:
        """Release the physics client. The next `reset` creates a new one."""
        vars(self).pop("_camera", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_camera"}

    @cached_property
    def _camera(self) -> SceneCamera:
        return SceneCamera()

    def _resolve_query(self, options: dict[str, Any]) -> tuple[int, int]:
        """Return the noun and colour indices in `options`, sampling whichever is omitted."""
        check_reset_options(options, _RESET_OPTIONS)
        noun, colour = self.np_random.integers([len(self.nouns), len(self.colours)]).tolist()
        if (restrictor := options.get("restrictor")) is not None:
            noun = self.tutor.vocabulary.find_word_index("noun", str(restrictor))
        if (scope := options.get("scope")) is not None:
            colour = self.tutor.vocabulary.find_word_index("colour", str(scope))
        return noun, colour

    def _get_state(self) -> tuple[SceneTrial, RenderedScene]:
        if self._state is None:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._state

    def _build_observation(self) -> tuple[_Observation, dict[str, Any]]:
        trial, rendered = self._get_state()
        noun, colour = np.int64(trial.noun), np.int64(trial.colour)
        return (
            {"image": rendered.image.copy(), "restrictor": noun, "scope": colour},
            {"restrictor": self.nouns[noun], "scope": self.colours[colour]},
        )
