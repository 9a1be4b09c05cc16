"""The primitives from which programs are built, and the concepts that they share.

Spatial and logical primitives are fixed. Attribute names and values are added from the data.
Saved learners refer to primitives by index, so a change to the fixed ones needs a migration.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from praxeme.semantics import layout
from praxeme.semantics.layout import IntArray

Value = str | int | float | bool | None

# Primitive categories. CLAUSE_START and LINK label the gap before a token, and the others a token.
CATEGORIES = (
    *("skip", "link", "clause", "value", "assign", "predicate", "scale", "ordinal"),
    *("column", "relation", "unit", "quantifier", "number", "attribute", "not"),
)
SKIP, LINK, CLAUSE_START, VALUE, ASSIGNMENT, PREDICATE, SCALE, ORDINAL = range(8)
COLUMN, RELATION_TAG, UNIT_TAG, QUANTIFIER_TAG, NUMBER_TAG, ATTRIBUTE_TAG, NEGATION = range(8, 15)

LINKS = ("continue", "dependent", "sibling", "head", "argument", "theme", "resume")
CONTINUE, DEPENDENT, SIBLING, HEAD, ARGUMENT, THEME, RESUME = range(7)
SKIP_LABEL, CONTINUE_LABEL = 0, 1


class Primitive(NamedTuple):
    """One label of a token or gap.

    Attributes:
        name: Unique, readable name, such as `scale:min_x` or `value:colour=red`.
        category: Index into `CATEGORIES`.
        argument: Index within the category.
        concepts: Indices of the weight columns whose sum scores this primitive.
    """

    name: str
    category: int
    argument: int
    concepts: tuple[int, ...]


class Inventory:
    """A growing table of primitives. Indices never change once they are assigned.

    Attributes:
        values: Index of each (attribute, value) pair.
        clause_types: Clause types that have occurred in training outcomes.
        assigned_values: Indices of the values that training actions have assigned.
        applicable: Indices of the primitives that have distinguished objects in a training scene.
        table: (primitive, 5) category, argument and three concepts.
        value_attributes: (value,) index of each value's attribute.
    """

    def __init__(self) -> None:
        self.primitives: list[Primitive] = []
        self.concepts: dict[tuple[str, ...], int] = {}
        self.attributes: dict[str, int] = {}
        self.values: dict[tuple[str, Value], int] = {}
        self.clause_types: set[int] = set()
        self.assigned_values: set[int] = set()
        self.applicable: set[int] = set()
        self._add_fixed_primitives()
        self._build_tables()

    def add_value(self, attribute: str, value: Value) -> int:
        """Return the index of `attribute=value`, adding its primitives if it is new."""
        if (attribute, value) not in self.values:
            if attribute not in self.attributes:
                self.attributes[attribute] = len(self.attributes)
                self._add_primitive(ATTRIBUTE_TAG, self.attributes[attribute], attribute)
            index = self.values[attribute, value] = len(self.values)
            for category in (VALUE, ASSIGNMENT):
                self._add_primitive(category, index, f"{attribute}={value}", f"value {index}")
            self._build_tables()
        return self.values[attribute, value]

    def find_available_labels(self, tag_prefixes: tuple[str, ...] | None) -> NDArray[np.bool_]:
        """Return (3, primitive) flags: may start the sentence, may be a link, may be a tag."""
        categories, arguments = self.table[:, :2].T
        is_clause = (categories == CLAUSE_START) & np.isin(arguments // 2, list(self.clause_types))
        is_link = (categories == LINK) | (is_clause & (arguments // 2 <= layout.ASSIGN))
        is_tag = (categories != CLAUSE_START) & (categories != LINK)
        is_tag &= (categories != ASSIGNMENT) | np.isin(arguments, list(self.assigned_values))
        is_spatial = np.isin(categories, (PREDICATE, SCALE, COLUMN, RELATION_TAG, UNIT_TAG))
        is_tag &= ~is_spatial | np.isin(np.arange(len(categories)), list(self.applicable))
        if tag_prefixes is not None:
            is_tag &= [entry.name.startswith(("skip", *tag_prefixes)) for entry in self.primitives]
        return np.stack([is_clause, is_link, is_tag])

    def _add_primitive(
        self, category: int, argument: int, name: str, shared_concept: str = ""
    ) -> None:
        keys = [
            ("primitive", str(len(self.primitives))),
            ("category", CATEGORIES[category] if self.primitives[1:] else name),
            ("shared", shared_concept or str(len(self.primitives))),
        ]
        concepts = tuple(self.concepts.setdefault(key, len(self.concepts)) for key in keys)
        self.primitives.append(
            Primitive(f"{CATEGORIES[category]}:{name}", category, argument, concepts)
        )

    def _add_fixed_primitives(self) -> None:
        add = self._add_primitive
        add(SKIP, 0, "none")
        for index, name in enumerate(LINKS):
            add(LINK, index, name)
        for index, name in enumerate(layout.CLAUSE_TYPES):
            add(CLAUSE_START, 2 * index, name, f"clause {name}")
            if index <= layout.ASSIGN:
                add(CLAUSE_START, 2 * index + 1, f"{name}_all", f"clause {name}")
        for index, name in enumerate(layout.PREDICATES):
            shared = {"clear": "max_z"}.get(name, name.removeprefix("at_").removeprefix("level_"))
            add(PREDICATE, index, name, f"meaning {shared}")
        for index, name in enumerate(layout.SCALES):
            add(SCALE, index, name, f"meaning {name}")
        for index, name in enumerate(layout.RELATIONS):
            if index not in (layout.CONTAINS, layout.INSIDE):
                shared = layout.DIRECTIONS[index] if index < layout.BELOW else name
                add(RELATION_TAG, index, name, f"meaning {shared}")
        for number in range(1, layout.MAX_NUMBER + 1):
            add(NUMBER_TAG, number, str(number), f"meaning {number}")
        for number in range(1, layout.MAX_ORDINAL + 1):
            add(ORDINAL, number - 1, str(number), f"meaning {number}")
            add(COLUMN, number - 1, str(number), f"meaning {number}")
        for index, name in enumerate(layout.UNITS):
            add(UNIT_TAG, index, name)
        for index, name in enumerate(layout.QUANTIFIERS):
            add(QUANTIFIER_TAG, index, name)
        add(NEGATION, 0, "not")

    def _build_tables(self) -> None:
        self.table: IntArray = np.array(
            [(entry.category, entry.argument, *entry.concepts) for entry in self.primitives],
            np.int64,
        )
        self.value_attributes: IntArray = np.array(
            [self.attributes[attribute] for attribute, _ in self.values], np.int64
        )
