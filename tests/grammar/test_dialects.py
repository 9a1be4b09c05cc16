"""Each treebank dialect is either read correctly or rejected with its cause."""

import pytest

from praxeme.core.errors import InputError
from praxeme.grammar import read_trees

FIRST, SECOND = "(S (N a) (V b))", "(S (N c) (V d))"


@pytest.fixture
def read_treebank(tmp_path):
    def read_text(text):
        (tmp_path / "t.mrg").write_text(text, encoding="utf-8")
        return [str(tree) for tree in read_trees(tmp_path / "t.mrg")]

    return read_text


def test_bracketed_words_become_leaves(read_treebank):
    text = "(S (NP (NN (ibu))) (VP (VB (pergi))) (Z (.)))\n"
    text += "(S (NP-SBJ (*)) (VP (VB (beli)) (SBAR (0) (NP (NN (es teh))))) (Z (.)))"
    assert read_treebank(text) == [
        "(S (NP (NN ibu)) (VP (VB pergi)) (Z .))",
        "(S (VP (VB beli) (SBAR (NP (NN es_teh)))) (Z .))",
    ]


def test_historical_corpus_metadata_and_empty_categories_are_removed(read_treebank):
    text = """/*
(IP-MAT (N commented out))
*/
( (CODE <P_12>) (ID TEXT,12.1))
( (IP-MAT (NP-SBJ *con*) (VBD seide) (CODE {COM:sic})
          (CP-THT (C 0) (IP-SUB (NP-SBJ *) (NUM 0) (VBD cam))))
  (ID TEXT,12.2))"""
    assert read_treebank(text) == ["(ROOT (IP (VBD seide) (CP (IP (NUM 0) (VBD cam)))))"]


def test_words_that_resemble_metadata_are_kept(read_treebank):
    tree = "(ROOT (S (ID idiom) (SYM *) (NN 0) (RB *really*)))"
    assert read_treebank(tree) == [tree]


@pytest.mark.parametrize(
    "template",
    [
        "<DOC>\n<DOCID>7</DOCID>\n<S ID=1>\n{}\n</S>\n<S ID=2>\n{}\n</S>\n</DOC>",
        "<s id=1>{}</s>\n<s id=2> {} </s>",
        "1. {}\n2. {}",
        "#1 {}\n#2\t{}",
        "id\ttree\nfirst\t{}\nsecond\t{}",
        "Sample (version 2)\n\na b\n{}\nc d\n{}\nEnd",
        "# (S (N old))\n{} # checked\n%% note\n; note\n<!--\n(S (N old))\n-->\n{}",
        "{}{}",
    ],
)
def test_text_between_trees_hides_no_tree(read_treebank, template):
    assert read_treebank(template.format(FIRST, SECOND)) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (f"{FIRST}\n(S (NP (N a)) (VP (V)))", r"line 2: \(V\) has no word"),
        (f"{FIRST}\n(S (N (a)) (V b))", r"line 2: \(a\) has no word"),
        ("(S (PU () (N a) (PU )))", "-LRB-"),
        (f"{FIRST} (p=0.25)", "has no word"),
        ("( ( the dog ) barks )", "without a label"),
        ("(S (VP (V 0=is) (J 2=rich)) (N 1=John))", "discbracket"),
        ("(S (VP (V 0) (J 2)) (N 1))", "discbracket"),
        ("(S (VP (V 0) (J 2)) (N 1))\tis John rich", "outside any tree"),
        ("(S (NP the/DT dog/NN) left/VBD)", "word/TAG"),
        ('(S (NP "the dog") (V "left"))', "quoted"),
        ("(<T S 0 2> (<L N NN NN a N>) (<L V VB VB b V>) )", "CCGbank"),
        ("(S (NN##lem=a|case=nom## a) (V b))", "morphological"),
        (f"{FIRST}\n[S [N c] [V d]]", "line 2: found a tree in square"),
        ("1\tshe\tshe\tPRON\t_\t_\t2\tnsubj\t_\t_", "CoNLL"),
        ("doc 0 0 She PRP (TOP(S(NP*) -", "CoNLL"),
        ("#BOS 1\nshe\tPPER\t--\tSB\t500\n#EOS 1", "export"),
        ('<?xml version="1.0"?>\n<s>(see above)</s>', "XML"),
        (f'{{"tree": "{FIRST}"}}', "JSON"),
        (f"{FIRST}\nS (N c)", "line 2: .* outside any tree"),
        (f"{FIRST}\n*{SECOND}", "line 2: .* outside any tree"),
        (f"{FIRST}\n/*\n{SECOND}", "line 2: unterminated comment"),
    ],
)
def test_unsupported_dialect_is_rejected_with_its_cause(read_treebank, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_treebank(text)


@pytest.mark.parametrize("comment", ["\n# check this\n", " ;; check\n", " /* check */ "])
def test_comment_inside_a_tree_is_rejected(read_treebank, comment):
    with pytest.raises(InputError, match="comment inside the tree"):
        read_treebank(f"(S (N a){comment}(V b))")


def test_no_break_space_separates_tokens_except_within_a_number(tmp_path):
    (tmp_path / "t.mrg").write_text("(S\xa0(CD 10\xa0000) (N\xa0ans))", encoding="utf-8")
    assert list(read_trees(tmp_path / "t.mrg")[0].words) == ["10\xa0000", "ans"]
