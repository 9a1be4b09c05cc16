"""The `generics` commands that use simulated episodes."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer
from rich.table import Table

from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    LanguageOption,
    OutputRunOption,
    RunArgument,
    SeedOption,
    WorkersOption,
    build_table,
    print_result,
)

app = typer.Typer()

_MAX_ROWS_PER_CONSTRUCTION = 6


@app.command("world")
def train_in_world(
    output_directory: OutputRunOption,
    language: LanguageOption = "en-full",
    episodes: Annotated[int, typer.Option(min=100, help="The number of training episodes.")] = 1000,
    arms: Annotated[
        int, typer.Option(min=2, max=100, help="The number of arms, which differ in habits.")
    ] = 8,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate episodes, and list the generics, habituals and causals that the learner endorses."""
    from praxeme.core.files import validate_model
    from praxeme.experiments.generics.run import load_generics_run
    from praxeme.experiments.generics.scenario import GenericsScenario
    from praxeme.experiments.runner import execute_scenario

    settings = {"study": "world", "language": language, "episodes": episodes, "arms": arms}
    settings |= {"test_episodes": min(400, episodes // 2), "seed": seed}
    execute_scenario(
        validate_model(GenericsScenario, settings, "Options"), output_directory, workers, force
    )
    run = load_generics_run(output_directory)
    report_path, verdicts = run.write_report(), run.list_verdicts()
    endorsed_rows = [row for row in verdicts if row["answer"] == "yes" and row["arm"] == 0]
    displayed_rows = []
    for construction in ("generic", "habitual", "causal"):
        rows = [row for row in endorsed_rows if row["construction"] == construction]
        displayed_rows += rows[:_MAX_ROWS_PER_CONSTRUCTION]
    result = {"verdicts": verdicts, "metrics": run.metrics}
    print_result(
        as_json, result, _build_verdict_table(displayed_rows), f"All verdicts: {report_path}"
    )


@app.command("ask")
def judge_sentences(
    directory: RunArgument,
    sentences: Annotated[list[str], typer.Argument(help='Such as "balls roll".')],
    arm: Annotated[int, typer.Option(min=0, help="The arm that a habitual refers to.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Print the learner's endorsement of each sentence."""
    from praxeme.experiments.generics.run import load_generics_run

    rows = load_generics_run(directory).judge_sentences(sentences, arm)
    result = {"endorsements": [row["endorsement"] for row in rows], "verdicts": rows}
    print_result(as_json, result, _build_verdict_table(rows))


@app.command("tell")
def measure_sentence_effect(
    directory: RunArgument,
    sentence: Annotated[str, typer.Argument(help='Such as "balls roll".')],
    as_json: JsonOption = False,
) -> None:
    """Show how a sentence changes the expectation of a learner with no episodes of its kind."""
    from praxeme.experiments.generics.run import load_generics_run

    effect = load_generics_run(directory).measure_sentence_effect(sentence)
    lines = [
        f"Expected before hearing it: {effect.before:.0%} of episodes.",
        f"Expected after: {effect.after:.0%}.",
        f"Observed: {effect.observed:.0%} of {effect.episode_count}."
        if effect.episode_count
        else "The run has no relevant episodes.",
    ]
    result = {"before": effect.before, "after": effect.after, "observed": effect.observed}
    print_result(as_json, result, *lines)


def _build_verdict_table(rows: Iterable[Mapping[str, Any]]) -> Table:
    columns = ["sentence", "answer", "endorsement", "expected", "typical", "episodes"]
    return build_table(columns, ([row[column] for column in columns] for row in rows))
