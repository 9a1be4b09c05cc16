"""Comparing the default model with four published human studies, whose data the user supplies.

The model counts the objects in rendered scenes that have each study's numbers. Curves are fitted
from those counts to a subset of the participants' answers, and evaluated on the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from praxeme.agents.tutor.number_estimation import NumberEstimator
from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.core.tables import read_table
from praxeme.experiments.quantifiers.datasets import (
    QuantifierStream,
    create_stream_rng,
    render_dataset,
    split_queries,
)
from praxeme.experiments.quantifiers.judgement_tables import JudgementTableConfig
from praxeme.experiments.quantifiers.judgements import (
    QuantifierJudgements,
    build_panel_data,
    compute_correlation,
)
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.experiments.quantifiers.training import QuantifierTrainer, QuantifierTrainingConfig
from praxeme.quantifiers import ModelName
from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import Floats
from praxeme.vision.requirements import require_torch
from praxeme.world.scene import MAX_OBJECT_COUNT
from praxeme.world.scene_camera import SceneCamera

if TYPE_CHECKING:
    from praxeme.quantifiers.counter import CountingModel

_VAQUUM_WORDS = ("few", "a few", "some", "many", "a lot of")
_DATA_FILES = (
    "pezzelle2018/counts.csv",
    "pezzelle2018/scene_combinations.csv",
    "vaquum/images.csv",
    "vaquum/ratings.csv",
    "vantiel2021/production.csv",
    "cheyette2019/estimates.csv",
)


class SceneCounter:
    """Renders scenes with given numbers of objects, and returns a model's counts."""

    def __init__(self, model: "CountingModel", tutor: SceneTutor, rng: np.random.Generator) -> None:
        self.model, self.tutor, self.rng, self.camera = model, tutor, rng, SceneCamera()

    def count_objects(
        self, targets: Indices, totals: Indices, max_object_count: int
    ) -> tuple[Indices, Indices]:
        """Return the detected target and total counts, in scenes that also have distractors."""
        generator = SceneGenerator(self.tutor, SceneDesign(objects=(1, max_object_count)))
        rng = self.rng
        sizes = rng.integers(totals, np.minimum(totals + 10, max_object_count) + 1)
        queries = rng.integers(
            [len(self.tutor.nouns), len(self.tutor.colours)], size=(len(totals), 2)
        )
        scene_specs = zip(
            queries.tolist(), targets.tolist(), totals.tolist(), sizes.tolist(), strict=True
        )
        trials = [
            generator.build_trial(rng, tuple(query), *scene_spec)
            for query, *scene_spec in scene_specs
        ]
        counts = [
            detections.count_objects()
            for detections in self.model.look(
                render_dataset(self.tutor, trials, self.camera).images
            )
        ]
        pairs = [
            (target_counts[noun, colour], total_counts[noun])
            for (target_counts, total_counts), (noun, colour) in zip(counts, queries, strict=True)
        ]
        return np.array(pairs)[:, 0], np.array(pairs)[:, 1]


class HumanComparisonStudy(QuantifierStudy):
    """Compare the default model with human judgements.

    Attributes:
        run: A run of the default model in this language. If None, a model is trained.
        teaching: The training settings of that model.
        scenes: The number of scenes per ratio of pezzelle2018.
        halves: The number of random 50/50 splits of the vaquum participants.
    """

    run: Path | None = None
    teaching: QuantifierTrainingConfig = QuantifierTrainingConfig()
    scenes: Annotated[int, Field(ge=1, le=1000)] = 60
    halves: Annotated[int, Field(ge=1, le=100)] = 10

    def run_study(self, context: StudyContext) -> Results:
        if context.data is None:
            raise InputError("This study needs human data. Pass its directory as --data.")
        data_directory = context.base_directory / context.data
        rng = create_stream_rng(context.seed, QuantifierStream.STUDY)
        data_directory = (
            data_directory / "quantifiers"
            if (data_directory / "quantifiers").is_dir()
            else data_directory
        )
        for name in _DATA_FILES:
            if not (data_directory / name).is_file():
                raise InputError(f"{data_directory} has no {name}. See docs/quantifier-people.md.")
        tutor = context.create_tutor(self.teaching.scale)
        counter = SceneCounter(self._load_or_train_model(context, tutor), tutor, rng)
        studies = {
            "pezzelle2018": evaluate_pezzelle(
                data_directory / "pezzelle2018", counter, self.scenes
            ),
            "vaquum": evaluate_vaquum(data_directory / "vaquum", counter, self.halves),
            "vantiel2021": evaluate_van_tiel(data_directory / "vantiel2021"),
            "cheyette2019": calibrate_estimator(data_directory / "cheyette2019"),
        }
        return {
            "metrics": {name: result.pop("metrics") for name, result in studies.items()},
            **studies,
        }

    def _load_or_train_model(self, context: StudyContext, tutor: SceneTutor) -> "CountingModel":
        require_torch()
        from praxeme.quantifiers.counter import CountingModel
        from praxeme.quantifiers.models import load_counter

        if self.run:
            model = load_counter(context.base_directory / self.run)
            if model.vocabulary.words != tutor.vocabulary.words:
                raise InputError(f"{self.run} was trained on other words. Pass its --language.")
            return model
        splits = split_queries(
            tutor.vocabulary, (), (), 0, create_stream_rng(context.seed, QuantifierStream.WITHHOLD)
        )
        trainer = QuantifierTrainer(tutor, self.teaching, splits, context.seed)
        trained_model, _ = trainer.train_model(ModelName.COUNTER)
        assert isinstance(trained_model, CountingModel)
        return trained_model


def evaluate_pezzelle(directory: Path, counter: SceneCounter, scene_count: int) -> Results:
    """Predict the choice among nine words at each ratio, from curves fitted to the other ratios."""
    table = read_table(directory / "counts.csv", ["proportion", "n"])
    columns = [name for name in table.names if name not in ("ratio", "proportion", "n")]
    ratios = table.numbers("proportion", 0, 1)
    choice_counts = np.column_stack([table.numbers(name, 0) for name in columns])
    observed = choice_counts / choice_counts.sum(axis=1, keepdims=True)
    scenes = read_table(directory / "scene_combinations.csv", ["n_target", "n_total"])
    targets, totals = (
        scenes.numbers(name, 0, 22, require_integers=True) for name in ("n_target", "n_total")
    )
    rows = np.concatenate(
        [
            counter.rng.choice(np.flatnonzero(abs(targets / totals - ratio) < 1e-3), scene_count)
            for ratio in ratios
        ]
    )
    detected_targets, detected_totals = counter.count_objects(
        targets[rows].astype(int), totals[rows].astype(int), 22
    )
    forms = tuple(name.replace("_", " ") for name in columns)

    def build_judgements(quantities: Floats) -> QuantifierJudgements:
        """Divide each ratio's choices evenly among `quantities`, shaped (ratios, scenes)."""
        arrays = quantities[..., None], np.arange(len(forms)), choice_counts[:, None]
        flat_quantities, word_indices, counts = map(np.ravel, np.broadcast_arrays(*arrays))
        weights = counts / quantities.shape[1]
        return QuantifierJudgements("proportion", forms, flat_quantities, word_indices, weights)

    def predict_held_out_ratios(quantities: Floats) -> Floats:
        judgements, predictions = build_judgements(quantities), []
        ratio_indices = np.arange(len(ratios)).repeat(quantities.shape[1] * len(forms))
        for index, ratio_quantities in enumerate(quantities):
            scale = judgements.select_rows(ratio_indices != index).fit_scale()
            predictions.append(scale.compute_choice_probabilities(ratio_quantities, 1).mean(axis=0))
        return np.array(predictions)

    detected_ratios = (detected_targets / detected_totals.clip(1)).reshape(len(ratios), scene_count)
    from_pixels = predict_held_out_ratios(detected_ratios)
    from_true_counts = predict_held_out_ratios(ratios[:, None])
    baseline = (observed.sum(axis=0) - observed) / (len(observed) - 1)
    # "None" and "all" occur at one ratio each, so those ratios cannot be predicted from the rest.
    is_inner = (ratios > 0) & (ratios < 1)
    metrics = {
        "r_pixels": compute_correlation(from_pixels[is_inner], observed[is_inner]),
        "r_true_counts": compute_correlation(from_true_counts[is_inner], observed[is_inner]),
        "r_ignoring_ratio": compute_correlation(baseline[is_inner], observed[is_inner]),
        "r_pixels_with_ends": compute_correlation(from_pixels, observed),
    }
    from_pixels[~is_inner] = np.nan
    panel = build_panel_data(build_judgements(ratios[:, None]), ratios, observed, from_pixels)
    return {"metrics": metrics, **panel}


def evaluate_vaquum(directory: Path, counter: SceneCounter, split_count: int) -> Results:
    """Predict half of the participants' mean ratings by count bin and word, from the other half."""
    images = read_table(directory / "images.csv", ["img_name", "count", "bin_label"])
    table = read_table(
        directory / "ratings.csv", ["participant", "img_name", "quantifier", "value"]
    )
    table = table.select_rows(np.flatnonzero(np.isin(table["quantifier"], _VAQUUM_WORDS)))
    image_indices = _find_indices(table["img_name"], images["img_name"])
    counts = images.numbers("count", 1, MAX_OBJECT_COUNT, require_integers=True).astype(int)
    bins = images.numbers("bin_label", 0, require_integers=True).astype(int)[image_indices]
    detected_counts = counter.count_objects(counts, counts, MAX_OBJECT_COUNT)[0]
    judgements = QuantifierJudgements(
        "count",
        _VAQUUM_WORDS,
        counts[image_indices].astype(float),
        _find_indices(table["quantifier"], _VAQUUM_WORDS),
        table.numbers("value", 0, 100) / 100,
        is_rated=True,
    )
    conditions = {
        "pixels": replace(judgements, quantities=detected_counts[image_indices].astype(float)),
        "true_counts": judgements,
    }
    participants = np.unique(table["participant"], return_inverse=True)[1]
    errors: dict[str, list[float]] = {}
    for _ in range(split_count):
        is_test = counter.rng.permutation(participants.max() + 1)[participants] % 2 == 1
        train, test = judgements.select_rows(~is_test), judgements.select_rows(is_test)
        observed = test.compute_means(bins[is_test])
        predictions = {"ignoring_count": train.compute_means(np.zeros_like(bins[~is_test]))}
        for name, condition in conditions.items():
            scale = condition.select_rows(~is_test).fit_scale()
            predicted = condition.select_rows(is_test).predict_rows(scale)
            predictions[name] = test.compute_means(bins[is_test], predicted)
        for name, means in predictions.items():
            rmse = 100 * np.sqrt(np.nanmean(np.square(means - observed)))
            errors.setdefault(name, []).append(rmse)
    metrics = {f"rmse_{name}": float(np.mean(values)) for name, values in errors.items()} | {
        "rmse_pixels_sd": float(np.std(errors["pixels"])),
        "largest_gap": float(np.abs(np.subtract(errors["pixels"], errors["true_counts"])).max()),
        "count_error": float(np.abs(detected_counts - counts).mean()),
        "cells": observed.size,
    }
    bin_means = np.bincount(bins, judgements.quantities) / np.bincount(bins).clip(1)
    panel = build_panel_data(judgements, bin_means, observed, predictions["pixels"])
    return {"metrics": metrics, **panel}


def evaluate_van_tiel(directory: Path) -> Results:
    """Predict the free choices of experiment 1b from those of 1a, using the true counts.

    The study's 432 dots exceed the capacity of a rendered scene.
    """
    path = directory / "production.csv"
    table = read_table(path, ["experiment", "participant", "response"])
    responses, is_train = np.array(table["response"]), np.array(table["experiment"]) == "1a"
    participants = 2 * np.unique(table["participant"], return_inverse=True)[1] + is_train
    # The authors exclude participants who answered "all" or "none" at least five times.
    is_included = np.bincount(participants, np.isin(responses, ["all", "none"]))[participants] < 5
    train_responses = responses[is_included & is_train & (responses != "<other>")]
    forms, counts = np.unique(train_responses, return_counts=True)
    frequent_words = tuple(forms[np.argsort(-counts)[:15]].tolist())
    config = JudgementTableConfig(table=path, targets="n_red", total=432, words=frequent_words)
    judgements, _ = config.read_judgements()
    is_frequent = np.isin(responses, frequent_words)
    scale = judgements.select_rows((is_included & is_train)[is_frequent]).fit_scale()
    test = judgements.select_rows((is_included & ~is_train)[is_frequent])
    bins, bin_means = test.bin_quantities(10)
    curves = test.predict_curves(scale, test.quantities)
    predicted = np.array([curves[bins == index].mean(axis=0) for index in range(len(bin_means))])
    observed = test.compute_means(bins)
    return {
        "metrics": {"r": compute_correlation(predicted, observed)},
        **build_panel_data(test, bin_means, observed, predicted),
    }


def calibrate_estimator(directory: Path) -> Results:
    """Fit the tutor's number estimator to the estimates of Cheyette and Piantadosi."""
    table = read_table(directory / "estimates.csv", ["n", "estimate"])
    numbers, estimates = table.numbers("n", 1), table.numbers("estimate", 0)
    estimator, levels = NumberEstimator.fit(numbers, estimates), np.unique(numbers)
    return {
        "metrics": {"exponent": estimator.exponent, "noise": estimator.noise},
        "numbers": levels.tolist(),
        "people": [float(np.median(estimates[numbers == level])) for level in levels],
        "model": estimator.predict_median(levels).tolist(),
    }


def _find_indices(names: Sequence[str], reference_names: Sequence[str]) -> Indices:
    indices = {name: index for index, name in enumerate(reference_names)}
    return np.array([indices[name] for name in names])
