"""Saving and loading lexicon files: versioned JSON, indented for reading."""

import json
from pathlib import Path
from typing import Any, TypeVar

from praxeme.core import formats
from praxeme.core.files import read_json, validate_model, write_text
from praxeme.lexicon.lexicon import Lexicon
from praxeme.lexicon.senses import FrozenModel
from praxeme.lexicon.settings import Settings

LEXICON_FILE = "lexicon.json"
"""The name of the lexicon file in a run directory."""

_MAX_LINE_LENGTH = 200


class LexiconFile(FrozenModel):
    """The fields of every lexicon file: the settings, and the lexicon of each slot."""

    format: int = formats.LEXICON.version
    settings: Settings
    slots: dict[str, Lexicon]


LexiconFileT = TypeVar("LexiconFileT", bound=LexiconFile)


def save_lexicon_file(path: Path | str, content: LexiconFile) -> None:
    """Write `content` to `path` atomically."""
    write_text(Path(path), _format_json(content.model_dump(mode="json", exclude_none=True)) + "\n")


def load_lexicon_file(path: Path | str, model: type[LexiconFileT]) -> LexiconFileT:
    """Read the file at `path` and validate it as `model`."""
    return validate_model(model, read_json(Path(path), formats.LEXICON), path)


def _format_json(value: Any, indent: str = "") -> str:
    """Format `value` as JSON, breaking only the containers that exceed one line."""
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(line) <= _MAX_LINE_LENGTH or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, dict):
        parts = [f"{_format_json(key)}: {_format_json(item, inner)}" for key, item in value.items()]
    else:
        parts = [_format_json(item, inner) for item in value]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{line[-1]}"
