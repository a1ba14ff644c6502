"""The law that a user gives: a conserved quantity, whose symbols are fitted by a grid and least squares."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import sympy
from sympy import Expr

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import GAS_CONSTANT, P, R, T, V, symbol
from cycles.errors import InputError, shown
from cycles.inputs.expressions import parse_expression
from cycles.processes import PROCESSES
from cycles.processes.custom import Conserving
from cycles.trace import Array
from fitting.gas.states import States, jet
from fitting.legs.curves import Curve, curve_at
from fitting.legs.own.law import CUSTOM, OwnLaw
from fitting.signal.leaps import Indices
from fitting.thresholds import RANK

MOST_SYMBOLS = 6
MARK = "'"  # Ends each symbol's name, which keeps the n of P*V**n apart from the amount of gas.
LEVEL = f"constant{MARK}"
# Nothing says what a symbol means, so the grid spans the sizes that SI gives, most densely near 1.
_SIZES = 10 ** np.sinh(np.linspace(-3.3, 3.3, 67))
_NODES, _PROBES, _STARTS = 8000, 12, 6


def read_law(text: object, held: Mapping[str, float]) -> Expr:
    """The expression, with numbers for R and the `held` symbols. It is parsed, never run."""
    numbers = {R: GAS_CONSTANT} | {symbol(name): value for name, value in held.items()}
    law = parse_expression(text).xreplace({x: parse_expression(y) for x, y in numbers.items()})
    if not law.has(P, V, T):
        raise InputError(f"The law {shown(text)} must be an expression in P, V or T that stays constant.")
    if (count := len(law.free_symbols - {P, V, T})) > MOST_SYMBOLS:
        raise InputError(f"The law has {count} symbols to fit, and the limit is {MOST_SYMBOLS}. Set some.")
    if law.has(symbol(LEVEL.removesuffix(MARK))):
        raise InputError("The name 'constant' stands for the value that the law keeps. Rename that symbol.")
    return law


def given_law(expression: Expr, states: States) -> OwnLaw:
    """It is refused if it has no value at these states. A constant factor or term shows in no curve."""
    gas, state = states.gas, (P, V, T)
    written = expression.as_independent(*state, as_Add=True)[1].as_independent(*state, as_Add=False)[1]
    marked = {x: symbol(f"{x}{MARK}") for x in sorted(written.free_symbols - set(state), key=str)}
    written = written.xreplace(marked)
    has_kelvin = gas.holds and gas.has_amount
    if written.has(T) and not (has_kelvin or (gas.holds and not (T * written.diff(T) / written).has(*state))):
        raise InputError(
            f"The law {expression} needs temperatures that fit the gas: give a temperature column, "
            "set n, or name the gas."
        )
    names, sides = tuple(map(str, marked.values())), (written, symbol(LEVEL))
    # With no symbols it may be a listed process, whose name says more. With some, their values are wanted.
    rank = RANK / 2 if names else RANK * len(PROCESSES)
    law = OwnLaw(
        Conserving(written),
        gas.substance,
        0,
        written,
        rank,
        label=CUSTOM,
        written=written,
        names=names,
        sides=sides,
        level=LEVEL,
    )
    values = evaluate(written, _numbers(law, _grid(law)[:500], states.nudged[:, :1]))
    if np.isfinite(values).mean(axis=-1).max() < 2 / len(states):
        raise InputError(
            f"The law {expression} cannot be evaluated on this trace: it overflows or is not real, "
            "as the logarithm or root of a negative number is not. P, V and T are in SI."
        )
    return law


def fit_given(law: OwnLaw, states: States, members: Indices) -> Curve | None:
    """The law's best curve through these states, if it has a value there."""
    grid = _grid(law)
    if len(members) < 2 + len(law.names):
        return None
    probes = members[np.linspace(0, len(members) - 1, _PROBES, dtype=int)]
    jets = jet(evaluate(law.constant, _numbers(law, grid, states.nudged[:, :, probes])))
    blame = np.einsum("...an,acn->...cn", jets[..., 1:, :], states.errors[:, :, probes])
    weights, values = 1 / (blame**2).sum(axis=-2), jets[..., 0, :]
    level = np.median(values, axis=-1, keepdims=True)  # A weighted mean would flatter a very steep law.
    misfits = np.atleast_1d(((values - level) ** 2 * weights).sum(axis=-1))
    misfits[~(_is_sound(jets) & np.isfinite(misfits))] = np.inf
    # The best nodes are often one valley's, so the starts reach further and further down the list.
    order = np.argsort(misfits)[: np.isfinite(misfits).sum()]
    starts = [grid[order[x]] for x in 3 ** np.arange(_STARTS) - 1 if x < len(order)]
    curves = [x for start in starts if _is_sound((x := _descended(law, states, members, start)).jets[0])]
    if not curves:
        return None
    best = min(curves, key=lambda curve: curve.cost)
    return min(best, best.on(states), key=lambda curve: curve.cost)


def _is_sound(jets: Array) -> Array:
    """Not where a law is constant by rounding alone, or so steep that its gradient overflows."""
    steepness = abs(jets[..., 1:, :]).sum(axis=-2)
    return ((steepness > 1e-4 * abs(jets[..., 0, :])) & (abs(np.log10(steepness)) < 100)).all(axis=-1)


def _grid(law: OwnLaw) -> Array:
    """Rows of values: drawn from the whole grid, which has too many nodes for more than one symbol."""
    count, sizes = len(law.names), np.append(_SIZES, -_SIZES)
    if count < 2:
        return sizes[:, None] if count else np.empty((1, 0))
    return np.random.default_rng(0).choice(sizes, (_NODES, count))


def _numbers(law: OwnLaw, grid: Array, nudged: Array) -> dict[sympy.Symbol, Array]:
    symbols = (V, P, T, *map(symbol, law.names))
    return dict(zip(symbols, [*nudged, *grid.T[:, :, None, None]], strict=True))


def _descended(law: OwnLaw, states: States, members: Indices, start: Array) -> Curve:
    from scipy.optimize import least_squares

    @lru_cache(maxsize=1)  # The residuals and their gradients are asked for in turn.
    def at(*values: float) -> Curve:
        return curve_at(law, states, members, dict(zip(law.names, map(float, values), strict=True)))

    if not law.names or at(*start).cost == np.inf:
        return at(*start)
    found = least_squares(
        lambda x: at(*x).residuals, start, lambda x: at(*x).gradients(), x_scale="jac", max_nfev=60, ftol=1e-6
    )
    return at(*found.x)
