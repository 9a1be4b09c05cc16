"""The search for the most probable lexicon: greedy merging, then local search on the posterior."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from praxeme.lexicon.examples import BoolArray, IntArray
from praxeme.lexicon.merging import CoverageScorer, Merge, merge_examples
from praxeme.lexicon.posterior import Hypothesis, LexiconPosterior, TrainingSet
from praxeme.lexicon.prior import ConditionPrior
from praxeme.lexicon.sampling import SenseProposal, optimize_proposals
from praxeme.lexicon.senses import SearchStep
from praxeme.lexicon.settings import Settings

MAX_INITIAL_SENSES = 24
"""The number of a word's examples that start as senses. Local search accounts for the rest."""
MAX_INITIAL_SENSES_WITHOUT_REVISION = 200
MAX_REVISION_ROUNDS = 8
_MIN_GAIN = 1e-3

Replacement = tuple[Sequence[Hypothesis], Sequence[Hypothesis]]
"""Some senses of one word, and the senses that would replace them."""


class LexiconSearch:
    """Maximizes the posterior of a lexicon and records the changes.

    Attributes:
        posterior: The current senses, with the data of the last call to `optimize_senses`.
        history: The changes in the number of senses.
    """

    posterior: LexiconPosterior

    def __init__(self, words: Sequence[str], settings: Settings, rng: np.random.Generator) -> None:
        self.history: list[SearchStep] = []
        self._words, self._settings, self._rng = words, settings, rng

    def optimize_senses(
        self, data: TrainingSet, initial_senses: Iterable[tuple[int, BoolArray, float]] = ()
    ) -> None:
        """Search until convergence, from `initial_senses` given as (word, box, weight)."""
        target_count, self._data = self._settings.target_senses, data
        senses = [data.create_hypothesis(*sense) for sense in initial_senses]
        senses = [sense for sense in senses if len(sense.positive_rows)]
        self.posterior = LexiconPosterior(data, senses, self._settings.sense_penalty)
        new_word_rows = np.flatnonzero(~np.isin(data.labels, [sense.word for sense in senses]))
        limit = MAX_INITIAL_SENSES if target_count is None else MAX_INITIAL_SENSES_WITHOUT_REVISION
        new_senses, merges = self._merge_rows(new_word_rows, limit, target_count)
        self.history += [create_merge_step(merge, data, self._words) for merge in merges]
        self.posterior.replace_senses([], new_senses)
        self.posterior.tune_parameters()
        for _ in range(MAX_REVISION_ROUNDS if target_count is None else 0):
            gain = self._revise_senses()
            self.posterior.tune_parameters()
            if gain < 1 + len(data) / 500:
                break

    def _merge_rows(
        self, rows: IntArray, limit: int, target_count: int | None = None
    ) -> tuple[list[Hypothesis], list[Merge]]:
        """Create senses by merging at most `limit` of `rows` per word."""
        data, space = self._data, self._data.space
        groups = [group[:limit] for group in data.group_by_word(self._rng.permutation(rows))]
        if not groups:
            return [], []
        prior = ConditionPrior.from_statistics(space, self.posterior.sum_statistics())
        scorer = CoverageScorer(prior, data.codes, self._settings.sense_penalty)
        clusters, merges = merge_examples(scorer, groups, target_count)
        boxes = [space.compute_bounding_box(data.codes[:, c.rows], c.relevant) for c in clusters]
        words = [int(data.labels[cluster.rows[0]]) for cluster in clusters]
        return list(map(data.create_hypothesis, words, boxes)), merges

    def _revise_senses(self) -> float:
        """Apply the replacements that increase the posterior, best first. Return the total gain."""
        posterior, replacements, total_gain = self.posterior, list(self._list_replacements()), 0.0
        gains = np.array([posterior.compute_gain(*replacement) for replacement in replacements])
        for index in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > _MIN_GAIN)]:
            old, new = replacements[index]
            word_senses = [s for s in posterior.senses if s.word == (*old, *new)[0].word]
            # Skip a stale replacement, and one that would remove a word's last sense.
            if not set(old) <= set(word_senses) or len(word_senses) + len(new) == len(old):
                continue
            if (gain := posterior.compute_gain(old, new)) > _MIN_GAIN:
                posterior.replace_senses(old, new)
                self._record_step(old, new, gain)
                total_gain += gain
        return total_gain

    def _list_replacements(self) -> Iterator[Replacement]:
        """Yield candidate drops, splits, re-optimizations, merges and additions."""
        senses_by_word: dict[int, list[Hypothesis]] = {}
        for sense in self._sort_senses():
            senses_by_word.setdefault(sense.word, []).append(sense)
        for senses in senses_by_word.values():
            yield from (((sense,), ()) for sense in senses if len(senses) > 1)
        replaced_groups = [(sense,) for sense in self.posterior.senses] + [
            pair for senses in senses_by_word.values() for pair in combinations(senses[:6], 2)
        ]
        groups = [
            *self._propose_splits(),
            *([SenseProposal.from_senses(self._data, senses)] for senses in replaced_groups),
            *([proposal] for proposal in self._propose_additions()),
            *self._propose_preferences(),
        ]
        proposals = [proposal for group in groups for proposal in group]
        optimized_senses = optimize_proposals(self.posterior, proposals, self._rng)
        for group in groups:
            old, new = group[0].replaced, [next(optimized_senses) for _ in group]
            is_unchanged = len(old) == len(new) == 1 and np.array_equal(old[0].box, new[0].box)
            if not is_unchanged and all(len(sense.positive_rows) for sense in new):
                yield old, new

    def _sort_senses(self) -> list[Hypothesis]:
        return sorted(self.posterior.senses, key=lambda sense: -len(sense.positive_rows))

    def _propose_additions(self) -> list[SenseProposal]:
        """Propose the best senses that merging finds for examples of low likelihood."""
        likelihoods = self.posterior.compute_likelihoods()
        rows = np.flatnonzero(likelihoods < self._rng.uniform(0.05, 0.25, len(likelihoods)))
        limit = MAX_INITIAL_SENSES // 2
        senses, _ = self._merge_rows(self._rng.permutation(rows)[: 3 * MAX_INITIAL_SENSES], limit)
        senses.sort(key=lambda sense: -self.posterior.compute_gain([], [sense]))
        return [SenseProposal(sense.word, (), [sense.box]) for sense in senses[:limit]]

    def _propose_preferences(self) -> Iterator[list[SenseProposal]]:
        """Propose a second sense for a region where one of several overlapping words is preferred.

        No example of such words has a low likelihood, so `_propose_additions` would miss it.
        """
        data = self._data
        # A preference is a weak effect, which fewer examples cannot establish.
        if self.posterior.overlap_strength < 0.25 and len(data) >= 300:
            for sense in self._sort_senses()[: MAX_INITIAL_SENSES // 2]:
                for row in self._rng.choice(sense.positive_rows, 2):
                    box = data.space.compute_bounding_box(data.codes[:, [row]])
                    new_sense = data.create_hypothesis(sense.word, box, sense.weight)
                    yield _propose_pair(sense, [sense, new_sense])

    def _propose_splits(self) -> Iterator[list[SenseProposal]]:
        """Yield a pair of proposals for each candidate partition of a sense's examples."""
        data, space = self._data, self._data.space
        for sense in self.posterior.senses:
            codes = data.codes[:, sense.positive_rows]
            for mask, axes in self._generate_partitions(sense, codes):
                if mask.any() and not mask.all():
                    boxes = (space.compute_bounding_box(codes[:, m], axes) for m in (mask, ~mask))
                    parts = [data.create_hypothesis(sense.word, b, sense.weight) for b in boxes]
                    yield _propose_pair(sense, parts)

    def _generate_partitions(
        self, sense: Hypothesis, codes: IntArray
    ) -> Iterator[tuple[BoolArray, BoolArray]]:
        """Yield masks over the examples of `sense`, each with the axes that its parts restrict."""
        space = self._data.space
        relevant = space.find_relevant_axes(sense.box)
        for values in codes[relevant & space.is_categorical[:, 0]]:
            yield values == self._rng.choice(np.unique(values)), relevant
        # A sense may overlap another word's sense because excluding it takes two boxes.
        if (overlaps := sense.count_overlaps(self.posterior.senses)).any():
            box = self.posterior.senses[overlaps.argmax()].box
            for index in np.flatnonzero(axes := space.find_relevant_axes(box)):
                yield box[space.axes[index].full_slice][codes[index]], relevant | axes

    def _record_step(
        self, old: Sequence[Hypothesis], new: Sequence[Hypothesis], gain: float
    ) -> None:
        if len(old) == len(new):
            return
        space, sense = self._data.space, (*new, *old)[0]
        step = SearchStep(
            kind="drop" if not new else "add" if not old else "merge" if len(old) > 1 else "split",
            word=self._words[sense.word],
            counts=tuple(len(part.positive_rows) for part in max(old, new, key=len)),
            gain=round(gain, 2),
            features=space.list_features(space.find_relevant_axes(sense.box)),
        )
        self.history.append(step)


def create_merge_step(merge: Merge, data: TrainingSet, words: Sequence[str]) -> SearchStep:
    """Convert `merge` to an entry of a lexicon's history."""
    return SearchStep(
        kind="merge",
        word=words[data.labels[merge.merged.rows[0]]],
        counts=tuple(len(part.rows) for part in merge.parts),
        gain=round(merge.gain, 2),
        features=data.space.list_features(merge.merged.relevant),
    )


def _propose_pair(sense: Hypothesis, parts: Sequence[Hypothesis]) -> list[SenseProposal]:
    """Propose to replace `sense` with two `parts`, each optimized while the other is fixed."""
    return [
        SenseProposal(sense.word, (sense,), [part.box], sense.weight, (other_part,))
        for part, other_part in (parts, parts[::-1])
    ]
