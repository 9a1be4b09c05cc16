"""Words as functions from language to vision (Pezzelle, Marelli and Bernardi, 2017).

A word such as "few" or "two" is a matrix. It maps a noun's vector to a visual vector, which should
be most similar to the scenes in which few, or two, of the objects have that noun. A scene's vector
is the sum of its objects' vectors.

The lecture names the objectives but gives no formula. Both networks are trained to bring their
similarity measure to 1, and scenes are ranked by its distance from 1. The linear map is fitted by
least squares and ranked by cosine.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from praxeme.quantifiers.bernardi import CropEncoder
from praxeme.quantifiers.data import Indices
from praxeme.quantifiers.scales import Floats
from praxeme.vision.augmentation import PatchSampler
from praxeme.vision.images import Pixels
from praxeme.vision.layers import normalize_pixels
from praxeme.vision.optimization import minimize_loss, select_device
from praxeme.vision.pointing import PointingExamples

OBJECTIVES = ("linear", "cosine", "dot")


class CrossModalEmbeddings:
    """Noun vectors and a scene encoder, trained on pointing examples and then frozen."""

    def __init__(
        self, noun_count: int, pointing: PointingExamples, step_count: int, rng: np.random.Generator
    ) -> None:
        sampler = PatchSampler(pointing, noun_count, select_device(), rng)
        self._encoder = encoder = CropEncoder(noun_count).to(select_device())

        def compute_loss(step: int) -> Tensor:
            batch = sampler.sample_batch()
            logits = encoder.grounding(encoder(batch.patches))
            return functional.binary_cross_entropy_with_logits(logits, batch.labels[:, :noun_count])

        for _ in minimize_loss(encoder, compute_loss, step_count, 4e-3):
            pass
        self.noun_vectors: Floats = encoder.get_word_vectors().double().cpu().numpy()

    @torch.no_grad()
    def embed_scenes(self, crops: Pixels) -> Floats:
        """Return the sum of the unit-length object vectors of each scene."""
        sums = []
        for batch in torch.split(torch.from_numpy(crops), 128):
            mask = batch.flatten(2).amax(-1) > 0
            inputs = normalize_pixels(batch[mask].to(select_device()))
            vectors = self._encoder(inputs, return_hidden=True).cpu()
            objects = vectors.new_zeros(*mask.shape, vectors.shape[1])
            sums.append(objects.index_put((mask,), functional.normalize(vectors)).sum(1))
        return torch.cat(sums).double().numpy()


def fit_word_function(
    objective: str,
    noun_vectors: Floats,
    noun_indices: Indices,
    scene_vectors: Floats,
    step_count: int,
) -> Floats:
    """Fit one word's function to the scenes that it is true of. Return its value for each noun."""
    if objective == "linear":
        weights = np.linalg.lstsq(noun_vectors[noun_indices], scene_vectors)[0]
        return np.asarray(noun_vectors @ weights)
    nouns = torch.tensor(noun_vectors, dtype=torch.float32)
    scenes = torch.tensor(scene_vectors, dtype=torch.float32)
    layer = nn.Linear(nouns.shape[1], scenes.shape[1])
    # A positive bias prevents dead ReLU units.
    nn.init.normal_(layer.weight, std=1e-3)
    nn.init.constant_(layer.bias, 0.05)
    if objective == "cosine":
        scenes = functional.normalize(scenes)

    def compute_loss(step: int) -> Tensor:
        predictions: Tensor = layer(nouns).relu()
        if objective == "cosine":
            predictions = functional.normalize(predictions)
        return (1 - (predictions[noun_indices] * scenes).sum(-1)).square().mean()

    for _ in minimize_loss(layer, compute_loss, step_count, 1e-3, weight_decay=0):
        pass
    return np.asarray(layer(nouns).relu().detach().double().numpy())


def compute_distances(objective: str, predictions: Floats, scene_vectors: Floats) -> Floats:
    """Return |1 - similarity| for each pair of a predicted vector and a scene vector."""
    similarities = (predictions * scene_vectors).sum(axis=-1)
    if objective != "dot":
        norms = np.linalg.norm(predictions, axis=-1) * np.linalg.norm(scene_vectors, axis=-1)
        similarities /= norms.clip(1e-12)
    return np.asarray(abs(1 - similarities))
