"""Print the accuracy of every quantifier model on every split, as a Markdown table.

    python benchmarks/quantifiers_table.py DIRECTORY [--miniature]

Finished results are cached in DIRECTORY, so the same command resumes after an interruption.
DIRECTORY/run is the finished run, for `praxeme report`.
"""

import argparse
from pathlib import Path

from praxeme.experiments.quantifiers.comparison import (
    DEFAULT_SEED_COUNTS,
    ModelComparisonStudy,
    build_comparison_table,
)
from praxeme.experiments.quantifiers.scenario import QuantifiersScenario
from praxeme.experiments.quantifiers.study import RESULTS
from praxeme.experiments.runner import execute_scenario

MINIATURE_SETTINGS = {
    "scenes": 24,
    "steps": 2,
    "points": 10,
    "tests": 10,
    "seeds": dict.fromkeys(DEFAULT_SEED_COUNTS, 1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--miniature", action="store_true", help="run a smoke test only")
    arguments = parser.parse_args()
    settings = MINIATURE_SETTINGS if arguments.miniature else {}
    scenario = QuantifiersScenario(compare=ModelComparisonStudy(cache=Path("cache"), **settings))
    directory = arguments.directory
    loaded_run = execute_scenario(
        scenario, directory / "run", overwrite=True, base_directory=directory
    )
    header, *rows = build_comparison_table(loaded_run.run.read_results(RESULTS))
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
