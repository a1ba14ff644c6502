"""What a fit assumed, left out, or could not tell."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitting.gas.misfit import Misfit
from fitting.gas.model import Gas
from fitting.legs.portions import COEXISTENCE, UNEXPLAINED, Portion
from fitting.results.indicator import Indicator
from fitting.results.leg import FittedLeg, equation_text
from fitting.signal.record import Record

_LISTED = 8
_FEWEST_FOR_LEGS = 12  # samples. With fewer, one of four legs has too few to test its curve.
_SET_GAMMA = "Set gamma, or name the gas, if it is known."


def notes_on(
    record: Record, portions: Sequence[Portion], legs: Sequence[FittedLeg], loop: range, figures: Indicator
) -> Iterator[str]:
    """Sentences on the record, the legs and the gas."""
    main = portions[0]
    yield from _on_record(record, figures)
    if len(loop) < len(main.record.trace):
        whole = "the loop from " * bool(figures.loops)
        yield f"The legs cover {whole}sample {loop[0]} to {loop[-1]}, of {len(main.record.trace)}."
    if main.record is not record:
        yield (
            f"That loop has few samples, so the legs are fitted to {len(main.record)} of those from "
            f"{main.record.rows.min()} to {main.record.rows.max()}, put in the order of their phase."
        )
    if figures.loops and len(main.stretch) < _FEWEST_FOR_LEGS:
        yield (
            f"A loop has only {len(main.stretch)} samples. Unless its corners are among them, "
            "they may not tell its legs."
        )
    yield from _on_corners(portions)
    yield from _on_legs(legs)
    if main.gas.holds:
        yield from _on_gamma(main.gas, legs)
        yield from _on_unknowns(main.gas)
    if figures.four_stroke and not main.gas.holds:
        yield "A four-stroke engine exchanges its gas, so no one gas is reported."
    elif len(main.record.logs) > 2 and not main.gas.follows_T and not main.record.lifts.any():
        misfit = Misfit.over(main.record, main.gas, main.noise, main.stretch)
        yield (
            f"P, V and T miss the {main.gas.substance.name} equation of state by {100 * misfit.rms:.2g} % "
            "of T (rms), which is more than their noise. The legs are from P and V alone"
            + ("." if main.gas.holds else ", and no gas is reported. Name the gas if it is known.")
        )


def offsets_not_shown(names: Sequence[str]) -> str:
    return (
        f"The data do not determine {' and '.join(names)}, so nothing was added. "
        "That takes a temperature column, or a leg that is an isotherm or an adiabat."
    )


def _on_record(record: Record, figures: Indicator) -> Iterator[str]:
    if len(record) < len(record.trace):
        rows = np.delete(np.arange(len(record.trace)), record.rows).tolist()
        yield f"Left out as dropouts or spikes: {_numbered('sample', rows)}."
    if len(record.runs) > 1 and not (figures.loops == 1 and record.trace.time is None):
        starts = _numbered("sample", [record.rows[run.start] for run in record.runs[1:]])
        yield f"The record starts again at {starts}. Nothing is counted between its runs."
    if figures.loops and record.trace.time is not None and figures.frequency is None:
        yield "The time does not rise from sample to sample, so there is no frequency or power."
    if not record.trace.has_units:
        yield (
            "The volume or the pressure has no unit, so the work is not in joules. "
            "Give units with --volume COL:UNIT and --pressure COL:UNIT."
        )
    if record.lifts[1]:
        yield (
            "The pressure falls to zero or below, so it is a gauge pressure. A loop's work does not "
            "depend on that, but exponents do, and none is given. Add the atmosphere with "
            "--set P_offset=1atm."
        )
    elif record.values[1].min() <= 0:
        yield "Some pressures are zero or below. If they count from the atmosphere, --set P_offset=1atm."
    if record.lifts[0]:
        yield (
            "The volume falls to zero or below, so it is only a change of volume. Work does not depend on "
            "that, but exponents do. Add the dead volume with --set V_offset=VALUE."
        )


def _on_corners(portions: Sequence[Portion]) -> Iterator[str]:
    if any(each.is_approximate for each in portions):
        yield "The path leaves the textbook curves by more than its noise, so the legs are approximate."
    rounded = [
        "{}-{}".format(*portion.record.marks[portion.states.points.positions[each.members[[0, -1]]]])
        for portion in portions
        for each in portion.course.sections
        if each.apex is not None and not portion.label
    ]
    if rounded:
        yield f"Left out of the legs' fits as rounding a corner: {_numbered('sample', rounded)}."


def _on_legs(legs: Sequence[FittedLeg]) -> Iterator[str]:
    for number, leg in enumerate(legs, 1):
        if leg.start > leg.stop:
            yield f"The loop begins within leg {number}, which therefore wraps round its end."
        if leg.rivals:
            yield f"Leg {number} fits {' or '.join(leg.rivals)} about as well as {leg.process}."
        if leg.other_forms:
            forms = "; ".join(map(equation_text, leg.other_forms))
            yield f"Leg {number} fits these forms about as well: {forms}."
        if leg.harmonics:
            lead = np.degrees(leg.parameters["phi_1"].value)
            yield (
                f"The loop is smooth, and P leads V by the angle phi_1, {lead:.4g} degrees. "
                "In a cycle's formulas, P_in(V) is P as the piston goes in, and P_out(V) as it goes out."
            )
        if leg.is_hidden:
            yield (
                f"No sample lies on leg {number}. Its neighbours do not meet, and this is the simplest way "
                "between them. The efficiency's error allows for others."
            )
    if any(leg.own_law and leg.own_law.is_slope for leg in legs):
        yield "The loss is the heat in J that leaves the gas for each m^3 that is swept."
    yield from _on_unexplained(legs)
    if any(len(leg.rows) <= 2 for leg in legs):
        yield "A single step can hide a corner, so the true path may have more legs."


def _on_unexplained(legs: Sequence[FittedLeg]) -> Iterator[str]:
    unknown = {number: leg for number, leg in enumerate(legs, 1) if leg.process == UNEXPLAINED}
    coarse = [
        x for x, leg in unknown.items() if not any(leg.portion.course.sections[y].curve for y in leg.sections)
    ]
    if any(leg.process == COEXISTENCE for leg in legs):
        yield (
            "At constant T the pressure stalls, so liquid and vapour coexist. "
            "The gas is fitted to the vapour alone, and the liquid beyond is not fitted."
        )
    elif coarse:
        yield f"Too few samples lie on {_numbered('leg', coarse)} to know the path there."
    elif unknown and not legs[0].portion.label:
        subject = "The path" if len(unknown) == len(legs) else _numbered("leg", [*unknown]).capitalize()
        yield f"{subject}: a smooth curve fits better than any listed process or short equation."


def _on_gamma(gas: Gas, legs: Sequence[FittedLeg]) -> Iterator[str]:
    curves = [(number, leg.curve.law) for number, leg in enumerate(legs, 1) if leg.curve]
    if insulated := [number for number, law in curves if gas.gamma_name in law.uses]:
        yield (
            f"A trace does not show heat, so naming {_numbered('leg', insulated)} assumes that gamma is "
            f"{gas.values[str(gas.gamma_name)]:.4g}, as fitted there. {_SET_GAMMA}"
        )
    elif gas.gamma_basis is None and any(law.free for _, law in curves):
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


def _listed(items: Sequence[object]) -> str:
    """The first few, and how many more there are."""
    rest = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
    return ", ".join(map(str, items[:_LISTED])) + rest


def _numbered(noun: str, items: Sequence[object]) -> str:
    text = _listed(items)
    return f"{noun}{'s' * (len(items) > 1 or '-' in text)} {text}"
