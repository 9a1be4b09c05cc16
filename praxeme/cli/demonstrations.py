"""The `demonstrate` command."""

from pathlib import Path
from typing import Annotated

import typer

from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    LanguageOption,
    SeedOption,
    WorkersOption,
    print_result,
)

app = typer.Typer()


@app.command("demonstrate")
def record_demonstrations(
    output_directory: Annotated[
        Path,
        typer.Option(
            "--out", metavar="DIR", help="The directory for the dataset, such as obey-v0."
        ),
    ],
    language: LanguageOption = "en",
    episodes: Annotated[int, typer.Option(help="The number of episodes.")] = 1000,
    command: Annotated[
        list[str] | None, typer.Option(help="Use only this command. May be repeated.")
    ] = None,
    pixels: Annotated[
        bool, typer.Option("--pixels", help="Observe images instead of state.")
    ] = False,
    varied: Annotated[
        bool, typer.Option("--varied", help="Use any accepted action, not only the most typical.")
    ] = False,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Record the expert policy in Obey-v0 as a Minari dataset."""
    from praxeme.core.files import validate_model
    from praxeme.experiments.demonstrations import DemonstrationConfig, export_demonstrations

    options = {
        "episodes": episodes,
        "seed": seed,
        "varied": varied,
        "language": language,
        "observation": "pixels" if pixels else "state",
        "commands": command or (),
    }
    totals = export_demonstrations(
        validate_model(DemonstrationConfig, options, "Options"), output_directory, workers, force
    )
    summary = "Wrote {episodes:,} episodes ({steps:,} steps, {rewarded:.1%} rewarded)"
    print_result(
        as_json,
        totals | {"path": str(output_directory)},
        f"{summary.format(**totals)} to {output_directory}",
    )
