"""Typed, recursive meaning programs, and their conversion to and from the executor's arrays."""

from dataclasses import dataclass

from praxeme.core.errors import InputError, format_suggestion
from praxeme.semantics import layout as lo
from praxeme.semantics.assembly import finalize_program
from praxeme.semantics.inventory import Inventory, Value
from praxeme.semantics.layout import IntArray, ProgramArrays

AttributeValues = tuple[tuple[str, Value], ...]


@dataclass(frozen=True)
class Phrase:
    """A set of entities, with the quantifier and relation by which its parent uses it.

    Attributes:
        values: Required (attribute, value) pairs; several of one attribute are alternatives.
        predicates: Required names from `layout.PREDICATES`.
        dependents: Phrases to which the members must be related.
        relation: How the parent's members relate to this phrase's, from `layout.RELATIONS`.
        unit: `object`, `stack`, `group`, or `previous` for the first argument's denotation.
        quantifier: A name from `layout.QUANTIFIERS`. Without one or a number, it is "some".
        number: The quantifier's number, the size of a selection, or the length of an offset.
        attribute: Count the distinct values of this attribute, or query its value.
        scales: Superlatives from `layout.SCALES`, whose squared distances are added.
        ordinals: Ranks to keep along the scales, from 1.
        columns: Absolute positions along x to keep, from 1.
        negated: Negates the predicates if there are any, and otherwise the whole phrase.

    >>> print(Phrase((("colour", "red"),), dependents=(Phrase(relation="on", scales=("min_x",)),)))
    {colour=red, on {extreme min_x}}
    """

    values: AttributeValues = ()
    predicates: tuple[str, ...] = ()
    dependents: tuple["Phrase", ...] = ()
    relation: str | None = None
    unit: str | None = None
    quantifier: str | None = None
    number: int | None = None
    attribute: str | None = None
    scales: tuple[str, ...] = ()
    ordinals: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()
    negated: bool = False

    def __str__(self) -> str:
        negation = ["not"] * self.negated
        parts = [
            self.unit,
            *(f"{attribute}={value}" for attribute, value in self.values),
            self.predicates and " ".join([*negation, " & ".join(self.predicates)]),
            self.columns and f"column {'|'.join(map(str, self.columns))}",
            *map(str, self.dependents),
            self.scales and f"extreme {'+'.join(self.scales)}",
            self.ordinals and f"ordinal {'|'.join(map(str, self.ordinals))}",
        ]
        prefix = [
            self.relation,
            self.quantifier,
            self.number,
            self.attribute and f"{self.attribute} of",
            *([] if self.predicates else negation),
        ]
        body = "{" + ", ".join(str(part) for part in parts if part) + "}"
        return " ".join([*(str(word) for word in prefix if word), body])


@dataclass(frozen=True)
class Clause:
    """An action, statement or question.

    Attributes:
        type: A name from `layout.CLAUSE_TYPES`.
        arguments: The theme and goal of a `move`, conjuncts of an `assert`, or the sets acted on.
        values: The (attribute, value) pairs that an action gives to the objects that it handles.
        selects_all: Whether an unquantified argument means all of its members, or one.
    """

    type: str
    arguments: tuple[Phrase, ...]
    values: AttributeValues = ()
    selects_all: bool = False

    def __str__(self) -> str:
        parts = [*map(str, self.arguments), *(f"{name}:={value}" for name, value in self.values)]
        return f"{self.type}{'_all' * self.selects_all}({', '.join(parts)})"


@dataclass(frozen=True)
class Program:
    """One statement or question, or a sequence of actions."""

    clauses: tuple[Clause, ...]

    def __str__(self) -> str:
        return "; ".join(map(str, self.clauses))


def _list_bits(bits: int) -> list[int]:
    return [index for index in range(bits.bit_length()) if bits >> index & 1]


def decode_program(arrays: ProgramArrays, inventory: Inventory) -> Program:
    """Convert assembled `arrays` to a `Program`."""
    pairs, attributes = list(inventory.values), list(inventory.attributes)
    rows: list[list[int]] = arrays.phrases[: arrays.sizes[0]].tolist()

    def decode_values(row: list[int]) -> AttributeValues:
        return tuple(pairs[index] for index in sorted(row[lo.FIRST_VALUE :][: row[lo.VALUE_COUNT]]))

    def decode_phrase(index: int) -> Phrase:
        row = rows[index]
        relation = (*lo.RELATIONS, None)[row[lo.RELATION]]
        return Phrase(
            values=decode_values(row),
            predicates=tuple(lo.PREDICATES[bit] for bit in _list_bits(row[lo.PREDICATE_BITS])),
            dependents=tuple(
                decode_phrase(child)
                for child, other in enumerate(rows)
                if other[lo.PARENT] == index
            ),
            relation=relation,
            unit=(*lo.UNITS, None)[row[lo.UNIT]],
            quantifier=(*lo.QUANTIFIERS, None)[row[lo.QUANTIFIER]],
            number=None if row[lo.NUMBER] == lo.UNSET else row[lo.NUMBER],
            attribute=(*attributes, None)[row[lo.ATTRIBUTE]],
            scales=tuple(lo.SCALES[bit] for bit in _list_bits(row[lo.SCALE_BITS])),
            ordinals=tuple(bit + 1 for bit in _list_bits(row[lo.ORDINAL_BITS])),
            columns=tuple(bit + 1 for bit in _list_bits(row[lo.COLUMN_BITS])),
            negated=bool(row[lo.NEGATED]),
        )

    clauses = []
    for index, clause in enumerate(arrays.clauses[: arrays.sizes[1]].tolist()):
        roots = [
            phrase
            for phrase, row in enumerate(rows)
            if row[lo.CLAUSE] == index and row[lo.PARENT] == lo.UNSET
        ]
        roots.sort(key=lambda phrase: rows[phrase][lo.IS_GOAL])
        clauses.append(
            Clause(
                lo.CLAUSE_TYPES[clause[lo.CLAUSE_TYPE]],
                tuple(map(decode_phrase, roots)),
                decode_values(clause),
                bool(clause[lo.SELECTS_ALL]),
            )
        )
    return Program(tuple(clauses))


def _get_code(name: object, names: "tuple[object, ...] | range") -> int:
    if name is None:
        return lo.UNSET
    if name not in names:
        hint = format_suggestion(str(name), map(str, names))
        raise InputError(f"Unknown primitive {name!r} in a program. {hint}")
    return list(names).index(name)


def _encode_bits(selected: tuple[object, ...], names: "tuple[object, ...] | range") -> int:
    return sum(1 << _get_code(name, names) for name in set(selected))


def _encode_values(row: IntArray, values: AttributeValues, inventory: Inventory) -> None:
    if len(values) > lo.MAX_VALUE_COUNT:
        raise InputError(f"Expected at most {lo.MAX_VALUE_COUNT} values; got {len(values)}.")
    row[lo.VALUE_COUNT] = len(values)
    row[lo.FIRST_VALUE :][: len(values)] = [inventory.add_value(*pair) for pair in values]


def _encode_phrase(
    phrase: Phrase, parent: int, arrays: ProgramArrays, inventory: Inventory
) -> None:
    index = int(arrays.sizes[0])
    if index == lo.MAX_PHRASE_COUNT:
        raise InputError(f"Expected a program of at most {lo.MAX_PHRASE_COUNT} phrases.")
    arrays.sizes[0] += 1
    row, ordinals = arrays.phrases[index], range(1, lo.MAX_ORDINAL + 1)
    _encode_values(row, phrase.values, inventory)
    row[lo.PARENT], row[lo.CLAUSE] = parent, arrays.sizes[1] - 1
    row[lo.RELATION] = _get_code(phrase.relation, lo.RELATIONS)
    row[lo.UNIT] = _get_code(phrase.unit, lo.UNITS)
    row[lo.QUANTIFIER] = _get_code(phrase.quantifier, lo.QUANTIFIERS)
    row[lo.NUMBER] = _get_code(phrase.number, range(lo.MAX_NUMBER + 1))
    row[lo.ATTRIBUTE] = _get_code(phrase.attribute, tuple(inventory.attributes))
    row[lo.NEGATED] = phrase.negated
    row[lo.PREDICATE_BITS] = _encode_bits(phrase.predicates, lo.PREDICATES)
    row[lo.SCALE_BITS] = _encode_bits(phrase.scales, lo.SCALES)
    row[lo.ORDINAL_BITS] = _encode_bits(phrase.ordinals, ordinals)
    row[lo.COLUMN_BITS] = _encode_bits(phrase.columns, ordinals)
    for dependent in phrase.dependents:
        _encode_phrase(dependent, index, arrays, inventory)


def encode_program(program: Program, inventory: Inventory) -> ProgramArrays:
    """Convert `program` to the executor's arrays, adding its values to `inventory`.

    Raises:
        InputError: If the program is ill typed, too large, or names an unknown primitive.
    """
    if not 1 <= len(program.clauses) <= lo.MAX_CLAUSE_COUNT:
        raise InputError(
            f"Expected 1 to {lo.MAX_CLAUSE_COUNT} clauses; got {len(program.clauses)}."
        )
    arrays = lo.allocate_program()
    for row, clause in zip(arrays.clauses, program.clauses, strict=False):
        arrays.sizes[1] += 1
        row[lo.CLAUSE_TYPE] = _get_code(clause.type, lo.CLAUSE_TYPES)
        row[lo.SELECTS_ALL] = clause.selects_all
        _encode_values(row, clause.values, inventory)
        for argument in clause.arguments:
            _encode_phrase(argument, lo.UNSET, arrays, inventory)
    is_sequence_valid = (
        len(program.clauses) == 1 or arrays.clauses[:, lo.CLAUSE_TYPE].max() <= lo.ASSIGN
    )
    has_arguments = all(clause.arguments for clause in program.clauses)
    if not (is_sequence_valid and has_arguments and finalize_program(arrays)):
        raise InputError(f"The program {program} is ill typed.")
    return arrays
