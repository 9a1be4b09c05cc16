"""The base class and the training loop of the quantifier models."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from praxeme.core.progress import track_progress
from praxeme.quantifiers.data import (
    NOT_QUERIED,
    Indices,
    QuantifierTrainingData,
    QuantifierVocabulary,
)
from praxeme.quantifiers.scales import Floats
from praxeme.vision.augmentation import PatchSampler
from praxeme.vision.images import Pixels
from praxeme.vision.optimization import minimize_loss

SCENES_PER_STEP = 12
QUERIES_PER_SCENE = 32
_INFERENCE_BATCH_SIZE = 64
_WORD_LOSS_WEIGHT = 10
_NON_QUANTIFIER_WEIGHT = 0.7


@dataclass(frozen=True)
class QueryBatch:
    """The input of a model.

    Attributes:
        images: One image, or one set of object crops, per scene.
        nouns: Noun indices, shape (scenes, queries).
        colours: Colour indices, shape (scenes, queries).
        patches: Patches from pointing examples, during training.
    """

    images: Tensor
    nouns: Tensor
    colours: Tensor
    patches: Tensor | None = None


@dataclass(frozen=True)
class QueryOutput:
    """The output of a model.

    Attributes:
        answer_logits: Shape (scenes, queries, answers).
        patch_logits: Shape (patches, words).
        penalty: The model's regularisation loss.
        attention: Restrictor and target weights, shape (scenes, queries, objects, 2).
    """

    answer_logits: Tensor
    patch_logits: Tensor | None = None
    penalty: Tensor | float = 0.0
    attention: Tensor | None = None


class QuantifierModel(nn.Module):
    """The base class of the models that answer queries about scenes."""

    requires_boxes: ClassVar[bool] = False
    learning_rate: ClassVar[float] = 4e-3

    def __init__(self, vocabulary: QuantifierVocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary

    @property
    def device(self) -> torch.device:
        """The device that holds the parameters."""
        return next(self.parameters()).device

    @abstractmethod
    def forward(self, batch: QueryBatch) -> QueryOutput: ...

    def finalize_training(self, data: QuantifierTrainingData) -> None:
        """Fit any non-gradient parameters. Called once, after gradient descent."""

    @torch.no_grad()
    def predict_probabilities(self, images: Pixels, nouns: Indices, colours: Indices) -> Floats:
        """Return answer probabilities for one query per scene, shape (scenes, answers)."""
        results = []
        for start in range(0, len(images), _INFERENCE_BATCH_SIZE):
            image_batch, noun_batch, colour_batch = (
                torch.tensor(array[start : start + _INFERENCE_BATCH_SIZE], device=self.device)
                for array in (images, nouns[:, None], colours[:, None])
            )
            output = self(QueryBatch(image_batch, noun_batch, colour_batch))
            results.append(output.answer_logits[:, 0].softmax(-1))
        return torch.cat(results).double().cpu().numpy()


def fit_model(
    model: QuantifierModel, data: QuantifierTrainingData, step_count: int, rng: np.random.Generator
) -> list[float]:
    """Train `model` on the answers and pointing in `data`. Return each step's answer loss."""
    query_sampler = _QuerySampler(data, model.device, rng)
    noun_count = len(data.vocabulary.nouns)
    patch_sampler = data.pointing and PatchSampler(data.pointing, noun_count, model.device, rng)
    answer_losses = []

    def compute_loss(step: int) -> Tensor:
        batch, answers, weights = query_sampler.sample_batch()
        patch_batch = patch_sampler.sample_batch() if patch_sampler else None
        output: QueryOutput = model(
            replace(batch, patches=patch_batch.patches) if patch_batch else batch
        )
        losses = functional.cross_entropy(output.answer_logits.mT, answers, reduction="none")
        loss = (losses * weights).sum() / weights.sum().clamp(min=1e-9)
        answer_losses.append(loss.item())
        if patch_batch and output.patch_logits is not None:
            loss = loss + _WORD_LOSS_WEIGHT * patch_batch.compute_loss(output.patch_logits)
        return loss + output.penalty

    steps = minimize_loss(model, compute_loss, step_count, model.learning_rate)
    for _ in track_progress(steps, "Training", step_count):
        pass
    model.finalize_training(data)
    return answer_losses


class _QuerySampler:
    """Samples scenes and queries, with weights that balance the answer classes."""

    def __init__(
        self, data: QuantifierTrainingData, device: torch.device, rng: np.random.Generator
    ) -> None:
        self._data, self._device, self._rng = data, device, rng
        self._answers = data.answers.reshape(len(data.answers), -1)
        is_queried = self._answers != NOT_QUERIED
        self._query_count = min(QUERIES_PER_SCENE, int(is_queried.sum(axis=1).min()))
        # The extra last element is the one that NOT_ASKED (-1) indexes.
        counts = np.bincount(self._answers[is_queried], minlength=data.vocabulary.answer_count + 1)
        self._inverse_frequencies = 1 / counts.clip(1)
        self._inverse_frequencies[NOT_QUERIED] = 0

    def sample_batch(self) -> tuple[QueryBatch, Tensor, Tensor]:
        """Return a batch, its answer indices and its loss weights."""
        vocabulary, rng = self._data.vocabulary, self._rng
        scene_indices = rng.integers(len(self._answers), size=SCENES_PER_STEP)
        candidates = self._answers[scene_indices]
        # Weighted sampling without replacement (Efraimidis and Spirakis, 2006).
        keys = self._inverse_frequencies[candidates] / rng.exponential(size=candidates.shape)
        query_indices = np.argsort(-keys, axis=1)[:, : self._query_count]
        answers = np.take_along_axis(candidates, query_indices, axis=1).astype(np.int64)
        weights = np.where(answers < vocabulary.no_word_index, 1, _NON_QUANTIFIER_WEIGHT)
        weights = weights / np.bincount(answers.flat)[answers]
        images = self._data.images[scene_indices]
        if rng.random() < 0.5:
            images = images[..., ::-1, :].copy()
        nouns, colours = np.divmod(query_indices, len(vocabulary.colours))
        *inputs, answer_tensor, weight_tensor = (
            torch.from_numpy(array).to(self._device)
            for array in (images, nouns, colours, answers, weights.astype(np.float32))
        )
        return QueryBatch(*inputs), answer_tensor, weight_tensor
