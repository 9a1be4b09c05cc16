"""`predict`, and the output of `learn`, `evaluate` and `show` for a corpus."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from praxeme.cli.common import JsonOption, RunArgument, build_table, print_result

if TYPE_CHECKING:
    from praxeme.experiments.corpora.run import CorpusRun

KIND = "corpus"
CORPUS_HELP = "A corpus in JSON Lines, plain or compressed."
RunSeedOption = Annotated[int | None, typer.Option(min=0, show_default="the run's")]


def predict_outcomes(
    run: RunArgument,
    corpus: Annotated[Path, typer.Option(metavar="FILE", help=CORPUS_HELP)],
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Add each reading's program, alignment and probability."),
    ] = False,
    seed: RunSeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Predict the final scene or the answer for each record of a corpus."""
    from praxeme.experiments.corpora.run import load_corpus_run

    interpretations = load_corpus_run(run).predict_corpus(corpus, seed)
    result = {
        "predictions": [entry["prediction"] for entry in interpretations],
        "statuses": [entry["status"] for entry in interpretations],
    }
    lines = [line for entry in interpretations for line in _format_interpretation(entry, explain)]
    print_result(as_json, result | ({"explanations": interpretations} if explain else {}), *lines)


def print_training_summary(run: "CorpusRun", as_json: bool) -> None:
    """Print the size of a newly trained run."""
    result = run.summarize_training() | {"run": str(run.directory)}
    lines = ["Learned {words:,} words from {records:,} records, in {run}".format(**result)]
    if result["skipped"]:
        lines.append(
            "Skipped, since no program produces their outcome: {skipped:,}".format(**result)
        )
    print_result(as_json, result, *lines)


def print_evaluation(results: Mapping[str, Any], report_path: Path | None, as_json: bool) -> None:
    """Print the accuracy on a corpus, overall and by construction."""
    print_result(
        as_json,
        {**results, **({"report": str(report_path)} if report_path else {})},
        f"Accuracy: {results['accuracy']:.3f} on {results['records']:,} records\n",
        _build_accuracy_table("Construction", results["constructions"]),
        "",
        _build_accuracy_table("Status", results["statuses"]),
        *([f"\nReport: {report_path}"] if report_path else []),
    )


def print_words(words: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    """Print each word with the primitives that it expresses."""
    rows = [
        (row["word"], row["count"], ", ".join(f"{k} {v:.0%}" for k, v in row["meanings"].items()))
        for row in words
    ]
    print_result(as_json, {"words": words}, build_table(("Word", "Count", "Meanings"), rows))


def _build_accuracy_table(title: str, rows: Sequence[Mapping[str, Any]]) -> Table:
    cells = [[row[key] for key in ("name", "records", "errors", "accuracy")] for row in rows]
    return build_table((title, "Records", "Errors", "Accuracy"), cells)


def _format_interpretation(entry: Mapping[str, Any], explain: bool) -> Iterator[str]:
    yield f"{entry['text']}  [{' '.join([entry['status'], *entry['unknown_words']])}]"
    for reading in entry["readings"] if explain else ():
        yield f"  {reading['probability']:.2f}  {reading['program']}"
        yield f"        {' '.join(filter(None, map(_format_token, reading['alignment'])))}"
    yield f"  -> {json.dumps(entry['prediction'], ensure_ascii=False)}"


def _format_token(token: Mapping[str, Any]) -> str:
    link = f"<{token['link']}> " if token["link"] else ""
    tag = f"[{token['tag']}]" if token["tag"] else ""
    return f"{link}{token['token']}{tag}".strip()
