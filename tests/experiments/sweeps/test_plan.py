import sys
import tomllib
import types

import pytest

from praxeme.core.errors import InputError
from praxeme.experiments.sweeps import read_plan


def parse_plan(text, **overrides):
    return read_plan(tomllib.loads(text), overrides)


@pytest.mark.parametrize(
    "text",
    [
        '[sweep]\nlanguage = ["en", "es"]\nmerging.algorithm = ["default", "plain"]\nseeds = 2',
        '[Sweep]\nLanguages = ["EN", "es"]\n"merging.algorithm" = ["Default", "plain"]\nseed=[0,1]',
        'language = ["en", "es"]\nseed = [0, 1]\n[merging]\nalgorithm = ["default", "plain"]',
        'languages = ["en", "es"]\nseeds = 2\n[sweep.merging]\nalgorithm = ["default", "plain"]',
        'language = "ru"\n[Merging]\nAlgorithm = "plain"\n[sweep]\nlanguage = ["en", "es"]\n'
        'seeds = [0, 1]\nmerging = { algorithm = ["default", "plain"] }',
    ],
)
def test_equivalent_sweep_syntaxes_give_identical_jobs(text):
    expected = [(c, a, s) for c in ("en", "es") for a in ("default", "plain") for s in (0, 1)]
    jobs = list(parse_plan(text))
    assert [tuple(cells.values()) for cells, _ in jobs] == expected
    scenarios = [job.scenario for _, job in jobs]
    assert [(s.language.lower(), s.merging.algorithm, s.seed) for s in scenarios] == expected
    assert (
        jobs[-1][1].key
        == next(iter(parse_plan('language="es"\nseed=1\nmerging.algorithm="plain"')))[1].key
    )
    assert len({job.key for _, job in jobs}) == 8


def test_list_valued_setting_is_swept_only_under_sweep_table():
    assert len(parse_plan('schemas = ["slide", "lift"]')) == 1
    assert len(parse_plan('kind = "quantifiers"\n[learn]\nnew_nouns = ["fish", "star"]')) == 1
    assert len(parse_plan('kind = "quantifiers"\n[learn]\nsteps = [100, 200]')) == 2
    assert [c["schemas"] for c, _ in parse_plan('sweep.schemas = [[], ["a", "b"]]')] == ["", "a b"]


def test_condition_tables_pair_settings():
    text = """noise = [0, 0.1]
    [[sweep.condition]]
    language = "ru"
    episodes = 400
    [[sweep.condition]]
    language = "es"
    """
    assert [tuple(cells.values())[:3] for cells, _ in parse_plan(text)] == [
        ("ru", 400, 0),
        ("ru", 400, 0.1),
        ("es", 165, 0),
        ("es", 165, 0.1),
    ]


def test_seed_option_offsets_seed_count_and_replaces_seed_list():
    assert list(parse_plan("seed = 5\nseeds = 2").seeds) == [5, 6]
    assert list(parse_plan('seeds = "2"').seeds) == [0, 1]
    assert len(read_plan({"sweep": {"seeds": range(3), "episodes": (5, 6)}})) == 6
    assert list(parse_plan("seeds = 2", seed=7).seeds) == [7, 8]
    assert list(parse_plan("seeds = [1, 2]", seed=7).seeds) == [7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sweep.episdoes = [5]", r"Did you mean 'episodes'\?$"),
        ("sweeps.episodes = [5]", r"Did you mean \[sweep\]"),
        ("grid.episodes = [5]", r"Did you mean \[sweep\]"),
        ("sweep.n_seeds = 5", "Did you mean 'seeds'"),
        ('sweep.algorithm = ["plain"]', "merging.algorithm"),
        ("sweep.episodes = [5, 0]", "episodes: Input should be greater"),
        ("sweep.episodes = []", "empty list"),
        ("sweep.noise = [0, 0.0]", "occurs twice"),
        ('sweep.language = ["en", "EN"]', "occurs twice"),
        ('sweep.language = ["en", "klingon"]', "klingon"),
        ('sweep.language = ["en", "missing.toml"]', "missing.toml"),
        ("noise = [0, 1]\nsweep.noise = [0]", "swept twice"),
        ("seeds = [1, 1]", "listed twice"),
        ("seeds = 0", "expected a count"),
        ('seeds = "0-4"', "expected a count"),
        ("seeds = [-1]", "expected a count"),
        ("seeds = 2\nsweep.seed = [0]", "specified twice"),
        ('sweep.kind = ["verbs"]', "cannot be swept"),
        ("sweep = 3", "not a table"),
        ("sweep.condition = 3", "sweep.condition"),
        ("sweep.merging.seed = [1, 2]", "set `seeds`"),
        ("sweep.noise.x = [1]\nnoise = 0", "not a table"),
        ('sweep.merging = [{ algorithm = "plain" }]', "Sweep its keys"),
        ("seeds = 1_000_000_000_000", "limit of 100,000"),
        (f"noise = {[0.5] * 1000}\nepisodes = {[5] * 1000}", "limit of 100,000"),
        ("sweep." + "a." * 500 + "a = 1", "deep"),
        ('kind = "generics"\nstudy = "world"\nseeds = 5\nsweep.seed = [0, 1]', "`seeds = 1`"),
        (
            'kind = "generics"\nstudy = "causals"\ndata = "missing"\nsweep.seeds = 2',
            "does not exist",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_sweep_is_rejected_during_planning(text, message):
    with pytest.raises(InputError, match=message):
        parse_plan(text)


def test_job_key_depends_on_language_content_including_parent(sweep_file):
    def list_digests():
        return [condition.job.condition_digest for condition in read_plan(sweep_file).conditions]

    original_digests, parent_language = list_digests(), sweep_file.with_name("parent.toml")
    parent_language.write_text("# A comment.\n" + parent_language.read_text())
    sweep_file.with_name("child.toml").rename(sweep_file.with_name("moved.toml"))
    sweep_file.write_text('title = "New"\n' + sweep_file.read_text().replace("child", "moved"))
    assert list_digests() == original_digests
    parent_language.write_text(parent_language.read_text().replace('"toss", ', ""))
    assert not set(list_digests()) & set(original_digests)


def test_job_key_depends_on_data_content(tmp_path):
    tables = {"kind": "generics", "study": "causals", "data": str(tmp_path)}
    keys = set()
    for text in ("1", "2", "1"):
        (tmp_path / "ratings.csv").write_text(text)
        keys.add(read_plan(tables).conditions[0].job.condition_digest)
    assert len(keys) == 2


def test_job_key_depends_on_source_of_user_learner(tmp_path, monkeypatch):
    module = types.ModuleType("user_learner")
    module.UserLearner = type("UserLearner", (), {"__module__": module.__name__})
    module.__file__ = str(source := tmp_path / "user_learner.py")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    keys = []
    for text in ("# 1", "# 2", "# 1"):
        source.write_text(text)
        keys += [job.key for _, job in read_plan({"learner": "user_learner:UserLearner"})]
    assert keys[0] == keys[2] != keys[1]
