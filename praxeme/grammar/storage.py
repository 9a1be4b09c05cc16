"""The `.dop` format: numpy arrays and a JSON header in a zip archive, without pickle."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, check_uncompressed_size, write_atomically
from praxeme.core.formats import GRAMMAR
from praxeme.grammar.classifier import Classifier
from praxeme.grammar.guide import SpanFeatureExtractor, SpanGuide
from praxeme.grammar.model import Grammar
from praxeme.grammar.rules import NONE, Rules
from praxeme.grammar.settings import Settings, TreebankOptions
from praxeme.grammar.states import States
from praxeme.grammar.tagger import Tagger

MAX_BYTES = 4096 * MEGABYTE
"""The maximum uncompressed size."""

_CORRUPTION_ERRORS = (
    ValueError,
    KeyError,
    AttributeError,
    EOFError,
    MemoryError,
    RuntimeError,
    BadZipFile,
    zlib.error,
)

Arrays = dict[str, Any]


def save(grammar: Grammar, path: Path | str, overwrite: bool = False) -> None:
    """Write `grammar` to `path` atomically."""
    write_archive(Path(path), *serialize_grammar(grammar), overwrite)


def load(path: Path | str) -> Grammar:
    """Read a grammar that `save` wrote."""
    header, arrays = read_archive(Path(path))
    if header["kind"] != "grammar":
        raise InputError(f"{path} is a model of {header['kind']}, not a grammar of sentences.")
    return deserialize_grammar(header, arrays, path)


def write_archive(path: Path, header: dict[str, Any], arrays: Arrays, overwrite: bool) -> None:
    """Write a model's header and arrays atomically."""
    text = json.dumps({"format": GRAMMAR.version, **header}).encode()
    with write_atomically(path, overwrite) as staging_path, staging_path.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text, np.uint8), **arrays)


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    """Read a model's header, whose `kind` is "grammar" or "melodies", and its arrays."""
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            check_uncompressed_size(ZipFile(file), MAX_BYTES, path)
            header = GRAMMAR.migrate_data(json.loads(archive["header"].tobytes()), path)
            arrays = {name: archive[name] for name in archive.files if name != "header"}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except _CORRUPTION_ERRORS:
        raise create_corruption_error(path) from None
    if "kind" not in header:
        raise create_corruption_error(path)
    return header, arrays


def create_corruption_error(path: object) -> InputError:
    """Create the error for a file that is not a valid model."""
    return InputError(f"{path}: not a model, or a damaged one. Create one with `grammar train`.")


def serialize_grammar(grammar: Grammar) -> tuple[dict[str, Any], Arrays]:
    """Convert `grammar` to a header and arrays."""
    rules, tagger = grammar.rules, grammar.tagger
    header = {
        "kind": "grammar",
        "settings": asdict(grammar.settings),
        "symbols": rules.symbols,
        "words": rules.words,
        "loops": grammar.cyclic_unary_rules,
        "reading": asdict(grammar.treebank_options),
        "features": tagger and tagger.features,
        "max_length": grammar.max_length,
        "objective": grammar.objective,
        "threshold": grammar.threshold,
    }
    arrays = {"rules": rules.table, "counts": rules.counts, **grammar.states._asdict()}
    networks = {"tagger_": tagger, "guide_": grammar.guide}
    return header, arrays | serialize_classifiers(
        {key: network.classifier for key, network in networks.items() if network}
    )


def serialize_classifiers(classifiers: dict[str, Classifier]) -> Arrays:
    """Return the arrays of `classifiers`, with each key as a name prefix."""
    return {
        prefix + name: array
        for prefix, weights in classifiers.items()
        for name, array in weights._asdict().items()
    }


def deserialize_grammar(header: dict[str, Any], arrays: Arrays, path: object) -> Grammar:
    """Build a grammar from a header and arrays. Errors name `path`."""
    try:
        names = tuple(header["symbols"]), tuple(header["words"])
        rules = Rules(*names, arrays["rules"], arrays["counts"])
        states = States(*(arrays[name] for name in States._fields))
        if not _are_indices_valid(rules, states):
            raise ValueError
        tagger = guide = None
        if header["features"] is not None:
            shape = (len(header["features"]), len(rules.unknown_word_rules))
            tagger = Tagger(
                tuple(header["features"]), deserialize_classifier(arrays, "tagger_", *shape)
            )
        if tagger and "guide_vectors" in arrays:
            extractor, class_count = (
                SpanFeatureExtractor(rules, tagger),
                rules.phrase_classes.max() + 1,
            )
            guide = SpanGuide(
                extractor,
                deserialize_classifier(arrays, "guide_", extractor.feature_count, class_count),
            )
        cyclic_rules = tuple((parent, child) for parent, child in header["loops"])
        settings = Settings(**header["settings"])
        stored_options = header["reading"].items()
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in stored_options
        }
        treebank_options = TreebankOptions(**fields)
        search_settings = int(header["max_length"]), header["objective"], float(header["threshold"])
    except (ValueError, KeyError, TypeError, IndexError):
        raise create_corruption_error(path) from None
    return Grammar(
        settings, rules, states, cyclic_rules, tagger, guide, *search_settings, treebank_options
    )


def deserialize_classifier(
    arrays: Arrays, prefix: str, feature_count: int, class_count: int
) -> Classifier:
    """Build a classifier from the arrays under `prefix`. Raise ValueError on a wrong shape."""
    vectors, output = (arrays[prefix + name].astype(np.float32) for name in Classifier._fields)
    if not output.size or (vectors.shape, len(output)) != (
        (feature_count, output.shape[1]),
        class_count,
    ):
        raise ValueError
    return Classifier(vectors, output)


def _are_indices_valid(rules: Rules, states: States) -> bool:
    """Check the bounds of every index that the compiled loops use without checking."""
    first_state, root, first_expansion, links, weights = states
    table, symbol_count = rules.table, len(rules.symbols)
    state_rules = np.r_[np.repeat(np.arange(len(rules)), np.diff(first_state)), len(rules)]
    expansion_states = np.repeat(np.arange(len(root)), np.diff(first_expansion))
    is_unary = (table[:, 1] != NONE) & (table[:, 2] == NONE)
    return bool(
        all(array.dtype == np.int32 for array in (table, first_state, first_expansion, links))
        and first_state[0] == first_expansion[0] == 0
        and (rules.counts.shape, root.shape) == ((len(rules),), (len(state_rules) - 1,))
        and (links.shape, weights.shape) == ((len(expansion_states), 6), (len(expansion_states), 4))
        and (
            (table >= [0, NONE, NONE, NONE]) & (table < [symbol_count] * 3 + [len(rules.words)])
        ).all()
        and (np.diff(rules.parent) >= 0).all()
        and (table[is_unary, 1] < table[is_unary, 0]).all()
        and (links[:, 0] == expansion_states).all()
        and (links[:, 1:3] >= NONE).all()
        and (state_rules[links[:, 1:3]] == links[:, 3:5]).all()
        and (links[:, 5] > np.arange(len(links))).all()
    )
