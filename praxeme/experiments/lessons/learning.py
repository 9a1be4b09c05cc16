"""Fitting a learner to a lesson's answers, and selecting the action of the next question."""

from dataclasses import replace

from praxeme.agents.learner import Learner
from praxeme.core.actions import Action
from praxeme.core.domain import BASIC
from praxeme.core.episode import Episode
from praxeme.core.features import Words
from praxeme.core.sampling import sample_thing
from praxeme.core.things import Thing
from praxeme.experiments.lessons.history import Answers
from praxeme.experiments.verbs.episodes import create_stream_generator, sample_stream_trial
from praxeme.experiments.verbs.learners import VerbLearner
from praxeme.experiments.verbs.training import CANDIDATE_OBJECT_COUNT
from praxeme.lexicon import Settings
from praxeme.schemas import possible

_MAX_SELECTION_ATTEMPTS = 3


def fit_learner(answers: Answers, seed: int) -> Learner:
    """Fit a new learner to the `answers` that were not skipped.

    The result depends only on the arguments, so an undo or a restart restores the same senses.
    """
    labelled = [answer for answer in answers if answer.word is not None]
    episodes, utterances = [a.episode for a in labelled], [a.words for a in labelled]
    return Learner(Settings(seed=seed)).fit(episodes, utterances)


def depends_on_phase(learner: VerbLearner) -> bool:
    """Return whether any sense of `learner` has a condition on the feature `phase`."""
    return any("phase" in lexicon.features for lexicon in learner.lexicons.values())


class ActionSelector:
    """Predicts labels and selects actions, with a learner that is updated incrementally for speed.

    A skipped action counts as one without a word, so that similar actions are selected less often.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._learner = Learner(Settings(seed=seed))
        self._observed: Answers = ()

    def predict_words(self, answers: Answers, episode: Episode) -> Words:
        """Return the most probable label of `episode`, given `answers`."""
        self._update_learner(answers)
        return self._learner.label(episode.features)

    def select_action(
        self, answers: Answers, turn_index: int, pending_schema: str | None
    ) -> tuple[Thing, Action]:
        """Return the object and the action whose label is most uncertain.

        Avoids `pending_schema`, whose unanswered question may resolve the same uncertainty, and
        infeasible actions, which people find hard to label.
        """
        self._update_learner(answers)
        if not self._learner.lexicons:
            # Without words all actions are equally uncertain, and exploration mostly succeeds.
            return sample_stream_trial(self._seed, "train", turn_index)
        rng = create_stream_generator(self._seed, "choose", turn_index)
        for _ in range(_MAX_SELECTION_ATTEMPTS):
            things = [sample_thing(rng) for _ in range(CANDIDATE_OBJECT_COUNT)]
            index, action = self._learner.choose([thing.features for thing in things], rng)
            is_feasible = possible(replace(action, phase="done"), things[index])
            if is_feasible and action.schema != pending_schema:
                break
        if not depends_on_phase(self._learner):
            # Uniform phases would interrupt one action in three.
            phase = rng.choice(list(BASIC.phase_weights), p=list(BASIC.phase_weights.values()))
            action = replace(action, phase=str(phase))
        return things[index], action

    def _update_learner(self, answers: Answers) -> None:
        if answers[: len(self._observed)] != self._observed:
            self._learner, self._observed = Learner(Settings(seed=self._seed)), ()
        for answer in answers[len(self._observed) :]:
            # A mark without a word is not a skip, because the action was never a question.
            if answer.word is not None or not answer.verdict:
                self._learner.observe(answer.episode, answer.words)
        self._observed = answers
