"""Finding the class of each word, from the features that it is associated with."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from praxeme.agents.learner.tabletop.association import (
    MIXED,
    Association,
    WordContext,
    list_associations,
    select_associations,
)
from praxeme.agents.learner.tabletop.lessons import PerceivedLesson
from praxeme.agents.learner.tabletop.words import (
    HUE,
    OUTCOME,
    QUANTITY,
    SHAPE,
    LearnedWord,
    QuantityAxis,
    Timing,
    WordTable,
)
from praxeme.core.features import VERB, list_feature_names
from praxeme.quantifiers.data import QuantifierVocabulary
from praxeme.quantifiers.usage import UsageTable

_ACTION_FEATURES = (*list_feature_names("motor"), "direction", "supported")
_FEATURE_GROUPS = {SHAPE: SHAPE, HUE: HUE, OUTCOME: OUTCOME} | dict.fromkeys(
    _ACTION_FEATURES, "action"
)
# A manner word mostly occurs with a verb, which partly explains it.
_MIN_UNEXPLAINED = {SHAPE: 0.5, HUE: 0.5, "action": 0.03, OUTCOME: 0.5, QUANTITY: 0.7}
_CLASS_SIZE_WEIGHT = 0.01
_MIN_SOLE_VERB_FRACTION = 0.1
"""A verb is the only action word in at least this fraction of its sentences."""
_MAX_SHARED_VERB_FRACTION = 0.2
"""A verb occurs with another verb in at most this fraction of its sentences."""
_MIN_GOAL_MARKER_FRACTION = 0.9
"""An action word marks a goal if at least this fraction of its sentences have a landmark."""


class QuantifiedSentence(NamedTuple):
    """A sentence whose word `noun` refers to `part` of `total` objects."""

    words: Sequence[str]
    noun: str
    part: int
    total: int


def build_word_table(
    lessons: Sequence[PerceivedLesson], kind_by_shape: dict[str, str]
) -> WordTable:
    """Return the table of the words for shapes, hues, outcomes and actions."""
    spoken = [lesson for lesson in lessons if lesson.words and not lesson.answer]
    contexts = [
        WordContext(frozenset(x.words), _extract_features(x, kind_by_shape)) for x in spoken
    ]
    # A goal marker such as "to" is associated with long strokes, but always has a landmark.
    has_landmark = np.array([not lesson.pointed.issubset(lesson.handled) for lesson in spoken])
    associations = {
        word: found
        for word, found in select_associations(contexts, _FEATURE_GROUPS, _MIN_UNEXPLAINED).items()
        if found.feature not in _ACTION_FEATURES
        or has_landmark[list(found.occurrences)].mean() < _MIN_GOAL_MARKER_FRACTION
    }
    associations |= _find_landmark_nouns(spoken, contexts, associations)
    entries = {
        word: LearnedWord(word_class=found.feature, values=tuple(sorted(map(str, found.values))))
        for word, found in associations.items()
        if found.feature not in _ACTION_FEATURES
    }
    action_words = associations.keys() - entries.keys()
    sentences = [x for x in spoken if x.handled and not entries.keys().isdisjoint(x.words)]
    verbs = _find_verbs(sentences, action_words, entries)
    entries |= _classify_modifiers(contexts, action_words - verbs)
    entries |= _classify_verb_forms(sentences, verbs)
    words = tuple(sorted({word for lesson in lessons for word in lesson.words}))
    return WordTable(
        words=words, entries=dict(sorted(entries.items())), kind_by_shape=kind_by_shape
    )


def add_quantifiers(table: WordTable, sentences: Sequence[QuantifiedSentence]) -> WordTable:
    """Return `table` with its quantifiers and their usage, and with plural nouns marked."""
    # A unique object needs no quantifier, so a word that occurs with one is not a quantifier.
    contexts = [
        WordContext(
            frozenset(words), {"count": part, "proportion": part / total} if total > 1 else {}
        )
        for words, _, part, total in sentences
    ]
    axes = get_args(QuantityAxis)
    quantifiers = select_associations(
        contexts, dict.fromkeys(axes, QUANTITY), _MIN_UNEXPLAINED, table.entries
    )
    scales = {
        axis: (forms, _fit_usage(forms, [s for s in sentences if s.total > 1]))
        for axis in axes
        if (forms := tuple(word for word, found in quantifiers.items() if found.feature == axis))
    }
    plural_votes: defaultdict[str, int] = defaultdict(int)
    for sentence in sentences:
        if quantifiers.keys().isdisjoint(sentence.words):
            plural_votes[sentence.noun] += 1 if sentence.total > 1 else -1
    entries = {
        word: entry.model_copy(update={"is_plural": plural_votes[word] > 0})
        for word, entry in table.entries.items()
    }
    entries |= {word: LearnedWord(word_class=QUANTITY) for word in quantifiers}
    return table.model_copy(update={"entries": entries, "scales": scales})


def _find_landmark_nouns(
    lessons: Sequence[PerceivedLesson],
    contexts: Sequence[WordContext],
    associations: Mapping[str, Association],
) -> dict[str, Association]:
    """Return the nouns that occur only for landmarks, such as genitives.

    They occur with pointing at two shapes, and name the one that no known word accounts for.
    """
    shapes = {word: found.values for word, found in associations.items() if found.feature == SHAPE}
    # The other contexts contribute only the background frequency of each shape.
    residual = [WordContext(frozenset(), context.features) for context in contexts]
    for lesson in lessons:
        if len(pointed := {lesson.scene[index].shape for index in lesson.pointed}) > 1:
            unnamed = pointed.difference(*(shapes.get(word, ()) for word in lesson.words))
            features = {SHAPE: unnamed.pop()} if len(unnamed) == 1 else {}
            residual.append(WordContext(frozenset(lesson.words).difference(associations), features))
    candidates = select_associations(residual, {SHAPE: SHAPE}, _MIN_UNEXPLAINED)
    return {word: found for word, found in candidates.items() if len(found.values) == 1}


def _extract_features(
    lesson: PerceivedLesson, kind_by_shape: Mapping[str, str]
) -> dict[str, Hashable]:
    if lesson.is_exploration:
        episode_features = lesson.episodes[0].features
        shape_by_kind = {kind: shape for shape, kind in kind_by_shape.items()}
        return {
            SHAPE: shape_by_kind.get(episode_features["object"]),
            OUTCOME: episode_features[OUTCOME],
        }
    objects = [lesson.scene[index] for index in lesson.pointed]
    # Outcomes are the topic of exploration only, so every other lesson has a neutral value.
    values = {SHAPE: {x.shape for x in objects}, HUE: {x.hue for x in objects}, OUTCOME: {"any"}}
    for name in _ACTION_FEATURES if lesson.episodes else ():
        values[name] = {episode.features[name] for episode in lesson.episodes}
    features: dict[str, Hashable] = {
        name: min(found) if len(found) == 1 else MIXED for name, found in values.items()
    }
    # Without a landmark, handled objects of several hues are evidence against any hue word.
    if len(values[HUE]) > 1 and lesson.pointed.issubset(lesson.handled):
        features[HUE] = None
    return features


def _find_verbs(
    lessons: Sequence[PerceivedLesson], action_words: set[str], excluded_words: Collection[str]
) -> set[str]:
    """Return the action words that occur without another, and rare words that replace them."""
    counts = Counter(word for lesson in lessons for word in set(lesson.words))
    word_sets = [action_words.intersection(lesson.words) for lesson in lessons]
    sole_counts = Counter(word for words in word_sets if len(words) == 1 for word in words)
    verbs: set[str] = set()
    for word in sorted(sole_counts, key=lambda word: (-sole_counts[word] / counts[word], word)):
        # A modifier is the only action word beside a rare verb, but also occurs with other verbs.
        shared_count = sum(word in words and not verbs.isdisjoint(words) for words in word_sets)
        is_often_sole = sole_counts[word] >= _MIN_SOLE_VERB_FRACTION * counts[word]
        if is_often_sole and shared_count <= _MAX_SHARED_VERB_FRACTION * counts[word]:
            verbs.add(word)
    verbless_counts = Counter(
        word for lesson in lessons if verbs.isdisjoint(lesson.words) for word in set(lesson.words)
    )
    rare_verbs = {word for word, count in verbless_counts.items() if count == counts[word] > 1}
    verbs |= rare_verbs.difference(action_words, excluded_words)
    # In a short course, a verb may happen to have a modifier in every sentence.
    for word in sorted(rare_verbs & action_words, key=lambda word: (-counts[word], word)):
        if all(verbs.isdisjoint(lesson.words) for lesson in lessons if word in lesson.words):
            verbs.add(word)
    return verbs


def _classify_verb_forms(
    lessons: Sequence[PerceivedLesson], verbs: set[str]
) -> dict[str, LearnedWord]:
    """Give each verb a timing, unless some verb occurs both before and after actions."""
    before = verbs & {word for x in lessons if not x.is_after_action for word in x.words}
    after = verbs & {word for x in lessons if x.is_after_action for word in x.words}

    def get_timing(verb: str) -> Timing:
        return "" if before & after else "after" if verb in after else "before"

    return {verb: LearnedWord(word_class=VERB, timing=get_timing(verb)) for verb in verbs}


def _classify_modifiers(contexts: Sequence[WordContext], words: set[str]) -> dict[str, LearnedWord]:
    """Give each of `words` the class of the action feature about which it is most informative."""
    features = [name for name in _ACTION_FEATURES if name != "schema"]
    candidates = [found for found in list_associations(contexts, features) if found.word in words]
    # "Up" predicts `supported` as well as `direction`, so the larger class breaks the tie.
    class_sizes = Counter(found.feature for found in candidates)
    candidates.sort(key=lambda c: c.information + _CLASS_SIZE_WEIGHT * class_sizes[c.feature])
    return {found.word: LearnedWord(word_class=found.feature) for found in candidates}


def _fit_usage(forms: tuple[str, ...], sentences: Sequence[QuantifiedSentence]) -> UsageTable:
    answers = [
        next((forms.index(word) for word in sentence.words if word in forms), len(forms))
        for sentence in sentences
    ]
    *_, parts, totals = zip(*sentences, strict=True)
    vocabulary = QuantifierVocabulary(nouns={"": ()}, colours={"": ()}, quantifiers=forms)
    return UsageTable.fit(vocabulary, np.array(parts), np.array(totals), np.array(answers))
