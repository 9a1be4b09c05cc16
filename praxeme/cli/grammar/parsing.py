"""The `grammar parse` and `grammar evaluate` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from zipfile import is_zipfile

import typer

from praxeme.cli.common import ForceOption, JsonOption, SeedOption, print_result
from praxeme.cli.grammar.common import (
    CandidateCountOption,
    DrawingPathOption,
    DropOption,
    FunctionsOption,
    ModelArgument,
    ObjectiveOption,
    PunctuationOption,
    ThresholdOption,
    format_scores,
    load_grammar,
    print_warnings,
)
from praxeme.grammar.settings import TreebankOptions

if TYPE_CHECKING:
    from praxeme.grammar import Grammar


def parse_file(
    model: ModelArgument,
    file: Annotated[Path, typer.Argument(help="One sentence per line, raw or tokenised.")],
    objective: ObjectiveOption = None,
    n: CandidateCountOption = 12,
    threshold: ThresholdOption = None,
    k_best: Annotated[
        int, typer.Option(min=0, max=10_000, help="Also list this many most probable trees.")
    ] = 0,
    fragments: Annotated[
        bool, typer.Option("--fragments", help="Also print each tree's shortest derivation.")
    ] = False,
    drawing_path: DrawingPathOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Parse each sentence. A sentence over the length limit gets () and a warning."""
    from praxeme.grammar import read_sentences
    from praxeme.grammar.batch import parse_sentences
    from praxeme.report.grammar import check_drawing_path, write_drawings

    grammar = load_grammar(model, threshold)
    sentences = read_sentences(file, grammar.rules.word_ids)
    if drawing_path:
        check_drawing_path(drawing_path, len(sentences), force)
    parses = parse_sentences(grammar, sentences, f"{file}, line", objective, n)
    print_warnings(parses.warnings)
    result: dict[str, Any] = {
        "trees": [tree and str(tree) for tree in parses.trees],
        "lines": list(sentences),
        "partial": parses.partial_numbers,
    }
    blocks = [[text or "()"] for text in result["trees"]]
    derivations = [
        grammar.derive(tree) if tree and (fragments or drawing_path) else None
        for tree in parses.trees
    ]
    if fragments:
        result["fragments"] = [d and list(map(str, d.fragments)) for d in derivations]
        for block, derivation in zip(blocks, derivations, strict=True):
            block += [f"  = {derivation}"] if derivation else []
    if k_best:
        result["k_best"] = [_list_k_best(grammar, words, k_best) for words in sentences.values()]
        for block, entries in zip(blocks, result["k_best"], strict=True):
            block += [f"  {entry['log_probability']:.3f}  {entry['tree']}" for entry in entries]
    if drawing_path:
        captions = (f"{number}. {' '.join(words)}" for number, words in sentences.items())
        rows = zip(captions, parses.trees, derivations, strict=True)
        items = [(caption, derivation or tree) for caption, tree, derivation in rows if tree]
        write_drawings(drawing_path, file.name, items, force)
    print_result(as_json, result, *(line for block in blocks for line in block))


def evaluate_treebank(
    source: Annotated[Path, typer.Argument(metavar="MODEL", help="A model, or a file of parses.")],
    gold: Annotated[Path, typer.Argument(help="A file of gold trees.")],
    objective: ObjectiveOption = None,
    n: CandidateCountOption = 12,
    threshold: ThresholdOption = None,
    max_length: Annotated[
        int | None, typer.Option(min=1, help="Score only sentences up to this length.")
    ] = None,
    punctuation: PunctuationOption = None,
    drop: DropOption = None,
    functions: FunctionsOption = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Score brackets as evalb does, or an induced model against right-branching trees."""
    from praxeme.grammar.evaluation import evaluate_grammar, evaluate_parse_file

    options = TreebankOptions(tuple(drop or ()), functions, punctuation=tuple(punctuation or ()))
    if is_zipfile(source):
        grammar = load_grammar(source, threshold)
        evaluation = evaluate_grammar(grammar, gold, options, max_length, objective, n)
    else:
        evaluation = evaluate_parse_file(source, gold, options, max_length)
    parses = evaluation.parses
    print_warnings(parses.warnings)
    result: dict[str, Any] = {
        "sentences": len(parses.trees),
        "unparsed": parses.trees.count(None),
        "partial": len(parses.partial_numbers),
        "punctuation": sorted(evaluation.punctuation_tags),
    }
    heading = "Sentences: {sentences}, of which unparsed: {unparsed}, partial: {partial}."
    lines = [heading.format(**result), f"Ignored as punctuation: {' '.join(result['punctuation'])}"]
    if evaluation.tagging_accuracy is not None:
        result["tagging"] = evaluation.tagging_accuracy
        lines.append(f"Tagging accuracy: {100 * evaluation.tagging_accuracy:.1f}")
    summaries, table = format_scores(evaluation.scores, seed)
    print_result(as_json, result | summaries, *lines, table)


def _list_k_best(grammar: "Grammar", words: Sequence[str], k: int) -> list[dict[str, Any]]:
    analyses = grammar.analyse(words) if len(words) <= grammar.max_length else None
    return [
        {"tree": str(parse.tree), "log_probability": parse.log_probability, "length": parse.length}
        for parse in (analyses.likeliest(k) if analyses else ())
    ]
