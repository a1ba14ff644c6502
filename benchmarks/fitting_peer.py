"""The peer of `fit`: ruptures finds the corners, and SciPy's least squares names each leg.

ruptures looks for changes of mean, so it is given the path's direction in ln V and ln P, which is
constant on most legs. It is also told gamma, and that the record is one loop.
"""

from functools import reduce
from itertools import pairwise

import numpy as np
import ruptures
from scipy.optimize import curve_fit

PRICE = 13  # of a parameter, in chi-square, as in the product


def directions(V, P, reach):
    """Unit vectors along the loop, each from `reach` samples behind to `reach` samples ahead."""
    logs = np.log(V) + 1j * np.log(P)
    ahead = np.convolve(np.pad(logs, reach, mode="wrap"), np.sign(np.arange(reach, -reach - 1, -1)), "valid")
    return np.column_stack([ahead.real, ahead.imag]) / np.abs(ahead)[:, None]


def kernel_search(signal, penalty, reach):
    """ruptures' fastest exact search: PELT in C."""
    return ruptures.KernelCPD("linear", min_size=2 * reach).fit(signal).predict(pen=penalty)


def pelt_search(signal, penalty, reach):
    return ruptures.Pelt("l2", min_size=2 * reach).fit(signal).predict(pen=penalty)


def window_search(signal, penalty, reach):
    """ruptures' fastest search on a long record."""
    return ruptures.Window(width=8 * reach, jump=reach, model="l2").fit(signal).predict(pen=penalty)


def processes(V, P, gamma, reach, penalty, search=kernel_search):
    """The name of each leg of a loop. Neighbouring pieces are one leg if one curve fits both."""

    def named(rows):
        return rows, *name_leg(V[rows], P[rows], gamma)

    def joined(one, other):
        both = named(np.concatenate([one[0], other[0]]))
        return [both] if both[2] < one[2] + other[2] + 2 * PRICE else [one, other]

    ends = search(directions(V, P, reach), penalty, reach)
    pieces = [np.arange(first, last) for first, last in pairwise([0, *ends])]
    # Smoothing turns each corner into a short piece of its own.
    legs = [named(rows) for rows in pieces if len(rows) > 4 * reach] or [named(np.arange(len(V)))]
    legs = reduce(lambda kept, leg: kept[:-1] + joined(kept[-1], leg), legs[1:], legs[:1])
    if len(legs) > 1:
        legs = legs[1:-1] + joined(legs[-1], legs[0])
    return [name for _, name, _ in legs]


def name_leg(V, P, gamma):
    """The best process for the middle of a leg, and its cost, from orthogonal distances in ln V and ln P."""
    middle = slice(len(V) // 10, len(V) - len(V) // 10)
    x, y = np.log(V[middle] / V.mean()), np.log(P[middle] / P.mean())
    squares = {"isochoric": (x.var(), 1)}
    for name, (curve, start) in _curves(gamma).items():
        try:
            best = curve_fit(curve, x, y, start)[0]
        except (RuntimeError, TypeError):
            continue
        slope = (curve(x + 1e-6, *best) - curve(x, *best)) / 1e-6
        squares[name] = (np.mean((y - curve(x, *best)) ** 2 / (1 + slope**2)), len(start))
    costs = {name: len(V) * np.log(square + 1e-12) + PRICE * size for name, (square, size) in squares.items()}
    return min(costs.items(), key=lambda item: item[1])


def _curves(gamma):
    return {
        "isobaric": (lambda x, c: c + 0 * x, [0]),
        "isothermal": (lambda x, c: c - x, [0]),
        "adiabatic": (lambda x, c: c - gamma * x, [0]),
        "polytropic": (lambda x, c, m: c - m * x, [0, 1]),
        "heat-loss": (lambda x, c, k: c - gamma * x + k * np.exp(x), [0, 0]),
        "linear": (lambda x, c, s: np.log(np.maximum(c + s * np.exp(x), 1e-9)), [1, 0]),
    }
