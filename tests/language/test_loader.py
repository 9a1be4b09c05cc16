import re
import unicodedata

import pytest

from praxeme.agents.tutor import load_tutor
from praxeme.core.domain import BASIC, load_domain
from praxeme.core.errors import InputError
from praxeme.experiments.languages.operations import find_unsatisfiable_senses
from praxeme.language.loader import BUILT_IN_LANGUAGES, find_language_file, load_language
from praxeme.language.section_validation import list_warnings
from praxeme.language.starter import render_starter

HEADER = 'code = "xx"\nname = "Test"\n'
WORD = '[[word]]\nform = "péllo"\nwhen = { schema = "slide", force = ["low", "high"] }\n'
INFLECTION = '[[inflection]]\nform = "x"\nwords = { verb = "péllo" }\n'
SMALL_DOMAIN = 'name = "small"\nkinds = ["cube", "ball"]\nschemas = ["slide", "lift"]\n'


def test_omitted_keys_take_default_values(load_text):
    language = load_text(HEADER + WORD)
    (sense,) = language.senses
    assert (language.format, language.order, language.direction) == (2, ("verb",), "ltr")
    assert language.domain == BASIC
    assert (sense.slot, sense.frequency, sense.labels) == ("verb", 1, True)
    assert sense.when == {"schema": ("slide",), "force": ("low", "high")}


@pytest.mark.parametrize(
    "variant",
    [
        WORD.replace("\n", "\r\n"),
        WORD.replace("form", "Form").replace("[[word", "[[WORD").replace("schema", "Schema"),
        WORD.replace('"slide"', '" Slide "'),
        WORD.replace('["low", "high"]', '"low, high"'),
        WORD.replace('"péllo"', '" \u200fpéllo "'),
        unicodedata.normalize("NFD", WORD),
        WORD + 'slot = "Verb"\n',
    ],
)
def test_typing_variants_load_as_same_language(load_text, variant):
    assert load_text(HEADER + variant) == load_text(HEADER + WORD)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_mark_is_accepted(load_text, encoding):
    assert load_text(HEADER + WORD, encoding=encoding) == load_text(HEADER + WORD)


def test_booleans_parse_as_yes_and_no(load_text):
    word = '[[word]]\nform = "a"\nwhen = { depressible = true, supported = false }'
    (sense,) = load_text(HEADER + word).senses
    assert sense.when == {"depressible": ("yes",), "supported": ("no",)}


@pytest.mark.parametrize("forms", [("taLLu", "tallu"), ("tʲa", "tja"), ("Maßen", "massen")])
def test_contrastive_spellings_are_distinct_words(load_text, forms):
    words = "".join(WORD.replace("péllo", form) for form in forms)
    nouns = "[nouns]\n" + "".join(f'"{form}" = {{ means = "cube" }}\n' for form in forms)
    language = load_text(HEADER + words + nouns)
    assert language.vocabulary["verb"] == tuple(language.nouns) == forms
    child = load_text(f'{HEADER}extends = "xx.toml"\nwithout = "{forms[0]}"', "child.toml")
    assert child.vocabulary["verb"] == forms[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WORD.replace("force", "froce"), r"word 1 \('péllo'\), when: .*'froce'. Did .* 'force'"),
        (WORD.replace("high", "hihg"), "force has no value 'hihg'. Did you mean 'high'"),
        (WORD.replace('["low", "high"]', "[]"), "force lists no value"),
        (WORD + 'glos = "a"', "word 1: unknown key 'glos'. Did you mean 'gloss'"),
        (WORD + 'size = "small"', "'size' is a feature. Put it inside when"),
        (WORD + 'Form = "a"', "'form' is given twice"),
        (WORD + 'slot = "manner"', "'manner' is not in `order`"),
        (WORD + "frequency = 0", "word 1 frequency"),
        (WORD + "frequency = nan", "word 1 frequency"),
        (WORD.replace("[[word]]", "[[words]]"), "Did you mean 'word'"),
        (WORD.replace("[[word]]", "[word]"), r"double brackets"),
        (WORD + 'order = ["verb"]', r"'order' belongs above the first \[\[word\]\]"),
        (WORD.replace("péllo", " "), "has no letters"),
        (WORD.replace("péllo", r"a\u001b[2J"), "control character"),
        ('[[word]]\nform = "a"', "word 1: `when` is missing"),
        ('[[word]]\nform = "a"\nforms = { does = "b" }', "no inherited verb has this form"),
        (WORD + 'forms = { does = "b" }', "has a form 'does' that no pattern selects"),
        (WORD + WORD.replace("péllo", "Péllo"), "word 2 .* spelt 'péllo'"),
        (WORD + 'roman = "a"\n' + WORD + 'roman = "b"', "word 2 .* roman = 'a'"),
        (WORD + WORD + "labels = false", "word 2 .* labels = True"),
        ('order = ["verb", "Verb"]\n' + WORD, "named twice"),
        ('order = ["a"]\n' + WORD, "'verb' is missing"),
        ('order = ["verb", "a"]\n' + WORD + 'slot = "a"', "there is no verb"),
        ("format = 3\nnovelty = 1\n" + WORD, "too new. Upgrade"),
        ("Format = 3\n" + WORD, "too new. Upgrade"),
        ("", "there are no words"),
        (WORD.replace('"slide"', "“slide”"), "line 5.*Retype the left double quotation mark"),
        (WORD.replace("form = ", "form =\u00a0"), "Retype the no-break space"),
        (WORD.replace('"slide"', "slide"), "Put text in straight quotes"),
        (WORD.replace("\n", "\r"), "line ends"),
        (WORD + "```\n", "Correct the line '```'"),
        ('extends = "en-ful"', "extends: Unknown language 'en-ful'. Did you mean 'en-full'"),
        ('extends = "xx.toml"', "extends itself"),
        ('extends = "en"\nwithout = "shuve"', "Did you mean 'shove'"),
        ('without = "a"\n' + WORD, "only a file that extends"),
        ('domain = "basik"\n' + WORD, "domain: .*Did you mean 'basic'"),
        ("domain = 1\n" + WORD, "domain: .*got 1"),
        (WORD + INFLECTION.replace("péllo", "pello"), "Did you mean 'péllo'"),
        (WORD + INFLECTION.replace("verb", "root"), "no word has the slot 'root'"),
        (WORD + INFLECTION * 2, "inflection 2 .* duplicates those of 'x'"),
        (WORD + '[nouns]\ndie = { means = "cub" }', "Did you mean 'cube'"),
        ('[nouns]\ndie = { means = "cube" }\n"die " = { means = "ball" }', "declared twice"),
        ('extends = "en-full"\n[nouns]\ndie = { means = "cube", also = "Cone" }', "form of both"),
        ('[properties]\nroll = { means = "roled" }', "Did you mean 'rolled'"),
    ],
)
def test_error_names_file_and_location(load_text, text, message):
    with pytest.raises(InputError, match=f"(?s)xx.toml.*{message}"):
        load_text(HEADER + text)


def test_all_misspellings_are_reported_together(load_text):
    with pytest.raises(InputError, match=r"(?s)2 errors.*word 1.*'slid'.*word 2.*'hi'"):
        load_text(HEADER + WORD.replace("slide", "slid") + WORD.replace("high", "hi"))


def test_ineffective_declarations_produce_warnings(load_text):
    unused_word = '[[word]]\nform = "b"\nslot = "way"\nwhen = {}\nlabels = false\n'
    language = load_text(HEADER + 'order = ["verb", "manner"]\n' + WORD + unused_word)
    slot_warning, word_warning = list_warnings(language)
    assert "'manner'" in slot_warning and "'b' has labels = false" in word_warning


def test_values_are_validated_against_declared_domain(load_text, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL_DOMAIN)
    header = HEADER + 'domain = "small.toml"\n'
    assert load_text(header + WORD).domain.features["object"].values == ("cube", "ball")
    with pytest.raises(InputError, match="object has no value 'fish'"):
        load_text(header + '[[word]]\nform = "a"\nwhen = { object = "fish" }')
    # A kind of `basic` that the domain omits is valid, but `languages check` reports it.
    language = load_text(header + '[[word]]\nform = "a"\nwhen = { object = "wall" }')
    assert [s.conflict for s in find_unsatisfiable_senses(language)] == [{"object": ("wall",)}]


def test_domain_is_inherited_serialized_and_overridable(load_text, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL_DOMAIN)
    domain = load_domain(tmp_path / "small.toml")
    load_text(HEADER + 'domain = "small.toml"\n' + WORD, "parent.toml")
    child_text = HEADER + 'extends = "parent.toml"'
    assert load_text(child_text, domain="basic").domain == BASIC
    child = load_text(child_text)
    (tmp_path / "small.toml").unlink()
    assert load_text(child.to_toml()).domain == child.domain == domain


def test_extends_appends_words_and_inherits_settings(load_text):
    parent = load_language("en-full")
    child = load_text(HEADER + 'extends = "en-full"\n' + WORD)
    assert (child.code, child.order, child.note) == ("xx", parent.order, "")
    assert child.senses[:-1] == parent.senses
    assert (child.quantifiers, child.generics) == (parent.quantifiers, parent.generics)


def test_redeclared_noun_replaces_meaning_and_retains_forms(load_text):
    child = load_text(HEADER + 'extends = "es"\n[nouns]\npelota = { means = "cone" }')
    noun = child.nouns["pelota"]
    assert (noun.means, noun.gender, noun.forms["plural"]) == (("cone",), "f", "pelotas")
    assert list(child.nouns) == list(load_language("es").nouns)


def test_entry_without_condition_adds_forms_to_inherited_word(load_text):
    entry = '[[word]]\nform = "push"\nforms = { report = "did push" }'
    child = load_text(HEADER + 'extends = "en-full"\n' + entry)
    assert len(child.senses) == len(load_language("en-full").senses)
    expected = {"report": "did push", "does": "pushes", "doing": "pushing"}
    assert child.lexemes["verb", "push"].forms == expected


def test_extends_resolves_path_relative_to_child(load_text):
    load_text(HEADER + WORD, "family/parent.toml")
    child = load_text(HEADER + 'extends = "parent.toml"', "family/child.toml")
    assert child.senses[0].form == "péllo"


def test_without_removes_word_and_its_inflections(load_text):
    parent = load_language("ru")
    child = load_text(HEADER + 'extends = "ru"\nwithout = ["Толкать"]')
    assert set(parent.vocabulary["verb"]) - set(child.vocabulary["verb"]) == {"толкать"}
    assert len(parent.inflections) - len(child.inflections) == 4


@pytest.mark.parametrize(
    "text",
    [
        'extends = "en-full"\nwithout = ["push", "gently", "drop"]',
        'extends = "es"\n[nouns]\ncubo = { means = "cone" }',
        'extends = "es"\n[quantifiers.proportional]\nwords = [{ form = "a" }, { form = "b" }]',
        'extends = "es"\n[generics]\ngeneric = "{kind} {property}"',
        'extends = "es"\n[generics]\ngeneric = "{kind} {property}"\nkinds = { ball = "bolas" }',
        f'extends = "es"\nwithout = {list(load_language("es").vocabulary["verb"])}\n{WORD}',
    ],
)
def test_child_that_obsoletes_inherited_references_round_trips(load_text, text):
    child = load_text(HEADER + text)
    assert load_text(child.to_toml()) == child


def test_determiner_retains_range_when_scale_is_replaced(load_text):
    scale = '[quantifiers.proportional]\nwords = [{ form = "a" }, { form = "b" }]'
    means = load_text(HEADER + 'extends = "es"\n' + scale).sentences.quantifiers["most"].means
    assert (means.of, means.at_least, means.below) == ("proportion", 0.7, 1)


def test_language_without_verbs_has_no_verb_tutor(load_text, tmp_path):
    assert load_text(HEADER + '[nouns]\ndie = { means = "cube" }').vocabulary == {}
    with pytest.raises(InputError, match="has no verbs"):
        load_tutor(tmp_path / "xx.toml")


@pytest.mark.parametrize("code", BUILT_IN_LANGUAGES)
def test_built_in_language_round_trips_without_warnings(load_text, code):
    language = load_language(code)
    assert language.code == code and list_warnings(language) == []
    assert "extends" not in language.to_toml()
    assert load_text(language.to_toml()) == language


def test_unknown_language_error_suggests_code_or_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fi.toml").touch()
    assert find_language_file(" EN ") == find_language_file("en")
    for name, hint in [("Russian", "'ru'"), ("fi", "'fi.toml'"), ("no.toml", "Check the path")]:
        with pytest.raises(InputError, match=hint):
            load_language(name)


def test_starter_loads_and_lists_every_feature(load_text):
    text = render_starter("fi", 'Suomi "x"')
    assert load_text(text).name == 'Suomi "x"'
    assert all(", ".join(feature.values) in text for feature in BASIC.features.values())


def test_starter_loads_with_all_examples_uncommented(load_text):
    language = load_text(re.sub(r"(?m)^# (?=\w+ = |\[|\]| {4}\{)", "", render_starter("fi")))
    assert "twiddle" not in language.vocabulary["verb"]
    assert language.vocabulary["manner"] == ("gently",)
    assert language.inflections and language.nouns and language.quantifiers and language.generics
