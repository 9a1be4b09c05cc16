"""Print pip constraints that pin each runtime dependency and extra to its declared lower bound."""

import re
import sys
import tomllib
from pathlib import Path

# PyPI has no wheel of PyBullet's lower bound. `make test-conda` tests conda-forge's build of it.
SKIPPED_PREFIXES = ("praxeme[", "pybullet")

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = {name: items for name, items in project["optional-dependencies"].items() if name != "dev"}
for requirement in (*project["dependencies"], *(r for items in extras.values() for r in items)):
    if requirement.startswith(SKIPPED_PREFIXES):
        continue
    if not (match := re.match(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", requirement)):
        sys.exit(f"pyproject.toml: {requirement!r} has no lower bound. Add one with >=.")
    print(f"{match[1]}=={match[2]}")
