"""Print the accuracy tables of the grammar documentation.

python benchmarks/grammar_accuracy.py {models,seeds,sweep,induction,music} DATA_DIRECTORY
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from praxeme.grammar import Settings, evaluate, evaluate_induced, induce, read_trees, train
from praxeme.grammar.music import (
    PhraseModel,
    apply_phrases,
    read_essen,
    score_phrases,
    split_melodies,
)
from praxeme.grammar.scoring import PUNCTUATION_TAGS
from praxeme.grammar.udop import build_right_branching_tree, prepare_induction_trees

LIST_SIZES = (1, 5, 10, 11, 12, 13, 14, 15, 20, 50, 100, 1000)


def read_masc(data_directory, split_name):
    return read_trees(data_directory / "trees/masc" / f"{split_name}.mrg")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def format_score(score, baseline_score=None):
    low, high = score.interval(baseline=baseline_score)
    value = score.f1 - (baseline_score.f1 if baseline_score else 0)
    return f"{100 * value:{'+' if baseline_score else ''}.1f} ({100 * low:.1f} to {100 * high:.1f})"


def print_model_table(data_directory):
    """Compare model variants on the development sentences of up to 40 words."""
    trees, dev = (
        read_masc(data_directory, "train"),
        [tree for tree in read_masc(data_directory, "dev") if len(tree.words) <= 40],
    )
    default_grammar = train(trees)

    def score_grammar(grammar, objective=None):
        return format_score(evaluate(dev, [grammar.parse(tree.words, objective) for tree in dev]))

    print_header("Model", "F1")
    print_row("The default", score_grammar(default_grammar))
    print_row("With `max-brackets`", score_grammar(default_grammar, "max-brackets"))
    print_row("Without the guide", score_grammar(replace(default_grammar, guide=None)))
    variants = [{"estimate": "equal"}, {"estimate": "frequency"}]
    variants += [{"fragments": "recurring", "estimate": e} for e in ("equal", "frequency")]
    for variant in [*variants, {"max_depth": 2}, {"max_depth": 1}]:
        # The tagger does not depend on the fragments, so it is trained once.
        states = train(trees, Settings(tagger=False, **variant)).states
        name = ", ".join(f"`{key}={value}`" for key, value in variant.items())
        print_row(
            f"Without the guide, {name}",
            score_grammar(replace(default_grammar, states=states, guide=None)),
        )


def print_seed_table(data_directory):
    """Score the default model on the test sentences, for three seeds."""
    trees, tests = (
        read_masc(data_directory, "train"),
        [read_masc(data_directory, "test200"), read_masc(data_directory, "test")],
    )
    print_header("Seed", "test200", "All 469 test sentences")
    for seed in range(3):
        grammar = train(trees, Settings(seed=seed))
        print_row(
            seed, *(format_score(evaluate(t, [grammar.parse(s.words) for s in t])) for t in tests)
        )


def print_sweep_table(data_directory):
    """Replicate Bod's SL-DOP table, without the span guide or the musical cues."""
    sentences = read_masc(data_directory, "test200")
    grammar = train(read_masc(data_directory, "train"), Settings(guide=False))
    sentence_parses = select_for_each_size(
        sentences, lambda tree: grammar.analyse(tree.words), lambda _, tree: tree
    )
    tunes, _, test = split_melodies(read_essen())
    phrase_model = PhraseModel.train(tunes, cues=False)
    test = [melody for melody in test if len(melody.notes) <= 45][::4]
    music_parses = select_for_each_size(test, phrase_model.analyse, apply_phrases)
    columns = {}
    for kind in ("sl_dop", "ls_dop"):
        columns[kind, "language"] = {
            n: evaluate(sentences, sentence_parses[kind, n]) for n in LIST_SIZES
        }
        columns[kind, "music"] = {
            n: score_phrases(test, music_parses[kind, n])["phrases"] for n in LIST_SIZES
        }
    print(f"{len(sentences)} sentences and {len(test)} tunes")
    print_header("n", *(f"{kind[:2].upper()}-DOP, {domain}" for kind, domain in columns))
    for n in LIST_SIZES:
        print_row(n, *(format_score(column[n]) for column in columns.values()))
    print_row("12 against 1", *(format_score(column[12], column[1]) for column in columns.values()))


def select_for_each_size(items, analyse, convert_tree):
    results = {(kind, n): [] for kind in ("sl_dop", "ls_dop") for n in LIST_SIZES}
    for item in items:
        candidates = analyse(item).find_candidates(max(LIST_SIZES))
        for (kind, n), predictions in results.items():
            predictions.append(convert_tree(item, getattr(candidates, f"select_{kind}")(n)))
    return results


def print_induction_table(data_directory):
    """Score U-DOP on tag strings of 2 to 10 words, with and without the SU tag."""
    print_header("Removed", "Strings", "Right-branching", "Equal weights", "Default", "Difference")
    for name, removed in [("Punctuation", PUNCTUATION_TAGS), ("SU too", PUNCTUATION_TAGS | {"SU"})]:
        strings, test = (
            prepare_induction_trees(read_masc(data_directory, p), True, 10, removed)
            for p in ("train", "test")
        )
        induce_grammar = partial(induce, [tree.words for tree in strings])
        parsers = (
            build_right_branching_tree,
            induce_grammar(rounds=0).parse,
            induce_grammar().parse,
        )
        predictions = [
            evaluate_induced(test, [parse(tree.words) for tree in test]) for parse in parsers
        ]
        print_row(
            name,
            len(test),
            *map(format_score, predictions),
            format_score(predictions[2], predictions[0]),
        )


def print_music_table(_):
    """Score phrase segmentation on the Essen test tunes."""
    tunes, _, test = split_melodies(read_essen())
    unphrased = [replace(melody, phrases=()) for melody in test]
    print(f"{len(tunes)} tunes for training and {len(test)} for testing")
    print_header("Model", "Phrases", "Brackets", "Boundaries")

    def print_scores(name, segment_melody, melodies=unphrased):
        print_row(
            name,
            *map(
                format_score,
                score_phrases(test, [segment_melody(melody) for melody in melodies]).values(),
            ),
        )

    model = PhraseModel.train(tunes)
    print_scores("Fragments and cues", model.phrase)
    print_scores(
        "The same, without the metre",
        model.phrase,
        [replace(m, bar=0, upbeat=0) for m in unphrased],
    )
    print_scores("Cues alone", partial(segment_by_cues, model.cues))
    print_scores("Fragments alone", replace(model, cues=None).phrase)
    print_scores("A phrase ends after each rest", segment_at_rests)


def segment_by_cues(cues, melody):
    """Maximise the expected number of correct phrases, by dynamic programming."""
    span_scores = cues.score_spans(melody)
    gain, best_gains, boundaries = np.exp(span_scores) - 0.3 + 0.01 * span_scores, [0.0], [[0]]
    for end in range(1, len(span_scores)):
        start = int(np.argmax(best_gains + gain[:end, end]))
        best_gains.append(best_gains[start] + gain[start, end])
        boundaries.append([*boundaries[start], end])
    return apply_boundaries(melody, boundaries[-1])


def segment_at_rests(melody):
    ends = enumerate(melody.notes, 1)
    return apply_boundaries(
        melody,
        sorted({0, len(melody.notes), *(position for position, note in ends if not note.degree)}),
    )


def apply_boundaries(melody, boundaries):
    return replace(melody, phrases=tuple(b - a for a, b in pairwise(boundaries)))


if __name__ == "__main__":
    tables = {
        "models": print_model_table,
        "seeds": print_seed_table,
        "sweep": print_sweep_table,
        "induction": print_induction_table,
        "music": print_music_table,
    }
    tables[sys.argv[1]](Path(sys.argv[2]))
