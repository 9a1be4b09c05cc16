"""A laboratory in which a robot arm learns language from its actions and from what it sees.

Importing the package registers its Gymnasium environments. The names in `__all__` are imported on
first access, so `import praxeme` loads neither PyBullet nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gymnasium import register
from gymnasium.envs.registration import WrapperSpec

if TYPE_CHECKING:
    from praxeme.agents.learner import Learner
    from praxeme.agents.tutor import load_tutor
    from praxeme.core.actions import Action
    from praxeme.core.domain import load_domain
    from praxeme.core.episode import Episode
    from praxeme.core.errors import InputError
    from praxeme.core.things import Thing
    from praxeme.execution.rendering import render_episode
    from praxeme.experiments.loading import load_run
    from praxeme.experiments.runner import run_scenario
    from praxeme.experiments.verbs.analysis import measure_learning_curve
    from praxeme.experiments.verbs.episodes import explore, perform
    from praxeme.experiments.verbs.evaluation import evaluate_learner
    from praxeme.experiments.verbs.training import train
    from praxeme.lexicon import SenseLearner, Settings
    from praxeme.report.verbs_plots import plot_learning_curve
    from praxeme.semantics import SentenceLearner

__all__ = [
    "Action",
    "Episode",
    "InputError",
    "Learner",
    "SenseLearner",
    "SentenceLearner",
    "Settings",
    "Thing",
    "evaluate_learner",
    "explore",
    "load_domain",
    "load_run",
    "load_tutor",
    "measure_learning_curve",
    "perform",
    "plot_learning_curve",
    "render_episode",
    "run_scenario",
    "train",
]

_MODULE_BY_NAME = {
    "Action": "praxeme.core.actions",
    "Episode": "praxeme.core.episode",
    "InputError": "praxeme.core.errors",
    "Learner": "praxeme.agents.learner",
    "SenseLearner": "praxeme.lexicon",
    "SentenceLearner": "praxeme.semantics",
    "Settings": "praxeme.lexicon",
    "Thing": "praxeme.core.things",
    "evaluate_learner": "praxeme.experiments.verbs.evaluation",
    "explore": "praxeme.experiments.verbs.episodes",
    "load_domain": "praxeme.core.domain",
    "load_run": "praxeme.experiments.loading",
    "load_tutor": "praxeme.agents.tutor",
    "measure_learning_curve": "praxeme.experiments.verbs.analysis",
    "perform": "praxeme.experiments.verbs.episodes",
    "plot_learning_curve": "praxeme.report.verbs_plots",
    "render_episode": "praxeme.execution.rendering",
    "run_scenario": "praxeme.experiments.runner",
    "train": "praxeme.experiments.verbs.training",
}

# Hidden from type checkers, which would otherwise accept any attribute of the package.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_MODULE_BY_NAME[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})


register("praxeme/Verbs-v0", entry_point="praxeme.envs.verbs:VerbsEnv")
register("praxeme/Scenes-v0", entry_point="praxeme.envs.scenes:ScenesEnv")
register(
    "praxeme/Obey-v0",
    entry_point="praxeme.envs.obey:ObeyEnv",
    max_episode_steps=200,
    additional_wrappers=(
        WrapperSpec("ForwardTimeLimit", "praxeme.envs.obey:ForwardTimeLimit", {}),
    ),
)
