"""Training data for verbs: the arm acts, and the tutor labels each episode."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from numbers import Integral
from pathlib import Path

from praxeme.agents.learner import Learner
from praxeme.agents.tutor import Tutor, load_tutor
from praxeme.core.domain import Domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import Words
from praxeme.core.files import validate_model
from praxeme.core.progress import track_progress
from praxeme.core.sampling import sample_thing
from praxeme.experiments.verbs.episodes import Stream, create_stream_generator, explore, perform
from praxeme.lexicon import Settings

Example = tuple[Episode, Words | None]
"""An episode and its label, which is None if the tutor has no verb for it."""

MAX_EPISODE_COUNT = 1_000_000
CANDIDATE_OBJECT_COUNT = 16
"""The number of objects among which an active learner selects for each episode."""
MAX_CONSECUTIVE_UNLABELED = 1500
"""The number of consecutive unlabelled episodes at which a language is rejected as too sparse."""


def train(
    tutor: Tutor | str | Path,
    examples: int = 165,
    seed: int = 0,
    settings: Settings | None = None,
    active: bool = False,
) -> Learner:
    """Train a learner on simulated episodes that a tutor labels.

    Args:
        tutor: The tutor, or the code or file of its language.
        examples: The number of labelled episodes.
        seed: The seed of the episodes, the labels and, without `settings`, the learner.
        settings: The settings of model merging.
        active: Whether the learner selects the actions, in place of random exploration.
    """
    tutor = resolve_tutor(tutor)
    settings = settings or validate_model(Settings, {"seed": seed}, "train")
    learner = Learner(settings, domain=get_exploration_domain(tutor))
    if active:
        labeled = generate_active_episodes(tutor, learner, examples, seed)
    else:
        labeled = generate_labeled_episodes(tutor, examples, seed)
    return learner.fit(*split_examples(list(labeled)))


def resolve_tutor(tutor: Tutor | str | Path) -> Tutor:
    """Return `tutor`, loading it first if it is a language code or a path."""
    if isinstance(tutor, str | Path):
        return load_tutor(tutor)
    if not isinstance(tutor, Tutor):
        raise InputError(f"Expected a tutor from load_tutor(), or a language code; got {tutor!r}.")
    return tutor


def get_exploration_domain(tutor: Tutor, schemas: Iterable[str] = ()) -> Domain:
    """Return the tutor's domain, with the plug-in `schemas` and those that its words refer to."""
    return tutor.domain.with_schemas(sorted({*schemas, *tutor.schemas}))


def generate_labeled_episodes(
    tutor: Tutor,
    count: int,
    seed: int,
    stream: Stream = "train",
    workers: int = 1,
    schemas: Sequence[str] = (),
) -> Iterator[Example]:
    """Explore until `tutor` has labelled `count` episodes. Unlabelled ones are yielded too."""
    domain = get_exploration_domain(tutor, schemas)
    with closing(explore(seed, stream, None, workers, domain=domain)) as episodes:
        yield from _label_episodes(tutor, episodes, count, seed, stream)


def generate_active_episodes(
    tutor: Tutor, learner: Learner, count: int, seed: int
) -> Iterator[Example]:
    """Yield labelled episodes whose objects and actions `learner` selects, training it online."""
    domain = learner.domain

    def generate_episodes() -> Iterator[Episode]:
        for index in itertools.count():
            rng = create_stream_generator(seed, "choose", index)
            things = [sample_thing(rng, domain=domain) for _ in range(CANDIDATE_OBJECT_COUNT)]
            thing_index, action = learner.choose(things, rng)
            yield perform(things[thing_index], action, domain=domain)

    for episode, words in _label_episodes(tutor, generate_episodes(), count, seed, "train"):
        learner.observe(episode, words)
        yield episode, words


def split_examples(examples: Sequence[Example]) -> tuple[list[Episode], list[Words | None]]:
    """Split `examples` into the episodes and the utterances that a learner's `fit` takes."""
    return [episode for episode, _ in examples], [words for _, words in examples]


def truncate_examples(examples: Sequence[Example], label_count: int) -> Sequence[Example]:
    """Return the shortest prefix of `examples` that has `label_count` labels, or all the labels."""
    lengths = [index + 1 for index, (_, words) in enumerate(examples) if words]
    return examples[: lengths[min(label_count, len(lengths)) - 1]]


def _label_episodes(
    tutor: Tutor, episodes: Iterable[Episode], count: int, seed: int, stream: Stream
) -> Iterator[Example]:
    if not isinstance(count, Integral) or not 1 <= count <= MAX_EPISODE_COUNT:
        raise InputError(f"Expected 1 to {MAX_EPISODE_COUNT:,} episodes; got {count!r}.")
    label_stream: Stream = "test words" if stream == "test" else "train words"
    indexed_episodes = enumerate(episodes)
    for _ in track_progress(range(count), "Testing" if stream == "test" else "Acting"):
        for unlabeled_count, (index, episode) in enumerate(indexed_episodes):
            rng = create_stream_generator(seed, label_stream, index)
            words = tutor.label(episode.features, rng)
            yield episode, words
            if words:
                break
            if unlabeled_count >= MAX_CONSECUTIVE_UNLABELED:
                raise InputError(
                    f"{tutor.name} had no verb for {MAX_CONSECUTIVE_UNLABELED:,} actions in a row. "
                    "Run `praxeme languages check` on it, and relax the conditions of its words."
                )
