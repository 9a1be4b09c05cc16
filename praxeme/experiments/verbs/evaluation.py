"""Evaluation of a verb learner: labelling held-out episodes, and obeying followed by labelling."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from math import ceil
from pathlib import Path
from statistics import fmean

from praxeme.agents.learner import Learner
from praxeme.agents.learner.protocol import check_members
from praxeme.agents.tutor import Tutor
from praxeme.core.actions import Action
from praxeme.core.domain import Domain
from praxeme.core.episode import Episode
from praxeme.core.errors import InputError
from praxeme.core.features import Words
from praxeme.core.progress import track_progress
from praxeme.core.things import Thing
from praxeme.experiments.parallel import map_parallel
from praxeme.experiments.verbs.episodes import create_stream_generator, perform
from praxeme.experiments.verbs.learners import VerbLearner, predict_labels
from praxeme.experiments.verbs.training import (
    generate_labeled_episodes,
    get_exploration_domain,
    resolve_tutor,
    split_examples,
)
from praxeme.experiments.verbs.witnesses import Witness, find_witnesses

DEFAULT_TEST_EPISODE_COUNT = 300

SCORE_DESCRIPTIONS = {
    "recognition": "Labels that the tutor accepts.",
    "exact": "Labels equal to the one that the tutor sampled.",
    "exact_ceiling": "The best possible exact score, given that words overlap.",
    "obey_self": "Commands whose result the learner labels with the commanded words.",
    "obey_tutor": "Commands whose result the tutor accepts.",
    "obey_unseen_combinations": "The same, for words never combined in training.",
}

Word = tuple[str, str]
"""A slot and a form."""

Command = tuple[Words, Thing]


class VerbScores(dict[str, float]):
    """Scores from 0 to 1 by name, which a notebook displays as a table."""

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><th>{escape(name)}</th><td>{value:.1%}</td>"
            f'<td style="text-align: left">{SCORE_DESCRIPTIONS.get(name, "")}</td></tr>'
            for name, value in self.items()
        )
        return f"<table>{''.join(rows)}</table>"


@dataclass(frozen=True)
class CommandAttempt:
    """The result of one test command.

    Attributes:
        episode: The simulated episode, or None if the learner found no action.
        by_self: Whether the learner labels `episode` with the words of `command`.
        by_tutor: Whether the tutor accepts `episode` as `command`.
    """

    command: Words
    thing: Thing
    episode: Episode | None
    by_self: bool = False
    by_tutor: bool = False


class VerbEvaluator:
    """A test set of episodes and commands, judged without noise and reusable across learners.

    Args:
        tutor: The tutor that labels the episodes and judges the results.
        episodes: The number of labelled episodes. There are about two thirds as many commands.
        seed: The seed of the test stream, which is independent of every training stream.
        workers: The number of processes.
        schemas: Plug-in schemas to explore in addition to the domain's.

    Attributes:
        features: The features of each test episode.
        labels: The utterance that the tutor sampled for each.
    """

    def __init__(
        self,
        tutor: Tutor,
        episodes: int = DEFAULT_TEST_EPISODE_COUNT,
        seed: int = 0,
        workers: int = 1,
        schemas: Sequence[str] = (),
    ) -> None:
        self.tutor, self._seed, self._workers = tutor.with_noise(0), seed, workers
        self._domain = get_exploration_domain(tutor, schemas)
        examples = generate_labeled_episodes(self.tutor, episodes, seed, "test", workers, schemas)
        labeled = [(episode, words) for episode, words in examples if words]
        self._episodes = [episode for episode, _ in labeled]
        self.features = [episode.features for episode in self._episodes]
        self.labels = [words for _, words in labeled]

    def score_labels(self, predictions: Sequence[Words]) -> dict[str, float]:
        """Compute `recognition`, `exact` and `exact_ceiling`, given a label for each episode."""
        return {
            "recognition": fmean(map(self.tutor.accepts_description, predictions, self.features)),
            "exact": fmean(p == label for p, label in zip(predictions, self.labels, strict=True)),
            "exact_ceiling": fmean(
                max(probability for _, probability in self.tutor.utterances(features))
                for features in self.features
            ),
        }

    @cached_property
    def commands(self) -> dict[Word, list[Command]]:
        """For each word, utterances that contain it, with objects on which they are feasible."""
        words = [(slot, form) for slot, forms in self.tutor.vocabulary.items() for form in forms]
        count = ceil(len(self.labels) * 2 / 3 / len(words))
        single_words = [dict([word]) for word in words]
        results = find_witnesses(self.tutor, single_words, count, self._seed, self._domain)
        return {
            word: [(self._select_utterance(word, w, i), w.thing) for i, w in enumerate(witnesses)]
            for word, witnesses in zip(words, results, strict=True)
        }

    @property
    def untested_words(self) -> list[str]:
        """The words with no feasible command, which the obedience scores exclude."""
        return [form for (_, form), commands in self.commands.items() if not commands]

    def attempt_word_commands(self, learner: VerbLearner) -> dict[Word, list[CommandAttempt]]:
        """Attempt all of `commands`, and group the attempts by word."""
        commands = [command for group in self.commands.values() for command in group]
        attempts = iter(self.attempt_commands(learner, commands))
        return {
            word: [next(attempts) for _ in group] for word, group in self.commands.items() if group
        }

    def find_unseen_combinations(self, utterances: Iterable[Words | None]) -> list[Command]:
        """Find feasible commands whose words each occur in `utterances`, but never all together."""
        combinations = {frozenset(words.items()) for words in utterances if words}
        vocabulary = {word for combination in combinations for word in combination}
        commands: dict[frozenset[Word], Command] = {}
        for episode in (episode for episode in self._episodes if episode.achieved):
            for words, _ in self.tutor.utterances(episode.features):
                key = frozenset(words.items())
                if key <= vocabulary and not any(key <= other for other in combinations):
                    commands.setdefault(key, (words, episode.things[0]))
        return list(commands.values())

    def attempt_commands(
        self, learner: VerbLearner, commands: Sequence[Command]
    ) -> list[CommandAttempt]:
        """Plan and simulate each command, and judge the measured episode."""
        trials = [
            (thing, self._plan_action(learner, words, thing, index))
            for index, (words, thing) in enumerate(commands)
        ]
        simulate = partial(_simulate_trial, self._domain)
        results = map_parallel(simulate, trials, self._workers, use_main_process=True)
        episodes = list(track_progress(results, "Obeying", len(commands)))
        achieved = [episode.features for episode in episodes if episode and episode.achieved]
        labels = iter(predict_labels(learner, achieved))
        return [
            CommandAttempt(
                words,
                thing,
                episode,
                by_self=words.items() <= next(labels).items(),
                by_tutor=self.tutor.accepts(words, episode.features),
            )
            if episode and episode.achieved
            else CommandAttempt(words, thing, episode)
            for (words, thing), episode in zip(commands, episodes, strict=True)
        ]

    def _plan_action(
        self, learner: VerbLearner, words: Words, thing: Thing, index: int
    ) -> Action | None:
        rng = create_stream_generator(self._seed, "obey", index)
        try:
            action = learner.obey(words, self._domain.describe_thing(thing), rng)
        except InputError:
            return None
        if not isinstance(action, Action | None):
            raise InputError(f"Expected the learner's obey to return an Action; got {action!r}.")
        return action

    def _select_utterance(self, word: Word, witness: Witness, index: int) -> Words:
        utterances = [u for u, _ in self.tutor.utterances(witness.features) if word in u.items()]
        return utterances[index % len(utterances)] if utterances else dict([word])


def evaluate_learner(
    learner: VerbLearner,
    tutor: Tutor | str | Path,
    seed: int = 0,
    episodes: int = DEFAULT_TEST_EPISODE_COUNT,
    workers: int = 1,
) -> VerbScores:
    """Test a verb learner on held-out episodes and commands, as `praxeme evaluate` does.

    Args:
        learner: Any object with the methods `label_many` and `obey` of `VerbLearner`.
        tutor: The tutor that judges it, or the code or file of its language.
        seed: The seed of the test episodes, which are independent of all training episodes.
        episodes: The number of episodes to label. There are about two thirds as many commands.
        workers: The number of processes.

    Returns:
        A dict of the scores `recognition`, `exact`, `exact_ceiling`, `obey_self` and `obey_tutor`.
        For a `Learner`, it includes `obey_unseen_combinations` if the test set has any.
    """
    if isinstance(learner, type):
        raise InputError(f"Expected a trained learner; got the class {learner.__name__}.")
    check_members(learner, ("label_many", "obey"), type(learner).__name__)
    evaluator = VerbEvaluator(resolve_tutor(tutor), episodes, seed, workers)
    utterances = split_examples(learner.examples)[1] if isinstance(learner, Learner) else None
    return score_learner(evaluator, learner, utterances)[0]


def score_learner(
    evaluator: VerbEvaluator,
    learner: VerbLearner,
    training_utterances: Iterable[Words | None] | None = None,
) -> tuple[VerbScores, dict[Word, list[CommandAttempt]]]:
    """Return all scores and the attempts by word. Unseen combinations need the training labels."""
    attempts = evaluator.attempt_word_commands(learner)
    label_scores = evaluator.score_labels(predict_labels(learner, evaluator.features))
    scores = VerbScores(label_scores | compute_obedience_scores(attempts.values()))
    if unseen := evaluator.find_unseen_combinations(training_utterances or ()):
        unseen_attempts = evaluator.attempt_commands(learner, unseen)
        scores["obey_unseen_combinations"] = fmean(a.by_tutor for a in unseen_attempts)
    return scores, attempts


def compute_obedience_scores(groups: Collection[Sequence[CommandAttempt]]) -> dict[str, float]:
    """Compute `obey_self` and `obey_tutor`, weighting each word's group of attempts equally."""
    if not groups:
        raise InputError("None of the tutor's words can be carried out. Check the language.")
    return {
        "obey_self": fmean(fmean(attempt.by_self for attempt in group) for group in groups),
        "obey_tutor": fmean(fmean(attempt.by_tutor for attempt in group) for group in groups),
    }


def _simulate_trial(domain: Domain, trial: tuple[Thing, Action | None]) -> Episode | None:
    thing, action = trial
    return perform(thing, action, domain=domain) if action else None
