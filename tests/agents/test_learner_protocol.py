"""One conformance test of `fit`, `save` and `load` for each learner class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

from praxeme import InputError, Learner, SenseLearner, explore
from praxeme.agents.generic_learner import Generaliser
from praxeme.agents.learner.protocol import LearnerProtocol
from praxeme.core.generalisation import Generalisation
from praxeme.grammar import GrammarLearner, Settings, Tree


@dataclass
class LearnerCase:
    """A learner's factory, two data sets that give different answers, and a query function."""

    create_learner: Callable
    first_data: tuple
    second_data: tuple
    run_queries: Callable


def create_verb_case():
    episodes = list(explore(0, count=16))
    return LearnerCase(
        Learner,
        (episodes, [episode.features["object"] for episode in episodes]),
        (episodes, [episode.features["schema"] for episode in episodes]),
        lambda learner: [
            [learner.label_proba(episode) for episode in episodes],
            learner.obey(learner.label(episodes[0]), episodes[0].things[0]),
        ],
    )


def create_sense_case():
    rows = [{"hue": hue, "shade": shade} for hue in "abc" for shade in "xy"] * 4
    return LearnerCase(
        SenseLearner,
        (rows, [row["hue"] for row in rows]),
        (rows, [row["shade"] for row in rows]),
        lambda learner: [learner.predict(rows).tolist(), learner.predict_proba(rows).tolist()],
    )


def create_generics_case():
    episodes = list(explore(0, count=16))
    verbs = [episode.features["schema"] for episode in episodes]
    meanings = [Generalisation("cube", "moved"), Generalisation(verb="slide")]
    return LearnerCase(
        Generaliser,
        (episodes[:8],),
        (episodes, verbs, [0, 1] * 8),
        lambda learner: [learner.judge(meaning) for meaning in meanings],
    )


def create_grammar_case():
    return LearnerCase(
        lambda: GrammarLearner(Settings.classic()),
        ([Tree.parse("(S (X (N she) (V saw)) (N it))")] * 3,),
        ([Tree.parse("(S (N she) (VP (V saw) (N it)))")],),
        lambda learner: learner.predict(["it saw she"]),
    )


def create_quantifier_case():
    pytest.importorskip("torch")
    from praxeme.quantifiers.data import QuantifierTrainingData, QuantifierVocabulary
    from praxeme.quantifiers.models import QuantifierLearner

    vocabulary = QuantifierVocabulary(
        nouns={"cubes": ()}, colours={"red": ()}, quantifiers=("no", "all")
    )
    images, indices = np.zeros((2, 8, 8, 3), np.uint8), np.zeros(2, np.int64)
    first_data, second_data = (
        (QuantifierTrainingData(vocabulary, images, np.full((2, 1, 1), answer, np.int16), None),)
        for answer in (0, 1)
    )
    return LearnerCase(
        lambda: QuantifierLearner("bow", step_count=3),
        first_data,
        second_data,
        lambda learner: learner.model_.predict_probabilities(images, indices, indices).tolist(),
    )


@pytest.mark.parametrize(
    "create_case",
    [
        create_verb_case,
        create_sense_case,
        create_generics_case,
        create_grammar_case,
        create_quantifier_case,
    ],
)
def test_learner_refits_and_restores_its_answers(create_case, tmp_path):
    case, path = create_case(), str(tmp_path / "learner")
    learner = case.create_learner()
    assert isinstance(learner, LearnerProtocol)
    assert type(learner).__name__ in repr(learner) and " at 0x" not in repr(learner)
    assert learner.fit(*case.first_data) is learner
    first_answers = case.run_queries(learner)
    learner.save(path)

    expected = case.run_queries(case.create_learner().fit(*case.second_data))
    assert case.run_queries(learner.fit(*case.second_data)) == expected != first_answers
    assert case.run_queries(type(learner).load(path)) == first_answers
    learner.save(path)
    assert case.run_queries(type(learner).load(path)) == expected


def test_untrained_grammar_learner_raises_input_error():
    with pytest.raises(InputError, match="Call fit"):
        GrammarLearner().predict(["she left"])


def test_generaliser_rejects_unequal_lengths():
    with pytest.raises(InputError, match="each of 2 episodes; got 1 verbs"):
        Generaliser().fit(explore(0, count=2), ["push"])
