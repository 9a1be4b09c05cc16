from itertools import combinations
from xml.etree import ElementTree

from praxeme.schemas import find_schema
from praxeme.schemas.drawing import compute_diagram, compute_layout
from praxeme.schemas.net import MAX_DISPLAYED_ARC_COUNT, Arc, Net


def test_layout_has_no_overlapping_nodes():
    net = find_schema("slide").net
    points, _ = compute_layout(net, net.arcs)
    nodes = [point for (kind, _), point in points.items() if kind != "bend"]
    assert all(a[0] != b[0] or abs(a[1] - b[1]) > 0.6 for a, b in combinations(nodes, 2))


def test_net_displays_as_svg_with_escaped_names():
    net = Net("n", {"<b>$x$": 2}, ("fire",), (Arc("fire", "<b>$x$", "input"),))
    texts = {text.text for text in ElementTree.fromstring(net._repr_svg_()).findall(".//{*}text")}
    assert texts == {"<b>$x$", "2", "fire"}


def test_large_net_displays_as_text():
    places = {f"p{index}": 0 for index in range(MAX_DISPLAYED_ARC_COUNT + 1)}
    assert Net("n", places, (), ())._repr_svg_() is None


def test_test_arc_from_ongoing_is_drawn_outside_x_schemas():
    arc = Arc("t", "ongoing", "test")
    _, curves = compute_diagram(Net("n", {"ongoing": 1}, ("t",), (arc,)))
    assert [drawn for drawn, _ in curves] == [arc]


def test_schema_displays_as_its_net():
    schema = find_schema("hold")
    assert ElementTree.fromstring(schema._repr_svg_()).tag.endswith("svg")
    assert schema._repr_svg_() == schema.net._repr_svg_()
