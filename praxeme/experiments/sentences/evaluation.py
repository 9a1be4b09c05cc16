"""Evaluation on new tables: commands judged in physics, descriptions, questions and refusals."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice, product

import numpy as np

from praxeme.agents.learner.tabletop import Reply, TabletopAgent
from praxeme.agents.tutor.sentences import SentenceTutor, TableSituation
from praxeme.core.actions import MOVABLE
from praxeme.core.progress import track_progress
from praxeme.core.tabletop import TABLETOP_COLOURS, Tabletop, TabletopOutcome
from praxeme.experiments.sentences import events
from praxeme.experiments.sentences.baseline import BagOfWordsBaseline
from praxeme.experiments.sentences.events import Split, create_split_rng, render_table
from praxeme.experiments.sentences.utterances import (
    MODIFIER_PROBABILITIES,
    sample_event_roles,
    sample_question,
)
from praxeme.language.sections import SpeechAct
from praxeme.language.sentence_grammar import Roles, SentenceMeaning

DEFAULT_ITEM_COUNT, MAX_ITEM_COUNT = 100, 2000

SCORE_DESCRIPTIONS = {
    "obey_tutor": "Unseen commands that are obeyed, judged from the physical result.",
    "obey_unseen_combinations": "The next two tests pooled. Both are development sets.",
    "obey_unseen_words": "Commands with words that no lesson combined (development set).",
    "obey_unseen_shapes": "Commands of a shape that no lesson had (development set).",
    "obey_sealed_words": "Further unseen combinations of words, not used in development.",
    "obey_sealed_shapes": "Further unseen shapes (development set, despite the key's name).",
    "obey_structure": "Commands whose words, in another order, name another object on the table.",
    "obey_attachment": "Commands in which a landmark gives either the object or its destination.",
    "obey_new_verb": "Commands with a verb that occurred once.",
    "describe": "True and grammatical descriptions, of actions and scenes together.",
    "describe_actions": "Reports of its own responses to the unseen commands.",
    "describe_scenes": "Statements about the table.",
    "answer_how_many": "Correct answers to counting questions.",
    "answer_yes_no": "Correct answers to whether objects have a colour.",
    "answer_kinds": "Correct answers to whether a kind rolls or topples.",
    "object": "Refusals that name the unknown word, absent object or impossible quantity.",
    "refuse_salad": "Commands shuffled into ungrammatical strings, on which it does not act.",
    "translate": "Commands whose objects, number, action and path a second agent's report conveys.",
    "bag_of_words_structure": "The structure test, for a baseline that ignores word order.",
    "bag_of_words_tutor": "The unseen commands, for the same baseline.",
}

SCORE_BY_SPLIT: dict[Split, str] = {
    "new": "obey_tutor",
    "combinations": "obey_unseen_words",
    "shapes": "obey_unseen_shapes",
    "sealed words": "obey_sealed_words",
    "sealed shapes": "obey_sealed_shapes",
    "structure": "obey_structure",
    "attachment": "obey_attachment",
    "new verb": "obey_new_verb",
}
_POOLED_SPLITS: tuple[Split, ...] = ("combinations", "shapes")
_NONSENSE_WORD = "zorblat"


@dataclass(frozen=True)
class CommandItem:
    """A test command, with a table at which some action is known to fulfil it."""

    text: str
    meaning: SentenceMeaning
    table: Tabletop


@dataclass(frozen=True)
class SentenceAttempt:
    """An agent's reply to a test command, its outcome, and the tutor's verdict."""

    command: CommandItem
    reply: Reply
    outcome: TabletopOutcome
    is_obeyed: bool

    def generate_report(self, agent: TabletopAgent) -> str:
        """Return the description of this attempt by `agent`, as if it had executed it."""
        positions = [action.position for action in self.reply.actions]
        image = render_table(self.command.table)
        return agent.describe_action(image, positions, self.outcome.episodes)


@dataclass(frozen=True)
class SentenceEvaluator:
    """Tests an agent on tables that no lesson used.

    Attributes:
        training_utterances: The utterances of the lessons, which are never test commands.
        item_count: The number of items in the main tests. The other splits have half as many.
    """

    tutor: SentenceTutor
    training_utterances: Collection[str]
    item_count: int = DEFAULT_ITEM_COUNT
    seed: int = 0

    def generate_commands(self, split: Split) -> list[CommandItem]:
        """Generate the commands of `split`."""
        count = self.item_count if split == "new" else (self.item_count + 1) // 2
        return list(islice(self._iterate_commands(split, count), count))

    def attempt_commands(
        self, agent: TabletopAgent | BagOfWordsBaseline, split: Split
    ) -> list[SentenceAttempt]:
        """Give each command of `split` to `agent`, and simulate its plan."""
        attempts = []
        for index, command in enumerate(track_progress(self.generate_commands(split), "Obeying")):
            rng = self._create_rng(split, index)
            reply = agent.reply(command.text, render_table(command.table), rng)
            outcome = events.simulate_actions(command.table, reply.actions)
            is_obeyed = self.tutor.accepts(command.meaning, TableSituation(command.table, outcome))
            attempts.append(SentenceAttempt(command, reply, outcome, is_obeyed))
        return attempts

    def score_agent(
        self, agent: TabletopAgent
    ) -> tuple[dict[str, float], dict[Split, list[SentenceAttempt]]]:
        """Return every score that the language has items for, and the attempts of each split."""
        attempts = {split: self.attempt_commands(agent, split) for split in SCORE_BY_SPLIT}
        reports = [
            bool(
                self.tutor.parse_true_reports(a.generate_report(agent), a.command.table, a.outcome)
            )
            for a in attempts["new"]
            if a.outcome.episodes
        ]
        statements, baseline = list(self._check_statements(agent)), BagOfWordsBaseline(agent)
        results = {name: _list_verdicts(attempts[split]) for split, name in SCORE_BY_SPLIT.items()}
        results |= {
            "obey_unseen_combinations": _list_verdicts(
                attempt for split in _POOLED_SPLITS for attempt in attempts[split]
            ),
            "describe": reports + statements,
            "describe_actions": reports,
            "describe_scenes": statements,
            "answer_how_many": list(self._check_answers(agent, "question", "colour_question")),
            "answer_yes_no": list(self._check_answers(agent, "yes_no_question")),
            "answer_kinds": list(self._check_kind_answers(agent)),
            "object": list(self._check_refusals(agent)),
            "refuse_salad": list(self._check_shuffled_commands(agent)),
            "bag_of_words_structure": _list_verdicts(self.attempt_commands(baseline, "structure")),
            "bag_of_words_tutor": _list_verdicts(self.attempt_commands(baseline, "new")),
        }
        names = filter(results.get, SCORE_DESCRIPTIONS)
        return {name: float(np.mean(results[name])) for name in names}, attempts

    def translate_commands(
        self, source: TabletopAgent, target_tutor: SentenceTutor, target: TabletopAgent
    ) -> list[tuple[str, str, bool]]:
        """Return commands to `source`, the reports by `target`, and whether each conveys it.

        A correctly executed command is omitted if the lessons of `target` had no verb for it.
        """
        rows = []
        for attempt in self.attempt_commands(source, "new"):
            command, outcome = attempt.command, attempt.outcome
            report = attempt.generate_report(target)
            verbs = set(target_tutor.list_true_concepts("verb", outcome.episodes))
            if verbs.difference(target_tutor.grammar.new_verbs) or not attempt.is_obeyed:
                is_correct = attempt.is_obeyed and any(
                    target_tutor.conveys_command(
                        roles, self.tutor, command.meaning.roles, command.table
                    )
                    for roles in target_tutor.parse_true_reports(report, command.table, outcome)
                )
                rows.append((command.text, report, is_correct))
        return rows

    def _iterate_commands(self, split: Split, count: int) -> Iterator[CommandItem]:
        expected_splits = events.get_expected_held_out_splits(split)
        # The limit applies if the tutor can describe only a few events.
        for index in range(10 * count + 20):
            event = events.generate_event(self.seed, split, index)
            rng = create_split_rng(self.seed, "speech", split, index)
            modifiers = _list_required_modifiers(split, event.topic.roles)
            roles = sample_event_roles(self.tutor, event, rng, split == "new verb", modifiers)
            if roles and events.find_held_out_splits(roles, event.action.schema) == expected_splits:
                meaning = SentenceMeaning("command", roles)
                if (text := self.tutor.say(meaning)) not in self._training_set:
                    yield CommandItem(text, meaning, event.topic.table)

    def _check_statements(self, agent: TabletopAgent) -> Iterator[bool]:
        rng = self._create_rng("talk", 1)
        for table in self._tables[: self.item_count]:
            statement = agent.describe_scene(render_table(table), rng)
            yield self.tutor.accepts(statement, TableSituation(table))

    def _check_answers(self, agent: TabletopAgent, *acts: SpeechAct) -> Iterator[bool]:
        rng = self._create_rng("talk", 2)
        for act in islice(cycle(acts), self.item_count):
            topic, expected = sample_question(self.tutor, act, self._tables, rng)
            if self.tutor.grammar.can_express_roles(topic.roles):
                question = self.tutor.say(SentenceMeaning(act, topic.roles))
                yield agent.reply(question, render_table(topic.table), rng).text == expected

    def _check_kind_answers(self, agent: TabletopAgent) -> Iterator[bool]:
        rng, grammar = self._create_rng("talk", 3), self.tutor.grammar
        for kind, outcome in product(*map(grammar.list_concepts, ("noun", "property"))):
            meaning = SentenceMeaning("kind_question", {"noun": kind, "property": outcome})
            episodes = events.generate_exploration(self.seed + 1)
            is_true = self.tutor.is_generic_true(kind, outcome, episodes)
            reply = agent.reply(
                grammar.generate_sentence(meaning), render_table(self._tables[0]), rng
            )
            yield reply.text == (grammar.yes if is_true else grammar.no)

    def _check_refusals(self, agent: TabletopAgent) -> Iterator[bool]:
        """Corrupt each command in three ways. The reply must have the status and quote the word."""
        rng, grammar = self._create_rng("talk", 4), self.tutor.grammar
        pairs = product(TABLETOP_COLOURS, MOVABLE)
        phrases = [{"colour": colour, "noun": kind} for colour, kind in pairs]
        for command in self.generate_commands("new")[: (self.item_count + 2) // 3]:
            table, verb = command.table, {"verb": command.meaning.roles["verb"]}
            words = command.text.split()
            words[rng.integers(len(words))] = _NONSENSE_WORD
            cases = [("unknown", " ".join(words), _NONSENSE_WORD)]
            for status, sizes, extra_roles in (
                ("absent", {0}, {}),
                ("impossible", {1, 2}, {"quantifier": "three"}),
            ):
                matches = [
                    phrase | extra_roles
                    for phrase in phrases
                    if len(self.tutor.resolve_referents(phrase, table)) in sizes
                ]
                if matches and grammar.can_express_roles(
                    roles := events.choose_item(matches, rng) | verb
                ):
                    text = grammar.generate_sentence(SentenceMeaning("command", roles))
                    cases.append((status, text, grammar.find_noun_token(text, roles["noun"])))
            for status, text, expected_word in cases:
                reply = agent.reply(text, render_table(table), rng)
                yield reply.status == status and expected_word in reply.text and not reply.actions

    def _check_shuffled_commands(self, agent: TabletopAgent) -> Iterator[bool]:
        rng = self._create_rng("talk", 5)
        for command in self.generate_commands("new"):
            text = " ".join(rng.permutation(command.text.split()))
            if not self.tutor.grammar.parse_sentence(text, "command"):
                yield not agent.reply(text, render_table(command.table), rng).actions

    def _create_rng(self, split: Split, index: int) -> np.random.Generator:
        return create_split_rng(self.seed, "choice", split, index)

    @property
    def _tables(self) -> list[Tabletop]:
        return events.generate_tables(self.seed, False)

    @cached_property
    def _training_set(self) -> frozenset[str]:
        return frozenset(self.training_utterances)


def _list_required_modifiers(split: Split, roles: Roles) -> Collection[str]:
    """Return the modifiers that give a sentence its held-out shape, unless `roles` already do."""
    if split == "sealed shapes":
        return ["manner" if "goal.noun" in roles else "direction"]
    return MODIFIER_PROBABILITIES if split == "shapes" and "near.noun" not in roles else ()


def _list_verdicts(attempts: Iterable[SentenceAttempt]) -> list[bool]:
    return [attempt.is_obeyed for attempt in attempts]
