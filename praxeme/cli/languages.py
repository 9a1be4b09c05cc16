"""The `languages` commands: list, create, check and compare languages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import RenderableType

from praxeme.cli.common import (
    ForceOption,
    JsonOption,
    SeedOption,
    WorkersOption,
    build_table,
    print_result,
)
from praxeme.core.errors import InputError

if TYPE_CHECKING:
    from praxeme.agents.tutor import Tutor
    from praxeme.experiments.languages.operations import LanguageCheck
    from praxeme.experiments.languages.survey import TutorSurvey

app = typer.Typer(help="List, create, check and compare the tutor's languages.")

DEFAULT_EPISODE_COUNT, MAX_EPISODE_COUNT = 1000, 1_000_000
_MAX_LISTED_OVERLAPS = 40
_MIN_LISTED_PROBABILITY = 0.05

LanguageArgument = Annotated[str, typer.Argument(help="A language's code, or a language file.")]
DomainOption = Annotated[
    str | None, typer.Option(help="A domain's name or file; overrides the language's.")
]


@app.command("list")
def show_languages(as_json: JsonOption = False) -> None:
    """List the built-in languages and those of plug-ins."""
    from praxeme.experiments.languages.operations import list_languages

    result = list_languages()
    rows = (
        (
            summary["code"],
            summary["name"] + ("" if summary["built_in"] else " (plug-in)"),
            summary["verbs"],
            summary["senses"],
            " ".join(summary["slots"]),
            " ".join(summary["sections"]),
        )
        for summary in result["languages"]
    )
    print_result(
        as_json,
        result,
        build_table(("Code", "Name", "Verbs", "Senses", "Slots", "Sections"), rows),
        "The built-in languages are model-written and not checked by native speakers.",
        *(f"Cannot load {entry['code']}: {entry['error']}" for entry in result["broken"]),
    )


@app.command("new")
def write_starter(
    code: Annotated[str, typer.Argument(help="A short name for the language, such as 'fi'.")],
    name: Annotated[str, typer.Option(help="The display name.")] = "",
    output_path: Annotated[
        Path | None, typer.Option("--out", help="The file to write; else CODE.toml.")
    ] = None,
    domain: Annotated[str | None, typer.Option(help="A domain's name or file.")] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a commented language file to fill in."""
    from praxeme.experiments.languages.operations import create_language_file

    path = output_path or Path(f"{code}.toml")
    create_language_file(code, path, name, domain, overwrite=force)
    hint = f"Wrote {path}. Add your words, then run: praxeme languages check {path}"
    print_result(as_json, {"code": code, "path": str(path)}, hint)


@app.command("check")
def check_language_file(
    language: LanguageArgument,
    episodes: Annotated[
        int,
        typer.Option(min=0, max=MAX_EPISODE_COUNT, help="Episodes to label; 0 only validates."),
    ] = DEFAULT_EPISODE_COUNT,
    domain: DomainOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    as_json: JsonOption = False,
) -> None:
    """Find misspellings, senses that can never match, overlaps and unnamed actions."""
    from praxeme.experiments.languages.operations import check_language

    check = check_language(language, episodes, seed, workers, domain)
    print_result(as_json, check.to_dict(), *_format_check(check))
    if check.unsatisfiable_senses:
        errors = (
            f"{language}: a sense of {sense.form!r} can never match, as no action has "
            f"{_format_condition(sense.conflict, ' together with ')}. Change its `when`."
            for sense in check.unsatisfiable_senses
        )
        raise InputError("\n  ".join(errors))


@app.command("compare")
def show_comparison(
    first: LanguageArgument,
    second: LanguageArgument,
    output_path: Annotated[
        Path | None,
        typer.Option("--out", help="An .html page or .svg diagram; else FIRST-SECOND.html."),
    ] = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=MAX_EPISODE_COUNT, help="Episodes for both to label.")
    ] = DEFAULT_EPISODE_COUNT,
    domain: DomainOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = 1,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw how two languages partition the same episodes."""
    from praxeme.report.languages import write_comparison_report

    comparison, path = write_comparison_report(
        first,
        second,
        output_path,
        episode_count=episodes,
        seed=seed,
        workers=workers,
        domain=domain,
        overwrite=force,
    )
    source, target = comparison.tutors
    result = {
        "languages": [source.code, target.code],
        "episodes": episodes,
        "predictability": [comparison.compute_predictability(side) for side in (0, 1)],
        "flows": [asdict(flow) for flow in comparison.flows],
        "path": str(path),
    }
    rows = (
        (
            _format_verb(source, verb),
            f"{fraction:.1%}",
            _format_distribution(target, comparison.compute_conditional(0, verb)),
        )
        for verb, fraction in sorted(comparison.compute_marginal(0).items(), key=lambda v: -v[1])
    )
    table = build_table((source.name, "Episodes", target.name), rows)
    print_result(as_json, result, table, f"Wrote {path}.")


def _format_check(check: "LanguageCheck") -> Iterator[RenderableType]:
    summary = check.summary
    parts = [f"{summary['verbs']} verbs", f"{summary['senses']} senses", *summary["sections"]]
    yield f"{summary['name']} ({summary['code']}): {', '.join(parts)}."
    if check.survey:
        yield from _format_survey(check.survey, [s.when for s in check.unsatisfiable_senses])
    yield from (f"Warning: {warning}" for warning in check.warnings)
    if not check.unsatisfiable_senses:
        yield "No errors."


def _format_survey(
    survey: "TutorSurvey", unsatisfiable_conditions: Sequence[object]
) -> Iterator[RenderableType]:
    yield f"Of {survey.episodes:,} actions, {survey.unnamed:.1%} are left unnamed."
    if survey.gaps:
        gaps = ((g.schema, f"{g.share:.0%}", _format_condition(g.common)) for g in survey.gaps)
        yield build_table(("Schema", "Unnamed", "Common features"), gaps)
    yield "Words that overlap:" if survey.overlaps else "No words overlap."
    if survey.overlaps:
        overlaps = (
            (*overlap.forms, overlap.episodes, *(f"{fraction:.0%}" for fraction in overlap.shares))
            for overlap in survey.overlaps[:_MAX_LISTED_OVERLAPS]
        )
        yield build_table(("First", "Second", "Actions", "Of first", "Of second"), overlaps)
    if len(survey.overlaps) > _MAX_LISTED_OVERLAPS:
        yield f"--json lists {len(survey.overlaps) - _MAX_LISTED_OVERLAPS} more."
    for usage in survey.uses:
        if not usage.achieved and usage.when not in unsatisfiable_conditions:
            matches = f"only failed actions ({usage.matched})" if usage.matched else "no action"
            condition = f" ({_format_condition(usage.when)})" if usage.when else ""
            yield f"Warning: {usage.form!r}{condition} matched {matches}. Try more --episodes."
    for form in survey.unsaid:
        yield f"Warning: {form!r} was true of some episodes, but occurred in no label."


def _format_condition(when: Mapping[str, Sequence[str]], separator: str = ", ") -> str:
    return separator.join(f"{name} = {' or '.join(values)}" for name, values in when.items())


def _format_verb(tutor: "Tutor", verb: str | None) -> str:
    if verb is None:
        return "(no word)"
    roman = tutor.romanise({"verb": verb})
    return verb if roman == verb else f"{verb} ({roman})"


def _format_distribution(tutor: "Tutor", distribution: Mapping[str | None, float]) -> str:
    return "\n".join(
        f"{probability:4.0%} {_format_verb(tutor, verb)}"
        for verb, probability in distribution.items()
        if probability >= _MIN_LISTED_PROBABILITY
    )
