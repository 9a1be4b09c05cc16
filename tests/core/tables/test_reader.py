import subprocess
import sys
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxeme.core.errors import InputError
from praxeme.core.tables import Table, read_table, reader, write_table

MAIN_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, required=(), encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv", required)

    return write_and_read


def format_cell_xml(value, reference):
    if isinstance(value, str):
        return f'<c r="{reference}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return "" if value is None else f'<c r="{reference}"><v>{value}</v></c>'


def write_workbook(path, sheets, prefix_xml="", suffix_xml=""):
    def format_relationships(*pairs):
        items = "".join(
            f'<Relationship Id="r{n}" Type="{RELATIONSHIP_NAMESPACE}/{kind}" Target="{target}"/>'
            for n, (kind, target) in enumerate(pairs)
        )
        return f"<Relationships>{items}</Relationships>"

    with zipfile.ZipFile(path, "w") as archive:
        sheet_elements = "".join(
            f'<sheet name="{name}" r:id="r{n}"/>' for n, name in enumerate(sheets)
        )
        archive.writestr("_rels/.rels", format_relationships(("officeDocument", "xl/workbook.xml")))
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{MAIN_NAMESPACE}" xmlns:r="{RELATIONSHIP_NAMESPACE}">'
            f"<sheets>{sheet_elements}</sheets></workbook>",
        )
        parts = [("worksheet", f"worksheets/{name}.xml") for name in sheets]
        archive.writestr("xl/_rels/workbook.xml.rels", format_relationships(*parts))
        for name, rows in sheets.items():
            body = "".join(
                f'<row r="{r}">'
                + "".join(
                    format_cell_xml(value, f"{'ABCDEF'[c]}{r}") for c, value in enumerate(row)
                )
                + "</row>"
                for r, row in enumerate(rows, 1)
            )
            archive.writestr(
                f"xl/worksheets/{name}.xml",
                f"<worksheet>{prefix_xml}<sheetData>{body}</sheetData>{suffix_xml}</worksheet>",
            )
    return path


@pytest.mark.parametrize("required", [(), ("word", "peak_force")])
@pytest.mark.parametrize(
    "text",
    [
        "word,peak_force\npush,1.5\npull,20\n",
        "\ufeffword,peak_force\r\npush,1.5\r\npull,20",
        "word,peak_force\rpush,1.5\rpull,20\r",
        "word;peak_force\npush;1,5\npull;20\n",
        "sep=;\nword;peak_force\npush;1,5\npull;20\n",
        "word\tpeak_force\npush\t1,5\npull\t20\n",
        "word | peak_force\npush | 1.5\npull | 20\n",
        ' Word , PEAK Force\n push , "1.5"\npull ,20\n',
        "Trial 3\n\nword,peak_force\n\npush,1.5\n,\npull,20\n\n",
        "Trial 3, May\nword;peak_force\npush;1,5\npull;20\n",
        ",,,\n,Trial 3,,\n,word,,peak_force,\n,push,,1.5,\n,pull,,20,\n",
        ",word,peak_force\n0,push,1.5\n1,pull,20\n",
        "word,peak_force\npush,1.5\nword,peak_force\npull,20\n",
    ],
)
def test_dialect_variants_yield_the_same_table(read_text, text, required):
    table = read_text(text, required)
    assert len(table.names) == 2
    assert table["word"] == ["push", "pull"]
    assert table.numbers("peak_force").tolist() == [1.5, 20]


def test_utf16_with_byte_order_mark_is_decoded(read_text):
    assert read_text("a\tb\n推\t1\n", encoding="utf-16")["a"] == ["推"]


def test_cells_are_not_converted(read_text):
    words = ["NA", "no", "null", "007", "1e3", "TRUE", "'tis", "a;b"]
    assert read_text("word,n\n" + "".join(f"{word},1\n" for word in words))["word"] == words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "row 1: a header with no rows"),
        ("a,b,A\n1,2,3\n", "two columns are named 'A'"),
        ("a,b\n1,2\n3\n", "row 3: 1 of the header's 2 cells"),
        ("a,b\n1,2\n\n3,4,5\n", "row 4: '5' is in column 3, which has no name"),
        ("a,,b\n1,2,3\n", "row 2: '2' is in column 2"),
        ('a,b\n1,2\n"3,4\n5,6\n', "row 3: .*quotation mark"),
        ("a,b\nx,2\ny,3\nTotal,5\n", "row 4: a total"),
        ("aa,b\n1,2\n", "no column named 'a'. Did you mean 'aa'"),
    ],
)
def test_malformed_table_error_names_the_row(read_text, text, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read_text(text, ["a"])


def test_table_above_the_row_limit_is_rejected(read_text, monkeypatch):
    monkeypatch.setattr(reader, "MAX_ROWS", 3)
    assert len(read_text("a,b\n" + "1,2\n" * 3)) == 3
    with pytest.raises(InputError, match="limit of 3 rows"):
        read_text("a,b\n" + "1,2\n" * 4)


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "0.5"], {}, [1234, 0.5]),
        (["1.234", "0,5"], {}, [1234, 0.5]),
        (["1.234"], {}, [1.234]),
        (["1,234"], {"require_integers": True}, [1234]),
        (["1,234"], {"high": 100}, [1.234]),
        (["1.234,5", "1\u202f000"], {}, [1234.5, 1000]),
        (["−2", "+.5", "1E-2", "４２"], {}, [-2, 0.5, 0.01, 42]),
        (["45 %", "3"], {"unit": "%"}, [45, 3]),
        (["", "NA", "1"], {"allow_missing": True}, [np.nan, np.nan, 1]),
    ],
)
def test_numbers_parses_locale_formats(cells, options, values):
    np.testing.assert_equal(Table.from_columns({"x": cells}).numbers("x", **options), values)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1,234", "ambiguous: 1.234 or 1234"),
        ("1.234", "ambiguous"),
        ("nan", "not a number"),
        ("1e999", "not a number"),
        ("1_0", "not a number"),
        ("45%", "not a number"),
        ("", "empty"),
        ("-1", "not a number of at least 0"),
    ],
)
def test_invalid_number_error_names_file_row_and_column(read_text, cell, message):
    table = read_text(f"Title\n\nword;Count\na;1\nb;{cell}\n").select_rows([1])
    with pytest.raises(InputError, match=f"t.csv, row 5, column 'Count': .*{message}"):
        table.numbers("count", low=0)


def test_mixed_decimal_separators_are_rejected():
    with pytest.raises(InputError, match=r"row 2.*another decimal separator"):
        Table.from_columns({"x": ["0.5", "0,5"]}).numbers("x")


def test_from_columns_accepts_a_data_frame():
    frame = pd.DataFrame({"a": ["x", None], "n": pd.array([1, None], "Int64"), "p": [0.1, np.nan]})
    assert Table.from_columns(frame).columns == (["x", ""], ["1", ""], ["0.1", ""])


def test_from_columns_accepts_a_list_of_dicts():
    assert Table.from_columns([{"a": "x"}, {"n": 2, "a": "y"}]).columns == (["x", "y"], ["", "2"])


@pytest.mark.parametrize(
    "value", [{"a": "cat", "b": "dog"}, {"a": {0: "x"}}, {"a": 1}, [(1, 2)], 3]
)
def test_from_columns_rejects_other_types(value):
    with pytest.raises(InputError, match="not a table"):
        Table.from_columns(value)


def test_workbook_sheet_with_the_table_is_selected(tmp_path):
    rows = [["Title"], [], [None, "word", "n"], [None, "007", 3], [None, None, 0.1 + 0.2]]
    merged_cells_xml = '<mergeCells><mergeCell ref="B4:B5"/></mergeCells>'
    path = write_workbook(
        tmp_path / "t.xlsx", {"Notes": [["Read me"]], "Data": rows}, suffix_xml=merged_cells_xml
    )
    table = read_table(path)
    assert table.columns == (["007", "007"], ["3", "0.3"])
    assert list(table.row_numbers) == [4, 5]


def test_ambiguous_corrupted_and_oversized_workbooks_are_rejected(tmp_path):
    path, rows = tmp_path / "t.xlsx", [["a", "b"], [1, 2]]
    with pytest.raises(InputError, match="'One' and 'Two'"):
        read_table(write_workbook(path, {"One": rows, "Two": rows}), ["a"])
    with pytest.raises(InputError, match="XFD1048576"):
        read_table(
            write_workbook(path, {"One": rows}, prefix_xml='<dimension ref="A1:XFD1048576"/>')
        )
    path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(path)


CELL_STRATEGY = st.text("=+-@' ,;|\t\"\r\n#1a推", max_size=6).map(str.strip)


@given(
    st.lists(st.tuples(CELL_STRATEGY.filter(bool), CELL_STRATEGY), min_size=1),
    st.sampled_from(["csv", "tsv"]),
)
def test_written_table_round_trips(tmp_path_factory, rows, suffix):
    path = tmp_path_factory.getbasetemp() / f"round.{suffix}"
    assert write_table(path, ["word", "gloss"], iter(rows)) == len(rows)
    assert list(zip(*read_table(path, ["word", "gloss"]).columns, strict=True)) == rows


def test_write_table_escapes_formulas_but_not_negative_numbers(tmp_path):
    write_table(tmp_path / "t.csv", ["=a"], [["=1+1"], ["-ing"], [" @x"], [-2], ["-2.5"]])
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'=a", "'=1+1", "'-ing", "' @x", "-2", "-2.5"]


def test_failed_write_preserves_the_existing_file(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["a"], ([1 / n] for n in (1, 0)))
    with pytest.raises(InputError, match="already exists"):
        write_table(path, ["a"], [], overwrite=False)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_import_does_not_load_slow_libraries():
    code = "import sys, praxeme.core.tables; print({'pandas', 'python_calamine'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
