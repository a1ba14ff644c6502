"""`fit`: from a file or a trace to labelled equations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cycles.errors import InputError, unknown_name
from cycles.quantities import to_si
from cycles.substances import Substance, substance
from cycles.trace import Trace
from fitting import condensing, remarks
from fitting.describing import describe
from fitting.explaining import Explanation, explain
from fitting.gas import OFFSETS, Estimate, Gas
from fitting.identifying import first_guess, identify, with_misfit_in_T
from fitting.indicator import measure
from fitting.legs import FittedLeg
from fitting.loops import find_loops
from fitting.noise import Noise, estimate_noise, find_spikes
from fitting.reading import SETTING_NAMES, read
from fitting.result import Fit
from fitting.samples import Samples, binned
from fitting.strokes import find_strays

_COLUMNS = ("volume", "pressure", "temperature", "time", "sheet", "angle", "length", "travel")
_LEAST = {"gamma": 1.0, "n": 0.0, "span": 0.0}
_MIN_STATES = 3
_MAX_UNLIKE_LOOPS = 8


@dataclass(frozen=True)
class _Request:
    """What the user said of the gas: its substance, known numbers, which offsets to fit, and K's span."""

    named: Substance | None
    known: Mapping[str, float]
    offsets: Sequence[str]
    span: float | None


def fit(source: object, *, gas: str | Substance | None = None, **settings: Any) -> Fit:
    """The legs of a trace, each with its process, equation and standard errors.

    `source`, the columns and most settings are as for `read`. Any parameter of the gas (`gamma`, `n`,
    `a`, `b`) is fitted unless it is set. `V_offset="fit"` and `P_offset="fit"` estimate a dead volume
    and a pressure zero. K is the heat lost over `span`, by default the range of the volume.
    """
    request, for_reading = _parse(gas, settings)
    trace = read(source, **for_reading)
    with np.errstate(all="ignore"):  # A process that cannot apply gets an infinite or undefined cost.
        return _fit_offsets(trace, request) if request.offsets else _fit(trace, request)


def _parse(gas: str | Substance | None, settings: Mapping[str, Any]) -> tuple[_Request, dict[str, Any]]:
    given = {name: value for name, value in settings.items() if value is not None}
    offsets = [name for name in OFFSETS if str(given.get(name)).strip().lower() == "fit"]
    for_reading = {
        name: given[name] for name in (*_COLUMNS, *SETTING_NAMES) if name in given.keys() - offsets
    }
    named = None if gas is None else substance(gas)
    if named is None and given.keys() & {"a", "b"}:
        named = substance("van-der-waals")
    allowed = [each.name for each in (named or substance("ideal")).parameters if each.name != "R"]
    known = {}
    for name in given.keys() - for_reading.keys() - set(offsets):
        if name not in (*allowed, "span"):
            kind = f"setting for the {named.name} gas:" if named else "setting"
            raise unknown_name(kind, name, [*allowed, "span", *SETTING_NAMES])
        known[name] = to_si(name, given[name])
        if known[name] <= _LEAST.get(name, -np.inf):
            raise InputError(f"{name} must be above {_LEAST[name]:g}, not {known[name]:g}.")
    span = known.pop("span", None)
    return _Request(named, known, offsets, span), for_reading


def _fit_offsets(trace: Trace, request: _Request) -> Fit:
    """The search starts from offsets that make V and P positive. The result's trace has the fitted ones."""
    lifts = {name: _lift(getattr(trace, name[0])) for name in request.offsets}
    found = _fit(_shifted(trace, lifts), request)
    estimates = found.gas.estimates if found.gas else {}
    if not found.gas or any(name not in estimates or estimates[name].stderr is None for name in lifts):
        plain = _fit(trace, replace(request, offsets=()))
        return replace(plain, remarks=(*plain.remarks, remarks.offsets_not_shown(request.offsets)))
    totals = {
        name: Estimate(estimates[name].value + lift, estimates[name].stderr) for name, lift in lifts.items()
    }
    moved = _shifted(trace, {name: total.value for name, total in totals.items()})
    values = {name: value for name, value in found.gas.values.items() if name not in OFFSETS}
    return replace(
        found,
        trace=moved,
        indicator=measure(moved, find_loops(moved)),
        noise=estimate_noise(_columns(moved)),
        gas=replace(found.gas, values=values, estimates={**estimates, **totals}),
        legs=tuple(replace(leg, parameters={**leg.parameters, **totals}) for leg in found.legs),
    )


def _lift(column: np.ndarray) -> float:
    return 0.0 if column.min() > 0 else float(np.ptp(column) - column.min())


def _shifted(trace: Trace, offsets: Mapping[str, float]) -> Trace:
    return replace(trace, V=trace.V + offsets.get("V_offset", 0), P=trace.P + offsets.get("P_offset", 0))


def _columns(trace: Trace) -> np.ndarray:
    return np.array([column for column in (trace.V, trace.P, trace.T) if column is not None])


def _fit(trace: Trace, request: _Request) -> Fit:
    loops = find_loops(trace)
    indicator = measure(trace, loops)
    loop = _loop_to_fit(loops, indicator.works) if loops else range(len(trace))
    kept = np.flatnonzero(~find_strays(trace))
    values = _columns(trace)[:, kept]
    noise = estimate_noise(values)
    inside = slice(*np.searchsorted(kept, [loop.start, loop.stop]))
    record, spikes = _record(values[:, inside], kept[inside], noise, closed=bool(loops))
    notes = [*remarks.coverage(loop, len(trace), len(loops)), *remarks.spikes(spikes)]
    if record.values.min() <= 0:
        return Fit(trace, loop, indicator, (_without_logarithms(record),), None, noise, None, tuple(notes))
    parts = _explain(record, request, closed=bool(loops))
    legs = [leg for part, found in parts for leg in describe(found, part, bool(loops), request.span)]
    legs = sorted((_to_the_end(leg, loop, record) for leg in legs), key=lambda leg: leg.start)
    found = parts[0][1]
    notes += remarks.on_fit(found, legs)
    return Fit(trace, loop, indicator, tuple(legs), found.gas, noise, request.span, tuple(notes))


def _loop_to_fit(loops: Sequence[range], works: np.ndarray) -> range:
    """The middle loop, or all of them together if there are a few that differ."""
    if len(loops) <= _MAX_UNLIKE_LOOPS and np.ptp(works) > 0.2 * abs(works).max():
        return range(loops[0].start, loops[-1].stop)
    return loops[len(loops) // 2]


def _record(values: np.ndarray, rows: np.ndarray, noise: Noise, closed: bool) -> tuple[Samples, np.ndarray]:
    """The samples without repeats and spikes, and the rows of the spikes."""
    record = Samples(
        values, np.array([noise.sigma(*pair) for pair in zip("VPT", values, strict=False)]), rows
    )
    is_new = np.append(True, (np.diff(values) != 0).any(axis=0))
    is_new[-1] &= not (closed and np.allclose(values[:, 0], values[:, -1], rtol=1e-9, atol=0))
    is_spike = find_spikes(values, record.sigma)
    if np.count_nonzero(is_new & ~is_spike) < _MIN_STATES:
        raise InputError(f"A fit needs at least {_MIN_STATES} different samples, not {is_new.sum()}.")
    return record.take(np.flatnonzero(is_new & ~is_spike)), rows[is_spike]


def _explain(record: Samples, request: _Request, closed: bool) -> list[tuple[Samples, Explanation]]:
    """Stretches of the record with their explanations. There is one, unless the gas condenses."""
    samples = binned(record)
    gas = identify(samples, request.named, request.known, request.offsets)
    ideal = first_guess(samples.without_temperature(), substance("ideal"), {}, ())
    if closed or not (ends := condensing.find_plateau(samples, gas, ideal)):
        trusts_gas = samples.has_temperature or request.named is not None
        return [(record, explain(*with_misfit_in_T(samples, gas), closed, trusts_gas))]
    first, last = np.searchsorted(record.rows, samples.rows[list(ends)])
    before, flat, after = (
        record.take(np.arange(a, b + 1)) for a, b in ((0, first), (first, last), (last, len(record) - 1))
    )
    vapour, liquid = (before, after) if flat.values[0, 0] > flat.values[0, -1] else (after, before)
    return [
        *(_explain(vapour, request, closed) if len(vapour) >= _MIN_STATES else []),
        (flat, condensing.plateau(binned(flat), ideal)),
        *([(liquid, condensing.liquid(liquid, ideal))] if len(liquid) > 1 else []),
    ]


def _to_the_end(leg: FittedLeg, loop: range, record: Samples) -> FittedLeg:
    """The leg that ends a loop or a path stops on its last sample, though that may repeat an earlier one."""
    ends_it = leg.stop == record.rows[0]
    return replace(leg, stop=loop[-1]) if ends_it else leg


def _without_logarithms(record: Samples) -> FittedLeg:
    V, P, *T = record.values
    ends = ((float(V[0]), float(P[0])), (float(V[-1]), float(P[-1])))
    return FittedLeg(
        "unexplained", int(record.rows[0]), int(record.rows[-1]), ends, record.rows, V, P, T[0] if T else None
    )
