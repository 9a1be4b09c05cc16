"""Solved problems as trees, with laws at the leaves and a derived equation at each node."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from praxeme.core.errors import InputError, format_suggestion
from praxeme.core.files import read_toml, validate_model
from praxeme.core.formats import PROBLEM_SET
from praxeme.core.text import normalize_text
from praxeme.core.toml_tables import TomlTable, ensure_list
from praxeme.grammar.problems.equations import Equation, create_symbol, is_entailed
from praxeme.grammar.trees import Tree

DEFAULT_CORPUS_PATH = Path(__file__).with_name("solved.toml")
DEFAULT_PROBLEMS_PATH = Path(__file__).with_name("unseen.toml")


_Names = Annotated[tuple[str, ...], BeforeValidator(ensure_list)]


class Problem(TomlTable):
    """A quantity to find, the quantities allowed in the answer, and the applicable laws.

    Each entry of `given` is the name of a law in the corpus, or an equation.
    """

    name: str = ""
    find: str
    in_terms_of: _Names
    given: _Names = Field(min_length=1, max_length=30)


class _ProblemFile(TomlTable):
    format: Literal[1] = 1
    problem: list[Problem] = Field(min_length=1, max_length=1000)


class _StepEntry(TomlTable):
    premises: list[int | str] = Field(alias="from", min_length=1, max_length=12)
    get: str


class _SolvedEntry(TomlTable):
    name: str = ""
    steps: list[_StepEntry] = Field(min_length=1, max_length=50)


class _CorpusFile(TomlTable):
    format: Literal[1] = 1
    constants: _Names = ()
    laws: dict[str, str] = Field(max_length=1000)
    solved: list[_SolvedEntry] = Field([], max_length=1000)


@dataclass(frozen=True)
class DerivationCorpus:
    """Derivations in which every step has been verified.

    Attributes:
        laws: A preterminal for each law, by name. Its label is the equation and its word the name.
        trees: One derivation per solved problem. Every label is an equation.
        constants: The quantities that are constant under integration.
    """

    laws: Mapping[str, Tree]
    trees: tuple[Tree, ...] = ()
    constants: tuple[str, ...] = ()

    def resolve_premise(self, text: str) -> Tree:
        """Return the law whose name or equation is `text`, or a new premise for an equation."""
        if "=" not in text:
            if law := self.laws.get(text) or {
                normalize_text(n): t for n, t in self.laws.items()
            }.get(normalize_text(text)):
                return law
            raise InputError(f"Unknown law {text!r}. {format_suggestion(text, self.laws)}")
        label = str(Equation.parse(text))
        return next(
            (law for law in self.laws.values() if law.label == label), Tree(label, ("given",))
        )

    def is_valid_step(self, node: Tree) -> bool:
        """Return whether the equation of `node` follows from those of its children."""
        premises = [Equation.parse(c.label) for c in node.children if isinstance(c, Tree)]
        constants = [create_symbol(name) for name in self.constants]
        return node.is_tag or is_entailed(Equation.parse(node.label), premises, constants)


def load_corpus(path: Path | str = DEFAULT_CORPUS_PATH) -> DerivationCorpus:
    """Read solved problems, and check each of their steps."""
    file = validate_model(_CorpusFile, read_toml(Path(path), PROBLEM_SET), path)
    location, trees = "laws", []
    try:
        laws = {name: Tree(str(Equation.parse(text)), (name,)) for name, text in file.laws.items()}
        corpus = DerivationCorpus(laws, (), file.constants)
        for number, solved in enumerate(file.solved, 1):
            results: list[Tree] = []
            for step in solved.steps:
                location = f"solved {number} step {len(results) + 1}"
                results.append(_build_verified_step(step, results, corpus))
            trees.append(results[-1])
    except InputError as error:
        raise InputError(f"{path}, {location}: {error}") from None
    return DerivationCorpus(laws, tuple(trees), file.constants)


def load_problems(path: Path | str = DEFAULT_PROBLEMS_PATH) -> list[Problem]:
    """Read problems to solve."""
    return validate_model(_ProblemFile, read_toml(Path(path), PROBLEM_SET), path).problem


def _build_verified_step(
    step: _StepEntry, previous_steps: list[Tree], corpus: DerivationCorpus
) -> Tree:
    for premise in step.premises:
        if isinstance(premise, int) and not 1 <= premise <= len(previous_steps):
            raise InputError(
                f"{premise} is not the number of an earlier step. Number the steps from 1."
            )
    premises = (
        previous_steps[p - 1] if isinstance(p, int) else corpus.resolve_premise(p)
        for p in step.premises
    )
    node = Tree(str(Equation.parse(step.get)), tuple(premises))
    if not corpus.is_valid_step(node):
        raise InputError(f"{step.get!r} does not follow from its premises. Correct or split it.")
    return node
