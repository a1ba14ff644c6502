"""A closed loop of legs on a substance, and its solution in numbers and in formulas."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from sympy import Expr, Symbol

from cycles.algebra.evaluation import evaluate
from cycles.algebra.stationary import factored
from cycles.algebra.symbols import Abbreviation, T, V
from cycles.errors import InputError, unknown_name
from cycles.inputs.parameters import Parameter
from cycles.inputs.quantities import to_si
from cycles.processes import Exchanger, Leg, Regenerator, Reservoirs
from cycles.solving.description import MAX_LEGS, Circuit, Description
from cycles.solving.numeric.closing import closing_values, meets_all
from cycles.solving.numeric.examples import check_names, find_example, is_chosen, oddness
from cycles.solving.numeric.limits import approach, moved
from cycles.solving.numeric.solution import Solution
from cycles.solving.preparing import prepared
from cycles.solving.symbolic.cases import Case, TooManyCases, cases_of, explore, explored, is_main, piecewise
from cycles.solving.symbolic.conditions import kind_of
from cycles.solving.symbolic.formulas import QUANTITIES, Formulas
from cycles.substances import Fluid, Substance
from cycles.trace import Trace

__all__ = ["MAX_LEGS", "AnyProblem", "Problem"]
_Kept = TypeVar("_Kept")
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

    description: Description = field(init=False)  # As the solver takes it.
    solver_symbols: dict[str, Symbol] = field(init=False)
    declared: dict[str, Parameter] = field(init=False)  # What each symbol stands for.
    given: dict[str, float] = field(init=False)  # The values, and the substance's constants.
    _has_surplus: bool = field(init=False)

    def __post_init__(self) -> None:
        own = vars(self)
        own.update(vars(first := Circuit(self.substance, self.start, self.legs)))
        if isinstance(self.reservoirs, Mapping):
            own.update(reservoirs=Reservoirs(**self.reservoirs))
        heat_flow = self.regenerator, tuple(self.exchangers), self.reservoirs
        stated = Description((first, *self.joined), *heat_flow, self.flow, self.split)
        ready = prepared(stated, tied := tuple(self.tied.items()))
        own.update(solver_symbols=ready.symbols, declared=ready.declared)
        own.update(
            values={name: self.read(name, x) for name, x in self.values.items()},
            example={name: self.read(name, x) for name, x in self.example.items() if name in ready.symbols},
        )
        if ready.open_amounts - self.values.keys():
            ready = prepared(stated, tied, tuple(self.values.items()))
        own.update(
            description=ready.description,
            solver_symbols=ready.symbols,
            declared=ready.declared,
            given={name: x for name, x in {**ready.defaults, **self.values}.items() if name in ready.symbols},
            _has_surplus=ready.has_surplus,
        )
        self._check(self.given)

    @cached_property
    def known(self) -> dict[str, float]:
        """The numbers that are given, and those that the description then fixes."""
        return self.given | self.fixed

    @property
    def fixed(self) -> dict[str, float]:
        """The numbers of the symbols that surplus constraints fix."""
        return {} if isinstance(self._closing, InputError) else self._closing

    @cached_property
    def _closing(self) -> dict[str, float] | InputError:
        """What is `fixed`, or a refusal, which waits until the cycle is solved."""
        unset = {name: self.declared[name] for name in self.solver_symbols if name not in self.given}
        if not (unset and self._has_surplus):
            return {}

        def leniently(values: Mapping[str, float]) -> Solution:
            return self._exactly_at(self.given | dict(values), is_strict=False)

        try:
            start = find_example(leniently, unset, self.example, self._narrow, meets_all)
            return {} if meets_all(start) else closing_values(leniently, {x: start.values[x] for x in unset})
        except InputError as error:
            return error

    @property
    def _narrow(self) -> set[str]:
        """The symbols whose examples stay near their typical values."""
        return self.substance.declared.keys() - {"n"}

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        """Every symbol of the formulas by name, with one for each corner that the description leaves free."""
        return {name: Symbol(name) for name in self.solver_symbols}

    @property
    def circuits(self) -> list[Circuit]:
        """Every loop, as it was given."""
        return [Circuit(self.substance, self.start, self.legs), *self.joined]

    def read(self, name: str, given: object) -> float:
        """A value for the symbol `name` in SI. A unit of another dimension is refused."""
        self.require_symbols([name])
        return to_si(name, given, self.declared[name].dimension)

    def require_symbols(self, names: Iterable[str]) -> None:
        """Refuse a name that is not one of `symbols`."""
        for name in names:
            if name not in self.solver_symbols:
                raise unknown_name(f"symbol of the {self.name} cycle:", name, sorted(self.solver_symbols))

    @cached_property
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
        return replace(self, values={**self.values, **values}) if values else self

    def _exactly_at(self, values: Mapping[str, float], is_strict: bool = True) -> Solution:
        self._check(values)
        return Solution(
            self.description,
            {each: np.float64(values[name]) for name, each in self.solver_symbols.items()},
            is_strict,
        )

    def solve_at(self, values: Mapping[str, float]) -> Solution:
        """The numbers of the loop with `values` (SI) added to its own; together they set every symbol."""
        solution = self._exactly_at(self.known | dict(values))
        if solution.is_empty:
            approach(solution, self._exactly_at)
        return solution

    @cached_property
    def solution(self) -> Solution:
        """The numbers of the loop, with example values for the free symbols."""
        if isinstance(self._closing, InputError):
            raise self._closing
        if not (unset := {name: self.declared[name] for name in self.free}):
            return self.solve_at({})
        found = [find_example(self.solve_at, unset, self.example, self._narrow)]
        if not is_chosen(found[0], unset, self.example) and any(oddness(found[0])):
            with suppress(TooManyCases):
                for case in explored([Formulas(found[0])], self.solve_at, self._varied(unset), "efficiency"):
                    found.append(case.solution)
                    if not any(oddness(case.solution)):
                        break
        return min(found, key=oddness) if len(found) > 1 else found[0]

    @cached_property
    def full_solution(self) -> Solution:
        """The `solution`, or one close by in which a leg that the values shrink to nothing has a length."""
        return moved(self.solution, self._exactly_at)[0]

    @cached_property
    def formulas(self) -> Formulas:
        """The working behind the totals, in which every leg has its place."""
        return Formulas(self.full_solution)

    def _varied(self, names: Iterable[str]) -> dict[Symbol, Parameter]:
        constants = {name for each in self.circuits for name in each.substance.values}
        return {self.solver_symbols[name]: self.declared[name] for name in names if name not in constants}

    def cases(self, quantity: str = "efficiency") -> list[Case]:
        """The formulas of a total with where each holds, that of the cycle's own values first."""
        self._check_quantity(quantity)
        return self._once(("cases", quantity), lambda: self._cases(quantity))

    def _cases(self, quantity: str) -> list[Case]:
        kind = kind_of(quantity) if kind_of(quantity) in self.solution.quantities else quantity
        found, is_complete = self._explored(kind)
        own, *others = cases_of(
            [x for x in found if quantity in x.solution.quantities], is_complete, quantity
        )
        return [own._replace(expression=self.derived(quantity)), *others]

    def _explored(self, kind: str) -> tuple[list[Formulas], bool]:
        def search() -> tuple[list[Formulas], bool]:
            known = [self.formulas] if is_main(self.formulas, kind) else self._explored("efficiency")[0]
            return explore(known, self.solve_at, self._varied(self.symbols), kind)

        return self._once(("explored", kind), search)

    def _once(self, key: tuple[str, str], compute: Callable[[], _Kept]) -> _Kept:
        """What `compute` gives, kept under `key` for as long as the cycle lives."""
        kept = vars(self).setdefault("_kept", {})
        return kept[key] if key in kept else kept.setdefault(key, compute())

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
        return self._once(("derived", quantity), lambda: self._derived(quantity))

    def _derived(self, quantity: str) -> Expr:
        with np.errstate(all="ignore"):
            found = getattr(self.formulas, quantity)
            names = {x: x.meaning for x in found.atoms(Abbreviation) if x.name in self.tied}
            if not names:
                return found
            product = factored(at_optimum := found.xreplace(names))
            tidy = self.formulas.algebra.tidy
            return min(tidy(product), at_optimum, product, 1 - tidy(1 - product), key=self.formulas.length)

    def _check_quantity(self, quantity: str) -> None:
        if quantity not in QUANTITIES:
            raise unknown_name("quantity", quantity, QUANTITIES)
        if quantity not in self.solution.quantities:
            reason = _MISSING.get(quantity, f"states no reservoirs, so it has no {quantity}")
            raise InputError(f"The {self.name} cycle {reason}.")

    def expression(self, quantity: str = "efficiency") -> Expr:
        """A total in plain symbols. With several cases it is a Piecewise, which is NaN outside them all."""
        return self._once(("expression", quantity), lambda: piecewise(self.cases(quantity)))

    def formula(self, quantity: str = "efficiency") -> Expr | None:
        """The closed form of a total in the user's own symbols, or None if there is none."""
        if not self.formulas.is_closed(self.derived(quantity)):
            return None
        return self.expression(quantity) if all(each.is_closed for each in self.cases(quantity)) else None

    def value(self, quantity: str = "efficiency") -> float | None:
        """The number of a total, or None while it depends on a symbol that has no value."""
        self._check_quantity(quantity)
        value = float(getattr(self.solution, quantity))
        is_fixed = not self.free or self._stays(quantity, value) or self.determines(self.derived(quantity))
        return value if is_fixed else None

    def _stays(self, quantity: str, value: float) -> bool:
        """Whether a total keeps its value as the free symbols move, which takes no formula to see."""
        other = self._elsewhere
        is_alike = other is not None and quantity in other.quantities and not other.lacks_reservoirs
        return is_alike and math.isclose(getattr(other, quantity), value, rel_tol=1e-13)

    @cached_property
    def _elsewhere(self) -> Solution | None:
        """The loop with each free symbol smaller than in `solution`, and no two by a like factor."""
        factors = np.random.default_rng(0).uniform(0.8, 0.95, len(self.free))
        with suppress(InputError):
            return self.solve_at(
                {x: self.solution.values[x] * y for x, y in zip(self.free, factors, strict=True)}
            )
        return None

    def determines(self, expression: Expr) -> bool:
        """Whether the values that are set fix an expression from `formulas`."""
        return not self.free or self.needed_by(expression).isdisjoint(self.free)

    def needed_by(self, expression: Expr) -> set[str]:
        """The names of the symbols that an expression from `formulas` depends on."""
        formulas = self.formulas
        names = formulas.depends_on(expression)
        is_ideal = any(isinstance(x.substance, Fluid) and not x.substance.has_dome for x in self.circuits)
        if is_ideal and not formulas.has_unknowns(expression):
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
