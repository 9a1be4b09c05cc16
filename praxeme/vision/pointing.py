"""Point supervision: images in which one pixel is labelled with words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from praxeme.vision.images import Pixels


@dataclass(frozen=True)
class PointingExamples:
    """Examples that each consist of an image, a pixel on an object, and words for that object.

    Attributes:
        images: Shape (examples, height, width, 3).
        pixels: The row and column of each indicated pixel.
        words: Whether each word applies, shape (examples, words): nouns, then colour words.
        label_mask: Which entries of `words` are informative. None means all of them.
        label_noise: The assumed probability that a label is random.
        upright: Whether objects always have the same orientation in the images.
        random_hues: Whether to augment with random hues instead of channel permutations. This
            requires saturated objects on a neutral background.
        balance_words: Whether to sample every word equally often instead of every example.
    """

    images: Pixels
    pixels: NDArray[np.int64]
    words: NDArray[np.bool_]
    label_mask: NDArray[np.bool_] | None = None
    label_noise: float = 0.0
    upright: bool = False
    random_hues: bool = False
    balance_words: bool = False
