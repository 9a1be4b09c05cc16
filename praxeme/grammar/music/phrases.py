"""Data-oriented parsing of melodies into phrases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.grammar import storage
from praxeme.grammar.analyses import Analyses
from praxeme.grammar.arrays import FloatArray
from praxeme.grammar.binarize import ANNOTATION_SEPARATOR
from praxeme.grammar.model import Grammar, train
from praxeme.grammar.music.cues import PhraseCues, count_features
from praxeme.grammar.music.melody import MAX_NOTE_COUNT, Melody
from praxeme.grammar.scoring import Score, evaluate
from praxeme.grammar.settings import Objective, Settings
from praxeme.grammar.trees import PARTIAL_SUFFIX, Derivation, Tree

MAX_LABELLED_LENGTH = 16
"""Phrase symbols include the note count up to this value, so fragments capture verse forms."""

CUE_WEIGHT, CUE_BONUS = 2.0, 2.0
THRESHOLD = 1e-3
OBJECTIVE: Objective = "max-brackets"
SETTINGS = Settings(fragments="all", estimate="halving", markov=0, parents=False, tagger=False)


@dataclass(frozen=True, eq=False)
class PhraseModel:
    """A grammar of songs, phrases and notes, with optional cues that weight its chart."""

    grammar: Grammar
    cues: PhraseCues | None

    @staticmethod
    def train(melodies: Sequence[Melody], cues: bool = True, seed: int = 0) -> "PhraseModel":
        """Train on melodies with marked phrases."""
        if not melodies or not all(melody.phrases for melody in melodies):
            raise InputError("Expected at least one melody, with phrases marked in each.")
        for melody in melodies:
            _check_note_count(melody)
        grammar = replace(
            train(map(_encode_tree, melodies), SETTINGS),
            max_length=MAX_NOTE_COUNT,
            objective=OBJECTIVE,
            threshold=THRESHOLD,
        )
        return PhraseModel(grammar, PhraseCues.fit(melodies, create_rng(seed)) if cues else None)

    def phrase(self, melody: Melody, objective: Objective | None = None, n: int = 12) -> Melody:
        """Return `melody` with predicted phrases. Existing phrase marks are ignored."""
        tree = self.grammar.parse(
            _encode_notes(melody), objective, n, cues=self._compute_cues(melody)
        )
        return apply_phrases(melody, tree)

    def analyse(self, melody: Melody, threshold: float | None = None) -> Analyses | None:
        """Return the forest of segmentations. `apply_phrases` applies one of its trees."""
        return self.grammar.analyse(_encode_notes(melody), threshold, self._compute_cues(melody))

    def derive(self, melody: Melody) -> Derivation | None:
        """Return the shortest derivation of a phrased melody, or None."""
        derivation = self.grammar.derive(_encode_tree(melody))
        if not derivation:
            return None
        names = {
            word: str(note) for word, note in zip(_encode_notes(melody), melody.notes, strict=True)
        }
        fragments = (
            fragment.fold(lambda node, children: Tree(node.label, tuple(children)), names.get)
            for fragment in derivation.fragments
        )
        return replace(derivation, fragments=tuple(fragments))

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        """Write the model to `path` atomically."""
        header, arrays = storage.serialize_grammar(self.grammar)
        if self.cues:
            arrays |= storage.serialize_classifiers(
                {"gaps_": self.cues.gap_classifier, "spans_": self.cues.span_classifier}
            )
        storage.write_archive(Path(path), header | {"kind": "melodies"}, arrays, overwrite)

    @staticmethod
    def load(path: Path | str) -> "PhraseModel":
        """Read a model that `save` wrote."""
        header, arrays = storage.read_archive(Path(path))
        if header["kind"] != "melodies":
            raise InputError(
                f"{path} is not a model of melodies. Create one with `grammar music train`."
            )
        grammar = storage.deserialize_grammar(header, arrays, path)
        if "gaps_vectors" not in arrays:
            return PhraseModel(grammar, None)
        try:
            sizes = zip(("gaps_", "spans_"), count_features(), strict=True)
            return PhraseModel(
                grammar,
                PhraseCues(*(storage.deserialize_classifier(arrays, *size, 2) for size in sizes)),
            )
        except (ValueError, KeyError, IndexError):
            raise storage.create_corruption_error(path) from None

    def _compute_cues(self, melody: Melody) -> FloatArray | None:
        _check_note_count(melody)
        if not self.cues:
            return None
        return CUE_WEIGHT * self.cues.score_spans(melody) + CUE_BONUS


def apply_phrases(melody: Melody, tree: Tree) -> Melody:
    """Return `melody` with the phrases of the parse `tree`."""
    lengths = (len(child.words) if isinstance(child, Tree) else 1 for child in tree.children)
    return replace(melody, phrases=tuple(lengths))


def score_phrases(gold: Sequence[Melody], predicted: Sequence[Melody]) -> dict[str, Score]:
    """Compute three scores of predicted phrases.

    `phrases` requires both ends of a phrase to match. `brackets` is evalb's score of the tree, in
    which the song is an additional, always correct bracket. `boundaries` scores the gaps between
    phrases, excluding the start and end of each song.
    """
    pairs = list(zip(gold, predicted, strict=True))
    return {
        "phrases": Score.from_pairs((expected.spans, actual.spans) for expected, actual in pairs),
        "brackets": evaluate(
            [melody.tree for melody in gold], [melody.tree for melody in predicted]
        ),
        "boundaries": Score.from_pairs(
            (accumulate(expected.phrases[:-1]), accumulate(actual.phrases[:-1]))
            for expected, actual in pairs
        ),
    }


def _check_note_count(melody: Melody) -> None:
    if not 0 < len(melody.notes) <= MAX_NOTE_COUNT:
        raise InputError(
            f"{len(melody.notes)} notes, but the limit is 1 to {MAX_NOTE_COUNT}. Split the melody."
        )


def _encode_notes(melody: Melody) -> list[str]:
    """Encode notes as words. Lengths are relative to the median, so the unit is irrelevant."""
    lengths = sorted(note.length for note in melody.notes)
    return [f"{note.name}×{note.length / lengths[len(lengths) // 2]:.2g}" for note in melody.notes]


def _encode_tree(melody: Melody) -> Tree:
    """Encode a melody as a right-branching binary tree of phrases and notes."""
    words = _encode_notes(melody)
    following_phrases: tuple[Tree, ...] = ()
    for start, end in reversed(melody.spans):
        node = Tree(f"N{ANNOTATION_SEPARATOR}last", (words[end - 1],))
        for index in range(end - 2, start - 1, -1):
            note = Tree(f"N{ANNOTATION_SEPARATOR}first" if index == start else "N", (words[index],))
            label = "P" if index == start else "P" + PARTIAL_SUFFIX
            node = Tree(
                f"{label}{ANNOTATION_SEPARATOR}{min(end - index, MAX_LABELLED_LENGTH)}",
                (note, node),
            )
        phrase = node if end - start > 1 else Tree(f"P{ANNOTATION_SEPARATOR}1", (node,))
        following_phrases = (Tree("S" + PARTIAL_SUFFIX, (phrase, *following_phrases)),)
    return Tree("S", following_phrases)
