"""Coverage statistics of a verb tutor: unused senses, overlapping words and unlabelled episodes.

The field names of the result classes are the JSON keys of `praxeme languages check`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from praxeme.agents.tutor import LanguageTutor, Tutor
from praxeme.agents.tutor.protocol import check_distribution
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import NONE, VERB, FeatureStructure
from praxeme.language.satisfiability import FeatureCondition

_MAX_GAP_FEATURE_COUNT = 3

SlotWord = tuple[str, str]
"""A slot and a form."""


@dataclass(frozen=True)
class SenseUsage:
    """The number of episodes that a sense matches, and how many of those achieved their aim."""

    form: str
    slot: str
    when: FeatureCondition
    matched: int
    achieved: int


@dataclass(frozen=True)
class WordOverlap:
    """Two words of one slot that are true of some of the same episodes.

    Attributes:
        episodes: The number of such episodes.
        shares: That number as a fraction of each word's episodes.
    """

    slot: str
    forms: tuple[str, str]
    episodes: int
    shares: tuple[float, float]


@dataclass(frozen=True)
class CoverageGap:
    """The unlabelled episodes of one schema.

    Attributes:
        episodes: Their number.
        share: That number as a fraction of the schema's episodes.
        common: A condition that they all satisfy and that excludes many labelled episodes.
    """

    schema: str
    episodes: int
    share: float
    common: FeatureCondition


@dataclass(frozen=True)
class TutorSurvey:
    """How a tutor's words cover a sample of episodes.

    Attributes:
        episodes: The size of the sample.
        unnamed: The fraction of episodes that get no label.
        unsaid: Words and inflections that were true of some episode but occur in no label, because
            no verb or inflection combined with them, or a fuller inflection was also true.
    """

    episodes: int
    unnamed: float
    uses: list[SenseUsage]
    overlaps: list[WordOverlap]
    gaps: list[CoverageGap]
    unsaid: list[str]


def survey_tutor(tutor: Tutor, episodes: Sequence[Episode]) -> TutorSurvey:
    """Compute the coverage statistics of `tutor` on `episodes`, which must not be empty."""
    word_sets = [_collect_label_words(tutor, episode.features) for episode in episodes]
    sense_usages = list(_count_sense_usage(tutor, episodes, word_sets))
    used_words = set().union(*word_sets)
    unused_forms = [
        usage.form
        for usage in sense_usages
        if usage.matched and (usage.slot, usage.form) not in used_words
    ]
    unused_forms += _find_unused_inflections(tutor, episodes)
    return TutorSurvey(
        episodes=len(episodes),
        unnamed=sum(not words for words in word_sets) / len(episodes),
        uses=sense_usages,
        overlaps=_find_overlaps(word_sets),
        gaps=sorted(_find_gaps(episodes, word_sets), key=lambda gap: -gap.episodes),
        unsaid=list(dict.fromkeys(unused_forms)),
    )


def _collect_label_words(tutor: Tutor, features: FeatureStructure) -> set[SlotWord]:
    """Return the words of every possible label, checking the contract of `Tutor.utterances`."""
    labels = [words for words, _ in check_distribution(tutor, features)]
    if any(VERB not in words for words in labels):
        raise InputError(
            f"The tutor {tutor.code!r} gives a label without a verb for {dict(features)}. "
            "Return no utterances instead."
        )
    label_words = {word for words in labels for word in words.items()}
    for slot, form in label_words:
        if form not in tutor.vocabulary.get(slot, ()):
            raise InputError(
                f"The tutor {tutor.code!r} returned the {slot} {form!r} for {dict(features)}. "
                "Add it to `vocabulary`."
            )
    return label_words


def _count_sense_usage(
    tutor: Tutor, episodes: Sequence[Episode], word_sets: list[set[SlotWord]]
) -> Iterator[SenseUsage]:
    if isinstance(tutor, LanguageTutor):
        senses = [(sense.slot, sense.form, sense.when) for sense in tutor.language.label_senses]
        matches = [tutor.find_true_senses(episode.features) for episode in episodes]
    else:
        senses = [(slot, form, {}) for slot, forms in tutor.vocabulary.items() for form in forms]
        matches = [[i for i, s in enumerate(senses) if s[:2] in words] for words in word_sets]
    matched_counts: Counter[int] = Counter()
    achieved_counts: Counter[int] = Counter()
    for indices, episode in zip(matches, episodes, strict=True):
        matched_counts.update(indices)
        achieved_counts.update(indices if episode.achieved else ())
    for index, (slot, form, when) in enumerate(senses):
        yield SenseUsage(form, slot, when, matched_counts[index], achieved_counts[index])


def _find_unused_inflections(tutor: Tutor, episodes: Sequence[Episode]) -> Iterator[str]:
    if not (tutor.language and (inflections := tutor.language.inflections)):
        return
    fused_slots = {slot for inflection in inflections for slot in inflection.words}
    used_inflections = {
        frozenset(word for word in words.items() if word[0] in fused_slots)
        for episode in episodes
        for words, _ in tutor.utterances(episode.features)
    }
    for inflection in inflections:
        if frozenset(inflection.words.items()) not in used_inflections and any(
            tutor.is_true(inflection.words, episode.features) for episode in episodes
        ):
            yield inflection.form


def _find_overlaps(word_sets: list[set[SlotWord]]) -> list[WordOverlap]:
    word_counts = Counter(word for words in word_sets for word in words)
    pair_counts: Counter[tuple[SlotWord, SlotWord]] = Counter()
    for words, count in Counter(tuple(sorted(words)) for words in word_sets).items():
        pair_counts.update({(a, b): count for a, b in combinations(words, 2) if a[0] == b[0]})
    return [
        WordOverlap(a[0], (a[1], b[1]), count, (count / word_counts[a], count / word_counts[b]))
        for (a, b), count in pair_counts.most_common()
    ]


def _find_gaps(
    episodes: Sequence[Episode], word_sets: list[set[SlotWord]]
) -> Iterator[CoverageGap]:
    labelled: dict[str, list[FeatureStructure]] = defaultdict(list)
    unlabelled: dict[str, list[FeatureStructure]] = defaultdict(list)
    for episode, words in zip(episodes, word_sets, strict=True):
        (labelled if words else unlabelled)[episode.features["schema"]].append(episode.features)
    for schema, gap in unlabelled.items():
        fraction = len(gap) / (len(gap) + len(labelled[schema]))
        yield CoverageGap(schema, len(gap), fraction, _find_condition(gap, labelled[schema]))


def _find_condition(
    positives: list[FeatureStructure], negatives: list[FeatureStructure]
) -> FeatureCondition:
    """Greedily build a condition that all `positives` and few `negatives` satisfy."""
    values = {
        name: tuple(sorted({features.get(name, NONE) for features in positives}))
        for name in positives[0]
    }
    condition: dict[str, tuple[str, ...]] = {}
    while negatives and len(condition) < _MAX_GAP_FEATURE_COUNT:
        name = min(values, key=lambda n: sum(features[n] in values[n] for features in negatives))
        remaining = [features for features in negatives if features[name] in values[name]]
        if len(remaining) == len(negatives):
            break
        condition[name], negatives = values[name], remaining
    return condition
