"""A lesson's state and answers as JSON."""

from praxeme.classroom.clips import JsonObject, format_caption, serialize_action
from praxeme.core.features import VERB
from praxeme.experiments.lessons.history import LessonEdit, list_words
from praxeme.experiments.lessons.journal import AnswerEvent
from praxeme.experiments.lessons.session import LessonState

_RECENT_GUESS_COUNT = 20
_PAGE_SIZE = 50


def serialize_state(state: LessonState) -> JsonObject:
    """Return the current question and the lesson's totals. The question's guess is withheld."""
    answers = state.answers
    guess_results = [
        _is_guessed(answer) for answer in answers if answer.word and not answer.verdict
    ]
    return {
        "token": state.token,
        "name": state.name,
        "answers": len(answers),
        "order": state.order,
        "words": {slot: list_words(answers, slot) for slot in state.order},
        "last": _serialize_answer(len(answers), answers[-1]) if answers else None,
        "edit": state.last_edit and _serialize_edit(state.last_edit),
        "guessed": guess_results[-_RECENT_GUESS_COUNT:],
        "undoable": state.can_undo,
        "question": state.question_id,
        "clip": serialize_action(state.question),
    }


def serialize_answer_page(state: LessonState, offset: int) -> JsonObject:
    """Return one page of answers, newest first, starting `offset` answers from the end."""
    numbers = range(len(state.answers) - offset, 0, -1)
    rows = [_serialize_answer(number, state.answers[number - 1]) for number in numbers[:_PAGE_SIZE]]
    return {"token": state.token, "rows": rows, "more": len(numbers) > _PAGE_SIZE}


def _is_guessed(answer: AnswerEvent) -> bool:
    """Return whether the guess equals the label in every slot for which a guess was recorded."""
    if answer.other_guesses is None:
        return answer.guess == answer.word
    return answer.guessed_words == answer.words


def _serialize_answer(number: int, answer: AnswerEvent) -> JsonObject:
    return answer.model_dump(include={"word", "others", "verdict"}) | {
        "number": number,
        "guess": answer.guess and {"word": answer.guess, "others": answer.other_guesses or {}},
        "guessed": bool(answer.word) and answer.guessed_words == answer.words,
        "verb_guessed": bool(answer.word) and answer.guess == answer.words[VERB],
        "schema": answer.episode.features["schema"],
        "caption": format_caption(answer.episode),
    }


def _serialize_edit(edit: LessonEdit) -> JsonObject:
    previous = edit.replaced.get(edit.number - 1)
    return {
        "undone": edit.undone,
        "before": previous and _serialize_answer(edit.number, previous),
        "after": _serialize_answer(edit.number, edit.answer),
        "respelled": len(edit.replaced) > 1,
    }
