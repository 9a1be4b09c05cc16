"""A public class name identifies one class in the package."""

import ast
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "praxeme"


def test_only_released_class_names_are_defined_twice():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    names = (node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    counts = Counter(name for name in names if not name.startswith("_"))
    # `lexicon.Settings` and `grammar.Settings` are both released.
    assert {name: count for name, count in counts.items() if count > 1} == {"Settings": 2}
