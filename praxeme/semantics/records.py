"""Corpus records: reading, validation, and comparison of outcomes."""

import bz2
import gzip
import io
import json
import lzma
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import webencodings

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_bytes
from praxeme.semantics.scenes import get_object_key
from praxeme.semantics.vocabulary import tokenize_text

Record = Mapping[str, Any]

MAX_CORPUS_BYTES = 256 * MEGABYTE
MAX_RECORD_COUNT = 100_000
MAX_TEXT_LENGTH = 2_000
MAX_TOKEN_COUNT = 150
MAX_OBJECT_COUNT = 500
MAX_MAGNITUDE = 1e9
_OPENERS: dict[str, Any] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


def get_tokens(record: Record) -> list[str]:
    """Return the record's own `tokens` if it has any, and otherwise the tokens of its `text`."""
    return list(record.get("tokens") or tokenize_text(record["text"]))


def _is_token(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH and value.split() == [value]


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, (int, float, Real)) and not isinstance(value, bool)
    return is_real and bool(abs(value) <= MAX_MAGNITUDE)


def _is_vector(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 3 and all(map(_is_number, value))


def _is_category(value: object) -> bool:
    is_finite_float = isinstance(value, float) and math.isfinite(value)
    return value is None or isinstance(value, str | int) or is_finite_float


def _require_value(is_valid: bool, name: str, expected: str, value: object) -> None:
    if not is_valid:
        raise InputError(f"expected {name} to be {expected}; got {value!r:.80}.")


def _validate_object(item: Any, name: str, bounds: list[float]) -> None:
    _require_value(isinstance(item, Mapping), name, "a JSON object", item)
    size, held, position = item.get("size", 1), item.get("held", False), item.get("position")
    _require_value(_is_number(size) and size > 0, f"{name}.size", "a number > 0", size)
    _require_value(isinstance(held, bool), f"{name}.held", "true or false", held)
    if "position" in item or not held:
        _require_value(_is_vector(position), f"{name}.position", "[x, y, z]", position)
        is_inside = all(0 <= x <= end or end == 0 for x, end in zip(position, bounds, strict=True))
        _require_value(is_inside, f"{name}.position", f"within the bounds {bounds}", position)
    for key, value in item.items():
        _require_value(isinstance(key, str), f"each key of {name}", "a string", key)
        is_valid = key == "position" or _is_category(value)
        _require_value(is_valid, f"{name}.{key}", "a string, number or boolean", value)


def _validate_scene(scene: Any, name: str) -> None:
    _require_value(isinstance(scene, Mapping), name, "a scene with bounds and objects", scene)
    bounds, objects = scene.get("bounds"), scene.get("objects")
    is_valid = _is_vector(bounds) and min(bounds) >= 0
    _require_value(is_valid, f"{name}.bounds", "three extents >= 0", bounds)
    _require_value(isinstance(objects, list | tuple), f"{name}.objects", "a list", objects)
    is_valid = len(objects) <= MAX_OBJECT_COUNT
    _require_value(is_valid, f"the size of {name}.objects", f"<= {MAX_OBJECT_COUNT}", len(objects))
    for index, item in enumerate(objects):
        _validate_object(item, f"{name}.objects[{index}]", bounds)


def _validate_fields(record: Any, require_outcome: bool) -> None:
    _require_value(isinstance(record, Mapping), "a record", "a JSON object", record)
    text, speaker, answer = record.get("text"), record.get("speaker"), record.get("answer")
    _require_value(isinstance(text, str), "text", "a string", text)
    tokens = record.get("tokens", [])
    is_valid = isinstance(tokens, list | tuple) and all(map(_is_token, tokens))
    _require_value(is_valid, "tokens", "a list of short strings without spaces", tokens)
    is_valid = len(text) <= MAX_TEXT_LENGTH and len(get_tokens(record)) <= MAX_TOKEN_COUNT
    limits = f"at most {MAX_TEXT_LENGTH} characters and {MAX_TOKEN_COUNT} tokens"
    _require_value(is_valid, "text", limits, text)
    _require_value(isinstance(speaker, str | int | None), "speaker", "a string or integer", speaker)
    _validate_scene(record.get("before"), "before")
    outcome_keys = [key for key in ("after", "answer") if key in record]
    if len(outcome_keys) == 2 or (require_outcome and not outcome_keys):
        raise InputError(f"expected one of the keys 'after' and 'answer'; got {list(record)}.")
    if "after" in record:
        _validate_scene(record["after"], "after")
    elif "answer" in record:
        is_valid = isinstance(answer, str | bool) or (
            isinstance(answer, int) and _is_number(answer)
        )
        _require_value(is_valid, "answer", "true, false, an integer or a string", answer)


def validate_record(record: object, source: str, *, require_outcome: bool = True) -> None:
    """Raise `InputError`, prefixed with `source`, unless `record` is a valid corpus record."""
    try:
        _validate_fields(record, require_outcome)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def validate_records(records: Iterable[Record], *, require_outcome: bool = True) -> list[Record]:
    """Return `records` as a list, or raise `InputError` with the index of an invalid one."""
    is_iterable = isinstance(records, Iterable) and not isinstance(records, Mapping | str)
    _require_value(is_iterable, "records", "a list of records", records)
    validated = list(records)
    for index, record in enumerate(validated):
        validate_record(record, f"records[{index}]", require_outcome=require_outcome)
    return validated


def _read_corpus_text(path: Path) -> str:
    content = read_bytes(path, MAX_CORPUS_BYTES)
    if opener := _OPENERS.get(path.suffix.lower()):
        try:
            with opener(io.BytesIO(content)) as file:
                content = file.read(MAX_CORPUS_BYTES + 1)
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path}: not a valid {path.suffix} file: {error}.") from None
        if len(content) > MAX_CORPUS_BYTES:
            raise InputError(
                f"{path}: unpacks past the limit of {MAX_CORPUS_BYTES // MEGABYTE} MB."
            )
    try:
        return str(webencodings.decode(content, "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        line_number = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line_number}: not UTF-8 text. Save the file as UTF-8; if it is "
            f"compressed, end its name with one of {', '.join(_OPENERS)}."
        ) from None


def read_corpus(path: str | Path, *, require_outcome: bool = True) -> list[dict[str, Any]]:
    """Read and validate a JSON Lines corpus, plain or compressed as .xz, .gz or .bz2.

    Raises:
        InputError: With the line number of the first invalid record, or the exceeded limit.
    """
    records: list[dict[str, Any]] = []
    # str.splitlines would also split at separators that JSON allows inside strings.
    for line_number, line in enumerate(io.StringIO(_read_corpus_text(Path(path)), None), 1):
        if not line.strip():
            continue
        source = f"{path}, line {line_number}"
        if len(records) == MAX_RECORD_COUNT:
            raise InputError(f"{source}: past the limit of {MAX_RECORD_COUNT:,} records.")
        try:
            records.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deeply nested or too large")
            raise InputError(f"{source}: expected one JSON record per line: {reason}.") from None
        validate_record(records[-1], source, require_outcome=require_outcome)
    if not records:
        raise InputError(f"{path}: contains no records.")
    return records


def is_correct(record: Record, prediction: object) -> bool:
    """Return whether `prediction` is the record's answer, or has the objects of its final scene.

    The order of objects is ignored, as is the position of a held object.
    """
    if "answer" in record:
        is_same_type = isinstance(prediction, bool) == isinstance(record["answer"], bool)
        return is_same_type and bool(prediction == record["answer"])
    if not isinstance(prediction, Mapping):
        return False
    expected = Counter(map(get_object_key, record["after"]["objects"]))
    return Counter(map(get_object_key, prediction["objects"])) == expected
