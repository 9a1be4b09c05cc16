"""Opening a text file or a workbook as rows: decoding, and delimiter and sheet selection."""

import codecs
import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import webencodings

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, check_line_lengths, check_uncompressed_size, read_bytes
from praxeme.core.tables.cells import ENCODING_HINT, format_cell
from praxeme.core.tables.headers import Row, find_header_index, has_columns

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

MAX_BYTES = 512 * MEGABYTE
MAX_ROWS, MAX_COLUMNS = 5_000_000, 16_384
MAX_CELLS = 50_000_000
SAMPLE_ROW_COUNT = 200
"""The number of leading rows from which the delimiter and the header are inferred."""

_DELIMITERS = "\t;,|"
_QUOTED_PATTERN = re.compile(r'("[^"]*")')
_NON_TEXT_PATTERN = re.compile(r"(?:\b(?:NA|NaN|Inf|TRUE|FALSE)\b|(?<=\d)[eE]|[\W\d])*")
_DIMENSION_PATTERN = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


@dataclass(frozen=True)
class Sheet:
    """A header and an iterator over the rows below it."""

    source: str
    header: Row
    header_row_number: int
    body: Iterator[Row]
    has_semicolons: bool = False


def open_sheet(path: Path, required: Sequence[str], encoding: str | None = None) -> Sheet:
    """Open the table in a text file or a workbook. See `read_table` for the arguments."""
    if path.suffix.lower() in (".xlsx", ".xlsm", ".ods"):
        return _open_workbook(path, required)
    if path.suffix.lower() == ".xls":
        raise InputError(f"{path}: the .xls format is not supported. Save it as .xlsx or .csv.")
    stream = _open_text(path, encoding or "UTF-8")
    lines = list(islice(stream, SAMPLE_ROW_COUNT))
    check_line_lengths(lines, path)
    if any(line.count(delimiter) >= MAX_COLUMNS for line in lines for delimiter in _DELIMITERS):
        raise InputError(f"{path}: exceeds the limit of {MAX_COLUMNS:,} columns. Remove some.")
    delimiter = _detect_delimiter(lines, required)
    stream.seek(0)
    if _is_all_text_quoted(lines, delimiter):
        stream = io.StringIO(_remove_unquoted_na(stream.read(), delimiter), newline="")
    rows = _parse_rows(stream, delimiter, path)
    if (sheet := _create_sheet(str(path), rows, required, delimiter == ";")) is None:
        raise InputError(f"{path}: empty. Expected a header and at least one row.")
    return sheet


def _open_text(path: Path, encoding: str) -> io.StringIO:
    try:
        "a".encode(encoding)  # Unlike codecs.lookup, this rejects codecs such as zlib.
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown --encoding {encoding!r}. Expected a name such as cp1252 or shift_jis."
        ) from None
    codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    try:
        text: str = webencodings.decode(read_bytes(path, MAX_BYTES), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        line_number = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line_number}: not {encoding} text. {ENCODING_HINT}, or pass the file's "
            "encoding, such as --encoding cp1252 for Excel's plain CSV in Western Europe."
        ) from None
    if text.count("\n") > MAX_ROWS + SAMPLE_ROW_COUNT:
        raise InputError(f"{path}: exceeds the limit of {MAX_ROWS:,} rows. Split the table.")
    return io.StringIO(text, newline="")


def _is_all_text_quoted(lines: Sequence[str], delimiter: str) -> bool:
    """Return whether the header and all text cells are quoted, as R writes them."""
    if not lines or not lines[0].startswith('"') or delimiter not in lines[0]:
        return False
    return bool(_NON_TEXT_PATTERN.fullmatch(_QUOTED_PATTERN.sub("", "".join(lines))))


def _remove_unquoted_na(text: str, delimiter: str) -> str:
    """Empty each unquoted `NA` cell, which cannot be a word in a file that quotes all text."""
    if "NA" not in text:
        return text
    cell_character = f"[^{delimiter}\r\n]"
    pattern = rf"{_QUOTED_PATTERN.pattern}|(?<!{cell_character})NA(?!{cell_character})"
    return re.sub(pattern, r"\1", text)


def _parse_rows(stream: io.StringIO, delimiter: str, path: Path) -> Iterator[Row]:
    row_count = 0
    try:
        for row in csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True):
            row_count += 1
            yield row
    except csv.Error as error:
        hint = "close the quotation mark that opens a cell, and double any inside it"
        hint = f"Shorten the cell, or {hint}" if "limit" in str(error) else hint.capitalize()
        raise InputError(f"{path}, row {row_count + 1}: {error}. {hint}.") from None


def _detect_delimiter(lines: Sequence[str], required: Sequence[str]) -> str:
    """Return the delimiter that yields the `required` columns and the most consistent rows."""

    def score_delimiter(delimiter: str) -> tuple[bool, int, int, bool]:
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return False, -1, 0, False
        header = rows[find_header_index(rows, required)] if rows else []
        consistent_count = Counter(map(len, rows))[len(header)] if len(header) > 1 else 0
        return has_columns(header, required), consistent_count, len(header), delimiter == ","

    return max(_DELIMITERS, key=score_delimiter)


def _create_sheet(
    source: str, rows: Iterator[Row], required: Sequence[str], has_semicolons: bool = False
) -> Sheet | None:
    sample = list(islice(rows, SAMPLE_ROW_COUNT))
    if not any(cell.strip() for row in sample for cell in row):
        return None
    index = find_header_index(sample, required)
    header = [cell if cell.strip() else "" for cell in sample[index]]
    return Sheet(source, header, index + 1, chain(sample[index + 1 :], rows), has_semicolons)


def _open_workbook(path: Path, required: Sequence[str]) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = io.BytesIO(read_bytes(path, MAX_BYTES))
    sheets = {}
    try:
        _check_workbook_size(content, path)
        workbook = CalamineWorkbook.from_filelike(content)
        for metadata in workbook.sheets_metadata:
            if metadata.visible == SheetVisibleEnum.Visible:
                rows = _read_workbook_rows(workbook, metadata.name)
                if sheet := _create_sheet(f"{path}, sheet {metadata.name!r}", rows, required):
                    sheets[metadata.name] = sheet
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again.") from None
    if not sheets:
        raise InputError(f"{path}: empty. Expected a header and at least one row.")
    matching_names = [
        name
        for name, sheet in sheets.items()
        if has_columns(sheet.header, required) and (required or sum(map(bool, sheet.header)) > 1)
    ]
    if len(matching_names) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, matching_names))} each have the required "
            "columns. Save the intended sheet as a separate file."
        )
    if matching_names:
        return sheets[matching_names[0]]
    return max(sheets.values(), key=lambda sheet: len(sheet.header))


def _check_workbook_size(content: io.BytesIO, path: Path) -> None:
    """Reject a workbook whose unpacked size or declared dimensions exceed the limits."""
    with zipfile.ZipFile(content) as archive:
        check_uncompressed_size(archive, MAX_BYTES, path)
        for name in archive.namelist():
            with archive.open(name) as member:
                match = _DIMENSION_PATTERN.search(member.read(4096))
            if match is None:
                continue
            width = sum((letter - 64) * 26**power for power, letter in enumerate(match[1][::-1]))
            if width * int(match[2]) > MAX_CELLS:
                raise InputError(
                    f"{path}: a sheet extends to {(match[1] + match[2]).decode()}, which exceeds "
                    f"the limit of {MAX_CELLS:,} cells. Delete the unused rows and columns."
                )
    content.seek(0)


def _read_workbook_rows(workbook: "CalamineWorkbook", name: str) -> Iterator[Row]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A vertically merged cell supplies its value to every row that it spans.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return (list(map(format_cell, row)) for row in rows)
