from collections import Counter

import pytest

from praxeme.agents.tutor.scene_design import SceneDesign, SceneGenerator
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.language.loader import load_language

TUTOR = SceneTutor.from_language(load_language("en-full"))


def sample_trials(tutor, trial_count, **design):
    """Yield each trial's objects, restrictor set and target set, computed by brute force."""
    generator, rng = SceneGenerator(tutor, SceneDesign(**design)), create_rng(0)
    for _ in range(trial_count):
        trial = generator.sample_trial(rng)
        kinds = list(tutor.nouns.values())[trial.noun].means
        scope = set(list(tutor.colours.values())[trial.colour].means)
        things = [placed.thing for placed in trial.scene.objects]
        restrictor = [thing for thing in things if thing.kind in kinds]
        targets = [thing for thing in restrictor if scope & {thing.colour, *thing.tags}]
        counts, totals = tutor.count_objects(trial.scene)
        assert counts[trial.noun, trial.colour] == len(targets)
        assert totals[trial.noun] == len(restrictor)
        yield things, restrictor, targets


def count_answers(tutor, trials):
    counts = Counter(
        int(tutor.predict_answers(len(targets), len(restrictor)))
        for _, restrictor, targets in trials
    )
    return [counts[index] for index in range(len(tutor.scale.forms))]


def test_default_design_balances_answers_and_adds_decoys():
    trials = list(sample_trials(TUTOR, 1000))
    assert count_answers(TUTOR, trials) == pytest.approx([200] * 5, abs=40)
    assert {len(things) for things, _, _ in trials} == set(range(6, 23))
    assert all(len({thing.kind for thing in things}) > 1 for things, _, _ in trials)


@pytest.mark.parametrize("form", ["same", "different"])
@pytest.mark.parametrize("function", ["same", "different"])
def test_design_controls_counts_and_similarity(form, function):
    design = {"focus": 30, "others": 12, "form": form, "function": function}
    for things, restrictor, targets in sample_trials(TUTOR, 10, **design):
        assert (len(things), len(targets)) == (42, 30)
        assert len(restrictor) == (42 if form == "same" else 30)
        bubbling_count = sum("bubbling" in thing.tags for thing in things)
        assert bubbling_count == (42 if function == "same" else 30)


def test_unsatisfiable_design_is_rejected():
    with pytest.raises(InputError, match="No scene satisfies"):
        next(sample_trials(TUTOR, 1, focus=30, objects=(6, 22)))


def test_answers_stay_balanced_for_disjunctive_words(tmp_path):
    path = tmp_path / "custom.toml"
    path.write_text(
        'code = "custom"\nname = "Custom"\nextends = "en-full"\n'
        '[nouns]\nsign = { means = ["star", "Cross"] }\n'
        '[colours]\ngrue = { means = ["green", "blue"] }\nbold = { means = ["red", "striped"] }\n'
    )
    language = load_language(path)
    colours = {word: language.colours[word] for word in ("grue", "bold")}
    tutor = SceneTutor({"sign": language.nouns["sign"]}, colours, TUTOR.scale)
    assert count_answers(tutor, sample_trials(tutor, 300)) == pytest.approx([60] * 5, abs=22)
