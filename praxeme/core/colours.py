"""The palette of named object colours."""

from collections.abc import Mapping
from typing import NamedTuple

RGB = tuple[float, float, float]
"""Red, green and blue, from 0 to 1."""


class Colour(NamedTuple):
    """A named colour's RGB values. Stored models were trained on these exact values.

    Attributes:
        rgb: The value in quantifier scenes.
        tabletop_rgb: The value in the arm's world, where it differs from `rgb`.
    """

    rgb: RGB
    tabletop_rgb: RGB | None = None


PALETTE: Mapping[str, Colour] = {
    "red": Colour((0.90, 0.12, 0.12), (0.9, 0.16, 0.14)),
    "orange": Colour((1.00, 0.55, 0.05)),
    "yellow": Colour((1.00, 0.92, 0.15), (0.98, 0.84, 0.14)),
    "green": Colour((0.15, 0.72, 0.20), (0.16, 0.7, 0.25)),
    "blue": Colour((0.15, 0.35, 0.95), (0.16, 0.36, 0.92)),
    "purple": Colour((0.58, 0.18, 0.80)),
    "pink": Colour((1.00, 0.58, 0.78)),
    "white": Colour((1.00, 1.00, 1.00)),
    "black": Colour((0.13, 0.13, 0.14)),
}
