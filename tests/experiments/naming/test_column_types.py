"""Column types, letter case and evidence, from a file to its labels."""

import numpy as np
import pytest

from praxeme.core.errors import InputError
from praxeme.experiments.loading import load_run
from praxeme.experiments.naming import label_table, learn_table


@pytest.fixture
def train_on_csv(tmp_path):
    def train_on_lines(lines, word_column="word"):
        (tmp_path / "train.csv").write_text("\n".join(lines), "utf-8")
        return learn_table(tmp_path / "train.csv", word_column, None, tmp_path / "run")

    return train_on_lines


@pytest.fixture
def label_csv(tmp_path):
    def label_lines(*lines):
        (tmp_path / "new.csv").write_text("\n".join(lines), "utf-8")
        return label_table(load_run(tmp_path / "run"), tmp_path / "new.csv")

    return label_lines


def create_rows(*templates):
    return [template.format(n) for n in range(10) for template in templates]


def test_units_are_converted_to_the_training_unit(train_on_csv, label_csv):
    assert train_on_csv(["word,force", *create_rows("push,1{} N", "tap,1.{} N")])["units"] == {
        "force": "N"
    }
    assert label_csv("force", "15 N", "1500 mN", "0.014 kN").words == ["push", "tap", "push"]
    with pytest.raises(InputError, match=r"row 2.*not a quantity in 'N'"):
        label_csv("force", "15 kg")


@pytest.mark.parametrize(
    ("templates", "new_cells"),
    [
        (["0 days 00:00:0{}", "0 days 00:01:0{}"], ["4.5 s", "1.1 min"]),
        (["2020-01-1{}", "2024-01-1{}"], ["2020-06-01", "25 Dec 2023"]),
    ],
)
def test_durations_and_dates_generalize_to_unseen_values(
    train_on_csv, label_csv, templates, new_cells
):
    train_on_csv(["word,time", *create_rows(f"early,{templates[0]}", f"late,{templates[1]}")])
    assert label_csv("time", *new_cells).words == ["early", "late"]


@pytest.mark.parametrize("training_values", [("TRUE", "FALSE"), ("1", "0"), ("yes", "no")])
@pytest.mark.parametrize("new_values", [("True", "False"), ("1.0", "0.0"), ("Y", "N")])
def test_boolean_notations_are_interchangeable(
    train_on_csv, label_csv, training_values, new_values
):
    train_on_csv(
        ["word,palm", *create_rows(f"slap,{training_values[0]}", f"poke,{training_values[1]}")]
    )
    assert label_csv("palm", *new_values).words == ["slap", "poke"]


def test_missing_value_code_does_not_extend_the_training_range(train_on_csv, label_csv, capsys):
    train_on_csv(["word,size", *create_rows("small,1.{}", "big,5.{}"), "big,-99", "small,-99"])
    assert "-99 in column 'size'" in capsys.readouterr().err
    assert label_csv("size", "1.5", "-99", "-50").words == ["small", None, None]


def test_contrastive_case_is_kept_and_capitalization_is_merged(train_on_csv, label_csv):
    rows = create_rows("taLLu,1.{}", "tallu,5.{}", "push,9.{}", "Tal,13.{}", "tal,17.{}")
    assert train_on_csv(["word,size", *rows, *["Push,9.5"] * 4])["words"] == 5
    expected = ["taLLu", "tallu", "push", "Tal", "tal"]
    assert label_csv("size", "1.5", "5.5", "9.5", "13.5", "17.5").words == expected


def test_participant_who_capitalizes_creates_no_new_words(train_on_csv):
    rows = create_rows("Push,p1,hard", "Tap,p1,soft", "push,p2,hard", "tap,p2,soft")
    assert train_on_csv(["word,speaker,force", *rows])["words"] == 2


@pytest.mark.parametrize("codes", [("A", "a"), ("AA", "Aa"), ("tʲ", "tj")])
def test_values_that_distinguish_words_are_not_merged(train_on_csv, label_csv, codes):
    train_on_csv(["word,code", *create_rows(f"big,{codes[0]}", f"small,{codes[1]}")])
    assert label_csv("code", *codes).words == ["big", "small"]


def test_case_and_final_stop_of_a_value_are_ignored(train_on_csv, label_csv):
    train_on_csv(
        ["word,shape", *create_rows("ball,round", "box,square"), "ball,ROUND", "box,Square."]
    )
    assert label_csv("shape", "Round.", "square").words == ["ball", "box"]
    assert min(label_csv("shape", "ROUND", "Square.").probabilities) > 0.9


def test_rows_without_evidence_get_no_word(train_on_csv, label_csv):
    train_on_csv(["word,size,texture", *create_rows("small,1.{},rough", "big,5.{},rough")])
    labels = label_csv("size,texture", "1.5,rough", "7,", "1000,rough", "-500,", "NA,", ",plastic")
    assert labels.words == ["small", "big", None, None, None, None]
    assert min(labels.probabilities[:2]) > 0.9
    assert labels.probabilities[2:] == [0] * 4
    assert "1 to 5.9" in labels.reasons[2]
    assert "no usable value" in labels.reasons[4]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("words", ["ab", "abcd"])
def test_uninformative_features_are_rejected(train_on_csv, tmp_path, words, seed):
    rng = np.random.default_rng(seed)
    rows = [f"{rng.choice([*words])},{rng.random():.3f},{rng.choice([*'xyz'])}" for _ in range(80)]
    with pytest.raises(InputError, match="no feature tells the words apart"):
        train_on_csv(["word,size,shape", *rows])
    assert not (tmp_path / "run").exists()


def test_features_that_are_informative_only_together_are_accepted(train_on_csv, label_csv):
    train_on_csv(["word,a,b", *create_rows("same,x,x", "same,z,z", "other,x,z", "other,z,x")])
    assert label_csv("a,b", "x,x", "z,x").words == ["same", "other"]


@pytest.mark.parametrize("word", ["??????", "ci?gn??", "?"])
def test_word_with_lost_characters_is_rejected(train_on_csv, word):
    with pytest.raises(InputError, match=r"row 2.*CSV UTF-8"):
        train_on_csv(["word,size", *create_rows(f"{word},1.{{}}", "big,5.{}")])


def test_json_field_is_a_word_column_and_timestamps_are_excluded(train_on_csv, label_csv):
    rows = [
        f'"{{""Q0"":""{word}"",""Q1"":{n}}}",{shape},2024-01-01 10:0{n}:00'
        for n in range(8)
        for word, shape in (("bowl", "round"), ("plate", "flat"))
    ]
    result = train_on_csv(
        ["response,shape,start", *rows, "null,,2024-01-01 10:09:00"], "response.Q0"
    )
    assert (result["features"], result["skipped"]) == (["shape"], 1)
    assert label_csv("shape", "flat").words == ["plate"]


@pytest.mark.parametrize("repeat_count", [2, 3, 6])
@pytest.mark.parametrize(("low", "high"), ["xz", "01"])
def test_small_exclusive_or_table_is_learned(train_on_csv, label_csv, repeat_count, low, high):
    cells = [f"{a},{b}" for a in (low, high) for b in (low, high)]
    expected_words = ["same", "other", "other", "same"]
    rows = [f"{word},{cell}" for word, cell in zip(expected_words, cells, strict=True)]
    assert train_on_csv(["word,a,b", *rows * repeat_count])["senses"] == 4
    assert label_csv("a,b", *cells).words == expected_words


def test_exclusive_or_is_found_beside_an_irrelevant_feature(train_on_csv, label_csv):
    cells = ["same,x,x", "same,z,z", "other,x,z", "other,z,x"]
    train_on_csv(["word,a,b,c", *(f"{cell},{value}" for cell in cells for value in "pqpq")])
    assert label_csv("a,b", "z,z", "z,x").words == ["same", "other"]


def test_table_with_one_word_labels_only_supported_rows(train_on_csv, label_csv):
    assert train_on_csv(["word,size", "big,9", "big,8", "big,7"])["words"] == 1
    assert label_csv("size", "8", "1000", "NA").words == ["big", None, None]


@pytest.mark.parametrize("code", [-1, -99])
def test_missing_value_code_in_a_new_row_gets_no_word(train_on_csv, label_csv, code):
    train_on_csv(["word,size", *create_rows("small,1{}", "big,20{}")])
    assert label_csv("size", "12", str(code), "205").words == ["small", None, "big"]


@pytest.mark.parametrize(
    "timestamp", ["2024/03/01 4:0{}:10 PM GMT+1", "2024-03-01_10h0{}.12.123", "3/13/24 9:0{} EST"]
)
def test_timestamps_and_counters_with_empty_cells_are_left_out(train_on_csv, timestamp):
    rows = [f"{'ab'[n % 2]},{n % 2},{timestamp.format(n)},{n}" for n in range(10)]
    assert train_on_csv(["word,size,started,step", ",1,,", *rows])["features"] == ["size"]


@pytest.mark.parametrize(
    "cells", [["5R", "2.5YR", "10G", "7.5PB"], ["1a"] * 2500 + ["1b", "2a"]], ids=["hues", "sorted"]
)
def test_codes_with_letter_suffixes_are_categories(train_on_csv, cells):
    rows = [f"{'b' if n % 2 else 'a'},{n % 2},{cell}" for n, cell in enumerate(cells * 2)]
    assert train_on_csv(["word,size,code", *rows])["numeric"] == ["size"]


@pytest.mark.parametrize(
    ("values", "new_values"), [(("TRUE", "FALSE"), "10"), (("palm", "index"), ("palm", "index"))]
)
def test_missing_value_code_among_text_is_not_a_category(
    train_on_csv, label_csv, values, new_values
):
    train_on_csv(["word,hand", "poke,-99", *create_rows(f"slap,{values[0]}", f"poke,{values[1]}")])
    assert label_csv("hand", *new_values, "-99").words == ["slap", "poke", None]
