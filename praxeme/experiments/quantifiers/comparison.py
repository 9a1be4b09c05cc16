"""Every model on every split, with baselines that each omit one part of the input.

One training run serves all four splits: each seed withholds some nouns, colours and pairs at once.
All models of a seed get the same scenes, answers, pointing examples and number of steps.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core import formats
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import read_json, write_json
from praxeme.core.fingerprint import compute_code_fingerprint, compute_digest
from praxeme.experiments.quantifiers.datasets import (
    TRAINING_SPLIT,
    QuantifierStream,
    SceneDataset,
    create_stream_rng,
    split_queries,
)
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.experiments.quantifiers.training import (
    PointingMode,
    QuantifierTrainer,
    QuantifierTrainingConfig,
)
from praxeme.quantifiers import ModelName
from praxeme.quantifiers.scales import Floats
from praxeme.vision.requirements import require_torch

ABLATIONS: dict[str, PointingMode] = {
    "counter without pointing at new words": "queried",
    "counter without any pointing": "none",
}
PUBLISHED_ACCURACIES = {
    "bow": (0.255, 0.252, 0.203, 0.252),
    "lstm": (0.3135, 0.239, 0.218, 0.223),
    "cnn-bow": (0.267, 0.248, 0.189, 0.255),
    "cnn-lstm": (0.3475, 0.239, 0.204, 0.228),
    "san": (0.375, 0.26, 0.205, 0.234),
    "qmn": (0.341, 0.232, 0.22, 0.283),
    "qsan": (0.452, 0.286, 0.221, 0.26),
}
"""Bernardi's accuracies on Q-ImageNet, by split. Photographs are much harder than these scenes."""
_MAX_GROUP_COUNT = 5


def _extract_features_without_image(dataset: SceneDataset) -> Floats:
    return np.column_stack([dataset.nouns, dataset.colours]).astype(float)


def _extract_features_without_noun(dataset: SceneDataset) -> Floats:
    """Return the size of the largest groups, with their count and fraction in the query colour."""
    targets = dataset.counts[np.arange(len(dataset.nouns)), :, dataset.colours]
    order = np.lexsort((-targets, -dataset.totals))[:, :_MAX_GROUP_COUNT]
    sizes, counts = (np.take_along_axis(array, order, 1) for array in (dataset.totals, targets))
    return np.column_stack([sizes, counts, counts / sizes.clip(1)])


def _extract_features_without_colour(dataset: SceneDataset) -> Floats:
    """Return the restrictor's size and its colour histogram, in descending order."""
    histograms = dataset.counts[np.arange(len(dataset.nouns)), dataset.nouns]
    counts = -np.sort(-histograms)[:, :_MAX_GROUP_COUNT]
    return np.column_stack([dataset.total, counts, counts / dataset.total[:, None]])


BASELINES: dict[str, Callable[[SceneDataset], Floats]] = {
    "ignores the image": _extract_features_without_image,
    "ignores the noun": _extract_features_without_noun,
    "ignores the colour": _extract_features_without_colour,
}
"""Each baseline gets the true counts except for the omitted part, which measures leakage."""
DEFAULT_SEED_COUNTS = {
    **dict.fromkeys(["counter", "qsan", "san"], 3),
    **dict.fromkeys([*ABLATIONS, "qmn", "cnn-lstm", "cnn-bow"], 1),
    **dict.fromkeys(["lstm", "bow", *BASELINES], 3),
}


class ModelComparisonStudy(QuantifierTrainingConfig, QuantifierStudy):
    """Trains and evaluates several models.

    Attributes:
        seeds: The number of seeds for each model, ablation or baseline.
        withheld: The number of nouns, and of colours, that occur only in pointing examples.
        combinations: The fraction of the other pairs that is never queried.
        cache: A directory for finished results, from which the study can be resumed.
    """

    seeds: dict[str, Annotated[int, Field(ge=1, le=100)]] = Field(
        default=DEFAULT_SEED_COUNTS, min_length=1
    )
    withheld: Annotated[int, Field(ge=1)] = 2
    combinations: Annotated[float, Field(gt=0, le=0.9)] = 0.15
    cache: Path | None = None

    @field_validator("seeds")
    @classmethod
    def _check_model_names(cls, seeds: dict[str, int]) -> dict[str, int]:
        for name in seeds.keys() - DEFAULT_SEED_COUNTS.keys():
            hint = format_suggestion(name, DEFAULT_SEED_COUNTS)
            raise ValueError(f"unknown model {name!r}. {hint}")
        return seeds

    def run_study(self, context: StudyContext) -> Results:
        require_torch()
        tutor = context.create_tutor(self.scale)
        results: dict[str, list[Results]] = {name: [] for name in self.seeds}
        for seed_offset in range(max(self.seeds.values())):
            trainer = self._create_trainer(tutor, context.seed + seed_offset)
            for name, seed_count in self.seeds.items():
                if seed_offset < seed_count:
                    results[name].append(
                        self._load_or_evaluate(trainer, name, context.base_directory)
                    )
        metrics = {
            name: {
                split: float(np.mean([result["splits"][split]["accuracy"] for result in per_seed]))
                for split in per_seed[0]["splits"]
            }
            for name, per_seed in results.items()
        }
        scale = tutor.scale.model_dump(mode="json", exclude_defaults=True)
        return {"metrics": metrics, "scale": scale, "cells": results}

    def _create_trainer(self, tutor: SceneTutor, seed: int) -> QuantifierTrainer:
        if self.withheld >= (limit := min(len(tutor.nouns), len(tutor.colours))):
            raise InputError(
                f"withheld must be less than {limit}, the number of nouns or of colours; "
                f"got {self.withheld}."
            )
        rng = create_stream_rng(seed, QuantifierStream.WITHHOLD)
        nouns, colours = (
            rng.choice(list(words), self.withheld, replace=False).tolist()
            for words in (tutor.nouns, tutor.colours)
        )
        splits = split_queries(tutor.vocabulary, nouns, colours, self.combinations, rng)
        return QuantifierTrainer(tutor, self, splits, seed)

    def _load_or_evaluate(
        self, trainer: QuantifierTrainer, name: str, base_directory: Path
    ) -> Results:
        if self.cache is None:
            return _train_and_evaluate(trainer, name)
        path = base_directory / self.cache / f"{self._compute_cache_key(trainer, name)}.json"
        if not path.exists():
            result = _train_and_evaluate(trainer, name)
            version = formats.COMPARISON_CACHE.version
            write_json(path, {"format": version, "row": name, "cell": result})
        return dict(read_json(path, formats.COMPARISON_CACHE)["cell"])

    def _compute_cache_key(self, trainer: QuantifierTrainer, name: str) -> str:
        """Hash everything that determines a result: settings, language, code and precision."""
        from praxeme.vision.optimization import resolve_precision, select_device

        tutor, device_type = trainer.tutor, select_device().type
        settings = self.model_dump(mode="json", exclude={"seeds", "cache"})
        meanings = [
            [(form, word.means) for form, word in words.items()]
            for words in (tutor.nouns, tutor.colours)
        ]
        inputs = json.dumps([name, trainer.seed, settings, meanings, tutor.scale.model_dump()])
        code_fingerprint = compute_code_fingerprint("torch")
        return compute_digest(inputs, code_fingerprint, device_type, resolve_precision(device_type))


def _evaluate_baseline(trainer: QuantifierTrainer, name: str) -> Results:
    from sklearn.ensemble import RandomForestClassifier

    def build_examples(dataset: SceneDataset) -> tuple[Floats, object]:
        answers = trainer.tutor.predict_answers(dataset.targets, dataset.total)
        return BASELINES[name](dataset), answers

    forest = RandomForestClassifier(min_samples_leaf=5, random_state=trainer.seed % 2**32)
    forest.fit(*build_examples(trainer.training_set))
    return {
        split: {"accuracy": float(forest.score(*build_examples(dataset)))}
        for split, dataset in trainer.test_sets.items()
    }


def _train_and_evaluate(trainer: QuantifierTrainer, name: str) -> Results:
    # Render first, so that the first model's CPU time does not include the shared scenes.
    _ = trainer.training_set, trainer.test_sets
    start_time = time.process_time()
    if name in BASELINES:
        splits = _evaluate_baseline(trainer, name)
    else:
        model_name = ModelName.COUNTER if name in ABLATIONS else ModelName(name)
        model, _losses = trainer.train_model(model_name, ABLATIONS.get(name, "all"))
        splits = trainer.evaluate_model(model)
    queries, tutor = trainer.splits[TRAINING_SPLIT], trainer.tutor
    return {
        "seed": trainer.seed,
        "cpu_seconds": time.process_time() - start_time,
        "new_nouns": np.array(list(tutor.nouns))[~queries.any(axis=1)].tolist(),
        "new_colours": np.array(list(tutor.colours))[~queries.any(axis=0)].tolist(),
        "splits": splits,
    }


def build_comparison_table(results: Results) -> list[list[str]]:
    """Build the header and rows: the mean accuracy in percent, with its range over seeds."""
    splits = list(next(iter(results["metrics"].values())))
    rows = [["model", "seeds", *splits, "CPU s", "order: p", "on photographs"]]
    for name, per_seed in results["cells"].items():
        row = [name, str(len(per_seed))]
        for split in splits:
            scores = np.array([100 * result["splits"][split]["accuracy"] for result in per_seed])
            score_range = f" ({scores.min():.1f}–{scores.max():.1f})" if len(per_seed) > 1 else ""
            row.append(f"{scores.mean():.1f}{score_range}")
        order_tests = [result["splits"][TRAINING_SPLIT].get("order") for result in per_seed]
        row.append(f"{np.mean([result['cpu_seconds'] for result in per_seed]):.0f}")
        row.append(f"{max(test['p'] for test in order_tests):.3f}" if all(order_tests) else "")
        row.append(" / ".join(f"{100 * value:.0f}" for value in PUBLISHED_ACCURACIES.get(name, ())))
        rows.append(row)
    return rows
