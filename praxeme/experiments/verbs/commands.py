"""Executing one typed command with the learner of a verb run."""

from dataclasses import dataclass
from pathlib import Path

from praxeme.agents.tutor import Tutor
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FeatureStructure, Words
from praxeme.core.files import write_atomically
from praxeme.core.sampling import sample_matching_thing
from praxeme.core.things import Thing
from praxeme.execution.rendering import check_clip_format, encode_clip, render_action
from praxeme.experiments.verbs.episodes import create_stream_generator, perform
from praxeme.experiments.verbs.learners import predict_labels
from praxeme.experiments.verbs.run import VerbRun
from praxeme.experiments.verbs.witnesses import find_witnesses

_WITNESS_COUNT = 3
_VIDEO_SIZE, _VIDEO_FPS = (640, 480), 25


@dataclass(frozen=True)
class CommandResult:
    """The result of one command.

    Attributes:
        text: The command in its canonical spelling.
        episode: The simulated episode.
        label: The learner's description of `episode`.
        accepted: Whether `episode` achieved its aim and the tutor accepts it as `text`.
    """

    text: str
    episode: Episode
    label: str
    accepted: bool


def execute_command(run: VerbRun, text: str, seed: int, world: FeatureStructure) -> CommandResult:
    """Execute `text` on an object that has the features `world`, and judge the result."""
    tutor, words = run.tutor, run.tutor.parse(text)
    episode = perform(*plan_command(run, words, seed, world), domain=run.domain)
    label = tutor.say(predict_labels(run.learner, [episode.features])[0])
    accepted = episode.achieved and tutor.accepts(words, episode.features)
    return CommandResult(tutor.say(words), episode, label, accepted)


def plan_command(
    run: VerbRun, words: Words, seed: int, world: FeatureStructure
) -> tuple[Thing, Action]:
    """Select an object with the features `world` on which `words` are feasible, and plan on it.

    Raises:
        InputError: No action satisfies `words` on such an object, or the learner finds none.
    """
    # This rejects a combination of features that no object has.
    sample_matching_thing(world, create_stream_generator(seed, "obey"), run.domain)
    (witnesses,) = find_witnesses(run.tutor, [words], _WITNESS_COUNT, seed, run.domain, world)
    errors = []
    for witness in witnesses:
        features = run.domain.describe_thing(witness.thing)
        try:
            action = run.learner.obey(words, features, create_stream_generator(seed, "obey"))
        except InputError as error:
            errors.append(error)
        else:
            return witness.thing, action
    raise errors[0] if errors else _create_infeasible_error(run.tutor, words, world)


def write_episode_video(episode: Episode, path: Path, overwrite: bool) -> None:
    """Write a single-object `episode` as a video or animation, in the format of its suffix."""
    check_clip_format(path)
    with write_atomically(path, overwrite) as staging_path:
        frames = render_action(episode.things[0], episode.action, _VIDEO_SIZE, _VIDEO_FPS)
        staging_path.write_bytes(encode_clip(frames, path.suffix, _VIDEO_FPS))


def _create_infeasible_error(tutor: Tutor, words: Words, world: FeatureStructure) -> InputError:
    attributes = (world[name] for name in ("size", "weight") if name in world)
    description = " ".join([*attributes, world.get("object", "object")])
    hint = "Try another object." if world else "Try other words."
    return InputError(f"{tutor.say(words)!r} cannot be carried out on any {description}. {hint}")
