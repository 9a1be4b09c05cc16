"""The HTML report of a quantifier run, with one template per study."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_bytes
from praxeme.core.tables import read_table
from praxeme.experiments.quantifiers.comparison import BASELINES, build_comparison_table
from praxeme.experiments.quantifiers.coventry import PUBLISHED_ERRORS
from praxeme.experiments.quantifiers.coventry_stimuli import FISH_COUNTS
from praxeme.experiments.quantifiers.datasets import TRAINING_SPLIT
from praxeme.experiments.quantifiers.study import RESULTS, Results
from praxeme.experiments.runs import Run
from praxeme.quantifiers.scales import Scale
from praxeme.report.html import encode_data_uri, render_template
from praxeme.report.quantifiers_plots import (
    plot_accuracy_by_quantity,
    plot_heatmap,
    plot_loss_curve,
    plot_number_estimates,
    plot_word_curves,
)

_MAX_GALLERY_SIZE = 24
_TemplateContext = dict[str, Any]


def render_report(run: Run) -> str:
    """Render the report of `run` as HTML."""
    results = run.read_results(RESULTS)
    if (study := results["study"]) not in _REPORTS:
        raise InputError(f"{run.directory}: unknown study {study!r}. Upgrade Praxeme.")
    default_title, build_context = _REPORTS[study]
    return render_template(
        f"quantifiers_{study}.html",
        run=run,
        title=run.manifest.settings.get("title") or default_title,
        results=results,
        metrics=results["metrics"],
        **build_context(run, results),
    )


def _build_scenes_context(run: Run, results: Results) -> _TemplateContext:
    table = read_table(run.directory / "queries.csv")
    row_count = min(len(table), _MAX_GALLERY_SIZE)
    rows = [{name: table[name][index] for name in table.names} for index in range(row_count)]
    images = [_encode_png(run.directory / "images" / Path(row["image"]).name) for row in rows]
    return {"gallery": list(zip(images, rows, strict=True))}


def _build_training_context(run: Run, results: Results) -> _TemplateContext:
    scale, analysis = Scale.model_validate(results["scale"]), results["splits"][TRAINING_SPLIT]
    curves = {
        "of": scale.of,
        "rated": False,
        "words": scale.forms,
        "quantities": analysis["quantities"],
        "people": scale.compute_choice_probabilities(analysis["quantities"], 1).T,
        "model": analysis["curves"],
    }
    images = _encode_example_images(run, len(results["examples"]))
    return {
        "words": scale.forms,
        "examples": list(zip(images, results["examples"], strict=True)),
        "curves": plot_word_curves(curves, reference_label="tutor"),
        "by_quantity": plot_accuracy_by_quantity(results["splits"], scale.of),
        "losses": plot_loss_curve(results["losses"]),
    }


def _build_comparison_context(run: Run, results: Results) -> _TemplateContext:
    scale = Scale.model_validate(results["scale"])
    return {
        "words": scale.forms,
        "table": build_comparison_table(results),
        "models": {
            name: (first_seed["splits"], plot_accuracy_by_quantity(first_seed["splits"], scale.of))
            for name, (first_seed, *_) in results["cells"].items()
            if name not in BASELINES
        },
    }


def _build_crossmodal_context(run: Run, results: Results) -> _TemplateContext:
    per_seed, objectives = results["seeds"], list(results["metrics"]["quantifiers"])
    columns = [(objective, metric) for objective in objectives for metric in ("mAP", "P@2")]
    rows = [
        [word, *(_summarize_seeds(per_seed, (word_class, word, *key), ".2f") for key in columns)]
        for word_class, words in per_seed[0].items()
        for word in words
    ]
    return {"table": [["word", *map(" ".join, columns)], *rows]}


def _build_coventry_context(run: Run, results: Results) -> _TemplateContext:
    per_seed, last_seed = results["seeds"], results["seeds"][-1]

    def summarize_value(*keys: str | int, format_spec: str = ".3f") -> str:
        return _summarize_seeds(per_seed, keys, format_spec)

    errors = [
        [
            name.replace("_", " "),
            summarize_value("errors", name),
            summarize_value("errors", f"{name}_baseline"),
            PUBLISHED_ERRORS.get(name, ""),
        ]
        for name in last_seed["errors"]
        if not name.endswith("_baseline")
    ]
    factors, conditions = list(last_seed["components"][0]), list(last_seed["effects"])
    components = [
        [
            index + 1,
            *(summarize_value("components", index, name, format_spec=".2f") for name in factors),
        ]
        for index in range(len(last_seed["components"]))
    ]
    effects = {
        outcome: [["factor", *conditions]]
        + [
            [
                factor,
                *(
                    summarize_value("effects", condition, factor, outcome, format_spec="+z.3f")
                    for condition in conditions
                ),
            ]
            for factor in last_seed["effects"]["tutor"]
        ]
        for outcome in ("number", "rating")
    }
    orders = [
        [name, *(summarize_value("orders", name, stage, format_spec=".0f") for stage in stages)]
        for name, stages in last_seed["orders"].items()
    ]
    curves = {
        "of": "striped fish",
        "rated": True,
        "words": results["words"],
        "quantities": FISH_COUNTS,
        "people": np.mean([result["curves"]["tutor"] for result in per_seed], axis=0).T,
        "model": np.mean([result["curves"]["network"] for result in per_seed], axis=0).T,
    }
    heatmaps = [list(map(plot_heatmap, maps)) for maps in results["maps"]]
    word_heatmaps = map(plot_heatmap, last_seed["imagined"])
    return {
        "errors": [["network", "RMS error", "mean baseline", "Coventry's"], *errors],
        "components": [["component", *factors], *components],
        "effects": effects,
        "orders": [["order", "first task alone", "then number", "then ratings"], *orders],
        "curves": plot_word_curves(curves, reference_label="tutor", model_label="network"),
        "views": list(zip(_encode_example_images(run, len(heatmaps)), heatmaps, strict=True)),
        "imagined": list(
            zip(results["words"], word_heatmaps, last_seed["imagined_numbers"], strict=True)
        ),
    }


def _build_people_context(run: Run, results: Results) -> _TemplateContext:
    names = ("pezzelle2018", "vaquum", "vantiel2021")
    figures = {name: plot_word_curves(results[name]) for name in names}
    return {"figures": figures | {"cheyette2019": plot_number_estimates(results["cheyette2019"])}}


def _build_fit_context(run: Run, results: Results) -> _TemplateContext:
    return {"curves": plot_word_curves(results["panel"], model_label="fitted")}


def _summarize_seeds(per_seed: Sequence[Any], keys: Sequence[str | int], format_spec: str) -> str:
    """Format the mean and standard deviation of the value at the path `keys` in each seed.

    A value of None means that the seed did not reach the criterion.
    """
    values = per_seed
    for key in keys:
        values = [value[key] for value in values]
    numbers = [value for value in values if value is not None]
    parts = [f"{np.mean(numbers):{format_spec}}"] if numbers else []
    if len(numbers) > 1:
        parts.append(f"± {np.std(numbers, ddof=1):{format_spec.lstrip('+z')}}")
    if len(numbers) < len(values):
        parts.append(f"({len(values) - len(numbers)} never)")
    return " ".join(parts)


def _encode_example_images(run: Run, count: int) -> list[str]:
    return [_encode_png(run.directory / f"example-{index}.png") for index in range(count)]


def _encode_png(path: Path) -> str:
    return encode_data_uri(read_bytes(path, 16 * MEGABYTE), "image/png")


_REPORTS: dict[str, tuple[str, Callable[[Run, Results], _TemplateContext]]] = {
    "scenes": ("Scenes", _build_scenes_context),
    "learn": ("Quantifiers from pixels", _build_training_context),
    "compare": ("Models of quantifiers compared", _build_comparison_context),
    "crossmodal": ("Quantifiers against cardinals", _build_crossmodal_context),
    "coventry": ("Vague quantifiers: Coventry's model", _build_coventry_context),
    "people": ("The model compared with human data", _build_people_context),
    "fit": ("A scale fitted to human judgements", _build_fit_context),
}
