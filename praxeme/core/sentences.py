"""The input of an embodied sentence learner."""

import unicodedata
from dataclasses import dataclass

from praxeme.core.episode import Episode
from praxeme.core.tabletop import RGBDImage
from praxeme.core.text import make_word_key, normalize_unicode
from praxeme.core.things import Position2D


@dataclass(frozen=True)
class Lesson:
    """The tutor's utterances on one occasion, and their context.

    Attributes:
        turns: An utterance, followed by its answer if it is a question. Empty if nothing was said.
        image: The table before any action. None for a question about kinds.
        pointed: The positions that the tutor pointed at.
        handled: The position of each of the arm's actions.
        episodes: The episode of each of those actions.
        is_after_action: Whether the utterance followed the actions.
        is_exploration: Whether the arm was exploring a single object, without safety constraints.
    """

    turns: tuple[str, ...] = ()
    image: RGBDImage | None = None
    pointed: frozenset[Position2D] = frozenset()
    handled: tuple[Position2D, ...] = ()
    episodes: tuple[Episode, ...] = ()
    is_after_action: bool = False
    is_exploration: bool = False

    @property
    def words(self) -> tuple[str, ...]:
        """The words of the first turn."""
        return split_words(self.turns[0]) if self.turns else ()


def split_words(text: str) -> tuple[str, ...]:
    """Split `text` into words, without capitalisation or punctuation. Mixed case is contrastive.

    >>> split_words("¿Cuántos  taLLu hay?")
    ('cuántos', 'taLLu', 'hay')
    """
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in normalize_unicode(text))
    return tuple(make_word_key(t) if len(t) > 1 else t.lower() for t in "".join(kept).split())
