"""Exporting scenes to a directory, with their queries and ground truth."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import Field

from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator
from praxeme.core.progress import track_progress
from praxeme.core.tables import write_table
from praxeme.experiments.quantifiers.datasets import QuantifierStream, create_stream_rng
from praxeme.experiments.quantifiers.study import QuantifierStudy, Results, StudyContext
from praxeme.world.scene import BUBBLING, STRIPED
from praxeme.world.scene_camera import SceneCamera

QUERY_COLUMNS = ("image", "restrictor", "scope", "targets", "total", "answer", "objects", "mask")
BOX_COLUMNS = ("left", "top", "right", "bottom")
OBJECT_COLUMNS = ("image", "object", "kind", "colour", "striped", "bubbling", *BOX_COLUMNS)


class SceneExportStudy(QuantifierStudy):
    """Renders and writes scenes one at a time, so that memory use does not grow with `count`.

    Attributes:
        count: The number of scenes.
        zoom: The image width, as a multiple of the width that the models use.
    """

    count: Annotated[int, Field(ge=1, le=1_000_000)] = 100
    scale: str | None = None
    zoom: Annotated[int, Field(ge=1, le=8)] = 1
    design: SceneDesign = SceneDesign()

    def run_study(self, context: StudyContext) -> Results:
        tutor, directory = context.create_tutor(self.scale), context.run.directory
        generator, camera = SceneGenerator(tutor, self.design), SceneCamera()
        rng = create_stream_rng(context.seed, QuantifierStream.STUDY)
        queries = np.zeros((self.count, 6), dtype=np.uint8)

        def generate_object_rows() -> Iterator[tuple[object, ...]]:
            for index in track_progress(range(self.count), "Rendering scenes"):
                trial = generator.sample_trial(rng)
                rendered = camera.render_scene(trial.scene, self.zoom)
                for subdirectory, pixels in (("images", rendered.image), ("masks", rendered.mask)):
                    path = directory / _format_path(subdirectory, index)
                    Image.fromarray(pixels).save(path, compress_level=1)
                counts, totals = tutor.count_objects(trial.scene)
                targets, total = counts[trial.noun, trial.colour], totals[trial.noun]
                answer = tutor.predict_answers(targets, total)
                queries[index] = (
                    trial.noun,
                    trial.colour,
                    targets,
                    total,
                    answer,
                    rendered.object_count,
                )
                boxes = zip(trial.scene.objects, rendered.boxes.tolist(), strict=True)
                for number, (scene_object, box) in enumerate(boxes, 1):
                    thing, image_path = scene_object.thing, _format_path("images", index)
                    flags = ("yes" if tag in thing.tags else "no" for tag in (STRIPED, BUBBLING))
                    yield image_path, number, thing.kind, thing.colour, *flags, *box

        def generate_query_rows() -> Iterator[tuple[object, ...]]:
            nouns, colours, forms = list(tutor.nouns), list(tutor.colours), tutor.scale.forms
            for index, record in enumerate(queries):
                noun, colour, targets, total, answer, object_count = record.tolist()
                query = nouns[noun], colours[colour], targets, total, forms[answer], object_count
                yield _format_path("images", index), *query, _format_path("masks", index)

        for subdirectory in ("images", "masks"):
            (directory / subdirectory).mkdir()
        row_count = write_table(directory / "objects.csv", OBJECT_COLUMNS, generate_object_rows())
        write_table(directory / "queries.csv", QUERY_COLUMNS, generate_query_rows())
        answer_counts = np.bincount(queries[:, 4], minlength=len(tutor.scale.forms)).tolist()
        answers = dict(zip(tutor.scale.forms, answer_counts, strict=True))
        return {"metrics": {"scenes": self.count, "objects": row_count, "answers": answers}}


def _format_path(subdirectory: str, scene_index: int) -> str:
    return f"{subdirectory}/{scene_index:06}.png"
