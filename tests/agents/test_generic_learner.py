import pytest

from praxeme.agents.generic_learner import Generaliser
from praxeme.core.actions import Action
from praxeme.core.episode import Episode
from praxeme.core.generalisation import Generalisation

TOPPLE = Generalisation("bottle", "toppled")


@pytest.fixture
def learner():
    """20% of each kind is large, and 20% of bottles topple: those that arm 1 shoves."""
    learner = Generaliser()
    for kind in ("cube", "ball", "bottle", "button"):
        for index in range(100):
            verb = "shove" if index < 20 else ("push", "tap", "lift")[index % 3]
            features = {
                "object": kind,
                "outcome": "toppled" if (kind, verb) == ("bottle", "shove") else "moved",
                "size": "small" if index % 5 else "large",
                "weight": "none",
            }
            arm = 1 if verb == "shove" else index % 4
            learner.observe(Episode(Action("slide"), features, True), verb, arm)
    return learner


def test_only_distinctive_property_is_endorsed_at_equal_prevalence(learner):
    large = Generalisation("bottle", "large")
    assert learner.get_counts(TOPPLE) == learner.get_counts(large) == (20, 100)
    assert learner.judge(TOPPLE).answer == "yes"
    assert learner.judge(large).answer == "unsure"
    assert learner.judge(Generalisation("cube", "toppled")).answer == "no"


def test_toppling_counts_as_moving_and_inapplicable_features_are_ignored(learner):
    assert learner.get_counts(Generalisation("bottle", "moved")) == (100, 100)
    assert learner.get_counts(Generalisation("bottle", "heavy")) == (0, 0)


def test_habituals_compare_arms_and_causals_compare_verbs(learner):
    shoves = Generalisation(verb="shove")
    assert [learner.judge(shoves, arm).answer for arm in range(3)] == ["no", "yes", "no"]
    assert learner.judge(Generalisation("bottle", "toppled", "shove")).answer == "yes"
    assert learner.judge(Generalisation("bottle", "toppled", "push")).answer == "no"


def test_testimony_is_idempotent_and_outweighed_by_episodes(learner):
    listener = learner.exclude_kind("bottle")
    assert listener.get_counts(TOPPLE) == (0, 0)
    prior_mean = listener.judge(TOPPLE).expected
    listener.hear(TOPPLE)
    posterior_mean = listener.judge(TOPPLE).expected
    listener.hear(TOPPLE)
    assert prior_mean < 0.1 < 0.3 < posterior_mean == listener.judge(TOPPLE).expected
    learner.hear(Generalisation("cube", "toppled"))
    assert learner.judge(Generalisation("cube", "toppled")).expected < 0.03


def test_untrained_learner_updates_on_testimony():
    learner = Generaliser()
    prior_mean = learner.judge(TOPPLE).expected
    learner.hear(TOPPLE)
    assert learner.judge(TOPPLE).expected > prior_mean


def test_learner_round_trips_through_save(learner, tmp_path):
    learner.hear(TOPPLE)
    learner.save(tmp_path / "learner.json")
    assert Generaliser.load(tmp_path / "learner.json") == learner


def test_format_1_loads(tmp_path):
    path = tmp_path / "learner.json"
    path.write_text(
        '{"format": 1, "shares": [["bottle", "toppled", "", 2, 9]], "actions": [], "heard": []}'
    )
    assert Generaliser.load(path).get_counts(TOPPLE) == (2, 9)
