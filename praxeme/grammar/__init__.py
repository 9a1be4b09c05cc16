"""Data-oriented parsing (DOP): new input is parsed by recombining fragments of training trees.

`train` learns from trees and `induce` from unannotated strings. `music` and `problems` apply the
same parser to melodies and to derivations in physics. Names are imported lazily, because numba is
slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from praxeme.grammar.analyses import Analyses, Parse
    from praxeme.grammar.fragments import fragments_of
    from praxeme.grammar.learner import GrammarLearner
    from praxeme.grammar.model import Grammar, train
    from praxeme.grammar.penn import clean, read_trees
    from praxeme.grammar.scoring import Score, evaluate, evaluate_induced
    from praxeme.grammar.sentences import read_sentences, tokenize_sentence
    from praxeme.grammar.settings import Settings
    from praxeme.grammar.storage import load, save
    from praxeme.grammar.trees import Derivation, Tree
    from praxeme.grammar.udop import induce

_EXPORTS_BY_MODULE = {
    "analyses": ("Analyses", "Parse"),
    "scoring": ("Score", "evaluate", "evaluate_induced"),
    "fragments": ("fragments_of",),
    "learner": ("GrammarLearner",),
    "model": ("Grammar", "train"),
    "penn": ("clean", "read_trees"),
    "sentences": ("read_sentences", "tokenize_sentence"),
    "settings": ("Settings",),
    "storage": ("load", "save"),
    "trees": ("Derivation", "Tree"),
    "udop": ("induce",),
}

__all__ = [
    "Analyses",
    "Derivation",
    "Grammar",
    "GrammarLearner",
    "Parse",
    "Score",
    "Settings",
    "Tree",
    "clean",
    "evaluate",
    "evaluate_induced",
    "fragments_of",
    "induce",
    "load",
    "read_sentences",
    "read_trees",
    "save",
    "tokenize_sentence",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
