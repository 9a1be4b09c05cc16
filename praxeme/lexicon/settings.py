"""The sense learner's hyperparameters. The defaults are the same for all languages and tables."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """The hyperparameters of `learn_lexicon`.

    Attributes:
        algorithm: `default`, or `plain` for Bailey's algorithm, which uses every feature and no
            negative evidence.
        sense_penalty: The prior cost of each sense in nats, in addition to that of its conditions.
        target_senses: If set, merge in order of posterior gain until a slot has this many senses,
            regardless of the optimum. Every word keeps at least one sense.
        readings: The number of posterior samples of each sense's conditions.
        seed: The seed of the search and the sampling.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    algorithm: Literal["default", "plain"] = "default"
    sense_penalty: float = Field(default=0.5, ge=0, le=1000)
    target_senses: int | None = Field(default=None, ge=1)
    readings: int = Field(default=48, ge=1, le=1000)
    seed: int = Field(default=0, ge=0)
