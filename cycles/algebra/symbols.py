"""Every symbol is made here, because symbols of one name with different assumptions differ."""

from sympy import Expr, Symbol

GAS_CONSTANT = 8.31446261815324  # J/(mol K)


def symbol(name: str) -> Symbol:
    """The symbol of this name as it stands in formulas.

    >>> symbol("r").is_positive
    True
    """
    return Symbol(name, positive=True)


class Namesake(Symbol):
    """A user's constant called P, V or T, which must not be taken for the state variable."""


class Abbreviation(Symbol):
    """A short name for a positive expression, which algebra carries along as one symbol."""

    meaning: Expr

    def __new__(cls, name: str, meaning: Expr) -> "Abbreviation":
        made = Symbol.__xnew__(cls, name, positive=True)
        made.meaning = meaning
        return made

    def __getnewargs_ex__(self) -> tuple[tuple[str, Expr], dict[str, object]]:
        return (self.name, self.meaning), {}

    def _hashable_content(self) -> tuple[object, ...]:
        return self.name, self.meaning


T, V, P = symbol("T"), symbol("V"), symbol("P")
R, n, gamma = symbol("R"), symbol("n"), symbol("gamma")
a, b, K = symbol("a"), symbol("b"), symbol("K")
NAMESAKES = {variable: Namesake(variable.name, positive=True) for variable in (T, V, P)}
