"""The lesson file: append-only JSON Lines, with a header followed by one line per event."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, RootModel, field_validator

from praxeme.core import formats
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES, VERB, Words
from praxeme.core.files import MEGABYTE, read_bytes, validate_model, write_atomically
from praxeme.core.things import Thing
from praxeme.language.fields import Form, Slot, Slots
from praxeme.language.model import MAX_SLOT_COUNT

_MAX_FILE_BYTES = 256 * MEGABYTE

VerbAnswer = Form | Literal[""] | None
"""A verb; "" if the language has no word for the action; None if the action was skipped."""
OtherWords = dict[Slot, Form]
"""The words in the slots other than the verb, keyed by slot."""


def _validate_order(order: tuple[str, ...]) -> tuple[str, ...]:
    if VERB not in order or len(set(order)) < len(order):
        raise ValueError(f"expected distinct slots that include {VERB!r}; got {', '.join(order)}")
    return order


SlotOrder = Annotated[Slots, Field(max_length=MAX_SLOT_COUNT), AfterValidator(_validate_order)]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class LessonHeader(_Record):
    """The first line of the file. `order` lists the slots in word order."""

    format: int = formats.LESSON.version
    name: Form
    seed: int = Field(ge=0)
    order: SlotOrder = (VERB,)


class CommandMark(_Record):
    """The teacher's verdict on an executed command. `run` is None for the lesson's own learner."""

    command: str
    right: bool
    run: str | None = None


class _LabelEvent(_Record):
    event: str
    word: VerbAnswer
    others: OtherWords = Field(default_factory=dict)

    @property
    def words(self) -> Words:
        """The word in each non-empty slot."""
        return {VERB: self.word, **self.others} if self.word else {}


class AnswerEvent(_LabelEvent):
    """An episode and the teacher's label for it.

    Attributes:
        guess: The verb that the learner predicted before the answer.
        other_guesses: Its predictions for the other slots, or None if they were not recorded.
        verdict: Set if the episode executed a command instead of posing a question.
    """

    event: Literal["answer"] = "answer"
    guess: str | None = None
    other_guesses: dict[str, str] | None = None
    verdict: CommandMark | None = None
    thing: Thing
    episode: Episode

    @property
    def guessed_words(self) -> Words:
        """The recorded prediction for each slot."""
        return {VERB: self.guess, **(self.other_guesses or {})} if self.guess else {}

    @field_validator("episode")
    @classmethod
    def _validate_features(cls, episode: Episode) -> Episode:
        if missing := [name for name in FEATURES if name not in episode.features]:
            raise ValueError(f"the feature {missing[0]!r} is missing. Restore the file")
        return episode


class RelabelEvent(_LabelEvent):
    """A new label for an earlier answer.

    Attributes:
        number: The answer's one-based position.
        respelled: The slots in which the new word replaces the old one in every answer.
    """

    event: Literal["relabel"] = "relabel"
    number: int
    respelled: tuple[Slot, ...] = ()


class UndoEvent(_Record):
    """Reverts the latest answer or relabelling that is still in effect."""

    event: Literal["undo"] = "undo"


class RenameEvent(_Record):
    """Changes the name of the lesson's language."""

    event: Literal["rename"] = "rename"
    name: Form


LessonEvent = AnswerEvent | RelabelEvent | UndoEvent | RenameEvent


class _AnyEvent(RootModel[Annotated[LessonEvent, Field(discriminator="event")]]):
    pass


class LessonJournal:
    """An open lesson file. At most one instance per path may append.

    Attributes:
        events: The events that the file held when it was opened, each with its line number.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        content = read_bytes(path, _MAX_FILE_BYTES)
        complete_lines, _, last_line = content.rpartition(b"\n")
        # An editor may drop the final newline. A crash leaves a partial, unacknowledged line.
        valid_content = content if _is_json(last_line) else complete_lines
        self._end_offset = len(valid_content)
        lines = [(n, line) for n, line in enumerate(valid_content.split(b"\n"), 1) if line.strip()]
        self.header = self._parse_header(*lines[0] if lines else (1, b""))
        self.events = [(number, self._parse_event(number, line)) for number, line in lines[1:]]

    @classmethod
    def create(cls, path: Path, header: LessonHeader) -> Self:
        """Create a lesson file at `path`, which must not exist, and open it."""
        with (
            write_atomically(path, overwrite=False) as staging_path,
            staging_path.open("wb") as file,
        ):
            file.write(header.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        _sync_directory(path.parent)
        return cls(path)

    def append_event(self, event: LessonEvent) -> None:
        """Append `event` and sync it to disk, overwriting any partially written last line."""
        line = b"\n" + event.model_dump_json().encode()
        with self.path.open("r+b") as file:
            file.truncate(self._end_offset)
            file.seek(self._end_offset)
            file.write(line + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._end_offset += len(line)

    def format_location(self, line_number: int) -> str:
        """Return the path and `line_number`, as the prefix of an error message."""
        return f"{self.path}, line {line_number}"

    def _parse_header(self, line_number: int, line: bytes) -> LessonHeader:
        location = self.format_location(line_number)
        data = formats.LESSON.migrate_data(_parse_json(line, location), location)
        return validate_model(LessonHeader, data, location)

    def _parse_event(self, line_number: int, line: bytes) -> LessonEvent:
        location = self.format_location(line_number)
        return validate_model(_AnyEvent, _parse_json(line, location), location).root


def _parse_json(line: bytes, location: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        hint = "Restore the file, or correct the line."
        raise InputError(f"{location}: not valid JSON. {hint}") from None


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _sync_directory(directory: Path) -> None:
    """Make a new entry of `directory` durable. Windows cannot sync a directory."""
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
