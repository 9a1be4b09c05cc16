import pickle
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxeme.agents.tutor import LanguageTutor, load_tutor
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES
from praxeme.core.seeding import create_rng
from praxeme.language.model import Language

FEATURE_NAMES = ("force", "size", "repetition")
SLOTS = ("manner", "verb", "particle")
FEATURE_STRUCTURES = st.fixed_dictionaries(
    {n: st.sampled_from((*FEATURES[n].values, "none")) for n in FEATURE_NAMES}
)
SENSES = st.fixed_dictionaries(
    {
        "form": st.sampled_from("abc"),
        "slot": st.sampled_from(SLOTS),
        "frequency": st.integers(1, 3),
        "when": st.fixed_dictionaries(
            {},
            optional={
                n: st.lists(st.sampled_from(FEATURES[n].values), min_size=1) for n in FEATURE_NAMES
            },
        ),
    }
)

SHOVE = {"schema": "slide", "direction": "away", "acceleration": "high", "object": "cube"}
ONCE = {"phase": "done", "repetition": "once"}


def compute_text_probabilities(tutor, features):
    return {tutor.say(words): probability for words, probability in tutor.utterances(features)}


@settings(max_examples=150)
@given(st.lists(SENSES, max_size=8), FEATURE_STRUCTURES)
def test_utterances_match_brute_force_definition(words, features):
    tutor = LanguageTutor(Language(code="x", name="X", order=SLOTS, word=words))
    true_senses = [
        w for w in words if all(features[n] in values for n, values in w["when"].items())
    ]
    utterances = tutor.utterances(features)
    has_verb = any(word["slot"] == "verb" for word in true_senses)
    assert bool(utterances) == has_verb
    for slot in SLOTS:
        total = sum(word["frequency"] for word in true_senses if word["slot"] == slot)
        for form in "abc":
            weight = sum(
                w["frequency"] for w in true_senses if (w["slot"], w["form"]) == (slot, form)
            )
            probability = sum(p for label, p in utterances if label.get(slot) == form)
            assert tutor.accepts({slot: form}, features) == (weight > 0)
            assert probability == pytest.approx(weight / total if weight and has_verb else 0)


def test_labels_are_sampled_by_frequency():
    tutor, rng = load_tutor("en"), create_rng(0)
    heavy_features = {"schema": "lift", "acceleration": "low", "weight": "heavy", "force": "high"}
    counts = Counter(tutor.label(heavy_features, rng)["verb"] for _ in range(3000))
    assert counts == pytest.approx({"heave": 2000, "lift": 1000}, abs=80)


def test_noise_replaces_words_within_their_slot():
    tutor, rng = load_tutor("en-full", noise=0.3), create_rng(0)
    labels = [tutor.label(SHOVE, rng) for _ in range(3000)]
    for slot, form in {"verb": "shove", "direction": "away", "manner": "quickly"}.items():
        observed = Counter(words[slot] for words in labels)
        assert observed.keys() == set(tutor.vocabulary[slot])
        assert observed[form] / 3000 == pytest.approx(0.7 + 0.3 / len(observed), abs=0.025)


def test_noise_preserves_silence_and_valid_forms():
    tutor, rng = load_tutor("ru", noise=1), create_rng(0)
    assert tutor.label({"schema": "slide", "direction": "down"}, rng) is None
    observed = {tutor.say(tutor.label(SHOVE | ONCE, rng)) for _ in range(200)}
    assert len(observed) > 10
    assert observed <= {inflection.form for inflection in tutor.language.inflections}


@pytest.mark.parametrize("noise", [-0.1, 10, float("nan")])
def test_noise_outside_unit_interval_is_rejected(noise):
    with pytest.raises(InputError, match="from 0 to 1"):
        load_tutor("en", noise)


def test_command_may_omit_slots_but_description_may_not():
    tutor = load_tutor("en-full")
    full_label = {"verb": "shove", "direction": "away", "manner": "quickly"}
    assert tutor.accepts({"verb": "shove"}, SHOVE) and tutor.accepts_description(full_label, SHOVE)
    assert not tutor.accepts_description({"verb": "shove"}, SHOVE)
    assert not tutor.accepts(full_label | {"direction": "left"}, SHOVE)
    assert not tutor.accepts({}, SHOVE) and not tutor.accepts({"verb": "unknown"}, SHOVE)


@pytest.mark.parametrize(
    ("change", "form"),
    [
        ({}, "оттолкнуть"),
        ({"phase": "ongoing"}, "отталкивать"),
        ({"phase": "interrupted"}, "отталкивать"),
        ({"repetition": "iterated"}, "отталкивать"),
        ({"object": "wall"}, "толкнуть"),
        ({"direction": "left"}, "толкнуть"),
        ({"direction": "left", "phase": "ongoing"}, "толкать"),
        ({"direction": "toward", "duration": "long"}, "дёрнуть"),
    ],
)
def test_russian_fuses_prefix_root_and_aspect(change, form):
    assert compute_text_probabilities(load_tutor("ru"), SHOVE | ONCE | change) == {form: 1}


def test_russian_root_selects_its_prefix_and_retains_its_frequency():
    heavy_features = {
        "acceleration": "low",
        "posture": "grasp",
        "weight": "heavy",
        "duration": "long",
    }
    forms = compute_text_probabilities(
        load_tutor("ru"), SHOVE | ONCE | heavy_features | {"direction": "toward"}
    )
    assert forms == pytest.approx({"придвинуть": 0.2, "притянуть": 0.4, "подтащить": 0.4})


def test_mutating_utterances_does_not_affect_tutor():
    tutor = load_tutor("en")
    tutor.utterances(SHOVE)[0][0]["verb"] = "mutated"
    assert compute_text_probabilities(tutor, SHOVE) == {"shove": 1}


def test_used_tutor_is_picklable():
    tutor = load_tutor("ru", noise=0.5)
    tutor.parse("ottolknut")
    restored = pickle.loads(pickle.dumps(tutor))
    labels = [t.label(SHOVE | ONCE, create_rng(3)) for t in (tutor, restored)]
    assert labels[0] == labels[1]


def test_excessive_utterance_count_is_rejected():
    slots = ["verb", *"abcdefg"]
    words = [{"form": form, "slot": slot, "when": {}} for slot in slots for form in "0123456789"]
    with pytest.raises(InputError, match="over 5,000 ways"):
        LanguageTutor(Language(code="x", name="X", order=slots, word=words)).utterances({})


def test_methods_accept_episode_and_text():
    tutor, episode = load_tutor("en-full"), Episode(Action("slide"), SHOVE, achieved=True)
    assert tutor.say(tutor.label(episode)) == "shove away quickly"
    assert tutor.utterances(episode) == tutor.utterances(SHOVE)
    assert tutor.accepts("Shove away", episode) and not tutor.accepts("shove left", episode)
    assert tutor.accepts_description("shove away quickly", episode)
    assert not tutor.accepts_description("shove away", episode)


def test_default_generator_is_seeded_and_advances():
    features = {"schema": "depress", "force": "high"}
    tutors = load_tutor("en"), load_tutor("en")
    first, second = ([tutor.label(features)["verb"] for _ in range(20)] for tutor in tutors)
    assert first == second and set(first) == {"push", "press"}
