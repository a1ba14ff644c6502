"""The heat that a regenerator passes from one leg to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import T
from cycles.errors import InputError
from cycles.processes.legs import EFFECTIVENESS, Regenerator
from cycles.solving.constraints import Corner, Step, corner
from cycles.solving.numeric.courses import Course, Stretch


@dataclass(frozen=True)
class Exchange:
    """A regenerator passes `heat`: its effectiveness times the heat of the `limiting` stretch."""

    limiting: Stretch
    heat: float


def regenerate(
    regenerator: Regenerator, stretches: Sequence[Stretch], solve: Callable[[Step], None]
) -> Exchange:
    """Heat can pass only over the temperatures that both legs cover, and only what both can carry."""
    heated, cooled = _heated_and_cooled(regenerator, stretches)
    plan, numbers = heated.plan, heated.numbers
    effectiveness = EFFECTIVENESS.check(
        "A regenerator's effectiveness", evaluate(regenerator.effectiveness, numbers)
    )
    low = max(heated.start, cooled.end, key=lambda each: numbers[each.T])
    high = min(heated.end, cooled.start, key=lambda each: numbers[each.T])
    if numbers[low.T] > numbers[high.T]:
        legs = f"{plan.name(cooled.index)} and {plan.name(heated.index)}"
        raise InputError(f"The regenerator cannot work: {legs} have no temperature in common.")
    taken, given = (
        path.between(_abreast(path, low, solve), _abreast(path, high, solve)).stretch()
        for path in (heated, cooled)
    )
    limiting = given if given.heat < taken.heat * (1 - 1e-12) else taken
    return Exchange(limiting, effectiveness * limiting.heat)


def _heated_and_cooled(regenerator: Regenerator, stretches: Sequence[Stretch]) -> tuple[Course, Course]:
    pair = [stretch for stretch in stretches if stretch.path.index + 1 in regenerator.legs]
    cooled, *_, heated = sorted(pair, key=lambda stretch: stretch.heat)
    suits = len(pair) == 2 and all(each.path.law.suits_regenerator for each in pair)
    if not (suits and cooled.heat < 0 < heated.heat and cooled.path.change(T) < 0 < heated.path.change(T)):
        raise InputError("A regenerator needs one leg that heats the gas and one that cools it.")
    return heated.path, cooled.path


def _abreast(path: Course, other: Corner, solve: Callable[[Step], None]) -> Corner:
    """The state on `path` at the temperature of `other`."""
    if other in (path.start, path.end):
        return other
    here = corner(f"{other.label}r")
    solve(Step(here, (path.plan.path(path.index, path.start), path.plan.level("T", sympy.S.One, other))))
    return here
