"""Every symbol is made here, because symbols of one name with different assumptions differ.

The algebra needs its symbols to be positive. What users get is in `plain` ones, which they can type.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar, Self

from sympy import Basic, Expr, Mul, S, Symbol, Tuple, log, sqrt

GAS_CONSTANT = 8.31446261815324  # J/(mol K)


def symbol(name: str) -> Symbol:
    """The positive symbol of this name."""
    return Symbol(name, positive=True)


@lru_cache(maxsize=2**16)
def symbols_in(expression: Basic) -> frozenset[Symbol]:
    """Its `free_symbols`, which SymPy finds anew each time, however often a part recurs."""
    if expression.is_Add or expression.is_Mul or expression.is_Pow or isinstance(expression, log | Tuple):
        return frozenset[Symbol]().union(*map(symbols_in, expression.args))
    return frozenset(expression.free_symbols)


@lru_cache(maxsize=2**14)
def size(expression: Basic) -> int:
    """The number of nodes in the expression's tree."""
    return 1 + sum(map(size, expression.args))


def rebuilt(expression: Any, change: Callable[[Any], Any]) -> Any:
    """The expression with each argument changed. If `change` is cached, no part is worked on twice."""
    arguments = tuple(map(change, expression.args))
    return expression if arguments == expression.args else expression.func(*arguments)


@lru_cache(maxsize=2**15)
def plain(expression: Any) -> Any:
    """The expression in symbols with no assumptions, so that `subs("r", 8)` and `diff` find them."""
    renamed = Symbol(expression.name) if expression.is_Symbol else rebuilt(expression, plain)
    return under_one_root(renamed) if renamed.is_Mul else renamed


def under_one_root(product: Expr) -> Expr:
    """sqrt(x)/sqrt(y) as sqrt(x/y), in plain symbols, since SymPy takes a root of positive ones apart."""
    roots = [x for x in product.args if x.is_Pow and x.base.is_Symbol and x.exp in (S.Half, -S.Half)]
    if len(roots) < 2 or all(x.exp < 0 for x in roots):
        return product
    joined = sqrt(Mul(*(Symbol(x.base.name) ** (2 * x.exp) for x in roots)))
    return Mul(*(x for x in product.args if x not in roots), joined)


class Namesake(Symbol):
    """A user's constant called P, V or T, which must not be taken for the state variable."""


class Abbreviation(Symbol):
    """A short name for a positive expression, which algebra carries along as one symbol."""

    facts: ClassVar[dict[str, bool]] = {"positive": True}
    meaning: Expr

    def __new__(cls, name: str, meaning: Expr) -> Self:
        made = Symbol.__xnew__(cls, name, **cls.facts)
        made.meaning = meaning
        return made

    def __getnewargs_ex__(self) -> tuple[tuple[str, Expr], dict[str, object]]:
        return (self.name, self.meaning), {}

    def _hashable_content(self) -> tuple[object, ...]:
        return self.name, self.meaning


class SignedAbbreviation(Abbreviation):
    """A name for an expression of either sign."""

    facts: ClassVar[dict[str, bool]] = {"real": True}


class Tabulated(SignedAbbreviation):
    """A real fluid's property at a corner, such as h_2. It stays in a formula, as it does in a book's."""


class PositiveTabulated(Tabulated):
    """A real fluid's P, v or T."""

    facts: ClassVar[dict[str, bool]] = {"positive": True}


@lru_cache(maxsize=2**15)
def spelled_out(expression: Basic) -> Any:
    """The expression with every abbreviation replaced by its meaning."""
    if isinstance(expression, Abbreviation) and not isinstance(expression, Tabulated):
        return spelled_out(expression.meaning)
    return rebuilt(expression, spelled_out)


T, V, P = symbol("T"), symbol("V"), symbol("P")
R, n, gamma = symbol("R"), symbol("n"), symbol("gamma")
a, b, K = symbol("a"), symbol("b"), symbol("K")
NAMESAKES = {variable: Namesake(variable.name, positive=True) for variable in (T, V, P)}
MASS = symbol("mass")
# In an entry given per kilogram or per mole, these stand for the substance's amount.
KILOGRAMS, MOLES = Namesake("kilograms", positive=True), Namesake("moles", positive=True)
