"""Normalization of user-supplied text for matching, and escaping for terminal output."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_CONTROL_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
_INVISIBLE_PATTERN = re.compile(
    r"\x1b\[[\d;]*m|[\x00\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060"
    r"\u2066-\u2069\ufeff]"
)
_TOKEN_PATTERN = re.compile(r"[^\s_/'’‐–-]+")
_CONTRASTIVE_DECOMPOSITIONS = ("<super>", "<sub>")


def strip_invisible_characters(text: str) -> str:
    r"""Remove ANSI colour codes, NUL and zero-width formatting characters from `text`.

    ZWJ and ZWNJ are kept, because they are part of the spelling in several scripts.

    >>> strip_invisible_characters("\u200epush\x00")
    'push'
    """
    return _INVISIBLE_PATTERN.sub("", text)


def normalize_spelling(text: str) -> str:
    """Normalize `text` to NFC with single spaces and no invisible characters, preserving case."""
    return " ".join(unicodedata.normalize("NFC", strip_invisible_characters(text)).split())


def normalize_unicode(text: str) -> str:
    """Normalize the Unicode form and whitespace of `text`, preserving letter case.

    This is NFKC, except that superscripts and subscripts are preserved: they mark phonemes, tones
    and indices.

    >>> normalize_unicode(" ｋʰa   Ma⁵⁵")
    'kʰa Ma⁵⁵'
    """
    text = strip_invisible_characters(text)
    if not unicodedata.is_normalized("NFKC", text):
        text = unicodedata.normalize("NFC", "".join(map(_decompose_character, text)))
    return " ".join(text.split())


def normalize_text(text: str) -> str:
    """Return a key for matching names regardless of case, whitespace and Unicode form.

    Use `make_word_key` for a speaker's words, in which letter case can be contrastive.

    >>> normalize_text("  Hol   DADAN ") == normalize_text("ｈｏｌ dadan")
    True
    >>> normalize_text("Maßen") == normalize_text("massen")
    False
    """
    return _convert_to_lowercase(normalize_unicode(text))


def make_word_key(word: str) -> str:
    """Return a key that is equal for two spellings if and only if they are the same word.

    A final full stop, an initial capital and all capitals are typing conventions and are ignored.
    Case is preserved where it cannot be one: in a mixed-case token, as in transliterations, and
    in a word with a single cased letter, such as a code.

    >>> [make_word_key(word) for word in ("Push.", "PUSH", "A few", "taLLu", "A", "tʲa")]
    ['push', 'push', 'a few', 'taLLu', 'A', 'tʲa']
    """
    text = normalize_unicode(word)
    text = text.removesuffix(".").rstrip() or text
    if text.islower() or sum(letter.lower() != letter.upper() for letter in text) < 2:
        return text
    return _TOKEN_PATTERN.sub(lambda match: _remove_capitalization(match[0]), text)


def find_common_spellings(words: Iterable[str]) -> dict[str, str]:
    """Map each spelling in `words` to the most frequent spelling of the same word.

    >>> find_common_spellings(["Few", "few", "few.", "few"])
    {'few': 'few', 'Few': 'few', 'few.': 'few'}
    """
    spelling_by_key: dict[str, str] = {}
    return {
        word: spelling_by_key.setdefault(make_word_key(word), normalize_spelling(word))
        for word, _ in Counter(words).most_common()
    }


def escape_control_characters(text: str) -> str:
    r"""Escape the control characters in `text`, so that a terminal does not interpret them.

    >>> print(escape_control_characters("red\x1b[0m"))
    red\x1b[0m
    """
    return text.translate(_CONTROL_ESCAPES)


def _decompose_character(character: str) -> str:
    is_contrastive = unicodedata.decomposition(character).startswith(_CONTRASTIVE_DECOMPOSITIONS)
    return character if is_contrastive else unicodedata.normalize("NFKD", character)


def _convert_to_lowercase(text: str) -> str:
    # str.casefold would merge ß with ss. str.lower leaves a combining dot on the Turkish İ.
    return text.replace("İ", "i").lower()


def _remove_capitalization(token: str) -> str:
    # Superscript letters and ß count as lowercase, but are also written among capitals.
    letters = [letter for letter in token if letter.lower() != letter.upper() and letter != "ß"]
    is_mixed_case = len({letter.isupper() for letter in letters}) > 1 and any(
        letter.isupper() for letter in letters[1:]
    )
    return token if is_mixed_case else _convert_to_lowercase(token)
