"""The data that a quantifier model receives: images, the tutor's answers and pointing examples."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.text import normalize_text
from praxeme.vision.images import Pixels, extract_patches
from praxeme.vision.pointing import PointingExamples

Indices = NDArray[np.int64]
NOT_QUERIED = -1
CROP_SIZE = 20
MAX_CROP_COUNT = 22
"""Bernardi's models take at most this many objects, each as a square of `CROP_SIZE` pixels."""


class QuantifierVocabulary(BaseModel):
    """The word forms that a model receives, without their meanings.

    Answers are indexed as the quantifiers in order, then `no_word_index`, then `absent_index`.

    Attributes:
        nouns: Maps each noun to its alternative forms.
        colours: Maps each colour word to its alternative forms.
    """

    model_config = ConfigDict(frozen=True)

    nouns: dict[str, tuple[str, ...]] = Field(min_length=1, max_length=200)
    colours: dict[str, tuple[str, ...]] = Field(min_length=1, max_length=200)
    quantifiers: tuple[str, ...] = Field(min_length=1, max_length=200)

    @property
    def no_word_index(self) -> int:
        """The index of the answer that no quantifier applies."""
        return len(self.quantifiers)

    @property
    def absent_index(self) -> int:
        """The index of the answer that the restrictor set is empty."""
        return len(self.quantifiers) + 1

    @property
    def answer_count(self) -> int:
        """The number of possible answers."""
        return len(self.quantifiers) + 2

    @property
    def words(self) -> tuple[str, ...]:
        """The nouns, followed by the colour words."""
        return (*self.nouns, *self.colours)

    def find_word_index(self, category: Literal["noun", "colour"], form: str) -> int:
        """Return the index within `category` of the word that has `form`, ignoring case."""
        words = self.nouns if category == "noun" else self.colours
        key = normalize_text(form)
        for index, (word, alternatives) in enumerate(words.items()):
            if key in map(normalize_text, (word, *alternatives)):
                return index
        raise InputError(f"unknown {category} {form!r}. {format_suggestion(key, words)}")


@dataclass(frozen=True)
class QuantifierTrainingData:
    """Scenes with the tutor's answers.

    Attributes:
        images: Whole images, or the result of `extract_object_crops` for each scene.
        answers: An answer index or `NOT_QUERIED`, shape (scenes, nouns, colours).
    """

    vocabulary: QuantifierVocabulary
    images: Pixels
    answers: NDArray[np.int16]
    pointing: PointingExamples | None


def extract_object_crops(image: Pixels, centres: Indices) -> Pixels:
    """Crop a square around each of `centres`, and pad with black crops to `MAX_CROP_COUNT`."""
    crops = np.zeros((MAX_CROP_COUNT, CROP_SIZE, CROP_SIZE, 3), dtype=np.uint8)
    crops[: len(centres)] = extract_patches(image, centres, CROP_SIZE)
    return crops
