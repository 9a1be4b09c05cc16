"""Formatting of word senses for the terminal and as JSON."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from praxeme.cli.common import build_table
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.text import escape_control_characters, make_word_key

if TYPE_CHECKING:
    from praxeme.lexicon import Lexicon, Sense

_MAX_READING_COUNT, _MAX_STEP_COUNT = 5, 8
_MIN_DISPLAYED_FRACTION = 0.1


def build_sense_tables(
    lexicons: Mapping[str, "Lexicon"], word: str | None = None
) -> list[RenderableType]:
    """Build a table of senses for each slot. Given a `word`, add its readings and merge history."""
    tables: list[RenderableType] = []
    for slot, senses in _select_senses(lexicons, word).items():
        rows = ((_create_text(s.word, "bold"), s.count, _format_conditions(s)) for s in senses)
        tables.append(build_table((slot, "Examples", "Applies when"), rows))
        if word is not None:
            ambiguous = (sense for sense in senses if len(sense.readings) > 1)
            tables += [_build_readings_table(lexicons[slot], sense) for sense in ambiguous]
            tables += _build_history_tables(lexicons[slot], senses[0].word)
    return [Padding(table, (0, 0, 1, 0), expand=False) for table in tables]


def serialize_senses(
    lexicons: Mapping[str, "Lexicon"], word: str | None = None
) -> list[dict[str, Any]]:
    """Convert the senses of `word`, or of all words, to JSON data that includes the slot."""
    return [
        {"slot": slot} | sense.model_dump(mode="json", exclude={"readings"}, exclude_none=True)
        for slot, senses in _select_senses(lexicons, word).items()
        for sense in senses
    ]


def _select_senses(lexicons: Mapping[str, "Lexicon"], word: str | None) -> dict[str, list["Sense"]]:
    forms = [form for lexicon in lexicons.values() for form in lexicon.words]
    matches = set(forms)
    if word is not None:
        matches = {word} & matches or {f for f in forms if make_word_key(f) == make_word_key(word)}
        if not matches:
            hint = escape_control_characters(format_suggestion(word, forms))
            raise InputError(f"The lexicon has no word {word!r}. {hint}")
    return {
        slot: senses
        for slot, lexicon in lexicons.items()
        if (senses := [sense for sense in lexicon.senses() if sense.word in matches])
    }


def _format_conditions(sense: "Sense") -> Text:
    """Format the relevant features of `sense`, with the fraction of examples at each value."""
    parts = []
    for name in sense.features:
        fractions = sense.distributions.get(name, {})
        frequent_values = tuple(v for v in fractions if fractions[v] >= _MIN_DISPLAYED_FRACTION)
        allowed = sense.conditions.get(name, frequent_values)
        if sense.prototype and name in sense.prototype.centre:
            text = (
                f"{sense.prototype.format_centre(name)} ± {sense.prototype.compute_scale(name):.2g}"
            )
        elif not isinstance(allowed, tuple):
            text = str(allowed)
        elif len(allowed) == 1 or not fractions:
            text = " | ".join(allowed)
        else:
            ranked = sorted(allowed, key=lambda value: -fractions.get(value, 0))
            text = " | ".join(f"{value} {fractions.get(value, 0):.0%}" for value in ranked)
        parts.append(Text.assemble(_create_text(f"{name} ", "dim"), _create_text(text)))
    return Text(", ").join(parts) if parts else Text("anything", "italic")


def _build_readings_table(lexicon: "Lexicon", sense: "Sense") -> Table:
    """Tabulate the most probable alternative conditions that fit the examples of `sense`."""
    rows = []
    for reading in sense.readings[:_MAX_READING_COUNT]:
        conditions = dict(reading.when)
        for name, allowed in reading.when.items():
            if isinstance(allowed, tuple):
                excluded = [value for value in lexicon.background[name] if value not in allowed]
                if len(excluded) == 1 < len(allowed) - 1:
                    conditions[name] = (f"not {excluded[0]}",)
        alternative = sense.model_copy(update={"when": conditions, "readings": ()})
        rows.append((f"{reading.p:4.0%}", alternative.describe()))
    return build_table(("Belief", f"Readings of {sense.describe()}"), rows)


def _build_history_tables(lexicon: "Lexicon", word: str) -> list[Table]:
    rows = [
        (step.kind, " + ".join(map(str, step.counts)), step.gain, ", ".join(step.features))
        for step in lexicon.history
        if step.word == word
    ]
    header = ("Last steps", "Examples", "Gain (nats)", "Relevant features")
    return [build_table(header, rows[-_MAX_STEP_COUNT:])] if rows else []


def _create_text(text: str, style: str = "") -> Text:
    return Text(escape_control_characters(text), style)
