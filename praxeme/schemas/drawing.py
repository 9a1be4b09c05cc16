"""Layered layout and Matplotlib rendering of Petri nets, starting from the initial marking.

`net` imports this module for notebook display, so nets and arcs are typed as protocols.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from io import StringIO
from itertools import pairwise
from textwrap import fill, wrap
from typing import Protocol

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from praxeme.core.seeding import create_rng


class DrawableArc(Protocol):
    """The read-only interface of `net.Arc`."""

    @property
    def transition(self) -> str: ...
    @property
    def place(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def weight(self) -> int: ...


class DrawableNet(Protocol):
    """The read-only interface of `net.Net`."""

    @property
    def places(self) -> Mapping[str, int]: ...
    @property
    def transitions(self) -> Sequence[str]: ...
    @property
    def arcs(self) -> Sequence[DrawableArc]: ...
    @property
    def controller_places(self) -> Sequence[str]: ...


Node = tuple[str, str]
"""The node type ("place", "transition", or "bend" for a dummy node on a long arc) and name."""

Point = tuple[float, float]

Curve = NDArray[np.float64]
"""A chain of cubic Bézier curves: a starting point, and then three points for each."""

_FOREGROUND, _BLUE, _ORANGE, _RED = "#1d2733", "#dcebf8", "#fbe3cc", "#c0392b"
_HALF_WIDTH = {"place": 0.17, "transition": 0.42, "bend": 0.0}
_HEIGHT = {"place": 0.8, "transition": 0.7, "bend": 0.2}
_COLUMN_WIDTH = 0.92


def render_net_svg(net: DrawableNet) -> str:
    """Render `net` as an SVG document."""
    buffer = StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "praxeme"}):
        draw_net(net).savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def draw_net(net: DrawableNet) -> Figure:
    """Draw `net` with its initial marking."""
    points, curves = compute_diagram(net)
    xs, ys = np.vstack([list(points.values()), *(curve for _, curve in curves)]).T
    width, height = max(xs) + 1, max(ys) - min(ys) + 1.25
    figure = Figure(figsize=(0.85 * width, 0.85 * height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, width - 0.5))
    axes.set_ylim(max(ys) + 0.65, min(ys) - 0.6)
    axes.axis("off")
    for arc, curve in curves:
        _draw_arc(axes, arc, curve)
    for name, position in position_place_labels(points, curves).items():
        colour = _ORANGE if name in net.controller_places else "white"
        _draw_place(axes, colour, net.places[name], points["place", name])
        _draw_label(axes, position, fill(name, 9), 8.5)
    for name in net.transitions:
        x, y = points["transition", name]
        box = FancyBboxPatch(
            (x - 0.38, y - 0.19), 0.76, 0.38, "round,pad=0.04", fc=_BLUE, ec=_FOREGROUND
        )
        axes.add_patch(box)
        label, size = (fill(name, 9), 9) if len(wrap(name, 9)) < 3 else (fill(name, 11), 8)
        axes.text(x, y, label, ha="center", va="center", size=size, parse_math=False)
    return figure


def compute_diagram(net: DrawableNet) -> tuple[dict[Node, Point], list[tuple[DrawableArc, Curve]]]:
    """Return the position of each place and transition, and each arc's curve. y points down.

    Test arcs from the controller's `ongoing` place are omitted, because every step has one.
    """
    omitted_arc = ("ongoing", "test") if net.controller_places else None
    arcs = [arc for arc in net.arcs if (arc.place, arc.kind) != omitted_arc]
    points, routes = compute_layout(net, arcs)
    curves = [
        (arc, _build_curve(arc, route, points)) for arc, route in zip(arcs, routes, strict=True)
    ]
    return {node: point for node, point in points.items() if node[0] != "bend"}, curves


def position_place_labels(
    points: dict[Node, Point], curves: list[tuple[DrawableArc, Curve]]
) -> dict[str, Point]:
    """Return the centre of each place's label: below the place, or above if it overlaps less."""
    obstacles = np.vstack([list(points.values()), *(_sample_curve(curve) for _, curve in curves)])
    positions = {}
    for (kind, name), (x, y) in sorted(points.items(), key=lambda item: item[1]):
        if kind == "place":
            lines = wrap(name, 9)
            half_size = np.array([0.045 * max(map(len, lines), default=0), 0.09 * len(lines)])
            candidate_positions = [(x, y + side * (0.21 + half_size[1])) for side in (1, -1)]
            positions[name] = min(
                candidate_positions,
                key=lambda centre: (abs(obstacles - centre) < half_size + 0.03).all(axis=1).sum(),
            )
            label_points = np.linspace(-1, 1, 30)[:, None] * half_size * (0, 1.3) + positions[name]
            obstacles = np.vstack([obstacles, label_points])
    return positions


def position_weight_label(arc: DrawableArc, curve: Curve) -> Point:
    """Return the position of an arc's weight, near the transition, where fewer arcs meet."""
    samples = _sample_curve(curve if arc.kind == "output" else curve[::-1])
    distances = np.linalg.norm(samples - samples[0], axis=1)
    x, y = samples[np.argmax(distances >= min(0.24, distances[-1] / 2))]
    return float(x), float(y)


def compute_layout(
    net: DrawableNet, arcs: Sequence[DrawableArc]
) -> tuple[dict[Node, Point], list[list[Node]]]:
    """Return each node's position, and the nodes and bends on each arc's route."""
    nodes = [("place", p) for p in net.places] + [("transition", t) for t in net.transitions]
    edges = [_get_endpoints(arc) for arc in arcs]
    columns = _assign_columns(sorted(nodes, key=lambda node: not net.places.get(node[1])), edges)
    routes = []
    for index, (source, target) in enumerate(edges):
        step = 1 if columns[target] > columns[source] else -1
        crossed_columns = range(columns[source] + step, columns[target], step)
        bends = {("bend", f"{index} {column}"): column for column in crossed_columns}
        columns |= bends
        routes.append([source, *bends, target])
    rows = _assign_rows(columns, [pair for route in routes for pair in pairwise(route)])
    return {node: (column * _COLUMN_WIDTH, rows[node]) for node, column in columns.items()}, routes


def _get_endpoints(arc: DrawableArc) -> tuple[Node, Node]:
    place, transition = ("place", arc.place), ("transition", arc.transition)
    return (transition, place) if arc.kind == "output" else (place, transition)


def _assign_columns(nodes: list[Node], edges: list[tuple[Node, Node]]) -> dict[Node, int]:
    """Assign each node the length of the longest path to it, ignoring back edges."""
    predecessors: dict[Node, list[Node]] = {}

    def visit_node(node: Node, path: tuple[Node, ...]) -> None:
        is_first_visit = node not in predecessors
        predecessors.setdefault(node, []).extend(path[-1:])
        for source, target in edges if is_first_visit else ():
            if source == node and target not in path:
                visit_node(target, (*path, node))

    for node in nodes:
        if node not in predecessors:
            visit_node(node, ())
    columns: dict[Node, int] = {}
    for node in TopologicalSorter(predecessors).static_order():
        columns[node] = max(
            (columns[predecessor] + 1 for predecessor in predecessors[node]), default=0
        )
    return columns


def _assign_rows(columns: dict[Node, int], links: list[tuple[Node, Node]]) -> dict[Node, float]:
    """Return the layout with the fewest crossings among several random restarts."""
    rng = create_rng(0)
    directed_links = [(a, b) if columns[a] < columns[b] else (b, a) for a, b in links]
    pairs = [
        (u, v) for u in directed_links for v in directed_links if columns[u[0]] == columns[v[0]]
    ]

    def compute_cost(y: dict[Node, float]) -> float:
        crossings = sum(y[a] < y[c] and y[b] > y[d] for (a, b), (c, d) in pairs)
        return crossings + 0.05 * sum(abs(y[a] - y[b]) for a, b in links)

    initial_rows = (dict(zip(columns, rng.random(len(columns)), strict=True)) for _ in range(12))
    return min((_relax_rows(start, columns, links) for start in initial_rows), key=compute_cost)


def _relax_rows(
    rows: dict[Node, float], columns: dict[Node, int], links: list[tuple[Node, Node]]
) -> dict[Node, float]:
    """Move each node towards the barycentre of its neighbours, subject to minimum spacing."""
    neighbours, layers = defaultdict(list), defaultdict(list)
    for a, b in links:
        neighbours[a].append(b)
        neighbours[b].append(a)
    for node, column in columns.items():
        layers[column].append(node)
    for side in (-1, 1, -1, 1, -1, 0, 0, 0, 0):
        for column in sorted(layers, reverse=side > 0):
            targets = {}
            for node in layers[column]:
                adjacent = [n for n in neighbours[node] if side in (0, columns[n] - column)]
                adjacent = adjacent or [node]
                targets[node] = sum(rows[n] for n in adjacent) / len(adjacent)
            layer = sorted(targets, key=targets.__getitem__)
            heights = np.array([_HEIGHT[kind] for kind, _ in layer])
            packed = heights.cumsum() - heights / 2
            solution = isotonic_regression([targets[node] for node in layer] - packed).x + packed
            rows.update(zip(layer, solution.tolist(), strict=True))
    return rows


def _draw_place(axes: Axes, colour: str, token_count: int, point: Point) -> None:
    x, y = point
    axes.add_patch(Circle(point, _HALF_WIDTH["place"], fc=colour, ec=_FOREGROUND))
    if token_count == 1:
        axes.add_patch(Circle(point, 0.06, color=_FOREGROUND))
    elif token_count:
        axes.text(x, y, str(token_count), ha="center", va="center", size=9)


def _build_curve(arc: DrawableArc, route: list[Node], points: dict[Node, Point]) -> Curve:
    direction = 1 if points[route[-1]][0] > points[route[0]][0] else -1
    path = np.array([points[node] for node in route])
    path[0, 0] += direction * _HALF_WIDTH[route[0][0]]
    path[-1, 0] -= direction * (_HALF_WIDTH[route[-1][0]] + 0.05 * (arc.kind == "inhibitor"))
    for end, other in ((0, 1), (-1, -2)):
        # Offset the endpoints vertically, so that antiparallel arcs do not overlap.
        path[end, 1] += np.clip(
            0.15 * (path[other, 1] - path[end, 1]) + 0.06 * (direction < 0), -0.1, 0.1
        )
    # A Catmull-Rom spline, which is straight if there are no bends.
    tangents = np.gradient(path, axis=0) / 3
    segments = np.stack([path[:-1] + tangents[:-1], path[1:] - tangents[1:], path[1:]], axis=1)
    return np.vstack([path[:1], *segments])


def _sample_curve(curve: Curve) -> Curve:
    """Return points on `curve`, in order."""
    t = np.linspace(0, 1, 21)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([basis @ curve[start : start + 4] for start in range(0, len(curve) - 1, 3)])


def _draw_arc(axes: Axes, arc: DrawableArc, vertices: Curve) -> None:
    is_forward = vertices[-1, 0] > vertices[0, 0]
    curve = Path(vertices, [Path.MOVETO] + [Path.CURVE4] * (len(vertices) - 1))
    colour = _RED if arc.kind == "inhibitor" else _FOREGROUND if is_forward else "#7d8a97"
    style = "-" if arc.kind == "inhibitor" else "-|>"
    line = "--" if arc.kind == "test" else "-"
    axes.add_patch(
        FancyArrowPatch(path=curve, arrowstyle=style, mutation_scale=9, color=colour, ls=line)
    )
    if arc.kind == "inhibitor":
        axes.add_patch(Circle(tuple(vertices[-1]), 0.05, fc="white", ec=_RED, zorder=3))
    if arc.weight > 1:
        _draw_label(axes, position_weight_label(arc, vertices), str(arc.weight), 8, "bold")


def _draw_label(axes: Axes, centre: Point, text: str, size: float, weight: str = "normal") -> None:
    """Draw `text` on a white background that hides any arc behind it."""
    background = {"fc": "white", "ec": "none", "pad": 0.3}
    axes.text(
        *centre,
        text,
        ha="center",
        va="center",
        size=size,
        weight=weight,
        bbox=background,
        parse_math=False,
    )
