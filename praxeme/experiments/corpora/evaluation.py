"""Accuracy on a corpus, and its breakdown by construction.

A corpus has no gold meanings, so a record's constructions are those of its predicted program.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from praxeme.semantics import AlignedProgram, Interpretation, Phrase, Program, is_correct
from praxeme.semantics.records import Record

MAX_ERROR_EXAMPLE_COUNT = 5
NO_READING = "no reading"

_PHRASE_CONSTRUCTIONS: Mapping[str, Callable[[Phrase], object]] = {
    "attribute value": lambda phrase: phrase.values,
    "relation": lambda phrase: phrase.dependents,
    "nested relation": lambda phrase: any(child.dependents for child in phrase.dependents),
    "region or property": lambda phrase: phrase.predicates,
    "superlative": lambda phrase: phrase.scales,
    "ordinal": lambda phrase: phrase.ordinals or phrase.columns,
    "number": lambda phrase: phrase.number is not None,
    "quantifier": lambda phrase: phrase.quantifier,
    "negation": lambda phrase: phrase.negated,
    "stack": lambda phrase: phrase.unit == "stack",
    "group": lambda phrase: phrase.unit == "group",
    "back-reference": lambda phrase: phrase.unit == "previous",
    "attribute comparison": lambda phrase: phrase.attribute,
}


def _iterate_phrases(phrases: Iterable[Phrase]) -> Iterator[Phrase]:
    for phrase in phrases:
        yield phrase
        yield from _iterate_phrases(phrase.dependents)


def list_constructions(program: Program) -> list[str]:
    """Return the names of the constructions that `program` uses.

    >>> from praxeme.semantics import Clause
    >>> list_constructions(Program((Clause("remove", (Phrase(scales=("min_x",)),)),)))
    ['remove clause', 'superlative']
    """
    phrases = [p for clause in program.clauses for p in _iterate_phrases(clause.arguments)]
    names = list(dict.fromkeys(f"{clause.type} clause" for clause in program.clauses))
    names += ["action sequence"] * (len(program.clauses) > 1)
    return names + [name for name, test in _PHRASE_CONSTRUCTIONS.items() if any(map(test, phrases))]


def _serialize_parse(parse: AlignedProgram) -> dict[str, Any]:
    return {
        "program": str(parse.program),
        "alignment": [token._asdict() for token in parse.alignment],
    }


def serialize_interpretation(record: Record, interpretation: Interpretation) -> dict[str, Any]:
    """Return the `prediction` for `record`, its `status`, and the `readings` behind it as JSON."""
    readings = [
        _serialize_parse(reading.parse)
        | {"probability": reading.probability, "prediction": reading.prediction}
        for reading in interpretation.readings
    ]
    return {
        "text": record["text"],
        "prediction": readings[0]["prediction"] if readings else None,
        "status": str(interpretation.status),
        "unknown_words": list(interpretation.unknown_words),
        "readings": readings,
    }


def _summarize_groups(groups: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Summarise lists that hold None for a correct record, or else its error. Most errors first."""
    rows: list[dict[str, Any]] = []
    for name, results in groups.items():
        errors = [error for error in results if error]
        rows.append(
            {"name": name, "records": len(results), "errors": len(errors)}
            | {"accuracy": 1 - len(errors) / len(results)}
            | {"examples": errors[:MAX_ERROR_EXAMPLE_COUNT]}
        )
    return sorted(rows, key=lambda row: (-row["errors"], row["name"]))


def summarize_errors(
    records: Sequence[Record], interpretations: Iterable[Interpretation]
) -> dict[str, Any]:
    """Return the overall `accuracy`, and that of each of the `constructions` and `statuses`."""
    by_construction, by_status = defaultdict(list), defaultdict(list)
    correct_count = 0
    for number, (record, result) in enumerate(zip(records, interpretations, strict=True), 1):
        best, error = result.readings[0] if result.readings else None, None
        if best and is_correct(record, best.prediction):
            correct_count += 1
        else:
            error = {"record": number, "text": record["text"]}
            if best:
                error |= {"program": str(best.parse.program), "probability": best.probability}
        for name in list_constructions(best.parse.program) if best else [NO_READING]:
            by_construction[name].append(error)
        by_status[str(result.status)].append(error)
    return {
        "accuracy": correct_count / len(records),
        "records": len(records),
        "constructions": _summarize_groups(by_construction),
        "statuses": _summarize_groups(by_status),
    }
