"""Word declarations: the meaning and the forms of each word in a language file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import BeforeValidator, Field

from praxeme.core.features import NONE, VERB, FeatureStructure
from praxeme.core.toml_tables import normalize_keys
from praxeme.language.fields import (
    Condition,
    Form,
    Forms,
    LanguageTable,
    Lemma,
    Lemmas,
    Paradigm,
    Slot,
    Text,
    Values,
    check_unique_keys,
)

MAX_WORDS_PER_TABLE = 200


class WrittenForm(LanguageTable):
    """The spellings of a word or an inflection.

    Attributes:
        form: The spelling. A leading or trailing hyphen marks an affix.
        roman: The romanisation.
        spellings: Alternative spellings that are accepted as input.
    """

    form: Form
    roman: Text = ""
    spellings: Forms = ()


class WordSense(WrittenForm):
    """One sense of an action word, from a `[[word]]` table.

    Attributes:
        when: The sense is true of an episode if each feature has one of the listed values.
        frequency: The sampling weight among the true senses of the slot.
        forms: Inflected forms of the word. One sense declares them for all.
        labels: Whether the verb tutor uses the sense. If false, only sentences do.
    """

    slot: Slot = VERB
    gloss: Text = ""
    when: Condition
    frequency: float = Field(1, ge=1e-9, le=1e12, allow_inf_nan=False)
    forms: Paradigm = Field(default_factory=dict)
    labels: bool = True

    def matches_features(self, features: FeatureStructure) -> bool:
        """Return whether `features` satisfies `when`. A missing feature has the value `none`."""
        return all(features.get(name, NONE) in values for name, values in self.when.items())


class Inflection(WrittenForm):
    """The single word into which a verb and the `words` of other slots fuse."""

    words: Annotated[dict[str, Form], BeforeValidator(normalize_keys)]


@dataclass(frozen=True)
class ActionLexeme:
    """An action word: all senses that share a slot and a form, with their inflected forms."""

    slot: str
    lemma: str
    senses: tuple[WordSense, ...]
    forms: Mapping[str, str]

    @classmethod
    def from_senses(cls, senses: Sequence[WordSense]) -> Self:
        """Combine `senses`, which must share a slot and a form."""
        forms = {name: form for sense in senses for name, form in sense.forms.items()}
        return cls(senses[0].slot, senses[0].form, tuple(senses), forms)

    def matches_features(self, features: FeatureStructure) -> bool:
        """Return whether any sense is true of `features`."""
        return any(sense.matches_features(features) for sense in self.senses)


class Predicate(LanguageTable):
    """A word that is true of objects. Its lemma is its key in the enclosing table.

    Attributes:
        means: The kinds, colours or properties of which it is true.
        forms: Inflected forms.
    """

    means: Values = Field(min_length=1)
    forms: Paradigm = Field(default_factory=dict)


class SceneWord(Predicate):
    """A colour word, and the base class of `Noun`.

    Attributes:
        also: Further forms that are accepted in a query about a scene.
        scenes: Whether the scene tutor uses the word.
    """

    also: Lemmas = ()
    scenes: bool = True


class Noun(SceneWord):
    """A word for one or more object kinds.

    Attributes:
        gender: The noun class with which other words agree.
    """

    gender: Text = ""


_UNIQUE_KEYS = BeforeValidator(check_unique_keys)
Nouns = Annotated[dict[Lemma, Noun], Field(max_length=MAX_WORDS_PER_TABLE), _UNIQUE_KEYS]
Colours = Annotated[dict[Lemma, SceneWord], Field(max_length=MAX_WORDS_PER_TABLE), _UNIQUE_KEYS]
Properties = Annotated[dict[Lemma, Predicate], Field(max_length=MAX_WORDS_PER_TABLE), _UNIQUE_KEYS]
