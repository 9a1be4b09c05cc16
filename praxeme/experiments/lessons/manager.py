"""The lessons in one directory, and the worker threads that serve them."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import TypeVar

from filelock import FileLock, Timeout

from praxeme.core.errors import InputError
from praxeme.core.features import VERB, FeatureStructure, Words
from praxeme.experiments.lessons.commands import (
    ExecutedCommand,
    execute_lesson_command,
    execute_run_command,
)
from praxeme.experiments.lessons.dialogue import ExecutedSentence, TableState
from praxeme.experiments.lessons.exports import build_language
from praxeme.experiments.lessons.history import Answers, LessonHistory
from praxeme.experiments.lessons.journal import (
    AnswerEvent,
    CommandMark,
    LessonHeader,
    LessonJournal,
    VerbAnswer,
)
from praxeme.experiments.lessons.manual import TutorLabels, execute_settings, label_in_all_languages
from praxeme.experiments.lessons.recording import RecordedAction
from praxeme.experiments.lessons.repository import RunRepository
from praxeme.experiments.lessons.session import LessonSession, LessonState

T = TypeVar("T")

DEFAULT_LESSON_NAME = "My language"
_MAX_PENDING_MARKS = 32


@dataclass(frozen=True)
class LessonSummary:
    """One entry of the list of lessons. `error` is set if the file cannot be read."""

    number: int
    name: str
    answer_count: int
    error: str | None = None


@dataclass(frozen=True)
class _PendingMark:
    """An executed command that awaits a verdict. `words` is empty unless it can be learned from."""

    lesson_number: int
    run_name: str | None
    text: str
    words: Words
    action: RecordedAction


class LessonManager:
    """Opens the lessons in `directory`/lessons, and locks it against other processes until closed.

    Attributes:
        runs: The runs and grammars under `directory`.
    """

    def __init__(self, directory: Path, seed: int = 0) -> None:
        self.directory, self._seed = directory.resolve(), seed
        self._lesson_directory = self._check_contained(self.directory / "lessons")
        self._lesson_directory.mkdir(parents=True, exist_ok=True)
        lock_path = self._check_contained(self._lesson_directory / ".lock")
        self._file_lock = FileLock(lock_path, thread_local=False)
        try:
            self._file_lock.acquire(blocking=False)
        except Timeout:
            hint = "Use that one, or pass a different --folder."
            raise InputError(f"Another classroom is open in {directory}. {hint}") from None
        self.runs = RunRepository(self.directory, seed)
        # One thread, and so one simulator, per kind of work, so that none delays another.
        self._question_executor = ThreadPoolExecutor(1)
        self._learner_executor = ThreadPoolExecutor(1)
        self._batch_executor = ThreadPoolExecutor(1)
        self._lock = RLock()
        self._sessions: dict[int, LessonSession] = {}
        self._pending_marks: dict[str, _PendingMark] = {}
        self._command_seeds = count(seed)

    def close(self) -> None:
        """Stop the worker threads and release the directory lock."""
        for executor in (self._question_executor, self._learner_executor, self._batch_executor):
            executor.shutdown(wait=False, cancel_futures=True)
        self._file_lock.release()

    def list_lessons(self) -> list[LessonSummary]:
        """Return the lessons, most recently modified first. Creates one if there is none."""
        with self._lock:
            if not self._list_numbers():
                self.create_lesson(DEFAULT_LESSON_NAME)
            modification_times = {
                n: self._get_path(n).stat().st_mtime_ns for n in self._list_numbers()
            }
            return [
                self._summarize_lesson(n)
                for n in sorted(modification_times, key=lambda n: -modification_times[n])
            ]

    def create_lesson(self, name: str, order: tuple[str, ...] = (VERB,)) -> int:
        """Create an empty lesson and return its number."""
        with self._lock:
            number = max(self._list_numbers(), default=0) + 1
            header = LessonHeader(name=name, seed=self._seed, order=order)
            LessonJournal.create(self._get_path(number), header)
            return number

    def get_session(self, number: int) -> LessonSession:
        """Return the session of lesson `number`, opening its file on first use."""
        with self._lock:
            if number not in self._sessions:
                history = LessonHistory(LessonJournal(self._get_path(number)))
                executors = self._question_executor, self._learner_executor
                self._sessions[number] = LessonSession(history, *executors)
            return self._sessions[number]

    def execute_command(
        self, number: int, run_name: str | None, text: str, world: FeatureStructure
    ) -> tuple[ExecutedCommand, str]:
        """Execute `text` with a verb run's learner, or the lesson's if `run_name` is None.

        Returns:
            The result, and the ID to pass to `mark_command`.
        """
        session, seed = self.get_session(number), next(self._command_seeds)

        def execute_text() -> ExecutedCommand:
            if run_name:
                return execute_run_command(self.runs.load_verb_run(run_name), text, world, seed)
            order = session.history.order
            return execute_lesson_command(session.get_learner(), order, text, world, seed)

        result = self.run_learner_task(execute_text)
        words = {} if run_name else result.words
        pending = _PendingMark(number, run_name, result.text, words, result.action)
        return result, self._add_pending_mark(pending)

    def execute_sentence(
        self, number: int, run_name: str, table_token: str | None, text: str
    ) -> tuple[ExecutedSentence, str | None]:
        """Pass `text` to a sentence run's learner, at the table that `table_token` identifies.

        Returns:
            The result, and the ID to pass to `mark_command` if the arm moved.
        """
        result = self.run_learner_task(
            lambda: self.runs.load_table_session(run_name).execute_sentence(table_token, text)
        )
        if not result.action:
            return result, None
        pending = _PendingMark(number, run_name, " ".join(text.split()), {}, result.action)
        return result, self._add_pending_mark(pending)

    def get_table(self, run_name: str, reset: bool = False) -> TableState:
        """Return the table of a sentence run, after replacing it if `reset` is true."""

        def load_table() -> TableState:
            session = self.runs.load_table_session(run_name)
            return session.reset_table() if reset else session.state

        return self.run_learner_task(load_table)

    def mark_command(
        self, command_id: str, is_correct: bool, correction: VerbAnswer
    ) -> LessonState:
        """Store a verdict on a command. Each command can be marked once.

        The episode becomes an example of the command if `is_correct`, else of `correction`.
        A command to a run yields no example.
        """
        with self._lock:
            if not (pending := self._pending_marks.get(command_id)):
                raise InputError("That command is marked already, or has expired. Run it again.")
            words = dict(pending.words) if is_correct else {}
            verb = words.pop(VERB, None) if is_correct or pending.run_name else correction
            answer = AnswerEvent(
                word=verb,
                others=words if verb else {},
                verdict=CommandMark(command=pending.text, right=is_correct, run=pending.run_name),
                thing=pending.action.thing,
                episode=pending.action.episode,
            )
            state = self.get_session(pending.lesson_number).add_marked_answer(answer)
            del self._pending_marks[command_id]
            return state

    def execute_manual_action(
        self, number: int, settings: Mapping[str, str]
    ) -> tuple[RecordedAction, Words, list[TutorLabels]]:
        """Simulate `settings`. Also returns the labels of the lesson's learner and the tutors."""
        session = self.get_session(number)

        def execute_and_label() -> tuple[RecordedAction, Words, list[TutorLabels]]:
            action = execute_settings(settings, self._seed)
            features = action.episode.features
            return action, session.get_learner().label(features), label_in_all_languages(features)

        return self.run_learner_task(execute_and_label)

    def export_csv(
        self, number: int, write_csv: Callable[[Answers, Sequence[str], Path], None]
    ) -> bytes:
        """Return the file that `write_csv` writes, with the byte order mark that Excel needs."""
        session = self.get_session(number)
        with TemporaryDirectory(prefix=".unfinished-", dir=self._lesson_directory) as directory:
            path = Path(directory, "answers.csv")
            write_csv(session.get_answers(), session.history.order, path)
            return path.read_bytes().decode().encode("utf-8-sig")

    def export_language(self, number: int) -> str:
        """Return the senses of lesson `number` as the text of a language file."""
        session, code = self.get_session(number), f"lesson-{number}"
        name, order = session.history.name, session.history.order
        return self.run_learner_task(
            lambda: build_language(session.get_learner(), code, name, order).to_toml()
        )

    def run_learner_task(self, task: Callable[[], T]) -> T:
        """Call `task` on the thread that owns the learners and their simulator."""
        return self._learner_executor.submit(task).result()

    def run_batch_task(self, task: Callable[[], T]) -> T:
        """Call `task` on the thread for long-running work, such as writing a report."""
        return self._batch_executor.submit(task).result()

    def _add_pending_mark(self, pending: _PendingMark) -> str:
        command_id = secrets.token_hex(8)
        with self._lock:
            recent = list(self._pending_marks.items())[-_MAX_PENDING_MARKS:]
            self._pending_marks = dict(recent) | {command_id: pending}
        return command_id

    def _summarize_lesson(self, number: int) -> LessonSummary:
        if session := self._sessions.get(number):
            return LessonSummary(number, session.history.name, len(session.history.answers))
        try:
            history = LessonHistory(LessonJournal(self._get_path(number)))
        except InputError as error:
            return LessonSummary(number, f"Lesson {number}", 0, str(error))
        return LessonSummary(number, history.name, len(history.answers))

    def _list_numbers(self) -> list[int]:
        stems = (p.stem for p in self._lesson_directory.glob("*.jsonl") if not p.is_symlink())
        return [int(stem) for stem in stems if stem.isdecimal() and stem == str(int(stem))]

    def _get_path(self, number: int) -> Path:
        return self._check_contained(self._lesson_directory / f"{number}.jsonl")

    def _check_contained(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.directory):
            raise InputError(f"{path} links outside {self.directory}. Remove the link.")
        return path
