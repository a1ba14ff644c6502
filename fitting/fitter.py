"""`fit`: from a file or a trace to labelled equations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cycles.errors import InputError, unknown_name
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import Parameter
from cycles.substances import Substance, substance
from cycles.trace import Array, Trace
from fitting.gas.model import OFFSETS, Estimate
from fitting.legs.laws import held_parameters
from fitting.legs.own.given import read_law
from fitting.legs.own.law import CUSTOM
from fitting.legs.portions import Portion, Request, fit_plateau, fit_portion
from fitting.reading import OPTION_NAMES, SETTING_NAMES, read
from fitting.results.fit import Fit
from fitting.results.four_stroke import firing_of
from fitting.results.leg import UNEXPLAINED, legs_of
from fitting.results.notes import offsets_not_shown
from fitting.signal.loops import find_loops
from fitting.signal.record import Record, clean
from fitting.signal.work import step_works
from fitting.thresholds import CONSTANT_T, FLAT, MOST_RUNS, NOISE_STEP, UNLIKE

_FEWEST = 3  # different samples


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
    request, for_reading = _parse(gas, law, settings)
    trace = read(source, **for_reading)
    with np.errstate(all="ignore"):  # A process that cannot apply gets an infinite or undefined cost.
        found = _fit_offsets(trace, request) if request.offsets else _fit_signed(trace, request)
    is_unused = request.law is not None and all(leg.process != CUSTOM for leg in found.legs)
    unused = [f"No leg follows the law {request.law} better than it does another."] * is_unused
    told = {"gas": gas, "law": law} | {name: x for name, x in settings.items() if name not in for_reading}
    return replace(found, remarks=(*found.remarks, *unused), told=told)


def _parse(
    gas: str | Substance | None, law: object, settings: Mapping[str, Any]
) -> tuple[Request, dict[str, Any]]:
    given = {name: value for name, value in settings.items() if value is not None}
    offsets = [name for name in OFFSETS if str(given.get(name)).strip().lower() == "fit"]
    for_reading = {
        name: given[name] for name in (*OPTION_NAMES, *SETTING_NAMES) if name in given.keys() - offsets
    }
    own = (
        set() if law is None else {str(x) for x in parse_expression(law).free_symbols} - {"P", "V", "T", "R"}
    )
    named = None if gas is None else substance(gas)
    if named is None and given.keys() & {"a", "b"} - own:
        named = substance("van-der-waals")
    of_gas, of_legs = (named or substance("ideal")).declared, held_parameters(substance("ideal"))
    declared = {name: each for name, each in (of_legs | of_gas).items() if name != "R"}
    declared, known = declared | dict.fromkeys(own - of_gas.keys(), Parameter(None)), {}
    for name in given.keys() - for_reading.keys() - set(offsets):
        if name not in declared:
            kind = f"setting for the {named.name} gas:" if named else "setting"
            raise unknown_name(kind, name, [*declared, *SETTING_NAMES])
        known[name] = declared[name].read(name, given[name])
    held = {name: known.pop(name) for name in known.keys() - of_gas.keys()}
    of_law = {name: held.pop(name) for name in own & held.keys()}
    return Request(named, known, held, offsets, None if law is None else read_law(law, of_law)), for_reading


def _fit_signed(trace: Trace, request: Request) -> Fit:
    """A force other than a pressure may truly be negative. It is lifted by an offset that the gas undoes."""
    if request.named is None or request.named.coordinate.is_volume or trace.P.min() > 0:
        return _fit(trace, request)
    lift = float(abs(trace.P).max() - trace.P.min())
    known = {**request.known, "P_offset": -lift}
    return replace(_fit(_shifted(trace, {"P_offset": lift}), replace(request, known=known)), trace=trace)


def _fit(trace: Trace, request: Request) -> Fit:
    record = clean(trace)
    if (count := 1 + np.count_nonzero(np.diff(record.values[:, :1000]).any(axis=0))) < _FEWEST and len(
        record
    ) <= 1000:
        raise InputError(f"A fit needs at least {_FEWEST} different samples, not {count}.")
    loops = find_loops(record, record.noise)
    portions = _portions(record, loops, request)
    # Whether a record closes, or is only jitter, turns on its noise, which the fit has shown better.
    sigmas = [
        record.sigma(slice(0, None, 1 + len(record) // 50), x)[:2].mean()
        for x in (portions[0].noise, record.noise)
    ]
    if not 1 / NOISE_STEP < (sigmas[0] / sigmas[1]) ** 2 * portions[0].noise.memory < NOISE_STEP:
        before, loops = loops, find_loops(record, portions[0].noise)
        portions = (
            portions
            if _chosen(record, before) == _chosen(record, loops)
            else _portions(record, loops, request)
        )
    legs = sorted((leg for each in portions for leg in legs_of(each)), key=lambda leg: leg.start)
    return Fit(trace, tuple(legs), tuple(portions), tuple(loops))


def _chosen(record: Record, loops: Sequence[range]) -> range | None:
    """The middle loop, or all of them together if there are a few that differ."""
    if 1 < len(loops) <= MOST_RUNS and len(record.runs) == 1:
        works = [
            step_works(record.logs[:2, [*loop[:: 1 + len(loop) // 200], loop[0]]]).sum() for loop in loops
        ]
        noise = (
            len(loops[0]) ** -0.5
            * record.sigma(slice(1))[:2].sum()
            * np.ptp(record.values[:2], axis=1).prod()
        )
        if np.ptp(works) > UNLIKE * np.abs(works).max() + 50 * noise:
            return range(loops[0].start, loops[-1].stop)
    return loops[len(loops) // 2] if loops else None


def _portions(record: Record, loops: Sequence[range], request: Request) -> list[Portion]:
    """The fitted stretches: one loop, or each run of an open path. The first shows the gas."""
    loop = _chosen(record, loops)
    runs = [run for run in record.runs if len(run) >= _FEWEST]
    stretches = [loop] if loop else runs if 0 < len(runs) <= MOST_RUNS else [range(len(record))]
    if record.lifts.any():
        return [
            replace(fit_portion(record, x, bool(loop), request, False), label=UNEXPLAINED) for x in stretches
        ]
    is_engine = firing_of(record, stretches[0], bool(loop)) is not None
    has_gas = not is_engine or (request.named is not None and len(record.logs) == 2)
    portions = [fit_portion(record, each, bool(loop), request, has_gas) for each in stretches]
    return portions if loop else [part for each in portions for part in _by_phases(each, request)]


def _by_phases(whole: Portion, request: Request) -> list[Portion]:
    """Where P stalls at constant T the fluid condenses, and no equation of one phase may be fitted across."""
    record, stretch = whole.record, whole.stretch
    if len(record.logs) < 3 or whole.gas.follows_T or np.ptp(record.logs[2, stretch]) > CONSTANT_T:
        return [whole]
    plane = whole.course.plane(65)
    run, rise = abs(np.diff(plane))
    is_flat = rise < FLAT * run
    steps = np.flatnonzero(
        is_flat & (plane[1, 1:] < plane[1, 1:][is_flat].min(initial=np.inf) + 2 * CONSTANT_T)
    )
    if run[steps].sum() < np.ptp(plane[0]) / 10 or not len(steps):
        return [whole]
    ends = plane[0, [steps[0], steps[-1] + 1]]
    first, last = (stretch[abs(record.logs[0, stretch] - end).argmin()] for end in ends)
    parts = [range(stretch.start, first + 1), range(first, last + 1), range(last, stretch.stop)]
    vapour, flat, liquid = parts if ends[0] > ends[1] else parts[::-1]
    if len(flat) < _FEWEST:
        return [whole]
    return [
        *([fit_portion(record, vapour, False, request)] if len(vapour) >= _FEWEST else []),
        fit_plateau(record, flat),
        *(
            [replace(fit_portion(record, liquid, False, Request(), False), label=UNEXPLAINED)]
            if len(liquid) >= _FEWEST
            else []
        ),
    ]


def _fit_offsets(trace: Trace, request: Request) -> Fit:
    """The search starts from offsets that make V and P positive. The result's trace has the fitted ones.

    It is made twice, since the noise and the loops are judged better once the offsets are nearly right.
    """
    totals = {name: _lift(getattr(trace, name[0])) for name in request.offsets}
    for _ in range(2):
        found = _fit(_shifted(trace, totals), request)
        main = found.portions[0]
        if not all(_is_shown(main.gas.estimates.get(name), getattr(trace, name[0])) for name in totals):
            return replace(
                _fit(trace, replace(request, offsets=())), remarks=(offsets_not_shown(request.offsets),)
            )
        added, totals = totals, {name: total + main.gas.values[name] for name, total in totals.items()}
    portions = tuple(replace(each, added=added) for each in found.portions)
    return Fit(
        _shifted(trace, totals), tuple(leg for x in portions for leg in legs_of(x)), portions, found.laps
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
