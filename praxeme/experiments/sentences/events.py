"""Simulated tabletop events. They do not depend on the language, so all languages share them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import permutations, product
from math import dist
from typing import Literal, TypeVar, get_args

import numpy as np

from praxeme.agents.tutor.sentences import find_restrictor_set, match_noun_phrase
from praxeme.core.actions import Action, TargetedAction
from praxeme.core.episode import Episode
from praxeme.core.progress import track_progress
from praxeme.core.seeding import create_rng
from praxeme.core.tabletop import (
    RGBDImage,
    Tabletop,
    TabletopOutcome,
    find_direction,
    list_safe_actions,
)
from praxeme.execution.runner import get_thread_world
from praxeme.execution.tabletop import GRID_SPACING, execute_targeted_actions, sample_tabletop
from praxeme.experiments.parallel import map_parallel
from praxeme.experiments.verbs.episodes import explore
from praxeme.language.sentence_grammar import Roles
from praxeme.world.overhead_camera import render_rgbd_image

Item = TypeVar("Item")
# The order of these values seeds the random streams, and stored results contain the splits' names.
Split = Literal[
    "train",
    "new",
    "combinations",
    "shapes",
    "structure",
    "attachment",
    "new verb",
    "talk",
    "sealed words",
    "sealed shapes",
]
Purpose = Literal["table", "event", "speech", "scramble", "choice", "slip"]

TABLE_COUNT = 300
"""The number of training tables, and of test tables."""

EXPLORATION_COUNT = 500
"""The number of exploration episodes with a single object, which show what each kind does."""

HELD_OUT_PAIRS: dict[Split, tuple[Roles, ...]] = {
    "combinations": (
        {"colour": "red", "noun": "ball"},
        {"colour": "green", "noun": "cube"},
        {"colour": "yellow", "noun": "bottle"},
        {"quantifier": "two", "noun": "bottle"},
        {"quantifier": "most", "schema": "slide"},
        {"schema": "lift", "noun": "ball"},
    ),
    "sealed words": ({"colour": "blue", "noun": "bottle"}, {"quantifier": "three", "noun": "cube"}),
}
"""By split, the concepts that no lesson combines, even in a landmark or a statement.

`sealed words` was not used during development, and is the only blind test.
"""

HELD_OUT_SHAPES: dict[Split, tuple[set[str], ...]] = {
    "shapes": ({"quantifier", "near.noun"}, {"direction", "manner"}),
    "sealed shapes": ({"goal.noun", "manner"}, {"near.colour", "direction"}),
}
"""By split, the sets of roles that no training sentence contains. Both are development sets."""

_SCHEMA_PROBABILITIES = {
    "slide": 0.4,
    "lift": 0.14,
    "rotate": 0.15,
    "touch": 0.16,
    "hold": 0.1,
    "release": 0.05,
}
_QUANTIFIER_PROBABILITIES = {
    "the": 0.48,
    "the_plural": 0.05,
    "one": 0.07,
    "two": 0.11,
    "three": 0.07,
    "most": 0.11,
    "all": 0.11,
}
_GOAL_PROBABILITIES = {"train": 0.08, "new": 0.08, "attachment": 0.5, "sealed shapes": 0.5}
_LANDMARK_DISTANCE = 0.18
"""Topics are sampled with landmarks within this many metres. Each tutor has its own *near*."""
_MAX_GROUP_SIZE = 4
_MAX_ATTEMPT_COUNT = 200


@dataclass(frozen=True)
class Topic:
    """The indices of some `objects` on `table` and of any `landmark`, with roles that name them."""

    table: Tabletop
    roles: Roles
    objects: tuple[int, ...]
    landmark: int | None = None


@dataclass(frozen=True)
class Event:
    """The result of applying one action to each object of a topic."""

    topic: Topic
    action: Action
    outcome: TabletopOutcome


def create_split_rng(
    seed: int, purpose: Purpose, split: Split, index: int = 0
) -> np.random.Generator:
    """Create the independent random generator of one item."""
    purpose_index = 100 + get_args(Purpose).index(purpose)
    return create_rng(seed, purpose_index, get_args(Split).index(split), index)


@lru_cache(3 * TABLE_COUNT)
def render_table(table: Tabletop) -> RGBDImage:
    """Render the overhead image of `table`."""
    return render_rgbd_image(get_thread_world(), table)


@lru_cache(20_000)
def simulate_actions(table: Tabletop, actions: tuple[TargetedAction, ...]) -> TabletopOutcome:
    """Execute `actions` in the simulator, which is deterministic."""
    return execute_targeted_actions(get_thread_world(), table, actions)


@lru_cache(4)
def generate_tables(seed: int, is_training: bool) -> list[Tabletop]:
    """Generate the training tables or the test tables."""
    rng = create_split_rng(seed, "table", "train" if is_training else "new")
    return [sample_tabletop(rng) for _ in range(TABLE_COUNT)]


@lru_cache(2)
def generate_exploration(
    seed: int, count: int = EXPLORATION_COUNT, workers: int = 1
) -> list[Episode]:
    """Generate episodes of exploration with single objects."""
    return list(track_progress(explore(seed, "train", count, workers), "Exploring", count))


@lru_cache(16)
def generate_events(seed: int, split: Split, count: int, workers: int = 1) -> list[Event]:
    """Generate the first `count` events of `split`."""
    events = map_parallel(partial(generate_event, seed, split), range(count), workers)
    return list(track_progress(events, "Acting", count))


def choose_item(items: Sequence[Item], rng: np.random.Generator) -> Item:
    """Choose one of `items` uniformly."""
    return items[int(rng.integers(len(items)))]


def find_held_out_splits(roles: Roles, schema: str = "") -> set[Split]:
    """Return the splits whose held-out pairs or shapes occur in `roles`. A lesson has none."""
    phrases = [
        {role.removeprefix(scope): word for role, word in roles.items() if role.startswith(scope)}
        for scope in ("near.", "goal.")
    ]
    phrases += [{**roles, "schema": schema}, {**roles, "colour": roles.get("predicate", "")}]
    return {
        split
        for split, pairs in HELD_OUT_PAIRS.items()
        if any(pair.items() <= phrase.items() for pair, phrase in product(pairs, phrases))
    } | {
        split
        for split, shapes in HELD_OUT_SHAPES.items()
        if any(shape <= roles.keys() for shape in shapes)
    }


def get_expected_held_out_splits(split: Split) -> set[Split]:
    """Return what `find_held_out_splits` must return for a sentence of `split`."""
    return {split} & {*HELD_OUT_PAIRS, *HELD_OUT_SHAPES}


def sample_topic(
    tables: Sequence[Tabletop],
    rng: np.random.Generator,
    quantifier: str = "",
    scope: str | None = None,
) -> Topic:
    """Sample a noun phrase and its referents. `quantifier` and landmark `scope` can be fixed."""
    while True:
        determiner = quantifier or _sample_key(_QUANTIFIER_PROBABILITIES, rng)
        sampled_scope = "near." if rng.random() < (0.5 if determiner == "the" else 0.1) else ""
        landmark_scope = sampled_scope if scope is None else scope
        colour_scopes = [s for s in dict.fromkeys(("", landmark_scope)) if rng.random() < 0.55]
        # Retrying the same shape keeps those that fit few tables from being rare.
        for _ in range(_MAX_ATTEMPT_COUNT):
            table = choose_item(tables, rng)
            if topic := _try_topic(table, determiner, landmark_scope, colour_scopes, rng):
                return topic


def _try_topic(
    table: Tabletop, quantifier: str, scope: str, colour_scopes: list[str], rng: np.random.Generator
) -> Topic | None:
    theme, landmark = rng.permutation(len(table))[:2].tolist()
    roles = {} if quantifier == "the" else {"quantifier": quantifier}
    for prefix, thing in ({scope: table[landmark]} | {"": table[theme]}).items():
        roles |= {f"{prefix}colour": thing.colour} if prefix in colour_scopes else {}
        roles[f"{prefix}noun"] = thing.kind
    restrictor = find_restrictor_set(roles, table, _LANDMARK_DISTANCE)
    sizes = _list_group_sizes(quantifier, len(restrictor))
    if not sizes or (len(restrictor) == 1 and quantifier != "the"):
        return None
    if scope and not _is_landmark_informative(roles, scope, table, restrictor, landmark):
        return None
    objects = rng.permutation(restrictor)[: choose_item(sizes, rng)].tolist()
    return Topic(table, roles, tuple(objects), landmark if scope else None)


def _list_group_sizes(quantifier: str, total: int) -> list[int]:
    """Return how many of `total` objects to sample. A tutor skips topics that it finds false."""
    sizes = {
        "the": [1] * (total == 1),
        "the_plural": [total] * (total > 1),
        "one": [1],
        "two": [2],
        "three": [3],
        "most": list(range(total // 2 + 1, total)),
        "all": [total],
    }
    return [size for size in sizes[quantifier] if 1 <= size <= min(total, _MAX_GROUP_SIZE)]


def _is_order_sensitive(topic: Topic) -> bool:
    """Return whether permuting the topic's nouns and colours can name another unique object."""
    nouns = (topic.roles["noun"], topic.roles["near.noun"])
    colours = (topic.roles.get("colour", ""), topic.roles.get("near.colour", ""))
    for noun_order, colour_order in product(permutations(nouns), permutations(colours)):
        names = ("noun", "near.noun", "colour", "near.colour")
        pairs = zip(names, (*noun_order, *colour_order), strict=True)
        roles = {role: concept for role, concept in pairs if concept}
        objects = find_restrictor_set(roles, topic.table, _LANDMARK_DISTANCE)
        if len(objects) == 1 and tuple(objects) != topic.objects:
            return True
    return False


def _is_landmark_informative(
    roles: Roles, scope: str, table: Tabletop, restrictor: list[int], landmark: int
) -> bool:
    """Return whether the landmark is unique, and narrows the theme or is one stroke away."""
    if match_noun_phrase(roles, scope, table) != [landmark]:
        return False
    if scope == "near.":
        return len(restrictor) < len(match_noun_phrase(roles, "", table))
    start, end = table[restrictor[0]].position, table[landmark].position
    midpoint = np.mean([start, end], axis=0).tolist()
    return (
        all(dist(thing.position, midpoint) > GRID_SPACING / 2 for thing in table)
        and abs(dist(start, end) - 2 * GRID_SPACING) < 0.015
        and dist(start, end) > _LANDMARK_DISTANCE
    )


def sample_event(table: Tabletop, rng: np.random.Generator) -> Event:
    """Sample and simulate an event at `table`."""
    topic = sample_topic([table], rng)
    return _simulate_event(topic, _sample_key(_SCHEMA_PROBABILITIES, rng), rng)


@lru_cache(20_000)
def generate_event(seed: int, split: Split, index: int) -> Event:
    """Generate one event of `split`, independently of the others."""
    rng = create_split_rng(seed, "event", split, index)
    tables = generate_tables(seed, split == "train")
    has_goal = rng.random() < _GOAL_PROBABILITIES.get(split, 0)
    # In the other events of the shape splits, the action's words make the held-out shape.
    is_quantified = split == "shapes" and index % 2
    is_held_out = is_quantified or split in HELD_OUT_PAIRS
    expected_splits = get_expected_held_out_splits(split) if is_held_out else set()
    while True:
        is_slide = has_goal or split == "attachment"
        schema = "slide" if is_slide else _sample_key(_SCHEMA_PROBABILITIES, rng)
        schema = choose_item(("release", "hold"), rng) if split == "new verb" else schema
        if has_goal or split in ("structure", "attachment", "sealed shapes"):
            topic = sample_topic(tables, rng, "the", "goal." if has_goal else "near.")
        elif is_quantified:
            topic = sample_topic(tables, rng, choose_item(("one", "two", "all"), rng), "near.")
        else:
            topic = sample_topic(tables, rng, scope="" if split == "shapes" else None)
        if (
            (split != "structure" or _is_order_sensitive(topic))
            and (split != "sealed shapes" or has_goal or "near.colour" in topic.roles)
            and find_held_out_splits(topic.roles, schema) == expected_splits
        ):
            return _simulate_event(topic, schema, rng)


def _simulate_event(topic: Topic, schema: str, rng: np.random.Generator) -> Event:
    positions = [topic.table[index].position for index in topic.objects]
    actions = [a for a in list_safe_actions(topic.roles["noun"]) if a.schema == schema]
    if "goal.noun" in topic.roles:
        assert topic.landmark is not None
        direction = find_direction(positions[0], topic.table[topic.landmark].position)
        actions = [a for a in actions if (a.duration, a.direction) == ("long", direction)]
    else:
        actions = [a for a in actions if a.duration == "short"]
    action = choose_item(actions, rng)
    sequence = TargetedAction.create_sequence(positions, action)
    return Event(topic, action, simulate_actions(topic.table, sequence))


def _sample_key(probabilities: dict[str, float], rng: np.random.Generator) -> str:
    return str(rng.choice(list(probabilities), p=list(probabilities.values())))
