"""File input with size limits and clear errors, and atomic file output."""

from praxeme.core.files.atomic import (
    LOCK_FILE,
    STAGING_PREFIX,
    check_output_path,
    create_staging_directory,
    lock_directory,
    write_atomically,
    write_bytes,
    write_json,
    write_text,
)
from praxeme.core.files.reading import (
    MAX_LINE_LENGTH,
    MEGABYTE,
    check_line_lengths,
    check_uncompressed_size,
    read_bytes,
    read_lines,
    read_text,
)
from praxeme.core.files.structured import read_json, read_toml, validate_model

__all__ = [
    "LOCK_FILE",
    "MAX_LINE_LENGTH",
    "MEGABYTE",
    "STAGING_PREFIX",
    "check_line_lengths",
    "check_output_path",
    "check_uncompressed_size",
    "create_staging_directory",
    "lock_directory",
    "read_bytes",
    "read_json",
    "read_lines",
    "read_text",
    "read_toml",
    "validate_model",
    "write_atomically",
    "write_bytes",
    "write_json",
    "write_text",
]
