"""Training of a data-oriented grammar, and parsing with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.grammar import fragments
from praxeme.grammar.analyses import Analyses
from praxeme.grammar.arrays import FloatArray, safe_log
from praxeme.grammar.binarize import (
    START_SYMBOL,
    UnaryRule,
    binarize_tree,
    find_cyclic_unary_rules,
    get_label,
)
from praxeme.grammar.chart import Chart
from praxeme.grammar.forest import Forest
from praxeme.grammar.guide import SpanGuide
from praxeme.grammar.recurring import extract_recurring_fragments
from praxeme.grammar.rules import NONE, Rules, index_trees
from praxeme.grammar.search_tables import SearchTables
from praxeme.grammar.sentences import tokenize_sentence
from praxeme.grammar.settings import (
    DEFAULT_OBJECTIVE,
    DEFAULT_THRESHOLD,
    MAX_LENGTH,
    Objective,
    Settings,
    TreebankOptions,
)
from praxeme.grammar.states import States, extract_all_fragments
from praxeme.grammar.tagger import TAG_BEAM, LexicalModel, Tagger
from praxeme.grammar.trees import Derivation, Tree, escape_word


def train(trees: Iterable[Tree], settings: Settings | None = None) -> "Grammar":
    """Train a grammar on labelled trees.

    >>> corpus = ["(S (NP she) (VP (V saw) (NP it)))", "(S (NP he) (VP (V left)))"]
    >>> grammar = train(map(Tree.parse, corpus), Settings.classic())
    >>> print(tree := grammar.parse("he saw it"))
    (S (NP he) (VP (V saw) (NP it)))
    >>> print(grammar.derive(tree))
    (S (NP) (VP (V saw) (NP it))) ∘ (NP he)
    """
    settings, trees = settings or Settings(), list(trees)
    if not all(isinstance(tree, Tree) for tree in trees):
        raise InputError(
            "Expected Tree objects, from `read_trees`, `Tree.parse` or `Tree.from_nltk`."
        )
    if not any(tree.words for tree in trees):
        raise InputError("No words to train on. Expected at least one tree with words.")
    cyclic_rules = tuple(find_cyclic_unary_rules(trees))
    binary = [
        binarize_tree(tree, settings.markov, settings.parents, cyclic_rules) for tree in trees
    ]
    rules, nodes = index_trees(binary)
    extract_fragments = (
        extract_all_fragments if settings.fragments == "all" else extract_recurring_fragments
    )
    states = extract_fragments(rules, nodes, settings.estimate, settings.max_depth)
    rng = create_rng(settings.seed)
    tagger = Tagger.fit(binary, rules, rng) if settings.smooth and settings.tagger else None
    guide = SpanGuide.fit(binary, rules, tagger, rng) if tagger and settings.guide else None
    return Grammar(settings, rules, states, cyclic_rules, tagger, guide)


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """A weighted set of fragments, created by `train` or `induce`.

    A `words` argument is a sequence of tokens, or a string for `tokenize_sentence`.

    Attributes:
        settings: The training settings.
        rules: The PCFG of the binarised trees.
        states: The fragments.
        cyclic_unary_rules: The unary rules that were annotated to prevent cycles.
        tagger: Predicts the tags of words.
        guide: Scores spans as phrases.
        max_length: The maximum number of words in a sentence.
        objective: The default objective of `parse`.
        threshold: The default pruning threshold of `parse` and `analyse`.
        treebank_options: The options with which the treebank was read.
    """

    settings: Settings
    rules: Rules
    states: States
    cyclic_unary_rules: tuple[UnaryRule, ...] = ()
    tagger: Tagger | None = None
    guide: SpanGuide | None = None
    max_length: int = MAX_LENGTH
    objective: Objective = DEFAULT_OBJECTIVE
    threshold: float = DEFAULT_THRESHOLD
    treebank_options: TreebankOptions = field(default_factory=TreebankOptions)

    def __repr__(self) -> str:
        return f"<Grammar of {len(self.rules):,} rules and {len(self.states.root):,} states>"

    def parse(
        self,
        words: Sequence[str],
        objective: Objective | None = None,
        n: int = 12,
        threshold: float | None = None,
        cues: FloatArray | None = None,
    ) -> Tree:
        """Return the best tree, or the result of `parse_partial` if there is no derivation.

        Args:
            words: A sentence of at most `max_length` words.
            objective: The criterion that selects the tree.
            n: The number of trees among which SL-DOP and LS-DOP select.
            threshold: See `analyse`.
            cues: See `analyse`.
        """
        if analyses := self.analyse(words, threshold, cues):
            return analyses.best(objective, n)
        return self.parse_partial(words, objective, n, cues)

    def parse_partial(
        self,
        words: Sequence[str],
        objective: Objective | None = None,
        n: int = 12,
        cues: FloatArray | None = None,
    ) -> Tree:
        """Return the fewest constituents that cover `words`, joined under `root_label`."""
        words = self._prepare_words(words)
        chart, constituents = self._build_chart(words, cues, TAG_BEAM), list[Tree | str]()
        for start, end, symbol in chart.find_minimal_cover():
            forest = (
                None if symbol == NONE else chart.build_forest(start, end, symbol, self.threshold)
            )
            if (
                forest
                and (analyses := Analyses(self._tables, words[start:end], forest)).log_probability
                > -np.inf
            ):
                tree = analyses.best(objective, n)
                constituents.extend(
                    tree.children if tree.label == self.root_label and not tree.is_tag else [tree]
                )
            else:
                constituents.extend(words[start:end])
        return Tree(self.root_label, tuple(constituents))

    def analyse(
        self,
        words: Sequence[str],
        threshold: float | None = None,
        cues: FloatArray | None = None,
        root: str = START_SYMBOL,
    ) -> Analyses | None:
        """Return the packed forest of `words`, or None if there is no derivation.

        Args:
            words: A sentence of at most `max_length` words.
            threshold: Prune edges with a lower PCFG posterior. 0 disables pruning.
            cues: External log weights for constituents of two or more words, indexed by start and
                end.
            root: The required root label. By default, the root label of any training tree.
        """
        words, threshold = (
            self._prepare_words(words),
            self.threshold if threshold is None else threshold,
        )
        if root not in self.rules.symbol_ids:
            raise InputError(f"No training tree has the root label {root!r}.")
        for beam in (TAG_BEAM, 0.0) if threshold and self.settings.smooth else (0.0,):
            chart = self._build_chart(words, cues, beam)
            if forest := chart.build_forest(0, len(words), self.rules.symbol_ids[root], threshold):
                analyses = Analyses(self._tables, words, forest)
                if analyses.log_probability > -np.inf:
                    return analyses
        return None

    def log_probability(self, item: Tree | Sequence[str]) -> float:
        """Return the unpruned log probability of a tree or sentence, summed over derivations."""
        analyses = (
            self._analyse_tree(item) if isinstance(item, Tree) else self.analyse(item, threshold=0)
        )
        return analyses.log_probability if analyses else -np.inf

    def derive(self, tree: Tree, shortest: bool = True) -> Derivation | None:
        """Return the shortest or the most probable derivation of `tree`, or None."""
        analyses = self._analyse_tree(tree)
        return next(iter(analyses.derivations(1, shortest)), None) if analyses else None

    def fragments(self, max_depth: int | None = None) -> list[tuple[Tree, float]]:
        """List each fragment with its probability given its root label, in descending order.

        With `parents` or `markov`, probabilities are averaged over the root's annotations.
        """
        return fragments.list_fragments(self.rules, self.states, max_depth)

    @cached_property
    def root_label(self) -> str:
        """The most frequent root label in the treebank."""
        rule = np.argmax(self.rules.counts * self.rules.is_start_rule)
        return get_label(self.rules.symbols[self.rules.table[rule, 1]])

    @cached_property
    def _tables(self) -> SearchTables:
        is_reduction = self.settings.fragments == "all"
        return SearchTables(self.rules, self.states, self.objective, is_reduction)

    @cached_property
    def _lexical_model(self) -> LexicalModel:
        return LexicalModel(self.rules, self.settings.smooth, self.tagger)

    def _prepare_words(self, words: Sequence[str]) -> list[str]:
        words = tokenize_sentence(words, self.rules.word_ids) if isinstance(words, str) else words
        if not len(words):
            raise InputError("No words to parse.")
        if len(words) > self.max_length:
            raise InputError(
                f"{len(words)} words, but the limit is {self.max_length}. Split the sentence."
            )
        return [escape_word(word) for word in words]

    def _build_chart(self, words: Sequence[str], cues: FloatArray | None, beam: float) -> Chart:
        return Chart(
            self._tables.pcfg,
            self._lexical_model.score_words(words, beam),
            self._compute_cues(words, cues),
        )

    def _compute_cues(
        self, words: Sequence[str], extra_cues: FloatArray | None = None
    ) -> FloatArray:
        shape = (len(words) + 1, len(words) + 1)
        class_count = self._tables.pcfg.phrase_class.max() + 1
        cues = self.guide.compute_cues(words) if self.guide else np.zeros((*shape, class_count))
        if extra_cues is not None:
            if extra_cues.shape != shape:
                raise InputError(f"Expected cues of shape {shape}; got {extra_cues.shape}.")
            cues[:, :, 1:] += extra_cues[:, :, None]
        return cues

    def _analyse_tree(self, tree: Tree) -> Analyses | None:
        """Return a forest that contains only `tree`, or None if the grammar lacks its rules."""
        binary = binarize_tree(
            tree, self.settings.markov, self.settings.parents, self.cyclic_unary_rules
        )
        words = self._prepare_words(binary.words)
        lexical_weights, cues = (
            safe_log(self._lexical_model.score_words(words, beam=0).factor),
            self._compute_cues(words),
        )
        rows: list[tuple[int, int, int, float]] = []
        stack: list[int] = []
        for node, start, end in Tree(START_SYMBOL, (binary,)).spans():
            if (
                not node.children
                or (rule := self.rules.find_rule(node, allow_unknown=True)) is None
            ):
                return None
            symbol, child_count = self.rules.parent[rule], 0 if node.is_tag else len(node.children)
            weight = (
                cues[start, end, self._tables.pcfg.phrase_class[symbol]] if child_count == 2 else 0
            )
            left, right = (*reversed([stack.pop() for _ in range(child_count)]), NONE, NONE)[:2]
            stack.append(len(rows))
            rows.append(
                (rule, left, right, weight if child_count else lexical_weights[start, symbol])
            )
        rules, lefts, rights, weights = map(np.array, zip(*rows[::-1], strict=True))
        last = len(rows) - 1
        forest = Forest.from_edges(range(len(rows)), rules, last - lefts, last - rights, weights)
        return Analyses(self._tables, words, forest) if weights.min() > -np.inf else None
