"""A fitted curve as a SymPy equation, and its parameters with their standard errors."""

from collections.abc import Sequence

import numpy as np
import sympy
from sympy import Eq, Expr, Float

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import P, T, V, plain, symbol
from fitting.gas.model import Estimate
from fitting.legs.curves import Curve, fit_curve
from fitting.legs.laws import laws_of
from fitting.legs.own.given import MARK
from fitting.legs.own.law import OwnLaw

PAGE_DIGITS, _ALL_DIGITS = 6, 17


def equation_of(curve: Curve) -> Eq:
    """P as a function of V wherever there is one, in the units of the trace and in plain symbols."""
    if not isinstance(curve.law, OwnLaw):
        return Eq(*map(plain, _listed_equation(curve).args), evaluate=False)
    numbers = {sympy.Symbol(name): Float(value) for name, value in _values(curve).items()}
    return Eq(*(_filled(plain(side), numbers) for side in curve.law.sides), evaluate=False)


def form_of(sides: Sequence[Expr]) -> Eq:
    """The equation in plain symbols, under the names that the user gave them."""
    names = {x: sympy.Symbol(x.name.removesuffix(MARK)) for side in sides for x in side.free_symbols}
    return Eq(*(side.xreplace(names) for side in sides), evaluate=False)


def digits_needed(curve: Curve) -> int:
    """The fewest with which a found equation still gives its curve. The terms of a long sum nearly cancel."""
    side = equation_of(curve).rhs
    state = dict(zip(map(plain, (V, P, T)), curve.states.nudged[:, 0, curve.members], strict=True))
    exact = evaluate(side, state)
    slack = max(1e-3 * np.ptp(exact), 1e-5 * np.abs(exact).max())
    for digits in range(PAGE_DIGITS, _ALL_DIGITS):
        printed = side.xreplace({x: Float(f"{float(x):.{digits}g}", _ALL_DIGITS) for x in side.atoms(Float)})
        if np.abs(evaluate(printed, state) - exact).max() <= slack:
            return digits
    return _ALL_DIGITS


def _filled(side: Expr, numbers: dict[sympy.Symbol, Float]) -> Expr:
    """SymPy would multiply out c (T - T_0), which hides T_0."""
    factors = [each.xreplace(numbers) for each in sympy.Mul.make_args(side)]
    is_bracket = len(factors) == 2 and any(each.is_Add for each in factors)
    return sympy.Mul(*sorted(factors, key=lambda each: not each.is_Number), evaluate=not is_bracket)


def _listed_equation(curve: Curve) -> Eq:
    gas = curve.states.gas
    values = gas.numbers | {symbol(name): value for name, value in curve.values.items()}
    numbers = {x: Float(value) for x, value in values.items()}
    constant = curve.law.constant.xreplace(numbers)
    if curve.law.is_slope:
        return Eq(sympy.Derivative(T, V), T * constant, evaluate=False)
    for variable in (P, T, V):
        if (solution := _solved(constant - Float(curve.level), variable)) is not None:
            if variable == T:
                variable, solution = P, gas.substance.pressure.xreplace(numbers | {T: solution})
            return Eq(variable, solution, evaluate=False)
    return Eq(constant, Float(curve.level), evaluate=False)


def _solved(zero: Expr, variable: Expr) -> Expr | None:
    """Where an expression is linear in the variable or its logarithm, and has otherwise only V."""
    for sign in (1, -1, 0):  # Of the variable within its logarithm, or 0 for the variable itself.
        form = sympy.log(sign * variable, evaluate=False) if sign else variable
        rest, term = zero.as_independent(variable, as_Add=True)
        if term != 0 and (factor := term / form).is_number and not rest.has(P, T):
            terms = [-each / factor for each in sympy.Add.make_args(rest)]
            return sympy.Mul(sign, *map(sympy.exp, terms)) if sign else sympy.Add(*terms)
    return None


def parameters_of(curve: Curve, for_other_gases: Sequence[Curve], widening: float) -> dict[str, Estimate]:
    """`for_other_gases` are the curve's refits under gases that are a tenth of a standard error off."""
    found = _estimates(curve, for_other_gases, widening)
    if isinstance(curve.law, OwnLaw):
        return {name.removesuffix(MARK): estimate for name, estimate in found.items()}
    is_checked = curve.law.uses and not curve.law.free and len(curve.members) > 1
    if is_checked and not curve.law.substance.is_tabulated:
        # Where a law in P and V alone includes this one, its parameter is a check on the name.
        for law in (each for each in laws_of(curve.states.gas) if each.free and not each.uses):
            check = fit_curve(law, curve.states, curve.members)
            if check.chi_square < curve.chi_square + 0.1:
                return found | _estimates(check, [], widening)
    return found


def _estimates(curve: Curve, for_other_gases: Sequence[Curve], widening: float) -> dict[str, Estimate]:
    values = _values(curve)
    changes = [
        [(_values(x)[name] - y) * size for name, y in values.items()]
        for size, group in ((1, curve.deviations()), (10, for_other_gases))
        for x in group
    ]
    errors = np.linalg.norm(changes, axis=0) * widening
    is_shown = len(curve.members) > len(curve.law.free) + 1 or not curve.law.free
    return {
        name: Estimate(value, float(error) if is_shown and np.isfinite(error) else None)
        for (name, value), error in zip(values.items(), errors, strict=True)
    }


def _values(curve: Curve) -> dict[str, float]:
    if isinstance(law := curve.law, OwnLaw):
        level = float(np.exp(curve.level) if law.is_logarithm else curve.level)
        return ({law.level: level} if law.level else {}) | dict(curve.values)
    holds = curve.law.path.holds
    is_known = holds in ("P", "V") or (holds == "T" and curve.states.gas.has_amount)
    is_logarithm = is_known and curve.law.constant == sympy.log(symbol(str(holds)))
    return ({str(holds): float(np.exp(curve.level))} if is_logarithm else {}) | dict(curve.values)
