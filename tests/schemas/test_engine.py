"""The engine and PNML export, compared with a direct implementation of the firing rules."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.core.errors import InputError
from praxeme.schemas import find_schema, list_schema_names
from praxeme.schemas.engine import state_space
from praxeme.schemas.net import Arc, Net
from praxeme.schemas.pnml import read_pnml, serialize_pnml

MAX_STATE_COUNT = 200


def count_by_brute_force(net):
    """Return the numbers of states, edges and dead markings, or None above the state limit."""
    pending, visited, edge_count, dead_count = [dict(net.places)], [dict(net.places)], 0, 0
    while pending and len(visited) <= MAX_STATE_COUNT:
        marking, enabled_count = pending.pop(), 0
        for transition in net.transitions:
            arcs = [arc for arc in net.arcs if arc.transition == transition]
            conditions = [arc for arc in arcs if arc.kind != "output"]
            if all((marking[a.place] >= a.weight) != (a.kind == "inhibitor") for a in conditions):
                successor = dict(marking)
                for arc in arcs:
                    successor[arc.place] += {"input": -1, "output": 1}.get(arc.kind, 0) * arc.weight
                enabled_count += 1
                if successor not in visited:
                    visited.append(successor)
                    pending.append(successor)
        edge_count, dead_count = edge_count + enabled_count, dead_count + (not enabled_count)
    return (len(visited), edge_count, dead_count) if len(visited) <= MAX_STATE_COUNT else None


def count_with_engine(net, max_states=MAX_STATE_COUNT):
    space = state_space(net, max_states)
    return space.state_count, space.edge_count, len(space.dead_markings)


@st.composite
def generate_nets(draw):
    places = {name: draw(st.integers(0, 4)) for name in "pqr"}
    kinds = st.sampled_from(["input", "input", "output", "test", "inhibitor"])
    endpoints = st.tuples(st.sampled_from("abc"), st.sampled_from("pqr"), kinds)
    arcs = draw(st.dictionaries(endpoints, st.integers(1, 3), min_size=3, max_size=10))
    return Net("random", places, tuple("abc"), tuple(Arc(*key, w) for key, w in arcs.items()))


@given(net=generate_nets())
def test_state_counts_match_brute_force_before_and_after_export(net, tmp_path_factory):
    expected = count_by_brute_force(net)
    if expected is None:
        with pytest.raises(InputError, match="more than 200 states"):
            count_with_engine(net)
        return
    path = tmp_path_factory.mktemp("nets") / "net.pnml"
    path.write_text(serialize_pnml(net))
    assert count_with_engine(net) == count_with_engine(read_pnml(path)) == expected


@pytest.mark.parametrize("name", list_schema_names())
def test_schema_terminates_in_done_and_exports_as_plain_net(name, tmp_path):
    net = find_schema(name).net
    space = state_space(net)
    assert space.dead_markings == ({"done": 1},)
    assert space.dead_transitions == ()
    (tmp_path / "net.pnml").write_text(serialize_pnml(net))
    exported = read_pnml(tmp_path / "net.pnml")
    assert {arc.kind for arc in exported.arcs} == {"input", "output"}
    assert count_by_brute_force(exported) == count_by_brute_force(net) == count_with_engine(net)


def test_state_counts_match_model_checking_contest(data, praxeme):
    directory = data("pnml")
    for name, expected in json.loads((directory / "expected.json").read_text()).items():
        actual = praxeme("schemas", "check", directory / name, "--json").json
        keys = expected.keys() - {"sha256", "max_arc_weight"}
        assert {key: actual[key] for key in keys} == {key: expected[key] for key in keys}


def test_large_marking_is_stored_as_a_count():
    arcs = (Arc("t", "p", "input"), Arc("t", "once", "input"))
    space = state_space(Net("full", {"p": 10**9, "once": 1}, ("t",), arcs))
    assert space.dead_markings == ({"p": 10**9 - 1},)
