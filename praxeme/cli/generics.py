"""The `generics` commands that use tables of human ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.console import RenderableType

from praxeme.cli import generics_world
from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    build_table,
    drop_unset_options,
    print_result,
)
from praxeme.cli.naming import EncodingOption

if TYPE_CHECKING:
    from praxeme.core.tables import Table
    from praxeme.generics.predict import ItemPredictions
    from praxeme.generics.ratings import PrevalenceRatings

app = typer.Typer(help="Generics, habituals and causals: from human ratings, and in simulation.")

_MAX_DISPLAYED_ROWS = 60
_MODEL_PANEL = "Model"

PriorsOption = Annotated[
    Path, typer.Option(help="Ratings, with columns kind, property and percent.")
]
ScaleOption = Annotated[
    Literal["percent", "proportion"] | None,
    typer.Option(help="The scale of numbers without a % sign, if it is ambiguous."),
]
OutputTableOption = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Also write a CSV or TSV table.")
]
UtteranceOption = Annotated[
    Literal["generic", "soft", "some", "most", "all"],
    typer.Option(help="The utterance.", rich_help_panel=_MODEL_PANEL),
]
FitRunOption = Annotated[
    Path | None,
    typer.Option(
        "--fit", metavar="RUN", help="Use the settings of a fit.", rich_help_panel=_MODEL_PANEL
    ),
]
ComparisonOption = Annotated[
    str | None,
    typer.Option(
        help="Compare with all kinds, those having the property, or a class from the ratings; "
        "a listener's may also be inferred.",
        metavar="all|having|CLASS",
        rich_help_panel=_MODEL_PANEL,
    ),
]
OptimalityOption = Annotated[
    float | None, typer.Option(help="The speaker's rationality.", rich_help_panel=_MODEL_PANEL)
]
CostOption = Annotated[
    float | None, typer.Option(help="Log odds against speaking.", rich_help_panel=_MODEL_PANEL)
]
DoubtOption = Annotated[
    float | None, typer.Option(help="The weight of a flat prior.", rich_help_panel=_MODEL_PANEL)
]


@app.command("endorse")
def predict_endorsements(
    priors: PriorsOption,
    items: Annotated[Path, typer.Option(help="Generalisations, with columns kind and property.")],
    scale: ScaleOption = None,
    encoding: EncodingOption = None,
    utterance: UtteranceOption = "generic",
    fit_directory: FitRunOption = None,
    comparison: ComparisonOption = None,
    optimality: OptimalityOption = None,
    cost: CostOption = None,
    doubt: DoubtOption = None,
    output_path: OutputTableOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Predict the fraction of people who agree with each generalisation."""
    from praxeme import generics

    ratings = generics.read_ratings(_read_table(priors, encoding), scale)
    settings = _merge_settings(
        ratings, fit_directory, comparison=comparison, optimality=optimality, cost=cost, doubt=doubt
    )
    result = generics.endorse(ratings, _read_table(items, encoding), utterance, scale, **settings)
    columns = {
        "endorsement": result.values,
        "low": result.low,
        "high": result.high,
        "referent": result.referent,
        "typical": result.typical,
    }
    _print_predictions(result, "endorsements", columns, output_path, force, as_json)


@app.command("interpret")
def predict_interpretations(
    priors: PriorsOption,
    items: Annotated[
        Path | None, typer.Option(help="Generalisations. By default, one for each property.")
    ] = None,
    scale: ScaleOption = None,
    encoding: EncodingOption = None,
    utterance: UtteranceOption = "generic",
    fit_directory: FitRunOption = None,
    comparison: ComparisonOption = None,
    optimality: OptimalityOption = None,
    cost: CostOption = None,
    doubt: DoubtOption = None,
    output_path: OutputTableOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Predict the prevalence that a listener infers from each generalisation."""
    from praxeme import generics

    ratings = generics.read_ratings(_read_table(priors, encoding), scale)
    settings = _merge_settings(
        ratings, fit_directory, comparison=comparison, optimality=optimality, cost=cost, doubt=doubt
    )
    item_table = _read_table(items, encoding) if items else None
    result = generics.interpret(ratings, item_table, utterance, scale, **settings)
    columns = {
        "expected": result.values,
        "low": result.low,
        "high": result.high,
        "before": result.before,
    } | {f"class {name}": probabilities for name, probabilities in result.classes.items()}
    _print_predictions(result, "interpretations", columns, output_path, force, as_json)


@app.command("fit")
def fit_model(
    priors: PriorsOption,
    items: Annotated[
        Path, typer.Option(help="Judgements: kind, property, and agree or else n_agree and n.")
    ],
    scale: ScaleOption = None,
    encoding: EncodingOption = None,
    output_directory: Annotated[
        Path | None, typer.Option("--out", metavar="RUN", help="Store the fit and a report.")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fit the model to human judgements, and compare it with baselines on held-out items."""
    from praxeme import generics
    from praxeme.experiments.generics.results import serialize_fit

    tables = _read_table(priors, encoding), _read_table(items, encoding)
    fit_results = serialize_fit(generics.fit(*tables, scale))
    lines = [
        _format_settings(fit_results["speaker"], fit_results["intervals"]),
        *fit_results["notes"],
    ]
    if output_directory:
        from praxeme.experiments.generics.run import create_fit_run

        settings = {"priors": str(priors), "items": str(items), "scale": scale}
        run = create_fit_run(fit_results, settings, output_directory, force)
        lines.append(f"Report: {run.write_report()}")
    scores = [
        [name, score["r2"], f"{score['mse']:.4f}", score["fitted_r2"]]
        for name, score in fit_results["scores"].items()
    ]
    header = [f"{len(fit_results['items'])} items", "r², held out", "MSE, held out", "r², fitted"]
    print_result(as_json, fit_results, build_table(header, scores), *lines)


app.add_typer(generics_world.app)


def _read_table(path: Path, encoding: str | None) -> "Table":
    from praxeme.core.tables import read_table

    return read_table(path, ["property"], encoding)


def _merge_settings(
    ratings: "PrevalenceRatings", fit_directory: Path | None, **options: object
) -> dict[str, Any]:
    """Return the settings of the fit in `fit_directory`, overridden by the given `options`."""
    settings = {}
    if fit_directory:
        from praxeme.experiments.generics.run import load_generics_run

        settings = asdict(load_generics_run(fit_directory).read_speaker_settings(ratings.measure))
    return settings | drop_unset_options(**options)


def _print_predictions(
    result: "ItemPredictions",
    key: str,
    numeric_columns: Mapping[str, Any],
    output_path: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Print one row per item, and write any `output_path`. `key` is the JSON key of `values`."""
    from praxeme.core.tables import write_table

    columns = {"kind": result.kinds, "property": result.properties}
    columns |= {name: values.tolist() for name, values in numeric_columns.items()}
    if output_path:
        write_table(output_path, list(columns), zip(*columns.values(), strict=True), overwrite)
    displayed_columns = {
        name: cells for name, cells in columns.items() if name != "kind" or any(cells)
    }
    unit = "fractions from 0 to 1" if result.measure == "prevalence" else "times a year"
    quantity_names = "Referent and typical" if key == "endorsements" else "Expectations"
    parts: list[RenderableType] = [
        build_table(
            list(displayed_columns),
            islice(zip(*displayed_columns.values(), strict=True), _MAX_DISPLAYED_ROWS),
        ),
        f"Low to high is a 95% interval. {quantity_names} are {unit}.",
        _format_settings(asdict(result.speaker), {}),
        *result.notes,
    ]
    if len(result.kinds) > _MAX_DISPLAYED_ROWS:
        hint = (
            f"All are in {output_path}."
            if output_path
            else "For all of them, pass --out or --json."
        )
        parts.append(
            f"These are the first {_MAX_DISPLAYED_ROWS} of {len(result.kinds):,} items. {hint}"
        )
    values = columns.pop(next(iter(numeric_columns)))
    metadata = {"measure": result.measure, "speaker": asdict(result.speaker), "notes": result.notes}
    print_result(as_json, {key: values, **columns, **metadata}, *parts)


def _format_settings(speaker: Mapping[str, Any], intervals: Mapping[str, Sequence[float]]) -> str:
    def format_setting(name: str) -> str:
        interval = " (95%: {:g} to {:g})".format(*intervals[name]) if name in intervals else ""
        return f"{name} {speaker[name]}{interval}"

    return f"Settings: {', '.join(map(format_setting, speaker))}."
