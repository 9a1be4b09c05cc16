"""Training the agent's language components on perceived lessons."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pydantic import Field, PositiveInt

from praxeme.agents.generic_learner import Generaliser
from praxeme.agents.learner.tabletop.grounding import estimate_near_distance, ground_sentences
from praxeme.agents.learner.tabletop.lessons import PerceivedLesson
from praxeme.agents.learner.tabletop.meanings import PREDICATE, SceneContext, TaggedSentence
from praxeme.agents.learner.tabletop.parsing import MAX_WORD_COUNT, induce_trees
from praxeme.agents.learner.tabletop.word_classes import (
    QuantifiedSentence,
    add_quantifiers,
    build_word_table,
)
from praxeme.agents.learner.tabletop.words import ALIASED, SHAPE, WordTable, create_aliased_field
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import VERB
from praxeme.core.formats import SENTENCE_LEARNER
from praxeme.lexicon.senses import FrozenModel


class LanguageKnowledge(FrozenModel):
    """The content of `sentences.json`.

    Attributes:
        near_distance: The maximum distance at which a landmark identifies an object, in metres.
        answers: The tutor's answer for each count, and for `yes` and `no`.
        trees: The count of each induced tree.
        sentences: The training sentences whose roles were identified.
    """

    model_config = ALIASED

    format: int = SENTENCE_LEARNER.version
    word_table: WordTable = create_aliased_field("vocabulary")
    near_distance: float = create_aliased_field("nearness")
    answers: dict[str, str]
    trees: dict[str, PositiveInt] = Field(min_length=1)
    sentences: tuple[TaggedSentence, ...] = Field(min_length=1)


def learn_language(
    lessons: Sequence[PerceivedLesson], kind_by_shape: dict[str, str], generics: Generaliser
) -> LanguageKnowledge:
    """Find the word classes, the roles in each sentence, and the trees.

    Quantities can be counted only once a sentence's referents are known. So the sentences are
    grounded twice: first without the quantifiers, and then with them.
    """
    table = build_word_table(lessons, kind_by_shape)
    near_distance = estimate_near_distance(lessons, table)
    spoken = [lesson for lesson in lessons if 0 < len(lesson.words) <= MAX_WORD_COUNT]

    def create_context(lesson: PerceivedLesson) -> SceneContext:
        return SceneContext(lesson.scene, table, near_distance, generics)

    quantified = []
    for item in ground_sentences(
        [(x, create_context(x)) for x in spoken if x.scene and not x.answer]
    ):
        lesson, roles, context = item.lesson, item.sentence.roles, create_context(item.lesson)
        part, total = context.count_matches(roles)
        if PREDICATE not in roles:
            part = len(lesson.pointed & context.resolve_theme(roles))
        # A single word names a kind, however many objects of it there are.
        if len(lesson.words) > 1:
            quantified.append(QuantifiedSentence(lesson.words, roles[SHAPE], part, total))
    table = add_quantifiers(table, quantified)
    grounded = ground_sentences([(x, create_context(x)) for x in spoken if len(x.words) > 1])
    sentences = tuple(item.sentence for item in grounded)
    if not any(VERB in sentence.tags for sentence in sentences):
        raise InputError(
            f"No verb was identified in {len(spoken):,} lessons. Increase --utterances."
        )
    pairs = Counter((x.computed_answer, x.lesson.answer) for x in grounded if x.computed_answer)
    return LanguageKnowledge(
        word_table=table,
        near_distance=near_distance,
        answers=dict(pair for pair, _ in reversed(pairs.most_common())),
        trees=induce_trees(sentences, table),
        sentences=sentences,
    )


def collect_motor_examples(
    lessons: Iterable[PerceivedLesson], word_table: WordTable
) -> list[tuple[Episode, dict[str, str]]]:
    """Return each action at the table with its action words, or none if it had no utterance."""
    episodes: dict[object, Episode] = {}
    labelled, spoken_keys = [], set()
    for lesson in lessons:
        if lesson.handled:
            # Several lessons can be about one event.
            key = (lesson.scene, lesson.handled, lesson.episodes[0].action)
            episode = episodes.setdefault(key, lesson.episodes[0])
            spoken_keys.update([key] if lesson.words else [])
            if VERB in (words := word_table.get_action_words(lesson.words)):
                labelled.append((episode, words))
    return labelled + [(episode, {}) for key, episode in episodes.items() if key not in spoken_keys]
