"""The `quantifiers` commands. Each command except `describe` runs one study as a scenario."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import RenderableType

from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    LanguageOption,
    OutputRunOption,
    RunArgument,
    SeedOption,
    build_metrics_table,
    build_table,
    drop_unset_options,
    print_result,
    split_comma_list,
)
from praxeme.cli.naming import EncodingOption
from praxeme.core.errors import InputError
from praxeme.vision.requirements import require_torch

if TYPE_CHECKING:
    from praxeme.experiments.loading import LoadedRun

app = typer.Typer(help="Learn words such as 'few' and 'most' from rendered scenes.")


def _create_option(text: str, default: str | bool = False, metavar: str | None = None) -> Any:
    """Create an option whose default, shown as `default`, is defined by the study."""
    return typer.Option(help=text, show_default=default, metavar=metavar)


_SIMILARITIES = "varied|same|different"
_ScaleOption = Annotated[str | None, _create_option("A scale of the language.", "proportional")]
_ObjectsOption = Annotated[
    str | None, _create_option("Objects per scene, up to 100.", "6-22", "N|MIN-MAX")
]
_ScenesOption = Annotated[int | None, _create_option("Number of training scenes.", "8000")]
_StepsOption = Annotated[int | None, _create_option("Number of training steps.", "4000")]
_TestsOption = Annotated[int | None, _create_option("Number of test scenes.", "1000")]
_SeedsOption = Annotated[int | None, _create_option("Number of seeds, starting at --seed.")]


@app.command("scenes")
def export_scenes(
    output_directory: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="The output directory.")
    ],
    count: Annotated[int, typer.Option(help="Number of scenes.")] = 100,
    language: LanguageOption = "en-full",
    scale: _ScaleOption = None,
    objects: _ObjectsOption = None,
    focus: Annotated[int | None, _create_option("Objects that match noun and colour.")] = None,
    others: Annotated[int | None, _create_option("Number of all other objects.")] = None,
    spacing: Annotated[
        str | None, _create_option("Distance between objects.", metavar="random|close|wide")
    ] = None,
    grouping: Annotated[
        str | None, _create_option("Layout of the groups.", metavar="mixed|grouped|top|bottom")
    ] = None,
    form: Annotated[
        str | None, _create_option("Kind of the other objects.", metavar=_SIMILARITIES)
    ] = None,
    function: Annotated[
        str | None, _create_option("Bubbling of the other objects.", metavar=_SIMILARITIES)
    ] = None,
    decoys: Annotated[bool, typer.Option(help="Add other kinds in the query colour.")] = True,
    zoom: Annotated[int, typer.Option(help="Image enlargement factor, up to 8.")] = 1,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Render scenes, each with a query, a mask, boxes and the true counts."""
    design = drop_unset_options(
        focus=focus,
        others=others,
        spacing=spacing,
        grouping=grouping,
        form=form,
        objects=_parse_range(objects),
        function=function,
        decoys=decoys,
    )
    study = drop_unset_options(count=count, scale=scale, zoom=zoom, design=design)
    metrics = _run_study(
        output_directory, force, seed=seed, language=language, scenes=study
    ).metrics
    queries_path = output_directory / "queries.csv"
    summary = f"Wrote {count:,} scenes to {output_directory}, and their queries to {queries_path}"
    unused_words = ", ".join(
        word for word, usage_count in metrics["answers"].items() if not usage_count
    )
    notes = [f"Never the answer in these scenes: {unused_words}"] if unused_words else []
    print_result(as_json, dict(metrics) | {"path": str(output_directory)}, summary, *notes)


@app.command("learn")
def train_model(
    output_directory: OutputRunOption,
    language: LanguageOption = "en-full",
    model: Annotated[
        str, typer.Option(help="counter, bow, lstm, cnn-bow, cnn-lstm, san, qmn or qsan.")
    ] = "counter",
    scale: _ScaleOption = None,
    scenes: _ScenesOption = None,
    steps: _StepsOption = None,
    points: Annotated[int | None, _create_option("Pointing examples, up to 500.", "300")] = None,
    tests: _TestsOption = None,
    objects: _ObjectsOption = None,
    new_nouns: Annotated[
        str | None, _create_option("Nouns to teach only by pointing.", metavar="A,B")
    ] = None,
    new_colours: Annotated[
        str | None, _create_option("Colours to teach only by pointing.", metavar="A,B")
    ] = None,
    combinations: Annotated[
        float | None, _create_option("Fraction of (noun, colour) pairs to withhold.")
    ] = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a quantifier model on images, and test it on unseen scenes."""
    require_torch()
    study = drop_unset_options(
        model=model,
        scale=scale,
        scenes=scenes,
        steps=steps,
        points=points,
        tests=tests,
        new_nouns=split_comma_list(new_nouns),
        new_colours=split_comma_list(new_colours),
        combinations=combinations,
        design=drop_unset_options(objects=_parse_range(objects)),
    )
    _print_run(
        _run_study(output_directory, force, seed=seed, language=language, learn=study), as_json
    )


@app.command("describe")
def describe_images(
    run: RunArgument,
    queries: Annotated[
        Path | None, _create_option("A table of image, restrictor and scope.", metavar="FILE")
    ] = None,
    image: Annotated[Path | None, _create_option("A single image.", metavar="FILE")] = None,
    restrictor: Annotated[str | None, _create_option("The noun for --image.")] = None,
    scope: Annotated[str | None, _create_option("The colour for --image.")] = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the quantifier for the RESTRICTOR objects in each image that are SCOPE."""
    require_torch()
    from praxeme.core.tables import read_table
    from praxeme.experiments.quantifiers.describing import REQUIRED_COLUMNS, Describer

    if queries and not (image or restrictor or scope):
        table = read_table(queries, REQUIRED_COLUMNS, encoding)
        rows = list(zip(*(table[column] for column in REQUIRED_COLUMNS), strict=True))
        answers = Describer(run).describe_table(table, queries.parent, encoding)
    elif image and restrictor and scope and not queries:
        rows = [(str(image), restrictor, scope)]
        answers = [Describer(run).describe(image, restrictor, scope)]
    else:
        raise InputError("Pass either --queries FILE, or all of --image, --restrictor and --scope.")
    lines = [
        f"{path}: {noun}, {colour}: "
        + (
            f"{answer.word} (confidence {answer.confidence:.0%})"
            if answer.word
            else f"no answer ({answer.note})"
        )
        for (path, noun, colour), answer in zip(rows, answers, strict=True)
    ]
    result = {"words": [answer.word for answer in answers], "answers": list(map(asdict, answers))}
    print_result(as_json, result, "\n".join(lines))


@app.command("compare")
def compare_models(
    output_directory: OutputRunOption,
    cache: Annotated[
        Path | None, _create_option("Cache finished results here, to resume.", metavar="DIR")
    ] = None,
    models: Annotated[str | None, _create_option("The rows to compute.", "all", "A,B")] = None,
    seeds: _SeedsOption = None,
    language: LanguageOption = "en-full",
    scenes: _ScenesOption = None,
    steps: _StepsOption = None,
    tests: _TestsOption = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Test every model on Bernardi's four splits. This takes about half an hour on one core."""
    require_torch()
    from praxeme.experiments.quantifiers.comparison import (
        DEFAULT_SEED_COUNTS,
        build_comparison_table,
    )
    from praxeme.experiments.quantifiers.study import RESULTS

    seed_counts = {
        name: DEFAULT_SEED_COUNTS.get(name, 1) if seeds is None else seeds
        for name in split_comma_list(models) or DEFAULT_SEED_COUNTS
    }
    study = drop_unset_options(
        seeds=seed_counts, cache=cache, scenes=scenes, steps=steps, tests=tests
    )
    run = _run_study(output_directory, force, seed=seed, language=language, compare=study)
    # The last three columns do not fit in a terminal, and are in the report.
    header, *rows = (row[:-3] for row in build_comparison_table(run.run.read_results(RESULTS)))
    _print_run(run, as_json, build_table(header, rows))


@app.command("crossmodal")
def run_crossmodal_study(
    output_directory: OutputRunOption,
    language: LanguageOption = "en-full",
    seeds: _SeedsOption = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn quantifiers and cardinals as functions from nouns to scenes, and print each mAP."""
    require_torch()
    study = drop_unset_options(seeds=seeds)
    _print_run(
        _run_study(output_directory, force, seed=seed, language=language, crossmodal=study), as_json
    )


@app.command("coventry")
def run_coventry_study(
    output_directory: OutputRunOption,
    language: LanguageOption = "en-full",
    scale: Annotated[str | None, _create_option("A scale of counts.", "vague")] = None,
    seeds: _SeedsOption = None,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run Coventry's simulations of vague quantifiers, and print the held-out RMS errors."""
    require_torch()
    study = drop_unset_options(scale=scale, seeds=seeds)
    _print_run(
        _run_study(output_directory, force, seed=seed, language=language, coventry=study), as_json
    )


@app.command("fit")
def fit_scale(
    table: Annotated[Path, typer.Argument(help="Participants' choices or ratings.")],
    output_directory: OutputRunOption,
    word: Annotated[str | None, _create_option("The column of words.", "word")] = None,
    targets: Annotated[str | None, _create_option("The column of counts.", "targets")] = None,
    total: Annotated[
        str | None, _create_option("The column of totals, or a number.", "total")
    ] = None,
    rating: Annotated[str | None, _create_option("The column of ratings.", "rating")] = None,
    times: Annotated[str | None, _create_option("The column of frequencies.", "times")] = None,
    ends: Annotated[
        tuple[float, float] | None,
        _create_option("The ends of the rating scale.", "the table's", "LOW HIGH"),
    ] = None,
    of: Annotated[
        str | None, _create_option("The quantity that words measure.", metavar="proportion|count")
    ] = None,
    words: Annotated[str | None, _create_option("The words to fit.", "all", "A,B")] = None,
    encoding: EncodingOption = None,
    language: Annotated[str, typer.Option(help="The source of nouns and colours.")] = "en-full",
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fit a scale to human judgements, and write it to RUN/language.toml for use as a tutor."""
    study = drop_unset_options(
        table=table,
        word=word,
        targets=targets,
        rating=rating,
        ends=ends,
        of=of,
        encoding=encoding,
        total=int(total) if total and total.isdecimal() else total,
        words=split_comma_list(words),
        times=times,
    )
    run = _run_study(output_directory, force, seed=seed, language=language, fit=study)
    extra_fields = {"language": str(output_directory / "language.toml")}
    summary = dict(run.metrics) | extra_fields | {"words": ", ".join(run.metrics["words"])}
    _print_run(run, as_json, build_metrics_table(summary), **extra_fields)


@app.command("people")
def compare_with_humans(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The directory of public data sets.")],
    output_directory: OutputRunOption,
    run: Annotated[Path | None, _create_option("A trained model.", "train one", "RUN")] = None,
    language: LanguageOption = "en-full",
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare the default model's answers from pixels with published human data."""
    require_torch()
    study = drop_unset_options(run=run)
    result = _run_study(
        output_directory, force, seed=seed, language=language, data=data, people=study
    )
    _print_run(result, as_json)


def _run_study(output_directory: Path, overwrite: bool, **settings: Any) -> "LoadedRun":
    from praxeme.core.files import validate_model
    from praxeme.experiments.quantifiers.scenario import QuantifiersScenario
    from praxeme.experiments.runner import execute_scenario

    scenario = validate_model(QuantifiersScenario, settings, "Options")
    return execute_scenario(scenario, output_directory, overwrite=overwrite)


def _print_run(
    run: "LoadedRun", as_json: bool, table: RenderableType | None = None, **extra_fields: str
) -> None:
    """Write the report of `run`, and print its metrics with the JSON fields in `extra_fields`."""
    report_path = run.write_report()
    result = (
        dict(run.metrics) | extra_fields | {"run": str(run.directory), "report": str(report_path)}
    )
    table = table or build_metrics_table(run.metrics)
    print_result(as_json, result, table, f"Report: {report_path}")


def _parse_range(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–,]\s*(\d{1,9})\s*)?", text)):
        raise InputError(f"--objects must be a number or a range, as in 30 or 6-22; got {text!r}.")
    return int(match[1]), int(match[2] or match[1])
