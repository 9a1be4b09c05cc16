"""Format 1 files load with the meanings that were implicit in that format."""

import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from praxeme.agents.tutor import LanguageTutor
from praxeme.agents.tutor.generics import GenericsTutor
from praxeme.agents.tutor.scenes import SceneTutor
from praxeme.agents.tutor.sentences import SentenceTutor
from praxeme.core import formats
from praxeme.core.errors import InputError
from praxeme.core.generalisation import Generalisation
from praxeme.language.loader import load_language
from praxeme.language.phrasebook import Phrasebook
from praxeme.language.section_validation import list_warnings
from praxeme.language.sentence_grammar import SentenceMeaning

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
HEADER = 'code = "xx"\nname = "Test"\n'
VERBS = """
[[word]]
form = "girar"
when = { schema = "rotate" }
[[word]]
form = "soltar"
when = { schema = "release" }
"""
GENERICS = """
[generics]
generic = "{kind} {property}"
causal = "{verb.noun} hace que {kind} {property.plural}"
kinds = { ball = "las bolas", wall = "los muros" }
properties = { rolled = { form = "ruedan", plural = "rueden" } }
verbs = { girar = { noun = "el giro" } }
"""
SENTENCES = """
[sentences]
command = "{verb} {things} {goal} {direction} {manner}"
report = "él {verb} {things} {goal} {direction} {manner}"
statement = "{things} {be} {predicate}"
yes_no_question = "{be} {predicate} {things}"
question = "{things} hay"
colour_question = "{things} {be} {predicate}"
generic = "{noun} {property}"
kind_question = "{property} {noun}"
things = "{quantifier} {noun} {colour} {near}"
near = "junto a {things}"
goal = "hasta {things}"
yes = "sí"
no = "no"
numbers = ["0", "1", "2", "3", "4", "5", "6"]
new_verbs = ["soltar"]
agreeing = { be = { form = "es", plural = "son" } }
verbs = { girar = { form = "gira", report = "giró" }, soltar = "suelta" }
colours = { red = { form = "rojo", f_plural = "rojas" } }
directions = { toward = { form = "hacia ti", alone = "atrás" } }
manners = { gently = "suave" }
properties = { rolled = "ruedan" }
[sentences.nouns]
cube = { form = "cubo" }
ball = { form = "bola", plural = "bolas", gender = "f" }
[sentences.quantifiers]
the = { form = "el", f = "la" }
how_many = ""
no = { form = "ningún", number = "singular" }
most = "casi todas las"
"""
FORMAT_1_TEXT = HEADER + VERBS + GENERICS + SENTENCES
REPORT_ROLES = {"verb": "girar", "quantifier": "most", "noun": "ball", "colour": "red"}
REPORT = SentenceMeaning("report", REPORT_ROLES | {"direction": "toward", "manner": "suave"})


def test_migration_writes_implicit_meanings_into_data():
    tables = formats.LANGUAGE.migrate_data(tomllib.loads(FORMAT_1_TEXT) | {"format": 1}, "xx.toml")
    sentences = tables["sentences"]
    assert (tables["format"], tables["generic_ratio"], sentences["near_distance"]) == (2, 2, 0.18)
    assert sentences["quantifiers"]["most"]["means"] == {"above": 0.5, "below": 1}
    assert {word["form"]: word["when"] for word in tables["word"][2:]} == {
        "hacia ti": {"direction": ["toward"]},
        "suave": {"force": ["low"]},
    }


@pytest.mark.parametrize("version_line", ["", "format = 1\n", "format = 2\n"])
@pytest.mark.parametrize("parent", [None, "es"])
def test_format_1_sections_generate_same_sentences(load_text, version_line, parent):
    words = f'extends = "{parent}"\n' if parent else VERBS
    language = load_text(version_line + HEADER + words + GENERICS + SENTENCES)
    assert load_text(language.to_toml()) == language
    tutor = SentenceTutor(language)
    assert tutor.say(REPORT) == "él giró casi todas las bolas rojas hacia ti suave"
    # The parent's plural "cubos" belongs to the section that this file replaces.
    assert tutor.say(SentenceMeaning("question", {"noun": "cube"})) == "cubo hay"
    # Both sections name a form "plural", and only the generics give this word one.
    question = SentenceMeaning("kind_question", {"noun": "ball", "property": "rolled"})
    assert tutor.say(question) == "ruedan bolas"
    assert list(GenericsTutor(LanguageTutor(language)).phrasebook.sentences.values()) == [
        "las bolas ruedan",
        "los muros ruedan",
        "el giro hace que las bolas rueden",
        "el giro hace que los muros rueden",
    ]


def test_migration_leaves_verb_and_scene_vocabularies_unchanged(load_text):
    assert load_text(FORMAT_1_TEXT).vocabulary == {"verb": ("girar", "soltar")}
    assert load_text(FORMAT_1_TEXT).section_names == ["generics", "sentences"]
    child = load_text(HEADER + 'extends = "it"\n' + VERBS + GENERICS + SENTENCES)
    vocabularies = [SceneTutor.from_language(x).vocabulary for x in (child, load_language("it"))]
    assert list(vocabularies[0].nouns) == list(vocabularies[1].nouns)
    assert list(vocabularies[0].colours) == list(vocabularies[1].colours)


def test_scene_nouns_exclude_those_inherited_from_generics(load_text):
    text = """extends = "de"
    nouns = { Fisch = { means = "fish" }, Ball = { means = "ball" } }
    colours = { rot = { means = "red" } }
    quantifiers = { x = { words = [{ form = "keine", exactly = 0 }, { form = "manche" }] } }
    """
    assert list(SceneTutor.from_language(load_text(HEADER + text)).nouns) == ["Fisch", "Ball"]


def test_format_1_determiners_retain_their_meanings(load_text):
    determiners = SentenceTutor(load_text(FORMAT_1_TEXT)).grammar.lexicon.determiners
    for total in range(8):
        for count in range(total + 1):
            assert determiners["most"].evaluate_counts(count, total) == (total / 2 < count < total)
            assert determiners["no"].evaluate_counts(count, total) == (count == 0 < total)
            assert determiners["the"].evaluate_counts(count, total) == (count == total == 1)


def test_declared_manner_word_supplies_sentence_meaning(load_text):
    manner = '[[word]]\nform = "suave"\nslot = "way"\nwhen = { duration = "long" }\n'
    language = load_text(HEADER + 'order = ["verb", "way"]\n' + VERBS + manner + SENTENCES)
    (lexeme,) = SentenceTutor(language).grammar.lexicon.lexemes["manners"].values()
    assert [sense.when for sense in lexeme.senses] == [{"duration": ("long",)}]


def test_stored_run_language_matches_built_in_sentences():
    stored = load_language(STORED_DIRECTORY / "sentences-1" / "language.toml")
    current = load_language("en-full")
    lexicons = [SentenceTutor(language).grammar.lexicon for language in (stored, current)]
    assert lexicons[0].paradigms == lexicons[1].paradigms
    assert lexicons[0].determiners["most"].evaluate_counts(2, 3)
    (warning,) = list_warnings(stored)
    assert 'write means = "most"' in warning
    phrasebook = Phrasebook.load(STORED_DIRECTORY / "generics-world-1" / "phrasebook.json")
    for language in (stored, current):
        assert GenericsTutor(LanguageTutor(language)).phrasebook.sentences == phrasebook.sentences


def test_unused_format_1_generic_form_loads_with_warning(load_text):
    language = load_text(HEADER + VERBS + GENERICS.replace('"el giro"', '"el giro", nuon = "x"'))
    assert list_warnings(language) == [
        "generics: 'girar' has a form 'nuon' that no pattern selects."
    ]
    assert GenericsTutor(LanguageTutor(language)).say(Generalisation("ball", "rolled"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("red = {", "rde = {", "sentences: colours: unknown key 'rde'. Did you mean 'red'"),
        ("wall =", "wal =", "generics: kinds: unknown key 'wal'. Did you mean 'wall'"),
        ("{ girar = { noun", "{ girra = { noun", "generics: verbs: .*Did you mean 'girar'"),
        ("{ girar = { form", "{ girra = { form", "sentences: verbs: .*Did you mean 'girar'"),
        ("most =", "mots =", "Did you mean 'most'"),
        ('form = "cubo"', 'singular = "cubo"', "'cube' has no `form`"),
        ('plural = "bolas"', 'plurel = "bolas"', "Did you mean 'plural'"),
        ('"suave"', "3", "must be a string"),
        ('{ gently = "suave" }', '["suave"]', "either tables or lists"),
        ("{verb.noun}", "{verb.nuon}", "no verb has a form 'nuon'"),
    ],
)
def test_format_1_error_names_its_cause(load_text, old, new, message):
    assert old in FORMAT_1_TEXT
    with pytest.raises(InputError, match=f"xx.toml.*{message}"):
        load_text(FORMAT_1_TEXT.replace(old, new))


def iterate_mutations(tables, value):
    """Yield a copy of `tables` for each nested entry, with that entry replaced by `value`."""
    for key, entry in tables.items():
        yield tables | {key: value}
        if isinstance(entry, dict):
            yield from (tables | {key: mutated} for mutated in iterate_mutations(entry, value))


@pytest.mark.parametrize("value", [3, "", ["x"], {"x": {}}])
@pytest.mark.parametrize("version", [1, 2])
def test_value_of_wrong_type_raises_only_input_error(version, value):
    tables = tomllib.loads(FORMAT_1_TEXT)
    tables = tables if version == 1 else load_language(tables).to_dict()
    mutations, loaded_count = list(iterate_mutations(tables, value)), 0
    for mutated in mutations:
        with suppress(InputError):
            load_language(mutated)
            loaded_count += 1
    assert loaded_count < len(mutations) / 2


def test_stored_format_2_file_loads():
    tutor = SentenceTutor(load_language(STORED_DIRECTORY / "language-2.toml"))
    assert tutor.say(REPORT) == "él giró casi todas las bolas rojas hacia ti suave"
    assert GenericsTutor(LanguageTutor(tutor.language)).parse("los muros ruedan").kind == "wall"
