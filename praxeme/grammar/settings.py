"""Training settings, parsing objectives and limits. This module does not import numba."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from praxeme.core.errors import InputError, format_suggestion

Estimate = Literal["frequency", "equal", "halving"]
FragmentSet = Literal["recurring", "all"]
Objective = Literal["max-brackets", "max-rule", "mpp", "mpd", "shortest", "sl-dop", "ls-dop"]

DEFAULT_OBJECTIVE: Objective = "max-rule"
DEFAULT_THRESHOLD = 1e-4
"""The minimum PCFG posterior of an edge that survives pruning."""

MAX_LENGTH = 200
"""The maximum number of words in a sentence."""

DEFAULT_INDUCED_LENGTH, MAX_INDUCED_LENGTH = 15, 30
"""The default and the largest `max_length` in U-DOP."""

DEFAULT_EM_ROUNDS = 50
"""The number of expectation-maximisation iterations in U-DOP."""


@dataclass(frozen=True)
class TreebankOptions:
    """The options with which a grammar's treebank was read, reused for gold trees.

    Attributes:
        drop: The labels that were removed.
        functions: Whether function tags were kept.
        strings: For U-DOP, whether it was trained on words or on tags.
        punctuation: For U-DOP, additional tags that were removed as punctuation.
    """

    drop: tuple[str, ...] = ()
    functions: bool = False
    strings: Literal["words", "tags"] | None = None
    punctuation: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """The hyperparameters of `train`.

    Attributes:
        fragments: `recurring` selects the maximal fragments that two trees share, plus every rule.
            `all` selects every fragment, through Goodman's reduction.
        estimate: `frequency` is relative frequency among fragments with the same root. `equal`
            divides one count per treebank node equally among its fragments. `halving` divides it so
            that each additional node halves a fragment's weight.
        max_depth: The maximum fragment depth. In the classic model, depth 1 is a PCFG.
        markov: The horizontal Markov order of binarisation. None keeps rules intact.
        parents: Annotate each node with its parent's label.
        smooth: Allow unseen word-tag pairs, and therefore unknown words.
        tagger: With `smooth`, predict tags from spelling and context.
        guide: With `tagger`, also score spans from the words around their boundaries.
        seed: The random seed of the tagger and the guide.
    """

    fragments: FragmentSet = "all"
    estimate: Estimate = "halving"
    max_depth: int | None = None
    markov: int | None = 1
    parents: bool = True
    smooth: bool = True
    tagger: bool = True
    guide: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("fragments", FragmentSet), ("estimate", Estimate)):
            if (value := getattr(self, name)) not in get_args(choices):
                raise InputError(
                    f"Unknown {name} {value!r}. {format_suggestion(value, get_args(choices))}"
                )
        for name, minimum in (("max_depth", 1), ("markov", 0), ("seed", 0)):
            if (value := getattr(self, name)) is not None and value < minimum:
                raise InputError(f"Expected {name} >= {minimum}; got {value}.")

    @staticmethod
    def classic(**overrides: Any) -> "Settings":
        """Return the settings of Bod's DOP1: all fragments, by relative frequency, unsmoothed."""
        dop1 = Settings("all", "frequency", markov=None, parents=False, smooth=False)
        return replace(dop1, **overrides)
