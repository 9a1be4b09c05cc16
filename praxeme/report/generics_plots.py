"""Plots for generics reports. Each function returns a data URI."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.special import betaincinv

from praxeme.generics import model
from praxeme.generics.model import FloatArray
from praxeme.generics.priors import Prior
from praxeme.generics.scales import convert_from_frequency
from praxeme.report.html import encode_figure_uri
from praxeme.report.plots import BLUE, COLOURS, GREY, ORANGE, create_chart

Rows = Sequence[Mapping[str, Any]]

_COLOUR_MAP = LinearSegmentedColormap.from_list("shades", ["#12304f", BLUE, "#f0a04b"])
_TICKS = {"decade": 0.1, "year": 1, "month": 12, "day": 365}
_MAX_POINT_COUNT = 2000
_UNIT_LIMITS = (-0.03, 1.03)


def plot_predictions(
    items: Rows, predictions: Sequence[float], label_outliers: bool = False
) -> str:
    """Plot observed agreement against predictions."""
    figure, axes = _create_unit_chart("Prediction", "Fraction of people who agree")
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    _draw_points(axes, items, predictions)
    if label_outliers:
        pairs = sorted(zip(items, predictions, strict=True), key=_compute_absolute_error)
        for item, x in pairs[-2:]:
            _annotate_point(
                axes, f"{item['kind']} {item['property']}".strip(), x, item["agreement"]
            )
    return encode_figure_uri(figure)


def plot_referents(items: Rows, measure: str) -> str:
    """Plot observed agreement against raw prevalence or frequency."""
    figure, axes = _create_unit_chart("", "Fraction of people who agree")
    _draw_points(axes, items, [item["position"] for item in items])
    _label_scale(axes, measure)
    return encode_figure_uri(figure)


def plot_frequency_predictions(past: Rows, predicted: Rows) -> str:
    """Plot predicted against past frequency: the follow-up study's manipulation check."""
    figure, axes = _create_unit_chart(
        "Past frequency (times a year)", "Predicted frequency (times a year)"
    )
    past_frequencies = {(item["kind"], item["property"]): item["referent"] for item in past}
    for kind, colour in zip(sorted({item["kind"] for item in past}), COLOURS, strict=False):
        rows = [item for item in predicted if item["kind"] == kind]
        x = [past_frequencies[kind, item["property"]] for item in rows]
        axes.loglog(
            x, [item["referent"] for item in rows], "o", color=colour, alpha=0.7, label=kind
        )
    axes.plot([0.01, 100], [0.01, 100], ":", color=GREY, linewidth=1)
    axes.autoscale()
    axes.legend(frameon=False, fontsize=8)
    return encode_figure_uri(figure)


def plot_conditions(items: Rows, measure: str) -> str:
    """Plot agreement per condition with its 95% interval, and the model's prediction."""
    figure, axes = _create_unit_chart("", "Fraction of people who agree", (5.2, 3.3))
    names = sorted({item["property"] for item in items})
    levels = sorted({item["referent"] for item in items})
    for index, (name, colour) in enumerate(zip(names, COLOURS, strict=False)):
        rows = [item for item in items if item["property"] == name]
        offset = 0.8 * ((index + 0.5) / len(names) - 0.5)
        x = [levels.index(item["referent"]) + offset for item in rows]
        agreement, participant_counts = np.array(
            [[item["agreement"], item["people"]] for item in rows]
        ).T
        bounds = betaincinv(
            agreement * participant_counts + 1,
            (1 - agreement) * participant_counts + 1,
            [[0.025], [0.975]],
        )
        axes.bar(
            x, agreement, 0.75 / len(names), color=colour, alpha=0.75, label=_escape_label(name)
        )
        axes.vlines(x, *bounds, color="black", linewidth=1)
        axes.plot(x, [item["prediction"] for item in rows], "D", color="white", mec="black", ms=5)
    label_format = "{:.0%}" if measure == "prevalence" else "{:.3g} a year"
    axes.set_xticks(range(len(levels)), [label_format.format(level) for level in levels])
    axes.set(xlim=(-0.5, len(levels) - 0.5), ylim=(0, 1.03))
    axes.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return encode_figure_uri(figure)


def plot_fitted_prior(prior: Mapping[str, Any], items: Rows, measure: str) -> str:
    """Plot a property's ratings, the listener's prior and posterior, and the referents."""
    mass = Prior.of(prior["share"], prior["a"], prior["b"]).mass()
    figure, axes = _plot_beliefs(mass, measure, [item["position"] for item in items[:12]])
    bars = np.array(prior["ratings"]) * len(prior["ratings"]) / sum(prior["ratings"])
    axes.stairs(bars, np.linspace(0, 1, len(bars) + 1), fill=True, color="#dde3e9", zorder=0)
    return encode_figure_uri(figure)


def plot_learned_prior(prior: FloatArray, prevalence: float) -> str:
    """Plot the learner's prior over kinds, a listener's posterior, and one kind's prevalence."""
    return encode_figure_uri(_plot_beliefs(prior, "prevalence", [prevalence])[0])


def plot_verdicts(rows: Rows) -> str:
    """Plot the learner's endorsement of each generic against its estimated prevalence."""
    figure, axes = _create_unit_chart("Prevalence", "Endorsement", (4.8, 3.6))
    colours = [{"yes": BLUE, "no": ORANGE, "unsure": GREY}[row["answer"]] for row in rows]
    x, y = ([row[name] for row in rows] for name in ("expected", "endorsement"))
    axes.scatter(x, y, color=colours, alpha=0.8, linewidths=0)
    for row in rows:
        if row["answer"] == "yes" and row["expected"] < 0.6:
            _annotate_point(axes, row["sentence"], row["expected"], row["endorsement"])
    return encode_figure_uri(figure)


def _create_unit_chart(
    x_label: str, y_label: str, size: tuple[float, float] = (3.3, 3.3)
) -> tuple[Figure, Axes]:
    return create_chart(size, xlabel=x_label, ylabel=y_label, xlim=_UNIT_LIMITS, ylim=_UNIT_LIMITS)


def _draw_points(axes: Axes, items: Rows, x: Sequence[float]) -> None:
    """Draw the items, coloured by kind if there are 2 or 3 kinds, and otherwise by referent."""
    step = len(items) // _MAX_POINT_COUNT + 1
    sampled_items, kinds = items[::step], sorted({item["kind"] for item in items})
    points = np.array([x[::step], [item["agreement"] for item in sampled_items]])
    if not 1 < len(kinds) <= 3:
        colour_values = [item["position"] for item in sampled_items]
        axes.scatter(
            points[0], points[1], c=colour_values, cmap=_COLOUR_MAP, alpha=0.85, linewidths=0
        )
        return
    for kind, colour in zip(kinds, COLOURS, strict=False):
        kind_points = points[:, [item["kind"] == kind for item in sampled_items]]
        axes.scatter(*kind_points, color=colour, alpha=0.8, linewidths=0, label=_escape_label(kind))
    axes.legend(frameon=False, fontsize=8, handletextpad=0)


def _plot_beliefs(
    prior: FloatArray, measure: str, referents: Sequence[float]
) -> tuple[Figure, Axes]:
    figure, axes = _create_unit_chart("", "", (3.0, 1.6))
    prior_density, posterior_density = (
        prior * model.BIN_COUNT,
        model.listener(prior) * model.BIN_COUNT,
    )
    axes.plot(model.get_bin_midpoints(), prior_density, "--", color=BLUE)
    axes.plot(model.get_bin_midpoints(), posterior_density, color=ORANGE)
    # Exclude the end bins from the y limit, since their spikes would flatten the curves.
    y_limit = 1.15 * max(prior_density[5:-2].max(), posterior_density[5:-2].max(), 1.5)
    axes.plot(referents, [0] * len(referents), "^", color="black", ms=6, clip_on=False, zorder=5)
    axes.set(ylim=(0, y_limit), yticks=[])
    axes.spines["left"].set_visible(False)
    _label_scale(axes, measure)
    return figure, axes


def _label_scale(axes: Axes, measure: str) -> None:
    if measure == "prevalence":
        axes.set_xlabel("Prevalence")
        return
    axes.set_xticks(convert_from_frequency(list(_TICKS.values())), list(_TICKS), fontsize=8)
    axes.set_xlabel("Once a")


def _annotate_point(axes: Axes, text: str, x: float, y: float) -> None:
    side, shift = ("left", 5) if x < 0.5 else ("right", -5)
    style: dict[str, Any] = {"fontsize": 8, "ha": side, "va": "center"}
    label = axes.annotate(
        _escape_label(text), (x, y), (shift, 0), textcoords="offset points", **style
    )
    label.set_in_layout(False)


def _escape_label(text: str) -> str:
    """Truncate `text`, and escape dollar signs, which would start Matplotlib's mathtext."""
    return text[:40].replace("$", r"\$").lstrip("_")


def _compute_absolute_error(pair: tuple[Mapping[str, Any], float]) -> float:
    return abs(float(pair[0]["agreement"]) - pair[1])
