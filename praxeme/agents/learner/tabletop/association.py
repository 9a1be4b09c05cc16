"""Cross-situational association of words with features of their situations.

A word is associated with a feature if that feature takes only a few values when the word occurs.
The most informative associations are accepted first, and they explain away the others. So Spanish
"la", which occurs with balls and bottles, is explained by "pelota" and "botella".
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

MIXED = object()
"""A feature value that is evidence neither for nor against an association."""

_MIN_COVERAGE = 0.7
"""The fraction of a word's occurrences that its values must cover. The rest may be noise."""
_MIN_LIFT, _MIN_RELATIVE_RATE = 0.5, 0.25
_MIN_INFORMATION = 0.55
# Costs in nats: of each uncovered occurrence, and of the association and each of its values.
_EXCEPTION_COST, _PARAMETER_COST = 1.5, 3.0


@dataclass(frozen=True)
class WordContext:
    """The words of an utterance, and the feature values of its situation."""

    words: frozenset[str]
    features: Mapping[str, Hashable]


@dataclass(frozen=True)
class Association:
    """A word, and the values that a feature takes when it occurs.

    Attributes:
        information: The surprisal of `values`, in nats.
        evidence: The total information of the covered occurrences, minus costs.
        occurrences: The indices of the contexts that contain the word.
    """

    word: str
    feature: str
    values: frozenset[Hashable]
    information: float
    evidence: float
    occurrences: tuple[int, ...]


def select_associations(
    contexts: Sequence[WordContext],
    feature_groups: Mapping[str, str],
    min_unexplained_fractions: Mapping[str, float],
    excluded_words: Collection[str] = (),
) -> dict[str, Association]:
    """Return the accepted association of each word that has one.

    Args:
        contexts: The training data.
        feature_groups: The group of each feature. Associations in a group explain each other away.
        min_unexplained_fractions: For each group, the fraction of a word's occurrences that must
            be free of every word that was accepted earlier.
        excluded_words: Words that already have a meaning.
    """
    explained: dict[str, set[int]] = defaultdict(set)
    accepted: dict[str, Association] = {}

    def get_priority(candidate: Association) -> tuple[float, int, int, int, str]:
        occurrences, word = candidate.occurrences, candidate.word
        isolated_count = sum(len(contexts[index].words) == 1 for index in occurrences)
        return round(candidate.information, 6), isolated_count, len(occurrences), len(word), word

    candidates = sorted(list_associations(contexts, feature_groups), key=lambda c: c.evidence)
    best = {(c.word, feature_groups[c.feature]): c for c in candidates}
    for candidate in sorted(best.values(), key=get_priority, reverse=True):
        word, feature, occurrences = candidate.word, candidate.feature, candidate.occurrences
        group = feature_groups[feature]
        # With two shapes in a situation, a word for one does not explain a word for the other.
        informative = {i for i in occurrences if contexts[i].features.get(feature) is not MIXED}
        min_count = max(2, min_unexplained_fractions[group] * len(informative))
        # Words that always co-occur, such as "se vuelcan", form one expression.
        is_bound = any(occurrences == other.occurrences for other in accepted.values())
        is_new = word not in accepted and word not in excluded_words
        if is_new and not is_bound and len(informative - explained[group]) >= min_count:
            accepted[word] = candidate
            explained[group].update(occurrences)
    return accepted


def list_associations(
    contexts: Sequence[WordContext], features: Collection[str]
) -> Iterator[Association]:
    """Yield every association of a word with one of `features` that is unlikely to be chance."""
    occurrences: dict[str, list[int]] = defaultdict(list)
    for index, context in enumerate(contexts):
        for word in sorted(context.words):
            occurrences[word].append(index)
    for feature in features:
        column = [context.features.get(feature) for context in contexts]
        background = Counter(value for value in column if value not in (None, MIXED))
        for word, indices in occurrences.items():
            counts = Counter(column[index] for index in indices if column[index] is not MIXED)
            values = _select_values(counts, background)
            covered_count = sum(counts[value] for value in values)
            if covered_count and covered_count >= _MIN_COVERAGE * counts.total():
                information = log(background.total() / sum(background[v] for v in values))
                cost = _EXCEPTION_COST * (counts.total() - covered_count)
                evidence = covered_count * information - cost - _PARAMETER_COST * (1 + len(values))
                if information >= _MIN_INFORMATION and evidence > 0:
                    yield Association(word, feature, values, information, evidence, tuple(indices))


def _select_values(counts: Counter[Hashable], background: Counter[Hashable]) -> frozenset[Hashable]:
    """Return the values at which a word is not much rarer than overall or at its modal value."""
    rates = {value: counts[value] / count for value, count in background.items()}
    mode = max(rates, key=counts.__getitem__, default=None)
    overall_rate = counts.total() / max(background.total(), 1)
    min_rate = max(_MIN_LIFT * overall_rate, _MIN_RELATIVE_RATE * rates.get(mode, 0))
    return frozenset(value for value, rate in rates.items() if rate > min_rate)
