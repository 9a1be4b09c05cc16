"""The interpreter that runs an X-schema on a body, one timestep at a time."""

from praxeme.core.actions import Action
from praxeme.core.body import Body
from praxeme.schemas.performance import Performance
from praxeme.schemas.primitives import Activity
from praxeme.schemas.xschema import XSchema

_FINISHED = object()
_MAX_FIRINGS_PER_TICK = 1000
"""Prevents a hang in a net that loops without consuming simulated time."""


class Execution:
    """A running schema: its marking and its active primitives.

    Attributes:
        firings: The time and name of each transition that has fired.
    """

    def __init__(self, schema: XSchema, action: Action, body: Body) -> None:
        self.schema = schema
        self.performance = Performance(action, body, schema.options)
        self.firings: list[tuple[float, str]] = []
        self._marking = schema.engine.initial_marking
        self._activities: dict[str, Activity] = {}
        self._start_enabled_transitions()

    @property
    def marking(self) -> dict[str, int]:
        """The token count of each marked place."""
        counts = zip(self.schema.net.places, self._marking, strict=True)
        return {place: count for place, count in counts if count}

    @property
    def phase(self) -> str:
        """The current value of the feature `phase`."""
        _, _, suspended, done = self._marking[:4]
        return "done" if done else "interrupted" if suspended else "ongoing"

    def suspend_schema(self) -> None:
        """Stop the arm immediately, and make the controller suspend the schema."""
        self.performance.is_interrupted = True
        self.performance.body.stop_move(immediately=True)
        self.performance.body.end_stroke()

    def resume_schema(self) -> None:
        """Resume a suspended schema. Its cancelled primitives restart."""
        self.performance.is_interrupted = False

    def advance_primitives(self) -> None:
        """Advance each active primitive, and fire the transitions of those that end."""
        for _ in range(_MAX_FIRINGS_PER_TICK):
            for name, activity in self._activities.items():
                if next(activity, _FINISHED) is _FINISHED:
                    self._fire_transition(name)
                    break
            else:
                return

    def _fire_transition(self, name: str) -> None:
        self._marking = self.schema.get_successors(self._marking)[name]
        self.firings.append((self.performance.body.time, name))
        del self._activities[name]
        self._start_enabled_transitions()

    def _start_enabled_transitions(self) -> None:
        self._activities = {
            name: self._activities.get(name) or self._start_primitive(name)
            for name in self.schema.get_successors(self._marking)
        }

    def _start_primitive(self, name: str) -> Activity:
        primitive = self.schema.steps[name].primitive
        return primitive(self.performance) if primitive else iter(())
