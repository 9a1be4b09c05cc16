import csv
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image, ImageOps

from praxeme.cli import main
from praxeme.experiments.loading import load_run
from praxeme.language.loader import load_language

requires_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs praxeme[vision]")

SMALL_LANGUAGE = """
code = "small"
name = "Small"
[nouns]
ring = { means = "ring", also = "rings" }
ball = { means = "ball" }
[colours]
red = { means = "red" }
blue = { means = "blue" }
[quantifiers.three]
words = [
    { form = "<no>", exactly = 0 },
    { form = "$ome^$", above = 0, below = 1 },
    { form = "all", exactly = 1 },
]
"""


def read_rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, training_seed):
    """A directory with a small language, test scenes and a briefly trained default model."""
    directory = tmp_path_factory.mktemp("workspace")
    (directory / "small.toml").write_text(SMALL_LANGUAGE)
    shared_options = ["--language", str(directory / "small.toml"), "--objects", "3-6"]
    shared_options += ["--seed", str(training_seed)]
    for command in (
        ["learn", "--out", str(directory / "run"), "--scenes=500", "--steps=500", "--tests=100"],
        ["scenes", "--out", str(directory / "scenes"), "--count=40"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(["quantifiers", *command, *shared_options])
    return directory


def test_scenes_exports_consistent_ground_truth(praxeme, tmp_path):
    output_directory = tmp_path / "scenes"
    assert (
        praxeme("quantifiers", "scenes", "--count", 12, "--out", output_directory, "--json").json[
            "scenes"
        ]
        == 12
    )
    objects = read_rows(output_directory / "objects.csv")
    for query in read_rows(output_directory / "queries.csv"):
        scene_objects = [row for row in objects if row["image"] == query["image"]]
        restrictor = [row for row in scene_objects if row["kind"] == query["restrictor"]]
        targets = [
            row
            for row in restrictor
            if query["scope"] == row["colour"] or row.get(query["scope"]) == "yes"
        ]
        assert (len(targets), len(restrictor)) == (int(query["targets"]), int(query["total"]))
        assert np.max(Image.open(output_directory / query["mask"])) == len(scene_objects)
    assert "--force" in praxeme("quantifiers", "scenes", "--out", output_directory).err
    assert praxeme("report", output_directory).status == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--objects", "101"], "100"),
        (["--objects", "9-3"], "got 9 to 3"),
        (["--objects", "lots"], "6-22"),
        (["--focus", "60", "--others", "60"], "1 to 100"),
        (["--spacing", "far"], "'wide'"),
        (["--scale", "vage"], "'vague'"),
        (["--count", "0"], "count"),
    ],
)
def test_invalid_design_creates_no_output(praxeme, tmp_path, options, message):
    result = praxeme("quantifiers", "scenes", "--out", tmp_path / "scenes", *options)
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert message in result.err


@requires_torch
def test_model_learns_custom_language_from_pixels(praxeme, workspace):
    queries = workspace / "scenes" / "queries.csv"
    words = praxeme("quantifiers", "describe", workspace / "run", "--queries", queries, "--json")
    expected = [row["answer"] for row in read_rows(queries)]
    assert np.mean(np.array(words.json["words"]) == expected) >= 0.85
    loaded_run = load_run(workspace / "run")
    assert loaded_run.learner.model_.vocabulary == loaded_run.tutor.vocabulary
    page = (workspace / "run" / "report.html").read_text()
    assert "&lt;no&gt;" in page
    assert "<no>" not in page


@requires_torch
def test_map_product_sums_to_target_count(workspace):
    from praxeme.quantifiers.models import load_counter

    model, errors = load_counter(workspace / "run"), []
    for row in read_rows(workspace / "scenes" / "queries.csv"):
        mass, nouns, colours = model.maps(
            np.asarray(Image.open(workspace / "scenes" / row["image"]))
        )
        target_map = mass * nouns[row["restrictor"]] * colours[row["scope"]]
        errors.append(abs(target_map.sum() - int(row["targets"])))
    assert np.median(errors) < 0.3


@requires_torch
def test_enlarged_image_gets_same_answer(workspace, tmp_path):
    from praxeme.experiments.quantifiers.describing import Describer

    describer, matches = Describer(workspace / "run"), []
    for row in read_rows(workspace / "scenes" / "queries.csv")[:10]:
        path, query = workspace / "scenes" / row["image"], (row["restrictor"].upper(), row["scope"])
        Image.open(path).resize((192, 192)).save(tmp_path / "large.png")
        enlarged = describer.describe(tmp_path / "large.png", *query)
        matches.append(
            enlarged.word is not None and enlarged.word == describer.describe(path, *query).word
        )
    assert np.mean(matches) >= 0.9


@requires_torch
def test_describe_crops_border_and_rejects_greyscale(workspace, tmp_path):
    from praxeme.experiments.quantifiers.describing import Describer

    describer, path = Describer(workspace / "run"), workspace / "scenes" / "images" / "000000.png"
    ImageOps.expand(Image.open(path), 2, "white").save(tmp_path / "framed.png")
    Image.open(path).convert("L").save(tmp_path / "grey.png")
    row = read_rows(workspace / "scenes" / "queries.csv")[0]
    query = row["restrictor"], row["scope"]
    answers = [describer.describe(file, *query) for file in (path, *sorted(tmp_path.iterdir()))]
    assert answers[0].word is not None
    assert answers[1] == answers[0]
    assert answers[2].note == "the image has no colour"


@requires_torch
def test_describe_returns_null_for_empty_restrictor(praxeme, workspace, tmp_path):
    objects = read_rows(workspace / "scenes" / "objects.csv")
    images_without_rings = {row["image"] for row in objects} - {
        r["image"] for r in objects if r["kind"] == "ring"
    }
    assert images_without_rings
    Image.new("RGB", (300, 2), "white").save(tmp_path / "blank.png")
    noise = np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype=np.uint8)
    Image.fromarray(noise).save(tmp_path / "noise.png")
    images = [
        "blank.png",
        "noise.png",
        *(workspace / "scenes" / name for name in images_without_rings),
    ]
    queries = tmp_path / "queries.csv"
    queries.write_text("Image;Restrictor;Scope\n" + "".join(f"{x};Rings;red\n" for x in images))
    answers = praxeme(
        "quantifiers", "describe", workspace / "run", "--queries", queries, "--json"
    ).json
    assert answers["words"] == [None] * len(images)
    assert answers["answers"][0]["note"] == "no objects were detected in the image"
    assert answers["answers"][-1]["note"] == "there is no 'ring' in the scene"


@requires_torch
@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            "valid.png,rign,red",
            "row 2, column 'restrictor': unknown noun 'rign'. Did you mean 'ring'?",
        ),
        ("valid.png,ring,ball", "unknown colour 'ball'"),
        ("truncated.png,ring,red", "not a readable image"),
        ("queries.csv,ring,red", "not a readable image"),
        ("missing.png,ring,red", "No such file"),
    ],
)
def test_describe_rejects_invalid_queries(praxeme, workspace, tmp_path, row, message):
    shutil.copy(workspace / "scenes" / "images" / "000000.png", tmp_path / "valid.png")
    (tmp_path / "truncated.png").write_bytes((tmp_path / "valid.png").read_bytes()[:500])
    (tmp_path / "queries.csv").write_text(f"image,restrictor,scope\n{row}\n")
    result = praxeme(
        "quantifiers", "describe", workspace / "run", "--queries", tmp_path / "queries.csv"
    )
    assert result.status == 2
    assert message in result.err


@requires_torch
def test_crop_model_requires_exported_boxes(praxeme, workspace, tmp_path):
    options = ["--scenes=10", "--steps=2", "--tests=5", "--language", workspace / "small.toml"]
    praxeme("quantifiers", "learn", "--model", "QSAN", "--out", tmp_path / "run", *options)
    describe = ("quantifiers", "describe", tmp_path / "run", "--json", "--queries")
    assert len(praxeme(*describe, workspace / "scenes" / "queries.csv").json["words"]) == 40
    shutil.copytree(
        workspace / "scenes", tmp_path / "bare", ignore=shutil.ignore_patterns("objects*")
    )
    assert "need the boxes" in praxeme(*describe, tmp_path / "bare" / "queries.csv").err
    (tmp_path / "run" / "model.safetensors").write_bytes(b"junk")
    assert "damaged" in praxeme(*describe, workspace / "scenes" / "queries.csv").err


@pytest.mark.parametrize("layout", ["choices", "times", "ratings", "counts"])
def test_fitted_scale_is_usable_as_tutor(praxeme, tmp_path, layout):
    pairs = [(n, total) for total in (5, 10) for n in range(total + 1)] * 3
    lines, options = {
        "choices": (
            ["Response,Targets,Total", "LOADS,5,5"]
            + [f"{'loads' if n > total / 2 else 'scant'},{n},{total}" for n, total in pairs],
            [],
        ),
        "times": (
            ["proportion,word,count"]
            + [f"{n / total},loads,{n}\n{n / total},scant,{total - n}" for n, total in pairs],
            ["--times", "count"],
        ),
        "ratings": (
            ["word;percent;rating"]
            + [f"loads;{100 * n // total}%;{1 + 6 * n // total}" for n, total in pairs]
            + [f"scant;{100 * n // total}%;{7 - 6 * n // total}" for n, total in pairs],
            ["--ends", 1, 7],
        ),
        "counts": (
            ["proportion,loads,scant"] + [f"{n / total},{n},{total - n}" for n, total in pairs],
            ["--words", "loads,scant"],
        ),
    }[layout]
    (tmp_path / "people.csv").write_text("\n".join(lines))
    fit = ("quantifiers", "fit", tmp_path / "people.csv", "--out", tmp_path / "fit", "--json")
    result = praxeme(*fit, *options).json
    error = "rmse" if layout == "ratings" else "log_loss"
    assert result[f"held_out_{error}"] < 0.8 * result[f"baseline_{error}"]
    scale = load_language(result["language"]).quantifiers["fitted"]
    assert scale.forms == ("scant", "loads")
    assert scale.compute_choice_probabilities([2, 8], 10).argmax(axis=1).tolist() == [0, 1]
    scenes = ("quantifiers", "scenes", "--count=20", "--out", tmp_path / "scenes", "--json")
    assert all(praxeme(*scenes, "--language", result["language"]).json["answers"].values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,targets,total\na,1,5\nb,6,5", "row 3, column 'targets': more than the total"),
        ("word,proportion,count\na,0.1,5\nb,0.6,5", "things or people"),
        ("word,count,n_total\na,1,9\nb,6,9", "may be the total"),
        ("word,count\na,1\nNA,2", "row 3, column 'word': NA is no word"),
        ("word,percent\na,0.1\nb,0.9", "Name it 'proportion'"),
        ("word,count,fit\n" + "a,1,7\nb,1,1\na,9,1\nb,9,7\n" * 5, "--rating fit"),
        ("word,count\n" + "a,1\nb,1\na,9\nb,9\n" * 5, "no better"),
        ("word,size\na,1\nb,2", "no quantity"),
        ("said,count\na,1\nb,2", "--word"),
        ("word,count\na,1\na,2", "1 different words"),
        ("word,count\na,1\nb,1", "two different quantities"),
        ("word,count,rating\na,1,3\nb,2,3", "do not vary"),
    ],
)
def test_fit_rejects_invalid_tables(praxeme, tmp_path, text, message):
    (tmp_path / "people.csv").write_text(text)
    result = praxeme("quantifiers", "fit", tmp_path / "people.csv", "--out", tmp_path / "fit")
    assert result.status == 2
    assert message in result.err


@requires_torch
@pytest.mark.parametrize(
    ("study", "heading"),
    [
        ("[crossmodal]\nseeds = 1\nscenes = 1\npoints = 10\nsteps = 4", "cosine mAP"),
        ("[coventry]\nseeds = 1\nsteps = 3\nraters = 2", "Order of training"),
        ("[compare]\nscenes = 9\nsteps = 1\ntests = 5\nseeds = { bow = 2 }", "bow, first seed"),
    ],
)
def test_studies_run_from_scenarios(praxeme, tmp_path, monkeypatch, study, heading):
    from praxeme.experiments.quantifiers import coventry

    stimulus_subset = coventry.list_context_stimuli()[::23]
    monkeypatch.setattr(coventry, "list_context_stimuli", lambda: stimulus_subset)
    (tmp_path / "study.toml").write_text(f'kind = "quantifiers"\nlanguage = "es"\n{study}')
    result = praxeme("run", tmp_path / "study.toml", "--out", tmp_path / "run", "--json").json
    assert (
        result["metrics"] == json.loads((tmp_path / "run" / "results.json").read_text())["metrics"]
    )
    assert heading in (tmp_path / "run" / "report.html").read_text()


def test_missing_torch_fails_learn_but_not_scenes(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from praxeme.cli import main; main()"

    def run_command(*arguments):
        command = [sys.executable, "-c", script, "quantifiers", *arguments, "--out", tmp_path / "x"]
        return subprocess.run(command, capture_output=True, text=True)

    result = run_command("learn")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "pip install '.[vision]'" in result.stderr
    assert run_command("scenes", "--count=1").returncode == 0


def test_fit_ignores_trailing_full_stop(praxeme, tmp_path):
    (table := tmp_path / "choices.csv").write_text("word,count\nFew.,2\n" + "few,1\nmany,8\n" * 6)
    result = praxeme("quantifiers", "fit", table, "--out", tmp_path / "run", "--json").json
    assert (result["words"], result["choices"]) == (["few", "many"], 13)
