"""Thirty laws that no list holds, and noisy loops with one leg of each. Nothing here uses the product.

x is V in litres, from 1 to 3. A curve gives P in bar. A loss is in J/m^3, on 0.04 mol of a monatomic gas.
`terms` is the true form: the functions whose multiples are summed, with `m`, `k`, `V_0` and `w` fitted.
"""

from typing import NamedTuple

import numpy as np
from numpy import exp, log, sqrt
from scipy.integrate import solve_ivp

AMOUNT, R = 0.04, 8.31446261815324


class Law(NamedTuple):
    side: str  # P, log(P) or loss
    terms: str
    function: object


LAWS = [
    Law("P", "1, 1/V", lambda x: 1 + 3 / x),
    Law("P", "1, V**-2", lambda x: 1.5 + 3 / x**2),
    Law("P", "1, V**2", lambda x: 5 - 0.35 * x**2),
    Law("P", "V, 1/V", lambda x: 0.6 * x + 4 / x),
    Law("P", "1/V, V**-2", lambda x: 6 / x - 2.5 / x**2),
    Law("P", "1, sqrt(V)", lambda x: 8 - 3.5 * sqrt(x)),
    Law("P", "1, log(V)", lambda x: 5 - 3 * log(x)),
    Law("P", "1/V, V**-3", lambda x: 3 / x + 2 / x**3),
    Law("P", "1, V**3", lambda x: 4 - 0.09 * x**3),
    Law("P", "V**2, 1/V", lambda x: 0.2 * x**2 + 4 / x),
    Law("P", "1, V, V**2", lambda x: 1 + 4 * x - 1.2 * x**2),
    Law("P", "1, V, 1/V", lambda x: -4 + 1.5 * x + 7 / x),
    Law("P", "1, 1/V, V**-2", lambda x: 0.5 + 8 / x - 5 / x**2),
    Law("P", "1, V, V**3", lambda x: 7 - 3 * x + 0.17 * x**3),
    Law("P", "1/V, V**-2, V**-3", lambda x: 9 / x - 12 / x**2 + 7 / x**3),
    Law("P", "1, V**m", lambda x: 2 + 3 * x**-3.6),
    Law("P", "1, exp(k*V)", lambda x: 2 + 20 * exp(-2 * x)),
    Law("P", "1/V, exp(-(V - V_0)**2/w**2)", lambda x: 4 / x + 0.5 * exp(-((x - 2) ** 2) / 0.4**2)),
    Law("P", "1, V, tanh(V)", lambda x: 4.5 - 0.4 * x - 0.6 * np.tanh(2 * (x - 2))),
    Law("log(P)", "1, V**2", lambda x: 1.6 - 0.12 * x**2),
    Law("log(P)", "1, 1/V", lambda x: 0.2 + 1.4 / x),
    Law("log(P)", "1, V, V**2", lambda x: 0.3 + 1.3 * x - 0.4 * x**2),
    Law("log(P)", "1, log(V), 1/V", lambda x: 4 - 2.6 * log(x) - 2.8 / x),
    Law("loss", "1, T", lambda T, x: 1000 * (T - 300)),
    Law("loss", "1, T", lambda T, x: 3000 * (T - 700)),
    Law("loss", "1, T**4", lambda T, x: 6e-7 * (T**4 - 600**4)),
    Law("loss", "V, T*V", lambda T, x: 900 * x * (T - 500)),
    Law("loss", "1, V", lambda T, x: -6e5 + 2.5e5 * x),
    Law("loss", "1, T**2", lambda T, x: 1.5 * (T**2 - 650**2)),
    Law("loss", "1, T, V", lambda T, x: 2000 * (T - 400) - 4e5 * x),
]


def pressure(law):
    """P in Pa as a function of V in m^3."""
    if law.side != "loss":
        return lambda V: 1e5 * (exp if law.side == "log(P)" else np.asarray)(law.function(1e3 * V))
    nR = AMOUNT * R
    path = solve_ivp(
        lambda V, T: -(nR * T / V + law.function(T, 1e3 * V)) / (1.5 * nR),
        (1e-3, 3.1e-3),
        [1200.0],
        method="DOP853",
        rtol=1e-12,
        dense_output=True,
    )
    return lambda V: nR * path.sol(V)[0] / V


def loop(law, seed, noise=1e-3, count=150):
    """V, P and T round the law, an isochore, an isobar and an isochore. The law has the first `count`."""
    curve, share = pressure(law), np.arange(count // 3) / (count // 3)
    V = np.linspace(1e-3, 3e-3, count, endpoint=False)
    first, last = curve(np.array([1e-3, 3e-3]))
    low = curve(V).min() / 2
    P = np.r_[curve(V), last + (low - last) * share, low + 0 * share, low + (first - low) * share]
    V = np.r_[V, 3e-3 + 0 * share, 3e-3 - 2e-3 * share, 1e-3 + 0 * share]
    exact = np.array([V, P, P * V / (AMOUNT * R)])
    exact = np.hstack([exact, exact[:, :1]])
    return exact * (1 + noise * np.random.default_rng(seed).standard_normal(exact.shape))
