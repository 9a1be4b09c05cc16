"""Flattening nested mappings."""

from collections.abc import Iterator, Mapping
from typing import Any


def flatten_mapping(mapping: Mapping[str, Any], separator: str = ".") -> Iterator[tuple[str, Any]]:
    """Yield each leaf value of `mapping`, keyed by the keys on its path joined by `separator`.

    >>> dict(flatten_mapping({"r2": 0.9, "splits": {"new": 0.8}}))
    {'r2': 0.9, 'splits.new': 0.8}
    """
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            for path, leaf in flatten_mapping(value, separator):
                yield f"{key}{separator}{path}", leaf
        else:
            yield str(key), value
