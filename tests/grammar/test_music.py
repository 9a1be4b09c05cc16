from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.core.errors import InputError
from praxeme.grammar.music import (
    Melody,
    Note,
    PhraseModel,
    read_essen,
    score_phrases,
    split_melodies,
)
from praxeme.grammar.music.essen import parse_abc

ABC_HEADER = "T: A test\nM: 3/4\nL: 1/8\nK: F\n"


def test_innermost_brackets_become_phrases():
    melody = Melody.parse(
        "((5_3_5_3_) (((1234553_) (1234553_)) ((12345_3_)( 12345_3_))) ((553_553_) (553_65432_1_)))"
    )
    assert melody.phrases == (4, 7, 7, 6, 6, 6, 9)
    assert Melody.parse("6b+3b-5#1_.0_").notes == (
        Note(6, accidental=-1),
        Note(3, octave=1, accidental=-1),
        Note(5, octave=-1, accidental=1),
        Note(1, 3),
        Note(0, 2),
    )


@given(
    st.builds(Note, st.integers(0, 7), st.integers(1, 99), st.integers(-2, 2), st.integers(-1, 1))
)
def test_note_round_trips_through_text(note):
    assert Melody.parse(str(note)).notes == (note,)


@pytest.mark.parametrize(
    ("text", "message"),
    [("12 8", "column 4"), ("(12", "unbalanced"), ("1)", "column 2"), ("|", "no notes")],
)
def test_invalid_notation_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        Melody.parse(text)


def test_irregular_bar_lines_are_preserved():
    assert str(Melody.parse(text := "1 2 3 | 4 5 6 | 1 2 | 3 4 5 | 1")) == text


def test_abc_converts_to_scale_degrees():
    melody = parse_abc(ABC_HEADER + "C2 | F2=B2B2 | B2z2\n_e2 | f6- | f2C,4\n")
    assert str(melody) == "(-5_ | 1_ 4#_ 4#_ | 4_ 0_) (7b_ | +1___ --5__)"


def test_abc_line_breaks_affect_only_phrases():
    # As in the collection, a bar line at a line break is omitted.
    layouts = [
        "C2 | F2G2A2 | c6 | A2G2F2",
        "C2 | F2G2A2\nc6 | A2\nG2F2",
        "C2 | F2\nG2A2 | c6\nA2G2F2",
    ]
    assert len({replace(parse_abc(ABC_HEADER + body), phrases=()) for body in layouts}) == 1


def test_essen_agrees_with_music21():
    music21 = pytest.importorskip("music21")
    text = music21.corpus.getWork("essenFolksong/kinder0.abc").read_text()
    for tune in text.split("X:")[1:8]:
        reference = music21.converter.parseData("X:" + tune, format="abc").flatten().stripTies()
        notes = [note for note in parse_abc(tune.partition("\n")[2]).notes if note.degree]
        assert (
            np.ptp([n.pitch.midi - m.pitch for n, m in zip(reference.notes, notes, strict=True)])
            == 0
        )
        assert (
            np.ptp(
                [n.quarterLength / m.length for n, m in zip(reference.notes, notes, strict=True)]
            )
            == 0
        )


def test_phrase_scores_match_worked_example():
    results = score_phrases([Melody.parse("(12)(34)(56)(71)")], [Melody.parse("(12)(3456)(71)")])
    counts = {name: score.counts[0] for name, score in results.items()}
    assert counts == {"phrases": (2, 4, 3), "brackets": (3, 5, 4), "boundaries": (2, 3, 2)}


def test_fragments_without_cues_segment_new_melody():
    corpus = [Melody.parse("(5_3_5_3_)(1234553_)"), Melody.parse("(12345_3_)(553_65432_1_)")]
    model = PhraseModel.train(corpus, cues=False)
    assert model.phrase(Melody.parse("12345_3_ 5_3_5_3_ 1234553_")).phrases == (6, 4, 7)
    assert sum(model.phrase(Melody.parse("7b")).phrases) == 1


def test_held_out_essen_phrases_are_predicted_without_leakage(tmp_path):
    pytest.importorskip("music21")
    train, dev, test = split_melodies(read_essen())
    assert not {m.notes for m in train} & {m.notes for m in dev + test}
    PhraseModel.train(train[::10]).save(tmp_path / "model")
    model, gold = PhraseModel.load(tmp_path / "model"), dev[::8]
    results = [model.phrase(replace(melody, phrases=())) for melody in gold]
    assert score_phrases(gold, results)["phrases"].f1 > 0.55
    assert [model.phrase(melody) for melody in gold[:5]] == results[:5]
    assert model.derive(results[0]).tree.words == results[0].tree.words
