import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from praxeme.agents.learner.protocol import LearnerProtocol
from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.experiments.quantifiers import comparison
from praxeme.experiments.quantifiers.coventry_stimuli import EncodedStimuli, list_base_stimuli
from praxeme.experiments.quantifiers.crossmodal import list_combinations
from praxeme.experiments.quantifiers.datasets import build_training_data, split_queries
from praxeme.experiments.quantifiers.describing import rescale_to_training_size
from praxeme.experiments.quantifiers.people import evaluate_van_tiel
from praxeme.experiments.quantifiers.training import QuantifierTrainer, QuantifierTrainingConfig
from praxeme.experiments.scenario import get_built_in_scenario_directory, load_scenario
from praxeme.language.loader import load_language
from praxeme.quantifiers import ModelName
from praxeme.quantifiers.data import NOT_QUERIED
from praxeme.world.scene_camera import SceneCamera

torch = pytest.importorskip("torch")
LANGUAGE = load_language("en-full")
TUTOR = SceneTutor.from_language(LANGUAGE)


@pytest.fixture(scope="module")
def trainer():
    splits = split_queries(TUTOR.vocabulary, ["fish", "stars"], ["red"], 0.25, create_rng(0))
    config = QuantifierTrainingConfig(scenes=30, steps=2, points=10, tests=20)
    return QuantifierTrainer(TUTOR, config, splits, seed=0)


def test_training_data_excludes_withheld_queries_and_test_images(trainer):
    training_queries, *withheld_splits = trainer.splits.values()
    assert [queries.sum() for queries in trainer.splits.values()] == [54, 18, 8, 18]
    data = build_training_data(TUTOR, trainer.training_set, training_queries, None, create_rng(0))
    assert (data.answers[:, training_queries] != NOT_QUERIED).all()
    test_sets = list(trainer.test_sets.values())
    for queries, test_set in zip(withheld_splits, test_sets[1:], strict=True):
        assert (data.answers[:, queries] == NOT_QUERIED).all()
        assert queries[test_set.nouns, test_set.colours].all()
    training_images = {image.tobytes() for image in trainer.training_set.images}
    test_images = {image.tobytes() for test_set in test_sets for image in test_set.images}
    assert training_images.isdisjoint(test_images)


@pytest.mark.parametrize("name", ModelName)
def test_saved_model_reproduces_predictions(trainer, name, tmp_path):
    from praxeme.quantifiers.models import load_model, save_model

    model, _ = trainer.train_model(name)
    save_model(model, tmp_path)
    assert trainer.evaluate_model(load_model(tmp_path)) == trainer.evaluate_model(model)


@pytest.mark.parametrize(
    ("name", "expected_prefixes"),
    [
        (ModelName.COUNTER, {"eye", "scaffold", "usual_clarity"}),
        (ModelName.CNN_LSTM, {"perception", "classifier", "viewer", "reader"}),
    ],
)
def test_weights_file_keeps_format_1_keys(trainer, name, expected_prefixes, tmp_path):
    from safetensors.torch import load_file

    from praxeme.quantifiers.models import save_model

    save_model(trainer.train_model(name)[0], tmp_path)
    keys = load_file(tmp_path / "model.safetensors")
    assert {key.partition(".")[0] for key in keys} == expected_prefixes


def test_learner_meets_protocol_and_predicts_with_stored_model(tmp_path):
    from praxeme.quantifiers.models import QuantifierLearner

    stored_directory = Path(__file__).parents[2] / "stored"
    QuantifierLearner.load(stored_directory / "quantifiers-1").save(tmp_path / "copy")
    learner = QuantifierLearner.load(tmp_path / "copy")
    assert isinstance(learner, LearnerProtocol)
    queries = [(noun, "red") for noun in TUTOR.nouns]
    trial = SceneGenerator(TUTOR).build_trial(create_rng(0), (0, 0), 3, 3, 3)
    images = np.stack([SceneCamera().render_scene(trial.scene).image] * len(queries))
    assert learner.predict(images, queries) == ["all"] + [None] * (len(queries) - 1)


def test_training_is_seeded_and_preserves_global_rng_state(trainer):
    initial_state = torch.get_rng_state()
    _, losses = trainer.train_model(ModelName.COUNTER)
    assert losses == replace(trainer).train_model(ModelName.COUNTER)[1]
    assert losses != replace(trainer, seed=1).train_model(ModelName.COUNTER)[1]
    assert torch.equal(initial_state, torch.get_rng_state())


def test_precision_variable_selects_training_dtype(trainer, monkeypatch):
    first_losses = {}
    for precision in ("float32", "bfloat16"):
        monkeypatch.setenv("PRAXEME_PRECISION", precision)
        first_losses[precision] = trainer.train_model(ModelName.COUNTER)[1][0]
    assert first_losses["float32"] != first_losses["bfloat16"]
    assert first_losses["float32"] == pytest.approx(first_losses["bfloat16"], rel=0.05)
    monkeypatch.setenv("PRAXEME_PRECISION", "half")
    with pytest.raises(InputError, match="got 'half'"):
        trainer.train_model(ModelName.COUNTER)


def test_comparison_resumes_from_cache_until_code_changes(tmp_path, monkeypatch, capsys):
    def fail_on_cache_miss(trainer, name):
        raise LookupError(name)

    script = str(Path(__file__).parents[3] / "benchmarks" / "quantifiers_table.py")
    monkeypatch.setattr(sys, "argv", [script, str(tmp_path), "--miniature"])
    runpy.run_path(script, run_name="__main__")
    table = capsys.readouterr().out
    assert all(f"| {name} |" in table for name in [*ModelName, *comparison.BASELINES])
    monkeypatch.setattr(comparison, "_train_and_evaluate", fail_on_cache_miss)
    runpy.run_path(script, run_name="__main__")
    assert capsys.readouterr().out == table
    monkeypatch.setattr(comparison, "compute_code_fingerprint", lambda *libraries: "edited")
    with pytest.raises(LookupError, match="counter"):
        runpy.run_path(script, run_name="__main__")


@pytest.mark.parametrize(
    "path", sorted(get_built_in_scenario_directory().glob("quantifiers-*")), ids=lambda p: p.stem
)
def test_built_in_scenario_loads(path):
    assert load_scenario(path).kind == "quantifiers"


@pytest.mark.parametrize(
    ("word_class", "scale"), [("quantifiers", "majority"), ("cardinals", "cardinal")]
)
def test_crossmodal_combinations_are_balanced_and_disjoint(word_class, scale):
    tutor = SceneTutor.from_language(LANGUAGE, scale)
    train, test = (list_combinations(word_class, is_test) for is_test in (False, True))
    assert set(train).isdisjoint(test)
    for combinations, expected_count in ((train, 4), (test, 2)):
        answers = tutor.predict_answers(*np.transpose(combinations))
        assert np.unique(answers, return_counts=True)[1].tolist() == [expected_count] * 4


def test_dot_product_encodes_count_and_cosine_does_not():
    from praxeme.quantifiers.crossmodal import compute_distances, fit_word_function

    noun_vectors, training_scenes = np.ones((1, 8)), np.array([[2.0, 0], [2, 1], [2, 5]])
    test_scenes, distances = np.array([[2.0, 3], [4, 6], [1, 1.5]]), {}
    for objective in ("dot", "cosine"):
        predictions = fit_word_function(objective, noun_vectors, [0] * 3, training_scenes, 400)
        distances[objective] = compute_distances(objective, predictions, test_scenes)
    assert distances["dot"] == pytest.approx([0, 1, 0.5], abs=0.05)
    assert np.ptp(distances["cosine"]) < 1e-9


def test_retinotopic_maps_separate_striped_from_plain_fish():
    stimuli = list_base_stimuli()
    assert len(set(stimuli)) == 216
    striped_on_top = [stimulus for stimulus in stimuli if stimulus.grouping == "top"][::5]
    encoded = EncodedStimuli(striped_on_top, SceneCamera(), create_rng(0))
    assert encoded.maps.shape[1:] == (2, 30, 40)
    assert encoded.detected_counts.tolist() == [stimulus.focus for stimulus in striped_on_top]
    mean_rows = encoded.maps.sum(axis=3) @ np.arange(30) / encoded.maps.sum(axis=(2, 3))
    assert (mean_rows[:, 0] < mean_rows[:, 1]).all()


def test_van_tiel_fit_generalises_to_second_experiment(data):
    assert evaluate_van_tiel(data("quantifiers/vantiel2021"))["metrics"]["r"] > 0.9


@pytest.mark.parametrize(("objects", "width"), [((1, 22), 96), ((26, 49), 144), ((50, 100), 192)])
def test_rescaling_restores_table_width_at_any_zoom(objects, width):
    generator, camera = SceneGenerator(TUTOR, SceneDesign(objects=objects)), SceneCamera()
    rng = create_rng(0)
    for zoom in [1, 2, 3] * 4:
        image = Image.fromarray(camera.render_scene(generator.sample_trial(rng).scene, zoom).image)
        assert rescale_to_training_size(image).shape == (width, width, 3)
