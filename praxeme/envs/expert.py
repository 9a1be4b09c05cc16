"""A scripted policy for `praxeme/Obey-v0` that runs the X-schemas."""

from dataclasses import replace
from itertools import islice
from typing import Any

import gymnasium

from praxeme.core.actions import Action, fill_default_parameters
from praxeme.core.domain import enumerate_actions
from praxeme.core.errors import InputError
from praxeme.envs.control_adapter import ControlAdapter
from praxeme.envs.encoding import FloatArray, encode
from praxeme.envs.obey import ObeyEnv
from praxeme.envs.tasks import CommandTask, is_command_obeyed
from praxeme.execution.prediction import enumerate_possible_features
from praxeme.execution.runner import get_thread_world, has_settled, run_episode
from praxeme.schemas import Execution, find_schema, possible

_MAX_SIMULATION_COUNT = 5
_DEFAULT_ACTION = Action("", "grasp", "medium", "medium", "medium", "once", "away", "yes")


class Expert:
    """A privileged policy: it reads the simulator and queries the tutor, but acts through `step`.

    >>> env = gymnasium.make("praxeme/Obey-v0")
    >>> expert = Expert(env)
    >>> _ = env.reset(seed=0, options={"command": "lift"})
    >>> terminated = False
    >>> while not terminated:
    ...     _, reward, terminated, _, info = env.step(expert())
    >>> reward, info["features"]["schema"]
    (1.0, 'lift')

    Args:
        env: An Obey environment, wrapped or not.
        varied: Whether to use any action that the tutor accepts, instead of the one nearest to the
            default parameters. Varied demonstrations cover a word's range, and are harder to clone.

    Attributes:
        execution: The running schema.
    """

    execution: Execution
    _adapter: ControlAdapter

    def __init__(self, env: gymnasium.Env[Any, Any], varied: bool = False) -> None:
        if not isinstance(getattr(env, "unwrapped", None), ObeyEnv):
            raise InputError(f"Expected env to be a single praxeme/Obey-v0; got {env}.")
        self._env: ObeyEnv = env.unwrapped  # type: ignore[assignment]
        self._varied = varied
        self._task: CommandTask | None = None
        self._candidate_cache: dict[tuple[object, ...], list[Action]] = {}

    def __call__(self, observation: object = None) -> FloatArray:
        """Return the action for this step. `observation` is not used."""
        task = self._env.task
        if task is None:
            raise gymnasium.error.ResetNeeded("There is no command yet. Call reset().")
        if task is not self._task:
            self.start_action(task.witness if self._varied else self._select_action(task))
        self.execution.advance_primitives()
        if self.execution.phase != "done":
            self._end_time = self._adapter.time
        done = self.execution.phase == "done" and has_settled(self._adapter, self._end_time)
        return encode(self._adapter.compute_control(self.execution.performance.force_limit), done)

    def start_action(self, action: Action) -> None:
        """Execute `action` in the current episode, regardless of the command."""
        self._task, self._end_time = self._env.task, 0.0
        self._adapter = ControlAdapter(self._env.world)
        action = fill_default_parameters(action, self._adapter.thing.kind)
        self.execution = Execution(find_schema(action.schema), action, self._adapter)

    def __reduce__(self) -> tuple[type["Expert"], tuple[ObeyEnv, bool]]:
        # A running schema holds generators, which do not pickle, so a copy restarts its schema.
        return Expert, (self._env, self._varied)

    def _select_action(self, task: CommandTask) -> Action:
        """Select the first candidate that obeys the command in a separate simulation."""
        candidates = (action for action in self._rank_actions(task) if possible(action, task.thing))
        for action in islice(candidates, _MAX_SIMULATION_COUNT):
            episode = run_episode(get_thread_world(), task.thing, action)
            if is_command_obeyed(self._env.tutor, task.words, episode):
                return action
        return task.witness

    def _rank_actions(self, task: CommandTask) -> list[Action]:
        """List the actions that may fit the command, those with most default parameters first."""
        words, thing, tutor = task.words, task.thing, self._env.tutor
        schema_and_phase = (task.witness.schema, task.witness.phase)
        key = (*words.items(), *thing.features.items(), *schema_and_phase)
        if key not in self._candidate_cache:
            is_heavy = thing.features["weight"] == "heavy"
            defaults = replace(_DEFAULT_ACTION, force="high" if is_heavy else "medium").parameters
            actions = (
                action
                for action in enumerate_actions(thing.features)
                if (action.schema, action.phase) == schema_and_phase
                and any(tutor.accepts(words, f) for f in enumerate_possible_features(thing, action))
            )
            self._candidate_cache[key] = sorted(
                actions, key=lambda action: len(action.parameters.items() - defaults.items())
            )
        return self._candidate_cache[key]
