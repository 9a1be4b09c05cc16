"""The roles of a sentence's words, and their denotation in a perceived scene.

A role is a word class with a scope: none for the theme, `near.` for a landmark that identifies the
theme, and `goal.` for a destination. A hue that is predicated of the theme has the role `is.hue`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import dist
from typing import Literal

from praxeme.agents.generic_learner import Generaliser
from praxeme.agents.learner.tabletop.perception import PerceivedScene
from praxeme.agents.learner.tabletop.words import (
    ALIASED,
    HUE,
    OUTCOME,
    QUANTITY,
    SHAPE,
    WordTable,
    create_aliased_field,
)
from praxeme.core.features import FEATURES, VERB
from praxeme.core.generalisation import Generalisation
from praxeme.lexicon.senses import FrozenModel

SentenceType = Literal["do", "done", "count", "check", "remark"]
"""As stored: a command, a report, a counting question, a yes-no question, or any other sentence."""

WordsByRole = Mapping[str, str]

NEAR, GOAL, PREDICATE = "near.", "goal.", "is.hue"
_SCOPES = ("", NEAR, GOAL)
_ROLES_BY_CLASS = {
    SHAPE: [scope + SHAPE for scope in _SCOPES],
    HUE: [*(scope + HUE for scope in _SCOPES), PREDICATE],
}
_HEADS_BY_TYPE: dict[SentenceType, tuple[str, ...]] = {
    "do": (VERB,),
    "done": (VERB, OUTCOME),
    "count": (PREDICATE, SHAPE),
    "check": (PREDICATE, OUTCOME),
    "remark": (PREDICATE, SHAPE),
}


class TaggedSentence(FrozenModel):
    """A sentence with its type, and the role of each word in `tags`. A function word's is empty.

    >>> print(TaggedSentence(type="do", words=("push", "the", "cube"), tags=("verb", "", "shape")))
    do(verb=push, shape=cube)
    """

    model_config = ALIASED

    type: SentenceType = create_aliased_field("use")
    words: tuple[str, ...]
    tags: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.type}({', '.join(f'{role}={word}' for role, word in self.roles.items())})"

    @property
    def roles(self) -> dict[str, str]:
        """The word in each role, in sentence order."""
        return {tag: word for tag, word in zip(self.tags, self.words, strict=True) if tag}

    @property
    def pattern(self) -> tuple[str, ...]:
        """The function words, and the roles in angle brackets."""
        return tuple(f"<{t}>" if t else w for t, w in zip(self.tags, self.words, strict=True))


def find_head_role(roles: Collection[str]) -> str:
    """Return the role on which all other `roles` depend."""
    return next((role for role in (VERB, PREDICATE, OUTCOME) if role in roles), SHAPE)


def find_parent_role(role: str, roles: Collection[str]) -> str:
    """Return the role that `role` modifies. The head is its own parent."""
    if role in (HUE, QUANTITY, NEAR + SHAPE):
        return SHAPE
    return role.replace(HUE, SHAPE) if role in (NEAR + HUE, GOAL + HUE) else find_head_role(roles)


def enumerate_taggings(
    words: Sequence[str], sentence_types: Sequence[SentenceType], table: WordTable
) -> Iterator[TaggedSentence]:
    """Yield every well-typed assignment of roles to `words`, regardless of their order."""
    classes = tuple(map(table.get_word_class, words))
    for sentence_type in sentence_types:
        for tags in _list_well_typed_tags(classes, sentence_type):
            yield TaggedSentence(type=sentence_type, words=tuple(words), tags=tags)


@cache
def _list_well_typed_tags(
    classes: tuple[str, ...], sentence_type: SentenceType
) -> list[tuple[str, ...]]:
    if any(classes.count(name) > len(roles) for name, roles in _ROLES_BY_CLASS.items()):
        return []
    candidates = product(*(_ROLES_BY_CLASS.get(name, [name]) for name in classes))
    return [tags for tags in candidates if _is_well_typed([t for t in tags if t], sentence_type)]


def _is_well_typed(roles: Sequence[str], sentence_type: SentenceType) -> bool:
    head = find_head_role(roles)
    has_action_roles = any(r.startswith(GOAL) or r in FEATURES.keys() - {OUTCOME} for r in roles)
    return (
        SHAPE in roles
        and len(set(roles)) == len(roles)
        and head in _HEADS_BY_TYPE[sentence_type]
        and all(find_parent_role(role, roles) in roles for role in roles)
        and {VERB, PREDICATE, OUTCOME}.intersection(roles) <= {head}
        and (head == VERB or not has_action_roles)
        and (head != OUTCOME or len(roles) == 2)
        and (sentence_type != "count" or QUANTITY not in roles)
    )


@dataclass(frozen=True)
class SceneContext:
    """A perceived scene, with the knowledge that is needed to interpret words in it.

    Attributes:
        near_distance: The maximum distance at which a landmark identifies an object, in metres.
    """

    scene: PerceivedScene
    word_table: WordTable
    near_distance: float
    generics: Generaliser

    def match_objects(self, roles: WordsByRole, scope: str = "") -> set[int]:
        """Return the indices of the objects with the shape and hue of one `scope` of `roles`."""
        words = (roles[role] for role in (scope + SHAPE, scope + HUE) if role in roles)
        return set.intersection(*map(self._match_word, words))

    def find_neighbours(self, index: int) -> set[int]:
        """Return the other objects within `near_distance` of object `index`."""
        distances = (dist(item.position, self.scene[index].position) for item in self.scene)
        return {other for other, d in enumerate(distances) if 0 < d <= self.near_distance}

    def resolve_theme(self, roles: WordsByRole) -> set[int]:
        """Return the theme's restrictor: the objects among which a quantifier selects."""
        if NEAR + SHAPE not in roles:
            return self.match_objects(roles)
        neighbours = map(self.find_neighbours, self.match_objects(roles, NEAR))
        return self.match_objects(roles) & set[int]().union(*neighbours)

    def count_matches(self, roles: WordsByRole) -> tuple[int, int]:
        """Count the objects of the restrictor that satisfy any predicate, and all its objects."""
        theme = self.resolve_theme(roles)
        matches = theme & self._match_word(roles[PREDICATE]) if PREDICATE in roles else theme
        return len(matches), len(theme)

    def compute_answer(self, sentence: TaggedSentence) -> str:
        """Return a number for a counting question, and otherwise `yes`, `no` or `unsure`."""
        roles, table = sentence.roles, self.word_table
        if OUTCOME in roles:
            shape, outcome = (table.entries[roles[role]].values[0] for role in (SHAPE, OUTCOME))
            generic = Generalisation(table.kind_by_shape.get(shape, ""), outcome)
            return self.generics.judge(generic).answer
        count, total = self.count_matches(roles)
        if sentence.type == "count":
            return str(count)
        if QUANTITY in roles:
            return "yes" if roles[QUANTITY] in table.list_quantifiers(count, total) else "no"
        return "yes" if count == total else "no"

    def _match_word(self, word: str) -> set[int]:
        values = self.word_table.entries[word].values
        return {i for i, x in enumerate(self.scene) if x.shape in values or x.hue in values}
