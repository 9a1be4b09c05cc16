"""Learning word senses by Bayesian model merging, and predicting words with them."""

from typing import TYPE_CHECKING, Any

from praxeme.lexicon.learning import learn_lexicon
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.senses import EMPTY, SearchStep, Sense
from praxeme.lexicon.settings import Settings

if TYPE_CHECKING:
    from praxeme.lexicon.estimator import SenseLearner

__all__ = ["EMPTY", "Lexicon", "SearchStep", "Sense", "SenseLearner", "Settings", "learn_lexicon"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, so it is loaded on first use.
    if name == "SenseLearner":
        from praxeme.lexicon.estimator import SenseLearner

        return SenseLearner
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
