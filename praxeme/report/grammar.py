"""Output of tree drawings as an HTML page or an SVG file."""

from collections.abc import Sequence
from pathlib import Path

from praxeme.core.errors import InputError
from praxeme.core.files import check_output_path, write_text
from praxeme.grammar.drawing import render_tree_svg
from praxeme.grammar.trees import Derivation, Tree


def check_drawing_path(path: Path, tree_count: int, overwrite: bool) -> None:
    """Raise an `InputError` if `write_drawings` could not write `tree_count` trees to `path`."""
    check_output_path(path, overwrite)
    if path.suffix.lower() not in (".html", ".htm", ".svg"):
        raise InputError(f"{path}: expected the suffix .html or .svg; got {path.suffix!r}.")
    if path.suffix.lower() == ".svg" and tree_count != 1:
        raise InputError(f"{path} can hold one tree, not {tree_count}. Use an .html file.")


def write_drawings(
    path: Path, title: str, items: Sequence[tuple[str, Tree | Derivation]], overwrite: bool = False
) -> None:
    """Write (caption, tree) pairs as an HTML page, or a single tree as an SVG file."""
    from praxeme.report.html import encode_data_uri, render_template

    check_drawing_path(path, len(items), overwrite)
    if path.suffix.lower() == ".svg":
        write_text(path, render_tree_svg(items[0][1]), overwrite)
        return
    figures = [
        (caption, encode_data_uri(render_tree_svg(item).encode(), "image/svg+xml"))
        for caption, item in items
    ]
    write_text(path, render_template("grammar.html", title=title, figures=figures), overwrite)
