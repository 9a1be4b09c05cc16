"""A conversation with a sentence learner, guarded against requests for an outdated table."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from praxeme.core.actions import TargetedAction
from praxeme.core.episode import Episode
from praxeme.core.tabletop import Tabletop
from praxeme.execution.runner import get_thread_world
from praxeme.execution.tabletop import execute_targeted_actions
from praxeme.experiments.lessons.recording import Animation, AnimationRecorder, RecordedAction
from praxeme.experiments.lessons.session import StaleStateError
from praxeme.experiments.sentences.conversation import Conversation, Turn
from praxeme.experiments.sentences.run import SentenceRun


@dataclass(frozen=True)
class TableState:
    """The current arrangement of objects.

    Attributes:
        token: Identifies this arrangement. A sentence must supply it.
        animation: A single frame that shows the table.
        examples: Sentences that the learner can execute or answer at this table.
    """

    token: str
    table: Tabletop
    animation: Animation
    examples: Sequence[str]


@dataclass(frozen=True)
class ExecutedSentence:
    """The result of one sentence.

    Attributes:
        action: The last episode, with the animation of the whole turn. None if the arm was idle.
        glosses: The learned meaning of each word of the vocabulary.
        state: The table afterwards.
    """

    turn: Turn
    action: RecordedAction | None
    glosses: Mapping[str, str]
    state: TableState


class TableSession:
    """Wraps a `Conversation`, and versions its table. Not thread-safe.

    Attributes:
        state: The current table.
    """

    def __init__(self, run: SentenceRun, seed: int) -> None:
        self.run, self._conversation = run, Conversation(run, seed)
        self._glosses = {entry["word"]: entry["meaning"] for entry in run.list_words()}
        self.state = self._build_state()

    def reset_table(self) -> TableState:
        """Replace the table with a random one."""
        self._conversation.reset_table()
        self.state = self._build_state()
        return self.state

    def execute_sentence(self, token: str | None, text: str) -> ExecutedSentence:
        """Pass `text` to the learner, at the table that `token` identifies.

        Raises:
            StaleStateError: `token` is not that of the current table.
        """
        if token != self.state.token:
            raise StaleStateError(
                "The table was changed in another tab or by a restart, so nothing was done. "
                "The current table is shown."
            )
        turn, action = self._conversation.hear(text), None
        if turn.outcome:
            self.state = self._build_state()
        if turn.outcome and turn.outcome.episodes:
            animation, episodes = _record_table(turn.table, turn.reply.actions)
            thing = turn.table[turn.outcome.figure_indices[-1]]
            action = RecordedAction(thing, episodes[-1], animation)
        return ExecutedSentence(turn, action, self._glosses, self.state)

    def _build_state(self) -> TableState:
        table = self._conversation.table
        animation, _ = _record_table(table, ())
        examples = self._conversation.suggest_sentences()
        return TableState(secrets.token_hex(8), table, animation, examples)


def _record_table(
    table: Tabletop, actions: Sequence[TargetedAction]
) -> tuple[Animation, Sequence[Episode]]:
    recorder = AnimationRecorder(get_thread_world())
    outcome = execute_targeted_actions(get_thread_world(), table, actions, recorder.record_step)
    return recorder.build_animation(), outcome.episodes


def record_empty_table() -> Animation:
    """Return a single frame of the arm at rest, with no objects."""
    return _record_table((), ())[0]
