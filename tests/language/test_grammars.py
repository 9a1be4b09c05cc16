"""Generation, parsing and validation of `[sentences]` and `[generics]`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.agents.tutor import LanguageTutor, load_tutor
from praxeme.agents.tutor.generics import GenericsTutor
from praxeme.core.errors import InputError
from praxeme.core.generalisation import Generalisation
from praxeme.core.seeding import create_rng
from praxeme.language.loader import BUILT_IN_LANGUAGES, find_language_file, load_language
from praxeme.language.scrambling import scramble_sentences
from praxeme.language.section_validation import list_warnings
from praxeme.language.sentence_grammar import SentenceGrammar, SentenceMeaning

CODES = ("en-full", "es", "ja")
LANGUAGES = {code: load_language(code) for code in CODES}
LANGUAGES |= {f"{c} scrambled": scramble_sentences(LANGUAGES[c], create_rng(0)) for c in CODES}
GRAMMARS = {name: SentenceGrammar(language) for name, language in LANGUAGES.items()}
SPANISH_TEXT = find_language_file("es").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("code", "verb", "expected"),
    [
        ("en-full", "pull", "pull most of the red bottles near the blue cube back"),
        ("es", "tirar", "tira de la mayoría de las botellas rojas cerca del cubo azul hacia atrás"),
        ("ja", "引く", "青い 立方体 の 近く の ほとんど の 赤い 瓶 を 手前 に 引いて"),
    ],
)
def test_command_follows_word_order_and_agreement(code, verb, expected):
    roles = {"verb": verb, "quantifier": "most", "colour": "red", "noun": "bottle"}
    roles |= {"near.colour": "blue", "near.noun": "cube", "direction": "toward"}
    assert GRAMMARS[code].generate_sentence(SentenceMeaning("command", roles)) == expected


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        ("statement", "the ball is red | la pelota es roja | ボール は 赤い です"),
        ("yes_no_question", "is the ball red | es roja la pelota | ボール は 赤い です か"),
        (
            "colour_question",
            "how many balls are red | cuántas pelotas son rojas | いくつ の ボール が 赤い です か",
        ),
    ],
)
def test_predicate_agrees_with_subject(act, expected):
    meaning = SentenceMeaning(act, {"noun": "ball", "predicate": "red"})
    assert " | ".join(GRAMMARS[code].generate_sentence(meaning) for code in CODES) == expected


@given(st.sampled_from(sorted(GRAMMARS)), st.sampled_from(["command", "report"]), st.data())
def test_parsing_inverts_generation(name, act, data):
    grammar = GRAMMARS[name]

    def draw_role(role, is_optional=True):
        concept = data.draw(st.sampled_from([None] * is_optional + grammar.list_concepts(role)))
        return {role: concept} if concept else {}

    roles = draw_role("verb", is_optional=False) | draw_role("noun", is_optional=False)
    for role in ("colour", "quantifier", "direction", "manner"):
        roles |= draw_role(role)
    if landmark := draw_role("near.noun"):
        roles |= landmark | draw_role("near.colour")
    meaning = SentenceMeaning(act, roles)
    assert meaning in grammar.parse_sentence(grammar.generate_sentence(meaning), act)


@pytest.mark.parametrize(
    "text", ["empuja la cubo", "empuja el rojo cubo", "empuja dos cubo", "el cubo empuja", "empuja"]
)
def test_ungrammatical_sentence_has_no_meaning(text):
    assert GRAMMARS["es"].parse_sentence(text, "command") == []


def test_landmark_attaches_to_noun_or_verb():
    meanings = GRAMMARS["en-full"].parse_sentence("Push the cube near the ball!", "command")
    assert {tuple(meaning.roles) for meaning in meanings} == {
        ("verb", "noun", "near.noun"),
        ("verb", "noun", "goal.noun"),
    }


@pytest.mark.parametrize("code", CODES)
def test_scrambling_replaces_words_and_order(code, load_text):
    plain, scrambled = GRAMMARS[code], GRAMMARS[f"{code} scrambled"]
    roles = {"verb": plain.list_concepts("verb")[0], "noun": "cube", "colour": "red"}
    meaning = SentenceMeaning("report", roles)
    assert set(plain.generate_sentence(meaning).split()).isdisjoint(
        scrambled.generate_sentence(meaning).split()
    )
    language = LANGUAGES[f"{code} scrambled"]
    assert language.sentences.things != LANGUAGES[code].sentences.things
    assert load_text(language.to_toml()) == language


def test_noun_token_is_found_after_contraction(load_text):
    language = load_text(SPANISH_TEXT.replace('"de el" = "del"', '"tres cubos" = "tres chubos"'))
    grammar = SentenceGrammar(language)
    roles = {"verb": "tocar", "quantifier": "three", "noun": "cube"}
    assert (
        grammar.find_noun_token(
            grammar.generate_sentence(SentenceMeaning("command", roles)), "cube"
        )
        == "chubos"
    )


def test_kind_without_noun_loads_but_is_not_expressible(load_text):
    language = load_text(SPANISH_TEXT.replace("\nbotella = ", "\n# botella = "))
    grammar = SentenceGrammar(language)
    assert grammar.can_express_roles({"noun": "cube"}) and not grammar.can_express_roles(
        {"noun": "bottle"}
    )
    kinds = {m.kind for m in GenericsTutor(LanguageTutor(language)).phrasebook.sentences}
    assert kinds == {"", "cube", "ball", "button", "wall"}


def test_unused_agreeing_word_produces_warning(load_text):
    language = load_text(SPANISH_TEXT.replace("{article} ", ""))
    assert list_warnings(language) == [
        "sentences agreeing: no pattern has the placeholder {article}."
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{things} hay", "hay", "question: the placeholders must be {things}"),
        ("{things} hay", "{things}hay", "Put spaces around placeholders"),
        ("{things} hay", "{things} { be }", "neither a placeholder nor a word"),
        ("{things} hay", "{things} {haber}", "Declare any other in `agreeing`"),
        ('"girar", "tocar"', '"girra", "tocar"', "no verb is spelt 'girra'. Did you mean 'girar'"),
        ('"despacio", ', '"despasio", ', "Did you mean 'despacio'"),
        ('["ruedan", ', '["ruedon", ', "'ruedon' is not declared. Did you mean 'ruedan'"),
        ('["ruedan", ', '["son grandes", ', "must mean exactly one of still"),
        ("\ncubo = ", '\n"dado grande" = ', "'cube' is not one token"),
        ('plural = "cubos"', 'plurel = "cubos"', "no pattern selects. Did you mean 'plural'"),
        ('f_plural = "rojas"', 'fem_plural = "rojas"', "Did you mean 'f_plural'"),
        ('"singular", forms = { f = "la"', '"singlar", forms = { f = "la"', "mean 'singular'"),
        ('means = "la mayoría"', 'means = "la mayoria"', "Did you mean 'la mayoría'"),
        ('means = "la mayoría", ', "", "'most' has no `means`"),
        ('means = "la mayoría"', "means = { above = 70 }", "70% as 0.7"),
        ('"dos", scale = "cardinal"', '"dos", scale = "x"', "there is no scale 'x'"),
        ('sentences = "suelta"', 'sentences = "deja caer"', "'soltar' is not one token"),
        ('yes = "sí"', 'yes = "No"', "the same as `yes`"),
        ('new_verbs = ["soltar"', 'new_verbs = ["saltar"', "Did you mean 'soltar'"),
        ('verbs = ["empujar", "tirar", ', 'verbs = ["soltar"] # ', "no verb is left"),
        ("near_distance = 0.18", "", "near_distance: missing"),
        ("generic_ratio = 2", "", "generic_ratio: missing"),
        ('"{kind.definite} {property}"', '"{kind} van"', "the placeholders must be"),
        ('"{kind.definite} {property}"', '"{kind.__class__} {property}"', "no kind has a form"),
    ],
)
def test_section_error_names_its_cause(load_text, old, new, message):
    assert old in SPANISH_TEXT
    with pytest.raises(InputError, match=message):
        load_text(SPANISH_TEXT.replace(old, new))


@pytest.mark.parametrize("code", BUILT_IN_LANGUAGES)
def test_phrasebook_is_complete_and_unambiguous(code):
    phrasebook = GenericsTutor(load_tutor(code)).phrasebook
    constructions = {meaning.get_construction() for meaning in phrasebook.sentences}
    assert constructions == {"generic", "habitual", "causal"}
    assert all(
        phrasebook.parse_sentence(text) == meaning for meaning, text in phrasebook.sentences.items()
    )


def test_generalisation_parses_in_any_capitalisation():
    english, spanish = (GenericsTutor(load_tutor(code)) for code in ("en", "es"))
    expected = Generalisation("bottle", "toppled", "shove")
    assert english.parse(" Shoving topples  bottles.") == expected
    assert english.parse("sHOVING TOPPLES bottles") == expected
    assert spanish.say(Generalisation("bottle", "toppled")) == "las botellas se vuelcan"
    with pytest.raises(InputError, match="Did you mean 'balls roll'"):
        english.parse("balls rol")


def test_generalisations_preserve_contrastive_case(load_text):
    text = SPANISH_TEXT.replace('"los cubos" }', '"taLLu" }').replace('"las pelotas"', '"tallu"')
    tutor = GenericsTutor(LanguageTutor(load_text(text)))
    assert [tutor.parse(f"{noun} ruedan").kind for noun in ("taLLu", "Tallu")] == ["cube", "ball"]
