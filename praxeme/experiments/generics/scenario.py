"""Scenarios of the kind `generics`: a study of human judgements, or learning in simulation."""

from dataclasses import asdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from praxeme.core.errors import InputError
from praxeme.core.seeding import create_rng
from praxeme.experiments.generics import results
from praxeme.experiments.runs import Run
from praxeme.experiments.scenario import Scenario

_WORLD_SETTINGS = {"language", "seeds", "arms", "episodes", "test_episodes"}


class GenericsScenario(Scenario):
    """The settings of a generics experiment.

    Attributes:
        study: The experiment to run.
        data: The directory of human ratings and judgements, for every study except `world`.
        shuffles: The number of permutations in the joint fit's control.
        language: The tutor's code or file. This and the remaining settings apply to `world`.
        seeds: The number of repetitions, with consecutive seeds starting at `seed`.
        arms: The number of arms, each with its own schema distribution.
        episodes: The number of training episodes.
        test_episodes: The number of test episodes.
    """

    kind: str = results.KIND
    study: Literal["generics", "habituals", "follow-up", "causals", "world"]
    data: Path | None = None
    shuffles: int = Field(20, ge=1, le=10_000)
    language: str = "en-full"
    seeds: int = Field(1, ge=1, le=1000)
    arms: int = Field(8, ge=2, le=100)
    episodes: int = Field(1000, ge=100, le=10_000_000)
    test_episodes: int = Field(400, ge=20, le=10_000_000)

    @model_validator(mode="after")
    def _reject_unused_settings(self) -> Self:
        modified_settings = self.model_dump(exclude_defaults=True).keys() & _WORLD_SETTINGS
        if self.study != "world" and modified_settings:
            raise ValueError(
                f"{min(modified_settings)} applies only to the study 'world'. Remove it"
            )
        return self

    def run(self, run: Run, base_directory: Path, workers: int) -> dict[str, Any]:
        """Fill `run` with results and return the metrics."""
        return (
            self._run_world(run, base_directory, workers)
            if self.study == "world"
            else self._run_study(run, base_directory)
        )

    def _run_study(self, run: Run, base_directory: Path) -> dict[str, Any]:
        from praxeme.experiments.generics.studies import load_study
        from praxeme.generics.fitting import MODEL_NAME, fit_judgements
        from praxeme.generics.joint import fit_jointly

        if self.data is None:
            raise InputError(
                f"The study {self.study!r} needs its data. Pass its directory with --data."
            )
        study = load_study(self.study, base_directory / self.data)
        output = results.serialize_fit(fit_judgements(study.ratings, study.judgements))
        rng = create_rng(self.seed)
        joint = fit_jointly(study.ratings, study.judgements, rng, self.shuffles)
        shuffled_r2 = [score.r2 for score in joint.shuffled]
        output["replication"] = {"values": joint.values.tolist(), "shuffled": shuffled_r2}
        output["replication"] |= asdict(joint.score)
        scores = {name: score for name, score in output["scores"].items() if name != MODEL_NAME}
        if study.past_judgements:
            past_results = results.serialize_fit(
                fit_judgements(study.ratings, study.past_judgements)
            )
            output["past"] = {key: past_results[key] for key in ("r2", "mse", "items")}
            scores["past frequency"] = past_results
        results.save_fit(run, output)

        metrics = {"r2": output["r2"], "mse": output["mse"]}
        for name, score in scores.items():
            prefix = name.rpartition(", ")[2].replace(" + ", "_").replace(" ", "_")
            metrics |= {f"{prefix}_{key}": score[key] for key in ("r2", "mse")}
        return metrics | {"replication_r2": joint.score.r2, "shuffled_r2": fmean(shuffled_r2)}

    def _run_world(self, run: Run, base_directory: Path, workers: int) -> dict[str, Any]:
        from praxeme.agents.tutor import load_tutor
        from praxeme.agents.tutor.generics import GenericsTutor
        from praxeme.experiments.generics import world
        from praxeme.experiments.generics.training import train_generaliser

        language_path = base_directory / self.language
        tutor = load_tutor(language_path if language_path.is_file() else self.language)
        phrasebook = GenericsTutor(tutor).phrasebook
        if tutor.language:
            run.write_language(tutor.language.to_toml())
        output: dict[str, Any] = {"language": tutor.name}
        seed_metrics = []
        for seed in range(self.seed, self.seed + self.seeds):
            learner = train_generaliser(tutor, seed, "train", self.episodes, self.arms, workers)
            test_counts = train_generaliser(
                tutor, seed, "test", self.test_episodes, self.arms, workers
            )
            transmission = world.evaluate_transmission(learner, test_counts, phrasebook)
            seed_metrics.append(world.compute_metrics(learner, transmission))
            if seed == self.seed:
                learner.save(run.directory / results.LEARNER_FILE)
                phrasebook.save(run.directory / results.PHRASEBOOK_FILE)
                output["verdicts"] = world.list_verdicts(learner, phrasebook, self.arms)
                output["lessons"] = transmission
                output["contrast"] = {
                    name: asdict(meaning) | {"sentence": phrasebook.sentences.get(meaning)}
                    for name, meaning in world.CONTRAST_ITEMS.items()
                }
        names = [name for name in seed_metrics[0] if all(name in seed for seed in seed_metrics)]
        columns = {name: [seed[name] for seed in seed_metrics] for name in names}
        metrics = {name: fmean(column) for name, column in columns.items()}
        standard_deviations = {
            name: stdev(column) for name, column in columns.items() if self.seeds > 1
        }
        run.write_results(
            results.WORLD_RESULTS,
            output | {"metrics": metrics, "spread": standard_deviations, "seeds": seed_metrics},
        )
        return metrics
