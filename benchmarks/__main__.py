"""Time every feature through each of its interfaces, and its peer library where there is one."""

import argparse
import compileall
import json
import os
import secrets
import sys
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

# This must precede any import of numpy or torch. Subprocesses inherit it.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Timings include the simulation, unless a case enables the episode cache itself.
os.environ["PRAXEME_CACHE"] = "off"

from benchmarks import tables
from benchmarks.harness import BenchmarkCase, BenchmarkContext, BenchmarkSkipped, measure_case

SECTIONS = {
    name: f"benchmarks.cases.{name}"
    for name in (
        *("arm", "verbs", "sweeps", "languages", "learner", "classroom"),
        *("quantifiers", "generics", "grammar", "sentences"),
    )
}
ROOT = Path(__file__).parents[1]
SPEED_PAGE = ROOT / "docs" / "speed.md"


def load_cases(section):
    """Map the full name of each case in `section` to the case."""
    return {
        f"{section}.{name.removeprefix('time_')}": member
        for name, member in vars(import_module(SECTIONS[section])).items()
        if isinstance(member, BenchmarkCase)
    }


def select_cases(names):
    """Group the cases that `names` select by section. No names select all cases."""
    selection = {}
    for name in names or SECTIONS:
        section = name.partition(".")[0]
        cases = load_cases(section) if section in SECTIONS else {}
        if not (matches := {key: case for key, case in cases.items() if name in (section, key)}):
            sys.exit(f"Unknown benchmark {name!r}. Choose from: {', '.join(cases or SECTIONS)}.")
        selection.setdefault(section, {}).update(matches)
    return selection


def measure_section(section, cases, context):
    """Time `cases`. The title and method come from the docstring of the section's module."""
    title, _, method = import_module(SECTIONS[section]).__doc__.partition("\n")
    result = {"name": section, "title": title.removesuffix("."), "method": method.strip()}
    result |= {"seed": context.seed, "cases": [], "skipped": [], "failed": []}
    for name, case in cases.items():
        print(name, file=sys.stderr, flush=True)
        try:
            row, skipped_peers = measure_case(case, context)
            result["cases"].append({"name": name, **row})
            result["skipped"] += [
                {"name": f"{name} against {peer}", "why": reason} for peer, reason in skipped_peers
            ]
        except BenchmarkSkipped as error:
            result["skipped"].append({"name": name, "why": str(error)})
        except Exception:
            traceback.print_exc()
            result["failed"].append(name)
    return result | {"load": os.getloadavg()[0]}


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add_argument = parser.add_argument
    add_argument("names", nargs="*", metavar="NAME", help="sections or cases; by default, all")
    add_argument("--list", action="store_true", help="list the cases without running them")
    add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="by default, a random one"
    )
    add_argument(
        "--data", type=Path, default=os.environ.get("PRAXEME_DATA"), help="the public data"
    )
    add_argument("--memo", metavar="PYTHON", help="an interpreter that has memo-lang")
    add_argument("--json", action="store_true", help="print one JSON object")
    add_argument("--write", action="store_true", help="replace these sections in docs/speed.md")
    arguments = parser.parse_args()
    if arguments.write and any("." in name for name in arguments.names):
        parser.error("--write replaces whole sections, so NAME cannot be a single case")
    return arguments


def main():
    arguments = parse_arguments()
    # Peer libraries print banners to standard output, so it is redirected to standard error.
    output = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)
    selection = select_cases(arguments.names)
    if arguments.list:
        for name, case in (item for cases in selection.values() for item in cases.items()):
            print(f"{name:40}{case.interface:14}{case.task}", file=output)
        return 0
    # pip compiles bytecode on installation; without it, every command would pay for compiling.
    compileall.compile_dir(ROOT / "praxeme", quiet=1)
    sections = []
    with TemporaryDirectory() as directory:
        context = BenchmarkContext(arguments.seed, Path(directory), arguments.data, arguments.memo)
        for name, cases in selection.items():
            sections.append(section := measure_section(name, cases, context))
            if not arguments.json:
                print(tables.format_section(section), file=output)
            if arguments.write and not section["failed"]:
                tables.write_section(SPEED_PAGE, section)
    if arguments.json:
        print(json.dumps({"seed": arguments.seed, "sections": sections}), file=output)
    return int(any(section["failed"] for section in sections))


if __name__ == "__main__":
    sys.exit(main())
