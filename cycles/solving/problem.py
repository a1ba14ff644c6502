"""A closed loop of legs on a substance, and its solution in numbers and in formulas."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, Self, TypeVar

import numpy as np
import sympy
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.stationary import factored
from cycles.algebra.symbols import Abbreviation, P, T, V, symbol
from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import Parameter, declared_by
from cycles.inputs.quantities import to_si
from cycles.processes import Exchanger, Leg, Regenerator, Reservoirs
from cycles.solving.amounts import one_kilogram, resolved
from cycles.solving.description import MAX_LEGS, Circuit, Description, at_corner
from cycles.solving.letters import Letters
from cycles.solving.numeric.closing import closing_values
from cycles.solving.numeric.examples import check_names, find_example, is_chosen, oddness
from cycles.solving.numeric.limits import approach, moved
from cycles.solving.numeric.solution import Solution
from cycles.solving.plan import Plan, plan
from cycles.solving.symbolic.cases import Case, TooManyCases, cases_of, explored
from cycles.solving.symbolic.conditions import kind_of
from cycles.solving.symbolic.formulas import QUANTITIES, Formulas
from cycles.substances import Fluid, Substance
from cycles.trace import Trace

__all__ = ["MAX_LEGS", "AnyProblem", "Problem"]
AnyProblem = TypeVar("AnyProblem", bound="Problem")
_MISSING = {
    "cop_cooling": "lifts no heat, so it has no cop_cooling. Reverse it, or give it values or an example",
    "cop_heating": "lifts no heat, so it has no cop_heating. Reverse it, or give it values or an example",
    "back_work_ratio": "has no back_work_ratio, which belongs to an engine with a turbine and flow = true",
    "mean_effective_pressure": "has several loops, and so no mean_effective_pressure",
}


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """The fields of a `Cycle`, with its numbers and formulas."""

    name: str
    substance: Substance
    start: Any
    legs: Sequence[Leg]
    values: Mapping[str, Any] = field(default_factory=dict)
    regenerator: Regenerator | None = None
    example: Mapping[str, Any] = field(default_factory=dict)
    reservoirs: Reservoirs | None = None
    flow: bool = False
    joined: Sequence[Circuit] = ()
    exchangers: Sequence[Exchanger] = ()
    split: bool = False
    tied: Mapping[str, Expr] = field(default_factory=dict)  # Symbols that an optimum gives by the others.

    def __post_init__(self) -> None:
        vars(self).update(vars(Circuit(self.substance, self.start, self.legs)))
        if isinstance(self.reservoirs, Mapping):
            vars(self).update(reservoirs=Reservoirs(**self.reservoirs))
        # The symbols are first found with the amounts left as they are, since values may decide those.
        plain = self._described(_as_written(each) for each in self.circuits)
        vars(self).update(zip(("solver_symbols", "declared"), _declarations(plain), strict=True))
        vars(self).update(
            values={name: self.read(name, value) for name, value in self.values.items()},
            example={
                name: self.read(name, x) for name, x in self.example.items() if name in self.solver_symbols
            },
        )
        defaults = {name: x for each in self.circuits for name, x in each.substance.values.items()}
        values, is_set = defaults | dict(self.values), set(self.values)
        letters = Letters(self.solver_symbols)
        lettered = [letters.in_circuit(each.in_solver_names()) for each in self.circuits]
        description = self._described(resolved(each, values, is_set) for each in lettered)
        vars(self).update(zip(("solver_symbols", "declared"), _declarations(description), strict=True))
        for each in self.circuits:
            values = one_kilogram(each, bool(self.joined)) | values
        known = {name: value for name, value in values.items() if name in self.solver_symbols}
        vars(self).update(description=description, given=known)
        self._check(known)

    description: Description = field(init=False)  # As the solver takes it.
    solver_symbols: dict[str, Symbol] = field(init=False)
    declared: dict[str, Parameter] = field(init=False)  # What each symbol stands for.
    given: dict[str, float] = field(init=False)  # The values, and the substance's constants.

    @cached_property
    def known(self) -> dict[str, float]:
        """The numbers that are given, and those that the description then fixes."""
        try:
            return self.given | self._closing
        except InputError:
            return self.given

    @cached_property
    def _closing(self) -> dict[str, float]:
        unset = {
            name: each
            for name, each in self.declared.items()
            if name not in self.given and name in self.solver_symbols
        }
        has_balances = len(self.description.joints) > len(self.description.exchangers)
        if not unset or not (has_balances or any(each.has_surplus for each in _plans(self.description))):
            return {}

        def leniently(values: Mapping[str, float]) -> Solution:
            return self._exactly_at(self.given | dict(values), is_strict=False)

        numbers = self._example(leniently, unset).numbers
        return closing_values(leniently, {name: numbers[self.solver_symbols[name]] for name in unset})

    def _example(
        self, solve: Callable[[Mapping[str, float]], Solution], unset: Mapping[str, Parameter]
    ) -> Solution:
        return find_example(solve, unset, self.example, self.substance.declared.keys() - {"n"})

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """Every symbol of the formulas by name, with one for each corner that the description leaves free."""
        return {name: Symbol(name) for name in self.solver_symbols}

    @property
    def circuits(self) -> list[Circuit]:
        """Every loop, as it was given."""
        return [Circuit(self.substance, self.start, self.legs), *self.joined]

    def _described(self, circuits: Iterable[Circuit]) -> Description:
        exchangers = tuple(self.exchangers)
        names = {symbol(name): Abbreviation(name, each) for name, each in self.tied.items()}
        return Description(
            tuple(each.with_entries(names) for each in circuits),
            self.regenerator,
            exchangers,
            self.reservoirs,
            self.flow,
            self.split,
        )

    def read(self, name: str, given: object) -> float:
        """A value for the symbol `name` in SI. A unit of another dimension is refused."""
        if name not in self.solver_symbols:
            raise self.no_such_symbol(name)
        return to_si(name, given, self.declared[name].dimension)

    def no_such_symbol(self, name: str) -> InputError:
        """The error for a name that is not one of `symbols`."""
        return unknown_name(f"symbol of the {self.name} cycle:", name, sorted(self.solver_symbols))

    @property
    def free(self) -> list[str]:
        """The symbols that have no value."""
        return [name for name in self.solver_symbols if name not in self.known]

    @property
    def implied(self) -> dict[str, float]:
        """The numbers that follow from the values: optima, and an amount that P, V and T at a corner fix."""
        best = {name: each for name, each in self.tied.items() if self.determines(each)}
        pairs = zip(self.circuits, self.description.circuits, strict=True)
        amounts = [
            (a.substance.amount_symbol, x) for a, b in pairs for x in (b.substance.moles, b.substance.mass)
        ]
        return {name: float(evaluate(each, self.solution.numbers)) for name, each in best.items()} | {
            name.name: float(evaluate(amount, self.solution.numbers))
            for name, amount in amounts
            if name is not None
            and isinstance(amount, Abbreviation)
            and amount.name == name.name
            and self.determines(amount)
        }

    def _check(self, values: Mapping[str, float]) -> None:
        check_names(values)
        for each in (self.substance, *(circuit.substance for circuit in self.joined)):
            each.check(values)

    def with_values(self, /, **values: object) -> Self:
        """The same cycle with more symbols set: numbers in SI, or text with units."""
        return replace(self, values={**self.values, **values})

    def _exactly_at(self, values: Mapping[str, float], is_strict: bool = True) -> Solution:
        self._check(values)
        return Solution(
            self.description,
            {each: np.float64(values[name]) for name, each in self.solver_symbols.items()},
            is_strict,
        )

    def solve_at(self, values: Mapping[str, float]) -> Solution:
        """The numbers of the loop with `values` (SI) added to its own; together they set every symbol."""
        solution = self._exactly_at(everything := self.known | dict(values))
        if solution.is_empty:
            approach(solution, self._exactly_at, everything)
        return solution

    @cached_property
    def solution(self) -> Solution:
        """The numbers of the loop, with example values for the free symbols."""
        if not (unset := {name: self.declared[name] for name in self.free if name not in self._closing}):
            return self.solve_at({})
        found = [self._example(self.solve_at, unset)]
        if not is_chosen(found[0], unset, self.example) and any(oddness(found[0])):
            with suppress(TooManyCases):
                for case in explored(Formulas(found[0]), self.solve_at, self._varied(unset), "efficiency"):
                    found.append(case.solution)
                    if not any(oddness(case.solution)):
                        break
        return min(found, key=oddness) if len(found) > 1 else found[0]

    @cached_property
    def formulas(self) -> Formulas:
        """The working behind the totals. A leg that the values shrink to nothing keeps its place in them."""
        values = {name: self.solution.numbers[each] for name, each in self.solver_symbols.items()}
        return Formulas(moved(self.solution, self._exactly_at, values)[0])

    def _varied(self, names: Iterable[str]) -> dict[Symbol, Parameter]:
        constants = {name for each in self.circuits for name in each.substance.values}
        return {self.solver_symbols[name]: self.declared[name] for name in names if name not in constants}

    def cases(self, quantity: str = "efficiency") -> list[Case]:
        """The formulas of a total with where each holds, that of the cycle's own values first."""
        self._check_quantity(quantity)
        kind = kind_of(quantity) if kind_of(quantity) in self.solution.quantities else quantity
        if kind not in self._explored:
            self._explored[kind] = found = [self.formulas], False
            with suppress(TooManyCases):
                found[0].extend(explored(self.formulas, self.solve_at, self._varied(self.symbols), kind))
                self._explored[kind] = found[0], True
        listed, is_complete = self._explored[kind]
        found_cases = cases_of(
            [each for each in listed if quantity in each.solution.quantities], is_complete, quantity
        )
        return [found_cases[0]._replace(expression=self.derived(quantity)), *found_cases[1:]]

    @cached_property
    def _explored(self) -> dict[str, tuple[list[Formulas], bool]]:
        return {}

    def evaluate(self) -> Solution:
        """The numbers `efficiency`, `work`, `heat_in`, `states` and `legs`. Every symbol needs a value."""
        self.require_values(self.free)
        return self.solution

    def require_values(self, names: Iterable[str]) -> None:
        """Refuse to go on while any of these symbols has no value."""
        if missing := [name for name in self.free if name in names]:
            raise InputError(f"The {self.name} cycle needs a value for {', '.join(missing)}.")

    def derived(self, quantity: str) -> Expr:
        """One of the loop's totals in its own case, in the canonical form of `formulas`."""
        self._check_quantity(quantity)
        with np.errstate(all="ignore"):
            found = getattr(self.formulas, quantity)
            names = {x: x.meaning for x in found.atoms(Abbreviation) if x.name in self.tied}
            if not names:
                return found
            product = factored(at_optimum := found.xreplace(names))
            return min(self.formulas.algebra.tidy(product), at_optimum, product, key=self.formulas.length)

    def _check_quantity(self, quantity: str) -> None:
        if quantity not in QUANTITIES:
            raise unknown_name("quantity", quantity, QUANTITIES)
        if quantity not in self.solution.quantities:
            reason = _MISSING.get(quantity, f"states no reservoirs, so it has no {quantity}")
            raise InputError(f"The {self.name} cycle {reason}.")

    def expression(self, quantity: str = "efficiency") -> Expr:
        """A total in plain symbols. With several cases it is a Piecewise, which is NaN outside them all."""
        cases = self.cases(quantity)
        pieces = [(x.formulas.full(x.expression), x.condition(x.formulas.full)) for x in cases]
        return (
            pieces[0][0]
            if pieces[0][1] == sympy.true
            else sympy.Piecewise(*pieces, (sympy.nan, True), evaluate=False)
        )

    def formula(self, quantity: str = "efficiency") -> Expr | None:
        """The closed form of a total in the user's own symbols, or None if there is none."""
        if not self.formulas.is_closed(self.derived(quantity)):
            return None
        parts = [
            (x, y)
            for x in self.cases(quantity)
            for y in (x.expression, *(z.expression for r in x.regions for z in r))
        ]
        return (
            self.expression(quantity) if all(case.formulas.is_closed(part) for case, part in parts) else None
        )

    def value(self, quantity: str = "efficiency") -> float | None:
        """The number of a total, or None while it depends on a symbol that has no value."""
        self._check_quantity(quantity)
        if self.free and not self.determines(self.derived(quantity)):
            return None
        return float(getattr(self.solution, quantity))

    def determines(self, expression: Expr) -> bool:
        """Whether the values that are set fix an expression from `formulas`."""
        return not self.free or self.needed_by(expression).isdisjoint(self.free)

    def needed_by(self, expression: Expr) -> set[str]:
        """The names of the symbols that an expression from `formulas` depends on."""
        formulas = self.formulas
        names = formulas.depends_on(expression)
        is_ideal = any(isinstance(x.substance, Fluid) and not x.substance.has_dome for x in self.circuits)
        if is_ideal and formulas.closure(expression).isdisjoint(formulas.corners.unknowns):
            # The algebra cannot see into a table, where an ideal gas's pressure cancels.
            numbers = {each: formulas.solution.numbers[each] for each in names}
            moved = [numbers, *(numbers | {each: 1.01 * numbers[each]} for each in names)]
            here, *others = (evaluate(formulas.short(expression), each) for each in moved)
            names = {
                each
                for each, other in zip(names, others, strict=True)
                if not abs(other - here) <= 1e-10 * abs(here)
            }
        return {each.name for each in names}

    @property
    def efficiency(self) -> Expr:
        """W/Q_in. Without a closed form it keeps unknowns, whose equations the cycle prints."""
        return self.expression("efficiency")

    @property
    def work(self) -> Expr:
        """The net work done by the gas in one loop."""
        return self.expression("work")

    @property
    def heat_in(self) -> Expr:
        """The integral of max(dQ, 0), less what a regenerator supplies."""
        return self.expression("heat_in")

    def trace(self, samples: int = 100) -> Trace:
        """The first loop with `samples` points on each leg, each corner among them."""
        solution, shares = self.evaluate(), np.arange(samples) / samples
        paths = solution.paths[: len(self.legs)]
        points = [path.states(shares) for path in paths] + [paths[0].states(shares[:1])]
        temperatures, volumes = map(np.concatenate, zip(*points, strict=True))
        pressures = evaluate(
            paths[0].plan.substance.pressure, {**solution.numbers, T: temperatures, V: volumes}
        )
        return Trace(volumes, pressures, temperatures)


def _as_written(circuit: Circuit) -> Circuit:
    return circuit.in_solver_names().filled_with(circuit.substance.lettered or circuit.substance)


@lru_cache(maxsize=256)
def _declarations(description: Description) -> tuple[dict[str, Symbol], dict[str, Parameter]]:
    described = set().union(*(entry.free_symbols for entry, _ in description.uses)) - {T, V, P}
    symbols = {each.name: each for each in sorted(described, key=str)}
    declared = declared_by(description.uses, description.circuits[0].substance.coordinate.parameter.dimension)
    for loop in _plans(description):
        for each, place in loop.free.items():
            symbols[each.name], declared[each.name] = each, at_corner(loop.substance, *place)
    return symbols, declared


def _plans(description: Description) -> list[Plan]:
    firsts = accumulate((len(circuit.legs) for circuit in description.circuits), initial=0)
    return [
        plan(circuit, first, description.names)
        for circuit, first in zip(description.circuits, firsts, strict=False)
    ]
