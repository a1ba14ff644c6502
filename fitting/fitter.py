"""`fit`: from a file or a trace to labelled equations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cycles.errors import InputError
from cycles.substances import Substance
from cycles.trace import Array, Trace
from fitting.gas.model import OFFSETS, Estimate
from fitting.legs.own.law import CUSTOM
from fitting.legs.portions import Portion
from fitting.legs.request import Request, request_of
from fitting.reading import OPTION_NAMES, SETTING_NAMES, read
from fitting.results.fit import Fit
from fitting.results.leg import legs_of
from fitting.results.notes import offsets_not_shown
from fitting.signal.record import Record, clean
from fitting.stretches import FEWEST, fit_record


def fit(source: object, *, gas: str | Substance | None = None, law: object = None, **settings: Any) -> Fit:
    """The legs of a trace, each with its process, equation and standard errors.

    `source` is a file, a table, arrays or a `Trace`. It, the columns and most settings are as for `read`.
    `gas` is a substance or its name; without it, the gas is identified. A parameter of the gas (`gamma`,
    `n` in mol, molar `a` and `b`) is fitted unless it is set. `V_offset="fit"` and `P_offset="fit"` estimate
    a dead volume and a pressure zero. K is the heat lost over `span` in m^3, by default the volume's range.
    `law` is an expression in P, V and T that a leg may keep constant. Its symbols are fitted unless set.

    >>> V = np.linspace(2e-3, 1e-3, 20)
    >>> (leg,) = fit(Trace(V, 40 / V**1.25)).legs
    >>> leg.process, round(leg.parameters["exponent"].value, 6)
    ('polytropic', 1.25)
    """
    told = {name: value for name, value in settings.items() if value is not None}
    to_fit = {name for name in OFFSETS if str(told.get(name)).strip().lower() == "fit"}
    for_reading = {name: told.pop(name) for name in told.keys() & {*OPTION_NAMES, *SETTING_NAMES} - to_fit}
    request, trace = request_of(gas, law, told), read(source, **for_reading)
    with np.errstate(all="ignore"):  # A process that cannot apply gets an infinite or undefined cost.
        found = _fit_signed(trace, request)
    is_unused = request.law is not None and all(leg.process != CUSTOM for leg in found.legs)
    unused = [f"No leg follows the law {request.law} better than it does another."] * is_unused
    return replace(found, remarks=(*found.remarks, *unused), told={"gas": gas, "law": law, **told})


def _fit_signed(trace: Trace, request: Request) -> Fit:
    """Where the force pulls inwards, P is negative. Its size is fitted, whichever sign the trace gives it."""
    fitted = _fit_offsets if request.offsets else _fit
    if request.named is None or request.named.coordinate.sign > 0:
        return fitted(trace, request)
    found = fitted(replace(trace, P=trace.P * np.copysign(1, trace.P.sum())), request)
    return replace(found, trace=replace(found.trace, P=-found.trace.P))


def _fit(trace: Trace, request: Request) -> Fit:
    record = clean(trace)
    if (count := 1 + np.count_nonzero(np.diff(record.values).any(axis=0))) < FEWEST:
        raise InputError(f"A fit needs at least {FEWEST} different samples, not {count}.")
    loops, portions = fit_record(record, request)
    # Sparse corners pass for noise until they are fitted, and steadying their samples has bent the path.
    if record.is_steadied and not (quieter := replace(record, noise=portions[0].noise)).is_steadied:
        return _result(trace, quieter, *fit_record(quieter, request))
    return _result(trace, record, loops, portions)


def _result(trace: Trace, record: Record, loops: Sequence[range], portions: Sequence[Portion]) -> Fit:
    legs = sorted((leg for each in portions for leg in legs_of(each)), key=lambda leg: (leg.start, leg.first))
    return Fit(trace, tuple(legs), tuple(portions), record, tuple(loops))


def _fit_offsets(trace: Trace, request: Request) -> Fit:
    """The search starts from offsets that make V and P positive. The result's trace has the fitted ones.

    It is made twice, since the noise and the loops are judged better once the offsets are nearly right.
    """
    columns = dict(zip(OFFSETS, (trace.V, trace.P), strict=True))
    totals = {name: _lift(columns[name]) for name in request.offsets}
    for _ in range(2):
        found = _fit(_shifted(trace, totals), request)
        gas = found.portions[0].gas
        if not all(_is_shown(gas.estimates.get(name), columns[name]) for name in totals):
            found = _fit(trace, replace(request, offsets=()))
            return replace(found, remarks=(offsets_not_shown(request.offsets),))
        added, totals = totals, {name: total + gas.values[name] for name, total in totals.items()}
    portions = [replace(each, added=added) for each in found.portions]
    return _result(_shifted(trace, totals), found.record, found.laps, portions)


def _is_shown(offset: Estimate | None, column: Array) -> bool:
    """An offset says nothing if it is less certain than the whole range of its column, and than itself."""
    if offset is None or offset.stderr is None:
        return False
    return offset.stderr < max(np.ptp(column), abs(offset.value) / 3)


def _lift(column: Array) -> float:
    return 0.0 if column.min() > 0 else float(np.ptp(column) / 20 - column.min())


def _shifted(trace: Trace, offsets: Mapping[str, float]) -> Trace:
    return replace(trace, V=trace.V + offsets.get("V_offset", 0), P=trace.P + offsets.get("P_offset", 0))
