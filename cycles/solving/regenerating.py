"""The heat that a regenerator passes from one leg to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy

from cycles.errors import InputError
from cycles.legs import Regenerator
from cycles.numerical import evaluate
from cycles.processes import Isobaric, Isochoric, Polytropic
from cycles.solving.constraints import Corner, Step, corner
from cycles.solving.paths import Path, Stretch
from cycles.symbols import T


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
    effectiveness = evaluate(regenerator.effectiveness, numbers)
    if not 0 <= effectiveness <= 1:
        raise InputError(f"A regenerator's effectiveness must be from 0 to 1, not {effectiveness:g}.")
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


def _heated_and_cooled(regenerator: Regenerator, stretches: Sequence[Stretch]) -> tuple[Path, Path]:
    pair = [stretch for stretch in stretches if stretch.path.index + 1 in regenerator.legs]
    cooled, *_, heated = sorted(pair, key=lambda stretch: stretch.heat)
    laws = [each.path.plan.legs[each.path.index].law for each in pair]
    suits = len(pair) == 2 and all(isinstance(law, Isochoric | Isobaric | Polytropic) for law in laws)
    if not (suits and cooled.heat < 0 < heated.heat and cooled.path.change(T) < 0 < heated.path.change(T)):
        raise InputError("A regenerator needs one leg that heats the gas and one that cools it.")
    return heated.path, cooled.path


def _abreast(path: Path, other: Corner, solve: Callable[[Step], None]) -> Corner:
    """The state on `path` at the temperature of `other`."""
    if other in (path.start, path.end):
        return other
    here = corner(f"{other.label}r")
    solve(Step(here, (path.plan.path(path.index, path.start), path.plan.level("T", sympy.S.One, other))))
    return here
