"""The colours and axes style that all charts share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from praxeme.report.html import render_svg

BLUE, ORANGE, GREY = "#1f6fb2", "#d9782d", "#7d8a97"
COLOURS = (BLUE, "#3a9668", ORANGE, "#8a5fb0", "#b8474f", GREY)


class NotebookFigure(Figure):
    """A figure that a notebook displays even if `matplotlib.pyplot` was never imported."""

    def _repr_svg_(self) -> str:
        return render_svg(self).decode()


def create_chart(size: tuple[float, float], **options: Any) -> tuple[Figure, Axes]:
    """Create a figure of `size` inches with one panel. `options` go to `add_panel`."""
    figure = NotebookFigure(size)
    return figure, add_panel(figure, **options)


def add_panel(figure: Figure, *position: int, **options: Any) -> Axes:
    """Add axes without top and right spines. The arguments are those of `Figure.add_subplot`."""
    axes: Axes = figure.add_subplot(*position, **options)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
