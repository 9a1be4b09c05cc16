"""The `grammar train` and `grammar induce` commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from praxeme.cli.common import ForceOption, JsonOption, SeedOption, drop_unset_options, print_result
from praxeme.cli.grammar.common import (
    DropOption,
    FunctionsOption,
    OutputModelOption,
    PunctuationOption,
    print_warnings,
)
from praxeme.core.errors import InputError
from praxeme.grammar.settings import (
    DEFAULT_EM_ROUNDS,
    DEFAULT_INDUCED_LENGTH,
    MAX_INDUCED_LENGTH,
    Estimate,
    FragmentSet,
    Settings,
    TreebankOptions,
)


def train_grammar(
    trees: Annotated[list[Path], typer.Argument(help="Files of bracketed trees.")],
    output_path: OutputModelOption,
    classic: Annotated[
        bool, typer.Option("--classic", help="Use Bod's unsmoothed DOP1 as the base settings.")
    ] = False,
    fragments: Annotated[FragmentSet | None, typer.Option(help="The fragment set.")] = None,
    estimate: Annotated[Estimate | None, typer.Option(help="The weight estimator.")] = None,
    max_depth: Annotated[
        int | None, typer.Option(min=1, help="Maximum fragment depth. With --classic, 1 is a PCFG.")
    ] = None,
    markov: Annotated[
        int | None, typer.Option(min=0, help="The horizontal Markov order of binarisation.")
    ] = None,
    parents: Annotated[bool | None, typer.Option(help="Use parent annotation.")] = None,
    smooth: Annotated[bool | None, typer.Option(help="Allow unknown words and tags.")] = None,
    guide: Annotated[bool | None, typer.Option(help="Score spans from their context.")] = None,
    drop: DropOption = None,
    functions: FunctionsOption = False,
    seed: SeedOption = 0,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a grammar on a treebank."""
    from praxeme.core.files import check_output_path
    from praxeme.grammar import save
    from praxeme.grammar.training import train_from_files

    check_output_path(output_path, force)
    overrides = drop_unset_options(fragments=fragments, estimate=estimate, max_depth=max_depth)
    overrides |= drop_unset_options(markov=markov, parents=parents, smooth=smooth, guide=guide)
    settings = (Settings.classic if classic else Settings)(**overrides, seed=seed)
    if guide and not settings.smooth:
        raise InputError("--guide requires the tagger, which smoothing enables. Add --smooth.")
    options = TreebankOptions(tuple(drop or ()), functions)
    grammar, tree_count = train_from_files(trees, settings, options)
    save(grammar, output_path, force)
    sizes = {"trees": tree_count, "rules": len(grammar.rules), "states": len(grammar.states.root)}
    summary = ", ".join(f"{count:,} {name}" for name, count in sizes.items())
    print_result(as_json, {"model": str(output_path), **sizes}, f"Wrote {output_path}: {summary}.")


def induce_grammar(
    file: Annotated[
        Path, typer.Argument(help="One sentence per line, or a treebank with --strings.")
    ],
    output_path: Annotated[
        Path | None,
        typer.Option("--out", metavar="MODEL", help="Write the grammar instead of the trees."),
    ] = None,
    rounds: Annotated[
        int, typer.Option(min=0, max=1000, help="EM iterations. 0 gives Bod's equal weights.")
    ] = DEFAULT_EM_ROUNDS,
    max_length: Annotated[
        int, typer.Option(min=1, max=MAX_INDUCED_LENGTH, help="Exclude longer sentences.")
    ] = DEFAULT_INDUCED_LENGTH,
    strings: Annotated[
        Literal["words", "tags"] | None,
        typer.Option(help="Read these from a treebank, without its punctuation."),
    ] = None,
    punctuation: PunctuationOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Induce trees from unannotated sentences with U-DOP."""
    from praxeme.core.files import check_output_path
    from praxeme.grammar import save
    from praxeme.grammar.batch import parse_sentences
    from praxeme.grammar.training import induce_from_file

    if output_path:
        check_output_path(output_path, force)
    grammar, sentences = induce_from_file(file, rounds, max_length, strings, punctuation or ())
    used_count = sum(len(words) <= max_length for words in sentences.values())
    counts = {"sentences": used_count, "too_long": len(sentences) - used_count}
    if output_path:
        save(grammar, output_path, force)
        message = f"Wrote {output_path}, from {used_count:,} of {len(sentences):,} sentences."
        print_result(as_json, {"model": str(output_path), **counts}, message)
    else:
        parses = parse_sentences(grammar, sentences, f"{file}, line")
        print_warnings(parses.warnings)
        texts = [tree and str(tree) for tree in parses.trees]
        print_result(as_json, {"trees": texts, **counts}, *(text or "()" for text in texts))
