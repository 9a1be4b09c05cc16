"""Selection of inflected forms, for every grammar in a language file."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from praxeme.language.lexemes import Predicate

BASE_FORM = "form"
"""The key of the fallback form in a resolved paradigm."""

SENTENCE_FORM, GENERIC_FORM = "sentences", "generics"
"""The names of the forms that replace a word's lemma in `[sentences]` and in `[generics]`."""

NUMBERS = ("singular", "plural")

ResolvedParadigm = Mapping[str, str]
"""The forms of a word that one grammar uses, including `BASE_FORM`."""


def resolve_paradigm(
    lemma: str, forms: Mapping[str, str], base_name: str, names: Collection[str]
) -> dict[str, str]:
    """Return the `forms` listed in `names`, with `forms[base_name]` or `lemma` as the fallback.

    >>> resolve_paradigm("girar", {"sentences": "gira", "noun": "giro"}, "sentences", ["report"])
    {'form': 'gira'}
    """
    selected = {name: form for name, form in forms.items() if name in names}
    return {BASE_FORM: forms.get(base_name, lemma)} | selected


def select_form(paradigm: ResolvedParadigm, *names: str) -> str:
    """Return the first form among `names` that `paradigm` has, or else its fallback."""
    return next(paradigm[name] for name in (*names, BASE_FORM) if name in paradigm)


def get_agreement_names(gender: str, number: str) -> tuple[str, ...]:
    """Return the names of the forms that agree with a noun, most specific first."""
    return f"{gender}_{number}", number, gender


def list_agreement_names(genders: Collection[str], numbers: Collection[str]) -> set[str]:
    """Return every form name that agreement can select."""
    return {f"{gender}_{number}" for gender in genders for number in numbers}.union(
        genders, numbers
    )


def index_lemmas_by_value(
    words: Mapping[str, Predicate], lemmas: Sequence[str] | None, values: Iterable[str]
) -> dict[str, str]:
    """Map each of `values` to the first word that denotes it and none of the others.

    Args:
        words: The declared words, by lemma.
        lemmas: The candidates, in order of preference; `None` for all of `words`.
        values: The kinds, colours or properties that the grammar can express.
    """
    expressible = set(values)
    lemma_by_value: dict[str, str] = {}
    for lemma in words if lemmas is None else lemmas:
        denoted = expressible.intersection(words[lemma].means if lemma in words else ())
        if len(denoted) == 1:
            lemma_by_value.setdefault(denoted.pop(), lemma)
    return lemma_by_value
