"""Randomly generated tutor languages, for benchmarks of the learner.

There are three families, so that the structure of the built-in languages does not decide a
comparison:

- `partitioned`: the actions are partitioned by schema, and then recursively by random features.
- `unstructured`: the same, but the schema is treated as any other feature.
- `overlapping`: each sense is a random conjunction, so senses overlap and leave gaps.

In all three some words have two senses, and senses have frequencies from 1 to 3.
"""

import numpy as np

from praxeme.agents.tutor import LanguageTutor
from praxeme.core.features import FEATURES
from praxeme.language.model import Language

FAMILIES = ("partitioned", "unstructured", "overlapping")
MIN_SENSE_FRACTION = 0.015


def generate_random_tutor(family, seed, episodes):
    """Generate a tutor with 16 to 24 senses, each true of at least 1.5% of `episodes`."""
    rng = np.random.default_rng([FAMILIES.index(family), seed])
    columns = {
        name: np.array([episode.features[name] for episode in episodes]) for name in FEATURES
    }
    sense_count = int(rng.integers(16, 25))
    if family == "overlapping":
        senses = [_sample_conjunction(columns, rng) for _ in range(sense_count)]
    else:
        schemas = [{"schema": [schema]} for schema in FEATURES["schema"].values]
        senses = _partition_senses(
            schemas if family == "partitioned" else [{}], sense_count - 2, columns, rng
        )
        senses += [_sample_conjunction(columns, rng) for _ in range(2)]
    forms = [*range(sense_count - 3), *rng.choice(sense_count - 3, 3, replace=False)]
    words = [
        {"form": f"w{form}", "when": when, "frequency": int(rng.choice([1, 1, 2, 3]))}
        for form, when in zip(rng.permutation(forms), senses, strict=True)
    ]
    name = f"{family}-{seed}"
    return LanguageTutor(Language.model_validate({"code": name, "name": name, "word": words}))


def _match_rows(when, columns):
    mask = np.ones(len(columns["schema"]), bool)
    for name, values in when.items():
        mask &= np.isin(columns[name], values)
    return mask


def _split_sense(when, columns, rng):
    """Split a sense on a random feature. Return None if either part is too rare."""
    name = str(rng.choice(list(FEATURES)))
    values = rng.permutation(np.unique(columns[name][_match_rows(when, columns)])).tolist()
    if len(values) < 2:
        return None
    split_index = rng.integers(1, len(values))
    halves = [when | {name: values[:split_index]}, when | {name: values[split_index:]}]
    return (
        halves
        if all(_match_rows(h, columns).mean() >= MIN_SENSE_FRACTION for h in halves)
        else None
    )


def _partition_senses(senses, sense_count, columns, rng):
    while len(senses) < sense_count:
        row_counts = np.array([_match_rows(when, columns).sum() for when in senses])
        index = rng.choice(len(senses), p=row_counts / row_counts.sum())
        senses[index : index + 1] = _split_sense(senses[index], columns, rng) or [senses[index]]
    return senses


def _sample_conjunction(columns, rng):
    schemas = rng.choice(columns["schema"], rng.choice([1, 1, 1, 2]))
    when = {"schema": np.unique(schemas).tolist()}
    for _ in range(rng.integers(1, 5)):
        when = (_split_sense(when, columns, rng) or [when])[0]
    return when
