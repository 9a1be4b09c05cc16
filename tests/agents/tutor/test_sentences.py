from dataclasses import replace

import numpy as np
import pytest

from praxeme.agents.tutor.sentences import SentenceTutor, TableSituation
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.core.tabletop import TabletopOutcome
from praxeme.core.things import Thing
from praxeme.experiments.sentences.curriculum import Curriculum
from praxeme.language.loader import load_language
from praxeme.language.sentence_grammar import SentenceMeaning

TUTOR = SentenceTutor.load("en")
TABLE = tuple(
    Thing(kind, x=x, y=y, colour=colour)
    for colour, kind, x, y in [
        ("red", "cube", 0.37, 0.3),
        ("red", "cube", 0.37, 0.0),
        ("red", "cube", 0.67, -0.3),
        ("blue", "cube", 0.67, 0.3),
        ("green", "ball", 0.52, 0.0),
    ]
)
PUSH_FEATURES = {"schema": "slide", "direction": "left", "acceleration": "low", "object": "cube"}


def build_situation(*figure_indices, achieved=True, disturbance=0.0, final_things=TABLE):
    episodes = (Episode(Action("slide"), PUSH_FEATURES | {"force": "medium"}, achieved),)
    outcome = TabletopOutcome(
        figure_indices, episodes * len(figure_indices), final_things, disturbance
    )
    return TableSituation(TABLE, outcome)


@pytest.mark.parametrize(
    ("text", "figure_indices", "expected"),
    [
        ("the arm pushed most of the cubes left", (0, 1, 2), True),
        ("the arm pushed most of the red cubes left", (0, 1), False),
        ("the arm pushed most of the red cubes left", (0, 1, 2), False),
        ("the arm pushed most of the cubes", (0, 1), False),
        ("the arm pushed two red cubes", (0, 1), True),
        ("the arm pushed two red cubes", (0, 3), False),
        ("the arm pushed two red cubes", (0, 0), False),
        ("the arm pushed two red cubes right", (0, 1), False),
        ("the arm pushed two red cubes gently", (0, 1), False),
        ("the arm lifted two red cubes", (0, 1), False),
        ("the arm pushed the red cube", (0,), False),
        ("the arm pushed the cube near the ball slowly", (1,), True),
        ("the arm pushed the cube near the ball", (0,), False),
    ],
)
def test_report_truth_depends_on_outcome(text, figure_indices, expected):
    assert TUTOR.accepts(text, build_situation(*figure_indices)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("most of the cubes are red", True),
        ("one cube is blue", True),
        ("no cubes are green", True),
        ("one cube are blue", False),
        ("all the cubes are red", False),
        ("no bottles are red", False),
        ("the ball is green", True),
        ("the cube is blue", False),
        ("the balls are green", False),
        ("push the ball", False),
    ],
)
def test_statement_truth_depends_on_table(text, expected):
    assert TUTOR.accepts(text, TableSituation(TABLE)) == expected


def test_failed_or_disturbing_action_does_not_obey_command():
    command = SentenceMeaning("command", {"verb": "push", "colour": "blue", "noun": "cube"})
    assert TUTOR.accepts(command, build_situation(3))
    assert not TUTOR.accepts(command, build_situation(3, achieved=False))
    assert not TUTOR.accepts(command, build_situation(3, disturbance=0.02))
    assert not TUTOR.accepts(command, build_situation())


def test_goal_command_requires_arrival():
    roles = {"verb": "push", "colour": "blue", "noun": "cube", "goal.noun": "ball"}
    final_things = (*TABLE[:3], replace(TABLE[3], x=0.52, y=0.15), TABLE[4])
    assert TUTOR.accepts(
        SentenceMeaning("command", roles), build_situation(3, final_things=final_things)
    )
    assert not TUTOR.accepts(SentenceMeaning("command", roles), build_situation(3))


@pytest.mark.parametrize(("distance", "expected"), [(0.1, []), (0.18, [1]), (0.5, [0, 1, 2, 3])])
def test_near_distance_is_read_from_file(distance, expected):
    tables = TUTOR.language.to_dict()
    tables["sentences"]["near_distance"] = distance
    tutor = SentenceTutor(load_language(tables))
    assert tutor.resolve_referents({"noun": "cube", "near.noun": "ball"}, TABLE) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("el brazo empujó dos cubos rojos a la izquierda", True),
        ("el brazo empujó dos cubos a la izquierda", False),
        ("el brazo empujó dos cubos rojos", False),
    ],
)
def test_true_report_may_not_convey_command(text, expected):
    spanish_tutor, command = SentenceTutor.load("es"), TUTOR.parse("push two red cubes left")
    (report,) = spanish_tutor.parse_true_reports(text, TABLE, build_situation(0, 1).outcome)
    assert spanish_tutor.conveys_command(report, TUTOR, command.roles, TABLE) == expected


def test_noise_has_given_rate_and_excludes_held_out_verbs():
    rng, roles = create_rng(0), {"verb": "push", "noun": "cube"}
    samples = [TUTOR.add_noise(roles, 0.3, rng) for _ in range(2000)]
    assert np.mean([sample["noun"] != "cube" for sample in samples]) == pytest.approx(0.2, abs=0.03)
    expected_verbs = set(TUTOR.grammar.list_concepts("verb")) - {"drop", "squeeze"}
    assert {sample["verb"] for sample in samples} == expected_verbs


def test_missing_section_error_lists_alternatives():
    with pytest.raises(InputError, match="en-full, es, ja"):
        SentenceTutor.load("fa")


def test_curriculum_omits_kinds_and_colours_without_words():
    tables = TUTOR.language.to_dict()
    del tables["nouns"]["ball"], tables["colours"]["red"]
    lessons = Curriculum(SentenceTutor(load_language(tables)), 200, seed=0).generate_lessons()
    tokens = {token for lesson in lessons for token in lesson.words}
    assert {"cube", "bottle", "blue"} <= tokens and tokens.isdisjoint({"ball", "balls", "red"})
