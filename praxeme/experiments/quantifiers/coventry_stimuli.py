"""The stimuli of Coventry's experiments, and their encoding by the vision module."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from praxeme.agents.tutor.number_estimation import DEFAULT_CONTEXT_EFFECTS
from praxeme.vision.images import Pixels
from praxeme.world.scene import create_scene_thing
from praxeme.world.scene_camera import SceneCamera
from praxeme.world.scene_layout import Grouping, Spacing, lay_out_scene

FISH_COUNTS = (3, 6, 9, 12, 15, 18)
SET_SIZES = (24, 72)
_TABLE_SIDE = 12


@dataclass(frozen=True)
class FishStimulus:
    """Striped fish among plain white objects.

    Attributes:
        focus: The number of striped fish.
        others: The number of other objects.
        same_form: Whether the other objects are fish rather than balls.
        same_function: Whether the other objects emit bubbles, as the striped fish then do. None
            means that no object does.
        set_size: The number of striped fish in a reference image that is shown first.
    """

    focus: int
    others: int
    spacing: Spacing
    grouping: Grouping
    same_form: bool = True
    same_function: bool | None = None
    set_size: int | None = None

    def render_image(self, camera: SceneCamera, rng: np.random.Generator) -> Pixels:
        """Render a random layout of the stimulus."""
        has_bubbles = self.same_function is not None
        focus = create_scene_thing("fish", "white", striped=True, bubbling=has_bubbles)
        other_kind = "fish" if self.same_form else "ball"
        other = create_scene_thing(other_kind, "white", bubbling=bool(self.same_function))
        groups = [[focus] * self.focus, [other] * self.others]
        scene = lay_out_scene(groups, rng, self.spacing, self.grouping, _TABLE_SIDE)
        return camera.render_scene(scene).image

    @property
    def factor_levels(self) -> dict[str, float]:
        """The level of each context factor in [0, 1], or 0.5 where it does not apply."""
        varies_similarity = self.others > 0 and self.same_function is not None
        return {
            "spacing": self.spacing == Spacing.WIDE,
            "grouping": self.grouping != Grouping.MIXED if self.others else 0.5,
            "others": self.others / FISH_COUNTS[-1],
            "form": self.same_form if varies_similarity else 0.5,
            "function": bool(self.same_function) if varies_similarity else 0.5,
            "set size": self.set_size == SET_SIZES[1] if self.set_size else 0.5,
        }


def list_base_stimuli() -> list[FishStimulus]:
    """List the 216 stimuli: 6 counts of each fish type, 2 spacings and 3 groupings."""
    groupings = (Grouping.MIXED, Grouping.TOP, Grouping.BOTTOM)
    conditions = product(FISH_COUNTS, FISH_COUNTS, (Spacing.CLOSE, Spacing.WIDE), groupings)
    return [FishStimulus(*condition) for condition in conditions]


def list_context_stimuli() -> list[FishStimulus]:
    """List the full factorial design of context factors, for counts above the subitizing limit."""
    conditions = product(
        FISH_COUNTS[1:],
        (0, 6, 12, 18),
        (Spacing.CLOSE, Spacing.WIDE),
        (Grouping.MIXED, Grouping.GROUPED),
        (False, True),
        (False, True),
        SET_SIZES,
    )
    return [FishStimulus(*condition) for condition in conditions]


class EncodedStimuli:
    """Rendered stimuli with their retinotopic maps and their true factor levels."""

    def __init__(
        self, stimuli: list[FishStimulus], camera: SceneCamera, rng: np.random.Generator
    ) -> None:
        from praxeme.quantifiers.retina import compute_retinotopic_maps

        self.stimuli = stimuli
        self.images = [stimulus.render_image(camera, rng) for stimulus in stimuli]
        maps, detected_counts = zip(*map(compute_retinotopic_maps, self.images), strict=True)
        self.maps, self.detected_counts = np.array(maps), np.array(detected_counts)
        self.focus = np.array([stimulus.focus for stimulus in stimuli], float)
        self.others = np.array([stimulus.others for stimulus in stimuli], float)
        self.context = {
            factor: np.array([stimulus.factor_levels[factor] for stimulus in stimuli], float)
            for factor in DEFAULT_CONTEXT_EFFECTS
        }
