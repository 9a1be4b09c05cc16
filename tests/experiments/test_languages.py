"""The built-in languages, surveys and comparisons, on simulated episodes."""

import csv
import unicodedata
from itertools import combinations

import pytest

from praxeme.agents.tutor import LanguageTutor, Tutor, load_tutor
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES
from praxeme.experiments.languages.comparison import compare_tutors
from praxeme.experiments.languages.operations import find_unsatisfiable_senses
from praxeme.experiments.languages.survey import survey_tutor
from praxeme.experiments.verbs.episodes import explore
from praxeme.language.loader import BUILT_IN_LANGUAGES
from praxeme.language.model import Language
from praxeme.language.satisfiability import find_contradiction, is_satisfiable

TUTORS = {code: load_tutor(code) for code in BUILT_IN_LANGUAGES}
SCRIPTS = {
    "fa": "ARABIC",
    "he": "HEBREW",
    "ru": "CYRILLIC",
    "ta": "TAMIL",
    "zh": "CJK",
    "ja": ("CJK", "HIRAGANA"),
    "ko": "HANGUL",
}


@pytest.fixture(scope="module")
def episodes():
    return list(explore(0, "survey", 1000))


def build_episode(achieved=True, **features):
    return Episode(Action("lift"), dict.fromkeys(FEATURES, "none") | features, achieved)


def build_tutor(**words):
    senses = [{"form": form, "when": when} for form, when in words.items()]
    return LanguageTutor(Language(code="x", name="X", word=senses))


def list_true_verbs(code, **features):
    tutor = TUTORS[code]
    true_verbs = (
        verb for verb in tutor.vocabulary["verb"] if tutor.accepts({"verb": verb}, features)
    )
    return {tutor.romanise({"verb": verb}) for verb in true_verbs}


@pytest.mark.parametrize("code", BUILT_IN_LANGUAGES)
def test_every_built_in_sense_is_achievable(code, episodes):
    survey = survey_tutor(TUTORS[code], episodes)
    assert find_unsatisfiable_senses(TUTORS[code].language) == []
    assert [usage for usage in survey.uses if not usage.achieved] == []
    assert survey.unsaid == []
    assert survey.unnamed < 0.05


@pytest.mark.parametrize("code", BUILT_IN_LANGUAGES)
def test_labels_round_trip_in_both_scripts(code, episodes):
    tutor = TUTORS[code]
    labels = {tuple(w.items()) for e in episodes for w, _ in tutor.utterances(e.features)}
    for words in map(dict, labels):
        assert tutor.parse(tutor.say(words)) == tutor.parse(tutor.romanise(words).upper()) == words


@pytest.mark.parametrize("code", sorted(set(BUILT_IN_LANGUAGES) - {"en", "en-full"}))
def test_built_in_language_is_complete_and_credited(code):
    tutor = TUTORS[code]
    assert len(tutor.vocabulary["verb"]) >= 12
    assert "not checked by native speakers" in tutor.language.note
    assert tutor.direction == ("rtl" if code in ("fa", "he") else "ltr")
    for sense in tutor.language.label_senses:
        letters = [unicodedata.name(letter) for letter in sense.form if letter.isalpha()]
        assert all(name.startswith(SCRIPTS.get(code, "LATIN")) for name in letters)
        assert sense.gloss and bool(sense.roman) == (code in SCRIPTS)


def test_languages_partition_episodes_differently(episodes):
    def compute_extensions(tutor):
        return {
            frozenset(i for i, e in enumerate(episodes) if tutor.accepts({"verb": v}, e.features))
            for v in tutor.vocabulary["verb"]
        }

    extensions = {
        code: compute_extensions(tutor) for code, tutor in TUTORS.items() if code != "en-full"
    }
    for first, second in combinations(extensions, 2):
        assert len(extensions[first] - extensions[second]) >= 5, (first, second)


def test_baileys_contrasts_are_encoded():
    assert list_true_verbs("es", schema="depress", posture="index") == {"pulsar"}
    assert list_true_verbs("es", schema="depress", posture="palm") == {"presionar"}
    assert list_true_verbs("fa", schema="slide", direction="away", object="cube") == {"hol dâdan"}
    assert list_true_verbs("fa", schema="slide", direction="away", object="wall") == {
        "feshâr dâdan"
    }
    assert list_true_verbs("ta", schema="hold", force="high") == {"piṭi"}
    assert "piṭi" not in list_true_verbs("ta", schema="hold", force="low")
    for supported in ("yes", "no"):
        assert list_true_verbs("zh", schema="release", supported=supported) == {"fàng"}


def test_russian_aspect_matches_dictionary(data):
    with data("verbs/russian_aspect/verbs.csv").open(encoding="utf-8") as file:
        aspects = {row["infinitive"]: row["aspect"] for row in csv.DictReader(file)}
    declared_aspects = {
        i.form.replace("ё", "е"): i.words["aspect"] for i in TUTORS["ru"].language.inflections
    }
    common_forms = declared_aspects.keys() & aspects.keys()
    assert len(common_forms) >= 35
    assert all(
        aspects[form].startswith(declared_aspects[form].rstrip(".")) for form in common_forms
    )


def test_observed_episodes_are_satisfiable(episodes):
    for episode in episodes:
        assert is_satisfiable({name: (value,) for name, value in episode.features.items()}), episode


@pytest.mark.parametrize(
    "conflict",
    [
        {"schema": "depress", "object": "ball"},
        {"schema": "lift", "repetition": "iterated"},
        {"schema": "hold", "direction": "left"},
        {"schema": "touch", "posture": "pinch"},
        {"posture": "grasp", "size": "large"},
        {"object": "cube", "depressible": "yes"},
        {"object": "wall", "weight": "heavy"},
        {"object": "cube", "outcome": "rolled"},
        {"schema": "lift", "posture": "palm", "size": "small"},
    ],
)
def test_contradiction_is_minimal(conflict):
    when = {name: (value,) for name, value in conflict.items()}
    assert find_contradiction({"duration": ("long",)} | when | {"force": ("low",)}) == when


def test_survey_matches_worked_example():
    tutor = build_tutor(lift={"size": "small"}, heave={"size": "small", "weight": "heavy"})
    survey = survey_tutor(
        tutor,
        [
            build_episode(schema="lift", size="small", weight="light"),
            build_episode(schema="lift", size="small", weight="heavy", achieved=False),
            build_episode(schema="lift", size="large", weight="heavy"),
            build_episode(schema="lift", size="large", weight="light"),
        ],
    )
    assert survey.unnamed == 0.5
    assert [(usage.matched, usage.achieved) for usage in survey.uses] == [(2, 1), (1, 0)]
    assert [(o.forms, o.shares) for o in survey.overlaps] == [(("heave", "lift"), (1, 0.5))]
    assert [(gap.share, gap.common) for gap in survey.gaps] == [(0.5, {"size": ("large",)})]


def test_survey_reports_true_but_unused_words():
    language = Language(
        code="x",
        name="X",
        order=["prefix", "verb"],
        word=[
            {"form": f, "slot": s, "when": {}}
            for f, s in [("a", "verb"), ("b", "prefix"), ("c", "prefix")]
        ],
        inflection=[
            {"form": "bare", "words": {"verb": "a"}},
            {"form": "full", "words": {"verb": "a", "prefix": "b"}},
        ],
    )
    assert survey_tutor(LanguageTutor(language), [build_episode()]).unsaid == ["c", "bare"]


@pytest.mark.parametrize(
    ("utterances", "message"),
    [
        ([({"verb": "a"}, 0.5)], "with sum 1"),
        ([({"verb": "b"}, 1)], "Add it to `vocabulary`"),
        ([({}, 1)], "without a verb"),
    ],
)
def test_python_tutor_contract_violation_is_rejected(utterances, message):
    attributes = {"code": "x", "name": "X", "vocabulary": {"verb": ("a",)}}
    tutor_class = type("InvalidTutor", (Tutor,), attributes | {"utterances": lambda *_: utterances})
    with pytest.raises(InputError, match=message):
        survey_tutor(tutor_class(), [build_episode()])


def test_comparison_matches_worked_example():
    fine = build_tutor(**{force: {"force": force} for force in FEATURES["force"].values})
    coarse = build_tutor(soft={"force": ["none", "low"]}, hard={"force": ["medium", "high"]})
    forces = ("none", "low", "medium", "high")
    comparison = compare_tutors(fine, coarse, [build_episode(force=force) for force in forces])
    assert comparison.compute_conditional(1, "soft") == {None: 0.5, "low": 0.5}
    # The coarse word gives one bit of the fine word's two.
    assert [comparison.compute_predictability(side) for side in (0, 1)] == pytest.approx([0.5, 1])
