import numpy as np
import pytest

from praxeme.agents.tutor.scene_design import SceneGenerator
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.language.loader import load_language
from praxeme.world.scene_camera import SceneCamera


def create_tutor(scale=None, code="en-full"):
    return SceneTutor.from_language(load_language(code), scale)


def load_custom_language(tmp_path, text):
    path = tmp_path / "custom.toml"
    path.write_text(f'code = "custom"\nname = "Custom"\nextends = "en-full"\n{text}')
    return load_language(path)


@pytest.mark.parametrize(
    ("scale", "targets", "total", "word"),
    [
        (None, 0, 9, "no"),
        (None, 17, 100, "few"),
        (None, 2, 11, "some"),
        (None, 9, 13, "some"),
        (None, 7, 10, "most"),
        (None, 99, 100, "most"),
        (None, 1, 1, "all"),
        (None, 0, 0, "absent"),
        ("majority", 4, 9, "few"),
        ("majority", 4, 8, "no word"),
        ("cardinal", 3, 20, "three"),
        ("cardinal", 11, 20, "no word"),
        ("vague", 0, 9, "no word"),
        ("vague", 14, 20, "lots of"),
        ("vague", 40, 100, "lots of"),
        ("nine", 9, 10, "almost all"),
    ],
)
def test_tutor_predicts_expected_word(scale, targets, total, word):
    tutor = create_tutor(scale)
    assert (*tutor.scale.forms, "no word", "absent")[tutor.predict_answers(targets, total)] == word


@pytest.mark.parametrize("code", ["es", "it"])
def test_other_languages_have_every_scale(code):
    for name in ("proportional", "majority", "vague", "nine", "cardinal"):
        tutor, english = create_tutor(name, code), create_tutor(name)
        assert (
            tutor.compute_answer_probabilities(range(13), 12)
            == english.compute_answer_probabilities(range(13), 12)
        ).all()
        assert set(tutor.nouns).isdisjoint(english.nouns)


def test_sampled_answers_match_probabilities():
    tutor = create_tutor("nine")
    answers = tutor.sample_answers(np.full(5000, 3), 10, np.random.default_rng(0))
    assert np.bincount(answers, minlength=11) / 5000 == pytest.approx(
        tutor.compute_answer_probabilities(3, 10), abs=0.02
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[nouns]\ndog = { means = "dog" }', "no kind 'dog'"),
        ('[nouns]\ndie = { means = "cube", also = "Cubes" }', "form of both"),
        ('[quantifiers.x]\nwords = [{form = "a", below = 70}, {form = "b"}]', "70% as 0.7"),
        ('[quantifiers.x]\nwords = [{form = "ab"}, {form = "Ab"}]', "twice"),
    ],
)
def test_invalid_scene_words_are_rejected(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        SceneTutor.from_language(load_custom_language(tmp_path, text))


def test_language_without_scene_words_is_rejected_with_hint():
    with pytest.raises(InputError, match="en-full"):
        create_tutor(code="en")


def test_pointing_selects_pixel_on_hollow_object():
    tutor = create_tutor()
    query = (
        tutor.vocabulary.find_word_index("noun", "Rings"),
        tutor.vocabulary.find_word_index("colour", "red"),
    )
    scene = SceneGenerator(tutor).build_trial(np.random.default_rng(0), query, 1, 1, 12).scene
    rendered = SceneCamera().render_scene(scene)
    pixel, word_mask = tutor.point_at_object(scene, rendered, 0)
    assert rendered.mask[tuple(pixel)] == 1
    assert set(np.array(tutor.vocabulary.words)[word_mask]) - {"striped"} == {"ring", "red"}
