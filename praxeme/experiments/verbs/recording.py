"""Export of labelled episodes as a table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from praxeme.agents.tutor import Tutor
from praxeme.core.tables import write_table
from praxeme.experiments.verbs.training import generate_labeled_episodes

_MEASUREMENT_NAMES = ("peak_force", "distance", "seconds")


def record_episodes(
    tutor: Tutor,
    count: int,
    path: Path,
    seed: int = 0,
    workers: int = 1,
    schemas: Sequence[str] = (),
    overwrite: bool = False,
) -> dict[str, float]:
    """Explore until `tutor` has labelled `count` episodes, and write a row for each to `path`.

    Returns:
        The totals `episodes`, `silent_episodes` and `simulated_seconds`.
    """
    totals: dict[str, float] = {"silent_episodes": 0, "simulated_seconds": 0.0}
    has_utterance_column = len(tutor.slots) > 1

    def generate_rows() -> Iterator[list[object]]:
        examples = generate_labeled_episodes(tutor, count, seed, "train", workers, schemas)
        for episode, words in examples:
            totals["simulated_seconds"] = round(totals["simulated_seconds"] + episode.seconds, 4)
            totals["silent_episodes"] += not words
            if words:
                yield [
                    *(episode.features[name] for name in tutor.domain.features),
                    "yes" if episode.achieved else "no",
                    *(getattr(episode, name) for name in _MEASUREMENT_NAMES),
                    *(words.get(slot) for slot in tutor.slots),
                    *([tutor.say(words)] if has_utterance_column else []),
                ]

    header = [
        *tutor.domain.features,
        "achieved",
        *_MEASUREMENT_NAMES,
        *(f"word_{slot}" for slot in tutor.slots),
        *(["utterance"] if has_utterance_column else []),
    ]
    return {"episodes": write_table(path, header, generate_rows(), overwrite)} | totals
