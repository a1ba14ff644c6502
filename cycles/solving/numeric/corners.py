"""Solving a plan's corners in numbers."""

from itertools import product
from typing import Any

import numpy as np
from sympy import Symbol

from cycles.algebra.evaluation import Numbers, evaluate
from cycles.algebra.symbols import T, V
from cycles.errors import InputError
from cycles.solving.constraints import Constraint, Corner, Sense, Step
from cycles.solving.numeric.curves import curve, meetings
from cycles.solving.plan import Plan
from cycles.substances.stability import fault

TOLERANCE = 1e-8
_UNITS = {"P": "Pa", "V": "m^3", "T": "K"}


def solve_step(plan: Plan, step: Step, numbers: dict[Symbol, Any]) -> None:
    """Add the corner's T and V to `numbers`. Of several roots, it takes the nearest stable one."""
    here = step.corner
    senses = [each.sense for each in step.constraints if each.sense and each.sense.sign not in numbers]
    origins = [numbers[each.origin.V] for each in step.constraints if each.origin]
    options = []
    for signs in product((1, -1), repeat=len(senses)):
        trial = {**numbers, **{way.sign: sign for way, sign in zip(senses, signs, strict=True)}}
        for temperature, volume in _states(plan, step, trial, origins):
            option = {**trial, here.T: temperature, here.V: volume}
            options += [option] if all(_agrees(way, option) for way in senses) else []
    options.sort(key=lambda option: sum(abs(np.log(abs(option[here.V] / origin))) for origin in origins))
    faults = [_fault(plan, step, option) for option in options]
    if None not in faults:
        raise InputError(_refusal(plan, step, next(iter(faults), None)))
    numbers.update(options[faults.index(None)])


def _states(plan: Plan, step: Step, numbers: Numbers, origins: list[float]) -> list[tuple[float, float]]:
    first, second = sorted(step.constraints, key=lambda each: (each.holds != "V", each.holds != "T"))
    floor = evaluate(plan.substance.excluded_volume, numbers)
    if first.holds == "V":
        volume = evaluate(first.value, numbers)
        temperature = curve(second, numbers, floor)(volume)
        return [(temperature, volume)] if np.isfinite(temperature) or not volume > floor else []
    one, other = curve(first, numbers, floor), curve(second, numbers, floor)
    reference = origins[0] if origins else 10 * floor or 1e-3
    if first.holds == "T" and not one(reference) > 0:
        return [(one(reference), reference)]
    return [(one(volume), volume) for volume in meetings(one, other, floor, reference)]


def _agrees(way: Sense, numbers: Numbers) -> bool:
    return bool(numbers[way.sign] * (numbers[way.end.V] / numbers[way.start.V] - 1) >= -1e-12)


def _fault(plan: Plan, step: Step, numbers: Numbers) -> str | None:
    return fault(plan.substance, numbers, *(np.array([numbers[x]]) for x in (step.corner.T, step.corner.V)))


def _place(plan: Plan, here: Corner) -> str:
    index = int("".join(filter(str.isdigit, here.label))) - 1
    return f"the start of {plan.name(0)}" if index == 0 else f"the end of {plan.name(index - 1)}"


def _refusal(plan: Plan, step: Step, problem: str | None) -> str:
    place = _place(plan, step.corner)
    if problem:
        return f"Impossible state at {place}: {problem}."
    demands = [
        f"lies on {each.reason}" if each.reason.startswith("leg") else f"has the {each.holds} that is needed"
        for each in step.constraints
    ]
    return f"The loop cannot close at {place}: no state {demands[0]} and {demands[1]}."


def check(plan: Plan, here: Corner, constraint: Constraint, numbers: dict[Symbol, Any]) -> None:
    """Refuse a constraint that the solved corner does not meet."""
    if way := constraint.sense:
        numbers.setdefault(way.sign, 1 if numbers[way.end.V] >= numbers[way.start.V] else -1)
    if constraint.holds in _UNITS:
        name, needed = constraint.holds, evaluate(constraint.value, numbers)
        found = evaluate(constraint.quantity, {**numbers, T: numbers[here.T], V: numbers[here.V]})
    else:
        on_curve = curve(constraint, numbers, evaluate(plan.substance.excluded_volume, numbers))
        name, needed, found = "T", on_curve(numbers[here.V]), numbers[here.T]
        if np.isnan(needed):
            raise InputError(
                f"The loop cannot close: {constraint.reason} never reaches the volume of its end."
            )
    if abs(found - needed) <= TOLERANCE * abs(found):
        return
    if constraint.leg is None:
        needed, found = found, needed
    digits = max(4, 2 - int(np.log10(abs(found / needed - 1)))) if np.isfinite(found / needed) else 4
    opening = (
        "The loop cannot close" if constraint.leg == len(plan.legs) - 1 else "The cycle is over-specified"
    )
    place = _place(plan, here) if constraint.leg is None else f"the end of {plan.name(constraint.leg)}"
    raise InputError(
        f"{opening}: {name} at {place} must be {needed:.{digits}g} {_UNITS[name]}, "
        f"which clashes with the {found:.{digits}g} {_UNITS[name]} that the description also demands."
    )
