import pytest

from praxeme.classroom.senses import describe_changes
from praxeme.lexicon import Sense


def create_sense(count, **when):
    return Sense(word="push", count=count, when={n: tuple(v.split()) for n, v in when.items()})


SLIDE, PRESS = create_sense(3, schema="slide"), create_sense(2, schema="depress")


@pytest.mark.parametrize(
    ("before", "after", "new_example", "kind", "description"),
    [
        ([], [SLIDE], "push", "new", "A new word"),
        ([SLIDE], [SLIDE, PRESS], "push", "new", "A new sense"),
        (
            [PRESS, SLIDE],
            [PRESS, create_sense(4, schema="slide")],
            "push",
            "merge",
            "example merges",
        ),
        (
            [create_sense(2, schema="slide", force="low")],
            [SLIDE],
            "push",
            "merge",
            "longer matters: force",
        ),
        (
            [SLIDE, PRESS],
            [create_sense(6, schema="slide depress")],
            "push",
            "merge",
            "2 senses merge",
        ),
        ([create_sense(5)], [SLIDE, PRESS], None, "split", "splits"),
        ([create_sense(3)], [SLIDE], None, "revise", "Now matters: schema"),
        ([SLIDE], [SLIDE], "push", "none", "slip"),
        ([SLIDE], [], None, "drop", "forgotten"),
    ],
)
def test_describe_changes_classifies_change(before, after, new_example, kind, description):
    (change,) = describe_changes(before, after, new_example)
    assert change["kind"] == kind
    assert description in change["description"]


def test_describe_changes_is_empty_for_equal_senses():
    assert describe_changes([SLIDE], [SLIDE], None) == []
