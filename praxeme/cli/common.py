"""Options and output helpers that all commands share."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from praxeme.core.mappings import flatten_mapping
from praxeme.core.text import escape_control_characters

SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
WorkersOption = Annotated[int, typer.Option(min=1, max=256, help="The number of processes.")]
LanguageOption = Annotated[str, typer.Option(help="A language code, or a language file.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run directory.")]
OutputRunOption = Annotated[
    Path, typer.Option("--out", metavar="RUN", help="The directory for the new run.")
]


def print_result(as_json: bool, result: Mapping[str, Any], *renderables: RenderableType) -> None:
    """Print `result` as JSON if `as_json`, or else `renderables`. Markup is not interpreted."""
    if as_json:
        print(json.dumps(result, ensure_ascii=False, allow_nan=False))
        return
    console = Console(markup=False, emoji=False, highlight=False)
    for renderable in renderables:
        if isinstance(renderable, str):
            console.print(_escape_lines(renderable), soft_wrap=True)
        else:
            console.print(renderable)


def drop_unset_options(**options: object) -> dict[str, Any]:
    """Return the `options` that are not None, so that the others keep their defaults."""
    return {name: value for name, value in options.items() if value is not None}


def split_comma_list(text: str | None) -> list[str] | None:
    """Split an option written as `A,B`. Return None if it has no items."""
    return [item.strip() for item in (text or "").split(",") if item.strip()] or None


def build_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Build a borderless table with right-aligned numbers. An all-empty `header` is hidden."""
    table = Table(box=None, pad_edge=False, show_header=any(header))
    body = list(rows)
    for index, name in enumerate(header):
        is_numeric = bool(body) and all(isinstance(row[index], int | float) for row in body)
        table.add_column(
            _format_cell(name), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in body:
        table.add_row(*map(_format_cell, row))
    return table


def build_metrics_table(metrics: Mapping[str, Any]) -> Table:
    """Build a table of names and values. A nested metric is prefixed with its group's name."""
    return build_table(("", ""), flatten_mapping(metrics, " "))


def _format_cell(value: object) -> Text:
    if isinstance(value, Text):
        return value
    return Text(_escape_lines(f"{value:.3f}" if isinstance(value, float) else str(value)))


def _escape_lines(text: str) -> str:
    return "\n".join(map(escape_control_characters, text.split("\n")))
