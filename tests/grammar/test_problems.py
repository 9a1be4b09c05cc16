from dataclasses import replace

import pytest
import sympy

from praxeme.core.errors import InputError
from praxeme.grammar.problems import Problem, load_corpus, load_problems, solve
from praxeme.grammar.problems.equations import Equation, find_contradiction, is_entailed

EXPECTED_RESULTS = [
    "v = sqrt(G*M/r)",
    "P = 2*pi*sqrt(r^3/(G*M))",
    "P = 2*pi*m/(q*B)",
    "v = x*sqrt(k/m)",
    "v = sqrt(2*G*M/r)",
    "Q_actual = Cd*A*sqrt(2*g*h)",
    "Q = 2/5*c*sqrt(2*g)*h^(5/2)",
    "K = G*M*m/(2*r)",
]


@pytest.fixture(scope="module")
def corpus():
    return load_corpus()


@pytest.mark.parametrize(
    ("problem", "expected"), list(zip(load_problems(), EXPECTED_RESULTS, strict=True))
)
def test_unseen_results_match_the_textbook(corpus, problem, expected):
    solution = solve(problem, corpus)
    actual, reference = Equation.parse(solution.result), Equation.parse(expected)
    assert actual.left == reference.left
    assert sympy.simplify(actual.right / reference.right) == 1
    assert solution.reused_fragments
    assert solution.result not in {
        node.label for tree in corpus.trees for node in tree.iter_nodes()
    }


def test_corpus_shortens_orbit_derivation(corpus):
    orbit, laws_only = load_problems()[0], replace(corpus, trees=())
    assert [
        len(solve(orbit, candidate_corpus).derivation) for candidate_corpus in (corpus, laws_only)
    ] == [4, 6]


def test_orbit_derivation_reuses_centripetal_fragment(corpus):
    [fragment] = solve(load_problems()[0], corpus).reused_fragments
    assert (fragment.label, fragment.words) == ("F = m*v^2/r", ("newton", "centripetal"))
    assert fragment in corpus.trees[0].iter_nodes()


def test_result_is_not_reused_without_its_laws(corpus):
    problem = Problem(find="v", in_terms_of=["g", "h"], given=["bernoulli", "open_air", "head"])
    assert solve(problem, corpus) is None


def test_variable_is_not_treated_as_integration_constant(corpus):
    problem = Problem(find="Q", in_terms_of=["v", "A"], given=["strip_flow"])
    assert solve(problem, corpus) is None


@pytest.mark.parametrize(
    ("conclusion", "premises", "is_valid"),
    [
        ("y = 4*z^2", ["y = x^2", "x = 2*z"], True),
        ("y = 2*z^2", ["y = x^2", "x = 2*z"], False),
        ("x = 2", ["x^2 - 5*x + 6 = 0"], False),
        ("x = 3", ["x^2 = 9"], True),
        ("y = x^3/3", ["dy = x^2*dx"], True),
        ("y = x^3", ["dy = x^2*dx"], False),
    ],
)
def test_entailment_accepts_only_valid_steps(conclusion, premises, is_valid):
    assert is_entailed(Equation.parse(conclusion), [*map(Equation.parse, premises)]) == is_valid


@pytest.mark.parametrize(
    "text",
    ["x = open('f')", "x = y.z", "x = 9^9^9", "x = 1/0", "x", "x = y = z", "x = 2y", "x = True"],
)
def test_equation_parser_rejects_non_arithmetic(text):
    with pytest.raises(InputError, match="not an equation"):
        Equation.parse(text)


@pytest.mark.parametrize(
    ("equations", "expected_indices"),
    [
        ("x = 1; y = x; x = 2", [0, 2]),
        ("x = 0; x = 1", [0, 1]),
        ("y = x^2; x = 3; y = 10", [0, 1, 2]),
        ("F = m*a; F = m*a + b", [0, 1]),
        ("F = m*a; a = F/m", []),
        ("v = a*t; v = b*t", []),
        ("p = m*v; v = 0; p = 0", []),
        ("U = -G*M*m/r; K = G*M*m/(2*r); E = K + U", []),
    ],
)
def test_contradiction_lists_inconsistent_equations(equations, expected_indices):
    assert find_contradiction([*map(Equation.parse, equations.split(";"))]) == expected_indices


def test_invalid_step_error_reports_location(tmp_path):
    path = tmp_path / "solved.toml"
    path.write_text(
        '[laws]\nohm = "U = R*I"\n[[solved]]\nsteps = [{from = ["ohm"], get = "I = U*R"}]'
    )
    with pytest.raises(InputError, match=r"solved 1 step 1: .* does not follow"):
        load_corpus(path)
