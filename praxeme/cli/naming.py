"""The `label` command."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import typer

from praxeme.cli.common import JsonOption, RunArgument, print_result
from praxeme.core.text import escape_control_characters

app = typer.Typer()

_JSON_KEYS = ("words", "slots", "probabilities", "reasons")
_escape_text = lru_cache(maxsize=1024)(escape_control_characters)

EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The table's encoding, such as cp1252.", show_default="UTF-8"
    ),
]


@app.command("label")
def label_rows(
    run_directory: RunArgument,
    table_path: Annotated[
        Path, typer.Option("--table", metavar="FILE", help="The table to label.")
    ],
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print each row's number, its most probable word, and that word's probability."""
    from praxeme.experiments.loading import load_run
    from praxeme.experiments.naming import KIND, label_table

    labels = label_table(load_run(run_directory, KIND, "verbs"), table_path, encoding)
    if as_json:
        result = {name: getattr(labels, name) for name in _JSON_KEYS}
        print_result(as_json, result | {"rows": labels.row_numbers})
        return
    rows = zip(labels.row_numbers, labels.words, labels.probabilities, labels.reasons, strict=True)
    print("\n".join(_format_row(*row) for row in rows))


def _format_row(
    number: int, word: str | None, probability: float | None, reason: str | None
) -> str:
    line = f"{number}\t{_escape_text(word or '')}\t"
    line += "" if probability is None else f"{probability:.3f}"
    return f"{line}\t{_escape_text(reason)}" if reason else line
