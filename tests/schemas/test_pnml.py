"""The PNML reader, on small nets in each tool's dialect whose state spaces are counted manually."""

from itertools import pairwise

import pytest

from praxeme.core.errors import InputError
from praxeme.schemas.engine import state_space
from praxeme.schemas.pnml import read_pnml, serialize_pnml


@pytest.fixture
def read_net(tmp_path):
    def write_and_read(body, header="", net_attributes=""):
        path = tmp_path / "net.pnml"
        path.write_text(f'<pnml>{header}<net id="n" {net_attributes}>{body}</net></pnml>')
        return read_pnml(path)

    return write_and_read


def count_graph(net):
    """Return the numbers of states, edges and dead markings."""
    space = state_space(net, 200)
    return space.state_count, space.edge_count, len(space.dead_markings)


def format_labels(**labels):
    return "".join(f"<{name}><value>{value}</value></{name}>" for name, value in labels.items())


def format_place(name, token_count=0):
    return f'<place id="{name}"><initialMarking><text>{token_count}</text></initialMarking></place>'


def format_path(*node_ids):
    pairs = pairwise(node_ids)
    return "".join(f'<arc source="{source}" target="{target}"/>' for source, target in pairs)


def format_woped_transition(name, content):
    data = f'<toolspecific tool="WoPeD" version="1.0">{content}<time>3</time></toolspecific>'
    return f'<transition id="{name}">{data}</transition>'


def format_subprocess(name, source, target, body):
    return (
        format_woped_transition(name, "<subprocess>true</subprocess>")
        + format_path(source, name, target)
        + f'<page id="{name}"><net><place id="{source}"/><place id="{target}"/>{body}</net></page>'
    )


def format_conflict(first_labels, second_labels):
    """Return a net in which transitions `a` and `b` compete for one token."""
    return (
        format_place("p", 1)
        + format_place("left")
        + format_place("right")
        + f'<transition id="a">{format_labels(**first_labels)}</transition>'
        + f'<transition id="b">{format_labels(**second_labels)}</transition>'
        + format_path("p", "a", "left")
        + format_path("p", "b", "right")
    )


NODES = format_place("p", 1) + format_place("q") + '<transition id="t"/>'


@pytest.mark.parametrize(
    "inhibitor",
    [
        '><type value="inhibitor"/>',
        "><arctype><text>inhibitor</text></arctype>",
        "><arctype>inhibitor</arctype>",
        ' type="inhibitor">',
    ],
)
def test_reader_supports_inhibitor_dialects_and_nested_pages(read_net, inhibitor):
    body = f"""<transition id="t"/><page id="inner">{format_place("p")}</page>
        <referencePlace id="alias" ref="p"/><arc id="a" source="t" target="alias"/>
        <arc id="b" source="p" target="t"{inhibitor}
        <inscription><value>Default,3</value></inscription></arc>"""
    assert count_graph(read_net(body)) == (4, 3, 1)


def test_woped_subprocess_is_replaced_by_its_inner_net(read_net):
    inner = '<place id="mid"/><place id="stuck"/>'
    inner += '<transition id="go"/><transition id="finish"/><transition id="jam"/>'
    inner += format_path("in", "go", "mid", "finish", "out") + format_path("mid", "jam", "stuck")
    body = format_place("in", 1) + format_place("out") + format_subprocess("s", "in", "out", inner)
    assert count_graph(read_net(body)) == (4, 3, 2)


def test_woped_subprocesses_nest(read_net):
    inner = format_subprocess(
        "inner", "mid", "out", '<transition id="b"/>' + format_path("mid", "b", "out")
    )
    outer = '<place id="mid"/><transition id="a"/>' + format_path("in", "a", "mid") + inner
    body = format_place("in", 1) + format_place("out") + format_subprocess("s", "in", "out", outer)
    net = read_net(body)
    assert (net.transitions, count_graph(net)) == (("a", "b"), (3, 2, 1))


def test_woped_xor_split_is_a_choice(read_net):
    body = format_place("p", 1)
    for branch in "12":
        body += format_woped_transition(f"t_op_{branch}", '<operator id="t" type="104"/>')
        body += format_place(branch) + format_path("p", f"t_op_{branch}", branch)
    assert count_graph(read_net(body)) == (3, 2, 2)


@pytest.mark.parametrize(
    ("first_labels", "second_labels", "expected_places"),
    [
        ({"priority": 2}, {"priority": 1}, ["left"]),
        ({"priority": 1}, {"priority": 2}, ["right"]),
        ({"timed": "true", "priority": 9}, {"timed": "false", "priority": 1}, ["right"]),
        ({"timed": "true", "rate": 0.5}, {"timed": "true", "rate": "1.0E2"}, ["left", "right"]),
        ({"priority": 3}, {"priority": 3}, ["left", "right"]),
    ],
)
def test_pipe_priorities_resolve_conflicts(read_net, first_labels, second_labels, expected_places):
    space = state_space(read_net(format_conflict(first_labels, second_labels)))
    assert space.dead_markings == tuple({place: 1} for place in expected_places)
    assert (space.state_count, space.edge_count) == (1 + len(expected_places), len(expected_places))


def test_low_priority_transition_fires_when_no_other_is_enabled(read_net):
    body = format_conflict({"priority": 2}, {"priority": 1}) + format_path("right", "a")
    assert state_space(read_net(body)).dead_markings == ({"right": 1},)


def test_export_rejects_priorities(read_net):
    with pytest.raises(InputError, match="priorities"):
        serialize_pnml(read_net(format_conflict({"priority": 2}, {"priority": 1})))


def test_pipe_net_with_one_token_class_in_use_is_read(read_net):
    body = '<token id="Red" enabled="true" red="255" green="0" blue="0"/>'
    assert read_net(body + format_place("p", "Default,0,Red,2")).places == {"p": 2}


def test_untimed_tapaal_net_is_read_from_attributes(read_net):
    header = """<constant name="N" value="2"/><declaration/><k-bound bound="3"/>
        <shared-place name="Stock" initialMarking="7" invariant="&lt; inf"/>
        <feature isTimed="false" isGame="false" isColored="false"/>
        <net id="unused" active="false"><place id="p" invariant="&lt;= 1"/></net>"""
    body = """<place id="p" name="Stock" initialMarking="7" invariant="&lt; inf" positionX="1">
          <type><text>dot</text></type><hlinitialMarking/></place>
        <place id="q" name="Done" initialMarking="0"/>
        <transition id="t" name="Make" urgent="false" priority="0" angle="0"/>
        <arc source="p" target="t" type="transport" inscription="[0,inf):1" weight="N"
          transportID="1"/>
        <arc source="t" target="q" type="transport" inscription="[0,inf):1" weight="N"/>
        <arc source="q" target="t" type="tapnInhibitor" inscription="[0,inf)" weight="3"/>"""
    net = read_net(body, header, 'active="true" type="P/T net"')
    assert state_space(net).dead_markings == ({"Stock": 3, "Done": 4},)


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        (format_place("p", "two"), "non-negative integer"),
        (format_place("p", -1), "non-negative integer"),
        (format_place("p", "1,000"), "non-negative integer"),
        (format_place("p", "__import__('os').getpid()"), "non-negative integer"),
        (format_place("p") * 2, "used twice"),
        (format_place("p") + format_path("p", "t"), "not in the net"),
        (format_place("p") + format_path("p", "p"), "from a place to a place"),
        (NODES + '<arc source="p" target="t" type="reset"/>', "'reset'"),
        ('<place id="p"><hlinitialMarking/></place>', "coloured"),
        (format_place("p", "Default,1,Red,1"), "token classes"),
        (format_place("p", "Default,1") + format_place("q", "Red,1"), "token classes"),
        (f'<place id="p">{format_labels(capacity=2)}</place>', "capacity"),
        ('<referencePlace id="r" ref="r"/>' + format_path("r", "r"), "loop"),
        (NODES + '<referencePlace id="r" ref="t"/>' + format_path("p", "r"), "reference to a"),
        ('<referencePlace id="r" ref="p" initialMarking="1"/>', "'initialMarking'"),
        ("<place", "well-formed"),
        ('<place id="p" invariant="&lt;= 5"/>', "age invariant"),
        (NODES + '<arc source="p" target="t" type="timed" inscription="[1,3]"/>', "time interval"),
        (NODES + '<inputArc source="p" target="t"/>', "'inputArc'"),
        (NODES + '<arc source="p" target="t" multiplicity="2"/>', "'multiplicity'"),
        (NODES + f'<arc source="p" target="t">{format_labels(tagged="true")}</arc>', "tagged"),
        ('<transition id="t"><delay><interval/></delay></transition>', "'delay'"),
        (f'<transition id="t">{format_labels(rate="#(p)")}</transition>', "positive constant"),
        (f'<transition id="t">{format_labels(rate="0.0")}</transition>', "positive constant"),
        (f'<transition id="t">{format_labels(timed="maybe")}</transition>', "true or false"),
        (format_conflict({"timed": "true", "priority": 2}, {"timed": "true"}), "differ in prio"),
        ('<place id="p"><initialMarking><tokens n="2"/></initialMarking></place>', "<tokens>"),
        (f'<place id="p">{format_labels(initialMarking=1) * 2}</place>', "2 values"),
        ('<place id="p"><toolspecific tool="X"><bound/></toolspecific></place>', "'bound'"),
        (format_woped_transition("s", "<subprocess>true</subprocess>"), "sub-process 's'"),
        (NODES + '<page id="s"><net><place id="r"/></net></page>', "sub-process 's'"),
        (
            NODES
            + format_woped_transition("x", '<operator id="x" type="104"/>')
            + format_path("x", "p")
            + format_path("x", "q"),
            "unexpanded operator",
        ),
        (NODES + '</net><net id="second">' + NODES, "expected one net"),
    ],
)
def test_unsupported_content_is_rejected_with_its_cause(read_net, body, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_net(body)


def test_high_level_net_type_is_rejected(read_net):
    with pytest.raises(InputError, match="symmetricnet"):
        read_net(NODES, net_attributes='type="version-2009/grammar/symmetricnet"')


def test_xml_entities_are_rejected(tmp_path):
    path = tmp_path / "net.pnml"
    path.write_text('<!DOCTYPE pnml [<!ENTITY a "b">]><pnml>&a;</pnml>')
    with pytest.raises(InputError, match="entities"):
        read_pnml(path)
