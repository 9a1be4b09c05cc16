"""Segmentation of the hand's trajectory into movements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import hypot, remainder, tau

from praxeme.core.body import DIRECTIONS, Vector, along, compute_displacement, find_main_direction
from praxeme.core.control import CONTROL_PERIOD, REST_SPEED, TrajectorySample, Velocity

Trajectory = Sequence[TrajectorySample]

_MIN_TURN_COSINE = 0.5
"""The cosine of the largest change of direction within one movement."""

_PEAK_CORRECTION = 1.3
"""Corrects the squared peak speed of a brief stroke, whose peak falls between two samples."""


@dataclass(frozen=True)
class Movement:
    """A segment of a trajectory, starting at the last sample before the hand moves."""

    samples: Trajectory

    @property
    def displacement(self) -> Vector:
        """The displacement of the servos' target."""
        return compute_displacement(self.samples[0].aim, self.samples[-1].aim)

    @property
    def direction(self) -> str:
        """The main direction of `displacement`."""
        return find_main_direction(self.displacement)

    @property
    def length(self) -> float:
        """The component of `displacement` in `direction`."""
        return along(self.displacement, DIRECTIONS[self.direction])

    @property
    def rotation(self) -> float:
        """The hand's rotation to the left, in radians."""
        yaw_pairs = pairwise(sample.pose.yaw for sample in self.samples)
        return sum(remainder(end - start, tau) for start, end in yaw_pairs)

    @property
    def acceleration(self) -> float:
        """The acceleration with which a schema's stroke of this length has the same peak speed.

        Unlike the peak acceleration, this is insensitive to brief jerks and to smooth ramps.
        """
        speeds = [hypot(*sample.velocity) for sample in self.samples]
        peak_speed = max(*speeds, REST_SPEED)
        path_length = sum(map(sum, pairwise(speeds))) * CONTROL_PERIOD / 2
        path_length = max(path_length, REST_SPEED * CONTROL_PERIOD)
        # A swing that ends at speed would have needed additional distance to stop.
        full_length = path_length * (1 + (speeds[-1] / peak_speed) ** 2)
        return _PEAK_CORRECTION * peak_speed**2 / full_length

    @property
    def has_contact(self) -> bool:
        """Whether the hand touched the figure at any time."""
        return any(sample.had_contact for sample in self.samples[1:])


def find_strokes(trajectory: Trajectory, is_stroke: Callable[[Movement], bool]) -> list[Movement]:
    """Find the movements that satisfy `is_stroke`.

    If there are none, the whole trajectory is tested, since a stroke may be slow or in stages.
    """
    strokes = list(filter(is_stroke, segment_trajectory(trajectory)))
    return strokes or list(filter(is_stroke, [Movement(trajectory)]))


def segment_trajectory(trajectory: Trajectory) -> Iterator[Movement]:
    """Split `trajectory` wherever the hand stops or changes direction sharply."""
    start_index = None
    for index, (previous, current) in enumerate(pairwise(trajectory), 1):
        is_moving = hypot(*current.velocity) >= REST_SPEED
        if start_index is not None and not is_moving:
            yield Movement(trajectory[start_index : index + 1])
            start_index = None
        elif start_index is not None and _is_sharp_turn(previous.velocity, current.velocity):
            yield Movement(trajectory[start_index:index])
            start_index = index - 1
        elif start_index is None and is_moving:
            start_index = index - 1
    if start_index is not None:
        yield Movement(trajectory[start_index:])


def _is_sharp_turn(previous: Velocity, current: Velocity) -> bool:
    dot_product = sum(a * b for a, b in zip(previous, current, strict=True))
    return dot_product < _MIN_TURN_COSINE * hypot(*previous) * hypot(*current)
