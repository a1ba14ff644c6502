"""The certified optimum of the heat-loss engine, against a linear program in SciPy's HiGHS.

Our time covers the whole call: building the graph, solving, breaking ties and verifying. The peer
is handed its matrix ready made, without void moves, and the faster of its two methods counts.
"""

import argparse
from functools import partial

import numpy as np
from measuring import report, report_rates, seconds
from scipy.optimize import linprog
from scipy.sparse import csr_array, vstack

import discovery


def linear_program(graph):
    """The most work of any flow along the edges that is conserved at each state and takes in 1 J."""
    sources, moves = np.nonzero(graph.targets != np.arange(len(graph.states))[:, None])
    edges, ones, shape = np.arange(len(moves)), np.ones(len(moves)), (len(graph.states), len(moves))
    leaving, entering = (
        csr_array((ones, (x, edges)), shape) for x in (sources, graph.targets[sources, moves])
    )
    rows = vstack([leaving - entering, csr_array(graph.heat_in[None, sources, moves])])
    return partial(linprog, -graph.work[sources, moves], A_eq=rows, b_eq=np.append(np.zeros(shape[0]), 1))


def check(solve, method, efficiency):
    np.testing.assert_allclose(-solve(method=method).fun, efficiency, atol=1e-7)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dV", type=float, default=2.5e-5, help="the step of the comparison")
    dV = parser.parse_args().dV
    best = discovery.optimum("heat-loss", dV=dV)
    finer = partial(discovery.optimum, "heat-loss", dV=0.4 * dV)
    label = f"Optimum, {len(finer().certificate.potentials):,} states"
    report(label, [seconds(finer) for _ in range(3)], "s")
    solve = linear_program(best.certificate.graph)
    peer = min(
        seconds(partial(check, solve, method, best.efficiency)) for method in ("highs-ds", "highs-ipm")
    )
    ours = [1 / seconds(partial(discovery.optimum, "heat-loss", dV=dV)) for _ in range(5)]
    label = f"Optimum, {len(best.certificate.potentials):,} states, against HiGHS"
    report_rates(label, ours, [1 / peer] * len(ours))
