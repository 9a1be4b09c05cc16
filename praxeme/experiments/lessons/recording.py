"""Recording an action as link poses and Petri net markings, which a client can animate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from praxeme.core.actions import Action
from praxeme.core.domain import BASIC, Domain
from praxeme.core.episode import Episode
from praxeme.core.things import Thing
from praxeme.execution.runner import get_thread_world
from praxeme.experiments.verbs.episodes import perform
from praxeme.schemas import Execution
from praxeme.world.visual_shapes import Pose, VisualShape, get_link_poses, list_visual_shapes
from praxeme.world.world import World

FRAMES_PER_SECOND = 30


@dataclass(frozen=True)
class MarkingSample:
    """The state of a net just after the transitions in `fired` fired, at `time` in seconds."""

    time: float
    fired: Sequence[str]
    tokens: Mapping[str, int]
    enabled: Sequence[str]


@dataclass(frozen=True)
class Animation:
    """The geometry of a world, the pose of each link in each frame, and the net's markings."""

    solids: Sequence[VisualShape]
    frames: Sequence[Sequence[Pose]]
    markings: Sequence[MarkingSample]


@dataclass(frozen=True)
class RecordedAction:
    """An episode, the object that it acted on, its animation, and the domain that it ran in."""

    thing: Thing
    episode: Episode
    animation: Animation
    domain: Domain = BASIC


class AnimationRecorder:
    """Samples the poses of `world` at `FRAMES_PER_SECOND`, and every change of the marking."""

    def __init__(self, world: World) -> None:
        self._world, self._time = world, 0.0
        self._frames: list[list[Pose]] = []
        self._markings: list[MarkingSample] = []
        self._execution: Execution | None = None
        self._firing_count = 0

    def record_step(self, execution: Execution | None) -> None:
        """Record one timestep. `execution` is the running schema, if there is one."""
        self._time += self._world.timestep
        if self._time * FRAMES_PER_SECOND > len(self._frames):
            self._frames.append(get_link_poses(self._world))
        if execution is not self._execution:
            self._execution, self._firing_count = execution, 0
        if execution and (firings := execution.firings[self._firing_count :]):
            self._firing_count += len(firings)
            tokens, schema = execution.marking, execution.schema
            enabled = schema.get_successors(
                tuple(tokens.get(place, 0) for place in schema.net.places)
            )
            fired = [name for _, name in firings]
            self._markings.append(MarkingSample(round(self._time, 4), fired, tokens, list(enabled)))

    def build_animation(self) -> Animation:
        """Return the recorded steps, with the world's current state as the last frame."""
        frames = [*self._frames, get_link_poses(self._world)]
        return Animation(list_visual_shapes(self._world), frames, self._markings)


def record_action(thing: Thing, action: Action, domain: Domain = BASIC) -> RecordedAction:
    """Simulate `action` on `thing` in the calling thread's world, and record it."""
    recorder = AnimationRecorder(get_thread_world())
    episode = perform(thing, action, recorder.record_step, domain)
    return RecordedAction(thing, episode, recorder.build_animation(), domain)
