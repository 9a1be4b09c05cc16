import numpy as np
import pytest

from praxeme.core.errors import InputError
from praxeme.experiments.quantifiers.judgement_tables import JudgementTableConfig

TRIALS = [
    (word, percent, percent > 50 if word == "most" else percent < 30)
    for percent in list(range(5, 100, 10)) * 3
    for word in ("few", "most")
]
TRUTH_VALUES = [float(is_true) for _, _, is_true in TRIALS]


@pytest.fixture
def read_table(tmp_path):
    def read_rows(header, rows, **options):
        (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
        return JudgementTableConfig(table=tmp_path / "t.csv", **options).read_judgements()[0]

    return read_rows


def format_trials(false_cell, true_cell):
    return [f"{word},{n},{true_cell if is_true else false_cell}" for word, n, is_true in TRIALS]


@pytest.mark.parametrize("cells", [("false", "true"), ("FALSE", "TRUE"), ("no", "Yes"), (0, 1)])
@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("quant,percent,response", {}),
        ("quant,percent,response", {"word": "quant"}),
        ("word,percent,answer", {}),
        ("word,percent,rating", {}),
        ("word,percent,verdict", {"rating": "verdict"}),
    ],
)
def test_truth_judgements_are_read_as_ratings(read_table, cells, header, options):
    judgements = read_table(header, format_trials(*cells), **options)
    assert (judgements.is_rated, judgements.forms) == (True, ("few", "most"))
    assert judgements.values.tolist() == TRUTH_VALUES


@pytest.mark.parametrize("cells", [("no", "yes"), ("f", "j"), (1, 7)])
def test_judgements_in_an_unknown_column_are_not_read_as_choices(read_table, cells):
    with pytest.raises(InputError, match="--rating key"):
        read_table("word,percent,key", format_trials(*cells))


def test_text_judgements_with_three_levels_are_not_read_as_choices(read_table):
    with pytest.raises(InputError, match="--rating response"):
        read_table(
            "word,percent,response", [*format_trials("bad", "good"), "few,5,unsure"], word="word"
        )


def test_judgement_column_is_rejected_as_word_column(read_table):
    with pytest.raises(InputError, match="not words"):
        read_table("quant,percent,response", format_trials("false", "true"), word="response")


def test_aggregated_judgements_are_weighted_by_times(read_table):
    rows = ["few,10,true,9", "few,10,false,1", "most,90,true,4", "most,10,false,2"]
    judgements = read_table("word,percent,response,times", rows)
    assert (len(judgements.values), judgements.values.sum()) == (16, 13)


def test_button_index_and_unrelated_flags_leave_choices_as_choices(read_table):
    rows = [f"{'most' if n > 50 else 'few'},{n},{int(n > 50)},{n % 3 == 0}" for n in range(1, 99)]
    assert not read_table("word,percent,response,native", rows, word="word").is_rated


@pytest.mark.parametrize("code", [99, -99, 999, -1])
def test_missing_value_code_among_ratings_names_the_cell(read_table, code):
    rows = [f"{word},{n},{1 + n // 15}" for word, n, _ in TRIALS]
    with pytest.raises(InputError, match=f"row 3, column 'rating': {code} looks like"):
        read_table("word,percent,rating", [rows[0], f"few,50,{code}", *rows])


def test_ends_option_declares_an_extreme_rating_valid(read_table):
    rows = ["few,10,99", "few,90,1", "most,10,2", "most,20,3"]
    values = read_table("word,percent,rating", rows, ends=(0, 100)).values
    np.testing.assert_allclose(values, [0.99, 0.01, 0.02, 0.03])


def test_missing_value_code_among_counts_names_the_cell(read_table):
    rows = [f"{'many' if n > 5 else 'few'},{n}" for n in range(1, 11)]
    with pytest.raises(InputError, match="row 12, column 'count': 999"):
        read_table("word,count", [*rows, "few,999"])


def test_count_of_99_is_a_code_only_if_rarer_than_other_counts(read_table):
    rows = [f"{'few' if count < 4 else 'several'},{count}" for count in range(1, 9)] * 4
    assert read_table("word,count", [*rows, *["many,99"] * 4]).quantities.max() == 99
    with pytest.raises(InputError, match="99 looks like a missing-value code"):
        read_table("word,count", [*rows, "few,99"])
