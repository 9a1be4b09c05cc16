import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import tomli_w

from praxeme.core.errors import InputError
from praxeme.core.files import write_text
from praxeme.experiments.loading import load_run
from praxeme.experiments.runs import create_run, open_run, update_run

STORED = Path(__file__).parents[1] / "stored"
STORED_RUNS = sorted(path.parent.name for path in STORED.glob("*-1/run.json"))


def write_run(directory, divisor=2, overwrite=False):
    with create_run(directory, "verbs", 7, {"episodes": 3}, overwrite) as run:
        run.write_results("results", {"value": 1 / divisor})
        write_text(run.directory / "images" / "0.txt", f"image {divisor}")
    return directory


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def truncate_language(path, sense_count):
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    path.write_text(tomli_w.dumps(tables | {"word": tables["word"][:sense_count]}), "utf-8")


@pytest.fixture
def run_directory(tmp_path):
    return write_run(tmp_path / "run")


def test_run_records_settings_seed_and_versions(run_directory):
    run = open_run(run_directory, "verbs")
    assert (run.manifest.seed, run.manifest.settings) == (7, {"episodes": 3})
    assert {"praxeme", "python", "pybullet"} <= run.manifest.versions.keys()
    assert run.read_results("results") == {"value": 0.5}


def test_run_is_replaced_only_with_overwrite_and_only_on_success(run_directory, tmp_path):
    with pytest.raises(InputError, match="--force"):
        write_run(run_directory, 4)
    with pytest.raises(ZeroDivisionError):
        write_run(run_directory, 0, overwrite=True)
    assert open_run(run_directory).read_results("results") == {"value": 0.5}
    write_run(run_directory, 4, overwrite=True)
    assert open_run(run_directory).read_results("results") == {"value": 0.25}
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert read_files(run_directory).keys() == {"run.json", "results.json", "images/0.txt"}


def test_overwrite_preserves_added_and_modified_files(run_directory, caplog):
    for name in ("notes.txt", "images/notes.txt", "images/0.txt", "results.json", "report.html"):
        (run_directory / name).write_text(name)
    (run_directory / "earlier-results.json").write_text("older backup")
    write_run(run_directory, 4, overwrite=True)
    files = read_files(run_directory)
    assert json.loads(files.pop("results.json"))["value"] == 0.25
    del files["run.json"]
    assert files == {
        "notes.txt": b"notes.txt",
        "images/notes.txt": b"images/notes.txt",
        "images/0.txt": b"image 4",
        "images/earlier-0.txt": b"images/0.txt",
        "earlier-results.json": b"older backup",
        "earlier-2-results.json": b"results.json",
        "earlier-report.html": b"report.html",
    }
    assert str(run_directory / "earlier-2-results.json") in caplog.text


@pytest.mark.parametrize("is_edited", [False, True])
def test_overwrite_preserves_report_only_if_edited(run_directory, is_edited):
    with update_run(run_directory) as staging:
        write_text(staging.directory / "report.html", "generated")
    if is_edited:
        (run_directory / "report.html").write_text("edited")
    write_run(run_directory, 4, overwrite=True)
    reports = {path.name: path.read_text() for path in run_directory.glob("*.html")}
    assert reports == ({"earlier-report.html": "edited"} if is_edited else {})


def test_overwrite_does_not_follow_symbolic_links(run_directory, tmp_path):
    external = (run_directory / "images").rename(tmp_path / "external")
    (run_directory / "images").symlink_to(external)
    write_run(run_directory, 4, overwrite=True)
    assert read_files(external) == {"0.txt": b"image 2"}
    assert (run_directory / "earlier-images").readlink() == external


@pytest.mark.parametrize("name", STORED_RUNS)
def test_overwrite_backs_up_whole_run_that_has_no_checksums(name, tmp_path):
    directory = shutil.copytree(STORED / name, tmp_path / "run")
    (directory / "notes.txt").write_text("notes")
    write_run(directory, overwrite=True)
    assert read_files(directory / "earlier-run") == read_files(STORED / name)
    assert (directory / "notes.txt").read_text() == "notes"
    write_run(directory, overwrite=True)
    assert [path.name for path in directory.glob("earlier-*")] == ["earlier-run"]


@pytest.mark.parametrize(
    "modify_manifest",
    [
        lambda path: path.write_text(""),
        lambda path: path.write_text(path.read_text()[:40]),
        lambda path: path.write_bytes(b"\xff\x00\xfe"),
        lambda path: path.write_text('{"format": 1}'),
        lambda path: path.write_text(path.read_text().replace('"seed"', '"note": "x", "seed"')),
        Path.unlink,
    ],
    ids=["empty", "truncated", "binary", "incomplete", "annotated", "deleted"],
)
def test_overwrite_replaces_run_with_modified_manifest_without_loss(run_directory, modify_manifest):
    modify_manifest(run_directory / "run.json")
    original_files = read_files(run_directory)
    (run_directory / "notes.txt").write_text("notes")
    with pytest.raises(InputError, match="--force"):
        write_run(run_directory, 4)
    write_run(run_directory, 4, overwrite=True)
    assert open_run(run_directory).read_results("results") == {"value": 0.25}
    assert read_files(run_directory / "earlier-run") == original_files
    assert (run_directory / "notes.txt").read_text() == "notes"


def test_directory_that_is_not_a_run_is_never_replaced(tmp_path):
    (tmp_path / "results.json").write_text('{"accuracy": 1}')
    with pytest.raises(InputError, match="not a run"):
        write_run(tmp_path, overwrite=True)
    assert read_files(tmp_path) == {"results.json": b'{"accuracy": 1}'}


def test_newer_manifest_format_is_rejected(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        open_run(tmp_path)


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("has_checksums", [True, False])
def test_commands_reject_language_modified_after_training(praxeme, tmp_path, has_checksums, noise):
    directory, language = tmp_path / "run", tmp_path / "run" / "language.toml"
    assert praxeme("learn", "--episodes", 25, "--noise", noise, "--out", directory).status == 0
    if not has_checksums:
        manifest = json.loads((directory / "run.json").read_text()) | {"format": 1}
        del manifest["checksums"]
        (directory / "run.json").write_text(json.dumps(manifest))
    original = language.read_bytes()
    truncate_language(language, 8)
    for command, *arguments in (["evaluate"], ["evaluate", "--json"], ["report"], ["obey", "push"]):
        result = praxeme(command, directory, *arguments)
        assert (result.status, result.out) == (2, "")
        assert f"{language} was changed after training" in result.err
    language.write_bytes(b"# A comment.\r\n" + original.replace(b"\n", b"\r\n"))
    assert load_run(directory).tutor.code == "en"


def test_deleted_language_is_not_replaced_by_built_in_one(praxeme, tmp_path):
    assert praxeme("learn", "--episodes", 2, "--out", tmp_path / "run").status == 0
    (tmp_path / "run" / "language.toml").unlink()
    result = praxeme("evaluate", tmp_path / "run")
    assert (result.status, ".language.toml.orig" in result.err) == (2, True)


def test_staging_directory_of_killed_process_is_removed_and_live_one_is_kept(tmp_path):
    script = (
        "import sys; from praxeme.experiments.runs import create_run\n"
        "with create_run(sys.argv[1], 'verbs', 0, {}): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "other"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        write_run(tmp_path / "first")
        assert len(list(tmp_path.glob(".unfinished-*/*/run.json"))) == 1
        process.kill()
    (tmp_path / ".unfinished-0.run" / "on-another-machine").mkdir(parents=True)
    write_run(tmp_path / "second")
    assert {path.name for path in tmp_path.iterdir()} == {"first", "second", ".unfinished-0.run"}


def test_format_1_sentence_run_rejects_language_that_lacks_a_training_word(tmp_path):
    directory = shutil.copytree(STORED / "sentences-1", tmp_path / "run")
    language = directory / "language.toml"
    language.write_text(language.read_text("utf-8").replace("bottles", "flasks"), "utf-8")
    with pytest.raises(InputError, match="changed after training: it lacks 'bottles'"):
        _ = load_run(directory).tutor
