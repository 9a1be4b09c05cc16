"""Options and output helpers shared by the `grammar` commands."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from praxeme.cli.common import build_table, drop_unset_options
from praxeme.grammar.settings import Objective

if TYPE_CHECKING:
    from praxeme.grammar import Grammar, Score

ModelArgument = Annotated[Path, typer.Argument(help="A model file.")]
OutputModelOption = Annotated[
    Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")
]
ObjectiveOption = Annotated[
    Objective | None, typer.Option("--objective", help="The criterion that selects the best tree.")
]
CandidateCountOption = Annotated[
    int, typer.Option("-n", min=1, max=10_000, help="The list size of SL-DOP and LS-DOP.")
]
DrawingPathOption = Annotated[
    Path | None,
    typer.Option("--draw", metavar="FILE", help="Draw the trees in an .html or .svg file."),
]
DropOption = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="Remove the nodes with this label. May be repeated."),
]
FunctionsOption = Annotated[
    bool, typer.Option("--functions", help="Keep function tags and indices, as in NP-SBJ-1.")
]
PunctuationOption = Annotated[
    list[str] | None,
    typer.Option(metavar="TAG", help="A punctuation tag besides evalb's five. May be repeated."),
]
ThresholdOption = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Prune edges with a lower PCFG posterior. 0 disables pruning."),
]


def print_warnings(warnings: Iterable[str]) -> None:
    """Print each warning to standard error."""
    for warning in warnings:
        print(warning, file=sys.stderr)


def format_scores(scores: "Mapping[str, Score]", seed: int) -> tuple[dict[str, Any], Table]:
    """Format scores as JSON data and as a table of percentages."""
    summaries: dict[str, Any] = {name: score.to_dict(seed) for name, score in scores.items()}
    rows = []
    for name, score in scores.items():
        values = (score.precision, score.recall, score.f1, *summaries[name]["f1_interval"])
        precision, recall, f1, low, high = (f"{100 * value:.1f}" for value in values)
        label = name.replace("_", "-").capitalize()
        rows.append((label, precision, recall, f1, f"{low} to {high}", f"{100 * score.exact:.1f}"))
    return summaries, build_table(("", "Precision", "Recall", "F1", "95% interval", "Exact"), rows)


def load_grammar(path: Path, threshold: float | None) -> "Grammar":
    """Load a grammar, and override its pruning threshold unless `threshold` is None."""
    from praxeme.grammar import load

    return replace(load(path), **drop_unset_options(threshold=threshold))
