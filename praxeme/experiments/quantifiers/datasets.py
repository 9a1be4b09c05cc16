"""Rendered scene data sets, the splits that withhold queries, and the derived training data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from praxeme.agents.tutor.scene_design import SceneGenerator, SceneTrial
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.core.seeding import create_rng
from praxeme.quantifiers.data import (
    NOT_QUERIED,
    Indices,
    QuantifierTrainingData,
    QuantifierVocabulary,
    extract_object_crops,
)
from praxeme.vision.images import Pixels
from praxeme.vision.pointing import PointingExamples
from praxeme.world.scene import RenderedScene
from praxeme.world.scene_camera import SceneCamera

TRAINING_SPLIT = "uncontrolled"
SPLITS = (TRAINING_SPLIT, "unseen objects", "unseen properties", "unseen combinations")
QueryMask = NDArray[np.bool_]
"""A set of queries, shape (nouns, colours)."""


class QuantifierStream(IntEnum):
    """The independent random streams of a study. The values are part of the seeds."""

    TRAIN, POINT, ANSWER, WITHHOLD, TEST, STUDY = range(6)


def create_stream_rng(seed: int, stream: QuantifierStream, index: int = 0) -> np.random.Generator:
    """Create the generator of substream `index` of `stream`."""
    return create_rng([seed, stream, index])


@dataclass(frozen=True)
class SceneDataset:
    """Rendered trials with their ground truth. A model sees only `QuantifierTrainingData`.

    Attributes:
        images: One image per scene.
        centres: For each scene, the (row, column) of each bounding box's centre, sorted.
        counts: The number of targets of every query, shape (scenes, nouns, colours).
        totals: The restrictor size of every noun, shape (scenes, nouns).
        nouns: The noun index of the query that each scene was generated for.
        colours: The colour index of that query.
    """

    images: Pixels
    centres: Sequence[Indices]
    counts: Indices
    totals: Indices
    nouns: Indices
    colours: Indices

    @property
    def targets(self) -> Indices:
        """The number of targets of each scene's query."""
        return self.counts[np.arange(len(self.nouns)), self.nouns, self.colours]

    @property
    def total(self) -> Indices:
        """The restrictor size of each scene's query."""
        return self.totals[np.arange(len(self.nouns)), self.nouns]

    def take_first(self, scene_count: int) -> "SceneDataset":
        """Return the data set of the first `scene_count` scenes."""
        return SceneDataset(**{name: values[:scene_count] for name, values in vars(self).items()})

    def extract_crops(self) -> Pixels:
        """Return the padded object crops of every scene."""
        pairs = zip(self.images, self.centres, strict=True)
        return np.stack([extract_object_crops(image, centres) for image, centres in pairs])


def render_dataset(
    tutor: SceneTutor, trials: Sequence[SceneTrial], camera: SceneCamera
) -> SceneDataset:
    """Render `trials`, which must all have the same table size."""
    images, sorted_centres = [], []
    for trial in track_progress(trials, "Rendering scenes"):
        rendered = camera.render_scene(trial.scene)
        images.append(rendered.image)
        centres = _compute_box_centres(rendered)
        # Objects are generated targets first, so their original order would leak the answer.
        sorted_centres.append(centres[np.lexsort(centres.T[::-1])])
    counts, totals = zip(*(tutor.count_objects(trial.scene) for trial in trials), strict=True)
    nouns, colours = np.array([(trial.noun, trial.colour) for trial in trials]).T
    return SceneDataset(
        np.stack(images), sorted_centres, np.stack(counts), np.stack(totals), nouns, colours
    )


def sample_dataset(
    generator: SceneGenerator,
    queries: QueryMask,
    scene_count: int,
    camera: SceneCamera,
    rng: np.random.Generator,
) -> SceneDataset:
    """Generate and render `scene_count` scenes, each for a random one of `queries`."""
    sampled_queries = rng.choice(np.argwhere(queries), scene_count).tolist()
    trials = [generator.sample_trial(rng, tuple(query)) for query in sampled_queries]
    return render_dataset(generator.tutor, trials, camera)


def generate_pointing_examples(
    generator: SceneGenerator,
    example_count: int,
    camera: SceneCamera,
    rng: np.random.Generator,
    use_box_centres: bool = False,
) -> PointingExamples:
    """Generate examples that cycle through the nouns and colours.

    With `use_box_centres`, the centre of the object's bounding box replaces the tutor's pixel.
    """
    tutor = generator.tutor
    noun_count, colour_count = len(tutor.nouns), len(tutor.colours)
    max_object_count = generator.design.bounds[1]
    images, pixels, labels = [], [], []
    for index in range(example_count):
        # The colour is offset by one in each cycle of the nouns, so pairs do not repeat early.
        cycle, noun = divmod(index, noun_count)
        query = noun, (noun + cycle) % colour_count
        object_count = int(rng.integers(1, max_object_count + 1))
        scene = generator.build_trial(rng, query, 1, 1, object_count).scene
        rendered = camera.render_scene(scene)
        pixel, words = tutor.point_at_object(scene, rendered, 0)
        images.append(rendered.image)
        pixels.append(_compute_box_centres(rendered)[0] if use_box_centres else pixel)
        labels.append(words)
    return PointingExamples(np.stack(images), np.stack(pixels), np.stack(labels))


def build_training_data(
    tutor: SceneTutor,
    dataset: SceneDataset,
    queries: QueryMask,
    pointing: PointingExamples | None,
    rng: np.random.Generator,
) -> QuantifierTrainingData:
    """Label every image of `dataset` with the tutor's answer to each of `queries`."""
    answers = np.full(dataset.counts.shape, NOT_QUERIED, dtype=np.int16)
    for noun, colour_mask in enumerate(queries):
        answers[:, noun, colour_mask] = tutor.sample_answers(
            dataset.counts[:, noun, colour_mask], dataset.totals[:, noun, None], rng
        )
    return QuantifierTrainingData(tutor.vocabulary, dataset.images, answers, pointing)


def split_queries(
    vocabulary: QuantifierVocabulary,
    withheld_nouns: Iterable[str],
    withheld_colours: Iterable[str],
    withheld_pair_fraction: float,
    rng: np.random.Generator,
) -> dict[str, QueryMask]:
    """Return the queries of each non-empty split. Training uses only `TRAINING_SPLIT`.

    Args:
        vocabulary: The nouns and colour words.
        withheld_nouns: Nouns that are never queried, although their objects appear in scenes.
        withheld_colours: Colour words that are never queried.
        withheld_pair_fraction: The fraction of the remaining pairs to withhold. Every remaining
            word keeps at least one pair.
        rng: Selects the withheld pairs.
    """
    is_new_noun = np.zeros(len(vocabulary.nouns), dtype=bool)
    is_new_noun[[vocabulary.find_word_index("noun", word) for word in withheld_nouns]] = True
    is_new_colour = np.zeros(len(vocabulary.colours), dtype=bool)
    is_new_colour[[vocabulary.find_word_index("colour", word) for word in withheld_colours]] = True
    is_seen_pair = np.outer(~is_new_noun, ~is_new_colour)
    if not is_seen_pair.any():
        raise InputError("Every query is withheld. Keep at least one noun and one colour.")
    is_training_pair, withheld_pair_count = (
        is_seen_pair.copy(),
        round(withheld_pair_fraction * is_seen_pair.sum()),
    )
    for noun, colour in rng.permutation(np.argwhere(is_seen_pair)):
        is_removable = min(is_training_pair[noun].sum(), is_training_pair[:, colour].sum()) > 1
        if is_removable and (is_seen_pair & ~is_training_pair).sum() < withheld_pair_count:
            is_training_pair[noun, colour] = False
    masks = (
        is_training_pair,
        np.outer(is_new_noun, ~is_new_colour),
        np.outer(~is_new_noun, is_new_colour),
        is_seen_pair & ~is_training_pair,
    )
    return {name: mask for name, mask in zip(SPLITS, masks, strict=True) if mask.any()}


def _compute_box_centres(rendered: RenderedScene) -> Indices:
    return (rendered.boxes[:, [1, 0]] + rendered.boxes[:, [3, 2]]) // 2
