"""The report of a sweep."""

from praxeme.core.files import write_bytes
from praxeme.experiments.runs import Run, update_run
from praxeme.experiments.sweeps.results import SweepResults, get_plot_path
from praxeme.report.html import encode_data_uri, render_svg, render_template
from praxeme.report.sweep_plots import MAX_PANEL_COUNT, SweepPlotLayout

_MAX_ROW_COUNT = 500


def render_report(run: Run) -> str:
    """Render the HTML of a sweep's report, and write its plots to the run as SVG files."""
    results = SweepResults.load(run)
    layout = SweepPlotLayout.from_results(results)
    metrics = list(dict.fromkeys([*results.shares, *results.metrics]))
    constant_metrics = {
        name: results.metrics[name]
        for name in metrics
        if len(results.rows) > 1 and len({row.get(name) for row in results.rows}) == 1
    }
    plots = {
        name: render_svg(layout.plot_metric(name))
        for name in metrics
        if name not in constant_metrics
    }
    with update_run(run.directory) as staging:
        for name, svg in plots.items():
            write_bytes(staging.directory / get_plot_path(name), svg)
    rows = [
        (cells, [results.format_estimate(statistics, name) for name in plots])
        for cells, statistics in list(results.conditions.items())[:_MAX_ROW_COUNT]
    ]
    unplotted_settings = [
        name
        for name in results.settings
        if name not in layout.values and len({row[name] for row in results.rows}) > 1
    ]
    swept_names = ", ".join([*results.settings, "seed"])
    return render_template(
        "sweep.html",
        run=run,
        title=run.manifest.settings.get("title") or f"A sweep over {swept_names}",
        results=results,
        seed_count=len(results.rows) // len(results.conditions),
        plots={name: encode_data_uri(svg, "image/svg+xml") for name, svg in plots.items()},
        constant_metrics=constant_metrics,
        rows=rows,
        unplotted_settings=unplotted_settings,
        panel_count=len(layout.panels),
        max_panel_count=MAX_PANEL_COUNT,
    )
