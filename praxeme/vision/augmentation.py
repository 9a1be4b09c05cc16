"""Sampling augmented training patches from pointing examples."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from praxeme.vision.images import extract_patches
from praxeme.vision.layers import normalize_pixels
from praxeme.vision.pointing import PointingExamples

PATCH_SIZE = 32
PATCHES_PER_STEP = 27
_SOURCE_PATCH_SIZE = 48


@dataclass(frozen=True)
class PatchBatch:
    """Normalised patches centred on objects, with their word labels and label mask."""

    patches: Tensor
    labels: Tensor
    label_mask: Tensor

    def compute_loss(self, logits: Tensor, label_noise: float = 0.0) -> Tensor:
        """Compute the mean masked binary cross-entropy of `logits`, shape (patches, words).

        Each label is modelled as random with probability `label_noise`. That bounds its loss, so
        that a wrong label is not memorised.
        """
        losses = functional.binary_cross_entropy_with_logits(logits, self.labels, reduction="none")
        if label_noise:
            losses = -((1 - label_noise) * (-losses).exp() + label_noise / 2).log()
        return (losses * self.label_mask).mean()


class PatchSampler:
    """Samples patches with random scale, rotation, reflection, shift, colour and brightness."""

    def __init__(
        self,
        examples: PointingExamples,
        noun_count: int,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self._rng, self._noun_count = rng, noun_count
        self._random_hues = examples.random_hues
        self._angle_range = (-0.3, 0.3) if examples.upright else (0, 2 * np.pi)
        patches = np.concatenate(
            [
                extract_patches(image, pixel[None], _SOURCE_PATCH_SIZE)
                for image, pixel in zip(examples.images, examples.pixels, strict=True)
            ]
        )
        self._patches = normalize_pixels(torch.from_numpy(patches).to(device)).contiguous()
        self._labels = torch.from_numpy(examples.words).float().to(device)
        mask = np.ones_like(examples.words) if examples.label_mask is None else examples.label_mask
        self._label_mask = torch.from_numpy(mask).float().to(device)
        self._probabilities = None
        if examples.balance_words:
            weights = examples.words @ (1 / examples.words.sum(axis=0).clip(1))
            self._probabilities = weights / weights.sum()

    def sample_batch(self) -> PatchBatch:
        """Sample `PATCHES_PER_STEP` augmented patches."""
        rng, count = self._rng, PATCHES_PER_STEP
        indices = rng.choice(len(self._patches), count, p=self._probabilities)
        patches = self._apply_random_affine(self._patches[indices])
        if self._random_hues:
            recoloured = slice(2 * count // 3)
            patches[recoloured] = _randomize_hues(patches[recoloured], rng)
        else:
            recoloured = slice(count // 3)
            patches[recoloured] = patches[recoloured, rng.permutation(3)]
        # A recoloured patch keeps its noun labels, but its colour labels are invalid.
        label_mask = self._label_mask[indices]
        label_mask[recoloured, self._noun_count :] = 0
        brightness = patches.new_tensor(rng.uniform(0.88, 1.12, (count, 1, 1, 1)))
        patches = ((patches + 2) * brightness).clamp(max=4) - 2
        return PatchBatch(patches, self._labels[indices], label_mask)

    def _apply_random_affine(self, patches: Tensor) -> Tensor:
        rng, count = self._rng, len(patches)
        # A complex factor represents scale and rotation together.
        low, high = self._angle_range
        log_scales, angles = rng.uniform(-0.12, 0.12, count), rng.uniform(low, high, count)
        factors = np.exp(log_scales + 1j * angles) * PATCH_SIZE / _SOURCE_PATCH_SIZE
        flips, shifts = rng.choice([-1, 1], count), rng.uniform(-0.07, 0.07, (2, count))
        rows = [
            [factors.real * flips, -factors.imag, shifts[0]],
            [factors.imag * flips, factors.real, shifts[1]],
        ]
        matrices = patches.new_tensor(np.array(rows).transpose(2, 0, 1))
        grid = functional.affine_grid(matrices, [count, 3, PATCH_SIZE, PATCH_SIZE], False)
        return functional.grid_sample(patches, grid, "nearest", "border", align_corners=False)


def _randomize_hues(patches: Tensor, rng: np.random.Generator) -> Tensor:
    """Give each patch one random hue, preserving every pixel's saturation and value."""
    weights = rng.random((len(patches), 3, 1, 1))
    weights = (weights - weights.min(axis=1, keepdims=True)) / np.ptp(weights, 1, keepdims=True)
    minimum, maximum = patches.aminmax(dim=1, keepdim=True)
    return torch.lerp(minimum, maximum, patches.new_tensor(weights))
