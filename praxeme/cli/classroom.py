"""The `classroom` command, which starts the local web server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from praxeme.cli.common import JsonOption, SeedOption, print_result
from praxeme.core.errors import InputError
from praxeme.core.extras import require_extra

app = typer.Typer()


@app.command("classroom")
def start_classroom(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 selects any free port.")] = 8765,
    directory: Annotated[
        Path, typer.Option("--folder", help="The directory of lessons and of runs to open.")
    ] = Path("runs"),
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Teach the arm your own language, in a browser."""
    require_extra("classroom", "fastapi", "uvicorn", "filelock")
    if directory.exists() and not directory.is_dir():
        raise InputError(f"Expected --folder to be a directory; {directory} is a file.")
    from praxeme.classroom.server import run_server

    def print_address(url: str) -> None:
        lines = f"The classroom is at {url}", f"Lessons are kept in {directory / 'lessons'}"
        print_result(
            as_json, {"url": url, "folder": str(directory)}, *lines, "Press Ctrl-C to stop."
        )
        sys.stdout.flush()

    run_server(directory, port, seed, print_address)
