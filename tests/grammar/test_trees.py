from xml.etree import ElementTree

import nltk
import pytest

from praxeme.core.errors import InputError
from praxeme.grammar import Derivation, Score, Tree, evaluate, fragments_of, read_trees
from praxeme.grammar.drawing import FRAGMENT_COLOURS, render_tree_svg

RAW_TREEBANK = """*x* A header (with a remark) *x*

( (S (NP-SBJ-1 (PRP$ Her) (NN dog))
     (VP (VBD tried)
         (S (NP-SBJ (-NONE- *-1))
            (VP=2 (TO to) (-LRB- -LRB-))))
     (. .)) )
((X (-NONE- *)))
((NP (NN fin)))
"""


@pytest.fixture
def read_treebank(tmp_path):
    def read_text(text, **options):
        (tmp_path / "t.mrg").write_text(text, encoding="utf-8")
        return [str(tree) for tree in read_trees(tmp_path / "t.mrg", **options)]

    return read_text


def test_reader_removes_traces_and_function_tags(read_treebank):
    assert read_treebank(RAW_TREEBANK) == [
        "(ROOT (S (NP (PRP$ Her) (NN dog)) (VP (VBD tried) (S (VP (TO to) (-LRB- -LRB-)))) (. .)))",
        "(ROOT (NP (NN fin)))",
    ]
    assert read_treebank(RAW_TREEBANK, drop=["VP", "."], functions=True)[0] == (
        "(ROOT (S (NP-SBJ-1 (PRP$ Her) (NN dog))))"
    )


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("(S (A a))\n(S (A a)\n(S (A a))\n", 2),
        ("(S (A a))\n\n(S (A a)))\n", 3),
        ("( (S (A a)\n  (B b))\n( (S (A a))))\n", 1),
        ("(ROOT (A a))\n(ROOT (A a)\n(ROOT (A a)))\n", 2),
        ("(S (A a))\nS (A a) (B b))\n", 2),
        ("(S\n  (A a))\n)\n", 3),
        ("(S (A a))\n(S (A a)\n(S (A a))\n(S (A a)))\n", 2),
    ],
)
def test_unbalanced_brackets_error_reports_line(read_treebank, text, line):
    with pytest.raises(InputError, match=f"t.mrg, line {line}: unbalanced"):
        read_treebank(text)


@pytest.mark.parametrize(("text", "message"), [("a b\n", "no trees"), ("(A " * 999, "250 deep")])
def test_empty_or_too_deep_file_is_rejected(read_treebank, text, message):
    with pytest.raises(InputError, match=message):
        read_treebank(text)


def test_reader_supports_id_column_and_untagged_traces(read_treebank):
    assert read_treebank(
        "7\t(S (NP-SBJ *con*) (P a) (PP b))\n(S\n(A a)\n(S (B b)))", drop="PP"
    ) == [
        "(S (P a))",
        "(S (A a) (S (B b)))",
    ]
    chunks = nltk.Tree("", [nltk.Tree("NP", [("it", "PRP")])])
    assert str(Tree.from_nltk(chunks)) == "(ROOT (NP (PRP it)))"


def test_original_masc_files_agree_with_nltk(data):
    for path in data("trees/masc/original-sample").iterdir():
        reference = nltk.Tree.fromstring(f"(FILE {path.read_text()})")
        # One trace in these files lacks its tag.
        tagged = [
            [(w, t) for w, t in tree.pos() if t not in ("-NONE-", "CODE") and w != "*PRO*-1"]
            for tree in reference
        ]
        actual = [list(zip(tree.words, tree.tags, strict=True)) for tree in read_trees(path)]
        assert actual == [pairs for pairs in tagged if pairs]


def test_trees_convert_to_and_from_nltk(bod_corpus):
    assert bod_corpus[0].to_nltk() == nltk.Tree.fromstring(str(bod_corpus[0]))
    assert Tree.from_nltk(bod_corpus[0].to_nltk()) == bod_corpus[0]


def test_fragment_count_matches_goodman_formula(bod_corpus):
    # PP has 2 × 2, the upper NP 2 × 5, VP 2 × 11 and S 2 × 23, plus five preterminals.
    assert len(list(fragments_of(bod_corpus[0]))) == 4 + 10 + 22 + 46 + 5
    assert len(list(fragments_of(bod_corpus[0], max_depth=1))) == 9


def test_substitution_rejects_mismatched_label():
    with pytest.raises(ValueError, match="does not match"):
        Tree.parse("(S (NP) (VP))").substitute(Tree.parse("(VP left)"))


def test_brackets_follow_evalb():
    gold = Tree.parse("(ROOT (S (NP (NP (N a))) (, ,) (VP (V b) (PRT (P c))) (X (. .))))")
    parse = Tree.parse("(TOP (S (NP (N a) (N ,)) (NP (V b) (ADVP (R c))) (. .)))")
    assert evaluate([gold], [parse]).counts == ((3, 5, 4),)
    assert evaluate([gold], [parse], labelled=False).counts == ((4, 5, 4),)
    assert evaluate([gold, gold], [gold, None]).f1 == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="differs from its gold tree"):
        evaluate([gold], [Tree.parse("(S (N a))")])


def test_bootstrap_interval_matches_binomial():
    score = Score(((1, 1, 1), (0, 1, 1)) * 200)
    assert score.interval() == pytest.approx((0.451, 0.549), abs=0.006)
    assert score.interval(baseline=score) == (0, 0)


def test_svg_escapes_text_and_colours_each_fragment():
    fragments = (Tree.parse("(S (NP) (V <b>&))"), Tree.parse("(NP she)"))
    texts = ElementTree.fromstring(render_tree_svg(Derivation(fragments, 0))).findall("{*}text")
    words = {(text.text, text.get("fill")) for text in texts if text.get("font-style")}
    assert words == {("<b>&", FRAGMENT_COLOURS[0]), ("she", FRAGMENT_COLOURS[1])}
