"""Exporting a lesson as a table of examples, a log of answers, or a language."""

from collections.abc import Sequence
from pathlib import Path

from praxeme.agents.learner import Learner
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES, VERB
from praxeme.core.files import validate_model
from praxeme.core.tables import write_table
from praxeme.experiments.lessons.history import Answers
from praxeme.experiments.lessons.journal import AnswerEvent
from praxeme.experiments.naming import SLOT_PREFIX
from praxeme.language.model import Language
from praxeme.language.satisfiability import is_satisfiable
from praxeme.lexicon import Sense

_LOG_COLUMNS = ("answer", "guess", "command", "mark", "run")


def write_examples(answers: Answers, order: Sequence[str], path: Path) -> None:
    """Write the training examples as CSV, with the columns of `praxeme record`.

    Skips and guesses are omitted: a learner would read them as "no word" and as a feature.
    """
    rows = (_build_example_row(answer, order) for answer in answers if answer.word is not None)
    write_table(path, _list_example_columns(order), rows)


def write_log(answers: Answers, order: Sequence[str], path: Path) -> None:
    """Write one CSV row per answer, including skips, guesses and marks."""
    other_slots = [slot for slot in order if slot != VERB]
    columns = (*_list_example_columns(order), *_LOG_COLUMNS, *(f"guess_{s}" for s in other_slots))
    rows = (_build_example_row(a, order) + _build_log_cells(a, other_slots) for a in answers)
    write_table(path, columns, rows)


def build_language(learner: Learner, code: str, name: str, order: Sequence[str]) -> Language:
    """Return a language with one entry for the most probable reading of each learned sense."""
    if VERB not in learner.lexicons:
        raise InputError("No word has been taught yet. Name an action first.")
    slots = [slot for slot in order if slot in learner.lexicons]
    entries = [
        {"form": sense.word, "slot": slot, "when": when, "frequency": _compute_frequency(sense)}
        for slot in slots
        for sense in learner.lexicons[slot].senses()
        if is_satisfiable(when := {n: v for n, v in sense.when.items() if isinstance(v, tuple)})
    ]
    answer_count = sum(learner.lexicons[VERB].answer_counts.values())
    note = f"Learned in the classroom from {answer_count} answers."
    language = {"code": code, "name": name, "note": note, "order": slots, "word": entries}
    return validate_model(Language, language, name)


def _list_example_columns(order: Sequence[str]) -> tuple[str, ...]:
    return (*FEATURES, "achieved", *(SLOT_PREFIX + slot for slot in order))


def _compute_frequency(sense: Sense) -> float:
    return float(f"{sum(reading.p * reading.weight for reading in sense.readings) or 1:.3g}")


def _build_example_row(answer: AnswerEvent, order: Sequence[str]) -> list[object]:
    features, achieved = answer.episode.features, answer.episode.achieved
    words = map(answer.words.get, order)
    return [*(features[name] for name in FEATURES), "yes" if achieved else "no", *words]


def _build_log_cells(answer: AnswerEvent, other_slots: Sequence[str]) -> list[object]:
    verdict = answer.verdict
    return [
        {None: "skipped", "": "no word"}.get(answer.word, "word"),
        answer.guess,
        verdict and verdict.command,
        verdict and ("right" if verdict.right else "wrong"),
        verdict and verdict.run,
        *map(answer.guessed_words.get, other_slots),
    ]
