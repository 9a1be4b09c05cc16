"""The HTML report of a generics run."""

from collections.abc import Mapping
from typing import Any

from praxeme.agents.generic_learner import Generaliser
from praxeme.core.generalisation import Generalisation
from praxeme.experiments.generics.results import FIT_RESULTS, LEARNER_FILE, WORLD_RESULTS
from praxeme.experiments.runs import Run
from praxeme.generics.fitting import MODEL_NAME
from praxeme.generics.labels import make_label_key
from praxeme.report import generics_plots as plots
from praxeme.report.html import render_template

_MAX_BAR_COUNT = 6
_MAX_PANEL_COUNT = 40
_MAX_ROW_COUNT = 500


def render_report(run: Run) -> str:
    """Render the report of `run` as HTML."""
    return (
        _render_world_report(run, run.read_results(WORLD_RESULTS))
        if run.has_results(WORLD_RESULTS)
        else _render_fit_report(run, run.read_results(FIT_RESULTS))
    )


def _render_fit_report(run: Run, fit: Mapping[str, Any]) -> str:
    items, measure = fit["items"], fit["measure"]
    model_panels = [
        (
            name,
            score,
            plots.plot_predictions(
                items, [item["held_out"][name] for item in items], name == MODEL_NAME
            ),
        )
        for name, score in fit["scores"].items()
    ]
    panels = [
        (prior, plots.plot_fitted_prior(prior, _select_items(prior["property"], items), measure))
        for prior in fit["priors"][:_MAX_PANEL_COUNT]
    ]
    optional_plots = {}
    if "replication" in fit:
        optional_plots["replication"] = plots.plot_predictions(items, fit["replication"]["values"])
    if "past" in fit:
        past_items = fit["past"]["items"]
        optional_plots["manipulation"] = plots.plot_frequency_predictions(past_items, items)
        optional_plots["past"] = plots.plot_predictions(
            past_items, [item["prediction"] for item in past_items]
        )
    levels = {item["referent"] for item in items}
    if max(len(fit["priors"]), len(levels)) <= _MAX_BAR_COUNT and not any(i["kind"] for i in items):
        optional_plots["conditions"] = plots.plot_conditions(items, measure)
    return render_template(
        "generics_fit.html",
        title=run.manifest.settings.get("title") or "Generalisations against people's judgements",
        run=run,
        fit=fit,
        model_panels=model_panels,
        referent_plot=plots.plot_referents(items, measure),
        panels=panels,
        optional_plots=optional_plots,
        rows=sorted(items, key=lambda item: -item["agreement"])[:_MAX_ROW_COUNT],
    )


def _select_items(name: str, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [item for item in items if make_label_key(item["property"]) == make_label_key(name)]


def _render_world_report(run: Run, world: Mapping[str, Any]) -> str:
    learner = Generaliser.load(run.directory / LEARNER_FILE)
    contrast = []
    for entry in world["contrast"].values():
        meaning = Generalisation(entry["kind"], entry["property"])
        if entry["sentence"]:
            verdict = learner.judge(meaning)
            image_uri = plots.plot_learned_prior(learner.compute_prior(meaning), verdict.expected)
            contrast.append((entry["sentence"], verdict, image_uri))
    return render_template(
        "generics_world.html",
        title=run.manifest.settings.get("title") or f"Generalisations in {world['language']}",
        run=run,
        world=world,
        contrast=contrast,
        overview=plots.plot_verdicts(
            [v for v in world["verdicts"] if v["construction"] == "generic"]
        ),
    )
