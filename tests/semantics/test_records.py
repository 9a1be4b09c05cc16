import bz2
import gzip
import json
import lzma

import pytest

from praxeme.core.errors import InputError
from praxeme.semantics import is_correct, read_corpus, records

BLOCK = {"colour": "red", "position": [0, 0, 0]}
SCENE = {"bounds": [2, 1, 2], "objects": [BLOCK]}
RECORD = {"text": "rouge\u2028é", "before": SCENE, "answer": True}
LINE = json.dumps(RECORD, ensure_ascii=False)


def replace_object(**fields):
    return RECORD | {"before": SCENE | {"objects": [BLOCK | fields]}}


@pytest.mark.parametrize(
    ("suffix", "encode"),
    [("", bytes), (".xz", lzma.compress), (".gz", gzip.compress), (".bz2", bz2.compress)],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_corpus_accepts_compression_and_encodings(tmp_path, suffix, encode, encoding):
    path = tmp_path / f"corpus.jsonl{suffix}"
    path.write_bytes(encode(f"{LINE}\r\n\r\n{LINE}".encode(encoding)))
    assert read_corpus(path) == [RECORD, RECORD]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ([], "a record"),
        (RECORD | {"text": 3}, "text"),
        (RECORD | {"text": "a " * 200}, "150 tokens"),
        (RECORD | {"tokens": ["a b"]}, "tokens"),
        (RECORD | {"answer": [1]}, "answer"),
        (RECORD | {"after": SCENE}, "one of the keys"),
        ({"text": "a", "before": SCENE}, "one of the keys"),
        (RECORD | {"before": {"objects": []}}, "before.bounds"),
        (RECORD | {"before": SCENE | {"objects": [BLOCK] * 501}}, "<= 500"),
        (replace_object(position=[0, 0]), r"objects\[0\].position"),
        (replace_object(position=[0, 0, float("nan")]), r"objects\[0\].position"),
        (replace_object(position=[3, 0, 0]), "within the bounds"),
        (replace_object(size=0), "size"),
        (replace_object(held="yes"), "held"),
        (replace_object(colour=["red"]), "colour"),
    ],
)
def test_invalid_record_is_reported_with_its_line(tmp_path, record, message):
    path = tmp_path / "corpus.jsonl"
    path.write_text(f"{LINE}\n\n{json.dumps(record)}\n", "utf-8")
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b"", "no records"),
        ("a.jsonl", b"\n{", "line 2: expected one JSON record"),
        ("a.jsonl", b"[" * 100_000, "line 1: expected one JSON record"),
        ("a.jsonl", b"\n\xe9", "line 2: not UTF-8"),
        ("a.jsonl.xz", lzma.compress(LINE.encode())[:-20], "not a valid .xz"),
    ],
    ids=["empty", "truncated", "nested", "encoding", "compression"],
)
def test_unreadable_file_is_rejected(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / name)


def test_decompression_stops_at_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_CORPUS_BYTES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"\n" * 2000))
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_corpus(tmp_path / "a.gz")


def test_is_correct_ignores_order_and_held_position():
    held = {"colour": "blue", "held": True}
    record = {"after": SCENE | {"objects": [BLOCK, held]}}
    assert is_correct(record, {"objects": [held | {"position": [1, 0, 1]}, BLOCK]})
    assert not is_correct(record, {"objects": [held, BLOCK, BLOCK]})
    assert not is_correct(record, None)
    assert not is_correct({"answer": 1}, True)
