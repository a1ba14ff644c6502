"""`fit`: from a file or a trace to labelled equations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cycles.errors import InputError, unknown_name
from cycles.inputs.dimensions import VOLUME
from cycles.inputs.parameters import Parameter
from cycles.substances import Substance, substance
from cycles.trace import Array, Trace
from fitting.gas.model import OFFSETS, Estimate
from fitting.identification.first_guess import allow_for_misfit, first_guess, identify
from fitting.legs.coexistence import find_plateau, plateau, split_at_plateau
from fitting.legs.estimates import as_measured, describe
from fitting.legs.explanation import Explanation, explain, without_legs
from fitting.legs.leg import FittedLeg
from fitting.reading import OPTION_NAMES, SETTING_NAMES, read
from fitting.results import notes as remarks
from fitting.results.fit import Fit
from fitting.results.indicator import measure
from fitting.signal.loops import find_loops
from fitting.signal.noise import Noise, estimate_noise, find_spikes
from fitting.signal.samples import Samples, binned
from fitting.signal.strokes import Indices, at_rows, sound_rows

_MIN_STATES, _FEW_SAMPLES = 3, 30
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

    `source` is a file, a table, arrays or a `Trace`. It, the columns and most settings are as for `read`.
    `gas` is a substance or its name; without it, the gas is identified. A parameter of the gas (`gamma`,
    `n` in mol, molar `a` and `b`) is fitted unless it is set. `V_offset="fit"` and `P_offset="fit"` estimate
    a dead volume and a pressure zero. K is the heat lost over `span` in m^3, by default the volume's range.

    >>> V = np.linspace(2e-3, 1e-3, 20)
    >>> (leg,) = fit(Trace(V, 40 / V**1.25)).legs
    >>> leg.process, round(leg.parameters["exponent"].value, 6)
    ('polytropic', 1.25)
    """
    request, for_reading = _parse(gas, settings)
    trace = read(source, **for_reading)
    with np.errstate(all="ignore"):  # A process that cannot apply gets an infinite or undefined cost.
        return _fit_offsets(trace, request) if request.offsets else _fit(trace, request)


def _parse(gas: str | Substance | None, settings: Mapping[str, Any]) -> tuple[_Request, dict[str, Any]]:
    given = {name: value for name, value in settings.items() if value is not None}
    offsets = [name for name in OFFSETS if str(given.get(name)).strip().lower() == "fit"]
    for_reading = {
        name: given[name] for name in (*OPTION_NAMES, *SETTING_NAMES) if name in given.keys() - offsets
    }
    named = None if gas is None else substance(gas)
    if named is None and given.keys() & {"a", "b"}:
        named = substance("van-der-waals")
    declared = (named or substance("ideal")).declared | {"span": Parameter(VOLUME, above=0)}
    allowed = [name for name in declared if name != "R"]
    known = {}
    for name in given.keys() - for_reading.keys() - set(offsets):
        if name not in allowed:
            kind = f"setting for the {named.name} gas:" if named else "setting"
            raise unknown_name(kind, name, [*allowed, *SETTING_NAMES])
        known[name] = declared[name].read(name, given[name])
    span = known.pop("span", None)
    return _Request(named, known, offsets, span), for_reading


def _fit_offsets(trace: Trace, request: _Request) -> Fit:
    """The search starts from offsets that make V and P positive. The result's trace has the fitted ones."""
    lifts = {name: _lift(getattr(trace, name[0])) for name in request.offsets}
    found = _fit(_shifted(trace, lifts), request)
    estimates = found.gas.estimates if found.gas else {}
    if not found.gas or not all(_is_shown(estimates.get(name), getattr(trace, name[0])) for name in lifts):
        plain = _fit(trace, replace(request, offsets=()))
        return replace(plain, remarks=(*plain.remarks, remarks.offsets_not_shown(request.offsets)))
    totals = {
        name: Estimate(estimates[name].value + lift, estimates[name].stderr) for name, lift in lifts.items()
    }
    moved = _shifted(trace, {name: total.value for name, total in totals.items()})
    return replace(
        found,
        trace=moved,
        indicator=measure(moved, find_loops(moved)),
        noise=estimate_noise(_columns(moved)),
        gas=replace(found.gas.without_offsets(), estimates={**estimates, **totals}),
        legs=tuple(replace(leg, parameters={**leg.parameters, **totals}) for leg in found.legs),
    )


def _is_shown(offset: Estimate | None, column: Array) -> bool:
    """An offset says nothing if it is less certain than the whole range of its column, and than itself."""
    if offset is None or offset.stderr is None:
        return False
    return offset.stderr < max(np.ptp(column), abs(offset.value) / 3)


def _lift(column: Array) -> float:
    return 0.0 if column.min() > 0 else float(np.ptp(column) / 20 - column.min())


def _shifted(trace: Trace, offsets: Mapping[str, float]) -> Trace:
    return replace(trace, V=trace.V + offsets.get("V_offset", 0), P=trace.P + offsets.get("P_offset", 0))


def _columns(trace: Trace) -> Array:
    return np.array([column for column in (trace.V, trace.P, trace.T) if column is not None])


def _fit(trace: Trace, request: _Request) -> Fit:
    kept = sound_rows(trace)
    loops = find_loops(trace, kept)
    indicator = measure(trace, loops, kept)
    loop = _loop_to_fit(loops, indicator.works) if loops else range(len(trace))
    values = at_rows(_columns(trace), kept)
    noise = estimate_noise(values)
    inside = slice(*np.searchsorted(kept, [loop.start, loop.stop]))
    record, spikes = _record(values[:, inside], kept[inside], noise, closed=bool(loops))
    notes = (*remarks.coverage(loop, len(trace)), *remarks.spikes(spikes))
    if record.values.min() <= 0:
        return Fit(trace, loop, indicator, (as_measured(record),), None, noise, notes)
    parts = _explain(record, request, closed=bool(loops))
    described = [leg for part, found in parts for leg in describe(found, part, bool(loops), request.span)]
    legs, found = _in_order(described, loop, record), parts[0][1]
    notes += tuple(remarks.on_fit(found, legs))
    return Fit(trace, loop, indicator, legs, found.gas, noise, notes)


def _loop_to_fit(loops: Sequence[range], works: Array) -> range:
    """The middle loop, or all of them together if there are a few that differ."""
    if len(loops) <= _MAX_UNLIKE_LOOPS and np.ptp(works) > 0.2 * abs(works).max():
        return range(loops[0].start, loops[-1].stop)
    return loops[len(loops) // 2]


def _record(values: Array, rows: Indices, noise: Noise, closed: bool) -> tuple[Samples, Indices]:
    """The samples without repeats and spikes, and the rows of the spikes."""
    sigma = np.array([noise.sigma(*pair) for pair in zip("VPT", values, strict=False)])
    # A few samples can understate their noise by far, and that would break a leg into pieces.
    sigma *= np.sqrt(1 + _FEW_SAMPLES / len(rows))
    is_new = np.append(True, (values[:, 1:] != values[:, :-1]).any(axis=0))
    is_new[-1] &= not (closed and np.allclose(values[:, 0], values[:, -1], rtol=1e-9, atol=0))
    is_spike = find_spikes(values, sigma)
    if len(kept := np.flatnonzero(is_new & ~is_spike)) < _MIN_STATES:
        raise InputError(f"A fit needs at least {_MIN_STATES} different samples, not {is_new.sum()}.")
    return Samples(at_rows(values, kept), at_rows(sigma, kept), at_rows(rows, kept)), rows[is_spike]


def _explain(record: Samples, request: _Request, closed: bool) -> list[tuple[Samples, Explanation]]:
    """Stretches of the record with their explanations. There is one, unless the gas condenses."""
    samples = binned(record)
    gas = identify(samples, request.named, request.known, request.offsets)
    ideal = first_guess(samples.without_temperature(), substance("ideal"), {}, ())
    if closed or not (ends := find_plateau(samples, gas, ideal)):
        return [(record, explain(*allow_for_misfit(samples, gas), closed))]
    vapour, flat, liquid = split_at_plateau(record, samples.rows[list(ends)])
    return [
        *(_explain(vapour, request, closed) if len(vapour) >= _MIN_STATES else []),
        (flat, plateau(binned(flat), ideal)),
        *([(liquid, without_legs(liquid, ideal))] if len(liquid) > 1 else []),
    ]


def _in_order(legs: list[FittedLeg], loop: range, record: Samples) -> tuple[FittedLeg, ...]:
    """A leg that ends where the loop began stops on the loop's last sample, which repeats that one."""
    ended = [replace(leg, stop=loop[-1]) if leg.stop == record.rows[0] else leg for leg in legs]
    return tuple(sorted(ended, key=lambda leg: leg.start))
