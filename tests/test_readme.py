"""The README's examples run as they are written, in order, in an empty directory."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
CODE_BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These commands create the environment that the tests already run in.
SETUP_COMMAND = re.compile(r"^(make|pip|git) .*\n", re.MULTILINE)


def test_readme_examples_run(tmp_path):
    for directory in ("scenarios", "examples"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    readme = SETUP_COMMAND.sub("", (ROOT / "README.md").read_text(encoding="utf-8"))
    examples = [(kind, code) for kind, code in CODE_BLOCK.findall(readme) if code.strip()]
    assert any("praxeme learn" in code for _, code in examples)
    for kind, code in examples:
        runner = ["bash", "-euo", "pipefail"] if kind == "sh" else [sys.executable]
        result = subprocess.run(
            [*runner, "-c", code],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, f"{code}\n{result.stderr}"
