"""The cases of a description whose legs may run either way, each with a formula of its own.

Points are scattered round each known case. Where its conditions fail and no other's hold, the cycle is
solved afresh, which gives either a refusal or one more case.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import Abbreviation
from cycles.errors import InputError
from cycles.inputs.parameters import LIMITS, Parameter
from cycles.solving.numeric.solution import Solution, Solver
from cycles.solving.symbolic.conditions import Condition, conditions, is_plainly_one_case, loose_shafts
from cycles.solving.symbolic.formulas import AT_RESERVOIRS, Formulas

MAX_CASES, _MAX_LEGS = 16, 12
_LESSER = 4  # A total other than the efficiency or the COP gets this much less of a search.
_POINTS, _POINTS_ON_A_TABLE = 4000, 200
_MAX_TRIES, _TRIES_OF_A_KIND = 150, 4


class TooManyCases(Exception):
    """The cases cannot all be listed."""


class Case(NamedTuple):
    """A quantity's `expression`, from `formulas`. It holds where all conditions of one of `regions` do."""

    formulas: Formulas
    expression: Expr
    regions: list[list[Condition]]

    def condition(self, write: Callable[[Expr], Expr]) -> Any:
        """The regions as one truth value, with each expression written by `write`."""
        regions = ([each._replace(expression=write(each.expression)) for each in x] for x in self.regions)
        return sympy.Or(
            *(sympy.And(*(each.relation(is_strict=False) for each in region)) for region in regions)
        )

    @property
    def is_closed(self) -> bool:
        """Whether the formula and all its conditions have a closed form."""
        parts = [self.expression, *(each.expression for region in self.regions for each in region)]
        return all(map(self.formulas.is_closed, parts))


def piecewise(cases: list[Case]) -> Expr:
    """The cases as one expression in plain symbols, which is NaN outside them all."""
    pieces = [(x.formulas.full(x.expression), x.condition(x.formulas.full)) for x in cases]
    formula, condition = pieces[0]
    return formula if condition == sympy.true else sympy.Piecewise(*pieces, (sympy.nan, True), evaluate=False)


def is_main(formulas: Formulas, quantity: str) -> bool:
    """Whether a total is the efficiency or a refrigerator's COP. Any other gets less of a search."""
    return quantity == "efficiency" or (formulas.solution.is_reversed and quantity in AT_RESERVOIRS)


def explore(
    known: list[Formulas], solve: Solver, varied: Mapping[Symbol, Parameter], quantity: str
) -> tuple[list[Formulas], bool]:
    """The `known` cases and those that are `explored` from them, and whether the search came to its end."""
    found = [x for x in known if _has(x.solution, quantity) or x is known[0]][: MAX_CASES // _LESSER]
    try:
        found.extend(explored(found[:], solve, varied, quantity))
    except TooManyCases:
        return found, False
    return found, True


def explored(
    found: list[Formulas], solve: Solver, varied: Mapping[Symbol, Parameter], quantity: str
) -> Iterator[Formulas]:
    """Each further case that the `varied` symbols can reach, which is also added to `found`."""
    refusals, chance = Counter[tuple[int, bytes]](), np.random.default_rng(0)
    effort = 1 if is_main(found[0], quantity) else 1 / _LESSER
    for number, case in enumerate(found):
        if not (own := open_conditions(case, quantity)):
            continue
        # On a real fluid each point costs a look-up for each corner.
        if len(case.solution.paths) > _MAX_LEGS or (case.solution.is_tabulated and effort < 1):
            raise TooManyCases
        points = _scattered(case, varied, chance)
        waiting = _allowed(points, varied) & ~np.any([_covers(x, points, quantity) for x in found], axis=0)
        required = [each for each in conditions(case, quantity) if each.is_required]
        waiting &= ~np.any(_margins(required, points) < 0, axis=0)
        signs = np.nan_to_num(np.sign(_margins(own, points))).T
        while waiting.any():
            if max(len(found) / MAX_CASES, refusals.total() / _MAX_TRIES) > effort:
                raise TooManyCases
            waiting[index := waiting.argmax()] = False
            if new := _new_case(found, solve, {x.name: points[x][index] for x in points}, quantity):
                found.append(new)
                yield new
                waiting &= ~_covers(new, points, quantity)
                continue
            refusals[kind := (number, signs[index].tobytes())] += 1
            if refusals[kind] >= _TRIES_OF_A_KIND:
                waiting &= np.any(signs != signs[index], axis=1)


def _new_case(
    found: list[Formulas], solve: Solver, point: dict[str, float], quantity: str
) -> Formulas | None:
    try:
        other = solve(point)
        regimes = (regime_of(each.solution, quantity) for each in found)
        return (
            Formulas(other) if _has(other, quantity) and regime_of(other, quantity) not in regimes else None
        )
    except InputError:
        return None


def _has(solution: Solution, quantity: str) -> bool:
    return quantity in solution.quantities and not (quantity in AT_RESERVOIRS and solution.lacks_reservoirs)


def cases_of(found: list[Formulas], is_complete: bool, quantity: str) -> list[Case]:
    """One case for each different formula. One that holds wherever the cycle exists has no condition."""
    cases: list[Case] = []
    for formulas in found:
        value, numbers = getattr(formulas.solution, quantity), formulas.solution.numbers
        point = {name: numbers[name] for name in formulas.corners.given}
        same = next((each for each in cases if _agrees(each, point, value)), None)
        if same is None:
            cases.append(same := Case(formulas, getattr(formulas, quantity), []))
        same.regions.append(open_conditions(formulas, quantity))
    return [cases[0]._replace(regions=[[]])] if is_complete and len(cases) == 1 else cases


def _agrees(case: Case, numbers: dict[Symbol, Any], value: float) -> bool:
    if case.formulas.has_unknowns(case.expression):
        return False
    with np.errstate(all="ignore"):
        return bool(abs(evaluate(case.formulas.short(case.expression), numbers) - value) <= 1e-9 * abs(value))


def regime_of(solution: Solution, quantity: str) -> object:
    """What two solutions share if one formula for this quantity serves both."""
    if quantity == "mean_effective_pressure":
        volumes = [solution.numbers[each.start.V] for each in solution.paths]
        return solution.regime, *(tuple(np.isclose(volumes, x(volumes), 1e-12, 0)) for x in (min, max))
    if quantity == "back_work_ratio":
        return solution.regime, *(solution.legs[index].shaft_work > 0 for index in loose_shafts(solution))
    if quantity not in AT_RESERVOIRS:
        return solution.regime
    contact, corners = solution.contact, {path.start.T for path in solution.paths}
    levels = [each if each in corners else None for each in (contact.hot, contact.cold)]
    sides = (tuple(each.path.start for each in side) for side in (contact.at_hot, contact.at_cold))
    return solution.regime, solution.is_reversed, *levels, *sides


def open_conditions(formulas: Formulas, quantity: str) -> list[Condition]:
    """The conditions beyond which there may be another case, rather than no cycle."""
    if is_plainly_one_case(formulas, quantity):
        return []
    return [each for each in conditions(formulas, quantity) if not each.is_required]


def _scattered(
    case: Formulas, varied: Mapping[Symbol, Parameter], chance: np.random.Generator
) -> dict[Symbol, Any]:
    """Points near and far, the nearest first. Symbols that a surplus constraint ties together stay."""
    count = _POINTS_ON_A_TABLE if case.solution.is_tabulated else _POINTS
    equations = (each.expression for each in conditions(case) if each.is_equation and each.is_required)
    tied, points = case.depends_on(sympy.Tuple(*equations)), {}
    for name in sorted(case.corners.given, key=str):
        points[name] = np.full(count, value := case.solution.numbers[name])
        steps = chance.normal(0, np.geomspace(0.2, 4, count)) * (chance.random(count) < 0.6)
        if name in varied and name not in tied:
            points[name] = np.where(steps == 0, value, (value or varied[name].typical) * np.exp(steps))
    return points


def _allowed(points: dict[Symbol, Any], varied: Mapping[Symbol, Parameter]) -> Any:
    """Which points keep each symbol within its bounds, and T_c below T_h and the like."""
    named = {name.name: values for name, values in points.items()}
    ordered = (named[low] < named[high] for low, high in LIMITS.values() if {low, high} <= named.keys())
    bounded = (
        np.broadcast_to(varied.get(name, Parameter(None)).allows(x), x.shape) for name, x in points.items()
    )
    return np.all([*bounded, *ordered], axis=0)


def _covers(formulas: Formulas, points: dict[Symbol, Any], quantity: str) -> Any:
    return np.all(_margins(open_conditions(formulas, quantity), points) >= 0, axis=0)


def _margins(listed: list[Condition], points: dict[Symbol, Any]) -> np.ndarray:
    """A row for each condition, which is negative where it fails."""
    numbers, shape = dict(points), next(iter(points.values())).shape
    rows = np.zeros((len(listed), *shape))
    with np.errstate(all="ignore"):
        for row, each in zip(rows, listed, strict=True):
            try:
                numbers |= {x: evaluate(x, numbers) for x in each.expression.atoms(Abbreviation)}
                values = evaluate(each.expression, numbers)
            except KeyError as error:  # It holds an unknown.
                if each.is_required:
                    continue
                raise TooManyCases from error
            row[:] = (0 if each.is_required else -abs(values)) if each.is_equation else values
    return rows
