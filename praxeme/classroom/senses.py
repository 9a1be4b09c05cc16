"""Senses as JSON, and a description of how they changed."""

from collections.abc import Sequence
from itertools import groupby

from praxeme.classroom.clips import JsonObject
from praxeme.experiments.lessons.session import SensesBySlot, SenseUpdate
from praxeme.lexicon import Sense


def serialize_words(senses: SensesBySlot) -> list[JsonObject]:
    """Return each word with its slot and its senses."""
    return [
        {"slot": slot, "word": word, "senses": [serialize_sense(sense) for sense in group]}
        for slot, slot_senses in senses.items()
        for word, group in groupby(slot_senses, lambda sense: sense.word)
    ]


def serialize_sense(sense: Sense) -> JsonObject:
    """Return the example count of `sense`, and the allowed values of each feature."""
    conditions = {
        name: list(allowed) if isinstance(allowed, tuple) else [str(allowed)]
        for name, allowed in sense.when.items()
    }
    if sense.prototype:
        conditions |= {name: [f"near {mean:.4g}"] for name, mean in sense.prototype.centre.items()}
    return {"count": sense.count, "when": conditions}


def serialize_update(update: SenseUpdate) -> JsonObject:
    """Return the current words, and how their senses differ from the previous ones."""
    before, after = (
        [sense for slot_senses in senses.values() for sense in slot_senses]
        for senses in (update.previous, update.current)
    )
    changes = describe_changes(before, after, update.new_example)
    return {"words": serialize_words(update.current), "changes": changes}


def describe_changes(
    before: Sequence[Sense], after: Sequence[Sense], new_example: str | None
) -> list[JsonObject]:
    """Describe each word whose senses changed, starting with the word `new_example`.

    In model merging a new example starts as its own sense. It either remains one or is merged into
    another, which may have to generalise.
    """
    changes = []
    words = [*filter(None, [new_example]), *(sense.word for sense in (*before, *after))]
    for word in dict.fromkeys(words):
        old_senses, new_senses = (
            [sense for sense in senses if sense.word == word] for senses in (before, after)
        )
        removed, added = (
            _subtract_senses(old_senses, new_senses),
            _subtract_senses(new_senses, old_senses),
        )
        has_example = word == new_example
        if has_example and new_senses and not (removed or added):
            removed, added = _find_reinforced_sense(old_senses, new_senses)
        if removed or added or has_example:
            kind, description = _classify_change(
                len(old_senses), len(new_senses), removed, added, has_example
            )
            changes.append(
                {
                    "word": word,
                    "kind": kind,
                    "description": description,
                    "example": has_example,
                    "before": [serialize_sense(sense) for sense in removed],
                    "after": [serialize_sense(sense) for sense in added],
                }
            )
    return changes


def _subtract_senses(senses: Sequence[Sense], others: Sequence[Sense]) -> list[Sense]:
    return [sense for sense in senses if all(sense.when != other.when for other in others)]


def _find_reinforced_sense(
    old_senses: Sequence[Sense], new_senses: Sequence[Sense]
) -> tuple[list[Sense], list[Sense]]:
    """Return the old and new version of the sense whose example count grew most, if any grew."""
    pairs = [
        (first, second)
        for first in old_senses
        for second in new_senses
        if first.when == second.when
    ]
    previous, current = max(pairs, key=lambda pair: pair[1].count - pair[0].count)
    return ([previous], [current]) if current.count > previous.count else ([], [])


def _classify_change(
    old_count: int, new_count: int, removed: list[Sense], added: list[Sense], has_example: bool
) -> tuple[str, str]:
    if not (removed or added):
        return "none", "The example changes no sense. It may be a slip, or the start of another."
    if not old_count:
        return "new", "A new word."
    if not new_count:
        return "drop", "The word is forgotten."
    if not removed:
        return "new", "A new sense."
    if not added:
        return "drop", "A sense is given up."
    if new_count < old_count:
        return "merge", f"{len(removed)} senses merge."
    if new_count > old_count:
        return "split", "A sense splits."
    difference = _describe_difference(removed[0], added[0]) if len(removed) == 1 else ""
    if has_example:
        return "merge", f"The example merges with a sense.{difference}"
    return "revise", f"A sense is revised.{difference}"


def _describe_difference(old_sense: Sense, new_sense: Sense) -> str:
    groups = {
        "No longer matters": [name for name in old_sense.when if name not in new_sense.when],
        "Now matters": [name for name in new_sense.when if name not in old_sense.when],
        "Other values": [
            n
            for n in new_sense.when
            if old_sense.when.get(n, new_sense.when[n]) != new_sense.when[n]
        ],
    }
    return "".join(f" {title}: {', '.join(names)}." for title, names in groups.items() if names)
