"""Grammar.

Trees are drawn from MASC's training set, and sentences from its test set. The parser is trained
on 4,000 trees. The one long sentence is a concatenation of test words. NLTK cannot parse unknown
words and takes seconds for longer sentences, so it is compared only on sentences of 4 to 8 known
words, with the same PCFG. disco-dop is not timed here: in a separate run on a machine of this type,
its Double-DOP took 71 ms per sentence. Melodies are from the Essen collection.
"""

from functools import cache
from itertools import cycle, islice
from random import Random

from benchmarks.harness import (
    COMMAND_LINE,
    PYTHON,
    Timing,
    define_case,
    measure_cpu_seconds,
    require_modules,
    run_command,
)
from praxeme.grammar import Settings, evaluate, induce, load, read_trees, train

TREE_COUNT, MELODY_COUNT = 400, 20


@cache
def load_treebank(context, name):
    trees = read_trees(context.find_data(f"trees/masc/{name}.mrg"))
    return Random(context.seed).sample(trees, len(trees))


def write_lines(context, lines, suffix=".txt"):
    file = context.create_temporary_path(suffix)
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return file


@cache
def train_model_file(context, count):
    trees, output_path = (
        write_lines(context, load_treebank(context, "train")[:count], ".mrg"),
        context.create_temporary_path(".dop"),
    )
    # Fill numba's disk cache first, so that compilation is not timed.
    train(load_treebank(context, "train")[:20]).parse(load_treebank(context, "train")[0].words)
    return output_path, run_command("grammar", "train", trees, "--out", output_path)


@cache
def load_default_grammar(context):
    return load(train_model_file(context, 10 * TREE_COUNT)[0])


@cache
def train_pcfg(context):
    return train(load_treebank(context, "train"), Settings.classic(max_depth=1))


def list_short_sentences(context, count):
    vocabulary = {word for tree in load_treebank(context, "train") for word in tree.words}
    test = (tree.words for tree in load_treebank(context, "test"))
    return list(islice(cycle(w for w in test if 4 <= len(w) <= 8 and vocabulary >= set(w)), count))


@cache
def sample_essen(context):
    require_modules("music21")
    from praxeme.grammar.music import read_essen

    return Random(context.seed).sample([m for m in read_essen() if len(m.notes) <= 100], 1000)


@cache
def train_music_model_file(context, count):
    output_path = context.create_temporary_path(".dop")
    return output_path, run_command(
        "grammar",
        "music",
        "train",
        write_lines(context, sample_essen(context)[:count]),
        "--out",
        output_path,
    )


@define_case("`train`", COMMAND_LINE, TREE_COUNT, "trees")
def time_train_command(context, count):
    return train_model_file(context, count)[1].cpu_seconds


@define_case("`parse`", COMMAND_LINE, 40, "sentences")
def time_parse_command(context, count):
    file = write_lines(
        context, (" ".join(tree.words) for tree in load_treebank(context, "test")[:count])
    )
    return run_command(
        "grammar", "parse", train_model_file(context, 10 * TREE_COUNT)[0], file
    ).cpu_seconds


@define_case("`train`", PYTHON, 100, "trees")
def time_training(context, count):
    trees = load_treebank(context, "train")[:count]
    return measure_cpu_seconds(lambda: train(trees))


@define_case("`parse`", PYTHON, 40, "sentences")
def time_parsing(context, count):
    grammar, gold, parses = (
        load_default_grammar(context),
        load_treebank(context, "test")[:count],
        [],
    )
    seconds = measure_cpu_seconds(lambda: parses.extend(grammar.parse(tree.words) for tree in gold))
    return Timing(seconds, note=f"F1 {100 * evaluate(gold, parses).f1:.1f}")


@define_case("`parse`, one sentence", PYTHON, 20, "words")
def time_long_sentence(context, count):
    grammar, words = (
        load_default_grammar(context),
        [w for tree in load_treebank(context, "test") for w in tree.words],
    )
    return Timing(measure_cpu_seconds(lambda: grammar.parse(words[:count])), 0)


@define_case("`parse`, short sentences with a plain PCFG", PYTHON, 10, "sentences")
def time_pcfg(context, count):
    grammar, sentences = train_pcfg(context), list_short_sentences(context, count)
    return measure_cpu_seconds(lambda: [grammar.parse(words) for words in sentences])


@time_pcfg.add_peer("NLTK's `ViterbiParser`", 4)
def time_nltk_parser(context, count):
    import nltk

    rules = [
        rule for tree in load_treebank(context, "train") for rule in tree.to_nltk().productions()
    ]
    nltk_parser = nltk.ViterbiParser(
        nltk.induce_pcfg(nltk.Nonterminal("ROOT"), rules), max_time=None
    )
    sentences = list_short_sentences(context, count)
    return measure_cpu_seconds(lambda: [list(nltk_parser.parse(words)) for words in sentences])


@define_case("`induce`, from up to 10 words each", PYTHON, 100, "sentences")
def time_induction(context, count):
    sentences = [tree.words for tree in load_treebank(context, "train") if len(tree.words) <= 10][
        :count
    ]
    return Timing(measure_cpu_seconds(lambda: induce(sentences)), len(sentences))


@define_case("`music train`", COMMAND_LINE, MELODY_COUNT, "melodies")
def time_music_train(context, count):
    return train_music_model_file(context, count)[1].cpu_seconds


@define_case("`music parse`", COMMAND_LINE, 5, "melodies")
def time_music_parse(context, count):
    model, file = (
        train_music_model_file(context, 10 * MELODY_COUNT)[0],
        write_lines(context, sample_essen(context)[-count:]),
    )
    return run_command("grammar", "music", "parse", model, file).cpu_seconds


@define_case("`solve`, the built-in problems", COMMAND_LINE, 0, "")
def time_solve(context, _):
    return run_command("grammar", "solve").cpu_seconds
