"""The `[sentences]` and `[generics]` tables: patterns, and references to declared words."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from praxeme.core.generalisation import Construction
from praxeme.core.sentences import split_words
from praxeme.language.fields import LanguageTable, Lemmas, Paradigm, Text
from praxeme.language.morphology import BASE_FORM
from praxeme.quantifiers.scales import Axis, Quantifier, Scale

SpeechAct = Literal[
    "command",
    "report",
    "things",
    "statement",
    "yes_no_question",
    "question",
    "colour_question",
    "generic",
    "kind_question",
]
"""The function of an utterance, which is also the name of its pattern."""

DEFAULT_DETERMINER, INTERROGATIVE_DETERMINER = "the", "how_many"

SENTENCE_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ACTION_PLACEHOLDERS = {"verb", "things", "goal", "direction", "manner"}
SENTENCE_PATTERNS: Mapping[str, set[str]] = {
    "command": _ACTION_PLACEHOLDERS,
    "report": _ACTION_PLACEHOLDERS,
    "statement": {"things", "predicate"},
    "yes_no_question": {"things", "predicate"},
    "question": {"things"},
    "colour_question": {"things", "predicate"},
    "generic": {"noun", "property"},
    "kind_question": {"noun", "property"},
    "things": {"quantifier", "colour", "noun", "near"},
    "near": {"things"},
    "goal": {"things"},
}
"""The placeholders that each pattern of `[sentences]` requires."""

GENERIC_PLACEHOLDER = re.compile(r"\{(\w+)(?:\.(\w+))?\}")
GENERIC_PATTERNS: Mapping[Construction, set[str]] = {
    "generic": {"kind", "property"},
    "habitual": {"verb"},
    "causal": {"verb", "kind", "property"},
}
"""The placeholders that each pattern of `[generics]` requires."""

# With placeholders replaced by NUL: a stray brace, or a placeholder that touches a word.
_MALFORMED_TOKEN = re.compile(r"[{}]|[\w\0]\0|\0\w")


def _expand_string(word: Any) -> Any:
    return {BASE_FORM: word} if isinstance(word, str) else word


def _format_placeholders(names: set[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in sorted(names))


class QuantityRange(LanguageTable):
    """The meaning of a determiner that is on no scale. The keys are those of a scale's word."""

    of: Axis = "proportion"
    exactly: float | None = None
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None

    def build_scale(self) -> Scale:
        """Build a scale whose first word has this range."""
        word = Quantifier(form="means", **self.model_dump(exclude={"of"}))
        return Scale(of=self.of, words=(word, Quantifier.model_validate({"form": "any"})))

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        self.build_scale()
        return self


class Determiner(LanguageTable):
    """A quantifier as it is used in a noun phrase.

    Attributes:
        means: The form of a word on `scale`, or a range. The interrogative has no meaning.
        scale: The name of the scale; empty for the language's default scale.
        min_total: The presupposed minimum size of the restrictor set.
        max_total: The presupposed maximum size of the restrictor set.
        number: The grammatical number of the noun phrase.
    """

    form: Text
    forms: Paradigm = Field(default_factory=dict)
    means: Text | QuantityRange | None = None
    scale: Text = ""
    min_total: int = Field(1, ge=1)
    max_total: int | None = Field(None, ge=1)
    number: Text = "plural"

    @model_validator(mode="before")
    @classmethod
    def _parse_range(cls, table: Any) -> Any:
        # Validated here so that an error describes the range, not both members of the union.
        if isinstance(table, Mapping) and isinstance(table.get("means"), Mapping):
            return {**table, "means": QuantityRange.model_validate(table["means"])}
        return table

    @model_validator(mode="after")
    def _check_meaning(self) -> Self:
        if self.scale and not isinstance(self.means, str):
            raise ValueError(f"scale={self.scale!r} requires `means` to name one of its words")
        if self.max_total and self.max_total < self.min_total:
            raise ValueError(f"min_total={self.min_total} exceeds max_total={self.max_total}")
        return self


class SentencesSection(LanguageTable):
    """The `[sentences]` table. `docs/sentence-languages.md` describes the keys.

    A list of lemmas selects the declared words that sentences use. `None` selects all.
    """

    command: Text
    report: Text
    statement: Text
    yes_no_question: Text
    question: Text
    colour_question: Text
    generic: Text
    kind_question: Text
    things: Text
    near: Text
    goal: Text
    near_distance: float = Field(gt=0, allow_inf_nan=False)
    yes: Text
    no: Text
    numbers: tuple[Text, ...] = Field(min_length=7, max_length=11)
    verbs: Lemmas | None = None
    new_verbs: Lemmas = ()
    directions: Lemmas | None = None
    manners: Lemmas | None = None
    nouns: Lemmas | None = None
    colours: Lemmas | None = None
    properties: Lemmas | None = None
    quantifiers: dict[str, Annotated[Determiner, BeforeValidator(_expand_string)]]
    agreeing: dict[str, Annotated[Paradigm, BeforeValidator(_expand_string)]] = Field(
        default_factory=dict
    )
    contractions: Paradigm = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_patterns(self) -> Self:
        for name, expected in SENTENCE_PATTERNS.items():
            pattern = getattr(self, name)
            actual = [p for p in SENTENCE_PLACEHOLDER.findall(pattern) if p not in self.agreeing]
            if sorted(actual) != sorted(expected):
                raise ValueError(
                    f"{name}: the placeholders must be {_format_placeholders(expected)}, each "
                    f"once; got {pattern!r}. Declare any other in `agreeing`"
                )
            for token in pattern.split():
                if _MALFORMED_TOKEN.search(SENTENCE_PLACEHOLDER.sub("\0", token)):
                    raise ValueError(
                        f"{name}: {token!r} is neither a placeholder nor a word. "
                        "Put spaces around placeholders"
                    )
        return self

    @model_validator(mode="after")
    def _check_function_words(self) -> Self:
        for name in (DEFAULT_DETERMINER, INTERROGATIVE_DETERMINER):
            if name not in self.quantifiers:
                raise ValueError(f"quantifiers: {name!r} is missing. Add it")
        for name, determiner in self.quantifiers.items():
            if name == INTERROGATIVE_DETERMINER and determiner.means is not None:
                raise ValueError(f"quantifiers: {name!r} is interrogative. Remove its `means`")
            if name != INTERROGATIVE_DETERMINER and determiner.means is None:
                raise ValueError(f"quantifiers: {name!r} has no `means`. Add it")
        for name, paradigm in self.agreeing.items():
            if BASE_FORM not in paradigm:
                raise ValueError(f"agreeing: {name!r} has no `form`. Add its base form")
        if split_words(self.yes) == split_words(self.no):
            raise ValueError(f"no: {self.no!r} is the same as `yes`. Change one")
        return self


class GenericsSection(LanguageTable):
    """The `[generics]` table.

    In a pattern, `{kind}` selects a word's `generics` form or else its lemma, and `{kind.NAME}`
    selects its form `NAME`.

    Attributes:
        generic: The pattern for "balls roll".
        habitual: The pattern for "the arm shoves things".
        causal: The pattern for "shoving topples bottles".
        kinds: The lemmas of the nouns to use; `None` for all.
        properties: The lemmas of the properties to use; `None` for all.
    """

    generic: Text = Field(max_length=400)
    habitual: Text | None = Field(None, max_length=400)
    causal: Text | None = Field(None, max_length=400)
    kinds: Lemmas | None = None
    properties: Lemmas | None = None

    def list_form_names(self, role: str) -> set[str]:
        """Return the names of the forms that the patterns select for the placeholder `role`."""
        patterns = " ".join(getattr(self, name) or "" for name in GENERIC_PATTERNS)
        placeholders = GENERIC_PLACEHOLDER.findall(patterns)
        return {
            name for placeholder_role, name in placeholders if placeholder_role == role and name
        }

    @model_validator(mode="after")
    def _check_patterns(self) -> Self:
        for name, expected in GENERIC_PATTERNS.items():
            pattern = getattr(self, name)
            if pattern is None:
                continue
            actual = {role for role, _ in GENERIC_PLACEHOLDER.findall(pattern)}
            if actual != expected:
                raise ValueError(
                    f"{name}: the placeholders must be {_format_placeholders(expected)}; "
                    f"got {pattern!r}"
                )
        return self
