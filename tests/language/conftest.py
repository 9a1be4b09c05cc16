import pytest

from praxeme.language.loader import load_language


@pytest.fixture
def load_text(tmp_path):
    """Return a function that writes a language file and loads it."""

    def write_and_load(text, name="xx.toml", encoding="utf-8", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_language(tmp_path / name, **options)

    return write_and_load
