"""The continuous optimum of timed engines, beside direct collocation in CasADi with IPOPT.

Our times are of warm calls. The peer is told that the loop is one hot leg and one cold leg, starts from a
good guess and gives no bound. Its time covers building the problem and solving it.
It is set beside our refinement of a known loop, which is the same work, and beside our whole search.
"""

from functools import partial

import casadi
import numpy as np
from measuring import compare, report, seconds

import discovery
from discovery.optima.timed.aims import Aim
from discovery.optima.timed.limit import timed_limit

NR, NODES = 8.31446261815324 / 22.4, 90  # J/K; nodes a leg, about the fewest that come within 0.05 %
ROWS = {
    "Curzon-Ahlborn": ("endoreversible", {}),
    "inverse law": ("endoreversible", {"q_hot": "1e5*(1/T - 1/T_h)", "q_cold": "2e5*(1/T - 1/T_c)"}),
    "radiation": ("endoreversible", {"q_hot": "1e-8*(T_h**4 - T**4)"}),
    "bypass": ("endoreversible", {"bypass": "0.02*(T_h - T_c)", "goal": "efficiency"}),
    "two levels": ("two-level", {}),
    "loss of one's own": ("carnot", {"loss": "1000*(T - T_c)"}),
    "speed limit": ("endoreversible", {"max_speed": 5e-4}),
    "friction": ("endoreversible", {"friction": "1e7*speed**2"}),
}
PEERS = {"speed limit": {"fastest": 0.5}, "friction": {"drag": 10.0}}  # in litres


def collocation(fastest=np.inf, drag=0.0):
    """The greatest power, by Hermite-Simpson collocation with one speed on each interval."""
    count = 2 * NODES
    T, V, speed = (casadi.SX.sym(name, count) for name in ("T", "V", "speed"))
    durations, is_hot = casadi.SX.sym("durations", 2), np.arange(count) < NODES
    step = (durations[0] * is_hot + durations[1] * ~is_hot) / NODES
    T_next, V_next = (casadi.vertcat(x[1:], x[0]) for x in (T, V))
    T_middle, V_middle = casadi.SX.sym("middle", count), (V + V_next) / 2
    powers = [100 * NR * t / v * speed for t, v in ((T, V), (T_middle, V_middle), (T_next, V_next))]
    heats = [np.where(is_hot, 1, 2) * (np.where(is_hot, 500, 300) - 100 * t) for t in (T, T_middle, T_next)]
    first, middle, last = (
        step * (heat - power) / (150 * NR) for heat, power in zip(heats, powers, strict=True)
    )
    rules = casadi.vertcat(
        T_next - T - (first + 4 * middle + last) / 6,
        T_middle - (T + T_next) / 2 - (first - last) / 8,
        V_next - V - step * speed,
    )
    net = (powers[0] + 4 * powers[1] + powers[2]) / 6 - drag * speed**2
    score = casadi.sum1(step * net) / casadi.sum1(durations)
    problem = {"x": casadi.vertcat(T, T_middle, V, speed, durations), "f": -score, "g": rules}
    solver = casadi.nlpsol(
        "peer", "ipopt", problem, {"print_time": 0, "ipopt": {"print_level": 0, "sb": "yes"}}
    )
    stroke = np.geomspace(0.2, 0.8, NODES)
    guess = np.r_[
        np.tile(np.where(is_hot, 4.3, 3.4), 2), stroke, stroke[::-1], np.where(is_hot, 0.2, -0.2), 3, 2
    ]
    low, high = (
        np.repeat(x, [2 * count, count, count, 2]) for x in ([3, 0.2, -fastest, 0.1], [5, 1, fastest, 100])
    )
    return -float(solver(x0=guess, lbx=low, ubx=high, lbg=0, ubg=0)["f"])


def timed_search(solve, T_h):
    """The seconds that the loop takes, and then its bound."""
    found = []
    return seconds(lambda: found.append(solve(T_h=T_h))), seconds(lambda: found[0].upper_bound)


if __name__ == "__main__":
    for label, (name, laws) in ROWS.items():
        solve = partial(discovery.optimum, name, continuous=True, **laws)
        best = solve()
        detail = f"score {best.score:.9g}, bound {best.upper_bound:.7g}"
        loops, bounds = np.transpose(
            [timed_search(solve, best.engine.T_h * (1 + i / 1000)) for i in (1, 2, 3)]
        )
        detail += f" in {np.median(bounds):.2g} s more"
        report(f"Continuous optimum, {label}", loops, "s", detail=detail)
        if label in PEERS:
            peer = partial(collocation, **PEERS[label])
            print(f"  CasADi's score: {peer():.7g}")
            refine = partial(timed_limit, best.loop, Aim(best.engine.goal))
            compare("  Refining a known loop, against CasADi", refine, peer, repeats=3)
            compare("  The whole search, against CasADi", solve, peer, repeats=3)
