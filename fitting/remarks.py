"""What a fit assumed, left out, or could not tell."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitting.explaining import Explanation
from fitting.gas import Gas
from fitting.legs import FittedLeg
from fitting.strokes import Indices

_LISTED = 8


def coverage(loop: range, samples: int, loops: int) -> Iterator[str]:
    if len(loop) < samples:
        which = "one loop, " if loops == 1 else ""
        yield f"The legs cover {which}samples {loop[0]} to {loop[-1]} of {samples}."


def spikes(rows: Indices) -> Iterator[str]:
    if len(rows):
        yield f"Left out of the legs as outliers: {_numbered('sample', rows.tolist())}."


def offsets_not_shown(names: Sequence[str]) -> str:
    return (
        f"The data do not determine {' and '.join(names)}, so nothing was added. "
        "That takes a temperature column, or a leg that is an isotherm or an adiabat."
    )


def on_fit(found: Explanation, legs: Sequence[FittedLeg]) -> list[str]:
    return [*_on_corners(found), *_on_legs(legs), *_on_gamma(found.gas, legs), *_on_gas(found)]


def _on_corners(found: Explanation) -> Iterator[str]:
    if found.tolerance:
        yield (
            "The path leaves the textbook curves by more than its noise, so the legs are approximate: "
            f"they were found with a tolerance of {100 * found.tolerance:g} % of each column's range."
        )
    rows = found.samples.rows
    dropped = np.setdiff1d(rows, rows[np.concatenate([piece.members for piece in found.pieces])])
    if len(dropped):
        yield f"Left out of the legs as cutting a corner or straying: {_numbered('sample', dropped.tolist())}."


def _on_legs(legs: Sequence[FittedLeg]) -> Iterator[str]:
    for number, leg in enumerate(legs, 1):
        if leg.start > leg.stop:
            yield f"The loop begins within leg {number}, which therefore wraps round its end."
        if leg.rivals:
            yield f"Leg {number} fits {' or '.join(leg.rivals)} about as well as {leg.process}."
    unknown = [number for number, leg in enumerate(legs, 1) if leg.process == "unexplained"]
    if any(leg.process == "coexistence" for leg in legs):
        yield "At constant T the pressure stalls, so the fluid condenses. The gas is fitted to the vapour alone, and the liquid not at all."
    elif len(legs) == len(unknown):
        yield "No textbook process fits the path, so it has no named legs."
    elif coarse := [number for number in unknown if len(legs[number - 1].rows) < 5]:
        yield f"Too few samples lie on {_numbered('leg', coarse)} to know the path there. A step may hide a corner."


def _on_gamma(gas: Gas, legs: Sequence[FittedLeg]) -> Iterator[str]:
    insulated = [number for number, leg in enumerate(legs, 1) if leg.process in ("adiabatic", "heat-loss")]
    if gas.gamma_basis in ("assumed", "fitted"):
        yield (
            f"The names of {_numbered('leg', insulated)} assume a gas with gamma = {gas.values['gamma']:.4g}, as fitted "
            "to them: a trace does not show heat. Set gamma, or name the gas, if it is known."
        )
    elif gas.gamma_basis is None and any(leg.process == "polytropic" for leg in legs):
        yield "Nothing shows gamma, so no leg is called adiabatic. Set gamma, or name the gas, if it is known."


def _on_gas(found: Explanation) -> Iterator[str]:
    gas = found.gas
    estimates = gas.named(gas.estimates)
    vague = [name for name, (value, error) in estimates.items() if error is None or error > abs(value) / 2]
    if vague and found.curves:
        others = [name for name in estimates if name in ("a", "b") and name not in vague]
        if len(vague + others) > 1:
            yield f"The data cannot separate {' from '.join([vague[0], ' and '.join(vague[1:] + others)])}."
        else:
            yield f"The data cannot tell {vague[0]} from zero."
    if not gas.has_amount and "a" in gas.unknowns:
        yield "Without T or n, the data show only the products a n^2 and b n."
    if gas.miss:
        yield f"T strays from the {gas.substance.name} equation of state by {100 * gas.miss:.2g} % (rms), beyond its noise."


def _numbered(noun: str, numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:_LISTED]))
    rest = f" and {len(numbers) - _LISTED} more" if len(numbers) > _LISTED else ""
    return f"{noun}{'s' * (len(numbers) > 1)} {listed}{rest}"
