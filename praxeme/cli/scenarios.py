"""The `scenarios` commands, which list, show and copy the built-in scenarios."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from praxeme.cli.common import ForceOption, JsonOption, build_table, print_result

app = typer.Typer(help="List, show and copy the built-in experiments.")

ScenarioNameArgument = Annotated[str, typer.Argument(help="A name from `praxeme scenarios list`.")]


@app.command("list")
def list_scenarios(as_json: JsonOption = False) -> None:
    """List the built-in scenarios. `praxeme run NAME` runs one."""
    from praxeme.experiments.scenario import list_built_in_scenarios, summarize_built_in_scenario

    summaries = list(map(summarize_built_in_scenario, list_built_in_scenarios().values()))
    rows = ((s["name"], s["title"], "--data" if s["needs_data"] else "") for s in summaries)
    print_result(as_json, {"scenarios": summaries}, build_table(("Name", "Title", "Needs"), rows))


@app.command("show")
def show_scenario(name: ScenarioNameArgument, as_json: JsonOption = False) -> None:
    """Print the file of a built-in scenario."""
    from praxeme.experiments.scenario import find_built_in_scenario, summarize_built_in_scenario

    path = find_built_in_scenario(name)
    text = path.read_text(encoding="utf-8")
    print_result(as_json, summarize_built_in_scenario(path) | {"text": text}, text.rstrip())


@app.command("copy")
def copy_scenario(
    name: ScenarioNameArgument,
    destination: Annotated[
        str,
        typer.Option(
            "--out",
            metavar="FILE",
            help="The copy, or its directory.",
            show_default="NAME.toml",
        ),
    ] = "",
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a copy of a built-in scenario, to edit and run."""
    from praxeme.core.files import write_text
    from praxeme.experiments.scenario import find_built_in_scenario

    source, target = find_built_in_scenario(name), Path(destination)
    if destination.endswith(("/", os.sep)) or target.is_dir():
        target /= source.name
    write_text(target, source.read_text(encoding="utf-8"), force)
    command = shlex.join(["praxeme", "run", str(target), "--out", f"runs/{target.stem}"])
    message = f"Wrote {target}. Edit it, and then run: {command}"
    print_result(as_json, {"name": source.stem, "path": str(target)}, message)
