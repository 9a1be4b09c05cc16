import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.agents.tutor import LanguageTutor, load_tutor
from praxeme.core.errors import InputError
from praxeme.language.model import Language

GERMAN_TUTOR = load_tutor("de")


def build_tutor(*words, **settings):
    senses = [{"when": {}} | word for word in words]
    return LanguageTutor(Language(code="x", name="X", word=senses, **settings))


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("en", " ＰＵＳＨ! ", "push"),
        ("en", "pUSH", "push"),
        ("en-full", "Gently push, left", "push left gently"),
        ("de", "WEGSTOSSEN", "wegstoßen"),
        ("de", "weg schieben", "wegschieben"),
        ("de", "drucken", "drücken"),
        ("de", unicodedata.normalize("NFD", "drücken"), "drücken"),
        ("fa", "Feshar dadan", "فشار دادن"),
        ("fa", "هل\u200cدادن", "هل دادن"),
        ("fa", "كشيدن", "کشیدن"),
        ("he", "דָּחַף", "דחף"),
        ("he", "heif", "העיף"),
        ("ru", "Дернуть", "дёрнуть"),
        ("ru", "оттолкну́ть", "оттолкнуть"),
        ("ru", "ottolknut’", "оттолкнуть"),
        ("ta", "pudi", "பிடி"),
        ("ta", unicodedata.normalize("NFD", "போடு"), "போடு"),
        ("zh", "tui", "推"),
        ("zh", "轉", "转"),
        ("ja", "おす", "押す"),
        ("ko", unicodedata.normalize("NFD", "밀다"), "밀다"),
    ],
)
def test_typing_variants_parse_to_canonical_form(code, text, expected):
    tutor = load_tutor(code)
    assert tutor.say(tutor.parse(text)) == expected


@pytest.mark.parametrize(
    "forms", [("taLLu", "tallu"), ("tʲa", "tja"), ("kʰa", "kha"), ("Maßen", "massen"), ("A", "a")]
)
def test_contrastive_spellings_parse_to_distinct_words(forms):
    tutor = build_tutor(*({"form": form} for form in forms))
    assert tuple(tutor.parse(f"{form}!")["verb"] for form in forms) == forms


@pytest.mark.parametrize(
    ("forms", "text"), [(["taLLu"], "tallu"), (["tallu", "paTi"], "taLLu"), (["tja"], "tʲa")]
)
def test_unknown_contrastive_spelling_is_rejected(forms, text):
    with pytest.raises(InputError, match=f"no word '{text}'"):
        build_tutor(*({"form": form} for form in forms)).parse(text)


def test_capitalisation_is_ignored_where_case_is_contrastive():
    tutor = build_tutor({"form": "taLLu"}, {"form": "tallu"})
    assert tutor.parse("Tallu") == {"verb": "tallu"}


def test_inflection_parses_to_its_parts():
    parts = {"prefix": "от-", "verb": "толкать", "aspect": "сов."}
    tutor = load_tutor("ru")
    assert tutor.parse("оттолкнуть") == parts
    assert tutor.romanise(parts) == "ottolknut'"
    assert tutor.parse("толкать") == {"verb": "толкать", "aspect": "несов."}


def test_ungrammatical_combination_is_starred_and_rejected():
    tutor = load_tutor("ru")
    words = {"verb": "класть", "aspect": "сов.", "prefix": "от-"}
    assert tutor.say(words) == "*от- + класть + сов."
    for text in ("откласть", "оттолкать", "от- класть сов."):
        with pytest.raises(InputError, match="Russian has no"):
            tutor.parse(text)


@pytest.mark.parametrize(
    ("code", "text", "message"),
    [
        ("en-full", "psuh left", "no word 'psuh'. Did you mean 'push'"),
        ("en-full", "push lfet", "no word 'lfet'. Did you mean 'left'"),
        ("en-full", "upturn", "no word 'upturn'"),
        ("en-full", "push left right", "'left' and 'right' both fill the slot 'direction'"),
        ("en-full", "", "Choose from: push"),
        ("en-full", "push " * 300, "longer than"),
        ("fa", "hol dadn", "no word 'hol dadn'. Did you mean 'hol d"),
        ("es", "empujar despacio", "no word 'despacio'"),
    ],
)
def test_parse_error_names_its_cause(code, text, message):
    with pytest.raises(InputError, match=message):
        load_tutor(code).parse(text)


def test_contrastive_diacritics_are_required():
    tutor = build_tutor({"form": "妈", "roman": "mā"}, {"form": "马", "roman": "mǎ"})
    assert tutor.parse("mǎ") == {"verb": "马"}
    with pytest.raises(InputError, match=r"could be '妈' .* or '马'"):
        tutor.parse("ma")


def test_script_without_spaces_is_joined_and_segmented():
    words = {"form": "推", "roman": "tuī"}, {"form": "开", "roman": "kāi", "slot": "result"}
    tutor = build_tutor(*words, order=["verb", "result"], separator="")
    label = {"verb": "推", "result": "开"}
    assert (tutor.say(label), tutor.romanise(label)) == ("推开", "tuī kāi")
    assert tutor.parse("推开") == tutor.parse("tuikai") == label


def test_suffix_attaches_in_both_scripts():
    words = {"form": "ит", "roman": "it"}, {"form": "-ти", "roman": "ti", "slot": "tense"}
    tutor = build_tutor(*words, order=["verb", "tense"])
    label = tutor.parse("итти")
    assert (tutor.say(label), tutor.romanise(label)) == ("итти", "itti")


def test_form_in_two_slots_is_resolved_by_position():
    words = {"form": "up"}, {"form": "go"}, {"form": "up", "slot": "way"}
    tutor = build_tutor(*words, order=["verb", "way"])
    assert tutor.parse("up") == {"verb": "up"}
    assert tutor.parse("go up") == {"verb": "go", "way": "up"}


@given(st.text(max_size=20) | st.lists(st.sampled_from(["weg", "-", " ", "heben"])).map("".join))
def test_arbitrary_text_parses_to_known_words_or_raises(text):
    try:
        words = GERMAN_TUTOR.parse(text)
    except InputError:
        return
    assert words and all(form in GERMAN_TUTOR.vocabulary[slot] for slot, form in words.items())
