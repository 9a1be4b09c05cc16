"""`talk`, and the output of `learn`, `obey` and `show` for a tutor's sentences."""

import io
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import RenderableType
from rich.text import Text

from praxeme.cli.common import JsonOption, RunArgument, SeedOption, build_table, print_result

if TYPE_CHECKING:
    from praxeme.core.tabletop import Tabletop
    from praxeme.experiments.sentences.conversation import Conversation, Turn
    from praxeme.experiments.sentences.run import SentenceRun

KIND = "sentences"
_NO_TRANSLATION = "(It has no words for that.)"
_HELP = "/new lays another table, /look has it say what it sees, /examples suggests, /quit ends."
_METRES_PER_ROW, _METRES_PER_COLUMN = 0.05, 0.01


def run_conversation(
    run: RunArgument,
    second_run: Annotated[
        Path | None,
        typer.Option("--to", metavar="RUN", help="A second learner, which reports each action."),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Talk with a learner of sentences: give it commands, and ask it questions."""
    from praxeme.experiments.sentences.conversation import Conversation
    from praxeme.experiments.sentences.run import load_sentence_run

    conversation = Conversation(load_sentence_run(run), seed)
    translator, turns = load_sentence_run(second_run).learner if second_run else None, []
    if not as_json:
        print_result(False, {}, _draw_table(conversation.table), _HELP)
    for line in _read_input_lines():
        if line.startswith("/"):
            result, output = _run_slash_command(line, conversation)
        else:
            turn = conversation.hear(line)
            result, output = turn.to_json(), _format_turn(turn)
            if translator and turn.outcome:
                result["translation"] = turn.generate_report(translator) or _NO_TRANSLATION
                output.append(f"The other learner: {result['translation']}")
            output += [_draw_table(conversation.table)] if turn.outcome else []
        turns.append(result)
        if not as_json:
            print_result(False, {}, *output)
    print_result(as_json, {"turns": turns})


def print_training_summary(run: "SentenceRun", as_json: bool) -> None:
    """Print the size of a newly trained run."""
    result = {**run.summarize_training(), "senses": run.count_senses(), "run": str(run.directory)}
    summary = "Learned {words} words and {trees} trees from {utterances:,} utterances, in {run}"
    print_result(as_json, result, summary.format(**result))


def print_turn(turn: "Turn", video_path: Path | None, as_json: bool) -> None:
    """Print the table and the response for one sentence."""
    result = turn.to_json()
    features = result["handled"][0]["features"] if result["handled"] else {}
    print_result(
        as_json,
        result | {"features": features, "label": turn.response},
        _draw_table(turn.table),
        *_format_turn(turn),
        *([f"Wrote {video_path}"] if video_path else []),
    )


def print_words(rows: Sequence[Mapping[str, str]], as_json: bool) -> None:
    """Print the class and the meaning of each word."""
    table = build_table(list(rows[0]), [list(row.values()) for row in rows])
    print_result(as_json, {"words": rows}, table)


def _read_input_lines() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() == "/quit":
            return
        if line.strip():
            yield line.strip()


def _run_slash_command(
    line: str, conversation: "Conversation"
) -> tuple[dict[str, Any], list[RenderableType]]:
    match line.lower():
        case "/new":
            conversation.reset_table()
            result = {"heard": line, "reply": "This is a new table."}
            return result, [_draw_table(conversation.table)]
        case "/look":
            response = conversation.describe_table()
        case "/examples":
            response = "\n".join(conversation.suggest_sentences())
        case _:
            response = _HELP
    return {"heard": line, "reply": response}, [response]


def _format_turn(turn: "Turn") -> list[RenderableType]:
    reading = turn.reply.reading
    notes = [str(reading.tree), str(reading.sentence)] if reading else []
    if turn.accepted is not None:
        notes.append(f"The tutor {'accepts' if turn.accepted else 'does not accept'} this.")
    return [Text(turn.response, "bold"), *(Text(f"  {note}", "dim") for note in notes)]


def _draw_table(table: "Tabletop") -> Text:
    """Draw `table` from above, with the arm at the bottom."""
    from praxeme.core.tabletop import TABLETOP_BOUNDS

    (min_x, max_x), (min_y, max_y) = TABLETOP_BOUNDS
    rows = [Text() for _ in range(round((max_x - min_x) / _METRES_PER_ROW))]
    for thing in sorted(table, key=lambda thing: -thing.y):
        row = rows[min(max(round((max_x - thing.x) / _METRES_PER_ROW) - 1, 0), len(rows) - 1)]
        label = f"{thing.colour} {thing.kind}"
        column = round((max_y - max(thing.y, min_y)) / _METRES_PER_COLUMN) - len(label) // 2 - 4
        row.append(" " * max(column - len(row), 1)).append(label, thing.colour)
    return Text("\n").join([*rows, Text(f"{'(the arm)':>42}", "dim")])
