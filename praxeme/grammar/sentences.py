"""Tokenisation of raw sentences, and the reader for files with one sentence per line."""

import re
from collections.abc import Container, Sequence
from pathlib import Path

from praxeme.core.errors import InputError
from praxeme.core.files import MEGABYTE, read_lines
from praxeme.grammar.trees import escape_word

_TREE_START = re.compile(r"\( ?\(?[^\s()]+ \([^\s()]+ ")
_DETACHED_FINAL_PUNCTUATION = re.compile(r"""\s[.?!。？！।]+(\s+[^\w\s]+|\s+-R.B-)*\s*$""")
_ATTACHED_PUNCTUATION = re.compile(
    r"""^["“‘«¿¡(\[]+\w | ^[$]\d | \d%$ | \w[,;!?]\D | \w(\.\.\.|--|—)\w
      | \w[^\w\s]*["”»,;:.!?)\]。，、？！।]$
      | \w(n['’]t|['’](s|m|d|ll|re|ve))$ | s['’]$""",
    re.VERBOSE | re.IGNORECASE,
)
_NON_ENGLISH_PUNCTUATION = re.compile("[¿¡。，、？！।—]")
_ASCII_QUOTES = str.maketrans("“”‘’", "\"\"''")


def tokenize_sentence(text: str, vocabulary: Container[str] = ()) -> list[str]:
    """Split a sentence into tokens by Penn Treebank conventions, with NLTK's tokenizer.

    Pre-tokenised text is only split at whitespace. A sentence counts as pre-tokenised if its
    final punctuation is already detached.

    Args:
        text: One sentence.
        vocabulary: Words that are never split, normally those of the grammar's treebank.

    >>> tokenize_sentence("The dog didn't chase the cat.")
    ['The', 'dog', 'did', "n't", 'chase', 'the', 'cat', '.']
    >>> tokenize_sentence("It's made in the U.S. .")
    ["It's", 'made', 'in', 'the', 'U.S.', '.']
    """
    chunks = text.split()
    if _DETACHED_FINAL_PUNCTUATION.search(" ".join(chunks[-8:])):
        return chunks
    tokens = []
    for position, chunk in enumerate(chunks, 1):
        if escape_word(chunk) in vocabulary or not _ATTACHED_PUNCTUATION.search(chunk):
            tokens.append(chunk)
        else:
            tokens += _split_chunk(chunk, position == len(chunks), vocabulary)
    return tokens


def _split_chunk(chunk: str, is_final: bool, vocabulary: Container[str]) -> list[str]:
    """Tokenise a string that contains no whitespace."""
    # NLTK takes seconds to import, so it is imported only if a chunk needs splitting.
    from nltk.tokenize import NLTKWordTokenizer

    text = _NON_ENGLISH_PUNCTUATION.sub(r" \g<0> ", chunk.translate(_ASCII_QUOTES))
    # NLTK detaches a period only at the end of its input; elsewhere it marks an abbreviation.
    tokens: list[str] = NLTKWordTokenizer().tokenize(text if is_final else f"{text} x")
    tokens = tokens if is_final else tokens[:-1]
    return [_select_spelling(token, vocabulary) for token in tokens]


def _select_spelling(token: str, vocabulary: Container[str]) -> str:
    """Return the spelling of a quotation mark or clitic that `vocabulary` uses."""
    # Literal marks come first: a treebank that has them, such as MASC, rarely uses `` and ''.
    spellings = {"``": '"“', "''": '"”'}.get(token, [token, token.replace("'", "’")])
    return next((spelling for spelling in spellings if spelling in vocabulary), token)


def read_sentences(path: Path | str, vocabulary: Container[str] = ()) -> dict[int, Sequence[str]]:
    """Read the tokens of each non-empty line, keyed by line number. See `tokenize_sentence`."""
    lines = {
        number: line for number, line in read_lines(Path(path), 256 * MEGABYTE) if line.strip()
    }
    if not lines:
        raise InputError(f"{path}: no sentences. Expected one sentence per line.")
    if _TREE_START.match(" ".join(next(iter(lines.values())).split())):
        raise InputError(
            f"{path} holds trees, not sentences. Use `evaluate` or `induce --strings`."
        )
    return {number: tokenize_sentence(line, vocabulary) for number, line in lines.items()}
