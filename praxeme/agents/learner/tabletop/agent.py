"""The tabletop agent, which combines the learners of verbs, quantifiers, generics and grammar."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Self

import numpy as np

from praxeme.agents.generic_learner import Generaliser
from praxeme.agents.learner.storage import LearnerFile
from praxeme.agents.learner.tabletop.descriptions import ContentSelector, WordOptions
from praxeme.agents.learner.tabletop.generation import SentenceGenerator
from praxeme.agents.learner.tabletop.lessons import (
    PerceivedLesson,
    label_episodes,
    perceive_lessons,
)
from praxeme.agents.learner.tabletop.meanings import SceneContext, SentenceType
from praxeme.agents.learner.tabletop.motor import MotorModel
from praxeme.agents.learner.tabletop.parsing import MAX_WORD_COUNT, FragmentParser, SentenceReading
from praxeme.agents.learner.tabletop.perception import ScenePerceiver, find_nearest_object
from praxeme.agents.learner.tabletop.replies import Reply, Responder
from praxeme.agents.learner.tabletop.training import (
    LanguageKnowledge,
    collect_motor_examples,
    learn_language,
)
from praxeme.agents.learner.tabletop.word_order import WordOrderModel
from praxeme.core.episode import Episode
from praxeme.core.features import VERB
from praxeme.core.files import read_json, validate_model, write_json
from praxeme.core.formats import SENTENCE_LEARNER
from praxeme.core.sentences import Lesson
from praxeme.core.tabletop import RGBDImage
from praxeme.core.things import Position2D
from praxeme.lexicon.files import LEXICON_FILE, load_lexicon_file, save_lexicon_file

_MAX_QUOTED_LENGTH = 40
_MIN_SUGGESTION_SIMILARITY, _MIN_SUGGESTION_LENGTH = 0.75, 4
_KNOWLEDGE_FILE, _GENERICS_FILE = "sentences.json", "kinds.json"


class TabletopAgent:
    """Obeys, answers and describes, after training on utterances, images, pointing and episodes.

    Attributes:
        perceiver: Converts images to scenes.
        parser: Gives a sentence its readings.
        knowledge: The word classes, quantifiers, answers, trees and tagged training sentences.
        word_order: The required markers and the fixed orders of roles.
        motor: The senses of action words, and the planner.
        generics: What each kind of object does, from exploration.
    """

    perceiver: ScenePerceiver
    parser: FragmentParser
    knowledge: LanguageKnowledge
    word_order: WordOrderModel
    motor: MotorModel
    generics: Generaliser

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, lessons: Sequence[Lesson]) -> Self:
        """Discard earlier training, and train every component on `lessons`."""
        self.perceiver = ScenePerceiver.train(lessons, self.seed)
        perceived, kind_by_shape = perceive_lessons(lessons, self.perceiver.detect_objects)
        self.generics = Generaliser()
        for lesson in perceived:
            if lesson.is_exploration and not lesson.words:
                self.generics.observe(lesson.episodes[0])
        self._set_knowledge(learn_language(perceived, kind_by_shape, self.generics))
        examples = collect_motor_examples(perceived, self.knowledge.word_table)
        self.motor = MotorModel.train(examples, self.seed)
        return self

    def learn_new_verb(self, lesson: Lesson) -> None:
        """If `lesson` has an action, no known verb and an unknown word, learn it as a verb."""
        knowledge, table = self.knowledge, self.knowledge.word_table
        unknown_words = [word for word in lesson.words if word not in table.words]
        has_verb = VERB in table.get_action_words(lesson.words)
        if has_verb or not (unknown_words and lesson.episodes and lesson.image):
            return
        scene = self.perceiver.detect_objects(lesson.image)
        perceived = PerceivedLesson.from_lesson(lesson, scene, table.kind_by_shape)
        table = table.add_verb(max(unknown_words, key=len), lesson.is_after_action)
        self._set_knowledge(knowledge.model_copy(update={"word_table": table}))
        words = table.get_action_words(lesson.words)
        self.motor = self.motor.add_example(perceived.episodes[0], words)

    def reply(self, text: str, image: RGBDImage, rng: np.random.Generator) -> Reply:
        """Plan a command, answer a question or judge a statement, or refuse with a reason."""
        table = self.knowledge.word_table
        words = table.segment_text(text)
        if not 0 < len(words) <= MAX_WORD_COUNT:
            return Reply("unclear", f"Say something of 1 to {MAX_WORD_COUNT} words.")
        if unknown_words := [word for word in dict.fromkeys(words) if word not in table.words]:
            return Reply("unknown", self._explain_unknown_words(unknown_words))
        return self.create_responder(image, rng).create_reply(self.parser.parse_words(words))

    def parse_text(self, text: str) -> list[SentenceReading]:
        """Return the well-formed readings of `text`, the most probable first."""
        table = self.knowledge.word_table
        words = table.segment_text(text)
        is_valid = 0 < len(words) <= MAX_WORD_COUNT and set(words).issubset(table.words)
        return self.parser.parse_words(words) if is_valid else []

    def create_responder(self, image: RGBDImage, rng: np.random.Generator) -> Responder:
        """Return a responder for the scene in `image`."""
        return Responder(self._create_context(image), self.motor, self.knowledge.answers, rng)

    def describe_action(
        self, image: RGBDImage, positions: Sequence[Position2D], episodes: Sequence[Episode]
    ) -> str:
        """Report the `episodes` at `positions` of the initial `image`; "" if it has no words."""
        context = self._create_context(image)
        if not (context.scene and episodes):
            return ""
        handled = [find_nearest_object(position, context.scene) for position in positions]
        shapes = [context.scene[index].shape for index in handled]
        episodes = label_episodes(episodes, shapes, context.word_table.kind_by_shape)
        if VERB not in (words := self.motor.list_true_words(episodes)):
            return ""
        reports = ContentSelector(context).iterate_reports(handled, episodes[0].action, words)
        return self._generate_text("done", reports)

    def describe_scene(self, image: RGBDImage, rng: np.random.Generator) -> str:
        """Make a true statement about `image`; "" if it has no words."""
        statements = ContentSelector(self._create_context(image)).iterate_statements(rng)
        return self._generate_text("remark", statements)

    def save(self, directory: Path) -> None:
        """Write the agent's files in `directory`."""
        write_json(directory / _KNOWLEDGE_FILE, self.knowledge.model_dump(mode="json"))
        self.perceiver.save(directory)
        save_lexicon_file(directory / LEXICON_FILE, self.motor.state)
        self.generics.save(directory / _GENERICS_FILE)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read what `save` wrote."""
        path, agent = directory / _KNOWLEDGE_FILE, cls()
        knowledge = validate_model(LanguageKnowledge, read_json(path, SENTENCE_LEARNER), path)
        agent.perceiver = ScenePerceiver.load(directory)
        agent.motor = MotorModel(load_lexicon_file(directory / LEXICON_FILE, LearnerFile))
        agent.generics = Generaliser.load(directory / _GENERICS_FILE)
        agent.seed = agent.motor.state.settings.seed
        agent._set_knowledge(knowledge)
        return agent

    def _set_knowledge(self, knowledge: LanguageKnowledge) -> None:
        sentences, table = knowledge.sentences, knowledge.word_table
        self.knowledge, self.word_order = knowledge, WordOrderModel(sentences, table)
        self._generator: SentenceGenerator | None = None
        self.parser = FragmentParser(knowledge.trees, self.word_order, table)

    def _generate_text(self, sentence_type: SentenceType, meanings: Iterable[WordOptions]) -> str:
        """Return the first of `meanings` that is expressible."""
        if self._generator is None:
            sentences, table = self.knowledge.sentences, self.knowledge.word_table
            self._generator = SentenceGenerator(sentences, self.word_order, table)
        for options in meanings:
            if sentence := self._generator.generate_sentence(sentence_type, options):
                return " ".join(sentence.words)
        return ""

    def _create_context(self, image: RGBDImage) -> SceneContext:
        scene = self.perceiver.detect_objects(image)
        return SceneContext(
            scene, self.knowledge.word_table, self.knowledge.near_distance, self.generics
        )

    def _explain_unknown_words(self, words: Sequence[str]) -> str:
        if words[0] in self.knowledge.answers.values():
            return f"I have heard {words[0]!r} only as an answer."
        words = [word[:_MAX_QUOTED_LENGTH] for word in words]
        # Nearly every short word resembles another, so it gets no suggestion.
        candidates = self.knowledge.word_table.words * (len(words[0]) >= _MIN_SUGGESTION_LENGTH)
        matches = get_close_matches(words[0], candidates, 1, _MIN_SUGGESTION_SIMILARITY)
        hint = "".join(f" Did you mean {word!r}?" for word in matches)
        return f"I have never heard {' or '.join(map(repr, words))}.{hint}"
