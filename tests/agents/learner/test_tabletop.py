"""The tabletop agent's components, on cases small enough to check by hand."""

from itertools import permutations, product

import pytest

from praxeme.agents.generic_learner import Generaliser
from praxeme.agents.learner.tabletop.association import WordContext, select_associations
from praxeme.agents.learner.tabletop.generation import SentenceGenerator
from praxeme.agents.learner.tabletop.grounding import ground_sentences
from praxeme.agents.learner.tabletop.lessons import PerceivedLesson, infer_object_kind
from praxeme.agents.learner.tabletop.meanings import (
    SceneContext,
    TaggedSentence,
    enumerate_taggings,
)
from praxeme.agents.learner.tabletop.parsing import FragmentParser, induce_trees
from praxeme.agents.learner.tabletop.perception import PerceivedObject
from praxeme.agents.learner.tabletop.word_classes import build_word_table
from praxeme.agents.learner.tabletop.word_order import WordOrderModel
from praxeme.agents.learner.tabletop.words import LearnedWord, WordTable
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.features import FEATURES
from praxeme.core.tabletop import list_safe_actions

WORDS_BY_CLASS = {
    "verb": "push",
    "shape": "cube ball pelota botella cubo cono",
    "hue": "red blue roja rojo negra negro",
    "quantity": "two",
    "direction": "left",
    "force": "hard",
}
ENTRIES = {
    word: LearnedWord(word_class=name, values=(word,))
    for name, words in WORDS_BY_CLASS.items()
    for word in words.split()
}
WORD_TABLE = WordTable(words=(*ENTRIES, "near"), entries=ENTRIES)
COMMANDS = (
    "push/verb cube/shape",
    "push/verb red/hue cube/shape",
    "push/verb two/quantity red/hue cube/shape",
    "push/verb cube/shape left/direction",
    "push/verb cube/shape hard/force",
    "push/verb cube/shape near ball/near.shape",
    "push/verb ball/shape near red/near.hue cube/near.shape",
)
SCENE = (
    PerceivedObject((0, 0), "ball", "red"),
    PerceivedObject((0, 0.15), "cube", "red"),
    PerceivedObject((0.3, 0), "cube", "blue"),
)


def build_sentence(text, sentence_type="do", step=1):
    words, tags = zip(*(part.partition("/")[::2] for part in text.split()[::step]), strict=True)
    return TaggedSentence(type=sentence_type, words=words, tags=tags)


def build_parser(step=1):
    sentences = [build_sentence(text, step=step) for text in COMMANDS] * 10
    word_order = WordOrderModel(sentences, WORD_TABLE)
    return FragmentParser(induce_trees(sentences, WORD_TABLE), word_order, WORD_TABLE)


@pytest.mark.parametrize("noise_count", [0, 2])
def test_nouns_explain_away_their_article(noise_count):
    kinds = {"la pelota": "ball", "la botella": "bottle", "el cubo": "cube", "cubo": "cube"}
    kinds |= {"el cono": "cone", "el dado": "die"}
    contexts = [WordContext(frozenset(t.split()), {"kind": k}) for t, k in kinds.items()] * 20
    contexts += [
        WordContext(frozenset(text.split()), {"kind": "die"}) for text in kinds
    ] * noise_count
    associations = select_associations(contexts, {"kind": "kind"}, {"kind": 0.5})
    assert {word: set(found.values) for word, found in associations.items()} == {
        text.split()[-1]: {kind} for text, kind in kinds.items()
    }


def test_two_coincidences_give_no_association():
    contexts = [WordContext(frozenset(["um"] * (n < 2)), {"kind": n // 2 % 3}) for n in range(60)]
    assert select_associations(contexts, {"kind": "kind"}, {"kind": 0.5}) == {}


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        ("atrás él el sé sè が", "¿Atras, el se か?", "atrás el se か"),
        ("iki sar\u0131", "İki SARI", "iki sar\u0131"),
        ("上 に 持ち上げて 瓶 を", "瓶を上に持ち上げて。", "瓶 を 上 に 持ち上げて"),
        ("を up right", "鉛筆を upright", "鉛筆 を upright"),
    ],
)
def test_segment_text_restores_unambiguous_accents_and_spaces(words, text, expected):
    table = WordTable(words=tuple(words.split()), entries={})
    assert table.segment_text(text) == tuple(expected.split())


@pytest.mark.parametrize("kind", ["cube", "ball", "bottle"])
def test_object_kind_is_inferred_from_safe_actions(kind):
    assert infer_object_kind(list_safe_actions(kind)) == kind


@pytest.mark.parametrize(
    ("near_distance", "expected"), [(0.14, set()), (0.16, {1}), (0.31, {1, 2})]
)
def test_near_uses_the_learned_distance(near_distance, expected):
    context = SceneContext(SCENE, WORD_TABLE, near_distance, Generaliser())
    assert context.resolve_theme({"shape": "cube", "near.shape": "ball"}) == expected


def test_landmark_can_have_its_own_noun_forms_and_markers():
    shapes = ("küp", "top", "şişe")
    scene = tuple(PerceivedObject((0, index), shape, "red") for index, shape in enumerate(shapes))

    def build_lesson(text, pointed, **action):
        features = dict.fromkeys(FEATURES, "none") | action
        episodes = (Episode(Action("slide"), features, True),) if action else ()
        handled = pointed[:1] if action else ()
        return PerceivedLesson(
            tuple(text.split()), "", scene, frozenset(pointed), handled, episodes
        )

    lessons = [build_lesson(shape, (index,)) for index, shape in enumerate(shapes)] * 20
    schemas = {"it": "slide", "tut": "hold", "çevir": "rotate"}
    for (index, shape), (verb, schema) in product(enumerate(shapes), schemas.items()):
        lessons += [build_lesson(f"{shape} {verb}", (index,), schema=schema, duration="short")] * 20
    for pair in list(permutations(range(3), 2)) * 4:
        theme, landmark = shapes[pair[0]], f"{shapes[pair[1]]}nin"
        lessons += [
            build_lesson(f"{landmark} yanındaki {theme}", pair),
            build_lesson(f"{theme} {landmark} yanına it", pair, schema="slide", duration="long"),
        ]
    table = build_word_table(lessons, {})
    assert [table.list_words(shape) for shape in shapes] == [[s, f"{s}nin"] for s in shapes]
    assert list(map(table.get_word_class, ("it", "yanına", "yanındaki"))) == ["verb", "", ""]


def test_bag_of_words_has_eight_taggings():
    sentences = enumerate_taggings(["push", "red", "cube", "near", "ball"], ["do"], WORD_TABLE)
    # Either noun is the theme; the other is a landmark or a goal; the hue modifies either.
    assert len(list(sentences)) == 2 * 2 * 2


def test_grounding_distinguishes_phrase_from_statement_with_equal_pointing():
    examples = [("red cube", {1}), ("cube is red", {1, 2})] * 5
    # With one ball, the same pointing fits a phrase and a statement. The last example is noise.
    examples += [("red ball", {0}), ("ball is red", {0}), ("blue ball", {1})]
    lessons = [PerceivedLesson(tuple(t.split()), "", SCENE, frozenset(p)) for t, p in examples]
    context = SceneContext(SCENE, WORD_TABLE, 0.1, Generaliser())
    grounded = ground_sentences([(lesson, context) for lesson in lessons])
    assert [x.sentence.tags for x in grounded[10:]] == [("hue", "shape"), ("shape", "", "is.hue")]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "text",
    [
        "push/verb blue/hue ball/shape near red/near.hue cube/near.shape",
        "push/verb two/quantity cube/shape near ball/near.shape left/direction hard/force",
    ],
)
def test_fragments_derive_an_unseen_sentence_shape(text, step):
    parser, expected = build_parser(step), build_sentence(text, step=step)
    best = parser.parse_words(expected.words)[0]
    assert best.sentence == expected
    assert len(parser.find_derivation(best.tree)) > 1


def test_only_one_permutation_of_a_command_is_parsed():
    parser, words = build_parser(), ("push", "two", "red", "cube", "left")
    assert [order for order in permutations(words) if parser.parse_words(order)] == [words]


@pytest.mark.parametrize("last_word", ["ball", "near"])
def test_landmark_and_its_marker_require_each_other(last_word):
    assert build_parser().parse_words(["push", "cube", last_word]) == []


def test_generator_keeps_agreement_in_an_unseen_pair():
    texts = ["la pelota/shape roja/hue", "la botella/shape negra/hue"]
    texts += ["el cubo/shape rojo/hue", "el cono/shape negro/hue"]
    sentences = [build_sentence(text, "remark") for text in texts] * 10
    generator = SentenceGenerator(sentences, WordOrderModel(sentences, WORD_TABLE), WORD_TABLE)
    sentence = generator.generate_sentence(
        "remark", {"shape": ["pelota"], "hue": ["negro", "negra"]}
    )
    assert sentence == build_sentence("la pelota/shape negra/hue", "remark")
    assert generator.generate_sentence("remark", {"shape": ["pelota"]}) is None
