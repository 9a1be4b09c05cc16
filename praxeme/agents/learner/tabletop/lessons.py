"""Lessons as the agent perceives them, without the simulator's labels for object kinds."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import log
from operator import attrgetter
from typing import Self

from praxeme.agents.learner.tabletop.perception import PerceivedScene, find_nearest_object
from praxeme.core.actions import MOVABLE, Action
from praxeme.core.episode import Episode
from praxeme.core.sentences import Lesson
from praxeme.core.tabletop import RGBDImage, list_safe_actions

UNRECOGNIZED_KIND = "unrecognized"
_UNSAFE_ACTION_LOG_PROBABILITY = -12.0


def replace_object_kind(episode: Episode, kind: str) -> Episode:
    """Return `episode` with `kind` as its `object`, and without the simulator's objects."""
    return replace(episode, features={**episode.features, "object": kind}, things=(), sequence=())


@dataclass(frozen=True)
class PerceivedLesson:
    """A `Lesson` whose positions are resolved to indices of the objects in `scene`.

    Attributes:
        answer: The tutor's answer if `words` are a question, and otherwise empty.
        scene: The objects on the table. Empty for exploration, whose image only gives a shape.
    """

    words: tuple[str, ...]
    answer: str = ""
    scene: PerceivedScene = ()
    pointed: frozenset[int] = frozenset()
    handled: tuple[int, ...] = ()
    episodes: tuple[Episode, ...] = ()
    is_after_action: bool = False
    is_exploration: bool = False

    @classmethod
    def from_lesson(
        cls, lesson: Lesson, scene: PerceivedScene, kind_by_shape: Mapping[str, str]
    ) -> Self:
        """Resolve `lesson` in `scene`, taking each episode's `object` from its perceived shape."""
        handled = tuple(find_nearest_object(p, scene) for p in lesson.handled if scene)
        shapes = [scene[index].shape for index in handled]
        # The detector is trained only on small objects, and takes a large ball for a cube.
        if any(episode.features["size"] == "large" for episode in lesson.episodes):
            shapes = []
        episodes = label_episodes(lesson.episodes, shapes, kind_by_shape)
        if lesson.is_exploration:
            scene, handled = (), ()
        return cls(
            lesson.words,
            "".join(lesson.turns[1:2]),
            scene,
            frozenset(find_nearest_object(p, scene) for p in lesson.pointed if scene),
            handled,
            episodes,
            lesson.is_after_action,
            lesson.is_exploration,
        )


def label_episodes(
    episodes: Sequence[Episode], shapes: Sequence[str], kind_by_shape: Mapping[str, str]
) -> tuple[Episode, ...]:
    """Set the `object` of each episode from its shape in `shapes`, which is empty if undetected."""
    kinds = [kind_by_shape.get(shape, UNRECOGNIZED_KIND) for shape in shapes]
    kinds += [UNRECOGNIZED_KIND] * (len(episodes) - len(kinds))
    return tuple(map(replace_object_kind, episodes, kinds))


def perceive_lessons(
    lessons: Sequence[Lesson], detect_objects: Callable[[RGBDImage], PerceivedScene]
) -> tuple[list[PerceivedLesson], dict[str, str]]:
    """Perceive `lessons`, and infer which of the planner's object kinds each shape behaves as."""
    images = {id(lesson.image): lesson.image for lesson in lessons if lesson.image}
    scene_by_image = {key: detect_objects(image) for key, image in images.items()}
    scenes = [scene_by_image.get(id(lesson.image), ()) for lesson in lessons]
    actions_by_shape = defaultdict(list)
    for lesson, scene in zip(lessons, scenes, strict=True):
        if scene and lesson.episodes and not lesson.is_exploration:
            shape = scene[find_nearest_object(lesson.handled[0], scene)].shape
            actions_by_shape[shape].append(lesson.episodes[0].action)
    kinds = {shape: infer_object_kind(actions) for shape, actions in actions_by_shape.items()}
    pairs = zip(lessons, scenes, strict=True)
    return [PerceivedLesson.from_lesson(lesson, scene, kinds) for lesson, scene in pairs], kinds


def infer_object_kind(actions: Sequence[Action]) -> str:
    """Return the kind whose safe actions are most likely to have `actions` as a uniform sample."""

    # An episode's action also has the index of its figure, so whole actions cannot be compared.
    get_key = attrgetter("schema", "posture")

    def compute_log_likelihood(kind: str) -> float:
        safe_keys = set(map(get_key, list_safe_actions(kind)))
        return sum(
            -log(len(safe_keys)) if key in safe_keys else _UNSAFE_ACTION_LOG_PROBABILITY
            for key in map(get_key, actions)
        )

    return max(MOVABLE, key=compute_log_likelihood)
