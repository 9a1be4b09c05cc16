"""Creating, training, saving and loading quantifier models by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from praxeme.core import formats
from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_bytes, read_json, validate_model, write_json
from praxeme.core.seeding import create_rng
from praxeme.quantifiers import ModelName, bernardi
from praxeme.quantifiers.counter import CountingModel
from praxeme.quantifiers.data import QuantifierTrainingData, QuantifierVocabulary
from praxeme.quantifiers.training import QuantifierModel, fit_model
from praxeme.quantifiers.usage import UsageTable
from praxeme.vision.images import Pixels
from praxeme.vision.optimization import seed_torch, select_device

METADATA_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"
MODEL_CLASSES: dict[ModelName, type[QuantifierModel]] = {
    ModelName.COUNTER: CountingModel,
    ModelName.BOW: bernardi.BlindBow,
    ModelName.LSTM: bernardi.BlindLstm,
    ModelName.CNN_BOW: bernardi.CnnBow,
    ModelName.CNN_LSTM: bernardi.CnnLstm,
    ModelName.SAN: bernardi.San,
    ModelName.QMN: bernardi.Qmn,
    ModelName.QSAN: bernardi.Qsan,
}
_STORED_PREFIXES = {
    "detector.backbone": "eye",
    "auxiliary_head": "scaffold",
    "min_training_confidence": "usual_clarity",
    "crop_encoder": "perception",
    "query_encoder": "reader",
    "object_encoder": "viewer",
}
"""Maps attribute paths to their key prefixes in the weights file, which are part of the format."""


class _ModelMetadata(BaseModel):
    """The content of `METADATA_FILE`."""

    format: int = formats.QUANTIFIER_MODEL.version
    model: ModelName
    vocabulary: QuantifierVocabulary
    usage: UsageTable | None = None


class QuantifierLearner:
    """Trains and stores one quantifier model. It implements `LearnerProtocol`.

    Attributes:
        model_: The trained model.
        losses_: The answer loss at each step of the last `fit`.
    """

    model_: QuantifierModel

    def __init__(
        self, name: ModelName | str = ModelName.COUNTER, step_count: int = 4000, seed: int = 0
    ) -> None:
        self.name, self.step_count, self.seed = ModelName(name), step_count, seed
        self.losses_: list[float] = []

    def __repr__(self) -> str:
        state = "trained" if hasattr(self, "model_") else "untrained"
        return f"<QuantifierLearner {self.name.value!r}: {state}>"

    def fit(self, data: QuantifierTrainingData) -> Self:
        """Train a new model on `data`, and return the learner."""
        with seed_torch(self.seed):
            self.model_ = MODEL_CLASSES[self.name](data.vocabulary).to(select_device())
            self.losses_ = fit_model(self.model_, data, self.step_count, create_rng(self.seed))
        return self

    def predict(self, images: Pixels, queries: Sequence[tuple[str, str]]) -> list[str | None]:
        """Answer one (noun, colour word) query per image. None means that no quantifier applies."""
        vocabulary = self.model_.vocabulary
        nouns = np.array([vocabulary.find_word_index("noun", noun) for noun, _ in queries])
        colours = np.array([vocabulary.find_word_index("colour", word) for _, word in queries])
        indices = self.model_.predict_probabilities(images, nouns, colours).argmax(axis=1)
        return [(*vocabulary.quantifiers, None, None)[index] for index in indices.tolist()]

    def save(self, directory: Path | str, /) -> None:
        """Store the model in `directory`, creating it if necessary."""
        Path(directory).mkdir(parents=True, exist_ok=True)
        save_model(self.model_, Path(directory))

    @classmethod
    def load(cls, directory: Path | str, /) -> Self:
        """Restore the model that `save` or `praxeme quantifiers learn` stored in `directory`."""
        model = load_model(directory)
        learner = cls(_get_model_name(model))
        learner.model_ = model
        return learner


def save_model(model: QuantifierModel, directory: Path) -> None:
    """Write `METADATA_FILE` and `WEIGHTS_FILE` into `directory`."""
    usage = model.usage if isinstance(model, CountingModel) else None
    metadata = _ModelMetadata(
        model=_get_model_name(model), vocabulary=model.vocabulary, usage=usage
    )
    write_json(directory / METADATA_FILE, metadata.model_dump(mode="json"))
    weights = {key: value.cpu().contiguous() for key, value in model.state_dict().items()}
    (directory / WEIGHTS_FILE).write_bytes(save(_replace_prefixes(weights, _STORED_PREFIXES)))


def load_model(directory: Path | str) -> QuantifierModel:
    """Load the model that is stored in `directory`, in evaluation mode."""
    metadata_path, weights_path = Path(directory, METADATA_FILE), Path(directory, WEIGHTS_FILE)
    if not metadata_path.is_file():
        raise InputError(
            f"{directory} has no {METADATA_FILE}. Expected a run of `praxeme quantifiers learn`."
        )
    content = read_json(metadata_path, formats.QUANTIFIER_MODEL)
    metadata = validate_model(_ModelMetadata, content, metadata_path)
    with seed_torch(0):
        model = MODEL_CLASSES[metadata.model](metadata.vocabulary)
    attribute_paths = {stored: path for path, stored in _STORED_PREFIXES.items()}
    try:
        weights = load(read_bytes(weights_path, 256 * MEGABYTE))
        model.load_state_dict(_replace_prefixes(weights, attribute_paths))
    except (SafetensorError, RuntimeError):
        raise InputError(
            f"{weights_path} is damaged or does not match {METADATA_FILE}. Restore or retrain it."
        ) from None
    if isinstance(model, CountingModel):
        column_count = metadata.vocabulary.absent_index
        if not metadata.usage or len(metadata.usage.rows[0]) != column_count:
            raise InputError(
                f"{metadata_path}, usage: expected {column_count} columns. "
                "Restore or retrain the run."
            )
        model.usage = metadata.usage
    return model.to(select_device()).eval()


def load_counter(directory: Path | str) -> CountingModel:
    """Load the default model from `directory`; reject any other model."""
    model = load_model(directory)
    if not isinstance(model, CountingModel):
        raise InputError(
            f"{directory} contains a {type(model).__name__} model, which requires object boxes or "
            "ignores images. Train a run without --model."
        )
    return model


def _replace_prefixes(weights: dict[str, Tensor], prefixes: dict[str, str]) -> dict[str, Tensor]:
    def replace_prefix(key: str) -> str:
        prefix = next((prefix for prefix in prefixes if key.startswith(prefix)), None)
        return prefixes[prefix] + key.removeprefix(prefix) if prefix else key

    return {replace_prefix(key): tensor for key, tensor in weights.items()}


def _get_model_name(model: QuantifierModel) -> ModelName:
    return next(name for name, model_class in MODEL_CLASSES.items() if type(model) is model_class)
