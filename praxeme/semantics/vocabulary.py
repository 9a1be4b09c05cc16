"""Tokens and their context features. Only the identity of letters matters, never their code points.

Indices are assigned in order of first occurrence, so a cipher of the letters changes nothing.
"""

import unicodedata
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from praxeme.core.text import normalize_text
from praxeme.semantics.layout import IntArray

# Tokens contain no spaces, so these cannot collide with one.
START_TOKEN, END_TOKEN = "< s>", "</ s>"
UNKNOWN_WORD, START_WORD, END_WORD = range(3)
MIN_CORRECTED_LENGTH = 4
# Feature values, relative to 1 for a word's identity. Smaller values learn more slowly.
_CONTEXT_VALUE, _FAR_CONTEXT_VALUE, _TRIGRAM_VALUE, _SENTENCE_VALUE = 0.5, 0.3, 0.6, 0.7


def _classify_character(character: str) -> str:
    if character.isspace():
        return "space"
    if character.isdigit():
        return "digit"
    is_letter = unicodedata.category(character)[0] in "LM"
    return "letter" if is_letter and unicodedata.east_asian_width(character) != "W" else "symbol"


def tokenize_text(text: str) -> list[str]:
    """Split `text` into runs of letters, runs of digits, and single other characters.

    Wide characters belong to scripts written without spaces, so each is a token. Final
    punctuation is dropped.

    >>> tokenize_text("Red-blue 2nd 赤い.")
    ['red', '-', 'blue', '2', 'nd', '赤', 'い']
    """
    tokens: list[str] = []
    for category, characters in groupby(normalize_text(text), _classify_character):
        if category == "symbol":
            tokens.extend(characters)
        elif category != "space":
            tokens.append("".join(characters))
    while len(tokens) > 1 and unicodedata.category(tokens[-1][0]) == "Po":
        tokens.pop()
    return tokens


def _list_deletions(word: str) -> list[str]:
    return [word, *(word[:index] + word[index + 1 :] for index in range(len(word)))]


class SentenceFeatures(NamedTuple):
    """A sparse matrix of features by token, including the start and end markers.

    Attributes:
        words: (token,) word indices.
        rows: (feature,) the distinct weight rows.
        values: (token, feature) feature values.
    """

    words: IntArray
    rows: IntArray
    values: NDArray[np.float32]


class Vocabulary:
    """Counts words, and maps feature names to rows of the weight matrix."""

    def __init__(self) -> None:
        self.word_counts: Counter[str] = Counter()
        self.word_indices = {"": UNKNOWN_WORD, START_TOKEN: START_WORD, END_TOKEN: END_WORD}
        self.rows: dict[str, int] = {}
        self._neighbours: dict[str, list[str]] = {}

    def add_words(self, tokens: list[str]) -> None:
        for token in tokens:
            if token not in self.word_counts and len(token) >= MIN_CORRECTED_LENGTH - 1:
                for key in _list_deletions(token):
                    self._neighbours.setdefault(key, []).append(token)
            self.word_counts[token] += 1
            self.word_indices.setdefault(token, len(self.word_indices))

    def correct_spelling(self, token: str) -> str:
        """Return `token` if it is known, or else the most frequent word about one edit away."""
        if token in self.word_counts or len(token) < MIN_CORRECTED_LENGTH or token.isdigit():
            return token
        neighbours = [
            word for key in _list_deletions(token) for word in self._neighbours.get(key, ())
        ]
        return max(neighbours, key=self.word_counts.__getitem__, default=token)

    def get_word_indices(self, tokens: list[str]) -> IntArray:
        """Return the indices of `tokens`, between those of the start and end markers."""
        indices = (self.word_indices.get(token, UNKNOWN_WORD) for token in tokens)
        return np.array([START_WORD, *indices, END_WORD], np.int64)

    def extract_features(
        self, tokens: list[str], speaker: str | None, *, is_training: bool
    ) -> SentenceFeatures:
        """Return the features of `tokens`. New features get rows only if `is_training`."""
        corrected = [self.correct_spelling(token) for token in tokens]
        words = [START_TOKEN, *corrected, END_TOKEN]
        columns: dict[int, int] = {}
        entries = []
        for index in range(len(words)):
            for name, value in _list_token_features(words, index, speaker):
                row = (
                    self.rows.setdefault(name, len(self.rows))
                    if is_training
                    else self.rows.get(name)
                )
                if row is not None:
                    entries.append((index, columns.setdefault(row, len(columns)), value))
        values = np.zeros((len(words), len(columns)), np.float32)
        for index, column, value in entries:
            values[index, column] = value
        return SentenceFeatures(
            self.get_word_indices(corrected), np.array(list(columns), np.int64), values
        )


def _list_word_features(word: str) -> list[tuple[str, float]]:
    """Return the context-free features of `word`: its identity and its character trigrams."""
    marked = f" {word} "
    trigrams = [marked[start : start + 3] for start in range(len(word))]
    features = [(f"word {word}", 1.0)]
    if len(word) > 2 and " " not in word:
        features += [
            (f"trigram {gram}", _TRIGRAM_VALUE / len(trigrams) ** 0.5) for gram in trigrams
        ]
    return features


def _list_token_features(
    words: list[str], index: int, speaker: str | None
) -> list[tuple[str, float]]:
    """Return the (name, value) features of token `index`.

    The start marker carries the clause type, so its features describe the whole sentence.
    """
    word = words[index]
    if index == 0:
        features = [(f"word {word}", 1.0), (f"first {words[1]}", _CONTEXT_VALUE)]
        features += [(f"sentence {other}", _SENTENCE_VALUE) for other in words[1:-1]]
        personal = list(features)
    else:
        padded = [START_TOKEN, *words, END_TOKEN, END_TOKEN]
        far_left, left, _, right, far_right = padded[index - 1 : index + 4]
        features = [
            ("bias", _CONTEXT_VALUE),
            *_list_word_features(word),
            (f"left {left}", _CONTEXT_VALUE),
            (f"right {right}", _CONTEXT_VALUE),
            (f"far_left {far_left}", _FAR_CONTEXT_VALUE),
            (f"far_right {far_right}", _FAR_CONTEXT_VALUE),
            (f"left_pair {left} {word}", _CONTEXT_VALUE),
            (f"right_pair {word} {right}", _CONTEXT_VALUE),
        ]
        personal = [
            (f"word {word}", 1.0),
            ("bias", _CONTEXT_VALUE),
            (f"left_pair {left} {word}", _CONTEXT_VALUE),
        ]
    if speaker is not None:
        features += [(f"speaker {speaker!r} {name}", value) for name, value in personal]
    return features
