"""A sweep's charts: one setting on the x-axis, one as colour, and the others as panels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import ScaledTranslation

from praxeme.experiments.sweeps.plan import format_cells
from praxeme.experiments.sweeps.results import ResultRow, SweepResults
from praxeme.report.plots import COLOURS, add_panel

MAX_PANEL_COUNT = 12
_MAX_COLUMN_COUNT = 4
_MAX_TICK_COUNT = 12
_MARKERS = "osD^vP"

DataPoint = tuple[Mapping[str, Any], Mapping[str, ResultRow]]
"""A condition's settings, and the statistics of each of its metrics."""


@dataclass(frozen=True)
class SweepPlotLayout:
    """The assignment of a sweep's settings to the x-axis, colours and panels.

    Attributes:
        x_setting: The setting on the x-axis. A numeric one is preferred.
        colour_setting: The setting that is encoded as colour.
        values: The distinct values of each plotted setting.
        panels: The conditions in each panel, by title.
        fraction_metrics: The metrics that are shown as percentages.
    """

    x_setting: str | None
    colour_setting: str | None
    values: Mapping[str | None, Sequence[Any]]
    panels: Mapping[str, Sequence[DataPoint]]
    fraction_metrics: Sequence[str]

    @classmethod
    def from_results(cls, results: SweepResults) -> "SweepPlotLayout":
        """Choose the layout for `results`."""
        points = [
            (dict(zip(results.settings, cells, strict=True)), statistics)
            for cells, statistics in results.conditions.items()
        ]
        names = _find_independent_settings(results.settings, [cells for cells, _ in points])
        values = {
            name: list(dict.fromkeys(cells.get(name or "") for cells, _ in points))
            for name in (None, *names)
        }
        x_setting = max(names, key=lambda n: (_is_numeric(values[n]), len(values[n])), default=None)
        candidates = [n for n in names if n != x_setting and len(values[n]) <= len(COLOURS)]
        colour_setting = max(candidates, key=lambda name: len(values[name]), default=None)
        panel_settings = [name for name in names if name not in (x_setting, colour_setting)]
        panels = defaultdict(list)
        for cells, statistics in points:
            title = format_cells({name: cells[name] for name in panel_settings})
            panels[title].append((cells, statistics))
        return cls(x_setting, colour_setting, values, panels, results.shares)

    def plot_metric(self, metric: str) -> Figure:
        """Plot the mean and confidence interval of `metric` in each condition."""
        panels = list(self.panels.items())[:MAX_PANEL_COUNT]
        column_count = min(len(panels), _MAX_COLUMN_COUNT)
        row_count = ceil(len(panels) / _MAX_COLUMN_COUNT)
        figure = Figure((2.4 + 2.7 * column_count, 0.9 + 2.3 * row_count))
        figure.subplots_adjust(wspace=0.08, hspace=0.3)
        # Labels come from the user, so `$` must not start mathtext.
        with rc_context({"text.parse_math": False}):
            for index, (title, points) in enumerate(panels):
                first_axes = figure.axes[0] if index else None
                axes = add_panel(figure, row_count, column_count, index + 1, sharey=first_axes)
                axes.set_title(title.replace(", ", "\n"), fontsize=10)
                self._draw_panel(axes, points, metric)
                is_left, is_bottom = index % column_count == 0, index + column_count >= len(panels)
                axes.set(xlabel=self.x_setting if is_bottom else "", ylabel=metric * is_left)
                axes.tick_params(labelleft=is_left, labelbottom=is_bottom)
            if self.colour_setting:
                figure.axes[column_count - 1].legend(
                    figure.axes[0].containers,
                    [str(value) for value in self.values[self.colour_setting]],
                    title=self.colour_setting,
                    frameon=False,
                    loc="upper left",
                    bbox_to_anchor=(1, 1),
                )
        return figure

    def _draw_panel(self, axes: Axes, points: Sequence[DataPoint], metric: str) -> None:
        ticks, series_values = self.values[self.x_setting], self.values[self.colour_setting]
        is_numeric = _is_numeric(ticks)
        positions = {tick: tick if is_numeric else index for index, tick in enumerate(ticks)}
        for index, series_value in enumerate(series_values):
            series = {
                positions[cells.get(self.x_setting or "")]: statistics[metric]
                for cells, statistics in points
                if metric in statistics and cells.get(self.colour_setting or "") == series_value
            }
            xs = sorted(series)
            means = [series[x]["mean"] for x in xs]
            errors = [[_get_error_length(series[x], end) for x in xs] for end in ("low", "high")]
            style = _MARKERS[index] + "-" * is_numeric
            bars = axes.errorbar(xs, means, errors, fmt=style, color=COLOURS[index], ms=4, lw=1.2)
            # Each series is offset horizontally so that error bars do not overlap.
            offset_inches = 0.06 * (index - (len(series_values) - 1) / 2)
            offset = ScaledTranslation(offset_inches, 0, axes.figure.dpi_scale_trans)
            for artist in bars.get_children():
                artist.set_transform(axes.transData + offset)
        if is_numeric and min(ticks) > 0 and max(ticks) >= 8 * min(ticks):
            axes.set_xscale("log")
            axes.minorticks_off()
        if not is_numeric:
            axes.set_xlim(-0.6, len(ticks) - 0.4)
        if not is_numeric or len(ticks) <= _MAX_TICK_COUNT:
            labels = ["" if tick is None else str(tick) for tick in ticks]
            rotation: dict[str, Any] = {"rotation": 45, "ha": "right"}
            axes.set_xticks(
                list(positions.values()), labels, **(rotation if len("".join(labels)) > 30 else {})
            )
        if metric in self.fraction_metrics:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color="#e8ecf0")


def _find_independent_settings(
    settings: Sequence[str], conditions: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Find the `settings` that vary and are not determined by those before them."""
    independent: list[str] = []
    combination_count = 1
    for name in settings:
        count = len({tuple(cells[n] for n in (*independent, name)) for cells in conditions})
        if count > combination_count:
            independent, combination_count = [*independent, name], count
    return independent


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _get_error_length(statistics: ResultRow, end: str) -> float:
    return 0.0 if statistics[end] is None else float(abs(statistics[end] - statistics["mean"]))
