"""Executing an action whose parameters are set manually, and labelling it in every language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from praxeme.agents.tutor import Tutor, load_tutor
from praxeme.core.actions import create_action
from praxeme.core.domain import BASIC
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import FeatureStructure, Words
from praxeme.core.sampling import sample_matching_thing
from praxeme.experiments.lessons.recording import RecordedAction, record_action
from praxeme.experiments.verbs.episodes import create_stream_generator
from praxeme.language.loader import BUILT_IN_LANGUAGES

_OBJECT_ATTRIBUTES = ("size", "weight")
_MAX_LABEL_COUNT = 3


@dataclass(frozen=True)
class TutorLabels:
    """A tutor's most probable utterances for one episode, best first."""

    tutor: Tutor
    utterances: Sequence[Words]


@cache
def list_controls() -> dict[str, dict[str, dict[str, tuple[str, ...]]]]:
    """Return the allowed values of each setting, keyed by schema, object kind and setting."""
    attributes = {name: BASIC.features[name].values for name in _OBJECT_ATTRIBUTES}
    return {
        schema: {
            kind: (attributes if BASIC.kinds[kind].mobility == "movable" else {})
            | {name: choices[name] for name in BASIC.features if name in choices}
            for kind, choices in BASIC.get_affordances(schema).items()
        }
        for schema in BASIC.schemas
    }


def execute_settings(settings: Mapping[str, str], seed: int) -> RecordedAction:
    """Simulate `settings`: a `schema`, an `object`, and a value for each of their controls."""
    controls = list_controls()
    schema = _get_setting(settings, "schema", tuple(controls))
    kind = _get_setting(settings, "object", tuple(controls[schema]))
    values = {
        n: _get_setting(settings, n, allowed) for n, allowed in controls[schema][kind].items()
    }
    world = {"object": kind} | {n: values.pop(n) for n in _OBJECT_ATTRIBUTES if n in values}
    thing = sample_matching_thing(world, create_stream_generator(seed, "survey"))
    return record_action(thing, create_action({"schema": schema, **values}))


def label_in_all_languages(features: FeatureStructure) -> list[TutorLabels]:
    """Return each built-in tutor's most probable utterances for `features`."""
    return [TutorLabels(tutor, _rank_utterances(tutor, features)) for tutor in _load_tutors()]


def _rank_utterances(tutor: Tutor, features: FeatureStructure) -> list[Words]:
    ranked = sorted(tutor.utterances(features), key=lambda utterance: -utterance[1])
    return [words for words, _ in ranked[:_MAX_LABEL_COUNT]]


def _get_setting(settings: Mapping[str, str], name: str, allowed: tuple[str, ...]) -> str:
    if (value := settings.get(name, "")) not in allowed:
        raise InputError(
            f"Invalid {name}={value!r} for this action. {format_suggestion(value, allowed)}"
        )
    return value


@cache
def _load_tutors() -> list[Tutor]:
    return [load_tutor(code) for code in BUILT_IN_LANGUAGES]
