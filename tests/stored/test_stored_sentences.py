"""A sentence run must load in every later release. Never regenerate its directory."""

import io
import json
from pathlib import Path

import pytest

from praxeme import load_run

pytest.importorskip("torch")

RUN = Path(__file__).parent / "sentences-1"


def test_format_1_sentence_run_obeys_and_answers(praxeme, monkeypatch):
    result = praxeme("obey", RUN, "turn two cubes left", "--json").json
    assert result["accepted"] and len(result["handled"]) == 2
    monkeypatch.setattr("sys.stdin", io.StringIO("do balls roll\ndo cubes roll\n"))
    assert [turn["reply"] for turn in praxeme("talk", RUN, "--json").json["turns"]] == ["yes", "no"]


def test_format_1_knowledge_is_saved_unchanged(tmp_path):
    load_run(RUN).learner.save(tmp_path)
    stored, saved = (json.loads((path / "sentences.json").read_text()) for path in (RUN, tmp_path))
    assert saved == stored
