"""A fitted curve as a SymPy equation in P and V, and its own parameters with their standard errors."""

import numpy as np
import sympy
from sympy import Eq, Expr, Float

from cycles.algebra.symbols import P, T, V, symbol
from cycles.substances.stability import can_condense
from fitting.gas.model import OFFSETS, Estimate, Gas
from fitting.gas.states import States, covariance
from fitting.legs.curves import ADIABATIC, HEAT_LOSS, ISOTHERMAL, POLYTROPIC, WITH_GAMMA, Curve, fit_curve


def equation_of(curve: Curve) -> Eq:
    """P as a function of V wherever there is one, in the units of the trace."""
    gas, constant = curve.states.gas, curve.constant
    match curve.process.name:
        case "isochoric":
            return Eq(V, Float(np.exp(constant)), evaluate=False)
        case "isobaric" | "coexistence":
            pressure = Float(np.exp(constant))
        case "polytropic":
            pressure = np.exp(constant) * V ** Float(curve.slopes[0])
        case "linear":
            pressure = constant + Float(curve.slopes[0]) * V
        case "isothermal":
            pressure = _in_numbers(gas.substance.pressure, gas, Float(np.exp(constant)))
        case _ if gas.substance.adiabat is None:
            return _entropy_equation(curve)
        case _:
            loss = sympy.exp(Float(curve.slopes[0]) * V) if curve.process is HEAT_LOSS else 1
            temperature = np.exp(constant) * loss / _in_numbers(gas.substance.adiabat, gas)
            pressure = _in_numbers(gas.substance.pressure, gas, temperature)
    return Eq(P, pressure, evaluate=False)


def parameters_of(curve: Curve, deviations: list[States], span: float) -> dict[str, Estimate]:
    """`deviations` are the states under gases that are one standard error off, whose effect is added.

    The unknowns of the gas are listed too, on the legs whose curves depend on them.
    """
    found = {}
    for fitted in _fits(curve):
        name, value, own = _parameter(fitted, span)
        moved = [
            _parameter(fit_curve(fitted.process, states, curve.members), span)[1] for states in deviations
        ]
        error = np.linalg.norm([own * fitted.scatter, *(np.array(moved) - value)])
        found[name] = Estimate(value, float(error) if fitted.freedom > 0 and np.isfinite(error) else None)
    if curve.process is HEAT_LOSS:
        found["span"] = Estimate(span, 0.0)
    gas = curve.states.gas
    shared = gas.estimates.keys() - {*OFFSETS, *([] if curve.process in WITH_GAMMA else ["gamma"])}
    uses_gas = curve.process in (ISOTHERMAL, *WITH_GAMMA)
    return found | gas.named({name: gas.estimates[name] for name in sorted(shared) if uses_gas})


def _fits(curve: Curve) -> list[Curve]:
    """An ideal gas's isotherm or adiabat also gets a free exponent, as a check on its name."""
    gas = curve.states.gas
    own = (
        [] if curve.process is ADIABATIC or (curve.process is ISOTHERMAL and not gas.has_amount) else [curve]
    )
    if curve.process in (ISOTHERMAL, ADIABATIC) and not can_condense(gas.substance):
        return [*own, fit_curve(POLYTROPIC, curve.states, curve.members)]
    return own


def _parameter(curve: Curve, span: float) -> tuple[str, float, float]:
    """The name, the value, and the error that it would have if the residuals scattered by 1."""
    if not curve.process.regressors:
        value, weights = np.exp(curve.constant), 1 / covariance(curve.miss, curve.miss)
        error = value / np.sqrt(weights[curve.inner].sum())
        return curve.process.response.removeprefix("log_"), float(value), error
    slope, error = float(curve.slopes[0]), np.sqrt(curve.variances[0])
    if curve.process is HEAT_LOSS:
        kept = np.exp(-curve.loss_rate * span)
        return "K", float(1 - kept), kept * span * error
    return ("exponent", -slope, error) if curve.process is POLYTROPIC else ("slope", slope, error)


def _entropy_equation(curve: Curve) -> Eq:
    """For a gas whose adiabat has no closed form."""
    gas, states = curve.states.gas, curve.states
    if curve.process is HEAT_LOSS:
        rate = Float(curve.slopes[0]) * _in_numbers(gas.substance.heat_capacity, gas)
        return Eq(sympy.Derivative(symbol("S"), V), rate, evaluate=False)
    entropies = gas.at(
        gas.substance.entropy, *np.exp([curve.fitted(states.log_T), curve.fitted(states.log_V)])
    )
    return Eq(_in_numbers(gas.substance.entropy, gas), Float(entropies.mean()), evaluate=False)


def _in_numbers(expression: Expr, gas: Gas, temperature: Expr = T) -> Expr:
    numbers = {each: Float(gas.values[each.name]) for each in gas.substance.parameters}
    return expression.xreplace({**numbers, T: temperature})
