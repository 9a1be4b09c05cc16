"""Indexes and reweighted copies of a grammar's rules and states, computed on first use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from praxeme.grammar.chart import Pcfg
from praxeme.grammar.rules import Rules
from praxeme.grammar.settings import Objective
from praxeme.grammar.states import States, build_pcfg_states

FRAGMENT_COST = 1e6
"""The cost per fragment in a shortest-derivation search. Log probabilities only break ties."""


@dataclass(frozen=True, eq=False)
class SearchTables:
    """The parts of a grammar that a search over a forest reads.

    Attributes:
        rules: The PCFG.
        states: The fragments.
        objective: The default parsing objective.
        is_reduction: Whether `states` is Goodman's reduction, in which one derivation corresponds
            to several paths.
    """

    rules: Rules
    states: States
    objective: Objective
    is_reduction: bool

    @cached_property
    def pcfg(self) -> Pcfg:
        """The rules, indexed for the chart."""
        return Pcfg.from_rules(self.rules)

    @cached_property
    def log_states(self) -> States:
        """The states in log space, for the most probable derivation."""
        return self.states.to_log_space()

    @cached_property
    def length_states(self) -> States:
        """`log_states` with `FRAGMENT_COST` on each root except those of the start symbol."""
        has_cost = np.repeat(~self.rules.is_start_rule, np.diff(self.states.first_state))
        return self.log_states._replace(root=self.log_states.root - FRAGMENT_COST * has_cost)

    @cached_property
    def unweighted_states(self) -> States:
        """One unweighted state per rule, for ranking trees by edge scores alone."""
        pcfg_states = build_pcfg_states(self.rules).to_log_space()
        return pcfg_states._replace(root=np.zeros(len(self.rules)))
