"""Saves a trained model as a zip archive of JSON and NumPy arrays. Loading runs no code."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt

from praxeme.core import formats
from praxeme.core.errors import InputError
from praxeme.core.files import (
    MEGABYTE,
    check_uncompressed_size,
    read_bytes,
    validate_model,
    write_bytes,
)
from praxeme.core.seeding import create_rng
from praxeme.semantics import layout
from praxeme.semantics.assembly import assemble_program
from praxeme.semantics.examples import Example, ExampleMemory
from praxeme.semantics.inventory import Value
from praxeme.semantics.model import LabellingModel
from praxeme.semantics.settings import SentenceSettings

MAX_MODEL_BYTES = 2048 * MEGABYTE
_MANIFEST_NAME = "learner.json"
_DAMAGE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError)


class StoredExample(BaseModel):
    """An `Example`, with its counts as (token, label, count) triples."""

    tokens: list[str]
    speaker: str | None
    records: list[str]
    has_answers: bool
    labels: list[NonNegativeInt] | None
    error_count: float | None
    counts: list[tuple[NonNegativeInt, NonNegativeInt, float]] | None


class StoredLearner(BaseModel):
    """The content of `learner.json`."""

    format: int
    seed: int
    settings: SentenceSettings
    rng_state: dict[str, Any]
    values: list[tuple[str, Value]]
    clause_types: list[int]
    assigned_values: list[int]
    applicable: list[int]
    features: list[str]
    skipped_count: int
    examples: list[StoredExample]


def _store_example(example: Example) -> StoredExample:
    counts = example.counts
    return StoredExample(
        tokens=example.tokens,
        speaker=example.speaker,
        records=example.records,
        has_answers="answer" in json.loads(example.records[0]),
        labels=None if example.labels is None else example.labels.tolist(),
        error_count=None if example.labels is None else example.error_count,
        counts=None
        if counts is None
        else [
            (token, label, counts[token, label]) for token, label in np.argwhere(counts).tolist()
        ],
    )


def _get_arrays(model: LabellingModel) -> dict[str, NDArray[Any]]:
    """Return views of the model's weights by member name, without their spare rows."""
    row_count = len(model.memory.vocabulary.rows)
    return {"weights": model.weights[:, :row_count], "structure": model.structure}


def write_model(path: Path, model: LabellingModel, seed: int, rng: np.random.Generator) -> None:
    """Write `model`, its memory and the state of the training generator atomically."""
    memory = model.memory
    manifest = StoredLearner(
        format=formats.SEMANTIC_PARSER.version,
        seed=seed,
        settings=model.settings,
        rng_state=dict(rng.bit_generator.state),
        values=list(memory.inventory.values),
        clause_types=sorted(memory.inventory.clause_types),
        assigned_values=sorted(memory.inventory.assigned_values),
        applicable=sorted(memory.inventory.applicable),
        features=list(memory.vocabulary.rows),
        skipped_count=memory.skipped_count,
        examples=[_store_example(example) for example in memory.examples],
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        members = {_MANIFEST_NAME: json.dumps(manifest.model_dump()).encode()}
        for name, array in _get_arrays(model).items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        for name, member in members.items():
            # A default ZipInfo has a fixed date, so equal learners give equal files.
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, 1)
    write_bytes(path, content.getvalue())


def _restore_memory(manifest: StoredLearner) -> ExampleMemory:
    memory = ExampleMemory()
    inventory = memory.inventory
    for pair in manifest.values:
        inventory.add_value(*pair)
    inventory.clause_types.update(manifest.clause_types)
    inventory.assigned_values.update(manifest.assigned_values)
    inventory.applicable.update(manifest.applicable)
    memory.vocabulary.rows.update((name, row) for row, name in enumerate(manifest.features))
    memory.skipped_count = manifest.skipped_count
    program = layout.allocate_program()
    for stored in manifest.examples:
        example = Example(stored.tokens, stored.speaker, stored.records)
        shape = (len(stored.tokens) + 2, len(inventory.primitives))
        if stored.labels is not None and stored.error_count is not None:
            labels = np.array(stored.labels, np.int64).reshape(2 * shape[0])
            # The compiled kernels do not check bounds.
            if labels.max() >= shape[1] or not assemble_program(
                labels, inventory.table, program, np.zeros_like(labels)
            ):
                raise ValueError(f"invalid labels {stored.labels}")
            example.labels, example.error_count = labels, stored.error_count
        if stored.counts is not None:
            example.counts = np.zeros(shape)
            for token, label, count in stored.counts:
                example.counts[token, label] = count
        memory.append_example(example, has_answers=stored.has_answers)
    return memory


def _restore_model(archive: zipfile.ZipFile, manifest: StoredLearner) -> LabellingModel:
    model = LabellingModel(_restore_memory(manifest), manifest.settings)
    for name, target in _get_arrays(model).items():
        array = np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
        if array.shape != target.shape or not np.isfinite(array).all():
            raise ValueError(f"expected {name} to be finite with shape {target.shape}")
        target[:] = array
    for example in model.memory.examples:
        if example.counts is not None:
            words = model.memory.vocabulary.get_word_indices(example.tokens)
            model.alignment.add_counts(words, example.counts, 1)
    return model


def read_model(path: Path) -> tuple[LabellingModel, int, np.random.Generator]:
    """Read what `write_model` wrote: the model, the seed and the training generator."""
    content = read_bytes(path, MAX_MODEL_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_uncompressed_size(archive, MAX_MODEL_BYTES, path)
            data = formats.SEMANTIC_PARSER.migrate_data(
                json.loads(archive.read(_MANIFEST_NAME)), path
            )
            manifest = validate_model(StoredLearner, data, path)
            rng = create_rng(manifest.seed)
            rng.bit_generator.state = manifest.rng_state
            return _restore_model(archive, manifest), manifest.seed, rng
    except InputError:
        raise
    except _DAMAGE_ERRORS as error:
        raise InputError(f"{path}: not a saved sentence learner, or damaged: {error}.") from None
