"""Creating and opening runs in which verbs are learned from a tutor."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from praxeme.agents.learner import Learner
from praxeme.agents.learner.storage import EpisodeLog
from praxeme.agents.tutor import Tutor, load_tutor
from praxeme.core.domain import BASIC, Domain, load_domain
from praxeme.core.errors import InputError
from praxeme.core.files import validate_model
from praxeme.core.user_classes import is_class_reference, trust_class
from praxeme.experiments.loading import LoadedRun
from praxeme.experiments.runs import MANIFEST_FILE, Run, create_run, open_run
from praxeme.experiments.verbs.config import VerbTrainingConfig
from praxeme.experiments.verbs.learners import VerbLearner, create_learner, load_learner_class
from praxeme.experiments.verbs.training import (
    Example,
    generate_active_episodes,
    generate_labeled_episodes,
    get_exploration_domain,
    split_examples,
)
from praxeme.lexicon.files import LEXICON_FILE

KIND = "verbs"
_EXAMPLES, _DOMAIN = "examples", "domain"


class VerbRun(LoadedRun):
    """A stored verb run, whose contents are read on first access."""

    @cached_property
    def config(self) -> VerbTrainingConfig:
        """The training settings."""
        fields = VerbTrainingConfig.model_fields
        settings = {name: value for name, value in self.settings.items() if name in fields}
        return validate_model(VerbTrainingConfig, settings, self.directory / MANIFEST_FILE)

    @cached_property
    def tutor(self) -> Tutor:
        """The tutor, from the run's copy of its language unless it is a Python plug-in."""
        # Runs of format 1 store no domain.
        stored = self.run.read_results(_DOMAIN)[_DOMAIN] if self.run.has_results(_DOMAIN) else BASIC
        domain = load_domain(stored)
        if (path := self.run.verify_language_file()).exists():
            tutor = load_tutor(path, domain=domain)
            if not self.run.manifest.checksums:
                self._check_tutor_matches_examples(tutor)
            return tutor
        try:
            return load_tutor(self.config.language, domain=domain)
        except InputError as error:
            raise InputError(f"{error} If the run used a plug-in, install it again.") from None

    @cached_property
    def domain(self) -> Domain:
        """The domain that was explored, including plug-in schemas."""
        return get_exploration_domain(self.tutor, self.config.schemas)

    @cached_property
    def learner(self) -> VerbLearner:
        """The trained learner."""
        return load_learner_class(self.config.learner).load(self.directory / LEXICON_FILE)

    @cached_property
    def examples(self) -> list[Example]:
        """The training examples."""
        source = self.directory / f"{_EXAMPLES}.json"
        log = validate_model(EpisodeLog, self.run.read_results(_EXAMPLES), source)
        return [(e, words or None) for e, words in zip(*log.to_examples(), strict=True)]

    def count_vocabulary(self) -> dict[str, int]:
        """Count the `words` in the training examples and the `senses` learned for them."""
        words = {word for _, utterance in self.examples for word in (utterance or {}).items()}
        sense_count = sum(len(lexicon.senses()) for lexicon in self.learner.lexicons.values())
        return {"words": len(words), "senses": sense_count}

    def create_untrained_learner(self, **overrides: Any) -> VerbLearner:
        """Create a learner of this run's class and settings, with `overrides` applied."""
        return _create_learner(self.config, self.tutor, {"seed": self.seed} | overrides)

    def _check_tutor_matches_examples(self, tutor: Tutor) -> None:
        """Detect a modified language in a run of format 1, which has no checksum for it."""
        for number, (episode, words) in enumerate(self.examples, 1):
            utterances = [utterance for utterance, _ in tutor.utterances(episode.features)]
            if words and self.config.noise:
                is_known = all(form in tutor.vocabulary.get(s, ()) for s, form in words.items())
                is_consistent = bool(utterances) and is_known
            else:
                is_consistent = words in utterances if words else not utterances
            if not is_consistent:
                raise self.run.create_modified_language_error(
                    f"it contradicts the label of training example {number}"
                )


def create_verb_run(
    options: Mapping[str, Any],
    output_directory: Path,
    seed: int = 0,
    workers: int = 1,
    overwrite: bool = False,
) -> VerbRun:
    """Train a learner into a new run, without evaluating it.

    `options` are fields of `VerbTrainingConfig` that the user gave directly, and not through a
    file, so a learner that they name as `module:Class` is trusted.
    """
    config = validate_model(VerbTrainingConfig, dict(options), "Options")
    if is_class_reference(config.learner):
        trust_class(config.learner)
    with create_run(output_directory, KIND, seed, config.model_dump(mode="json"), overwrite) as run:
        train_verb_run(run, workers=workers)
    return VerbRun(open_run(output_directory))


def train_verb_run(run: Run, base_directory: Path = Path(), workers: int = 1) -> VerbRun:
    """Train a learner with the settings of the new `run`, and store it there.

    Relative paths in the settings start from `base_directory`.
    """
    verb_run = VerbRun(run)
    config, seed = verb_run.config, verb_run.seed
    tutor = config.create_tutor(base_directory)
    learner = _create_learner(config, tutor, {"seed": seed})
    if not config.active:
        examples = generate_labeled_episodes(
            tutor, config.episodes, seed, "train", workers, config.schemas
        )
    elif isinstance(learner, Learner):
        examples = generate_active_episodes(tutor, learner, config.episodes, seed)
    else:
        raise InputError(f"The learner {config.learner!r} cannot select actions. Omit `active`.")
    episodes, utterances = split_examples(list(examples))
    learner.fit(episodes, utterances)
    learner.save(run.directory / LEXICON_FILE)
    log = EpisodeLog.from_examples(episodes, [dict(u or {}) for u in utterances], tutor.domain)
    run.write_results(_EXAMPLES, log.model_dump(mode="json"))
    run.write_results(_DOMAIN, {_DOMAIN: tutor.domain.to_dict()})
    if tutor.language:
        run.write_language(tutor.language.to_toml())
    return verb_run


def _create_learner(
    config: VerbTrainingConfig, tutor: Tutor, overrides: Mapping[str, Any]
) -> VerbLearner:
    settings = config.merging.model_copy(update=overrides)
    return create_learner(config.learner, settings, get_exploration_domain(tutor, config.schemas))
