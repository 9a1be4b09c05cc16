"""An alluvial diagram of two languages: a column of verbs for each, joined by ribbons.

The SVG keeps labels as text, so that the viewer handles shaping and direction in every script.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from textwrap import shorten

from praxeme.agents.tutor import Tutor, load_tutor
from praxeme.core.domain import DomainSource
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES, VERB
from praxeme.core.files import check_output_path, write_text
from praxeme.experiments.languages.comparison import OptionalVerb, TutorComparison, VerbFlow
from praxeme.experiments.languages.operations import compare_languages
from praxeme.report.html import render_template

_TOP_MARGIN_PIXELS = 84
_TOTAL_RIBBON_PIXELS = 640
_MIN_ROW_PIXELS, _MIN_GAP_PIXELS = 20, 5
_ORDERING_PASS_COUNT = 4
_COLOURS = ("#1f6fb2", "#2f9e6e", "#d9782d", "#c4424d", "#8763b8", "#b89b1d", "#2aa7b8", "#8a6552")


@dataclass(frozen=True)
class _VerbLabel:
    """The display text of a verb. `form` is empty for unlabelled episodes."""

    form: str
    roman: str
    gloss: str


@dataclass(frozen=True)
class _VerbBar:
    """The vertical extent of a verb in its column, in pixels."""

    label: _VerbLabel
    top: float
    height: float


def write_comparison_report(
    first: str | Path,
    second: str | Path,
    path: Path | None = None,
    *,
    episode_count: int = 1000,
    seed: int = 0,
    workers: int = 1,
    domain: DomainSource | None = None,
    overwrite: bool = False,
) -> tuple[TutorComparison, Path]:
    """Compare two languages, and write an HTML page or an SVG diagram.

    Returns:
        The comparison, and `path`, which defaults to `FIRST-SECOND.html`.
    """
    tutors = load_tutor(first, domain=domain), load_tutor(second, domain=domain)
    path = path or Path(f"{tutors[0].code}-{tutors[1].code}.html")
    render = {".html": render_page, ".svg": render_diagram}.get(path.suffix.lower())
    if render is None:
        raise InputError(f"{path}: unsupported suffix {path.suffix!r}. Use .html or .svg.")
    check_output_path(path, overwrite)
    comparison = compare_languages(*tutors, episode_count, seed, workers)
    write_text(path, render(comparison), overwrite)
    return comparison, path


def render_diagram(comparison: TutorComparison) -> str:
    """Render the comparison as SVG."""
    return render_template("languages.svg", **_compute_layout(comparison))


def render_page(comparison: TutorComparison) -> str:
    """Render the comparison as an HTML page with the diagram and each verb's counterparts."""
    tutors = comparison.tutors
    tables = [
        [
            (
                _build_label(tutors[side], verb),
                [
                    (_build_label(tutors[1 - side], other), probability)
                    for other, probability in comparison.compute_conditional(side, verb).items()
                ],
            )
            for verb in column
        ]
        for side, column in enumerate(_order_columns(comparison))
    ]
    title = f"{tutors[0].name} and {tutors[1].name}"
    layout = _compute_layout(comparison)
    return render_template("languages.html", title=title, tables=tables, **layout)


def _compute_layout(comparison: TutorComparison) -> dict[str, object]:
    columns = _order_columns(comparison)
    height = max(_compute_min_height(comparison.compute_marginal(side)) for side in (0, 1))
    bars = [dict(_iterate_bars(comparison, side, columns[side], height)) for side in (0, 1)]
    tops = [_compute_ribbon_tops(comparison, side, bars) for side in (0, 1)]
    ribbons = [
        (flow, tops[0][flow], tops[1][flow], flow.share * _TOTAL_RIBBON_PIXELS)
        for flow in sorted(comparison.flows, key=lambda flow: -flow.share)
    ]
    return {
        "comparison": comparison,
        "columns": [list(column.values()) for column in bars],
        "ribbons": ribbons,
        "colours": dict(zip(_list_schemas(comparison), cycle(_COLOURS))),
        "height": round(_TOP_MARGIN_PIXELS + height + 10),
    }


def _list_schemas(comparison: TutorComparison) -> list[str]:
    return list(dict.fromkeys([*FEATURES["schema"].values, *(f.schema for f in comparison.flows)]))


def _order_columns(comparison: TutorComparison) -> list[list[OptionalVerb]]:
    """Order verbs by their dominant schema, then by barycentre to reduce ribbon crossings."""
    schemas = _list_schemas(comparison)
    columns = [list(comparison.compute_marginal(side)) for side in (0, 1)]
    for side in (0, 1) * _ORDERING_PASS_COUNT:
        opposite_indices = {verb: index for index, verb in enumerate(columns[1 - side])}
        sort_keys = {}
        for verb in columns[side]:
            flows = [flow for flow in comparison.flows if flow.verbs[side] == verb]
            weights = [sum(f.share for f in flows if f.schema == schema) for schema in schemas]
            dominant_index = weights.index(max(weights))
            moment = sum(
                flow.share * opposite_indices[flow.verbs[1 - side]]
                for flow in flows
                if flow.schema == schemas[dominant_index]
            )
            sort_keys[verb] = verb is None, dominant_index, moment / weights[dominant_index]
        columns[side].sort(key=sort_keys.__getitem__)
    return columns


def _compute_min_height(fractions: dict[OptionalVerb, float]) -> float:
    return sum(
        max(fraction * _TOTAL_RIBBON_PIXELS, _MIN_ROW_PIXELS) + _MIN_GAP_PIXELS
        for fraction in fractions.values()
    )


def _iterate_bars(
    comparison: TutorComparison, side: int, column: list[OptionalVerb], height: float
) -> Iterator[tuple[OptionalVerb, _VerbBar]]:
    fractions = comparison.compute_marginal(side)
    gap = _MIN_GAP_PIXELS + (height - _compute_min_height(fractions)) / len(column)
    top = _TOP_MARGIN_PIXELS + gap / 2
    for verb in column:
        bar_height = fractions[verb] * _TOTAL_RIBBON_PIXELS
        row_height = max(bar_height, _MIN_ROW_PIXELS)
        label = _build_label(comparison.tutors[side], verb)
        yield verb, _VerbBar(label, top + (row_height - bar_height) / 2, bar_height)
        top += row_height + gap


def _compute_ribbon_tops(
    comparison: TutorComparison, side: int, bars: list[dict[OptionalVerb, _VerbBar]]
) -> dict[VerbFlow, float]:
    """Return where each ribbon meets its bar, stacked in the order of the opposite ends."""
    next_tops = {verb: bar.top for verb, bar in bars[side].items()}
    tops = {}
    for flow in sorted(comparison.flows, key=lambda f: bars[1 - side][f.verbs[1 - side]].top):
        tops[flow] = next_tops[flow.verbs[side]]
        next_tops[flow.verbs[side]] += flow.share * _TOTAL_RIBBON_PIXELS
    return tops


def _build_label(tutor: Tutor, verb: OptionalVerb) -> _VerbLabel:
    if verb is None:
        return _VerbLabel("", "", "no word")
    roman = tutor.romanise({VERB: verb})
    roman = "" if roman == verb else roman
    max_gloss_length = max(12, 60 - 3 * len(verb) // 2 - len(roman))
    gloss = shorten(tutor.get_gloss(VERB, verb), max_gloss_length, placeholder="…")
    return _VerbLabel(verb, roman, gloss)
