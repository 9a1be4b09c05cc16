"""Verb evaluation, checked with learners whose scores can be computed by hand."""

import pytest

from praxeme.agents.tutor import load_tutor
from praxeme.core.actions import Action
from praxeme.core.errors import InputError
from praxeme.experiments.verbs.episodes import explore
from praxeme.experiments.verbs.evaluation import VerbEvaluator, evaluate_learner, score_learner
from praxeme.experiments.verbs.training import generate_labeled_episodes, truncate_examples

LANGUAGE = """
code = "xx"
name = "Test"
order = ["verb", "manner"]
word = [
  { form = "press", when = { schema = "depress" }, frequency = 3 },
  { form = "work", when = { schema = "depress" } },
  { form = "slide", when = { schema = "slide" } },
  { form = "topple", when = { schema = "hold", outcome = "toppled", duration = "short" } },
  { form = "hard", slot = "manner", when = { schema = "depress", force = "high" } },
]
"""


class ConstantLearner:
    """Labels every episode "press", and answers every command with a high-force press."""

    def __init__(self, phase="done"):
        self.phase = phase

    def label_many(self, episodes):
        return [{"verb": "press"} for _ in episodes]

    def obey(self, words, world, rng):
        if world["object"] != "button":
            raise InputError("Expected a button.")
        return Action("depress", "palm", "high", "low", "short", "once", "down", phase=self.phase)


@pytest.fixture(scope="module")
def evaluator(tmp_path_factory):
    path = tmp_path_factory.mktemp("language") / "xx.toml"
    path.write_text(LANGUAGE)
    return VerbEvaluator(load_tutor(path, noise=0.9), episodes=30)


def test_scores_match_manual_computation(evaluator):
    scores, attempts = score_learner(evaluator, ConstantLearner())
    forces = [f["force"] for f in evaluator.features if f["schema"] == "depress"]
    assert scores["recognition"] == pytest.approx(sum(force != "high" for force in forces) / 30)
    assert scores["exact"] == pytest.approx(evaluator.labels.count({"verb": "press"}) / 30)
    assert scores["exact_ceiling"] == pytest.approx(1 - 0.25 * len(forces) / 30)
    # Three of the four feasible words apply to a high-force press.
    assert [form for _, form in attempts] == ["press", "work", "slide", "hard"]
    assert scores["obey_tutor"] == 0.75
    press_attempts = attempts["verb", "press"]
    unmodified_count = sum(attempt.command == {"verb": "press"} for attempt in press_attempts)
    assert scores["obey_self"] == pytest.approx(unmodified_count / len(press_attempts) / 4)


def test_evaluate_learner_accepts_any_object_with_protocol_methods(evaluator):
    scores = evaluate_learner(ConstantLearner(), evaluator.tutor, episodes=30)
    assert scores["obey_tutor"] == 0.75
    assert "<td>75.0%</td>" in scores._repr_html_()
    with pytest.raises(InputError, match="object lacks label_many, obey"):
        evaluate_learner(object(), "en")


def test_interrupted_action_scores_zero(evaluator):
    scores, _ = score_learner(evaluator, ConstantLearner(phase="interrupted"))
    assert scores["obey_tutor"] == scores["obey_self"] == 0


def test_unseen_combinations_exclude_training_utterances(evaluator):
    utterances = [{"verb": "press", "manner": "hard"}]
    assert evaluator.find_unseen_combinations(utterances) == []
    commands = evaluator.find_unseen_combinations([*utterances, {"verb": "work"}])
    assert [words for words, _ in commands] == [{"verb": "work", "manner": "hard"}]


def test_exploration_is_language_independent_and_counts_only_labels():
    tutor = load_tutor("es")
    examples = list(generate_labeled_episodes(tutor, 20, seed=6))
    assert [episode for episode, _ in examples] == list(explore(6, "train", len(examples)))
    assert sum(words is not None for _, words in examples) == 20
    assert truncate_examples(examples, 7) == list(generate_labeled_episodes(tutor, 7, seed=6))


@pytest.mark.parametrize(
    ("label", "equivalent_label"), [("press", {"verb": "press"}), (None, {}), ("", {})]
)
def test_label_may_be_verb_string_or_none(evaluator, label, equivalent_label):
    first, second = ConstantLearner(), ConstantLearner()
    first.label_many = lambda records: (label for _ in records)
    second.label_many = lambda records: [equivalent_label] * len(records)
    assert score_learner(evaluator, first)[0] == score_learner(evaluator, second)[0]


@pytest.mark.parametrize(
    ("method", "function", "message"),
    [
        ("label_many", lambda records: None, "labels; got 0"),
        ("label_many", lambda records: [{}], "labels; got 1"),
        ("label_many", lambda records: [3] * len(records), "a mapping such as"),
        ("obey", lambda words, world, rng: "depress", "obey to return an Action"),
    ],
)
def test_invalid_learner_result_raises_input_error(evaluator, method, function, message):
    learner = ConstantLearner()
    setattr(learner, method, function)
    with pytest.raises(InputError, match=message):
        score_learner(evaluator, learner)
