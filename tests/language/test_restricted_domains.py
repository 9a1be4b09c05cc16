"""Languages in a domain that omits some kinds and schemas of `basic`."""

import tomllib

import pytest

from praxeme.agents.tutor import load_tutor
from praxeme.agents.tutor.generics import GenericsTutor
from praxeme.core.errors import InputError
from praxeme.experiments.verbs.training import train
from praxeme.language.loader import BUILT_IN_LANGUAGES, load_language

DOMAIN = {"kinds": ["cube", "ball"], "schemas": ["slide", "touch"]}


@pytest.mark.parametrize("code", BUILT_IN_LANGUAGES)
def test_built_in_language_loads_and_round_trips(code):
    language = load_language(code, DOMAIN)
    assert language.section_names == load_language(code).section_names
    assert load_language(tomllib.loads(language.to_toml())).to_dict() == language.to_dict()


def test_words_for_omitted_schemas_do_not_extend_exploration():
    learner = train(load_tutor("en", domain=DOMAIN), examples=12)
    assert {episode.action.schema for episode, _ in learner.examples} == {"slide", "touch"}


def test_generics_exclude_omitted_kinds():
    tutor = GenericsTutor(load_tutor("es", domain=DOMAIN))
    assert {meaning.kind for meaning in tutor.phrasebook.sentences} == {"", "cube", "ball"}


def test_unknown_schema_is_rejected():
    tables = {"code": "xx", "name": "X", "word": [{"form": "a", "when": {"schema": "slid"}}]}
    with pytest.raises(InputError, match="no value 'slid'"):
        load_language(tables, DOMAIN)
