"""Sentence generation, from the co-occurrence counts of the tagged training sentences.

A sentence is a chain of roles in which each link was observed, with observed function words in
each gap. Agreement needs no rule: two choices are penalised if they were expected to co-occur but
never did. Nouns pool their counts by agreement class, so that an unseen pair still agrees.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise, permutations, product
from math import log, log1p

from praxeme.agents.learner.tabletop.meanings import SentenceType, TaggedSentence
from praxeme.agents.learner.tabletop.word_order import WordOrderModel, get_frame, list_gaps
from praxeme.agents.learner.tabletop.words import HUE, OUTCOME, QUANTITY, SHAPE, WordTable

Choice = tuple[str, str]
"""A slot, which is a role or a link between two roles, and the text that fills it."""

_BEAM_WIDTH = 24
_ADJACENCY_WEIGHT = 3
"""The multiplier of a conflict between neighbouring choices."""
_SMOOTHING = 0.05
_MIN_EXPECTED_FRACTION, _MIN_EXPECTED_COUNT = 0.12, 4
"""Two nouns differ in class if one lacks function words that it was expected to have this often."""


class SentenceGenerator:
    """Generates sentences by beam search over words and function words."""

    def __init__(
        self, sentences: Sequence[TaggedSentence], word_order: WordOrderModel, table: WordTable
    ) -> None:
        self._word_order, self._entries = word_order, table.entries
        self._agreement_classes = _find_agreement_classes(sentences, table)
        self._link_counts: dict[Choice, Counter[str]] = defaultdict(Counter)
        self._filler_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._pair_counts: Counter[tuple[Choice | str, Choice | str]] = Counter()
        for sentence in sentences:
            order = tuple(sentence.roles)
            is_plural = table.entries[sentence.roles[SHAPE]].is_plural
            context = _build_context(sentence.type, order, is_plural)
            self._link_counts[context[0]].update(_list_links(order))
            choices = [*context, *_list_choices(sentence)]
            for slot, text in choices:
                self._filler_counts[slot][text] += 1
            for a, b in permutations(self._list_features(*choices), 2):
                self._pair_counts.update([(a, b), (a, b[0]), (a[0], b[0])])

    def generate_sentence(
        self, sentence_type: SentenceType, options: Mapping[str, Sequence[str]]
    ) -> TaggedSentence | None:
        """Return a sentence with one of `options` in each role, or None if no links join them."""
        context = _build_context(sentence_type, options, is_plural=False)
        links = self._link_counts[context[0]]
        orders = [
            order
            for order in _iterate_role_orders((), options, links)
            if self._word_order.is_valid_order(sentence_type, order)
        ]
        if not orders or not all(options.values()):
            return None
        order = max(orders, key=lambda roles: min(links[x] for x in _list_links(roles, links)))
        pairs = zip(_list_links(order, links), (*order, ""), strict=True)
        beam = [(0.0, context)]
        for slot in filter(None, (slot for pair in pairs for slot in pair)):
            candidates = options.get(slot) or list(self._filler_counts[slot])
            attested = [text for text in candidates if text in self._filler_counts[slot]]
            extended = [
                (score + self._score_choice((slot, text), previous), [*previous, (slot, text)])
                for score, previous in beam
                for text in attested or candidates
            ]
            beam = sorted(extended, reverse=True)[:_BEAM_WIDTH]
        if not beam:
            return None
        tagged = [
            (word, slot if slot in options else "")
            for slot, text in beam[0][1][len(context) :]
            for word in text.split()
        ]
        words, tags = zip(*tagged, strict=True)
        return TaggedSentence(type=sentence_type, words=words, tags=tags)

    def _list_features(self, *choices: Choice) -> list[Choice]:
        """Return `choices` with each noun replaced by its agreement class and by its number."""
        classes = self._agreement_classes
        return [(slot, classes.get(text, text)) for slot, text in choices] + [
            (f"number of {slot}", str(self._entries[text].is_plural))
            for slot, text in choices
            if text in classes
        ]

    def _score_choice(self, choice: Choice, previous: Sequence[Choice]) -> float:
        fillers, counts = self._filler_counts[choice[0]], self._pair_counts
        score = log((fillers[choice[1]] + _SMOOTHING) / (fillers.total() + _SMOOTHING))
        for distance, earlier in enumerate(reversed(previous), 1):
            weight = _ADJACENCY_WEIGHT if distance <= 2 else 1
            for a, b in product(self._list_features(choice), self._list_features(earlier)):
                if not counts[a, b]:
                    expected = counts[a, b[0]] * counts[b, a[0]] / max(counts[a[0], b[0]], 1)
                    score -= log1p(expected / _SMOOTHING) * weight * min(expected, 1)
        return score


def _find_agreement_classes(
    sentences: Sequence[TaggedSentence], table: WordTable
) -> dict[str, str]:
    """Map each noun to the first noun that has the same number and the same function words."""
    # A kind occurs only with its own outcome, whose function words are unrelated to agreement.
    sentences = [sentence for sentence in sentences if OUTCOME not in sentence.tags]
    noun_counts = Counter(sentence.roles[SHAPE] for sentence in sentences)
    fillers: dict[str, Counter[Choice]] = defaultdict(Counter)
    for sentence in sentences:
        choices = (c for c in _list_choices(sentence) if c[1] and c[0] not in sentence.roles)
        fillers[sentence.roles[SHAPE]].update(choices)

    def lacks_fillers(noun: str, other: str) -> bool:
        max_count = max((n for f, n in fillers[other].items() if not fillers[noun][f]), default=0)
        expected = max_count * noun_counts[noun] / noun_counts[other]
        return expected > max(_MIN_EXPECTED_FRACTION * noun_counts[noun], _MIN_EXPECTED_COUNT)

    def is_same_class(a: str, b: str) -> bool:
        is_same_number = table.entries[a].is_plural == table.entries[b].is_plural
        return is_same_number and not lacks_fillers(a, b) and not lacks_fillers(b, a)

    return {a: next(b for b in noun_counts if is_same_class(a, b)) for a in noun_counts}


def _build_context(sentence_type: str, roles: Collection[str], is_plural: bool) -> list[Choice]:
    """Return the features that affect the choice of forms but are not words."""
    number = [] if QUANTITY in roles else [(QUANTITY, "<plural>" if is_plural else "<singular>")]
    return [("frame", " ".join(get_frame(sentence_type, roles))), *number]


def _iterate_role_orders(
    prefix: tuple[str, ...], roles: Collection[str], links: Collection[str]
) -> Iterator[tuple[str, ...]]:
    """Yield the orders of `roles` that start with `prefix` and use only `links`."""
    if len(prefix) == len(roles) and _list_links(prefix, links)[-1] in links:
        yield prefix
    for role in roles:
        if role not in prefix and _list_links((*prefix, role), links)[-2] in links:
            yield from _iterate_role_orders((*prefix, role), roles, links)


def _list_links(order: Sequence[str], observed: Collection[str] = ()) -> list[str]:
    """Return the links of `order`. One that is not `observed` backs off from a hue to its shape."""
    links = [f"{left} {right}" for left, right in pairwise(("", *order, ""))]
    return [
        link.replace(f".{HUE}", f".{SHAPE}") if observed and link not in observed else link
        for link in links
    ]


def _list_choices(sentence: TaggedSentence) -> list[Choice]:
    gaps = [(f"{left} {right}", " ".join(words)) for left, right, words in list_gaps(sentence)]
    return [*sentence.roles.items(), *gaps]
