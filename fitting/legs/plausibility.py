"""Which fitted pieces are real legs.

A rounded corner, an outlier or a corner between two samples leaves small pieces, and a smooth bend leaves
a chain of chords. Each of them fits some process, but only by chance.
"""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

import numpy as np

from fitting.gas.states import States
from fitting.legs.curves import FLEXIBLE, HEAT_LOSS, Curve, fit_curve, is_noise
from fitting.legs.geometry import Shape, turn
from fitting.legs.segmentation import LEG

SMALL = 0.06  # of the path's length
LONG = 0.2  # of its samples
_SLIGHT = 0.15  # radians
_EXACT_FIT = 1e-4  # of the noise allowed for
# A small piece is believed if an arc through its two turns would miss it by this many standard errors.
_RESOLVED, _RESOLVED_WITH_SLOPE, _RESOLVED_AT_SLIGHT_TURN = 180, 600, 10_000
_MAX_HARMONICS, _SAMPLES_A_HARMONIC = 4, 7
_EVEN_PRICE = 4.0  # of a parameter, in chi-square, where neither description is the simpler by nature


def are_legs(curves: Sequence[Curve], shapes: Sequence[Shape]) -> list[bool]:
    """For each of the consecutive pieces of a path, whether it is a leg."""
    whole = sum(shape.length for shape in shapes)
    angles = [turn(*pair) for pair in pairwise(shapes)]
    bends = [False, *map(_is_one_bend, curves, curves[1:], angles), False]
    return [
        _fits(curve, shapes[index])
        and not (is_chord or bends[index] or bends[index + 1])
        and _stands_out(curve, shapes[index - 1], shapes[index], shapes[(index + 1) % len(shapes)], whole)
        for index, (curve, is_chord) in enumerate(zip(curves, _chords(shapes), strict=True))
    ]


def is_oval(curves: Sequence[Curve]) -> bool:
    """Whether a few harmonics, which have no corner, describe a loop as cheaply as these pieces do."""
    states, counted = curves[0].states, sum(len(curve.residuals) for curve in curves)
    in_pieces = sum(curve.chi_square for curve in curves) * len(states) / counted
    in_pieces += _EVEN_PRICE * sum(1 + len(curve.slopes) for curve in curves)
    orders = range(1, min(_MAX_HARMONICS, len(states) // _SAMPLES_A_HARMONIC) + 1)
    misses = zip(orders, _off_harmonics(states), strict=False)
    return any(miss + _EVEN_PRICE * (2 * order + 1) < in_pieces for order, miss in misses)


def _fits(curve: Curve, shape: Shape) -> bool:
    return is_noise(curve.residuals) and not (abs(shape.bow) > _SLIGHT and abs(shape.bow_score) > 4.5)


def _stands_out(curve: Curve, before: Shape, shape: Shape, after: Shape, whole: float) -> bool:
    """Whether a piece is too large, too exact or too sharply set off to be part of a corner."""
    turns = np.abs([turn(before, shape), turn(shape, after)])
    continued = np.max(np.array([before.length, after.length]) * (turns < 1.2 * _SLIGHT))
    if curve.states.is_approximate and continued > 4 * shape.length:
        return False
    takes_long = len(curve.members) > LONG * len(curve.states) and shape.length > 2 * shape.noise
    if curve.freedom > 2 and (shape.length > SMALL * whole or takes_long or curve.scatter < _EXACT_FIT):
        return True
    resolution = shape.length / shape.noise * max(curve.freedom, 0) ** 0.5
    if before is shape:  # A lone piece has no corner to be part of.
        return resolution > 1
    needed = _RESOLVED_WITH_SLOPE if curve.process.regressors else _RESOLVED
    return bool(
        resolution > _RESOLVED_AT_SLIGHT_TURN or (not continued and resolution * turns.sum() > needed)
    )


def _chords(shapes: Sequence[Shape]) -> list[bool]:
    """Which pieces lie on a smooth bend: there the samples turn within the pieces as much as between them."""
    chains = [[shapes[0]]]
    for before, shape in pairwise(shapes):
        angle = turn(before, shape)
        if angle * shape.bow > 0 and angle**2 < 9 * before.bow * shape.bow:
            chains[-1].append(shape)
        else:
            chains.append([shape])
    return [len(chain) > 1 and _is_bowed(chain) for chain in chains for _ in chain]


def _is_bowed(chain: Sequence[Shape]) -> bool:
    return abs(sum(shape.bow_score for shape in chain)) > 3.5 * len(chain) ** 0.5


def _is_one_bend(before: Curve, after: Curve, angle: float) -> bool:
    """Whether the flexible function, which has no corner, fits two pieces with free slopes as well."""
    if not (before.process.regressors and after.process.regressors) or before.process is HEAT_LOSS:
        return False
    if before.direction != after.direction or min(before.freedom, after.freedom) < 1:
        return False
    if before.states.is_approximate and abs(angle) < _SLIGHT / 3:
        return True
    both = fit_curve(FLEXIBLE, before.states, np.concatenate([before.members[:-1], after.members]))
    return both.cost < before.cost + after.cost + LEG / 2


def _off_harmonics(states: States) -> Iterator[float]:
    """Chi-square across Fourier series in the sample number, of order 1, 2 and so on.

    A loop's last state repeats its first.
    """
    points, errors = states.plane[0, :-1], states.plane[1:, :-1]
    left, tangents = points - points.mean(), np.zeros_like(points)
    wave = first = np.exp(2j * np.pi * np.arange(len(points)) / len(points))
    for order in count(1):
        forward, backward = (each * np.mean(points * each.conj()) for each in (wave, wave.conj()))
        left, tangents, wave = (
            left - forward - backward,
            tangents + 1j * order * (forward - backward),
            wave * first,
        )
        across = 1 / tangents
        yield float(np.sum((left * across).imag ** 2 / np.sum((errors * across).imag ** 2, axis=0)))
