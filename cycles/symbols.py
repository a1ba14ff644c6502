"""Every symbol is made here, because symbols of one name with different assumptions differ."""

from sympy import Symbol

GAS_CONSTANT = 8.31446261815324  # J/(mol K)


def symbol(name: str) -> Symbol:
    """The symbol of this name as it stands in formulas."""
    return Symbol(name, positive=True)


class Namesake(Symbol):
    """A user's constant called P, V or T, which must not be taken for the state variable."""


T, V, P = symbol("T"), symbol("V"), symbol("P")
R, n, gamma = symbol("R"), symbol("n"), symbol("gamma")
a, b, K = symbol("a"), symbol("b"), symbol("K")
NAMESAKES = {variable: Namesake(variable.name, positive=True) for variable in (T, V, P)}
