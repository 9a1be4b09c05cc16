"""Notes that tell the user how their input was interpreted."""

import sys

from praxeme.core.text import escape_control_characters


def print_note(message: str) -> None:
    """Print `message` to standard error, so that it never mixes with a command's result."""
    print(f"Note: {escape_control_characters(message)}", file=sys.stderr)
