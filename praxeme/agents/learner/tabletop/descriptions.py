"""Content selection for reports of actions and statements about scenes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import dist

import numpy as np

from praxeme.agents.learner.tabletop.meanings import GOAL, NEAR, PREDICATE, SceneContext
from praxeme.agents.learner.tabletop.motor import compute_slide_end
from praxeme.agents.learner.tabletop.words import HUE, QUANTITY, SHAPE
from praxeme.core.actions import Action
from praxeme.core.features import VERB

WordOptions = dict[str, list[str]]
"""For each role, the words that would be true in it."""


@dataclass(frozen=True)
class ContentSelector:
    """Enumerates true meanings in one scene, in order of preference."""

    context: SceneContext

    def iterate_reports(
        self, handled: Sequence[int], action: Action, action_words: WordOptions
    ) -> Iterator[WordOptions]:
        """Yield the reports of `action` on the `handled` objects, the most informative first."""
        entries = self.context.word_table.entries
        verbs = {VERB: [word for word in action_words[VERB] if entries[word].timing != "before"]}
        modifiers = [{slot: words} for slot, words in action_words.items() if slot != VERB]
        paths = self._list_goals(handled, action) + [m for m in modifiers if "direction" in m]
        manners = [modifier for modifier in modifiers if "direction" not in modifier]
        for path, theme, manner in product(
            [*paths, {}], self._list_themes(handled), [*manners, {}]
        ):
            yield verbs | theme | path | manner

    def iterate_statements(self, rng: np.random.Generator) -> Iterator[WordOptions]:
        """Yield, for each object in random order, how many objects of its shape have its hue."""
        scene, table = self.context.scene, self.context.word_table
        for index in rng.permutation(len(scene)).tolist():
            item = scene[index]
            hues = [other.hue for other in scene if other.shape == item.shape]
            options = {SHAPE: table.list_words(item.shape), PREDICATE: table.list_words(item.hue)}
            yield self._add_quantity(options, hues.count(item.hue), len(hues))

    def _list_themes(self, handled: Sequence[int]) -> list[WordOptions]:
        """Return noun phrases for `handled`: the smallest restrictors first, then the shortest."""
        indices = range(len(self.context.scene))
        landmarks = [name for index in indices for name in self._list_unique_names(index, NEAR)]
        ranked = []
        for name, landmark in product(self._iterate_names(handled[0], ""), [{}, *landmarks]):
            restrictor = self.context.resolve_theme(_select_first_words(name | landmark))
            if restrictor.issuperset(handled):
                options = self._add_quantity(name | landmark, len(handled), len(restrictor))
                ranked.append((len(restrictor), options))
        return [options for _, options in sorted(ranked, key=lambda x: (x[0], len(x[1])))]

    def _add_quantity(self, options: WordOptions, count: int, total: int) -> WordOptions:
        """Add the most precise quantifiers to `options`, or make it singular if `total` is 1."""
        table = self.context.word_table
        if total == 1:
            return options | {SHAPE: [w for w in options[SHAPE] if not table.entries[w].is_plural]}
        by_count = [table.list_quantifiers(other, total) for other in range(total + 1)]
        precise = [word for word in by_count[count] if sum(word in x for x in by_count) == 1]
        return options | {QUANTITY: precise or by_count[count]}

    def _list_goals(self, handled: Sequence[int], action: Action) -> list[WordOptions]:
        """Return names for the objects that a long stroke brought the handled object near."""
        if len(handled) > 1 or action.duration != "long":
            return []
        positions = [item.position for item in self.context.scene]
        start = positions[handled[0]]
        end = compute_slide_end(start, action.direction, action.duration)
        goals = [
            index
            for index, position in enumerate(positions)
            if dist(position, end) <= self.context.near_distance < dist(position, start)
        ]
        # The farthest object lies straight ahead, so it is the most probable goal.
        goals.sort(key=lambda index: -dist(positions[index], start))
        return [name for index in goals for name in self._list_unique_names(index, GOAL)]

    def _list_unique_names(self, index: int, scope: str) -> list[WordOptions]:
        return [
            name
            for name in self._iterate_names(index, scope)
            if self.context.match_objects(_select_first_words(name), scope) == {index}
        ]

    def _iterate_names(self, index: int, scope: str) -> Iterator[WordOptions]:
        item, table = self.context.scene[index], self.context.word_table
        if shapes := table.list_words(item.shape):
            yield {scope + SHAPE: shapes}
            if hues := table.list_words(item.hue):
                yield {scope + SHAPE: shapes, scope + HUE: hues}


def _select_first_words(options: WordOptions) -> dict[str, str]:
    return {role: words[0] for role, words in options.items()}
