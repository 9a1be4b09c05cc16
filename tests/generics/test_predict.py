import numpy as np
import pandas as pd
import pytest

from praxeme.core.errors import InputError
from praxeme.generics import endorse, interpret, read_ratings

KINDS = ["mosquitos", "robins", "lions", "ducks", "sharks", "ticks"]
PRIORS = {
    "kind": KINDS * 2,
    "property": ["carry malaria"] * 6 + ["are female"] * 6,
    "percent": [10, 0, 0, 0, 0, 0, 50, 50, 48, 52, 50, 50],
}
ITEMS = {"kind": KINDS[:3], "property": ["carry malaria", "are female", "carry malaria"]}


def build_ratings(cells, column="percent", **extra_columns):
    return {
        "kind": KINDS[: len(cells)],
        "property": ["fly"] * len(cells),
        column: cells,
    } | extra_columns


def test_distinctive_property_is_endorsed_over_more_prevalent_one():
    mosquitos, robins, lions = endorse(PRIORS, ITEMS).values
    assert mosquitos > 0.85
    assert robins == pytest.approx(0.5, abs=0.02)
    assert lions == 0


def test_name_matching_ignores_case_and_spacing(tmp_path):
    pd.DataFrame(PRIORS).to_csv(tmp_path / "priors.csv", sep=";")
    items = pd.DataFrame({" Kind": [" MOSQUITOS"], "Property": ["Carry\xa0 Malaria."]})
    expected = endorse(PRIORS, ITEMS).values[:1]
    assert endorse(tmp_path / "priors.csv", items).values == pytest.approx(expected)


@pytest.mark.parametrize(
    ("column", "cells", "scale"),
    [
        ("percent", [0, 45, 100], None),
        ("percent", ["0%", "45 %", "100%"], None),
        ("percent", ["0", "45,0", "100%"], None),
        ("percent", [0, 0.45, 1], "proportion"),
        ("percent", [0, 45, 100], "proportion"),
        ("proportion", [0, 0.45, 1], None),
        ("proportion", [0, 0.45, 1], "percent"),
        ("proportion", [0, 45, 100], "percent"),
        ("proportion", [0, "45%", 1], None),
        ("prevalence", [0, 0.45, 1], None),
        ("prevalence", [0, 45, 100], None),
        ("Prevalence (%)", [0, 45, 100], None),
    ],
)
def test_every_scale_gives_the_same_ratings(column, cells, scale):
    assert read_ratings(build_ratings(cells, column), scale).values.tolist() == [0, 0.45, 1]


@pytest.mark.parametrize(
    ("column", "cells", "expected_message"),
    [
        ("percent", [0, 0.45, 1], "row 2.*0 to 1, or 0 to 100"),
        ("percent", [0, 1, 1], "0 to 1, or 0 to 100"),
        ("percent", [80, 0.45, 30], "row 2.*proportion among percentages"),
        ("prevalence", ["45%", 0.45], "row 2.*0 to 1, or 0 to 100"),
        ("prevalence", [0, 1], "row 2.*1% or 100%"),
        ("proportion", [0.2, 45], "row 2.*above 1"),
        ("percent", [45, 101], "row 2.*at most 100"),
        ("percent", [45, -1], "row 2.*at least 0"),
        ("percent", [45, "lots"], "row 2.*not a number"),
        ("rating", [1, 7], "no column of ratings"),
    ],
)
def test_ambiguous_scale_is_rejected(column, cells, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_ratings(build_ratings(cells, column))


def test_small_percentage_is_rejected_only_if_participant_has_no_larger_one():
    table = {"property": ["fly"] * 20, "percent": [0.5] + [40] * 19}
    assert read_ratings(table).values[0] == 0.005
    assert interpret(table).notes == ("Ratings read as under 1%: 1.",)
    with pytest.raises(InputError, match="proportion among percentages"):
        read_ratings(table | {"participant": [1] + [2] * 19})


@pytest.mark.parametrize(
    ("percent", "minimum", "maximum"), [(0, 0, 0), (50, 0.4, 0.7), (100, 0.5, 0.7)]
)
def test_single_rating_gives_wide_interval_and_warning(percent, minimum, maximum):
    table = build_ratings([percent])
    result = endorse(table, {"kind": KINDS[:1], "property": ["fly"]})
    assert minimum <= result.values[0] <= maximum
    assert result.high[0] - result.low[0] > 0.5
    assert "single rating" in result.notes[0]
    interpretation = interpret(table)
    assert 0 <= interpretation.low[0] < interpretation.values[0] < interpretation.high[0] <= 1


def test_missing_ratings_are_excluded_and_counted():
    result = endorse(build_ratings([90, "NA", 0]), {"kind": KINDS[:1], "property": ["fly"]})
    without_missing = endorse(build_ratings([90, 0]), {"kind": KINDS[:1], "property": ["fly"]})
    assert result.values == without_missing.values
    assert result.notes == ("Empty ratings left out: 1.",)


def test_intervals_cover_large_sample_endorsement():
    rng = np.random.default_rng(0)

    def predict_endorsements(property_count, rater_count):
        shape = property_count, rater_count
        kind_ratings = rng.beta(2, 3, shape)
        other_kind_ratings = rng.beta(3, 2, (4, *shape)) * (rng.random((4, *shape)) < 0.4)
        priors = {
            "kind": np.repeat(KINDS[:5], kind_ratings.size),
            "property": np.tile(np.repeat(np.arange(property_count), rater_count), 5),
            "proportion": np.concatenate([kind_ratings.ravel(), other_kind_ratings.ravel()]).round(
                2
            ),
        }
        return endorse(
            priors, {"kind": KINDS[:1] * property_count, "property": range(property_count)}
        )

    truth, samples = predict_endorsements(1, 10_000).values[0], predict_endorsements(300, 20)
    assert 0.92 < np.mean((samples.low <= truth) & (truth <= samples.high)) <= 1
    assert np.mean(samples.high - samples.low) < 6 * samples.values.std()


def test_stated_prevalence_requires_no_kind_ratings():
    items = {"kind": ["wugs", "mosquitos"], "property": ["carry malaria"] * 2, "percent": [10, ""]}
    stated, looked_up = endorse(PRIORS, items).values
    assert stated == looked_up


def test_interpretation_depends_on_the_property():
    priors = {"property": ["have wings"] * 40 + ["are female"] * 40}
    interpretation = interpret(priors | {"percent": [0, 100] * 20 + [48, 52] * 20})
    np.testing.assert_allclose(interpretation.before, [0.5, 0.5], atol=0.02)
    np.testing.assert_allclose(interpretation.values, [0.97, 0.51], atol=0.02)


def test_comparison_class_is_explicit_or_inferred():
    priors = {
        "kind": ["hens"] * 10 + ["swifts"] * 30 + ["cows"] * 30,
        "class": ["birds"] * 40 + ["Livestock"] * 30,
        "property": ["fly"] * 70,
        "percent": [20] * 10 + [100] * 30 + [0] * 30,
    }
    hens = {"kind": ["hens"], "property": ["fly"]}
    assert endorse(priors, hens, comparison="birds").values < 0.1
    assert endorse(priors, hens, comparison="livestock").values > 0.9
    classes = interpret(priors, hens, comparison="inferred").classes
    assert classes["Livestock"] > 0.7
    assert sum(classes.values()) == pytest.approx(1)
    with pytest.raises(InputError, match="Did you mean 'birds'"):
        endorse(priors, hens, comparison="bird")


def test_habitual_endorsement_depends_on_frequency_prior():
    priors = {
        "property": ["runs"] * 4 + ["climbs mountains"] * 4,
        "times": [2, 3, 1, 4, 1, 2, 1, 3],
        "period": ["Week"] * 4 + ["2 years"] * 4,
    }
    result = endorse(priors, {"property": ["runs", "climbs mountains"], "per_year": [3, 3]})
    assert result.values[0] < 0.5 < 0.8 < result.values[1]
    np.testing.assert_allclose(result.referent, 3)
    assert 60 < interpret(priors).values[0] < 200
    with pytest.raises(InputError, match="undefined for frequency"):
        interpret(priors, utterance="most")


@pytest.mark.parametrize(
    ("items", "expected_message"),
    [
        ({"kind": ["robin"], "property": ["are female"]}, "row 1.*Did you mean 'robins'"),
        ({"kind": ["robins"], "property": ["are femal"]}, "Did you mean 'are female'"),
        ({"kind": [""], "property": ["are female"]}, "row 1, column 'kind'"),
        ({"property": ["are female"]}, "no kind to look up"),
        ({"property": ["are female"], "per_year": [3]}, "not ratings of prevalence"),
    ],
)
def test_unmatched_item_is_rejected(items, expected_message):
    with pytest.raises(InputError, match=expected_message):
        endorse(PRIORS, items)


@pytest.mark.parametrize("settings", [{"optimality": 0}, {"cost": np.nan}, {"doubt": 2}])
def test_out_of_range_settings_are_rejected(settings):
    with pytest.raises(InputError, match=r"Expected .* <= "):
        endorse(PRIORS, ITEMS, **settings)


def test_spelling_variants_merge_and_numeric_names_do_not():
    kinds = ["sea lions", "Sealions", "sea-lions", "sea_lions .", "1-12", "11-2"]
    ratings = read_ratings({"kind": kinds, "property": ["swim"] * 6, "percent": [90] * 6})
    assert ratings.kinds.names == ("sea lions", "1-12", "11-2")


def test_exactly_half_is_not_most():
    items = {"property": ["are female"] * 2, "percent": [50, 51]}
    at_half, above_half = endorse(PRIORS, items, "most").values
    assert at_half == 0 < 0.5 < above_half


def test_period_formats_parse_and_missing_rating_needs_no_period():
    periods = ["per week", "Weekly", "a week", "/week", "every 2 weeks", "daily", ""]
    with_periods = {"property": ["runs"] * 7, "times": [1, 1, 1, 1, 2, 1, "NA"], "period": periods}
    per_year = {"property": ["runs"] * 7, "per_year": [52] * 5 + [365, "NA"]}
    np.testing.assert_equal(read_ratings(with_periods).values, read_ratings(per_year).values)
