"""Other values of the gas's unknowns, under which the pieces of an explanation may be simpler."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from cycles.substances import substance
from fitting.gas.identification import RIVALS
from fitting.gas.least_squares import refined
from fitting.gas.model import OFFSETS, Gas, first_guess
from fitting.gas.states import States, states_of
from fitting.legs.curves import Curve, cheapest, fit_curve
from fitting.legs.explanation import Explanation
from fitting.legs.laws import laws_of
from fitting.legs.pieces import Piece
from fitting.thresholds import CLEAN, USUAL_GAMMAS

# Beeler's grid, in natural sizes from the first guess.
_GRID = {"a": (0.02, 0.1, 0.4, 1.5), "b": (0.02, 0.1, 0.4)} | dict.fromkeys(
    OFFSETS, (0, 0.03, 0.1, 0.3, 1, 4, 30)
)
_STARTS = 3  # pieces or nodes of the grid, from which a proposal is made
_MOST_PIECES, _FEWEST_POINTS = 50, 20  # for trying the grid, and for trying a gas that was not named
_LARGEST_GAMMA = 3  # that of particles on a line


def other_gammas(found: Explanation) -> Iterator[Explanation]:
    """The gamma that would make one of the longest costly pieces an adiabat, or a leg that loses heat.

    Unless T was measured or the gas named, a mere exponent shows no gamma.
    """
    name = found.gas.gamma_name
    if name is None or not found.gas.holds:
        return
    start = found.states.with_gamma(found.gas.values[name])
    laws = [x for x in laws_of(start.gas) if name in x.uses and (x.free or start.gas.gamma_basis == "fitted")]
    for piece, law in product(_costly(found), laws):
        V = start.plane[0, piece.members]
        if law.sense * (V[-1] - V[0]) >= 0 and piece.size > 2 * len(law.free):
            gamma = _best_gamma(fit_curve(law, start, piece.members), name)
            trial = _renamed(found, start.with_gamma(gamma)) if gamma < _LARGEST_GAMMA else None
            if trial and law.name in trial.naming:
                yield trial


def other_masses(found: Explanation) -> Iterator[Explanation]:
    """T does not show the mass of a wet fluid. The mass is tried that makes a costly piece an adiabat."""
    if "mass" not in found.gas.unknowns or not found.gas.follows_T:
        return
    laws = [law for law in laws_of(found.gas) if law.path.holds == "S"]
    for piece, law in product(_costly(found), laws):
        adiabat = fit_curve(law, found.states, piece.members)
        yield _renamed(found, Explanation(found.states, [adiabat]).settled()[0].states)


def other_gases(found: Explanation) -> Iterator[Explanation]:
    """Without T, only the shapes of the legs show a, b and the offsets: a grid, and then least squares."""
    points = found.states.points
    if len(points.logs) > 2 or not found.gas.holds or not 0 < len(found.pieces) < _MOST_PIECES:
        return
    gas = _real_if_need_be(found)
    names = [name for name in gas.unknowns if name != gas.gamma_name]
    axes = [[gas.values[x] + share * gas.unknowns[x] for share in _GRID.get(x, (0,))] for x in names]
    best: dict[tuple[str, ...], Explanation] = {}
    for node in product(*axes) if names else ():
        states = states_of(points, gas.with_values(dict(zip(names, node, strict=True))))
        for each in [states.with_gamma(x) for x in USUAL_GAMMAS] if gas.gamma_name else [states]:
            laws = [law for law in laws_of(each.gas) if not law.free]
            trial = Explanation(
                each, [x for piece in found.pieces if (x := cheapest(laws, each, piece.members))]
            )
            naming = tuple(trial.naming)
            best[naming] = min(best.get(naming, trial), trial, key=lambda x: x.variance)
    for trial in sorted(best.values(), key=lambda each: each.variance)[:_STARTS]:
        yield _renamed(found, trial.settled()[0].states)


def _costly(found: Explanation) -> list[Piece]:
    """The longest pieces that have parameters."""
    return sorted((x for x in found.pieces if x.size > 1), key=lambda each: -len(each.members))[:_STARTS]


def _real_if_need_be(found: Explanation) -> Gas:
    """An unnamed gas may be van der Waals's, if clean samples leave a piece that no law fits."""
    gas, points = found.gas, found.states.points
    is_telling = (
        points.level < CLEAN and len(points) > _FEWEST_POINTS and len(found.curves) < len(found.pieces)
    )
    if gas.is_named or gas.unknowns.keys() - {gas.gamma_name} or not is_telling:
        return gas
    known = {x: y for x, y in gas.values.items() if x not in gas.unknowns and (gas.has_amount or x != "n")}
    return first_guess(points.levels, substance(RIVALS[0]), known, (), is_named=False)


def _best_gamma(curve: Curve, name: str) -> float:
    states = curve.states
    gas, _ = refined(states.gas, [name], lambda x: curve.on(states.with_gamma(x.values[name])).residuals)
    return gas.values[name]


def _renamed(found: Explanation, states: States) -> Explanation:
    """Each piece gets its cheapest law. A smooth one stays if that is cheaper."""
    laws, pieces = laws_of(states.gas), []
    for piece in found.pieces:
        kept = None if isinstance(piece, Curve) else piece
        pieces.append(cheapest(laws, states, piece.members, kept.cost if kept else np.inf) or kept)
    return Explanation(states, [each for each in pieces if each])
