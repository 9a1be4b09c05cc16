"""The lessons of a course, from single words to sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice, product

import numpy as np

from praxeme.agents.tutor.sentences import SentenceTutor
from praxeme.core.episode import Episode
from praxeme.core.sentences import Lesson
from praxeme.core.tabletop import Tabletop
from praxeme.core.things import Thing
from praxeme.experiments.sentences import events
from praxeme.experiments.sentences.events import (
    Event,
    Topic,
    choose_item,
    create_split_rng,
    find_held_out_splits,
)
from praxeme.experiments.sentences.utterances import (
    MAX_SAMPLE_COUNT,
    MODIFIER_PROBABILITIES,
    sample_event_roles,
    sample_question,
    sample_statement,
)
from praxeme.language.sections import SpeechAct
from praxeme.language.sentence_grammar import Roles, SentenceMeaning

_ROTATED_TABLE_COUNT = 60


def _create_pointing_lesson(turns: Sequence[str], topic: Topic) -> Lesson:
    """Create a lesson with the table's image, and pointing at every object that is mentioned."""
    indices = [index for index in (*topic.objects, topic.landmark) if index is not None and turns]
    pointed = frozenset(topic.table[index].position for index in indices)
    return Lesson(tuple(turns), events.render_table(topic.table), pointed)


def _create_action_lesson(
    turns: Sequence[str], event: Event, is_after_action: bool = False
) -> Lesson:
    return replace(
        _create_pointing_lesson(turns, event.topic),
        handled=tuple(event.topic.table[index].position for index in event.outcome.figure_indices),
        episodes=event.outcome.episodes,
        is_after_action=is_after_action,
    )


def _create_exploration_lesson(turns: Sequence[str], episode: Episode) -> Lesson:
    """Create a lesson whose image shows the explored object at the centre of the table."""
    thing = Thing(episode.things[0].kind, episode.things[0].width)
    return Lesson(
        tuple(turns),
        events.render_table((thing,)),
        handled=(thing.position,),
        episodes=(episode,),
        is_after_action=True,
        is_exploration=True,
    )


@dataclass(frozen=True)
class Curriculum:
    """A course of at most `utterance_count` utterances.

    Attributes:
        noise: The probability of replacing a word or an answer with a random one of its class.
    """

    tutor: SentenceTutor
    utterance_count: int
    seed: int
    workers: int = 1
    noise: float = 0.0

    def generate_lessons(self) -> list[Lesson]:
        """Generate the lessons without an utterance, and then those of each stage in turn."""
        rng = create_split_rng(self.seed, "speech", "train")
        # Each stage with its lessons as a fraction of the utterances. A question has two turns.
        stages = [
            (0.11, self._generate_object_words(rng)),
            (0.11, self._generate_action_words(rng)),
            (0.01, self._generate_generics(rng, is_single_word=True)),
            (0.08, self._generate_phrases(rng)),
            (0.19, self._generate_action_sentences(rng, "command")),
            (0.19, self._generate_action_sentences(rng, "report")),
            (0.12, self._generate_statements(rng)),
            (0.01, self._generate_generics(rng, is_single_word=False)),
            (0.035, self._generate_questions(rng, "question")),
            (0.02, self._generate_questions(rng, "colour_question")),
            (0.02, self._generate_questions(rng, "yes_no_question")),
            (0.012, self._generate_kind_questions(rng)),
        ]
        lessons = [_create_exploration_lesson((), episode) for episode in self._exploration]
        lessons += [_create_action_lesson((), event) for event in self._events]
        for fraction, stage in stages:
            lessons += islice(stage, int(fraction * self.utterance_count))
        return lessons

    def generate_new_verb_lessons(self) -> list[Lesson]:
        """Generate one noise-free command for each verb that the other lessons hold out."""
        rng = create_split_rng(self.seed, "speech", "train", 1)
        lessons: dict[str, Lesson] = {}
        for event in self._events:
            roles = sample_event_roles(self.tutor, event, rng, use_new_verb=True)
            if roles and roles["verb"] not in lessons and len(event.topic.objects) == 1:
                text = self.tutor.say(SentenceMeaning("command", roles))
                lessons[roles["verb"]] = _create_action_lesson([text], event)
        return list(lessons.values())

    @property
    def _exploration(self) -> list[Episode]:
        count = min(events.EXPLORATION_COUNT, self.utterance_count // 4)
        return events.generate_exploration(self.seed, count, self.workers)

    @property
    def _events(self) -> list[Event]:
        return events.generate_events(self.seed, "train", self.utterance_count // 4, self.workers)

    @property
    def _tables(self) -> list[Tabletop]:
        return events.generate_tables(self.seed, True)

    @cached_property
    def _noise_rng(self) -> np.random.Generator:
        return create_split_rng(self.seed, "slip", "train")

    def _say_sentence(self, act: SpeechAct, roles: Roles, schema: str = "") -> str:
        """Return a sentence with noise, unless the noise would reveal something held out."""
        noisy_roles = self.tutor.add_noise(roles, self.noise, self._noise_rng)
        is_held_out = find_held_out_splits(noisy_roles, schema)
        return self.tutor.say(SentenceMeaning(act, roles if is_held_out else noisy_roles))

    def _say_word(self, role: str, concept: str) -> str:
        noisy_roles = self.tutor.add_noise({role: concept}, self.noise, self._noise_rng)
        return self.tutor.grammar.get_citation_form(role, noisy_roles[role])

    def _say_answer(self, answer: str) -> str:
        grammar, rng = self.tutor.grammar, self._noise_rng
        answers = grammar.numbers if answer in grammar.numbers else (grammar.yes, grammar.no)
        return choose_item(answers, rng) if rng.random() < self.noise else answer

    def _generate_object_words(self, rng: np.random.Generator) -> Iterator[Lesson]:
        # Objects are named at every angle, since the arm will rotate them.
        rotated_tables = [
            tuple(replace(thing, yaw=rng.uniform(0, np.pi)) for thing in table)
            for table in self._tables[:_ROTATED_TABLE_COUNT]
        ]
        for _ in range(MAX_SAMPLE_COUNT):
            table = choose_item(choose_item([rotated_tables, self._tables], rng), rng)
            index = int(rng.integers(len(table)))
            concepts = [("noun", table[index].kind), ("colour", table[index].colour)]
            role, concept = choose_item(concepts, rng)
            if self.tutor.grammar.can_express_roles({role: concept}):
                word = self._say_word(role, concept)
                yield _create_pointing_lesson([word], Topic(table, {}, (index,)))

    def _generate_action_words(self, rng: np.random.Generator) -> Iterator[Lesson]:
        for event in self._events:
            if roles := sample_event_roles(self.tutor, event, rng, False, MODIFIER_PROBABILITIES):
                candidates = [role for role in ("verb", *MODIFIER_PROBABILITIES) if role in roles]
                role = choose_item(candidates, rng)
                without_landmark = replace(event, topic=replace(event.topic, landmark=None))
                yield _create_action_lesson([self._say_word(role, roles[role])], without_landmark)

    def _generate_action_sentences(
        self, rng: np.random.Generator, act: SpeechAct
    ) -> Iterator[Lesson]:
        for event in self._events:
            if roles := sample_event_roles(self.tutor, event, rng):
                text = self._say_sentence(act, roles, event.action.schema)
                yield _create_action_lesson([text], event, act == "report")

    def _generate_pointing_lessons(
        self, act: SpeechAct, sample: Callable[[], tuple[Topic] | tuple[Topic, str]]
    ) -> Iterator[Lesson]:
        """Generate a lesson for each topic, and any answer, that `sample` returns."""
        for topic, *answers in (sample() for _ in range(MAX_SAMPLE_COUNT)):
            roles = topic.roles
            # Topics are sampled for all languages, so a phrase may be false in this one.
            is_true = act != "things" or self.tutor.describes_objects(
                roles, topic.table, topic.objects
            )
            if (
                is_true
                and not find_held_out_splits(roles)
                and self.tutor.grammar.can_express_roles(roles)
            ):
                turns = [self._say_sentence(act, roles), *map(self._say_answer, answers)]
                yield _create_pointing_lesson(turns, topic)

    def _generate_phrases(self, rng: np.random.Generator) -> Iterator[Lesson]:
        return self._generate_pointing_lessons(
            "things", lambda: (events.sample_topic(self._tables, rng),)
        )

    def _generate_statements(self, rng: np.random.Generator) -> Iterator[Lesson]:
        quantifiers = ["the", *self.tutor.grammar.list_concepts("quantifier")]

        def sample_true_statement() -> tuple[Topic]:
            quantifier = choose_item(quantifiers, rng)
            return (sample_statement(self.tutor, self._tables, rng, quantifier, True),)

        return self._generate_pointing_lessons("statement", sample_true_statement)

    def _generate_questions(self, rng: np.random.Generator, act: SpeechAct) -> Iterator[Lesson]:
        return self._generate_pointing_lessons(
            act, lambda: sample_question(self.tutor, act, self._tables, rng)
        )

    def _generate_generics(
        self, rng: np.random.Generator, is_single_word: bool
    ) -> Iterator[Lesson]:
        """Cycle through the true generics, each said after an episode that exemplifies it."""
        episodes = self._exploration
        pairs = product(*map(self.tutor.grammar.list_concepts, ("noun", "property")))
        groups = [
            [
                e
                for e in episodes
                if (e.features["object"], e.features["outcome"]) == (kind, outcome)
            ]
            for kind, outcome in pairs
            if self.tutor.is_generic_true(kind, outcome, episodes)
        ]
        for group in cycle(groups):
            episode = choose_item(group, rng)
            roles = {"noun": episode.features["object"], "property": episode.features["outcome"]}
            if is_single_word:
                text = self._say_word("property", roles["property"])
            else:
                text = self._say_sentence("generic", roles)
            yield _create_exploration_lesson([text], episode)

    def _generate_kind_questions(self, rng: np.random.Generator) -> Iterator[Lesson]:
        """Ask only about the first property, so that the answers for the others are held out."""
        grammar = self.tutor.grammar
        kinds = grammar.list_concepts("noun")
        for outcome in cycle(grammar.list_concepts("property")[:1] if kinds else ()):
            roles = {"noun": choose_item(kinds, rng), "property": outcome}
            is_true = self.tutor.is_generic_true(roles["noun"], outcome, self._exploration)
            question = grammar.generate_sentence(SentenceMeaning("kind_question", roles))
            yield Lesson((question, self._say_answer(grammar.yes if is_true else grammar.no)))
