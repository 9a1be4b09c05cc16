"""The generics tutor: it states and judges generalisations over a set of episodes."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from praxeme.agents.tutor.protocol import BaseTutor
from praxeme.agents.tutor.verbs import Tutor
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import VERB
from praxeme.core.generalisation import Generalisation, has_property
from praxeme.language.loader import find_section_language
from praxeme.language.model import Language
from praxeme.language.phrasebook import Phrasebook


def is_characteristic(
    property_value: str, members: Sequence[Episode], others: Sequence[Episode], ratio: float
) -> bool:
    """Return whether the property is over `ratio` times as frequent in `members` as in `others`."""

    def compute_rate(episodes: Sequence[Episode]) -> float:
        return fmean(has_property(property_value, episode.features) for episode in episodes)

    return bool(members and others) and compute_rate(members) > ratio * compute_rate(others)


def is_generic_true(
    kind: str, property_value: str, episodes: Sequence[Episode], ratio: float
) -> bool:
    """Return whether the property is characteristic of `kind`, compared with the other kinds."""
    members = [episode for episode in episodes if episode.features["object"] == kind]
    others = [episode for episode in episodes if episode.features["object"] != kind]
    return is_characteristic(property_value, members, others, ratio)


class GenericsTutor(BaseTutor[Sequence[Episode], Generalisation]):
    """A tutor of generics, habituals and causals. A situation is a sequence of episodes.

    A generalisation is true if its rate exceeds that of its comparison class by more than the
    language's `generic_ratio`. The comparison class is the other kinds for a generic, the other
    actions on the same kind for a causal, and the other verbs for a habitual.

    Attributes:
        verb_tutor: The tutor whose verbs it uses.
        phrasebook: The sentences that it can generate.
    """

    language: Language

    def __init__(self, verb_tutor: Tutor) -> None:
        if verb_tutor.language is None:
            raise InputError(
                f"{verb_tutor.name} is a tutor written in Python, so it has no [generics] section. "
                "Choose a language that has a file."
            )
        self.verb_tutor, self.code, self.name = verb_tutor, verb_tutor.code, verb_tutor.name
        self.language = find_section_language(verb_tutor.language, "generics")
        self.domain = verb_tutor.domain
        self.phrasebook = Phrasebook.from_language(
            self.language, self.name, verb_tutor.vocabulary[VERB]
        )

    def utterances(self, episodes: Sequence[Episode], /) -> list[tuple[Generalisation, float]]:
        """Return the true generalisations, with uniform probabilities."""
        meanings = [m for m in self.phrasebook.sentences if self.is_true(m, episodes)]
        return [(meaning, 1 / len(meanings)) for meaning in meanings]

    def is_true(self, meaning: Generalisation, episodes: Sequence[Episode], /) -> bool:
        """Return whether `meaning` is true of `episodes`."""
        ratio = self.language.generic_ratio
        assert ratio is not None
        construction = meaning.get_construction()
        if construction == "generic":
            return is_generic_true(meaning.kind, meaning.property, episodes, ratio)
        if construction == "causal":
            kind_episodes = [e for e in episodes if e.features["object"] == meaning.kind]
            return is_characteristic(
                meaning.property, *self._partition_by_verb(meaning.verb, kind_episodes), ratio
            )
        counts = {
            verb: len(self._partition_by_verb(verb, episodes)[0]) for verb in self.phrasebook.verbs
        }
        count = counts.pop(meaning.verb, 0)
        return bool(counts) and count > ratio * fmean(counts.values())

    def say(self, meaning: Generalisation, /) -> str:
        """Return the sentence for `meaning`."""
        if meaning not in self.phrasebook.sentences:
            raise InputError(f"{self.name} has no sentence for {meaning}.")
        return self.phrasebook.sentences[meaning]

    def parse_all(self, text: str) -> list[Generalisation]:
        """Return the meanings of `text`."""
        return self.phrasebook.list_meanings(text)

    def parse(self, text: str) -> Generalisation:
        """Return the only meaning of `text`, or raise an `InputError` that suggests a sentence."""
        return self.phrasebook.parse_sentence(text)

    def list_words(self) -> Mapping[str, Sequence[str]]:
        """Return the base forms of its nouns, properties and verbs."""
        return self.phrasebook.list_words()

    def _partition_by_verb(
        self, verb: str, episodes: Sequence[Episode]
    ) -> tuple[list[Episode], list[Episode]]:
        """Split `episodes` into those of which `verb` is true and the rest."""
        matching: list[Episode] = []
        others: list[Episode] = []
        for episode in episodes:
            is_match = self.verb_tutor.is_true({VERB: verb}, episode.features)
            (matching if is_match else others).append(episode)
        return matching, others
