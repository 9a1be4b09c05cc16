import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxeme.core.actions import Action
from praxeme.core.errors import InputError
from praxeme.core.things import Thing
from praxeme.experiments.lessons import history
from praxeme.experiments.lessons.history import LessonHistory, list_words
from praxeme.experiments.lessons.journal import (
    AnswerEvent,
    LessonHeader,
    LessonJournal,
    RelabelEvent,
    RenameEvent,
    UndoEvent,
)
from praxeme.experiments.verbs.episodes import perform

FORMAT_1_JOURNAL = """\
{"format":1,"name":"فارسی","seed":3}
{"event":"answer","word":"a","guess":null,"verdict":{"command":"a","right":true,"run":null},\
"thing":{"kind":"cube","width":0.05,"mass":0.1,"friction":0.5,"x":0.5,"y":0.0,"yaw":0.0},\
"episode":{"action":{"schema":"hold","posture":"grasp","force":"low","duration":"short"},\
"features":{"schema":"hold","posture":"grasp","force":"low","acceleration":"none",\
"duration":"short","repetition":"once","direction":"none","elbow":"fixed","contact":"continuous",\
"supported":"yes","outcome":"still","phase":"done","object":"cube","size":"small",\
"weight":"light","depressible":"no"},"achieved":true}}
{"event":"relabel","number":1,"word":"b"}
{"event":"relabel","number":1,"word":"c"}
{"event":"undo"}
{"event":"rename","name":"Farsi"}
"""


@pytest.fixture(scope="module")
def sample():
    return Thing("cube"), perform(Thing("cube"), Action("hold"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "1.jsonl"


def create_history(path):
    return LessonHistory(LessonJournal.create(path, LessonHeader(name="Test", seed=0)))


def create_answer(sample, word):
    return AnswerEvent(word=word, thing=sample[0], episode=sample[1])


def list_verbs(lesson):
    return [answer.word for answer in lesson.answers]


verb_answers = st.sampled_from(["推", "هل دادن", "push", "", None])


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("aaru"), verb_answers, st.integers(0, 3)), max_size=12))
def test_history_matches_stack_of_snapshots(sample, operations):
    with tempfile.TemporaryDirectory() as directory:
        lesson, snapshots = create_history(path := Path(directory, "1.jsonl")), [[]]
        for operation, word, index in operations:
            current = snapshots[-1]
            if operation == "a":
                lesson.add_event(create_answer(sample, word))
                snapshots.append([*current, word])
            elif operation == "r" and index < len(current):
                lesson.add_event(RelabelEvent(number=index + 1, word=word))
                snapshots.append([*current[:index], word, *current[index + 1 :]])
            elif operation == "u" and len(snapshots) > 1:
                lesson.add_event(UndoEvent())
                snapshots.pop()
            else:
                with pytest.raises(InputError):
                    lesson.add_event(
                        UndoEvent()
                        if operation == "u"
                        else RelabelEvent(number=index + 1, word=word)
                    )
            assert list_verbs(lesson) == snapshots[-1]
        assert LessonHistory(LessonJournal(path)).answers == lesson.answers


def test_truncated_journal_loses_only_last_line(path, sample):
    lesson = create_history(path)
    lesson.add_event(create_answer(sample, "推"))
    acknowledged_size = path.stat().st_size
    lesson.add_event(RelabelEvent(number=1, word="هل"))
    content = path.read_bytes()
    for size in range(acknowledged_size - 1, len(content) + 1):
        path.write_bytes(content[:size])
        LessonHistory(LessonJournal(path)).add_event(create_answer(sample, "next"))
        assert list_verbs(LessonHistory(LessonJournal(path))) == [
            "推" if size < len(content) - 1 else "هل",
            "next",
        ]


def test_failed_sync_discards_answer(path, sample, monkeypatch):
    lesson = create_history(path)

    def raise_disk_full(_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="space"):
        patch.setattr(os, "fsync", raise_disk_full)
        lesson.add_event(create_answer(sample, "a much longer word than the next"))
    assert list_verbs(lesson) == []
    lesson.add_event(create_answer(sample, "kept"))
    assert list_verbs(LessonHistory(LessonJournal(path))) == ["kept"]


def test_spelling_variants_adopt_first_spelling(path, sample):
    lesson = create_history(path)
    lesson.add_event(create_answer(sample, " Tirer  FORT"))
    lesson.add_event(RelabelEvent(number=1, word="tirer fort"))
    for word in ("TIRER fort", "má", "ma\u0301", "ma", "\u200fهل\u200f"):
        lesson.add_event(create_answer(sample, word))
    assert list_words(lesson.answers) == ["tirer fort", "má", "ma", "هل"]


def test_limits_are_checked_before_writing(path, sample, monkeypatch):
    monkeypatch.setattr(history, "MAX_WORDS_PER_SLOT", 1)
    monkeypatch.setattr(history, "MAX_ANSWER_COUNT", 2)
    lesson = create_history(path)
    lesson.add_event(create_answer(sample, "a"))
    with pytest.raises(InputError, match="1 words"):
        lesson.add_event(create_answer(sample, "b"))
    lesson.add_event(create_answer(sample, "a"))
    with pytest.raises(InputError, match="2 answers"):
        lesson.add_event(create_answer(sample, "a"))
    lesson.add_event(RenameEvent(name="Still open"))
    assert list_verbs(LessonHistory(LessonJournal(path))) == ["a", "a"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_1_loads(path, encoding, newline):
    path.write_text(FORMAT_1_JOURNAL, encoding, newline=newline)
    lesson = LessonHistory(LessonJournal(path))
    assert (lesson.name, lesson.seed, list_verbs(lesson)) == ("Farsi", 3, ["b"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":2,"more":1', "too new"),
        ('{"event":"undo"}', '{"event":', "line 5: not valid JSON"),
        ('"number":1,"word":"b"', '"number":7,"word":"b"', "line 3: There is no answer 7"),
        ('"size":"small",', "", "line 2.*size"),
        (FORMAT_1_JOURNAL, "", "line 1"),
    ],
)
def test_corrupt_journal_reports_line(path, old, new, message):
    path.write_text(FORMAT_1_JOURNAL.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        LessonHistory(LessonJournal(path))


@pytest.mark.parametrize(
    ("word", "others", "message"),
    [
        ("push", {"maner": "softly"}, "no slot 'maner' besides the verb. Did you mean 'manner'"),
        ("push", {"verb": "pull"}, "no slot 'verb' besides"),
        (None, {"manner": "softly"}, "verb is missing"),
    ],
)
def test_other_words_require_declared_slot_and_verb(tmp_path, sample, word, others, message):
    header = LessonHeader(name="Two", seed=0, order=("verb", "manner"))
    lesson, (thing, episode) = (
        LessonHistory(LessonJournal.create(tmp_path / "1.jsonl", header)),
        sample,
    )
    with pytest.raises(InputError, match=message):
        lesson.add_event(AnswerEvent(word=word, others=others, thing=thing, episode=episode))
    assert not LessonJournal(tmp_path / "1.jsonl").events


def test_respelling_updates_labels_and_guesses_and_is_undoable(path, sample):
    lesson = create_history(path)
    for word in ("Psuh", "pull", "psuh"):
        lesson.add_event(create_answer(sample, word).model_copy(update={"guess": "Psuh"}))
    original = lesson.answers
    lesson.add_event(RelabelEvent(number=3, word="psuh"))
    assert list_verbs(lesson) == ["psuh", "pull", "psuh"]
    lesson.add_event(RelabelEvent(number=1, word="PULL", respelled=("verb",)))
    assert [(answer.word, answer.guess) for answer in lesson.answers] == [("pull", "pull")] * 3
    assert LessonHistory(LessonJournal(path)).answers == lesson.answers
    lesson.add_event(UndoEvent())
    lesson.add_event(UndoEvent())
    assert LessonHistory(LessonJournal(path)).answers == lesson.answers == original


def test_stored_relabel_without_respelling_changes_one_answer(path, sample):
    journal = LessonJournal.create(path, LessonHeader(name="Test", seed=0))
    for event in (*[create_answer(sample, "push")] * 2, RelabelEvent(number=1, word="Push")):
        journal.append_event(event)
    assert list_verbs(LessonHistory(LessonJournal(path))) == ["Push", "push"]


def test_relabel_rejects_episode_from_another_domain(path, sample):
    thing, episode = sample
    episode = replace(episode, features={**episode.features, "object": "puck"})
    lesson = create_history(path)
    lesson.add_event(AnswerEvent(word=None, thing=thing, episode=episode))
    with pytest.raises(InputError, match="object='puck'"):
        lesson.add_event(RelabelEvent(number=1, word="push"))
