"""The list of runs, their reports and their parses, for the Runs view."""

from praxeme.agents.learner.tabletop import SentenceReading
from praxeme.classroom.clips import JsonObject
from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_bytes
from praxeme.experiments import naming
from praxeme.experiments.lessons.repository import RunRepository
from praxeme.experiments.loading import load_run
from praxeme.experiments.runs import REPORT_FILE
from praxeme.experiments.sentences.run import KIND as SENTENCES
from praxeme.experiments.verbs.run import KIND as VERBS
from praxeme.grammar.drawing import render_tree_svg
from praxeme.report.html import encode_data_uri

_GRAMMAR = "grammar"
_CAPABILITIES = {
    VERBS: ("senses", "executes_commands"),
    naming.KIND: ("senses",),
    _GRAMMAR: ("parses",),
    SENTENCES: ("senses", "executes_commands", "parses", "accepts_sentences"),
}
"""What the page can do with each kind of run, in addition to showing its report."""

_MAX_READING_COUNT = 3
_MAX_REPORT_BYTES = 256 * MEGABYTE


def serialize_run_list(repository: RunRepository) -> list[JsonObject]:
    """Return the name, kind and capabilities of each run, or the error that it raises."""
    entries = []
    for name, path in repository.list_paths().items():
        try:
            kind = load_run(path).kind if path.is_dir() else _GRAMMAR
            entry = {"name": name, "kind": kind, "reported": (path / REPORT_FILE).is_file()}
            entries.append(entry | dict.fromkeys(_CAPABILITIES.get(kind, ()), True))
        except InputError as error:
            entries.append({"name": name, "kind": "unreadable", "error": str(error)})
    return entries


def read_report(repository: RunRepository, name: str) -> bytes:
    """Return the HTML report of a run, writing it first if it does not exist."""
    run = repository.load_run(name)
    path = run.directory / REPORT_FILE
    return read_bytes(path if path.is_file() else run.write_report(), _MAX_REPORT_BYTES)


def serialize_parses(repository: RunRepository, name: str, text: str) -> list[JsonObject]:
    """Parse `text` with a grammar or a sentence run.

    If `text` is blank, a sentence run returns the parses of some of its training sentences.
    """
    if repository.find_path(name).is_dir():
        run = repository.load_sentence_run(name)
        if not text.strip():
            return list(map(serialize_reading, run.list_example_readings()))
        return list(map(serialize_reading, run.learner.parse_text(text)[:_MAX_READING_COUNT]))
    if not text.strip():
        raise InputError("There is nothing to parse. Type a sentence.")
    grammar = repository.load_grammar(name)
    tree = grammar.parse(text)
    return [
        {"tree": str(tree), "image_uri": _encode_svg(render_tree_svg(grammar.derive(tree) or tree))}
    ]


def serialize_reading(reading: SentenceReading) -> JsonObject:
    """Return the tree of `reading` as text and as an image."""
    tree = reading.tree
    assert tree is not None
    image_uri = _encode_svg(render_tree_svg(tree))
    return {"tree": str(tree), "image_uri": image_uri, "caption": str(reading.sentence)}


def _encode_svg(markup: str) -> str:
    return encode_data_uri(markup.encode(), "image/svg+xml")
