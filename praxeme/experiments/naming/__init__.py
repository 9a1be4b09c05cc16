"""Learning words from a table of naming data, and labelling the rows of a table."""

from praxeme.experiments.naming.columns import SLOT_PREFIX
from praxeme.experiments.naming.labelling import TableLabels, label_table
from praxeme.experiments.naming.training import KIND, learn_table, load_table_lexicons

__all__ = [
    "KIND",
    "SLOT_PREFIX",
    "TableLabels",
    "label_table",
    "learn_table",
    "load_table_lexicons",
]
