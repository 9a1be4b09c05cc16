"""The results of commands, sentences and manual actions as JSON."""

from collections.abc import Sequence

from praxeme.classroom.clips import (
    JsonObject,
    explain_deviations,
    serialize_action,
    serialize_animation,
)
from praxeme.classroom.runs import serialize_reading
from praxeme.classroom.senses import serialize_sense
from praxeme.core.actions import PARAMETERS
from praxeme.core.features import NONE, Words
from praxeme.core.tabletop import Tabletop
from praxeme.experiments.lessons.commands import ExecutedCommand, SenseChoice
from praxeme.experiments.lessons.dialogue import ExecutedSentence, TableState
from praxeme.experiments.lessons.manual import TutorLabels
from praxeme.experiments.lessons.recording import RecordedAction
from praxeme.lexicon import Sense

_CONDITION_SOURCES = {
    "world": "found in the world",
    "motor": "set by the sense",
    "felt": "aimed for",
}


def serialize_command(result: ExecutedCommand) -> JsonObject:
    """Return the clip of a command and its explanation. All values are those that were executed."""
    episode = result.action.episode
    constrained_features = {name for choice in result.choices for name in choice.sense.when}
    return {
        "command": result.text,
        "label": result.label,
        "accepted": result.accepted,
        "clip": serialize_action(result.action),
        "reasons": [_serialize_choice(choice, result.action) for choice in result.choices],
        "open": {
            name: [episode.features[name]]
            for name in PARAMETERS
            if name not in constrained_features
            and NONE not in (getattr(episode.action, name), episode.features[name])
        },
        "deviations": explain_deviations(result.action),
    }


def serialize_table(state: TableState) -> JsonObject:
    """Return a still clip of the table, its token, and example sentences."""
    clip = serialize_animation(state.animation) | {"table": _describe_table(state.table)}
    return {"token": state.token, "clip": clip, "examples": state.examples}


def serialize_sentence(result: ExecutedSentence) -> JsonObject:
    """Return the learner's reply, its reading of the sentence, and the table afterwards."""
    turn, reading = result.turn, result.turn.reply.reading
    overrides = {"caption": "", "table": _describe_table(turn.table)}
    return {
        "command": turn.text,
        "reply": turn.response,
        "accepted": turn.accepted,
        "clip": result.action and serialize_action(result.action) | overrides,
        "deviations": explain_deviations(result.action) if result.action else [],
        "parse": reading and serialize_reading(reading),
        "roles": [
            {"role": role, "word": word, "meaning": result.glosses.get(word, "")}
            for role, word in (reading.sentence.roles if reading else {}).items()
        ],
        "table": serialize_table(result.state),
    }


def serialize_manual_action(
    action: RecordedAction, lesson_words: Words, labels: Sequence[TutorLabels]
) -> JsonObject:
    """Return the clip of a manual action, and its name in the lesson and in each language."""
    return {
        "clip": serialize_action(action),
        "deviations": explain_deviations(action),
        "words": lesson_words,
        "tutors": [_serialize_labels(tutor_labels) for tutor_labels in labels],
    }


def _serialize_labels(labels: TutorLabels) -> JsonObject:
    tutor = labels.tutor
    utterances = [
        {
            "text": tutor.say(words),
            "roman": roman if (roman := tutor.romanise(words)) != tutor.say(words) else "",
            "gloss": " · ".join(filter(None, (tutor.get_gloss(*item) for item in words.items()))),
        }
        for words in labels.utterances
    ]
    return {"code": tutor.code, "name": tutor.name, "utterances": utterances}


def _serialize_choice(choice: SenseChoice, action: RecordedAction) -> JsonObject:
    features, definitions = action.episode.features, action.domain.features
    sense = serialize_sense(choice.sense)
    return {
        "word": choice.sense.word,
        "sense": sense,
        "checks": [
            {"name": name, "allowed": allowed, "value": features[name]}
            | {"met": features[name] in allowed}
            | {"source": _CONDITION_SOURCES[definitions[name].kind]}
            for name, allowed in sense["when"].items()
        ],
        "alternatives": [
            serialize_sense(other) | {"reason": _explain_rejection(other, action)}
            for other in choice.alternatives
        ],
    }


def _explain_rejection(sense: Sense, action: RecordedAction) -> str:
    conditions = serialize_sense(sense)["when"]
    for name in action.domain.get_feature_names("world"):
        if (value := action.episode.features[name]) not in conditions.get(name, [value]):
            return f"It needs {name} {' or '.join(conditions[name])}, and here that is {value}."
    return "The best actions on this object fit it less well."


def _describe_table(table: Tabletop) -> str:
    return ", ".join(f"{thing.colour} {thing.kind}" for thing in table)
