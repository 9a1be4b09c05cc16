"""The benchmark runner. No assertion depends on a measured time."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run_benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")


def test_every_interface_has_cases():
    listing = run_benchmarks("--list")
    assert listing.returncode == 0, listing.stderr
    assert all(n in listing.stdout for n in ("command line", "Python", "Gymnasium", "classroom"))
    assert "grammar.parsing" in run_benchmarks("grammar.parsnip").stderr


def test_case_is_timed_with_its_peer_and_skipped_without_data(tmp_path):
    process = run_benchmarks(
        "languages.state_space", "grammar.parsing", "--data", tmp_path, "--json"
    )
    nets, grammar = json.loads(process.stdout)["sections"]
    [case] = nets["cases"]
    # Three places share n tokens in (n + 1)(n + 2) / 2 ways.
    assert [timing["count"] for timing in case["timings"]] == [44 * 45 // 2, 141 * 142 // 2]
    assert case["peers"][0]["count"] == 44 * 45 // 2
    assert [skip["name"] for skip in grammar["skipped"]] == ["grammar.parsing"]

    write_section = runpy.run_path(ROOT / "benchmarks" / "tables.py")["write_section"]
    (page := tmp_path / "speed.md").write_text("# Speed\n")
    for section in (nets, grammar, nets | {"seed": "again"}):
        write_section(page, section)
    text = page.read_text(encoding="utf-8")
    assert text.count("`state_space`") == 1
    assert (
        text.index("# Speed") < text.index("--seed again") < text.index("Skipped grammar.parsing")
    )
