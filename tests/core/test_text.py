import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.core.text import (
    find_common_spellings,
    make_word_key,
    normalize_text,
    normalize_unicode,
)


@pytest.mark.parametrize(
    "pair", ["tʲa tja", "kʰa kha", "Maßen massen", "ma⁵⁵ ma55", "taLLu tallu", "A a", "ılık ilik"]
)
def test_contrastive_spellings_have_different_word_keys(pair):
    first, second = pair.split()
    assert make_word_key(first) != make_word_key(second)


@pytest.mark.parametrize(
    "spellings",
    [
        ["push", "Push", "PUSH", "push.", "ｐｕｓｈ", "\u200epush "],
        ["a few", "A few", "A Few", "A FEW"],
        ["kʰa", "Kʰa", "KʰA"],
        ["οδός", "ΟΔΌΣ"],
        ["it", "İt"],
        ["ガク", "ｶﾞｸ"],
    ],
)
def test_typing_variants_have_one_word_key(spellings):
    assert len(set(map(make_word_key, spellings))) == 1


def test_common_spelling_is_composed():
    assert set(find_common_spellings(["pre\u0302t", "Prêt"]).values()) == {"prêt"}


@given(st.text("aAäÄ밀다ガéʰ ", max_size=8))
def test_normalization_ignores_the_unicode_form(text):
    assert normalize_unicode(unicodedata.normalize("NFD", text)) == normalize_unicode(text)
    assert normalize_text(normalize_text(text)) == normalize_text(text)
