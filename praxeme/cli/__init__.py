"""The `praxeme` command. Commands defer their imports, so that `--help` is fast."""

import io
import signal
import sys
from typing import Annotated

import typer

from praxeme.cli import (
    classroom,
    demonstrations,
    generics,
    grammar,
    languages,
    naming,
    quantifiers,
    runs,
    scenarios,
    schemas,
    verbs,
)
from praxeme.core.errors import InputError

app = typer.Typer(
    help="A robot arm that learns language from what it does and sees.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (runs, verbs, naming, demonstrations, classroom):
    app.add_typer(module.app)
for group in (scenarios, languages, schemas, quantifiers, generics, grammar):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2], no_args_is_help=True)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"praxeme {version('praxeme')}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`. Invalid input exits with status 2 and one message."""
    # Converting these signals to SystemExit runs the cleanup of staged files.
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under `nohup` it must stay ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="praxeme")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
