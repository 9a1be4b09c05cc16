"""Reading bytes and text within size limits."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from praxeme.core.errors import InputError

MEGABYTE = 2**20
MAX_LINE_LENGTH = 1_000_000


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    try:
        with path.open("rb") as file:
            # A pipe reports no size, so the length of the content is checked too.
            if path.stat().st_size <= limit and len(content := file.read(limit + 1)) <= limit:
                return content
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB. Split it.")


def read_text(path: Path, limit: int) -> str:
    """Read a file of at most `limit` bytes as UTF-8, or as UTF-16 if it has a byte order mark."""
    try:
        text: str = webencodings.decode(read_bytes(path, limit), "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line_number = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line_number}: not UTF-8 text. Save the file as UTF-8."
        ) from None
    return text


def read_lines(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """Read a text file of at most `limit` bytes as pairs of a 1-based line number and a line."""
    lines = read_text(path, limit).splitlines()
    check_line_lengths(lines, path)
    return enumerate(lines, 1)


def check_line_lengths(lines: Iterable[str], path: Path) -> None:
    """Raise `InputError` if any of `lines` is longer than `MAX_LINE_LENGTH` characters."""
    for line_number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(
                f"{path}, line {line_number}: exceeds the limit of {MAX_LINE_LENGTH:,} "
                "characters. Split it."
            )


def check_uncompressed_size(archive: zipfile.ZipFile, limit: int, source: object) -> None:
    """Raise `InputError` if the members of `archive` decompress to more than `limit` bytes."""
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise InputError(
            f"{source}: the uncompressed size exceeds the limit of {limit // MEGABYTE} MB."
        )
