"""Melodies in the number notation of the Essen collection.

A note is a degree of the scale from 1 to 7, or 0 for a rest. Each + or - before it moves it by an
octave, and # or b after it by a semitone. It lasts one unit: each _ doubles that, a dot adds half,
and ^ ties on a further length. Bar lines (|) and brackets around phrases are optional.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_lines
from praxeme.grammar.trees import Tree

MAX_NOTE_COUNT = 600

_TOKEN = re.compile(r"([-+]{0,4})([0-7])([#b]?)((?:_{0,8}\.{0,2})(?:\^_{0,8}\.{0,2})*)|\S")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "♭": "b", "♯": "#"})
_SEMITONES = (0, 0, 2, 4, 5, 7, 9, 11)


class Note(NamedTuple):
    """A scale degree, or 0 for a rest, with its length in units."""

    degree: int
    length: float = 1
    octave: int = 0
    accidental: int = 0

    def __str__(self) -> str:
        return self.name + _format_length(self.length)

    @property
    def name(self) -> str:
        """The notation of the note without its length."""
        sign = "+" * self.octave + "-" * -self.octave
        return f"{sign}{self.degree}{'#' * self.accidental}{'b' * -self.accidental}"

    @property
    def pitch(self) -> int:
        """Semitones above the tonic."""
        return 12 * self.octave + _SEMITONES[self.degree] + self.accidental


@dataclass(frozen=True, repr=False)
class Melody:
    """A sequence of notes, with optional metre and phrases.

    Attributes:
        notes: The notes, including rests.
        bar: The length of a bar in units, or 0 without a metre.
        upbeat: The time before the first bar line.
        phrases: The number of notes in each phrase.
        explicit_bars: The note indices of the bar lines in the input, which `str` reproduces.

    >>> melody = Melody.parse("(5 | 1_. 2 | 3_ 0) (3 | 2_2_ | 1__)")
    >>> melody.bar, melody.upbeat, melody.phrases
    (4.0, 1.0, (5, 4))
    >>> print(melody)
    (5 | 1_. 2 | 3_ 0) (3 | 2_ 2_ | 1__)
    """

    notes: tuple[Note, ...]
    bar: float = 0
    upbeat: float = 0
    phrases: tuple[int, ...] = ()
    explicit_bars: tuple[int, ...] = field(default=(), compare=False)

    @staticmethod
    def parse(text: str) -> "Melody":
        """Parse the number notation. With nested brackets, the innermost are the phrases."""
        notes: list[Note] = []
        bars, boundaries, depth = set(), set(), 0
        for match in _TOKEN.finditer(text.translate(_TYPOGRAPHY)):
            token = match[0]
            depth += (token == "(") - (token == ")")
            if match[2]:
                notes.append(_parse_note(*match.groups()))
            elif token == "|":
                bars.add(len(notes))
            elif token in "()" and depth >= 0:
                boundaries.add(len(notes))
            else:
                raise InputError(
                    f"column {match.start() + 1}: unexpected {token!r}. Write notes like 5_, +3b "
                    "or 0_., with | for a bar line and matched brackets around phrases."
                )
        if depth:
            raise InputError("unbalanced brackets. Add the missing ')'.")
        if not notes:
            raise InputError("no notes. Write them like 5_ 3_ 1234553_.")
        times = [0.0, *accumulate(note.length for note in notes)]
        bar_times = [times[index] for index in sorted(bars)]
        bar_lengths = Counter(b - a for a, b in pairwise(bar_times)).most_common(1)
        bar = bar_lengths[0][0] if bar_lengths else 0
        phrases = (
            tuple(b - a for a, b in pairwise(sorted(boundaries | {0, len(notes)})))
            if boundaries
            else ()
        )
        return Melody(
            tuple(notes), bar, bar_times[0] % bar if bar else 0, phrases, tuple(sorted(bars))
        )

    def __str__(self) -> str:
        tokens = [str(note) for note in self.notes]
        for start, end in self.spans:
            tokens[start] = "(" + tokens[start]
            tokens[end - 1] += ")"
        for index, time in enumerate(self.onsets[1:-1]):
            is_bar_line = self.bar and time % self.bar == self.upbeat
            if index + 1 in self.explicit_bars if self.explicit_bars else is_bar_line:
                tokens[index] += " |"
        return " ".join(tokens)

    def __repr__(self) -> str:
        return f"Melody.parse({str(self)!r})"

    @property
    def onsets(self) -> list[float]:
        """The onset time of each note, followed by the end time of the last."""
        return [0.0, *accumulate(note.length for note in self.notes)]

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The start index and exclusive end index of each phrase."""
        return list(pairwise([0, *accumulate(self.phrases)]))

    @property
    def tree(self) -> Tree:
        """The tree of the song (S), its phrases (P) and their notes (N)."""
        notes = tuple(Tree("N", (str(note),)) for note in self.notes)
        return Tree("S", tuple(Tree("P", notes[i:j]) for i, j in self.spans) or notes)


def read_melodies(path: Path | str, phrased: bool = False) -> list[Melody]:
    """Read one melody per line. With `phrased`, each must have phrase brackets."""
    melodies = []
    for number, line in read_lines(Path(path), 64 * MEGABYTE):
        if not line.strip() or re.match(r"\s*#(?!\d)", line):
            continue
        try:
            melodies.append(Melody.parse(line))
            if phrased and not melodies[-1].phrases:
                raise InputError("no phrases. Enclose each phrase in brackets.")
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not melodies:
        raise InputError(f"{path}: no melodies. Write one per line, such as 5_3_5_3_1234553_.")
    return melodies


def _parse_note(octave: str, degree: str, accidental: str, length: str) -> Note:
    units = sum(2 ** part.count("_") * (2 - 0.5 ** part.count(".")) for part in length.split("^"))
    shift = octave.count("+") - octave.count("-")
    return Note(int(degree), units, shift, (accidental == "#") - (accidental == "b"))


def _format_length(length: float) -> str:
    """Return the notation for a `length` of at least one unit.

    >>> [_format_length(length) for length in (1, 1.5, 4, 5, 7)]
    ['', '.', '__', '__^', '__..']
    """
    doublings = max(int(length).bit_length() - 1, 0)
    if (dots := {1.0: "", 1.5: ".", 1.75: ".."}.get(length / 2**doublings)) is not None:
        return "_" * doublings + dots
    if length < 2:
        return ""
    if length - 2**doublings < 1:
        doublings -= 1
    return f"{'_' * doublings}^{_format_length(length - 2**doublings)}"
