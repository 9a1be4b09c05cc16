"""Data-oriented parsing behind the learner protocol."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from praxeme.core.errors import InputError
from praxeme.grammar import storage
from praxeme.grammar.model import Grammar, train
from praxeme.grammar.settings import Settings
from praxeme.grammar.trees import Tree


class GrammarLearner:
    """Trains, applies and stores a `Grammar`, which is itself immutable.

    >>> corpus = ["(S (NP she) (VP (V saw) (NP it)))", "(S (NP he) (VP (V left)))"]
    >>> learner = GrammarLearner(Settings.classic()).fit(map(Tree.parse, corpus))
    >>> print(*learner.predict(["she left"]))
    (S (NP she) (VP (V left)))
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._grammar: Grammar | None = None

    def __repr__(self) -> str:
        return f"<GrammarLearner: {self._grammar or 'untrained'}>"

    @property
    def grammar(self) -> Grammar:
        """The trained grammar."""
        if self._grammar is None:
            raise InputError("The GrammarLearner is untrained. Call fit or load first.")
        return self._grammar

    def fit(self, trees: Iterable[Tree]) -> Self:
        """Discard any earlier grammar, and train one on `trees`."""
        self._grammar = train(trees, self.settings)
        return self

    def predict(self, sentences: Iterable[Sequence[str]]) -> list[Tree]:
        """Parse each of `sentences`, which is a string or a sequence of tokens."""
        if isinstance(sentences, str):
            raise InputError(f"Expected sentences to be a list; got the string {sentences!r}.")
        return [self.grammar.parse(words) for words in sentences]

    def save(self, path: str | Path) -> None:
        """Write the grammar to `path`, replacing any file there."""
        storage.save(self.grammar, path, overwrite=True)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Load the grammar that `save`, `grammar train` or `grammar induce` wrote."""
        grammar = storage.load(path)
        learner = cls(grammar.settings)
        learner._grammar = grammar
        return learner
