"""The protocol that every learner implements, regardless of its task."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

from praxeme.core.errors import InputError


@runtime_checkable
class LearnerProtocol(Protocol):
    """A learner takes its settings in the constructor and its data in `fit`.

    It receives only situations and their utterances, never a tutor. Each task adds its own
    queries: see `praxeme.experiments.verbs.learners.VerbLearner`.
    """

    def fit(self, *data: Any, **options: Any) -> Self:
        """Discard earlier training, learn from `data`, and return the learner."""

    def save(self, path: Path, /) -> None:
        """Store the learned state at `path`."""

    @classmethod
    def load(cls, path: Path, /) -> Self:
        """Restore a learner that `save` stored."""


def check_members(learner: object, members: Iterable[str], name: str) -> None:
    """Raise an `InputError` that lists the `members` which `learner` lacks, if there are any."""
    if missing := [member for member in members if not hasattr(learner, member)]:
        raise InputError(f"The learner {name} lacks {', '.join(missing)}. Add them.")
