"""Every Python example of the released manual runs unchanged."""

import re
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent
EXAMPLE_PATTERN = re.compile(r"^## (\S+)\n\n```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLES = dict(EXAMPLE_PATTERN.findall((STORED / "examples-1.md.txt").read_text("utf-8")))
ITEMS = [("mosquitos", "carry malaria", 10), *(("birds", f"p{n}", 20 * n) for n in range(1, 5))]


@pytest.fixture
def input_files(tmp_path):
    """Write the files that the examples read."""
    tables = {
        "answers.csv": ["L,a,b,term"]
        + [f"{lightness},1,{lightness % 3},w{lightness > 50}" for lightness in range(10, 90, 4)],
        "priors.csv": ["kind,property,percent"]
        + [f"{kind},{name},{p + i}" for kind, name, p in ITEMS for i in (-5, 0, 3, 9)],
        "judgements.csv": ["kind,property,percent,agree"]
        + [f"{kind},{name},{p},{answer}" for kind, name, p in ITEMS for answer in (0, 1, 1)],
    }
    for name, lines in tables.items():
        (tmp_path / name).write_text("\n".join(lines))
    shutil.copytree(STORED / "quantifiers-1", tmp_path / "run")
    (tmp_path / "scenes" / "images").mkdir(parents=True)
    shutil.copy(STORED / "scene.png", tmp_path / "scenes" / "images" / "000003.png")


@pytest.mark.usefixtures("input_files")
@pytest.mark.parametrize("page", EXAMPLES)
def test_released_example_runs(page, run_python_blocks):
    assert run_python_blocks([EXAMPLES[page]]) == ""
