"""The figures of the quantifier reports. Each function returns a data URI."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from PIL import Image

from praxeme.report.html import encode_data_uri, encode_figure_uri
from praxeme.report.plots import BLUE, GREY, ORANGE, add_panel, create_chart

_MAX_COLUMN_COUNT = 5


def plot_word_curves(
    curves: Mapping[str, Any], reference_label: str = "people", model_label: str = "model"
) -> str:
    """Plot one panel per word, with the reference data as points and the model as a line."""
    words, quantities = curves["words"], curves["quantities"]
    column_count = min(_MAX_COLUMN_COUNT, len(words))
    row_count = -(-len(words) // column_count)
    figure = Figure(figsize=(2.3 * column_count, 2.0 * row_count + 0.3))
    figure.subplots_adjust(hspace=0.75, wspace=0.22)
    for index, word in enumerate(words):
        axes = add_panel(figure, row_count, column_count, index + 1)
        _format_quantity_axis(axes, curves["of"])
        reference, model = (np.array(curves[key][index], float) for key in ("people", "model"))
        axes.plot(quantities, reference, "o", ms=3, c=ORANGE, label=reference_label)
        axes.plot(quantities, model, c=BLUE, label=model_label)
        axes.set_title(word, parse_math=False)
        axes.set_ylim(-0.04, 1.04)
        if index % column_count:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel("rating" if curves["rated"] else "fraction of choices")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="upper left", bbox_to_anchor=(0.905, 0.9), frameon=False)
    return encode_figure_uri(figure)


def plot_accuracy_by_quantity(analyses: Mapping[str, Mapping[str, Any]], axis_label: str) -> str:
    """Plot accuracy at each true proportion or count. Marker area shows the number of scenes."""
    figure, axes = create_chart((6.4, 2.8))
    _format_quantity_axis(axes, axis_label)
    for split, analysis in analyses.items():
        sizes = 6 + 500 * np.array(analysis["cases"]) / sum(analysis["cases"])
        points = analysis["quantities"], analysis["accuracy_by_quantity"]
        axes.scatter(*points, sizes, alpha=0.65, linewidths=0, label=split)
    axes.set(ylabel="accuracy", ylim=(-0.05, 1.07))
    if len(analyses) > 1:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return encode_figure_uri(figure)


def plot_loss_curve(losses: Sequence[float]) -> str:
    """Plot the answer loss during training."""
    figure, axes = create_chart((4.4, 2.8), xlabel="fraction of training")
    axes.plot(np.linspace(0, 1, len(losses)), losses, c=BLUE)
    axes.set(ylabel="answer loss", ylim=(0, None))
    return encode_figure_uri(figure)


def plot_number_estimates(study: Mapping[str, Any]) -> str:
    """Plot the human median estimates of number, and the fitted power law."""
    figure, axes = create_chart((5, 3.2), xlabel="dots shown")
    axes.plot(study["numbers"], study["numbers"], ":", c=GREY, label="exact")
    axes.plot(study["numbers"], study["people"], "o", ms=3, c=ORANGE, label="people")
    axes.plot(study["numbers"], study["model"], c=BLUE, label="tutor")
    axes.set_ylabel("median estimate")
    axes.legend(frameon=False)
    return encode_figure_uri(figure)


def plot_heatmap(activations: Sequence[Sequence[float]]) -> str:
    """Render a 2D array of values in [0, 1], one pixel per value."""
    buffer, rgba = io.BytesIO(), colormaps["magma"](np.array(activations, float), bytes=True)
    Image.fromarray(rgba).save(buffer, "PNG")
    return encode_data_uri(buffer.getvalue(), "image/png")


def _format_quantity_axis(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    if label == "proportion":
        axes.set(xticks=[0, 0.5, 1], xlim=(-0.05, 1.05))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
