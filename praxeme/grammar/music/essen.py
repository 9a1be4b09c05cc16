"""Reader for the Essen folk songs in the ABC files that music21 installs.

The collection may not be redistributed, so it is read from the user's installation. Each line of a
tune is a phrase. music21's ABC reader discards line breaks, so this module parses the small subset
of ABC that the files use.
"""

import re
from collections.abc import Iterable
from fractions import Fraction
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from praxeme.core.errors import InputError
from praxeme.core.extras import require_extra
from praxeme.core.files import MEGABYTE, read_text
from praxeme.grammar.music.melody import Melody, Note

_LETTERS = "CDEFGAB"
_NOTE = r"(-?)([_^=]*)([A-Ga-gz])([,']*)(\d*)(-?)|\|"
_FIFTHS = "FCGDAEB"


def read_essen(directory: Path | None = None) -> list[Melody]:
    """Read every distinct well-formed tune, with its metre and phrases."""
    if directory is None:
        require_extra("music", "music21")
        # Importing music21 takes seconds, and only its files are needed.
        directory = Path(str(distribution("music21").locate_file("music21/corpus/essenFolksong")))
    if not (paths := sorted(directory.glob("*.abc"))):
        raise InputError(f"{directory}: no ABC files. Install music21 with its corpus.")
    texts = (tune for path in paths for tune in re.split(r"(?m)^X:.*", read_text(path, MEGABYTE)))
    tunes: dict[tuple[Note, ...], Melody] = {}
    for melody in filter(None, map(parse_abc, texts)):
        tunes.setdefault(melody.notes, melody)
    return list(tunes.values())


def split_melodies(melodies: Iterable[Melody]) -> tuple[list[Melody], list[Melody], list[Melody]]:
    """Split into training, development and test sets, 8:1:1, by a hash of the pitches."""
    splits: tuple[list[Melody], list[Melody], list[Melody]] = ([], [], [])
    for melody in melodies:
        digest = sha256(" ".join(note.name for note in melody.notes).encode()).digest()
        splits[max(int.from_bytes(digest) % 10 - 7, 0)].append(melody)
    return splits


def parse_abc(text: str) -> Melody | None:
    """Parse one tune, or return None if it is malformed.

    The files omit a bar line that coincides with a line break, which would leak the phrase
    boundaries. Only the first bar line is therefore read; the others follow from the metre.
    """
    fields = dict(re.findall(r"(?m)^([A-Z]): *(.*?)\s*$", text))
    lines = [line for line in text.split("\n") if line.strip() and not re.match("[A-Z]:", line)]
    key = re.fullmatch(r"([A-G])([#b]?)(m?)", fields.get("K", ""))
    if not key or not lines or any(re.sub(_NOTE, "", line).strip() for line in lines):
        return None
    metre = re.match(r"\d+/\d+", fields.get("M", ""))
    bar = float(Fraction(metre[0]) / Fraction(fields["L"])) if metre else 0
    signature, major = (
        _compute_key_signature(*key.groups()),
        _compute_key_signature(key[1], key[2], ""),
    )

    notes: list[Note] = []
    phrases, time, first_bar, is_tied = [], 0, None, False
    accidentals: dict[tuple[str, str], int] = {}
    for line in lines:
        previous_count = len(notes)
        for match in re.finditer(_NOTE, line):
            continues_tie, accidental, letter, octave_marks, digits, tie = match.groups()
            if not letter:
                # An accidental lasts until the next bar line that is written.
                accidentals.clear()
                first_bar = time if first_bar is None else first_bar
                continue
            time += (length := int(digits or 1))
            if notes and (is_tied or continues_tie):
                notes[-1] = notes[-1]._replace(length=notes[-1].length + length)
            elif letter == "z":
                notes.append(Note(0, length))
            else:
                if accidental:
                    accidentals[letter, octave_marks] = accidental.count("^") - accidental.count(
                        "_"
                    )
                name = letter.upper()
                octave = letter.islower() + octave_marks.count("'") - octave_marks.count(",")
                steps = 7 * octave + _LETTERS.index(name) - _LETTERS.index(key[1])
                shift = accidentals.get((letter, octave_marks), signature[name]) - major[name]
                notes.append(Note(steps % 7 + 1, length, steps // 7, max(-1, min(shift, 1))))
            is_tied = bool(tie)
        phrases.append(len(notes) - previous_count)
    bar = bar if first_bar is not None else 0
    return Melody(tuple(notes), bar, (first_bar or 0) % (bar or 1), tuple(filter(None, phrases)))


def _compute_key_signature(tonic: str, accidental: str, minor: str) -> dict[str, int]:
    """Return the semitone offset of each note letter in a key."""
    sharps = _FIFTHS.index(tonic) - 1 + {"": 0, "#": 7, "b": -7}[accidental] - 3 * bool(minor)
    return {letter: (sharps + 6 - index) // 7 for index, letter in enumerate(_FIFTHS)}
