"""Object detection in RGB-D images, trained on single words with pointing.

A word whose pixels have a nearly constant chromaticity names a hue, and any other a shape. An
object has one of each, so a word is also a negative example for the others of its dimension.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import dist
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from praxeme.core.errors import InputError
from praxeme.core.sentences import Lesson
from praxeme.core.tabletop import RGBDImage
from praxeme.core.things import Position2D
from praxeme.quantifiers.data import Indices, QuantifierVocabulary
from praxeme.quantifiers.scales import Floats
from praxeme.vision.detector import detect_with_augmentation
from praxeme.vision.images import Pixels
from praxeme.vision.pointing import PointingExamples
from praxeme.vision.requirements import require_torch

if TYPE_CHECKING:
    from praxeme.quantifiers.counter import CountingModel

_STEPS_PER_EXAMPLE, _MIN_STEP_COUNT, _MAX_STEP_COUNT = 3, 600, 1500
_MIN_WORD_COUNT = 3
_LABEL_NOISE = 0.2
_MAX_HUE_SPREAD = 0.45
"""A hue word's chromaticity varies by less than this fraction of that of all named pixels."""
# Lengths in metres.
_MIN_OBJECT_HEIGHT, _TOP_THICKNESS, _OBJECT_RADIUS = 0.008, 0.004, 0.045
_MIN_SEPARATION = 0.03
"""Detections closer than this are duplicates: no object is that narrow."""


@dataclass(frozen=True)
class PerceivedObject:
    """A detected object. Its `shape` and `hue` are the words that the detector was trained on."""

    position: Position2D
    shape: str
    hue: str


PerceivedScene = tuple[PerceivedObject, ...]
Points = NDArray[np.float32]


def find_nearest_object(position: Position2D, scene: PerceivedScene) -> int:
    """Return the index of the object in `scene` that is nearest to `position`."""
    return min(range(len(scene)), key=lambda index: dist(scene[index].position, position))


@dataclass(frozen=True)
class ScenePerceiver:
    """Converts an image to objects, with the detector of a counting model."""

    model: "CountingModel"

    @classmethod
    def train(cls, lessons: Sequence[Lesson], seed: int) -> Self:
        """Train on the lessons that have one word, one pointed position and no action."""
        require_torch()
        from praxeme.quantifiers.counter import CountingModel
        from praxeme.vision.network import train_detector
        from praxeme.vision.optimization import seed_torch

        words, images, pixels = _collect_naming_examples(lessons)
        vocabulary = _classify_words(words, images[np.arange(len(images)), *pixels.T] / 255)
        labels = np.array(words)[:, None] == np.array(vocabulary.words)
        is_hue = np.isin(vocabulary.words, list(vocabulary.colours))
        is_same_dimension = (labels @ is_hue)[:, None] == is_hue
        examples = PointingExamples(
            images,
            pixels,
            labels,
            is_same_dimension,
            _LABEL_NOISE,
            upright=True,
            random_hues=True,
            balance_words=True,
        )
        step_count = min(max(_STEPS_PER_EXAMPLE * len(words), _MIN_STEP_COUNT), _MAX_STEP_COUNT)
        shapes, hues = list(vocabulary.nouns), list(vocabulary.colours)
        detector = train_detector(examples, shapes, hues, step_count, seed)
        with seed_torch(seed):
            return cls(CountingModel(vocabulary, detector).eval())

    def detect_objects(self, image: RGBDImage) -> PerceivedScene:
        """Return the objects in `image`."""
        detections = detect_with_augmentation(self.model.detector, image.image)
        shapes, hues = list(self.model.vocabulary.nouns), list(self.model.vocabulary.colours)
        pixels, points = _find_foreground(image)
        objects = [
            PerceivedObject(
                _refine_position(points[np.hypot(*(pixels - pixel).T).argmin()], points),
                shapes[shape],
                hues[hue],
            )
            for pixel, shape, hue, presence in zip(
                detections.pixels,
                detections.nouns.argmax(1),
                detections.colours.argmax(1),
                detections.presence,
                strict=True,
            )
            if presence > 0.5 and len(points)
        ]
        # A tall object can span two peaks of the mass map. Both resolve to the same position.
        return tuple(
            item
            for index, item in enumerate(objects)
            if all(dist(item.position, o.position) > _MIN_SEPARATION for o in objects[:index])
        )

    def save(self, directory: Path) -> None:
        """Write the model in the format of a quantifier model."""
        from praxeme.quantifiers.models import save_model

        save_model(self.model, directory)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read what `save` wrote."""
        require_torch()
        from praxeme.quantifiers.models import load_counter

        return cls(load_counter(directory))


def _collect_naming_examples(lessons: Sequence[Lesson]) -> tuple[list[str], Pixels, Indices]:
    """Return the word, the image and the pointed pixel of each naming lesson."""
    namings = [
        lesson
        for lesson in lessons
        if len(lesson.turns) == len(lesson.words) == len(lesson.pointed) == 1
        and not lesson.episodes
    ]
    counts = Counter(lesson.words for lesson in namings)
    examples = [
        (lesson.words[0], lesson.image.image, _find_pixel(lesson.image, *lesson.pointed))
        for lesson in namings
        if lesson.image and counts[lesson.words] >= _MIN_WORD_COUNT
    ]
    if not examples:
        raise InputError(
            f"No object was named by a single word at least {_MIN_WORD_COUNT} times. "
            "Increase --utterances."
        )
    words, images, pixels = zip(*examples, strict=True)
    return list(words), np.stack(images), np.array(pixels)


def _classify_words(words: Sequence[str], colours: Floats) -> QuantifierVocabulary:
    """Divide `words` into shapes and hues, by the spread of the `colours` that they named."""
    chromaticities = colours / colours.sum(axis=1, keepdims=True)

    def measure_spread(rows: Floats) -> float:
        return float(np.linalg.norm(rows - np.median(rows, axis=0), axis=1).mean())

    max_spread = _MAX_HUE_SPREAD * measure_spread(chromaticities)
    is_hue = {
        word: measure_spread(chromaticities[np.array(words) == word]) < max_spread
        for word in dict.fromkeys(words)
    }
    if len(set(is_hue.values())) < 2:
        raise InputError(
            f"Expected words for both shapes and hues; got {list(is_hue)}. Increase --utterances."
        )
    return QuantifierVocabulary(
        nouns={word: () for word in is_hue if not is_hue[word]},
        colours={word: () for word in is_hue if is_hue[word]},
        quantifiers=("",),
    )


def _find_foreground(image: RGBDImage) -> tuple[Indices, Points]:
    """Return the pixels that are above the table, and their points."""
    is_foreground = image.points[..., 2] > _MIN_OBJECT_HEIGHT
    return np.argwhere(is_foreground), image.points[is_foreground]


def _find_pixel(image: RGBDImage, position: Position2D) -> Indices:
    """Return the centre pixel of the object at `position`."""
    pixels, points = _find_foreground(image)
    is_object = np.hypot(*(points[:, :2] - position).T) < _OBJECT_RADIUS
    centre: Indices = pixels[is_object].mean(axis=0).round().astype(np.int64)
    return centre


def _refine_position(estimate: Points, foreground: Points) -> Position2D:
    """Return the centre of an object's top, since the detector's grid is too coarse to grasp by."""
    for _ in range(2):
        nearby = foreground[np.hypot(*(foreground - estimate)[:, :2].T) < _OBJECT_RADIUS]
        estimate = nearby.mean(axis=0)
    x, y, _ = nearby[nearby[:, 2] > nearby[:, 2].max() - _TOP_THICKNESS].mean(axis=0).tolist()
    return x, y
