"""Print the accuracy of `describe` under distribution shift, as a Markdown table.

    python benchmarks/quantifiers_describe.py RUN

RUN is a run of `praxeme quantifiers learn` with the default language and scale.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.seeding import create_rng
from praxeme.experiments.quantifiers.describing import Describer
from praxeme.language.loader import load_language
from praxeme.world.scene_camera import SceneCamera

CASES = {
    "As exported": {"count": 500},
    "Empty restrictor": {"count": 1000, "is_restrictor_absent": True},
    "1 to 5 objects": {"count": 200, "objects": (1, 5)},
    "50 to 100 objects": {"count": 100, "objects": (50, 100)},
    "`--zoom 3`": {"count": 100, "zoom": 3},
    "JPEG, quality 75": {"count": 200, "suffix": ".jpg"},
}
OUTCOMES = ("correct", "no answer", "wrong, confidence ≤ 0.8", "wrong, confidence > 0.8")


def count_outcomes(
    describer, directory, count, is_restrictor_absent=False, objects=None, zoom=1, suffix=".png"
):
    tutor = SceneTutor.from_language(load_language("en-full"))
    generator, camera = SceneGenerator(tutor, SceneDesign(objects=objects)), SceneCamera()
    rng, path, counts = create_rng(2027), Path(directory, f"scene{suffix}"), Counter()
    while counts.total() < count:
        trial = generator.sample_trial(rng)
        targets, totals = tutor.count_objects(trial.scene)
        if is_restrictor_absent and totals.all():
            continue
        noun = rng.choice(np.flatnonzero(totals == 0)) if is_restrictor_absent else trial.noun
        Image.fromarray(camera.render_scene(trial.scene, zoom).image).save(path)
        result = describer.describe(
            path, list(tutor.nouns)[noun], list(tutor.colours)[trial.colour]
        )
        answer = tutor.predict_answers(targets[noun, trial.colour], totals[noun])
        if result.word == (*tutor.scale.forms, None, None)[answer]:
            counts["correct"] += 1
        else:
            counts[OUTCOMES[2 + (result.confidence > 0.8)] if result.word else "no answer"] += 1
    return [counts[outcome] for outcome in OUTCOMES]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    describer = Describer(parser.parse_args().run)
    print("| Images | queries |", " | ".join(OUTCOMES), "|\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as directory:
        for name, case in CASES.items():
            row = [name, case["count"], *count_outcomes(describer, directory, **case)]
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
