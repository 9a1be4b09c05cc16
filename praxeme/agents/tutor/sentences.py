"""The sentence tutor: it describes a table of objects, and judges commands by their outcome."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import dist
from pathlib import Path
from typing import Self

import numpy as np

from praxeme.agents.tutor.generics import is_generic_true
from praxeme.agents.tutor.protocol import BaseTutor
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.tabletop import Tabletop, TabletopOutcome
from praxeme.language.loader import find_section_language, load_language
from praxeme.language.model import Language
from praxeme.language.morphology import select_form
from praxeme.language.scrambling import scramble_sentences
from praxeme.language.sections import DEFAULT_DETERMINER, SpeechAct
from praxeme.language.sentence_grammar import PARSED_ROLES, Roles, SentenceGrammar, SentenceMeaning
from praxeme.language.sentence_lexicon import WORD_CLASS_BY_ROLE

MAX_DISTURBANCE_METRES = 0.01
"""A command is not obeyed if any other object is displaced by this distance."""

_ACTION_ROLES = ("verb", "direction", "manner")


@dataclass(frozen=True)
class TableSituation:
    """A table of objects, and the outcome of the arm's actions on it if there were any."""

    table: Tabletop
    outcome: TabletopOutcome | None = None


def match_noun_phrase(roles: Roles, scope: str, table: Tabletop) -> list[int]:
    """Return the indices of the objects that match the noun and the colour of `scope`.

    `scope` is the prefix of the roles: `""`, `"near."` or `"goal."`.
    """
    return [
        index
        for index, thing in enumerate(table)
        if thing.kind == roles[f"{scope}noun"]
        and roles.get(f"{scope}colour", thing.colour) == thing.colour
    ]


def find_restrictor_set(roles: Roles, table: Tabletop, near_distance: float) -> list[int]:
    """Return the indices of the objects over which the determiner quantifies."""
    candidates = match_noun_phrase(roles, "", table)
    if "near.noun" not in roles:
        return candidates
    landmarks = match_noun_phrase(roles, "near.", table)
    return [
        index
        for index in candidates
        if any(
            landmark != index
            and dist(table[index].position, table[landmark].position) <= near_distance
            for landmark in landmarks
        )
    ]


def has_unique_landmarks(roles: Roles, table: Tabletop) -> bool:
    """Return whether each landmark in `roles` matches exactly one object."""
    scopes = [scope for scope in ("near.", "goal.") if f"{scope}noun" in roles]
    return all(len(match_noun_phrase(roles, scope, table)) == 1 for scope in scopes)


class SentenceTutor(BaseTutor[TableSituation, SentenceMeaning]):
    """The tutor of a language's `[sentences]` section. It observes the true state of the table.

    Attributes:
        grammar: Generates and parses its sentences.
    """

    language: Language

    def __init__(self, language: Language) -> None:
        if language.sentences is None:
            raise InputError(f"{language.name} has no [sentences] section.")
        self.language, self.code, self.name = language, language.code, language.name
        self.domain, self.grammar = language.domain, SentenceGrammar(language)
        self._near_distance = language.sentences.near_distance

    @classmethod
    def load(cls, code_or_path: str | Path) -> Self:
        """Load the tutor of a built-in language or a language file."""
        return cls(find_section_language(load_language(code_or_path), "sentences"))

    def scramble_language(self, rng: np.random.Generator) -> Self:
        """Return a tutor with the same meanings, pseudowords and a permuted word order."""
        return type(self)(scramble_sentences(self.language, rng))

    def utterances(self, situation: TableSituation, /) -> list[tuple[SentenceMeaning, float]]:
        """Return the true reports of the outcome, or without one, the true statements.

        Landmarks are omitted, and the probabilities are uniform.
        """
        meanings = [m for m in self._iterate_candidates(situation) if self.is_true(m, situation)]
        return [(meaning, 1 / len(meanings)) for meaning in meanings]

    def is_true(self, meaning: SentenceMeaning, situation: TableSituation, /) -> bool:
        """Return whether a statement or a report is true, or a command was obeyed."""
        table, outcome = situation.table, situation.outcome
        if meaning.act == "statement":
            return outcome is None and self.is_statement_true(meaning.roles, table)
        if outcome is None or meaning.act not in ("command", "report"):
            return False
        is_undisturbed = meaning.act == "report" or outcome.disturbance < MAX_DISTURBANCE_METRES
        return is_undisturbed and self.is_fulfilled(meaning.roles, table, outcome)

    def say(self, meaning: SentenceMeaning, /) -> str:
        """Return the sentence for `meaning`."""
        return self.grammar.generate_sentence(meaning)

    def parse_all(self, text: str) -> list[SentenceMeaning]:
        """Return every reading of `text` as a command, a report or a statement."""
        return [
            meaning for act in PARSED_ROLES for meaning in self.grammar.parse_sentence(text, act)
        ]

    def list_words(self) -> Mapping[str, Sequence[str]]:
        """Return the base forms of its words, by word class."""
        return {
            word_class: list(dict.fromkeys(filter(None, map(select_form, paradigms.values()))))
            for word_class, paradigms in self.grammar.lexicon.paradigms.items()
        }

    def resolve_referents(self, roles: Roles, table: Tabletop) -> list[int]:
        """Return the indices of the objects over which the determiner quantifies."""
        return find_restrictor_set(roles, table, self._near_distance)

    def count_predicate_matches(self, roles: Roles, table: Tabletop) -> int:
        """Count the referents that have the colour `roles["predicate"]`."""
        referents = self.resolve_referents(roles, table)
        return sum(table[index].colour == roles["predicate"] for index in referents)

    def evaluate_quantifier(self, roles: Roles, count: int, total: int) -> bool:
        """Return whether the determiner in `roles` is true of `count` out of `total` objects."""
        determiner = self.grammar.lexicon.determiners.get(
            roles.get("quantifier", DEFAULT_DETERMINER)
        )
        return determiner is not None and determiner.evaluate_counts(count, total)

    def describes_objects(self, roles: Roles, table: Tabletop, indices: Sequence[int]) -> bool:
        """Return whether the noun phrase in `roles` is true of exactly the objects at `indices`."""
        referents = self.resolve_referents(roles, table)
        return (
            has_unique_landmarks(roles, table)
            and len(set(indices)) == len(indices) > 0
            and set(indices) <= set(referents)
            and self.evaluate_quantifier(roles, len(indices), len(referents))
        )

    def is_statement_true(self, roles: Roles, table: Tabletop) -> bool:
        """Return whether the statement with these roles is true of `table`."""
        count = self.count_predicate_matches(roles, table)
        total = len(self.resolve_referents(roles, table))
        return has_unique_landmarks(roles, table) and self.evaluate_quantifier(roles, count, total)

    def is_generic_true(self, kind: str, outcome: str, episodes: Sequence[Episode]) -> bool:
        """Return whether `outcome` is characteristic of `kind` in `episodes`."""
        assert self.language.generic_ratio is not None
        return is_generic_true(kind, outcome, episodes, self.language.generic_ratio)

    def is_fulfilled(self, roles: Roles, table: Tabletop, outcome: TabletopOutcome) -> bool:
        """Return whether the arm performed the described action on the described objects."""
        return (
            self.describes_objects(roles, table, outcome.figure_indices)
            and all(episode.achieved for episode in outcome.episodes)
            and all(
                roles[role] in self.list_true_concepts(role, outcome.episodes)
                for role in _ACTION_ROLES
                if role in roles
            )
            and ("goal.noun" not in roles or self._has_reached_goal(roles, table, outcome))
        )

    def list_true_concepts(self, role: str, episodes: Sequence[Episode]) -> list[str]:
        """Return the verbs, directions or manners that are true of all `episodes`."""
        return [
            concept
            for concept, lexeme in self.grammar.lexicon.lexemes[WORD_CLASS_BY_ROLE[role]].items()
            if all(lexeme.matches_features(episode.features) for episode in episodes)
        ]

    def parse_true_reports(
        self, text: str, table: Tabletop, outcome: TabletopOutcome
    ) -> list[Roles]:
        """Return the readings of `text` as a report that are true of `outcome`."""
        situation, meanings = (
            TableSituation(table, outcome),
            self.grammar.parse_sentence(text, "report"),
        )
        return [meaning.roles for meaning in meanings if self.is_true(meaning, situation)]

    def conveys_command(
        self, report: Roles, speaker: "SentenceTutor", command: Roles, table: Tabletop
    ) -> bool:
        """Return whether a true `report` entails `command`, which is in the language of `speaker`.

        The report must entail that the objects were among those commanded, that their number was
        correct, and that they moved in that direction or to that goal. It may omit the manner.
        """

        def list_counts(tutor: SentenceTutor, roles: Roles) -> set[int]:
            total = len(tutor.resolve_referents(roles, table))
            return {n for n in range(total + 1) if tutor.evaluate_quantifier(roles, n, total)}

        def find_goals(roles: Roles) -> list[int]:
            return match_noun_phrase(roles, "goal.", table) if "goal.noun" in roles else []

        commanded = speaker.resolve_referents(command, table)
        return (
            set(self.resolve_referents(report, table)) <= set(commanded)
            and list_counts(self, report) <= list_counts(speaker, command)
            and command.get("direction") in (None, report.get("direction"))
            and find_goals(command) in ([], find_goals(report))
        )

    def add_noise(self, roles: Roles, noise: float, rng: np.random.Generator) -> Roles:
        """Replace each role's concept, with probability `noise`, by a random one of its class."""
        noisy_roles = dict(roles)
        for role in roles:
            if rng.random() < noise:
                concepts = self.grammar.list_concepts(role)
                candidates = [c for c in concepts if c not in self.grammar.new_verbs]
                if candidates:
                    noisy_roles[role] = candidates[rng.integers(len(candidates))]
        return noisy_roles

    def _has_reached_goal(self, roles: Roles, table: Tabletop, outcome: TabletopOutcome) -> bool:
        (goal,), final_things = match_noun_phrase(roles, "goal.", table), outcome.final_things
        return all(
            dist(final_things[index].position, final_things[goal].position)
            <= self._near_distance
            < dist(table[index].position, table[goal].position)
            for index in outcome.figure_indices
        )

    def _iterate_candidates(self, situation: TableSituation) -> Iterator[SentenceMeaning]:
        list_concepts = self.grammar.list_concepts
        options: dict[str, Sequence[str | None]] = {
            "noun": list_concepts("noun"),
            "quantifier": [None, *list_concepts("quantifier")],
        }
        act: SpeechAct = "report" if situation.outcome else "statement"
        if situation.outcome:
            episodes = situation.outcome.episodes
            options["colour"] = [None, *list_concepts("colour")]
            options["verb"] = self.list_true_concepts("verb", episodes)
            options |= {r: [None, *self.list_true_concepts(r, episodes)] for r in _ACTION_ROLES[1:]}
        else:
            options["predicate"] = list_concepts("predicate")
        for concepts in product(*options.values()):
            yield SentenceMeaning(act, {r: c for r, c in zip(options, concepts, strict=True) if c})
