"""Training one quantifier model, and evaluating it on unseen scenes."""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.core.toml_tables import TomlTable
from praxeme.experiments.quantifiers.datasets import (
    TRAINING_SPLIT,
    QuantifierStream,
    QueryMask,
    SceneDataset,
    build_training_data,
    create_stream_rng,
    generate_pointing_examples,
    sample_dataset,
    split_queries,
)
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.quantifiers import ModelName
from praxeme.quantifiers.analysis import analyse_predictions
from praxeme.quantifiers.data import MAX_CROP_COUNT
from praxeme.quantifiers.scales import Floats
from praxeme.vision.images import Pixels
from praxeme.vision.pointing import PointingExamples
from praxeme.vision.requirements import require_torch
from praxeme.world.scene_camera import SceneCamera

if TYPE_CHECKING:
    from praxeme.quantifiers.training import QuantifierModel

MAX_POINT_COUNT = 500
_EXAMPLE_COUNT = 10
_MAX_LOSS_BIN_COUNT = 100
PointingMode = Literal["all", "queried", "none"]


class QuantifierTrainingConfig(TomlTable):
    """The training budget and the scene design.

    Attributes:
        scale: The name of one of the language's scales.
        scenes: The number of training scenes.
        steps: The number of training steps.
        points: The number of pointing examples.
        tests: The number of test scenes per split.
    """

    scale: str | None = None
    scenes: Annotated[int, Field(ge=1, le=50_000)] = 8000
    steps: Annotated[int, Field(ge=1, le=1_000_000)] = 4000
    points: Annotated[int, Field(ge=0, le=MAX_POINT_COUNT)] = 300
    tests: Annotated[int, Field(ge=1, le=50_000)] = 1000
    design: SceneDesign = SceneDesign()


@dataclass(frozen=True)
class QuantifierTrainer:
    """Trains and evaluates any number of models on one seed's scenes, which are rendered once."""

    tutor: SceneTutor
    config: QuantifierTrainingConfig
    splits: dict[str, QueryMask]
    seed: int

    @cached_property
    def training_set(self) -> SceneDataset:
        """The training scenes. Every fifth image has resampling and JPEG artefacts."""
        rng = create_stream_rng(self.seed, QuantifierStream.TRAIN)
        queries = self.splits[TRAINING_SPLIT]
        dataset = sample_dataset(self._generator, queries, self.config.scenes, SceneCamera(), rng)
        for image in dataset.images[::5]:
            image[:] = _degrade_image(image, rng)
        return dataset

    @cached_property
    def test_sets(self) -> dict[str, SceneDataset]:
        """The test scenes of each split."""
        camera, datasets = SceneCamera(), {}
        for index, (split, queries) in enumerate(self.splits.items()):
            rng = create_stream_rng(self.seed, QuantifierStream.TEST, index)
            datasets[split] = sample_dataset(
                self._generator, queries, self.config.tests, camera, rng
            )
        return datasets

    def train_model(
        self, name: ModelName, pointing_mode: PointingMode = "all"
    ) -> tuple["QuantifierModel", list[float]]:
        """Train the model `name`. Return it with the answer loss of each step.

        For ablations, `pointing_mode` keeps only the pointing examples whose words are all
        `queried` in training, or `none`.
        """
        require_torch()
        from praxeme.quantifiers.models import MODEL_CLASSES, QuantifierLearner

        requires_boxes = MODEL_CLASSES[name].requires_boxes
        if requires_boxes and (object_count := self.config.design.bounds[1]) > MAX_CROP_COUNT:
            raise InputError(f"{name} takes at most {MAX_CROP_COUNT} objects; got {object_count}.")
        pointing = self._generate_pointing(pointing_mode, requires_boxes)
        rng = create_stream_rng(self.seed, QuantifierStream.ANSWER)
        queries = self.splits[TRAINING_SPLIT]
        data = build_training_data(self.tutor, self.training_set, queries, pointing, rng)
        if requires_boxes:
            data = replace(data, images=self.training_set.extract_crops())
        learner = QuantifierLearner(name, self.config.steps, self.seed).fit(data)
        return learner.model_, learner.losses_

    def evaluate_model(self, model: "QuantifierModel") -> Results:
        """Return the result of `analyse_predictions` for each split."""
        return {
            split: analyse_predictions(
                _predict_dataset(model, dataset),
                self.tutor.predict_answers(dataset.targets, dataset.total),
                self.tutor.scale.compute_quantity(dataset.targets, dataset.total),
            )
            for split, dataset in self.test_sets.items()
        }

    def _generate_pointing(
        self, mode: PointingMode, use_box_centres: bool
    ) -> PointingExamples | None:
        if mode == "none" or not self.config.points:
            return None
        rng = create_stream_rng(self.seed, QuantifierStream.POINT)
        examples = generate_pointing_examples(
            self._generator, self.config.points, SceneCamera(), rng, use_box_centres
        )
        if mode == "all":
            return examples
        queries = self.splits[TRAINING_SPLIT]
        is_withheld = ~np.concatenate([queries.any(axis=1), queries.any(axis=0)])
        is_included = ~examples.words[:, is_withheld].any(axis=1)
        if not is_included.any():
            return None
        return PointingExamples(
            examples.images[is_included], examples.pixels[is_included], examples.words[is_included]
        )

    @cached_property
    def _generator(self) -> SceneGenerator:
        return SceneGenerator(self.tutor, self.config.design)


class TrainingStudy(QuantifierTrainingConfig, QuantifierStudy):
    """Trains, evaluates and stores one model.

    Attributes:
        new_nouns: Nouns that occur only in pointing examples.
        new_colours: Colour words that occur only in pointing examples.
        combinations: The fraction of the other (noun, colour) pairs that is never queried.
    """

    model: ModelName = ModelName.COUNTER
    new_nouns: tuple[str, ...] = ()
    new_colours: tuple[str, ...] = ()
    combinations: Annotated[float, Field(ge=0, le=0.9)] = 0

    def run_study(self, context: StudyContext) -> Results:
        require_torch()
        from praxeme.quantifiers.models import save_model

        tutor, directory = context.create_tutor(self.scale), context.run.directory
        rng = create_stream_rng(context.seed, QuantifierStream.WITHHOLD)
        splits = split_queries(
            tutor.vocabulary, self.new_nouns, self.new_colours, self.combinations, rng
        )
        trainer = QuantifierTrainer(tutor, self, splits, context.seed)
        model, losses = trainer.train_model(self.model)
        save_model(model, directory)
        analyses = trainer.evaluate_model(model)
        metrics = {
            "accuracy" if split == TRAINING_SPLIT else split.replace(" ", "_"): analysis["accuracy"]
            for split, analysis in analyses.items()
        }
        loss_bins = np.array_split(losses, min(_MAX_LOSS_BIN_COUNT, len(losses)))
        examples = trainer.test_sets[TRAINING_SPLIT].take_first(_EXAMPLE_COUNT)
        return {
            "metrics": metrics,
            "model": self.model,
            "scale": tutor.scale.model_dump(mode="json", exclude_defaults=True),
            "splits": analyses,
            "losses": [float(loss_bin.mean()) for loss_bin in loss_bins],
            "examples": _save_examples(model, tutor, examples, directory),
        }


def _predict_dataset(model: "QuantifierModel", dataset: SceneDataset) -> Floats:
    """Return the answer probabilities of each scene's query.

    Bernardi's models are forced to choose a quantifier, as in her task. The default model may also
    answer "no word" or "absent", which is always wrong in a test.
    """
    from praxeme.quantifiers.counter import CountingModel

    inputs = dataset.extract_crops() if model.requires_boxes else dataset.images
    probabilities = model.predict_probabilities(inputs, dataset.nouns, dataset.colours)
    if not isinstance(model, CountingModel):
        probabilities[:, model.vocabulary.no_word_index :] = 0
        probabilities /= probabilities.sum(axis=1, keepdims=True).clip(1e-300)
    return probabilities


def _degrade_image(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Apply the artefacts of typical image files: optional resampling, then JPEG compression."""
    source, buffer = Image.fromarray(image), io.BytesIO()
    if rng.random() < 0.3:
        width = round(source.width * rng.uniform(0.8, 1.5))
        source = source.resize((width, width)).resize(source.size)
    source.save(buffer, "JPEG", quality=int(rng.integers(70, 100)))
    return np.asarray(Image.open(buffer))


def _compute_attention(model: "QuantifierModel", dataset: SceneDataset, index: int) -> Floats:
    """Return the row, column, restrictor weight and target weight of each object of a scene."""
    from praxeme.quantifiers.bernardi import CropModel
    from praxeme.quantifiers.counter import CountingModel

    noun, colour = int(dataset.nouns[index]), int(dataset.colours[index])
    if isinstance(model, CountingModel):
        (detections,) = model.look(dataset.images[index][None])
        restrictor = detections.presence * detections.nouns[:, noun]
        target = restrictor * detections.colours[:, colour]
        return np.column_stack([detections.pixels, restrictor, target])
    if isinstance(model, CropModel):
        weights = model.compute_attention(dataset.extract_crops()[index], noun, colour)
        if weights is not None:
            centres = dataset.centres[index]
            return np.column_stack([centres, weights[: len(centres)]])
    return np.zeros((0, 4))


def _save_examples(
    model: "QuantifierModel", tutor: SceneTutor, dataset: SceneDataset, directory: Path
) -> list[Results]:
    """Save the images of `dataset` in `directory`. Return each one's prediction and attention."""
    answer_names = (*tutor.scale.forms, "(no word)", "(none there)")
    expected = tutor.predict_answers(dataset.targets, dataset.total)
    examples = []
    for index, probabilities in enumerate(_predict_dataset(model, dataset)):
        Image.fromarray(dataset.images[index]).save(directory / f"example-{index}.png")
        examples.append(
            {
                "width": dataset.images.shape[2],
                "noun": list(tutor.nouns)[dataset.nouns[index]],
                "colour": list(tutor.colours)[dataset.colours[index]],
                "targets": int(dataset.targets[index]),
                "total": int(dataset.total[index]),
                "right": answer_names[expected[index]],
                "said": answer_names[probabilities.argmax()],
                "confidence": float(probabilities.max()),
                "spots": _compute_attention(model, dataset, index).round(2).tolist(),
            }
        )
    return examples
