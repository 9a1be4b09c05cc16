"""The verb commands, end to end."""

import csv
import re
import signal
import subprocess
import sys
import time

import imageio.v3 as imageio
import pytest

from praxeme import load_run
from praxeme.core.features import FEATURES
from praxeme.experiments.runner import run_scenario
from praxeme.experiments.scenario import get_built_in_scenario_directory, load_scenario

COMMAND = [sys.executable, "-m", "praxeme"]


@pytest.fixture(scope="module")
def english_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("english") / "run"
    run_scenario(
        get_built_in_scenario_directory() / "demo.toml", directory, overrides={"test_episodes": 90}
    )
    return directory


def test_english_run_evaluates_obeys_and_shows(praxeme, english_run, tmp_path):
    scores = praxeme("evaluate", english_run, "--episodes", 90, "--seed", 1, "--json").json
    assert min(scores[name] for name in ("recognition", "obey_self", "obey_tutor")) > 0.8
    assert scores["untested_words"] == []

    for kind, schema in (("button", "depress"), ("cube", "slide")):
        result = praxeme("obey", english_run, "PUSH", "--object", kind, "--json").json
        assert (result["features"]["schema"], result["accepted"]) == (schema, True)
    assert len(praxeme("show", english_run, "push", "--json").json["senses"]) >= 2

    for name in ("lift.mp4", "lift.gif"):
        assert praxeme("obey", english_run, "lift", "--video", tmp_path / name).status == 0
        frames = imageio.imread(tmp_path / name, index=None)
        assert frames.shape[1:] == (480, 640, 3)
        assert (frames[0] != frames[-1]).any()

    for arguments, expected_message in [
        (["obey", english_run, "pusj"], "push"),
        (["obey", english_run, "press", "--object", "ball"], "cannot be carried out on any ball"),
        (["obey", english_run, "lift", "--object", "bal"], "Did you mean 'ball'"),
        (["obey", english_run, "lift", "--video", tmp_path / "lift.mp4"], "already exists"),
        (["obey", english_run, "lift", "--video", tmp_path / "lift.txt"], ".mp4"),
        (["show", english_run, "jump"], "jump"),
        (["learn", "--out", english_run], "--force"),
    ]:
        result = praxeme(*arguments)
        assert (result.status, result.out) == (2, "")
        assert expected_message in result.err
        assert len(result.err.splitlines()) == 1


def test_output_bytes_are_independent_of_worker_count(praxeme, tmp_path):
    arguments = ["--language", "ru", "--episodes", "30", "--noise", "0.2", "--seed", "3"]
    for command, suffix in (("record", ".csv"), ("learn", "")):
        assert praxeme(command, *arguments, "--out", tmp_path / f"one{suffix}").status == 0
        output_options = ["--workers", "2", "--out", tmp_path / f"two{suffix}"]
        subprocess.run(
            [*COMMAND, command, *arguments, *output_options], check=True, capture_output=True
        )
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "two.csv").read_bytes()
    serial_files, parallel_files = (
        {p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in ("one", "two")
    )
    assert serial_files == parallel_files
    assert "lexicon.json" in serial_files


def test_record_writes_one_row_per_labeled_episode(praxeme, tmp_path):
    totals = praxeme("record", "--episodes", 25, "--out", tmp_path / "a.csv", "--json").json
    with (tmp_path / "a.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == totals["episodes"] == 25
    assert all(row["word_verb"] and row.keys() >= FEATURES.keys() for row in rows)
    assert sum(float(row["seconds"]) for row in rows) <= totals["simulated_seconds"] + 1e-6


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("command", "name"), [("record", "out.csv"), ("learn", "out")])
def test_killed_command_leaves_no_partial_output(tmp_path, command, name, signal_number):
    process = subprocess.Popen([*COMMAND, command, "--episodes", "99999", "--out", tmp_path / name])
    while not any(tmp_path.iterdir()) and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal_number)
    assert process.wait() != 0
    remaining_names = [path.name for path in tmp_path.iterdir()]
    assert (
        remaining_names == []
        if signal_number == signal.SIGTERM
        else all(n.startswith(".unfinished") for n in remaining_names)
    )


def test_scenario_resolves_language_path_and_report_escapes_text(praxeme, tmp_path):
    (tmp_path / "custom.toml").write_text(
        """code = "xx"
        name = "<i>Own</i>"
        word = [
          { form = "<script>x</script>", when = { schema = "slide" } },
          { form = "فشار", when = { schema = ["depress", "touch"] } },
        ]""",
        encoding="utf-8",
    )
    scenario = tmp_path / "scenario.toml"
    scenario.write_text(
        'language = "custom.toml"\nepisodes = 20\ntest_episodes = 9\nsense_curve = true'
    )
    result = praxeme("run", scenario, "--out", tmp_path / "run", "--json").json
    assert result["metrics"]["recognition"] > 0.8
    html = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "<script" not in html
    assert "<i>" not in html
    assert "فشار" in html
    sources = re.findall(r'(?:src|href)="([^;"]*)', html)
    assert sorted(sources) == ["data:image/svg+xml"] * 10 + ["data:image/webp"] * 2

    (tmp_path / "custom.toml").unlink()
    assert praxeme("obey", tmp_path / "run", "فشار").status == 0


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("episdoes = 5", "Did you mean 'episodes'"),
        ("[merging]\nepisodes = 5", "Move it up"),
        ("", "no settings"),
        ("episodes = 0", "episodes"),
        ("episodes = ", "line 1"),
        ('kind = "verb"', "Did you mean 'verbs'"),
        ('language = "missing.toml"', "missing.toml"),
        ('schemas = ["juggle"]', "juggle"),
        ("format = 2", "format"),
    ],
)
def test_invalid_scenario_gets_one_error_and_writes_nothing(
    praxeme, tmp_path, text, expected_message
):
    (tmp_path / "invalid.toml").write_text(text + "\n")
    result = praxeme("run", tmp_path / "invalid.toml", "--out", tmp_path / "run")
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert expected_message in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["invalid.toml"]


def test_scenario_keys_and_values_are_case_insensitive(tmp_path):
    (tmp_path / "s.toml").write_text('Kind = "VERBS"\nEpisodes = 7\n[Merging]\nAlgorithm = "Plain"')
    scenario = load_scenario(tmp_path / "s.toml")
    assert (scenario.episodes, scenario.merging.algorithm) == (7, "plain")


def test_cli_import_loads_no_heavy_library():
    code = "import sys, praxeme.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "praxeme.cli.verbs" in loaded.split()
    assert not {"torch", "numba", "pybullet", "pandas", "sklearn", "scipy"} & set(loaded.split())


def test_categorical_option_overrides_numeric_column_and_run_has_report(praxeme, tmp_path):
    rows = [f"{person},{10 * person + n % 3},w{person}" for n in range(8) for person in (1, 2, 3)]
    (tmp_path / "t.csv").write_text("\n".join(["person,age,word", *rows]))
    arguments = ["--table", tmp_path / "t.csv", "--word", "word", "--out", tmp_path / "run"]
    assert praxeme("learn", *arguments, "--categorical", "person", "--json").json["numeric"] == [
        "age"
    ]
    assert praxeme("report", tmp_path / "run").status == 0
    assert "w3" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_obey_rejects_command_that_no_action_satisfies(praxeme, tmp_path):
    run = tmp_path / "run"
    assert praxeme("learn", "--language", "en-full", "--episodes", 200, "--out", run).status == 0
    assert praxeme("obey", run, "squeeze").status == 0
    for command in ("squeeze gently", "pull away"):
        result = praxeme("obey", run, command)
        assert (result.status, result.out) == (2, "")
        assert f"{command!r} cannot be carried out" in result.err


def test_run_stores_its_domain(praxeme, tmp_path):
    domain = tmp_path / "buttons.toml"
    domain.write_text('kinds = ["button"]\nschemas = ["depress", "touch"]')
    (tmp_path / "xx.toml").write_text(
        'code = "xx"\nname = "Test"\nword = [{ form = "press", when = { schema = "depress" } }]'
    )
    options = ["--language", tmp_path / "xx.toml", "--domain", domain, "--episodes", 10]
    assert praxeme("learn", *options, "--out", tmp_path / "run").status == 0
    domain.unlink()
    run = load_run(tmp_path / "run")
    assert run.learner.domain == run.tutor.domain
    assert list(run.domain.kinds) == ["button"]
    assert {episode.features["object"] for episode, _ in run.examples} == {"button"}
    assert praxeme("evaluate", run.directory, "--episodes", 6, "--json").json["obey_tutor"] == 1
