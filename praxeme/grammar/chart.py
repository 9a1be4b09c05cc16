"""The coarse pass: CKY with the PCFG, followed by posterior pruning to a packed forest.

Each span's scores are stored relative to its own logarithmic scale. This prevents underflow at any
sentence length, and keeps the inner loop a plain dot product.
"""

from typing import Any, NamedTuple

import numpy as np

from praxeme.core.errors import InputError
from praxeme.grammar.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    compute_offsets,
    jit_compile,
    to_int32,
)
from praxeme.grammar.binarize import is_partial
from praxeme.grammar.forest import Forest
from praxeme.grammar.rules import NONE, Rules

MAX_EDGE_COUNT = 3_000_000


class LexicalScores(NamedTuple):
    """For each position and symbol, the lexical rule of the word and a multiplier on it."""

    rule: IntArray
    factor: FloatArray


class Pcfg(NamedTuple):
    """The rules, sorted and indexed for the chart's access patterns."""

    table: IntArray
    probability: FloatArray
    is_partial: BoolArray
    phrase_class: IntArray
    unary: IntArray
    first_binary: IntArray
    """The offset in `binary` of each left child's rules."""
    binary: IntArray
    """Rows of right child and parent."""
    binary_probability: FloatArray
    first_phrasal: IntArray
    """The offset in `phrasal` of each parent's rules."""
    phrasal: IntArray

    @staticmethod
    def from_rules(rules: Rules) -> "Pcfg":
        """Index a grammar's rules."""
        parent, left, right, _ = rules.table.T
        symbol_count = len(rules.symbols)
        binary, phrasal = np.flatnonzero(right != NONE), np.flatnonzero(left != NONE)
        binary = binary[np.lexsort((right[binary], left[binary]))]
        return Pcfg(
            rules.table,
            rules.probabilities,
            np.array([is_partial(symbol) for symbol in rules.symbols]),
            rules.phrase_classes,
            to_int32(np.flatnonzero((left != NONE) & (right == NONE))),
            compute_offsets(left[binary], symbol_count),
            to_int32(np.c_[right[binary], parent[binary]]),
            rules.probabilities[binary],
            compute_offsets(parent[phrasal], symbol_count),
            to_int32(phrasal),
        )


class Chart:
    """The PCFG's inside scores for one sentence.

    Args:
        pcfg: The grammar.
        lexical_scores: The candidate tags of each word.
        cues: A log weight for each binary node, indexed by start, end and phrase class.
    """

    def __init__(self, pcfg: Pcfg, lexical_scores: LexicalScores, cues: FloatArray) -> None:
        self.pcfg, self.lexical_scores, self.cues = pcfg, lexical_scores, cues
        length, symbol_count = lexical_scores.rule.shape
        self.inside = np.zeros((length, symbol_count, length + 1))
        self.scale = np.full((length + 1, length + 1), -np.inf)
        _fill_chart(pcfg, lexical_scores, cues, self.inside, self.scale)

    def build_forest(self, start: int, end: int, symbol: int, threshold: float) -> Forest | None:
        """Return the span's analyses as `symbol`, without edges of posterior below `threshold`."""
        if not self.inside[start, symbol, end]:
            return None
        root_item = (start, end, symbol)
        scores = (self.inside, self.scale, np.zeros(self.inside.shape))
        rows, weight = _prune_chart(
            self.pcfg, self.lexical_scores, self.cues, *scores, root_item, threshold
        )
        if len(weight) > MAX_EDGE_COUNT:
            raise InputError(
                f"The forest has over {MAX_EDGE_COUNT:,} edges. Increase the threshold."
            )
        item, rule, left, right = np.array(rows).reshape(-1, 4).T
        # Children have smaller codes than their parents, and the edges came parents first.
        codes = np.unique(item)
        item_ids = [len(codes) - np.searchsorted(codes, c, "right") for c in (item, left, right)]
        return Forest.from_edges(item_ids[0], rule, item_ids[1], item_ids[2], np.array(weight))

    def find_minimal_cover(self) -> list[tuple[int, int, int]]:
        """List the fewest constituents that cover the sentence, as (start, end, symbol)."""
        is_complete = ~self.pcfg.is_partial
        best_covers: list[list[tuple[int, int, int]]] = [[]]
        for end in range(1, len(self.inside) + 1):
            scores = self.inside[:end, :, end] * is_complete
            starts = [*np.flatnonzero(scores.any(axis=1)).tolist(), end - 1]
            start = min(starts, key=lambda start: len(best_covers[start]))
            symbol = int(scores[start].argmax()) if scores[start].any() else NONE
            best_covers.append([*best_covers[start], (start, end, symbol)])
        return best_covers[-1]


@jit_compile
def _fill_chart(
    pcfg: Pcfg,
    lexical_scores: LexicalScores,
    cues: FloatArray,
    inside: FloatArray,
    scale: FloatArray,
) -> None:
    """Run the inside pass, writing to `inside` and `scale`."""
    length, symbol_count = lexical_scores.rule.shape
    # Spans with the current end, by symbol and start: both children are contiguous in `split`.
    right_scores = np.zeros((symbol_count, length + 1))
    # The splits at which each symbol can be a left child and a right child.
    left_range = np.zeros((length, symbol_count, 2), np.int64)
    right_range = np.zeros((symbol_count, 2), np.int64)
    factor, weighted, cell = np.zeros(length + 1), np.zeros(length + 1), np.zeros(symbol_count)
    cue = np.zeros(cues.shape[2])
    for end in range(1, length + 1):
        right_scores[:] = 0
        right_range[:] = 0
        for start in range(end - 1, -1, -1):
            cell[:] = 0
            max_log_scale = 0.0
            if end - start == 1:
                for tag in range(symbol_count):
                    cell[tag] = (
                        lexical_scores.factor[start, tag]
                        * pcfg.probability[lexical_scores.rule[start, tag]]
                    )
            else:
                max_log_scale = -np.inf
                for split in range(start + 1, end):
                    max_log_scale = max(max_log_scale, scale[start, split] + scale[split, end])
                if max_log_scale == -np.inf:
                    continue
                for split in range(start + 1, end):
                    factor[split] = np.exp(scale[start, split] + scale[split, end] - max_log_scale)
                for left in range(symbol_count):
                    low, high = left_range[start, left, 0], left_range[start, left, 1]
                    if pcfg.first_binary[left] == pcfg.first_binary[left + 1] or not high:
                        continue
                    for split in range(low, high):
                        weighted[split] = inside[start, left, split] * factor[split]
                    previous, total = NONE, 0.0
                    for rule in range(pcfg.first_binary[left], pcfg.first_binary[left + 1]):
                        right = pcfg.binary[rule, 0]
                        if right != previous:
                            previous, total = right, 0.0
                            # Unsigned indices need no check for wrapping, so the sum vectorises.
                            first_split = np.uint64(max(low, right_range[right, 0]))
                            for index in range(
                                first_split, np.uint64(min(high, right_range[right, 1]))
                            ):
                                total += weighted[index] * right_scores[right, index]
                        cell[pcfg.binary[rule, 1]] += total * pcfg.binary_probability[rule]
                for phrase_class in range(len(cue)):
                    cue[phrase_class] = np.exp(cues[start, end, phrase_class])
                for symbol in range(symbol_count):
                    cell[symbol] *= cue[pcfg.phrase_class[symbol]]
            for rule in pcfg.unary:
                cell[pcfg.table[rule, 0]] += pcfg.probability[rule] * cell[pcfg.table[rule, 1]]
            total = cell.sum()
            if not total:
                continue
            scale[start, end] = max_log_scale + np.log(total)
            for symbol in range(symbol_count):
                if cell[symbol]:
                    inside[start, symbol, end] = right_scores[symbol, start] = cell[symbol] / total
                    left_range[start, symbol, 0] = left_range[start, symbol, 0] or end
                    left_range[start, symbol, 1] = end + 1
                    right_range[symbol, 0] = start
                    right_range[symbol, 1] = right_range[symbol, 1] or start + 1


@jit_compile
def _prune_chart(
    pcfg: Pcfg,
    lexical_scores: LexicalScores,
    cues: FloatArray,
    inside: FloatArray,
    scale: FloatArray,
    posterior: FloatArray,
    root_item: tuple[int, int, int],
    threshold: float,
) -> tuple[list[int], list[float]]:
    """Propagate posteriors down from `root_item`, along the surviving edges only.

    Returns:
        A flat list with each edge's item, rule and two children, and a list of log weights. Item
            codes are ordered by width, then start, then symbol.
    """
    length, symbol_count = lexical_scores.rule.shape
    rows: list[Any] = [0][:0]
    weights = [0.0][:0]
    factor = np.zeros(length + 1)
    min_posterior = 1e-300
    posterior = posterior.reshape(length, length + 1, symbol_count)
    posterior[root_item] = 1.0
    for width in range(root_item[1] - root_item[0], 0, -1):
        for start in range(root_item[1] - width, root_item[0] - 1, -1):
            end = start + width
            if len(weights) > MAX_EDGE_COUNT:
                return rows, weights
            for split in range(start + 1, end):
                factor[split] = np.exp(scale[start, split] + scale[split, end] - scale[start, end])
            for symbol in range(symbol_count - 1, -1, -1):
                if not posterior[start, end, symbol]:
                    continue
                item = (width * length + start) * symbol_count + symbol
                cue = cues[start, end, pcfg.phrase_class[symbol]]
                normalizer, cue_factor = (
                    posterior[start, end, symbol] / inside[start, symbol, end],
                    np.exp(cue),
                )
                if width == 1 and lexical_scores.factor[start, symbol]:
                    rows.extend([item, np.int64(lexical_scores.rule[start, symbol]), NONE, NONE])
                    weights.append(np.log(lexical_scores.factor[start, symbol]))
                # An item whose edges are all under the threshold keeps its best in a second pass.
                cutoff, max_posterior = threshold, 0.0
                for _ in range(2):
                    for index in range(pcfg.first_phrasal[symbol], pcfg.first_phrasal[symbol + 1]):
                        rule = np.int64(pcfg.phrasal[index])
                        left, right = pcfg.table[rule, 1], pcfg.table[rule, 2]
                        is_unary = right == NONE
                        for split in range(end if is_unary else start + 1, end + is_unary):
                            score = inside[start, left, split]
                            if score and not is_unary:
                                score *= inside[split, right, end] * factor[split] * cue_factor
                            if not score:
                                continue
                            edge_posterior = max(
                                normalizer * pcfg.probability[rule] * score, min_posterior
                            )
                            max_posterior = max(max_posterior, edge_posterior)
                            if edge_posterior < cutoff:
                                continue
                            posterior[start, split, left] += edge_posterior
                            left_code, right_code = (
                                ((split - start) * length + start) * symbol_count + left,
                                NONE,
                            )
                            if not is_unary:
                                posterior[split, end, right] += edge_posterior
                                right_code = ((end - split) * length + split) * symbol_count + right
                            rows.extend([item, rule, left_code, right_code])
                            weights.append(0.0 if is_unary else cue)
                    if len(rows) and rows[-4] == item:
                        break
                    cutoff = max_posterior * 0.99
    return rows, weights
