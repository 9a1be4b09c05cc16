"""The `grammar solve` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.tree import Tree as Outline

from praxeme.cli.common import ForceOption, JsonOption, print_result
from praxeme.cli.grammar.common import DrawingPathOption
from praxeme.core.errors import InputError
from praxeme.core.text import escape_control_characters

if TYPE_CHECKING:
    from praxeme.grammar import Tree
    from praxeme.grammar.problems import Solution


def solve_problems(
    problems: Annotated[
        Path | None, typer.Argument(help="A TOML file of problems. By default, eight examples.")
    ] = None,
    corpus: Annotated[Path | None, typer.Option(help="A TOML file of solved problems.")] = None,
    drawing_path: DrawingPathOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Derive new results in physics from fragments of solved problems."""
    from praxeme.grammar import problems as physics
    from praxeme.report.grammar import check_drawing_path, write_drawings

    problem_list = physics.load_problems(problems) if problems else physics.load_problems()
    if drawing_path:
        check_drawing_path(drawing_path, len(problem_list), force)
    solved_corpus = physics.load_corpus(corpus) if corpus else physics.load_corpus()
    entries: list[dict[str, Any]] = []
    outlines, drawings, errors = [], [], []
    solutions = physics.solve_problems(problem_list, solved_corpus)
    for number, (problem, solution) in enumerate(zip(problem_list, solutions, strict=True), 1):
        name = problem.name or f"Problem {number}"
        if isinstance(solution, InputError):
            errors.append(f"{problems or 'The examples'}, problem {number}: {solution}")
            entries.append({"name": name, "result": None, "error": str(solution)})
            continue
        entries.append(
            {"name": name} | (_serialize_solution(solution) if solution else {"result": None})
        )
        outlines.append(_build_outline(escape_control_characters(name), solution))
        drawings += [(name, solution.derivation)] if solution else []
    if drawing_path and drawings:
        write_drawings(drawing_path, "Derivations", drawings, force)
    print_result(as_json, {"solutions": entries}, *outlines)
    if errors:
        raise InputError("\n  ".join(errors))


def _serialize_solution(solution: "Solution") -> dict[str, Any]:
    return {
        "result": solution.result,
        "fragments": len(solution.derivation),
        "remembered": len(solution.reused_fragments),
        "tree": _serialize_tree(solution.tree),
    }


def _serialize_tree(tree: "Tree") -> dict[str, Any]:
    return tree.fold(
        lambda node, children: (
            {"equation": node.label} | ({"law": children[0]} if node.is_tag else {"from": children})
        )
    )


def _build_outline(name: str, solution: "Solution | None") -> Outline:
    if not solution:
        return Outline(f"{name}: no derivation from these laws, for positive quantities.")
    reused_labels = {
        node.label
        for fragment in solution.reused_fragments
        for node in fragment.iter_nodes()
        if node.children
    }

    def build_branch(node: "Tree", children: list[Any]) -> Outline:
        note = (
            children[0]
            if node.is_tag
            else "remembered"
            if node.label in reused_labels
            else "new step"
        )
        outline = Outline(f"{node.label}   [{note}]", style="none")
        outline.children = [] if node.is_tag else children
        return outline

    root = Outline(f"{name} (fragments: {len(solution.derivation)})")
    root.children = [solution.tree.fold(build_branch)]
    return root
