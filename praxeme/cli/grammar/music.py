"""The `grammar music` commands."""

from pathlib import Path
from typing import Annotated

import typer

from praxeme.cli.common import ForceOption, JsonOption, SeedOption, print_result
from praxeme.cli.grammar.common import (
    CandidateCountOption,
    DrawingPathOption,
    ModelArgument,
    ObjectiveOption,
    OutputModelOption,
    format_scores,
    print_warnings,
)

app = typer.Typer(help="Segment melodies into phrases.")

PhrasedMelodiesArgument = Annotated[
    Path | None,
    typer.Argument(help="Melodies with bracketed phrases. By default, a split of the Essen songs."),
]


@app.command("train")
def train_model(
    output_path: OutputModelOption,
    file: PhrasedMelodiesArgument = None,
    cues: Annotated[bool, typer.Option(help="Also use rhythm, metre and repetition.")] = True,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model of phrase structure."""
    from praxeme.core.files import check_output_path
    from praxeme.grammar.music import PhraseModel
    from praxeme.grammar.music.evaluation import load_phrased_melodies

    check_output_path(output_path, force)
    melodies = load_phrased_melodies(file, "train")
    PhraseModel.train(melodies, cues, seed).save(output_path, force)
    result = {"model": str(output_path), "melodies": len(melodies)}
    print_result(as_json, result, f"Wrote {output_path}, from {len(melodies):,} melodies.")


@app.command("parse")
def parse_melodies(
    model: ModelArgument,
    file: Annotated[Path, typer.Argument(help="One melody per line, such as 5_3_5_3_1234553_.")],
    objective: ObjectiveOption = None,
    n: CandidateCountOption = 12,
    drawing_path: DrawingPathOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Bracket each melody's phrases. A melody over the length limit gets () and a warning."""
    from praxeme.grammar.batch import map_numbered
    from praxeme.grammar.music import PhraseModel, read_melodies
    from praxeme.report.grammar import check_drawing_path, write_drawings

    phrase_model, melodies = PhraseModel.load(model), dict(enumerate(read_melodies(file), 1))
    if drawing_path:
        check_drawing_path(drawing_path, len(melodies), force)
    phrased_melodies, warnings = map_numbered(
        lambda melody: phrase_model.phrase(melody, objective, n), melodies, f"{file}, melody"
    )
    print_warnings(warnings)
    if drawing_path:
        items = [(str(m), phrase_model.derive(m) or m.tree) for m in phrased_melodies if m]
        write_drawings(drawing_path, file.name, items, force)
    texts = [melody and str(melody) for melody in phrased_melodies]
    result = {
        "melodies": texts,
        "trees": [melody and str(melody.tree) for melody in phrased_melodies],
    }
    print_result(as_json, result, *(text or "()" for text in texts))


@app.command("evaluate")
def evaluate_model(
    model: ModelArgument,
    file: PhrasedMelodiesArgument = None,
    objective: ObjectiveOption = None,
    n: CandidateCountOption = 12,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Score exact phrases, evalb brackets and phrase boundaries."""
    from praxeme.grammar.music import PhraseModel
    from praxeme.grammar.music.evaluation import evaluate_phrase_model, load_phrased_melodies

    phrase_model, gold = PhraseModel.load(model), load_phrased_melodies(file, "test")
    scores, warnings = evaluate_phrase_model(phrase_model, gold, objective, n)
    print_warnings(warnings)
    summaries, table = format_scores(scores, seed)
    print_result(as_json, {"melodies": len(gold), **summaries}, f"{len(gold)} melodies", table)
