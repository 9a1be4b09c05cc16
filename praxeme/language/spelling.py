"""Conversion between the words in slots and written text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from itertools import accumulate, islice

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.features import VERB, Words
from praxeme.core.text import make_word_key, normalize_text, normalize_unicode
from praxeme.language.lexemes import WrittenForm
from praxeme.language.model import Language

MAX_TEXT_LENGTH = 1000
_MAX_SEGMENTATION_COUNT = 1000

# Accents, tone marks, Hebrew and Arabic vowel points, and the apostrophes of romanisations.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u02b9-\u02bf'\u2018\u2019]")
_ARABIC_TO_PERSIAN = str.maketrans("يك", "یک")

KeyFunction = Callable[[str], str]
"""Maps a token to a key. Tokens with equal keys match."""


def _remove_punctuation(token: str) -> str:
    return "".join(c for c in token if unicodedata.category(c)[0] in "LMNS" or c == "'")


def _remove_optional_marks(token: str) -> str:
    unmarked = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", token))
    return unicodedata.normalize("NFC", unmarked).translate(_ARABIC_TO_PERSIAN)


def _make_exact_key(token: str) -> str:
    return _remove_punctuation(normalize_unicode(token))


def _make_cased_key(token: str) -> str:
    return _remove_punctuation(make_word_key(token))


def _make_unmarked_cased_key(token: str) -> str:
    return _remove_optional_marks(_make_cased_key(token))


def _make_caseless_key(token: str) -> str:
    return _remove_punctuation(normalize_text(token))


def _make_unmarked_caseless_key(token: str) -> str:
    # casefold maps ß to ss, which is how it is typed in capitals.
    return _remove_optional_marks(_make_caseless_key(token).casefold())


@dataclass(frozen=True)
class _Segment:
    """A contiguous part of an utterance: one word, or several that fuse into an inflection."""

    words: Words
    form: str
    roman: str
    spellings: tuple[str, ...]
    is_inflection: bool = False


Segmentation = tuple[_Segment, ...]


class Spelling:
    """Writes and parses the labels of one language.

    >>> from praxeme.language.loader import load_language
    >>> Spelling(load_language("es")).parse_text("Dejar  CAER")
    {'verb': 'dejar caer'}

    Attributes:
        fused_slots: The slots whose words become part of an inflected verb.
    """

    def __init__(self, language: Language) -> None:
        self._language = language
        self._words = {
            (slot, lemma): _build_segment({slot: lemma}, lexeme.senses)
            for (slot, lemma), lexeme in language.lexemes.items()
            if lexeme.senses[0].labels
        }
        self._inflections = {
            frozenset(i.words.items()): _build_segment(i.words, [i], is_inflection=True)
            for i in language.inflections
        }
        self._inflected_verbs = {inflection.words[VERB] for inflection in language.inflections}
        self.fused_slots = {slot for i in language.inflections for slot in i.words}

    def has_form(self, words: Words) -> bool:
        """Return whether the language has a form for this combination of words."""
        is_inflected = words.get(VERB) in self._inflected_verbs
        return not is_inflected or self._find_inflection(words) is not None

    def format_words(self, words: Words) -> str:
        """Return the written form of `words`."""
        return self._join_segments(words, lambda segment: segment.form, self._language.separator)

    def romanise_words(self, words: Words) -> str:
        """Return the romanised form of `words`, as far as the file provides one."""
        return self._join_segments(words, lambda segment: segment.roman, " ")

    def list_readings(self, text: str) -> list[Words]:
        """Return the best readings of `text`, which may use any spelling and any word order."""
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(
                f"The command is longer than {MAX_TEXT_LENGTH} characters; got {len(text)}."
            )
        # Case and diacritics can be contrastive, so they are ignored only if nothing else matches.
        for segmenter in self._segmenters:
            candidates = islice(segmenter.iterate_segmentations(text), _MAX_SEGMENTATION_COUNT)
            if segmentations := list(filter(self._is_grammatical, candidates)):
                return self._select_best_readings(text, segmentations)
        return []

    def parse_text(self, text: str) -> Words:
        """Return the only reading of `text`, or raise an `InputError` that gives the cause."""
        readings = self.list_readings(text)
        if not readings:
            raise InputError(self._describe_parse_failure(text))
        if len(readings) > 1:
            options = " or ".join(
                f"{self.format_words(w)!r} ({', '.join(w)})" for w in readings[:2]
            )
            raise InputError(f"{text!r} could be {options}. Spell it as the language file does.")
        return readings[0]

    @cached_property
    def _segmenters(self) -> list["_Segmenter"]:
        """The segmenters, from the strictest to the most lenient."""
        segments = [*self._inflections.values(), *self._words.values()]
        tokens = {t for segment in segments for text in segment.spellings for t in text.split()}
        if any(_make_cased_key(token) != _make_caseless_key(token) for token in tokens):
            # Case is contrastive, so an unknown "tallu" must not match "taLLu".
            lenient_keys = _make_cased_key, _make_unmarked_cased_key
        else:
            lenient_keys = _make_caseless_key, _make_unmarked_caseless_key
        has_spaces = bool(self._language.separator)
        return [_Segmenter(segments, key, has_spaces) for key in (_make_exact_key, *lenient_keys)]

    def _is_grammatical(self, segmentation: Segmentation) -> bool:
        """Reject an inflected verb that is spelled as the sequence of its parts."""
        part_count = sum(not self.fused_slots.isdisjoint(part.words) for part in segmentation)
        return (
            part_count < 2
            or self._merge_segments(segmentation).get(VERB) not in self._inflected_verbs
        )

    def _find_inflection(self, words: Words) -> _Segment | None:
        fused_words = (word for word in words.items() if word[0] in self.fused_slots)
        return self._inflections.get(frozenset(fused_words))

    def _join_segments(
        self, words: Words, get_spelling: Callable[[_Segment], str], separator: str
    ) -> str:
        segments = {
            slot: self._words.get((slot, form)) or _Segment({slot: form}, form, form, ())
            for slot, form in self._sort_slots(words).items()
        }
        if inflection := self._find_inflection(words):
            segments = {s: x for s, x in segments.items() if s == VERB or s not in self.fused_slots}
            segments[VERB] = inflection
        elif len(words) > 1 and not self.has_form(words):
            # A learner can produce ungrammatical combinations, which linguists mark with a star.
            return "*" + " + ".join(map(get_spelling, segments.values()))
        return _join_forms(map(get_spelling, segments.values()), separator)

    def _sort_slots(self, words: Words) -> dict[str, str]:
        return {slot: words[slot] for slot in self._language.order if slot in words} | dict(words)

    def _select_best_readings(self, text: str, segmentations: list[Segmentation]) -> list[Words]:
        ranks = [self._rank_segmentation(text, segmentation) for segmentation in segmentations]
        best_rank = min(ranks)
        best = (
            self._merge_segments(s)
            for s, r in zip(segmentations, ranks, strict=True)
            if r == best_rank
        )
        return list({frozenset(words.items()): words for words in best}.values())

    def _rank_segmentation(self, text: str, segmentation: Segmentation) -> tuple[int, ...]:
        """Prefer a verb, fewer segments, inflections, speaking order and the main spelling."""
        words = self._merge_segments(segmentation)
        slots = [VERB if part.is_inflection else next(iter(part.words)) for part in segmentation]
        return (
            VERB not in words,
            len(segmentation),
            not any(segment.is_inflection for segment in segmentation),
            slots != sorted(slots, key=self._language.order.index),
            normalize_text(self.format_words(words)) != normalize_text(text),
        )

    def _merge_segments(self, segmentation: Segmentation) -> Words:
        return self._sort_slots({s: f for part in segmentation for s, f in part.words.items()})

    def _describe_parse_failure(self, text: str) -> str:
        segmenter, name = self._segmenters[-1], self._language.name
        segments, remainder = segmenter.match_longest_prefix(text)
        slots = [slot for segment in segments for slot in segment.words]
        if remainder:
            spellings = segmenter.list_spellings(slots) or segmenter.list_spellings()
            # The unknown word may be a misspelt phrase.
            phrases = [make_word_key(" ".join(remainder[:length])) for length in (1, 2, 3)]
            unknown_phrase = max(phrases, key=lambda phrase: _compute_similarity(phrase, spellings))
            hint = format_suggestion(unknown_phrase, spellings)
            return f"{name} has no word {unknown_phrase!r}. {hint}"
        if repeated_slot := next((slot for slot in slots if slots.count(slot) > 1), None):
            forms = " and ".join([repr(s.form) for s in segments if repeated_slot in s.words][:2])
            return f"{forms} both fill the slot {repeated_slot!r} in {name}. Give one of them."
        hint = format_suggestion(make_word_key(text), segmenter.list_spellings())
        return f"{name} has no form {text!r}. {hint}"


class _Segmenter:
    """Splits text into declared segments, comparing tokens by `make_key`."""

    def __init__(
        self, segments: Sequence[_Segment], make_key: KeyFunction, has_spaces: bool
    ) -> None:
        self._segments, self._make_key, self._has_spaces = segments, make_key, has_spaces
        self._segments_by_key: dict[str, list[_Segment]] = defaultdict(list)
        for segment in segments:
            for key in {"".join(map(make_key, text.split())) for text in segment.spellings}:
                self._segments_by_key[key].append(segment)
        self._max_key_length = max(map(len, self._segments_by_key), default=0)

    def list_spellings(self, filled_slots: Sequence[str] = ()) -> list[str]:
        """Return the spellings of the segments that use none of `filled_slots`."""
        available = (s for s in self._segments if s.words.keys().isdisjoint(filled_slots))
        return list(dict.fromkeys(text for segment in available for text in segment.spellings))

    def iterate_segmentations(self, text: str) -> Iterator[Segmentation]:
        """Yield each segmentation of all of `text` that fills no slot twice."""
        tokens = [self._make_key(token) for token in text.split()]
        letters, boundaries = "".join(tokens), {0, *accumulate(map(len, tokens))}

        def extend_prefix(prefix: Segmentation, start: int) -> Iterator[Segmentation]:
            if prefix and start == len(letters):
                yield prefix
            filled_slots = {slot for segment in prefix for slot in segment.words}
            can_start = start in boundaries or not self._has_spaces or prefix[-1].form.endswith("-")
            for end, segment in self._iterate_matches(letters, start):
                is_suffix = segment.form.startswith("-")
                if filled_slots.isdisjoint(segment.words) and (can_start or is_suffix):
                    yield from extend_prefix((*prefix, segment), end)

        return extend_prefix((), 0)

    def match_longest_prefix(self, text: str) -> tuple[list[_Segment], list[str]]:
        """Return the segments of `text` before its first unknown word, and the remaining tokens."""
        tokens = text.split()
        segments: list[_Segment] = []
        while tokens:
            for length in range(min(len(tokens), self._max_key_length), 0, -1):
                if match := next(self.iterate_segmentations(" ".join(tokens[:length])), None):
                    segments += match
                    del tokens[:length]
                    break
            else:
                break
        return segments, tokens

    def _iterate_matches(self, letters: str, start: int) -> Iterator[tuple[int, _Segment]]:
        for end in range(min(len(letters), start + self._max_key_length), start, -1):
            for segment in self._segments_by_key.get(letters[start:end], ()):
                yield end, segment


def _compute_similarity(phrase: str, spellings: Sequence[str]) -> float:
    closest = get_close_matches(phrase, spellings, n=1)
    return SequenceMatcher(None, phrase, closest[0]).ratio() if closest else 0


def _build_segment(
    words: Words, entries: Sequence[WrittenForm], is_inflection: bool = False
) -> _Segment:
    form = entries[0].form
    roman = next((entry.roman for entry in entries if entry.roman), form)
    # An affix is an affix in both scripts, even if the romanisation omits the hyphen.
    roman = "-" * form.startswith("-") + roman.strip("-") + "-" * form.endswith("-")
    alternatives = (spelling for entry in entries for spelling in entry.spellings)
    return _Segment(words, form, roman, (form, roman, *alternatives), is_inflection)


def _join_forms(forms: Iterable[str], separator: str) -> str:
    """Join `forms` with `separator`, attaching affixes directly.

    >>> _join_forms(["sanft", "weg-", "schieb", "-en"], " ")
    'sanft wegschieben'
    """
    text = ""
    for form in forms:
        if text and (text.endswith("-") or form.startswith("-")):
            text = text.removesuffix("-") + form.removeprefix("-")
        else:
            text = f"{text}{separator}{form}" if text else form
    return text
