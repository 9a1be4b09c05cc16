"""Input that exceeds a limit in docs/limits.md is rejected early, with one short message."""

import zipfile
from pathlib import Path

import pytest

from praxeme.core.tables import sheets
from praxeme.grammar import storage

LANGUAGE = 'code = "x"\nname = "x"\n'
PROBLEM = '[[problem]]\nfind = "x"\nin_terms_of = "a"\ngiven = "{}"'
COMMANDS = {
    "l.toml": "languages check l.toml --episodes 0",
    "t.csv": "learn --table t.csv --word w --out out",
    "t.mrg": "grammar train t.mrg --out out",
    "s.txt": "grammar induce s.txt --out out",
    "m.txt": "grammar music train m.txt --out out",
    "p.toml": "grammar solve p.toml",
    "run.json": "show .",
}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("l.toml", " " * (4 * 2**20 + 1), "limit of 4 MB"),
        ("l.toml", "a = " + "[" * 100_000, "nested too deeply"),
        ("l.toml", "a." * 100_000 + "a = 1", "line 1: a key has over 32 components"),
        ("l.toml", "\n[" + '"a" . ' * 100_000 + "a]", "line 2: a key has over 32 components"),
        ("l.toml", "format = " + "9" * 100_000, "not valid TOML"),
        ("l.toml", LANGUAGE + "y" * 10**6 + " = 1", "unknown key"),
        ("t.csv", "w,x\n" + "a" * 200_000 + ",1", "Shorten the cell"),
        ("t.csv", "w" + ",x" * 20_000, "16,384 columns"),
        ("t.csv", "w" + ",x" * 600_000, "1,000,000 characters"),
        ("t.csv", "w,x\n" + "a,1\n" * 5_001_000, "5,000,000 rows"),
        ("t.mrg", "(S " * 100_000, "nest more than 250"),
        ("t.mrg", "(S " + "(N a) " * 1001 + ")", "more than 1,000 words"),
        ("s.txt", "a b\n" + "a " * 600_000, "line 2: exceeds the limit of 1,000,000"),
        ("m.txt", "1" * 1_000_001, "line 1: exceeds the limit of 1,000,000"),
        ("p.toml", PROBLEM.format("x = (a+b+c+d+e+f+g+h+i+j)^12"), "over 200 terms"),
        ("run.json", "[" * 1_000_000, "not valid JSON"),
        ("run.json", "9" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:12],
)
def test_input_exceeding_limit_is_rejected(praxeme, tmp_path, monkeypatch, name, text, message):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(text)
    result = praxeme(*COMMANDS[name].split())
    assert (result.status, message in result.err) == (2, True), result.err[:500]
    assert len(result.err) < 2000
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_language_extends_chain_is_limited_to_ten_files(praxeme, tmp_path):
    for n in range(11):
        parent = f"{n - 1}.toml" if n else "en"
        (tmp_path / f"{n}.toml").write_text(LANGUAGE + f'extends = "{parent}"')
    command = ["languages", "check", "--episodes", 0]
    assert praxeme(*command, tmp_path / "9.toml").status == 0
    assert "more than 10 files" in praxeme(*command, tmp_path / "10.toml").err


def test_archive_exceeding_uncompressed_limit_is_rejected(praxeme, tmp_path, monkeypatch):
    for module in (storage, sheets):
        monkeypatch.setattr(module, "MAX_BYTES", 2**20)
    with zipfile.ZipFile(path := tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(2**21))
    for result in (
        praxeme("grammar", "parse", path, path),
        praxeme("learn", "--table", path, "--word", "w", "--out", tmp_path / "run"),
    ):
        assert "uncompressed size exceeds the limit of 1 MB" in result.err
