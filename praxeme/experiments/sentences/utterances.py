"""Sampling what the tutor says about an event or a table, for both lessons and tests."""

from collections.abc import Collection, Sequence

import numpy as np

from praxeme.agents.tutor.sentences import MAX_DISTURBANCE_METRES, SentenceTutor
from praxeme.core.actions import MOVABLE
from praxeme.core.errors import InputError
from praxeme.core.tabletop import TABLETOP_COLOURS, Tabletop
from praxeme.experiments.sentences.events import (
    Event,
    Topic,
    choose_item,
    find_held_out_splits,
    sample_topic,
)
from praxeme.language.sections import SpeechAct

MODIFIER_PROBABILITIES = {"direction": 0.55, "manner": 0.45}
"""The probability that the tutor mentions each modifier, if it has a word for it."""

MAX_SAMPLE_COUNT = 100_000


def sample_event_roles(
    tutor: SentenceTutor,
    event: Event,
    rng: np.random.Generator,
    use_new_verb: bool = False,
    modifiers: Collection[str] = (),
) -> dict[str, str] | None:
    """Sample roles that are true of `event`; None if it failed or the tutor has no verb for it.

    Args:
        tutor: The speaker.
        event: The event to describe.
        rng: Chooses among the true words.
        use_new_verb: Whether to use only the verbs that the lessons hold out, or only the others.
        modifiers: The modifiers to mention. By default at most one, which makes no held-out shape.
    """
    episodes, roles = event.outcome.episodes, dict(event.topic.roles)
    verbs = tutor.list_true_concepts("verb", episodes)
    verbs = [verb for verb in verbs if (verb in tutor.grammar.new_verbs) == use_new_verb]
    if not verbs or event.outcome.disturbance >= MAX_DISTURBANCE_METRES:
        return None
    roles["verb"] = choose_item(verbs, rng)
    for role in rng.permutation(list(MODIFIER_PROBABILITIES)).tolist():
        is_redundant = role == "direction" and "goal.noun" in roles
        concepts = [] if is_redundant else tutor.list_true_concepts(role, episodes)
        is_sampled = (
            rng.random() < MODIFIER_PROBABILITIES[role]
            and find_held_out_splits(roles | {role: ""}) == find_held_out_splits(roles)
            and not MODIFIER_PROBABILITIES.keys() & roles
        )
        if concepts and (role in modifiers if modifiers else is_sampled):
            roles[role] = choose_item(concepts, rng)
    if tutor.grammar.can_express_roles(roles) and tutor.is_fulfilled(
        roles, event.topic.table, event.outcome
    ):
        return roles
    return None


def sample_question(
    tutor: SentenceTutor, act: SpeechAct, tables: Sequence[Tabletop], rng: np.random.Generator
) -> tuple[Topic, str]:
    """Sample the topic of a question about one of `tables`, and return it with its answer."""
    grammar = tutor.grammar
    if act == "yes_no_question":
        is_true = rng.random() < 0.5
        quantifiers = [q for q in grammar.list_concepts("quantifier") if q != "no"]
        quantifier = choose_item(["the", "the", *quantifiers], rng)
        topic = sample_statement(tutor, tables, rng, quantifier, is_true)
        return topic, grammar.yes if is_true else grammar.no
    table, roles = choose_item(tables, rng), {"noun": choose_item(MOVABLE, rng)}
    variant = rng.random()
    if act == "colour_question":
        thing = choose_item(table, rng)
        colour = thing.colour if variant < 0.7 else choose_item(TABLETOP_COLOURS, rng)
        roles = {"noun": thing.kind, "predicate": colour}
        topic = Topic(table, roles, tuple(tutor.resolve_referents(roles, table)))
        return topic, grammar.numbers[tutor.count_predicate_matches(roles, table)]
    if variant < 0.15:
        return sample_topic(tables, rng, "the"), grammar.numbers[1]
    if variant < 0.5:
        roles["colour"] = choose_item(TABLETOP_COLOURS, rng)
    objects = tuple(tutor.resolve_referents(roles, table))
    return Topic(table, roles, objects), grammar.numbers[len(objects)]


def sample_statement(
    tutor: SentenceTutor,
    tables: Sequence[Tabletop],
    rng: np.random.Generator,
    quantifier: str,
    is_true: bool,
) -> Topic:
    """Sample a statement that `quantifier` objects have a colour, with truth value `is_true`."""
    for _ in range(MAX_SAMPLE_COUNT):
        table = choose_item(tables, rng)
        roles = {} if quantifier == "the" else {"quantifier": quantifier}
        roles["noun"] = choose_item(MOVABLE, rng)
        roles["predicate"] = choose_item(TABLETOP_COLOURS, rng)
        objects = tutor.resolve_referents(roles, table)
        is_felicitous = bool(objects) and (len(objects) == 1) == (quantifier == "the")
        if is_felicitous and tutor.is_statement_true(roles, table) == is_true:
            return Topic(table, roles, tuple(objects))
    raise InputError(
        f"The quantifier {quantifier!r} of {tutor.name} is never {str(is_true).lower()} of a "
        "table. Change its `means`."
    )
