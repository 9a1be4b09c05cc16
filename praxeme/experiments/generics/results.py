"""Serialisation of a fit for JSON output, tables and the report."""

from dataclasses import asdict
from typing import Any

import numpy as np

from praxeme.core.tables import write_table
from praxeme.experiments.runs import Run
from praxeme.generics.fitting import MODEL_NAME, GenericsFit
from praxeme.generics.predict import convert_to_units

KIND = "generics"
FIT_RESULTS, WORLD_RESULTS = "fit", "world"
"""The result names of a fit to human judgements, and of a run in simulation."""
LEARNER_FILE, PHRASEBOOK_FILE = "experience.json", "phrasebook.json"

_HISTOGRAM_BIN_COUNT = 25


def serialize_fit(fit: GenericsFit) -> dict[str, Any]:
    """Convert `fit` to JSON data. The top-level `r2` and `mse` are the model's, held out."""
    scores = {
        name: asdict(fit.score(name))
        | {f"fitted_{key}": value for key, value in asdict(fit.score(name, False)).items()}
        for name in fit.predictions
    }
    return {
        **asdict(fit.score()),
        "measure": fit.ratings.measure,
        "scores": scores,
        "speaker": asdict(fit.speaker),
        "intervals": dict(fit.intervals),
        "variants": [
            {"comparison": comparison, "doubt": doubt, "probability": probability}
            for (comparison, doubt), probability in fit.variants.items()
        ],
        "items": _serialize_items(fit),
        "priors": _serialize_priors(fit),
        "notes": list(fit.notes),
    }


def save_fit(run: Run, results: dict[str, Any]) -> None:
    """Store the result of `serialize_fit` in `run`, with the predictions also as CSV."""
    run.write_results(FIT_RESULTS, results)
    names = ["kind", "property", "referent", "people", "agreement", "prediction", "low", "high"]
    other_models = [name for name in results["scores"] if name != MODEL_NAME]
    rows = (
        [*(item[name] for name in names), *(item["held_out"][name] for name in other_models)]
        for item in results["items"]
    )
    write_table(run.directory / "predictions.csv", [*names, *other_models], rows)


def _serialize_items(fit: GenericsFit) -> list[dict[str, Any]]:
    items = fit.judgements.items
    columns = {
        "referent": convert_to_units(items.means, fit.ratings),
        "position": items.means,
        "people": fit.judgements.participant_counts.astype(int),
        "agreement": fit.judgements.agreement,
        "prediction": fit.predictions[MODEL_NAME].held_out,
        "low": fit.low,
        "high": fit.high,
    }
    return [
        {"kind": items.kinds[index], "property": items.properties[index]}
        | {name: values[index].item() for name, values in columns.items()}
        | {
            "held_out": {
                name: float(predictions.held_out[index])
                for name, predictions in fit.predictions.items()
            }
        }
        for index in range(len(items))
    ]


def _serialize_priors(fit: GenericsFit) -> list[dict[str, Any]]:
    """Return each property's prior in the fitted comparison class, and its rating histogram."""
    ratings, property_ids = fit.ratings, fit.judgements.items.property_ids
    prior, _ = ratings.fit_priors(property_ids, fit.speaker.comparison)
    is_present = ~np.isnan(ratings.values)
    histograms = np.zeros((len(ratings.properties.names), _HISTOGRAM_BIN_COUNT), int)
    bins = np.minimum(
        ratings.values[is_present] * _HISTOGRAM_BIN_COUNT + 1e-9, _HISTOGRAM_BIN_COUNT - 1
    ).astype(int)
    np.add.at(histograms, (ratings.properties.codes[is_present], bins), 1)
    return [
        {"property": ratings.properties.names[code], "ratings": histograms[code].tolist()}
        | {name: float(getattr(prior, name)[index]) for name in ("share", "a", "b")}
        for index, code in enumerate(property_ids)
    ]
