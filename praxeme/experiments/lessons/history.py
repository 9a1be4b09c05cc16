"""The current answers of a lesson, computed by replaying its journal."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from praxeme.core.domain import BASIC
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import NONE, VERB, Words
from praxeme.core.text import make_word_key
from praxeme.experiments.lessons.journal import (
    AnswerEvent,
    LessonEvent,
    LessonJournal,
    RelabelEvent,
    RenameEvent,
    UndoEvent,
)

MAX_ANSWER_COUNT = 20_000
MAX_WORDS_PER_SLOT = 500

Answers = tuple[AnswerEvent, ...]


@dataclass(frozen=True)
class LessonEdit:
    """An undoable change: a new answer, or the relabelling of one.

    Attributes:
        number: The answer's one-based position.
        answer: The answer after the change.
        replaced: The previous value of each modified answer, by index. Empty for a new answer.
        undone: Whether the change has been reverted.
    """

    number: int
    answer: AnswerEvent
    replaced: Mapping[int, AnswerEvent]
    undone: bool = False


class LessonHistory:
    """The state of a lesson after all the events in its journal.

    Attributes:
        revision: The number of events applied.
        last_edit: The latest change made or reverted since the journal was opened.
    """

    def __init__(self, journal: LessonJournal) -> None:
        self._journal = journal
        self.name, self.seed = journal.header.name, journal.header.seed
        self.order = journal.header.order
        self.revision = 0
        self._answers: list[AnswerEvent] = []
        self._undo_stack: list[LessonEdit] = []
        for line_number, event in journal.events:
            if error := self._find_error(event):
                location = journal.format_location(line_number)
                raise InputError(f"{location}: {error} Restore the file.")
            self._apply_event(event)
        self.last_edit: LessonEdit | None = None

    @property
    def answers(self) -> Answers:
        """The answers, oldest first."""
        return tuple(self._answers)

    @property
    def can_undo(self) -> bool:
        """Whether the undo stack is non-empty."""
        return bool(self._undo_stack)

    def add_event(self, event: LessonEvent) -> None:
        """Validate `event`, write it to the journal, and then apply it.

        Spelling variants of a word ("Push", "push") are stored as one spelling: an answer adopts
        the existing one, and relabelling a word to a variant respells it in every answer.
        """
        if error := self._find_error(event):
            raise InputError(error)
        if isinstance(event, RelabelEvent):
            _check_basic_domain(self._answers[event.number - 1])
            event = self._include_respelled_variants(event)
        if isinstance(event, AnswerEvent | RelabelEvent) and event.word:
            words = {slot: self._resolve_spelling(event, slot) for slot in event.words}
            event = event.model_copy(update={"word": words.pop(VERB), "others": words})
        self._journal.append_event(event)
        self._apply_event(event)

    def _include_respelled_variants(self, event: RelabelEvent) -> RelabelEvent:
        old_words = self._answers[event.number - 1].words
        slots = tuple(
            slot
            for slot, word in event.words.items()
            if (old_word := old_words.get(slot, word)) != word
            and (slot in event.respelled or make_word_key(old_word) == make_word_key(word))
        )
        return event.model_copy(update={"respelled": slots})

    def _resolve_spelling(self, event: AnswerEvent | RelabelEvent, slot: str) -> str:
        """Return the spelling of `event`'s word in the answers that `event` leaves unchanged."""
        word, answers = event.words[slot], self._answers.copy()
        if isinstance(event, RelabelEvent):
            old_word = answers.pop(event.number - 1).words.get(slot)
            if slot in event.respelled:
                answers = [answer for answer in answers if answer.words.get(slot) != old_word]
        existing_words = list_words(answers, slot)
        if word in existing_words:
            return word
        spellings = {make_word_key(existing): existing for existing in existing_words}
        if make_word_key(word) not in spellings and len(spellings) >= MAX_WORDS_PER_SLOT:
            raise InputError(
                f"The slot {slot!r} has reached the limit of {MAX_WORDS_PER_SLOT} words. "
                "Start another lesson."
            )
        return spellings.get(make_word_key(word), word)

    def _find_error(self, event: LessonEvent) -> str | None:
        if isinstance(event, AnswerEvent | RelabelEvent) and event.others:
            if unknown_slots := sorted(event.others.keys() - ({*self.order} - {VERB})):
                hint = format_suggestion(unknown_slots[0], self.order)
                return f"There is no slot {unknown_slots[0]!r} besides the verb. {hint}"
            if not event.word:
                return f"The verb is missing from {' '.join(event.others.values())!r}."
        match event:
            case AnswerEvent() if len(self._answers) >= MAX_ANSWER_COUNT:
                return f"The limit of {MAX_ANSWER_COUNT:,} answers is reached. Start a new lesson."
            case RelabelEvent(number=number) if not 1 <= number <= len(self._answers):
                return f"There is no answer {number}."
            case UndoEvent() if not self._undo_stack:
                return "There is nothing to undo."
        return None

    def _apply_event(self, event: LessonEvent) -> None:
        match event:
            case AnswerEvent():
                self._answers.append(event)
                self._push_edit(LessonEdit(len(self._answers), event, {}))
            case RelabelEvent():
                self._apply_relabel(event)
            case UndoEvent():
                edit = self._undo_stack.pop()
                if not edit.replaced:
                    self._answers.pop()
                for index, answer in edit.replaced.items():
                    self._answers[index] = answer
                self.last_edit = replace(edit, undone=True)
            case RenameEvent(name=name):
                self.name = name
        self.revision += 1

    def _apply_relabel(self, event: RelabelEvent) -> None:
        target_index = event.number - 1
        old_words = self._answers[target_index].words
        spellings = {
            (slot, old_words[slot]): word
            for slot, word in event.words.items()
            if slot in event.respelled and slot in old_words
        }
        updated = {
            index: _respell_answer(answer, spellings)
            for index, answer in enumerate(self._answers if spellings else ())
            if spellings.keys() & {*answer.words.items(), *answer.guessed_words.items()}
        }
        label = {"word": event.word, "others": event.others}
        updated[target_index] = updated.get(target_index, self._answers[target_index]).model_copy(
            update=label
        )
        replaced = {index: self._answers[index] for index in updated}
        for index, answer in updated.items():
            self._answers[index] = answer
        self._push_edit(LessonEdit(event.number, updated[target_index], replaced))

    def _push_edit(self, edit: LessonEdit) -> None:
        self._undo_stack.append(edit)
        self.last_edit = edit


def list_words(answers: Iterable[AnswerEvent], slot: str = VERB) -> list[str]:
    """Return the distinct words that `answers` have in `slot`, in order of first use."""
    return list(dict.fromkeys(filter(None, (answer.words.get(slot) for answer in answers))))


def _check_basic_domain(answer: AnswerEvent) -> None:
    """Raise `InputError` for a marked command that a run executed in another domain."""
    for name, value in answer.episode.features.items():
        if name not in BASIC.features or value not in (NONE, *BASIC.features[name].values):
            raise InputError(
                f"This action cannot be labelled: {name}={value!r} is outside the lesson's "
                f"domain {BASIC.name!r}."
            )


def _respell_answer(answer: AnswerEvent, spellings: Mapping[tuple[str, str], str]) -> AnswerEvent:
    """Replace each (slot, word) key of `spellings` in the label and the guess of `answer`."""

    def respell_words(words: Words) -> dict[str, str]:
        return {slot: spellings.get((slot, word), word) for slot, word in words.items()}

    words, guesses = respell_words(answer.words), respell_words(answer.guessed_words)
    return answer.model_copy(
        update={
            "word": words.pop(VERB, answer.word),
            "others": words,
            "guess": guesses.pop(VERB, None),
            "other_guesses": None if answer.other_guesses is None else guesses,
        }
    )
