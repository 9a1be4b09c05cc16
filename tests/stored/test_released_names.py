"""The Python names that the released manual gives in prose and tables, outside its examples."""

import inspect
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name

import pytest

# Each name is followed by its documented members.
MEMBERS = {
    "agents.generic_learner:Generaliser": "observe judge hear",
    "agents.learner:Learner": "label label_many label_proba obey senses_for choose lexicons load",
    "agents.learner": "ImpossibleCommandError",
    "agents.tutor:Tutor": "utterances",
    "core.errors": "InputError",
    "core.sentences": "Lesson",
    "envs.encoding": "encode BODY THING",
    "experiments.quantifiers.describing:Describer": "describe describe_table",
    "experiments.sentences.conversation:Conversation": "hear",
    "experiments.verbs.learners:VerbLearner": "fit label_many obey save load lexicons",
    "generics": "listener speaker pragmatic_listener endorse interpret fit",
    "generics.model": "threshold_posterior",
    "grammar": "read_trees read_sentences train induce save load fragments_of evaluate clean",
    "grammar:Analyses": "best likeliest simplest derivations log_probability",
    "grammar:Derivation": "fragments tree log_probability",
    "grammar:Grammar": "parse analyse derive log_probability fragments",
    "grammar:Score": "precision recall f1 exact interval",
    "grammar:Settings": "fragments estimate max_depth markov parents smooth guide",
    "grammar:Tree": "label children words tags spans to_nltk from_nltk sites substitute fold",
    "grammar.music": "read_essen",
    "grammar.music:Melody": "parse",
    "grammar.music:PhraseModel": "train phrase",
    "grammar.problems": "load_corpus Problem solve",
    "lexicon:SenseLearner": "partial_fit predict",
    "schemas": "possible",
    "schemas:XSchema": "affords possible achieved",
    "schemas.engine": "state_space",
}
PARAMETERS = {
    "agents.learner:Learner.choose": "worlds rng",
    "agents.learner:Learner.obey": "words world rng",
    "envs.expert:Expert": "env varied",
    "grammar:evaluate": "gold parsed labelled",
    "grammar:fragments_of": "tree max_depth",
    "grammar:Grammar.parse": "words objective",
    "grammar:train": "trees settings",
    "grammar.problems:solve": "problem corpus",
    "lexicon:SenseLearner": "categorical_features random_state",
}


@pytest.mark.parametrize("name", MEMBERS)
def test_released_members_exist(name):
    owner = resolve_name(f"praxeme.{name}")
    field_names = {field.name for field in fields(owner)} if is_dataclass(owner) else set()
    members = MEMBERS[name].split()
    assert [m for m in members if m not in field_names and not hasattr(owner, m)] == []


@pytest.mark.parametrize("name", PARAMETERS)
def test_released_keywords_exist(name):
    parameters = inspect.signature(resolve_name(f"praxeme.{name}")).parameters
    assert set(PARAMETERS[name].split()) <= parameters.keys()
