"""Firing and state-space analysis of nets with SNAKES.

A transition's enablement and effect depend only on the token counts of its own places, so the
result from SNAKES is cached per local marking. SNAKES receives numbered nodes and never a name,
because it evaluates strings as code.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from snakes import nets

from praxeme.core.errors import InputError
from praxeme.schemas.net import Arc, Net

Marking = tuple[int, ...]
"""The number of tokens in each place, in the net's order."""

_MAX_STORED_COUNTS = 200_000_000

_TokenDelta = tuple[tuple[int, int], ...]


class _Transition:
    """A SNAKES transition with a cache of its firing results."""

    def __init__(self, snakes_net: nets.PetriNet, name: str, arcs: list[tuple[int, Arc]]) -> None:
        self._node = nets.Transition(name)
        snakes_net.add_transition(self._node)
        self._conditions: list[tuple[int, int]] = []
        self._inputs: list[nets.Place] = []
        self._places: dict[str, int] = {}
        self._cache: dict[tuple[int, ...], _TokenDelta | None] = {}
        for index, arc in arcs:
            node = f"p{index}"
            if arc.kind != "output" and snakes_net.has_place(node) and node in self._node.pre:
                # SNAKES allows one input arc per place, so a second arc uses a copy of it.
                node = f"{node}_{arc.kind}"
            if not snakes_net.has_place(node):
                snakes_net.add_place(nets.Place(node))
            self._places[node] = index
            if arc.kind == "output":
                snakes_net.add_output(node, name, _build_arc_annotation(arc))
            else:
                snakes_net.add_input(node, name, _build_arc_annotation(arc))
                self._conditions.append((index, arc.weight))
                self._inputs.append(snakes_net.place(node))

    def compute_delta(self, marking: Marking) -> _TokenDelta | None:
        """Return the change in token count per place, or None if the transition is disabled."""
        # An arc depends only on whether its place has at least `weight` tokens.
        local_marking = tuple([w if marking[index] >= w else 0 for index, w in self._conditions])
        if local_marking not in self._cache:
            self._cache[local_marking] = self._query_snakes(local_marking)
        return self._cache[local_marking]

    def _query_snakes(self, local_marking: tuple[int, ...]) -> _TokenDelta | None:
        for place, token_count in zip(self._inputs, local_marking, strict=True):
            place.reset([nets.dot] * token_count)
        # `modes` honours test arcs, which `enabled` ignores, but finds none without an input.
        modes = self._node.modes() if self._inputs else [nets.Substitution()]
        if not modes:
            return None
        consumed, produced = self._node.flow(modes[0])
        return tuple(
            (index, len(produced(node)) - len(consumed(node)))
            for node, index in self._places.items()
        )


def _build_arc_annotation(arc: Arc) -> nets.ArcAnnotation:
    annotation = nets.MultiArc([nets.Value(nets.dot)] * arc.weight)
    wrapper = {"test": nets.Test, "inhibitor": nets.Inhibitor}.get(arc.kind)
    return wrapper(annotation) if wrapper else annotation


class Engine:
    """A net loaded into SNAKES, which computes the successors of any marking."""

    def __init__(self, net: Net) -> None:
        self.initial_marking: Marking = tuple(net.places.values())
        self._priorities = net.priorities
        indices = {place: index for index, place in enumerate(net.places)}
        arcs = defaultdict(list)
        for arc in net.arcs:
            arcs[arc.transition].append((indices[arc.place], arc))
        snakes_net = nets.PetriNet("net")
        self._transitions = {
            name: _Transition(snakes_net, f"t{index}", arcs[name])
            for index, name in enumerate(sorted(net.transitions, key=self._get_rank))
        }

    def _get_rank(self, transition: str) -> int:
        return -self._priorities.get(transition, 0)

    def generate_successors(self, marking: Marking) -> Iterator[tuple[str, Marking]]:
        """Yield each enabled transition with the marking that results from firing it."""
        enabled_rank = None
        for name, transition in self._transitions.items():
            delta = transition.compute_delta(marking)
            if delta is not None:
                if enabled_rank is not None and self._get_rank(name) > enabled_rank:
                    return
                enabled_rank = self._get_rank(name)
                successor = list(marking)
                for index, token_count in delta:
                    successor[index] += token_count
                yield name, tuple(successor)


@dataclass(frozen=True)
class StateSpace:
    """A summary of the reachability graph, with sensors and durations treated as nondeterministic.

    Attributes:
        state_count: The number of reachable markings.
        edge_count: The number of pairs of a reachable marking and an enabled transition.
        dead_markings: The marked places of each marking that enables no transition.
        dead_transitions: The transitions that no reachable marking enables.
    """

    state_count: int
    edge_count: int
    dead_markings: tuple[dict[str, int], ...]
    dead_transitions: tuple[str, ...]
    max_tokens_in_place: int
    max_tokens_per_marking: int


def state_space(net: Net, max_states: int = 200_000) -> StateSpace:
    """Explore the reachable markings breadth-first. Raise if there are over `max_states`."""
    engine = Engine(net)
    state_limit = min(max_states, _MAX_STORED_COUNTS // max(len(net.places), 1))
    queue, visited = [engine.initial_marking], {engine.initial_marking}
    edge_count, dead_markings, fired_transitions = 0, [], set()
    for marking in queue:
        previous_edge_count = edge_count
        for name, successor in engine.generate_successors(marking):
            edge_count += 1
            fired_transitions.add(name)
            if successor not in visited:
                visited.add(successor)
                queue.append(successor)
        if edge_count == previous_edge_count:
            dead_markings.append(
                {place: n for place, n in zip(net.places, marking, strict=True) if n}
            )
        if len(visited) > state_limit:
            hint = (
                "Increase --max-states if it is not."
                if state_limit == max_states
                else "Reduce its size."
            )
            raise InputError(
                f"{net.name}: more than {state_limit:,} states; it may be unbounded. {hint}"
            )
    return StateSpace(
        state_count=len(visited),
        edge_count=edge_count,
        dead_markings=tuple(dead_markings),
        dead_transitions=tuple(name for name in net.transitions if name not in fired_transitions),
        max_tokens_in_place=max(max(marking, default=0) for marking in visited),
        max_tokens_per_marking=max(map(sum, visited)),
    )
