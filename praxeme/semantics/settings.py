"""Hyperparameters of the sentence learner."""

from typing import NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)


class Stage(NamedTuple):
    """One stage of `fit`.

    Attributes:
        fraction: Train on the most informative examples that hold this fraction of the evidence.
        epoch_count: Passes over those examples.
        is_discriminative: Whether the log-linear weights are trained, besides the alignment model.
        step_count: Proposals in each search.
    """

    fraction: float
    epoch_count: int
    is_discriminative: bool
    step_count: int


class SentenceSettings(BaseModel):
    """Hyperparameters. The defaults serve every corpus. Costs and penalties are in nats.

    Attributes:
        stages: The curriculum of `fit`.
        min_stage_size: A stage has at least this many examples, if the corpus has.
        enabled_tags: If set, only the tags whose names start with one of these prefixes are used.
        online_step_count: Proposals in each search of `partial_fit`.
        prediction_step_count: Proposals in each search of `predict`.
        replay_count: Earlier examples that `partial_fit` replays after each new one.
        label_cost: Prior cost of a link, and of a tag before its category's size is added.
        alignment_weight: Multiplier of the alignment model's scores.
        alignment_smoothing: Pseudo-count that shrinks P(word | label) towards P(word).
        coverage_gain: Relative increase of the tags' alignment scores in a corpus of answers.
        coverage_bonus: The most that a program gains by explaining a word in such a corpus.
        answer_penalty: Cost of each wrong answer in the likelihood.
        action_penalty: Cost of each error in an action's effects.
        sparsity: Extra cost of each label in the posterior, which removes unneeded labels.
        learning_rate: AdaGrad rate of the token features.
        structure_rate: AdaGrad rate of the structure and execution features.
        dropout: Probability of dropping each token feature in an update.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    stages: tuple[Stage, ...] = (
        Stage(0.3, 12, False, 10_000),
        Stage(0.5, 3, False, 4000),
        Stage(0.5, 5, True, 5000),
        Stage(1.0, 5, True, 4000),
    )
    min_stage_size: NonNegativeInt = 100
    enabled_tags: tuple[str, ...] | None = None
    online_step_count: PositiveInt = 1500
    prediction_step_count: PositiveInt = 6000
    replay_count: NonNegativeInt = 14
    label_cost: PositiveFloat = 2.0
    alignment_weight: NonNegativeFloat = 1.0
    alignment_smoothing: PositiveFloat = 20.0
    coverage_gain: NonNegativeFloat = 0.7
    coverage_bonus: NonNegativeFloat = 1.5
    answer_penalty: PositiveFloat = 4.0
    action_penalty: PositiveFloat = 12.0
    sparsity: NonNegativeFloat = 0.05
    learning_rate: NonNegativeFloat = 0.3
    structure_rate: NonNegativeFloat = 0.1
    dropout: NonNegativeFloat = 0.15
