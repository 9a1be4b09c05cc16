"""The cross-modal study: which similarity measure suits quantifiers, and which suits cardinals."""

from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from praxeme.agents.tutor.scene_design import SceneGenerator, SceneTrial
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.colours import PALETTE
from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.experiments.quantifiers.datasets import (
    QuantifierStream,
    SceneDataset,
    create_stream_rng,
    generate_pointing_examples,
    render_dataset,
)
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.experiments.quantifiers.training import MAX_POINT_COUNT
from praxeme.quantifiers.analysis import compute_retrieval_metrics
from praxeme.vision.requirements import require_torch
from praxeme.world.scene import KINDS, create_scene_thing
from praxeme.world.scene_camera import SceneCamera
from praxeme.world.scene_layout import lay_out_scene

if TYPE_CHECKING:
    from praxeme.quantifiers.crossmodal import CrossModalEmbeddings

_COMBINATIONS = {
    "quantifiers": (
        "0/1 0/2 0/3 0/4  1/6 2/5 2/7 3/8  2/3 3/4 3/5 4/5  1/1 2/2 3/3 4/4",
        "0/5 0/8  1/7 4/9  4/6 6/8  5/5 9/9",
    ),
    "cardinals": (
        "1/1 1/3 1/4 1/6  2/2 2/3 2/5 2/7  3/3 3/4 3/5 3/8  4/4 4/5 4/6 4/7",
        "1/2 1/7  2/4 2/9  3/7 3/9  4/8 4/9",
    ),
}
"""The original study's training and test combinations, as targets/objects."""


def list_combinations(word_class: str, is_test: bool) -> list[tuple[int, int]]:
    """List the (target count, object count) pairs of `quantifiers` or `cardinals`."""
    return [(int(pair[0]), int(pair[2])) for pair in _COMBINATIONS[word_class][is_test].split()]


class CrossModalStudy(QuantifierStudy):
    """Learns each word as a function, and retrieves scenes with unseen combinations.

    Attributes:
        quantifiers: The name of the scale of proportions.
        cardinals: The name of the scale of counts.
        seeds: The number of repetitions, each with its own scenes and weights.
        scenes: The number of scenes per noun and combination.
        points: The number of pointing examples.
        steps: The encoder's training steps. Each word function trains for a fifth as many.
    """

    quantifiers: str = "majority"
    cardinals: str = "cardinal"
    seeds: Annotated[int, Field(ge=1, le=100)] = 3
    scenes: Annotated[int, Field(ge=1, le=100)] = 10
    points: Annotated[int, Field(ge=1, le=MAX_POINT_COUNT)] = 300
    steps: Annotated[int, Field(ge=1, le=100_000)] = 2000

    def run_study(self, context: StudyContext) -> Results:
        require_torch()
        from praxeme.quantifiers.crossmodal import OBJECTIVES, CrossModalEmbeddings
        from praxeme.vision.optimization import seed_torch

        tutors = {name: context.create_tutor(getattr(self, name)) for name in _COMBINATIONS}
        generator, camera = SceneGenerator(tutors["quantifiers"]), SceneCamera()
        noun_count, per_seed = len(generator.tutor.nouns), []
        for seed in track_progress(range(context.seed, context.seed + self.seeds), "Training"):
            rng = create_stream_rng(seed, QuantifierStream.STUDY)
            pointing = generate_pointing_examples(
                generator, self.points, camera, rng, use_box_centres=True
            )
            with seed_torch(seed):
                embeddings = CrossModalEmbeddings(noun_count, pointing, self.steps, rng)
                per_seed.append(
                    {
                        word_class: self._evaluate_words(word_class, tutor, embeddings, camera, rng)
                        for word_class, tutor in tutors.items()
                    }
                )

        def compute_mean_precision(word_class: str, objective: str) -> float:
            words = [scores for result in per_seed for scores in result[word_class].values()]
            return float(np.mean([scores[objective]["mAP"] for scores in words]))

        metrics = {
            name: {objective: compute_mean_precision(name, objective) for objective in OBJECTIVES}
            for name in _COMBINATIONS
        }
        return {"metrics": metrics, "seeds": per_seed}

    def _evaluate_words(
        self,
        word_class: str,
        tutor: SceneTutor,
        embeddings: "CrossModalEmbeddings",
        camera: SceneCamera,
        rng: np.random.Generator,
    ) -> Results:
        """Return each word's retrieval metrics by objective, among eight test scenes per noun."""
        from praxeme.quantifiers.crossmodal import OBJECTIVES, compute_distances, fit_word_function

        combinations = [list_combinations(word_class, is_test) for is_test in (False, True)]
        train, test = (self._generate_dataset(tutor, pairs, camera, rng) for pairs in combinations)
        train_answers, test_answers = (
            np.resize(tutor.predict_answers(*np.transpose(pairs)), len(dataset.nouns))
            for pairs, dataset in zip(combinations, (train, test), strict=True)
        )
        has_gap = test_answers.max() >= tutor.vocabulary.no_word_index
        if has_gap or set(test_answers) - set(train_answers):
            raise InputError(
                f"{word_class}: the scale {getattr(self, word_class)!r} does not cover this "
                "study's combinations. Choose another scale."
            )
        train_vectors = embeddings.embed_scenes(train.extract_crops())
        test_vectors = embeddings.embed_scenes(test.extract_crops())
        scores: Results = {}
        for word in np.unique(test_answers):
            is_example = train_answers == word
            examples = train.nouns[is_example], train_vectors[is_example]
            relevant = (test_answers == word).reshape(-1, len(combinations[1]))
            scores[tutor.scale.forms[word]] = word_scores = {}
            for objective in OBJECTIVES:
                predictions = fit_word_function(
                    objective, embeddings.noun_vectors, *examples, self.steps // 5 + 1
                )
                distances = compute_distances(objective, predictions[test.nouns], test_vectors)
                word_scores[objective] = compute_retrieval_metrics(
                    distances.reshape(relevant.shape), relevant
                )
        return scores

    def _generate_dataset(
        self,
        tutor: SceneTutor,
        combinations: list[tuple[int, int]],
        camera: SceneCamera,
        rng: np.random.Generator,
    ) -> SceneDataset:
        """Generate scenes ordered by noun, repetition and combination, with mixed distractors."""
        trials = []
        for noun_index, (form, noun) in enumerate(tutor.nouns.items()):
            distractor_kinds = [kind for kind in KINDS if kind not in noun.means]
            if not distractor_kinds:
                raise InputError(f"The noun {form!r} covers every object kind. Remove it.")
            for target_count, object_count in combinations * self.scenes:
                kinds = [
                    *rng.choice(noun.means, target_count),
                    *rng.choice(distractor_kinds, object_count - target_count),
                ]
                pairs = zip(kinds, rng.choice(list(PALETTE), object_count), strict=True)
                things = [create_scene_thing(str(kind), str(colour)) for kind, colour in pairs]
                trials.append(SceneTrial(lay_out_scene([things], rng), noun_index, 0))
        return render_dataset(tutor, trials, camera)
