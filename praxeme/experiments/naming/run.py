"""Stored runs that learned words from a table."""

from functools import cached_property

from praxeme.experiments.loading import LoadedRun
from praxeme.experiments.naming.training import load_table_lexicons
from praxeme.lexicon import Lexicon


class TableRun(LoadedRun):
    """A run that learned words from a table. It has no tutor."""

    @cached_property
    def learner(self) -> Lexicon:
        """The lexicon of the table's word column."""
        [lexicon] = load_table_lexicons(self.run).values()
        return lexicon
