"""The charts of a verb learner's results."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, PercentFormatter

from praxeme.core.errors import InputError
from praxeme.report.plots import BLUE, GREY, ORANGE, create_chart

CurvePoints = Sequence[Mapping[str, Any]]


def plot_learning_curve(points: CurvePoints) -> Figure:
    """Plot the result of `measure_learning_curve`: scores against the number of examples."""
    if not (isinstance(points, Sequence) and all(isinstance(p, Mapping) for p in points)):
        raise InputError(f"Expected the result of measure_learning_curve; got {points!r}.")
    figure, axes = _create_percentage_chart("Training examples", "Held-out episodes")
    lines = (("recognition", BLUE, "o-"), ("exact", ORANGE, "o-"), ("exact_ceiling", GREY, "--"))
    for name, colour, style in lines:
        xs, ys = [point["examples"] for point in points], [point[name] for point in points]
        axes.plot(xs, ys, style, color=colour, label=name.replace("_", " "), markersize=4)
    axes.set(xlim=(0, None), ylim=(0, 1.02))
    axes.legend(frameon=False, loc="lower right")
    return figure


def plot_sense_curve(points: CurvePoints) -> Figure:
    """Plot the labelling error rate against the number of senses, for both algorithms."""
    figure, axes = _create_percentage_chart("Verb senses", "Verbs that the tutor rejects")
    ordered = sorted(points, key=lambda point: point["senses"])
    for algorithm, colour in (("default", BLUE), ("plain", ORANGE)):
        for chosen, style, size, label in ((False, "o-", 4, algorithm), (True, "*", 15, None)):
            series = [p for p in ordered if (p["algorithm"], p["chosen"]) == (algorithm, chosen)]
            xs, ys = [point["senses"] for point in series], [point["errors"] for point in series]
            axes.plot(xs, ys, style, color=colour, markersize=size, label=label)
    axes.set(xscale="log", ylim=(0, None))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.legend(frameon=False)
    return figure


def _create_percentage_chart(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure, axes = create_chart((5.6, 3.4), xlabel=x_label, ylabel=y_label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#e8ecf0")
    return figure, axes
