import pytest

from praxeme.core.features import FEATURES


def test_list_prints_built_in_schemas(praxeme):
    names = [schema["name"] for schema in praxeme("schemas", "list", "--json").json["schemas"]]
    assert names[:8] == list(FEATURES["schema"].values)


def test_exported_net_has_same_state_space(praxeme, tmp_path):
    (tmp_path / "slide.pnml").write_text(praxeme("schemas", "export", "Slide").out)
    original, exported = (
        praxeme("schemas", "check", n, "--json").json for n in ("slide", tmp_path / "slide.pnml")
    )
    assert all(original[key] == exported[key] for key in ("states", "edges", "dead_markings"))


def test_draw_writes_png(praxeme, tmp_path):
    assert praxeme("schemas", "draw", "toss", "--out", tmp_path / "toss.png").status == 0
    assert (tmp_path / "toss.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["check", "slid"], "Did you mean 'slide'"),
        (["check", "missing.pnml"], "No such file"),
        (["check", "slide", "--max-states", 5], "more than 5 states"),
        (["draw", "slide", "--out", "net.doc"], ".svg"),
    ],
)
def test_invalid_arguments_exit_with_status_2(praxeme, arguments, expected_message):
    result = praxeme("schemas", *arguments)
    assert result.status == 2
    assert expected_message in result.err
