"""A small fully convolutional detector that is trained without masks, boxes or counts.

The network outputs a salience and one logit per word for each cell of the image. Salience is
normalised over a local neighbourhood to a *mass*, so that each object has a total mass of about 1
regardless of its size. Unlike softmax attention over the whole image, this preserves set size.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from praxeme.core.progress import track_progress
from praxeme.core.seeding import create_rng
from praxeme.vision.augmentation import PATCH_SIZE, PatchSampler
from praxeme.vision.detector import Detections
from praxeme.vision.images import Pixels, extract_patches
from praxeme.vision.layers import (
    MEMORY_FORMAT,
    append_contrast_channel,
    build_conv_block,
    normalize_pixels,
)
from praxeme.vision.optimization import minimize_loss, run_with_autocast, seed_torch, select_device
from praxeme.vision.pointing import PointingExamples

STRIDE = 4
"""The side of a cell of the output maps, in pixels."""
LEARNING_RATE = 6e-3
_NEIGHBOURHOOD_SIZE = 5
"""The side of the neighbourhood that shares one unit of mass, in cells."""
_MAX_PIXELS_PER_BATCH = 300_000
_BACKGROUND_CROPS_PER_STEP = 12
_WORD_LOSS_WEIGHT = 60
_NOISE_MODEL_START = 0.5
"""The fraction of steps before `label_noise` applies. An untrained network contradicts most labels,
so applying it from the start discards correct labels as noise."""


@dataclass(frozen=True)
class DetectorOutput:
    """The differentiable outputs for a training batch.

    Only the quarter of the cells with the most mass is returned; the rest is negligible in a sum.

    Attributes:
        mass: Shape (images, 1, cells).
        logits: Shape (images, words, cells): nouns, then colour words.
        noun_evidence: -log(1 - p) for each noun probability p, shape (images, nouns, cells).
        patch_logits: Shape (patches, words), or None if there were no patches.
        penalty: The detector's regularisation loss.
    """

    mass: Tensor
    logits: Tensor
    noun_evidence: Tensor
    patch_logits: Tensor | None
    penalty: Tensor


class ConvolutionalDetector(nn.Module):
    """A `Detector` for objects 10 to 20 pixels wide on a plain background."""

    def __init__(self, nouns: Sequence[str], colours: Sequence[str]) -> None:
        super().__init__()
        self.nouns, self.colours = tuple(nouns), tuple(colours)
        self.backbone = nn.Sequential(
            *build_conv_block(4, 16, 4, stride=2),
            *build_conv_block(16, 32, 4, stride=2),
            *build_conv_block(32, 48, 3),
            *build_conv_block(48, 48, 3),
            *build_conv_block(48, 64, 1),
            nn.Conv2d(64, 1 + len(nouns) + len(colours), 1),
        ).to(memory_format=MEMORY_FORMAT)  # type: ignore[call-overload]
        nn.init.constant_(self.backbone[-1].bias, -2)

    def forward(
        self, pixels: Tensor, patches: Tensor | None, use_contrast_prior: bool
    ) -> DetectorOutput:
        """Run a training batch.

        Args:
            pixels: RGB bytes, shape (images, height, width, 3).
            patches: Normalised patches that are each centred on an object.
            use_contrast_prior: Whether to pull mass towards high-contrast regions. Training needs
                this unless it has both positive (pointing) and negative (query) supervision.
        """
        images = append_contrast_channel(normalize_pixels(pixels))
        image_count, _, height, width = images.shape
        inputs = [images, append_contrast_channel(_generate_noise_image(images))]
        if patches is not None:
            inputs.append(_tile_patches(append_contrast_channel(patches), height, width))
        mass, logits = self._run_backbone(
            torch.cat([part.contiguous(memory_format=MEMORY_FORMAT) for part in inputs])
        )
        top_mass, cells = mass[:image_count].flatten(2).topk(mass[0].numel() // 4, sorted=False)
        top_logits = logits[:image_count].flatten(2).gather(2, cells.expand(-1, len(logits[0]), -1))
        noun_evidence = functional.softplus(top_logits[:, : len(self.nouns)])
        # Mass should concentrate in one cell per object, and be zero on the noise image.
        dispersion = (mass * (1 - mass)).sum() / mass.sum().detach().clamp(min=1)
        penalty = _compute_unlabelled_penalty(top_mass.detach(), noun_evidence)
        penalty = penalty + 0.1 * dispersion + 0.1 * mass[image_count].sum().log1p()
        if use_contrast_prior:
            penalty = penalty + _compute_contrast_penalty(images, mass[:image_count])
        patch_logits = None
        if patches is not None:
            centre_mass, centre_logits = (
                _extract_tile_centres(maps[image_count + 1 :], len(patches))
                for maps in (mass, logits)
            )
            patch_mass = centre_mass.sum(-1)
            patch_logits = (centre_mass * centre_logits).sum(-1) / (patch_mass + 1e-6)
            penalty = penalty - patch_mass.clamp(1e-4, 1).log().mean()
        return DetectorOutput(top_mass, top_logits, noun_evidence, patch_logits, penalty)

    @torch.no_grad()
    def compute_maps(self, images: Pixels) -> tuple[Tensor, Tensor]:
        """Return the mass and the word probabilities, each (images, channels, rows, columns)."""
        pixels = torch.tensor(images, device=next(self.parameters()).device)
        mass, logits = self._run_backbone(append_contrast_channel(normalize_pixels(pixels)))
        return mass, logits.sigmoid()

    def detect_objects(self, images: Pixels) -> list[Detections]:
        """Return the local maxima of the mass map of each image."""
        batch_size = max(1, _MAX_PIXELS_PER_BATCH // (images.shape[1] * images.shape[2]))
        return [
            detections
            for start in range(0, len(images), batch_size)
            for detections in self._find_peaks(
                *self.compute_maps(np.ascontiguousarray(images[start : start + batch_size]))
            )
        ]

    def _run_backbone(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mass and the word logits of each cell."""
        outputs = run_with_autocast(self.backbone, images)
        salience = (2 * outputs[:, :1].contiguous()).clamp(-60, 60).exp()
        return salience / (1 + _sum_neighbourhoods(salience)), 2 * outputs[:, 1:]

    def _find_peaks(self, mass: Tensor, probabilities: Tensor) -> list[Detections]:
        # A tiny ramp breaks ties between neighbours, which would otherwise both be peaks.
        ranked = mass.double() + 1e-12 * torch.arange(mass[0].numel()).to(mass).view_as(mass[0])
        presence = _sum_neighbourhoods(mass)
        maxima = functional.max_pool2d(ranked, _NEIGHBOURHOOD_SIZE, 1, _NEIGHBOURHOOD_SIZE // 2)
        is_peak = (ranked == maxima) & (presence > 0.1) & (mass > 0.05)
        image, _, row, column = is_peak.nonzero().T
        records = torch.column_stack(
            [
                (torch.column_stack([row, column]) + 0.5) * STRIDE,
                presence[image, 0, row, column].clamp(max=1),
                probabilities[image, :, row, column],
            ]
        )
        colour_start = 3 + len(self.nouns)
        per_image = torch.split(records.double().cpu(), is_peak.flatten(1).sum(1).tolist())
        return [
            Detections(rows[:, :2], rows[:, 2], rows[:, 3:colour_start], rows[:, colour_start:])
            for rows in (part.numpy() for part in per_image)
        ]


def train_detector(
    examples: PointingExamples,
    nouns: Sequence[str],
    colours: Sequence[str],
    step_count: int,
    seed: int,
) -> ConvolutionalDetector:
    """Train a detector from pointing alone. Random crops of the images supply the background.

    The columns of `examples.words` must be `nouns` followed by `colours`.
    """
    device, rng = select_device(), create_rng(seed)
    sampler = PatchSampler(examples, len(nouns), device, rng)

    def compute_loss(step: int) -> Tensor:
        indices = rng.integers(len(examples.images), size=_BACKGROUND_CROPS_PER_STEP)
        centres = rng.integers(examples.images.shape[1:3], size=(len(indices), 1, 2))
        crops = [
            extract_patches(examples.images[index], centre, PATCH_SIZE)
            for index, centre in zip(indices, centres, strict=True)
        ]
        batch = sampler.sample_batch()
        pixels = torch.from_numpy(np.concatenate(crops)).to(device)
        output: DetectorOutput = detector(pixels, batch.patches, use_contrast_prior=True)
        assert output.patch_logits is not None
        label_noise = examples.label_noise if step >= _NOISE_MODEL_START * step_count else 0.0
        word_loss = batch.compute_loss(output.patch_logits, label_noise)
        return _WORD_LOSS_WEIGHT * word_loss + output.penalty

    with seed_torch(seed):
        detector = ConvolutionalDetector(nouns, colours).to(device)
        steps = minimize_loss(detector, compute_loss, step_count, LEARNING_RATE)
        for _ in track_progress(steps, "Training the detector", step_count):
            pass
    return detector


def _sum_neighbourhoods(maps: Tensor) -> Tensor:
    size = _NEIGHBOURHOOD_SIZE
    return functional.avg_pool2d(maps, size, 1, size // 2, divisor_override=1)


def _compute_unlabelled_penalty(mass: Tensor, noun_evidence: Tensor) -> Tensor:
    """Penalise objects to which no noun applies. The loss is bounded, since some have no noun."""
    losses = -(1.05 - (-noun_evidence.sum(1, keepdim=True)).exp()).log()
    return (mass * losses).sum() / mass.sum().clamp(min=1)


def _compute_contrast_penalty(images: Tensor, mass: Tensor) -> Tensor:
    """Penalise high-contrast cells with no mass nearby, and mass with no contrast nearby."""
    foreground = functional.avg_pool2d(images[:, 3:], STRIDE) / 3
    missed = -_sum_neighbourhoods(mass).clamp(1e-4, 1).log() * foreground.square()
    spurious = mass * (1 - functional.max_pool2d(foreground, 3, 1, 1))
    return (missed.sum() + 4 * spurious.sum()) / foreground.sum().clamp(min=1)


def _generate_noise_image(images: Tensor) -> Tensor:
    """Generate one image of colour noise at a random resolution, with the size of `images`."""
    resolution = int(2 ** torch.empty(()).uniform_(1, 6.6))
    noise = torch.randn(1, 3, resolution, resolution, device=images.device)
    noise = noise * torch.empty(()).uniform_(0, 2)
    mode = "nearest" if torch.rand(()) < 0.3 else "bilinear"
    return functional.interpolate(noise, images.shape[2:], mode=mode).clamp(-2, 2)


def _tile_patches(patches: Tensor, height: int, width: int) -> Tensor:
    """Tile `patches` into images of `height` by `width`, so that they share the images' batch."""
    size = PATCH_SIZE
    row_count, column_count = height // size, width // size
    tiles_per_image = row_count * column_count
    tile_count = -(-len(patches) // tiles_per_image) * tiles_per_image
    tiles = patches[torch.arange(tile_count) % len(patches)]
    grids = tiles.view(-1, row_count, column_count, 4, size, size).permute(0, 3, 1, 4, 2, 5)
    images = grids.reshape(-1, 4, row_count * size, column_count * size)
    return functional.pad(images, (0, width % size, 0, height % size))


def _extract_tile_centres(maps: Tensor, patch_count: int) -> Tensor:
    """Extract the central cells of each tile of `maps`, with shape (patches, channels, cells)."""
    size = PATCH_SIZE // STRIDE
    tiles = maps.unfold(2, size, size).unfold(3, size, size)[..., 2:-2, 2:-2]
    return tiles.permute(0, 2, 3, 1, 4, 5).flatten(0, 2).flatten(2)[:patch_count]
