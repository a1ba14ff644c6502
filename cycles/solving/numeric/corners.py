"""Solving a plan's corners in numbers."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np

from cycles.algebra.evaluation import Numbers, evaluate
from cycles.errors import InputError
from cycles.solving.constraints import Constraint, Corner, OutletSearch, Sense, Step
from cycles.solving.numeric.curves import FAR, NEAR, awkwardness, curve, roots, shortfall
from cycles.solving.plan import Plan
from cycles.substances import Fluid
from cycles.substances.fluids import lookup
from cycles.substances.stability import fault
from cycles.substances.tables import PROPERTIES
from cycles.trace import Array

TOLERANCE = 1e-8
Found = dict[Any, Any]  # Numbers to add: a corner's T and V, and a fluid's properties there.


def solve_step(step: Step | OutletSearch, numbers: Found) -> None:
    """Add the corner's T and V to `numbers`. Of several roots, it takes the nearest stable one."""
    if isinstance(step, OutletSearch):
        return _search(step, numbers)
    has_neighbour = any(each.origin for each in step.constraints)
    option, problem = _nearest(step, numbers, NEAR) if has_neighbour else (None, None)
    if option is None or _distance(step, option) == np.inf:
        option, problem = _nearest(step, numbers, FAR)
    if option is None:
        raise InputError(_refusal(step, problem))
    return numbers.update(option)


def _nearest(step: Step, numbers: Numbers, grid: Array) -> tuple[Found | None, str | None]:
    """The numbers with the nearest stable root on a grid of volumes, or else what is wrong there."""
    senses = list({each.sense for each in step.constraints if each.sense and each.sense.sign not in numbers})
    options, problems = [], []
    for signs in product((1, -1), repeat=len(senses)):
        trial = {**numbers, **{way.sign: sign for way, sign in zip(senses, signs, strict=True)}}
        try:
            found = [trial | state for state in _states(step, trial, grid)]
        except InputError as error:
            problems.append(str(error))
            continue
        options += [option for option in found if all(_agrees(way, option) for way in senses)]
    faults = []
    for option in sorted(options, key=lambda option: _distance(step, option)):
        if (problem := _fault(step, option)) is None:
            return option, None
        faults.append(problem)
    return None, next(iter(faults + problems), None)


def _distance(step: Step, numbers: Numbers) -> float:
    """How far a root lies from its neighbours. Where two curves both start is their last resort."""
    origins = [each.origin for each in step.constraints if each.origin]
    distance = sum(abs(np.log(abs(numbers[step.corner.V] / numbers[each.V]))) for each in origins)
    return np.inf if len(origins) == 2 and origins[0] == origins[1] and distance < TOLERANCE else distance


def _states(step: Step, numbers: Numbers, grid: Array) -> list[Found]:
    here, gas = step.corner, step.substance
    if isinstance(gas, Fluid) and step.is_looked_up:
        return [_looked_up(gas, step, numbers)]
    first, second = sorted(step.constraints, key=awkwardness)
    floor = evaluate(gas.excluded_volume, numbers)
    if first.holds == "V":
        volume = first.number(numbers)
        temperature = curve(second, numbers, floor)(volume)
        is_missed = volume > floor and not np.isfinite(temperature)  # Too small a volume has its own refusal.
        return [] if is_missed else [{here.T: temperature, here.V: volume}]
    one, other = curve(first, numbers, floor), shortfall(second, numbers, floor)
    origins = (numbers[each.origin.V] for each in step.constraints if each.origin)
    reference = next(origins, 10 * floor or gas.coordinate.parameter.typical)
    if first.holds == "T" and not one(reference) > 0:
        return [{here.T: one(reference), here.V: reference}]

    def volume_at(log_ratio: Any) -> Any:
        return floor + (reference - floor) * np.exp(log_ratio)

    found = roots(lambda x: other(one(volume := volume_at(x)), volume), grid)
    return [{here.T: one(volume), here.V: volume} for volume in map(volume_at, found)]


def _looked_up(gas: Fluid, step: Step, numbers: Numbers) -> Found:
    """All properties are kept, since a liquid's pressure is lost in the last digits of its volume."""
    given: list[Any] = []
    for each in step.constraints:
        given += [each.holds, float(evaluate(each.value / gas.scale(str(each.holds)), numbers))]
    T, V, *others = gas.table.state(*given)
    found = {
        step.corner.at(gas.per_kilogram(name)): x for name, x in zip(PROPERTIES[2:], others, strict=True)
    }
    return found | {step.corner.T: np.float64(T), step.corner.V: V * evaluate(gas.mass, numbers)}


def _search(search: OutletSearch, numbers: Found) -> None:
    """Add the corners of a machine whose outlet pressure is whichever gives the goal."""
    last, goal = search.steps[-1], search.goal
    inlet = search.inlet.number(last.substance.pressure, numbers)

    excess, gas = last.corner.at(goal.quantity) - goal.value, last.substance
    if goal.holds == "x" and isinstance(gas, Fluid):  # Outside the dome there is no quality to compare.
        excess = last.corner.at(gas.per_kilogram("H")) - lookup(gas.table, "H", "Px")(
            search.pressure, goal.value
        )

    @cache
    def solved(log_ratio: float) -> Found:
        trial = numbers | {search.pressure: inlet * np.exp(log_ratio)}
        for step in search.steps:
            solve_step(step, trial)
        return trial

    def gap(log_ratio: float) -> float:
        try:
            return evaluate(excess, solved(float(log_ratio)))
        except InputError:
            return np.nan

    # Each trial solves two corners, so the pressure moves out from the inlet's only as far as it must.
    way = 1 if goal.holds != "x" and abs(gap(1e-3)) < abs(gap(-1e-3)) else -1
    near, before, step = 0.0, gap(0.0), 0.3 * way
    for _ in range(24):
        if np.isnan(after := gap(near + step)) and not np.isnan(before):
            step /= 2
        elif not before * after <= 0:
            near, before, step = near + step, after, 2 * step
        elif found := roots(np.vectorize(gap, otypes=[float]), np.sort([near, near + step])):
            return numbers.update(solved(found[0]))
        else:
            break
    raise InputError(f"The loop cannot close at {last.place}: no outlet pressure gives that {goal.holds}.")


def _agrees(way: Sense, numbers: Numbers) -> bool:
    return bool(numbers[way.sign] * (numbers[way.end.V] / numbers[way.start.V] - 1) >= -1e-12)


def _fault(step: Step, numbers: Numbers) -> str | None:
    if step.is_looked_up:
        return None
    return fault(step.substance, numbers, *(np.array([numbers[x]]) for x in (step.corner.T, step.corner.V)))


def _refusal(step: Step, problem: str | None) -> str:
    if problem:
        return f"Impossible state at {step.place}: {problem}."
    demands = [
        f"lies on {each.reason}"
        if each.reason.startswith("leg")
        else f"has the {each.holds or 'heat'} that is needed"
        for each in step.constraints
    ]
    return f"The loop cannot close at {step.place}: no state {demands[0]} and {demands[1]}."


def miss(plan: Plan, here: Corner, constraint: Constraint, numbers: Found) -> tuple[float, float, str]:
    """By what share a solved corner misses a constraint, the share that passes, and the refusal."""
    gas = plan.substance
    if way := constraint.sense:
        numbers.setdefault(way.sign, 1 if numbers[way.end.V] >= numbers[way.start.V] else -1)
    if constraint.holds in ("P", "V", "T", "x") or (constraint.holds and gas.is_tabulated):
        name, needed = str(constraint.holds), constraint.number(numbers)
        found = here.number(constraint.quantity, numbers)
    else:
        on_curve = curve(constraint, numbers, evaluate(gas.excluded_volume, numbers))
        name, needed, found = "T", on_curve(numbers[here.V]), numbers[here.T]
        if np.isnan(needed):
            raise InputError(
                f"The loop cannot close: {constraint.reason} never reaches the volume of its end."
            )
    share = (found - needed) / (1 if name == "x" else abs(found))
    tolerance = TOLERANCE * (100 if gas.is_tabulated else 1)  # A table is itself solved by iteration.
    if abs(share) <= tolerance:
        return share, tolerance, ""
    if constraint.leg is None:
        return share, tolerance, _clash(plan, name, plan.place(here), found, needed)
    place, is_last = f"the end of {plan.name(constraint.leg)}", constraint.leg == len(plan.legs) - 1
    return share, tolerance, _clash(plan, name, place, needed, found, is_last)


def _clash(plan: Plan, name: str, place: str, needed: float, demanded: float, is_last: bool = False) -> str:
    """The refusal of two values for one property, each with enough digits to show that they differ."""
    own, gap = plan.substance.coordinate, abs(demanded / needed - 1)
    digits = max(4, 2 - int(np.log10(gap))) if np.isfinite(gap) else 4
    unit, sign = own.state.get(name, own.state["H"]).unit, own.sign if name == "P" else 1
    first, second = (f"{sign * each:.{digits}g} {unit}".strip() for each in (needed, demanded))
    opening = "The loop cannot close" if is_last else "The cycle is over-specified"
    return (
        f"{opening}: {own.name_of(name)} at {place} must be {first}, "
        f"which clashes with the {second} that the description also demands."
    )
