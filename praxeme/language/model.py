"""The in-memory model of a language file."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator

from praxeme.core import formats
from praxeme.core.domain import BASIC, Domain, load_domain
from praxeme.core.errors import InputError
from praxeme.core.features import NONE, VERB
from praxeme.language.fields import Form, LanguageTable, Lemma, Slots, Text, check_unique_keys
from praxeme.language.lexemes import (
    ActionLexeme,
    Colours,
    Inflection,
    Nouns,
    Properties,
    WordSense,
)
from praxeme.language.sections import GenericsSection, SentencesSection
from praxeme.quantifiers.scales import Scale

MAX_SLOT_COUNT = 8
MAX_SENSE_COUNT = 20_000
DEFAULT_SCALE = "proportional"


def check_language_code(code: str) -> str:
    """Return `code` if it is usable as a file name."""
    if not re.fullmatch(r"\w[\w-]{0,39}", code):
        raise InputError(
            f"Invalid language code {code!r}. Use up to 40 letters, digits and hyphens: 'pt-br'."
        )
    return code


def _serialize_domain(domain: Domain) -> str | dict[str, Any]:
    return domain.name if domain == BASIC else domain.to_dict()


class Language(LanguageTable):
    """The words of a language, with their forms and meanings.

    Attributes:
        note: The authorship of the file and the extent of its verification.
        domain: The object kinds, features and schemas to which meanings refer.
        order: The slots of a label, in speaking order.
        separator: The text between written words; empty for Mandarin or Japanese.
        generic_ratio: A generalisation is true if its rate exceeds the rate in the comparison
            class by more than this factor.
        senses: The senses of all action words, from the `[[word]]` tables.
        inflections: The fused forms of verbs. A verb that has any is used in no other form.
        nouns: Words for object kinds, by lemma.
        colours: Words for colours, by lemma.
        properties: Words for the properties of kinds, by lemma.
        quantifiers: Scales of quantifiers, by name.
        generics: Patterns for generalisations.
        sentences: Patterns for sentences about a table of objects.
    """

    format: int = Field(formats.LANGUAGE.version, ge=1, le=formats.LANGUAGE.version)
    code: Annotated[Text, AfterValidator(check_language_code)]
    name: Form
    note: Text = ""
    domain: Annotated[
        Domain, PlainValidator(lambda value: load_domain(value)), PlainSerializer(_serialize_domain)
    ] = BASIC
    order: Slots = Field((VERB,), max_length=MAX_SLOT_COUNT)
    separator: Literal[" ", ""] = " "
    generic_ratio: float | None = Field(None, ge=1, allow_inf_nan=False)
    senses: tuple[WordSense, ...] = Field((), alias="word", max_length=MAX_SENSE_COUNT)
    inflections: tuple[Inflection, ...] = Field((), alias="inflection", max_length=MAX_SENSE_COUNT)
    nouns: Nouns = Field(default_factory=dict)
    colours: Colours = Field(default_factory=dict)
    properties: Properties = Field(default_factory=dict)
    quantifiers: Annotated[dict[Lemma, Scale], BeforeValidator(check_unique_keys)] = Field(
        default_factory=dict
    )
    generics: GenericsSection | None = None
    sentences: SentencesSection | None = None

    def __repr__(self) -> str:
        return f"<Language {self.code!r} ({self.name}): {len(self.senses)} senses>"

    @cached_property
    def label_senses(self) -> tuple[WordSense, ...]:
        """The senses that the verb tutor uses."""
        return tuple(sense for sense in self.senses if sense.labels)

    @cached_property
    def lexemes(self) -> dict[tuple[str, str], ActionLexeme]:
        """The action words, by slot and lemma."""
        groups = defaultdict(list)
        for sense in self.senses:
            groups[sense.slot, sense.form].append(sense)
        return {key: ActionLexeme.from_senses(senses) for key, senses in groups.items()}

    @cached_property
    def vocabulary(self) -> dict[str, tuple[str, ...]]:
        """The verb tutor's forms in each non-empty slot, in speaking order."""
        forms = {
            slot: tuple(dict.fromkeys(s.form for s in self.label_senses if s.slot == slot))
            for slot in self.order
        }
        return {slot: slot_forms for slot, slot_forms in forms.items() if slot_forms}

    @cached_property
    def direction(self) -> Literal["ltr", "rtl"]:
        """The writing direction of the script."""
        letters = "".join(sense.form for sense in self.senses)
        classes = [unicodedata.bidirectional(letter) for letter in letters]
        return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"

    @cached_property
    def schemas(self) -> tuple[str, ...]:
        """The plug-in schemas outside `domain` to which its words refer."""
        names = {schema for sense in self.senses for schema in sense.when.get("schema", ())}
        domain_names = dict(self.domain.weighted_schemas + BASIC.weighted_schemas)
        return tuple(sorted(names - {*domain_names, NONE}))

    @property
    def genders(self) -> set[str]:
        """The genders that its nouns declare."""
        return {noun.gender for noun in self.nouns.values() if noun.gender}

    @property
    def default_scale(self) -> str:
        """The name of the scale that tutors use by default; empty if there is no scale."""
        fallback = next(iter(self.quantifiers), "")
        return DEFAULT_SCALE if DEFAULT_SCALE in self.quantifiers else fallback

    @property
    def section_names(self) -> list[str]:
        """The sections that tutors other than the verb tutor can use."""
        sections = {
            "nouns": any(noun.scenes for noun in self.nouns.values()),
            "colours": any(colour.scenes for colour in self.colours.values()),
            "quantifiers": self.quantifiers,
            "generics": self.generics,
            "sentences": self.sentences,
        }
        return [name for name, content in sections.items() if content]

    def to_dict(self) -> dict[str, Any]:
        """Return the tables of a self-contained file that loads as this language."""
        tables = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {"format": formats.LANGUAGE.version} | tables

    def to_toml(self) -> str:
        """Return the text of a self-contained file that loads as this language."""
        import tomli_w

        return tomli_w.dumps(self.to_dict())
