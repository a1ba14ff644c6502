"""What a fit assumed, left out, or could not tell."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitting.gas.model import Gas
from fitting.legs.explanation import Explanation
from fitting.legs.leg import FittedLeg
from fitting.signal.strokes import Indices

_LISTED = 8
_FEW_SAMPLES = 5
_SET_GAMMA = "Set gamma, or name the gas, if it is known."


def coverage(loop: range, samples: int) -> Iterator[str]:
    if len(loop) < samples:
        yield f"The legs cover the loop from sample {loop[0]} to {loop[-1]}, of {samples}."


def spikes(rows: Indices) -> Iterator[str]:
    if len(rows):
        yield f"Left out of the legs' fits as outliers: {_numbered('sample', rows.tolist())}."


def offsets_not_shown(names: Sequence[str]) -> str:
    return (
        f"The data do not determine {' and '.join(names)}, so nothing was added. "
        "That takes a temperature column, or a leg that is an isotherm or an adiabat."
    )


def on_fit(found: Explanation, legs: Sequence[FittedLeg]) -> Iterator[str]:
    yield from _on_corners(found)
    yield from _on_doubts(legs)
    yield from _on_unexplained(legs)
    yield from _on_gamma(found.gas, legs)
    yield from _on_unknowns(found.gas) if found.explained else ()
    yield from _on_temperature(found.gas)


def _on_corners(found: Explanation) -> Iterator[str]:
    if found.tolerance:
        yield (
            "The path leaves the textbook curves by more than its noise, so the legs are approximate: "
            f"they were found with a tolerance of {100 * found.tolerance:g} % of each column's range."
        )
    rows = found.samples.rows
    fitted = rows[np.concatenate([piece.members for piece in found.pieces])]
    if stretches := _stretches(np.unique(rows), fitted):
        yield f"Left out of the legs' fits as cutting a corner or straying: {_numbered('sample', stretches)}."


def _stretches(rows: Indices, fitted: Indices) -> list[str]:
    """The runs of `rows` that were not fitted."""
    edges = np.flatnonzero(np.diff(np.isin(rows, fitted), prepend=True, append=True))
    firsts, lasts = rows[edges[::2]], rows[edges[1::2] - 1]
    return [
        f"{first}-{last}" if last > first else f"{first}" for first, last in zip(firsts, lasts, strict=True)
    ]


def _on_doubts(legs: Sequence[FittedLeg]) -> Iterator[str]:
    for number, leg in enumerate(legs, 1):
        if leg.start > leg.stop:
            yield f"The loop begins within leg {number}, which therefore wraps round its end."
        if leg.rivals:
            yield f"Leg {number} fits {' or '.join(leg.rivals)} about as well as {leg.process}."


def _on_unexplained(legs: Sequence[FittedLeg]) -> Iterator[str]:
    unknown = _numbers(legs, "unexplained")
    if _numbers(legs, "coexistence"):
        yield (
            "At constant T the pressure stalls, so liquid and vapour coexist. "
            "The gas is fitted to the vapour alone, and the liquid beyond is not fitted."
        )
    elif coarse := [number for number in unknown if len(legs[number - 1].rows) < _FEW_SAMPLES]:
        yield f"Too few samples lie on {_numbered('leg', coarse)} to know the path there."
    elif len(unknown) == len(legs):
        yield "No chain of textbook processes fits the path, so it has no named legs."
    if any(len(leg.rows) <= 2 for leg in legs):
        yield "A single step can hide a corner, so the true path may have more legs."


def _on_gamma(gas: Gas, legs: Sequence[FittedLeg]) -> Iterator[str]:
    if gas.gamma_basis in ("assumed", "fitted"):
        insulated = _numbered("leg", _numbers(legs, "adiabatic", "heat-loss"))
        yield (
            f"A trace does not show heat, so naming {insulated} assumes that gamma is "
            f"{gas.values['gamma']:.4g}, as fitted there. {_SET_GAMMA}"
        )
    elif gas.gamma_basis is None and _numbers(legs, "polytropic"):
        yield f"Nothing shows gamma, so no leg is called adiabatic. {_SET_GAMMA}"


def _on_unknowns(gas: Gas) -> Iterator[str]:
    estimates = gas.named(gas.estimates)
    # An isotherm shows b^2, whose relative error is twice that of b.
    vague = [
        name
        for name, (value, error) in estimates.items()
        if error is None or abs(value) < (6 if name.startswith("b") else 2) * error
    ]
    if vague and set(vague) <= {"a", "b"} <= estimates.keys():
        vague = ["a", "b"]
    if len(vague) > 1:
        yield f"The data cannot separate {vague[0]} from {' and '.join(vague[1:])}."
    elif vague:
        yield f"The data cannot tell {vague[0]} from zero."
    if not gas.has_amount and "a" in gas.unknowns:
        yield "Without T or n, the data show only the products a n^2 and b n."


def _on_temperature(gas: Gas) -> Iterator[str]:
    if gas.miss:
        yield (
            f"P, V and T miss the {gas.substance.name} equation of state by {100 * gas.miss:.2g} % of T "
            "(rms), which is more than their noise."
        )


def _numbers(legs: Sequence[FittedLeg], *processes: str) -> list[int]:
    return [number for number, leg in enumerate(legs, 1) if leg.process in processes]


def listed(items: Sequence[object]) -> str:
    """The first few, and how many more there are."""
    rest = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
    return ", ".join(map(str, items[:_LISTED])) + rest


def _numbered(noun: str, items: Sequence[object]) -> str:
    text = listed(items)
    return f"{noun}{'s' * (len(items) > 1 or '-' in text)} {text}"
