"""The learner's memory: training records, grouped and encoded as examples."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from praxeme.core.errors import InputError
from praxeme.semantics import layout
from praxeme.semantics.effects import Effect, infer_effects
from praxeme.semantics.inventory import Inventory
from praxeme.semantics.layout import FloatArray, IntArray, SceneArrays
from praxeme.semantics.records import Record, get_tokens
from praxeme.semantics.scenes import (
    Scene,
    concatenate_scenes,
    encode_scene,
    find_applicable_labels,
    get_attributes,
)
from praxeme.semantics.vocabulary import SentenceFeatures, Vocabulary

MAX_SCENES_PER_EXAMPLE = 32
MAX_INVENTORY_VALUE_COUNT = 300
NO_ANSWERS = np.zeros((0, 2), np.int64)
NO_EFFECTS = np.zeros((0, layout.ROW_WIDTH), np.int64)
_ACTION_EVIDENCE_BITS = 8.0


class EncodedExample(NamedTuple):
    """A sentence with an action in one scene, answers in several, or no outcome."""

    features: SentenceFeatures
    scenes: SceneArrays
    answers: IntArray = NO_ANSWERS
    effects: IntArray = NO_EFFECTS


@dataclass
class Example:
    """The records that one program must explain, and what training has inferred about them.

    Attributes:
        records: The records as JSON, which isolates them from the caller's later changes.
        labels: The most probable labelling at the last update.
        error_count: The errors of that labelling's program.
        counts: (token, label) expected counts that the example contributes to the alignment model.
        encoded: A cache of the encoding, which is not saved.
    """

    tokens: list[str]
    speaker: str | None
    records: list[str] = field(default_factory=list)
    labels: IntArray | None = None
    error_count: float = math.inf
    counts: FloatArray | None = None
    encoded: EncodedExample | None = None


def get_speaker(record: Record) -> str | None:
    speaker = record.get("speaker")
    return None if speaker is None else str(speaker)


def measure_evidence(example: EncodedExample) -> float:
    """Return how many bits the outcomes carry: the log count of distinct orders of the answers.

    One is added to the count, so that equal answers carry a little evidence too.
    """
    if not len(example.answers):
        return _ACTION_EVIDENCE_BITS
    counts = Counter(example.answers[:, 1].tolist()).values()
    return math.log2(1 + math.factorial(sum(counts)) // math.prod(map(math.factorial, counts)))


def _is_expressible(effect: Effect) -> bool:
    site = effect.site if effect.action == "move" else effect.entity
    return site != layout.UNSET and len(effect.values) <= layout.MAX_VALUE_COUNT


class ExampleMemory:
    """Encodes records, and extends the inventory and vocabulary with what they contain.

    Answers to the same text share one example, so that one program must produce them all.

    Attributes:
        examples: The examples, in order of first occurrence.
        speaker_examples: Indices of each speaker's examples.
        skipped_count: How many records had an outcome that no program can produce.
    """

    def __init__(self) -> None:
        self.inventory = Inventory()
        self.vocabulary = Vocabulary()
        self.examples: list[Example] = []
        self.speaker_examples: dict[str | None, list[int]] = {}
        self.skipped_count = 0
        self._answer_example_count = 0
        self._answer_examples: dict[tuple[str | None, ...], int] = {}
        self._scenes: dict[str, SceneArrays] = {}

    @property
    def answer_fraction(self) -> float:
        """The fraction of the examples that have answers rather than actions."""
        return self._answer_example_count / max(len(self.examples), 1)

    def check_capacity(self, records: list[Record]) -> None:
        """Raise `InputError` if `records` would bring too many distinct attribute values."""
        pairs = set(self.inventory.values)
        for record in records:
            for scene in (record["before"], record.get("after", {"objects": ()})):
                pairs.update(*(get_attributes(item).items() for item in scene["objects"]))
        if len(pairs) > MAX_INVENTORY_VALUE_COUNT:
            name, count = Counter(name for name, _ in pairs).most_common(1)[0]
            raise InputError(
                f"Expected at most {MAX_INVENTORY_VALUE_COUNT} distinct attribute values; got "
                f"{len(pairs)}, of which {count} belong to {name!r}. Remove keys that identify or "
                "measure objects."
            )

    def add_record(self, record: Record) -> int | None:
        """Return the index of the example for `record`, or None if no program can express it."""
        for item in record["before"]["objects"]:
            for pair in get_attributes(item).items():
                self.inventory.add_value(*pair)
        if (outcome := self._encode_outcome(record)) is None:
            self.skipped_count += 1
            return None
        self.inventory.applicable.update(find_applicable_labels(outcome[0], self.inventory))
        tokens, speaker = get_tokens(record), get_speaker(record)
        serialized = json.dumps(
            {key: record[key] for key in ("text", "before", "after", "answer") if key in record},
            default=lambda value: dict(value) if hasattr(value, "keys") else float(value),
        )
        index = self._answer_examples.get((speaker, *tokens)) if "answer" in record else None
        if index is None or len(self.examples[index].records) == MAX_SCENES_PER_EXAMPLE:
            example = Example(tokens, speaker, [serialized])
            index = self.append_example(example, has_answers="answer" in record)
            features = self.vocabulary.extract_features(tokens, speaker, is_training=True)
            example.encoded = EncodedExample(features, *outcome)
        else:
            encoded = self.encode_example(self.examples[index])
            self.examples[index].records.append(serialized)
            self.examples[index].encoded = encoded._replace(
                scenes=concatenate_scenes([encoded.scenes, outcome[0]]),
                answers=np.vstack([encoded.answers, outcome[1]]),
            )
        return index

    def append_example(self, example: Example, *, has_answers: bool) -> int:
        """Index `example` by its speaker and words, and return its index."""
        index = len(self.examples)
        self.examples.append(example)
        self.vocabulary.add_words(example.tokens)
        self.speaker_examples.setdefault(example.speaker, []).append(index)
        if has_answers:
            self._answer_example_count += 1
            self._answer_examples[example.speaker, *example.tokens] = index
        return index

    def encode_example(self, example: Example) -> EncodedExample:
        """Return the encoding of `example`, which a loaded learner computes on first use."""
        if example.encoded is None:
            outcomes = (self._encode_outcome(json.loads(record)) for record in example.records)
            scenes, answers, effects = zip(*filter(None, outcomes), strict=True)
            example.encoded = EncodedExample(
                self.vocabulary.extract_features(
                    example.tokens, example.speaker, is_training=False
                ),
                concatenate_scenes(scenes),
                np.vstack(answers),
                np.vstack(effects),
            )
        return example.encoded

    def _encode_outcome(self, record: Record) -> tuple[SceneArrays, IntArray, IntArray] | None:
        before = record["before"]
        if "answer" in record:
            answers = self._encode_answer(record["answer"], before)
            scenes = encode_scene(before, self.inventory)
            return (scenes, answers, NO_EFFECTS) if len(answers) else None
        # Many commands share a scene, and its relation tables are large.
        key = repr(before)
        if key not in self._scenes:
            self._scenes[key] = encode_scene(before, self.inventory)
        scenes = self._scenes[key]
        effects = infer_effects(before, record["after"], scenes.sites[0].tolist())
        if not effects or not all(map(_is_expressible, effects)):
            return None
        return scenes, NO_ANSWERS, self._encode_effects(effects)

    def _encode_answer(self, answer: str | int, scene: Scene) -> IntArray:
        if isinstance(answer, int):
            clause_type = layout.ASSERT if isinstance(answer, bool) else layout.COUNT
            code = int(answer)
        else:
            pairs = (pair for item in scene["objects"] for pair in get_attributes(item).items())
            if (pair := next((pair for pair in pairs if pair[1] == answer), None)) is None:
                return NO_ANSWERS
            clause_type, code = layout.QUERY, self.inventory.values[pair]
        self.inventory.clause_types.add(clause_type)
        return np.array([[clause_type, code]], np.int64)

    def _encode_effects(self, effects: list[Effect]) -> IntArray:
        rows = np.zeros((len(effects), layout.ROW_WIDTH), np.int64)
        for row, effect in zip(rows, effects, strict=True):
            values = [self.inventory.add_value(*pair) for pair in effect.values]
            clause_type = layout.CLAUSE_TYPES.index(effect.action)
            row[: layout.EFFECT_SITE + 1] = clause_type, effect.entity, effect.site
            row[layout.VALUE_COUNT :][: len(values) + 1] = len(values), *values
            self.inventory.clause_types.add(clause_type)
            self.inventory.assigned_values.update(values)
        return rows
