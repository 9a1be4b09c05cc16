import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from praxeme.core.seeding import create_rng
from praxeme.quantifiers.data import QuantifierVocabulary
from praxeme.quantifiers.usage import UsageTable
from praxeme.vision import Detections, Detector
from praxeme.vision.detector import detect_with_augmentation
from praxeme.vision.images import extract_patches
from praxeme.vision.pointing import PointingExamples

NOUNS, COLOURS = ("square", "bar"), ("red", "green", "blue")
HALF_EXTENTS = ((5, 5), (2, 7))
GRID_CENTRES = np.array([(row, column) for row in (16, 48) for column in (16, 48, 80)])


def draw_image(rng):
    """Draw one rectangle near each grid centre. Return the image and the ground truth."""
    image = np.full((64, 96, 3), 200, np.uint8)
    centres = GRID_CENTRES + rng.integers(-3, 4, GRID_CENTRES.shape)
    nouns, colours = rng.integers(2, size=len(centres)), rng.integers(3, size=len(centres))
    for (row, column), noun, colour in zip(centres, nouns, colours, strict=True):
        height, width = HALF_EXTENTS[noun]
        rgb = 30 + 190 * np.eye(3)[colour]
        image[row - height : row + height, column - width : column + width] = rgb
    return image, centres, nouns, colours


class ComponentDetector:
    """A `Detector` that classifies connected components by area and dominant channel."""

    nouns, colours = NOUNS, COLOURS

    def detect_objects(self, images):
        return [self._detect_components(image) for image in images]

    def _detect_components(self, image):
        labels, count = ndimage.label(image.min(axis=2) < 100)
        pixels = np.array(ndimage.center_of_mass(labels > 0, labels, range(1, count + 1)))
        pixels = pixels.reshape(count, 2)
        is_bar = np.bincount(labels.ravel())[1:] < 80
        channels = image[*pixels.astype(int).T].argmax(axis=1)
        return Detections(pixels, np.ones(count), np.eye(2)[is_bar * 1], np.eye(3)[channels])


def test_usage_table_learns_quantifiers_from_any_detector():
    detector, rng = ComponentDetector(), create_rng(0)
    assert isinstance(detector, Detector)
    images, _, nouns, colours = map(
        np.array, zip(*(draw_image(rng) for _ in range(60)), strict=True)
    )
    targets = np.eye(2)[nouns].swapaxes(1, 2) @ np.eye(3)[colours]
    total = targets.sum(axis=2, keepdims=True)
    vocabulary = QuantifierVocabulary(
        nouns=dict.fromkeys(NOUNS, ()),
        colours=dict.fromkeys(COLOURS, ()),
        quantifiers=("no", "some", "all"),
    )
    expected = np.where(total > 0, (targets > 0) * 1 + (targets == total), vocabulary.absent_index)
    detections = detector.detect_objects(images)
    usage = UsageTable.fit_detections(vocabulary, detections[:50], expected[:50])
    for index, noun, colour in np.ndindex(10, 2, 3):
        probabilities = usage.answer_query(detections[50 + index], noun, colour)
        assert probabilities.argmax() == expected[50 + index, noun, colour]


def test_augmentation_matches_objects_across_mirrored_views():
    image, *_ = draw_image(create_rng(1))
    (expected,) = ComponentDetector().detect_objects(image[None])
    averaged = detect_with_augmentation(ComponentDetector(), image)
    assert averaged.nouns.tolist() == expected.nouns.tolist()
    assert averaged.colours.tolist() == expected.colours.tolist()


def test_augmentation_returns_no_detections_for_empty_image():
    detections = detect_with_augmentation(ComponentDetector(), np.full((64, 96, 3), 200, np.uint8))
    assert (detections.nouns.shape, detections.confidence) == ((0, 2), 0.0)


def test_extract_patches_pads_with_edge_pixels():
    image = np.arange(4, dtype=np.uint8).reshape(2, 2, 1)
    (patch,) = extract_patches(image, np.array([[0, 0]]), 3)
    assert patch[..., 0].tolist() == [[0, 0, 1], [0, 0, 1], [2, 2, 3]]


def test_trained_detector_finds_each_object_once(training_seed):
    pytest.importorskip("torch")
    from praxeme.vision.network import train_detector

    rng = create_rng(training_seed)
    images, centres, nouns, colours = map(
        np.array, zip(*(draw_image(rng) for _ in range(50)), strict=True)
    )
    words = np.hstack(
        [np.eye(2, dtype=bool)[nouns[:40, 0]], np.eye(3, dtype=bool)[colours[:40, 0]]]
    )
    examples = PointingExamples(images[:40], centres[:40, 0], words, upright=True)
    detector = train_detector(examples, NOUNS, COLOURS, 150, training_seed)
    assert isinstance(detector, Detector)
    for index, detections in enumerate(detector.detect_objects(images[40:]), 40):
        is_present = detections.presence > 0.5
        matches = cdist(detections.pixels[is_present], centres[index]).argmin(axis=1)
        assert sorted(matches) == list(range(6))
        assert detections.nouns[is_present].argmax(1).tolist() == nouns[index, matches].tolist()
        assert detections.colours[is_present].argmax(1).tolist() == colours[index, matches].tolist()
