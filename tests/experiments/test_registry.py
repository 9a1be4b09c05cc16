import shutil
from functools import cached_property
from pathlib import Path

import pytest

from praxeme.core.errors import InputError
from praxeme.experiments import registry
from praxeme.experiments.loading import LoadedRun, load_run
from praxeme.experiments.registry import ExperimentType, register_experiment_type
from praxeme.experiments.runner import run_scenario
from praxeme.experiments.runs import create_run
from praxeme.experiments.scenario import Scenario

STORED = Path(__file__).parents[1] / "stored"


class DoublingScenario(Scenario):
    number: int = 1

    def run(self, run, base_directory, workers):
        run.write_results("model", {"factor": 2})
        return {"doubled": 2 * self.number}


class DoublingRun(LoadedRun):
    @cached_property
    def learner(self):
        return self.run.read_results("model")["factor"]


def render_doubling_report(run):
    return f"<p>{run.manifest.settings['number']}</p>"


@pytest.fixture
def doubling_type(monkeypatch):
    monkeypatch.setattr(registry, "_experiment_types", dict(registry._experiment_types))
    names = ("DoublingScenario", "DoublingRun", "render_doubling_report")
    register_experiment_type(ExperimentType("doubling", *(f"{__name__}.{name}" for name in names)))


@pytest.mark.parametrize("experiment_type", registry.list_experiment_types(), ids=lambda t: t.kind)
def test_registered_components_are_importable(experiment_type):
    assert issubclass(experiment_type.import_component("loader"), LoadedRun)
    if experiment_type.scenario:
        assert issubclass(experiment_type.import_component("scenario"), Scenario)
    if experiment_type.report:
        assert callable(experiment_type.import_component("report"))


def test_registered_type_is_run_loaded_reported_and_swept(doubling_type, praxeme, tmp_path):
    (scenario := tmp_path / "doubling.toml").write_text('kind = "doubling"\nnumber = 21')
    result = praxeme("run", scenario, "--out", tmp_path / "run", "--json").json
    assert result["metrics"] == {"doubled": 42}
    assert Path(result["report"]).read_text() == "<p>21</p>"
    assert load_run(str(tmp_path / "run")).learner == 2
    sweep = run_scenario({"kind": "doubling", "number": [1, 5]}, tmp_path / "sweep", report=False)
    assert [row["doubled"] for row in sweep.results.rows] == [2, 10]


def test_duplicate_and_unknown_kinds_are_rejected(tmp_path):
    with pytest.raises(ValueError, match="already registered"):
        register_experiment_type(ExperimentType("verbs"))
    with create_run(tmp_path / "run", "unknown", 0, {}):
        pass
    with pytest.raises(InputError, match=r"'unknown'.*Upgrade"):
        load_run(tmp_path / "run")


def test_loaded_run_display_names_run_and_escapes_user_text(tmp_path):
    run = load_run(shutil.copytree(STORED / "verbs-1", tmp_path / "<b>"))
    assert repr(run) == f"VerbRun('{tmp_path}/<b>', kind='verbs', seed={run.seed}, language='en')"
    html = run._repr_html_()
    assert "&lt;b&gt;" in html and "<b>" not in html
    assert "<th>episodes</th><td>12</td>" in html


@pytest.mark.parametrize(
    ("name", "has_learner", "has_tutor"),
    [
        ("verbs-1", True, True),
        ("sentences-1", True, True),
        ("table-1", True, False),
        ("quantifiers-1", True, True),
        ("generics-world-1", True, True),
        ("generics-fit-1", False, False),
        ("sweep-1", False, False),
    ],
)
def test_load_run_gives_learner_and_tutor_of_every_kind(name, has_learner, has_tutor):
    if name.startswith(("sentences", "quantifiers")):
        pytest.importorskip("torch")
    run = load_run(STORED / name)
    assert (run.learner is not None, run.tutor is not None) == (has_learner, has_tutor)
    assert name.startswith(run.kind)
    assert name in repr(run) and name in run._repr_html_()
