"""Tables as survey tools, experiment libraries and spreadsheets export them."""

import pytest

from praxeme.core.errors import InputError
from praxeme.core.tables import Table, read_table
from praxeme.generics import read_ratings

DATA = [
    f"R_{n},{'flat' if n % 2 else 'round'},{n % 5},{'plate' if n % 2 else 'bowl'}"
    for n in range(12)
]
WORDS = [row.rpartition(",")[2] for row in DATA]
HEADER = "ResponseId,shape,size,name"
QUESTIONS = "Response ID,Which shape did you see?,How big was it?,What would you call it?"
METADATA = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4))


@pytest.fixture
def read_lines(tmp_path):
    def write_and_read(lines, required=(), file_encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes("\n".join(lines).encode(file_encoding))
        return read_table(tmp_path / "t.csv", required, **options)

    return write_and_read


@pytest.mark.parametrize(
    "descriptions",
    [
        [QUESTIONS],
        [QUESTIONS, METADATA],
        [METADATA],
        [",Response,Response,Open-Ended Response"],
        ["编号,你看到什么形状？,有多大？,你怎么称呼它？"],
        ["id,label,cm,string"],
    ],
)
def test_description_rows_are_skipped_with_a_note(read_lines, capsys, descriptions):
    table = read_lines([HEADER, *descriptions, *DATA])
    assert table["name"] == WORDS
    assert table.row_numbers[0] == len(descriptions) + 2
    assert "skipped row 2" in capsys.readouterr().err


def test_description_rows_are_skipped_without_numeric_columns(read_lines):
    rows = ["round,bowl", "flat,plate"] * 4
    assert len(read_lines(["Q1,Q2", "Which shape?,What would you call it?", *rows])) == 8


def test_description_rows_are_skipped_in_concatenated_exports(read_lines):
    assert read_lines([HEADER, QUESTIONS, METADATA, *DATA] * 2)["name"] == WORDS * 2


@pytest.mark.parametrize(
    "row", ["R_x,oval,3,a kind of large dish", "R_x,round,unknown,what is it?", "R_x,oval,big,bowl"]
)
def test_unusual_first_data_row_is_not_skipped(read_lines, row):
    assert len(read_lines([HEADER, row, *DATA])) == len(DATA) + 1


@pytest.mark.parametrize("cell", ['{"Q0":"bowl"}', '["bowl"]', "['bowl']", "{'Q0': ['bowl']}"])
def test_json_cell_with_one_field_yields_the_field(cell):
    assert Table.from_columns({"response": [cell, "null"]})["response"] == ["bowl", ""]


@pytest.mark.parametrize("other_cell", ['{"Q0":"cup","Q1":3}', "f"])
def test_ambiguous_json_column_requires_a_field_name(other_cell):
    table = Table.from_columns({"response": ['{"Q0":"bowl"}', other_cell]})
    with pytest.raises(InputError, match=r"row 1.*'response\.Q0'"):
        table["response"]
    assert table["Response.Q0"] == ["bowl", "" if other_cell == "f" else "cup"]


def test_phonetic_brackets_are_not_json():
    assert Table.from_columns({"word": ["[ba]", "{pa}"]})["word"] == ["[ba]", "{pa}"]


def test_duplicate_column_is_an_error_only_if_accessed_and_different(read_lines):
    table = read_lines(["id,word,id,n,n", "1,a,2,5,5"], ["word"])
    assert (table["word"], table["n"]) == (["a"], ["5"])
    with pytest.raises(InputError, match="two columns are named 'id'"):
        table["id"]


@pytest.mark.parametrize(("word", "encoding"), [("työntää", "cp1252"), ("押す", "shift_jis")])
def test_legacy_encoding_requires_the_encoding_option(read_lines, word, encoding):
    lines = ["word,n", f"{word},1"]
    with pytest.raises(InputError, match=r'line 2.*"CSV UTF-8".*--encoding'):
        read_lines(lines, file_encoding=encoding)
    assert read_lines(lines, file_encoding=encoding, encoding=encoding)["word"] == [word]


@pytest.mark.parametrize("encoding", ["klingon", "zlib"])
def test_unknown_encoding_is_rejected(read_lines, encoding):
    with pytest.raises(InputError, match="Unknown --encoding"):
        read_lines(["a,b", "1,2"], encoding=encoding)


@pytest.mark.parametrize("cell", ["??????", "?? ???", "ty\ufffdnt", "#NAME?"])
def test_corrupted_text_is_rejected(cell):
    with pytest.raises(InputError, match="row 2"):
        Table.from_columns({"word": ["push?", cell]}).filled("word")


def test_missing_value_code_among_generic_frequencies_is_rejected():
    with pytest.raises(InputError, match="row 4, column 'per_year': 999"):
        read_ratings({"property": ["runs"] * 4, "per_year": [1, 12, 52, 999]})


@pytest.mark.parametrize("descriptions", ["Response,Open-Ended Response", "Which one?,Name it"])
def test_description_row_of_two_text_columns_is_skipped(read_lines, descriptions):
    table = read_lines(["shape,name", descriptions, *["flat,plate", "round,bowl"] * 4])
    assert table["name"] == ["plate", "bowl"] * 4


def test_first_row_of_long_answers_is_not_skipped(read_lines):
    first_row = "the big red thing over there,a large box with a lid,hesitated a long time"
    assert len(read_lines(["name,object,note", first_row, *["cup,mug,ok"] * 6])) == 7


@pytest.mark.parametrize("delimiter", ",;\t")
def test_unquoted_na_is_missing_if_all_text_is_quoted(read_lines, delimiter):
    lines = ['"word"|"size"', "NA|1e-3", '"NA"|NA', '"a|NA|b"|2']
    table = read_lines([line.replace("|", delimiter) for line in lines])
    assert table["word"] == ["", "NA", delimiter.join(["a", "NA", "b"])]


def test_unquoted_na_is_a_word_beside_unquoted_text(read_lines):
    assert read_lines(['"word","size"', "NA,1", "ka,2"])["word"] == ["NA", "ka"]


@pytest.mark.parametrize("cell", ["#N/A", "#NULL!", "#NV", "#Н/Д"])
def test_spreadsheet_no_value_error_is_an_empty_cell(read_lines, cell):
    assert read_lines(["word,size", f"{cell},1", f"big,{cell}"]).columns == (["", "big"], ["1", ""])


def test_arabic_separators_and_dash_signs_are_parsed():
    table = Table.from_columns({"size": ["١٫٥", "١٬٢٠٠٫٥", "–2.5"]})
    assert table.numbers("size").tolist() == [1.5, 1200.5, -2.5]


@pytest.mark.parametrize("last_row", ["Summe;55;5,5", "Mittelwert;5,5;0,55", "Итого;;5,5"])
def test_last_row_of_sums_or_means_is_rejected_in_any_language(read_lines, last_row):
    lines = ["word;size;weight", *(f"w{n};{n};{n // 10},{n % 10}" for n in range(1, 11))]
    with pytest.raises(InputError, match="row 12: a total"):
        read_lines([*lines, last_row])
    assert len(read_lines([*lines, "huge;55;2,5"])) == 11
