"""The verb learner in a mock world, whose rules it must induce from episodes."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from praxeme.agents.learner import ImpossibleCommandError, Learner
from praxeme.agents.tutor import load_tutor
from praxeme.core.actions import GRIPS, Action
from praxeme.core.domain import BASIC
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES, NONE
from praxeme.core.things import Thing
from praxeme.lexicon import Settings

CUBE = {"object": "cube", "size": "small", "weight": "light", "depressible": "no"}
HEAVY_CUBE, LARGE_CUBE = CUBE | {"weight": "heavy"}, CUBE | {"size": "large"}
BUTTON = {"object": "button", "size": "small", "weight": NONE, "depressible": "yes"}
WORLDS = (CUBE, HEAVY_CUBE, LARGE_CUBE, BUTTON)


def simulate_action(world, action):
    features = dict.fromkeys(FEATURES, NONE) | action.parameters | world
    if world["size"] == "large" and action.posture in GRIPS:
        features["posture"] = "palm"
    is_blocked = (
        world == HEAVY_CUBE and action.force == "low" and action.schema in ("slide", "lift")
    )
    return Episode(action, features, achieved=not is_blocked and action.phase != "interrupted")


def generate_episodes(count, seed):
    rng = np.random.default_rng(seed)
    for schema in rng.choice([*BASIC.schemas, "slide", "slide", "touch"], count).tolist():
        affordances = BASIC.get_affordances(schema)
        worlds = [world for world in WORLDS if world["object"] in affordances]
        world = worlds[rng.integers(len(worlds))]
        parameters = {k: str(rng.choice(v)) for k, v in affordances[world["object"]].items()}
        yield simulate_action(world, Action(schema, **parameters))


def generate_examples(code, count):
    rng, tutor = np.random.default_rng(0), load_tutor(code)
    episodes = list(generate_episodes(count, 0))
    return episodes, [tutor.label(episode.features, rng) for episode in episodes]


@cache
def train_learner(code, count=500):
    return Learner().fit(*generate_examples(code, count))


def measure_recognition(learner, code):
    tutor = load_tutor(code)
    features = [e.features for e in generate_episodes(300, 1) if tutor.utterances(e.features)]
    return np.mean(list(map(tutor.accepts_description, learner.label_many(features), features)))


def obey_repeatedly(learner, words, world, count=20):
    rng = np.random.default_rng(0)
    return [simulate_action(world, learner.obey(words, world, rng)) for _ in range(count)]


@pytest.mark.parametrize("code", ["en", "en-full"])
def test_tutor_accepts_complete_labels(code):
    assert measure_recognition(train_learner(code), code) > 0.93


def test_world_features_select_sense():
    learner, push = train_learner("en"), {"verb": "push"}
    for world, schema in ((CUBE, "slide"), (BUTTON, "depress")):
        assert {e.action.schema for e in obey_repeatedly(learner, push, world)} == {schema}
        assert learner.senses_for(push, world)["verb"].describe().count(schema) == 1


def test_obey_samples_unconstrained_parameters():
    episodes = obey_repeatedly(train_learner("en"), {"verb": "pull"}, CUBE)
    assert len({episode.action for episode in episodes}) > 5


def test_obey_avoids_actions_that_failed():
    episodes = obey_repeatedly(train_learner("en"), {"verb": "pull"}, HEAVY_CUBE)
    assert all(episode.achieved for episode in episodes)


def test_obey_prefers_actions_that_competing_words_exclude():
    # "push" also applies to a firm press, but not to a light one.
    episodes = obey_repeatedly(train_learner("en"), {"verb": "press"}, BUTTON)
    assert {episode.action.force for episode in episodes} == {"low"}


def test_obey_rejects_sense_that_object_precludes():
    episodes = list(generate_episodes(500, 0))
    verbs = ["nip" if episode.features["posture"] == "pinch" else "do" for episode in episodes]
    learner = Learner().fit(episodes, verbs)
    assert {e.features["posture"] for e in obey_repeatedly(learner, "nip", CUBE)} == {"pinch"}
    with pytest.raises(ImpossibleCommandError, match="'nip' means posture pinch"):
        learner.obey("nip", LARGE_CUBE)


def test_each_slot_selects_its_relevant_features():
    lexicons = train_learner("en-full").lexicons
    assert set(lexicons["manner"].features) == {"force", "acceleration", "repetition"}
    assert lexicons["direction"].senses("left")[0].when == {"direction": ("left",)}


def test_obey_generalizes_to_unseen_combination():
    command = {"verb": "pull", "manner": "gently"}
    examples = zip(*generate_examples("en-full", 500), strict=True)
    training = [(e, words) for e, words in examples if not command.items() <= (words or {}).items()]
    learner, tutor = Learner().fit(*zip(*training, strict=True)), load_tutor("en-full")
    assert all(tutor.accepts(command, e.features) for e in obey_repeatedly(learner, command, CUBE))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ({"verb": "shove", "manner": "slowly"}, {"schema": "slide", "acceleration": "low"}),
        ({"verb": "slap", "manner": "gently"}, {"posture": "palm", "force": "low"}),
    ],
)
def test_more_specific_word_resolves_conflict(command, expected):
    for episode in obey_repeatedly(train_learner("en-full"), command, CUBE):
        assert expected.items() <= episode.features.items()


@pytest.mark.parametrize(
    ("command", "world", "error", "message"),
    [
        ({"verb": "psuh"}, CUBE, InputError, "has no word 'psuh'. Did you mean 'push'"),
        ("psuh", CUBE, InputError, "has no word 'psuh'. Did you mean 'push'"),
        ({"mood": "kindly"}, CUBE, InputError, "has no word 'kindly'"),
        ({}, CUBE, InputError, "no words"),
        ("", CUBE, InputError, "no words"),
        (["push"], CUBE, InputError, "Expected words"),
        ("push", {"object": "cube"}, InputError, "lacks the features size, weight"),
        ("push", CUBE | {"size": "smal"}, InputError, "Did you mean 'small'"),
        ("push", 3, InputError, "Expected world"),
        ({"verb": "lift"}, BUTTON, ImpossibleCommandError, "applies to a small button"),
        ({"verb": "hold", "direction": "left"}, CUBE, ImpossibleCommandError, "satisfies both"),
    ],
)
def test_obey_rejects_invalid_command(command, world, error, message):
    with pytest.raises(error, match=message):
        train_learner("en-full").obey(command, world)


def test_obey_accepts_text_and_things():
    learner, words = train_learner("en-full"), {"verb": "push", "direction": "left"}
    expected = learner.obey(words, CUBE, np.random.default_rng(0))
    assert learner.obey("Push left", Thing("cube")) == learner.obey("push left", "cube") == expected
    assert (expected.schema, expected.direction) == ("slide", "left")


def test_label_probabilities_match_tutor():
    high_force_press = simulate_action(
        BUTTON, Action("depress", "palm", "high", "low", "short", direction="down")
    )
    probabilities = train_learner("en").label_proba(high_force_press)["verb"]
    assert sum(probabilities.values()) == pytest.approx(1)
    assert (probabilities["push"], probabilities["press"]) == pytest.approx((0.5, 0.5), abs=0.2)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"forse": "low"}, "not trained with the feature 'forse'. Did you mean 'force'"),
        ({"force": "hihg"}, "Unknown value 'hihg' of the feature 'force'"),
        ("push", "Expected an Episode or its features"),
    ],
)
def test_label_rejects_unknown_features(features, message):
    with pytest.raises(InputError, match=message):
        train_learner("en").label(features)


def test_label_without_features_is_empty():
    assert train_learner("en").label({}) == {}


def test_feature_outside_domain_is_learned_and_stored(tmp_path):
    textures = {"rough": "scrape", "smooth": "glide"}
    episodes = [
        replace(episode, features=episode.features | {"texture": texture})
        for episode in generate_episodes(40, 0)
        for texture in textures
    ]
    verbs = [textures[episode.features["texture"]] for episode in episodes]
    Learner().fit(episodes, verbs).save(str(tmp_path / "learner.json"))
    learner = Learner.load(str(tmp_path / "learner.json"))
    assert learner.lexicons["verb"].features == ("texture",)
    assert [words["verb"] for words in learner.label_many(episodes)] == verbs
    assert [episode.features for episode, _ in learner.examples] == [e.features for e in episodes]
    with pytest.raises(ImpossibleCommandError):
        learner.obey("scrape", CUBE | {"texture": "smooth"})


def test_rejected_training_data_leaves_learner_unchanged():
    episodes = list(generate_episodes(4, 0))
    learner = Learner().fit(episodes, ["push"] * 4)
    numeric = replace(episodes[0], features={"force": 3.5})
    with pytest.raises(InputError, match="'force' to be a string"):
        learner.fit([episodes[0], numeric], ["pull", "pull"])
    with pytest.raises(InputError, match="each of 4 episodes; got 1"):
        learner.fit(episodes, ["pull"])
    assert learner.lexicons["verb"].words == ("push",)


def test_constructor_accepts_settings_as_keywords():
    learner = Learner(Settings(seed=3), sense_penalty=2)
    assert learner.settings == Settings(seed=3, sense_penalty=2)
    with pytest.raises(InputError, match="sense_penalti"):
        Learner(sense_penalti=2)


def test_notebook_display_escapes_words():
    learner = Learner().fit(generate_episodes(4, 0), ["<b>push</b>"] * 4)
    assert "&lt;b&gt;push" in learner._repr_html_()
    assert "<b>push" not in learner._repr_html_()
    assert repr(learner) == "<Learner: 1 words from 4 episodes in the domain 'basic'>"


def test_online_learning_matches_batch_learning():
    learner = Learner()
    assert learner.label(CUBE) == {}
    for index, (episode, words) in enumerate(zip(*generate_examples("en", 250), strict=True)):
        learner.observe(episode, words)
        if index % 25 == 0:
            learner.label(episode)
    batch_score = measure_recognition(train_learner("en", 250), "en")
    assert measure_recognition(learner, "en") > batch_score - 0.03


def test_plain_algorithm_is_less_accurate():
    learner = Learner(algorithm="plain").fit(*generate_examples("en", 250))
    default_score = measure_recognition(train_learner("en", 250), "en")
    assert 0.6 < measure_recognition(learner, "en") < default_score
    assert {e.action.schema for e in obey_repeatedly(learner, "push", BUTTON)} == {"depress"}


def test_choose_prefers_unobserved_schema():
    examples = zip(*generate_examples("en", 300), strict=True)
    training = [(episode, words) for episode, words in examples if episode.action.schema != "toss"]
    learner, rng = Learner().fit(*zip(*training, strict=True)), np.random.default_rng(0)
    selections = [learner.choose([BUTTON, CUBE, BUTTON, CUBE], rng) for _ in range(10)]
    assert sum(action.schema == "toss" and index % 2 for index, action in selections) >= 8
    assert Learner().choose([BUTTON], rng)[1].schema in ("depress", "touch")


def test_loaded_learner_is_identical_and_continues_training(tmp_path):
    first_path, second_path = tmp_path / "first.json", tmp_path / "second.json"
    original = train_learner("en-full")
    original.save(first_path)
    learner = Learner.load(first_path)
    learner.save(second_path)
    assert first_path.read_bytes() == second_path.read_bytes()
    expected = obey_repeatedly(original, "push left", HEAVY_CUBE)
    assert obey_repeatedly(learner, "push left", HEAVY_CUBE) == expected
    learner.observe(next(generate_episodes(1, 5)), "wiggle")
    assert {"wiggle", "push"} <= set(learner.lexicons["verb"].words)


@pytest.mark.parametrize("command", ["lift", "push left"])
def test_obey_plans_completed_actions(command):
    episodes = obey_repeatedly(train_learner("en-full"), command, CUBE)
    assert {episode.action.phase for episode in episodes} == {"done"}
