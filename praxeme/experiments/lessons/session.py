"""The question-and-answer loop of one lesson.

The next action is selected and simulated in the background while the current one is displayed.
An answer therefore waits only for the disk, and selection uses every answer except the latest.
"""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from threading import Lock

from praxeme.agents.learner import Learner
from praxeme.core.errors import InputError
from praxeme.core.features import VERB
from praxeme.experiments.lessons.history import Answers, LessonEdit, LessonHistory
from praxeme.experiments.lessons.journal import (
    AnswerEvent,
    OtherWords,
    RelabelEvent,
    RenameEvent,
    UndoEvent,
    VerbAnswer,
)
from praxeme.experiments.lessons.learning import ActionSelector, fit_learner
from praxeme.experiments.lessons.recording import RecordedAction, record_action
from praxeme.lexicon import Lexicon, Sense

SensesBySlot = Mapping[str, Sequence[Sense]]


class StaleStateError(InputError):
    """A request carried the token of a state that is no longer current."""


@dataclass(frozen=True)
class LessonState:
    """A consistent snapshot of a session.

    Attributes:
        token: Identifies this state. A request that modifies the lesson must supply it.
        question_id: Changes whenever a question is posed.
        question: The action that awaits an answer.
    """

    token: str
    name: str
    order: tuple[str, ...]
    answers: Answers
    can_undo: bool
    last_edit: LessonEdit | None
    question_id: str
    question: RecordedAction


@dataclass(frozen=True)
class SenseUpdate:
    """The senses before and after the latest refit.

    Attributes:
        new_example: The verb of the one answer that was added, if nothing else changed.
    """

    previous: SensesBySlot
    current: SensesBySlot
    new_example: str | None = None


class LessonSession:
    """An open lesson. All methods are thread-safe unless they state otherwise.

    Args:
        question_executor: A single thread that selects and simulates questions.
        learner_executor: A single thread that fits and queries the learner.
    """

    def __init__(
        self, history: LessonHistory, question_executor: Executor, learner_executor: Executor
    ) -> None:
        self.history = history
        self._question_executor, self._learner_executor = question_executor, learner_executor
        self._selector, self._turn_indices = ActionSelector(history.seed), count(history.revision)
        self._lock = Lock()
        # After a restart the question may differ although the revision is the same.
        self._session_id = secrets.token_hex(4)
        self._question_count = 0
        # None suppresses the report of changes for the first fit of a resumed lesson.
        self._fitted_answers: Answers | None = None if history.answers else ()
        self._learner = fit_learner((), history.seed)
        self._sense_update = SenseUpdate({}, {})
        self._pose_question(self._prepare_question(None))
        self._next_question = self._prepare_question(self._question)

    def get_state(self) -> LessonState:
        """Return the current state."""
        with self._lock:
            return self._build_state()

    def get_answers(self) -> Answers:
        """Return the current answers, without waiting for the question to be simulated."""
        with self._lock:
            return self.history.answers

    def answer_question(self, token: str, word: VerbAnswer, others: OtherWords) -> LessonState:
        """Label the current question and pose the next one."""
        with self._lock_state(token):
            question, guesses = self._question.result(), dict(self._guess.result())
            self.history.add_event(
                AnswerEvent(
                    word=word,
                    others=others,
                    guess=guesses.pop(VERB, None),
                    other_guesses=guesses,
                    thing=question.thing,
                    episode=question.episode,
                )
            )
            self._pose_question(self._next_question)
            self._next_question = self._prepare_question(self._question)
            return self._build_state()

    def undo_edit(self, token: str) -> LessonState:
        """Revert the latest edit. If it answered a question, pose that question again."""
        with self._lock_state(token):
            self.history.add_event(UndoEvent())
            edit = self.history.last_edit
            if edit and not edit.replaced and not edit.answer.verdict:
                thing, action = edit.answer.thing, edit.answer.episode.action
                self._next_question = self._question
                self._pose_question(self._question_executor.submit(record_action, thing, action))
            else:
                self._update_guess()
            return self._build_state()

    def relabel_answer(self, token: str, event: RelabelEvent) -> LessonState:
        """Change the label of an earlier answer."""
        with self._lock_state(token):
            self.history.add_event(event)
            self._update_guess()
            return self._build_state()

    def add_marked_answer(self, answer: AnswerEvent) -> LessonState:
        """Store the teacher's verdict on a command. The current question is unchanged."""
        with self._lock:
            self.history.add_event(answer)
            self._update_guess()
            return self._build_state()

    def rename_lesson(self, name: str) -> LessonState:
        """Set the name of the lesson's language."""
        with self._lock:
            if name != self.history.name:
                self.history.add_event(RenameEvent(name=name))
            return self._build_state()

    def replay_answer(self, number: int) -> RecordedAction:
        """Simulate again the action of the answer at the one-based position `number`."""
        if not 1 <= number <= len(answers := self.get_answers()):
            raise InputError(f"There is no answer {number}.")
        thing, action = answers[number - 1].thing, answers[number - 1].episode.action
        return self._learner_executor.submit(record_action, thing, action).result()

    def get_sense_update(self) -> SenseUpdate:
        """Refit the learner if necessary, and return its senses before and after the last refit."""

        def refit_learner() -> SenseUpdate:
            self.get_learner()
            return self._sense_update

        return self._learner_executor.submit(refit_learner).result()

    def get_learner(self) -> Learner:
        """Return a learner fitted to the current answers. Call only on `learner_executor`."""
        if (answers := self.get_answers()) != self._fitted_answers:
            self._learner = fit_learner(answers, self.history.seed)
            senses = list_senses(self._learner.lexicons)
            previous = senses if self._fitted_answers is None else self._sense_update.current
            is_appended = bool(answers) and answers[:-1] == self._fitted_answers
            new_example = answers[-1].word if is_appended else None
            self._sense_update = SenseUpdate(previous, senses, new_example)
            self._fitted_answers = answers
        return self._learner

    @property
    def _token(self) -> str:
        return f"{self._session_id}-{self.history.revision}"

    @contextmanager
    def _lock_state(self, token: str) -> Iterator[None]:
        """Acquire the lock, and raise `StaleStateError` unless `token` is current."""
        with self._lock:
            if token != self._token:
                raise StaleStateError(
                    "The lesson was changed in another tab or restarted, so that was not saved. "
                    "Its current state is shown."
                )
            yield

    def _prepare_question(self, pending: Future[RecordedAction] | None) -> Future[RecordedAction]:
        answers, turn_index = self.history.answers, next(self._turn_indices)

        def simulate_question() -> RecordedAction:
            schema = pending.result().episode.action.schema if pending else None
            return record_action(*self._selector.select_action(answers, turn_index, schema))

        return self._question_executor.submit(simulate_question)

    def _pose_question(self, question: Future[RecordedAction]) -> None:
        self._question, self._question_count = question, self._question_count + 1
        self._update_guess()

    def _update_guess(self) -> None:
        answers, question = self.history.answers, self._question
        self._guess = self._question_executor.submit(
            lambda: self._selector.predict_words(answers, question.result().episode)
        )

    def _build_state(self) -> LessonState:
        return LessonState(
            token=self._token,
            name=self.history.name,
            order=self.history.order,
            answers=self.history.answers,
            can_undo=self.history.can_undo,
            last_edit=self.history.last_edit,
            question_id=f"{self._session_id}-{self._question_count}",
            question=self._question.result(),
        )


def list_senses(lexicons: Mapping[str, Lexicon]) -> SensesBySlot:
    """Return the senses in each slot's lexicon, grouped by word."""
    return {
        slot: [sense for word in lexicon.words for sense in lexicon.senses(word)]
        for slot, lexicon in lexicons.items()
    }
