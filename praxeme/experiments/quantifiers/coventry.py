"""Coventry's simulations on rendered fish, with simulated raters instead of his participants."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field, FiniteFloat, field_validator

from praxeme.agents.tutor.number_estimation import (
    DEFAULT_CONTEXT_EFFECTS,
    EXACT_ESTIMATOR,
    NumberEstimator,
)
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.progress import track_progress
from praxeme.experiments.quantifiers.coventry_stimuli import (
    FISH_COUNTS,
    SET_SIZES,
    EncodedStimuli,
    FishStimulus,
    list_base_stimuli,
    list_context_stimuli,
)
from praxeme.experiments.quantifiers.datasets import QuantifierStream, create_stream_rng
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.quantifiers.scales import Floats, Scale
from praxeme.vision.requirements import require_torch
from praxeme.world.scene_camera import SceneCamera
from praxeme.world.scene_layout import Grouping, Spacing

if TYPE_CHECKING:
    from praxeme.quantifiers.coventry import TaskName

PUBLISHED_ERRORS = {"compression": 0.08, "number": 1.56, "dual_route": 0.084}
"""Coventry's RMS errors on held-out scenes."""
_TEST_SCENE_COUNT = 21
_EXAMPLE_INDICES = [111, 113, 114, 116]
_PRETRAINING_TASKS: dict[str, "TaskName | None"] = {"N-NQ": "number", "Q-NQ": "ratings", "NQ": None}


class CoventryStudy(QuantifierStudy):
    """Runs all of Coventry's simulations.

    Attributes:
        scale: The name of a scale of counts.
        seeds: The number of repetitions, each with its own scenes, test set and weights.
        steps: Training steps per network. The compression network trains for a third as many.
        raters: The number of simulated raters.
        criterion: The RMS error that ends a stage in the training-order simulations. Coventry used
            0.06, which is below the error that these ratings converge to.
        effects: The context effects of the simulated raters.
    """

    scale: str = "vague"
    seeds: Annotated[int, Field(ge=1, le=100)] = 5
    steps: Annotated[int, Field(ge=1, le=100_000)] = 1500
    raters: Annotated[int, Field(ge=1, le=1000)] = 40
    criterion: Annotated[float, Field(gt=0, lt=1)] = 0.1
    effects: dict[str, Annotated[FiniteFloat, Field(ge=-2, le=2)]] = DEFAULT_CONTEXT_EFFECTS

    @field_validator("effects")
    @classmethod
    def _check_factor_names(cls, effects: dict[str, float]) -> dict[str, float]:
        for name in effects.keys() - DEFAULT_CONTEXT_EFFECTS.keys():
            hint = format_suggestion(name, DEFAULT_CONTEXT_EFFECTS)
            raise ValueError(f"unknown factor {name!r}. {hint}")
        return effects

    def run_study(self, context: StudyContext) -> Results:
        require_torch()
        from praxeme.vision.optimization import seed_torch

        scale, camera = context.create_tutor(self.scale).scale, SceneCamera()
        if scale.of != "count":
            raise InputError(f"Expected a scale of counts; {self.scale!r} is of proportions.")
        per_seed = []
        for seed in track_progress(range(context.seed, context.seed + self.seeds), "Simulating"):
            rng = create_stream_rng(seed, QuantifierStream.STUDY)
            stimuli = EncodedStimuli(list_base_stimuli(), camera, rng)
            with seed_torch(seed):
                result = self._evaluate_networks(scale, stimuli, rng)
                per_seed.append(result | {"effects": self._measure_effects(scale, camera, rng)})
        for number, index in enumerate(_EXAMPLE_INDICES):
            path = context.run.directory / f"example-{number}.png"
            Image.fromarray(stimuli.images[index]).save(path)
        return {
            "metrics": {
                name: float(np.mean([result["errors"][name] for result in per_seed]))
                for name in per_seed[0]["errors"]
            },
            "words": scale.forms,
            "criterion": self.criterion,
            "maps": stimuli.maps[_EXAMPLE_INDICES].round(2).tolist(),
            "seeds": per_seed,
        }

    def _evaluate_networks(
        self, scale: Scale, stimuli: EncodedStimuli, rng: np.random.Generator
    ) -> Results:
        """Train the three networks on 195 of the 216 scenes, and test them on the rest."""
        from praxeme.quantifiers import coventry

        estimator, maps = NumberEstimator(effects=self.effects), stimuli.maps
        focus_estimates, ratings = estimator.simulate_raters(
            scale, stimuli.focus, stimuli.context, self.raters, rng
        )
        swapped_context = stimuli.context | {"others": stimuli.focus / FISH_COUNTS[-1]}
        other_estimates, _ = estimator.simulate_raters(
            scale, stimuli.others, swapped_context, self.raters, rng
        )
        numbers = np.column_stack([focus_estimates, other_estimates])
        is_test = rng.permutation(len(maps)) < _TEST_SCENE_COUNT
        is_train = ~is_test
        compression = coventry.CompressionNetwork(maps[is_train], self.steps // 3 + 1)
        codes = compression.encode(maps)
        counter = coventry.QuantificationNetwork(codes[is_train], numbers[is_train], self.steps)
        dual_route = coventry.DualRouteNetwork(codes[is_train], ratings[is_train], self.steps)
        predicted_codes, predicted_ratings = dual_route.predict_from_codes(codes)
        imagined_codes = dual_route.predict_from_ratings(ratings)
        predictions_and_targets = {
            "compression": (compression.decode(codes), maps),
            "number": (counter.estimate_numbers(codes), numbers),
            "dual_route": (
                np.hstack([predicted_codes, predicted_ratings]),
                np.hstack([codes, ratings]),
            ),
            "ratings": (predicted_ratings, ratings),
            "imagined_layout": (imagined_codes, codes),
            "imagined_number": (counter.estimate_numbers(imagined_codes)[:, 0], focus_estimates),
        }
        errors = {}
        for name, (predictions, expected) in predictions_and_targets.items():
            errors[name] = _compute_rmse(predictions[is_test], expected[is_test])
            mean = expected[is_train].mean(axis=0)
            errors[f"{name}_baseline"] = _compute_rmse(mean, expected[is_test])
        # A word's scene is the mean of the imagined scenes, weighted by its normalised rating.
        weights = ratings[is_train] / ratings[is_train].sum(axis=1, keepdims=True).clip(1e-9)
        word_codes = (weights / weights.sum(axis=0).clip(1e-9)).T @ imagined_codes[is_train]
        targets: dict[TaskName, Floats] = {
            "number": numbers / coventry.MAX_NUMBER,
            "ratings": ratings,
        }
        return {
            "errors": errors,
            "curves": {
                name: [values[stimuli.focus == count].mean(0).tolist() for count in FISH_COUNTS]
                for name, values in (("tutor", ratings), ("network", predicted_ratings))
            },
            "imagined": compression.decode(word_codes)[:, 0].round(2).tolist(),
            "imagined_numbers": counter.estimate_numbers(word_codes)[:, 0].tolist(),
            "components": _analyse_components(counter.network.encode(codes), stimuli),
            "orders": {
                name: coventry.count_steps_to_criterion(
                    codes, targets, is_test, task, self.criterion, 4 * self.steps
                )
                for name, task in _PRETRAINING_TASKS.items()
            },
        }

    def _measure_effects(
        self, scale: Scale, camera: SceneCamera, rng: np.random.Generator
    ) -> Results:
        """Measure each factor's effect on estimates and ratings, in the raters and the networks."""
        from praxeme.quantifiers import coventry

        stimuli = EncodedStimuli(list_context_stimuli() * 2, camera, rng)
        is_test = np.arange(len(stimuli.maps)) >= len(stimuli.maps) // 2
        is_train = ~is_test
        compression = coventry.CompressionNetwork(stimuli.maps[is_train], self.steps // 3 + 1)
        # The reference image is one extra input: the mean activation of its striped map.
        references = [FishStimulus(size, 0, Spacing.RANDOM, Grouping.MIXED) for size in SET_SIZES]
        activations = EncodedStimuli(references, camera, rng).maps[:, 0].mean(axis=(1, 2))
        set_size_inputs = activations[stimuli.context["set size"].astype(int)]
        visual_inputs = np.column_stack([compression.encode(stimuli.maps), set_size_inputs])
        contextual_estimator = NumberEstimator(effects=self.effects)
        conditions = {
            "estimating": (contextual_estimator, visual_inputs),
            "no built-in effects": (replace(contextual_estimator, effects={}), visual_inputs),
            "counting": (EXACT_ESTIMATOR, stimuli.detected_counts[:, None] / 10),
        }
        effects = {}
        for name, (estimator, inputs) in conditions.items():
            numbers, ratings = estimator.simulate_raters(
                scale, stimuli.focus, stimuli.context, self.raters, rng
            )
            if name == "estimating":
                effects["tutor"] = _regress_on_factors(numbers, ratings, stimuli, is_test)
            counter = coventry.QuantificationNetwork(
                inputs[is_train], numbers[is_train, None], self.steps
            )
            rating_network = coventry.SigmoidMlp(
                inputs.shape[1], coventry.HIDDEN_SIZE, ratings.shape[1]
            )
            rating_network.fit(inputs[is_train], ratings[is_train], self.steps)
            effects[name] = _regress_on_factors(
                counter.estimate_numbers(inputs)[:, 0],
                rating_network.predict(inputs),
                stimuli,
                is_test,
            )
        return effects


def _compute_rmse(predictions: Floats, expected: Floats) -> float:
    return float(np.sqrt(np.mean((predictions - expected) ** 2)))


def _analyse_components(activations: Floats, stimuli: EncodedStimuli) -> list[dict[str, float]]:
    """Return the explained variance and each factor's η² for four principal components."""
    centred = activations - activations.mean(axis=0)
    scores, singular_values, _ = np.linalg.svd(centred, full_matrices=False)
    level_indices = {
        name: np.unique([getattr(item, name) for item in stimuli.stimuli], return_inverse=True)[1]
        for name in ("focus", "others", "spacing", "grouping")
    }
    return [
        {"variance": float(singular_value**2 / np.square(singular_values).sum())}
        | {
            # Scores have zero mean and unit norm, so the between-group sum of squares is η².
            name: float((np.bincount(indices, score) ** 2 / np.bincount(indices)).sum())
            for name, indices in level_indices.items()
        }
        for score, singular_value in zip(scores.T[:4], singular_values, strict=False)
    ]


def _regress_on_factors(
    numbers: Floats, ratings: Floats, stimuli: EncodedStimuli, is_test: NDArray[np.bool_]
) -> Results:
    """Regress the log estimate and the last word's rating on the factors, given the true count."""
    columns = [*stimuli.context.values(), *(stimuli.focus == count for count in FISH_COUNTS[1:])]
    outcomes = np.column_stack([np.log(numbers), ratings[:, -1]])
    slopes = np.linalg.lstsq(np.column_stack(columns)[is_test], outcomes[is_test])[0]
    return {
        factor: {"number": float(number), "rating": float(rating)}
        for factor, (number, rating) in zip(stimuli.context, slopes, strict=False)
    }
