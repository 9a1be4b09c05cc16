"""SVG rendering of trees and derivations. Each fragment of a derivation has its own colour.

`trees` imports this module for notebook display, so the inputs are typed as protocols.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any, Protocol, runtime_checkable

FRAGMENT_COLOURS = (
    *("#1f6fb2", "#d9782d", "#2e9460", "#b5407f"),
    *("#7657c2", "#96801a", "#1795a8", "#c9413a"),
)
_TEXT_COLOUR, _LINE_COLOUR = "#1d2733", "#8995a1"
# In pixels.
_CHARACTER_WIDTH, _SIBLING_GAP, _LEVEL_HEIGHT, _ROW_WIDTH = 8.2, 12, 42, 900


class DrawableTree(Protocol):
    """The part of `Tree` that rendering uses."""

    def fold(self, combine: Callable[[Any, list[Any]], Any], word: Callable[[str], Any]) -> Any: ...


@runtime_checkable
class DrawableDerivation(Protocol):
    """The part of `Derivation` that rendering uses."""

    @property
    def fragments(self) -> Sequence[DrawableTree]: ...


@dataclass(eq=False)
class _Box:
    """A label or a word. `measure_subtree` sets the size of its subtree."""

    text: str
    children: list["_Box"] = field(default_factory=list)
    colour: str = ""
    is_word: bool = False
    is_site: bool = False
    is_partial: bool = False
    width: float = 0
    height: int = 0

    @cached_property
    def caption(self) -> str:
        """The text without control characters, and with an arrow on a substitution site."""
        text = "".join(char for char in self.text if unicodedata.category(char) != "Cc")
        return text + "↓" * self.is_site

    def measure_subtree(self) -> "_Box":
        """Splice out partial nodes, compute all sizes bottom-up, and return this box."""
        boxes = [self]
        for box in boxes:
            boxes.extend(box.children)
        for box in reversed(boxes):
            box.children = [
                descendant
                for child in box.children
                for descendant in (
                    child.children if child.is_partial and child.children else [child]
                )
            ]
            columns = sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in box.caption)
            children_width = sum(child.width for child in box.children)
            box.width = max(columns * _CHARACTER_WIDTH + _SIBLING_GAP, children_width)
            box.height = _LEVEL_HEIGHT + max((child.height for child in box.children), default=0)
        return self


def render_tree_svg(item: DrawableTree | DrawableDerivation) -> str:
    """Render a tree, or a derivation's tree above its fragments, as an SVG document."""
    if isinstance(item, DrawableDerivation):
        rows = _lay_out_derivation(item.fragments)
    else:
        rows = [[_build_boxes(item)[0].measure_subtree()]]
    elements: list[str] = []
    width, top = 0.0, 20
    for row in rows:
        left = 0.0
        for box in row:
            elements.extend(_draw_boxes(box, left, top))
            left += box.width
        width, top = max(width, left), top + max(box.height for box in row)
    size = f'width="{width:.0f}" height="{top - 30}" viewBox="0 0 {width:.0f} {top - 30}"'
    style = 'font-family="sans-serif" font-size="14" text-anchor="middle" stroke-width="1.6"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(elements)}</svg>'


def _lay_out_derivation(fragments: Sequence[DrawableTree]) -> list[list[_Box]]:
    """Return a row with the derived tree, followed by rows of fragments."""
    colours = [FRAGMENT_COLOURS[index % len(FRAGMENT_COLOURS)] for index in range(len(fragments))]
    root = _Box("")
    open_sites = [root]
    for fragment, colour in zip(fragments, colours, strict=True):
        box, sites = _build_boxes(fragment, colour)
        site = open_sites.pop()
        site.text, site.children, site.is_site = box.text, box.children, box.is_site
        open_sites.extend(reversed(sites))
    rows: list[list[_Box]] = [[root.measure_subtree()], []]
    for index, (fragment, colour) in enumerate(zip(fragments, colours, strict=True)):
        box = _build_boxes(fragment, colour)[0].measure_subtree()
        row_width = sum(other.width for other in rows[-1]) + box.width
        if rows[-1] and row_width > max(_ROW_WIDTH, root.width):
            rows.append([])
        rows[-1] += [_Box(" ∘ " if index else " = ").measure_subtree(), box]
    return rows


def _build_boxes(tree: DrawableTree, colour: str = "") -> tuple[_Box, list[_Box]]:
    """Return the root box of `tree`, and the boxes of its substitution sites from left to right."""
    sites = []

    def build_box(node: Any, children: list[_Box]) -> _Box:
        box = _Box(node.label, children, colour, is_site=not children, is_partial=node.is_partial)
        if box.is_site:
            sites.append(box)
        return box

    return tree.fold(build_box, lambda word: _Box(word, [], colour, is_word=True)), sites


def _draw_boxes(root: _Box, left: float, top: int) -> Iterator[str]:
    positions = [(root, left, top)]
    for box, left, y in positions:
        left += (box.width - sum(child.width for child in box.children)) / 2
        for child in box.children:
            positions.append((child, left, y + _LEVEL_HEIGHT))
            left += child.width
    # A parent is centred between its outer children, so children are positioned first.
    centres: dict[_Box, float] = {}
    for box, left, y in reversed(positions):
        child_xs = [centres[child] for child in box.children]
        is_centred = child_xs and len(box.caption) < 8
        x = centres[box] = (child_xs[0] + child_xs[-1]) / 2 if is_centred else left + box.width / 2
        for child, child_x in zip(box.children, child_xs, strict=True):
            line = f'x1="{x:.1f}" y1="{y + 6}" x2="{child_x:.1f}" y2="{y + _LEVEL_HEIGHT - 15}"'
            yield f'<line {line} stroke="{child.colour or _LINE_COLOUR}"/>'
        word_style = f'font-style="italic" fill="{box.colour or _TEXT_COLOUR}"'
        style = word_style if box.is_word else f'fill="{_TEXT_COLOUR}"'
        yield f'<text x="{x:.1f}" y="{y}" {style}>{escape(box.caption)}</text>'
