"""Typed meaning programs, their executor, and the parser that learns them from outcomes."""

from praxeme.semantics.effects import Effect
from praxeme.semantics.interpretation import (
    AlignedProgram,
    Interpretation,
    Reading,
    Status,
    TokenAlignment,
)
from praxeme.semantics.learner import SentenceLearner
from praxeme.semantics.outcomes import execute_program
from praxeme.semantics.programs import Clause, Phrase, Program
from praxeme.semantics.records import is_correct, read_corpus
from praxeme.semantics.settings import SentenceSettings, Stage
from praxeme.semantics.vocabulary import tokenize_text

__all__ = [
    "AlignedProgram",
    "Clause",
    "Effect",
    "Interpretation",
    "Phrase",
    "Program",
    "Reading",
    "SentenceLearner",
    "SentenceSettings",
    "Stage",
    "Status",
    "TokenAlignment",
    "execute_program",
    "is_correct",
    "read_corpus",
    "tokenize_text",
]
