"""Parsing of many inputs, where one rejected input does not stop the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from praxeme.core.errors import InputError
from praxeme.core.progress import track_progress
from praxeme.grammar.settings import Objective
from praxeme.grammar.trees import Tree, escape_word

if TYPE_CHECKING:
    from praxeme.grammar.model import Grammar

Input = TypeVar("Input")
Output = TypeVar("Output")


@dataclass(frozen=True)
class BatchParse:
    """The result of parsing numbered sentences.

    Attributes:
        trees: One tree per sentence, or None if the sentence was rejected.
        partial_numbers: The numbers of the sentences that have no complete derivation.
        warnings: One message per rejected or partial sentence.
    """

    trees: list[Tree | None]
    partial_numbers: list[int] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def map_numbered(
    function: Callable[[Input], Output], inputs: Mapping[int, Input], location: str
) -> tuple[list[Output | None], list[str]]:
    """Apply `function` to each input. An `InputError` gives None and a warning.

    Args:
        function: The parser.
        inputs: The inputs, by number.
        location: The text that precedes the number in a warning, such as "a.txt, line".

    Returns:
        The outputs and the warnings.
    """
    outputs: list[Output | None] = []
    warnings = []
    for number, value in track_progress(inputs.items(), "Parsing", len(inputs)):
        try:
            outputs.append(function(value))
        except InputError as error:
            warnings.append(f"{location} {number} refused: {error}")
            outputs.append(None)
    return outputs, warnings


def parse_sentences(
    grammar: "Grammar",
    sentences: Mapping[int, Sequence[str]],
    location: str,
    objective: Objective | None = None,
    n: int = 12,
) -> BatchParse:
    """Parse tokenised sentences. See `map_numbered` and `Grammar.parse` for the arguments."""
    partial_numbers, partial_warnings = [], []

    def parse_sentence(number: int) -> Tree:
        words = sentences[number]
        if analyses := grammar.analyse(words):
            return analyses.best(objective, n)
        unknown_words = sorted({*map(escape_word, words)} - grammar.rules.word_ids.keys())
        is_cause = unknown_words and not grammar.settings.smooth
        cause = f" Unknown words: {unknown_words[:10]}" if is_cause else ""
        partial_numbers.append(number)
        partial_warnings.append(
            f"{location} {number} has no derivation, so its tree is partial.{cause}"
        )
        return grammar.parse_partial(words, objective, n)

    trees, warnings = map_numbered(parse_sentence, {key: key for key in sentences}, location)
    return BatchParse(trees, partial_numbers, warnings + partial_warnings)
