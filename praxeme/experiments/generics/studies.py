"""Loaders for Tessler and Goodman's four studies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from praxeme.core.errors import InputError
from praxeme.core.tables import Table, read_table
from praxeme.generics.items import GenericJudgements, read_judgements
from praxeme.generics.ratings import PrevalenceRatings, read_ratings


@dataclass(frozen=True)
class GenericsStudy:
    """The data of one study.

    Attributes:
        ratings: The ratings to which the priors are fitted.
        judgements: The judgements to predict.
        past_judgements: The same judgements, with past instead of predicted frequency as referent.
    """

    ratings: PrevalenceRatings
    judgements: GenericJudgements
    past_judgements: GenericJudgements | None = None


def load_study(name: str, directory: Path) -> GenericsStudy:
    """Load a study from the generics data directory, or from its parent."""
    if (directory / "generics").is_dir():
        directory /= "generics"
    if not directory.is_dir():
        raise InputError(
            f"{directory}: no such directory. The study's data cannot be redistributed, so pass "
            "your copy with --data; docs/generics-studies.md gives its layout."
        )
    return STUDY_LOADERS[name](directory)


def _read_trials(path: Path, **columns: str) -> Table:
    """Read and rename `columns`, keeping the participants who passed the catch trials."""
    table = read_table(path, columns.values())
    if "passed_catch" in table:
        table = table.select_rows(np.flatnonzero(table.numbers("passed_catch", 0, 1)).tolist())
    if not len(table):
        raise InputError(f"{path}: no participant passed the catch trials. Check passed_catch.")
    return replace(table, names=tuple(columns), columns=tuple(table[n] for n in columns.values()))


def _load_generics(directory: Path) -> GenericsStudy:
    ratings = read_ratings(directory / "generics_priors/trials.csv")
    items = read_table(directory / "generics_endorsement/items.csv", ["property", "cue_validity"])
    return GenericsStudy(ratings, read_judgements(items, ratings))


def _load_habit_ratings(directory: Path) -> PrevalenceRatings:
    columns = {name: name for name in ("times", "period", "n_people", "out_of")}
    return read_ratings(
        _read_trials(directory / "habituals_priors/trials.csv", property="action", **columns)
    )


def _load_habituals(directory: Path) -> GenericsStudy:
    ratings = _load_habit_ratings(directory)
    path = directory / "habituals_endorsement/trials.csv"
    trials = _read_trials(path, property="action", times="times", period="period", agree="agree")
    return GenericsStudy(ratings, read_judgements(trials, ratings))


def _load_follow_up(directory: Path) -> GenericsStudy:
    """Load the follow-up study, with the experimental condition as the kind."""
    ratings, path = (
        _load_habit_ratings(directory),
        directory / "habituals_predictive/endorsement.csv",
    )
    key_columns = {"kind": "condition", "property": "action"}
    predicted = read_ratings(
        _read_trials(
            path.with_name("prediction.csv"),
            **key_columns,
            times="predicted_times",
            period="period",
        )
    )
    item_columns = key_columns | {"agree": "agree"}
    return GenericsStudy(
        ratings,
        read_judgements(_read_trials(path, **item_columns), ratings, referents=predicted),
        read_judgements(
            _read_trials(path, **item_columns, times="times", period="period"), ratings
        ),
    )


def _load_causals(directory: Path) -> GenericsStudy:
    """Load the causal study, with the distribution of other causes' effects as the property."""
    priors = _read_trials(
        directory / "causals/priors.csv", property="distribution", proportion="probability"
    )
    path = directory / "causals/endorsement.csv"
    trials = _read_trials(path, property="distribution", percent="percent", agree="agree")
    ratings = read_ratings(priors)
    return GenericsStudy(ratings, read_judgements(trials, ratings))


STUDY_LOADERS: Mapping[str, Callable[[Path], GenericsStudy]] = {
    "generics": _load_generics,
    "habituals": _load_habituals,
    "follow-up": _load_follow_up,
    "causals": _load_causals,
}
