"""Parser for trees in round brackets, and for the text that treebanks put between them.

Between trees, only comments, SGML tags, sentence identifiers and plain text that cannot be a
tree are skipped. Anything else raises an `InputError` that names the line.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from praxeme.core.errors import InputError

Node = TypeVar("Node")

ROOT = "ROOT"
MAX_NESTING_DEPTH = 250
MAX_WORD_COUNT = 1000
"""Per tree. Training time and memory grow quadratically with it."""

# A no-break space between digits is part of a number, as in 10 000 or 8 1/2.
_TOKEN = re.compile(r"[()]|(?:[^\s()]|(?<=\d)[\xa0\u202f](?=\d))+")
_COMMENT = re.compile(r"#(?!\d+\s*\(|BOS |FORMAT )|%|;|//|\*(?!\s*\()")
_BLOCK_COMMENTS = {"/*": "*/", "/~*": "*~/", "<!--": "-->"}
_SGML_TAGS = re.compile(r"(\s*</?[A-Za-z!][^<>]*>)*\s*")
_SENTENCE_ID = re.compile(r"([^\s()]+\t|(?=[^\s()]*\d)[^\s()]+ )\s*(?=\()")
_PLAIN_TEXT = re.compile(r"[^()]*")
_TITLE = re.compile(r"[^()]+\([^()]*\)[^()]*")
_OTHER_FORMATS = {
    "XML": re.compile(r"<\?xml|<(corpus|alpino_ds|treebank|graph|node)[\s>]"),
    "NEGRA export format": re.compile(r"#(BOS|FORMAT) "),
    "CoNLL columns": re.compile(r"([^\t]*\t){3}[^\t]|(\S+\s+){3,40}\([A-Z(]+\*"),
    "JSON": re.compile(r"""[\[{]+\s*["']"""),
    "a tree in square or curly brackets": re.compile(r"(\S+\s+)?[\[{][^\]}]*[\[{]|[\[{]\S*$"),
}


def parse_brackets(
    lines: Iterable[tuple[int, str]],
    source: str,
    create_node: Callable[[str, tuple[Node | str, ...]], Node],
) -> Iterator[tuple[int, Node]]:
    """Yield each tree with the number of its first line.

    Args:
        lines: Pairs of a line number and the line's text.
        source: The name of the input, for error messages.
        create_node: Builds a node from its label and children.
    """
    parser = _BracketParser(source, create_node)
    for line_number, line in lines:
        yield from parser.parse_line(line_number, line)
    parser.check_complete()


class _BracketParser(Generic[Node]):
    """A stack of the brackets that are open, each with its label and its children so far."""

    def __init__(
        self, source: str, create_node: Callable[[str, tuple[Node | str, ...]], Node]
    ) -> None:
        self._source, self._create_node = source, create_node
        self._labels: list[str | None] = []
        self._children: list[list[Node | str]] = []
        self._start_line = self._word_count = 0
        self._is_indented, self._follows_closing_bracket, self._has_wrapper = True, False, False
        self._open_comment: tuple[int, str] | None = None

    def parse_line(self, line_number: int, line: str) -> Iterator[tuple[int, Node]]:
        """Consume one line, and yield the trees that it completes."""
        if not self._labels:
            line = self._strip_non_tree_text(line_number, line.strip())
        elif line.startswith("("):
            # In an indented tree, the root's label at the margin starts the next tree.
            repeats_root = _TOKEN.findall(line)[1:2] == self._labels[:1]
            if self._is_indented and self._follows_closing_bracket and repeats_root:
                raise self._create_unclosed_error()
            self._is_indented = False
        if line.strip():
            self._follows_closing_bracket = line.rstrip().endswith(")")
        for match in _TOKEN.finditer(line):
            if (token := match[0]) == "(":
                self._open_bracket(line_number)
            elif not self._labels:
                self._check_trailing_text(line_number, line[match.start() :])
                return
            elif token != ")":
                self._add_token(token)
            else:
                children = tuple(self._children.pop())
                node = self._create_node(self._labels.pop() or ROOT, children)
                if self._children:
                    self._children[-1].append(node)
                else:
                    yield self._start_line, node

    def check_complete(self) -> None:
        """Raise if the input ended inside a tree or a block comment."""
        if self._labels:
            raise self._create_unclosed_error()
        if self._open_comment:
            line_number, terminator = self._open_comment
            raise self._create_error(line_number, f"unterminated comment. Add {terminator!r}.")

    def _strip_non_tree_text(self, line_number: int, line: str) -> str:
        """Return the part of a line between trees from which a tree starts, or ''."""
        for opener, terminator in _BLOCK_COMMENTS.items():
            if not self._open_comment and line.startswith(opener):
                self._open_comment = line_number, terminator
        if self._open_comment:
            _, terminator, line = line.partition(self._open_comment[1])
            self._open_comment = None if terminator else self._open_comment
            line = line.lstrip()
        if line.startswith("("):
            return line
        if _COMMENT.match(line):
            return ""
        self._check_format(line_number, line)
        for prefix in (_SGML_TAGS, _SENTENCE_ID):
            line = line[match.end() :] if (match := prefix.match(line)) else line
        is_title = not self._start_line and _TITLE.fullmatch(line)
        return "" if is_title or _PLAIN_TEXT.fullmatch(line) else line

    def _check_format(self, line_number: int, line: str) -> None:
        for format_name, pattern in _OTHER_FORMATS.items():
            if pattern.match(line):
                raise self._create_error(
                    line_number,
                    f"found {format_name}. Convert it to Penn Treebank brackets, such as "
                    "(S (NP she) (VP left)).",
                )

    def _check_trailing_text(self, line_number: int, text: str) -> None:
        """Allow only SGML tags or a comment after a tree on the same line."""
        is_comment = _COMMENT.match(text) and _PLAIN_TEXT.fullmatch(text)
        if is_comment or _SGML_TAGS.fullmatch(text):
            return
        after = f" after the tree that starts on line {self._start_line}"
        raise self._create_error(
            line_number,
            f"unbalanced brackets or stray text: {text[:40]!r} is outside any tree"
            f"{after if self._start_line else ''}. Balance the brackets, or move the text to a "
            "line that starts with '#'.",
        )

    def _open_bracket(self, line_number: int) -> None:
        if not self._labels:
            self._start_line, self._word_count = line_number, 0
            self._is_indented, self._has_wrapper = True, False
        elif self._labels[-1] is None:
            # Only a root may lack a label, so this bracket starts the next tree.
            if len(self._labels) > 1:
                raise self._create_unclosed_error(", or has an inner bracket without a label")
            self._labels[-1], self._has_wrapper = ROOT, True
        if len(self._labels) == MAX_NESTING_DEPTH:
            message = f"brackets nest more than {MAX_NESTING_DEPTH} deep. Close or split the tree."
            raise self._create_error(self._start_line, message)
        self._labels.append(None)
        self._children.append([])

    def _add_token(self, token: str) -> None:
        if self._labels[-1] is None:
            self._labels[-1] = token
            return
        if self._has_wrapper and len(self._labels) == 1:
            message = f"the word {token[:40]!r} is in a bracket without a label. Label each one."
            raise self._create_error(self._start_line, message)
        self._children[-1].append(token)
        self._word_count += 1
        if self._word_count > MAX_WORD_COUNT:
            message = f"more than {MAX_WORD_COUNT:,} words in one tree. Close or split the tree."
            raise self._create_error(self._start_line, message)

    def _create_unclosed_error(self, alternative: str = "") -> InputError:
        return self._create_error(
            self._start_line,
            f"unbalanced brackets: the tree that starts here lacks a ')'{alternative}.",
        )

    def _create_error(self, line_number: int, message: str) -> InputError:
        return InputError(f"{self._source}, line {line_number}: {message}")
