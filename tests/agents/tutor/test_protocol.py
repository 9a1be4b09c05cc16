"""Every tutor conforms to the protocol, and all tutors of a language agree on each word."""

import pickle
from dataclasses import replace
from itertools import product

import pytest

from praxeme.agents.tutor import LanguageTutor, Tutor, check_tutor, load_tutor
from praxeme.agents.tutor.generics import GenericsTutor
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.agents.tutor.sentences import SentenceTutor, TableSituation
from praxeme.core.errors import InputError
from praxeme.core.generalisation import Generalisation
from praxeme.core.seeding import create_rng
from praxeme.core.tabletop import TabletopOutcome
from praxeme.core.things import Thing
from praxeme.experiments.verbs.episodes import explore
from praxeme.language.loader import BUILT_IN_LANGUAGES, load_language
from praxeme.language.sentence_grammar import SentenceMeaning

LANGUAGES = {code: load_language(code) for code in BUILT_IN_LANGUAGES}
SENTENCE_CODES = [code for code, language in LANGUAGES.items() if language.sentences]
SCENE_CODES = [code for code, language in LANGUAGES.items() if language.quantifiers]
COUNTS = [(target_count, total) for total in range(1, 11) for target_count in range(total + 1)]


class ForceTutor(Tutor):
    code, name = "force", "<Force>"
    vocabulary = {"verb": ("soft", "firm")}  # noqa: RUF012

    def utterances(self, features):
        return [({"verb": "soft" if features["force"] == "low" else "firm"}, 1.0)]


@pytest.fixture(scope="module")
def episodes():
    return list(explore(0, "survey", 120))


def build_table(red_count, total):
    colours = ["red"] * red_count + ["blue"] * (total - red_count)
    return tuple(Thing("cube", y=0.2 * i, colour=colour) for i, colour in enumerate(colours))


def build_action_situation(episode):
    table = build_table(1, 1)
    outcome = TabletopOutcome((0,), (replace(episode, achieved=True),), table, 0.0)
    return TableSituation(table, outcome)


@pytest.fixture(
    params=[
        ("python", ""),
        *product(["verbs", "generics"], LANGUAGES),
        *product(["sentences"], SENTENCE_CODES),
        *product(["scenes"], SCENE_CODES),
    ],
    ids="-".join,
)
def tutor_and_situations(request, episodes):
    kind, code = request.param
    if kind == "generics":
        return GenericsTutor(LanguageTutor(LANGUAGES[code])), [episodes]
    if kind == "scenes":
        return SceneTutor.from_language(LANGUAGES[code]), COUNTS
    if kind == "sentences":
        situations = [TableSituation(build_table(target_count, 4)) for target_count in range(5)]
        return SentenceTutor(LANGUAGES[code]), situations + [
            build_action_situation(episode) for episode in episodes[:10]
        ]
    tutor = LanguageTutor(LANGUAGES[code]) if code else ForceTutor()
    return tutor, [episode.features for episode in episodes]


def test_tutor_conforms_to_protocol(tutor_and_situations):
    tutor, situations = tutor_and_situations
    check_tutor(tutor, situations)
    situation = next(situation for situation in situations if tutor.utterances(situation))
    meaning = tutor.label(situation, create_rng(0))
    assert meaning in [candidate for candidate, _ in tutor.utterances(situation)]
    assert meaning == pickle.loads(pickle.dumps(tutor)).label(situation, create_rng(0))
    assert tutor.accepts(tutor.say(meaning), situation)
    assert tutor.parse_all("zorblat") == [] and not tutor.accepts("zorblat", situation)
    with pytest.raises(InputError, match="zorblat"):
        tutor.parse("zorblat")
    assert repr(tutor).startswith(f"<{type(tutor).__name__} {tutor.code!r}")
    html = tutor._repr_html_()
    assert "<Force>" not in html and html.count("<tr>") == len(tutor.list_words())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"utterances": lambda *_: [({"verb": "soft"}, 0.5)]}, "sum 1"),
        ({"is_true": lambda *_: False}, "does not accept"),
        ({"say": lambda *_: "firm"}, "parses it as"),
    ],
)
def test_check_tutor_detects_inconsistency(override, message):
    with pytest.raises(InputError, match=message):
        check_tutor(type("InvalidTutor", (ForceTutor,), override)(), [{"force": "low"}])


@pytest.mark.parametrize("code", SENTENCE_CODES)
def test_sentence_and_verb_tutors_agree_on_action_words(code, episodes):
    verb_tutor, tutor = LanguageTutor(LANGUAGES[code]), SentenceTutor(LANGUAGES[code])
    shared_words = [
        (role, concept, {lexeme.slot: lexeme.lemma})
        for role in ("verb", "direction", "manner")
        for concept, lexeme in tutor.grammar.lexicon.lexemes[f"{role}s"].items()
        if lexeme.lemma in verb_tutor.vocabulary.get(lexeme.slot, ())
    ]
    assert len(shared_words) >= 10
    for episode, (role, concept, words) in product(episodes, shared_words):
        command = SentenceMeaning("command", {"noun": "cube", role: concept})
        expected = verb_tutor.accepts(words, episode)
        assert tutor.accepts(command, build_action_situation(episode)) == expected


@pytest.mark.parametrize("code", sorted(set(SENTENCE_CODES) & set(SCENE_CODES)))
def test_sentence_and_scene_tutors_agree_on_quantifiers(code):
    language, tutor = LANGUAGES[code], SentenceTutor(LANGUAGES[code])
    for name in ("no", "one", "two", "three", "most", "all"):
        determiner = language.sentences.quantifiers[name]
        assert name != "most" or not determiner.scale
        scene_tutor = SceneTutor.from_language(language, determiner.scale)
        statement = SentenceMeaning(
            "statement", {"quantifier": name, "noun": "cube", "predicate": "red"}
        )
        for counts in COUNTS:
            expected = scene_tutor.accepts(determiner.means, counts)
            assert tutor.accepts(statement, TableSituation(build_table(*counts))) == expected


@pytest.mark.parametrize("code", SENTENCE_CODES)
def test_sentence_and_generics_tutors_agree_on_generics(code, episodes):
    tutor, generics_tutor = SentenceTutor(LANGUAGES[code]), GenericsTutor(load_tutor(code))
    pairs = product(tutor.grammar.list_concepts("noun"), tutor.grammar.list_concepts("property"))
    verdicts = {pair: tutor.is_generic_true(*pair, episodes) for pair in pairs}
    assert verdicts["ball", "rolled"] and not verdicts["cube", "rolled"]
    for pair, expected in verdicts.items():
        assert generics_tutor.accepts(Generalisation(*pair), episodes) == expected


def test_editing_one_declaration_changes_every_tutor(episodes):
    tables = LANGUAGES["en-full"].to_dict()
    features = {"schema": "hold", "force": "low", "acceleration": "high"}
    episode = replace(episodes[0], features=features)

    def collect_verdicts():
        language = load_language(tables)
        tutor = SentenceTutor(language)
        return [
            LanguageTutor(language).accepts("hold gently", episode),
            tutor.accepts("hold the cube gently", build_action_situation(episode)),
            SceneTutor.from_language(language).accepts("most", (2, 3)),
            tutor.accepts("most of the cubes are red", TableSituation(build_table(2, 3))),
        ]

    assert collect_verdicts() == [False] * 4
    next(word for word in tables["word"] if word["form"] == "gently")["when"] = {"force": "low"}
    tables["quantifiers"]["proportional"]["words"][3]["at_least"] = 0.6
    assert collect_verdicts() == [True] * 4


def test_generics_tutor_matches_worked_example(episodes):
    def build_episodes(count, schema, kind, outcome):
        features = {"schema": schema, "object": kind, "outcome": outcome, "acceleration": "high"}
        return [replace(episodes[0], features=features)] * count

    sample = build_episodes(3, "toss", "bottle", "toppled")
    sample += build_episodes(2, "depress", "bottle", "still")
    sample += build_episodes(2, "depress", "cube", "still")
    tutor = GenericsTutor(load_tutor("en"))
    true_texts = ["bottles topple", "throwing topples bottles", "the arm presses things"]
    false_texts = ["bottles stay put", "pressing topples bottles", "the arm lifts things"]
    # Cubes stay put at a rate of 1, and bottles at 0.4: over twice as often.
    assert all(tutor.accepts(text, sample) for text in [*true_texts, "cubes stay put"])
    assert not any(tutor.accepts(text, sample) for text in false_texts)
