"""The outcomes of running a program in a scene."""

import math
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import Any, NamedTuple

from praxeme.semantics import layout as lo
from praxeme.semantics.actions import get_destination, has_landmark, resolve_arguments
from praxeme.semantics.effects import Effect, apply_effects
from praxeme.semantics.executor import compute_answer, evaluate_phrases
from praxeme.semantics.inventory import Inventory, Value
from praxeme.semantics.layout import ProgramArrays, SceneArrays, Workspace
from praxeme.semantics.programs import Program, encode_program
from praxeme.semantics.scenes import Scene, encode_scene, get_attributes, unpack_set

MAX_CHOICE_COUNT = 16
Prediction = dict[str, Any] | Value


class Outcome(NamedTuple):
    """The effects of an action, or the answer to a statement or question."""

    clause_type: str
    effects: tuple[Effect, ...] = ()
    answer: Value = None

    def build_prediction(self, before: Scene, scenes: SceneArrays) -> Prediction:
        """Return the answer, or the scene that the effects produce from `before`."""
        if not self.effects:
            return self.answer
        return apply_effects(before, self.effects, scenes.sites[0].tolist())


def _list_choices(
    phrase: int, program: ProgramArrays, scenes: SceneArrays, workspace: Workspace, pairs: list[Any]
) -> tuple[list[list[Effect]], int]:
    """Return up to `MAX_CHOICE_COUNT` ways to act on argument `phrase`, and how many exist."""
    clause = program.clauses[program.phrases[phrase, lo.CLAUSE]]
    action = lo.CLAUSE_TYPES[clause[lo.CLAUSE_TYPE]]
    indices = clause[lo.FIRST_VALUE :][: clause[lo.VALUE_COUNT]]
    values = tuple(pairs[index] for index in sorted(indices))
    if len(dict(values)) < len(values):
        # An object cannot take two values of one attribute.
        return [], 1
    members, count = unpack_set(workspace.sets[phrase]), int(workspace.counts[phrase])
    goals = [lo.UNSET]
    if has_landmark(clause, program):
        goals = unpack_set(workspace.sets[clause[lo.GOAL_PHRASE]])

    def build_effect(entity: int, site: int) -> Effect:
        if action == "move" and site == lo.UNSET:
            site = get_destination(entity, clause, program, scenes, 0)
        return Effect(action, entity, site, values)

    choices = (
        [build_effect(entity, goal) for entity in selection]
        for selection in combinations(members, count)
        for goal in goals
    )
    return list(islice(choices, MAX_CHOICE_COUNT)), math.comb(len(members), count) * len(goals)


def enumerate_outcomes(
    program: ProgramArrays, scenes: SceneArrays, inventory: Inventory, workspace: Workspace
) -> Iterator[tuple[Outcome, float]]:
    """Yield up to `MAX_CHOICE_COUNT` outcomes of `program` in scene 0, with their probabilities."""
    evaluate_phrases(program, scenes, 0, inventory.value_attributes, workspace)
    clause_type, pairs = program.clauses[0, lo.CLAUSE_TYPE], list(inventory.values)
    if clause_type > lo.ASSIGN:
        code = int(compute_answer(program, scenes.codes[0], workspace))
        if code != lo.UNSET:
            answer: Value = bool(code) if clause_type == lo.ASSERT else code
            answer = pairs[code][1] if clause_type == lo.QUERY else answer
            yield Outcome(lo.CLAUSE_TYPES[clause_type], answer=answer), 1.0
    elif resolve_arguments(program, scenes, 0, workspace):
        arguments = [
            _list_choices(phrase, program, scenes, workspace, pairs)
            for phrase, row in enumerate(program.phrases[: program.sizes[0]].tolist())
            if row[lo.PARENT] == lo.UNSET and not row[lo.IS_GOAL]
        ]
        probability = 1 / math.prod(count for _, count in arguments)
        for parts in islice(product(*(choices for choices, _ in arguments)), MAX_CHOICE_COUNT):
            effects = [effect for part in parts for effect in part]
            if program.sizes[1] == 1:
                effects = sorted(set(effects), key=lambda effect: effect.entity)
            yield Outcome("action", tuple(effects)), probability


def execute_program(program: Program, scene: Scene) -> list[Prediction]:
    """Return the answer or the possible final scenes of `program`; none if it is infeasible.

    >>> from praxeme.semantics.programs import Clause, Phrase
    >>> scene = {"bounds": [2, 1, 2], "objects": [{"colour": "red", "position": [0, 0, 0]}]}
    >>> execute_program(Program((Clause("count", (Phrase((("colour", "red"),)),)),)), scene)
    [1]
    """
    inventory = Inventory()
    for item in scene["objects"]:
        for pair in get_attributes(item).items():
            inventory.add_value(*pair)
    arrays = encode_program(program, inventory)
    scenes = encode_scene(scene, inventory)
    outcomes = enumerate_outcomes(arrays, scenes, inventory, lo.allocate_workspace(scenes))
    return [outcome.build_prediction(scene, scenes) for outcome, _ in outcomes]
