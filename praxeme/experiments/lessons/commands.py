"""Executing a typed command with a verb learner, and reporting which senses it used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from praxeme.agents.learner import Learner
from praxeme.agents.tutor import LanguageTutor
from praxeme.core.features import FeatureStructure, Words
from praxeme.core.sampling import sample_matching_thing
from praxeme.experiments.lessons.exports import build_language
from praxeme.experiments.lessons.learning import depends_on_phase
from praxeme.experiments.lessons.recording import RecordedAction, record_action
from praxeme.experiments.verbs.commands import execute_command
from praxeme.experiments.verbs.episodes import create_stream_generator
from praxeme.experiments.verbs.learners import VerbLearner
from praxeme.experiments.verbs.run import VerbRun
from praxeme.experiments.verbs.witnesses import find_witnesses
from praxeme.lexicon import Sense


@dataclass(frozen=True)
class SenseChoice:
    """The sense that was used for the word in `slot`, and the word's other senses."""

    slot: str
    sense: Sense
    alternatives: Sequence[Sense]


@dataclass(frozen=True)
class ExecutedCommand:
    """The result of a command to a verb learner.

    Attributes:
        text: The command in its canonical spelling.
        label: The learner's description of the resulting episode.
        accepted: Whether the tutor accepts the episode as `text`. None if there is no tutor.
    """

    text: str
    words: Words
    action: RecordedAction
    choices: Sequence[SenseChoice]
    label: str
    accepted: bool | None = None


def execute_lesson_command(
    learner: Learner, order: Sequence[str], text: str, world: FeatureStructure, seed: int
) -> ExecutedCommand:
    """Execute `text` on an object with the features in `world` that suits the learned senses."""
    learned_tutor = LanguageTutor(build_language(learner, "lesson", "This lesson", order))
    words = learned_tutor.parse(text)
    fallback = sample_matching_thing(world, create_stream_generator(seed, "survey"))
    (witnesses,) = find_witnesses(learned_tutor, [words], 1, seed, world=world)
    thing = witnesses[0].thing if witnesses else fallback
    action = learner.obey(words, thing.features, create_stream_generator(seed, "obey"))
    # The phases "ongoing" and "done" produce the same motion, so prefer the default.
    if action.phase == "ongoing" and not depends_on_phase(learner):
        action = replace(action, phase="done")
    recorded = record_action(thing, action)
    label = learned_tutor.say(learner.label(recorded.episode.features))
    choices = _list_sense_choices(learner, words, recorded)
    return ExecutedCommand(learned_tutor.say(words), words, recorded, choices, label)


def execute_run_command(
    run: VerbRun, text: str, world: FeatureStructure, seed: int
) -> ExecutedCommand:
    """Execute `text` as `praxeme obey` does, and replay the episode to record it."""
    result, words = execute_command(run, text, seed, world), run.tutor.parse(text)
    recorded = record_action(result.episode.things[0], result.episode.action, run.domain)
    choices = _list_sense_choices(run.learner, words, recorded)
    return ExecutedCommand(result.text, words, recorded, choices, result.label, result.accepted)


def list_run_words(run: VerbRun) -> dict[str, list[str]]:
    """Return the words that occur in the training examples of `run`, by slot in word order."""
    training_words = {item for _, words in run.examples for item in (words or {}).items()}
    return {
        slot: used_forms
        for slot, forms in run.tutor.vocabulary.items()
        if (used_forms := [form for form in forms if (slot, form) in training_words])
    }


def _list_sense_choices(
    learner: VerbLearner, words: Words, action: RecordedAction
) -> list[SenseChoice]:
    """Return the sense used for each word, or nothing for a plug-in learner."""
    if not isinstance(learner, Learner):
        return []
    senses = learner.senses_for(words, action.domain.describe_thing(action.thing))
    return [
        SenseChoice(
            slot,
            used_sense,
            [s for s in learner.lexicons[slot].senses(used_sense.word) if s is not used_sense],
        )
        for slot, used_sense in senses.items()
    ]
