"""The executor, against worked examples and a direct recursive interpreter."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxeme.core.errors import InputError
from praxeme.semantics import Clause, Phrase, Program, execute_program

COLOURS = {"r": "red", "g": "green", "b": "blue"}
RED, GREEN, BLUE = ((("colour", name),) for name in COLOURS.values())


def build_row(text):
    """Build a row of stacks from text such as "rg|b", bottom block first."""
    stacks = text.split("|")
    objects = [
        {"colour": COLOURS[letter], "position": [x, 0, z]}
        for x, stack in enumerate(stacks)
        for z, letter in enumerate(stack)
    ]
    return {"bounds": [len(stacks), 1, 8], "objects": objects}


def format_row(scene):
    stacks = [""] * scene["bounds"][0]
    for item in sorted(scene["objects"], key=lambda item: item["position"]):
        assert item["position"][2] == len(stacks[item["position"][0]])
        stacks[item["position"][0]] += item["colour"][0]
    return "|".join(stacks)


def run_clause(scene, clause_type, *arguments, **options):
    return execute_program(Program((Clause(clause_type, arguments, **options),)), scene)


@pytest.mark.parametrize(
    ("before", "clause", "expected"),
    [
        ("r|g|r", Clause("remove", (Phrase(RED),)), ["|g|r", "r|g|"]),
        ("r|g|r", Clause("remove", (Phrase(RED),), selects_all=True), ["|g|"]),
        ("rg|r", Clause("remove", (Phrase(RED),)), ["rg|"]),
        ("r|g|b", Clause("remove", (Phrase(GREEN, negated=True, quantifier="all"),)), ["|g|"]),
        ("r|g|r|r", Clause("remove", (Phrase(RED, ordinals=(2,)),)), ["r|g||r"]),
        ("r|g|r|r", Clause("remove", (Phrase(columns=(2,)),)), ["r||r|r"]),
        ("r|r|r|g", Clause("remove", (Phrase(RED, scales=("max_x",), number=2),)), ["r|||g"]),
        ("r|r|g", Clause("remove", (Phrase(RED, number=3),)), []),
        ("r|g", Clause("remove", (Phrase(BLUE),)), []),
        ("r||g", Clause("add", (Phrase(),), BLUE, selects_all=True), ["rb|b|gb"]),
        ("r|g|b", Clause("add", (Phrase(scales=("centre",)),), RED), ["r|gr|b"]),
        ("r|g", Clause("assign", (Phrase(RED),), BLUE), ["b|g"]),
        ("r|g", Clause("assign", (Phrase(RED),), BLUE + GREEN), []),
        ("r|g", Clause("move", (Phrase(RED), Phrase(GREEN))), ["|gr"]),
        ("r|r", Clause("move", (Phrase(scales=("min_x",)), Phrase(RED))), ["|rr"]),
        ("r||", Clause("move", (Phrase(RED), Phrase(relation="higher_x", number=2))), ["||r"]),
        ("r||", Clause("move", (Phrase(RED), Phrase(relation="lower_x"))), []),
        ("r|||g", Clause("move", (Phrase(RED), Phrase(GREEN, relation="lower_x"))), ["||r|g"]),
        ("g|r|||g", Clause("move", (Phrase(RED), Phrase(GREEN, relation="nearest"))), ["gr||||g"]),
        (
            "b|gg|rg",
            Clause("move", (Phrase(BLUE), Phrase(RED + GREEN, unit="stack"))),
            ["|gg|rgb"],
        ),
        (
            "gr|br|",
            Clause(
                "move",
                (Phrase(RED, dependents=(Phrase(BLUE),)), Phrase(predicates=("at_max_x",))),
            ),
            ["gr|b|r"],
        ),
    ],
)
def test_action_produces_expected_scenes(before, clause, expected):
    scenes = execute_program(Program((clause,)), build_row(before))
    assert list(map(format_row, scenes)) == expected


def test_sequence_refers_to_the_previous_theme():
    program = Program(
        (Clause("remove", (Phrase(RED),)), Clause("add", (Phrase(unit="previous"),), BLUE))
    )
    assert list(map(format_row, execute_program(program, build_row("gr|g")))) == ["gb|g"]


def test_take_holds_an_object_and_move_without_goal_drops_it():
    scene = build_row("g|r")
    [taken] = run_clause(scene, "take", Phrase(RED))
    assert taken["objects"][1] == {"colour": "red", "held": True}
    scene["objects"][1] |= {"held": True, "position": [0, 0, 7]}
    assert list(map(format_row, run_clause(scene, "move", Phrase()))) == ["gr|"]


def test_questions_count_values_and_query_attributes():
    scene = build_row("rg|r|b")
    assert run_clause(scene, "count", Phrase(RED)) == [2]
    assert run_clause(scene, "count", Phrase(attribute="colour")) == [3]
    assert run_clause(scene, "query", Phrase(attribute="colour", scales=("max_z",))) == ["green"]
    assert run_clause(scene, "query", Phrase(attribute="colour")) == []


def test_groups_are_separate_spaces():
    objects = [
        {"colour": "red", "position": [40, 0, 0], "size": 20, "group": "a"},
        {"colour": "red", "position": [40, 0, 21], "size": 20, "group": "a"},
        {"colour": "blue", "position": [40, 0, 42], "size": 20, "group": "b"},
    ]
    scene = {"bounds": [100, 0, 100], "objects": objects}
    assert run_clause(scene, "count", Phrase(dependents=(Phrase(RED),))) == [1]
    assert run_clause(scene, "count", Phrase(predicates=("at_edge",), negated=True)) == [2]
    for count, expected in ((1, 1), (2, 1), (3, 0)):
        group = Phrase(unit="group", dependents=(Phrase(number=count),))
        assert run_clause(scene, "count", group) == [expected]


@pytest.mark.parametrize(
    "clause",
    [
        Clause("fly", (Phrase(),)),
        Clause("take", ()),
        Clause("count", (Phrase(), Phrase())),
        Clause("assert", (Phrase(quantifier="at_least"),)),
        Clause("assert", (Phrase(predicates=("shiny",)),)),
        Clause("assign", (Phrase(),)),
    ],
)
def test_ill_typed_program_is_rejected(clause):
    with pytest.raises(InputError):
        execute_program(Program((clause,)), build_row("r"))


RELATIONS = {
    "on": lambda a, b: a[0] == b[0] and a[2] == b[2] + 1,
    "under": lambda a, b: a[0] == b[0] and a[2] == b[2] - 1,
    "above": lambda a, b: a[0] == b[0] and a[2] > b[2],
    "lower_x": lambda a, b: a[0] < b[0],
    "touching": lambda a, b: max(abs(a[0] - b[0]), abs(a[2] - b[2])) == 1,
}
QUANTIFIERS = {
    (None, None): lambda count, total: count > 0,
    (None, 2): lambda count, total: count == 2,
    ("at_least", 2): lambda count, total: count >= 2,
    ("at_most", 1): lambda count, total: count <= 1,
    ("more_than", 1): lambda count, total: count > 1,
    ("less_than", 2): lambda count, total: count < 2,
    ("no", None): lambda count, total: count == 0,
    ("all", None): lambda count, total: 0 < count == total,
    ("most", None): lambda count, total: count > total / 2,
}


def is_quantifier_true(phrase, objects, scope):
    def has_colour(item):
        return ("colour", item["colour"]) in phrase.values

    members = [item for item in scope if is_member(item, phrase, objects)]
    restrictor = list(filter(has_colour, scope)) if phrase.dependents else scope
    return QUANTIFIERS[phrase.quantifier, phrase.number](len(members), len(restrictor))


def is_member(item, phrase, objects):
    return ("colour", item["colour"]) in phrase.values and all(
        is_quantifier_true(
            dependent,
            objects,
            [o for o in objects if RELATIONS[dependent.relation](item["position"], o["position"])],
        )
        for dependent in phrase.dependents
    )


@st.composite
def generate_phrase(draw, depth, is_root=False):
    quantifier, number = draw(st.sampled_from(list(QUANTIFIERS)))
    return Phrase(
        values=draw(st.sampled_from([RED, GREEN, BLUE, RED + BLUE])),
        dependents=tuple(draw(st.lists(generate_phrase(depth - 1), max_size=2))) if depth else (),
        relation=None if is_root else draw(st.sampled_from(list(RELATIONS))),
        quantifier=quantifier,
        number=number,
    )


STACKS = st.text("rgb", max_size=5)


@settings(max_examples=150)
@given(generate_phrase(2, is_root=True), st.lists(STACKS, min_size=1, max_size=5), st.booleans())
def test_statement_agrees_with_recursive_interpreter(phrase, stacks, spans_several_words):
    scene = build_row("|".join(["gggggggg"] * 8 * spans_several_words + stacks))
    expected = is_quantifier_true(phrase, scene["objects"], scene["objects"])
    assert run_clause(scene, "assert", phrase) == [expected]


@given(st.lists(STACKS, min_size=2, max_size=5), st.randoms())
def test_outcomes_do_not_depend_on_object_order(stacks, generator):
    scene = build_row("|".join(stacks))
    shuffled = scene | {"objects": generator.sample(scene["objects"], len(scene["objects"]))}
    arguments = ("move", Phrase(RED, scales=("min_x",)), Phrase(GREEN))
    first, second = (run_clause(each, *arguments) for each in (scene, shuffled))
    assert first == [] or len(first[0]["objects"]) == len(scene["objects"])
    assert sorted(sorted(map(str, each["objects"])) for each in first) == sorted(
        sorted(map(str, each["objects"])) for each in second
    )
