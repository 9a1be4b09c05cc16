"""Selection of training and test melodies, and evaluation of a phrase model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from praxeme.grammar.batch import map_numbered
from praxeme.grammar.music.essen import read_essen, split_melodies
from praxeme.grammar.music.melody import Melody, read_melodies
from praxeme.grammar.music.phrases import PhraseModel, score_phrases
from praxeme.grammar.scoring import Score
from praxeme.grammar.settings import Objective


def load_phrased_melodies(path: Path | None, essen_split: Literal["train", "test"]) -> list[Melody]:
    """Read the melodies in `path`, or a split of the Essen collection if it is None."""
    if path:
        return read_melodies(path, phrased=True)
    train, _, test = split_melodies(read_essen())
    return train if essen_split == "train" else test


def evaluate_phrase_model(
    model: PhraseModel, gold: Sequence[Melody], objective: Objective | None = None, n: int = 12
) -> tuple[dict[str, Score], list[str]]:
    """Return `score_phrases` and warnings. A rejected melody is scored as a single phrase."""
    outputs, warnings = map_numbered(
        lambda melody: model.phrase(melody, objective, n), dict(enumerate(gold, 1)), "Melody"
    )
    predicted = [
        output or replace(melody, phrases=(len(melody.notes),))
        for output, melody in zip(outputs, gold, strict=True)
    ]
    return score_phrases(gold, predicted), warnings
