"""Tests of domain files."""

import pickle
import subprocess
import sys
import tomllib
from collections import Counter

import pytest

from praxeme.core.actions import MOVABLE
from praxeme.core.domain import BASIC, enumerate_actions, load_domain
from praxeme.core.errors import InputError
from praxeme.core.features import FEATURES
from praxeme.experiments.verbs.episodes import explore, sample_stream_trial

SUBSET = """
kinds = ["cube", "ball"]
schemas = ["lift", "slide"]

[weights]
kinds = { cube = 3, ball = 1 }
schemas = { lift = 4, slide = 1 }
phases = { ongoing = 0, interrupted = 0 }
"""


@pytest.fixture
def subset_path(tmp_path):
    (path := tmp_path / "subset.toml").write_text(SUBSET)
    return path


def test_basic_matches_module_constants():
    assert load_domain("Basic") is load_domain() is load_domain(BASIC) is BASIC
    assert BASIC.features == FEATURES
    assert tuple(BASIC.get_affordances("lift")) == MOVABLE
    BASIC.check_parts()


def test_domain_file_restricts_and_weights_sampling(subset_path):
    domain = load_domain(str(subset_path))
    trials = [sample_stream_trial(0, "train", index, domain=domain) for index in range(500)]
    kind_counts = Counter(thing.kind for thing, _ in trials)
    assert (domain.name, domain.features["object"].values) == ("subset", ("cube", "ball"))
    assert set(kind_counts) == {"cube", "ball"}
    assert kind_counts["cube"] == pytest.approx(375, abs=35)
    assert Counter(action.schema for _, action in trials)["lift"] == pytest.approx(400, abs=3)
    assert {action.phase for _, action in trials} == {"done"}
    actions = enumerate_actions({"object": "cube"}, domain=domain)
    assert {action.schema for action in actions} == {"lift", "slide"}


def test_extends_is_relative_to_the_file(subset_path):
    (path := subset_path.parent / "child" / "child.toml").parent.mkdir()
    path.write_text('extends = "../subset.toml"\nadd_kinds = "wall"\nversion = 2')
    domain = load_domain(path)
    assert (domain.kind_weights, domain.version) == ({"cube": 3, "ball": 1, "wall": 0.1}, 2)


def test_domain_round_trips_through_toml_and_pickle(subset_path):
    for domain in (BASIC, load_domain(subset_path)):
        assert domain.schemas
        for copy in (
            load_domain(tomllib.loads(domain.to_toml())),
            pickle.loads(pickle.dumps(domain)),
        ):
            assert (copy, copy.fingerprint) == (domain, domain.fingerprint)


def test_fingerprint_depends_on_content_but_not_on_name():
    assert load_domain({"name": "copy"}).fingerprint == BASIC.fingerprint
    changes = [{"version": 2}, {"weights": {"kinds": {"cube": 1}}}, {"schemas": ["touch"]}, {}]
    assert len({load_domain(tables).fingerprint for tables in changes}) == len(changes)


def test_new_process_has_same_fingerprint_without_simulator_imports():
    script = (
        "import sys, praxeme; praxeme.explore; domain = praxeme.load_domain();"
        "domain.check_parts(); print(domain.fingerprint, {'pybullet', 'snakes'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == [BASIC.fingerprint, "set()"]


def test_exploration_is_independent_of_worker_count(subset_path):
    serial, parallel = (list(explore(0, count=12, workers=n, domain=subset_path)) for n in (1, 2))
    assert serial == parallel


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kinds = ["cub"]', "Unknown kind 'cub'. Did you mean 'cube'"),
        ('add_schemas = ["os:system"]', "Unknown schema 'os:system'"),
        ('add_features = ["colour"]', "Unknown feature 'colour'"),
        ('kind = ["cube"]', "unknown key 'kind'. Did you mean 'kinds'"),
        ("kinds = []", "at least one of the kinds"),
        ('kinds = ["cube"]', "'depress' applies to no kind"),
        ('schemas = ["lift"]', "No schema applies to the kind 'button'"),
        ("[weights.kinds]\ncub = 1", "weights.kinds has 'cub'"),
        ("[weights.kinds]\ncube = 0", "greater than 0"),
        ("[weights.kinds]\ncube = nan", "weights kinds cube"),
        ("[weights.phases]\ndone = 0\nongoing = 0\ninterrupted = 0", "one of the phases"),
        ('extends = "invalid.toml"', "cycle"),
        ('extends = "basik"', "Did you mean 'basic'"),
        ("format = 99", "too new"),
    ],
)
def test_invalid_domain_file_raises(tmp_path, text, message):
    (path := tmp_path / "invalid.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_domain(path)
