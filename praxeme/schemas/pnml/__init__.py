"""PNML, the ISO/IEC 15909-2 exchange format for Petri nets.

The reader in SNAKES is not used: it executes code from the file and misreads other tools' arcs.
"""

from praxeme.schemas.pnml.reader import read_pnml
from praxeme.schemas.pnml.writer import serialize_pnml

__all__ = ["read_pnml", "serialize_pnml"]
