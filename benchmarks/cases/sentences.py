"""Whole sentences.

One agent is trained on the full English course, which takes too long to repeat at ten times the
size. A command is perceived, parsed, planned, simulated and then described. We know of no other
system that does this.
"""

from functools import cache, partial

from benchmarks.harness import (
    COMMAND_LINE,
    PYTHON,
    define_case,
    measure_cpu_seconds,
    require_modules,
    run_command,
)
from praxeme.experiments.sentences.conversation import Conversation
from praxeme.experiments.sentences.run import load_sentence_run


@cache
def train_agent(bench):
    require_modules("torch", "safetensors")
    directory = bench.create_temporary_path()
    return directory, run_command("learn", "--sentences", "--seed", bench.seed, "--out", directory)


def create_conversation(bench):
    return Conversation(load_sentence_run(train_agent(bench)[0]), bench.seed)


@cache
def generate_script(bench, count):
    """Return a command and a question for each of a conversation's first `count` tables."""
    conversation, script = create_conversation(bench), []
    for _ in range(count):
        conversation.reset_table()
        script.append(conversation.suggest_sentences(2))
    return script


def measure_turns(bench, count, sentence_index):
    conversation, seconds = create_conversation(bench), 0.0
    for sentences in generate_script(bench, count):
        conversation.reset_table()
        seconds += measure_cpu_seconds(partial(conversation.hear, sentences[sentence_index]))
    return seconds


@define_case("`learn --sentences`", COMMAND_LINE, 0, "")
def measure_learn(bench, _):
    return train_agent(bench)[1].cpu_seconds


@define_case("`evaluate`", COMMAND_LINE, 2, "items a test")
def measure_evaluate(bench, count):
    return run_command("evaluate", train_agent(bench)[0], "--episodes", count).cpu_seconds


@define_case("`talk`, each at a new table", COMMAND_LINE, 4, "commands")
def measure_talk(bench, count):
    text = "".join(f"/new\n{sentences[0]}\n" for sentences in generate_script(bench, count))
    return run_command("talk", train_agent(bench)[0], "--seed", bench.seed, text=text).cpu_seconds


@define_case("`Conversation.hear`", PYTHON, 4, "commands")
def measure_commands(bench, count):
    return measure_turns(bench, count, 0)


@define_case("`Conversation.hear`", PYTHON, 4, "questions")
def measure_questions(bench, count):
    return measure_turns(bench, count, -1)
