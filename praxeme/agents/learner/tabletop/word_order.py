"""The markers and role orders that are consistent across the tagged training sentences.

Small fragments recombine freely, so they alone would omit "near" or let "two" follow "red". A
reading that violates one of these regularities is rejected.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, pairwise

from praxeme.agents.learner.tabletop.meanings import (
    TaggedSentence,
    find_head_role,
)
from praxeme.agents.learner.tabletop.words import WordTable

Frame = tuple[str, str]
"""A sentence type and its head role."""
TypedRole = tuple[str, str]
"""A sentence type, or "" for any type, and a role."""
Gap = tuple[str, str, tuple[str, ...]]
"""Two adjacent roles, with "" for a sentence boundary, and the function words between them."""

_MIN_CONSISTENCY, _MIN_COUNT = 0.97, 8
_MAX_BACKGROUND_RATE = 0.25
"""A role's marker occurs in at most this fraction of the sentences without the role."""


def get_frame(sentence_type: str, roles: Collection[str]) -> Frame:
    """Return the frame of a sentence with `roles`."""
    return sentence_type, find_head_role(roles)


def list_gaps(sentence: TaggedSentence) -> list[Gap]:
    """Return the gap before each role of `sentence`, and the one after the last."""
    indices = [-1, *(index for index, tag in enumerate(sentence.tags) if tag), len(sentence.tags)]
    tags = (*sentence.tags, "")
    return [(tags[a], tags[b], sentence.words[a + 1 : b]) for a, b in pairwise(indices)]


class WordOrderModel:
    """The required markers and the fixed role orders of the training sentences."""

    def __init__(self, sentences: Sequence[TaggedSentence], word_table: WordTable) -> None:
        self._entries = word_table.entries
        self._required_markers = self._find_required_markers(sentences)
        self._bound_markers = self._find_bound_markers(sentences)
        counts = Counter(order for s in sentences for order in _list_orders(s.type, s.roles))
        self._forbidden_orders = {
            (name, second, first)
            for (name, first, second), count in counts.items()
            if count >= max(_MIN_CONSISTENCY * (count + counts[name, second, first]), _MIN_COUNT)
        }

    def has_valid_markers(self, sentence: TaggedSentence) -> bool:
        """Return whether each role has its markers, and each bound marker has its role."""
        markers = self._list_markers(sentence)
        required = self._get_required_markers(_list_typed_roles(sentence))
        return markers & self._bound_markers <= required <= markers

    def get_bound_markers(self, role: str) -> set[str]:
        """Return the bound markers that `role` requires in sentences of every type."""
        return self._get_required_markers([("", role)]) & self._bound_markers

    def is_valid_order(self, sentence_type: str, roles: Iterable[str]) -> bool:
        """Return whether no two `roles` are in the reverse of their fixed order."""
        return self._forbidden_orders.isdisjoint(_list_orders(sentence_type, list(roles)))

    def _find_required_markers(
        self, sentences: Sequence[TaggedSentence]
    ) -> dict[TypedRole, set[str]]:
        cases = [(_list_typed_roles(s), self._list_markers(s)) for s in sentences]
        role_counts = Counter(role for roles, _ in cases for role in roles)
        marker_counts = Counter(marker for _, markers in cases for marker in markers)
        pair_counts = Counter((r, m) for roles, markers in cases for r in roles for m in markers)
        required = defaultdict(set)
        for (role, marker), count in pair_counts.items():
            max_background_count = _MAX_BACKGROUND_RATE * (len(cases) - role_counts[role])
            is_specific = marker_counts[marker] - count <= max_background_count
            if is_specific and count >= max(_MIN_CONSISTENCY * role_counts[role], _MIN_COUNT):
                required[role].add(marker)
        return required

    def _find_bound_markers(self, sentences: Sequence[TaggedSentence]) -> set[str]:
        """Return the markers that nearly always occur with a role that requires them."""
        counts: Counter[str] = Counter()
        required_counts: Counter[str] = Counter()
        for sentence in sentences:
            markers = self._list_markers(sentence)
            counts.update(markers)
            required_counts.update(
                markers & self._get_required_markers(_list_typed_roles(sentence))
            )
        return {m for m, count in required_counts.items() if count >= _MIN_CONSISTENCY * counts[m]}

    def _get_required_markers(self, roles: Iterable[TypedRole]) -> set[str]:
        return {marker for role in roles for marker in self._required_markers.get(role, ())}

    def _list_markers(self, sentence: TaggedSentence) -> set[str]:
        """Return the function words of `sentence`, and the timing of its verb."""
        return {
            f"<{self._entries[word].timing}>" if word in self._entries else word
            for word in sentence.words
            if word not in self._entries or self._entries[word].timing
        }


def _list_typed_roles(sentence: TaggedSentence) -> list[TypedRole]:
    return [(name, role) for name in (sentence.type, "") for role in sentence.roles]


def _list_orders(sentence_type: str, roles: Collection[str]) -> list[tuple[str, str, str]]:
    return [(name, *pair) for name in (sentence_type, "") for pair in combinations(roles, 2)]
