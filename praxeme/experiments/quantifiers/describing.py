"""Answering queries about image files with a stored model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image, ImageChops

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.core.tables import Table, read_table
from praxeme.experiments.quantifiers.export import BOX_COLUMNS
from praxeme.experiments.runs import open_run
from praxeme.quantifiers.data import MAX_CROP_COUNT, Indices, extract_object_crops
from praxeme.quantifiers.scales import Floats
from praxeme.vision.images import Pixels, read_image
from praxeme.vision.requirements import require_torch
from praxeme.world.scene import PIXELS_PER_UNIT
from praxeme.world.scene_layout import TABLE_CAPACITIES

if TYPE_CHECKING:
    from praxeme.quantifiers.counter import CountingModel

REQUIRED_COLUMNS = ("image", "restrictor", "scope")
_IMAGE_WIDTHS = tuple(side * PIXELS_PER_UNIT for side in TABLE_CAPACITIES)
_TRAINING_OBJECT_WIDTH = 14
_MAX_ABSENT_PROBABILITY = 0.05
"""No quantifier is returned if the restrictor is empty with a higher probability than this."""
_MIN_RELATIVE_CONFIDENCE = 0.9
"""An image is rejected below this fraction of the model's `min_training_confidence`."""
_Query = tuple[int, int]


@dataclass(frozen=True)
class QueryAnswer:
    """The answer to one query.

    Attributes:
        word: The quantifier, or None.
        note: The reason why `word` is None.
        confidence: The model's probability of `word`.
        targets: The number of detected objects that match the noun and the colour.
        total: The number of detected objects that match the noun.
    """

    word: str | None
    note: str = ""
    confidence: float | None = None
    targets: int | None = None
    total: int | None = None


class Describer:
    """Answers queries with the model of the quantifier run in the directory `run`."""

    def __init__(self, run: Path | str) -> None:
        require_torch()
        from praxeme.quantifiers.models import load_model

        self.model = load_model(open_run(Path(run), "quantifiers").directory)

    def describe(self, image: Path | str, restrictor: str, scope: str) -> QueryAnswer:
        """Return the quantifier for how many of the `restrictor` in `image` are `scope`."""
        find_index = self.model.vocabulary.find_word_index
        query = find_index("noun", restrictor), find_index("colour", scope)
        return self._answer_queries(Path(image), [query], None)[0]

    def describe_table(
        self, table: Table, directory: Path, encoding: str | None = None
    ) -> list[QueryAnswer]:
        """Answer each row of `table`, whose image paths are relative to `directory`.

        `encoding` is that of the boxes table in `directory`, if it is not UTF-8.
        """
        nouns = self._parse_words(table, "restrictor", "noun")
        colours = self._parse_words(table, "scope", "colour")
        rows_by_image: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(table.filled("image")):
            rows_by_image[_normalize_path(name)].append(row)
        boxes_path = directory / "objects.csv"
        centres = _read_box_centres(boxes_path, encoding) if self.model.requires_boxes else {}
        answers: dict[int, QueryAnswer] = {}
        for name, rows in track_progress(rows_by_image.items(), "Describing"):
            queries = [(nouns[row], colours[row]) for row in rows]
            try:
                image_answers = self._answer_queries(directory / name, queries, centres.get(name))
            except InputError as error:
                raise table.create_cell_error(rows[0], "image", str(error)) from None
            answers.update(zip(rows, image_answers, strict=True))
        return [answers[row] for row in range(len(table))]

    def _parse_words(
        self, table: Table, column: str, category: Literal["noun", "colour"]
    ) -> list[int]:
        cells, indices = table.filled(column), {}
        for word in dict.fromkeys(cells):
            try:
                indices[word] = self.model.vocabulary.find_word_index(category, word)
            except InputError as error:
                raise table.create_cell_error(cells.index(word), column, str(error)) from None
        return [indices[word] for word in cells]

    def _answer_queries(
        self, path: Path, queries: Sequence[_Query], centres: Indices | None
    ) -> list[QueryAnswer]:
        from praxeme.quantifiers.counter import CountingModel

        model, image = self.model, _crop_uniform_border(read_image(path))
        if isinstance(model, CountingModel):
            return self._answer_by_counting(model, image, queries)
        inputs = _extract_crops(image, centres) if model.requires_boxes else np.zeros(1, np.uint8)
        nouns, colours = np.transpose(queries)
        batch = np.repeat(inputs[None], len(queries), axis=0)
        probabilities = model.predict_probabilities(batch, nouns, colours)
        return [self._build_answer(*pair) for pair in zip(probabilities, nouns, strict=True)]

    def _answer_by_counting(
        self, model: "CountingModel", image: Image.Image, queries: Sequence[_Query]
    ) -> list[QueryAnswer]:
        def reject_image(reason: str) -> list[QueryAnswer]:
            return [QueryAnswer(None, reason)] * len(queries)

        if max(image.size) < _IMAGE_WIDTHS[0]:
            return reject_image(f"the image is under {_IMAGE_WIDTHS[0]} pixels wide")
        pixels = rescale_to_training_size(image)
        views = model.look(_generate_shifted_views(pixels))
        confidence = np.mean([detections.confidence for detections in views])
        if not confidence:
            return reject_image("no objects were detected in the image")
        if (pixels == pixels[..., :1]).all():
            return reject_image("the image has no colour")
        if confidence < _MIN_RELATIVE_CONFIDENCE * float(model.min_training_confidence):
            return reject_image("the image is too different from the training scenes")
        view_counts, answers = [detections.count_objects() for detections in views], {}
        for noun, colour in set(queries):
            per_view = np.array([model.usage.answer_query(view, noun, colour) for view in views])
            probabilities = per_view.mean(axis=0)
            # Report the counts of the view that best supports the chosen answer.
            targets, totals = view_counts[per_view[:, probabilities.argmax()].argmax()]
            answers[noun, colour] = self._build_answer(
                probabilities, noun, int(targets[noun, colour]), int(totals[noun])
            )
        return [answers[query] for query in queries]

    def _build_answer(
        self,
        probabilities: Floats,
        noun_index: int,
        targets: int | None = None,
        total: int | None = None,
    ) -> QueryAnswer:
        vocabulary = self.model.vocabulary
        best_index, noun = int(probabilities.argmax()), list(vocabulary.nouns)[noun_index]
        if best_index == vocabulary.absent_index or total == 0:
            note = f"there is no {noun!r} in the scene"
        elif probabilities[vocabulary.absent_index] > _MAX_ABSENT_PROBABILITY:
            note = f"there may be no {noun!r} in the scene"
        elif best_index == vocabulary.no_word_index:
            note = "no word on the scale fits"
        else:
            confidence = round(float(probabilities[best_index]), 3)
            return QueryAnswer(vocabulary.quantifiers[best_index], "", confidence, targets, total)
        return QueryAnswer(None, note, None, targets, total)


def rescale_to_training_size(image: Image.Image) -> Pixels:
    """Resize `image` to the table width at which its objects have their training size."""
    width = _IMAGE_WIDTHS[0]
    if max(image.size) > width:
        from praxeme.quantifiers.retina import estimate_object_width

        # A large image may show a large table or an enlarged small one.
        object_width = estimate_object_width(_resize_image(image, _IMAGE_WIDTHS[-1]))
        ideal_width = _IMAGE_WIDTHS[-1] * _TRAINING_OBJECT_WIDTH / object_width
        width = min(_IMAGE_WIDTHS, key=lambda candidate: abs(np.log(candidate / ideal_width)))
    return _resize_image(image, width)


def _crop_uniform_border(image: Image.Image) -> Image.Image:
    """Crop a border of one colour. A rendered table has a gradient, so it is never cropped."""
    background = Image.new("RGB", image.size, image.getpixel((0, 0)))
    box = ImageChops.difference(image, background).getbbox()
    has_border = box and min(box[0], box[1], image.width - box[2], image.height - box[3]) > 0
    return image.crop(box) if has_border else image


def _generate_shifted_views(image: Pixels) -> Pixels:
    """Generate four shifted views, two of them mirrored, for test-time augmentation."""
    padded = np.pad(image, ((3, 4), (3, 4), (0, 0)), "edge")
    height, width = image.shape[0] + 4, image.shape[1] + 4
    views = [padded[shift : shift + height, shift : shift + width] for shift in range(4)]
    return np.stack([view[:, ::-1] if index % 2 else view for index, view in enumerate(views)])


def _resize_image(image: Image.Image, longest_side: int) -> Pixels:
    width, height = (max(8, round(side * longest_side / max(image.size))) for side in image.size)
    # Training images have no anti-aliasing, so use nearest-neighbour resampling.
    return np.asarray(image.resize((width, height), Image.Resampling.NEAREST))


def _normalize_path(path: str) -> str:
    """Convert a Windows or POSIX relative path to POSIX form."""
    return Path(path.replace("\\", "/")).as_posix()


def _read_box_centres(path: Path, encoding: str | None) -> dict[str, Indices]:
    """Read the sorted (row, column) box centres of each image, if `path` exists."""
    if not path.exists():
        return {}
    table = read_table(path, ["image", *BOX_COLUMNS], encoding)
    left, top, right, bottom = (table.numbers(name, 0, 1e6).astype(int) for name in BOX_COLUMNS)
    centres = defaultdict(list)
    for name, *centre in zip(table["image"], (top + bottom) // 2, (left + right) // 2, strict=True):
        centres[_normalize_path(name)].append(centre)
    return {name: np.array(sorted(values)) for name, values in centres.items()}


def _extract_crops(image: Image.Image, centres: Indices | None) -> Pixels:
    if centres is None or len(centres) > MAX_CROP_COUNT or image.width != _IMAGE_WIDTHS[0]:
        raise InputError(
            f"Bernardi's models need the boxes of at most {MAX_CROP_COUNT} objects, in a scene as "
            "`praxeme quantifiers scenes` writes it by default, with objects.csv beside "
            "--queries. For any other image, use the default model."
        )
    return extract_object_crops(np.asarray(image), centres)
