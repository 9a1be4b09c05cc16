"""Phrase segmentation of melodies with the data-oriented parser."""

from praxeme.grammar.music.essen import read_essen, split_melodies
from praxeme.grammar.music.melody import Melody, Note, read_melodies
from praxeme.grammar.music.phrases import PhraseModel, apply_phrases, score_phrases

__all__ = [
    "Melody",
    "Note",
    "PhraseModel",
    "apply_phrases",
    "read_essen",
    "read_melodies",
    "score_phrases",
    "split_melodies",
]
