"""Validation and conversion of the arguments that users pass to the verb learner."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from praxeme.core.domain import Domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import NONE, VERB, FeatureStructure, Words
from praxeme.core.text import make_word_key, normalize_unicode
from praxeme.core.things import Thing

ItemT = TypeVar("ItemT")
Vocabulary = Mapping[str, Collection[str]]
"""The observed forms in each slot."""

_MAX_FORM_TOKENS = 8


def convert_utterance(words: Words | str | None, vocabulary: Vocabulary) -> dict[str, str]:
    """Convert `words` to a form for each slot.

    A string is segmented into observed forms if they cover all of it, and is otherwise one verb.

    >>> vocabulary = {"verb": ["push", "pick up"], "direction": ["up", "left"]}
    >>> convert_utterance("Push left", vocabulary), convert_utterance("pick up", vocabulary)
    ({'verb': 'push', 'direction': 'left'}, {'verb': 'pick up'})
    >>> convert_utterance("let go", vocabulary)
    {'verb': 'let go'}
    """
    if isinstance(words, str):
        text = normalize_unicode(words)
        forms = {
            (slot, make_word_key(form)): form for slot in vocabulary for form in vocabulary[slot]
        }
        segments = _segment_tokens(text.split(), forms, tuple(vocabulary))
        return {VERB: text} if segments is None else segments
    words = {} if words is None else words
    if not isinstance(words, Mapping) or not all(
        isinstance(text, str) and text.strip() for item in words.items() for text in item
    ):
        raise InputError(
            f"Expected words to be a string, None or a mapping such as {{'verb': 'push'}}; "
            f"got {words!r}."
        )
    return dict(words)


def check_episode(episode: Episode) -> None:
    """Raise unless `episode` is an `Episode` whose feature values are strings without spaces."""
    if not isinstance(episode, Episode):
        raise InputError(
            f"Expected an Episode from explore() or perform(); got {type(episode).__name__}. "
            "To learn from features alone, use SenseLearner."
        )
    for name, value in episode.features.items():
        if not isinstance(value, str) or not value or " " in value:
            raise InputError(
                f"Expected the feature {name!r} to be a string without spaces; got {value!r}. "
                "For numeric features, use SenseLearner."
            )


def convert_sequence(items: Iterable[ItemT], name: str) -> list[ItemT]:
    """Convert the argument `name` to a list, rejecting a single item in place of a sequence."""
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"Expected {name} to be a list; got one {type(items).__name__}.")
    return list(items)


def check_features(
    records: Sequence[FeatureStructure], domain: Domain, observed: Mapping[str, Collection[str]]
) -> None:
    """Reject features and values that are neither in `domain` nor among those `observed`."""
    for name, value in sorted(set[tuple[str, str]]().union(*(r.items() for r in records)), key=str):
        if name not in domain.features and name not in observed:
            hint = format_suggestion(name, [*domain.features, *observed])
            raise InputError(f"The learner was not trained with the feature {name!r}. {hint}")
        # Plug-ins add schemas, and a feature outside the domain has no declared values.
        if name in domain.features and name != "schema":
            values = (*domain.features[name].values, *observed.get(name, ()))
            if value != NONE and value not in values:
                hint = format_suggestion(str(value), dict.fromkeys(values))
                raise InputError(f"Unknown value {value!r} of the feature {name!r}. {hint}")


def convert_world(world: Thing | FeatureStructure | str, domain: Domain) -> FeatureStructure:
    """Convert an object, or the name of its kind, to world features.

    Motor and measured features of `domain` are omitted, since they are unknown before an action.
    """
    if isinstance(world, str):
        world = Thing(world)
    if isinstance(world, Thing):
        return domain.describe_thing(world)
    if not isinstance(world, Mapping):
        raise InputError(f"Expected world to be a Thing or its features; got {world!r}.")
    names = domain.get_feature_names("world")
    if missing := [name for name in names if name not in world]:
        raise InputError(f"world lacks the features {', '.join(missing)}. Pass a Thing instead.")
    return {name: world[name] for name in world if name in names or name not in domain.features}


def _segment_tokens(
    tokens: Sequence[str], forms: Mapping[tuple[str, str], str], slots: Sequence[str]
) -> dict[str, str] | None:
    """Assign all `tokens` to distinct `slots`, longest form first, or return None."""
    if not tokens:
        return {}
    for length in range(min(len(tokens), _MAX_FORM_TOKENS), 0, -1):
        key = make_word_key(" ".join(tokens[:length]))
        for slot in (slot for slot in slots if (slot, key) in forms):
            remaining = _segment_tokens(tokens[length:], forms, [s for s in slots if s != slot])
            if remaining is not None:
                return {slot: forms[slot, key], **remaining}
    return None
