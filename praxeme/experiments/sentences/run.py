"""A run that stores a tabletop agent trained on a tutor's course."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel, ConfigDict, Field

from praxeme.agents.learner.tabletop import SentenceReading, TabletopAgent
from praxeme.agents.learner.tabletop.words import OUTCOME, QUANTITY, LearnedWord
from praxeme.agents.tutor.sentences import SentenceTutor
from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import validate_model
from praxeme.experiments.loading import LoadedRun, load_run
from praxeme.experiments.runs import Run, create_run
from praxeme.experiments.sentences.curriculum import Curriculum
from praxeme.experiments.sentences.evaluation import (
    DEFAULT_ITEM_COUNT,
    MAX_ITEM_COUNT,
    SentenceEvaluator,
)
from praxeme.experiments.sentences.events import create_split_rng
from praxeme.language.loader import load_language
from praxeme.vision.requirements import require_torch

KIND = "sentences"
_UTTERANCES_FILE = "heard"
_MAX_LISTED_TOTAL = 5


class SentenceTrainingConfig(BaseModel):
    """The settings of a course.

    Attributes:
        language: The tutor's language code or file.
        utterances: The maximum number of utterances.
        scramble: Whether the tutor uses pseudowords and a permuted word order.
        noise: The probability that the tutor replaces a word with a random one of its class.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    language: str = "en"
    utterances: int = Field(2500, ge=600, le=20_000)
    scramble: bool = False
    noise: float = Field(0.0, ge=0, le=1)

    def create_tutor(self, seed: int, base_directory: Path = Path()) -> SentenceTutor:
        """Create the tutor. A language file is relative to `base_directory`."""
        path = base_directory / self.language
        tutor = SentenceTutor.load(path if path.suffix else self.language)
        rng = create_split_rng(seed, "scramble", "train", sum(tutor.language.code.encode()))
        return tutor.scramble_language(rng) if self.scramble else tutor


class SentenceRun(LoadedRun):
    """A tabletop agent, with the tutor and the utterances that trained it."""

    @cached_property
    def tutor(self) -> SentenceTutor:
        """The tutor, from the run's own copy of its language."""
        path = self.run.verify_language_file(self.utterances)
        if not (language := load_language(path)).sentences:
            raise InputError(f"{path} has no [sentences] section. Restore or retrain the run.")
        return SentenceTutor(language)

    @cached_property
    def learner(self) -> TabletopAgent:
        """The trained agent."""
        return TabletopAgent.load(self.directory)

    @cached_property
    def utterances(self) -> list[str]:
        """The tutor's utterances, in order."""
        return list(self.run.read_results(_UTTERANCES_FILE)["utterances"])

    def create_evaluator(
        self, item_count: int | None = None, seed: int | None = None
    ) -> SentenceEvaluator:
        """Create an evaluator, by default with the run's seed."""
        if (item_count := item_count or DEFAULT_ITEM_COUNT) > MAX_ITEM_COUNT:
            raise InputError(f"Expected at most {MAX_ITEM_COUNT:,} items; got {item_count:,}.")
        seed = self.seed if seed is None else seed
        return SentenceEvaluator(self.tutor, self.utterances, item_count, seed)

    def summarize_training(self) -> dict[str, int]:
        """Count the `utterances`, the distinct `words`, and the distinct induced `trees`."""
        knowledge = self.learner.knowledge
        return {
            "utterances": len(self.utterances),
            "words": len(knowledge.word_table.words),
            "trees": len(knowledge.trees),
        }

    def count_senses(self) -> int:
        """Count the senses of the content words. Only an action word can have several."""
        lexicons = self.learner.motor.lexicons
        return sum(
            len(lexicons[entry.word_class].senses(word)) if entry.word_class in lexicons else 1
            for word, entry in self.learner.knowledge.word_table.entries.items()
        )

    def list_words(self, word: str | None = None) -> list[dict[str, str]]:
        """Return each `word`, or only the given one, with its `class` and its learned `meaning`."""
        table = self.learner.knowledge.word_table
        rows = [
            {"word": form, "class": _format_class(entry), "meaning": self._format_meaning(form)}
            for form, entry in table.entries.items()
        ]
        rows.sort(key=lambda row: (row["class"], row["word"]))
        rows += [
            {"word": form, "class": "function word", "meaning": ""}
            for form in table.words
            if form not in table.entries
        ]
        if word and not (rows := [r for r in rows if (r["word"],) == table.segment_text(word)]):
            hint = format_suggestion(word, table.words)
            raise InputError(f"The learner has never heard {word!r}. {hint}")
        return rows

    def list_example_readings(self, count: int = 8) -> list[SentenceReading]:
        """Return the readings of training sentences with different roles, the shortest first."""
        by_roles = {(s.type, s.tags): s.words for s in self.learner.knowledge.sentences}
        ranked = sorted(by_roles.values(), key=len, reverse=True)
        selected = ranked[:: max(len(ranked) // count, 1)][:count][::-1]
        return [best for words in selected for best in self.learner.parse_text(" ".join(words))[:1]]

    def _format_meaning(self, word: str) -> str:
        table, lexicons = self.learner.knowledge.word_table, self.learner.motor.lexicons
        entry = table.entries[word]
        if entry.word_class in lexicons:
            return "; ".join(sense.describe() for sense in lexicons[entry.word_class].senses(word))
        if entry.word_class == QUANTITY:
            return ", ".join(
                f"{count} of {total}"
                for total in range(2, _MAX_LISTED_TOTAL + 1)
                for count in range(total + 1)
                if word in table.list_quantifiers(count, total)
            )
        if entry.word_class == OUTCOME:
            return " or ".join(entry.values)
        return f"detected as {' or '.join(map(repr, entry.values))}"


def _format_class(entry: LearnedWord) -> str:
    timing = f", {entry.timing} acts" if entry.timing else ""
    return entry.word_class + timing + ", several" * entry.is_plural


def train_sentence_run(
    run: Run, config: SentenceTrainingConfig, base_directory: Path = Path(), workers: int = 1
) -> SentenceRun:
    """Train an agent on a course, and store it in `run`."""
    seed = run.manifest.seed
    tutor = config.create_tutor(seed, base_directory)
    require_torch()
    curriculum = Curriculum(tutor, config.utterances, seed, workers, config.noise)
    lessons, new_verbs = curriculum.generate_lessons(), curriculum.generate_new_verb_lessons()
    agent = TabletopAgent(seed).fit(lessons)
    for lesson in new_verbs:
        agent.learn_new_verb(lesson)
    agent.save(run.directory)
    utterances = [text for lesson in (*lessons, *new_verbs) for text in lesson.turns]
    run.write_results(_UTTERANCES_FILE, {"utterances": utterances})
    run.write_language(tutor.language.to_toml())
    return SentenceRun(run)


def create_sentence_run(
    options: Mapping[str, Any],
    output_directory: Path,
    seed: int = 0,
    workers: int = 1,
    overwrite: bool = False,
) -> SentenceRun:
    """Train an agent with `options`, the fields of `SentenceTrainingConfig`, in a new run."""
    config = validate_model(SentenceTrainingConfig, options, "Options")
    with create_run(output_directory, KIND, seed, config.model_dump(mode="json"), overwrite) as run:
        train_sentence_run(run, config, workers=workers)
    return load_sentence_run(output_directory)


def load_sentence_run(directory: Path) -> SentenceRun:
    """Open a run, which must have been trained on a tutor's course."""
    return cast(SentenceRun, load_run(directory, KIND))
