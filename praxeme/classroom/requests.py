"""The JSON bodies that the HTTP API accepts."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from praxeme.core.features import VERB
from praxeme.experiments.lessons.journal import OtherWords, SlotOrder
from praxeme.language.fields import Form, Slot

_MAX_TEXT_LENGTH = 1000


class _RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RenameRequest(_RequestBody):
    """The name of a lesson's language."""

    name: Form


class NewLessonRequest(RenameRequest):
    """The name of a new lesson, and its slots in word order."""

    order: SlotOrder = (VERB,)


class EditRequest(_RequestBody):
    """A change to a lesson. `token` identifies the state that the page was showing."""

    token: str


class _LabelBody(_RequestBody):
    """A verb. If `word` is blank the action is skipped, unless `no_word` is true."""

    word: Form | None = None
    no_word: bool = False

    @field_validator("word", mode="before")
    @classmethod
    def _convert_blank_to_none(cls, word: object) -> object:
        return None if isinstance(word, str) and not word.strip() else word

    @property
    def verb_answer(self) -> str | None:
        """The verb in the journal's encoding: "" for no word, None for a skip."""
        return "" if self.no_word else self.word


class AnswerRequest(EditRequest, _LabelBody):
    """The label of the current question."""

    others: OtherWords = Field(default_factory=dict)


class RelabelRequest(AnswerRequest):
    """A new label. In the slots of `respelled`, it replaces the old word in every answer."""

    respelled: tuple[Slot, ...] = ()


class MarkRequest(_LabelBody):
    """A verdict on the command `command_id`, with the correct verb if it is wrong."""

    command_id: str
    right: bool


class CommandRequest(_RequestBody):
    """A command for the verb run `run`, or for the lesson's learner if that is None."""

    text: str = Field(max_length=_MAX_TEXT_LENGTH)
    run: str | None = None
    world: dict[Literal["object", "size", "weight"], str] = {}


class ParseRequest(_RequestBody):
    """A sentence for the run or grammar `run`."""

    run: str
    text: str = Field(max_length=_MAX_TEXT_LENGTH)


class SentenceRequest(ParseRequest):
    """A sentence about the table that the page was showing, which `table` identifies."""

    table: str | None


class PhraseRequest(_RequestBody):
    """Words, by slot, to spell as one phrase in the language of the verb run `run`."""

    run: str
    words: dict[str, Form]


class TableRequest(_RequestBody):
    """A request for the table of the sentence run `run`, or for a new one if `reset` is true."""

    run: str
    reset: bool = False
