"""Encoding of kind, property and class names, ignoring case, spacing and hyphens."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from praxeme.core.text import make_word_key, strip_invisible_characters
from praxeme.generics.model import IndexArray

# Matches only between letters, so that the names 1-12 and 11-2 remain distinct.
_WORD_SEPARATOR = re.compile(r"(?<=[^\W\d_])[ _'’‐–-]+(?=[^\W\d_])")


def make_label_key(name: str) -> str:
    """Return the key by which names are compared.

    >>> make_label_key(" Don’t  LAY eggs.") == make_label_key("dont_lay_eggs")
    True
    >>> make_label_key("sea lions") == make_label_key("Sea-lions") == make_label_key("sealions")
    True
    """
    return _WORD_SEPARATOR.sub("", make_word_key(name)).replace("’", "'")


@dataclass(frozen=True)
class LabelColumn:
    """A column of names, encoded as integers.

    Attributes:
        codes: The code of each row's name.
        names: For each code, the name's first spelling.
        codes_by_key: The code of each `make_label_key`.
    """

    codes: IndexArray
    names: tuple[str, ...]
    codes_by_key: Mapping[str, int]

    @classmethod
    def from_cells(cls, cells: Sequence[str]) -> "LabelColumn":
        """Assign codes in order of first appearance."""
        codes_by_key: dict[str, int] = {}
        names: list[str] = []
        codes_by_spelling = {}
        for cell in dict.fromkeys(cells):
            codes_by_spelling[cell] = codes_by_key.setdefault(
                make_label_key(cell), len(codes_by_key)
            )
            if len(codes_by_key) > len(names):
                names.append(" ".join(strip_invisible_characters(cell).split()))
        codes = np.fromiter(map(codes_by_spelling.__getitem__, cells), np.intp, len(cells))
        return cls(codes, tuple(names), codes_by_key)

    def map_codes(self, other: "LabelColumn") -> IndexArray:
        """Return each row's code in `other`, or -1 where `other` lacks the name."""
        return np.array([other.codes_by_key.get(name, -1) for name in self.codes_by_key])[
            self.codes
        ]

    def get_names(self, rows: IndexArray) -> tuple[str, ...]:
        """Return the names in `rows`."""
        return tuple(map(self.names.__getitem__, self.codes[rows].tolist()))
