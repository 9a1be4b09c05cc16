"""The interface between object detectors and the learners that use them."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from praxeme.vision.images import Pixels


@dataclass(frozen=True)
class Detections:
    """The objects detected in one image.

    Attributes:
        pixels: The row and column of each detection, shape (detections, 2).
        presence: The probability that each detection is an object, shape (detections,).
        nouns: The probability that each noun applies, shape (detections, nouns). Nouns are not
            mutually exclusive, so a row need not sum to 1.
        colours: The probability that each colour word applies, shape (detections, colours).
    """

    pixels: NDArray[np.float64]
    presence: NDArray[np.float64]
    nouns: NDArray[np.float64]
    colours: NDArray[np.float64]

    @property
    def confidence(self) -> float:
        """The mean joint probability of presence, top noun and top colour; 0 with no detections."""
        joint = self.presence * self.nouns.max(axis=1) * self.colours.max(axis=1)
        return float(joint.mean()) if len(joint) else 0.0

    def count_objects(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Count detections at a probability threshold of 0.5, by (noun, colour) and by noun."""
        has_noun = (self.presence[:, None] * self.nouns > 0.5).astype(np.int64)
        return has_noun.T @ (self.colours > 0.5), has_noun.sum(axis=0)


@runtime_checkable
class Detector(Protocol):
    """Locates the objects in whole images and scores a fixed set of words for each."""

    @property
    def nouns(self) -> tuple[str, ...]:
        """The labels of the columns of `Detections.nouns`."""

    @property
    def colours(self) -> tuple[str, ...]:
        """The labels of the columns of `Detections.colours`."""

    def detect_objects(self, images: Pixels) -> list[Detections]:
        """Return one result per image. `images` is RGB, shape (count, height, width, 3)."""


_VIEW_SHIFTS = ((1, 1), (2, -2), (-1, -1))


def detect_with_augmentation(detector: Detector, image: Pixels) -> Detections:
    """Detect objects in `image`, averaging word probabilities over shifted and mirrored views.

    The classification of a small object can depend on its alignment with a network's stride.
    Positions and presence come from the unmodified image.
    """
    views = [image, *(np.roll(image, shift, (0, 1)) for shift in _VIEW_SHIFTS)]
    views[1::2] = [view[:, ::-1] for view in views[1::2]]
    reference, *augmented = detector.detect_objects(np.stack(views))
    nouns, colours = [reference.nouns], [reference.colours]
    for view_index, detections in enumerate(augmented, 1):
        pixels = detections.pixels
        if view_index % 2:
            pixels = pixels * (1, -1) + (0, image.shape[1])
        if len(pixels):
            nearest = np.linalg.norm(reference.pixels[:, None] - pixels, axis=2).argmin(axis=1)
            nouns.append(detections.nouns[nearest])
            colours.append(detections.colours[nearest])
    return Detections(
        reference.pixels, reference.presence, np.mean(nouns, axis=0), np.mean(colours, axis=0)
    )
