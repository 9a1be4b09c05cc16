"""A small course, from training to conversation, through the commands."""

import io
import json
import shutil
from dataclasses import replace
from itertools import product
from math import dist

import numpy as np
import pytest

from praxeme import load_run, run_scenario
from praxeme.agents.learner.protocol import LearnerProtocol
from praxeme.agents.learner.tabletop import SentenceReading, TaggedSentence
from praxeme.agents.learner.tabletop.lessons import perceive_lessons, replace_object_kind
from praxeme.agents.learner.tabletop.perception import find_nearest_object
from praxeme.core.sentences import split_words
from praxeme.core.things import Thing
from praxeme.experiments.scenario import get_built_in_scenario_directory, load_scenario
from praxeme.experiments.sentences import events
from praxeme.experiments.sentences.conversation import Conversation
from praxeme.experiments.sentences.curriculum import Curriculum
from praxeme.report import sentences as report

UTTERANCE_COUNT = 1000
SCENARIO = get_built_in_scenario_directory() / "sentences.toml"
TABLE = tuple(
    Thing(kind, x=x, y=y, colour=colour)
    for colour, kind, x, y in [
        ("red", "cube", 0.37, 0.3),
        ("red", "cube", 0.37, 0.0),
        ("red", "cube", 0.67, -0.3),
        ("blue", "cube", 0.52, 0.3),
        ("green", "ball", 0.52, 0.0),
        ("blue", "bottle", 0.37, -0.3),
    ]
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory, training_seed):
    output_directory = tmp_path_factory.mktemp("sentences") / "run"
    overrides = {"utterances": UTTERANCE_COUNT, "tests": 12, "seed": training_seed}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "_CLIP_SIZE", (32, 24))
        patch.setattr(report, "_CLIP_FPS", 1)
        run_scenario(SCENARIO, output_directory, overrides=overrides)
    return output_directory


@pytest.fixture(scope="module")
def run(directory):
    return load_run(directory)


@pytest.fixture
def conversation(run):
    result = Conversation(run)
    result.table = TABLE
    return result


def test_small_course_reaches_minimum_scores(run):
    scores = run.metrics
    assert scores["utterances"] <= UTTERANCE_COUNT
    for name in ("obey_tutor", "obey_unseen_combinations", "describe", "answer_how_many"):
        assert scores[name] >= 0.8, name
    assert scores["translate"] >= 0.7 and scores["refuse_salad"] >= 0.9
    assert scores["obey_structure"] > scores["bag_of_words_structure"]


def test_agent_implements_the_learner_protocol(run):
    assert isinstance(run.learner, LearnerProtocol)


def test_lessons_exclude_held_out_and_test_sentences(run, training_seed):
    grammar = run.tutor.grammar
    for text, act in product(set(run.utterances), ("command", "report", "statement")):
        meanings = grammar.parse_sentence(text, act)
        assert not meanings or not all(events.find_held_out_splits(m.roles) for m in meanings), text
    for verb in grammar.new_verbs:
        assert sum(verb in split_words(text) for text in run.utterances) == 1
    commands = run.create_evaluator(12).generate_commands("new")
    assert {command.text for command in commands}.isdisjoint(run.utterances)
    assert {c.table for c in commands}.isdisjoint(events.generate_tables(training_seed, True))


def test_perceived_lessons_do_not_depend_on_simulator_kind_labels(run, training_seed):
    lessons = Curriculum(run.tutor, UTTERANCE_COUNT, training_seed).generate_lessons()
    lessons = [lesson for lesson in lessons if lesson.episodes][::6]
    mislabelled = [
        replace(lesson, episodes=tuple(replace_object_kind(e, "wall") for e in lesson.episodes))
        for lesson in lessons
    ]
    detect_objects = run.learner.perceiver.detect_objects
    expected = perceive_lessons(lessons, detect_objects)
    assert perceive_lessons(mislabelled, detect_objects) == expected
    kind_by_shape = run.learner.knowledge.word_table.kind_by_shape
    assert kind_by_shape == {kind: kind for kind in ("cube", "ball", "bottle")}


@pytest.mark.parametrize(
    ("text", "expected_indices"),
    [
        ("Lift the cube near the ball.", [1]),
        ("lift the red cube near the blue cube", [0]),
        ("push the blue cube near the ball", [3]),
        ("touch all the red cubes", [0, 1, 2]),
        ("push the blue cube near the ball slowly", [3]),
        ("TOUCH the red cubes!", [0, 1, 2]),
        ("drop the blue bottle", [5]),
        ("drop the blue bottle slowly", [5]),
        ("drop the blue bottle quickly", [5]),
    ],
)
def test_sentence_structure_selects_the_objects(conversation, text, expected_indices):
    turn = conversation.hear(text)
    assert turn.outcome, turn.response
    assert sorted(turn.outcome.figure_indices) == expected_indices
    assert turn.accepted is True
    assert turn.response


def test_non_unique_landmark_selects_the_referent_without_a_verdict(conversation):
    turn = conversation.hear("lift the blue cube near the red cube")
    assert turn.outcome.figure_indices == (3,)
    assert turn.outcome.episodes[0].features["schema"] == "lift"
    # The tutor judges only commands whose landmark is unique, and there are three red cubes.
    assert turn.accepted is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("squeeze the cubes gently", "only example of 'squeeze' has force high"),
        ("hold the cubes hard", "'hold' requires"),
        ("shove the ball slowly", "'shove' requires"),
        ("hold the ball quickly", "No safe action"),
        ("drop the ball left", "No safe action"),
    ],
)
def test_contradictory_modifier_is_refused_with_reason(conversation, text, reason):
    turn = conversation.hear(text)
    assert (turn.reply.status, turn.outcome) == ("impossible", None)
    assert reason in turn.response


def test_every_verb_modifier_pair_is_fulfilled_or_refused(conversation):
    modifiers = ("", "gently", "hard", "slowly", "quickly", "left", "back", "up")
    verdicts = {}
    for verb, modifier in product(conversation.tutor.grammar.list_concepts("verb"), modifiers):
        conversation.table = (TABLE[1],)
        turn = conversation.hear(f"{verb} the cube {modifier}")
        assert turn.response, turn.text
        if turn.outcome:
            verdicts[turn.text] = turn.accepted
    assert len(verdicts) >= 40
    assert [text for text, accepted in verdicts.items() if accepted is not True] == []


@pytest.mark.parametrize(("probability", "expected_status"), [(0.4, "ambiguous"), (0.1, "acts")])
def test_competing_feasible_reading_prevents_action(run, probability, expected_status):
    words = ("touch", "the", "cube", "near", "the", "ball")
    readings = [
        SentenceReading(TaggedSentence(type="do", words=words, tags=tags), p)
        for tags, p in [
            (("verb", "", "shape", "", "", "near.shape"), 0.5),
            (("verb", "", "near.shape", "", "", "shape"), probability),
        ]
    ]
    responder = run.learner.create_responder(events.render_table(TABLE), np.random.default_rng(0))
    reply = responder.create_reply(readings)
    assert (reply.status, bool(reply.actions)) == (expected_status, expected_status == "acts")


def test_suggested_sentences_are_accepted_after_objects_move(conversation):
    conversation.hear("push the blue cube right")
    table, suggestions = conversation.table, conversation.suggest_sentences(4)
    statuses = []
    for text in suggestions:
        conversation.table = table
        statuses.append(conversation.hear(text).reply.status)
    assert statuses == ["acts", "acts", "acts", "answers"]


def test_most_follows_the_default_scale(conversation):
    assert conversation.hear("push most of the red cubes left").reply.status == "impossible"
    turn = conversation.hear("push most of the cubes left")
    assert len(turn.outcome.figure_indices) == 3 and turn.accepted
    assert turn.response.endswith("left")
    assert conversation.table == turn.outcome.final_things != TABLE


@pytest.mark.parametrize(
    ("text", "status", "expected_text"),
    [
        ("how many red cubes are there?", "answers", "three"),
        ("How many cubes are red?", "answers", "three"),
        ("Is the ball red?", "answers", "no"),
        ("The bottle is blue.", "answers", "yes"),
        ("is the cube red", "ambiguous", "4"),
        ("do balls roll?", "answers", "yes"),
        ("do cubes roll?", "answers", "no"),
        ("most of the cubes are red", "answers", "yes"),
        ("all the cubes are red", "answers", "no"),
        ("push the purple cube", "unknown", "'purple'"),
        ("push the yellow cube", "absent", "'yellow cube'"),
        ("lift the cube near the yellow bottle", "absent", "'yellow bottle'"),
        ("push the red cube", "ambiguous", "3"),
        ("push three balls", "impossible", "'three'"),
        ("lift the ball left", "impossible", "'lift left'"),
        ("pull the ball away", "impossible", "'pull away'"),
        ("roll the ball", "unclear", "sentence"),
        ("no balls roll", "unclear", "sentence"),
        ("do red balls roll", "unclear", "sentence"),
        ("how many balls roll", "unclear", "sentence"),
        ("touch the ball the blue cube", "unclear", "sentence"),
        ("left cube one push", "unclear", "sentence"),
        ("touch red two cubes", "unclear", "sentence"),
        ("touch the ball near", "unclear", "sentence"),
        ("touch how many cubes", "unclear", "sentence"),
        ("touched the ball", "unclear", "sentence"),
        ("cube cube cube cube", "unclear", "sentence"),
        ("push", "unclear", "sentence"),
        ("?!", "unclear", "words"),
        ("push " * 500, "unclear", "words"),
    ],
    ids=lambda value: value[:30],
)
def test_answer_or_refusal_does_not_move_the_arm(conversation, text, status, expected_text):
    turn = conversation.hear(text)
    assert (turn.reply.status, turn.outcome, conversation.table) == (status, None, TABLE)
    assert expected_text in turn.response


def test_question_about_second_property_is_answered_if_it_was_taught(run, conversation):
    # In a short course, no bottle may topple, and then the tutor never uses the word.
    was_observed = any("topple" in split_words(text) for text in run.utterances)
    expected = "no" if was_observed else "I have never heard 'topple'."
    assert conversation.hear("do cubes topple?").response == expected


def test_push_into_another_object_is_refused(conversation):
    conversation.table = (TABLE[3], Thing("ball", x=0.52, y=0.19, colour="red"))
    assert conversation.hear("push the cube right").reply.status == "impossible"


def test_push_without_clearance_for_the_hand_is_refused(conversation):
    # A bottle can only be pushed, from behind.
    conversation.table = tuple(
        Thing(kind, x=0.52, y=y, colour="blue") for kind, y in [("bottle", 0), ("ball", -0.1)]
    )
    assert conversation.hear("push the bottle left").reply.status == "impossible"
    assert conversation.hear("push the bottle away").accepted


def test_dissimilar_unknown_word_gets_no_suggestion(conversation):
    assert conversation.hear("push the purple cube").response == "I have never heard 'purple'."


@pytest.mark.parametrize("text", ["push the cube near the ball", "touch the green balls"])
@pytest.mark.parametrize("seed", range(3))
def test_selected_table_allows_a_verdict(run, text, seed):
    conversation = Conversation(run, seed)
    conversation.select_table_for(text)
    assert conversation.hear(text).accepted


def test_answer_depends_only_on_the_image(run):
    image = events.render_table(TABLE)
    swapped = replace(image, image=image.image[..., ::-1])
    reply = run.learner.reply("how many blue cubes are there", swapped, np.random.default_rng(0))
    assert reply.text == "three"


def test_perceiver_locates_each_object_within_five_millimetres(run):
    scene = run.learner.perceiver.detect_objects(events.render_table(TABLE))
    assert len(scene) == len(TABLE)
    for thing in TABLE:
        detected = scene[find_nearest_object(thing.position, scene)]
        assert (detected.hue, detected.shape) == (thing.colour, thing.kind)
        assert dist(detected.position, thing.position) < 0.005


def test_any_string_of_known_words_gets_actions_or_text(run):
    rng, image = np.random.default_rng(0), events.render_table(TABLE)
    for length in rng.integers(1, 9, 150):
        text = " ".join(rng.choice(run.learner.knowledge.word_table.words, length))
        reply = run.learner.reply(text, image, rng)
        assert bool(reply.actions) == (reply.status == "acts") != bool(reply.text), text


def test_noisy_scrambled_spanish_is_learned(praxeme, tmp_path, training_seed):
    options = ("--language", "es", "--utterances", UTTERANCE_COUNT, "--scramble", "--noise", 0.05)
    options += ("--seed", training_seed, "--json", "--out", tmp_path / "r")
    summary = praxeme("learn", "--sentences", *options).json
    assert summary["words"] > 60 and summary["senses"] > 40
    assert "cubo" not in (tmp_path / "r" / "sentences.json").read_text()
    scores = praxeme("evaluate", tmp_path / "r", "--episodes", 12, "--json").json
    assert scores["obey_tutor"] >= 0.75


def test_obey_reports_the_action_or_exits_with_the_refusal(praxeme, directory):
    result = praxeme("obey", directory, "turn two cubes left", "--json").json
    assert result["accepted"] and len(result["handled"]) == 2
    assert result["features"]["schema"] == "rotate" and result["label"].startswith("the arm")
    refused = praxeme("obey", directory, "push the cueb")
    assert refused.status == 2 and "Did you mean 'cube'?" in refused.err


def test_show_prints_the_word_class(praxeme, directory):
    assert praxeme("show", directory, "Red", "--json").json["words"][0]["class"] == "hue"


def test_talk_processes_lines_until_quit(praxeme, directory, monkeypatch):
    lines = ["do balls roll", "/new", "/look", "/examples", "zork"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\n".join([*lines, "/quit", "never read"])))
    turns = praxeme("talk", directory, "--json").json["turns"]
    assert [turn["heard"] for turn in turns] == lines
    assert turns[0]["reply"] == "yes" and turns[-1]["status"] == "unknown"


def test_report_shows_clips_with_parses(run):
    page = (run.directory / "report.html").read_text()
    assert page.count("data:image/webp") >= 8 and page.count("data:image/svg") >= 8
    assert run.run.read_results("results")["attempts"][0]["text"] in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sentences", "--utterances", 5], "utterances"),
        (["--sentences", "--noise", 1.5], "noise"),
        (["--scramble"], "--sentences"),
        (["--sentences", "--language", "fa"], "no [sentences] section"),
    ],
)
def test_invalid_options_write_nothing(praxeme, tmp_path, options, message):
    result = praxeme("learn", *options, "--out", tmp_path / "r")
    assert result.status == 2 and message in result.err and not list(tmp_path.iterdir())


def test_missing_torch_names_the_extra(praxeme, directory, tmp_path, monkeypatch):
    monkeypatch.setattr("praxeme.core.extras.find_spec", lambda name: None)
    for command in (("learn", "--sentences", "--out", tmp_path / "r"), ("obey", directory, "push")):
        result = praxeme(*command)
        assert result.status == 2 and "vision" in result.err


def test_damaged_run_error_names_the_file_and_key(praxeme, directory, tmp_path):
    path = shutil.copytree(directory, tmp_path / "run") / "sentences.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"trees": {}}))
    result = praxeme("obey", path.parent, "push the cube")
    assert result.status == 2 and "sentences.json, trees" in result.err


def test_built_in_scenario_has_at_most_3000_utterances():
    assert load_scenario(SCENARIO).utterances <= 3000
