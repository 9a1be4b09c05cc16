"""The exception for invalid input, and hints for its messages."""

from collections.abc import Iterable
from difflib import get_close_matches

from praxeme.core.text import escape_control_characters

_MAX_LINE_LENGTH = 2000
_EXCERPT_LENGTH = 700
_MAX_LISTED_OPTIONS = 30


class InputError(ValueError):
    """Invalid input. The message names the file or parameter, the problem and how to fix it."""

    def __init__(self, message: str) -> None:
        super().__init__("\n".join(map(_sanitize_line, message.split("\n"))))


def _sanitize_line(line: str) -> str:
    """Truncate and escape `line`, which may quote long input or terminal control characters."""
    if len(line) > _MAX_LINE_LENGTH:
        line = f"{line[:_EXCERPT_LENGTH]} … {line[-_EXCERPT_LENGTH:]}"
    return escape_control_characters(line)


def format_suggestion(name: str, valid_names: Iterable[str]) -> str:
    """Suggest the closest of `valid_names` to a misspelt `name`, or list them if none is close.

    >>> format_suggestion("froce", ["force", "size"])
    "Did you mean 'force'?"
    >>> format_suggestion("colour", ["force", "size"])
    'Choose from: force, size.'
    """
    options = list(valid_names)
    if matches := get_close_matches(name, options, n=1):
        return f"Did you mean {matches[0]!r}?"
    end = ", ..." if len(options) > _MAX_LISTED_OPTIONS else "."
    return f"Choose from: {', '.join(options[:_MAX_LISTED_OPTIONS])}{end}"
