"""Equations between positive quantities: parsing, substitution, integration and entailment.

Text is converted to SymPy expressions through its syntax tree, and is never evaluated.
"""

import ast
import operator
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import ceil, comb, prod
from typing import Any

import sympy

from praxeme.core.errors import InputError

MAX_CHARACTERS, MAX_DEGREE = 300, 12
MAX_OPERATIONS = 40
"""The maximum operation count of an elimination result. Larger ones are discarded."""

MAX_TERMS = 200
"""The maximum number of terms in an expanded equation."""

MAX_ORDERS = 40
"""The maximum number of substitution orders that are tried to verify one step."""

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_TYPOGRAPHY = str.maketrans(
    {"^": "**", "−": "-", "·": "*", "×": "*", "²": "**2", "³": "**3", "π": "pi", "√": "sqrt"}
)


def create_symbol(name: str) -> Any:
    """Create the SymPy symbol of a quantity, which is assumed to be positive."""
    return sympy.Symbol(name, positive=True)


@dataclass(frozen=True)
class Equation:
    """An equation between two SymPy expressions.

    >>> print(Equation.parse("m*v^2/r = G*M*m/r^2").solve_for(create_symbol("v")))
    v = sqrt(G*M/r)
    """

    left: Any
    right: Any

    @staticmethod
    def parse(text: str) -> "Equation":
        """Parse an equation of names, numbers, + - * / ^, brackets, sqrt and pi."""
        try:
            if len(text) > MAX_CHARACTERS:
                raise InputError(f"An equation has over {MAX_CHARACTERS} characters. Split it.")
            # `lambda` is a Python keyword, but a common name in physics.
            sides = text.translate(_TYPOGRAPHY).replace("lambda", "λ").split("=")
            left, right = (
                _convert_ast(ast.parse(side.strip(), mode="eval").body) for side in sides
            )
        except InputError:
            raise
        except (SyntaxError, ValueError):
            raise InputError(
                f"{text!r} is not an equation. Write one '=' between terms made of names, numbers, "
                f"+ - * /, sqrt() and powers up to ^{MAX_DEGREE}, as in F = G*M*m/r^2."
            ) from None
        if sum(_count_terms(left - right)) > MAX_TERMS:
            raise InputError(f"{text!r} has over {MAX_TERMS} terms when multiplied out. Split it.")
        return Equation(left, right)

    def __str__(self) -> str:
        return f"{_format_expression(self.left)} = {_format_expression(self.right)}".replace(
            "**", "^"
        )

    @property
    def symbols(self) -> frozenset[Any]:
        """The quantities in the equation."""
        return frozenset(self.left.free_symbols | self.right.free_symbols)

    @property
    def canonical_key(self) -> frozenset[Any]:
        """A key that is equal for most rearrangements of the equation."""
        return frozenset({_compute_residual(self), -_compute_residual(self)})

    def substitute(self, quantity: Any, value: Any) -> "Equation":
        """Return the equation with `value` substituted for `quantity`."""
        return Equation(
            self.left.xreplace({quantity: value}), self.right.xreplace({quantity: value})
        )

    def solve_for(self, quantity: Any) -> "Equation | None":
        """Return the equation solved for `quantity`, or None without a unique solution."""
        value = _solve_for(self, quantity)
        return None if value is None else Equation(quantity, value)

    def is_identity(self) -> bool:
        """Return whether the equation is true for all values of its quantities."""
        return bool(sympy.simplify(self.left - self.right) == 0)

    def integrate_differential(self, constants: Collection[Any]) -> "Equation | None":
        """Integrate dy = f(x)*dx from zero. All other symbols of f must be in `constants`."""
        differentials = sorted((s for s in self.symbols if _is_differential(s)), key=str)
        for dy, dx in (differentials, differentials[::-1]) if len(differentials) == 2 else ():
            x, y = (create_symbol(differential.name[1:]) for differential in (dx, dy))
            slope = sympy.cancel((_solve_for(self, dy) or dy) / dx)
            if slope.free_symbols <= {x, *constants} and y not in constants:
                integral = sympy.integrate(slope, (x, 0, x))
                if integral.is_finite and not integral.has(sympy.Integral):
                    return Equation(y, integral)
        return None


def eliminate_quantity(first: Equation, second: Equation, quantity: Any) -> Equation | None:
    """Eliminate `quantity` from two equations. None if the result is trivial or too large."""
    # Substituting from an equation that is already solved keeps the result readable.
    for source, target in sorted(
        [(second, first), (first, second)], key=lambda p: p[0].left != quantity
    ):
        if (value := _solve_for(source, quantity)) is not None:
            result = target.substitute(quantity, value)
            if not _is_within_limits(result):
                return None
            return (
                None
                if _compute_residual(result).is_number or _compute_residual(result).has(sympy.zoo)
                else result
            )
    return None


def find_contradiction(equations: Sequence[Equation]) -> list[int]:
    """Return the indices of equations that substitution proves inconsistent, or an empty list.

    >>> laws = [Equation.parse(text) for text in ("F = m*a", "v = a*t", "F = m*g", "a = 2*g")]
    >>> find_contradiction(laws), find_contradiction(laws[:3])
    ([0, 2, 3], [])
    """
    pending = [(equation, {index}) for index, equation in enumerate(equations)]
    while pending:
        # Substitute zeros first, before another equation assumes that the quantity is positive.
        pending.sort(key=lambda pair: (pair[0].right != 0, len(pair[0].symbols)))
        (source, source_indices), *pending = pending
        if _is_unsatisfiable(source):
            return sorted(source_indices)
        quantities = sorted(source.symbols, key=lambda s: (s != source.left, s.name))
        if solved := next(filter(None, map(source.solve_for, quantities)), None):
            pending = [
                (
                    result,
                    used_indices | source_indices
                    if solved.left in equation.symbols
                    else used_indices,
                )
                for equation, used_indices in pending
                if _is_within_limits(result := equation.substitute(solved.left, solved.right))
            ]
    return []


def _is_unsatisfiable(equation: Equation) -> bool:
    """Return whether the sides differ by a non-zero number or a product of positive quantities."""
    residual = sympy.expand(sympy.numer(sympy.together(equation.left - equation.right)))
    is_product = not residual.is_Add and 0 not in (equation.left, equation.right)
    return bool(residual.is_nonzero and (residual.is_number or is_product))


def _is_within_limits(equation: Equation) -> bool:
    sides = sympy.Tuple(equation.left, equation.right)
    return (
        sympy.count_ops(list(sides)) <= MAX_OPERATIONS
        and not sides.has(sympy.zoo, sympy.nan)
        and all(abs(power.exp) <= MAX_DEGREE**2 for power in sides.atoms(sympy.Pow))
        and sum(_count_terms(equation.left - equation.right)) <= MAX_TERMS
    )


def _count_terms(term: Any) -> tuple[int, int]:
    """Return upper bounds on the term counts of the expanded numerator and denominator."""
    if term.is_Pow:
        power = ceil(abs(term.exp))
        numerator_count, denominator_count = (
            comb(count + power - 1, power) for count in _count_terms(term.base)
        )
        return (
            (numerator_count, denominator_count)
            if term.exp > 0
            else (denominator_count, numerator_count)
        )
    counts = [_count_terms(argument) for argument in term.args]
    denominator_count = prod(denominator for _, denominator in counts)
    if term.is_Add:
        return sum(
            numerator * denominator_count // denominator for numerator, denominator in counts
        ), denominator_count
    return prod(numerator for numerator, _ in counts), denominator_count


def is_entailed(
    conclusion: Equation, premises: Sequence[Equation], constants: Collection[Any] = ()
) -> bool:
    """Return whether `conclusion` follows from `premises` by substitution or integration.

    >>> laws = [Equation.parse("F = m*a"), Equation.parse("a = v^2/r")]
    >>> is_entailed(Equation.parse("F = m*v^2/r"), laws)
    True
    >>> is_entailed(Equation.parse("F = m*v/r"), laws)
    False
    """
    if any(
        result.is_identity()
        for result in islice(_generate_substitutions(conclusion, premises), MAX_ORDERS)
    ):
        return True
    integral = premises[0].integrate_differential(constants) if len(premises) == 1 else None
    return integral is not None and is_entailed(conclusion, [integral])


def _generate_substitutions(
    conclusion: Equation, premises: Sequence[Equation]
) -> Iterator[Equation]:
    """Generate the forms of `conclusion` in which each premise has replaced one quantity."""
    if not premises:
        yield conclusion
        return
    source, *remaining_premises = sorted(premises, key=lambda premise: len(premise.symbols))
    for quantity in sorted(
        source.symbols, key=lambda s: (s != source.left, s in conclusion.symbols, s.name)
    ):
        if (value := _solve_for(source, quantity)) is not None:
            yield from _generate_substitutions(
                conclusion.substitute(quantity, value),
                [p.substitute(quantity, value) for p in remaining_premises],
            )


@lru_cache(maxsize=2**14)
def _solve_for(equation: Equation, quantity: Any) -> Any:
    if equation.left == quantity and not equation.right.has(quantity):
        return equation.right
    constant, dependent_terms = _compute_residual(equation).as_independent(quantity, as_Add=True)
    factor, power = sympy.factor_terms(dependent_terms).as_independent(quantity, as_Add=False)
    base, exponent = power.as_base_exp()
    if base != quantity or not constant or not exponent.is_Rational:
        return None
    value = sympy.factor(-constant / factor)
    return None if value.is_negative else sympy.powdenest(value ** (1 / exponent))


@lru_cache(maxsize=2**14)
def _compute_residual(equation: Equation) -> Any:
    """Return an expression that is zero exactly when `equation` is true, in near-canonical form."""
    residual = sympy.factor_terms(
        sympy.expand(sympy.numer(sympy.together(equation.left - equation.right)))
    )
    # Factors that are known to be non-zero do not affect the solutions.
    return sympy.expand(sympy.Mul(*(f for f in sympy.Mul.make_args(residual) if not f.is_nonzero)))


def _format_expression(term: Any) -> str:
    """Format an expression, merging the square roots that SymPy splits into factors."""
    roots, other_factors = sympy.sift(
        sympy.Mul.make_args(term),
        lambda factor: bool(
            factor.is_Pow and factor.is_positive and abs(factor.exp) == sympy.S.Half
        ),
        binary=True,
    )
    if len(roots) < 2:
        return str(term)
    root = sympy.Symbol(f"sqrt({sympy.Mul(*roots) ** 2})")
    return str(sympy.Mul(*other_factors) * root)


def _is_differential(quantity: Any) -> bool:
    return bool(re.fullmatch(r"d[^\W\d_](_?\d*|_\w+)", quantity.name))


def _convert_ast(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number) if (
            type(number) is not bool and number < 1e40
        ):
            return sympy.Rational(repr(number))
        case ast.Name(id=name):
            return sympy.pi if name == "pi" else create_symbol(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_convert_ast(operand)
        case ast.Call(func=ast.Name(id="sqrt"), args=[argument], keywords=[]):
            return sympy.sqrt(_convert_ast(argument))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            if isinstance(op, ast.Pow) and _compute_degree(node) > MAX_DEGREE:
                raise ValueError
            result = _OPERATORS[type(op)](_convert_ast(left), _convert_ast(right))
            if not result.has(sympy.zoo, sympy.nan):
                return result
    raise ValueError


def _compute_degree(node: ast.expr) -> Any:
    """Return the largest product of nested exponents, which bounds the cost of expansion."""
    child_degree = max(
        (_compute_degree(c) for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr)),
        default=1,
    )
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        exponent = _convert_ast(node.right)
        return child_degree * max(abs(exponent.p), exponent.q) if exponent.is_Rational else sympy.oo
    return child_degree
