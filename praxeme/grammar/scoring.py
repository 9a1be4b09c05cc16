"""Bracket scoring, following evalb with its Collins parameters."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.seeding import create_rng
from praxeme.grammar.trees import Tree, escape_word

PUNCTUATION_TAGS = frozenset({",", ":", "``", "''", "."})
ROOT_LABELS = frozenset({"ROOT", "TOP", "VROOT", "S1"})
EQUIVALENT_LABELS = {"PRT": "ADVP"}


@dataclass(frozen=True)
class Score:
    """Micro-averaged precision and recall.

    Attributes:
        counts: For each sentence, the numbers of matched, gold and proposed items.
    """

    counts: tuple[tuple[int, int, int], ...]

    @staticmethod
    def from_pairs(pairs: Iterable[tuple[Iterable[object], Iterable[object]]]) -> "Score":
        """Compare pairs of gold and proposed multisets."""
        multisets = ((Counter(gold), Counter(proposed)) for gold, proposed in pairs)
        return Score(tuple(((g & p).total(), g.total(), p.total()) for g, p in multisets))

    @property
    def recall(self) -> float:
        """The fraction of gold items that were proposed."""
        matched, gold, _ = self._count_matrix.sum(axis=0)
        return float(matched / max(gold, 1))

    @property
    def precision(self) -> float:
        """The fraction of proposed items that are in the gold."""
        matched, _, proposed = self._count_matrix.sum(axis=0)
        return float(matched / max(proposed, 1))

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return float(_compute_f1(self._count_matrix))

    @property
    def exact(self) -> float:
        """The fraction of sentences that match exactly."""
        return sum(m == g == p for m, g, p in self.counts) / max(len(self.counts), 1)

    def interval(self, seed: int = 0, baseline: "Score | None" = None) -> tuple[float, float]:
        """Return a 95% bootstrap interval for F1, or for its paired difference from `baseline`."""
        rng = create_rng(seed)
        counts, baseline_counts = (
            self._count_matrix,
            baseline._count_matrix if baseline else np.zeros_like(self._count_matrix),
        )
        resamples = (rng.integers(max(len(counts), 1), size=len(counts)) for _ in range(2000))
        low, high = np.quantile(
            [
                _compute_f1(counts[indices]) - _compute_f1(baseline_counts[indices])
                for indices in resamples
            ],
            [0.025, 0.975],
        )
        return float(low), float(high)

    def to_dict(self, seed: int = 0) -> dict[str, object]:
        """Return the scores by name, as fractions."""
        names = ("precision", "recall", "f1", "exact")
        return {name: getattr(self, name) for name in names} | {"f1_interval": self.interval(seed)}

    @property
    def _count_matrix(self) -> NDArray[np.int64]:
        return np.array(self.counts, np.int64).reshape(-1, 3)


def _compute_f1(table: NDArray[np.int64]) -> float:
    matched, gold, proposed = table.sum(axis=0)
    return float(2 * matched / max(gold + proposed, 1))


def evaluate(
    gold: Sequence[Tree],
    parsed: Sequence[Tree | None],
    labelled: bool = True,
    punctuation: Collection[str] = PUNCTUATION_TAGS,
) -> Score:
    """Score parses against gold trees.

    Preterminals and the root wrapper do not count as brackets. Words whose gold tag is in
    `punctuation` are ignored, and PRT equals ADVP. A missing parse has zero recall.

    >>> gold = Tree.parse("(ROOT (S (NP (N she)) (VP (V left)) (. .)))")
    >>> evaluate([gold], [Tree.parse("(ROOT (S (NP (N she)) (NP (V left) (. .))))")]).counts
    ((2, 3, 3),)
    """
    if len(gold) != len(parsed):
        raise InputError(
            f"{len(gold)} gold trees, but {len(parsed)} parses. Expected equal counts."
        )
    punctuation = {punctuation} if isinstance(punctuation, str) else punctuation
    pairs = []
    for number, (gold_tree, parse) in enumerate(zip(gold, parsed, strict=True), 1):
        if parse and [*map(escape_word, parse.words)] != [*map(escape_word, gold_tree.words)]:
            raise InputError(
                f"Tree {number} differs from its gold tree in its words. Check the order."
            )
        positions = [0, *accumulate(tag not in punctuation for tag in gold_tree.tags)]
        proposed = _list_brackets(parse, positions, labelled) if parse else []
        pairs.append((_list_brackets(gold_tree, positions, labelled), proposed))
    return Score.from_pairs(pairs)


def find_punctuation_tags(
    gold: Iterable[Tree], extra_tags: Collection[str] = (), source: object = "the trees"
) -> set[str]:
    """Return evalb's punctuation tags that occur, or else the tags of non-alphanumeric words.

    `extra_tags` are added, and must occur in `gold`.
    """
    pairs = {pair for tree in gold for pair in zip(tree.tags, tree.words, strict=True)}
    tags = {tag for tag, _ in pairs}
    for tag in sorted({*extra_tags} - tags):
        raise InputError(
            f"{source}: no word has the tag {tag!r}. {format_suggestion(tag, sorted(tags))}"
        )
    symbol_tags = tags - {tag for tag, word in pairs if any(map(str.isalnum, word))}
    return (tags & PUNCTUATION_TAGS or symbol_tags) | {*extra_tags}


def compute_tagging_accuracy(gold: Sequence[Tree], parsed: Sequence[Tree | None]) -> float:
    """Return the fraction of words, including punctuation, that have their gold tag."""
    pairs = ((g.tags, p.tags) for g, p in zip(gold, parsed, strict=True) if p)
    correct_count = sum(a == b for tags in pairs for a, b in zip(*tags, strict=True))
    return correct_count / max(sum(len(tree.words) for tree in gold), 1)


def _list_brackets(tree: Tree, positions: list[int], labelled: bool) -> list[tuple[str, int, int]]:
    return [
        (
            EQUIVALENT_LABELS.get(node.label, node.label) if labelled else "",
            positions[start],
            positions[end],
        )
        for node, start, end in tree.spans()
        if not node.is_tag
        and node.label.upper() not in ROOT_LABELS
        and positions[start] < positions[end]
    ]


def evaluate_induced(gold: Sequence[Tree], induced: Sequence[Tree | None]) -> Score:
    """Score unlabelled trees by the convention of grammar induction.

    Each distinct span of two or more words counts once, including the whole sentence.
    """

    def collect_spans(tree: Tree | None) -> set[tuple[int, int]]:
        return {(i, j) for _, i, j in tree.spans() if j - i > 1} if tree else set()

    return Score.from_pairs(
        (collect_spans(g), collect_spans(p)) for g, p in zip(gold, induced, strict=True)
    )
