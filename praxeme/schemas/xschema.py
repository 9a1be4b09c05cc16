"""X-schemas: Petri nets whose transitions run motor primitives, under one shared controller.

A transition's primitive starts when the transition becomes enabled, and the transition fires when
the primitive ends. If the transition is disabled first, the primitive is cancelled. Enabled
transitions therefore run concurrently, and one that detects a condition can stop a movement.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from praxeme.core.actions import Action, ParameterChoices
from praxeme.core.features import FeatureStructure
from praxeme.core.things import Thing
from praxeme.schemas import primitives
from praxeme.schemas.net import CONTROLLER_PLACES, Arc, ArcKind, Net
from praxeme.schemas.performance import MotorOptions, Performance
from praxeme.schemas.primitives import Predicate, Primitive, negate_predicate, wait_until

if TYPE_CHECKING:
    from praxeme.schemas.engine import Engine, Marking


@dataclass(frozen=True)
class Step:
    """A transition, with its primitive and its places. Repeating a place adds to its weight."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    primitive: Primitive | None = None
    inhibitors: tuple[str, ...] = ()
    tests: tuple[str, ...] = ("ongoing",)

    def generate_arcs(self) -> Iterator[Arc]:
        """Generate its input, output, inhibitor and test arcs."""
        places_by_kind: dict[ArcKind, tuple[str, ...]] = {
            "input": self.inputs,
            "output": self.outputs,
            "inhibitor": self.inhibitors,
            "test": self.tests,
        }
        for kind, places in places_by_kind.items():
            for place, weight in Counter(places).items():
                yield Arc(self.name, place, kind, weight)


@dataclass(frozen=True, eq=False, repr=False)
class XSchema:
    """The definition of an action: its net, its aim and its affordances.

    Attributes:
        aim: A description of the physical aim, for users.
        work: The steps that lead from two tokens in `prepared` to one in `worked`.
        ending: The primitive that ends the hand's work.
        achieved: Tests whether the measurements show that the aim was met.
        possible: Predicts, without simulating, whether the aim can be met.
        grips: Whether the net has a slip detector.
        affords: The parameter choices for each kind that it applies to. A key is a kind's name, or
            a mobility (`movable`, `depressible` or `fixed`), which covers every kind that has it.
        options: Its settings for the shared primitives.
        has_stroke: Whether it moves the hand after applying it.
        expected_features: The values of `direction` and `supported` after a successful run, where
            they are not those of the action's parameters.
    """

    name: str
    aim: str
    work: tuple[Step, ...]
    ending: Primitive
    achieved: Predicate
    possible: Callable[[Action, Thing], bool]
    grips: bool = True
    affords: Mapping[str, ParameterChoices] = field(default_factory=dict)
    options: MotorOptions = field(default_factory=MotorOptions)
    has_stroke: bool = True
    expected_features: FeatureStructure = field(default_factory=lambda: {"supported": "yes"})
    _successors: dict["Marking", dict[str, "Marking"]] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<XSchema {self.name!r}: {self.aim}>"

    @cached_property
    def steps(self) -> Mapping[str, Step]:
        """Every transition. If two finish in one timestep, the earlier one fires first."""
        iterate = wait_until(primitives.has_next_cycle, primitives.start_next_cycle)
        end_work = wait_until(negate_predicate(primitives.has_next_cycle), self.ending)
        steps = (
            *_create_controller(self.grips),
            *(_SLIP_DETECTOR if self.grips else ()),
            *_PREPARATION,
            *self.work,
            Step("iterate", ("worked",), ("prepared",) * 2, iterate),
            Step("end work", ("worked",), ("ended",), end_work),
        )
        return {step.name: step for step in steps}

    @cached_property
    def net(self) -> Net:
        """The net's structure."""
        arcs = tuple(arc for step in self.steps.values() for arc in step.generate_arcs())
        places = dict.fromkeys([*CONTROLLER_PLACES, *(arc.place for arc in arcs)], 0) | {"ready": 1}
        return Net(self.name, places, tuple(self.steps), arcs)

    def _repr_svg_(self) -> str | None:
        return self.net._repr_svg_()

    @cached_property
    def engine(self) -> "Engine":
        """The SNAKES engine for `net`. SNAKES is not imported until a schema runs."""
        from praxeme.schemas.engine import Engine

        return Engine(self.net)

    def get_successors(self, marking: "Marking") -> Mapping[str, "Marking"]:
        """Map each transition that `marking` enables to the marking after it fires."""
        if marking not in self._successors:
            self._successors[marking] = dict(self.engine.generate_successors(marking))
        return self._successors[marking]


def _is_interrupted(performance: Performance) -> bool:
    return performance.is_interrupted


def _has_requested_posture(performance: Performance) -> bool:
    return performance.posture == performance.action.posture


def _create_controller(has_slip_detector: bool) -> tuple[Step, ...]:
    detector_places = ("grip steady",) if has_slip_detector else ()
    wait_for_resume = wait_until(negate_predicate(_is_interrupted))
    return (
        Step("start", ("ready",), ("ongoing", "begun", *detector_places), tests=()),
        Step("suspend", ("ongoing",), ("suspended",), wait_until(_is_interrupted), tests=()),
        Step("resume", ("suspended",), ("ongoing",), wait_for_resume, tests=()),
        Step("finish", ("ongoing", "ended", *detector_places), ("done",), tests=()),
    )


_PREPARATION = (
    Step("in parallel", ("begun",), ("arm free", "hand free")),
    Step("reach", ("arm free",), ("prepared",), primitives.reach_figure),
    Step(
        "preshape as asked",
        ("hand free",),
        ("prepared",),
        wait_until(_has_requested_posture, primitives.preshape_hand),
    ),
    Step(
        "too large: palm",
        ("hand free",),
        ("prepared",),
        wait_until(negate_predicate(_has_requested_posture), primitives.preshape_hand),
    ),
)

_SLIP_DETECTOR = (
    Step("detect slip", ("grip steady",), ("slipping",), wait_until(primitives.is_slipping)),
    Step("tighten grip", ("slipping",), ("grip steady",), primitives.tighten_grip),
)
