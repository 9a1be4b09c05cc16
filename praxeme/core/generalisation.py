"""The meaning of a generic, habitual or causal sentence, shared by the tutor and the learner."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from praxeme.core.features import FEATURES, FeatureStructure

PROPERTY_FEATURES = ("outcome", "size", "weight")
"""The features whose values can be predicated of an object kind."""

PROPERTIES: Mapping[str, str] = {
    value: feature for feature in PROPERTY_FEATURES for value in FEATURES[feature].values
}
"""Maps each property of the basic domain to the feature of which it is a value."""

Construction = Literal["generic", "habitual", "causal"]


@dataclass(frozen=True)
class Generalisation:
    """A generic (`kind` and `property`), a habitual (`verb`) or a causal (all three)."""

    kind: str = ""
    property: str = ""
    verb: str = ""

    def get_construction(self) -> Construction:
        """Return the construction that the non-empty fields imply."""
        if not self.verb:
            return "generic"
        return "causal" if self.kind else "habitual"


def has_property(value: str, features: FeatureStructure) -> bool:
    """Return whether `features` have the property `value`. Rolling and toppling imply "moved"."""
    if value == "moved":
        return features["outcome"] != "still"
    return any(features.get(name) == value for name in PROPERTY_FEATURES)
